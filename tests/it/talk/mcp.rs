//! `revdeck mcp` on local work.

use serde_json::{Value, json};

use super::{
    MEAN, SECRET, empty_cart_finding, fails, guest::Guest, has, lacks, mean_change, threads,
    with_mean,
};
use crate::{support::TestRepo, tui::deck::Deck};

const PHASE: &str = "\
### Phase: Guard

**Objective:** An empty cart has a mean.

- [ ] **Check the length**
  - Steps: return 0 for no items
  - File scopes: `shop/cart.py`
  - Acceptance criteria: mean([]) is 0
";

fn finding_with(changes: Value) -> Value {
    let mut finding = empty_cart_finding();
    finding.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    finding
}

#[test]
fn a_finding_appears_in_an_open_cockpit_and_the_users_answer_comes_back() {
    let repo = mean_change();
    let (mut deck, mut guest) = (Deck::open(&repo), Guest::start(&repo, &[]));
    has(&guest.call("report_finding", finding_with(json!({ "line": 3 }))), &["Recorded as"]);
    deck.awaits("An empty cart divides by zero").shows("cart.py:8").shows("mcp/test-agent");
    lacks(&guest.call("list_comments", json!({})), &["An empty cart"]);
    has(&guest.call("list_comments", json!({ "all": true })), &["An empty cart"]);
    deck.press("RReturn None instead<ctrl-s>");
    let id = threads(&repo)[0]["id"].as_str().unwrap().to_owned();
    has(&guest.call("list_comments", json!({})), &[&id, MEAN, "Return None instead"]);
    for _ in 0..2 {
        guest.call("reply", json!({ "id": id, "body": "Will do." }));
    }
    deck.awaits("Will do.");
    assert_eq!(repo.revdeck_ok(&["comments", "export"]).matches("Will do.").count(), 1);
    guest.call("mark_fixed", json!({ "id": &id[..5] }));
    assert_eq!(threads(&repo)[0]["state"], "fixed");
    has(&guest.attempt("reply", json!({ "id": "zz", "body": "Hm" })).unwrap_err(), &["no thread"]);
}

#[test]
fn findings_go_through_the_pipeline() {
    let repo = mean_change();
    repo.write("a.sql", "DELETE FROM carts;\n");
    repo.write_user_file("config.yaml", "review: { minSeverity: medium, maxFindings: 1 }\n");
    let mut guest = Guest::start(&repo, &[]);
    let mut report = |changes| guest.attempt("report_finding", finding_with(changes));
    has(&report(json!({ "severity": "dire" })).unwrap_err(), &["Not recorded", "CRITICAL"]);
    has(
        &report(json!({ "quote": "no such code", "line": 90, "title": "Lost" })).unwrap(),
        &["Set aside"],
    );
    let minor = json!({ "quote": "def mean(items):", "line": 7, "severity": "low", "title": "No docstring", "problem": "It has none." });
    has(&report(minor).unwrap(), &["review.minSeverity"]);
    has(&report(json!({})).unwrap(), &["Recorded"]);
    has(&report(json!({})).unwrap(), &["known already"]);
    let grave = json!({ "path": "a.sql", "quote": "DELETE FROM carts;", "line": 1, "severity": "critical", "title": "Wipes the table", "suggestion": null });
    has(&report(grave).unwrap(), &["Recorded"]);
    let open = threads(&repo).into_iter().filter(|thread| thread["state"] == "proposed");
    assert_eq!(Vec::from_iter(open.map(|thread| thread["title"].clone())), ["Wipes the table"]);
}

#[test]
fn a_dismissed_finding_stays_dismissed() {
    let repo = mean_change();
    let mut guest = Guest::start(&repo, &[]);
    guest.call("report_finding", empty_cart_finding());
    let id = threads(&repo)[0]["id"].as_str().unwrap().to_owned();
    repo.revdeck_ok(&["comments", "dismiss", &id]);
    guest.call("report_finding", empty_cart_finding());
    has(&guest.call("mark_fixed", json!({ "id": id })), &["dismissed already"]);
    assert_eq!(Vec::from_iter(threads(&repo).iter().map(|it| it["state"].clone())), ["dismissed"]);
}

