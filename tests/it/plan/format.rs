//! `PLAN.md` as people write and save it.

use std::fs;

use proptest::prelude::*;
use revdeck::{
    plan::Plans,
    store::{ProjectKey, Store},
};
use serde_json::{Value, json};

use super::bench::{Bench, PHASES, plan_text, worker};
use crate::support::seeded;

/// What `go` acts on.
fn meaning(info: &Value) -> Value {
    let phase = |phase: &Value| {
        let task =
            |it: &Value| json!([it["id"], it["status"], it["dependencies"], it["fileScopes"]]);
        json!([
            phase["id"],
            phase["objective"],
            Value::from_iter(phase["tasks"].as_array().unwrap().iter().map(task))
        ])
    };
    let phases = Value::from_iter(info["phases"].as_array().unwrap().iter().map(phase));
    json!([info["title"], info["branch"], info["problems"], phases])
}

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

#[test]
fn every_way_of_saving_or_typing_a_plan_means_the_same() {
    let bench = Bench::new(worker).drafted(PHASES);
    let (path, clean) = (bench.path(), plan_text(PHASES));
    let expected = meaning(&bench.info());
    assert_eq!(
        expected[3][0],
        json!([
            "store-the-deadline",
            "Every entry knows when it expires.",
            [
                ["write-entry", "pending", [], ["entry.txt"]],
                ["write-clock", "pending", [], ["clock.txt"]]
            ]
        ])
    );
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', "  \n\n"),
        clean.replace("\n\n", "\n").trim_end().to_owned(),
        clean.replace("  - ", "\t* ").replace("- [ ]", "* []"),
        clean.replace("  - ", "    + ").replace("- [ ]", "1. [ ]"),
        clean.replace("  - ", "- "),
        clean.replace("**", "").replace('`', ""),
        clean
            .replace(":**", "**:")
            .replace("File scopes", "FILE SCOPES")
            .replace("Phase:", "PHASE:"),
        clean
            .replace("### Phase: Store", "### Phase 1 — Store")
            .replace(":** Store the deadline", ":** Phase 1"),
        clean
            .replace("## Implementation", "Implementation\n---")
            .replace("# Let entries expire", "Let entries expire\n==="),
        clean.replace("scopes: `entry.txt`", "scopes:\n    - `./entry.txt` (new)"),
        clean.replace(
            "criteria: it ticks",
            "criteria:\n    - [ ] it ticks\n    - [ ] Files: are closed",
        ),
        clean.replace(
            "add a clock",
            "add this\n    ```\n    ### Phase: no\n    - [ ] **no**\n    ```",
        ),
        clean.replace("### Phase: Doc", "<!--\n- [ ] **Not yet**\n-->\n---\n### Phase: Doc"),
        clean.replace("Write entry\n", "`write-entry`.\n").replace(' ', "\u{a0}"),
    ];
    for variant in variants {
        fs::write(&path, &variant).unwrap();
        assert_eq!(meaning(&bench.info()), expected, "{variant}");
    }
}

