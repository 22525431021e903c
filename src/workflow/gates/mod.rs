//! A project's format check, lint and tests.

mod authors;
mod consent;
mod find;

use std::{io, time::Duration};

use serde::Serialize;

pub use self::consent::claims;
use self::find::Gate;
use super::writers::{Context, WriteError};
use crate::{
    config::{Disk, FileSource},
    model::{Patch, secrets::Masker, visible, visible_line},
    process::{self, Exit, Tail},
};

/// Its texts are masked and safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub command: String,
    pub status: Status,
    /// Why it was skipped or, after the end of its output, how it failed.
    pub detail: String,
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
    let gates = find::gates(&cx.config, cx.repo.root());
    find::broken_files(cx.repo.root()).iter().for_each(|warning| cx.say(warning));
    let refusals = consent::refusals(cx, &gates).await?;
    let (masker, mut outcomes) = (cx.masker(), Vec::new());
    for (gate, refusal) in gates.iter().zip(refusals) {
        let command = visible_line(&masker.mask(&gate.command)).into_owned();
        let (status, detail) = match refusal {
            Some(why) => (Status::Skip, why.to_owned()),
            None => {
                cx.host.output(&format!("$ {command}"));
                run_one(cx, gate, &masker).await?
            }
        };
        let outcome = Outcome { name: gate.name, command, status, detail };
        cx.host.output(&outcome.headline());
        outcomes.push(outcome);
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
    /// `lint failed: cargo clippy exited with 101`.
    pub fn headline(&self) -> String {
        let Self { name, command, status, detail } = self;
        match status {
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
) -> Result<(Status, String), WriteError> {
    cx.host.doing(&format!("running the {} gate", gate.name));
    let seconds = cx.config.settings.gates.timeout_seconds;
    let mut command = process::shell(&gate.command, &cx.env_at_root());
    // Test runners that would otherwise watch for changes run once when they see `CI`.
    command.env("CI", "true").env("NO_COLOR", "1");
    let mut tail = Tail::default();
    let on_line = |_, line: &str| {
        let line = masker.mask(line);
        cx.host.output(&visible(&line));
        tail.push(&line);
    };
    let exit = process::stream(command, Duration::from_secs(seconds), &cx.cancel, on_line).await;
    let ending = match exit {
        Ok(Exit::Code(0)) => return Ok((Status::Pass, String::new())),
        Ok(Exit::Cancelled) => return Err(WriteError::Cancelled),
        Ok(exit @ Exit::TimedOut) => format!("{exit} of {seconds} s (gates.timeoutSeconds)"),
        Ok(exit) => exit.to_string(),
        Err(error) => format!("could not start: {error}"),
    };
    let detail = format!("{tail}{} {ending}", visible_line(&gate.command));
    Ok((Status::Fail, visible(&masker.mask(&detail)).into_owned()))
}
