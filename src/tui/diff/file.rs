//! One file in the diff pane: what the user chose for it and, while it is near the screen, its rows.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
    rc::Rc,
    sync::Arc,
};

use ratatui::text::Line;

use super::{
    Look,
    rows::{Plan, Row, lay_out},
};
use crate::{
    model::{
        Anchor, CONTEXT_LINES, Draft, FileDiff, Hunk, MarkKey, Place, Placed, Side, Subject,
        TextDiff, ThreadId,
    },
    tui::{
        card,
        work::{Generation, Painted, Rewrite, Summary, Token},
    },
};

/// The columns to the left of a card's text.
pub const CARD_INDENT: usize = 5;

#[derive(Default)]
pub struct File {
    pub summary: Option<Summary>,
    /// What the built-in checks find, once the file has been surveyed as it is now.
    pub faults: Option<usize>,
    pub viewed: bool,
    /// The user's choice, over the default of folding viewed and bulky files.
    pub fold: Option<bool>,
    /// Unchanged new lines that the user has opened.
    pub revealed: Vec<Range<u32>>,
    pub notes: Vec<Note>,
    pub body: Option<Box<Body>>,
}

/// Something that is shown under its lines.
#[derive(Debug, Clone, PartialEq)]
pub enum Note {
    Thread(Rc<Placed>),
    Draft(Rc<Draft>),
}

pub struct Body {
    pub generation: Generation,
    pub content: FileDiff,
    pub hunks: Vec<Hunk>,
    pub rows: Vec<Row>,
    /// The row of each hunk's first change.
    pub stops: Vec<usize>,
    pub cards: Vec<Card>,
    pub colours: HashMap<(Side, u32), Colours>,
    pub words: HashMap<(Side, u32), Vec<Range<u32>>>,
    /// The added line that each removed line became, where that is known.
    pub pairs: BTreeMap<u32, u32>,
    /// The changes whose words have been compared.
    pub compared: HashSet<u32>,
}

#[derive(Default)]
pub struct Colours {
    pub tokens: Box<[Token]>,
    pub thorough: bool,
}

pub struct Card {
    pub note: Note,
    /// Found in the very text that is on screen.
    pub place: Place,
    lines: OnceCell<Vec<Line<'static>>>,
}

impl File {
    pub fn text(&self) -> Option<&Arc<TextDiff>> {
        self.body.as_ref()?.content.text()
    }

    /// The keys of the changes in `hunk`.
    pub fn hunk_keys(&self, hunk: &Hunk) -> impl Iterator<Item = MarkKey> {
        let changes = self.summary.as_ref().map_or(&[][..], |summary| &summary.changes);
        let first = changes.partition_point(|(line, _)| *line < hunk.new.start);
        changes[first..].iter().take_while(|(line, _)| *line <= hunk.new.end).map(|(_, key)| *key)
    }

    pub fn is_hunk_viewed(&self, hunk: &Hunk, marks: &HashSet<MarkKey>) -> bool {
        let mut keys = self.hunk_keys(hunk).peekable();
        keys.peek().is_some() && keys.all(|key| marks.contains(&key))
    }

    pub fn check_viewed(&mut self, marks: &HashSet<MarkKey>) {
        let is_viewed = |summary: &Summary| {
            summary.rest.is_some() && summary.keys().all(|key| marks.contains(&key))
        };
        let viewed = self.summary.as_ref().is_some_and(is_viewed);
        if viewed != self.viewed {
            (self.viewed, self.fold) = (viewed, None);
        }
    }

    /// Takes a new reading. If the file is as it was, its colours stay.
    pub fn install(&mut self, generation: Generation, content: FileDiff) {
        let is_same =
            |a: &TextDiff, b: &TextDiff| a.changes == b.changes && a.new == b.new && a.old == b.old;
        match &mut self.body {
            Some(body)
                if body.content.text().zip(content.text()).is_some_and(|(a, b)| is_same(a, b)) =>
            {
                body.generation = generation;
            }
            body => *body = Some(Box::new(Body::new(generation, content))),
        }
    }

    pub fn lay_out(&mut self, look: &Look, marks: &HashSet<MarkKey>) {
        let Some(mut body) = self.body.take() else { return };
        body.cards = self.notes.iter().filter_map(|note| Card::new(note, &body.content)).collect();
        let quoted = body.cards.iter().filter_map(|card| match card.place {
            Place::Lines(Side::New, lines) => Some(lines.indexes()),
            Place::Lines(Side::Old, lines) => {
                let text = body.content.text()?;
                Some(new_index(text, lines.start - 1)..new_index(text, lines.end))
            }
            _ => None,
        });
        let hides_viewed = look.only_new && self.fold != Some(false);
        let plan = Plan {
            split: look.is_split().then_some(&body.pairs),
            hunks: body
                .hunks
                .iter()
                .filter(|hunk| !hides_viewed || !self.is_hunk_viewed(hunk, marks))
                .collect(),
            revealed: self.revealed.iter().cloned().chain(quoted).collect(),
            cards: body.cards.iter().map(Card::line).collect(),
        };
        (body.rows, body.stops) = lay_out(body.content.text().map(Arc::as_ref), plan);
        self.body = Some(body);
    }
}