#[test]
fn a_broken_plan_is_reported_by_line_and_exits_2() {
    let bench = Bench::new(worker).drafted(PHASES);
    let path = bench.path();
    let cycle = "Dependencies: Write clock\n  - File scopes: `entry.txt`\n  - Acceptance criteria: x\n\
                 - [ ] **Write clock**\n  - Dependencies: write-entry\n- [ ] **Other**";
    let cases = [
        (
            "Dependencies: Write entry",
            "Dependencies: Write entyr",
            "entyr",
            "no task is called `write-entyr`",
        ),
        (
            "Dependencies: Write entry",
            "Dependencies: Write manual",
            ": Write manual",
            "does not come earlier",
        ),
        (":** Store the deadline", ":** Document it", ":** Document it", "does not come earlier"),
        (
            "Dependencies: none\n  - File scopes: `entry.txt`\n  - Acceptance criteria: the field is there\n- [ ] **Write clock**",
            cycle,
            "Dependencies: write-entry",
            "write-entry → write-clock → write-entry",
        ),
        ("**Write clock**", "**Write, entry!**", "entry!", "is also called `write-entry`"),
        (
            "File scopes: `clock.txt`",
            "File scops: `clock.txt`",
            "scops",
            "did you mean `file scopes`",
        ),
        ("`clock.txt`", "`../clock.txt`", "../", "outside the repository"),
        ("`clock.txt`", "`src/[a`", "src/[a", "is not a glob"),
        ("- [ ] **Write clock**", "- **Write clock**", "Write clock", "has no checkbox"),
        (
            "- [ ] **Write clock**",
            "  - [ ] **Write clock**",
            "Write clock",
            "indented under another",
        ),
        ("- [ ] **Write clock**", "- [?] **Write clock**", "[?]", "is not known"),
        ("### Phase: Document", "### Phaze: Document", "Write manual", "in no phase"),
        (
            "### Phase: Document",
            "## Notes\n### Phase: Document",
            "Write manual",
            "not under `## Implementation`",
        ),
        ("add a clock", "add\n```rust", "```", "never ends"),
        ("docs: describe expiry", "Describe expiry", "Describe", "not a conventional commit"),
        ("  - Acceptance criteria: it ticks\n", "", "Write clock", "no acceptance criteria"),
        ("- [ ] **Write manual**\n", "", "Document it", "has no task"),
        ("## Intent", &format!("## Design\n{}", "word ".repeat(801)), "## Design", "805 words"),
    ];
    for (old, new, culprit, complaint) in cases {
        let text = plan_text(PHASES).replacen(old, new, 1);
        fs::write(&path, &text).unwrap();
        let said = bench.fails(2, &["finalize"]);
        let place = format!("PLAN.md:{}: ", line_of(&text, culprit));
        let is_named =
            said.lines().any(|line| line.starts_with(&place) && line.contains(complaint));
        assert!(is_named, "{place}{complaint} is missing from:\n{said}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    assert!(bench.model.requests().is_empty());
}

#[test]
fn a_long_design_only_warns_and_text_that_is_not_utf8_is_named() {
    let bench = Bench::new(worker).drafted(PHASES);
    bench.edit("## Intent", &format!("## Design\n{}", "word ".repeat(301)));
    assert!(bench.fails(0, &["finalize"]).contains("the design has 305 words"));

    fs::write(bench.path(), b"# Caf\xe9").unwrap();
    assert!(bench.fails(2, &["go", "--no-commit"]).contains("save it as UTF-8"));
    assert!(bench.plan(&["list"]).contains("broken"));
}

#[test]
fn a_change_of_status_touches_only_the_header_and_the_checkboxes() {
    let bench = Bench::new(worker).ready(PHASES);
    let saved =
        format!("\u{feff}{}", bench.text().replace("- [ ]", "*  [ ]").replace('\n', " \r\n"));
    fs::write(bench.path(), &saved).unwrap();

    bench.plan(&["go", "--no-commit"]);

    let expected = saved.replace("[ ]", "[x]").replace("** ready ", "** completed");
    assert_eq!(bench.text(), expected);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_damage_to_a_plan_panics_or_loses_a_line(cuts in prop::collection::vec(
        (any::<prop::sample::Index>(), 0..12_usize, "[\\[\\]`*#:<!>\n\t é—x=-]{0,4}"), 1..12,
    )) {
        let mut text = Vec::from_iter(plan_text(PHASES).chars());
        for (at, length, new) in cuts {
            let at = at.index(text.len());
            text.splice(at..(at + length).min(text.len()), new.chars());
        }
        let (text, home) = (String::from_iter(text), tempfile::tempdir().unwrap());
        let store = Store::open(home.path(), &ProjectKey::Patches).unwrap();
        let dir = store.plans_dir().unwrap().join("240101-x");
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join("PLAN.md"), &text).unwrap();
        let plans = Plans::new(store, None).unwrap();
        let folder = plans.find("x").unwrap();

        let _ = folder.set_task("write-clock", "completed".parse().unwrap(), "");

        let info = plans.info(&folder).unwrap();
        let is_kept = |line: &str| line.contains("Write clock") || info.markdown.contains(line);
        prop_assert!(text.lines().all(is_kept));
        prop_assert!(info.problems.iter().all(|it| it.line as usize <= info.markdown.lines().count()));
    }
}
