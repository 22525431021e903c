//! Many processes on one store.

use std::{fs, sync::Barrier, thread};

use serde_json::Value;

use super::{assert_sound, listed};
use crate::{
    engine::{changed_repo, finding, reporting, with_model},
    review::fixture::assert_has,
    support::model_server::{Answer, ModelServer},
};

const CROWD: usize = 8;

#[test]
fn eight_processes_create_or_upgrade_one_store_and_lose_no_write() {
    for is_old in [false, true] {
        let mut repo = changed_repo();
        let _model = with_model(&mut repo, || reporting(finding()).finish());
        repo.write_user_file("workflows/w.yaml", "nodes: {a: {run: [git, status]}}");
        repo.git(&["remote", "add", "origin", "git@example.com:team/cache.git"]);
        if is_old {
            let dir = repo.env().data_dir().unwrap().join("projects/cache-0a61bf0e1e802693");
            fs::create_dir_all(&dir).unwrap();
            let db = rusqlite::Connection::open(dir.join("revdeck.db")).unwrap();
            db.execute_batch(include_str!("../../../src/store/schema-1.sql")).unwrap();
            db.pragma_update(None, "user_version", 1).unwrap();
        }
        let (start, repo) = (&Barrier::new(CROWD), &repo);
        thread::scope(|scope| {
            for number in 0..CROWD {
                scope.spawn(move || {
                    let comment = ["comments", "add", "src/store.rs:1", &number.to_string()];
                    let mut jobs =
                        [&comment[..], &["review"], &["workflow", "run", "w"], &["stats"]];
                    jobs.rotate_left(number % 4);
                    start.wait();
                    for job in jobs {
                        let output = repo.revdeck(job);
                        let said = String::from_utf8_lossy(&output.stderr);
                        assert!(output.status.success() && !said.contains("records"), "{said}");
                    }
                });
            }
        });

        let bodies = listed(repo, "body");
        assert_eq!((bodies[..CROWD].concat().as_str(), bodies.len()), ("01234567", CROWD + 1));
        assert_eq!(repo.revdeck_ok(&["runs"]).matches("succeeded").count(), CROWD);
        let stats: Value = serde_json::from_str(&repo.revdeck_ok(&["stats", "--json"])).unwrap();
        assert_eq!([&stats["totals"]["runs"], &stats["totals"]["findings"]], [CROWD, 1]);
        assert_sound(repo);
    }
}

#[test]
fn a_thread_that_one_run_is_fixing_costs_another_nothing() {
    let mut repo = changed_repo();
    let model = ModelServer::with(|_| Answer::new().hold().text("I see nothing to change."));
    model.connect(&mut repo);
    let add = |place| repo.revdeck_ok(&["comments", "add", place, "Mend it."]).trim().to_owned();
    let (first, second) = (add("src/store.rs:3"), add("src/store.rs:1"));
    repo.revdeck_ok(&["fix", &first, "--bg"]);
    model.wait_for_holds(1);

    repo.revdeck_ok(&["fix", &first, "--bg"]);
    let refused = repo.revdeck(&["runs", "wait", "2"]);
    assert_has(String::from_utf8(refused.stdout).unwrap(), "run 1 is already fixing it");
    assert_eq!((refused.status.code(), model.requests().len()), (Some(1), 1));
    assert_has(repo.revdeck_ok(&["runs", "show", "2"]), "Run 2 (fix) unresolved");

    repo.revdeck_ok(&["fix", &second, "--bg"]);
    model.wait_for_holds(2);
    for run in ["1", "3"] {
        repo.revdeck_ok(&["runs", "cancel", run]);
    }
    model.release();
    repo.revdeck(&["fix", &first]);
    assert_eq!(model.requests().len(), 3);
}
