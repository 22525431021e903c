//! Settings files as people write them, and as attackers do.

use std::os::unix::fs::symlink;

use proptest::prelude::*;
use revdeck::config::{Disk, FileSource, MAX_FILE_BYTES, assets};
use serde_json::to_value;

use super::{PROJECT_FILE, assert_says, load, project, try_load};
use crate::support::{TestRepo, seeded};

fn error(settings: impl AsRef<[u8]>) -> String {
    try_load(&project(settings)).err().expect("it loaded").to_string()
}

#[test]
fn an_unknown_key_is_reported_with_its_file_line_and_nearest_name() {
    let config = load(&project(
        "# ours\nreview:\n  profile: a\n  ignorePaterns: [x]\nLimits: {}\nproviders:\n  p:\n    \
         models:\n      - id: a\n      - id: b\n        context_window: 9\n",
    ));
    let expected = [
        [".revdeck/config.yaml:4", "`review.ignorePaterns`", "`ignorePatterns`"],
        [".revdeck/config.yaml:5", "`Limits`", "`limits`"],
        [".revdeck/config.yaml:11", "`providers.p.models.1.context_window`", "`contextWindow`"],
    ];
    assert_eq!(config.warnings.len(), expected.len());
    config.warnings.iter().zip(expected).for_each(|(warning, parts)| assert_says(warning, &parts));
    assert_eq!(config.settings.review.profile.unwrap(), "a");
}

#[test]
fn a_flood_of_unknown_keys_is_counted_and_none_steers_the_terminal() {
    let keys = String::from_iter((0..500).map(|n| format!("\"\\e[2J{n}\": 1\n")));
    let warnings = load(&project(keys)).warnings.join(" ");
    assert_says(&warnings, &["490 more unknown keys"]);
    assert!(!warnings.contains('\x1b'));
}

#[test]
fn a_bad_value_is_an_error_with_its_line() {
    for (settings, parts) in [
        ("limits:\n  maxTurns: lots", ["yaml:2", "`limits.maxTurns` must be a whole number"]),
        ("limits:\n\n  maxCost: -1", ["yaml:3", "0 or more"]),
        ("limits:\n  maxTurns: 99999999999", ["yaml:2", "whole number"]),
        ("contextCompression:\n  thresholdPercent: 15", ["yaml:2", "from 0 to 1"]),
        ("agents:\n  default: a/b", ["yaml:2", "`key: value`"]),
        ("providers:\n  p:\n    apiKey: !pass show key", ["yaml:3", "quotes"]),
        ("providers:\n  p:\n    models:\n      - name: x", ["yaml:4", "needs `id`"]),
        ("review:\n\tprofile: a", ["yaml:2", "not tabs"]),
        ("review:\n  ignorePatterns: [*.md]", ["yaml:2", "put quotes"]),
        ("review: {}\nreview: {}", ["config.yaml", "duplicate"]),
        ("- a", ["config.yaml", "the file must hold"]),
    ] {
        assert_says(error(settings), &parts);
    }
}

#[test]
fn an_error_does_not_quote_a_misplaced_key() {
    assert!(!error("providers:\n  anthropic: sk-private").contains("sk-private"));
}

#[test]
fn the_ways_to_save_and_spell_a_file_mean_the_same() {
    let read = |text: &str| {
        let config = load(&project(text));
        (to_value(config.settings).unwrap(), config.warnings)
    };
    let clean =
        "limits:\n  maxTurns: 4\nagents:\n  default:\n    thinkingLevel: high\n    skills: [a]\n";
    for variant in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("---\n\n{clean}\n\ndescribe:\n# nothing yet\n"),
        clean.replace('4', "\"4\"").replace("high", "HIGH").replace("[a]", "a"),
        format!("x-few: &few {{maxTurns: 4}}\n{}", clean.replace("maxTurns: 4", "<<: *few")),
    ] {
        assert_eq!(read(&variant), read(clean), "{variant}");
    }
    assert_eq!(read("# only a comment"), read(""));
    assert_says(error(b"# caf\xe9"), &["config.yaml", "UTF-8"]);
}

