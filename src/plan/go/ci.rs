//! Watches the checks of the commits that have been pushed.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Go, Outcome};
use crate::{
    config::PlanSettings,
    forge::{self, Forge, ForgeError},
    model::{
        Check, CheckState,
        plan::{CheckStatus, CiWatch},
    },
    plan::state::PhaseRecord,
    report::counted,
    workflow::{
        Seat,
        writers::{Host, WriteError},
    },
};

const SHORTEST_POLL: Duration = Duration::from_millis(10);
/// A forge may not know a commit in the moment after its push.
const MAX_REFUSALS: u32 = 3;

type Verdict = (CheckStatus, String);

/// Makes a verdict of what the forge says, poll after poll.
struct Watch<'a> {
    settings: &'a PlanSettings,
    started: Instant,
    /// The checks as they last were, sorted, and since when they have been so.
    seen: Option<(Vec<(String, CheckState)>, Instant)>,
    refusals: u32,
}

pub fn pending(commit: &str) -> CiWatch {
    CiWatch { commit: commit.to_owned(), status: CheckStatus::Pending, detail: String::new() }
}

pub fn is_pending(record: &PhaseRecord) -> bool {
    record.ci.as_ref().is_some_and(|watch| watch.status == CheckStatus::Pending)
}

impl Go<'_> {
    /// Returns when every watch has passed or been skipped.
    pub(super) async fn watch_ci(&self) -> Outcome {
        let plan = self.folder.read()?;
        for record in plan.state.phases.iter().filter(|record| is_pending(record)) {
            let Some(CiWatch { commit, .. }) = &record.ci else { continue };
            let after = self.frontier().clone();
            let step = self.seat.add_step(&format!("ci {commit:.8}"), "the forge's checks", &after);
            let watching = self.follow(&step, &plan.document.branch, commit);
            let watching = async {
                self.cx.cancel.run_until_cancelled(watching).await.ok_or(WriteError::Cancelled)?
            };
            step.during(watching).await?;
        }
        Ok(())
    }

    async fn follow(&self, step: &Seat, branch: &str, commit: &str) -> Outcome {
        let (status, detail) = self.verdict(step, branch, commit).await?;
        self.show_watch(step, commit, status, &detail)?;
        let word = match status {
            CheckStatus::Fail => "failed",
            CheckStatus::Skip => "was skipped",
            CheckStatus::Pass | CheckStatus::Pending => "passed",
        };
        let message = format!("CI {word} on {commit:.8}: {detail}");
        self.log("ci", None, None, &message)?;
        match status {
            CheckStatus::Fail => Err(WriteError::Incomplete(format!(
                "{message}. Run the job again or commit a fix, then `plan go`"
            ))),
            _ => Ok(()),
        }
    }

    async fn verdict(&self, step: &Seat, branch: &str, commit: &str) -> Outcome<Verdict> {
        let (config, remote) = (&self.cx.config, self.remote(branch).await?.unwrap_or_default());
        let url = step.git(&["remote", "get-url", "--push", "--", &remote]).await?;
        let forge = match forge::repository(config, &[url]) {
            Ok(hosted) => forge::connect(config, &hosted).await,
            Err(_) => return Ok((CheckStatus::Skip, format!("{remote} is on no known forge"))),
        };
        match forge {
            Ok(forge) => self.poll(step, &*forge, commit).await,
            Err(error) => Ok((CheckStatus::Fail, unreadable(&error))),
        }
    }

    async fn poll(&self, step: &Seat, forge: &dyn Forge, commit: &str) -> Outcome<Verdict> {
        let settings = &self.cx.config.settings.plan;
        let mut watch = Watch { settings, started: Instant::now(), seen: None, refusals: 0 };
        let mut shown = String::new();
        step.say(&format!("watching the checks of {commit}"));
        loop {
            match watch.judge(forge.checks(commit).await) {
                (CheckStatus::Pending, detail) if detail == shown => {}
                (status @ CheckStatus::Pending, detail) => {
                    self.show_watch(step, commit, status, &detail)?;
                    shown = detail;
                }
                verdict => return Ok(verdict),
            }
            sleep(seconds(settings.ci_poll_seconds).max(SHORTEST_POLL)).await;
        }
    }

    /// The phase is found by its commit, since it may have been renamed.
    fn show_watch(&self, step: &Seat, commit: &str, status: CheckStatus, detail: &str) -> Outcome {
        step.doing(detail);
        let detail = self.cx.masker().mask(detail).into_owned();
        Ok(self.folder.change(|plan| {
            let watches = plan.state.phases.iter_mut().filter_map(|record| record.ci.as_mut());
            for watch in watches.filter(|watch| watch.commit == commit) {
                (watch.status, watch.detail) = (status, detail.clone());
            }
            Ok(())
        })?)
    }
}

