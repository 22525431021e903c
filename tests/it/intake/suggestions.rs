//! Which suggestions are offered as code.

use revdeck::model::{Finding, Side, Thread};

use super::{File, PATH, STORE, TEST, finding, intake, new};

const FIXED: &str = "if entry.expires_at <= now {";

fn offered(file: File, quote: &str, suggestion: &str) -> Thread {
    let finding = Finding { suggestion: Some(suggestion.to_owned()), ..finding(file.0, 0, quote) };
    new(intake(&[file], &[]).admit(finding))
}

#[track_caller]
fn assert_stays_text(thread: Thread, text: &str) {
    assert_eq!(thread.suggestion, None, "{text}");
    assert!(thread.solution.contains(text), "{}", thread.solution);
}

#[test]
fn wrapping_and_repeated_context_are_taken_off() {
    let suggestions = [
        FIXED.to_owned(),
        format!("\n{FIXED}\r\n"),
        format!("`{FIXED}`"),
        format!("```suggestion\n{FIXED}\n```"),
        format!("Turn it around:\n\n```rust\n{FIXED}\n```\nThat keeps live entries."),
        format!("3: {FIXED}"),
        format!("   3 +{FIXED}"),
        format!("-{TEST}\n+{FIXED}"),
        format!("let entry = self.entries.get(key)?;\n{FIXED}"),
        format!("{FIXED}\n    self.entries.remove(key);\n}}"),
    ];
    for suggestion in suggestions {
        assert_eq!(
            offered(STORE, TEST, &suggestion).suggestion.as_deref(),
            Some(FIXED),
            "{suggestion}"
        );
    }
}

#[test]
fn a_closing_bracket_goes_only_if_it_is_one_too_many() {
    let quote = "self.entries.remove(key);";
    assert_eq!(
        offered(STORE, quote, "self.evict(key);\n}").suggestion.unwrap(),
        "self.evict(key);"
    );
    let block = "if self.full() {\n    self.evict(key);\n}";
    assert_eq!(offered(STORE, quote, block).suggestion.unwrap(), block);
}

#[test]
fn a_quoted_fragment_keeps_the_rest_of_its_line() {
    let indented = format!("    {FIXED}");
    assert_eq!(offered(STORE, "expires_at > now", "expires_at <= now").suggestion, Some(indented));
    assert_eq!(offered(STORE, "expires_at > now", FIXED).suggestion.unwrap(), FIXED);
    let twice = ("a.py", "", "area = box.width * box.width");
    assert_stays_text(offered(twice, "box.width", "box.width()"), "box.width()");
}

#[test]
fn prose_stays_text() {
    let quote = "self.entries.remove(key);";
    let remarks = [
        "Use <= instead of > here.",
        "Consider calling `evict(key)` instead",
        "remove the entry only when it has expired",
        "This should only run for stale entries",
        "Only do this for stale entries:\nself.evict(key);",
    ];
    for remark in remarks {
        assert_stays_text(offered(STORE, quote, remark), remark);
    }
}

#[test]
fn code_that_reads_like_english_is_still_code() {
    let cases = [
        ("a.py", "return a", "return a if a is not None else b"),
        ("a.py", "import a", "from a import b"),
        ("a.py", "# Retry twice.", "# Use the configured number of retries."),
        ("a.sql", "DELETE FROM t", "UPDATE t SET gone = true WHERE id in (select a from b)"),
        ("a.rs", "use a::c;", "use a::{b, c};"),
        ("a.go", "Name int", "Name string `json:\"name\"`"),
        ("a.js", "log(')')", "log('done')"),
        ("a.md", "Run teh tests first.", "Run the tests first."),
        ("a.md", "- one", "- one\n- two"),
        ("a.yaml", "- one", "- two"),
    ];
    for (path, line, code) in cases {
        assert_eq!(offered((path, "", line), line, code).suggestion.as_deref(), Some(code));
    }
    let advice = "Consider rewording this sentence.";
    assert_stays_text(offered(("a.md", "", "Run it."), "Run it.", advice), advice);
}

#[test]
fn code_that_would_break_the_file_stays_text() {
    let broken = [
        "if entry.expires_at <= now",
        "if (entry.expires_at <= now {",
        "if stale {\n    // ... existing code ...",
        "if entry.key == \"REDACTED_SECRET_00000000\" {",
    ];
    for code in broken {
        assert_stays_text(offered(STORE, TEST, code), code);
    }
    assert_stays_text(offered(STORE, "self.hits += 1;", "self.hits += 2;"), "self.hits += 2;");
    assert_stays_text(offered(STORE, "invented();", "better();"), "better();");
}

#[test]
fn code_written_for_more_lines_than_were_quoted_stays_text() {
    let file = ("a.py", "", "total = price * count\ntax = total * rate\n");
    let code = "total = price * count - discount\ntax = round(total * rate)";
    let wider = Finding {
        start_line: Some(1),
        side: Side::New,
        suggestion: Some(code.to_owned()),
        ..finding("a.py", 2, "total = price * count")
    };
    assert_stays_text(new(intake(&[file], &[]).admit(wider)), code);
}

#[test]
fn a_suggestion_that_changes_nothing_is_left_out() {
    for suggestion in [TEST, "", " \n", "N/A"] {
        let thread = offered(STORE, TEST, suggestion);
        assert_eq!((thread.suggestion, &*thread.solution), (None, "Turn the comparison around."));
    }
}

#[test]
fn an_empty_suggestion_deletes_only_when_the_solution_says_so() {
    let deletion = |quote| Finding {
        solution: "Remove this line.".to_owned(),
        suggestion: Some(String::new()),
        ..finding(PATH, 0, quote)
    };
    let suggestion = |quote| new(intake(&[STORE], &[]).admit(deletion(quote))).suggestion;
    assert_eq!(suggestion("self.entries.remove(key);").as_deref(), Some(""));
    assert_eq!(suggestion(TEST), None);
}
