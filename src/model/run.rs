//! A review run: what is asked of it, how it is going and what it covered.

use std::{fmt, ops::AddAssign, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Diff, RepoPath, RunStamp, ThreadId, finding::parse_name};

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct ReviewOptions {
    /// Run the built-in checks and no model.
    pub checks_only: bool,
    /// Ignore cached results.
    pub full: bool,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Reviewers to use in place of the configured ones.
    pub agents: Vec<String>,
    /// Dollars. A run expected to cost more sends its [`Estimate`] and does not start.
    pub ask_above: Option<f64>,
    /// Review only this share of the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

/// One of several jobs that review a change between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// From 1 to `count`.
    pub number: u16,
    pub count: u16,
}

/// How hard a reasoning model should think.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Off,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
}

/// Token counts. `input` leaves out what was read from or written to the provider's cache.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Dollars; 0 for a model with no known price.
    pub cost: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    pub files: usize,
    pub units: usize,
    pub tokens: u64,
    pub cost: f64,
    /// The most that the run may spend.
    pub cost_cap: f64,
    pub models: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Progress {
    /// Files reviewed, of those that the run will review.
    pub done: usize,
    /// Files given up.
    pub failed: usize,
    pub total: usize,
    pub usage: Usage,
    /// The latest thing worth saying: `reading src/cache.rs`, `rate limited, retrying in 4 s`.
    pub activity: String,
}

/// What a run did and did not look at.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// One entry for every file of the diff.
    pub coverage: Vec<Coverage>,
    /// The threads that this run raised, raised again or dropped, most important first.
    pub findings: Vec<ThreadId>,
    pub agents: Vec<AgentUsage>,
    /// What the reviewers said when they finished.
    pub summaries: Vec<String>,
    /// Why the review is not complete, and what to do about it, in one line.
    pub incomplete: Option<String>,
    /// Names the run's record, so that a review which is also posted counts as one run.
    #[serde(rename = "stamp", default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunStamp>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub path: RepoPath,
    pub status: CoverageStatus,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CoverageStatus {
    Reviewed,
    Cached,
    Skipped,
    Failed,
}

/// The work of one agent on one model, over all its units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentUsage {
    pub agent: String,
    pub model: String,
    pub success: bool,
    pub turns: u32,
    pub usage: Usage,
}

impl ReviewOptions {
    /// For a front end where someone is there to ask before a costly run.
    pub fn attended(self) -> Self {
        Self { ask_above: Some(1.0), ..self }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err(format!("{text:?} is not a shard; write I/N with I from 1 to N, as in 1/4")),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Progress {
    /// `3/10 files, 2 failed`.
    pub fn files(&self) -> String {
        match self {
            Self { done, total, failed: 0, .. } => format!("{done}/{total} files"),
            Self { done, total, failed, .. } => format!("{done}/{total} files, {failed} failed"),
        }
    }
}

impl Effort {
    pub const ALL: [Self; 6] =
        [Self::Off, Self::Minimal, Self::Low, Self::Medium, Self::High, Self::Xhigh];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Xhigh => "xhigh",
        }
    }
}

impl FromStr for Effort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Pi's highest.
        if text.trim().eq_ignore_ascii_case("max") {
            return Ok(Self::Xhigh);
        }
        parse_name("reasoning effort", text, &Self::ALL, Self::name)
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        [self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    /// `41k tokens · $0.09`, without the price when none is known.
    pub fn brief(&self) -> String {
        let tokens = match self.tokens() {
            few @ ..1000 => format!("{few} tokens"),
            some @ ..1_000_000 => format!("{}k tokens", some / 1000),
            many => format!("{:.1}M tokens", many as f64 / 1e6),
        };
        match self.cost {
            0.01.. => format!("{tokens} · ${:.2}", self.cost),
            cost if cost > 0.0 => format!("{tokens} · <$0.01"),
            _ => tokens,
        }
    }
}

impl AddAssign for Usage {
    /// The counts come from servers, so they may be anything.
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cost += other.cost;
    }
}

impl Receipt {
    /// Of a review that ended before it could write one.
    pub fn abandoned(diff: &Diff, why: &str) -> Self {
        let coverage = diff.files.iter().map(|file| Coverage {
            path: file.path.clone(),
            status: CoverageStatus::Failed,
            reason: Some(why.to_owned()),
        });
        Self { coverage: coverage.collect(), incomplete: Some(why.to_owned()), ..Self::default() }
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.agents.iter().for_each(|agent| total += agent.usage);
        total
    }

    pub fn count(&self, status: CoverageStatus) -> usize {
        self.coverage.iter().filter(|file| file.status == status).count()
    }
}

impl CoverageStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewed => "reviewed",
            Self::Cached => "cached",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        }
    }
}
