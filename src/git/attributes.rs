//! What `.gitattributes` says about a path.

use gix::{
    attrs::{StateRef, search::Outcome},
    worktree::Stack,
};

use super::{Repo, bulk::Hints};
use crate::model::RepoPath;

const NAMES: [&str; 9] = [
    "linguist-generated",
    "linguist-vendored",
    "diff",
    "text",
    "eol",
    "crlf",
    "filter",
    "ident",
    "working-tree-encoding",
];

/// Looks up attributes. Paths are cheapest in sorted order.
pub struct Attributes {
    stack: Stack,
    wanted: Outcome,
}

#[derive(Default)]
pub struct Traits {
    pub hints: Hints,
    pub shown_as: ShownAs,
    pub conversion: Conversion,
}

#[derive(Default, PartialEq, Eq)]
pub enum ShownAs {
    /// Binary if it has a NUL near its start.
    #[default]
    ItLooks,
    Text,
    Binary,
    /// As `diff.<driver>.binary` says.
    Driver(String),
}

/// How the bytes on disk may differ from those that git stores.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conversion {
    #[default]
    None,
    LineEnds,
    Any,
}

impl Attributes {
    pub fn new(stack: Stack) -> Self {
        let wanted = stack.selected_attribute_matches(NAMES);
        Self { stack, wanted }
    }

    pub fn of(&mut self, repo: &Repo, path: &RepoPath) -> Traits {
        if !fill(&mut self.stack, repo, path, &mut self.wanted) {
            return Traits::default();
        }
        let mut found = self.wanted.iter_selected().map(|found| found.assignment.state);
        let [generated, vendored, diff, text, eol, crlf, filter, ident, encoding] =
            NAMES.map(|_| found.next().unwrap_or(StateRef::Unspecified));
        let any_on =
            |states: [StateRef; 3]| states.into_iter().any(|state| switch(state) == Some(true));
        let conversion = if any_on([filter, ident, encoding]) {
            Conversion::Any
        } else if any_on([text, eol, crlf]) {
            Conversion::LineEnds
        } else {
            Conversion::None
        };
        let shown_as = match diff {
            StateRef::Set => ShownAs::Text,
            StateRef::Unset => ShownAs::Binary,
            StateRef::Value(driver) => ShownAs::Driver(driver.as_bstr().to_string()),
            StateRef::Unspecified => ShownAs::ItLooks,
        };
        Traits {
            hints: Hints { generated: switch(generated), vendored: switch(vendored) },
            shown_as,
            conversion,
        }
    }

    /// Fills in the attributes that `wanted` names, and says whether any rule matched.
    pub fn fill(&mut self, repo: &Repo, path: &RepoPath, wanted: &mut Outcome) -> bool {
        fill(&mut self.stack, repo, path, wanted)
    }
}

fn fill(stack: &mut Stack, repo: &Repo, path: &RepoPath, wanted: &mut Outcome) -> bool {
    let matched = repo.with_database(|database| {
        let at = stack.at_entry(path.as_bytes(), None, database);
        Ok(at.is_ok_and(|at| at.matching_attributes(wanted)))
    });
    matched.unwrap_or(false)
}

fn switch(state: StateRef) -> Option<bool> {
    match state {
        StateRef::Set => Some(true),
        StateRef::Unset => Some(false),
        StateRef::Value(value) => Some(!value.as_bstr().eq_ignore_ascii_case(b"false")),
        StateRef::Unspecified => None,
    }
}
