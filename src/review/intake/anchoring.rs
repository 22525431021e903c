//! Decides where in the diff a finding belongs. The quote decides and the line number breaks ties.

use std::{cell::OnceCell, collections::HashMap, sync::Arc};

use super::{
    search::{Occurrence, Squeezed},
    snippet,
};
use crate::model::{
    Anchor, Diff, FileChange, Finding, Lines, RepoPath, Side, TextDiff, visible_line,
};

/// A line number this close to a copy of the quote names that copy, in the diff or not.
const MISCOUNT: u32 = 2;
/// Beyond this, a line number picks a copy only if the next is at least twice as far.
const ROUGH_GUESS: u32 = 10;
/// A quote with more copies than this says nothing without a good line number.
const MOST_COPIES: usize = 1000;

/// The files of a diff, each loaded when a finding first names it.
pub struct Anchoring {
    diff: Arc<Diff>,
    files: HashMap<RepoPath, Option<File>>,
}

/// Where a finding landed. A refused one is anchored as well as it can be.
pub struct Landing {
    pub anchor: Anchor,
    pub refusal: Option<Refusal>,
    /// The file and the match, when the finding is on lines.
    pub code: Option<(Arc<TextDiff>, Occurrence)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    OtherFile,
    Unchanged,
    NoSuchLine,
    NoSuchQuote,
    Ambiguous,
}

struct File {
    diff: Arc<TextDiff>,
    old: OnceCell<Squeezed>,
    new: OnceCell<Squeezed>,
}

type Spot = (Side, Occurrence);

impl Anchoring {
    pub fn new(diff: Arc<Diff>) -> Self {
        Self { diff, files: HashMap::new() }
    }

    pub fn land(&mut self, finding: &Finding) -> Landing {
        let quote = finding.quote.as_deref().filter(|quote| !quote.trim().is_empty());
        let diff = self.diff.clone();
        if let Some(change) = named_file(&diff, &finding.path, quote.is_some()) {
            return self.land_in(change, finding, quote);
        }
        let alike = shown_as(&diff, &finding.path, quote.is_some());
        let landings = alike.map(|change| self.land_in(change, finding, quote));
        let best = landings.min_by_key(|landing| landing.refusal.is_some());
        best.unwrap_or_else(|| Landing::file(finding.path.clone(), Some(Refusal::OtherFile)))
    }

    fn land_in(&mut self, change: &FileChange, finding: &Finding, quote: Option<&str>) -> Landing {
        let path = change.path.clone();
        let file = self.files.entry(path.clone()).or_insert_with(|| {
            let diff = self.diff.load(change).text()?.clone();
            Some(File { diff, old: OnceCell::new(), new: OnceCell::new() })
        });
        // A binary file or a submodule has no lines to get wrong.
        let Some(file) = file else { return Landing::file(path, None) };
        let spot = match (quote, stated_lines(finding)) {
            (Some(quote), hint) => file.find(quote, finding.side, hint),
            (None, Some(lines)) => file.at(finding.side, lines),
            (None, None) => return Landing::file(path, None),
        };
        let (side, found) = match spot {
            Ok(spot) => file.on_new_side_if_unchanged(spot),
            Err(refusal) => return Landing::file(path, Some(refusal)),
        };
        match Anchor::lines(path.clone(), side, found.lines, file.diff.text(side)) {
            Some(anchor) => Landing {
                anchor,
                refusal: (!file.diff.shows(side, found.lines)).then_some(Refusal::Unchanged),
                code: Some((file.diff.clone(), found)),
            },
            None => Landing::file(path, Some(Refusal::Unchanged)),
        }
    }
}

impl Landing {
    fn file(path: RepoPath, refusal: Option<Refusal>) -> Self {
        Self { anchor: Anchor::file(path), refusal, code: None }
    }
}

impl Refusal {
    const ALL: [Self; 5] =
        [Self::OtherFile, Self::Unchanged, Self::NoSuchLine, Self::NoSuchQuote, Self::Ambiguous];

