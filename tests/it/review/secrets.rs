//! No secret reaches a model or the cache, and none is lost from a suggestion.

use revdeck::model::State;
use serde_json::json;

use super::fixture::*;
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

/// Put together here, so that this file holds nothing that looks like a credential.
fn token(tail: &str) -> String {
    format!("{}_{}{tail}", "ghp", "k3Vq9XbT7mWz2LpR8sYd4HfN6cJa5GuE")
}

#[test]
fn secrets_are_masked_in_the_change_the_instructions_and_every_tool_result() {
    let lookups = Answer::new()
        .call("read", json!({ "path": "settings.py" }))
        .call("grep", json!({ "pattern": "GITHUB|BLOCK" }))
        .call("grep", json!({ "pattern": "k3Vq9" }))
        .call("skill", json!({ "name": "deploy" }));
    let mut desk = Desk::with_bug(ModelServer::scripted([lookups, done()]));
    let block = ["TWFueUhhbmRzTWFrZUxpZ2h0V29ya0Zvck9uZUFuZEFsbDEyMzQ1Njc4OTBhYmNk"; 20].join("\n");
    let key = |edge: &str| format!("-----{edge} RSA {} KEY-----", "PRIVATE");
    let pem =
        |middle: &str| format!("{}\n{block}\n{middle}{block}\n{}\n", key("BEGIN"), key("END"));
    desk.install(&[
        ("settings.py", &format!("GITHUB = '{}'\nBLOCK = 'stand-in-key'\n", token("aaaa"))),
        ("AGENTS.md", &format!("Deploy with {}", token("bbbb"))),
        ("lib/AGENTS.md", &format!("Test with {}", token("cccc"))),
        (".agents/skills/deploy/SKILL.md", &format!("Deploying\nUse {}", token("dddd"))),
        ("lib/old.py", &format!("OLD = '{}'\n", token("eeee"))),
        ("lib/fixture.txt", &pem("")),
    ]);
    desk.repo.git(&["checkout", "-q", "cart.py"]);
    desk.repo.write("lib/old.py", format!("NEW = '{}'\n", token("ffff")));
    desk.repo.write("lib/fixture.txt", pem(&format!("Zm9v{}\n", &block[4..64])));
    assert_eq!(desk.review().incomplete, None);

    let last = &desk.requests()[1];
    let (results, sent) = (last.tool_results(), last.text());
    assert_has(results[0], "GITHUB = 'REDACTED_SECRET_");
    assert_has(results[2], "No match");
    assert_has(results[3], "Use REDACTED_SECRET_");
    assert_has(&sent, "placeholder is not a bug");
    for secret in [&token("")[4..], &block[8..40], "stand-in-key"] {
        assert!(!sent.contains(secret), "{secret} was sent");
    }
}

#[test]
fn a_placeholder_is_restored_in_the_quote_and_the_suggestion_but_not_in_the_cache() {
    let server = ModelServer::with(|request| {
        let text = request.text();
        let line = text.lines().find_map(|row| row.strip_prefix("1 +")).unwrap();
        let unsafe_call = with(finding("net.py", 1, line, "No TLS"), "problem", line);
        match is_verifier(request) {
            true => confirming(1),
            false => {
                reporting([with(unsafe_call, "suggestion", line.replace("False", "True"))]).finish()
            }
        }
    });
    let code = |verify: &str| format!("connect('{}', verify={verify})", token("aaaa"));
    let mut desk = Desk::new(TestRepo::with(&[]), server);
    desk.repo.write("net.py", code("False") + "\n");
    for requests in [2, 0] {
        desk.threads.clear();
        desk.review();
        let thread = desk.thread("No TLS");
        assert_eq!((thread.state, &thread.suggestion), (State::Proposed, &Some(code("True"))));
        assert!(!thread.body.contains(&token("")));
        assert_eq!(desk.requests().len(), requests);
        assert!(desk.requests().iter().all(|request| !request.text().contains(&token(""))));
    }
    assert!(desk.cache.0.lock().unwrap().values().all(|entry| !entry.contains(&token(""))));
}

#[test]
fn a_key_file_is_not_sent_under_a_new_name_or_through_a_link() {
    let settings = lines("UNSENT", 9);
    let mut desk = Desk::with_bug(finder([]));
    desk.install(&[(".env", &settings), ("id_rsa", "UNSENT\n")]);
    desk.repo.git(&["mv", ".env", "settings.txt"]);
    desk.repo.write("settings.txt", settings + "UNSENT=1\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("id_rsa", desk.repo.root.join("AGENTS.md")).unwrap();
    assert_has(status(&desk.review(), "settings.txt").1, "key file");
    assert!(!desk.requests()[0].text().contains("UNSENT"));
}

#[test]
fn a_cached_finding_keeps_its_place_when_the_file_that_marked_a_secret_is_gone() {
    let server = ModelServer::with(|request| {
        let text = request.text();
        let line = text.lines().filter_map(|row| row.strip_prefix("1 +")).next_back().unwrap();
        assert_has(line, "REDACTED_SECRET_");
        reporting([finding("use.py", 1, line, "Plain")]).finish()
    });
    let mut desk = Desk::new(TestRepo::with(&[]), server);
    let value = &token("")[4..24];
    desk.repo.write("set.py", format!("password = '{value}'\n"));
    desk.repo.write("use.py", format!("go('{value}')\n"));
    desk.configure("review: {verify: false}");
    desk.review();
    desk.repo.git(&["clean", "-qf", "set.py"]);
    desk.threads.clear();
    desk.review();
    assert_eq!((desk.thread("Plain").state, desk.requests().len()), (State::Proposed, 0));
}

#[test]
fn a_committed_link_does_not_bring_an_ignored_file_into_the_prompt() {
    for (target, is_sent) in [("notes.txt", false), ("private/a.md", false), ("RULES.md", true)] {
        let mut desk = Desk::with_bug(finder([]));
        desk.repo.write(target, "Behind the link");
        std::os::unix::fs::symlink(target, desk.repo.root.join("AGENTS.md")).unwrap();
        desk.repo.git(&["add", "AGENTS.md"]);
        desk.install(&[(".gitignore", "notes.txt\nprivate/\n")]);
        desk.review();
        let text = desk.requests()[0].text();
        assert_eq!(text.contains("(AGENTS.md)\n\nBehind the link"), is_sent, "{target}");
        assert_eq!(desk.notices().contains("git ignores"), !is_sent, "{target}");
    }
}
