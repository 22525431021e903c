//! `revdeck review new`, `edit`, `auto`, `address`, `publish`, `complete` and `merge`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::{Failure, runs};
use crate::{
    command::lifecycle::Verb,
    config::Env,
    git::Repo,
    model::{LifeOrder, LifeVerb, PullName, Scope, Target, Work},
    tui,
    workflow::lifecycle::local_target,
};

pub fn run(env: Env, verb: &Verb) -> Result<ExitCode, Failure> {
    let ((life, named), how) = (verb.work().map_err(Failure::new)?, verb.how());
    let current = || Target::from(Scope::Pull(PullName::Current));
    // The branch may have no pull request yet.
    let target = named.or_else(|| (!matches!(life.verb, LifeVerb::Auto(_))).then(current));
    let is_read = !how.bg
        && how.result == Default::default()
        && io::stdin().is_terminal()
        && io::stdout().is_terminal();
    let local = |base| local_target(&Repo::discover(&env)?, base).map_err(Failure::new);
    let shown = match &life {
        LifeOrder { verb: LifeVerb::New(opening), is_local: true } if is_read => {
            local(opening.base.as_deref())?
        }
        LifeOrder { verb: LifeVerb::Edit, is_local: true } if is_read => local(None)?,
        LifeOrder { verb: LifeVerb::Edit, .. } if is_read => target.unwrap_or_else(current),
        _ => {
            let is_new = matches!(life.verb, LifeVerb::New(_));
            let code = runs::start(&env, Work::Life(life), target, how)?;
            if !(is_new && is_read && code == ExitCode::SUCCESS) {
                return Ok(code);
            }
            current()
        }
    };
    tui::run(env, tui::Launch { target: shown, review: None, theme: None, keymap: None })?;
    Ok(ExitCode::SUCCESS)
}
