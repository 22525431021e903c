//! How a name and its value stand on their lines, which tells a setting from code.

use std::ops::Range;

use bstr::ByteSlice;

use super::assigned::run;

/// How far from its use a variable is looked for, in bytes.
const NEARBY: usize = 2048;

/// What is between the start of the line and a name that ends `before`, if that is only indentation
/// and the signs of a list or a diff.
pub fn margin(before: &[u8]) -> Option<&[u8]> {
    let line = before.rsplit_str("\n").next()?;
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let (margin, name) = line.split_at(line.find_not_byteset(" \t+-")?);
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.\"'".contains(byte);
    name.trim_ascii_end().iter().all(is_name).then_some(margin)
}

/// Whether a value that ends at `end` is the last thing on its line, and is not the last entry in
/// brackets, which needs no comma in code.
pub fn ends_setting(bytes: &[u8], end: usize) -> bool {
    let next = |skipped: &'static [u8]| bytes.get(run(bytes, end, |it| skipped.contains(&it)).end);
    next(b" \t\r").is_none_or(|next| b"\n#".contains(next))
        && next(b" \t\r\n+-").is_none_or(|next| !b")]}".contains(next))
}

/// Whether the word at `range` stands nearby as a name, and not only as the value of a setting.
pub fn is_named_nearby(bytes: &[u8], range: &Range<usize>) -> bool {
    let start = range.start.saturating_sub(NEARBY);
    let around = &bytes[start..bytes.len().min(range.end + NEARBY)];
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    around.find_iter(&bytes[range.clone()]).any(|at| {
        let (before, after) = (&around[..at], &around[at + range.len()..]);
        !before.last().is_some_and(is_in_word)
            && !after.first().is_some_and(is_in_word)
            && !before.trim_ascii_end().ends_with(b"=")
    })
}

/// Where an indented line starts, if the line of `start` ends with at most a sign that it goes on.
pub fn continuation(bytes: &[u8], start: usize) -> Option<usize> {
    let end = run(bytes, start, |byte| b"(\\|>- \r".contains(&byte)).end;
    (bytes.get(end) == Some(&b'\n')).then_some(())?;
    let is_in_diff = matches!(bytes.get(end + 1..end + 4), Some([b'+' | b'-', b' ', b' ']));
    let indent = run(bytes, end + 1 + usize::from(is_in_diff), |byte| matches!(byte, b' ' | b'\t'));
    (!indent.is_empty()).then_some(indent.end)
}
