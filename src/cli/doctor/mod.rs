//! `revdeck doctor`: one line for each thing checked, which says what to do if it is not in order.

mod forge;
mod model;

use std::{process::ExitCode, sync::Arc};

use super::{Failure, output::Output};
use crate::{
    command::doctor::Args,
    config::{Config, Env, Ui},
    engine::{check_records, load_config},
    git::Repo,
    model::{ForgeKind, visible_line},
    net, process, review,
    tui::{Keymap, Theme},
};

struct Check {
    state: State,
    subject: &'static str,
    detail: String,
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Ok,
    /// Optional, or working but not as the user may think.
    Note,
    /// Only the built-in checks can review.
    Missing,
    Failed,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let mut output = Output::open(&env, None)?;
    let mut worst = State::Ok;
    // Each line is shown at once, since the next may wait for a network.
    let mut show = |check: Check| {
        worst = worst.max(check.state);
        let (state, detail) = (check.state.label(), visible_line(&check.detail));
        output.write(format!("{state:<8}{:<13}{detail}\n", check.subject))
    };

    show(git(&env))?;
    show(match Repo::discover(&env) {
        Ok(repo) => State::Ok.of("repository", repo.root().display()),
        Err(error) => State::Note.of("repository", error),
    })?;
    if let Err(failure) = check_records(&env) {
        show(State::Failed.of("records", failure))?;
    }
    match Ui::load(&env).map_err(Failure::from).and_then(|ui| Ok((ui, load_config(&env)?))) {
        Ok((ui, config)) => {
            settings(&config).into_iter().try_for_each(&mut show)?;
            let theme = Theme::load(&env, ui.theme.as_deref()).err();
            let keymap = Keymap::load(&env, ui.keymap.as_deref()).err();
            theme
                .iter()
                .chain(&keymap)
                .try_for_each(|why| show(State::Failed.of("cockpit", why)))?;
            let runtime = net::runtime()?;
            show(model::keys(&config))?;
            runtime
                .block_on(model::check(&config, args.ask_model))
                .into_iter()
                .try_for_each(&mut show)?;
            reviewers(&config).into_iter().try_for_each(&mut show)?;
            for kind in [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea] {
                show(runtime.block_on(forge::check(kind, &config, args.offline)))?;
            }
        }
        Err(error) => show(State::Failed.of("settings", error))?,
    }
    show(multiplexer(&env))?;

    Ok(ExitCode::from(match worst {
        State::Ok | State::Note => 0,
        State::Failed => 2,
        State::Missing => 3,
    }))
}

impl State {
    fn of(self, subject: &'static str, detail: impl ToString) -> Check {
        Check { state: self, subject, detail: detail.to_string() }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Missing => "missing",
            Self::Failed => "FAILED",
        }
    }
}

fn git(env: &Env) -> Check {
    match process::command("git", env).arg("--version").output() {
        Ok(output) if output.status.success() => {
            State::Ok.of("git", String::from_utf8_lossy(&output.stdout).trim())
        }
        _ => {
            State::Failed.of("git", "`git --version` does not run; install git and put it on PATH")
        }
    }
}

fn settings(config: &Config) -> Vec<Check> {
    let read = match &config.files[..] {
        [] => "the defaults; `revdeck init` writes a file to start from".to_owned(),
        files => files.join(", "),
    };
    let warnings = config.warnings.iter().map(|warning| State::Note.of("settings", warning));
    let approved = config.claims.iter().filter(|claim| claim.approved);
    let approved =
        approved.map(|claim| State::Ok.of("trust", format!("{} is approved", claim.file)));
    [State::Ok.of("settings", read)].into_iter().chain(warnings).chain(approved).collect()
}

fn reviewers(config: &Config) -> Vec<Check> {
    match review::rehearse(Arc::new(config.clone())) {
        Ok((ids, warnings)) => {
            let notes = warnings.into_iter().map(|warning| State::Note.of("reviewers", warning));
            [State::Ok.of("reviewers", ids.join(", "))].into_iter().chain(notes).collect()
        }
        Err(error) => vec![State::Failed.of("reviewers", error)],
    }
}

fn multiplexer(env: &Env) -> Check {
    match super::open::multiplexer_around(env) {
        Some(name) => State::Ok.of("multiplexer", name),
        None => State::Note.of(
            "multiplexer",
            "none; in tmux, zellij or screen the cockpit can sit beside your editor",
        ),
    }
}
