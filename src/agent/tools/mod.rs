//! The tools that an agent may have. Every answer is masked and bounded.

mod arguments;
mod bash;
mod edit;
mod read;
mod search;

use tokio_util::sync::CancellationToken;

pub use arguments::{Arguments, Parameter, declare};
pub use bash::{Shell, Supervisor};

use super::{Workspace, skills::Skills};
use crate::{llm::Tool, model::visible};

/// About ten thousand tokens.
const MAX_ANSWER_BYTES: usize = 40_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Builtin {
    Read,
    Grep,
    Glob,
    Skill,
    Edit,
    Write,
    Bash,
}

impl Builtin {
    /// On unless they are turned off. The others are off unless they are turned on.
    pub(super) const LOOKUPS: [Self; 4] = [Self::Read, Self::Grep, Self::Glob, Self::Skill];
    const CHANGES: [Self; 3] = [Self::Edit, Self::Write, Self::Bash];

    pub(super) fn can_write(self) -> bool {
        Self::CHANGES.contains(&self)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Grep => "grep",
            Self::Glob => "glob",
            Self::Skill => "skill",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Bash => "bash",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_lowercase().as_str() {
            // As Pi calls it.
            "find" | "ls" => Some(Self::Glob),
            name => Self::LOOKUPS.into_iter().chain(Self::CHANGES).find(|tool| tool.name() == name),
        }
    }

    pub fn declaration(self) -> Tool {
        let scope = Parameter::text("path", "Look only in this folder or file.").optional();
        let (description, parameters) = match self {
            Self::Read => (
                "Read a text file, with line numbers.",
                vec![
                    Parameter::text("path", "From the top of the repository."),
                    Parameter::number("offset", "The first line, from 1.").optional(),
                    Parameter::number("limit", "How many lines; 400 unless given.").optional(),
                ],
            ),
            Self::Grep => (
                "Search the contents of the repository's files. Gives path:line: text.",
                vec![
                    Parameter::text("pattern", "A regular expression, matched within one line."),
                    scope,
                    Parameter::text("glob", "Only files like this, such as *.go.").optional(),
                    Parameter::flag("ignore_case", "Match in any letter case."),
                    Parameter::flag("literal", "Take the pattern as plain text."),
                    Parameter::number("context", "Lines to show around a match.").optional(),
                ],
            ),
            Self::Glob => (
                "List the repository's files by name.",
                vec![Parameter::text("pattern", "Such as *.sql or src/**/user*."), scope],
            ),
            Self::Skill => (
                "Load a skill that your instructions list.",
                vec![
                    Parameter::text("name", "The skill."),
                    Parameter::text("file", "A file that the skill refers to.").optional(),
                ],
            ),
            Self::Edit => (
                "Replace text in a file. Your later reads and searches see the result.",
                vec![
                    Parameter::text("path", "From the top of the repository."),
                    Parameter::text(
                        "old_string",
                        "The exact text, without line numbers, and enough of it to occur once.",
                    ),
                    Parameter::text("new_string", "What takes its place; empty to remove it."),
                    Parameter::flag("replace_all", "Replace every occurrence."),
                ],
            ),
            Self::Write => (
                "Create a file, replace all of its text, or delete it. Prefer edit for a change.",
                vec![
                    Parameter::text("path", "From the top of the repository."),
                    Parameter::text("content", "The whole text of the file.").optional(),
                    Parameter::flag("executable", "Make a new file executable."),
                    Parameter::flag("delete", "Delete the file instead."),
                ],
            ),
            Self::Bash => (
                "Run a command at the top of the repository. It sees the files on disk, which do \
                 not hold your edits yet. Change files with edit and write, never with a command.",
                vec![Parameter::text("command", "One Bash command line.")],
            ),
        };
        declare(self.name(), description, parameters)
    }

    /// What a person watching is told: `reading src/cache.rs`.
    pub(super) fn activity(self, arguments: Arguments) -> String {
        let (verb, object) = match self {
            Self::Read => ("reading", "path"),
            Self::Grep => ("searching for", "pattern"),
            Self::Glob => ("listing", "pattern"),
            Self::Skill => ("loading the skill", "name"),
            Self::Edit => ("editing", "path"),
            Self::Write => ("writing", "path"),
            Self::Bash => ("running", "command"),
        };
        format!("{verb} {}", clip(arguments.text(object).unwrap_or_default(), 80))
    }

    /// Runs `read`, `grep` or `glob` for an agent that is not ours. Blocks.
    pub fn look_up(self, arguments: Arguments, workspace: &Workspace) -> Result<String, String> {
        match self {
            Self::Read => read::read(arguments, workspace),
            Self::Grep => search::grep(arguments, workspace, &CancellationToken::new()),
            Self::Glob => search::glob(arguments, workspace),
            _ => Err(format!("There is no tool {:?} here.", self.name())),
        }
    }

    /// Blocks. A search ends early once `stop` is cancelled.
    pub(super) fn run(
        self,
        arguments: Arguments,
        workspace: &Workspace,
        skills: &Skills,
        stop: &CancellationToken,
    ) -> Result<String, String> {
        match self {
            Self::Read | Self::Glob => self.look_up(arguments, workspace),
            Self::Grep => search::grep(arguments, workspace, stop),
            Self::Edit => edit::edit(arguments, workspace),
            Self::Write => edit::write(arguments, workspace),
            Self::Bash => Err("Commands cannot be run here.".to_owned()),
            Self::Skill => {
                let text =
                    skills.open(arguments.text("name")?, arguments.optional_text("file")?)?;
                Ok(clip(&workspace.masker.mask(&text), MAX_ANSWER_BYTES))
            }
        }
    }
}

/// The start of `text`, saying how much is missing, with nothing in it that could pass for a break
/// between lines other than a newline.
fn clip(text: &str, max_bytes: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(max_bytes));
    match rest.len() {
        0 => visible(kept).into_owned(),
        missing => format!("{}[… {missing} more bytes]", visible(kept)),
    }
}
