//! What people say on the forge, as threads.

use revdeck::model::{
    ForgeKind, Lines, Origin, Place, Request, Scope, Side, State, Subject, Verdict,
};

use super::{FILE, cockpit, expiry, listed};
use crate::{
    cli::error,
    engine::{AFTER, SUGGESTION, database, driver::Driver},
    support::forge::{Account, At, TestForge, on_each_forge},
};

on_each_forge! {
    fn every_kind_of_comment_is_in_its_place(forge: TestForge) {
        forge.push("main", &[("gone.txt", "one\ntwo\n")]);
        expiry(&forge);
        forge.push("expiry", &[("gone.txt", "one\n")]);
        let line = forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted?");
        forge.reply(Account::Author, 1, line, "Is it?");
        forge.react(Account::Author, 1, line, "eyes");
        forge.say(Account::Reviewer, 1, At::Old("gone.txt", 2), "Keep this");
        forge.say(Account::Reviewer, 1, At::Pull, "Needs a test");
        forge.review(Account::Reviewer, 1, Verdict::Approve, "");
        forge.start_pending_review(Account::Author, 1, At::Line(FILE, 1), "Not sent");
        let repo = forge.clone_as(Account::Author);
        let driver = cockpit(&repo, 1);

        assert_eq!(driver.threads.len(), 3, "{:#?}", driver.threads);
        let inverted = driver.saying("Inverted?");
        assert_eq!(inverted.place, Place::Lines(Side::New, Lines::single(3)));
        assert_eq!(inverted.thread.origin, Origin::Forge { author: "reviewer".into() });
        assert_eq!(inverted.thread.state, State::Published);
        assert_eq!(inverted.thread.posted.as_ref().unwrap().reactions[0].emoji, "eyes");
        assert!(inverted.thread.replies[0].is_yours() && inverted.thread.replies[0].body == "Is it?");
        assert_eq!(driver.saying("Keep this").place, Place::Lines(Side::Old, Lines::single(2)));
        assert!(driver.saying("Needs a test").thread.anchor.is_whole());
        assert_eq!(driver.page().stances[0].verdict, Verdict::Approve);

        let ids = |repo| Vec::from_iter(listed(repo).iter().map(|thread| thread["id"].clone()));
        assert_eq!(ids(&repo), ids(&forge.clone_as(Account::Reviewer)), "ids are the same everywhere");
    }
}

on_each_forge! {
    fn a_thread_follows_its_code_or_keeps_it_as_a_quote(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted");
        forge.say(Account::Reviewer, 1, At::Line(FILE, 4), "Removes");
        forge.force_push("expiry", &[(FILE, &format!("// Cache\n\n{}", AFTER.replace(" > ", " <= ")))]);
        let shallow = forge.clone_as(Account::Author);
        shallow.git(&["fetch", "-q", "--depth=1", "origin"]);
        for repo in [forge.clone_as(Account::Author), shallow] {
            let driver = cockpit(&repo, 1);
            assert_eq!(driver.saying("Removes").place, Place::Lines(Side::New, Lines::single(6)));
            let outdated = driver.saying("Inverted");
            assert_eq!(outdated.place, Place::Outdated);
            let quote = outdated.thread.anchor.span.as_ref().unwrap().quote();
            assert_eq!(quote, "    if entry.expires_at > now {");
        }
    }
}

#[test]
fn a_thread_whose_commit_is_gone_is_outdated_and_never_put_on_other_code() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.say(Account::Reviewer, 1, At::Line(FILE, 3), SUGGESTION);
    forge.force_push("expiry", &[(FILE, "a\nb\nc\nd\n")]);
    let repo = forge.clone_as(Account::Author);
    forge.fail(99, 404, |request| request.is_git());
    assert_eq!(cockpit(&repo, 1).saying("Inverted").place, Place::Outdated);

    forge.heal();
    let driver = cockpit(&repo, 1);
    assert!(driver.only().anchor.span.as_ref().unwrap().quote().contains("expires_at"));
}

on_each_forge! {
    fn a_suggestion_is_applied_only_where_the_branch_is_checked_out(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Reviewer, 1, At::Line(FILE, 3), &SUGGESTION.replace('\n', "\r\n"));
        let repo = forge.clone_as(Account::Author);
        let thread = &listed(&repo)[0];
        assert_eq!(thread["body"], "Inverted");
        let apply = ["comments", "apply", thread["id"].as_str().unwrap(), "--pr", "1"];
        assert!(error(&repo, &apply).contains("only where its branch, expiry, is checked out"));

        repo.git(&["switch", "-q", "expiry"]);
        repo.revdeck_ok(&apply);
        assert_eq!(repo.read(FILE), AFTER.replace(" > ", " <= "));
        assert_eq!(listed(&repo)[0]["state"], "fixed");
        repo.revdeck_ok(&["undo"]);
        assert_eq!((repo.read(FILE), &listed(&repo)[0]["state"]), (AFTER.into(), &"published".into()));
    }
}

#[test]
fn a_suggestion_covers_its_range_on_github_and_its_offsets_on_gitlab() {
    let cases = [
        (ForgeKind::GitHub, At::Range(FILE, 3, 5), "```suggestion\n```", 3, 5, ""),
        (ForgeKind::GitHub, At::Line(FILE, 3), "````suggestion\n```\n````\nSee", 3, 3, "```"),
        (ForgeKind::GitLab, At::Line(FILE, 4), "```suggestion:-1+1\na\nb\n```", 3, 5, "a\nb"),
        (ForgeKind::GitLab, At::Range(FILE, 3, 5), "```suggestion:-0+0\na\n```", 5, 5, "a"),
        (ForgeKind::GitLab, At::Line(FILE, 4), "```suggestion:-90+90\na\n```", 1, 7, "a"),
    ];
    for (kind, at, text, first, last, code) in cases {
        let forge = TestForge::new(kind);
        expiry(&forge);
        let quoting = forge.say(Account::Author, 1, at, "Not this:\n> ```suggestion\n> no\n> ```");
        forge.reply(Account::Reviewer, 1, quoting, text);
        forge.say(Account::Reviewer, 1, at, text);
        let driver = cockpit(&forge.clone_as(Account::Author), 1);
        for placed in &driver.threads {
            assert_eq!(placed.place, Place::Lines(Side::New, Lines::new(first, last)), "{text}");
            assert_eq!(placed.thread.suggestion.as_deref(), Some(code), "{text}");
        }
        assert_eq!(driver.threads.len(), 2);
    }
}

