//! `review address`.

use serde_json::{Value, json};

use super::{buggy_pull, in_background, on_topic, refusal};
use crate::{
    review::fixture::{BUGGY_LINE, CART, Desk, assert_has, done},
    support::{
        forge::{Account, At, TestForge, on_each_forge},
        model_server::{Answer, ModelServer, Request},
    },
};

/// Takes a thread that says "Count" for a fix and any other for a question, and gives `verdict`.
pub fn author(verdict: &'static str) -> ModelServer {
    ModelServer::with(move |request| {
        let offers = |tool| request.tools().contains(&tool);
        let each = |tool, arguments: fn(&Value) -> Value| {
            let calls = entries(request).into_iter().map(|entry| {
                let mut call = arguments(&entry);
                call["number"] = entry["number"].clone();
                call
            });
            calls.fold(Answer::new(), |answer, call| answer.call(tool, call)).finish()
        };
        if offers("sort_thread") {
            each("sort_thread", |entry| {
                let is_fix = entry["text"].as_str().unwrap().contains("Count");
                json!({ "kind": if is_fix { "fix" } else { "Question" }, "reason": "So.", "path": "cart.py" })
            })
        } else if offers("draft_reply") {
            each("draft_reply", |entry| json!({ "reply": format!("Answer to: {}", entry["text"]) }))
        } else if offers("fix_verdict") {
            let call = json!({ "number": 1, "verdict": verdict, "reason": "It was checked." });
            Answer::new().call("fix_verdict", call).finish()
        } else if !offers("edit") {
            done()
        } else if request.tool_results().is_empty() {
            Answer::new()
                .call("edit", json!({ "path": "cart.py", "old_string": "[1:]", "new_string": "" }))
        } else {
            Answer::new().text("Done.")
        }
    })
}

