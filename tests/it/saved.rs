//! Files as Windows and other editors save and name them.

use std::fs;

use revdeck::{
    config::Ui,
    tui::{Keymap, Theme},
};

use crate::{
    config::{assert_says, load},
    support::TestRepo,
};

const SETTINGS: &str = "# Café\nlimits:\n  maxTurns: 4\n";
const REPORT: &str = r#"{"issues": [
  {"file": "a.py", "line": 1, "severity": "HIGH", "title": "Café", "problem": "Closed"}
]}"#;

fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let (little, big) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
    vec![text.trim_end().into(), text.replace('\n', "\r").into(), windows.into(), little, big]
}

fn complaint(repo: &TestRepo, args: &[&str]) -> String {
    let output = repo.revdeck(args);
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn settings_and_reports_read_the_same_however_they_are_saved() {
    for (settings, report) in ways_to_save(SETTINGS).into_iter().zip(ways_to_save(REPORT)) {
        let repo = TestRepo::with(&[("a.py", "old\n")]);
        repo.write("a.py", "new\n");
        repo.write(".revdeck/config.yaml", settings);
        repo.write("report.json", report);
        assert_eq!(load(&repo).settings.limits.max_turns, 4);
        repo.revdeck_ok(&["comments", "import", "report.json"]);
        assert_says(repo.revdeck_ok(&["comments", "export"]), &["`a.py:1` Café"]);
    }
}

#[test]
fn what_is_not_text_is_named_and_never_guessed_at() {
    let repo = TestRepo::with(&[("a.py", "old\n")]);
    for bytes in [&b"caf\xe9"[..], b"H\0i\0"] {
        repo.write("request", bytes);
        for verb in
            [&["run-agent", "task/change-summarizer", "--file"][..], &["comments", "import"]]
        {
            assert_says(complaint(&repo, &[verb, &["request"]].concat()), &["save it as UTF-8"]);
        }
    }
}

#[test]
fn a_name_may_be_in_any_letter_case_and_end_in_yml() {
    for name in ["Config.YAML", "config.YML", "config.yml"] {
        let repo = TestRepo::new();
        repo.write(&format!(".revdeck/{name}"), SETTINGS);
        repo.write(".revdeck/templates/plan/plan.MD", "# Ours");
        repo.write_user_file(name, "ui: {theme: mine}");
        repo.write_user_file("themes/Mine.YML", "extends: nord");
        repo.write_user_file("keymaps/MINE.Yaml", "extends: vim");
        let (config, env) = (load(&repo), repo.env());
        assert_eq!((config.settings.limits.max_turns, config.files.len()), (4, 2));
        assert_eq!(config.template("plan/PLAN.md").unwrap(), "# Ours");
        assert_eq!(Ui::load(&env).unwrap().theme.as_deref(), Some("mine"));
        assert!(
            Theme::load(&env, Some("mine")).is_ok() && Keymap::load(&env, Some("mine")).is_ok()
        );
        assert_says(repo.revdeck_ok(&["init"]), &["exists"]);
        assert_eq!(fs::read_dir(repo.root.join(".revdeck")).unwrap().count(), 2);
    }
}

#[test]
fn a_no_break_space_from_a_web_page_is_named() {
    let repo = TestRepo::new();
    repo.write(".revdeck/config.yaml", "limits:\n  maxCost:\u{a0}1\n  maxTurns: 4\n");
    assert_says(complaint(&repo, &["list-agents"]), &["config.yaml:3", "no-break space"]);
}
