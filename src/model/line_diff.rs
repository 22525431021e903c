//! The difference between two texts, as changed blocks and the hunks that show them.

use std::{
    hash::{Hash, Hasher},
    ops::Range,
};

use bstr::ByteSlice;
use gix_imara_diff::{
    Algorithm, IndentHeuristic, IndentLevel, Interner, NoSliderHeuristic, SliderHeuristic, Token,
};

use super::{Lines, Side, Text};

/// Unchanged lines shown either side of a change, as in git.
pub const CONTEXT_LINES: u32 = 3;
/// How far down a file may say that it is generated.
const HEADER_LINES: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Whitespace {
    #[default]
    Exact,
    /// As `git diff -w`.
    Ignore,
}

/// A block of `old` lines that became a block of `new` lines. Either may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

/// Nearby changes with their context.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// Indexes into [`TextDiff::changes`].
    pub changes: Range<usize>,
}

/// Both versions of a text file and what differs. A missing version is an empty text.
#[derive(Debug, Clone)]
pub struct TextDiff {
    pub old: Text,
    pub new: Text,
    pub changes: Vec<Change>,
}

impl TextDiff {
    pub fn new(old: Text, new: Text, whitespace: Whitespace) -> Self {
        let changes = match whitespace {
            _ if old == new => Vec::new(),
            _ if old.line_count() == 0 || new.line_count() == 0 => {
                vec![Change { old: 0..old.line_count(), new: 0..new.line_count() }]
            }
            Whitespace::Exact => changed_lines(&old, &new, |line| line),
            Whitespace::Ignore => changed_lines(&old, &new, Squeezed),
        };
        Self { old, new, changes }
    }

    pub fn text(&self, side: Side) -> &Text {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }

    pub fn additions(&self) -> usize {
        self.changes.iter().map(|change| change.new.len()).sum()
    }

    pub fn deletions(&self) -> usize {
        self.changes.iter().map(|change| change.old.len()).sum()
    }

    /// Whether the file says that a program wrote it. Every version must, so that a change cannot
    /// hide itself by adding the mark.
    pub fn is_generated(&self) -> bool {
        let mut versions =
            [&self.old, &self.new].into_iter().filter(|text| text.line_count() > 0).peekable();
        versions.peek().is_some() && versions.all(says_generated)
    }

    /// Groups the changes, with up to `context` known lines around each.
    pub fn hunks(&self, context: u32) -> Vec<Hunk> {
        let mut hunks: Vec<Hunk> = Vec::new();
        for (index, change) in self.changes.iter().enumerate() {
            let floor = index.checked_sub(1).map_or(0, |i| self.changes[i].new.end);
            let ceiling = self.changes.get(index + 1).map_or(u32::MAX, |next| next.new.start);
            let known = |line: &u32| self.new.is_known(*line);
            let above = (floor..change.new.start).rev().take(context as usize);
            let above = (above.take_while(known).count() as u32).min(change.old.start);
            let below = (change.new.end..ceiling).take(context as usize);
            let below = below.take_while(known).count() as u32;
            let hunk = Hunk {
                old: change.old.start - above..change.old.end + below,
                new: change.new.start - above..change.new.end + below,
                changes: index..index + 1,
            };
            match hunks.last_mut() {
                Some(last) if hunk.new.start <= last.new.end => {
                    last.old.end = hunk.old.end;
                    last.new.end = hunk.new.end;
                    last.changes.end = hunk.changes.end;
                }
                _ => hunks.push(hunk),
            }
        }
        hunks
    }

    /// Whether a hunk with the usual context shows any of `lines`.
    pub fn shows(&self, side: Side, lines: Lines) -> bool {
        let Range { start, end } = lines.indexes();
        let first = self.changes.partition_point(|it| it.lines(side).end + CONTEXT_LINES <= start);
        let first = self.changes.get(first).map(|change| change.lines(side));
        first.is_some_and(|changed| changed.start.saturating_sub(CONTEXT_LINES) < end)
    }

    /// Whether any of `lines` is added or removed.
    pub fn touches(&self, side: Side, lines: Lines) -> bool {
        let wanted = lines.indexes();
        let first = self.changes.partition_point(|change| change.lines(side).end <= wanted.start);
        let reached = self.changes[first..].iter().map(|change| change.lines(side));
        reached.take_while(|changed| changed.start < wanted.end).any(|changed| !changed.is_empty())
    }

    /// The nearest line above `index` that opens a function or type, by git's default rule.
    pub fn heading(&self, side: Side, index: u32) -> Option<&[u8]> {
        let text = self.text(side);
        (0..index.min(text.line_count())).rev().map(|i| text.line(i)).find(|line| {
            line.first().is_some_and(|c| c.is_ascii_alphabetic() || matches!(c, b'_' | b'$'))
        })
    }

    /// The hunks in unified format, from the first `@@` on.
    pub fn unified(&self, context: u32) -> Vec<u8> {
        let mut out = Vec::new();
        for hunk in self.hunks(context) {
            let header = format!("@@ -{} +{} @@\n", position(&hunk.old), position(&hunk.new));
            out.extend_from_slice(header.as_bytes());
            let mut unchanged_from = hunk.new.start;
            for change in &self.changes[hunk.changes] {
                write_lines(&mut out, b' ', &self.new, unchanged_from..change.new.start);
                write_lines(&mut out, b'-', &self.old, change.old.clone());
                write_lines(&mut out, b'+', &self.new, change.new.clone());
                unchanged_from = change.new.end;
            }
            write_lines(&mut out, b' ', &self.new, unchanged_from..hunk.new.end);
        }
        out
    }
}

