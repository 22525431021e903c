//! Changelog entries for a change. An agent writes them, and only what it adds to the right section
//! is kept.

mod merge;
mod sections;

use bstr::ByteSlice;

use self::{
    merge::{Merged, merge},
    sections::Release,
};
use super::{Context, Hired, WriteError, Written, material};
use crate::{
    model::{Diff, FileEdit, Patch, RepoPath, Revision},
    review::fenced,
    worktree,
};

const AGENT: &str = "task/changelog-updater";
/// Best first, in any letter case and with any of [`ENDINGS`].
const NAMES: [&str; 5] = ["changelog", "changes", "history", "news", "releases"];
const ENDINGS: [&str; 5] = [".md", ".markdown", ".rst", ".txt", ""];
/// Enough of the file to show its style.
const SHOWN_LINES: usize = 120;

#[derive(Debug, Clone, Default)]
pub struct ChangelogOrder {
    /// Else the changelog at the top of the repository, or a new `CHANGELOG.md`.
    pub path: Option<RepoPath>,
    /// Else the section for unreleased changes.
    pub version: Option<String>,
}

pub async fn changelog(
    cx: &Context,
    diff: &Diff,
    order: ChangelogOrder,
) -> Result<Written, WriteError> {
    let path = order.path.map_or_else(|| find(cx), Ok)?;
    let release = Release::named(order.version.as_deref());
    let nothing = |why: String| Ok(Written { response: why, ..Written::default() });
    let files = Vec::from_iter(diff.files.iter().filter(|file| file.path != path));
    if files.is_empty() {
        return nothing(format!("There is no change to add to {path}."));
    }
    let before = worktree::read(cx.repo.root(), &path).map_err(WriteError::failed)?;

    // A model asked twice words the same entry twice, so it is not asked twice.
    let mut key = blake3::Hasher::new();
    key.update(format!("changelog {path} {release}").as_bytes());
    for mark in files.iter().flat_map(|file| diff.load(file).mark_keys(file)) {
        key.update(&mark.0.to_le_bytes());
    }
    let key = key.finalize().into();
    let is_there = |line: &str| before.as_ref().is_some_and(|text| text.contains_str(line));
    if cx.cache.get(&key).is_some_and(|added| added.lines().all(is_there)) {
        return nothing(format!("{path} already has the entries for this change."));
    }

    let agent = Hired::editor(cx, AGENT)?.without_commands();
    agent.workspace.unlock(&path);
    let now = match before {
        None => format!("{path} does not exist yet, so create it."),
        Some(_) => {
            let start = agent.workspace.show(&path.to_text(), |text| {
                (text.split_inclusive('\n').take(SHOWN_LINES).collect(), 0..SHOWN_LINES)
            });
            let start = start.map_err(WriteError::Failed)?;
            format!("{path} begins:\n\n{}", fenced("changelog", &start))
        }
    };
    let request = format!(
        "{}The change:\n\n{}\n\n{now}\n\nAdd the entries for this change to {path}, in the section \
         for {release}. Today is {}.",
        material::commits(&cx.repo, diff),
        material::change(diff, files, &agent.workspace.masker, agent.room()),
        jiff::Timestamp::now().strftime("%F"),
    );
    let mut written = agent.ask(&request, None).await?;
    written.patch = confine(written.patch.take(), &path, Some(release), |line| cx.say(line))?;
    if let Some(edit) = written.patch.as_ref().and_then(|patch| patch.edits.first()) {
        let diff = edit.diff();
        let added = diff.changes.iter().flat_map(|change| change.new.clone());
        let added = Vec::from_iter(added.map(|index| diff.new.line(index).to_str_lossy()));
        cx.cache.put(&key, &Vec::from_iter(added.iter().map(|line| line.trim())).join("\n"));
        // What the model says it wrote may be more than was kept.
        written.response = agent.workspace.masker.mask(added.join("\n").trim()).into_owned();
    } else {
        written.response = format!("Nothing was added to {path}. {}", written.response);
    }
    Ok(written)
}

/// Holds the changelog agent to one section when it was asked in someone's own words, which name no
/// file or section to us. Any other agent's patch is left as it is. `say` hears what is dropped.
pub fn confine_edits(
    agent: &str,
    patch: Option<Patch>,
    say: impl Fn(&str),
) -> Result<Option<Patch>, WriteError> {
    let paths = patch.iter().flat_map(|patch| &patch.edits).map(|edit| &edit.path);
    match paths.min_by_key(|path| rank(path).unwrap_or(usize::MAX)).cloned() {
        Some(path) if agent.trim() == AGENT => confine(patch, &path, None, say),
        _ => Ok(patch),
    }
}

fn confine(
    patch: Option<Patch>,
    path: &RepoPath,
    release: Option<Release>,
    say: impl Fn(&str),
) -> Result<Option<Patch>, WriteError> {
    let Some(patch) = patch else { return Ok(None) };
    let (ours, others): (Vec<_>, Vec<_>) = patch.edits.into_iter().partition(|it| it.path == *path);
    others.iter().for_each(|edit| say(&format!("left out the edit of {}", edit.path)));
    let misplaced = || {
        let why =
            format!("{AGENT} put no entry in the right section of {path}; nothing was written");
        WriteError::Incomplete(why)
    };
    let edit = ours.into_iter().next().ok_or_else(misplaced)?;
    let before = edit.before.as_deref().unwrap_or_default();
    let proposed = edit.after.as_deref().unwrap_or_default();
    let after = match merge(before, proposed, release) {
        Merged::Added(after) => after,
        Merged::AlreadyThere => return Ok(None),
        Merged::Misplaced => return Err(misplaced()),
    };
    if after != proposed {
        say(&format!("kept only the new entries of one section of {path}"));
    }
    let edits = vec![FileEdit { after: Some(after), ..edit }];
    Ok(Some(Patch { title: format!("entries in {path}"), edits, fixes: Vec::new() }))
}

fn find(cx: &Context) -> Result<RepoPath, WriteError> {
    let snapshot = cx.repo.snapshot(&Revision::Worktree).map_err(WriteError::failed)?;
    let paths = snapshot.paths().map_err(WriteError::failed)?;
    let usual = paths.iter().filter(|path| matches!(path.directory(), b"" | b"docs"));
    let ranked = usual.filter_map(|path| Some((path.directory(), rank(path)?, path)));
    Ok(ranked.min().map_or_else(|| "CHANGELOG.md".into(), |(.., path)| path.clone()))
}

/// None for a file that is not named as changelogs are.
fn rank(path: &RepoPath) -> Option<usize> {
    let mut names = NAMES.iter().flat_map(|name| ENDINGS.map(|ending| format!("{name}{ending}")));
    names.position(|name| name.eq_ignore_ascii_case(&path.name()))
}
