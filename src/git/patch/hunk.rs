//! Reads one hunk by its counts, so that no content is ever taken for a header.

use bstr::ByteSlice;

/// The parents of a merge, and its result.
const MAX_SIDES: usize = 64;

/// A place in a patch.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub patch: &'a [u8],
    pub at: usize,
}

/// One line of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// Without the `\n`.
    pub text: &'a [u8],
    pub has_newline: bool,
}

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    Keep(Line<'a>),
    Remove(Line<'a>),
    Add(Line<'a>),
}

/// The edits of a hunk. A merge's combined hunk is read against its first parent.
pub struct Edits<'a> {
    /// The number of old lines above the hunk.
    pub start: u64,
    new_start: u64,
    /// The lines still to come for each parent, then for the result.
    remaining: Vec<u64>,
    /// Whether the whole patch has been converted to CRLF, its headers included.
    converted: bool,
    cursor: Cursor<'a>,
}

/// The hunk whose header is at `at`, if one is.
pub fn starting_at(patch: &[u8], at: usize) -> Option<Edits<'_>> {
    let mut cursor = Cursor { patch, at };
    let header = cursor.next_raw().filter(|line| line.starts_with(b"@@"))?;
    let mut words = header.fields_with(|c| c == ' ' || c == '\r');
    let marks = words
        .next()
        .filter(|marks| marks.len() <= MAX_SIDES && marks.iter().all(|mark| *mark == b'@'))?;
    let range = |side: usize| {
        let sign = if side + 1 == marks.len() { '+' } else { '-' };
        let numbers = words.next()?.to_str().ok()?.strip_prefix(sign)?;
        let (first, count) = numbers.split_once(',').unwrap_or((numbers, "1"));
        let (first, count) = (first.parse::<u64>().ok()?, count.parse::<u64>().ok()?);
        // An empty range names the line above it.
        Some((first.saturating_sub(count.min(1)), count))
    };
    let (starts, remaining): (Vec<u64>, Vec<u64>) =
        (0..marks.len()).map(range).collect::<Option<_>>()?;
    let (start, new_start) = (*starts.first()?, *starts.last()?);
    Some(Edits { start, new_start, remaining, converted: header.ends_with(b"\r"), cursor })
}

impl<'a> Cursor<'a> {
    /// The next line without its line end.
    pub fn next(&mut self) -> Option<&'a [u8]> {
        self.next_raw().map(|line| line.trim_end_with(|c| c == '\r'))
    }

    pub fn peek(mut self) -> Option<&'a [u8]> {
        self.next()
    }

    fn next_raw(&mut self) -> Option<&'a [u8]> {
        let rest = self.patch.get(self.at..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        self.at += rest.len().min(length + 1);
        Some(&rest[..length])
    }
}

impl Edits<'_> {
    pub fn last_line(&self) -> u64 {
        self.start
            .max(self.new_start)
            .saturating_add(self.remaining.iter().copied().max().unwrap_or(0))
    }

    /// Where the hunk ends, if it has all the lines that its header promises.
    pub fn finish(&mut self) -> Option<usize> {
        self.for_each(drop);
        self.is_complete().then_some(self.cursor.at)
    }

    fn is_complete(&self) -> bool {
        self.remaining.iter().all(|count| *count == 0)
    }
}

impl<'a> Iterator for Edits<'a> {
    type Item = Edit<'a>;

    /// Stops early, and for good, at a line that does not belong.
    fn next(&mut self) -> Option<Edit<'a>> {
        while !self.is_complete() {
            let mut cursor = self.cursor;
            let raw = cursor.next_raw()?;
            let raw = raw.strip_suffix(b"\r").filter(|_| self.converted).unwrap_or(raw);
            let parents = self.remaining.len() - 1;
            // Editors and mailers strip the one space of an empty context line.
            let (signs, text) = if raw.trim_with(|c| c == '\r').is_empty() {
                (&[][..], raw)
            } else {
                raw.split_at_checked(parents)?
            };
            let removed = signs.contains(&b'-');
            let sign = |side: usize| signs.get(side).copied().unwrap_or(b' ');
            let is_in = |side: usize| if removed { sign(side) == b'-' } else { sign(side) == b' ' };
            let fits = (0..=parents).all(|side| !is_in(side) || self.remaining[side] > 0);
            if !fits || signs.iter().any(|sign| !b" +-".contains(sign)) {
                return None;
            }
            self.remaining
                .iter_mut()
                .enumerate()
                .for_each(|(side, count)| *count -= u64::from(is_in(side)));
            // The words after the backslash depend on the author's language.
            let has_newline = !cursor.peek().is_some_and(|next| next.starts_with(b"\\"));
            if !has_newline {
                cursor.next();
            }
            self.cursor = cursor;
            let line = Line { text, has_newline };
            match (is_in(0), is_in(parents)) {
                (true, true) => return Some(Edit::Keep(line)),
                (true, false) => return Some(Edit::Remove(line)),
                (false, true) => return Some(Edit::Add(line)),
                (false, false) => {}
            }
        }
        None
    }
}
