//! The pipeline for a reviewer that runs elsewhere and hands in one finding at a time.

use std::sync::{Arc, mpsc};

use super::{
    ReviewError, Update,
    ledger::{Ledger, Raised},
    reviewer::{parse_finding, restore_secrets, set_aside},
    route::Router,
    team::Team,
};
use crate::{
    agent::{Arguments, Library, Workspace},
    config::{Config, Review},
    model::{Diff, Origin, Placed, State},
};

/// What came of one `report_finding`.
pub struct Taken {
    /// For the store, in order.
    pub updates: Vec<Update>,
    /// For the reviewer.
    pub answer: String,
    /// The title of the finding, if it now waits for a verdict.
    pub proposed: Option<String>,
}

/// Does all that a review does with a finding except to verify it, which would ask a model unasked.
/// An error says how to correct the call.
pub fn take_finding(
    diff: Arc<Diff>,
    existing: Vec<Placed>,
    config: &Config,
    workspace: &Workspace,
    origin: Origin,
    arguments: Arguments,
) -> Result<Taken, String> {
    let mut finding = parse_finding(workspace, origin.clone(), arguments)?;
    restore_secrets(&workspace.masker, &mut finding);
    let (sender, updates) = mpsc::channel();
    let settings = Review { verify: false, ..config.settings.review.clone() };
    let earlier = existing.iter().map(|placed| &placed.thread);
    let earlier =
        earlier.filter(|thread| thread.origin == origin && thread.state == State::Proposed);
    let earlier = Vec::from_iter(earlier.map(|thread| thread.id));
    let ledger = Ledger::new(diff, existing, &settings, Arc::new(move |it| drop(sender.send(it))));
    let raised = ledger.raise(finding, None, |_| None);
    ledger.rank_among(&earlier);
    ledger.close();
    let mut updates = Vec::from_iter(updates.try_iter());
    updates.retain(|update| !matches!(update, Update::Progress(_) | Update::Notice(_)));
    let found = updates.iter().find_map(|update| match update {
        Update::Found(thread) => Some(thread),
        _ => None,
    });
    let held_back = updates.iter().find_map(|update| match update {
        Update::Verdict { id, dropped, .. } if found.is_some_and(|it| it.id == *id) => {
            dropped.as_ref()
        }
        _ => None,
    });
    let (answer, proposed) = match (raised, found) {
        (Raised::Misplaced(reason), _) => (set_aside(&reason), None),
        (_, None) => ("This finding is known already.".to_owned(), None),
        (_, Some(thread)) => match thread.reason.as_ref().or(held_back) {
            Some(reason) => (format!("Set aside: {reason}."), None),
            None => (format!("Recorded as {}.", thread.id), Some(thread.title.clone())),
        },
    };
    Ok(Taken { updates, answer, proposed })
}

/// For each file of `diff`, why a review skips it whatever it holds.
pub fn skipped_files(config: Arc<Config>, diff: &Diff) -> Result<Vec<Option<String>>, ReviewError> {
    let (library, team) = (Library::new(config), Team::default());
    let router = Router::new(&library, &team)?;
    Ok(diff.files.iter().map(|file| router.excluded_by_path(file)).collect())
}