impl Watch<'_> {
    fn judge(&mut self, answer: forge::Result<Vec<Check>>) -> Verdict {
        let timeout = seconds(self.settings.ci_timeout_seconds);
        let (status, detail) = match answer {
            Ok(checks) => self.judge_checks(checks, timeout),
            Err(error @ (ForgeError::Unreachable(_) | ForgeError::RateLimited(_))) => {
                (CheckStatus::Pending, error.to_string())
            }
            Err(error) => {
                self.refusals += 1;
                let is_final = self.refusals >= MAX_REFUSALS;
                let status = if is_final { CheckStatus::Fail } else { CheckStatus::Pending };
                (status, unreadable(&error))
            }
        };
        if status == CheckStatus::Pending && self.started.elapsed() >= timeout {
            let limit = self.settings.ci_timeout_seconds;
            return (
                CheckStatus::Fail,
                format!("{detail} after {limit} s (plan.ciTimeoutSeconds)"),
            );
        }
        (status, detail)
    }

    fn judge_checks(&mut self, checks: Vec<Check>, timeout: Duration) -> Verdict {
        self.refusals = 0;
        let listed = |state| {
            let named = checks.iter().filter(|check| check.state == state).map(|check| {
                let url = check.url.as_ref().filter(|_| state == CheckState::Failed);
                url.map_or(check.name.clone(), |url| format!("{} ({url})", check.name))
            });
            Vec::from_iter(named).join(", ")
        };
        let mut now = Vec::from_iter(checks.iter().map(|check| (check.name.clone(), check.state)));
        now.sort();
        let had_any = self.seen.as_ref().is_some_and(|(seen, _)| !seen.is_empty());
        let since = self.seen.take().filter(|(seen, _)| *seen == now).map(|(_, since)| since);
        self.seen = Some((now, since.unwrap_or_else(Instant::now)));
        let settle = seconds(self.settings.ci_settle_seconds).min(timeout / 2);
        let patience = seconds(self.settings.ci_start_seconds).min(timeout);
        match checks.iter().map(|check| check.state).max() {
            None if !had_any && self.started.elapsed() >= patience => {
                (CheckStatus::Skip, "no check appeared".to_owned())
            }
            None => (CheckStatus::Pending, "waiting for a check to start".to_owned()),
            Some(CheckState::Failed) => (CheckStatus::Fail, listed(CheckState::Failed)),
            Some(CheckState::Running) => {
                (CheckStatus::Pending, format!("waiting for {}", listed(CheckState::Running)))
            }
            Some(_) if since.is_none_or(|since| since.elapsed() < settle) => {
                (CheckStatus::Pending, "green so far; waiting for any late check".to_owned())
            }
            Some(CheckState::Skipped) => (CheckStatus::Skip, "every check was skipped".to_owned()),
            Some(CheckState::Passed) => (CheckStatus::Pass, counted(checks.len(), "check")),
        }
    }
}

fn unreadable(error: &ForgeError) -> String {
    format!("its checks cannot be read: {error}")
}

fn seconds(setting: f64) -> Duration {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    Duration::try_from_secs_f64(setting.clamp(0.0, YEAR)).unwrap_or_default()
}
