//! `review publish`.

use revdeck::model::{PullState, Verdict};
use serde_json::Value;

use super::{buggy_pull, in_background, on_topic, refusal};
use crate::{
    review::fixture::{assert_has, bug, finder},
    support::forge::{Account, TestForge, on_each_forge},
};

on_each_forge! {
    fn a_dry_run_shows_what_goes_and_the_undecided_wait_for_all(forge: TestForge) {
        let number = buggy_pull(&forge);
        let (mut repo, model) = (forge.clone_as(Account::Reviewer), finder([bug()]));
        model.connect(&mut repo);
        repo.write_user_file("config.yaml", "review: {cursorFixLinks: {enabled: true}}");
        repo.revdeck_ok(&["review", "1"]);
        repo.revdeck_ok(&["comments", "add", "cart.py:1", "Name it better", "--target", "1"]);
        let publish = |more: &[&str]| repo.revdeck_ok(&[&["review", "publish", "1"], more].concat());

        let preview = publish(&["--dry-run", "-m", "Some thoughts"]);
        assert_has(&preview, "── summary\nSome thoughts\n");
        assert_has(&preview, "── cart.py:1\nName it better");
        assert_has(&preview, "Left out 1 that nobody has accepted");
        assert!(!preview.contains("Skips") && !preview.contains("<!--"), "{preview}");
        let json: Value = serde_json::from_str(&publish(&["--dry-run", "--all", "--json"])).unwrap();
        assert_eq!(json["items"][1]["place"], "cart.py:2");
        assert!(forge.writes().is_empty());

        assert_has(publish(&["--comment"]), "Left out 1 that nobody has accepted");
        assert_has(in_background(&repo, &["review", "publish", "1", "--all"]), "Published 1 comment");
        let finding = forge.comments(number).into_iter().find(|seen| seen.line == Some(2)).unwrap();
        assert!(finding.body.starts_with(json["items"][1]["body"].as_str().unwrap()));
        assert_has(&finding.body, "Written by AI (`stand-in/model`)");
        assert_has(&finding.body, "&mode=agent&workspace=shop");
    }
}

on_each_forge! {
    fn an_approval_needs_the_head_that_was_read(forge: TestForge) {
        let (number, approve) = (buggy_pull(&forge), ["review", "publish", "1", "--approve"]);
        let repo = forge.clone_as(Account::Reviewer);
        repo.revdeck_ok(&["comments", "add", "cart.py:1", "Fine", "--target", "1"]);
        let old = forge.tip("topic");
        forge.push("topic", &[("more.py", "x = 1\n")]);
        for _ in 0..2 {
            assert_has(refusal(&repo, &approve), "since you read it");
        }
        assert_has(refusal(&repo, &[&approve[..], &["--dry-run"]].concat()), "since you read it");
        assert!(forge.writes().is_empty());
        repo.revdeck_ok(&approve[..3]);
        assert!(forge.comments(number).iter().any(|it| it.body.contains(&format!("Reviewed {old:.7}"))));
        assert_has(refusal(&repo, &["review", "merge", "1"]), "you reviewed");
        repo.revdeck_ok(&["show-changes", "1"]);
        assert_has(refusal(&repo, &[&approve[..], &["--head", &old]].concat()), "has moved");
        assert_has(repo.revdeck_ok(&approve), "Approved");
        assert_eq!(forge.verdicts(number), [("reviewer".to_owned(), Verdict::Approve)]);
    }
}

on_each_forge! {
    fn what_was_written_on_the_branch_is_published_and_then_it_is_closed(forge: TestForge) {
        let number = buggy_pull(&forge);
        let repo = on_topic(&forge, Account::Author);
        repo.revdeck_ok(&["comments", "add", "cart.py:2", "This was a mistake"]);
        assert_has(repo.revdeck_ok(&["review", "publish", "--local", "--close"]), "Closed");
        assert_has(repo.revdeck_ok(&["review", "publish", "1", "--close"]), "Nothing new");
        assert_eq!(forge.pull(number).state, PullState::Closed);
        assert_eq!(forge.comments(number).iter().filter(|seen| seen.line == Some(2)).count(), 1);
    }
}

#[test]
fn a_review_is_published_from_outside_any_clone() {
    let forge = TestForge::github();
    let (number, nowhere) = (buggy_pull(&forge), forge.outside(Account::Reviewer));
    let url = forge.pull_url(number);
    nowhere.revdeck_ok(&["comments", "add", "cart.py:2", "Why?", "--target", &url]);
    let told = in_background(&nowhere, &["review", "publish", &url, "--request-changes"]);
    assert_has(told, "Requested changes on #1, with 1 comment");
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let repo = crate::support::TestRepo::with(&[("a.txt", "a\n")]);
    let cases: [(&[&str], _); 6] = [
        (&["publish", "--approve", "--close"], "cannot be used with"),
        (&["publish", "--head", "abc"], "seven digits"),
        (&["complete"], "say how it ends"),
        (&["complete", "--local", "-m", "Hi"], "not for an archive"),
        (&["merge", "--local"], "no pull request to merge"),
        (&["address", "12", "--local"], "name no pull request"),
    ];
    for (arguments, why) in cases {
        assert_has(refusal(&repo, &[&["review"], arguments].concat()), why);
    }
}
