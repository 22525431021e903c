//! Where findings land. The damaged quotes are made up: no model wrote them.

use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::{
    model::{Finding, Lines, Side, State},
    review::intake::Admission,
};

use super::{File, NEW, OLD, PATH, STORE, TEST, finding, intake, new};
use crate::support::seeded;

/// `New 3-4`, `file`, or the reason for dropping.
fn landing(file: File, finding: Finding) -> String {
    let thread = new(intake(&[file], &[]).admit(finding));
    assert_eq!(thread.state == State::Dropped, thread.reason.is_some());
    let place = thread.anchor.span.map(|span| format!("{:?} {}", span.side, span.lines));
    thread.reason.or(place).unwrap_or("file".to_owned())
}

fn numbered(lines: std::ops::Range<u32>) -> String {
    lines.map(|number| format!("step_{number}();\n")).collect()
}

#[test]
fn the_quote_decides_whatever_the_line_says() {
    for line in [0, 1, 3, 7, u32::MAX] {
        assert_eq!(landing(STORE, finding(PATH, line, TEST)), "New 3");
    }
}

#[test]
fn quotes_survive_what_models_do_to_them() {
    let quotes = [
        "\tif entry.expires_at>now {\r\n\n self.entries.remove(key);  \n",
        "if entry.expires_at > now { self.entries.remove(key);",
        "+    if entry.expires_at > now {\n+        self.entries.remove(key);",
        "@@ -3 +3,3 @@\n-    self.hits += 1;\n+    if entry.expires_at > now {\n+        self.entries.remove(key);",
        "     -    self.hits += 1;\n   3 +    if entry.expires_at > now {\n   4 +        self.entries.remove(key);",
        "3\t    if entry.expires_at > now {\n4\t        self.entries.remove(key);",
        "L3: if entry.expires_at > now {\nL4: self.entries.remove(key);",
        " 3 | if entry.expires_at > now {\n 4 | self.entries.remove(key);",
        "+3 if entry.expires_at > now {\n+4 self.entries.remove(key);",
        "```rust\nif entry.expires_at > now {\n    self.entries.remove(key);\n```",
        "```diff\n+ if entry.expires_at > now {\n+     self.entries.remove(key);\n```",
        "`if entry.expires_at > now { self.entries.remove(key);`",
        "if entry.expires_at > now {\\n        self.entries.remove(key);",
        "expires_at > now {\n self.entries.remove(",
        "if entry.expires_at > now {\n    self.entries.remove(...",
    ];
    for quote in quotes {
        assert_eq!(landing(STORE, finding(PATH, 0, quote)), "New 3-4", "{quote}");
    }
    let with_gap = "let entry = self.entries.get(key)?;\n// ...\nself.entries.remove(key);";
    assert_eq!(landing(STORE, finding(PATH, 2, with_gap)), "New 2-4");
}

