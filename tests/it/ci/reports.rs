//! `--format codequality`, `sarif` and `github`.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use super::{passes, printed};
use crate::{
    engine::with_model,
    support::{
        TestRepo,
        forge::{Account, TestForge},
        http::Request,
        model_server::{Answer, ModelServer},
    },
};

const PATH: &str = "src/a b.rs";
/// In two parts, so that no scanner takes this file for a leak.
const TOKEN: [&str; 2] = ["ghp_", "Zq81xKd0Lm4Tn7Vb2Yc5Hs9Wf3Rj6Pg1Ue8A"];

/// A model whose findings the test can change between runs.
struct Reviewer {
    findings: Arc<Mutex<Vec<Value>>>,
    _server: ModelServer,
}

impl Reviewer {
    fn of(repo: &mut TestRepo, findings: Vec<Value>) -> Self {
        let findings = Arc::new(Mutex::new(findings));
        let shared = findings.clone();
        let server = with_model(repo, move || {
            let findings = shared.lock().unwrap().clone().into_iter();
            findings.fold(Answer::new(), |answer, it| answer.call("report_finding", it)).finish()
        });
        Self { findings, _server: server }
    }
}

fn before() -> String {
    (1..=60).map(|n| format!("step({n});\n")).collect()
}

/// Line 10 becomes two lines, and line 50 goes.
fn after() -> String {
    before().replace("step(10);\n", "open(door);\nleave(house);\n").replace("step(50);\n", "")
}

fn changed() -> TestRepo {
    let repo = TestRepo::with(&[(PATH, &before())]);
    repo.write(PATH, after());
    repo
}

fn finding(line: u32, quote: &str, severity: &str, title: &str) -> Value {
    json!({
        "path": PATH, "line": line, "quote": quote, "severity": severity, "category": "SECURITY",
        "title": title, "problem": format!("{title}."), "solution": "Mend it.",
    })
}

/// On two new lines, with a suggestion; on a removed line; and on an unchanged one.
fn findings() -> Vec<Value> {
    let mut range = finding(11, "open(door);\nleave(house);", "CRITICAL", "The door {stays} open");
    range["suggestion"] = "leave(house);\nlock(door);".into();
    let mut removed = finding(50, "step(50);", "MEDIUM", "A check is gone");
    removed["side"] = "old".into();
    let mut spare = finding(12, "step(11);", "LOW", "Needless call");
    spare["category"] = "STYLE".into();
    vec![range, removed, spare]
}

fn report(repo: &TestRepo, args: &[&str]) -> Value {
    let output = repo.revdeck(&[&["review", "--format"], args].concat());
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", printed(&output)))
}

fn column<'a>(rows: &'a Value, pointer: &str) -> Vec<&'a Value> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row.pointer(pointer).unwrap_or(&Value::Null))
        .collect()
}

/// The same change in a home that remembers nothing, as in a pipeline.
fn fingerprints(text: &str, findings: Vec<Value>) -> Vec<Value> {
    let mut repo = changed();
    repo.write(PATH, text);
    let _reviewer = Reviewer::of(&mut repo, findings);
    column(&report(&repo, &["codequality"]), "/fingerprint").into_iter().cloned().collect()
}

#[test]
fn code_quality_has_every_severity_at_a_line_of_the_new_file() {
    let mut repo = changed();
    let _reviewer = Reviewer::of(&mut repo, findings());
    let shown = repo.revdeck_ok(&["review", "--code-quality-report", "../quality.json"]);
    assert!(shown.contains("3 findings"), "{shown}");
    let mut entries: Value = serde_json::from_str(&repo.read("../quality.json")).unwrap();
    assert_eq!(entries, report(&repo, &["codequality"]));
    assert_eq!(entries[0]["fingerprint"].take().as_str().unwrap().len(), 32);
    assert_eq!(
        entries[0],
        json!({ "description": "The door {stays} open. Mend it.", "check_name": "revdeck-security",
            "fingerprint": null, "severity": "blocker", "location": { "path": PATH, "lines": { "begin": 11 } } })
    );
    assert_eq!(column(&entries, "/severity"), ["blocker", "major", "minor"]);
    assert_eq!(column(&entries, "/location/lines/begin"), [11, 1, 12]);
    assert_eq!(entries[1]["description"], "A check is gone. Mend it. (Line 50 before the change.)");
}

#[test]
fn a_fingerprint_outlasts_moved_lines_and_other_words_but_not_other_code() {
    let first = fingerprints(&after(), vec![finding(10, "open(door);", "HIGH", "It stays open")]);
    let moved = format!("// One\n// Two\n{}", after().replace("open(", "    open("));
    assert_eq!(
        fingerprints(&moved, vec![finding(12, "open(door);", "LOW", "Nobody shuts it")]),
        first
    );
    let other = after().replace("door", "window");
    assert_ne!(
        fingerprints(&other, vec![finding(10, "open(window);", "HIGH", "It stays open")]),
        first
    );
}

