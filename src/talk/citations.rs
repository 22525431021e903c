//! Finds the places that an answer names. Only those that exist become citations.

use std::{collections::HashMap, sync::LazyLock};

use bstr::ByteSlice;
use regex::Regex;

use crate::{
    agent::Workspace,
    model::{Anchor, Diff, Lines, RepoPath, Side, Text, secrets::is_key_file, talk::Citation},
};

/// Between backticks a path may hold anything; outside them, what is usual.
const MENTION: &str = r"(?:`([^`\n]+?)|([\w.@+/-]+))(?::L?|#L)([0-9]+)(?:[-–]L?([0-9]+))?";
const MAX_MENTIONS: usize = 40;
const MAX_CITED_LINES: u32 = 60;
const CONTEXT_LINES: u32 = 3;
const MAX_LINE_CHARS: usize = 300;

/// In the order of their first mention.
pub fn find(answer: &str, diff: &Diff, workspace: &Workspace) -> Vec<Citation> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(MENTION).ok());
    let (mut files, mut citations) = (HashMap::new(), Vec::new());
    for mention in PATTERN.iter().flat_map(|it| it.captures_iter(answer)).take(MAX_MENTIONS) {
        let number = |group| mention.get(group).and_then(|it| it.as_str().parse::<u32>().ok());
        let Some((written, start)) = mention.get(1).or(mention.get(2)).zip(number(3)) else {
            continue;
        };
        // A backtick may have closed some other code, and then the path is the last word.
        let last_word = written.as_str().rsplit([' ', '(', '[']).next().unwrap_or_default();
        let citation = [written.as_str(), last_word].into_iter().find_map(|name| {
            let file = files.entry(name).or_insert_with(|| open(name, diff, workspace));
            cite(file.as_ref()?, Lines::new(start, number(4).unwrap_or(start)))
        });
        citations.extend(citation.filter(|it| !citations.contains(it)));
    }
    citations
}

/// A file of the change may be named by the end of its path, if that fits no other.
fn open(name: &str, diff: &Diff, workspace: &Workspace) -> Option<(RepoPath, Side, Text)> {
    let path = RepoPath::new(workspace.relative(name).ok()?);
    let file = match diff.file(&path) {
        Some(file) => file,
        None if let Some(bytes) = workspace.original(&path) => {
            return Some((path, Side::New, Text::new(bytes)));
        }
        None => {
            let ending = [b"/", path.as_bytes()].concat();
            let mut fitting = diff.files.iter().filter(|it| it.path.as_bytes().ends_with(&ending));
            fitting.next().filter(|_| fitting.next().is_none())?
        }
    };
    let side = if file.new.is_some() { Side::New } else { Side::Old };
    let text = diff.load(file).text().filter(|_| !is_key_file(&file.path))?.text(side).clone();
    Some((file.path.clone(), side, text))
}

fn cite((path, side, text): &(RepoPath, Side, Text), named: Lines) -> Option<Citation> {
    let count = text.line_count();
    let end = named.end.min(count).min(named.start.saturating_add(MAX_CITED_LINES));
    let lines = (1..=count).contains(&named.start).then_some(Lines::new(named.start, end))?;
    let anchor = Anchor::lines(path.clone(), *side, lines, text)?;
    let shown = lines.indexes().start.saturating_sub(CONTEXT_LINES)..count.min(end + CONTEXT_LINES);
    let line = |index| text.line(index).chars().take(MAX_LINE_CHARS).collect();
    Some(Citation { anchor, first: shown.start + 1, excerpt: shown.map(line).collect() })
}
