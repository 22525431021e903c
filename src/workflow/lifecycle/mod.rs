//! The verbs of a review's life, each as a run.

mod address;
mod archive;
mod auto;
mod keeper;
mod merge;
mod opening;
mod release;
mod template;
mod triage;

use async_trait::async_trait;
use serde_json::{Value, json};

pub use keeper::Keeper;
pub use opening::local_target;

use super::{Action, Job, JobStep, Pace, Plan, Product, Seat, WorkflowError, writers::WriteError};
use crate::{
    model::{LifeOrder, LifeVerb, Placed, Pull, RunOrder},
    pull::Open,
};

type Result<T, E = WriteError> = std::result::Result<T, E>;

pub(super) fn plan(life: LifeOrder, order: RunOrder) -> Result<Plan, WorkflowError> {
    let name = match &life.verb {
        LifeVerb::Publish(release) if release.dry_run => "publish preview".to_owned(),
        verb => format!("review {}", verb.name()),
    };
    Plan::of_job(&name, order, life)
}

#[async_trait]
impl Job for LifeOrder {
    fn steps(&self) -> Vec<JobStep> {
        match &self.verb {
            LifeVerb::Auto(_) => vec![
                JobStep::own("open", "open", Pace::Alone).never_kept(),
                JobStep::own("gates", "gates", Pace::Shared).after([auto::OPEN]),
                JobStep::action("review", Action::Review, &[]).after([auto::OPEN]),
                JobStep::own("report", "report", Pace::Shared).after([auto::GATES, auto::REVIEW]),
            ],
            LifeVerb::Address { .. } => vec![
                JobStep::own("sort", triage::AGENT, Pace::Shared),
                JobStep::own("fix", "fix threads", Pace::Alone).after([address::SORT]),
                JobStep::own("reply", triage::AGENT, Pace::Shared).after([address::FIX]),
            ],
            verb => vec![JobStep::own(verb.name(), verb.name(), Pace::Alone).never_kept()],
        }
    }

    async fn perform(&self, step: usize, seat: &Seat) -> Result<Product> {
        let is_local = self.is_local;
        match (&self.verb, step) {
            (LifeVerb::New(opening), _) if is_local => opening::local(seat, opening),
            (LifeVerb::New(opening), _) => opening::new(seat, opening).await,
            (LifeVerb::Edit, _) if is_local => opening::local(seat, &Default::default()),
            (LifeVerb::Edit, _) => opening::edit(seat).await,
            (LifeVerb::Auto(opening), auto::OPEN) => auto::open(seat, opening, is_local).await,
            (LifeVerb::Auto(_), auto::GATES) => auto::gates(seat, is_local).await,
            (LifeVerb::Auto(_), _) => auto::report(seat, is_local).await,
            (LifeVerb::Address { .. }, address::SORT) => address::sort(seat, is_local).await,
            (&LifeVerb::Address { commit, gates }, address::FIX) => {
                address::fix(seat, is_local, commit, gates).await
            }
            (LifeVerb::Address { .. }, _) => address::reply(seat, is_local).await,
            (LifeVerb::Publish(release), _) => release::run(seat, release).await,
            (LifeVerb::Archive, _) => archive::run(seat),
            (LifeVerb::Merge { method, head, unchecked }, _) => {
                merge::run(seat, *method, head.as_deref(), *unchecked).await
            }
        }
    }
}

/// The threads of the run's change, as they are stored now.
fn threads(seat: &Seat) -> Result<Vec<Placed>> {
    let diff = seat.change()?;
    tokio::task::block_in_place(|| seat.setting().site.threads(diff)).map_err(WriteError::Failed)
}

/// What the JSON of every verb says of a pull request.
fn facts(pull: &Pull) -> Value {
    json!({ "number": pull.number, "url": pull.url, "title": pull.title, "head": pull.head.commit })
}

/// The head that the user last looked at on this machine.
fn seen_head(seat: &Seat, open: &Open) -> Result<Option<String>> {
    seat.setting().site.seen_head(open).map_err(WriteError::Failed)
}

/// Stops waiting for the forge when the run is cancelled.
async fn awaited<T, E: ToString>(
    seat: &Seat,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T> {
    let ending = seat.setting().cancel.run_until_cancelled(work).await;
    ending.ok_or(WriteError::Cancelled)?.map_err(WriteError::failed)
}