impl Change {
    pub fn lines(&self, side: Side) -> Range<u32> {
        match side {
            Side::Old => self.old.clone(),
            Side::New => self.new.clone(),
        }
    }

    /// `old` with only these `changes` made, in order, taking their lines from `new`.
    pub fn splice(old: &Text, new: &Text, changes: &[Self]) -> Vec<u8> {
        let (mut out, mut from) = (Vec::new(), 0);
        let mut append = |lines: &[u8]| {
            // A last line with no newline needs one once something follows it.
            if !lines.is_empty() && out.last().is_some_and(|last| *last != b'\n') {
                out.push(b'\n');
            }
            out.extend_from_slice(lines);
        };
        for change in changes {
            append(old.slice(from..change.old.start));
            append(new.slice(change.new.clone()));
            from = change.old.end;
        }
        append(old.slice(from..old.line_count()));
        out
    }
}

/// Diffs any two sequences: the words of a line, say.
pub fn changes_between<T: Eq + Hash>(
    old: impl Iterator<Item = T>,
    new: impl Iterator<Item = T>,
) -> Vec<Change> {
    Numbered::new(old, new).changes(NoSliderHeuristic)
}

/// Diffs the lines as `compared` presents them, and places each block by indentation as git does.
fn changed_lines<'a, T: Eq + Hash>(
    old: &'a Text,
    new: &'a Text,
    compared: impl Fn(&'a [u8]) -> T,
) -> Vec<Change> {
    let numbered = Numbered::new(raw_lines(old).map(&compared), raw_lines(new).map(&compared));
    numbered.changes(IndentHeuristic::new(|token: Token| {
        let at = numbered.first_seen[token.0 as usize];
        let line = at
            .checked_sub(old.line_count())
            .map_or_else(|| old.raw_line(at), |at| new.raw_line(at));
        IndentLevel::for_ascii_line(line.iter().copied(), 8)
    }))
}

/// Two sequences with a number for each distinct item. The table that gave out the numbers is the
/// largest part of a diff, and is gone before the search begins.
struct Numbered {
    old: Vec<Token>,
    new: Vec<Token>,
    /// For each number, its first position in `old` followed by `new`.
    first_seen: Vec<u32>,
}

impl Numbered {
    /// Git's heuristics count repeats across the whole of both texts, so their common ends cannot
    /// be cut off. Instead, a new item is hashed only when it breaks a common run.
    fn new<T: Eq + Hash>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> Self {
        let mut interner = Interner::new(old.size_hint().0);
        let mut first_seen = Vec::with_capacity(old.size_hint().0);
        let mut repeats = Vec::with_capacity(old.size_hint().0);
        let old = old.zip(0..).map(|(item, at)| {
            let token = interner.intern(item);
            match repeats.get_mut(token.0 as usize) {
                Some(repeats) => *repeats = true,
                None => {
                    repeats.push(false);
                    first_seen.push(at);
                }
            }
            token
        });
        let old: Vec<Token> = old.collect();
        let mut expected = 0;
        let new = new.zip(old.len() as u32..).map(|(item, at)| {
            let guess = old.get(expected).copied().filter(|token| interner[*token] == item);
            let token = guess.unwrap_or_else(|| interner.intern(item));
            let number = token.0 as usize;
            if number == first_seen.len() {
                first_seen.push(at);
            } else if repeats.get(number) == Some(&false) {
                // An item that is there only once shows where in `old` we are.
                expected = first_seen[number] as usize;
            }
            expected += 1;
            token
        });
        Self { new: new.collect(), old, first_seen }
    }

    fn changes(&self, placement: impl SliderHeuristic) -> Vec<Change> {
        let mut diff = gix_imara_diff::Diff::default();
        diff.compute_with(Algorithm::Myers, &self.old, &self.new, self.first_seen.len() as u32);
        diff.postprocess_with(&self.old, &self.new, placement);
        diff.hunks().map(|hunk| Change { old: hunk.before, new: hunk.after }).collect()
    }
}

/// Whether a comment at the top says that a program wrote the file.
fn says_generated(text: &Text) -> bool {
    (0..HEADER_LINES).map(|index| text.line(index).trim_ascii()).any(|line| {
        let words = line[..line.len().min(200)].to_ascii_lowercase();
        // A comment starts with punctuation, whatever the language.
        let start = words.iter().position(|c| c.is_ascii_alphabetic() || *c == b'@').unwrap_or(0);
        let marks = ["@generated", "code generated by", "auto-generated by", "autogenerated by"];
        let opens_with_mark = marks.iter().any(|mark| words[start..].starts_with(mark.as_bytes()));
        start > 0
            && (opens_with_mark
                || (words.contains_str("generated") && words.contains_str("do not edit")))
    })
}

fn raw_lines(text: &Text) -> impl Iterator<Item = &[u8]> {
    (0..text.line_count()).map(|index| text.raw_line(index))
}

/// A line that is compared without its whitespace.
struct Squeezed<'a>(&'a [u8]);

impl Squeezed<'_> {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.0.iter().copied().filter(|byte| !byte.is_ascii_whitespace())
    }
}

impl PartialEq for Squeezed<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.bytes().eq(other.bytes())
    }
}

impl Eq for Squeezed<'_> {}

impl Hash for Squeezed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes().for_each(|byte| state.write_u8(byte));
    }
}

/// `start,count` as in a hunk header, where an empty range names the line before it.
fn position(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_lines(out: &mut Vec<u8>, sign: u8, text: &Text, lines: Range<u32>) {
    for line in lines.map(|index| text.raw_line(index)) {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
