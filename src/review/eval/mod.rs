//! Measures review quality: the real pipeline, on changes whose faults are known.

mod case;
mod sandbox;
mod score;

use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

pub use self::{
    case::{Case, Expected},
    score::Score,
};
use super::{Cache, Ending, Job, ReviewError, Update};
use crate::{
    config::{Config, ConfigError},
    model::{CoverageStatus, Receipt, ReviewOptions, State, Thread, Usage},
};

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("{0} holds no case; a case is a folder with base/, change.patch and expected.yaml")]
    NoCases(String),
    #[error("case {case}: {problem}")]
    Case { case: String, problem: String },
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// How one case went.
pub struct Trial {
    pub name: String,
    /// Why there is no score, if the review was not complete.
    pub score: Result<Score, String>,
    pub models: Vec<String>,
    pub usage: Usage,
    pub time: Duration,
}

struct NoCache;

/// Reviews `case` with the agents and settings of `config`. Nothing is cached or stored.
pub async fn run(
    case: &Case,
    config: Arc<Config>,
    options: ReviewOptions,
) -> Result<Trial, ReviewError> {
    let job = Job {
        diff: case.sandbox.diff.clone(),
        repo: Some(case.sandbox.repo.clone()),
        config,
        options,
        existing: Vec::new(),
        cache: Arc::new(NoCache),
    };
    let (sender, updates) = mpsc::channel();
    let started = Instant::now();
    let ending =
        super::run(job, move |update| drop(sender.send(update)), CancellationToken::new()).await?;
    let receipt = match ending {
        Ending::Reviewed(receipt) => receipt,
        Ending::TooCostly(_) => {
            Receipt { incomplete: Some("too costly to start".to_owned()), ..Receipt::default() }
        }
    };
    Ok(Trial {
        name: case.name.clone(),
        time: started.elapsed(),
        score: match why_unreviewed(case, &receipt) {
            Some(reason) => Err(reason),
            None => Ok(Score::new(&case.expected, proposed(updates.try_iter()))),
        },
        usage: receipt.usage(),
        models: receipt.agents.into_iter().map(|agent| agent.model).collect(),
    })
}

/// Silence about code that no model saw says nothing about the model.
fn why_unreviewed(case: &Case, receipt: &Receipt) -> Option<String> {
    let nothing_reviewed = receipt.count(CoverageStatus::Reviewed) == 0;
    let unseen = receipt.coverage.iter().find(|file| {
        let holds_a_fault = case.expected.iter().any(|expected| expected.path == file.path);
        file.status != CoverageStatus::Reviewed && (nothing_reviewed || holds_a_fault)
    });
    receipt.incomplete.clone().or(unseen.map(|file| {
        format!(
            "{} was not reviewed: {}",
            file.path,
            file.reason.as_deref().unwrap_or(file.status.name())
        )
    }))
}

/// The findings that a user would have been left with.
fn proposed(updates: impl Iterator<Item = Update>) -> Vec<Thread> {
    let mut threads = Vec::new();
    for update in updates {
        update.apply(&mut threads);
    }
    threads.retain(|thread| thread.state == State::Proposed);
    threads
}

impl Cache for NoCache {
    fn get(&self, _: &[u8; 32]) -> Option<String> {
        None
    }

    fn put(&self, _: &[u8; 32], _: &str) {}
}
