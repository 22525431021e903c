//! What the author has changed since a head that was reviewed, without what the base has brought.
//!
//! Each file as it was reviewed is carried over to today's merge base, and compared with today's.

use std::{collections::HashMap, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{Open, PullError, Result, commits::Ends};
use crate::model::{
    Change, Contents, Diff, Entry, FileChange, FileDiff, RepoPath, Revision, Status, Target, Text,
    TextDiff, Whitespace,
};

/// The files of the whole diff, some with another old side.
struct Carried {
    whole: Arc<dyn Contents>,
    /// The reviewed text with the base's changes made to it, where both have changed the file.
    merged: HashMap<RepoPath, Text>,
}

impl Open {
    /// The changes since `reviewed`, which may have been rebased or replaced.
    pub async fn since(&self, reviewed: &str, cancel: &CancellationToken) -> Result<Diff> {
        let (repo, now) = (&self.repo, &*self.diff);
        let Revision::Commit(new_base) = &now.old else { return Ok(now.clone()) };
        let ends =
            Ends { base: new_base, head: reviewed, merge_base: None, references: Vec::new() };
        let old_base = self.project.merge_base(repo, &ends, cancel).await.map_err(|error| {
            PullError::Refused(format!("cannot get {reviewed:.8}, which you reviewed: {error}"))
        })?;
        let before = repo.open_commits(&now.target, String::new(), &old_base, reviewed)?;
        let base = repo.open_commits(&Target::default(), String::new(), &old_base, new_base)?;

        let moved: HashMap<_, _> = base.files.iter().map(|file| (source(file), file)).collect();
        let by_source: HashMap<_, _> = now.files.iter().map(|file| (source(file), file)).collect();
        let mut untouched: HashMap<_, _> = now.files.iter().map(|it| (&it.path, it)).collect();
        let (mut files, mut merged) = (Vec::new(), HashMap::new());
        for seen in &before.files {
            let moved = moved.get(source(seen)).copied();
            let in_base = moved.map_or(source(seen), |moved| &moved.path);
            let paths = by_source.get(in_base).map(|it| &it.path).into_iter().chain([&seen.path]);
            let today = paths.into_iter().find_map(|path| untouched.remove(path));
            let (path, new) = match (today, moved) {
                (Some(today), _) => (&today.path, today.new.clone()),
                (None, Some(moved)) => (in_base, moved.new.clone()),
                (None, None) => (in_base, seen.old.clone()),
            };
            // A rename that the base made is no news.
            let was_at = if seen.old_path.is_some() { &seen.path } else { in_base };
            let file = change(was_at, seen.new.clone(), path, new, today.unwrap_or(seen));
            let text = moved.and_then(|moved| carry(&before.load(seen), &base.load(moved)));
            let is_same = match &text {
                Some(text) => {
                    let mode = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.mode);
                    mode(&file.old) == mode(&file.new)
                        && now.load(&file).text().is_some_and(|today| today.new == *text)
                }
                None => file.old == file.new,
            };
            if !is_same || file.status == Status::Renamed {
                merged.extend(text.filter(|_| file.old.is_some()).map(|text| (path.clone(), text)));
                files.push(file);
            }
        }
        files.extend(untouched.into_values().cloned());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        Ok(Diff {
            label: format!("{}, since your review of {reviewed:.7}", now.label),
            old: Revision::Commit(reviewed.to_owned()),
            files: files.into_iter().collect(),
            contents: Arc::new(Carried { whole: now.contents.clone(), merged }),
            ..now.clone()
        })
    }
}

impl Contents for Carried {
    fn load(&self, file: &FileChange, whitespace: Whitespace) -> FileDiff {
        match (self.whole.load(file, whitespace), self.merged.get(&file.path)) {
            (FileDiff::Text(text), Some(old)) => {
                FileDiff::Text(TextDiff::new(old.clone(), text.new.clone(), whitespace).into())
            }
            (loaded, _) => loaded,
        }
    }
}

/// The path that a file had on the old side.
fn source(file: &FileChange) -> &RepoPath {
    file.old_path.as_ref().unwrap_or(&file.path)
}

fn change(
    from: &RepoPath,
    old: Option<Entry>,
    path: &RepoPath,
    new: Option<Entry>,
    like: &FileChange,
) -> FileChange {
    let status = match (&old, &new) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ if from != path => Status::Renamed,
        _ => Status::Modified,
    };
    let old_path = (status == Status::Renamed).then(|| from.clone());
    FileChange { path: path.clone(), old_path, status, old, new, bulk: like.bulk }
}

/// The text that has the changes of both. Where they conflict the reviewed lines stay, so that the
/// way in which the author settled it shows as a change.
fn carry(seen: &FileDiff, moved: &FileDiff) -> Option<Text> {
    let (seen, moved) = (seen.text()?, moved.text()?);
    let conflict = |a: &Change, b: &Change| {
        a.old == b.old || (a.old.start < b.old.end && b.old.start < a.old.end)
    };
    let (mut ours, mut shift) = (seen.changes.iter().peekable(), 0);
    let carried = moved.changes.iter().filter_map(|theirs| {
        let is_above = |ours: &&Change| ours.old.end <= theirs.old.start && !conflict(ours, theirs);
        while let Some(above) = ours.next_if(is_above) {
            shift = i64::from(above.new.end) - i64::from(above.old.end);
        }
        let shifted = |line: u32| u32::try_from(i64::from(line) + shift).ok();
        let old = shifted(theirs.old.start)?..shifted(theirs.old.end)?;
        let is_clear = ours.peek().is_none_or(|next| !conflict(next, theirs));
        is_clear.then(|| Change { old, new: theirs.new.clone() })
    });
    Some(Text::new(Change::splice(&seen.new, &moved.new, &Vec::from_iter(carried))))
}
