//! The packaged workflows and the verbs, through the binary.

use serde_json::{Value, json};

use super::{envelope, refused, states};
use crate::{
    engine::{AFTER, changed_repo, finding, reporting},
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

const CHANGELOG: &str = "# Changelog\n\n## Unreleased\n\n- Old entry\n";
pub const BUG: &str = "expires_at > now";
pub const MENDED: &str = "expires_at <= now";

/// A repository with a bug, and a model that plays every agent.
pub fn project() -> (TestRepo, ModelServer) {
    let mut repo = changed_repo();
    repo.write("CHANGELOG.md", CHANGELOG);
    repo.git(&["add", "CHANGELOG.md"]);
    repo.git(&["commit", "-m", "Start a changelog"]);
    let server = cast(&mut repo);
    (repo, server)
}

pub fn cast(repo: &mut TestRepo) -> ModelServer {
    let server = ModelServer::with(|request| {
        let (text, has) = (request.text(), |tool| request.tools().contains(&tool));
        let edit = |path, old: &str, new: &str| {
            Answer::new()
                .call("edit", json!({ "path": path, "old_string": old, "new_string": new }))
        };
        match () {
            _ if has("report_finding") && text.contains(MENDED) => Answer::new().finish(),
            _ if has("report_finding") => reporting(finding()).finish(),
            _ if has("fix_verdict") => {
                let verdict = |n| json!({ "number": n, "verdict": "fixed", "reason": "Right" });
                let numbers = 1..=request.entry_count();
                numbers.fold(Answer::new(), |it, n| it.call("fix_verdict", verdict(n))).finish()
            }
            _ if has("describe") => {
                let words = json!({ "type": "feature", "title": "Evict entries", "summary": ["It evicts"], "walkthrough": [] });
                Answer::new().call("describe", words).finish()
            }
            _ if !has("edit") => Answer::error(400, "no verifier here"),
            _ if !request.tool_results().is_empty() => Answer::new().text("Done."),
            _ if text.contains("Edit no other file") => Answer::new()
                .call("write", json!({ "path": "AGENTS.md", "content": "Run the tests.\n" })),
            _ if text.contains("Live entries are evicted") => edit("src/store.rs", BUG, MENDED),
            _ if text.contains("version 1.1.0") => {
                edit("CHANGELOG.md", "- Old entry\n", "- Old entry\n\n## v1.1.0\n\n- Eviction\n")
            }
            _ => edit("CHANGELOG.md", "- Old entry\n", "- Old entry\n- Eviction\n"),
        }
    });
    server.connect(repo);
    server
}

#[track_caller]
fn run(repo: &TestRepo, args: &[&str]) -> Value {
    let (code, all) = envelope(&repo.revdeck(&[&["workflow", "run", "--json"], args].concat()));
    assert_eq!(code, 0, "{all:#}");
    all
}

fn state(repo: &TestRepo) -> Value {
    let threads: Value =
        serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json"])).unwrap();
    assert_eq!(threads.as_array().unwrap().len(), 1, "{threads:#}");
    threads[0]["state"].clone()
}

#[test]
fn local_review_and_local_staged_review_each_take_their_half() {
    let (repo, _server) = project();
    let found = |name| run(&repo, &[name])["output"]["summary"]["issuesFound"].clone();
    assert_eq!([found("local-review"), found("local-staged-review")], [1, 0]);
    repo.git(&["add", "."]);
    assert_eq!([found("local-review"), found("local-staged-review")], [0, 1]);
    assert_eq!(state(&repo), "proposed");
    let text = repo.revdeck_ok(&["workflow", "run", "local-staged-review"]);
    assert!(text.contains("HIGH  src/store.rs:3  Live entries are evicted"), "{text}");
}

#[test]
fn a_review_without_a_model_is_incomplete_and_still_reported() {
    let (code, all) =
        envelope(&changed_repo().revdeck(&["workflow", "run", "local-review", "--json"]));
    assert_eq!(
        (code, &all["status"], &all["output"]["complete"]),
        (3, &json!("incomplete"), &json!(false))
    );
}

#[test]
fn local_changelog_update_adds_once() {
    let (repo, _server) = project();
    for _ in 0..2 {
        run(&repo, &["local-changelog-update"]);
        assert_eq!(repo.read("CHANGELOG.md"), format!("{CHANGELOG}- Eviction\n"));
    }
}

#[test]
fn tag_changelog_update_starts_at_the_last_stable_tag() {
    let (repo, _server) = project();
    repo.git(&["tag", "v1.0.0"]);
    repo.commit("Evict");
    let untagged = repo.revdeck(&["workflow", "run", "tag-changelog-update"]);
    assert!(String::from_utf8_lossy(&untagged.stderr).contains("HEAD has no tag"));
    repo.git(&["tag", "v1.1.0-rc.1"]);
    repo.git(&["commit", "--allow-empty", "-m", "Release"]);
    repo.git(&["tag", "v1.1.0"]);
    let all = run(&repo, &["tag-changelog-update"]);
    let context = &all["artifacts"]["change"]["context"];
    assert_eq!(
        [&context["fromRef"], &context["toRef"], &context["commits"][0]["subject"]],
        ["v1.0.0", "v1.1.0", "Evict"]
    );
    assert_eq!(repo.read("CHANGELOG.md"), format!("{CHANGELOG}\n## v1.1.0\n\n- Eviction\n"));
}

#[test]
fn local_changelog_review_reviews_the_entry_and_does_not_commit() {
    let (repo, _server) = project();
    let head = repo.git(&["rev-parse", "HEAD"]);
    let all = run(&repo, &["local-changelog-review"]);
    assert_eq!(
        states(&all),
        "change=succeeded changelog=succeeded final-change=succeeded review=succeeded"
    );
    assert_eq!(
        [&all["output"]["coverage"][0]["file"], &all["output"]["issues"][0]["file"]],
        ["CHANGELOG.md", "src/store.rs"]
    );
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), head);
}