#[test]
fn oversized_files_and_alias_bombs_are_refused() {
    assert_says(error("#".repeat(MAX_FILE_BYTES + 1)), &["1 MiB"]);
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    assert_says(error(format!("a0: &a0 [x]\n{}", String::from_iter(levels))), &["config.yaml"]);
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(10_000));
    assert_says(error(wide), &["aliases expand"]);
    for opener in ["[", "{a: ", "[']',"] {
        assert_says(error(opener.repeat(200_000)), &["open brackets"]);
    }
}

#[test]
fn no_link_or_path_leads_out_of_the_project() {
    let repo = TestRepo::with(&[("docs/a.md", "inside")]);
    std::fs::write(repo.outside().join("private"), "review: {profile: outside}").unwrap();
    std::fs::create_dir(repo.root.join(".revdeck")).unwrap();
    symlink("../../private", repo.root.join(PROJECT_FILE)).unwrap();
    symlink("a.md", repo.root.join("docs/b.md")).unwrap();
    symlink("..", repo.root.join("docs/loop")).unwrap();
    assert_says(try_load(&repo).err().unwrap(), &["leads out of the project"]);
    let disk = Disk::new(&repo.root);
    assert_eq!(disk.list("docs"), ["docs/a.md", "docs/b.md"]);
    assert_eq!(disk.text("docs/b.md").unwrap().unwrap(), "inside");
    assert!(disk.read("../private").is_err() && disk.read(".git/config").is_err());
}

#[test]
fn every_line_of_the_template_is_valid_once_uncommented() {
    let lines = assets::get("assets/templates/config.yaml").unwrap().lines().skip(1);
    let repo = TestRepo::new();
    let settings = String::from_iter(lines.map(|line| line.replacen("# ", "", 1) + "\n"));
    repo.write_user_file("config.yaml", settings);
    let config = load(&repo);
    assert_eq!(config.warnings, [""; 0]);
    assert!(config.settings.providers.contains_key("local"));
}

#[test]
fn any_mix_of_keys_and_values_loads_or_names_the_file() {
    let words = "providers pi provider models cost baseUrl apiKey headers limits maxCost agents \
                 default tools review pricing github url id 0 ~ [] true '!x' 1e99 <<";
    let word = prop::sample::select(Vec::from_iter(words.split_whitespace().map(str::to_owned)));
    let tree = word.clone().prop_recursive(6, 24, 3, move |inner| {
        let entry = (word.clone(), inner.clone()).prop_map(|(key, value)| format!("{key}: {value}"));
        prop_oneof![
            4 => prop::collection::vec(entry, 1..4).prop_map(|all| format!("{{{}}}", all.join(", "))),
            1 => inner.prop_map(|item| format!("[{item}]")),
        ]
    });
    let repo = TestRepo::new();
    proptest!(seeded(300), |(settings in tree)| {
        repo.write(PROJECT_FILE, &settings);
        match try_load(&repo) {
            Ok(config) => prop_assert!(config.settings.limits.max_cost <= 5.0),
            Err(error) => prop_assert!(error.to_string().starts_with(PROJECT_FILE), "{error}"),
        }
    });
}

#[test]
fn the_doctor_says_how_to_mend_a_slip_of_layout_or_a_name() {
    let repo = crate::support::TestRepo::with(&[]);
    for (text, advice) in [
        ("review.verify: false", "put `verify` on its own, indented line below `review:`"),
        ("review:\nminSeverity: high", "indent it below `review:`"),
        ("review:\n  minSeverity:high", "with a space after each colon"),
        ("ui: {theme: nrod}", "FAILED  cockpit"),
        ("ui: {keymap: vmi}", "FAILED  cockpit"),
    ] {
        repo.write_user_file("config.yaml", text);
        let said = String::from_utf8(repo.revdeck(&["doctor", "--offline"]).stdout).unwrap();
        assert_says(&said, &[advice]);
    }
}