#[test]
fn code_that_looks_like_a_diff_or_a_gutter_is_read_as_it_stands_first() {
    let list =
        ("ci.yaml", "steps:\n", "steps:\n  - lint\n  - test\ncodes:\n  404: missing\n  missing\n");
    assert_eq!(landing(list, finding("ci.yaml", 0, "- lint\n- test")), "New 2-3");
    assert_eq!(landing(list, finding("ci.yaml", 0, "+  - lint\n+  - test")), "New 2-3");
    assert_eq!(landing(list, finding("ci.yaml", 0, "404: missing")), "New 5");
    assert_eq!(landing(list, finding("ci.yaml", 0, "   5 +  404: missing")), "New 5");
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_hide_a_quote() {
    let windows = format!("\u{feff}{}", NEW.replace('\n', "\r\n"));
    assert_eq!(landing((PATH, "", &windows), finding(PATH, 0, NEW)), "New 1-7");
}

#[test]
fn a_wrong_side_is_put_right() {
    let old_side = |quote| Finding { side: Side::Old, ..finding(PATH, 3, quote) };
    assert_eq!(landing(STORE, finding(PATH, 3, "self.hits += 1;")), "Old 3");
    assert_eq!(landing(STORE, finding(PATH, 3, "-    self.hits += 1;")), "Old 3");
    assert_eq!(landing(STORE, old_side(TEST)), "New 3");
    assert_eq!(landing(STORE, old_side("self.entries.get(key)\n}")), "New 6-7");
    assert_eq!(landing((PATH, OLD, ""), finding(PATH, 2, "")), "Old 2");
}

#[test]
fn a_path_may_be_decorated_or_partial_if_the_quote_confirms_it() {
    let paths = [
        "./src/store.rs",
        "a/src/store.rs",
        "b/src/store.rs",
        "/ci/src/store.rs",
        "src\\store.rs",
        "src/store.rs:3",
        "store.rs",
    ];
    for path in paths {
        let thread = new(intake(&[STORE], &[]).admit(finding(path, 3, TEST)));
        assert_eq!((thread.anchor.path, thread.state), (PATH.into(), State::Proposed), "{path}");
    }
    assert!(landing(STORE, finding("store.rs", 3, "")).contains("does not touch this file"));
    let namesakes = [STORE, ("tests/store.rs", OLD, NEW)];
    assert_eq!(
        new(intake(&namesakes, &[]).admit(finding("store.rs", 3, TEST))).state,
        State::Dropped
    );
    assert_eq!(landing(("old.rs => new.rs", OLD, NEW), finding("old.rs", 3, TEST)), "New 3");
}

#[test]
fn the_line_picks_between_twins_and_real_ambiguity_is_refused() {
    let text = format!("unlock();\n{}unlock();\n", numbered(0..9));
    let at = |line| landing((PATH, "", &text), finding(PATH, line, "unlock();"));
    assert_eq!([at(1), at(4), at(8), at(13)], ["New 1", "New 1", "New 11", "New 11"]);
    for line in [0, 6, 500] {
        assert!(at(line).contains("several times"), "{line}");
    }
    assert_eq!(landing((PATH, "", &text), finding(PATH, 0, "11: unlock();")), "New 11");
}

#[test]
fn a_twin_outside_the_diff_wins_only_when_the_line_names_it() {
    let old = format!("unlock();\n{}", numbered(0..30));
    let text = format!("{old}unlock();\n");
    let at = |line| landing((PATH, &old, &text), finding(PATH, line, "unlock();"));
    assert_eq!([at(0), at(12)], ["New 32", "New 32"]);
    assert!(at(1).contains("does not touch these lines"));
    assert!(at(2).contains("does not touch these lines"));
}

#[test]
fn a_finding_without_a_quote_stands_on_its_lines() {
    let range = |start, end| Finding { start_line: Some(start), ..finding(PATH, end, "") };
    assert_eq!(landing(STORE, range(3, 5)), "New 3-5");
    assert_eq!(landing(STORE, range(5, 3)), "New 3-5");
    assert_eq!(landing(STORE, range(6, 90)), "New 6-7");
    assert_eq!(landing(STORE, finding(PATH, 0, "")), "file");
    assert!(landing(STORE, finding(PATH, 90, "")).contains("no such line (reported at line 90)"));
}

#[test]
fn a_refused_finding_is_kept_once_however_often_it_comes() {
    let text = numbered(0..20) + NEW;
    let files = [(PATH, &*(numbered(0..20) + OLD), &*text)];
    let refused = [
        finding("other.rs", 3, TEST),
        finding(PATH, 3, "invented();"),
        finding(PATH, 2, "step_1();"),
    ];
    for finding in refused {
        let mut first = intake(&files, &[]);
        let thread = new(first.admit(finding.clone()));
        assert_eq!(thread.state, State::Dropped);
        assert_eq!(first.admit(finding.clone()), Admission::Repeat(thread.id));
        assert_eq!(
            intake(&files, std::slice::from_ref(&thread)).admit(finding),
            Admission::Repeat(thread.id)
        );
    }
}

#[test]
fn a_refused_finding_is_proposed_once_the_diff_reaches_it() {
    let elsewhere = (PATH, NEW, &*format!("{NEW}{}", numbered(0..3)));
    let refused = new(intake(&[elsewhere], &[]).admit(finding(PATH, 3, TEST)));
    assert_eq!(refused.state, State::Dropped);
    assert_eq!(
        new(intake(&[STORE], &[refused]).admit(finding(PATH, 3, TEST))).state,
        State::Proposed
    );
}

fn scraps() -> impl Strategy<Value = String> {
    let scraps = vec![
        "a",
        "b();",
        "é",
        "\n",
        "\n",
        "\r\n",
        " ",
        "+",
        "-",
        "1",
        "3: ",
        "```",
        "...",
        "}",
        "{",
        "\u{202e}",
        "Use the x",
    ];
    vec(select(scraps), 0..25).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn an_exact_quote_with_its_line_lands_there(lines in vec(select(vec!["a();", "  a();", "b(a());", "}", "- 1"]), 1..20), at in 0..20usize, length in 1..4usize) {
        let (start, end) = (at % lines.len(), (at % lines.len() + length).min(lines.len()));
        let stated = Lines::from_indexes(start as u32..end as u32);
        let quoted = Finding { start_line: Some(stated.start), ..finding(PATH, stated.end, &lines[start..end].join("\n")) };
        prop_assert_eq!(landing((PATH, "", &lines.join("\n")), quoted), format!("New {stated}"));
    }

    #[test]
    fn anything_is_admitted_exactly_once(old in scraps(), text in scraps(), quote in scraps(), cut in 0..40usize, suggestion in scraps(), line in 0..6u32) {
        let fragment: String = text.chars().skip(cut % 8).take(cut / 4).collect();
        for quote in [quote, fragment] {
            let finding = Finding { suggestion: Some(suggestion.clone()), ..finding(PATH, line, &quote) };
            let files = [(PATH, &*old, &*text)];
            let thread = new(intake(&files, &[]).admit(finding.clone()));
            prop_assert_eq!(intake(&files, std::slice::from_ref(&thread)).admit(finding), Admission::Repeat(thread.id));
        }
    }
}
