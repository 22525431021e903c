//! Finds agents, and puts each together from its file, its context and the settings.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use super::{
    AgentError, AgentId, Builtin, Preference, Source,
    definition::{Document, FrontMatter, Names, PromptMode, SkillChoice, Tools},
    skills::Skills,
};
use crate::{
    config::{
        AgentSettings, Config, ConfigError, PROJECT_DIRS, assets, close_to, did_you_mean, read_text,
    },
    model::{Effort, Locked, RepoPath, secrets::is_key_file},
};

/// The agents that one configuration can see: packaged, the user's and the project's.
pub struct Library {
    config: Arc<Config>,
    definitions: BTreeMap<AgentId, (Source, String)>,
    /// The `context.md` files of each agent, the user's first.
    contexts: BTreeMap<AgentId, Vec<(Source, String)>>,
    has_project_context: bool,
    warnings: Mutex<BTreeSet<String>>,
}

/// An agent, ready to run.
pub struct Agent {
    pub id: AgentId,
    /// Its own prompt, the project's context and its skills' names. Not masked.
    pub instructions: String,
    pub tools: Vec<Builtin>,
    pub preference: Preference,
    pub effort: Option<Effort>,
    /// The modes that it may hand tasks to in a conversation.
    pub delegates: Vec<String>,
    pub(super) skills: Arc<Skills>,
}

/// What `list-agents` shows.
pub struct Listing {
    pub id: AgentId,
    pub source: Source,
    pub file: String,
    pub description: String,
    pub hidden: bool,
    /// Whether it may be chosen as a mode.
    pub is_inline: bool,
}

impl Library {
    /// Reviews when no reviewer is chosen.
    pub const USUAL_REVIEWER: &str = "review/unified-reviewer";

    pub fn new(config: Arc<Config>) -> Self {
        let chosen = config.settings.agents.paths.agents.as_deref().map(relative_dir);
        let usual = || PROJECT_DIRS.map(|dir| format!("{dir}/agents")).into();
        let project_dirs: Vec<String> = chosen.map_or_else(usual, |dir| vec![dir]);
        let user_files = config.env.config_dir().map(|folder| files_under(&folder, "agents", 3));
        let mut shelves = vec![
            (Source::Packaged, "agents", assets::list("agents")),
            (Source::User, "agents", user_files.unwrap_or_default()),
        ];
        for dir in &project_dirs {
            shelves.push((Source::Project, dir, config.project.files.list(dir)));
        }
        let mut library = Self {
            config,
            definitions: BTreeMap::new(),
            contexts: BTreeMap::new(),
            has_project_context: true,
            warnings: Mutex::default(),
        };
        for (source, dir, paths) in shelves {
            paths.into_iter().for_each(|path| library.shelve(source, dir, path));
        }
        library
    }

    /// Its agents get neither the project's `context.md` nor `AGENTS.md`.
    pub fn without_project_context(self) -> Self {
        Self { has_project_context: false, ..self }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn has(&self, id: &AgentId) -> bool {
        self.definitions.contains_key(id)
    }

    /// Every agent that is turned on, by id. One whose file is broken is left out, with a warning.
    pub fn list(&self) -> Vec<Listing> {
        let listings = self.definitions.iter().filter_map(|(id, (source, path))| {
            let front = self.or_warn(self.document(*source, path))?.front;
            (front.enabled != Some(false)).then(|| Listing {
                id: id.clone(),
                source: *source,
                file: self.display_path(*source, path),
                description: front.description.unwrap_or_default().trim().to_owned(),
                hidden: front.hidden.unwrap_or_default(),
                is_inline: front.inline.unwrap_or(true),
            })
        });
        listings.collect()
    }

    pub fn load(&self, id: &AgentId, more_skills: &[String]) -> Result<Agent, AgentError> {
        let (source, path) = self.definitions.get(id).ok_or_else(|| AgentError::Unknown {
            id: id.to_string(),
            hint: did_you_mean(id.as_str(), self.definitions.keys().map(AgentId::as_str)),
        })?;
        let Document { front, body, .. } = self.document(*source, path)?;
        if front.enabled == Some(false) {
            let file = self.display_path(*source, path);
            return Err(AgentError::Disabled { id: id.to_string(), file });
        }
        let inherited = (front.prompt_mode == PromptMode::Append).then(|| packaged_prompt(id));
        let agents = &self.config.settings.agents;
        let unset = AgentSettings::default();
        let namespace = agents.namespaces.get(id.namespace()).unwrap_or(&unset);
        let own = agents.overrides.get(id.as_str()).unwrap_or(&unset);

        let tools = self.tools(id, &front, [&agents.default, namespace], own);
        let declared = match &front.skills {
            Some(SkillChoice::Named(names)) => names.to_vec(),
            _ => Vec::new(),
        };
        let named = [&agents.default.skills, &namespace.skills, &declared, &own.skills];
        let skills = Skills::find(self, id, named.into_iter().flatten().chain(more_skills))?;
        let menu = skills.menu().filter(|_| tools.contains(&Builtin::Skill));
        let sections =
            inherited.flatten().into_iter().chain([body]).chain(self.context(id)).chain(menu);
        let levels = [own.thinking_level, front.thinkinglevel, namespace.thinking_level];
        let level = levels.into_iter().flatten().next().or(agents.default.thinking_level);
        Ok(Agent {
            id: id.clone(),
            instructions: sections.collect::<Vec<_>>().join("\n\n"),
            tools,
            preference: Preference::new(&self.config, id, own, &front, namespace),
            effort: level.map(|level| level.0),
            delegates: front.delegates.as_ref().map(Names::to_vec).unwrap_or_default(),
            skills: Arc::new(skills),
        })
    }

    /// A file of the project that is meant for a model. A key file is refused, also behind a link.
    pub fn project_text(&self, path: &str) -> Result<Option<String>, ConfigError> {
        project_text(&self.config, path)
    }

    /// A project's guidance file under a heading. One that cannot be read stops nothing.
    pub fn guidance(&self, path: &str) -> Option<String> {
        self.section(Source::Project, path)
    }

    /// What was odd about the files read since the last call.
    pub fn take_warnings(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.warnings.locked())
    }

