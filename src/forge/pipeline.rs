//! The pull request that a CI job runs for.

use super::Result;
use crate::{config::Env, model::Hosted};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipeline {
    pub repository: Hosted,
    pub number: u64,
    /// The head that the job was started for, never the synthetic merge.
    pub head: Option<String>,
    pub job_url: Option<String>,
}

/// None outside CI, and in a job that is not for a pull request.
pub fn pipeline(_env: &Env) -> Result<Option<Pipeline>> {
    Ok(None)
}
