//! Splits a patch into the sections of its files, passing over whatever lies between them.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    header::Header,
    hunk::{self, Cursor},
};

pub struct Section {
    pub header: Header,
    /// Where each hunk starts in the patch.
    pub hunks: Vec<usize>,
    pub bytes: Range<usize>,
    /// The highest line number that the hunks reach.
    pub last_line: u64,
    /// Which patch of a mailbox this is part of.
    pub mail: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Malformed {
    line: usize,
    problem: &'static str,
}

pub fn sections(patch: &[u8]) -> Result<Vec<Section>, Malformed> {
    let bom = "\u{feff}".as_bytes();
    let mut cursor = Cursor { patch, at: if patch.starts_with(bom) { bom.len() } else { 0 } };
    let malformed =
        |at: usize, problem| Malformed { line: patch[..at].find_iter("\n").count() + 1, problem };
    let (mut sections, mut mail, mut in_message) = (Vec::<Section>::new(), 0, false);
    while let Some(line) = cursor.peek() {
        let start = cursor.at;
        // A commit message may quote a diff of its own; the real one follows a `---` line.
        let header = if in_message { None } else { Header::read(&mut cursor) };
        let Some(header) = header else {
            if starts_mail(line) {
                (mail, in_message) = (mail + 1, has_separator(cursor));
            } else if line == b"---" {
                in_message = false;
            } else if line.starts_with(b"commit ") {
                mail += 1;
            } else if !in_message && hunk::starting_at(patch, start).is_some() {
                return Err(malformed(
                    start,
                    "this hunk follows no file, or one whose last hunk is longer than its header says",
                ));
            }
            cursor.next();
            continue;
        };
        let mut section =
            Section { header, hunks: Vec::new(), bytes: start..start, last_line: 0, mail };
        while let Some(mut lines) = hunk::starting_at(patch, cursor.at) {
            section.hunks.push(cursor.at);
            section.last_line = section.last_line.max(lines.last_line());
            let Some(end) = lines.finish() else {
                return Err(malformed(
                    cursor.at,
                    "this hunk is shorter than its header says; was the patch cut or re-wrapped?",
                ));
            };
            cursor.at = end;
            if cursor.peek().is_some_and(|line| is_leftover(line, cursor)) {
                return Err(malformed(end, "the hunk above is longer than its header says"));
            }
            while cursor.peek().is_some_and(|line| line.trim().is_empty()) {
                cursor.next();
            }
        }
        if cursor.peek().is_some_and(|line| line.starts_with(b"@@")) {
            return Err(malformed(
                cursor.at,
                "a hunk header must read `@@ -START,COUNT +START,COUNT @@`",
            ));
        }
        section.bytes.end = cursor.at;
        sections.push(section);
    }
    Ok(sections)
}

/// The line that `git format-patch` puts first in each mail.
fn starts_mail(line: &[u8]) -> bool {
    line.starts_with(b"From ") && line.ends_with(b" Mon Sep 17 00:00:00 2001")
}

/// Whether the mail at `cursor` ends its message with `---`, which `--no-stat` leaves out.
fn has_separator(mut cursor: Cursor) -> bool {
    cursor.next();
    std::iter::from_fn(|| cursor.next())
        .take_while(|line| !starts_mail(line))
        .any(|line| line == b"---")
}

/// Whether a line straight after a hunk reads as a change, which would otherwise go unseen.
/// Dashes also begin the next file and a mail's signature.
fn is_leftover(line: &[u8], mut cursor: Cursor) -> bool {
    match line {
        [b'+', ..] => true,
        [b'-', rest @ ..] => !rest.starts_with(b"-"),
        [b' ', ..] => std::iter::from_fn(|| cursor.next())
            .find(|line| !line.starts_with(b" "))
            .is_some_and(|line| is_leftover(line, cursor)),
        _ => false,
    }
}
