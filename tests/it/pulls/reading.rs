//! What waits for the network and what does not.

use revdeck::model::{
    CheckState, Outcome, PullName, PullRequest, Request, Revision, Scope, State, Subject,
};

use super::{FILE, changed, cockpit, expiry, listed, open};
use crate::{
    cli::error,
    engine::driver::Driver,
    review::fixture::assert_has,
    support::forge::{Account, At, Limit, TestForge, on_each_forge},
};

fn head(driver: &Driver) -> Revision {
    driver.diff.as_ref().unwrap().new.clone()
}

on_each_forge! {
    fn the_diff_and_your_comments_do_not_wait_for_the_threads(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Author, 1, At::Line(FILE, 2), "Theirs");
        forge.set_check(&forge.tip("expiry"), "test", CheckState::Failed);
        let repo = forge.clone_as(Account::Reviewer);
        let mut driver = Driver::attended(repo.env());
        driver.ok(open(1));
        assert_eq!(forge.requests().len(), 1);
        forge.hold(|_| true);
        driver.ok(Request::LoadReview);
        forge.wait_for_holds(1);
        driver.comment(FILE, 3, "Mine");
        assert_eq!((driver.threads.len(), driver.page().refreshed), (1, None));

        forge.release();
        driver.until(|driver| driver.page().refreshed.is_some());
        assert_eq!(driver.threads.len(), 2);
        assert_eq!(driver.page().checks.as_ref().unwrap()[0].state, CheckState::Failed);
        assert_eq!(driver.page().you.as_deref(), Some("reviewer"));
    }
}

on_each_forge! {
    fn what_was_loaded_opens_offline_and_drafts_wait(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Author, 1, At::Line(FILE, 2), "Theirs");
        let outside = forge.outside(Account::Reviewer);
        let by_url = || Request::Open(Scope::Pull(PullName::Url(forge.pull_url(1))).into());
        outside.revdeck_ok(&["comments", "list", "--target", &forge.pull_url(1)]);

        forge.go_offline();
        forge.forget_requests();
        let mut driver = Driver::attended(outside.env());
        driver.ok(by_url());
        assert!(forge.requests().is_empty());
        driver.ok(Request::LoadReview);
        driver.submit(Subject::Reply(driver.only().id), "On the train");
        driver.until(|driver| driver.page().trouble.is_some());
        assert_eq!(driver.page().pull.title, "Expire entries");

        forge.heal();
        driver.refresh();
        assert_eq!((driver.page().trouble.as_ref(), driver.only().unpublished()), (None, 1));
    }
}

#[test]
fn a_push_is_announced_and_only_a_reload_or_a_command_takes_it() {
    let forge = TestForge::github();
    expiry(&forge);
    let repo = forge.clone_as(Account::Reviewer);
    let mut driver = cockpit(&repo, 1);
    driver.ok(Request::Watch(true));
    let first = head(&driver);
    let pushed = forge.push("expiry", &[("b.txt", "b\n")]);
    driver.refresh();
    assert_eq!((head(&driver), &driver.page().pull.head.commit), (first.clone(), &pushed));

    assert!(!driver.page().is_checked_out);
    repo.git(&["switch", "-q", "expiry"]);
    driver.until(|driver| driver.page().is_checked_out);
    assert_eq!(head(&driver), first);
    assert_eq!(head(&cockpit(&repo, 1)), first, "the store's head is shown at once");
    assert_eq!(changed(&repo, &["1"]), ["b.txt", FILE]);
    driver.ok(Request::Reload);
    assert_eq!(head(&driver), Revision::Commit(pushed));
}

