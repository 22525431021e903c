//! Each example of a file is put where its kind belongs, and must be taken without a complaint.

use std::fs;

use revdeck::tui::{Keymap, Theme};

use super::{assert_none, pages};
use crate::support::{TestRepo, generated::project_file};

#[test]
fn every_example_of_a_file_is_valid() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for page in pages() {
        for (language, text) in &page.blocks {
            let has = |key: &str| text.lines().any(|line| line.starts_with(key));
            let check = match language.as_str() {
                "yaml" if has("nodes:") => workflow,
                "yaml" if has("colors:") => theme,
                "yaml" if has("extends:") => keymap,
                "yaml" if has("file_types:") => profile,
                "yaml" if has("findings:") => evaluation_case,
                "yaml" => settings,
                "markdown" if has("---") => agent,
                "markdown" => plan,
                "json" => json,
                _ => continue,
            };
            count += 1;
            let fault = check(&TestRepo::with(&[("README.md", "Text\n")]), text).err();
            faults.extend(fault.map(|why| format!("{}:\n{text}{why}", page.path)));
        }
    }
    assert!(count > 15);
    assert_none(faults);
}

type Outcome = Result<(), String>;

fn workflow(repo: &TestRepo, text: &str) -> Outcome {
    repo.write("example.yaml", text);
    run(repo, &["workflow", "validate", "example.yaml"])
}

fn theme(repo: &TestRepo, text: &str) -> Outcome {
    repo.write_user_file("themes/example.yaml", text);
    Theme::load(&repo.env(), Some("example")).map(drop).map_err(|error| error.to_string())
}

fn keymap(repo: &TestRepo, text: &str) -> Outcome {
    repo.write_user_file("keymaps/example.yaml", text);
    Keymap::load(&repo.env(), Some("example")).map(drop).map_err(|error| error.to_string())
}

fn profile(repo: &TestRepo, text: &str) -> Outcome {
    repo.write(".revdeck/profiles/example.yaml", text);
    reviewers(repo, "review: {profile: example}")
}

fn agent(repo: &TestRepo, text: &str) -> Outcome {
    repo.write(".revdeck/agents/review/example.md", text);
    reviewers(repo, "review: {agents: [review/example]}")
}

fn reviewers(repo: &TestRepo, settings: &str) -> Outcome {
    repo.write_user_file("config.yaml", settings);
    run(repo, &["doctor", "--offline"])
}

fn evaluation_case(repo: &TestRepo, text: &str) -> Outcome {
    for file in ["base/quota/limiter.go", "change.patch"] {
        let packaged = project_file("assets/eval/go-lock-not-released").join(file);
        repo.write(&format!("case/{file}"), fs::read(packaged).unwrap());
    }
    repo.write("case/expected.yaml", text);
    run(repo, &["eval", "case"])
}

/// Only loaded, since the examples name servers and commands that must not be reached.
fn settings(repo: &TestRepo, text: &str) -> Outcome {
    repo.write_user_file("config.yaml", text);
    let warnings = crate::config::load(repo).warnings;
    if warnings.is_empty() { Ok(()) } else { Err(warnings.join("\n")) }
}

fn plan(repo: &TestRepo, text: &str) -> Outcome {
    fs::write(repo.revdeck_ok(&["plan", "init", "example"]).trim(), text).unwrap();
    run(repo, &["plan", "finalize"])
}

fn json(_: &TestRepo, text: &str) -> Outcome {
    serde_json::from_str::<serde_json::Value>(text).map(drop).map_err(|error| error.to_string())
}

/// Exit code 3 says only that there is no model.
fn run(repo: &TestRepo, arguments: &[&str]) -> Outcome {
    let output = repo.revdeck(arguments);
    match output.status.code() {
        Some(0 | 3) => Ok(()),
        _ => Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()),
    }
}
