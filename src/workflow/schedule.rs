//! Starts each node as soon as its needs are done, and says how the run ended.

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use jiff::Timestamp;
use tokio::task::{JoinSet, block_in_place};

use super::{
    Ledger, Pace, Plan, Setting,
    definition::Action,
    nodes::{Seat, Stage},
    rerun::{reads_tree, tree_state},
    writers::WriteError,
};
use crate::model::{NodeRun, RunState, visible_line};

/// How much of a result is shown beside its node.
const ACTIVITY_CHARACTERS: usize = 200;

/// Needs a runtime with worker threads. The ledger's run has ended when this returns.
pub async fn execute(plan: Plan, ledger: Arc<Ledger>, setting: Setting) {
    let stage = Arc::new(Stage::new(plan, ledger.clone(), setting));
    let nodes = &stage.plan.workflow.nodes;
    let mut unmet = Vec::from_iter(nodes.iter().map(|node| node.needs.len()));
    let mut dependants = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.needs.iter().for_each(|need| dependants[*need].push(index));
    }
    let mut running = JoinSet::new();
    let start = |running: &mut JoinSet<usize>, index| {
        running.spawn(play(Seat::new(stage.clone(), index)).map(move |()| index));
    };
    (0..nodes.len())
        .filter(|index| unmet[*index] == 0)
        .for_each(|index| start(&mut running, index));
    while let Some(ended) = running.join_next().await {
        for &dependant in ended.iter().flat_map(|index| &dependants[*index]) {
            unmet[dependant] -= 1;
            if unmet[dependant] == 0 {
                start(&mut running, dependant);
            }
        }
    }
    for (row, step) in ledger.run().nodes.iter().enumerate().filter(|it| !it.1.state.has_ended()) {
        let state = if step.started.is_some() { RunState::Cancelled } else { RunState::Skipped };
        ledger
            .change(row, |it| (it.state, it.ended) = (state, it.started.map(|_| Timestamp::now())));
    }
    let output = ledger.result(stage.plan.workflow.output).map(|result| stage.safe(result.text()));
    let fell_short = ledger.run().nodes.iter().any(|node| node.state.fell_short());
    let tree = (fell_short && nodes.iter().any(reads_tree))
        .then(|| block_in_place(|| tree_state(&stage.setting.repo)));
    ledger.change_run(|run| {
        run.tree = tree.flatten();
        use RunState::{Cancelled, Failed, Incomplete, Rejected, Unresolved};
        let worst = [Failed, Unresolved, Incomplete, Cancelled, Rejected]
            .into_iter()
            .find_map(|state| run.nodes[..nodes.len()].iter().find(|node| node.state == state));
        run.state = worst.map_or(RunState::Succeeded, |node| node.state);
        run.error = worst.map(|node| match nodes.len() {
            1 => node.activity.clone(),
            _ => format!("{}: {}", visible_line(&node.id), node.activity),
        });
        (run.output, run.ended) = (output.unwrap_or_default(), Some(Timestamp::now()));
    });
}

impl Seat {
    /// Adds a waiting node to the run, for work that shows only as the run goes. `needs` are
    /// positions, and only shape the drawing. How it ends is not how the run ends.
    pub fn add_step(&self, id: &str, does: &str, needs: &[usize]) -> Self {
        let [id, does] = [id, does].map(|it| visible_line(&self.stage.safe(it)).into_owned());
        let mut step = Self::new(self.stage.clone(), self.index);
        step.row = self.stage.ledger.add(NodeRun::waiting(id, does, needs.to_vec()));
        step
    }

    /// Shows an added step as running for as long as `work` does, and then how that ended.
    pub async fn during<T>(
        &self,
        work: impl Future<Output = Result<T, WriteError>>,
    ) -> Result<T, WriteError> {
        begin(self);
        let ending = work.await;
        end(self, ending.as_ref().map(|_| None).map_err(Clone::clone));
        ending
    }
}

