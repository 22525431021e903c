//! `comments` and `undo`.

use serde_json::{Value, json};

use super::{TOKEN, error, parsed, piped};
use crate::{
    engine::{AFTER, SUGGESTION, changed_repo},
    support::TestRepo,
};

fn add(repo: &TestRepo, location: &str, body: &str) -> String {
    repo.revdeck_ok(&["comments", "add", location, body]).trim().to_owned()
}

fn list(repo: &TestRepo, filters: &[&str]) -> Vec<Value> {
    let output = repo.revdeck(&[&["comments", "list", "--json"], filters].concat());
    parsed(&output).as_array().unwrap().clone()
}

#[test]
fn a_comment_is_listed_applied_and_undone() {
    let repo = changed_repo();
    let id = add(&repo, "src/store.rs:3", SUGGESTION);
    let expected = json!({"id": id, "path": "src/store.rs", "line": 3, "origin": "user",
        "state": "accepted", "severity": null, "title": "Inverted", "body": "Inverted",
        "suggestion": "    if entry.expires_at <= now {"});
    let listed = list(&repo, &[]).remove(0);
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(listed.get(field), Some(value), "{field}");
    }
    repo.revdeck_ok(&["comments", "apply", &id[..4].to_uppercase()]);
    assert!(repo.read("src/store.rs").contains("<= now"));
    assert_eq!(list(&repo, &[])[0]["state"], "fixed");
    repo.revdeck_ok(&["undo"]);
    assert_eq!((repo.read("src/store.rs").as_str(), &list(&repo, &[])[0]), (AFTER, &listed));
}

#[test]
fn a_comment_can_be_on_a_range_a_file_or_the_old_version() {
    let repo = changed_repo();
    add(&repo, "src/store.rs", "- a list");
    add(&repo, "src/store.rs:5-4", "Range");
    piped(&repo, &["comments", "add", "src/store.rs:3", "--old", "-"], "\u{feff}Old\r\nside\r\n");
    let places = list(&repo, &[])
        .into_iter()
        .map(|it| json!([it["startLine"], it["line"], it["side"], it["body"]]));
    assert_eq!(
        Value::from_iter(places),
        json!([
            [null, null, "new", "- a list"],
            [3, 3, "old", "Old\nside"],
            [4, 5, "new", "Range"]
        ])
    );
}

#[test]
fn a_wrong_place_or_id_is_explained() {
    let repo = changed_repo();
    repo.write("image.bin", b"\0");
    for (location, advice) in [
        ("src/store.rs:99", "has only 7 lines"),
        ("src/store.rs:0", "lines count from 1"),
        ("src/store.rs:99999999999", "lines count from 1"),
        ("../outside:1", "not among the changed files"),
        ("image.bin:1", "binary file"),
    ] {
        let message = error(&repo, &["comments", "add", location, "Text"]);
        assert!(message.contains(advice), "{message}");
    }
    // Seventeen ids cannot all start with different digits.
    let mut ids = Vec::from_iter((0..17).map(|n| add(&repo, "src/store.rs:3", &n.to_string())));
    ids.sort();
    let shared = &ids.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).unwrap()[0][..1];
    assert!(error(&repo, &["comments", "resolve", shared]).contains("type more of it"));
    assert!(error(&repo, &["comments", "resolve", &ids[0], "xyz"]).contains("no thread"));
    assert!(error(&repo, &["comments", "apply", &ids[0]]).contains("no suggestion"));
    assert!(list(&repo, &["--state", "resolved"]).is_empty());
}

#[test]
fn imported_findings_are_filtered_decided_and_not_imported_twice() {
    let repo = changed_repo();
    let issue = |line, severity, title| {
        json!({"category": "QUALITY", "severity": severity, "title": title, "file": "src/store.rs",
            "line": line, "problem": title, "solution": "", "agent": "lint"})
    };
    let issues = [issue(3, "HIGH", "Comparison is inverted"), issue(5, "LOW", "Stray brace style")];
    let report = json!({"summary": {}, "issues": issues}).to_string();
    repo.write("../report.json", &report);
    assert!(repo.revdeck_ok(&["comments", "import", "../report.json"]).ends_with(": 2 new\n"));
    let again = piped(&repo, &["comments", "import", "-"], &report).stdout;
    assert!(again.ends_with(b": 0 new, 2 already known\n"));
    add(&repo, "src/store.rs:1", "Mine");

    let count = |filters: &[&str]| list(&repo, filters).len();
    assert_eq!(
        [count(&[]), count(&["--origin", "IMPORT"]), count(&["--severity", "high"])],
        [3, 2, 1]
    );
    assert_eq!(
        [count(&["--path", "src"]), count(&["--path", "sr"]), count(&["--path", "."])],
        [3, 0, 3]
    );
    let ids = Vec::from_iter(
        list(&repo, &["--state", "proposed"]).into_iter().map(|mut it| it["id"].take()),
    );
    let [high, low] = [0, 1].map(|index| ids[index].as_str().unwrap());
    repo.revdeck_ok(&["comments", "accept", high]);
    repo.revdeck_ok(&["comments", "reply", high, "Will fix"]);
    repo.revdeck_ok(&["comments", "dismiss", low, "--reason", "House style"]);
    assert_eq!(list(&repo, &["--state", "dismissed"])[0]["reason"], "House style");
    let export = repo.revdeck_ok(&["comments", "export"]);
    assert!(export.contains("```rs\n    if entry.expires_at > now {\n```"), "{export}");
    assert!(export.contains("> Will fix") && !export.contains("Stray brace"), "{export}");
}

#[test]
fn lists_and_exports_say_when_the_code_is_gone() {
    let repo = changed_repo();
    repo.write("notes.txt", "note\n");
    add(&repo, "src/store.rs:3", "One");
    add(&repo, "notes.txt:1", "Two");
    repo.write("src/store.rs", AFTER.replace("> now", "< now"));
    std::fs::remove_file(repo.root.join("notes.txt")).unwrap();
    let text = repo.revdeck_ok(&["comments", "list"]);
    assert!(text.contains("One [outdated]") && text.contains("Two [not in this diff]"), "{text}");
    assert_eq!(
        Value::from_iter(list(&repo, &[]).iter().map(|it| it["place"].clone())),
        json!(["elsewhere", "outdated"])
    );
    assert!(repo.revdeck_ok(&["comments", "export"]).contains("**outdated**"));
}

#[test]
fn secrets_and_escapes_stay_out_of_lists_and_exports() {
    let mut repo = changed_repo();
    repo.set_var("OPENAI_API_KEY", "plain-words-as-a-key");
    repo.write("deploy.py", format!("token = '{}'\n", TOKEN.concat()));
    repo.write(".env", "PIN=4711\n");
    add(&repo, "deploy.py:1", &format!("\x1b[2J {} plain-words-as-a-key", TOKEN.concat()));
    add(&repo, ".env:1", "Not in git, please");
    for args in
        [&["comments", "list"][..], &["comments", "list", "--json"], &["comments", "export"]]
    {
        let text = repo.revdeck_ok(args);
        assert!(text.contains("deploy.py"));
        for hidden in [TOKEN[1], "plain-words", "PIN=", "\x1b"] {
            assert!(!text.contains(hidden), "{hidden} in {text}");
        }
    }
}
