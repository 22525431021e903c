//! The workflows that one configuration can see: packaged, the user's and the project's.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde::Deserialize;

use super::definition::{Node, Step, Template, Workflow, WorkflowError};
use crate::{
    agent::{Library, Source},
    config::{Claim, Config, Disk, FileSource, PROJECT_DIRS, assets, is_yaml, parse_yaml, unknown},
    model::{WorkflowInfo, visible_line},
};

const SCRIPT_EXTENSIONS: [&str; 10] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];

pub struct Shelf {
    agents: Library,
    entries: BTreeMap<String, Entry>,
}

struct Entry {
    source: Source,
    file: String,
    text: Result<String, WorkflowError>,
}

impl Shelf {
    /// A workflow replaces its namesake from an earlier folder.
    pub fn new(config: Arc<Config>) -> Self {
        let mut shelf = Self { agents: Library::new(config.clone()), entries: BTreeMap::new() };
        for file in assets::list("assets/workflows") {
            let text = Ok(assets::get(&file).unwrap_or_default().to_owned());
            shelf.add(Entry { source: Source::Packaged, file, text });
        }
        if let Some(folder) = config.env.config_dir().map(|folder| folder.join("workflows")) {
            let files = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
            for path in files.filter(|path| is_yaml(path)) {
                let text = crate::config::read_text(&path).map(Option::unwrap_or_default);
                let (file, text) = (path.display().to_string(), text.map_err(Into::into));
                shelf.add(Entry { source: Source::User, file, text });
            }
        }
        let files = &config.project.files;
        for folder in PROJECT_DIRS.map(|dir| format!("{dir}/workflows")) {
            for file in files.list(&folder) {
                if is_yaml(file.as_ref()) && Path::new(&file).parent() == Some(folder.as_ref()) {
                    let text = files.text(&file).map(Option::unwrap_or_default).map_err(Into::into);
                    shelf.add(Entry { source: Source::Project, file, text });
                }
            }
        }
        shelf
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn list(&self) -> Vec<WorkflowInfo> {
        let describe = |(name, entry): (&String, &Entry)| {
            let read = self.read(entry);
            let problem = read.as_ref().map_err(Clone::clone).and_then(|workflow| {
                Self::check_input_names(workflow).and(self.check_trust(entry, workflow))
            });
            let (description, inputs) =
                read.map(|it| (it.description, it.inputs)).unwrap_or_default();
            WorkflowInfo {
                name: name.clone(),
                description,
                source: entry.source.name(),
                file: entry.file.clone(),
                inputs,
                problem: problem.err().map(|error| error.0),
            }
        };
        self.entries.iter().map(describe).collect()
    }

    /// The file's text, whatever is wrong with it.
    pub fn text(&self, name: &str) -> Result<String, WorkflowError> {
        self.entry(name)?.text.clone()
    }

    /// Checks all that can be checked without inputs. Trust is not asked for.
    pub fn validate(&self, name: &str) -> Result<(), WorkflowError> {
        Self::check_input_names(&self.read(self.entry(name)?)?)
    }

    /// As [`Self::validate`], for a file that need not be on the shelf.
    pub fn validate_text(&self, file: &str, text: &str) -> Result<(), WorkflowError> {
        Self::check_input_names(&Workflow::read(file, text, &self.agents)?)
    }

    /// What the project's workflows need approval for, whether or not they have it.
    pub fn claims(&self) -> Vec<Claim> {
        let claim = |entry| self.claim(entry, &self.read(entry).ok()?);
        self.entries.values().filter_map(claim).collect()
    }

    pub(super) fn load(&self, name: &str) -> Result<Workflow, WorkflowError> {
        let entry = self.entry(name)?;
        let workflow = self.read(entry)?;
        self.check_trust(entry, &workflow).map(|()| workflow)
    }

    fn add(&mut self, mut entry: Entry) {
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        let named = entry.text.as_ref().ok().and_then(|text| parse_yaml::<Named>("", text).ok());
        let stem =
            || Path::new(&entry.file).file_stem().unwrap_or_default().to_string_lossy().into();
        let name = named.map(|it| it.name.trim().to_owned()).filter(|it| !it.is_empty());
        let name = name.unwrap_or_else(stem);
        let is_beside =
            |it: &&Entry| Path::new(&it.file).parent() == Path::new(&entry.file).parent();
        if let Some(twin) = self.entries.get(&name).filter(is_beside) {
            let clash =
                format!("{} and {} are both named {name}; rename one", twin.file, entry.file);
            entry.text = Err(WorkflowError(visible_line(&clash).into_owned()));
        }
        self.entries.insert(name, entry);
    }

    fn entry(&self, name: &str) -> Result<&Entry, WorkflowError> {
        self.entries
            .get(name.trim())
            .ok_or_else(|| WorkflowError(unknown("workflow", name, self.names())))
    }

    fn read(&self, entry: &Entry) -> Result<Workflow, WorkflowError> {
        Workflow::read(&entry.file, entry.text.as_ref().map_err(Clone::clone)?, &self.agents)
    }

    fn check_input_names(workflow: &Workflow) -> Result<(), WorkflowError> {
        let mut problems = workflow.problems.clone();
        workflow.check_input_names(|_| false, &mut problems);
        problems.check()
    }

    fn check_trust(&self, entry: &Entry, workflow: &Workflow) -> Result<(), WorkflowError> {
        match self.claim(entry, workflow) {
            Some(Claim { approved: false, file, shown, .. }) => Err(WorkflowError(format!(
                "{file} is not approved, and its node {}; read it, then run `revdeck trust`",
                shown.first().map_or("", String::as_str)
            ))),
            _ => Ok(()),
        }
    }

    /// A command is only as safe as the scripts that it names, so those are approved with it.
    fn claim(&self, entry: &Entry, workflow: &Workflow) -> Option<Claim> {
        let config = self.agents.config();
        let text = entry.text.as_ref().ok().filter(|_| entry.source == Source::Project)?;
        let (mut shown, mut digests) = (Vec::new(), String::new());
        for node in &workflow.nodes {
            shown.extend(node.effects().iter().map(|effect| format!("`{}` {effect}", node.id)));
            for (path, script) in scripts(node, &config.project.root) {
                shown.push(format!("  with {path} as it is now"));
                digests += blake3::hash(&script).to_hex().as_str();
            }
        }
        let content = format!("{text}\0{shown:?}{digests}");
        (!shown.is_empty()).then(|| Claim::new(config, &entry.file, shown, content.as_bytes()))
    }
}

/// The files of the project that a `run` node runs. Those that it only works on are left out, or
/// a formatter would undo its own approval.
fn scripts<'a>(node: &'a Node, root: &Path) -> Vec<(&'a str, Vec<u8>)> {
    let Step::Run(words) = &node.step else { return Vec::new() };
    let disk = Disk::new(root);
    let words = words.iter().filter_map(Template::as_literal);
    let words =
        words.flat_map(|word| word.split(|c: char| c.is_whitespace() || "\"';|&".contains(c)));
    let script = |(word, position): (&'a str, usize)| {
        let bytes = disk.read(word).ok()??;
        let extension = Path::new(word).extension().unwrap_or_default();
        let is_script =
            bytes.starts_with(b"#!") || SCRIPT_EXTENSIONS.iter().any(|it| extension == *it);
        (position == 0 || is_script).then_some((word, bytes))
    };
    words.zip(0..).filter_map(script).collect()
}
