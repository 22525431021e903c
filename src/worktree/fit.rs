//! Fits a suggestion to the file as it is on disk.

use std::{ops::Range, path::Path};

use bstr::ByteSlice;

use super::{ApplyError, confine::read, indent};
use crate::model::{FileEdit, Patch, Side, State, Text, Thread};

pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

/// Replaces the thread's lines, wherever they now are, in the file's own indentation, line ends
/// and encoding. Refuses if those lines have changed.
pub fn suggestion_patch(root: &Path, thread: &Thread) -> Result<Patch, ApplyError> {
    let path = &thread.anchor.path;
    let suggestion = thread.suggestion.as_deref().ok_or(ApplyError::NoSuggestion)?;
    let span = thread.anchor.span.as_ref().filter(|span| span.side == Side::New);
    let span = span.ok_or_else(|| ApplyError::NoLines(path.clone()))?;
    let stale = || match thread.state {
        State::Fixed => ApplyError::Fixed,
        _ => ApplyError::Stale(path.clone()),
    };
    let text = Text::new(read(root, path)?.ok_or_else(stale)?);
    let lines = span.locate(&text).ok_or_else(stale)?;
    let after = replace(&text, lines.indexes(), suggestion)
        .ok_or_else(|| ApplyError::Encoding(path.clone()))?;
    if after == text.bytes() {
        return Err(ApplyError::NoChange(path.clone()));
    }
    Ok(Patch {
        title: format!("suggestion on {path}:{lines}"),
        edits: vec![FileEdit {
            path: path.clone(),
            before: Some(text.bytes().into()),
            after: Some(after),
            mode: None,
        }],
        fixes: vec![thread.id],
    })
}

fn replace(text: &Text, lines: Range<u32>, suggestion: &str) -> Option<Vec<u8>> {
    let mut out = text.slice(0..lines.start).to_vec();
    let mut quoted: Vec<&[u8]> = lines.clone().map(|index| text.line(index)).collect();
    if lines.start == 0 && text.bytes().starts_with(BOM) {
        out.extend_from_slice(BOM);
        quoted[0] = &quoted[0][BOM.len()..];
    }
    let suggestion = suggestion.strip_prefix('\u{feff}').unwrap_or(suggestion);
    let is_utf8 = text.bytes().is_utf8();
    let spell = |line: &str| if is_utf8 { Some(line.into()) } else { respell(line, &quoted) };
    let suggested = suggestion.lines().map(|line| spell(line.trim_end_matches('\r')));
    let suggested = indent::fit(suggested.collect::<Option<_>>()?, &quoted, text);

    let ending = |index: u32| &text.raw_line(index)[text.line(index).len()..];
    let usual = [lines.start, lines.start.saturating_sub(1)]
        .map(ending)
        .into_iter()
        .find(|end| !end.is_empty());
    for (offset, line) in suggested.iter().enumerate() {
        // In a file of mixed line ends, a line that stays keeps its own.
        let kept =
            (quoted.get(offset) == Some(&&line[..])).then(|| ending(lines.start + offset as u32));
        out.extend_from_slice(line);
        out.extend_from_slice(kept.filter(|end| !end.is_empty()).or(usual).unwrap_or(b"\n"));
    }
    if ending(lines.end - 1).is_empty() && out.pop_if(|last| *last == b'\n').is_some() {
        out.pop_if(|last| *last == b'\r');
    }
    out.extend_from_slice(text.slice(lines.end..text.line_count()));
    Some(out)
}

/// A suggestion was written from a lossy view of a file that is not UTF-8. Each run of non-ASCII
/// characters in it must be one that the quoted lines show, and gets that run's bytes back.
pub(super) fn respell(line: &str, quoted: &[&[u8]]) -> Option<Vec<u8>> {
    let only_spelling = |shown: &[u8], spellings: &mut dyn Iterator<Item = &[u8]>| {
        let mut matching = spellings.filter(|bytes| bytes.to_str_lossy().as_bytes() == shown);
        let first = matching.next()?;
        matching.all(|other| other == first).then(|| first.to_vec())
    };
    let in_pieces = |pieces: fn(&[u8]) -> Vec<&[u8]>, shown: &[u8]| {
        only_spelling(shown, &mut quoted.iter().flat_map(|line| pieces(line)))
    };
    // The longer the piece that matches, the fewer its possible spellings.
    in_pieces(|line| vec![line], line.as_bytes()).or_else(|| {
        let spelled = words(line.as_bytes()).into_iter().map(|word| {
            let run =
                |run: &[u8]| if run.is_ascii() { Some(run.to_vec()) } else { in_pieces(runs, run) };
            let by_runs =
                || Some(runs(word).into_iter().map(run).collect::<Option<Vec<_>>>()?.concat());
            in_pieces(words, word).or_else(by_runs)
        });
        Some(spelled.collect::<Option<Vec<_>>>()?.concat())
    })
}

fn words(line: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphanumeric();
    line.chunk_by(|a, b| in_word(a) == in_word(b)).collect()
}

fn runs(line: &[u8]) -> Vec<&[u8]> {
    line.chunk_by(|a, b| a.is_ascii() == b.is_ascii()).collect()
}
