//! A rerun keeps what is still good, and only that.

use super::{envelope, install, refused, run};
use crate::{
    engine::changed_repo,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

/// Fails until the tag `go` exists, after it has paid for a summary and done `then`.
fn failing_after(then: &str) -> (TestRepo, ModelServer) {
    let (mut repo, server) = (changed_repo(), ModelServer::with(|_| Answer::new().text("Words")));
    server.connect(&mut repo);
    let yaml = format!(
        "nodes:
  diff: {{action: git-diff}}
  paid: {{agent: task/change-summarizer, needs: [diff], input: '{{{{artifacts.diff}}}}'}}
  then: {{needs: [paid], {then}}}
  last: {{run: [git, rev-parse, --verify, go], needs: [then]}}"
    );
    install(&repo, &yaml);
    assert_eq!(run(&repo, &[]).0, 2);
    repo.git(&["tag", "go"]);
    (repo, server)
}

/// The nodes that the rerun of the first run kept.
fn kept(repo: &TestRepo) -> String {
    repo.revdeck_ok(&["runs", "rerun", "1", "--bg"]);
    let (code, all) = envelope(&repo.revdeck(&["runs", "wait", "2", "--json"]));
    assert_eq!(code, 0, "{all:#}");
    let nodes = all["nodes"].as_object().unwrap().iter().filter(|(_, it)| it["reused"] == true);
    Vec::from_iter(nodes.map(|(id, _)| id.as_str())).join(" ")
}

#[test]
fn the_runs_own_edits_cost_nothing_and_yours_are_read_again() {
    let write = "action: write, input: '{{artifacts.paid}}', writes: NOTES.md";
    let (repo, server) = failing_after(write);
    assert_eq!((kept(&repo).as_str(), server.requests().len()), ("diff paid then", 1));

    let (repo, server) = failing_after(write);
    repo.write("src/store.rs", "// typed since\n");
    assert_eq!(kept(&repo), "");
    assert!(server.requests()[1].text().contains("typed since"));
}

#[test]
fn an_edit_that_the_diff_does_not_show_costs_nothing() {
    let (repo, server) = failing_after("run: [git, version]");
    repo.write("other.txt", "staged\n");
    repo.git(&["add", "other.txt"]);
    assert_eq!((kept(&repo).as_str(), server.requests().len()), ("paid then", 1));
}

#[test]
fn what_led_to_a_commit_stands() {
    let (repo, _server) = failing_after("action: git-commit, with: {message: Done, paths: .}");
    repo.write("src/store.rs", "// typed since\n");
    assert_eq!(kept(&repo), "diff paid then");
    assert_eq!(repo.git(&["status", "--short"]).trim(), "M src/store.rs");
}

#[test]
fn only_the_latest_of_a_chain_of_reruns_can_be_rerun() {
    let (repo, _server) = failing_after("run: [git, version]");
    repo.git(&["tag", "-d", "go"]);
    assert_eq!(repo.revdeck(&["runs", "rerun", "1"]).status.code(), Some(2));
    refused(&repo, &["runs", "rerun", "1"], &["by run 2; rerun that one"]);
    repo.git(&["tag", "go"]);
    repo.revdeck_ok(&["runs", "rerun", "2"]);
    refused(&repo, &["runs", "rerun", "1"], &["by run 3, which succeeded"]);
}
