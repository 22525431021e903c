//! A workflow, read from its file and checked whole before any of it runs.

mod action;
mod address;
mod condition;
mod file;
mod graph;
mod node;
mod problems;
mod template;
pub mod value;

use std::collections::HashSet;

pub use action::Action;
pub use address::{Address, FORGE_SOURCES};
pub use condition::Condition;
use file::{File, InputFields};
pub use node::{Node, Step};
pub use problems::{Problems, WorkflowError};
pub use template::{Reference, Root, Template, as_text};
pub use value::Kind;

use crate::{
    agent::Library,
    config::{ConfigError, parse_yaml, unknown},
    model::{InputKind, WorkflowInput},
};

const MAX_NODES: usize = 1000;

pub struct Workflow {
    pub description: String,
    pub inputs: Vec<WorkflowInput>,
    /// Each comes after all that it needs.
    pub nodes: Vec<Node>,
    /// The position of the node whose result is the workflow's.
    pub output: usize,
    /// Empty: for problems that show only once the inputs are known.
    pub problems: Problems,
}

impl Workflow {
    pub fn read(name: &str, text: &str, agents: &Library) -> Result<Self, WorkflowError> {
        let file = parse_yaml::<Option<File>>(name, text).map_err(with_hint)?.unwrap_or_default();
        let (mut problems, entries) = (Problems::new(name, text), &file.nodes.0);
        match entries.len() {
            0 => problems.add(&["nodes"], "a workflow needs at least one node"),
            1..=MAX_NODES => {}
            count => problems.add(&["nodes"], format!("{count} are over the limit of {MAX_NODES}")),
        }
        problems.check()?;
        let inputs = file.inputs.0.into_iter().map(|(name, it)| input(name, it.0, &mut problems));
        let inputs = inputs.collect();
        let placed = graph::order(entries, &mut problems).unwrap_or_default();
        let read = |place: &graph::Placed| {
            let (id, entry) = &entries[place.entry];
            Node::read(id, entry, agents, &mut problems)
        };
        let mut nodes = Vec::from_iter(placed.iter().map(read));
        graph::link(&mut nodes, &placed, &mut problems);
        let output = match file.output.as_deref().map(str::trim).filter(|_| !nodes.is_empty()) {
            Some(name) => problems.take(&["output"], producer_of(name, &nodes)),
            None => {
                let needed: HashSet<_> = placed.iter().flat_map(|place| &place.needs).collect();
                (0..placed.len())
                    .filter(|at| !needed.contains(at))
                    .max_by_key(|at| placed[*at].entry)
            }
        };
        problems.check()?;
        let output = output.unwrap_or_default();
        Ok(Self {
            description: file.description.trim().to_owned(),
            inputs,
            nodes,
            output,
            problems,
        })
    }

    /// For a verb or a job. The last node gives the result.
    pub fn of(nodes: Vec<Node>) -> Self {
        let (description, problems) = (String::new(), Problems::new("", ""));
        let output = nodes.len().saturating_sub(1);
        Self { description, inputs: Vec::new(), nodes, output, problems }
    }

    pub fn uses_input(&self, name: &str) -> bool {
        let mut references = self.nodes.iter().flat_map(Node::references);
        references.any(|(_, it)| it.root == Root::Inputs && it.name == name)
    }

    /// Adds a problem for each use of an input that is neither declared nor, as DRS allows, given.
    pub fn check_input_names(&self, is_given: impl Fn(&str) -> bool, problems: &mut Problems) {
        let declared = || self.inputs.iter().map(|input| input.name.as_str());
        for node in &self.nodes {
            for (keys, it) in node.references().iter().filter(|(_, it)| it.root == Root::Inputs) {
                let keys = [&["nodes", node.id.as_str()], &keys[..]].concat();
                if !declared().any(|name| name == it.name) && !is_given(&it.name) {
                    problems.add(&keys, unknown("input", &it.name, declared()));
                } else if let Some(field) = it.fields.first() {
                    problems.add(&keys, format!("an input is text, and has no field `{field}`"));
                }
            }
        }
    }
}

fn producer_of(name: &str, nodes: &[Node]) -> Result<usize, String> {
    let names = nodes.iter().map(|node| node.artifact.as_deref().unwrap_or(&node.id));
    let gives = |node: &Node| node.id == name || node.artifact.as_deref() == Some(name);
    nodes.iter().rposition(gives).ok_or_else(|| unknown("artifact", name, names))
}

fn input(name: String, fields: InputFields, problems: &mut Problems) -> WorkflowInput {
    let InputFields { kind, value, default, file, required, values, description } = fields;
    let keys = ["inputs", name.as_str()];
    let kind = match kind.map(|kind| kind.trim().to_lowercase()).as_deref() {
        None | Some("enum") if !values.is_empty() => Ok(InputKind::Enum(values)),
        Some("enum") => Err("an enum needs its `values`".to_owned()),
        None | Some("string") => Ok(InputKind::String),
        Some("boolean") => Ok(InputKind::Boolean),
        Some("number") => Ok(InputKind::Number),
        Some(other) => Err(unknown("type", other, ["string", "boolean", "number", "enum"])),
    };
    let kind = problems.take(&keys, kind).unwrap_or_default();
    if [&value, &default, &file].into_iter().flatten().count() > 1 {
        problems.add(&keys, "give only one of value, default and file");
    }
    if let Some(file) = &file {
        problems.take(&["inputs", &name, "file"], value::path(file));
    }
    let default = value.or(default).and_then(|it| problems.take(&keys, value::typed(&kind, &it)));
    WorkflowInput { name, description, kind, required, default, file }
}

/// The parser's words for the two usual slips do not say what to do.
fn with_hint(mut error: ConfigError) -> ConfigError {
    if let ConfigError::Invalid { message, .. } = &mut error {
        if message.contains("map, expected a string") {
            *message += "; put quotes around a value that begins with {{";
        } else if message.contains("expected a sequence") {
            *message += "; write a list, as in [a, b]";
        }
    }
    error
}
