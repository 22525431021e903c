//! Reads a change from a patch: git's, `diff -u`'s, or a mailbox of `git format-patch`.

mod header;
mod hunk;
mod overlay;
mod section;

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use bstr::ByteSlice;

use self::{
    overlay::Overlay,
    section::{Section, sections},
};
use super::{
    bulk::{self, Hints},
    error::{Context, GitError, Result},
    pair::status_of,
    pathspec::Pathspec,
    scope::narrowed,
};
use crate::{
    config::{Env, read_bulk},
    model::{
        Contents, Diff, Entry, FileChange, FileDiff, MAX_TEXT_BYTES, MarkKey, Mode, RepoPath,
        Revision, Scope, Status, Target, Whitespace,
    },
};

/// A line that a patch skips still costs four bytes a side, so line numbers need limits: one for
/// each file, and one for all files together.
const MAX_FILE_LINES: u64 = 4_000_000;
const MAX_TOTAL_LINES: u64 = 32_000_000;
/// Each patch of a series costs a pass over those before it.
const MAX_PATCHES_PER_FILE: usize = 2000;

/// The old path, the new path and the hunks of each file in a patch.
pub fn split_patch(patch: &str) -> Result<Vec<(RepoPath, RepoPath, Option<&str>)>> {
    let split = |Section { header, hunks, bytes, .. }| {
        let hunks = hunks.first().and_then(|&start| patch.get(start..bytes.end));
        (header.source.unwrap_or_else(|| header.path.clone()), header.path, hunks)
    };
    Ok(sections(patch.as_bytes()).doing("read the diff")?.into_iter().map(split).collect())
}

/// Opens a patch file or a patch from standard input. Needs no repository.
pub fn open_patch(target: &Target, env: &Env) -> Result<Diff> {
    let (name, bytes) = match &target.scope {
        Scope::PatchText(bytes) => ("standard input".to_owned(), Arc::clone(bytes)),
        Scope::PatchFile(path) => {
            let bytes = read_bulk(Some(&env.cwd.join(path)))
                .doing(format_args!("read {}", path.display()))?;
            (path.display().to_string(), bytes.into())
        }
        _ => return Err(GitError::NotARepository(env.cwd.clone())),
    };
    let action = format_args!("read a patch from {name}");
    let found = sections(&bytes).doing(action)?;
    let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if found.is_empty() && !body.trim().is_empty() {
        return Err(GitError::failed(action, why_not_a_patch(body)));
    }

    let mut pathspec = Pathspec::new(&target.paths, Path::new(""), &env.cwd)?;
    let (mut files, mut stories, mut lines_left) = (Vec::new(), HashMap::new(), MAX_TOTAL_LINES);
    for (path, sections) in by_final_path(found) {
        let Some(file) =
            summarise(&path, &sections).filter(|_| pathspec.selects(&path, false, |_| false))
        else {
            continue;
        };
        let lines: u64 = sections.iter().map(|section| section.last_line).max().unwrap_or(0);
        let affordable = lines <= MAX_FILE_LINES.min(lines_left);
        lines_left -= if affordable { lines } else { 0 };
        stories.insert(path, Story { sections, affordable });
        files.push(file);
    }
    Ok(Diff {
        target: target.clone(),
        label: narrowed(format!("patch from {name}"), target),
        branch: None,
        old: Revision::Patch,
        new: Revision::Patch,
        files: files.into_iter().collect(),
        contents: Arc::new(PatchContents { bytes, stories }),
    })
}

struct PatchContents {
    bytes: Arc<[u8]>,
    stories: HashMap<RepoPath, Story>,
}

/// Everything that a patch, or a series of them, does to one file.
struct Story {
    sections: Vec<Section>,
    affordable: bool,
}