#[test]
fn local_fix_review_issues_fixes_a_saved_review() {
    let (repo, _server) = project();
    repo.write(".git/info/exclude", "review.json");
    repo.revdeck_ok(&["workflow", "run", "local-review", "-o", "review.json"]);
    let fix = ["local-fix-review-issues", "--input-file", "review=review.json"];
    let spared = run(&repo, &[&fix[..], &["-i", "fixSeverity=critical"]].concat());
    assert_eq!(
        (&spared["output"]["findings"], repo.read("src/store.rs").as_str()),
        (&json!([]), AFTER)
    );
    assert_eq!(run(&repo, &fix)["output"]["findings"][0]["verdict"], "fixed");
    assert_eq!(
        (repo.read("src/store.rs"), state(&repo)),
        (AFTER.replace(BUG, MENDED), json!("fixed"))
    );
}

#[test]
fn local_fix_review_issues_takes_a_review_in_words_or_markdown() {
    let (repo, server) = project();
    let words = "review=[HIGH] Live entries are evicted, in the store";
    let all = run(&repo, &["local-fix-review-issues", "-i", words]);
    assert_eq!(all["output"]["findings"][0]["verdict"], "fixed");
    assert!(server.requests()[0].text().contains("below HIGH"));
    assert_eq!(repo.read("src/store.rs"), AFTER.replace(BUG, MENDED));
    repo.revdeck_ok(&["undo"]);

    repo.write(".git/info/exclude", "review.md");
    repo.revdeck_ok(&["review", "--format", "markdown", "-o", "review.md"]);
    run(&repo, &["local-fix-review-issues", "--input-file", "review=review.md"]);
    assert_eq!(state(&repo), "fixed");
    let cut_short = ["workflow", "run", "local-fix-review-issues", "-i", "review={\"issues\": ["];
    refused(&repo, &cut_short, &["not valid JSON"]);
}

#[test]
fn local_update_agents_md_writes_only_the_guidance() {
    let (repo, _server) = project();
    run(&repo, &["local-update-agents-md", "-i", "path=OTHER.md"]);
    assert!(!repo.root.join("AGENTS.md").exists());
    run(&repo, &["local-update-agents-md"]);
    assert_eq!(repo.read("AGENTS.md"), "Run the tests.\n");
}

#[test]
fn an_agent_in_the_background_has_its_edits_applied() {
    let (repo, _server) = project();
    repo.revdeck_ok(&["run", "task/agents-md-updater", "-p", "Edit no other file", "--bg"]);
    assert_eq!(repo.revdeck_ok(&["runs", "wait", "1"]), "Done.\n");
    assert_eq!(repo.read("AGENTS.md"), "Run the tests.\n");
}

#[test]
fn a_dry_run_prints_what_fix_would_apply() {
    let (repo, _server) = project();
    assert!(repo.revdeck_ok(&["fix"]).starts_with("Nothing to fix"));
    repo.revdeck_ok(&["review"]);
    refused(&repo, &["fix", "zz"], &["no thread"]);
    refused(&repo, &["fix", "-o", ".git/out"], &["inside .git"]);
    let patch = repo.outside().join("fix.patch");
    std::fs::write(&patch, repo.revdeck_ok(&["fix", "--dry-run"])).unwrap();
    assert_eq!((repo.read("src/store.rs").as_str(), state(&repo)), (AFTER, json!("proposed")));
    repo.git(&["apply", patch.to_str().unwrap()]);
    let patched = repo.read("src/store.rs");
    repo.write("src/store.rs", AFTER);

    let id = &repo.revdeck_ok(&["comments", "list"])[..4];
    assert!(repo.revdeck_ok(&["fix", id]).contains("Fixed 1 of 1"));
    assert_eq!((repo.read("src/store.rs"), state(&repo)), (patched, json!("fixed")));
    repo.revdeck_ok(&["undo"]);
    assert_eq!((repo.read("src/store.rs").as_str(), state(&repo)), (AFTER, json!("proposed")));
}

#[test]
fn a_fix_that_fails_a_gate_exits_1() {
    let (repo, _server) = project();
    repo.write_user_file("config.yaml", "gates: {test: git grep -q 'at > now'}");
    repo.revdeck_ok(&["review"]);
    let output = repo.revdeck(&["fix", "--attempts", "1"]);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.starts_with("fix: running\nfix: Done.\nfix: $ git grep"), "{said}");
    repo.revdeck_ok(&["undo"]);
    let output =
        repo.revdeck(&["workflow", "run", "local-fix-review-issues", "-i", "fixMaxIterations=1"]);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
}

#[test]
fn changelog_and_describe_take_a_target() {
    let (repo, _server) = project();
    assert!(repo.revdeck_ok(&["describe", "--staged"]).starts_with("Nothing to describe"));
    assert!(repo.revdeck_ok(&["describe"]).starts_with("# Evict entries\n"));
    assert_eq!(envelope(&repo.revdeck(&["describe", "--json"])).1["summary"], json!(["It evicts"]));
    assert!(repo.revdeck_ok(&["changelog", "--dry-run"]).ends_with("+- Eviction\n"));
    assert_eq!(repo.read("CHANGELOG.md"), CHANGELOG);
    repo.revdeck_ok(&["changelog", "HEAD"]);
    assert!(repo.read("CHANGELOG.md").ends_with("- Eviction\n"));
}