#[test]
fn pages_are_bounded_and_hold_every_line_once_even_while_files_change() {
    let repo = mean_change();
    let lines = |file: u32, count: u32| {
        (0..count).map(|n| format!("value_{file}_{n} = {n}\n")).collect::<String>()
    };
    (1..6).for_each(|file| repo.write(&format!("f{file}.py"), lines(file, file * 700)));
    repo.write("minified.py", "x".repeat(70_000) + "\nend_of_long\n");
    repo.write("Cargo.lock", "locked = 1\n");
    repo.write("logo.png", [0, 1, 2]);
    let mut guest = Guest::start(&repo, &[]);
    let mut pages = vec![guest.call("read_diff", json!({}))];
    repo.write("added_before.py", "early = 1\n");
    while let Some((_, rest)) = pages.last().unwrap().rsplit_once("with cursor \"") {
        let cursor = rest.trim_end_matches(['"', '.']).to_owned();
        pages.push(guest.call("read_diff", json!({ "cursor": cursor })));
    }
    assert!(pages.iter().all(|page| page.len() < 25_000));
    let whole = pages.concat();
    assert_eq!(whole.matches("+value_").count(), 15 * 700);
    has(&whole, &[MEAN, "Cargo.lock (not shown", "logo.png (not shown", "end of the change"]);
    has(&guest.call("read_diff", json!({ "path": "./Cargo.lock" })), &["+locked = 1"]);
    has(&guest.call("list_changes", json!({})), &["added_before.py", "Cargo.lock (skipped"]);
    assert!(guest.attempt("read_diff", json!({ "cursor": "9" })).is_err());
    assert!(guest.attempt("list_changes", json!({ "page": 2 })).is_err());
}

#[test]
fn each_call_sees_the_working_tree_as_it_is_now() {
    let repo = TestRepo::with(&[("shop/cart.py", super::CART)]);
    let mut guest = Guest::start(&repo, &[]);
    has(&guest.call("read_diff", json!({})), &["nothing has changed"]);
    repo.write("shop/cart.py", with_mean());
    guest.call("report_finding", empty_cart_finding());
    repo.write("shop/cart.py", format!("import math\n{}", with_mean()));
    has(&guest.call("list_comments", json!({ "all": true })), &["shop/cart.py:9"]);
    has(&guest.call("grep", json!({ "pattern": "import" })), &["shop/cart.py:1"]);
    repo.write("shop/cart.py", with_mean() + "print(mean([]))\n");
    let late = json!({ "quote": "print(mean([]))", "line": 9, "title": "Prints on import", "suggestion": null });
    has(&guest.call("report_finding", finding_with(late)), &["Recorded"]);
}

#[test]
fn secrets_are_masked_and_a_quoted_placeholder_still_finds_its_line() {
    let repo = mean_change();
    repo.write("auth.py", format!("token = \"{SECRET}\"\n"));
    repo.write(".env", "PLAIN=hidden-value\n");
    let mut guest = Guest::start(&repo, &[]);
    let diff = guest.call("read_diff", json!({}));
    let quote = diff.lines().find_map(|row| row.strip_prefix("1 +")).unwrap();
    let leak =
        finding_with(json!({ "path": "auth.py", "line": 1, "quote": quote, "suggestion": null }));
    has(&guest.call("report_finding", leak), &["Recorded"]);
    let seen = [
        guest.call("read_diff", json!({ "path": ".env" })),
        guest.call("read", json!({ "path": "auth.py" })),
        guest.call("list_comments", json!({ "all": true })),
        guest.attempt("read", json!({ "path": ".env" })).unwrap_err(),
        guest.attempt("read", json!({ "path": "../home/config" })).unwrap_err(),
    ];
    lacks(&(seen.concat() + &diff), &[SECRET, "hidden-value"]);
}

