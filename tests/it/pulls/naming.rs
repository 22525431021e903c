//! Every way to name a pull request, and what is said when there is none to be had.

use revdeck::model::{ForgeKind, PullRequest, Request};

use super::{FILE, changed, expiry};
use crate::{
    cli::error,
    engine::driver::Driver,
    support::forge::{Account, Limit, Quirk, TestForge, on_each_forge},
};

on_each_forge! {
    fn a_number_a_url_a_branch_and_the_pipeline_name_the_same_change(forge: TestForge) {
        expiry(&forge);
        let mut repo = forge.clone_as(Account::Reviewer);
        let url = forge.pull_url(1);
        for target in [&["1"][..], &[&url], &["--pr", "1"], &["--pr", "expiry"], &["--target", "#1"]] {
            assert_eq!(changed(&repo, target), [FILE], "{target:?}");
        }
        assert!(error(&repo, &["show-changes", "--pr"]).contains("from the branch main"));
        repo.git(&["switch", "-q", "expiry"]);
        assert_eq!(changed(&repo, &["--pr"]), [FILE]);
        repo.git(&["switch", "-q", "--detach", "main"]);
        assert!(error(&repo, &["show-changes", "--pr"]).contains("no branch is checked out"));
        forge.start_job(&mut repo, 1);
        assert_eq!(changed(&repo, &["--pr"]), [FILE]);
    }
}

#[test]
fn the_flags_of_drs_work_outside_a_clone() {
    let (github, gitlab) = (TestForge::github(), TestForge::gitlab());
    let flags = [
        (&github, &["--owner", "acme", "--repo", "shop", "--pr", "1"][..]),
        (&gitlab, &["--project", "acme/tools/shop", "--mr", "1"]),
    ];
    for (forge, flags) in flags {
        forge.push("release", &[("VERSION", "1\n")]);
        expiry(forge);
        forge.push("expiry", &[("b.txt", "b\n")]);
        let outside = forge.outside(Account::Reviewer);
        assert_eq!(changed(&outside, flags), ["b.txt", FILE]);
        assert_eq!(changed(&outside, &[flags, &["--file", FILE]].concat()), [FILE]);
        let patch =
            |base| outside.revdeck_ok(&[&["show-changes", "--base-branch", base], flags].concat());
        assert!(patch("release").contains("+fn get("), "the release lacks the whole file");
        assert!(!patch("main").contains("+fn get("));
        let unknown =
            error(&outside, &[&["show-changes", "--base-branch", "nope"], flags].concat());
        assert!(unknown.contains("has no branch `nope`"), "{unknown}");
    }
}

#[test]
fn a_stranger_with_a_branch_of_the_same_name_is_not_taken_for_you() {
    let forge = TestForge::github();
    forge.push("outsider:fix", &[("theirs.txt", "x\n")]);
    forge.open_pull("outsider:fix", "Theirs");
    let repo = forge.clone_as(Account::Author);
    repo.git(&["switch", "-qc", "fix"]);
    assert!(error(&repo, &["show-changes", "--pr"]).contains("no open pull request"));
    assert_eq!(changed(&repo, &["--pr", "fix"]), ["theirs.txt"]);

    forge.push("fix", &[("ours.txt", "x\n")]);
    forge.open_pull("fix", "Ours");
    assert_eq!(changed(&repo, &["--pr"]), ["ours.txt"]);
    assert_eq!(changed(&repo, &["--pr", "fix"]), ["ours.txt"]);
    assert_eq!(changed(&repo, &["--pr", "outsider:fix"]), ["theirs.txt"]);

    // As `gh pr checkout` leaves it.
    repo.git(&["config", "branch.fix.merge", "refs/pull/1/head"]);
    assert_eq!(changed(&repo, &["--pr"]), ["theirs.txt"]);
}

#[test]
fn a_fork_finds_its_pull_requests_upstream() {
    let forge = TestForge::github();
    expiry(&forge);
    let repo = forge.clone_as(Account::Outsider);
    repo.git(&["remote", "rename", "origin", "upstream"]);
    repo.git(&["remote", "add", "origin", &format!("{}/outsider/shop.git", forge.url)]);
    assert_eq!(changed(&repo, &["1"]), [FILE]);

    // Upstream's branch of the same name is someone else's.
    repo.git(&["switch", "-qc", "expiry", "--track", "upstream/main"]);
    assert!(error(&repo, &["show-changes", "--pr"]).contains("no open pull request"));
    forge.push("outsider:expiry", &[("ours.txt", "x\n")]);
    forge.open_pull("outsider:expiry", "Ours");
    assert_eq!(changed(&repo, &["--pr"]), ["ours.txt"]);
}

on_each_forge! {
    fn the_list_has_those_that_await_you_first_and_is_kept_for_offline(forge: TestForge) {
        for branch in ["one", "two", "three"] {
            forge.push(branch, &[(branch, "x\n")]);
            let number = forge.open_pull(branch, branch);
            if branch == "one" {
                forge.request_review(number, Account::Reviewer);
            }
        }
        forge.close(2);
        let repo = forge.clone_as(Account::Reviewer);
        let mut driver = Driver::open(repo.env());
        driver.ok(Request::Pull(PullRequest::List));
        let titles = driver.lists[0].iter().map(|(pull, awaits)| (pull.title.as_str(), *awaits));
        assert_eq!(Vec::from_iter(titles), [("one", true), ("three", false)]);

        forge.go_offline();
        driver.refused(Request::Pull(PullRequest::List));
        assert_eq!(driver.lists[1], driver.lists[0]);
    }
}

on_each_forge! {
    fn each_failure_gets_one_message_with_its_cause(forge: TestForge) {
        expiry(&forge);
        let mut repo = forge.outside(Account::Reviewer);
        let ([_, (variable, token)], url) = (forge.config_vars(Account::Reviewer), forge.pull_url(1));
        let fails = |repo: &_, target: &str, cause: &str| {
            let said = error(repo, &["show-changes", target]);
            assert!(said.contains(cause) && said.lines().count() == 1, "{cause}: {said}");
            assert!(!said.contains(&token), "{said}");
        };
        fails(&repo, &forge.pull_url(99), "99");
        fails(&repo, "1", "URL");
        fails(&repo, &forge.url, "request");
        forge.go_offline();
        fails(&repo, &url, "network");
        forge.heal();
        forge.limit(99, Limit::Hourly, |_| true);
        fails(&repo, &url, "limit");
        forge.heal();
        forge.fail(99, 403, |request| request.is_git());
        fails(&repo, &url, "use a token that may read");
        forge.heal();
        repo.set_var(variable, "not-the-token");
        fails(&repo, &url, variable);
        if forge.kind != ForgeKind::Gitea {
            forge.enable(Quirk::Private);
            repo.set_var(variable, "");
            fails(&repo, &url, "_TOKEN");
        }
    }
}