impl Body {
    fn new(generation: Generation, content: FileDiff) -> Self {
        Self {
            generation,
            hunks: content.text().map(|text| text.hunks(CONTEXT_LINES)).unwrap_or_default(),
            content,
            rows: Vec::new(),
            stops: Vec::new(),
            cards: Vec::new(),
            colours: HashMap::new(),
            words: HashMap::new(),
            pairs: BTreeMap::new(),
            compared: HashSet::new(),
        }
    }

    pub fn hunk_of(&self, change: usize) -> Option<&Hunk> {
        self.hunks.get(self.hunks.partition_point(|hunk| hunk.changes.end <= change))
    }

    pub fn paint(&mut self, Painted { job, tokens, words }: Painted) {
        if !self.content.text().is_some_and(|text| Arc::ptr_eq(text, &job.text)) {
            return;
        }
        // Lines with no grammar count as done too.
        for (side, lines) in [(Side::Old, &job.old), (Side::New, &job.new)] {
            for line in lines {
                self.colours.entry((side, *line)).or_default().thorough |= job.thorough;
            }
        }
        for (side, line, tokens) in tokens {
            let colours = self.colours.entry((side, line)).or_default();
            if colours.thorough == job.thorough {
                colours.tokens = tokens;
            }
        }
        self.compared.extend(job.changes);
        for Rewrite { old, new } in words {
            self.pairs.insert(old.0, new.0);
            self.words.extend([((Side::Old, old.0), old.1), ((Side::New, new.0), new.1)]);
        }
    }
}

impl Card {
    fn new(note: &Note, content: &FileDiff) -> Option<Self> {
        let anchor = note.anchor()?;
        // The engine read the file at another moment, so its answer needs checking.
        let place = match (note, &anchor.span, content.text()) {
            (Note::Thread(placed), Some(span), Some(text)) if matches!(placed.place, Place::Lines(side, lines) if span.is_at(text.text(side), lines)) => {
                placed.place
            }
            _ => anchor.place(content),
        };
        Some(Self { note: note.clone(), place, lines: OnceCell::new() })
    }

    pub fn lines(&self, look: &Look) -> &[Line<'static>] {
        self.lines.get_or_init(|| {
            let width = usize::from(look.width).saturating_sub(CARD_INDENT + 1).min(110);
            match &self.note {
                Note::Thread(placed) => card::inline(&placed.thread, self.place, width, look),
                Note::Draft(draft) => card::draft(draft, width, &look.theme),
            }
        })
    }

    /// The line to go under. An outdated card stays where its code was, beside what replaced it.
    fn line(&self) -> Option<(Side, u32)> {
        let (side, lines) = match (self.place, &self.note) {
            (Place::Lines(side, lines), _) => (side, lines),
            (Place::Outdated, note) => {
                note.anchor()?.span.as_ref().map(|span| (span.side, span.lines))?
            }
            _ => return None,
        };
        Some((side, lines.end.checked_sub(1)?))
    }

    pub fn covers(&self, row: Row) -> bool {
        matches!(self.place, Place::Lines(side, lines) if row.line(side).is_some_and(|line| lines.indexes().contains(&line)))
    }
}

impl Note {
    pub fn anchor(&self) -> Option<&Anchor> {
        match self {
            Self::Thread(placed) => Some(&placed.thread.anchor),
            Self::Draft(draft) => match &draft.subject {
                Subject::Comment(anchor) => Some(anchor),
                _ => None,
            },
        }
    }

    pub fn thread_id(&self) -> Option<ThreadId> {
        match self {
            Self::Thread(placed) => Some(placed.thread.id),
            Self::Draft(_) => None,
        }
    }

    pub fn is_open(&self) -> bool {
        !matches!(self, Self::Thread(placed) if !placed.thread.state.is_open())
    }
}

/// Where an old line is in the new text; for a removed line, where its change starts.
fn new_index(text: &TextDiff, old: u32) -> u32 {
    let before = text.changes.partition_point(|change| change.old.start < old);
    match before.checked_sub(1).map(|index| &text.changes[index]) {
        Some(change) if old < change.old.end => change.new.start,
        Some(change) => change.new.end + (old - change.old.end),
        None => old,
    }
}