    /// Whether a stored thread was dropped here, and not by a later stage.
    pub fn explains(reason: &str) -> bool {
        Self::ALL.iter().any(|refusal| reason.starts_with(refusal.text()))
    }

    /// The reason to store. It keeps the stated lines when the anchor cannot.
    pub fn reason(self, finding: &Finding) -> String {
        match stated_lines(finding).filter(|_| self != Self::Unchanged) {
            Some(lines) => format!("{} (reported at line {lines})", self.text()),
            None => self.text().to_owned(),
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::OtherFile => "outside the diff: the change does not touch this file",
            Self::Unchanged => "outside the diff: the change does not touch these lines",
            Self::NoSuchLine => "outside the diff: the file has no such line",
            Self::NoSuchQuote => "the quoted code is not in the file",
            Self::Ambiguous => "the quoted code occurs several times, and no line number picks one",
        }
    }
}

impl File {
    fn at(&self, side: Side, lines: Lines) -> Result<Spot, Refusal> {
        // A deleted file has only old lines, and reports have no way to say so.
        let side = if self.diff.new.line_count() == 0 { Side::Old } else { side };
        let last = self.diff.text(side).line_count();
        if lines.start > last {
            return Err(Refusal::NoSuchLine);
        }
        let lines = Lines::new(lines.start, lines.end.min(last));
        Ok((side, Occurrence { lines, margins: (0, 0) }))
    }

    fn find(&self, quote: &str, stated: Side, hint: Option<Lines>) -> Result<Spot, Refusal> {
        let numbered = quote.lines().find_map(snippet::split_gutter).map(|(number, _)| number);
        let hint = hint.or(numbered.map(Lines::single));
        let other = if stated == Side::New { Side::Old } else { Side::New };
        let mut best: Option<(u8, Result<Spot, Refusal>)> = None;
        for reading in snippet::readings(quote) {
            for side in [stated, other] {
                let copies = self.squeezed(side).find(&reading);
                if copies.is_empty() {
                    continue;
                }
                let chosen = self.choose(side, copies, hint);
                let doubt = chosen.map_or(2, |found| {
                    let named = side == stated && hint.is_some_and(|h| h.overlaps(found.lines));
                    match (named, self.diff.shows(side, found.lines)) {
                        (true, _) => 0,
                        (false, true) => u8::from(!found.is_whole_lines()),
                        (false, false) => 3,
                    }
                });
                // The old side holds unchanged code too, and must not settle what the new left open.
                let overruled = side == other
                    && chosen.is_some_and(|found| !self.diff.touches(side, found.lines))
                    && best.is_some();
                if !overruled && best.as_ref().is_none_or(|(least, _)| doubt < *least) {
                    best =
                        Some((doubt, chosen.map(|found| (side, found)).ok_or(Refusal::Ambiguous)));
                }
                if let Some((0, spot)) = best {
                    return spot;
                }
                if chosen.is_none() {
                    break;
                }
            }
        }
        best.map_or(Err(Refusal::NoSuchQuote), |(_, spot)| spot)
    }

    /// The copy that was meant, if that is clear.
    fn choose(
        &self,
        side: Side,
        mut copies: Vec<Occurrence>,
        hint: Option<Lines>,
    ) -> Option<Occurrence> {
        let distance = |copy: &Occurrence| hint.map(|hint| lines_between(hint, copy.lines));
        prefer(&mut copies, |copy| distance(copy) == Some(0));
        prefer(&mut copies, |copy| distance(copy).is_some_and(|lines| lines <= MISCOUNT));
        if copies.len() > MOST_COPIES {
            copies.retain(|copy| distance(copy).is_some_and(|lines| lines <= ROUGH_GUESS));
        }
        prefer(&mut copies, |copy| self.diff.shows(side, copy.lines));
        prefer(&mut copies, Occurrence::is_whole_lines);
        let nearest = copies.iter().filter_map(distance).min();
        if let Some(nearest) = nearest {
            let reach = if nearest > ROUGH_GUESS { nearest.saturating_mul(2) } else { nearest };
            copies.retain(|copy| distance(copy) <= Some(reach));
        }
        prefer(&mut copies, |copy| Some(copy.lines.end) == hint.map(|hint| hint.end));
        prefer(&mut copies, |copy| self.diff.touches(side, copy.lines));
        match copies[..] {
            [only] => Some(only),
            // Which copy it is does not matter when the diff shows none of them.
            [first, ..] if !self.diff.shows(side, first.lines) => Some(first),
            _ => None,
        }
    }

