//! Input that is over a limit is refused within a small share of memory.

use std::{fs::File, process::Command};

use serde_json::json;

use super::after;
use crate::{
    engine::{changed_repo, with_model},
    review::fixture::assert_has,
    support::{TestRepo, model_server::Answer, pty::Pty},
};

fn capped(megabytes: u32, repo: &TestRepo, args: &[&str]) -> Command {
    after(&format!("ulimit -d {}", megabytes << 10), repo, args)
}

/// All that the command prints.
#[track_caller]
fn ending(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{said}");
    said
}

/// Each with what is said of it.
fn bombs() -> [(String, &'static str); 6] {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let tagged = "!e!a x,".repeat(10_000);
    [
        (format!("a0: &a0 [x]\n{}", String::from_iter(levels)), "aliases expand"),
        (format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(10_000)), "aliases expand"),
        (format!("a: {}{}", "[".repeat(20_000), "]".repeat(20_000)), "open brackets"),
        (format!("a:\n  {}x", "? ".repeat(400_000)), "too many values"),
        (format!("%TAG !e! {}\n--- [{tagged}]", "x".repeat(100_000)), "%TAG prefixes"),
        ("#".repeat((1 << 20) + 1), "limit of 1 MiB"),
    ]
}

#[test]
fn no_yaml_file_can_explode() {
    for (file, args) in [
        (".revdeck/config.yaml", &["review"][..]),
        (".revdeck/profiles/bomb.yaml", &["review"]),
        (".revdeck/agents/review/bomb.md", &["list-agents"]),
        (".revdeck/skills/bomb/SKILL.md", &["review"]),
        (".revdeck/workflows/bomb.yaml", &["workflow", "validate", "bomb"]),
        ("../home/config/themes/bomb.yaml", &["--theme", "bomb"]),
        ("../home/config/keymaps/bomb.yaml", &["--keymap", "bomb"]),
    ] {
        let mut repo = changed_repo();
        let _model = with_model(&mut repo, || Answer::new().finish());
        repo.write(".git/info/exclude", ".revdeck\n");
        if file.contains("profiles") {
            repo.set_var("REVIEW_PROFILE", "bomb");
        }
        for (yaml, complaint) in bombs() {
            repo.write(
                file,
                if file.ends_with(".md") { format!("---\n{yaml}\n---\nBe brief.") } else { yaml },
            );
            let mut pty = Pty::spawn(&capped(256, &repo, args), 400, 60);
            assert!(pty.awaits(complaint).child.wait().unwrap().exit_code() <= 2, "{file}");
        }
    }
}

#[test]
fn nor_can_one_in_the_change_under_review() {
    let repo = changed_repo();
    for (number, (yaml, _)) in bombs().into_iter().enumerate() {
        repo.write(&format!("{number}.yaml"), yaml);
    }
    let said = ending(&mut capped(256, &repo, &["review", "--checks-only"]), 0);
    assert_has(said, "7 files");
}

#[test]
fn a_file_over_its_limit_is_not_read_and_endless_input_only_up_to_it() {
    let repo = changed_repo();
    File::create(repo.root.join("huge.patch")).unwrap().set_len(1 << 30).unwrap();
    assert_has(ending(&mut capped(128, &repo, &["show-changes"]), 0), "the limit is 32.0 MiB");
    for verb in [&["review"][..], &["comments", "import"]] {
        let named = ending(&mut capped(128, &repo, &[verb, &["huge.patch"]].concat()), 2);
        let mut piped = capped(128, &repo, &[verb, &["-"]].concat());
        let piped = ending(piped.stdin(File::open("/dev/zero").unwrap()), 2);
        [named, piped].iter().for_each(|said| assert_has(said, "over the limit of 256 MiB"));
    }
}

#[test]
fn a_report_of_tiny_values_is_refused_before_it_is_built() {
    let repo = changed_repo();
    for (start, value, end) in [
        (r#"{"issues":["#, "0,", "0]}"),
        (r#"{"issues":[],"other":["#, "[],", "0]}"),
        (r#"{"runs":[{"results":["#, "{},", "{}]}]}"),
        (r#"{"runs":[],"version":["#, r#""\"","#, "0]}"),
    ] {
        repo.write("../report.json", [start, &value.repeat(3_000_000), end].concat());
        let said = ending(&mut capped(128, &repo, &["comments", "import", "../report.json"]), 2);
        assert_has(said, "far too many for its size");
    }
}

#[test]
fn a_file_of_many_lines_is_reviewed_in_proportion_to_its_size() {
    let mut repo = changed_repo();
    let _model = with_model(&mut repo, || Answer::new().finish());
    repo.write("data.csv", "\n".repeat(3_000_000));
    repo.write_user_file("config.yaml", "limits: {maxTokens: 1}");
    assert_has(ending(&mut capped(256, &repo, &["review"]), 3), "0 of 2 files reviewed");
}

#[test]
fn a_model_that_will_not_stop_is_cut_off_and_not_asked_again() {
    let read = |answer: Answer, _| answer.call("read", json!({ "path": "src/store.rs" }));
    for answer in [
        (0..5).fold(Answer::new(), |answer, _| answer.text(&"word ".repeat(200_000))),
        (0..1001).fold(Answer::new(), read),
        Answer::raw(200, format!("data: [{}0]\n\n", "0,".repeat(5_000_000))),
    ] {
        let mut repo = changed_repo();
        let model = with_model(&mut repo, move || answer.clone());
        assert_has(ending(&mut capped(256, &repo, &["review"]), 3), "sent an answer of over");
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn a_key_command_that_will_not_stop_fails() {
    let mut repo = changed_repo();
    let model = with_model(&mut repo, || Answer::new().finish());
    let provider = format!("providers: {{own: {{baseUrl: '{}', apiKey: '!yes'}}}}", model.url);
    repo.write_user_file("config.yaml", provider);
    let output = capped(256, &repo, &["review", "--model", "own/model"]).output().unwrap();
    assert_has(
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
        "its command failed",
    );
}
