//! One node, checked by itself.

use std::path::Path;

use super::{
    Action, Condition, Kind, Problems, Reference, Template,
    action::{Options, RUN_OPTIONS},
    file::NodeEntry,
    unknown, value,
};
use crate::{agent::Library, review, workflow::Pace};

const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "fish", "csh", "tcsh", "pwsh"];

#[derive(Debug, Clone)]
pub struct Node {
    pub id: String,
    pub step: Step,
    /// Positions in the workflow, all before this node's own.
    pub needs: Vec<usize>,
    pub condition: Option<Condition>,
    pub input: Option<Template>,
    pub options: Vec<(&'static str, Kind, Template)>,
    pub artifact: Option<String>,
    pub writes: Option<Template>,
    pub json: bool,
    /// The position of the node behind each artifact that this one names.
    pub producers: Vec<(String, usize)>,
}

#[derive(Debug, Clone)]
pub enum Step {
    /// `is_team` for `agentsFrom`, whose answers go under headings.
    Agents {
        ids: Vec<String>,
        is_team: bool,
        can_write: bool,
    },
    Action(Action),
    Run(Vec<Template>),
    /// The plan's job does it.
    Own {
        does: String,
        pace: Pace,
        is_kept: bool,
    },
}

impl Node {
    pub fn new(id: &str, step: Step) -> Self {
        Self {
            id: id.to_owned(),
            step,
            needs: Vec::new(),
            condition: None,
            input: None,
            options: Vec::new(),
            artifact: None,
            writes: None,
            json: false,
            producers: Vec::new(),
        }
    }

    pub(super) fn read(
        id: &str,
        entry: &NodeEntry,
        agents: &Library,
        problems: &mut Problems,
    ) -> Self {
        let step = step(id, entry, agents, problems);
        // A stand-in keeps the other nodes from being blamed for this one.
        let is_known = step.is_some();
        let mut node = Self::new(id, step.unwrap_or(Step::Run(Vec::new())));
        let mut template = |key, text: &Option<String>| {
            problems.take(&["nodes", id, key], text.as_ref()?.parse::<Template>())
        };
        (node.input, node.writes) =
            (template("input", &entry.input), template("writes", &entry.writes));
        node.condition = (entry.condition.as_ref())
            .and_then(|text| problems.take(&["nodes", id, "if"], text.parse()));
        (node.artifact, node.json) = (entry.output.clone(), entry.json);
        if let Some(path) = node.writes.as_ref().and_then(Template::as_literal) {
            problems.take(&["nodes", id, "writes"], value::path(path));
        }
        if is_known {
            node.read_options(entry, problems);
        }
        node
    }

    /// The action, the agent or the program.
    pub fn does(&self) -> String {
        match &self.step {
            Step::Agents { ids, .. } => ids.join(", "),
            Step::Action(action) => action.name().to_owned(),
            Step::Own { does, .. } => does.clone(),
            Step::Run(words) => {
                format!("run {}", words.first().map_or(String::new(), Template::to_string))
            }
        }
    }

    pub fn action(&self) -> Option<Action> {
        match self.step {
            Step::Action(action) => Some(action),
            _ => None,
        }
    }

    pub fn option(&self, name: &str) -> Option<&Template> {
        self.options.iter().find(|(key, ..)| *key == name).map(|(.., value)| value)
    }

    /// Whether it changes what `undo` cannot take back, and doing it twice would show.
    pub fn is_irrevocable(&self) -> bool {
        use Action::*;
        matches!(self.action(), Some(GitCommit | GitBranch | GitPush | CreateChangeRequest))
    }

    /// What it does besides reading, for a person to approve.
    pub fn effects(&self) -> Vec<String> {
        let given =
            self.options.iter().filter(|(_, kind, _)| !matches!(kind, Kind::Change | Kind::Review));
        let given: String = given.map(|(key, _, value)| format!(", {key}: {value}")).collect();
        let posts = self.option("post").or(self.option("postDescription")).is_some();
        let own = match &self.step {
            Step::Agents { can_write, .. } => {
                can_write.then(|| format!("lets {} edit files", self.does()))
            }
            Step::Action(_) if posts => Some(format!("posts a description{given}")),
            Step::Action(action) => {
                action.signature().effect.map(|effect| format!("{effect}{given}"))
            }
            Step::Own { does, .. } => Some(does.clone()),
            Step::Run(words) => {
                Some(format!("runs `{}`", shell_words::join(words.iter().map(Template::to_string))))
            }
        };
        own.into_iter().chain(self.writes.iter().map(|path| format!("writes {path}"))).collect()
    }

    /// Every reference, with the keys that lead to it from the node.
    pub fn references(&self) -> Vec<(Vec<&'static str>, &Reference)> {
        let words = if let Step::Run(words) = &self.step { &words[..] } else { &[] };
        let templates = (self.input.iter().map(|it| (vec!["input"], it)))
            .chain(self.writes.iter().map(|it| (vec!["writes"], it)))
            .chain(words.iter().map(|it| (vec!["run"], it)))
            .chain(self.options.iter().map(|(key, _, it)| (vec!["with", *key], it)));
        let tested =
            self.condition.iter().flat_map(Condition::references).map(|it| (vec!["if"], it));
        let used =
            templates.flat_map(|(keys, it)| it.references().map(move |it| (keys.clone(), it)));
        tested.chain(used).collect()
    }