#[test]
fn findings_on_copies_of_a_line_keep_their_own_fingerprints_whatever_their_rank() {
    let twice = after().replace("step(40);", "open(door);");
    let both = |upper, lower| {
        let findings = vec![
            finding(10, "open(door);", upper, "Left ajar"),
            finding(41, "open(door);", lower, "No key is asked for"),
        ];
        fingerprints(&twice, findings)
    };
    let (one, other) = (both("HIGH", "LOW"), both("LOW", "HIGH"));
    assert_ne!(one[0], one[1]);
    assert_eq!([&one[0], &one[1]], [&other[1], &other[0]]);
}

#[test]
fn no_report_shows_a_secret_and_its_fingerprint_is_steady() {
    let leak = format!("{}token = \"{}\";\n", before(), TOKEN.concat());
    let repo = changed();
    repo.write(PATH, &leak);
    for format in ["codequality", "sarif", "github"] {
        let text = report(&repo, &[format, "--checks-only"]).to_string();
        assert!(text.contains("a b.rs") || text.contains("a%20b.rs"), "{text}");
        assert!(!text.contains(TOKEN[1]), "{text}");
    }
    assert_eq!(
        fingerprints(&leak, Vec::new()),
        fingerprints(&format!("// Moved\n{leak}"), Vec::new())
    );
}

#[test]
fn two_reports_cannot_share_a_file() {
    let repo = changed();
    for args in [
        &["--code-quality-report", "-"][..],
        &["--code-quality-report", "./r.json", "-o", "r.json"],
    ] {
        let output = repo.revdeck(&[&["review", "--checks-only"], args].concat());
        assert!(output.status.code() == Some(2) && printed(&output).contains("a file of its own"));
    }
}

#[test]
fn sarif_has_rules_regions_and_fixes() {
    let mut repo = changed();
    let _reviewer = Reviewer::of(&mut repo, findings());
    repo.revdeck_ok(&["review", "-o", "../review.sarif"]);
    let log: Value = serde_json::from_str(&repo.read("../review.sarif")).unwrap();
    let (run, results) = (&log["runs"][0], &log["runs"][0]["results"]);
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(column(results, "/ruleId"), ["security-critical", "security-medium", "style-low"]);
    assert_eq!(column(results, "/level"), ["error", "warning", "note"]);
    for result in results.as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
    }
    let lines = json!({ "startLine": 10, "endLine": 11 });
    let file = json!({ "uri": "src/a%20b.rs", "uriBaseId": "%SRCROOT%" });
    let places = column(results, "/locations/0/physicalLocation");
    assert_eq!(
        places[..2],
        [
            &json!({ "artifactLocation": file, "region": lines }),
            &json!({ "artifactLocation": file })
        ]
    );
    assert_eq!(
        column(results, "/fixes/0/artifactChanges/0/replacements/0"),
        [
            &json!({ "deletedRegion": lines, "insertedContent": { "text": "leave(house);\nlock(door);" } }),
            &Value::Null,
            &Value::Null,
        ]
    );
    assert!(
        results[0]["message"]["text"].as_str().unwrap().starts_with("The door {{stays}} open\n")
    );
    assert!(results[1]["message"]["text"].as_str().unwrap().contains("src/a b.rs:50: old side"));
    let quality = report(&repo, &["codequality"]);
    assert_eq!(
        column(results, "/partialFingerprints/revdeck~1v1"),
        column(&quality, "/fingerprint")
    );

    let elsewhere = changed();
    elsewhere.revdeck_ok(&[
        "comments",
        "import",
        repo.outside().join("review.sarif").to_str().unwrap(),
    ]);
    let threads: Value =
        serde_json::from_str(&elsewhere.revdeck_ok(&["comments", "list", "--json"])).unwrap();
    let severities =
        HashSet::from_iter(column(&threads, "/severity").into_iter().filter_map(Value::as_str));
    assert_eq!(severities, HashSet::from(["CRITICAL", "MEDIUM", "LOW"]));
}

#[test]
fn an_incomplete_review_passes_for_no_clean_one() {
    let repo = changed();
    let run = &report(&repo, &["sarif"])["runs"][0];
    assert_eq!(
        (&run["results"], &run["invocations"][0]["executionSuccessful"]),
        (&json!([]), &json!(false))
    );
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"][0]["level"], "error");
    assert!(report(&repo, &["github"])["body"].as_str().unwrap().contains("**Incomplete:**"));
    assert_eq!(repo.revdeck(&["review", "--format", "codequality"]).status.code(), Some(3));
}

#[test]
#[ignore = "needs check-jsonschema and SARIF_SCHEMA"]
fn sarif_passes_its_schema() {
    let mut repo = changed();
    repo.write("é#?.bin", b"\0");
    assert_eq!(repo.revdeck(&["review", "-o", "../incomplete.sarif"]).status.code(), Some(3));
    let _reviewer = Reviewer::of(&mut repo, findings());
    repo.revdeck_ok(&["review", "-o", "../findings.sarif"]);
    repo.revdeck_ok(&["review", "--staged", "-o", "../empty.sarif"]);
    let schema = std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema of OASIS");
    let logs = ["../incomplete.sarif", "../findings.sarif", "../empty.sarif"];
    passes(repo.command("check-jsonschema").args(["--schemafile", &schema]).args(logs));
}

