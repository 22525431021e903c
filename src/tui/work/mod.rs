//! Work that must stay off the UI thread: diffing, colouring, counting and searching.

mod lane;
pub mod outline;
mod search;
mod syntax;
mod words;

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use lane::{Lane, Priority};
pub use search::{Hit, Search};
pub use syntax::{MAX_LINE_BYTES, Token};
pub use words::Rewrite;

use crate::{
    model::{Diff, FileDiff, MarkKey, RepoPath, Side, Staged, TextDiff, Whitespace},
    review::checks,
};

/// Counts are sent this often, so that a large change does not redraw for every file.
const SURVEY_BATCH: Duration = Duration::from_millis(120);

/// Tells the results for one reading of a diff from those for the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Generation(pub u64);

#[derive(Clone)]
pub enum Job {
    /// Reads the grammars while git is still looking for changes.
    Prepare,
    Load {
        generation: Generation,
        diff: Arc<Diff>,
        file: usize,
        whitespace: Whitespace,
    },
    Paint(Paint),
    /// Summarises `files`, and stops early when the diff is dropped.
    Survey {
        generation: Generation,
        diff: Weak<Diff>,
        files: Arc<[usize]>,
        /// What the built-in checks have found in the other files.
        faults: usize,
    },
    Search(Search),
}

/// Colours for some lines of a file.
#[derive(Clone)]
pub struct Paint {
    pub path: RepoPath,
    pub text: Arc<TextDiff>,
    /// Sorted line indexes.
    pub old: Vec<u32>,
    pub new: Vec<u32>,
    /// The changes whose words to compare.
    pub changes: Vec<u32>,
    /// Parse from far above, to correct the quick guess that starts near each hunk.
    pub thorough: bool,
}

pub enum Product {
    Loaded {
        generation: Generation,
        file: usize,
        content: FileDiff,
        summary: Summary,
    },
    Painted(Painted),
    /// `faults` is what the built-in checks find in the whole change; it comes with the last batch.
    Surveyed {
        generation: Generation,
        /// Each file, with the number of its own faults.
        summaries: Vec<(usize, Summary, usize)>,
        faults: usize,
    },
    Found {
        search: u64,
        files: Vec<(usize, Vec<Hit>)>,
    },
}

pub struct Painted {
    pub job: Paint,
    pub tokens: Vec<(Side, u32, Box<[Token]>)>,
    pub words: Vec<Rewrite>,
}

/// What is kept of a file when its text is not.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    pub additions: usize,
    pub deletions: usize,
    /// Of both versions.
    pub bytes: usize,
    /// Each change's key, with the new line where it starts.
    pub changes: Vec<(u32, MarkKey)>,
    /// The key of everything else about the file.
    pub rest: Option<MarkKey>,
    /// Whether the file says that a program wrote it.
    pub is_generated: bool,
    pub has_long_lines: bool,
    pub staged: Staged,
}

pub struct Workers {
    /// What is on screen or about to be.
    near: Lane,
    corrections: Lane,
    survey: Lane,
    search: Lane,
}

impl Workers {
    pub fn new(deliver: impl Fn(Product) + Send + Sync + 'static) -> Self {
        let deliver: Arc<dyn Fn(Product) + Send + Sync> = Arc::new(deliver);
        let lane = |threads, priority| Lane::new(threads, priority, Arc::clone(&deliver));
        Self {
            near: lane(2, Priority::Normal),
            corrections: lane(1, Priority::Low),
            survey: lane(1, Priority::Low),
            search: lane(1, Priority::Low),
        }
    }

    /// Puts loading and colouring for the screen in place of that for its surroundings.
    pub fn want_first(&mut self, jobs: Vec<Job>) {
        self.near.replace(jobs);
    }

    /// Replaces the jobs that have not started. The most urgent come first.
    pub fn want(&mut self, jobs: Vec<Job>) {
        let mut queues: [Vec<Job>; 4] = Default::default();
        for job in jobs {
            let lane = match &job {
                Job::Paint(paint) if paint.thorough => 1,
                Job::Prepare | Job::Load { .. } | Job::Paint(_) => 0,
                Job::Survey { .. } => 2,
                Job::Search(_) => 3,
            };
            queues[lane].push(job);
        }
        let lanes = [&mut self.near, &mut self.corrections, &mut self.survey, &mut self.search];
        lanes.into_iter().zip(queues).for_each(|(lane, jobs)| lane.replace(jobs));
    }
}