    fn read_options(&mut self, entry: &NodeEntry, problems: &mut Problems) {
        let (id, does) = (self.id.as_str(), self.does());
        let (known, takes_input): (Options, _) = match self.step {
            Step::Agents { .. } => (&[("paths", Kind::Paths)], true),
            Step::Action(action) => (action.signature().options, action.takes_input()),
            Step::Run(_) | Step::Own { .. } => (RUN_OPTIONS, false),
        };
        if entry.input.is_some() && !takes_input {
            problems.add(&["nodes", id, "input"], format!("`{does}` takes no input"));
        }
        for (key, text) in &entry.with.0 {
            let option = known
                .iter()
                .find(|(name, _)| name == key)
                .ok_or_else(|| unknown("option", key, known.iter().map(|(name, _)| *name)));
            let option = option.and_then(|&(name, kind)| {
                let template: Template = text.parse()?;
                match template.as_literal() {
                    Some(text) => kind.check(text)?,
                    None if matches!(kind, Kind::Change | Kind::Review) => {
                        return Err("give the artifact's name, without braces".to_owned());
                    }
                    None => {}
                }
                Ok((name, kind, template))
            });
            self.options.extend(problems.take(&["nodes", id, "with", key], option));
        }
        let Some(action) = self.action() else { return };
        let is_given = |name: &&str| match *name {
            "input" => entry.input.is_some(),
            "writes" => entry.writes.is_some(),
            name => entry.with.0.iter().any(|(key, text)| key == name && !text.trim().is_empty()),
        };
        for group in action.signature().required.iter().filter(|it| !it.iter().any(is_given)) {
            let full = |name: &&str| match *name {
                "input" | "writes" => format!("`{name}`"),
                name => format!("`with.{name}`"),
            };
            let names = Vec::from_iter(group.iter().map(full)).join(" or ");
            problems.add(&["nodes", id], format!("`{does}` needs {names}"));
        }
        for &(name, kind) in known.iter().filter(|(name, _)| !is_given(name)) {
            self.options
                .extend(action.usual_artifact(kind).map(|it| (name, kind, Template::literal(it))));
        }
    }
}

fn step(id: &str, entry: &NodeEntry, library: &Library, problems: &mut Problems) -> Option<Step> {
    let (key, step) = match (&entry.agent, &entry.agents_from, &entry.action, &entry.run) {
        (Some(agent), None, None, None) => {
            ("agent", agents(vec![agent.trim().to_owned()], entry, library))
        }
        (None, Some(list), None, None) if list.trim() == "review.agents" => {
            ("agentsFrom", agents(review::configured_reviewers(library.config()), entry, library))
        }
        (None, Some(list), None, None) => {
            ("agentsFrom", Err(unknown("list", list, ["review.agents"])))
        }
        (None, None, Some(name), None) => {
            let action =
                Action::named(name).ok_or_else(|| unknown("action", name, Action::names()));
            ("action", action.map(Step::Action))
        }
        (None, None, None, Some(words)) => ("run", command(words)),
        _ => {
            problems.add(&["nodes", id], "give exactly one of agent, agentsFrom, action and run");
            return None;
        }
    };
    problems.take(&["nodes", id, key], step)
}

fn agents(ids: Vec<String>, entry: &NodeEntry, library: &Library) -> Result<Step, String> {
    let mut can_write = false;
    for id in &ids {
        let agent =
            id.parse().and_then(|id| library.load(&id, &[])).map_err(|it| it.to_string())?;
        let usual = library.config().settings.agents.run_settings(agent.id.namespace(), id);
        if entry.input.is_none() && usual.prompt.is_none() && usual.prompt_file.is_none() {
            return Err(format!("give an `input`, or set agents.overrides.{id}.run.prompt"));
        }
        can_write |= agent.can_write();
    }
    Ok(Step::Agents { ids, is_team: entry.agents_from.is_some(), can_write })
}

fn command(words: &[String]) -> Result<Step, String> {
    let templates: Vec<Template> =
        words.iter().map(|word| word.parse()).collect::<Result<_, _>>()?;
    match templates.first().map(Template::as_literal) {
        None => return Err("name a program, as in [cargo, test]".to_owned()),
        Some(None) => return Err("the program cannot be a template".to_owned()),
        Some(Some(_)) => {}
    }
    let is_shell = |word: &String| {
        Path::new(word).file_stem().is_some_and(|name| SHELLS.iter().any(|shell| name == *shell))
    };
    let program = Path::new(&words[0]).file_stem().unwrap_or_default();
    if ["cmd", "powershell"].iter().any(|shell| program.eq_ignore_ascii_case(shell))
        && templates.iter().any(|word| word.as_literal().is_none())
    {
        return Err("this shell runs every argument as code, so none can be a template".to_owned());
    }
    // Up to and including its script, a shell's arguments are code.
    if let Some(shell) = words.iter().position(is_shell) {
        let is_flag = |word: &String| word.starts_with(['-', '+']);
        let is_script = |at: &usize| {
            let takes_value = is_flag(&words[at - 1]) && words[at - 1].ends_with(['o', 'O']);
            !is_flag(&words[*at]) && !takes_value
        };
        let script = (shell + 1..words.len()).find(is_script).unwrap_or(words.len() - 1);
        if templates[shell..=script].iter().any(|word| word.as_literal().is_none()) {
            return Err(
                "a shell would run this template as code; pass it after the script, as in \
                        [sh, -c, 'echo \"$1\"', sh, '{{inputs.name}}']"
                    .to_owned(),
            );
        }
    }
    Ok(Step::Run(templates))
}
