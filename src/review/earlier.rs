//! What one review hands to the next when they share no cache.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::Grounds;
use crate::model::{RepoPath, ThreadId};

/// Names one reviewer's look at one part of a file's change, by everything that decides the answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PieceId(pub [u32; 4]);

/// Says for each piece of a file whether its findings are known.
pub type IsReviewed = Box<dyn Fn(&RepoPath, &[PieceId]) -> Vec<bool> + Send + Sync>;

pub struct Earlier {
    pub is_reviewed: IsReviewed,
    /// Those of the job's threads that earlier reviews raised and nobody has closed.
    pub standing: HashMap<ThreadId, Standing>,
}

pub struct Standing {
    /// Whether its code is still there.
    pub is_in_place: bool,
    pub grounds: Option<Grounds>,
}

/// What a review leaves for the next, besides its findings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Finished in this run or before it.
    pub reviewed: Vec<PieceId>,
    pub grounds: BTreeMap<ThreadId, Grounds>,
}
