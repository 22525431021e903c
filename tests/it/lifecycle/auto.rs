//! `review auto`.

use revdeck::model::CheckState;

use super::{buggy_pull, file_of, in_background, on_topic};
use crate::{
    review::fixture::{BUGGY_LINE, CART, Desk, assert_has, bug, finder},
    support::forge::{Account, TestForge, on_each_forge},
};

on_each_forge! {
    fn auto_opens_a_draft_tries_it_reviews_it_and_posts_nothing(forge: TestForge) {
        forge.push("main", &[("cart.py", CART)]);
        let desk = Desk::new(forge.clone_as(Account::Author), finder([bug()]));
        let repo = &desk.repo;
        desk.configure("gates: {lint: 'true', test: 'false'}");
        repo.git(&["switch", "-q", "-c", "topic"]);
        repo.write("cart.py", format!("def total(items):\n{BUGGY_LINE}\n"));
        repo.commit("Speed up the total");

        let (path, text) = file_of(&repo.revdeck_ok(&["review", "auto", "--push", "--json"]));
        assert!(path.to_str().unwrap().ends_with(&format!("-{:.12}.md", forge.tip("topic"))));
        for part in ["lint passed", "test failed", "CI: no check ran", "Skips"] {
            assert_has(&text, part);
        }
        assert!(forge.pull(1).is_draft && forge.comments(1).is_empty());
        assert_has(repo.revdeck_ok(&["comments", "list", "--target", "1"]), "Skips");

        forge.set_check(&forge.tip("topic"), "build", CheckState::Failed);
        let again = in_background(repo, &["review", "auto"]);
        for part in ["Skips", "CI: checks failed: build", "Nothing is published"] {
            assert_has(&again, part);
        }
    }
}

#[test]
fn gates_run_only_on_the_head_that_is_checked_out() {
    let forge = TestForge::github();
    buggy_pull(&forge);
    let desk = Desk::new(on_topic(&forge, Account::Reviewer), finder([bug()]));
    desk.configure("gates: {test: 'touch ../ran'}");
    desk.repo.git(&["switch", "-q", "main"]);
    assert_has(desk.repo.revdeck_ok(&["review", "auto", "1"]), "gates: not run");
    assert!(!desk.repo.root.join("../ran").exists() && forge.writes().is_empty());
}

#[test]
fn auto_reviews_local_work_with_no_forge() {
    let desk = Desk::with_bug(finder([bug()]));
    desk.configure("gates: {test: 'true'}");
    let told = desk.repo.revdeck_ok(&["review", "auto", "--local"]);
    for part in ["Skips", "test passed", "-uncommitted.md"] {
        assert_has(&told, part);
    }
}
