//! The actions that use git, or read a review.

use serde_json::{Value, json};

use super::{install, run};
use crate::engine::{changed_repo, finding, reporting, with_model};

#[test]
fn only_the_named_paths_are_committed_and_pushed() {
    let repo = changed_repo();
    let remote = repo.outside().join("remote.git");
    repo.git(&["init", "--bare", remote.to_str().unwrap()]);
    repo.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    install(&repo, "inputs: {remote: origin}\nnodes:
  note: {action: write, input: Note, writes: NOTE.md}
  stage: {action: git-add, with: {paths: src}}
  dirty: {action: has-diff, needs: [note, stage], with: {path: NOTE.md}}
  branch: {action: git-branch, needs: [dirty], if: artifacts.dirty.changed, with: {name: notes}}
  commit: {action: git-commit, needs: [branch], with: {paths: NOTE.md, message: '--amend it'}}
  push: {action: git-push, needs: [commit], with: {remote: '{{inputs.remote}}', remoteBranch: theirs}}");
    let (code, all) = run(&repo, &[]);
    assert_eq!((code, &all["artifacts"]["dirty"]["files"]), (0, &json!(["NOTE.md"])), "{all:#}");
    let pushed = repo.git(&["show", "--name-only", "--format=%H %s", "origin/theirs"]);
    let commit = all["artifacts"]["commit"]["commit"].as_str().unwrap();
    assert_eq!(pushed.trim(), format!("{commit} --amend it\n\nNOTE.md"));
    assert_eq!(repo.git(&["status", "--short"]).trim(), "M  src/store.rs");
    assert_eq!(run(&repo, &[]).1["nodes"]["push"]["status"], "skipped");

    install(&repo, "nodes: {push: {action: git-push, with: {remote: ../remote.git}}}");
    assert!(run(&repo, &[]).1["error"].as_str().unwrap().contains("no remote named"));
}

#[test]
fn a_review_feeds_a_threshold_and_a_report() {
    let mut repo = changed_repo();
    let _server = with_model(&mut repo, || reporting(finding()).finish());
    install(
        &repo,
        "output: high\nnodes:
  change: {action: change-source}
  check: {action: review, needs: [change], output: review}
  high: {action: review-threshold, needs: [check]}
  critical: {action: review-threshold, needs: [check], with: {severity: Critical}}
  report: {action: code-quality-report, needs: [high], if: artifacts.high.matched}",
    );
    let (_, all) = run(&repo, &[]);
    assert_eq!(
        [&all["output"]["matched"], &all["artifacts"]["critical"]["matched"]],
        [true, false]
    );
    let report: Value = serde_json::from_str(&repo.read("gl-code-quality-report.json")).unwrap();
    assert_eq!(report[0]["location"], json!({ "path": "src/store.rs", "lines": { "begin": 3 } }));
    assert_eq!([&report[0]["severity"], &report[0]["check_name"]], ["critical", "revdeck-quality"]);
}
