//! Runs child programs, without revdeck's credentials.

#[cfg(unix)]
mod guard;
mod stream;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{ffi::OsStr, path::PathBuf, process::Command};

pub use stream::{Exit, Pipe, Tail, stream};
pub use system::detach;

use crate::config::{Env, is_secret_variable};

/// A command that starts in `env.cwd` and sees `env`, less model keys and forge tokens.
pub fn command(program: impl AsRef<OsStr>, env: &Env) -> Command {
    #[cfg(windows)]
    let program = system::locate(program.as_ref(), env).unwrap_or(program.as_ref().into());
    let mut command = Command::new(program);
    let harmless = env.vars().filter(|(name, _)| !is_secret_variable(name));
    command.current_dir(&env.cwd).env_clear().envs(harmless);
    command
}

/// As [`command`], for a shell script.
pub fn shell(script: &str, env: &Env) -> Command {
    let mut shell = command("sh", env);
    shell.args(["-c", script]);
    shell
}

/// The first file of `PATH` that is this program.
pub fn on_path(program: &str, env: &Env) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
    let files = |folder: PathBuf| endings.iter().map(move |it| folder.join([program, it].concat()));
    // A stray `;` is common on Windows, and must not let a repository supply its own `git.exe`.
    let folders = std::env::split_paths(env.var("PATH")?);
    folders
        .filter(|folder| cfg!(unix) || folder.is_absolute())
        .flat_map(files)
        .find(|file| file.is_file())
}
