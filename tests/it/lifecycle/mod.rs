//! The verbs of a review's life, through the real binary.

mod address;
mod auto;
mod complete;
mod merge;
mod new;
mod palette;
mod publish;

use crate::{
    review::fixture::{BUGGY_LINE, CART},
    support::{
        TestRepo,
        forge::{Account, TestForge},
    },
};

/// A pull request from `topic` that puts a bug on line 2 of `cart.py`.
fn buggy_pull(forge: &TestForge) -> u64 {
    forge.push("main", &[("cart.py", CART)]);
    forge.push("topic", &[("cart.py", &format!("def total(items):\n{BUGGY_LINE}\n"))]);
    forge.open_pull("topic", "Speed up the total")
}

fn on_topic(forge: &TestForge, account: Account) -> TestRepo {
    let repo = forge.clone_as(account);
    repo.git(&["switch", "-q", "topic"]);
    repo
}

/// What a command that must fail complains of.
#[track_caller]
fn refusal(repo: &TestRepo, arguments: &[&str]) -> String {
    let ending = repo.revdeck(arguments);
    let complaint = String::from_utf8(ending.stderr).unwrap();
    assert_eq!(ending.status.code(), Some(2), "{complaint}");
    complaint
}

/// Runs a verb with `--bg`, and returns its result.
#[track_caller]
fn in_background(repo: &TestRepo, arguments: &[&str]) -> String {
    let id = repo.revdeck_ok(&[arguments, &["--bg"]].concat());
    repo.revdeck_ok(&["runs", "wait", id.trim()])
}

/// The lines of a file whose path a command has given as JSON.
fn file_of(json: &str) -> (std::path::PathBuf, String) {
    let output: serde_json::Value = serde_json::from_str(json).unwrap();
    let path = std::path::PathBuf::from(output["path"].as_str().unwrap());
    (path.clone(), std::fs::read_to_string(path).unwrap())
}
