//! Carries a change to a plain view of a file over to the file's own bytes.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::fit::{BOM, respell};
use crate::model::{Text, changes_between, stand_in};

/// `shown` has a line for each of `file`'s, with `\n` ends and no byte-order mark, and `wanted` is
/// an edit of it. Lines that the two share keep their bytes. The others go through `restore`, then
/// take the file's line ends and encoding. None if a line cannot be spelled in that encoding.
pub fn rewrite(
    file: &[u8],
    shown: &str,
    wanted: &str,
    restore: impl Fn(&str) -> String,
) -> Option<Vec<u8>> {
    let body = file.strip_prefix(BOM).unwrap_or(file);
    let (text, is_utf8) = (Text::new(body.to_vec()), body.is_utf8());
    let (old, new) = (Vec::from_iter(shown.lines()), Vec::from_iter(wanted.lines()));
    let ending = |index: u32| &text.raw_line(index)[text.line(index).len()..];
    let usual_near = |index: u32| {
        let near = [index, index.saturating_sub(1), 0].map(ending);
        near.into_iter().find(|end| !end.is_empty()).unwrap_or(b"\n")
    };
    let mut lines: Vec<(Vec<u8>, &[u8])> = Vec::new();
    let kept = |index: u32| (text.line(index).to_vec(), usual_near(index));
    let mut from = 0;
    for change in changes_between(old.iter(), new.iter()) {
        lines.extend((from..change.old.start).map(kept));
        from = change.old.end;
        let replaced = Vec::from_iter(change.old.clone().map(|index| text.line(index)));
        let hidden = hidden_characters(&replaced);
        for index in change.new {
            let line = hidden.iter().fold(restore(new[index as usize]), |line, (shown, real)| {
                line.replace(shown, real.encode_utf8(&mut [0; 4]))
            });
            let bytes = match is_utf8 {
                true => line.into_bytes(),
                false => respell(&line, &replaced).or_else(|| {
                    respell(&line, &Vec::from_iter(body.lines().filter(|it| !it.is_ascii())))
                })?,
            };
            lines.push((bytes, usual_near(change.old.start)));
        }
    }
    lines.extend((from..text.line_count()).map(kept));
    if let Some((_, end)) = lines.last_mut().filter(|_| !wanted.ends_with('\n')) {
        *end = b"";
    }
    let mut out = file[..file.len() - body.len()].to_vec();
    lines.iter().for_each(|(line, end)| out.extend(line.iter().chain(*end)));
    Some(out)
}

/// The control and invisible characters in `lines`, by the stand-ins that they were shown as.
fn hidden_characters(lines: &[&[u8]]) -> HashMap<String, char> {
    let characters = lines.iter().flat_map(|line| line.chars()).filter(|c| *c != '\t');
    let pairs = characters.filter_map(|c| Some((stand_in(c)?, c)));
    pairs.filter(|(shown, _)| !lines.iter().any(|line| line.contains_str(shown))).collect()
}