#[test]
fn a_slow_reading_does_not_take_back_what_you_did_meanwhile() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted");
    let repo = forge.clone_as(Account::Author);
    let mut driver = cockpit(&repo, 1);
    // The reading has the threads by now, and waits for the commit that the new one is on.
    forge.push("expiry", &[("b.txt", "b\n")]);
    forge.say(Account::Reviewer, 1, At::Line("b.txt", 1), "Why?");
    forge.hold(|request| request.is_git());
    let reading = driver.engine.send(Request::Pull(PullRequest::Refresh));
    forge.wait_for_holds(1);
    let (threads, state) = (vec![driver.only().id], State::Resolved);
    driver.ok(Request::Decide { threads, state, reason: None });
    forge.release();
    driver.outcome(reading);
    assert_eq!(driver.saying("Inverted").thread.state, state);
    assert_eq!(driver.saying("Why?").thread.anchor.span.as_ref().unwrap().quote(), "b");
}

#[test]
fn requests_wait_for_the_pull_request_before_them_and_a_cancel_ends_the_wait() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.say(Account::Author, 1, At::Pull, "Theirs");
    let repo = forge.clone_as(Account::Reviewer);
    repo.write("local.txt", "x\n");
    let mut driver = Driver::open(repo.env());
    forge.hold(|_| true);
    let opening = driver.engine.send(open(1));
    forge.wait_for_holds(1);
    driver.comment("local.txt", 1, "Still here");
    driver.engine.send(Request::Cancel);
    assert_eq!(driver.outcome(opening), Outcome::Cancelled);
    forge.release();

    driver.engine.send(open(1));
    driver.ok(Request::LoadThreads);
    assert_eq!(driver.only().body, "Theirs");
    driver.ok(Request::Open(Scope::Auto.into()));
    assert_eq!(driver.only().body, "Still here");
}

#[test]
fn another_projects_pull_request_keeps_its_records_apart() {
    let (here, there) = (TestForge::github(), TestForge::gitlab());
    expiry(&there);
    let mut repo = here.clone_as(Account::Reviewer);
    there.config_vars(Account::Reviewer).iter().for_each(|(name, value)| repo.set_var(name, value));
    repo.write("local.txt", "x\n");
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(true));
    driver.comment("local.txt", 1, "Here");
    driver.ok(Request::Open(Scope::Pull(PullName::Url(there.pull_url(1))).into()));
    driver.comment(FILE, 3, "There");
    driver.ok(Request::Open(Scope::Auto.into()));
    assert_eq!(driver.only().body, "Here");

    // A clone of that project finds them.
    let mut clone = there.clone_as(Account::Reviewer);
    clone.set_var("REVDECK_DATA_DIR", repo.env().data_dir().unwrap().to_str().unwrap());
    assert_eq!(Vec::from_iter(listed(&clone).iter().map(|it| it["body"].clone())), ["There"]);
}

on_each_forge! {
    fn commands_that_send_nothing_go_on_with_what_was_last_read(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Author, 1, At::Line(FILE, 2), "Theirs");
        let repo = forge.clone_as(Account::Reviewer);
        let id = listed(&repo)[0]["id"].as_str().unwrap().to_owned();
        forge.limit(99, Limit::Hourly, |_| true);

        let shown = repo.revdeck(&["comments", "export", "--pr", "1"]);
        assert_has(String::from_utf8_lossy(&shown.stdout), "Theirs");
        let warning = String::from_utf8_lossy(&shown.stderr);
        assert_eq!(warning.matches("1 as it was last read: ").count(), 1, "{warning}");
        assert_eq!(changed(&repo, &["1"]), [FILE]);
        repo.revdeck_ok(&["comments", "reply", &id, "Later", "--draft", "--pr", "1"]);
        assert_has(error(&repo, &["comments", "resolve", &id, "--pr", "1"]), "limit");
        assert_has(error(&repo, &["review", "1", "--checks-only"]), "limit");
        forge.heal();
        forge.go_offline();
        repo.revdeck_ok(&["comments", "add", ".", "On the train", "--pr", "1"]);

        forge.heal();
        repo.revdeck_ok(&["review", "publish", "1"]);
        let said = String::from_iter(forge.comments(1).into_iter().map(|it| it.body));
        assert!(said.contains("On the train") && said.contains("Later"), "{said}");
    }
}