    pub fn warn(&self, warning: String) {
        self.warnings.locked().insert(warning);
    }

    /// Takes a file of the project as the agent `id`, unless there is one.
    pub(super) fn adopt(&mut self, id: AgentId, path: String) {
        self.definitions.entry(id).or_insert((Source::Project, path));
    }

    pub(super) fn shared_config(&self) -> Arc<Config> {
        self.config.clone()
    }

    pub(super) fn or_warn<T>(&self, result: Result<T, ConfigError>) -> Option<T> {
        result.map_err(|error| self.warn(format!("{error}; the file is left out"))).ok()
    }

    /// Files are `namespace/name.md`, `namespace/name/agent.md` and `namespace/name/context.md`.
    fn shelve(&mut self, source: Source, dir: &str, path: String) {
        let inside = path.strip_prefix(dir).unwrap_or(&path).trim_start_matches('/');
        let (folder, file) = inside.rsplit_once('/').unwrap_or(("", inside));
        let lower = file.to_ascii_lowercase();
        let id = match lower.strip_suffix(".md") {
            Some("agent" | "context") => folder.parse(),
            Some("readme") | None => return,
            Some(stem) => format!("{folder}/{}", &file[..stem.len()]).parse(),
        };
        match id {
            Ok(id) if lower == "context.md" => {
                self.contexts.entry(id).or_default().push((source, path));
            }
            Ok(id) => drop(self.definitions.insert(id, (source, path))),
            Err(_) if matches!(lower.as_str(), "agent.md" | "context.md") => {
                self.warn(format!("{path} is not used; its place is {dir}/NAMESPACE/NAME/{file}"));
            }
            Err(_) if folder.is_empty() => {
                self.warn(format!("{path} is not used; its place is {dir}/NAMESPACE/{file}"));
            }
            Err(_) => {}
        }
    }

    fn document(&self, source: Source, path: &str) -> Result<Document<FrontMatter>, ConfigError> {
        let file = self.display_path(source, path);
        let document =
            Document::<FrontMatter>::parse(&file, &self.read(source, path)?.unwrap_or_default())?;
        if document.body.is_empty() && document.front.enabled != Some(false) {
            return Err(ConfigError::invalid(&file, "there is no prompt after the front matter"));
        }
        document.unknown_keys(&file).for_each(|warning| self.warn(warning));
        Ok(document)
    }

    /// The project's context, `AGENTS.md`, then what is meant for this agent alone.
    fn context(&self, id: &AgentId) -> Vec<String> {
        let shared =
            PROJECT_DIRS.map(|dir| self.config.project.files.as_saved(format!("{dir}/context.md")));
        let shared = shared.iter().map(String::as_str).chain(["AGENTS.md"]);
        let own = self.contexts.get(id).into_iter().flatten();
        (shared.filter(|_| self.has_project_context).filter_map(|path| self.guidance(path)))
            .chain(own.filter_map(|(source, path)| self.section(*source, path)))
            .collect()
    }

    fn section(&self, source: Source, path: &str) -> Option<String> {
        let text = self.or_warn(self.read(source, path))??;
        let (owner, text) = (source.name(), text.trim());
        (!text.is_empty()).then(|| format!("# Guidance from the {owner} ({path})\n\n{text}"))
    }

