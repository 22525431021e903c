//! The built-in checks.

use std::sync::Arc;

use revdeck::{
    model::{Bulk, Change, FileChange, FileDiff, Finding, Text, TextDiff},
    review::checks,
};

use super::{
    diff,
    secrets::{noise, private_key},
};

fn findings(path: &str, old: &str, new: &str) -> Vec<Finding> {
    let diff = diff(&[(path, old, new)]);
    checks::run(&diff.files[0], &diff.load(&diff.files[0]))
}

/// Each finding as `lines SEVERITY title`.
fn found(path: &str, old: &str, new: &str) -> Vec<String> {
    let row = |f: Finding| {
        let start = f.start_line.map(|start| format!("{start}-")).unwrap_or_default();
        format!("{start}{} {} {}", f.line.unwrap(), f.severity, f.title)
    };
    findings(path, old, new).into_iter().map(row).collect()
}

#[track_caller]
fn assert_quiet(path: &str, old: &str, new: &str) {
    assert_eq!(found(path, old, new), [""; 0], "{path}: {new}");
}

#[test]
fn an_added_secret_is_reported_without_its_value() {
    let (token, password) = (noise(36), noise(18));
    let text =
        format!("import os\nTOKEN = 'ghp_{token}'\npassword = '{password}'\n{}", private_key());
    let expected = [
        "2 CRITICAL Committed GitHub token",
        "3 HIGH Committed password",
        "5-6 CRITICAL Committed private key",
    ];
    assert_eq!(found("app.py", "import os\n", &text), expected);
    let everything = format!("{:?}", findings("app.py", "import os\n", &text));
    assert!(!everything.contains(&token[..8]) && !everything.contains(&password[..8]));
}

#[test]
fn old_and_made_up_secrets_are_not_reported() {
    let line = format!("TOKEN = 'ghp_{}'\n", noise(36));
    assert_quiet("app.py", &line, &format!("{line}more = 1\n"));
    assert_quiet("app.py", &line, &format!("class Settings:\n    {line}"));
    assert_quiet("app.py", &line, "");
    assert_quiet(
        "app.py",
        "",
        &format!("TOKEN = 'ghp_{}'\npassword = 'letmein'\n", "x".repeat(36)),
    );
    assert_quiet("tests/login.py", "", &format!("password = '{}'\n", noise(18)));
    assert_quiet("app.py", "", &format!("assert token == '{0}'\ncache_key = '{0}'\n", noise(24)));
    assert_eq!(found("tests/login.py", "", &line).len(), 1);
}

#[test]
fn a_flood_of_faults_is_cut_short_and_counted() {
    let text: String = (36..66).map(|length| format!("ghp_{}\n", noise(length))).collect();
    let findings = findings("tokens", "", &text);
    assert_eq!(findings.len(), 20);
    assert!(findings[19].problem.ends_with("10 more like it."));
}

#[test]
fn a_conflict_is_one_finding_and_lookalikes_are_none() {
    let conflict = ["<<<<<<< HEAD", "1", "=======", "2", ">>>>>>> topic", ""].join("\r\n");
    assert_eq!(found("a.json", "1\n", &conflict), ["1-5 HIGH Unresolved merge conflict marker"]);
    assert_eq!(found("a.md", "", &conflict.repeat(2)).len(), 2);
    assert_eq!(found("a.c", "1\n", "1\n>>>>>>> topic\n").len(), 1);
    assert_quiet("a.c", &conflict, &format!("{conflict}3\n"));
    assert_quiet("a.md", "", &format!("It looks like this:\n```\n{conflict}```\n"));
    assert_quiet("a.rst", "", "Heading\n=======\n<<<<<<<<<<<<\n>>>>>>>\n");
}

#[test]
fn bidi_controls_are_reported_except_in_right_to_left_prose() {
    assert_eq!(
        found("a.js", "", "ok();\n/* \u{202e} } if (admin) { */\n"),
        ["2 HIGH Bidirectional control character"]
    );
    let hebrew = "\"\u{202b}שלום\u{202c}\"\n";
    assert_eq!(found("a.js", "", hebrew).len(), 1);
    let minified = diff(&[("lib.min.js", "", &format!("{}\u{202a}", "x;".repeat(600)))]);
    let vendored = FileChange { bulk: Some(Bulk::Vendored), ..minified.files[0].clone() };
    assert_eq!(checks::run(&vendored, &minified.load(&minified.files[0])), []);
    for path in ["he.po", "he.json", "README.md"] {
        assert_quiet(path, "", hebrew);
    }
}

#[test]
fn a_broken_file_is_reported_on_the_changed_line() {
    let padding = "  \"x\": 0,\n".repeat(9);
    let json = |first: &str| format!("\u{feff}{{\n{first}{padding}  \"z\": 1\n}}\n");
    assert_eq!(found("package.json", &json(""), &json("  \"a\": 1\n")), ["2 HIGH Invalid JSON"]);
    assert_eq!(found("package.json", &json(""), &json("  \"a\": {\n")), ["2 HIGH Invalid JSON"]);
    assert_eq!(found("package.json", &json(""), &json("  // note\n")), ["2 HIGH Invalid JSON"]);
    assert_eq!(found("New.JSON", "", "[1,]"), ["1 HIGH Invalid JSON"]);
    let workflow = "if: ${{ always() }}\nname: \"{{ name }}\"\n---\na:\n  b: 1\n";
    assert_eq!(found("ci.yml", workflow, &format!("{workflow} c: 2\n")), ["6 HIGH Invalid YAML"]);
}

#[test]
fn dialects_templates_and_old_damage_are_not_reported() {
    assert_quiet("tsconfig.json", "{}", "{\n// note\n\"a\": 1,\n}");
    assert_quiet("settings.json", "", "{\n// note\n}");
    assert_quiet("events.json", "", "{}\n{}\n");
    assert_quiet("a.json", "{,", "{,,");
    assert_quiet("a.json", "{}", "");
    assert_quiet("a.json", "", &format!("{}1e999{}", "[".repeat(500), "]".repeat(500)));
    assert_quiet("tests/fixtures/cut.json", "", "{");
    assert_quiet("chart.yaml", "a: 1\n", "{{- if .Values.on }}\na: 1\n{{- end }}\n");
    assert_quiet(
        "stack.yaml",
        "",
        "a: !Ref b\nc: &x [1]\nd: *x\n? [1]\n: !!python/name:e.f\nbig: 99999999999999999999999999999999999999999\n",
    );
    for opening in ["[", "[']',", "[ #]\n"] {
        assert_quiet("deep.yaml", "", &opening.repeat(100_000));
    }
}

#[test]
fn a_patch_that_shows_part_of_a_file_is_checked_only_line_by_line() {
    let part = |lines: &[&str]| {
        let mut text = Text::default();
        text.skip_to(40);
        lines.iter().for_each(|line| text.push_line(line.as_bytes()));
        text
    };
    let added = format!("   b: ghp_{}\n", noise(36));
    let (old, new) = (part(&["a: 1\n"]), part(&["a: 1\n", &added]));
    let patch = TextDiff { old, new, changes: vec![Change { old: 41..41, new: 41..42 }] };
    let findings =
        checks::run(&diff(&[("a.yaml", "", "")]).files[0], &FileDiff::Text(Arc::new(patch)));
    let seen: Vec<_> =
        findings.iter().map(|finding| (finding.origin.name(), finding.line)).collect();
    assert_eq!(seen, [("secrets", Some(42))]);
}
