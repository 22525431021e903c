//! Cuts a text that is too long for one comment into several.

use super::text::{defused, open_fence, with_suggestions};
use crate::{
    model::ForgeKind,
    pull::marker::{self, CONTINUED, FOOTER, Marker},
};

/// GitHub's limit, and the lowest of the three. It counts characters, so bytes are on the safe side.
pub const MAX_BODY: usize = 65_536;
/// Kept free in each part for a fence, the small print and a marker.
const RESERVE: usize = 2048;

/// `body` if it fits. Else the first part has all the markers that end `body`, and each later one
/// a [`Marker::Part`] of `name`.
pub fn split(kind: ForgeKind, body: &str, name: &str) -> Vec<String> {
    if body.len() <= MAX_BODY {
        return vec![body.to_owned()];
    }
    let is_hidden = |line: &&str| line.is_empty() || marker::is_marker(line);
    let hidden: usize = body.rsplit('\n').take_while(is_hidden).map(|line| line.len() + 1).sum();
    let (text, markers) = body.split_at(body.len().saturating_sub(hidden));
    // Whoever reads one part must learn that a model wrote it.
    let (text, credit) = match text.rsplit_once("\n\n") {
        Some((text, last)) if last.starts_with(FOOTER) && last.len() < MAX_BODY / 4 => (text, last),
        _ => (text, ""),
    };

    let (mut parts, mut rest, mut reopened) = (Vec::new(), text, String::new());
    while !rest.is_empty() {
        let number = parts.len() + 1;
        let mark = match number {
            1 => markers.trim().to_owned(),
            _ => marker::write(&Marker::Part { of: name.to_owned(), number }),
        };
        // In round figures, so that a rerun with a marker of another length cuts at the same places.
        let taken = (RESERVE + credit.len() + mark.len()).next_multiple_of(2 * RESERVE);
        let room = MAX_BODY.saturating_sub(taken).max(RESERVE);
        let (taken, left) = rest.split_at(cut(rest, room));
        let mut part = format!("{reopened}{}", defuse_cut(kind, taken.trim_end_matches('\n')));
        reopened.clear();
        if let Some(fence) = open_fence(&part).filter(|fence| fence.len() < RESERVE / 4) {
            // Half a suggestion must not be offered as one.
            let whole = with_suggestions(&part, |block| block.trim_end().ends_with(&fence));
            part = format!("{whole}\n{fence}");
            reopened = format!("{fence}\n");
        }
        let onward = if left.is_empty() { "" } else { CONTINUED };
        let blocks = [part.as_str(), onward, credit, &mark];
        parts.push(Vec::from_iter(blocks.into_iter().filter(|it| !it.is_empty())).join("\n\n"));
        rest = left;
    }
    parts
}

/// How much of `text` to take: up to a paragraph, a line or a word if one ends near `room`.
fn cut(text: &str, room: usize) -> usize {
    if text.len() <= room {
        return text.len();
    }
    let most = &text[..text.floor_char_boundary(room)];
    let end = |gap: &str| most.rfind(gap).filter(|at| *at > room / 2).map(|at| at + gap.len());
    end("\n\n").or_else(|| end("\n")).or_else(|| end(" ")).unwrap_or(most.len())
}

/// A cut makes a new first line, and maybe a new first column.
fn defuse_cut(kind: ForgeKind, part: &str) -> String {
    let words = part.trim_start();
    let (first, rest) =
        part.split_at(part.len() - words.len() + words.find('\n').unwrap_or(words.len()));
    if marker::is_marker(first.trim_start()) {
        part.to_owned()
    } else {
        defused(kind, first) + rest
    }
}