    /// Unchanged lines are on both sides. The new one takes suggestions and meets other findings.
    fn on_new_side_if_unchanged(&self, (side, found): Spot) -> Spot {
        let old = found.lines.indexes();
        let changes = &self.diff.changes;
        let above = changes[..changes.partition_point(|change| change.old.start < old.end)].last();
        if side == Side::New || above.is_some_and(|change| change.old.end > old.start) {
            return (side, found);
        }
        let start = above.map_or(old.start, |change| change.new.end + old.start - change.old.end);
        let lines = Lines::from_indexes(start..start + old.len() as u32);
        (Side::New, Occurrence { lines, ..found })
    }

    fn squeezed(&self, side: Side) -> &Squeezed {
        let cell = if side == Side::New { &self.new } else { &self.old };
        cell.get_or_init(|| Squeezed::new(self.diff.text(side)))
    }
}

/// The lines that a finding names. Line 0 is how some tools say "none".
pub fn stated_lines(finding: &Finding) -> Option<Lines> {
    let mut numbers = finding.start_line.into_iter().chain(finding.line).filter(|line| *line > 0);
    let first = numbers.next()?;
    Some(Lines::new(first, numbers.next().unwrap_or(first)))
}

/// How far apart two ranges are: 0 if they overlap, 1 if they touch.
pub fn lines_between(a: Lines, b: Lines) -> u32 {
    a.start.max(b.start).saturating_sub(a.end.min(b.end))
}

/// Narrows `copies` to those that pass, unless none does.
fn prefer(copies: &mut Vec<Occurrence>, passes: impl Fn(&Occurrence) -> bool) {
    if copies.len() > 1 && copies.iter().any(&passes) {
        copies.retain(passes);
    }
}

/// The changed files that a model is shown as `path`, though their names hold control characters,
/// bytes that are not text, or spaces at an end.
fn shown_as<'a>(
    diff: &'a Diff,
    path: &'a RepoPath,
    has_quote: bool,
) -> impl Iterator<Item = &'a FileChange> {
    let typed = path.to_text();
    // A linter's report may name thousands of other files.
    let files = if has_quote || !typed.is_ascii() { &diff.files[..] } else { &[] };
    files.iter().filter(move |file| visible_line(&file.path.to_text()).trim() == typed.trim())
}

/// The changed file that `path` means. A partial path is believed only if a quote will confirm it.
fn named_file<'a>(diff: &'a Diff, path: &RepoPath, has_quote: bool) -> Option<&'a FileChange> {
    if let Some(file) = diff.file(path) {
        return Some(file);
    }
    let typed = path.to_text().trim().trim_matches(['`', '"', '\'']).replace('\\', "/");
    let is_position =
        |tail: &str| tail.bytes().all(|byte| byte.is_ascii_digit() || b":-".contains(&byte));
    let typed = typed
        .split_once(':')
        .filter(|(_, tail)| is_position(tail))
        .map_or(&*typed, |(path, _)| path);
    let parts: Vec<&str> = typed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let from = |skipped: usize| diff.file(&RepoPath::new(parts[skipped..].join("/")));
    if let Some(file) = from(0) {
        return Some(file);
    }
    if !has_quote {
        return None;
    }
    let spare = match parts[..] {
        _ if typed.starts_with('/') => parts.len(),
        ["a" | "b", ..] => 2,
        _ => 0,
    };
    (1..spare).find_map(from).or_else(|| {
        let tail = format!("/{}", parts.join("/"));
        let mut files = diff.files.iter().filter(|f| f.path.as_bytes().ends_with(tail.as_bytes()));
        files.next().filter(|_| files.next().is_none())
    })
}
