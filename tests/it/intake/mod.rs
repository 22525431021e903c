//! The stages of a review that need no model, and the measuring of those that do.

mod anchoring;
mod checks;
mod curing;
mod duplicates;
mod end_to_end;
mod eval;
mod import;
mod labelled;
mod secrets;
mod suggestions;

use std::sync::Arc;

use revdeck::{
    model::{
        Category, Contents, Diff, FileChange, FileDiff, Finding, Origin, Place, Placed, Revision,
        Severity, Side, Status, Target, TextDiff, Thread, Whitespace,
    },
    review::intake::{Admission, Intake},
};

/// Path, old text and new text. A path such as `old => new` is a rename.
type File<'a> = (&'a str, &'a str, &'a str);

struct Texts(Vec<(FileChange, Arc<TextDiff>)>);

impl Contents for Texts {
    fn load(&self, file: &FileChange, _: Whitespace) -> FileDiff {
        FileDiff::Text(self.0.iter().find(|(known, _)| known == file).unwrap().1.clone())
    }
}

fn diff(files: &[File]) -> Arc<Diff> {
    let texts = files.iter().map(|&(path, old, new)| {
        let (from, to) = path.split_once(" => ").unzip();
        let file = FileChange {
            path: to.unwrap_or(path).into(),
            old_path: from.map(Into::into),
            status: if from.is_some() { Status::Renamed } else { Status::Modified },
            old: None,
            new: None,
            bulk: None,
        };
        (file, Arc::new(TextDiff::new(old.into(), new.into(), Whitespace::Exact)))
    });
    let mut texts: Vec<_> = texts.collect();
    texts.sort_by_key(|(file, _)| file.path.clone());
    Arc::new(Diff {
        target: Target::default(),
        label: String::new(),
        branch: None,
        old: Revision::Index,
        new: Revision::Worktree,
        files: texts.iter().map(|(file, _)| file.clone()).collect(),
        contents: Arc::new(Texts(texts)),
    })
}

/// An intake for `files` that knows `threads`, placed as the engine places them.
fn intake(files: &[File], threads: &[Thread]) -> Intake {
    let diff = diff(files);
    let placed = threads.iter().map(|thread| {
        let file = diff.file(&thread.anchor.path);
        let place = file.map_or(Place::Elsewhere, |file| thread.anchor.place(&diff.load(file)));
        Placed { thread: thread.clone(), place }
    });
    Intake::new(diff.clone(), placed.collect())
}

fn agent(name: &str) -> Origin {
    Origin::Agent { agent: name.to_owned(), model: "test/model".to_owned() }
}

/// `line` 0 and an empty `quote` stand for none.
fn finding(path: &str, line: u32, quote: &str) -> Finding {
    Finding {
        origin: agent("review/first"),
        path: path.into(),
        side: Side::New,
        line: Some(line).filter(|line| *line > 0),
        start_line: None,
        quote: Some(quote.to_owned()).filter(|quote| !quote.is_empty()),
        severity: Severity::Medium,
        category: Category::Quality,
        title: "Live entries are evicted".to_owned(),
        problem: "The expiry test is inverted, so fresh entries are removed and stale ones served."
            .to_owned(),
        solution: "Turn the comparison around.".to_owned(),
        suggestion: None,
    }
}

#[track_caller]
fn new(admission: Admission) -> Thread {
    match admission {
        Admission::New(thread) => thread,
        other => panic!("not new: {other:?}"),
    }
}

const OLD: &str = "\
fn get(&mut self, key: &Key, now: Instant) -> Option<&Entry> {
    let entry = self.entries.get(key)?;
    self.hits += 1;
    self.entries.get(key)
}
";

const NEW: &str = "\
fn get(&mut self, key: &Key, now: Instant) -> Option<&Entry> {
    let entry = self.entries.get(key)?;
    if entry.expires_at > now {
        self.entries.remove(key);
    }
    self.entries.get(key)
}
";

const PATH: &str = "src/store.rs";
const STORE: File = (PATH, OLD, NEW);
/// Line 3 of [`NEW`].
const TEST: &str = "if entry.expires_at > now {";