    /// An agent's file needs no approval, so it can refuse Bash but not take it.
    fn tools(
        &self,
        id: &AgentId,
        front: &FrontMatter,
        shared: [&AgentSettings; 2],
        own: &AgentSettings,
    ) -> Vec<Builtin> {
        let mut tools = Builtin::LOOKUPS.to_vec();
        shared.iter().for_each(|level| self.switch_tools(id, &mut tools, &level.tools));
        let may_run = tools.contains(&Builtin::Bash);
        match &front.tools {
            Some(Tools::Switches(switches)) => self.switch_tools(id, &mut tools, switches),
            Some(Tools::Only(names)) => {
                tools.retain(|tool| *tool == Builtin::Skill);
                let switches = names.to_vec().into_iter().map(|name| (name, true)).collect();
                self.switch_tools(id, &mut tools, &switches);
            }
            None => {}
        }
        if let Some(SkillChoice::Any(false)) = front.skills {
            tools.retain(|tool| *tool != Builtin::Skill);
        }
        let asks_to_run = tools.contains(&Builtin::Bash);
        tools.retain(|tool| *tool != Builtin::Bash || may_run);
        self.switch_tools(id, &mut tools, &own.tools);

        let reviewers = &self.config.settings.review.agents;
        let is_reviewer =
            id.namespace() == "review" || reviewers.iter().any(|it| it.name() == id.as_str());
        tools.retain(|tool| !(is_reviewer && tool.can_write()));
        if asks_to_run && !may_run && !tools.contains(&Builtin::Bash) {
            let why = match is_reviewer {
                true => "a reviewer never has it".to_owned(),
                false => format!("only a setting turns it on: agents.overrides.{id}.tools"),
            };
            self.warn(format!("{id} runs without the tool \"Bash\"; {why}"));
        }
        tools
    }

    fn switch_tools(&self, id: &AgentId, on: &mut Vec<Builtin>, switches: &BTreeMap<String, bool>) {
        for (name, wanted) in switches {
            match Builtin::named(name) {
                Some(tool) => {
                    on.retain(|other| *other != tool);
                    on.extend(wanted.then_some(tool));
                }
                None if *wanted => self.warn(format!(
                    "{id} runs without the tool {name:?}; the tools are read, grep, glob, skill, \
                     edit, write and bash"
                )),
                // Other programs' agents refuse tools that we lack, and that is no slip.
                None => {
                    if let Some(meant) = close_to(name, on.iter().map(|tool| tool.name())) {
                        self.warn(format!("{id} still has the tool {meant}; {name:?} names none"));
                    }
                }
            }
        }
        on.sort();
    }

    fn read(&self, source: Source, path: &str) -> Result<Option<String>, ConfigError> {
        match source {
            Source::Packaged => Ok(assets::get(path).map(str::to_owned)),
            Source::User => {
                self.config.env.config_dir().map_or(Ok(None), |dir| read_text(&dir.join(path)))
            }
            Source::Project => self.project_text(path),
        }
    }

    fn display_path(&self, source: Source, path: &str) -> String {
        let folder = self.config.env.config_dir().filter(|_| source == Source::User);
        folder.map_or_else(|| path.to_owned(), |folder| folder.join(path).display().to_string())
    }
}

impl Agent {
    /// Whether it has a tool that edits files or runs commands.
    pub fn can_write(&self) -> bool {
        self.tools.iter().any(|tool| tool.can_write())
    }

    /// Changes whenever the text of a skill that the agent may load does.
    pub fn skills_digest(&self) -> [u8; 32] {
        self.skills.digest()
    }
}

pub(super) fn project_text(config: &Config, path: &str) -> Result<Option<String>, ConfigError> {
    let path = path.trim_start_matches("./");
    let Some(text) = config.project.files.text(path)? else { return Ok(None) };
    let named = config.project.root.join(path);
    let real = dunce::canonicalize(&named).unwrap_or(named);
    let inside = real.strip_prefix(&config.project.root).unwrap_or(&real);
    if is_key_file(&RepoPath::from_path(inside)) {
        return Err(ConfigError::invalid(path, "this is a key file, which no model may see"));
    }
    if config.links_to_ignored(path) {
        return Err(ConfigError::invalid(path, "this links to a file that git ignores"));
    }
    Ok(Some(text))
}

/// A folder from the settings, in the form that a project's file source takes.
pub(super) fn relative_dir(dir: &str) -> String {
    dir.trim().trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// What `prompt_mode: append` adds to: the packaged agent of this id, else the usual one of its kind.
fn packaged_prompt(id: &AgentId) -> Option<String> {
    let usual =
        if id.namespace() == "review" { Library::USUAL_REVIEWER } else { Library::USUAL_MODE };
    let text =
        [id.as_str(), usual].iter().find_map(|id| assets::get(&format!("agents/{id}.md")))?;
    Document::<FrontMatter>::parse(id.as_str(), text).ok().map(|document| document.body)
}

/// Unlike a project's, the user's own folder may link anywhere, as dotfile managers have it do.
fn files_under(top: &Path, path: &str, depth: u8) -> Vec<String> {
    let Some(entries) = fs::read_dir(top.join(path)).ok().filter(|_| depth > 0) else {
        return vec![path.to_owned()];
    };
    let below = entries.flatten().map(|entry| format!("{path}/{}", entry.file_name().display()));
    let mut paths: Vec<_> = below.flat_map(|below| files_under(top, &below, depth - 1)).collect();
    paths.sort();
    paths
}
