//! Conversations and outside agents on a pull request: neither reaches the forge.

use serde_json::{Value, json};

use super::{CART, MEAN, edits, empty_cart_finding, guest::Guest, has, lacks, says, with_mean};
use crate::{
    support::{
        TestRepo,
        forge::{Account, At, TestForge, on_each_forge},
        model_server::{Answer, ModelServer},
    },
    tui::deck::Deck,
};

fn mean_pull(forge: &TestForge) -> u64 {
    forge.push("main", &[("shop/cart.py", CART)]);
    forge.push("mean", &[("shop/cart.py", &with_mean())]);
    forge.open_pull("mean", "Add mean")
}

fn everything_said(forge: &TestForge, number: u64) -> String {
    forge.comments(number).into_iter().map(|comment| comment.body + "\n").collect()
}

fn threads_of(repo: &TestRepo, target: &str) -> Vec<Value> {
    serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json", "--target", target]))
        .unwrap()
}

on_each_forge!(
    fn an_outside_agent_writes_nothing_to_the_forge(forge: TestForge) {
        let number = mean_pull(&forge);
        let (repo, target) = (forge.clone_as(Account::Reviewer), &number.to_string());
        let mut guest = Guest::start(&repo, &[target]);
        has(&guest.call("read_diff", json!({})), &[MEAN]);
        has(&guest.call("read", json!({ "path": "shop/cart.py" })), &[MEAN]);
        forge.say(Account::Author, number, At::Line("shop/cart.py", 7), "Is the name clear?");
        forge.forget_requests();
        has(&guest.call("list_comments", json!({ "all": true })), &["Is the name clear?"]);
        let id = threads_of(&repo, target)[0]["id"].clone();
        guest.call("reply", json!({ "id": id, "body": "/merge from the agent" }));
        has(&guest.call("mark_fixed", json!({ "id": id })), &["only the user can resolve"]);
        has(&guest.call("report_finding", empty_cart_finding()), &["Recorded"]);
        assert!(forge.writes().is_empty());

        let mine =
            repo.revdeck_ok(&["comments", "add", "shop/cart.py:7", "Mine", "--target", target]);
        guest.call("reply", json!({ "id": mine.trim(), "body": "Also from the agent" }));
        repo.revdeck_ok(&["review", "publish", target]);
        let said = everything_said(&forge, number);
        has(&said, &["Mine"]);
        lacks(&said, &["from the agent", "Fixed.", "An empty cart"]);
        assert!(forge.comments(number).iter().all(|comment| !comment.is_resolved));
    }
);

on_each_forge!(
    fn what_you_wrote_in_the_browser_is_yours(forge: TestForge) {
        let number = mean_pull(&forge);
        let say = |who, line, words| forge.say(who, number, At::Line("shop/cart.py", line), words);
        say(Account::Reviewer, 6, "Drop this line.");
        let theirs = say(Account::Author, 7, "Is the name clear?");
        forge.reply(Account::Reviewer, number, theirs, "Call it average.");
        say(Account::Author, 8, "A note to self.");
        let (bot, target) = (forge.clone_as(Account::Bot), &number.to_string());
        bot.revdeck_ok(&["comments", "add", "shop/cart.py:5", "From a pipeline.", "--pr", target]);
        bot.revdeck_ok(&["review", "publish", target]);
        let repo = forge.clone_as(Account::Reviewer);
        let mut guest = Guest::start(&repo, &[target]);
        let found = guest.call("report_finding", empty_cart_finding());
        let proposed = threads_of(&repo, target).into_iter().find(|it| it["state"] == "proposed");
        guest.call("reply", json!({ "id": proposed.expect(&found)["id"], "body": "Mine alone." }));
        let listed = guest.call("list_comments", json!({}));
        has(&listed, &["· from you ·", "Drop this line.", "Reply from you:\n\n> Call it average."]);
        lacks(&listed, &["A note to self.", "From a pipeline.", "Mine alone."]);
    }
);

#[test]
fn review_ask_fix_and_publish_work_in_a_side_pane() {
    let forge = TestForge::github();
    let number = mean_pull(&forge);
    forge.say(Account::Author, number, At::Line("shop/cart.py", 6), "Ships on Friday.");
    let mut other = empty_cart_finding();
    (other["quote"], other["line"]) = (json!("def mean(items):"), json!(7));
    (other["title"], other["problem"]) = (json!("The name hides a builtin"), json!("Rename it."));
    (other["severity"], other["suggestion"]) = (json!("low"), Value::Null);
    let mut findings = vec![empty_cart_finding(), other];
    let server = ModelServer::with(move |request| {
        let tools = request.tools();
        if tools.contains(&"fix_verdict") {
            let ruling = json!({ "number": 1, "verdict": "fixed", "reason": "It is guarded." });
            Answer::new().call("fix_verdict", ruling).finish()
        } else if tools.contains(&"report_finding") {
            let report = |answer: Answer, finding| answer.call("report_finding", finding);
            findings.drain(..).fold(Answer::new(), report).finish()
        } else if !tools.contains(&"edit") {
            says("A private answer, from `shop/cart.py:8` and `shop/cart.py:1`.")
        } else if request.tool_results().is_empty() {
            edits("shop/cart.py", "len(items)", "max(len(items), 1)")
        } else {
            says("Guarded.")
        }
    });
    let mut repo = forge.clone_as(Account::Reviewer);
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: { verify: false }\n");
    repo.git(&["switch", "-q", "mean"]);
    let target = revdeck::command::target(&[number.to_string()], &repo.env()).unwrap();
    let mut deck =
        Deck::launch(&repo, revdeck::tui::Launch { target, ..Default::default() }, 50, 20);
    deck.awaits("Ships on Friday.").press("r").awaits("2 findings to decide");
    deck.press("<tab>").shows("┃● HIGH");
    deck.press("AA private question<enter>").awaits("▸shop/cart.py:8");
    deck.press("]").shows("▸shop/cart.py:1");
    deck.press("f").awaits("Q shows it").press("Q").shows("Apply the fix");
    assert_eq!(repo.read("shop/cart.py"), with_mean());
    deck.press("y").awaits("fix: succeeded");
    has(&repo.read("shop/cart.py"), &["max(len(items), 1)"]);
    deck.press("<esc>U").shows("┃● LOW").press("AAnother private question<esc>a");
    deck.press("P").awaits("Enter publish").shows("hides a builtin");
    deck.press("<enter>").awaits("ublished");
    let said = everything_said(&forge, number);
    has(&said, &["hides a builtin"]);
    lacks(&said, &["private", "An empty cart"]);
}
