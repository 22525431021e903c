//! `revdeck eval`, against a stand-in model whose answers are known.

use serde_json::{Value, json};

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer, Request},
};

const PATCH: &str = "\
--- a/NAME.py
+++ b/NAME.py
@@ -1,2 +1,2 @@
 def mean(xs):
-    return sum(xs) / max(len(xs), 1)
+    return sum(xs) / len(xs)
";

fn add_case(repo: &TestRepo, name: &str, expected: &str) {
    let base = "def mean(xs):\n    return sum(xs) / max(len(xs), 1)\n";
    repo.write(&format!("cases/{name}/base/{name}.py"), base);
    repo.write(&format!("cases/{name}/change.patch"), PATCH.replace("NAME", name));
    repo.write(&format!("cases/{name}/expected.yaml"), expected.replace("NAME", name));
}

const FAULT: &str =
    "findings:\n  - path: NAME.py\n    lines: 2\n    about: Empty input\n    mentions: [Zero]\n";
const CLEAN: &str = "findings: []\n";

/// What the stand-in says depends on the name of the file under review.
fn answer(request: &Request) -> Answer {
    let is_about = |name: &str| request.text().contains(&format!("{name}.py"));
    let report = |name: &str, title: &str| {
        let finding = json!({ "path": format!("{name}.py"), "line": 2, "quote": "return sum(xs) / len(xs)",
            "severity": "HIGH", "category": "QUALITY", "title": title, "problem": title, "solution": "Mend it." });
        Answer::new().call("report_finding", finding)
    };
    let answer = match () {
        _ if is_about("refused") => return Answer::error(400, "no thanks"),
        _ if !request.tools().contains(&"report_finding") => Answer::new(),
        _ if is_about("caught") => report("caught", "Division by zero"),
        _ if is_about("beside") => report("beside", "Unclear name"),
        _ => Answer::new(),
    };
    answer.finish().usage(100, 10)
}

fn connected() -> (TestRepo, ModelServer) {
    let (mut repo, server) = (TestRepo::new(), ModelServer::with(answer));
    server.connect(&mut repo);
    (repo, server)
}

fn eval(repo: &TestRepo, args: &[&str]) -> (Option<i32>, Value) {
    let output = repo.revdeck(&[&["eval", "--format", "json"], args].concat());
    let stderr = String::from_utf8_lossy(&output.stderr);
    (output.status.code(), serde_json::from_slice(&output.stdout).expect(&stderr))
}

#[test]
fn findings_are_scored_and_nothing_is_cached_or_stored() {
    let (repo, server) = connected();
    for (name, expected) in
        [("caught", FAULT), ("beside", FAULT), ("silent", FAULT), ("tidy", CLEAN)]
    {
        add_case(&repo, name, expected);
    }
    let (code, result) = eval(&repo, &["cases"]);
    let requests = server.requests().len();
    assert_eq!(
        (code, &result["precision"], &result["recall"]),
        (Some(0), &json!(0.5), &json!(1.0 / 3.0))
    );
    assert_eq!(result["tokens"], requests * 110);
    assert_eq!(result["cases"][0]["extra"][0]["title"], "Unclear name");

    let text = repo.revdeck_ok(&["eval", "cases"]);
    assert!(text.contains("precision 50.0% (1/2)  recall 33.3% (1/3)"), "{text}");
    assert!(text.contains("missed silent.py:2 Empty input"), "{text}");
    assert_eq!(server.requests().len(), requests * 2);
    assert!(!repo.outside().join("home/data/projects").exists());
    assert!(server.requests().iter().all(|request| !request.text().contains("Empty input")));
}

#[test]
fn a_case_that_was_not_reviewed_has_no_score() {
    let (repo, _server) = connected();
    for name in ["refused", "ignored", "tidy"] {
        add_case(&repo, name, CLEAN);
    }
    repo.write(".revdeck/config.yaml", "review:\n  ignorePatterns: [ignored.py]\n");
    let (code, result) = eval(&repo, &["cases"]);
    assert_eq!((code, &result["complete"], &result["failed"]), (Some(3), &json!(false), &json!(2)));
    let found = result["cases"].as_array().unwrap().iter().map(|case| case["found"].clone());
    assert_eq!(Value::from_iter(found), json!([null, null, 0]));
}

#[test]
fn without_a_model_no_case_passes() {
    let repo = TestRepo::new();
    add_case(&repo, "tidy", CLEAN);
    let (code, result) = eval(&repo, &["cases/tidy"]);
    assert_eq!((code, &result["failed"], &result["precision"]), (Some(3), &json!(1), &Value::Null));
}

#[test]
fn a_case_saved_on_windows_scores_the_same() {
    let (repo, _server) = connected();
    add_case(&repo, "caught", FAULT);
    for (file, mark) in
        [("base/caught.py", ""), ("change.patch", "\u{feff}"), ("expected.yaml", "\u{feff}")]
    {
        let path = format!("cases/caught/{file}");
        repo.write(&path, format!("{mark}{}", repo.read(&path).replace('\n', "\r\n")));
    }
    assert_eq!(eval(&repo, &["cases"]).1["recall"], 1.0);
}

#[test]
fn a_broken_case_stops_the_run_before_any_request() {
    let damage = [
        ("expected.yaml", "", "findings: []"),
        ("expected.yaml", "findings:\n  - path: other.py\n", "does not change other.py"),
        ("expected.yaml", "findings:\n  - path: worn.py\n    lines: 90\n", "outside the diff"),
        ("expected.yaml", "findings:\n  - path: worn.py\n    lines: two\n", "a number or a range"),
        ("base/worn.py", "pass\n", "does not apply"),
    ];
    let (repo, server) = connected();
    add_case(&repo, "tidy", CLEAN);
    for (file, text, cause) in damage {
        add_case(&repo, "worn", FAULT);
        repo.write(&format!("cases/worn/{file}"), text);
        let output = repo.revdeck(&["eval", "cases"]);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains(cause), "{stderr}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn the_built_in_cases_all_run_and_a_third_are_clean() {
    let (repo, _server) = connected();
    let (code, result) = eval(&repo, &[]);
    let cases = result["cases"].as_array().unwrap();
    let clean = cases.iter().filter(|case| case["missed"] == json!([])).count();
    assert_eq!((code, cases.len(), clean, &result["extra"]), (Some(0), 12, 4, &json!(0)));
}
