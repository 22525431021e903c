//! The files of a change, as a patch or as JSON.

use std::borrow::Cow;

use serde::Serialize;

use super::{Terminal, json::pretty, terminal::Ink};
use crate::{
    agent::map_in_parallel,
    git,
    model::{Diff, FileChange, FileDiff},
};

/// One file's part of a change.
pub struct FilePatch<'a> {
    file: &'a FileChange,
    patch: Vec<u8>,
    additions: usize,
    deletions: usize,
    binary: bool,
    /// Why the patch lacks the file's contents, when that cannot be told from it.
    omitted: Option<String>,
}

#[derive(Serialize)]
struct Document<'a> {
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    path: Cow<'a, str>,
    old_path: Option<Cow<'a, str>>,
    status: &'static str,
    additions: usize,
    deletions: usize,
    binary: bool,
    patch: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<&'a str>,
}

/// Diffs `files` on every core.
pub fn load<'a>(diff: &Diff, files: &[&'a FileChange]) -> Vec<FilePatch<'a>> {
    map_in_parallel(files, |&file| {
        let loaded = diff.load(file);
        let is_omitted = matches!(loaded, FileDiff::TooLarge { .. } | FileDiff::Unreadable { .. });
        FilePatch {
            file,
            patch: git::unified(file, &loaded),
            additions: loaded.text().map_or(0, |text| text.additions()),
            deletions: loaded.text().map_or(0, |text| text.deletions()),
            binary: matches!(loaded, FileDiff::Binary { .. }),
            omitted: loaded.placeholder().filter(|_| is_omitted),
        }
    })
}

pub fn json(patches: &[FilePatch]) -> String {
    let files = patches.iter().map(|it| File {
        path: it.file.path.to_text(),
        old_path: it.file.old_path.as_ref().map(|path| path.to_text()),
        status: it.file.status.name(),
        additions: it.additions,
        deletions: it.deletions,
        binary: it.binary,
        patch: String::from_utf8_lossy(&it.patch),
        omitted: it.omitted.as_deref(),
    });
    pretty(&Document { files: files.collect() })
}

/// `uncommitted changes: 12 files, +340 −88`, then a line for each file that could not be shown.
pub fn summary(label: &str, patches: &[FilePatch]) -> Vec<String> {
    let total = |count: fn(&FilePatch) -> usize| patches.iter().map(count).sum::<usize>();
    let (added, removed) = (total(|it| it.additions), total(|it| it.deletions));
    let heading =
        format!("{label}: {}, +{added} −{removed}", super::counted(patches.len(), "file"));
    let omitted =
        patches.iter().filter_map(|it| Some(format!("{}: {}", it.file.path, it.omitted.as_ref()?)));
    [heading].into_iter().chain(omitted).collect()
}

impl FilePatch<'_> {
    /// The very bytes for a file or a pipe, so that `git apply` takes them; safe text otherwise.
    pub fn bytes(&self, to: Option<Terminal>) -> Cow<'_, [u8]> {
        let Some(to) = to else { return Cow::Borrowed(&self.patch) };
        let (mut out, mut in_hunks) = (String::new(), false);
        for line in String::from_utf8_lossy(&self.patch).lines() {
            in_hunks = line.starts_with("@@") || (in_hunks && !line.starts_with("diff "));
            let ink = match line.bytes().next() {
                _ if !in_hunks => Ink::BOLD,
                Some(b'@') => Ink::PLACE,
                Some(b'+') => Ink::ADDED,
                Some(b'-') => Ink::REMOVED,
                _ => Ink::PLAIN,
            };
            out += &to.code(ink, line);
            out.push('\n');
        }
        Cow::Owned(out.into_bytes())
    }
}
