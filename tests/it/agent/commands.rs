//! `list-agents` and `run-agent`, through the binary.

use serde_json::{Value, json};

use crate::{
    review::fixture::*,
    support::model_server::{Answer, ModelServer},
};

fn desk(script: impl IntoIterator<Item = Answer>) -> Desk {
    let desk = Desk::with_bug(ModelServer::scripted(script));
    let agent = "---\ndescription: \"Notes\\e[2J\"\n---\nWrite notes.";
    desk.install(&[(".revdeck/agents/task/notes/agent.md", agent)]);
    desk
}

#[test]
fn list_agents_shows_each_with_its_source_and_survives_a_broken_one() {
    let desk = desk([]);
    desk.install(&[(".revdeck/agents/task/broken.md", "---\nhidden: [\n---\nP")]);
    let output = desk.repo.revdeck(&["list-agents"]);
    let listed = String::from_utf8(output.stdout).unwrap();
    assert_has(&listed, "review/unified-reviewer  packaged  Correctness");
    assert_has(&listed, "project   Notes␛[2J");
    assert!(!listed.contains("verifier"));
    assert_has(String::from_utf8(output.stderr).unwrap(), "task/broken.md:");

    let all = desk.repo.revdeck_ok(&["list-agents", "--all", "--json"]);
    let all: Vec<Value> = serde_json::from_str(&all).unwrap();
    let packaged = revdeck::config::assets::list("agents");
    assert_eq!(all.len(), packaged.iter().filter(|file| file.ends_with(".md")).count() + 1);
    assert!(all.iter().all(|agent| agent["models"] == json!(["stand-in/model"])));
}

#[test]
fn run_agent_uses_tools_and_prints_the_last_answer() {
    let look = Answer::new().text("Looking.").call("read", json!({ "path": "cart.py" }));
    let desk = desk([look, Answer::new().text("It skips one.\u{1b}[2J")]);
    assert_eq!(
        desk.repo.revdeck_ok(&["run", "task/notes", "-p", "What changed?"]),
        "It skips one.␛[2J\n"
    );
    let last = &desk.requests()[1];
    assert_eq!(last.tools(), ["read", "grep", "glob", "skill"]);
    assert_has(last.text(), "What changed?");
    assert_has(last.tool_results()[0], BUGGY_LINE);
}

#[test]
fn the_settings_can_hold_the_request_and_the_output() {
    let desk = desk([Answer::new().text("Noted."), Answer::new().text("Again.")]);
    let settings = |output: &str| {
        format!(
            "agents: {{overrides: {{task/notes: {{run: {{promptFile: ask.md, output: {output}, json: true}}}}}}}}"
        )
    };
    desk.configure(&settings("out/notes.json"));
    desk.install(&[("ask.md", "\u{feff}Sum up.\r\n")]);
    assert_eq!(desk.repo.revdeck_ok(&["run-agent", "task/notes"]), "");
    assert_eq!(desk.requests()[0].body["messages"][1]["content"], "Sum up.");
    let result: Value = serde_json::from_str(&desk.repo.read("out/notes.json")).unwrap();
    assert_eq!((&result["agent"], &result["response"]), (&json!("task/notes"), &json!("Noted.")));
    assert_eq!(result["usage"]["totalTokens"], 110);

    desk.configure(&settings(".git/notes.json"));
    let refused = desk.repo.revdeck(&["run-agent", "task/notes"]);
    assert_eq!(refused.status.code(), Some(2));
    assert_has(String::from_utf8(refused.stdout).unwrap(), "Again.");
    assert!(!desk.repo.root.join(".git/notes.json").exists());
}

#[test]
fn run_agent_tells_an_error_from_an_unfinished_answer() {
    let desk = desk([Answer::new().text("It begins").out_of_tokens()]);
    for (args, code, message) in [
        (&["run", "task/note", "-p", "Hi"][..], 2, "did you mean task/notes"),
        (&["run", "task/notes"], 2, "--prompt"),
        (&["run", "task/notes", "-f", "absent.md"], 2, "absent.md"),
        (&["run", "task/notes", "-p", "Hi"], 3, "cut off"),
    ] {
        assert!(desk.requests().is_empty());
        let output = desk.repo.revdeck(args);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0));
        assert_has(String::from_utf8(output.stderr).unwrap(), message);
    }
}