#[test]
fn the_client_chooses_the_target_unless_the_user_did() {
    let repo = mean_change();
    repo.write("../elsewhere.patch", repo.git(&["diff"]));
    let mut free = Guest::start(&repo, &[]);
    has(&free.call("list_changes", json!({ "target": "--staged" })), &["0 changed files"]);
    assert!(free.attempt("list_changes", json!({ "target": "no-such-branch" })).is_err());
    assert!(free.attempt("list_changes", json!({ "target": "../elsewhere.patch" })).is_err());
    let address =
        free.attempt("list_changes", json!({ "target": "http://127.0.0.1:9/a/b/pull/1" }));
    assert!(address.is_err());
    has(&free.call("read_diff", json!({})), &["nothing has changed"]);
    has(&free.call("list_changes", json!({ "target": "--auto" })), &["M shop/cart.py"]);
    let mut pinned = Guest::start(&repo, &["--staged"]);
    assert!(pinned.attempt("list_changes", json!({ "target": "main" })).is_err());
    has(&fails(&repo, 2, &["mcp", "-"]), &["standard input carries the protocol"]);
}

#[test]
fn a_plan_is_created_written_and_tracked() {
    let repo = mean_change();
    let mut guest = Guest::start(&repo, &[]);
    has(&guest.call("list_plans", json!({})), &["no plans"]);
    let created = guest.call("create_plan", json!({ "slug": "guard-mean" }));
    let revision =
        |text: &str| text.split_once("revision ").unwrap().1.split(')').next().unwrap().to_owned();
    let markdown = |text: &str| {
        let fenced = text.split_once("\n<plan-").unwrap().1.split_once('\n').unwrap().1;
        fenced.rsplit_once("</plan-").unwrap().0.to_owned()
    };
    let text = markdown(&created).replace("## References", &format!("{PHASE}\n## References"));
    let write = json!({ "markdown": text, "revision": revision(&created) });
    has(&guest.call("write_plan", write.clone()), &["guard/check-the-length: pending"]);
    assert!(guest.attempt("write_plan", write).is_err());
    guest.call("log_progress", json!({ "plan": "guard-mean", "message": "Started reading" }));
    assert!(guest.attempt("set_task", json!({ "task": "check", "status": "half" })).is_err());
    has(&guest.call("read_plan", json!({})), &["Check the length"]);
    has(&repo.revdeck_ok(&["plan", "show", "guard-mean"]), &["Check the length"]);
}

#[test]
fn the_skill_names_only_tools_that_exist_and_none_publishes() {
    let repo = mean_change();
    let mut guest = Guest::start(&repo, &[]);
    let listed = guest.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names = Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap()));
    lacks(&names.join(" "), &["publish", "merge", "resolve", "accept", "apply"]);
    let skill = repo.revdeck_ok(&["mcp", "--skill"]);
    let quoted =
        Vec::from_iter(skill.split('`').skip(1).step_by(2).filter(|word| word.contains('_')));
    assert!(quoted.len() > 5 && quoted.iter().all(|word| names.contains(word)), "{quoted:?}");
    let unknown = guest.request("tools/call", json!({ "name": "publish", "arguments": {} }));
    assert_eq!(unknown["error"]["code"], -32602);
}

#[test]
#[ignore = "needs python3 with the mcp package"]
fn the_official_sdk_drives_the_server_with_and_without_a_handshake() {
    for mode in ["legacy", "auto"] {
        let repo = mean_change();
        let mut python = repo.command("python3");
        python.args(["-c", include_str!("sdk_client.py"), env!("CARGO_BIN_EXE_revdeck"), mode]);
        let output = python.arg(empty_cart_finding().to_string()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        has(
            &printed,
            &["report_finding", MEAN, "Recorded as", "Reply from mcp/sdk", "Marked as fixed"],
        );
        assert_eq!(printed.contains("protocol 2025"), mode == "legacy", "{printed}");
        assert_eq!(threads(&repo)[0]["state"], "fixed");
    }
}
