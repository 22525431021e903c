//! A whole change in one request.

use crate::{
    git::Repo,
    model::{
        Diff, FileChange, Revision, Scope,
        secrets::{Masker, is_key_file},
        visible, visible_line,
    },
    review::{Masked, fenced},
};

/// With less than this of a file, a model learns no more than from its name.
const LEAST_SHARE: usize = 600;
const MAX_NAMED: usize = 500;
const MAX_COMMITS: usize = 200;
const MAX_MESSAGE_BYTES: usize = 600;

/// `files` of `diff`, masked, in about `room` bytes. Small changes are shown whole, large ones from
/// their start, and whatever is left out is named.
pub fn change<'a>(
    diff: &Diff,
    files: impl IntoIterator<Item = &'a FileChange>,
    masker: &Masker,
    mut room: usize,
) -> String {
    let (mut readable, mut named) = (Vec::new(), Vec::new());
    let mut name = |file: &FileChange, note: &str| {
        let line = format!("{} ({}, {note})", file.path, file.status.name());
        named.push(visible_line(&line).into_owned() + "\n");
    };
    for file in files {
        match file.bulk {
            _ if is_key_file(&file.path) => name(file, "a key file"),
            Some(bulk) => name(file, bulk.name()),
            // More could not be shown, and reading them all would hold them all in memory.
            None if readable.len() > room / 100 => name(file, "no room"),
            None => match diff.load(file).text() {
                Some(text) => readable.push((file, text.clone())),
                None => name(file, "not text"),
            },
        }
    }
    readable.sort_by_key(|(_, text)| text.additions() + text.deletions());
    let (mut shown, count) = (Vec::new(), readable.len());
    for (index, (file, text)) in readable.into_iter().enumerate() {
        let share = (room / (count - index)).max(LEAST_SHARE);
        let parts = (share <= room).then(|| Masked::new(file, &text, masker).parts(share));
        match parts.into_iter().flatten().next() {
            Some(part) => {
                room = room.saturating_sub(part.text.len());
                shown.push((&file.path, part.text + "\n"));
            }
            None => name(file, &format!("+{} -{}", text.additions(), text.deletions())),
        }
    }
    shown.sort();
    let mut body: String = shown.into_iter().map(|(_, text)| text).collect();
    if !named.is_empty() {
        body += &format!("{} changed files are not shown:\n", named.len());
        body.extend(named.into_iter().take(MAX_NAMED));
    }
    fenced("change", &body)
}

/// The messages of the change's commits, if it has any, ending in a blank line.
pub(super) fn commits(repo: &Repo, diff: &Diff) -> String {
    let has_commits =
        matches!(diff.new, Revision::Commit(_)) || matches!(diff.target.scope, Scope::Since(_));
    let commits = has_commits.then(|| repo.commits(diff).ok()).flatten().unwrap_or_default();
    let latest = commits.iter().skip(commits.len().saturating_sub(MAX_COMMITS));
    let entries = latest.map(|commit| {
        // Cut between lines, since half of a secret would not be recognised as one.
        let mut bytes = 0;
        let lines = commit.message.lines().take_while(|line| {
            bytes += line.len();
            bytes <= MAX_MESSAGE_BYTES
        });
        let message = Vec::from_iter(lines).join("\n  ");
        format!("- {} {}\n", commit.time.strftime("%F"), visible(&message))
    });
    match entries.collect::<String>() {
        list if list.is_empty() => list,
        list => format!("Its commits, oldest first:\n\n{}\n\n", fenced("commits", &list)),
    }
}
