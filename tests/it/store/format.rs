//! The stored format is a promise to everyone who has records on disk.

use std::fs;

use revdeck::model::{
    Category, CoverageStatus, Lines, Origin, Place, Request, Severity, Side, State, Subject,
    ThreadId, Verification,
};
use serde_json::{Value, json};

use crate::engine::{changed_repo, driver::Driver};

const SCHEMA_1: &str = include_str!("../../../src/store/schema-1.sql");
const RECORDS_1: &str = include_str!("release-1.sql");

#[test]
fn the_first_releases_records_are_found_and_read_in_full() {
    let repo = changed_repo();
    repo.write("added.txt", "added");
    repo.git(&["remote", "add", "origin", "git@example.com:team/cache.git"]);
    let dir = repo.env().data_dir().unwrap().join("projects/cache-0a61bf0e1e802693");
    fs::create_dir_all(&dir).unwrap();
    let db = rusqlite::Connection::open(dir.join("revdeck.db")).unwrap();
    db.execute_batch(SCHEMA_1).unwrap();
    db.execute_batch(&RECORDS_1.replace("ROOT", repo.root.to_str().unwrap())).unwrap();
    let stored = |query: &str| -> Value {
        serde_json::from_str(&db.query_row(query, [], |row| row.get::<_, String>(0)).unwrap())
            .unwrap()
    };
    let mut threads =
        [1, 2].map(|id| stored(&format!("SELECT thread FROM threads WHERE id = {id}")));
    // An anchor gains its blocks when it is next found in the working tree.
    threads[0]["anchor"]["span"]["home"] =
        json!({ "address": 421759092, "landmarks": [150097731], "is_sole": true, "others": [] });
    let receipt = stored("SELECT receipt FROM receipts");

    let mut driver = Driver::open(repo.env());
    driver.settle();
    // A renamed field would be read as missing, and written back under its new name. An anchor
    // whose neighbours were hashed another way would be renewed.
    assert_eq!(Vec::from_iter(driver.threads.iter().map(|it| json!(it.thread))), threads);
    assert_eq!(json!(driver.receipt), receipt);
    assert_eq!(driver.threads[0].place, Place::Lines(Side::New, Lines::single(3)));
    let subjects = Vec::from_iter(driver.drafts.iter().map(|draft| draft.subject.clone()));
    let id = ThreadId(1);
    assert_eq!(subjects[1..], [Subject::Edit(id), Subject::Reply(id), Subject::Dismissal(id)]);
    let diff = driver.diff.clone().unwrap();
    assert_eq!(driver.marks, [diff.load(&diff.files[1]).mark_keys(&diff.files[1])[0]].into());

    driver.ok(Request::Undo);
    assert!(!repo.root.join("added.txt").exists());
    assert_eq!(driver.threads[0].thread.state, State::Accepted);
}

#[test]
fn stored_names_and_the_first_schema_do_not_change() {
    use {CoverageStatus::*, Verification::*};
    let names = json!([
        State::ALL,
        Severity::ALL,
        Category::ALL,
        [NotNeeded, Checking, Verified, Unverified],
        [Reviewed, Cached, Skipped, Failed],
        [Side::Old, Side::New],
        Origin::Import { tool: "lint".to_owned() },
    ]);
    let promised = json!([
        ["proposed", "accepted", "published", "dismissed", "dropped", "fixed", "resolved"],
        ["CRITICAL", "HIGH", "MEDIUM", "LOW"],
        ["SECURITY", "QUALITY", "STYLE", "PERFORMANCE", "DOCUMENTATION"],
        ["notneeded", "checking", "verified", "unverified"],
        ["reviewed", "cached", "skipped", "failed"],
        ["old", "new"],
        {"kind": "import", "tool": "lint"},
    ]);
    assert_eq!(names, promised);
    let schema = SCHEMA_1.split_whitespace().collect::<String>();
    assert_eq!(&blake3::hash(schema.as_bytes()).to_hex()[..16], "8b2804747f8fb5d5");
}
