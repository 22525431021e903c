//! Takes from a proposed changelog the new entries of one section, and nothing else.

use std::{collections::HashSet, ops::Range};

use bstr::ByteSlice;

use super::sections::{Release, Section, heading, rule_depth, sections};
use crate::model::changes_between;

const BOM: &[u8] = "\u{feff}".as_bytes();
const BULLETS: [&[u8]; 3] = [b"- ", b"* ", b"+ "];
/// A line this like one that it replaces is that line reworded, not a new entry.
const REWORDED: f64 = 0.6;

pub enum Merged {
    /// Every line of the old file, in order, with new ones in the section.
    Added(Vec<u8>),
    AlreadyThere,
    Misplaced,
}

/// Lines to put before the old line with this index.
type Insertion<'a> = (usize, Vec<&'a [u8]>);

/// With no `release`, the section is the one that `proposed` adds, else the unreleased one.
pub fn merge(file: &[u8], proposed: &[u8], release: Option<Release>) -> Merged {
    let [body, proposed_body] = [file, proposed].map(|it| it.strip_prefix(BOM).unwrap_or(it));
    if body.trim().is_empty() {
        let is_blank = proposed_body.trim().is_empty();
        return if is_blank { Merged::Misplaced } else { Merged::Added(proposed.to_vec()) };
    }
    let [old, new] = [body, proposed_body].map(|text| Vec::from_iter(text.lines()));
    let [had, has] = [&old, &new].map(|lines| sections(lines, release.as_ref()));
    let release = release.unwrap_or_else(|| {
        let mut releases = has.iter().filter_map(|section| section.release.clone());
        releases.find(|release| find(&had, release).is_none()).unwrap_or(Release::Unreleased)
    });
    let insertions = match (find(&had, &release), find(&has, &release)) {
        (Some(from), Some(to)) if old[from.clone()] == new[to.clone()] => return Merged::Misplaced,
        (Some(from), Some(to)) => additions(&old[from.clone()], &new[to], from.start),
        (None, Some(to)) => {
            let at = place_for(&release, &had, &has).unwrap_or(old.len());
            vec![(at, spaced(&new[to], &old, at))]
        }
        // A plain list has no sections.
        (None, None) if had.is_empty() && has.is_empty() => additions(&old, &new, 0),
        (_, None) => return Merged::Misplaced,
    };
    if insertions.is_empty() {
        return Merged::AlreadyThere;
    }
    Merged::Added([&file[..file.len() - body.len()], &insert(body, &insertions)].concat())
}

fn find(sections: &[Section], release: &Release) -> Option<Range<usize>> {
    let found = sections.iter().find(|section| section.release.as_ref() == Some(release));
    found.map(|section| section.lines.clone())
}

/// A new section goes before the one that follows it in the proposal; a version never goes above
/// the unreleased changes.
fn place_for(release: &Release, had: &[Section], has: &[Section]) -> Option<usize> {
    let later = has.iter().skip_while(|section| section.release.as_ref() != Some(release));
    let mut versions = later.flat_map(|it| &it.release).filter(|it| **it != Release::Unreleased);
    let next = versions.find_map(|version| find(had, version));
    next.map(|lines| lines.start).or(had.last().map(|last| last.lines.end))
}

/// `section` with a blank line on each side that touches text.
fn spaced<'a>(section: &[&'a [u8]], old: &[&[u8]], at: usize) -> Vec<&'a [u8]> {
    let end = section.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    let gap = |line: Option<&&[u8]>| line.filter(|line| !is_blank(line)).map(|_| &b""[..]);
    let above = gap(old[..at].last());
    above.into_iter().chain(section[..end].iter().copied()).chain(gap(old.get(at))).collect()
}

/// What `new` adds to `old`, without rewordings and repeats. `old` starts at line `offset`.
fn additions<'a>(old: &[&[u8]], new: &[&'a [u8]], offset: usize) -> Vec<Insertion<'a>> {
    let mut known: HashSet<_> = entries(old).map(gist).collect();
    let mut insertions = Vec::new();
    let [old_keys, new_keys] = [old, new].map(|lines| lines.iter().map(|line| unmarked(line)));
    for change in changes_between(old_keys, new_keys) {
        let [removed, added] = [&change.old, &change.new].map(|r| r.start as usize..r.end as usize);
        let replaced = Vec::from_iter(entries(&old[removed.clone()]).map(gist));
        // Lines that go on from an entry above them would change that entry.
        let added = &new[added];
        let goes_on = added.iter().take_while(|line| continues(line)).count();
        let kept = entries(&added[goes_on..]).filter(|entry| {
            let gist = gist(entry);
            let rewords = |old: &String| strsim::sorensen_dice(old, &gist) > REWORDED;
            gist.is_empty() || (!replaced.iter().any(rewords) && known.insert(gist))
        });
        let lines = Vec::from_iter(kept.flatten().copied());
        if has_entry(&lines) {
            let rest_of_entry = old[removed.end..].iter().take_while(|line| continues(line));
            insertions.push((offset + removed.end + rest_of_entry.count(), lines));
        }
    }
    insertions
}

/// Each line, with the indented ones that go on from it.
fn entries<'a, 'b>(lines: &'b [&'a [u8]]) -> impl Iterator<Item = &'b [&'a [u8]]> {
    lines.chunk_by(|_, next| continues(next))
}

fn continues(line: &[u8]) -> bool {
    line.starts_with(b" ") && !is_blank(line) && bullet(line).is_none()
}

/// The words of an entry, whatever its marks, wrapping and letter case.
fn gist(entry: &[&[u8]]) -> String {
    let text = bstr::join(" ", entry).to_str_lossy().to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

fn has_entry(lines: &[&[u8]]) -> bool {
    let text = |index: usize| lines.get(index).map(|it| it.to_str_lossy()).unwrap_or_default();
    (0..lines.len()).any(|index| {
        let (line, next) = (text(index), text(index + 1));
        !line.trim().is_empty() && rule_depth(&line).is_none() && heading(&line, &next).is_none()
    })
}

/// The new lines take the file's line ends and its mark for an entry.
fn insert(body: &[u8], insertions: &[Insertion]) -> Vec<u8> {
    let lines = Vec::from_iter(body.lines_with_terminator());
    let ending: &[u8] = if lines[0].ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let usual = lines.iter().find_map(|line| bullet(line).filter(|_| !line.starts_with(b" ")));
    let (mut out, mut from) = (Vec::new(), 0);
    for (at, added) in insertions {
        out.extend(lines[from..from.max(*at)].concat());
        from = from.max(*at);
        if out.last().is_some_and(|last| *last != b'\n') {
            out.extend(ending);
        }
        for line in added {
            match usual.filter(|_| BULLETS.iter().any(|mark| line.starts_with(mark))) {
                Some(mark) => out.extend([mark, &line[mark.len()..]].concat()),
                None => out.extend(*line),
            }
            out.extend(ending);
        }
    }
    out.extend(lines[from..].concat());
    out
}

fn bullet(line: &[u8]) -> Option<&'static [u8]> {
    BULLETS.into_iter().find(|mark| line.trim_ascii_start().starts_with(mark))
}

fn unmarked(line: &[u8]) -> &[u8] {
    BULLETS.iter().find_map(|mark| line.strip_prefix(*mark)).unwrap_or(line).trim_ascii_end()
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}
