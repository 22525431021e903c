//! Runs child programs, without revdeck's credentials.

use std::{ffi::OsStr, process::Command};

use crate::config::Env;

/// A command that starts in `env.cwd` and sees `env`, less model keys and forge tokens.
pub fn command(program: impl AsRef<OsStr>, env: &Env) -> Command {
    let mut command = Command::new(program);
    command.current_dir(&env.cwd).env_clear().envs(env.vars());
    command
}
