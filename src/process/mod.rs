//! Runs child programs, without revdeck's credentials.

#[cfg(unix)]
mod guard;
mod stream;

use std::{ffi::OsStr, process::Command};

pub use stream::{Exit, Pipe, Tail, stream};

use crate::config::{Env, is_secret_variable};

/// A command that starts in `env.cwd` and sees `env`, less model keys and forge tokens.
pub fn command(program: impl AsRef<OsStr>, env: &Env) -> Command {
    let mut command = Command::new(program);
    let harmless = env.vars().filter(|(name, _)| !is_secret_variable(name));
    command.current_dir(&env.cwd).env_clear().envs(harmless);
    command
}

/// As [`command`], for a line of the system's shell.
pub fn shell(script: &str, env: &Env) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut shell = command(program, env);
    shell.args([flag, script]);
    shell
}
