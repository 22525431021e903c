//! Reports of other tools.

use std::path::Path;

use revdeck::{model::Finding, review::import::parse};
use serde_json::{Value, json};

use crate::support::TestRepo;

fn read(report: &Value, root: &Path) -> Vec<Finding> {
    parse(report.to_string().as_bytes(), Some(root)).unwrap()
}

fn rows(report: &Value) -> Vec<String> {
    let row = |f: Finding| {
        let lines = f.start_line.into_iter().chain(f.line).map(|line| format!(":{line}"));
        format!("{}{} {} {} {}", f.path, lines.collect::<String>(), f.severity, f.category, f.title)
    };
    read(report, Path::new("/repo")).into_iter().map(row).collect()
}

fn issue() -> Value {
    json!({ "category": "SECURITY", "severity": "high", "title": "Open redirect", "file": "./a.py",
        "line": "7", "problem": "Any URL is followed.", "solution": "Check it.", "agent": "security" })
}

fn sarif(mut run: Value, results: Value) -> Value {
    run["results"] = results;
    json!({ "version": "2.1.0", "runs": [run] })
}

fn result(location: Value) -> Value {
    json!({ "message": { "text": "Bad" }, "locations": [{ "physicalLocation": { "artifactLocation": location } }] })
}

#[test]
fn both_drs_shapes_give_the_same_findings() {
    let review = json!({ "summary": {}, "issues": [issue()] });
    let shapes = [
        review.clone(),
        json!({ "workflow": "local-review", "artifacts": { "review": review }, "output": review }),
        json!({ "workflow": "review-post", "artifacts": { "node": review, "review": review }, "output": "posted" }),
        json!({ "workflow": "review", "nodes": { "review": { "output": review } } }),
    ];
    for shape in shapes {
        assert_eq!(rows(&shape), ["a.py:7 HIGH SECURITY Open redirect"]);
    }
    let saved_on_windows = format!("\u{feff}{review:#}\n\n").replace('\n', "\r\n");
    assert_eq!(
        parse(saved_on_windows.as_bytes(), None).unwrap(),
        read(&review, Path::new("/repo"))
    );
}

#[test]
fn code_quality_takes_lines_or_positions() {
    let report = json!([
        { "description": "Unused", "check_name": "F401", "severity": "minor", "location": { "path": "a.py", "lines": { "begin": 2 } } },
        { "description": "Slow\nVery.", "severity": "BLOCKER", "categories": ["Performance"],
            "location": { "path": "/repo/b.py", "positions": { "begin": { "line": 3 }, "end": { "line": 5 } } } },
        { "description": "Leak", "check_name": "drs-security", "severity": "critical", "location": { "path": "c\\d.py" } },
    ]);
    assert_eq!(
        rows(&report),
        [
            "a.py:2:2 LOW QUALITY Unused (F401)",
            "b.py:3:5 CRITICAL PERFORMANCE Slow",
            "c/d.py HIGH SECURITY Leak"
        ]
    );
    assert_eq!(rows(&json!([])), [""; 0]);
}

#[test]
fn sarif_locations_become_paths_of_this_repository() {
    let repo = TestRepo::new();
    repo.write("src/my é.py", "");
    let top = format!("file://{}", repo.root.display());
    let run = json!({
        "originalUriBaseIds": { "SRC": { "uri": "src", "uriBaseId": "TOP" }, "TOP": { "uri": format!("{top}/") } },
        "artifacts": [{ "location": { "uri": "src/my%20%C3%A9.py" } }],
    });
    let locations = [
        json!({ "uri": "src/my é.py" }),
        json!({ "uri": "./src/my%20%C3%A9.py", "uriBaseId": "%SRCROOT%" }),
        json!({ "uri": "my%20%C3%A9.py", "uriBaseId": "SRC" }),
        json!({ "uri": format!("{top}/src/my%20%C3%A9.py") }),
        json!({ "uri": "file:///builds/group/project/src/my%20%C3%A9.py" }),
        json!({ "uri": "file://src/my%20%C3%A9.py" }),
        json!({ "uri": "C:\\work\\src\\my é.py" }),
        json!({ "index": 0 }),
    ];
    for location in locations {
        let findings = read(&sarif(run.clone(), json!([result(location.clone())])), &repo.root);
        assert_eq!(findings[0].path, "src/my é.py".into(), "{location}");
    }
}

