//! Carries a run out: on threads of its own, or in a process of its own.

use std::{
    process::{Command, Stdio},
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use jiff::Timestamp;

use super::Desk;
use crate::{
    config::{Config, Env},
    engine::{
        Message,
        aside::on_own_runtime,
        failure::{Failure, Result, guarded},
        review::cache_in,
    },
    model::{RunId, RunState},
    process,
    store::Lock,
    workflow::{self, Plan, Setting},
};

/// How often a front end hears of a run, and the store is asked whether it should stop.
const BEAT: Duration = Duration::from_millis(50);
/// The store hears of it at one beat in this many.
const BEATS_TO_A_SAVE: u32 = 4;

/// The worker gets [`Message::RunEnded`] once the run is stored and `lock` is let go.
pub fn on_a_thread(plan: Plan, config: Arc<Config>, desk: Desk, lock: Lock) -> Result<()> {
    let desk = Arc::new(desk);
    let (repo, cancel) = (desk.repo.clone(), desk.cancel.clone());
    let (is_outside, cache) = (desk.is_outside, cache_in(&desk.store)?);
    let setting = Setting { config, repo, is_outside, cancel, cache, site: desk.clone() };
    desk.show();
    thread::Builder::new().name("run".to_owned()).spawn(move || {
        let (running, ended) = mpsc::channel::<()>();
        let ending = thread::scope(|scope| {
            let desk = &desk;
            scope.spawn(move || {
                for beat in
                    (1..).take_while(|_| ended.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout))
                {
                    desk.show();
                    if beat % BEATS_TO_A_SAVE == 0 {
                        desk.record(false);
                    }
                    if desk.store.is_run_cancelled(desk.id).unwrap_or(false) {
                        desk.cancel.cancel();
                    }
                }
            });
            let _running = running;
            guarded(|| on_own_runtime(workflow::execute(plan, desk.ledger.clone(), setting)))
        });
        if let Err(failure) = ending {
            desk.ledger.change_run(|run| {
                (run.state, run.ended) = (RunState::Failed, Some(Timestamp::now()));
                run.error = Some(failure.to_string());
            });
        }
        desk.record(true);
        drop(lock);
        let _ = desk.worker.send(Message::RunEnded(Box::new(desk.ledger.run())));
    })?;
    Ok(())
}

/// Starts revdeck again, outside the terminal's session. Its standard input is the run's lock, so
/// the run is never without one, and the system lets go of it if the process dies.
pub fn in_the_background(id: RunId, env: &Env, lock: Lock) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["runs", "take-over", &id.to_string()]).current_dir(&env.cwd);
    command.env_clear().envs(env.vars()).stdout(Stdio::null()).stderr(Stdio::null());
    command.stdin(lock.into_file().map_or_else(Stdio::null, Stdio::from));
    process::detach(&mut command);
    let mut child = (command.spawn())
        .map_err(|error| Failure::new(format!("cannot start a process for the run: {error}")))?;
    // A cockpit may stay open for days, and must not collect dead children.
    thread::spawn(move || child.wait());
    Ok(())
}