impl Job {
    /// Whether starting this job would repeat `other`.
    fn repeats(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Load { generation: a, file: x, .. },
                Self::Load { generation: b, file: y, .. },
            ) => a == b && x == y,
            (Self::Paint(a), Self::Paint(b)) => {
                let start = |job: &Paint| {
                    [&job.old, &job.new, &job.changes].map(|all| all.first().copied())
                };
                Arc::ptr_eq(&a.text, &b.text) && start(a) == start(b)
            }
            (Self::Survey { generation: a, .. }, Self::Survey { generation: b, .. }) => a == b,
            (Self::Search(a), Self::Search(b)) => a.id == b.id,
            (Self::Prepare, Self::Prepare) => true,
            _ => false,
        }
    }

    /// Returns the last product; long jobs `deliver` others on the way.
    fn run(&self, deliver: &dyn Fn(Product)) -> Option<Product> {
        match self {
            Self::Prepare => {
                syntax::prepare();
                None
            }
            Self::Load { generation, diff, file, whitespace } => {
                let change = diff.files.get(*file)?;
                let content = diff.contents.load(change, *whitespace);
                // Counts and viewed marks are always of the exact change.
                let exact = (*whitespace != Whitespace::Exact).then(|| diff.load(change));
                let summary = Summary::of(diff, *file, exact.as_ref().unwrap_or(&content));
                Some(Product::Loaded { generation: *generation, file: *file, content, summary })
            }
            Self::Paint(job) => Some(Product::Painted(Painted {
                tokens: syntax::colour(job),
                words: job
                    .changes
                    .iter()
                    .flat_map(|change| words::compare(&job.text, *change))
                    .collect(),
                job: job.clone(),
            })),
            Self::Survey { generation, diff, files, faults } => {
                let batch = |summaries, faults| Product::Surveyed {
                    generation: *generation,
                    summaries,
                    faults,
                };
                let (mut summaries, mut since, mut faults) = (Vec::new(), Instant::now(), *faults);
                for &file in files.iter() {
                    let diff = diff.upgrade()?;
                    let content = diff.load(&diff.files[file]);
                    let found = checks::run(&diff.files[file], &content).len();
                    faults += found;
                    summaries.push((file, Summary::of(&diff, file, &content), found));
                    if since.elapsed() > SURVEY_BATCH {
                        deliver(batch(std::mem::take(&mut summaries), 0));
                        since = Instant::now();
                    }
                }
                Some(batch(summaries, faults))
            }
            Self::Search(search) => search.run(deliver),
        }
    }

    /// What to deliver when the job panicked, so that it is not asked for again.
    fn fallback(&self) -> Option<Product> {
        match self {
            Self::Load { generation, file, .. } => Some(Product::Loaded {
                generation: *generation,
                file: *file,
                content: FileDiff::Unreadable { reason: "internal error; see the log".to_owned() },
                summary: Summary::default(),
            }),
            Self::Paint(job) => Some(Product::Painted(Painted {
                job: job.clone(),
                tokens: Vec::new(),
                words: Vec::new(),
            })),
            Self::Prepare | Self::Survey { .. } | Self::Search(_) => None,
        }
    }
}

impl Summary {
    pub fn keys(&self) -> impl Iterator<Item = MarkKey> {
        self.changes.iter().map(|(_, key)| *key).chain(self.rest)
    }

    fn of(diff: &Diff, file: usize, content: &FileDiff) -> Self {
        let mut keys = content.mark_keys(&diff.files[file]);
        let (rest, staged) = (keys.pop(), diff.contents.staged(&diff.files[file]));
        let Some(text) = content.text() else { return Self { rest, staged, ..Self::default() } };
        Self {
            additions: text.additions(),
            deletions: text.deletions(),
            bytes: text.old.bytes().len() + text.new.bytes().len(),
            changes: text.changes.iter().map(|change| change.new.start).zip(keys).collect(),
            rest,
            staged,
            is_generated: text.is_generated(),
            has_long_lines: text.changes.iter().any(|change| {
                let is_long = |side| {
                    change.lines(side).any(|line| text.text(side).line(line).len() > MAX_LINE_BYTES)
                };
                is_long(Side::Old) || is_long(Side::New)
            }),
        }
    }
}
