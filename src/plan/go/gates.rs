//! Runs the gates after a phase, and has an agent repair what they find.

use super::{
    EDITED, Go, Outcome,
    commit::Contents,
    tasks::{self, WORKER},
};
use crate::{
    config::Config,
    model::{
        Patch, RunMode,
        plan::{CheckStatus, GateResult},
    },
    plan::{PlanError, Result, document::Phase},
    report::counted,
    review::fenced,
    workflow::{
        Seat,
        gates::{self, Lineup, Status},
        writers::{Hired, Host, WriteError},
    },
};

const UNTRUSTED: &str = "this project's gates are not approved, and no phase may go unchecked; \
                         run `revdeck trust`";
/// How much of a failure's end the plan keeps. The run's log has more.
const DETAIL_BYTES: usize = 2000;

/// Gates in settings that are not approved would be passed over without a word.
pub fn check_settings(config: &Config) -> Result<()> {
    let mut withheld =
        config.claims.iter().filter(|claim| !claim.approved).flat_map(|it| &it.shown);
    match withheld.any(|line| line.starts_with("gates.")) {
        true => Err(PlanError::of(UNTRUSTED)),
        false => Ok(()),
    }
}

/// With nobody to ask, a gate that may not run is better found before the tasks than after them.
pub(super) fn check_trust(go: &Go) -> Outcome {
    if go.seat.order().mode == RunMode::Attended {
        return Ok(());
    }
    let claims = gates::claims(&go.cx.config, &go.cx.repo);
    let pending = claims.into_iter().filter(|claim| !claim.approved).flat_map(|it| it.shown);
    match Vec::from_iter(pending).join("; ") {
        none if none.is_empty() => Ok(()),
        what => Err(WriteError::Incomplete(format!(
            "no phase may go unchecked, and this is not approved: {what}. Run `revdeck trust`"
        ))),
    }
}

impl Go<'_> {
    /// Returns what the phase's commit would hold now that the gates have passed.
    pub(super) async fn pass_gates(&self, phase: &Phase) -> Outcome<Contents> {
        let (lineup, mut repairs, mut has_rerun) = (Lineup::now(&self.cx), 0, false);
        loop {
            let checked = self.contents(phase)?;
            let (step, mut failures) = (self.step("gates", &phase.title), Vec::new());
            match step.during(self.run_gates(&step, phase, &lineup, &mut failures)).await {
                Err(stop) if failures.is_empty() => return Err(stop),
                Err(stop) if repairs >= self.cx.config.settings.fix.max_iterations => {
                    let tries = counted(repairs as usize, "repair");
                    return Err(WriteError::Incomplete(format!("after {tries}, {stop}")));
                }
                Err(stop) => {
                    repairs += 1;
                    self.record(&phase.id, |record| record.repairs += 1)?;
                    let step = self.step("repair", WORKER);
                    step.during(self.repair(&step, phase, &failures)).await.map_err(
                        |why| match why {
                            WriteError::Cancelled => why,
                            why => WriteError::Incomplete(format!(
                                "{stop}, and was not repaired: {why}"
                            )),
                        },
                    )?;
                }
                Ok(()) => {
                    // The gates may have missed an edit made while they ran. They run once more,
                    // and only once, since a gate may itself rewrite a file every time.
                    let now = self.contents(phase)?;
                    if now == checked || std::mem::replace(&mut has_rerun, true) {
                        return Ok(now);
                    }
                    self.seat.say(EDITED);
                }
            }
        }
    }

    /// Fills `failures` if there is something that an agent could repair.
    async fn run_gates(
        &self,
        step: &Seat,
        phase: &Phase,
        lineup: &Lineup,
        failures: &mut Vec<gates::Outcome>,
    ) -> Outcome {
        let cx = step.context();
        let under_way = GateResult {
            name: "gates".to_owned(),
            status: CheckStatus::Pending,
            detail: String::new(),
        };
        self.record(&phase.id, |record| record.gates = vec![under_way])?;
        let outcomes = gates::run(&cx).await;
        let results = outcomes.iter().flatten().map(result).collect();
        self.record(&phase.id, |record| record.gates = results)?;
        let outcomes = outcomes?;
        let headlines = Vec::from_iter(outcomes.iter().map(gates::Outcome::headline)).join("; ");
        let headlines = if outcomes.is_empty() { "the project has no gates" } else { &headlines };
        step.doing(headlines);
        self.log("gates", Some(&phase.id), None, headlines)?;
        if let Some(refused) = outcomes.iter().find(|it| it.status == Status::Skip) {
            return Err(WriteError::Incomplete(format!("the gate {}", refused.headline())));
        } else if let Some(name) = lineup.escaped(&cx, &outcomes) {
            return Err(WriteError::Incomplete(format!("a repair took the {name} gate away")));
        }
        failures.extend(outcomes.into_iter().filter(|it| it.status == Status::Fail));
        let first = failures.first().map(|failure| format!("the gate {}", failure.headline()));
        first.map_or(Ok(()), |why| Err(WriteError::Failed(why)))
    }

    async fn repair(&self, step: &Seat, phase: &Phase, failures: &[gates::Outcome]) -> Outcome {
        let (cx, plan) = (step.context(), self.plan().await?);
        let files = plan.describe(phase).files.join(", ");
        let reports = failures.iter().map(|it| {
            format!(
                "The {} gate, `{}`:\n\n{}",
                it.name,
                it.command,
                fenced("output", &format!("{}\n", it.detail))
            )
        });
        let request = format!(
            "{}\n\nThe tasks of the phase \"{}\" are done, and have changed: {files}. Now the \
             project's checks fail.\n\n{}\n\nYour task is to mend the cause, in whichever files it \
             lies, without undoing the phase or starting on a later one. If the failure has nothing \
             to do with this phase, start your last message with `BLOCKED:` and the reason.",
            tasks::shown(&plan),
            phase.title,
            Vec::from_iter(reports).join("\n\n"),
        );
        let written = Hired::editor(&cx, WORKER)?.ask(&request, None).await?;
        cx.say(&written.response);
        let patch =
            written.patch.filter(|_| tasks::declared(&written.response, "BLOCKED").is_none());
        let patch = patch.ok_or_else(|| WriteError::Incomplete(written.response.clone()))?;
        let title = format!("repair of \"{}\"", phase.title);
        self.land(&cx, &phase.id, None, Patch { title, ..patch }).await?;
        self.log("repair", Some(&phase.id), None, &written.response)
    }
}

fn result(outcome: &gates::Outcome) -> GateResult {
    let status = match outcome.status {
        Status::Pass => CheckStatus::Pass,
        Status::Fail => CheckStatus::Fail,
        Status::Skip => CheckStatus::Skip,
    };
    let detail = if outcome.status == Status::Pass { &outcome.command } else { &outcome.detail };
    let start = detail.ceil_char_boundary(detail.len().saturating_sub(DETAIL_BYTES));
    GateResult { name: outcome.name.to_owned(), status, detail: detail[start..].to_owned() }
}
