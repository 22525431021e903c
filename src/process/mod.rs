//! Runs child programs, without revdeck's credentials.

use std::{ffi::OsStr, process::Command};

use crate::config::{Env, is_secret_variable};

/// A command that starts in `env.cwd` and sees `env`, less model keys and forge tokens.
pub fn command(program: impl AsRef<OsStr>, env: &Env) -> Command {
    let mut command = Command::new(program);
    let harmless = env.vars().filter(|(name, _)| !is_secret_variable(name));
    command.current_dir(&env.cwd).env_clear().envs(harmless);
    command
}
