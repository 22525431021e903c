//! What the machine can do to revdeck: kills, crowds, bad disks and input without end.

mod crowd;
mod disks;
mod killer;
mod kills;
mod limits;

use std::process::Command;

use serde_json::Value;

use crate::support::TestRepo;

/// The real binary, started by a shell that has run `setup`.
fn after(setup: &str, repo: &TestRepo, args: &[&str]) -> Command {
    let mut shell = repo.command("sh");
    shell.args(["-c", &format!("{setup}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_revdeck")]);
    shell.args(args);
    shell
}

/// One field of every thread, sorted.
fn listed(repo: &TestRepo, field: &str) -> Vec<String> {
    let json = repo.revdeck_ok(&["comments", "list", "--all", "--json"]);
    let threads: Vec<Value> = serde_json::from_str(&json).unwrap();
    let mut values = Vec::from_iter(threads.iter().map(|it| it[field].as_str().unwrap().into()));
    values.sort();
    values
}

#[track_caller]
fn assert_sound(repo: &TestRepo) {
    let db = rusqlite::Connection::open(crate::engine::database(repo)).unwrap();
    let found = db.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0));
    assert_eq!(found.unwrap(), "ok");
}