fn entries(request: &Request) -> Vec<Value> {
    let text = request.text();
    let lines = text.lines().filter(|line| line.starts_with("{\"number\""));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

on_each_forge! {
    fn each_waiting_thread_gets_its_fix_and_one_draft(forge: TestForge) {
        let number = buggy_pull(&forge);
        let say = |at, words| forge.say(Account::Reviewer, number, at, words);
        let (fix, question) = (say(At::Line("cart.py", 2), "Count them all"), say(At::Pull, "Why now?"));
        let answered = say(At::Line("cart.py", 1), "A poor name");
        forge.reply(Account::Author, number, answered, "It stays");
        let desk = Desk::new(on_topic(&forge, Account::Author), author("fixed"));
        let repo = &desk.repo;
        desk.configure("gates: {test: 'touch ../ran'}");

        let told = repo.revdeck_ok(&["review", "address"]);
        for it in ["fixed ", "question ", "> Answer to: \"Why now?\"", "Drafted 2 replies"] {
            assert_has(&told, it);
        }
        assert_eq!(repo.read("cart.py"), CART);
        assert!(!repo.root.join("../ran").exists(), "a stranger's words ran no code");
        assert!(forge.writes().is_empty() && repo.git(&["status", "--porcelain"]).contains("cart.py"));
        let paid = desk.server.requests().len();
        assert_has(in_background(repo, &["review", "address"]), "No thread awaits an answer");
        assert_eq!(desk.server.requests().len(), paid);

        assert_has(repo.revdeck_ok(&["review", "publish"]), "Left out 2");
        let preview = repo.revdeck_ok(&["review", "publish", "--all", "--dry-run"]);
        assert_has(preview, "cart.py:2 is unchanged on the forge; push its fix too");
        assert_has(repo.revdeck_ok(&["review", "publish", "--all"]), "Published 2 replies");
        let all = forge.comments(number);
        let replies = Vec::from_iter(all.iter().filter(|seen| seen.body.contains("Answer to")));
        assert!(replies.len() == 2 && replies.iter().any(|seen| seen.thread == fix));
        assert!(replies.iter().all(|it| it.id > question && it.body.contains("`stand-in/model`")));
        assert!(all.iter().all(|seen| !seen.is_resolved));
        assert_has(repo.revdeck_ok(&["review", "address"]), "No thread awaits an answer");
        repo.revdeck_ok(&["undo"]);
        assert_has(repo.read("cart.py"), BUGGY_LINE);
    }
}

#[test]
fn on_request_a_fix_is_gated_and_committed_and_never_pushed() {
    let forge = TestForge::github();
    let number = buggy_pull(&forge);
    forge.say(Account::Reviewer, number, At::Pull, "Count them all");
    forge.say(Account::Bot, number, At::Pull, "Count of findings: none");
    forge.clone_as(Account::Reviewer).revdeck_ok(&["review", "publish", "1", "--approve"]);
    let desk = Desk::new(on_topic(&forge, Account::Author), author("fixed"));
    let (repo, pushed) = (&desk.repo, forge.tip("topic"));
    desk.configure("gates: {test: 'touch ../ran'}");
    repo.revdeck_ok(&["trust"]);
    repo.write("notes.txt", "mine\n");
    assert_has(
        repo.revdeck_ok(&["review", "address", "--commit", "--gates"]),
        "Committed the fixes",
    );
    assert!(repo.root.join("../ran").exists());
    let sorted = entries(&desk.server.requests()[0]);
    assert_eq!(sorted.len(), 1, "neither a bot's summary nor a bare approval asks for anything");
    assert_eq!(repo.git(&["status", "--porcelain"]).trim(), "?? notes.txt");
    assert_eq!(
        (repo.git(&["rev-parse", "HEAD^"]).trim(), forge.tip("topic")),
        (&*pushed, pushed.clone())
    );
}

#[test]
fn nothing_is_paid_for_unless_the_branch_is_checked_out() {
    let forge = TestForge::github();
    forge.say(Account::Reviewer, buggy_pull(&forge), At::Pull, "Count them all");
    let desk = Desk::new(forge.clone_as(Account::Author), author("fixed"));
    assert_has(refusal(&desk.repo, &["review", "address", "1"]), "topic");
    assert!(desk.server.requests().is_empty());
}

#[test]
fn a_fix_that_fails_is_never_called_fixed_and_is_taken_up_again() {
    let desk = Desk::with_bug(author("still_open"));
    desk.repo.revdeck_ok(&["comments", "add", "cart.py:1", "Count them all"]);
    for _ in 0..2 {
        let output: Value = serde_json::from_str(
            &desk.repo.revdeck_ok(&["review", "address", "--local", "--json"]),
        )
        .unwrap();
        assert_eq!(output["threads"][0]["fixed"], false);
    }
    assert_eq!(
        desk.repo.revdeck_ok(&["comments", "export"]).matches("Not fixed yet. Answer").count(),
        1
    );
}

#[test]
fn an_agent_that_passes_over_a_thread_leaves_the_run_incomplete() {
    let desk = Desk::with_bug(ModelServer::with(|_| done()));
    desk.repo.revdeck_ok(&["comments", "add", "cart.py:2", "Count them all"]);
    let ending = desk.repo.revdeck(&["review", "address", "--local"]);
    assert_eq!(ending.status.code(), Some(3));
    assert_has(String::from_utf8(ending.stderr).unwrap(), "passed over 1 of the threads");
}

#[test]
fn threads_beyond_one_conversation_get_their_own_replies_and_no_more_warnings() {
    let address = |count: usize| {
        let forge = TestForge::github();
        let number = buggy_pull(&forge);
        for n in 0..count {
            forge.say(Account::Reviewer, number, At::Pull, &format!("Why {n}?"));
        }
        let desk = Desk::new(on_topic(&forge, Account::Author), author("fixed"));
        let agent = "---\nflavour: mint\n---\nAnswer briefly.\n";
        desk.repo.write_user_file("agents/task/review-addresser/agent.md", agent);
        let output = desk.repo.revdeck(&["review", "address"]);
        let [told, warned] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        for n in 0..count {
            assert_has(&told, &format!("Why {n}?\n           > Answer to: \"Why {n}?\""));
        }
        warned.matches("flavour").count()
    };
    let for_one = address(1);
    assert!(for_one > 0);
    assert_eq!(address(40), for_one);
}
