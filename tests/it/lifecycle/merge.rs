//! `review merge`.

use revdeck::model::{CheckState, PullState, Verdict};

use super::{buggy_pull, in_background, refusal};
use crate::{
    review::fixture::assert_has,
    support::forge::{Account, TestForge, on_each_forge},
};

const MERGE: [&str; 3] = ["review", "merge", "1"];

on_each_forge! {
    fn only_the_reviewed_head_is_merged_and_only_once_checks_pass(forge: TestForge) {
        let (number, repo) = (buggy_pull(&forge), forge.clone_as(Account::Reviewer));
        assert_has(refusal(&repo, &MERGE), "nobody has reviewed its head");
        repo.revdeck_ok(&["review", "publish", "1", "--approve"]);
        let head = forge.push("topic", &[("more.py", "x = 1\n")]);
        assert_has(refusal(&repo, &MERGE), &format!("and its head is now {head:.7}"));
        repo.revdeck_ok(&["review", "publish", "1", "--request-changes"]);
        assert_has(refusal(&repo, &MERGE), "reviewer has requested changes");
        repo.revdeck_ok(&["review", "publish", "1", "--approve"]);
        forge.set_check(&forge.tip("main"), "build", CheckState::Passed);
        assert_has(refusal(&repo, &MERGE), "no check has reported yet");
        for (state, why) in [(CheckState::Running, "checks still run"), (CheckState::Failed, "checks failed")] {
            forge.set_check(&head, "build", state);
            assert_has(refusal(&repo, &MERGE), why);
        }
        assert_eq!(forge.pull(number).state, PullState::Open);

        forge.set_check(&head, "build", CheckState::Passed);
        assert_has(in_background(&repo, &MERGE), "into main; 1 check passed");
        assert_eq!(forge.read("main", "more.py").trim(), "x = 1");
        assert_has(repo.revdeck_ok(&MERGE), "is merged already");
    }
}

on_each_forge! {
    fn a_push_at_the_last_moment_is_not_merged(forge: TestForge) {
        let (number, repo) = (buggy_pull(&forge), forge.clone_as(Account::Reviewer));
        let head = forge.tip("topic");
        forge.hold(|exchange| exchange.is_write());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                forge.wait_for_holds(1);
                forge.push("topic", &[("sneaked.py", "x = 1\n")]);
                forge.release();
            });
            refusal(&repo, &[&MERGE[..], &["--merge", "--head", &head]].concat());
        });
        assert_eq!(forge.pull(number).state, PullState::Open);
    }
}

#[test]
fn an_author_merges_what_a_reviewer_approved_under_a_title_in_the_projects_form() {
    let forge = TestForge::github();
    let number = buggy_pull(&forge);
    forge.work_on("main", |repo| {
        (0..5).for_each(|_| {
            drop(repo.git(&["commit", "-q", "--allow-empty", "-m", "fix(cart)!: it"]))
        });
    });
    forge.rebase("topic");
    forge.review(Account::Reviewer, number, Verdict::Approve, "");
    let repo = forge.clone_as(Account::Author);
    assert_has(refusal(&repo, &MERGE), "are conventional");
    forge.edit_pull(number, "perf: speed up the total", "");
    forge.set_check(&forge.tip("main"), "deploy", CheckState::Passed);
    assert_has(repo.revdeck_ok(&[&MERGE[..], &["--no-checks"]].concat()), "Squashed #1");
}

on_each_forge! {
    fn checks_that_run_only_on_pull_requests_are_waited_for_after_a_push(forge: TestForge) {
        let (_, repo) = (buggy_pull(&forge), forge.clone_as(Account::Reviewer));
        let first = forge.tip("topic");
        forge.set_check(&first, "build", CheckState::Failed);
        let waits = format!("no check has reported yet, and its earlier head {first:.7} has some");
        let head = forge.push("topic", &[("more.py", "x = 1\n")]);
        assert_has(refusal(&repo, &[&MERGE[..], &["--head", &head]].concat()), &waits);

        forge.set_check(&head, "build", CheckState::Passed);
        repo.revdeck_ok(&["review", "publish", "1", "-m", "Nearly", "--head", &head]);
        forge.force_push("topic", &[("other.py", "x = 2\n")]);
        repo.revdeck_ok(&["comments", "add", "other.py:1", "For later", "--pr", "1"]);
        assert_has(refusal(&repo, &MERGE), "no check has reported yet");
        let merged = repo.revdeck_ok(&[&MERGE[..], &["--no-checks"]].concat());
        assert_has(merged, "You have 1 comment left to publish");
    }
}

#[test]
fn a_draft_is_not_merged() {
    let forge = TestForge::gitlab();
    let (number, repo) = (buggy_pull(&forge), forge.clone_as(Account::Reviewer));
    forge.edit_pull(number, "Draft: Speed up the total", "");
    assert_has(refusal(&repo, &MERGE), "it is a draft");
}

#[test]
fn outside_a_full_clone_a_new_head_still_waits_for_its_checks() {
    let forge = TestForge::github();
    let (url, repo) = (forge.pull_url(buggy_pull(&forge)), forge.outside(Account::Reviewer));
    forge.set_check(&forge.tip("topic"), "build", CheckState::Passed);
    let head = forge.push("topic", &[("more.py", "x = 1\n")]);
    let said = refusal(&repo, &["review", "merge", &url, "--head", &head]);
    assert_has(said, "no check has reported yet, and its earlier head");
}
