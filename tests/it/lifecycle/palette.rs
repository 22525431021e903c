//! The verbs in the cockpit.

use revdeck::model::PullState;

use super::{address::author, buggy_pull, on_topic};
use crate::{
    review::fixture::{CART, Desk},
    support::forge::{Account, At, TestForge},
    tui::deck::Deck,
};

#[test]
fn a_pull_request_is_opened_published_and_merged_from_the_palette() {
    let forge = TestForge::github();
    forge.push("topic", &[("cart.py", CART)]);
    let repo = on_topic(&forge, Account::Author);
    repo.revdeck_ok(&["comments", "add", "cart.py:2", "Worth a look"]);
    let mut deck = Deck::open(&repo);
    deck.press(":review new --title Totals<enter>").awaits("#1");
    deck.until("the draft", |_| !forge.writes().is_empty()).awaits("Totals");
    deck.press(":review publish --ready<enter>").awaits("Published 1 comment");
    deck.press(":review merge<enter>").awaits("Squashed #1");
    assert_eq!(forge.pull(1).state, PullState::Merged);
}

#[test]
fn a_fix_for_a_reviewer_waits_for_approval() {
    let forge = TestForge::github();
    forge.say(Account::Reviewer, buggy_pull(&forge), At::Line("cart.py", 2), "Count them all");
    let desk = Desk::new(on_topic(&forge, Account::Author), author("fixed"));
    let mut deck = Deck::open(&desk.repo);
    deck.press(":review edit<enter>").awaits("Count them all");
    deck.press(":review address<enter>").awaits("fix of cart.py:2");
    assert_ne!(desk.repo.read("cart.py"), CART);
    deck.press("Q<enter>").awaits("Drafted 1 reply");
    assert_eq!(desk.repo.read("cart.py"), CART);
}
