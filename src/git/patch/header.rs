//! The lines before a file's hunks: its names, its modes and what happened to it.

use bstr::ByteSlice;

use super::hunk::Cursor;
use crate::{
    git::pair::octal,
    model::{Mode, RepoPath},
};

const NO_FILE: &[u8] = b"/dev/null";
/// Bounds the search for the middle of `diff --git A B`.
const MAX_NAMES_BYTES: usize = 16 << 10;

pub struct Header {
    pub path: RepoPath,
    /// What was renamed or copied.
    pub source: Option<RepoPath>,
    pub old_mode: Option<Mode>,
    pub new_mode: Option<Mode>,
    pub added: bool,
    pub deleted: bool,
    pub copied: bool,
    pub binary: bool,
    /// From `diff --cc`.
    pub combined: bool,
}

impl Header {
    /// Moves `cursor` past the header that starts there, if one does.
    pub fn read(cursor: &mut Cursor) -> Option<Self> {
        let mut ahead = *cursor;
        let first = ahead.next()?;
        let combined =
            first.strip_prefix(b"diff --cc ").or_else(|| first.strip_prefix(b"diff --combined "));
        let header = if let Some(names) = first.strip_prefix(b"diff --git ") {
            let name = same_name(names).or_else(|| same_name(names.trim_ascii_end()));
            Self::from_git(name, &mut ahead)?
        } else if let Some(name) = combined {
            Self { combined: true, ..Self::from_git(Some(unquote(name)), &mut ahead)? }
        } else if let Some((old, new)) = binary_names(first) {
            Self { binary: true, ..Self::from_names(old, new) }
        } else {
            let (old, new) = (first.strip_prefix(b"--- ")?, ahead.next()?.strip_prefix(b"+++ ")?);
            ahead.peek()?.starts_with(b"@@").then(|| Self::from_names(old, new))?
        };
        *cursor = ahead;
        Some(header)
    }

    fn new(path: RepoPath) -> Self {
        Self {
            path,
            source: None,
            old_mode: None,
            new_mode: None,
            added: false,
            deleted: false,
            copied: false,
            binary: false,
            combined: false,
        }
    }

    /// From the two names of a plain diff, each perhaps followed by a tab and a date.
    fn from_names(old: &[u8], new: &[u8]) -> Self {
        let [(old, added), (new, deleted)] = [old, new].map(|field| {
            // A name that really ends in a space is followed by a tab.
            let (name, date) = field.split_once_str("\t").unwrap_or((field.trim_ascii_end(), b""));
            // `diff -N` dates a missing file to the start of 1970, in local time.
            let is_epoch = (date.starts_with(b"1970-01-01") || date.starts_with(b"1969-12-31"))
                && date.contains_str(":00.000000000");
            (unquote(name), name == NO_FILE || is_epoch || date == b"(nonexistent)")
        });
        let name = if new == NO_FILE { &old } else { &new };
        let usual = || name.strip_prefix(b"a/").or_else(|| name.strip_prefix(b"b/"));
        let path = shared_path(&old, &new).or_else(usual).unwrap_or(name);
        Self {
            added,
            deleted,
            ..Self::new(RepoPath::new(path.strip_prefix(b"./").unwrap_or(path)))
        }
    }

    fn from_git(mut name: Option<Vec<u8>>, cursor: &mut Cursor) -> Option<Self> {
        let mut header = Self::new(RepoPath::new(""));
        let start = cursor.at;
        while let Some(line) = cursor.peek() {
            let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
            if let Some(octal) = after("old mode ") {
                header.old_mode = mode(octal);
            } else if let Some(octal) = after("new mode ") {
                header.new_mode = mode(octal);
            } else if let Some(octal) = after("new file mode ") {
                (header.new_mode, header.added) = (mode(octal), true);
            } else if let Some(octal) = after("deleted file mode ") {
                (header.old_mode, header.deleted) = (mode(octal), true);
            } else if let Some(from) = after("rename from ").or(after("copy from ")) {
                (header.source, header.copied) =
                    (Some(RepoPath::new(unquote(from))), line.starts_with(b"copy"));
            } else if let Some(to) = after("rename to ").or(after("copy to ")) {
                name = Some(unquote(to));
            } else if let Some(ids) = after("index ") {
                if let Some(both) = ids.fields().last().and_then(mode) {
                    (header.old_mode, header.new_mode) = (Some(both), Some(both));
                }
            } else if line.starts_with(b"GIT binary patch") {
                header.binary = true;
            } else if !["similarity index ", "dissimilarity index ", "mode "]
                .iter()
                .any(|word| after(word).is_some())
            {
                break;
            }
            cursor.next();
        }
        // The same lines as in a plain diff end the header, and name two unrelated files.
        let is_plain =
            |line: &[u8]| line.starts_with(b"--- ") || line.starts_with(b"Binary files ");
        if let Some(plain) =
            cursor.peek().is_some_and(is_plain).then(|| Self::read(cursor)).flatten()
        {
            name.get_or_insert_with(|| plain.path.as_bytes().into());
            header.binary |= plain.binary;
            header.added |= plain.added;
            header.deleted |= plain.deleted;
        }
        (cursor.at > start).then_some(Self { path: RepoPath::new(name?), ..header })
    }
}

fn mode(digits: &[u8]) -> Option<Mode> {
    let modes = [Mode::File, Mode::Executable, Mode::Symlink, Mode::Submodule];
    modes.into_iter().find(|mode| octal(*mode).as_bytes() == digits.trim())
}

/// The path in `a/PATH b/PATH`. It may hold spaces, and the prefixes may be others or absent.
fn same_name(names: &[u8]) -> Option<Vec<u8>> {
    halves(names, " ")
        .find_map(|(old, new)| shared_path(&unquote(old), &unquote(new)).map(<[u8]>::to_vec))
}

fn binary_names(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let names = line.strip_prefix(b"Binary files ")?.strip_suffix(b" differ")?;
    let same = halves(names, " and ")
        .find(|(old, new)| shared_path(&unquote(old), &unquote(new)).is_some());
    same.or_else(|| halves(names, " and ").next())
}

/// Every way to cut `names` in two at a `separator`.
fn halves<'a>(
    names: &'a [u8],
    separator: &'static str,
) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    let names = if names.len() <= MAX_NAMES_BYTES { names } else { b"" };
    names.find_iter(separator).map(move |at| (&names[..at], &names[at + separator.len()..]))
}

/// What two names have in common, if they are equal or differ only in their first folder.
fn shared_path<'a>(old: &[u8], new: &'a [u8]) -> Option<&'a [u8]> {
    if old == new {
        return Some(new);
    }
    let ((_, old), (_, new)) = (old.split_once_str("/")?, new.split_once_str("/")?);
    (old == new).then_some(new)
}

/// Undoes git's C-style quoting of unusual names.
fn unquote(name: &[u8]) -> Vec<u8> {
    match gix::quote::ansi_c::undo(name.as_bstr()) {
        Ok((plain, used)) if used == name.len() => plain.to_vec(),
        _ => name.to_vec(),
    }
}
