//! Conversations and outside agents on a pull request: neither reaches the forge.

use serde_json::{Value, json};

use super::{CART, MEAN, empty_cart_finding, guest::Guest, has, lacks, says, with_mean};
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

#[test]
fn review_ask_fix_and_publish_work_in_a_side_pane() {
    let forge = TestForge::github();
    let number = mean_pull(&forge);
    let mut other = empty_cart_finding();
    (other["quote"], other["line"]) = (json!("def mean(items):"), json!(7));
    (other["title"], other["problem"]) = (json!("The name hides a builtin"), json!("Rename it."));
    (other["severity"], other["suggestion"]) = (json!("low"), Value::Null);
    let server = ModelServer::scripted([
        Answer::new()
            .call("report_finding", empty_cart_finding())
            .call("report_finding", other)
            .finish(),
        says("A private answer, from `shop/cart.py:8`."),
    ]);
    let mut repo = forge.clone_as(Account::Reviewer);
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: { verify: false }\n");
    repo.git(&["switch", "-q", "mean"]);
    let target = revdeck::command::target(&[number.to_string()], &repo.env()).unwrap();
    let mut deck =
        Deck::launch(&repo, revdeck::tui::Launch { target, ..Default::default() }, 50, 20);
    deck.press("r").awaits("2 findings to decide").press("<tab>").shows("An empty cart");
    deck.press("AA private question<enter>").awaits("▸shop/cart.py:8");
    deck.press("s").shows("Apply the").press("y");
    has(&repo.read("shop/cart.py"), &["max(len(items), 1)"]);
    deck.press("<esc><tab>").shows("hides a builtin").press("GAAnother private question<esc>a");
    deck.press("P")
        .awaits("hides a builtin")
        .until("the preview", |it| it.screen().contains("Enter"));
    deck.press("<enter>").awaits("ublished");
    let said = everything_said(&forge, number);
    has(&said, &["hides a builtin"]);
    lacks(&said, &["private"]);
}
