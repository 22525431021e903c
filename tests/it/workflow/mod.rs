//! Workflows, from their files to their results.

mod actions;
mod attended;
#[cfg(unix)]
mod checking;
pub mod forges;
pub mod packaged;
mod reruns;
mod running;
mod runs;

use std::process::Output;

use serde_json::Value;

use crate::support::TestRepo;

/// Gives the user a workflow named `w`, which needs no approval.
fn install(repo: &TestRepo, yaml: &str) {
    repo.write_user_file("workflows/w.yaml", yaml);
}

/// The exit code and the envelope of `w`.
#[track_caller]
fn run(repo: &TestRepo, args: &[&str]) -> (i32, Value) {
    envelope(&repo.revdeck(&[&["workflow", "run", "w", "--json"], args].concat()))
}

#[track_caller]
fn envelope(output: &Output) -> (i32, Value) {
    let parsed = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (output.status.code().unwrap(), parsed)
}

/// `a=succeeded b=skipped`
fn states(envelope: &Value) -> String {
    let nodes = envelope["nodes"].as_object().unwrap().iter();
    Vec::from_iter(nodes.map(|(id, node)| format!("{id}={}", node["status"].as_str().unwrap())))
        .join(" ")
}

/// Checks that a command fails with exit code 2, no result, and each of `words`.
#[track_caller]
fn refused(repo: &TestRepo, args: &[&str], words: &[&str]) {
    let output = repo.revdeck(args);
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
    words.iter().for_each(|word| assert!(said.contains(word), "{word:?} is not in: {said}"));
}
