//! Writes one file's change as a git patch.

use bstr::ByteSlice;

use super::pair::octal;
use crate::model::{
    CONTEXT_LINES, Entry, FileChange, FileDiff, Status, Text, TextDiff, Whitespace,
};

/// With git's headers, so that `git apply` accepts it. As in `git diff`, a file that has no text
/// to show is only said to differ.
pub fn unified(file: &FileChange, diff: &FileDiff) -> Vec<u8> {
    let mut out = Vec::new();
    let (old, new) = (file.old.as_ref(), file.new.as_ref());
    let compare = |old: Text, new: Text| TextDiff::new(old, new, Whitespace::Exact);
    match diff {
        // Git has no header for a change of type: the one goes and the other comes.
        FileDiff::Text(text) if file.status == Status::TypeChanged => {
            write_file(
                &mut out,
                file,
                old,
                None,
                Some(&compare(text.old.clone(), Text::default())),
            );
            write_file(
                &mut out,
                file,
                None,
                new,
                Some(&compare(Text::default(), text.new.clone())),
            );
        }
        FileDiff::Text(text) => write_file(&mut out, file, old, new, Some(text)),
        FileDiff::Submodule { old: from, new: to, dirty } => {
            let line = |id: &Option<String>, suffix| {
                Text::new(
                    id.iter()
                        .flat_map(|id| format!("Subproject commit {id}{suffix}\n").into_bytes())
                        .collect(),
                )
            };
            let text = compare(line(from, ""), line(to, if *dirty { "-dirty" } else { "" }));
            write_file(&mut out, file, old, new, Some(&text));
        }
        _ => write_file(&mut out, file, old, new, None),
    }
    out
}

fn write_file(
    out: &mut Vec<u8>,
    file: &FileChange,
    old: Option<&Entry>,
    new: Option<&Entry>,
    text: Option<&TextDiff>,
) {
    let (from, to) =
        (file.old_path.as_ref().unwrap_or(&file.path).as_bytes(), file.path.as_bytes());
    let mut line = |parts: &[&[u8]]| {
        out.extend(parts.concat());
        out.push(b'\n');
    };
    line(&[b"diff --git ", &quoted("a/", from), b" ", &quoted("b/", to)]);
    let mode = |entry: &Entry| octal(entry.mode).as_bytes();
    match (old, new) {
        (None, Some(new)) => line(&[b"new file mode ", mode(new)]),
        (Some(old), None) => line(&[b"deleted file mode ", mode(old)]),
        (Some(old), Some(new)) if old.mode != new.mode => {
            line(&[b"old mode ", mode(old)]);
            line(&[b"new mode ", mode(new)]);
        }
        _ => {}
    }
    if file.old_path.is_some() {
        let verb: &[u8] = if file.status == Status::Copied { b"copy" } else { b"rename" };
        line(&[verb, b" from ", &quoted("", from)]);
        line(&[verb, b" to ", &quoted("", to)]);
    }
    let name = |side: Option<&Entry>, prefix, path| {
        side.map_or(b"/dev/null".to_vec(), |_| quoted(prefix, path))
    };
    let (from, to) = (name(old, "a/", from), name(new, "b/", to));
    let same_blob = old.zip(new).is_some_and(|(old, new)| old.id.is_some() && old.id == new.id);
    match text {
        Some(text) if !text.changes.is_empty() => {
            // A tab tells `patch` where a name with spaces ends.
            let end = |name: &[u8]| if name.contains(&b' ') { &b"\t"[..] } else { b"" };
            line(&[b"--- ", &from, end(&from)]);
            line(&[b"+++ ", &to, end(&to)]);
            out.extend(text.unified(CONTEXT_LINES));
        }
        None if !same_blob => line(&[b"Binary files ", &from, b" and ", &to, b" differ"]),
        _ => {}
    }
}

/// A path as git writes it with `core.quotePath` off, except that bytes which are not UTF-8 are
/// escaped too, so that the name survives in JSON.
fn quoted(prefix: &str, path: &[u8]) -> Vec<u8> {
    let name = [prefix.as_bytes(), path].concat();
    let is_special = |byte: u8| byte.is_ascii_control() || byte == b'"' || byte == b'\\';
    if name.is_utf8() && !name.iter().copied().any(is_special) {
        return name;
    }
    gix::quote::ansi_c::quote(name.as_bstr()).to_vec()
}
