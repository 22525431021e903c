//! Private keys in PEM, OpenSSH and PGP armour, line by line, so that masking keeps line numbers.

use std::ops::Range;

use memchr::memmem;

use super::{
    Confidence, Secret,
    value::{has_digit, is_base64, run_length},
};

/// The kind of each line of a key.
pub const PRIVATE_KEY: &str = "private key";
/// A run this long is key material; shorter ones are gutters, headers and string syntax.
const FULL_LINE: usize = 32;
/// The most bytes between two lines of one key: room for the headers of an encrypted one.
const LONGEST_BREAK: usize = 160;

pub fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let mut scanned = 0;
    for marker in memmem::find_iter(text.as_bytes(), "PRIVATE KEY") {
        let before = &text.as_bytes()[marker.saturating_sub(24)..marker];
        if marker >= scanned && memmem::find(before, b"BEGIN ").is_some() {
            scanned = read_body(text.as_bytes(), marker, secrets);
        }
    }
}

/// A line of armour whose header is out of sight, as in the middle of a hunk.
pub fn stray_line(text: &str, run: Range<usize>) -> Option<Secret> {
    let has_sign = matches!(run.len(), 65 | 71) && text[run.clone()].starts_with(['+', '-']);
    let range = run.start + usize::from(has_sign)..run.end;
    let line = &text[range.clone()];
    let is_armour = matches!(line.len(), 64 | 70)
        && text.as_bytes().get(run.end).is_none_or(|next| matches!(next, b'\n' | b'\r'))
        && line.bytes().all(is_base64)
        && has_digit(line)
        && line.contains(|c: char| c.is_ascii_uppercase())
        && line.contains(|c: char| c.is_ascii_lowercase());
    is_armour.then_some(Secret { range, kind: PRIVATE_KEY, confidence: Confidence::Possible })
}

/// Adds the lines of the key whose header is at `from`, and returns where they end.
fn read_body(bytes: &[u8], from: usize, secrets: &mut Vec<Secret>) -> usize {
    let (mut at, mut last_line) = (from, from);
    // The last line is short, and is known by the footer that follows it.
    let mut short: Option<Range<usize>> = None;
    while at < bytes.len() && at - last_line <= LONGEST_BREAK {
        if bytes[at..].starts_with(b"-----END") {
            let last = short.filter(|_| last_line > from);
            secrets.extend(last.map(|range| Secret {
                range,
                kind: PRIVATE_KEY,
                confidence: Confidence::Possible,
            }));
            break;
        }
        let starts_row = at == 0 || matches!(bytes[at - 1], b'\n' | b' ');
        let length = run_length(&bytes[at..], is_base64);
        if bytes[at] == b'+' && starts_row && !length.is_multiple_of(2) {
            // A diff sign: lines of armour have an even length.
            at += 1;
            continue;
        }
        if length >= FULL_LINE {
            secrets.push(Secret {
                range: at..at + length,
                kind: PRIVATE_KEY,
                confidence: Confidence::Certain,
            });
            (last_line, short) = (at + length, None);
        } else if length >= 4 && short.as_ref().is_none_or(|longest| length > longest.len()) {
            short = Some(at..at + length);
        }
        at += match bytes.get(at) {
            Some(b'\\') => 2,
            _ => length.max(1),
        };
    }
    last_line
}
