//! `PLAN.md`, read as people write it. The text stays the user's: nothing here renders a plan anew.

mod check;
mod lines;
mod mirror;
mod parse;

use std::ops::Range;

pub use mirror::Header;

use super::scope::FileScope;
use crate::model::plan::{Problem, StepStatus, Weight};

const MAX_ID_CHARACTERS: usize = 80;

/// A text that is broken still gives all that can be read of it.
#[derive(Debug, Clone, Default)]
pub struct Document {
    /// With `\n` line ends.
    pub text: String,
    pub title: String,
    pub branch: String,
    pub phases: Vec<Phase>,
    /// In the order of their lines.
    pub problems: Vec<Problem>,
    /// Its last, if it is underlined.
    title_line: Option<usize>,
    header: Vec<(Header, usize)>,
    design: Option<Design>,
    implementation_line: Option<usize>,
    /// Each line without what a change of status or an editor may alter.
    essence: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Phase {
    pub id: String,
    pub title: String,
    pub objective: String,
    /// The subject of its commit.
    pub commit: Option<Written>,
    pub tasks: Vec<Task>,
    /// Indexes, from its heading on.
    pub lines: Range<usize>,
    /// As in `Phase 2`.
    number: Option<String>,
    needs: Vec<Written>,
}

#[derive(Debug, Clone, Default)]
pub struct Task {
    pub id: String,
    pub title: String,
    /// What its checkbox says.
    pub mark: StepStatus,
    /// The tasks of its own phase that it waits for. Earlier phases are done by then anyway.
    pub dependencies: Vec<String>,
    /// With none, it may change any file.
    pub scopes: Vec<FileScope>,
    pub lines: Range<usize>,
    /// What follows its first line.
    pub text: String,
    needs: Vec<Written>,
    has_criteria: bool,
}

/// A value and the index of its line.
#[derive(Debug, Clone)]
pub struct Written {
    pub text: String,
    line: usize,
}

#[derive(Debug, Clone)]
struct Design {
    line: usize,
    words: usize,
}

/// The kebab-case id that a title stands for.
pub fn slug(title: &str) -> String {
    let lower = title.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let whole = Vec::from_iter(words).join("-");
    String::from_iter(whole.chars().take(MAX_ID_CHARACTERS)).trim_end_matches('-').to_owned()
}

impl Document {
    /// `text` has `\n` line ends.
    pub fn new(text: String) -> Self {
        let mut document = parse::parse(&text);
        check::check(&mut document);
        document.problems.sort_by_key(|problem| problem.line);
        Self { text, ..document }
    }

    /// For a file that gives no text.
    pub fn unreadable(why: String) -> Self {
        let mut document = Self::default();
        document.report(0, Weight::Error, why);
        document
    }

    pub fn phase(&self, id: &str) -> Option<&Phase> {
        self.phases.iter().find(|phase| phase.id == id)
    }

    pub fn is_broken(&self) -> bool {
        self.problems.iter().any(|problem| problem.weight == Weight::Error)
    }

    /// Equal for `lines` that say the same, whatever their status and white space.
    pub fn digest(&self, lines: Range<usize>) -> String {
        let mut hasher = blake3::Hasher::new();
        let said = self.essence.iter().take(lines.end).skip(lines.start);
        for word in said.flat_map(|line| line.split_whitespace()) {
            hasher.update(word.as_bytes()).update(b" ");
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// `line` is an index.
    pub fn report(&mut self, line: usize, weight: Weight, message: impl Into<String>) {
        self.problems.push(Problem { line: line as u32 + 1, weight, message: message.into() });
    }
}

impl Phase {
    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }
}
