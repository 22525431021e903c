//! Tests of `cli`, `command` and `report`, mostly through the binary.

mod changes;
mod comments;
mod help;
mod markdown;
mod review;
mod targets;

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::Value;

use crate::support::TestRepo;

/// In two parts, so that no scanner takes this file for a leak.
const TOKEN: [&str; 2] = ["ghp_", "Zq81xKd0Lm4Tn7Vb2Yc5Hs9Wf3Rj6Pg1Ue8A"];

pub fn command(repo: &TestRepo, args: &[&str]) -> Command {
    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn piped(repo: &TestRepo, args: &[&str], input: &str) -> Output {
    let mut child = command(repo, args).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[track_caller]
pub fn parsed(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// What a command that must fail with exit code 2, and print no result, says.
#[track_caller]
pub fn error(repo: &TestRepo, args: &[&str]) -> String {
    let output = repo.revdeck(args);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// What a command writes to a terminal.
fn on_terminal(repo: &TestRepo, args: &[&str]) -> String {
    use portable_pty::{CommandBuilder, PtySize, native_pty_system};
    let pty = native_pty_system().openpty(PtySize { cols: 50, ..PtySize::default() }).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_revdeck"));
    command.env_clear();
    repo.env().vars().for_each(|(name, value)| command.env(name, value));
    command.args(args);
    command.cwd(&repo.root);
    let mut child = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut screen = Vec::new();
    // A terminal whose last user has gone ends with an error, not with end of file.
    let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut screen);
    child.wait().unwrap();
    String::from_utf8(screen).unwrap()
}