#[test]
fn sarif_results_inherit_from_their_rules() {
    let run = json!({ "tool": {
        "driver": { "name": "scan", "rules": [
            { "id": "R0", "defaultConfiguration": { "level": "note" }, "messageStrings": { "m": { "text": "{0} shadows {1}" } } },
        ] },
        "extensions": [{ "rules": [{ "id": "sqli", "properties": { "security-severity": "9.8" } }] }],
    } });
    let at = |region: Value| json!([{ "physicalLocation": { "artifactLocation": { "uri": "a.py" }, "region": region } }]);
    let results = json!([
        { "ruleIndex": 0, "message": { "id": "m", "arguments": ["x", "y"] }, "locations": at(json!({ "startLine": 2, "endLine": 4, "endColumn": 1 })) },
        { "ruleId": "R0", "level": "error", "message": { "text": "Use {}" }, "locations": at(json!({ "startLine": 1, "endLine": 1, "endColumn": 1 })) },
        { "rule": { "index": 0, "toolComponent": { "index": 0 } }, "message": { "text": "Tainted" }, "locations": at(json!({ "startLine": 9 })) },
        { "ruleIndex": -1, "message": { "text": "No licence" } },
    ]);
    let expected = [
        "a.py:2:3 LOW QUALITY x shadows y (R0)",
        "a.py:1:1 HIGH QUALITY Use {} (R0)",
        "a.py:9:9 CRITICAL SECURITY Tainted (sqli)",
        "(no file) MEDIUM QUALITY No licence",
    ];
    assert_eq!(rows(&sarif(run, results)), expected);
}

#[test]
fn sarif_results_that_are_not_faults_are_left_out() {
    let count = |key: &str, value: Value| {
        let mut result = result(json!({ "uri": "a.py" }));
        result[key] = value;
        rows(&sarif(json!({}), json!([result]))).len()
    };
    assert_eq!(count("suppressions", json!([{ "kind": "inSource" }])), 0);
    assert_eq!(count("kind", json!("pass")), 0);
    assert_eq!(count("baselineState", json!("absent")), 0);
    assert_eq!(count("suppressions", json!([])), 1);
    assert_eq!(count("suppressions", json!([{ "kind": "external", "status": "rejected" }])), 1);
}

#[test]
fn a_bad_report_is_refused_whole_with_the_cause() {
    let mut grave = issue();
    grave["severity"] = json!("grave");
    let reports = [
        (Vec::new(), "empty"),
        (b"[\0]\0".to_vec(), "save it as UTF-8"),
        (b"{\"issues\": [".to_vec(), "not valid JSON"),
        (b"{\"name\": \"package\"}".to_vec(), "not a DRS review"),
        (b"42".to_vec(), "not a DRS review"),
        (b"[{\"description\": \"x\"}]".to_vec(), "missing field `location`"),
        (b"{\"workflow\": \"describe\"}".to_vec(), "no list of `issues`"),
        (b"{\"version\": \"1.0.0\", \"runs\": []}".to_vec(), "SARIF 2.1.0"),
        (b"{\"version\": \"2.1.0\", \"runs\": [{}]}".to_vec(), "did not finish"),
        (json!({ "issues": [issue(), grave] }).to_string().into(), "issue 2: unknown severity"),
    ];
    for (report, cause) in reports {
        let message = parse(&report, None).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_densest_report_that_a_tool_could_write_is_read() {
    let issue = json!({ "file": "a", "line": 1, "severity": "low", "title": ",,,,,,,,\"[[[[[[[[" });
    let report = json!({ "issues": vec![issue; 110_000] });
    assert_eq!(read(&report, Path::new("/top")).len(), 110_000);
}
