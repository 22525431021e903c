//! What each kind of node does.

mod agents;
mod change;
mod fixing;
mod git;
mod host;
mod posting;
mod program;
mod reviewing;
mod seat;
mod visit;

use std::fmt::Display;

use serde_json::{Value, json};

pub use seat::Seat;
pub(super) use seat::Stage;

use super::{
    NodeResult, Pace,
    definition::{Action, Step, as_text, value},
    ledger::{Parcel, digest},
    writers::{self, Host, WriteError},
};
use crate::{
    model::{FileEdit, Patch, Target},
    worktree,
};

type Result<T, E = WriteError> = std::result::Result<T, E>;

/// What a node made.
#[derive(Default)]
pub struct Product {
    pub output: Value,
    /// What an agent answered, or what an action did.
    pub response: String,
    /// The result for a person, when that is not the response.
    pub text: Option<String>,
    /// Beside the node once it is done; by default the first line of the response.
    pub headline: Option<String>,
    /// What an agent node with `json` writes.
    pub detail: Option<Value>,
    pub target: Option<Target>,
    pub parcel: Option<Parcel>,
    /// The result is kept and shown, and yet the node has not succeeded.
    pub shortfall: Option<WriteError>,
}

impl Seat {
    pub(super) fn pace(&self) -> Result<Pace> {
        let is_writer = match self.node().step {
            Step::Own { pace, .. } => return Ok(pace),
            Step::Agents { can_write, .. } => can_write,
            Step::Action(action) => action.signature().effect.is_some(),
            Step::Run(_) => self.flag("readOnly")? != Some(true),
        };
        Ok(if is_writer { Pace::Alone } else { Pace::Shared })
    }

    /// Runs the node, and puts its result in the ledger.
    pub(super) async fn perform(&self, has_turn: bool) -> Result<()> {
        let (node, stage) = (self.node(), &self.stage);
        self.arrive().await?;
        let writes = node.writes.as_ref().map(|path| self.render(path)).transpose()?;
        let writes = writes.map(|path| value::path(&path).map_err(failed)).transpose()?;
        let mut product = self.produce().await?;
        if let Some(path) = writes.as_ref().filter(|_| product.shortfall.is_none()) {
            let _turn = if has_turn { None } else { Some(stage.turn.lock().await) };
            let content =
                as_text(product.detail.as_ref().filter(|_| node.json).unwrap_or(&product.output));
            match self.write(&path.to_text(), &content).await {
                Ok(true) => product.headline = Some(format!("Wrote {path}")),
                Ok(false) => product.headline = Some(format!("{path} is up to date")),
                Err(stop) => product.shortfall = Some(stop),
            }
        }
        let text = product.text.as_deref().unwrap_or(&product.response).trim_end();
        let first_line = || text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        self.doing(product.headline.as_deref().unwrap_or_else(first_line));
        if !matches!(node.step, Step::Run(_)) {
            stage.ledger.log(self.index, &stage.safe(text));
        }
        let mut record = match &node.step {
            Step::Agents { ids, is_team: true, .. } => {
                json!({ "id": node.id, "type": "agents", "agents": ids, "responses": product.detail })
            }
            Step::Agents { .. } => json!({ "id": node.id, "type": "agent", "agent": node.does() }),
            Step::Action(action) => {
                json!({ "id": node.id, "type": "action", "action": action.name() })
            }
            Step::Run(_) => json!({ "id": node.id, "type": "run" }),
            Step::Own { .. } => json!({ "id": node.id, "type": "step" }),
        };
        record["response"] = product.response.into();
        record["output"] = product.output;
        record["writes"] = writes.map(|path| path.to_string()).into();
        record["status"] = "succeeded".into();
        let workflow = &stage.plan.workflow;
        let result = NodeResult {
            record,
            artifact: node.artifact.clone(),
            is_output: self.index == workflow.output,
            text: product.text,
            target: product.target,
            parcel: product.parcel,
            models: self.models(),
            digest: digest(node, &workflow.nodes),
        };
        stage.ledger.keep(self.index, result);
        product.shortfall.map_or(Ok(()), Err)
    }

    async fn produce(&self) -> Result<Product> {
        let action = match &self.node().step {
            Step::Agents { ids, is_team, .. } => return agents::run(self, ids, *is_team).await,
            Step::Run(words) => return program::run(self, words).await,
            Step::Own { .. } => {
                let job = self.stage.plan.job.as_ref().ok_or_else(|| failed("it has no job"))?;
                return job.perform(self.index, self).await;
            }
            Step::Action(action) => action,
        };
        match action {
            Action::Write => Ok(Product::text(self.input()?.unwrap_or_default())),
            Action::ChangeSource => change::source(self).await,
            Action::GitDiff => change::diff(self),
            Action::HasDiff => git::has_diff(self).await,
            Action::GitAdd => git::add(self).await,
            Action::GitCommit => git::commit(self).await,
            Action::GitBranch => git::branch(self).await,
            Action::GitPush => git::push(self).await,
            Action::Review => reviewing::review(self).await,
            Action::ReviewThreshold => reviewing::threshold(self),
            Action::CodeQualityReport => reviewing::code_quality(self).await,
            Action::Describe => agents::describe(self).await,
            Action::Changelog => agents::changelog(self).await,
            Action::Fix => fixing::fix(self).await,
            Action::Gates => fixing::gates(self).await,
            Action::PostComment => posting::comment(self).await,
            Action::PostReviewComments => posting::review_comments(self).await,
            Action::CreateChangeRequest => posting::change_request(self).await,
        }
    }

    /// Replaces a file, as a patch that can be undone. Returns false if it already has `content`.
    async fn write(&self, path: &str, content: &str) -> Result<bool> {
        let path = value::path(path).map_err(failed)?;
        let before = worktree::read(self.stage.setting.repo.root(), &path).map_err(failed)?;
        if before.as_deref() == Some(content.as_bytes()) {
            return Ok(false);
        }
        let title = format!("{path} from {}", self.stage.plan.name);
        let edits = vec![FileEdit { path, before, after: Some(content.into()), mode: None }];
        self.land(Patch { title, edits, fixes: Vec::new() }).await.map(|()| true)
    }

    /// A rejected patch stops the node, since those after it count on the edit.
    pub async fn land(&self, patch: Patch) -> Result<()> {
        let landed = writers::land(&self.context(), patch).await?.ok_or(WriteError::Cancelled)?;
        for edit in &landed.edits {
            let verb = if edit.after.is_some() { "wrote" } else { "deleted" };
            self.output(&self.stage.safe(&format!("{verb} {}", edit.path)));
        }
        Ok(())
    }

    /// Runs `git` at the top of the working tree, and returns what it printed.
    pub async fn git(&self, arguments: &[&str]) -> Result<String> {
        git::git(self, arguments).await
    }

    /// Hands over the patch of a dry run, and returns it as text.
    fn propose(&self, patch: Patch) -> String {
        let text = String::from_utf8_lossy(&writers::unified(&patch)).into_owned();
        self.stage.setting.site.propose(patch);
        text
    }
}

impl Product {
    /// A result that is only text.
    pub fn text(text: String) -> Self {
        Self::data(text.clone().into(), text)
    }

    /// `output` is for later nodes and `--json`, and `response` for a person.
    pub fn data(output: Value, response: impl Into<String>) -> Self {
        Self { output, response: response.into(), ..Self::default() }
    }
}

fn failed(why: impl Display) -> WriteError {
    WriteError::Failed(why.to_string())
}
