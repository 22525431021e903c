//! A project's format check, lint and tests.

mod authors;
mod complaints;
mod consent;
mod find;
mod rewrites;

use std::{io, time::Duration};

use serde::Serialize;

pub use self::{complaints::Complaints, consent::claims};
use self::{find::Gate, rewrites::Uncommitted};
use super::writers::{Context, WriteError};
use crate::{
    config::{Disk, FileSource},
    model::{Patch, secrets::Masker, visible, visible_line},
    process::{self, Exit, Tail},
};

/// Its texts are masked and safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub name: &'static str,
    pub command: String,
    pub status: Status,
    /// Why it was skipped or, after the end of its output, how it failed.
    pub detail: String,
    /// It failed before a fix too, and has nothing new to complain of.
    pub failed_before: bool,
    #[serde(skip)]
    pub complaints: Complaints,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
}

/// The gates as they were defined at one moment.
pub struct Lineup(Vec<Gate>);

/// The working tree as it was before a patch.
struct Unpatched<'a>(Disk, &'a Patch);

/// Runs every gate that the project has, so that one round of fixing can answer them all.
pub async fn run(cx: &Context) -> Result<Vec<Outcome>, WriteError> {
    find::broken_files(cx.repo.root()).iter().for_each(|warning| cx.say(warning));
    run_all(cx, true).await
}

/// As [`run`], beside other work: nothing is logged.
pub(super) async fn run_unseen(cx: &Context) -> Result<Vec<Outcome>, WriteError> {
    run_all(cx, false).await
}

async fn run_all(cx: &Context, is_shown: bool) -> Result<Vec<Outcome>, WriteError> {
    let gates = find::gates(&cx.config, cx.repo.root());
    let refusals = consent::refusals(cx, &gates).await?;
    let (masker, mut outcomes) = (cx.masker(), Vec::new());
    let before = refusals.contains(&None).then(|| Uncommitted::now(&cx.repo)).flatten();
    for (gate, refusal) in gates.iter().zip(refusals) {
        let mut outcome = Outcome {
            name: gate.name,
            command: visible_line(&masker.mask(&gate.command)).into_owned(),
            status: Status::Skip,
            detail: refusal.unwrap_or_default().to_owned(),
            failed_before: false,
            complaints: Complaints::default(),
        };
        if refusal.is_none() {
            if is_shown {
                cx.host.output(&format!("$ {}", outcome.command));
                cx.host.doing(&format!("running the {} gate", gate.name));
            }
            run_one(cx, gate, &masker, is_shown, &mut outcome).await?;
        }
        if is_shown {
            cx.host.output(&outcome.headline());
        }
        outcomes.push(outcome);
    }
    let changed =
        before.and_then(|before| Some(Uncommitted::now(&cx.repo)?.changed_since(&before)));
    if let Some(paths) = changed.filter(|paths| !paths.is_empty()) {
        let paths = paths.join(", ");
        cx.say(&format!("changed while the gates ran, which `undo` does not take back: {paths}"));
    }
    Ok(outcomes)
}

impl Lineup {
    pub fn now(cx: &Context) -> Self {
        Self(find::gates(&cx.config, cx.repo.root()))
    }

    /// As they were before `patch`, which is in the files.
    pub fn before(cx: &Context, patch: &Patch) -> Self {
        Self(find::gates_in(&cx.config, &Unpatched(Disk::new(cx.repo.root()), patch)))
    }

    /// A gate that has since been removed, or redefined and then not run.
    pub fn escaped(&self, cx: &Context, outcomes: &[Outcome]) -> Option<&'static str> {
        let now = Self::now(cx);
        let mut changed = self.0.iter().filter(|gate| !now.0.contains(gate)).map(|gate| gate.name);
        changed.find(|name| outcomes.iter().all(|it| it.name != *name || it.status == Status::Skip))
    }
}

impl FileSource for Unpatched<'_> {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let edit = self.1.edits.iter().find(|edit| edit.path.to_text() == path);
        edit.map_or_else(|| self.0.read(path), |edit| Ok(edit.before.clone()))
    }

    fn list(&self, dir: &str) -> Vec<String> {
        let deleted = self.1.edits.iter().filter(|edit| edit.after.is_none());
        let deleted = deleted.map(|edit| edit.path.to_text().into_owned());
        let mut paths = self.0.list(dir);
        paths.extend(deleted.filter(|path| path.starts_with(&format!("{dir}/"))));
        paths
    }
}

impl Outcome {
    /// Whether it fails, and the fix may be to blame.
    pub fn blocks(&self) -> bool {
        self.status == Status::Fail && !self.failed_before
    }

    pub(super) fn was_declined(&self) -> bool {
        self.status == Status::Skip && self.detail == consent::DECLINED
    }

    /// `lint failed: cargo clippy exited with 101`.
    pub fn headline(&self) -> String {
        let Self { name, command, status, detail, failed_before, .. } = self;
        match status {
            Status::Fail if *failed_before => format!("{name} fails as it did before: {command}"),
            Status::Pass => format!("{name} passed: {command}"),
            Status::Fail => format!("{name} failed: {}", detail.lines().last().unwrap_or(command)),
            Status::Skip => format!("{name} was not run: {detail}"),
        }
    }
}

async fn run_one(
    cx: &Context,
    gate: &Gate,
    masker: &Masker,
    is_shown: bool,
    outcome: &mut Outcome,
) -> Result<(), WriteError> {
    let seconds = cx.config.settings.gates.timeout_seconds;
    let mut command = process::shell(&gate.command, &cx.env_at_root());
    // Test runners that would otherwise watch for changes run once when they see `CI`.
    command.env("CI", "true").env("NO_COLOR", "1");
    let mut tail = Tail::default();
    let on_line = |_, line: &str| {
        outcome.complaints.hear(line);
        let line = masker.mask(line);
        if is_shown {
            cx.host.output(&visible(&line));
        }
        tail.push(&line);
    };
    let exit = process::stream(command, Duration::from_secs(seconds), &cx.cancel, on_line).await;
    let ending = match exit {
        Ok(Exit::Code(0)) => {
            outcome.status = Status::Pass;
            return Ok(());
        }
        Ok(Exit::Cancelled) => return Err(WriteError::Cancelled),
        Ok(exit @ Exit::TimedOut) => format!("{exit} of {seconds} s (gates.timeoutSeconds)"),
        Ok(exit) => exit.to_string(),
        Err(error) => format!("could not start: {error}"),
    };
    let detail = format!("{tail}{} {ending}", visible_line(&gate.command));
    if !outcome.complaints.is_silent() {
        outcome.complaints.add(&ending);
    }
    (outcome.status, outcome.detail) = (Status::Fail, visible(&masker.mask(&detail)).into_owned());
    Ok(())
}