on_each_forge! {
    fn changes_on_the_forge_arrive_and_what_you_typed_stays(forge: TestForge) {
        expiry(&forge);
        let [edited, deleted, answered, hidden] = [(1, "Edited"), (2, "Deleted"), (3, "Answered"), (4, "Hidden")]
            .map(|(line, text)| forge.say(Account::Reviewer, 1, At::Line(FILE, line), text));
        let repo = forge.clone_as(Account::Author);
        let mut driver = cockpit(&repo, 1);
        driver.submit(Subject::Reply(driver.saying("Answered").thread.id), "My long answer");
        let threads = vec![driver.saying("Hidden").thread.id];
        driver.ok(Request::Decide { threads, state: State::Dismissed, reason: None });

        forge.edit_comment(1, edited, "Edited again");
        forge.delete_comment(1, deleted);
        forge.delete_comment(1, answered);
        driver.refresh();
        assert_eq!(driver.threads.len(), 3);
        assert_eq!(driver.saying("Edited").thread.body, "Edited again");
        assert_eq!(driver.saying("Answered").thread.replies[0].body, "My long answer");
        assert_eq!(driver.saying("Hidden").thread.state, State::Dismissed);

        forge.reply(Account::Reviewer, 1, hidden, "Any news?");
        driver.refresh();
        assert_eq!(driver.saying("Hidden").thread.state, State::Published);
        assert!(forge.writes().is_empty());
    }
}

#[test]
fn a_branchs_threads_follow_it_to_its_pull_request_until_that_is_over() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.say(Account::Reviewer, 1, At::Line(FILE, 4), "From the forge");
    let repo = forge.clone_as(Account::Author);
    repo.git(&["switch", "-q", "expiry"]);
    repo.revdeck_ok(&["comments", "add", "src/store.rs:3", "From the branch"]);
    assert_eq!(listed(&repo).len(), 2);

    // Either target shows the one review, and can answer on the forge.
    let mut local = Driver::open(repo.env());
    assert!(matches!(local.diff.as_ref().unwrap().target.scope, Scope::Since(_)));
    local.comment(FILE, 2, "Later");
    let id = local.saying("From the forge").thread.id.to_string();
    repo.revdeck_ok(&["comments", "reply", &id, "Done"]);
    assert_eq!((forge.comments(1).len(), listed(&repo).len()), (2, 3));

    forge.close(1);
    assert_eq!(listed(&repo).len(), 3);
    assert!(Driver::open(repo.env()).threads.is_empty());
}

#[test]
fn a_pull_request_from_a_forks_main_takes_no_threads_from_yours() {
    let forge = TestForge::github();
    let theirs = forge.push("outsider:main", &[("a.txt", "a\n")]);
    forge.open_pull("outsider:main", "Theirs");
    let repo = forge.clone_as(Account::Reviewer);
    assert!(listed(&repo).is_empty());
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", &theirs]);
    repo.revdeck_ok(&["comments", "add", "a.txt:1", "Only for me"]);
    assert!(listed(&repo).is_empty());
}

#[test]
fn a_thousand_threads_cost_few_requests_and_are_not_stored_again() {
    let forge = TestForge::github();
    expiry(&forge);
    for n in 0..1000 {
        forge.say(Account::Reviewer, 1, At::Line(FILE, 1 + n % 7), &format!("Remark {n}"));
    }
    let repo = forge.clone_as(Account::Author);
    let mut driver = cockpit(&repo, 1);
    assert_eq!(driver.threads.len(), 1000);
    let db = rusqlite::Connection::open(database(&repo)).unwrap();
    let changed =
        || db.query_row("SELECT max(updated) FROM threads", [], |row| row.get::<_, i64>(0));
    let before = changed().unwrap();
    forge.forget_requests();
    driver.refresh();
    assert!(forge.requests().len() < 40, "{}", forge.requests().len());
    assert_eq!(changed(), Ok(before));
}

on_each_forge! {
    fn threads_follow_a_file_that_was_added_and_then_renamed(forge: TestForge) {
        forge.push("expiry", &[(FILE, AFTER)]);
        forge.open_pull("expiry", "Expire entries");
        let [reviewer, author] = [Account::Reviewer, Account::Author].map(|it| forge.clone_as(it));
        let add = |text| reviewer.revdeck_ok(&["comments", "add", &format!("{FILE}:3"), text, "--pr", "1"]);
        add("Published");
        reviewer.revdeck_ok(&["review", "publish", "1"]);
        add("Draft");
        for (from, to) in [(FILE, "cache.rs"), ("cache.rs", "kept.rs")] {
            forge.work_on("expiry", |repo| drop(repo.git(&["mv", from, to])));
            for (repo, count) in [(&reviewer, 2), (&author, 1)] {
                let list = repo.revdeck_ok(&["comments", "list", "--pr", "1"]);
                assert_eq!(list.matches(&format!("  {to}:3  ")).count(), count, "{list}");
                assert!(!list.contains('['), "{list}");
            }
        }
    }
}
