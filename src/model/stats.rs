//! How good the reviews are: what became of each finding, and the figures made of that.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{AgentUsage, NoteId, Origin, State, Thread, ThreadId};

#[derive(Debug, Clone)]
pub enum StatsRequest {
    Load(Selection),
    /// From 1 to 5. None takes the rating back.
    Rate(ThreadId, Option<u8>),
    /// Counts the cost of an agent that the front end has run itself.
    Bill(Vec<AgentUsage>),
}

#[derive(Debug, Clone)]
pub enum StatsEvent {
    Figures(Selection, Arc<Figures>),
}

/// The findings and runs that count, by when they were made.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    pub since: Option<Timestamp>,
    /// Not included.
    pub until: Option<Timestamp>,
    /// A project's name, or the end of it.
    pub project: Option<String>,
}

/// What became of a finding. Where this machine and the forge differ, the later variant holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Dropped,
    Waiting,
    /// On a pull request, with no verdict.
    Posted,
    /// Still open when its pull request was merged.
    Ignored,
    Accepted,
    Resolved,
    Dismissed,
    Fixed,
}

/// A finding as one store or one pull request has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub project: String,
    pub created: Timestamp,
    pub model: String,
    pub reviewer: String,
    pub severity: String,
    pub fate: Fate,
    /// By the person's account, in lower case.
    pub feedback: BTreeMap<String, Feedback>,
    /// Kept only while it has a rating.
    pub wording: Option<Wording>,
    /// Its comment and that comment's address, if it was read from a forge.
    pub comment: Option<(NoteId, String)>,
}

/// What one person has said of one finding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub score: Option<u8>,
    pub replies: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub path: String,
    pub title: String,
    pub body: String,
}

/// The rows of the queries in `store/scorebook/figures.sql`, which says what each figure means.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub since: Option<Timestamp>,
    pub project: Option<String>,
    pub totals: Totals,
    /// Oldest first, each named by its Monday.
    pub by_week: Vec<Quality>,
    /// These have the most findings first.
    pub by_model: Vec<Quality>,
    pub by_reviewer: Vec<Quality>,
    pub by_project: Vec<Quality>,
    /// The most severe first.
    pub by_severity: Vec<Quality>,
    pub scores: Vec<Score>,
    pub runs_by_week: Vec<Health>,
    pub runs_by_project: Vec<Health>,
    pub cost_by_model: Vec<Spending>,
    pub problems: Vec<Problem>,
    pub worst: Vec<Rated>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub health: Health,
    #[serde(flatten)]
    pub quality: Quality,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub struct Quality {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub findings: usize,
    pub accepted: usize,
    pub fixed: usize,
    pub dismissed: usize,
    pub ignored: usize,
    pub undecided: usize,
    pub dropped: usize,
    /// The sample size of `acceptance`, which is from 0 to 1.
    pub decided: usize,
    pub acceptance: Option<f64>,
    /// The sample size of `average_rating`.
    pub ratings: usize,
    pub average_rating: Option<f64>,
    /// Findings that have a rating.
    pub rated: usize,
    pub replies: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub struct Health {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub runs: usize,
    pub complete: usize,
    pub incomplete: usize,
    pub failed: usize,
    pub completion: Option<f64>,
    pub failovers: usize,
    pub average_seconds: Option<f64>,
    pub longest_seconds: Option<f64>,
    pub files: usize,
    pub tokens: u64,
    pub cost: f64,
    /// The part of `cost` that went on other work than reviews.
    pub other_cost: f64,
    pub cost_per_run: Option<f64>,
    pub misplaced: usize,
    pub duplicate: usize,
    pub refuted: usize,
    pub minor: usize,
    pub over_budget: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub score: u8,
    pub ratings: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub model: String,
    pub runs: usize,
    /// Runs in which the model failed.
    pub failures: usize,
    pub tokens: u64,
    pub cost: f64,
}

/// A run that fell short.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    #[serde(deserialize_with = "jiff::fmt::serde::timestamp::second::required::deserialize")]
    pub created: Timestamp,
    pub project: String,
    pub outcome: String,
    pub reason: String,
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rated {
    pub id: String,
    pub rating: f64,
    pub ratings: usize,
    pub project: String,
    pub model: String,
    pub reviewer: String,
    pub severity: String,
    #[serde(flatten)]
    pub wording: Wording,
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Participant {
    pub person: String,
    pub points: usize,
    pub ratings: usize,
    pub answered: usize,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Award {
    pub award: String,
    pub person: String,
    pub amount: usize,
}

impl Sighting {
    /// None for a person's own comment. `mask` takes the secrets out of a text.
    pub fn of(
        thread: &Thread,
        project: &str,
        feedback: BTreeMap<String, Feedback>,
        mask: impl Fn(&str) -> String,
    ) -> Option<Self> {
        let wording = || Wording {
            path: thread.anchor.path.to_string(),
            title: mask(thread.headline()),
            body: mask([&*thread.body, &thread.solution].join("\n\n").trim()),
        };
        let is_rated = feedback.values().any(|given| given.score.is_some());
        thread.origin.is_reviewer().then(|| Self {
            project: project.to_owned(),
            created: thread.created,
            model: match &thread.origin {
                Origin::Agent { model, .. } if !model.is_empty() => model.clone(),
                _ => "no model".to_owned(),
            },
            reviewer: thread.origin.name().to_owned(),
            severity: thread.severity.map_or("NONE", |severity| severity.name()).to_owned(),
            fate: match thread.state {
                State::Proposed => Fate::Waiting,
                State::Published if !thread.was_accepted => Fate::Posted,
                State::Published | State::Accepted => Fate::Accepted,
                State::Dismissed => Fate::Dismissed,
                State::Dropped => Fate::Dropped,
                State::Fixed => Fate::Fixed,
                State::Resolved => Fate::Resolved,
            },
            wording: is_rated.then(wording),
            comment: None,
            feedback,
        })
    }

    /// One finding from two places. Where both have a person's rating, that of `other` counts.
    pub fn joined(mut self, other: Self) -> Self {
        for (person, theirs) in other.feedback {
            let ours = self.feedback.entry(person).or_default();
            ours.score = theirs.score.or(ours.score);
            ours.replies += theirs.replies;
        }
        Self {
            created: self.created.min(other.created),
            fate: self.fate.max(other.fate),
            wording: self.wording.or(other.wording),
            ..self
        }
    }
}

impl Figures {
    pub fn is_empty(&self) -> bool {
        self.by_week.is_empty() && self.runs_by_week.is_empty()
    }

    /// The ways of comparing findings, each with its name.
    pub fn comparisons(&self) -> [(&'static str, &[Quality]); 4] {
        [
            ("Model", &self.by_model),
            ("Reviewer", &self.by_reviewer),
            ("Severity", &self.by_severity),
            ("Project", &self.by_project),
        ]
    }
}

impl Health {
    /// What each stage dropped, in the pipeline's order.
    pub fn stages(&self) -> [(&'static str, usize); 5] {
        [
            ("misplaced", self.misplaced),
            ("duplicate", self.duplicate),
            ("refuted", self.refuted),
            ("minor", self.minor),
            ("over budget", self.over_budget),
        ]
    }
}