impl Contents for PatchContents {
    fn load(&self, file: &FileChange, whitespace: Whitespace) -> FileDiff {
        let unreadable = |reason: &str| FileDiff::Unreadable { reason: reason.to_owned() };
        let Some(Story { sections, affordable }) = self.stories.get(&file.path) else {
            return unreadable("it is not in the patch");
        };
        let parts: Vec<&[u8]> =
            sections.iter().map(|section| &self.bytes[section.bytes.clone()]).collect();
        let size = parts.iter().map(|part| part.len() as u64).sum();
        if sections.iter().any(|section| section.header.binary) {
            return FileDiff::Binary {
                old_size: None,
                new_size: None,
                digest: MarkKey::of(&parts).0,
            };
        } else if size > MAX_TEXT_BYTES {
            return FileDiff::TooLarge { size };
        } else if !affordable {
            return unreadable("its line numbers are too high");
        } else if sections.len() > MAX_PATCHES_PER_FILE {
            return unreadable("too many patches in the series change it");
        }
        let overlay = sections.iter().try_fold(Overlay::default(), |overlay, section| {
            overlay.then(
                section.hunks.iter().filter_map(|start| hunk::starting_at(&self.bytes, *start)),
            )
        });
        let Some(text) = overlay.map(|overlay| overlay.into_diff(whitespace)) else {
            return unreadable("its hunks overlap, or its patches do not follow one another");
        };
        if file.old.iter().chain(&file.new).all(|side| side.mode == Mode::Submodule) {
            let commit = |line: &[u8]| {
                Some(line.strip_prefix(b"Subproject commit ")?.to_str_lossy().replace("-dirty", ""))
            };
            let (old, new) = (text.old.line(0), text.new.line(0));
            return FileDiff::Submodule {
                old: commit(old),
                new: commit(new),
                dirty: new.ends_with(b"-dirty"),
            };
        }
        FileDiff::Text(Arc::new(text))
    }
}

/// Gathers the sections of each file, following it through the renames of a series.
fn by_final_path(sections: Vec<Section>) -> BTreeMap<RepoPath, Vec<Section>> {
    let mut files: BTreeMap<RepoPath, Vec<Section>> = BTreeMap::new();
    for section in sections {
        let header = &section.header;
        // Within one patch every source is the file as it was before, even if its name is reused.
        let continues =
            |earlier: &Vec<Section>| earlier.last().is_some_and(|last| last.mail != section.mail);
        let renamed = header
            .source
            .as_ref()
            .filter(|from| !header.copied && files.get(from).is_some_and(continues));
        let earlier = renamed.and_then(|from| files.remove(from));
        let story = files.entry(header.path.clone()).or_default();
        if header.source.is_some() {
            *story = earlier.unwrap_or_default();
        }
        story.push(section);
    }
    files
}

/// None for a file that a series adds and then deletes.
fn summarise(path: &RepoPath, sections: &[Section]) -> Option<FileChange> {
    let (first, last) = (&sections.first()?.header, &sections.last()?.header);
    let headers = || sections.iter().map(|section| &section.header);
    let old_mode = headers().find_map(|header| header.old_mode).unwrap_or(Mode::File);
    let new_mode = headers().rev().find_map(|header| header.new_mode).unwrap_or(old_mode);
    let (old, new) = ((!first.added).then_some(old_mode), (!last.deleted).then_some(new_mode));
    let origin = first.source.as_ref().unwrap_or(&first.path);
    let old_path =
        Some(origin.clone()).filter(|origin| origin != path && old.is_some() && new.is_some());
    let status = match old_path {
        _ if last.combined => Status::Conflicted,
        Some(_) if first.copied => Status::Copied,
        Some(_) => Status::Renamed,
        None => status_of(old, new),
    };
    let entry = |mode| Entry { mode, id: None };
    old.or(new).map(|_| FileChange {
        path: path.clone(),
        old_path,
        status,
        old: old.map(entry),
        new: new.map(entry),
        bulk: bulk::classify(path, Hints::default()),
    })
}

fn why_not_a_patch(bytes: &[u8]) -> &'static str {
    if bytes.contains(&0) {
        "it is binary or UTF-16; save the patch as UTF-8"
    } else if bytes.contains_str("\x1b[") {
        "it has colour codes; make it again with --no-color"
    } else if !bytes.contains(&b'\n') && bytes.contains(&b'\r') {
        "its lines end in CR alone; save it with LF or CRLF"
    } else {
        "it holds no unified diff; make one with `git diff` or `diff -u`, or put a path after `--` \
         to see its changes"
    }
}