/// A pull request from [`before`] to `text`, and a clone that has its branch checked out.
fn proposed(text: &str) -> (TestForge, TestRepo) {
    let forge = TestForge::github();
    forge.push("main", &[(PATH, &before())]);
    forge.push("topic", &[(PATH, text)]);
    forge.open_pull("topic", "Topic");
    let clone = forge.clone_as(Account::Reviewer);
    clone.git(&["checkout", "-q", "topic"]);
    (forge, clone)
}

#[track_caller]
fn create_review(forge: &TestForge, body: &Value) {
    let token = format!("Bearer {}", forge.token(Account::Reviewer));
    let headers =
        [("authorization".to_owned(), token), ("user-agent".to_owned(), "test".to_owned())].into();
    let target = format!("/api/v3/repos/{}/pulls/1/reviews", forge.path);
    let request = Request { method: "POST".into(), target, headers, body: body.to_string().into() };
    let answer = request.send(forge.url.trim_start_matches("http://")).unwrap();
    assert_eq!(answer.status, 200, "{}", answer.json());
}

#[test]
fn github_takes_the_body_as_it_is_for_a_branch_and_for_a_pull_request() {
    for target in [&["main", "topic"][..], &["1"]] {
        let (forge, mut clone) = proposed(&after());
        let mut wide = finding(
            30,
            &after().lines().skip(9).take(21).collect::<Vec<_>>().join("\n"),
            "HIGH",
            "Too long, @author",
        );
        wide["category"] = "QUALITY".into();
        let _reviewer = Reviewer::of(&mut clone, [findings(), vec![wide]].concat());
        let body = report(&clone, &[&["github"], target].concat());
        assert_eq!(body["commit_id"], forge.tip("topic"));
        assert_eq!(forge.writes().len(), 0);
        create_review(&forge, &body);
        let seen = forge.comments(1);
        let places = Vec::from_iter(seen.iter().map(|it| (it.start_line, it.line, it.is_old_side)));
        let expected = [
            (None, None, false),
            (Some(10), Some(11), false),
            (None, Some(14), false),
            (None, Some(50), true),
            (None, Some(12), false),
        ];
        assert_eq!(places, expected);
        assert!(seen[0].body.starts_with("**4 findings: 1 critical"), "{}", seen[0].body);
        assert!(seen[1].body.contains("```suggestion\nleave(house);\nlock(door);\n```"));
        assert!(seen[2].body.contains("`@author`") && seen[2].body.contains("stand-in/model"));
    }
}

#[test]
fn what_github_has_no_place_or_room_for_goes_in_the_summary() {
    let lines = |count: u32| (1..=count).map(|n| format!("call_{n}();\n")).collect::<String>();
    // The longer diff is one for which GitHub has no patch.
    for (length, inline) in [(400, 30), (3100, 0)] {
        let (forge, mut clone) = proposed(&lines(length));
        let reviewer = Reviewer::of(&mut clone, Vec::new());
        *reviewer.findings.lock().unwrap() = Vec::from_iter((1..=40).map(|n| {
            let mut it =
                finding(n * 10, &format!("call_{}();", n * 10), "HIGH", &format!("Fault{n}"));
            it["problem"] = format!("Word{n} ").repeat(400).into();
            it
        }));
        let body = report(&clone, &["github", "main", "topic"]);
        create_review(&forge, &body);
        let (summary, comments) =
            (body["body"].as_str().unwrap(), body["comments"].as_array().unwrap());
        let (shown, left_out) =
            (summary.matches("Fault").count(), summary.split("no room here for ").nth(1));
        let left_out: usize =
            left_out.map_or(0, |rest| rest.split(' ').next().unwrap().parse().unwrap());
        assert_eq!(
            (comments.len(), shown + left_out, left_out > 0),
            (inline, 40 - inline, inline == 0)
        );
    }
}

#[test]
fn a_fix_that_deletes_takes_the_end_of_its_line_too() {
    let (_forge, clone) = proposed(&after());
    let issue = json!({ "file": PATH, "line": 10, "severity": "HIGH", "category": "QUALITY", "title": "Needless",
        "problem": "It does nothing.", "solution": "Remove this line.", "suggestion": "" });
    clone.write("../review.json", json!({ "issues": [issue] }).to_string());
    let log = clone.revdeck_ok(&[
        "post-comments",
        "-i",
        "../review.json",
        "--pr",
        "1",
        "--format",
        "sarif",
    ]);
    let log: Value = serde_json::from_str(&log).unwrap();
    assert_eq!(
        column(&log["runs"][0]["results"], "/fixes/0/artifactChanges/0/replacements"),
        [&json!([{ "deletedRegion": { "startLine": 10, "endLine": 11, "endColumn": 1 } }])]
    );
}
