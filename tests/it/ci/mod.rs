//! The reports for CI systems, and the pipelines that `init --ci` writes.

#[cfg(unix)]
mod actions;
#[cfg(unix)]
mod expression;
#[cfg(unix)]
mod gitlab;
mod init;
#[cfg(unix)]
mod project;
mod reports;

use std::process::{Command, Output};

/// Runs a program that must find no fault.
#[track_caller]
fn passes(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", printed(&output));
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}