/// Takes one node from waiting to its end.
async fn play(seat: Seat) {
    let (ledger, index) = (&seat.stage.ledger, seat.index);
    if ledger.node(index).is_reused || ledger.reuse(&seat.stage.plan, index) {
        return;
    }
    let bug =
        || Err(WriteError::Failed("revdeck hit a bug of its own; please report it".to_owned()));
    let ending = AssertUnwindSafe(attempt(&seat)).catch_unwind().await.unwrap_or_else(|_| bug());
    end(&seat, ending);
    // Writing a file again is harmless; paying, committing or running a program again is not.
    let is_repeatable =
        seat.node().action() == Some(Action::Write) || seat.node().effects().is_empty();
    if ledger.node(index).usage.tokens() > 0 || !is_repeatable {
        block_in_place(|| seat.stage.setting.site.save());
    }
}

fn begin(seat: &Seat) {
    seat.stage.ledger.change(seat.row, |node| {
        (node.state, node.started) = (RunState::Running, Some(Timestamp::now()));
    });
}

/// `ending` holds the reason, if the node is skipped.
fn end(seat: &Seat, ending: Result<Option<String>, WriteError>) {
    let (state, why) = match ending.map_err(|stop| seat.stage.explain(stop)) {
        Ok(Some(why)) => (RunState::Skipped, why),
        Ok(None) => (RunState::Succeeded, String::new()),
        Err(WriteError::Cancelled) if seat.stage.stop.is_cancelled() => {
            (RunState::Cancelled, "the run was stopped".to_owned())
        }
        Err(WriteError::Cancelled) if seat.node().action() == Some(Action::Review) => {
            (RunState::Cancelled, "its cost was declined".to_owned())
        }
        Err(WriteError::Cancelled) if seat.rejected.get().is_some() => {
            (RunState::Rejected, "the edit was rejected".to_owned())
        }
        Err(WriteError::Cancelled) => (RunState::Cancelled, "it was declined".to_owned()),
        Err(WriteError::Incomplete(why)) => (RunState::Incomplete, why),
        Err(WriteError::Unresolved(why)) => (RunState::Unresolved, why),
        Err(WriteError::Failed(why)) => (RunState::Failed, why),
    };
    let why = visible_line(&seat.stage.safe(&why).replace('\n', " ")).into_owned();
    seat.stage.ledger.change(seat.row, |node| {
        (node.state, node.ended) = (state, node.started.map(|_| Timestamp::now()));
        node.writing.clear();
        node.activity = match state {
            RunState::Succeeded => node.activity.chars().take(ACTIVITY_CHARACTERS).collect(),
            _ => why,
        };
    });
}

/// Returns the reason, if the node is skipped.
async fn attempt(seat: &Seat) -> Result<Option<String>, WriteError> {
    let (stage, node) = (&seat.stage, seat.node());
    let mut needs = node.needs.iter().map(|need| stage.ledger.node(*need));
    // What a partial review has found is worth posting, and its summary says that it is partial.
    let takes_partial = node.action() == Some(Action::PostReviewComments);
    let is_met = |need: &NodeRun| match need.state {
        RunState::Incomplete => takes_partial && need.does == Action::Review.name(),
        state => state == RunState::Succeeded,
    };
    if let Some(need) = needs.find(|need| !is_met(need)) {
        return Ok(Some(format!("it needs {}, which {}", need.id, past(need.state))));
    }
    if let Some(condition) = &node.condition
        && !condition.holds(&|it| seat.look_up(it)).map_err(WriteError::Failed)?
    {
        return Ok(Some("its condition is false".to_owned()));
    }
    // A node that holds the turn needs no place, so the two can never wait for each other.
    let (turn, _place) = match seat.pace()? {
        Pace::Alone => (Some(stage.turn.lock().await), None),
        Pace::Shared => (None, Some(stage.places.acquire().await)),
    };
    if stage.stop.is_cancelled() {
        return Err(WriteError::Cancelled);
    }
    begin(seat);
    seat.perform(turn.is_some()).await.map(|()| None)
}

fn past(state: RunState) -> String {
    match state {
        RunState::Failed => "failed".to_owned(),
        state => format!("was {}", state.name()),
    }
}
