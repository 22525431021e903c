//! Replying, resolving, reacting, editing and deleting.

use revdeck::model::{
    Draft, ForgeKind, Outcome, Publication, PullRequest, Request, State, Subject, ThreadId,
};

use super::{FILE, cockpit, expiry, listed};
use crate::{
    cli::{command, error},
    engine::driver::Driver,
    support::{
        TestRepo,
        forge::{Account, At, TestForge, on_each_forge},
    },
};

fn first_id(repo: &TestRepo) -> String {
    listed(repo)[0]["id"].as_str().unwrap().to_owned()
}

fn saying(forge: &TestForge, words: &str) -> usize {
    forge.comments(1).iter().filter(|seen| seen.body.contains(words)).count()
}

fn decide(id: ThreadId, state: State) -> Request {
    Request::Decide { threads: vec![id], state, reason: None }
}

fn publish(driver: &mut Driver) {
    driver.ok(Request::Pull(PullRequest::Publish {
        publication: Publication::default(),
        seal: None,
    }));
}

on_each_forge! {
    fn a_reply_is_posted_once_whatever_happens_to_its_answer(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted");
        let repo = forge.clone_as(Account::Author);
        let id = first_id(&repo);
        let reply = |text| ["comments", "reply", &id, text, "--pr", "1"];
        repo.revdeck_ok(&[&reply("Still a draft")[..], &["--draft"]].concat());

        assert!(forge.kill_after_write(1, &mut command(&repo, &reply("Killed"))));
        repo.revdeck_ok(&reply("Killed"));
        forge.cut_after_write(1);
        repo.revdeck(&reply("Cut"));
        repo.revdeck_ok(&reply("Cut"));
        forge.fail(99, 503, |request| request.is_write());
        assert!(error(&repo, &reply("Refused")).contains("The reply is kept"));
        forge.heal();
        repo.revdeck_ok(&reply("Refused"));

        let counts = ["Killed", "Cut", "Refused", "Still a draft"].map(|it| saying(&forge, it));
        assert_eq!(counts, [1, 1, 1, 0]);
        let driver = cockpit(&repo, 1);
        let replies = driver.only().replies.iter().map(|it| (it.body.as_str(), it.posted.is_some()));
        let expected = [("Killed", true), ("Cut", true), ("Refused", true), ("Still a draft", false)];
        assert_eq!(Vec::from_iter(replies), expected);
    }
}

on_each_forge! {
    fn a_reply_to_a_general_comment_stays_in_its_thread(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Reviewer, 1, At::Pull, "Needs a test");
        let repo = forge.clone_as(Account::Author);
        let id = first_id(&repo);
        repo.revdeck_ok(&["comments", "reply", &id, "Added one", "--pr", "1"]);
        repo.revdeck_ok(&["comments", "resolve", &id, "--pr", "1"]);
        assert_eq!(listed(&repo)[0]["state"], "resolved");

        let exported = forge.clone_as(Account::Author).revdeck_ok(&["comments", "export", "--all", "--pr", "1"]);
        assert!(exported.contains("1 comment") && exported.contains("> Added one"), "{exported}");
    }
}

on_each_forge! {
    fn resolving_and_reopening_go_both_ways(forge: TestForge) {
        expiry(&forge);
        let comment = forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted");
        let repo = forge.clone_as(Account::Author);
        let mut driver = cockpit(&repo, 1);
        let id = driver.only().id;
        if forge.kind == ForgeKind::Gitea {
            assert!(driver.refused(decide(id, State::Resolved)).contains("Gitea"));
            return assert_eq!(driver.only().state, State::Published);
        }
        for state in [State::Resolved, State::Published, State::Resolved] {
            driver.ok(decide(id, state));
            assert_eq!(driver.only().state, state);
            assert_eq!(forge.comments(1)[0].is_resolved, state == State::Resolved);
        }
        for (is_resolved, state) in [(false, State::Published), (true, State::Resolved)] {
            forge.resolve(Account::Reviewer, 1, comment, is_resolved);
            driver.refresh();
            assert_eq!(driver.only().state, state);
        }
        repo.revdeck_ok(&["comments", "reopen", &id.to_string(), "--pr", "1"]);
        assert!(!forge.comments(1)[0].is_resolved);

        let reader = forge.clone_as(Account::ReadOnly);
        assert!(error(&reader, &["comments", "resolve", &id.to_string(), "--pr", "1"]).contains("token"));
        assert_eq!(listed(&reader)[0]["state"], "published");
    }
}

on_each_forge! {
    fn a_reaction_is_given_and_taken_back_in_the_order_of_the_keys(forge: TestForge) {
        expiry(&forge);
        let comment = forge.say(Account::Reviewer, 1, At::Line(FILE, 3), "Inverted");
        forge.react(Account::Reviewer, 1, comment, "+1");
        let repo = forge.clone_as(Account::Author);
        let mut driver = cockpit(&repo, 1);
        let thread = driver.only().id;
        let react = |emoji: &str| PullRequest::React { thread, reply: None, emoji: emoji.into() };
        let sent = ["heart", "+1", "heart"].map(|emoji| driver.engine.send(Request::Pull(react(emoji))));
        assert_eq!(sent.map(|ticket| driver.outcome(ticket)), [const { Outcome::Finished(None) }; 3]);

        let given = |who: &str| ("+1".to_owned(), who.to_owned());
        let mut reactions = forge.comments(1).remove(0).reactions;
        reactions.sort();
        assert_eq!(reactions, [given("author"), given("reviewer")]);
        let shown = &driver.only().posted.as_ref().unwrap().reactions;
        assert_eq!((shown.len(), shown[0].accounts.len()), (1, 2));

        forge.fail_after_write(1, 502);
        driver.refused(Request::Pull(react("eyes")));
        driver.ok(Request::Pull(react("eyes")));
        assert_eq!(forge.comments(1)[0].reactions.len(), 3);
    }
}

on_each_forge! {
    fn your_own_comments_are_edited_and_deleted_on_the_forge(forge: TestForge) {
        expiry(&forge);
        forge.say(Account::Author, 1, At::Line(FILE, 2), "Theirs");
        let repo = forge.clone_as(Account::Reviewer);
        let mut driver = cockpit(&repo, 1);
        let (theirs, ours) = (driver.only().id, driver.comment(FILE, 3, "Frist"));
        driver.submit(Subject::Reply(theirs), "Secnod");
        assert!(forge.writes().is_empty(), "new words wait");
        publish(&mut driver);
        let key = driver.saying("Theirs").thread.replies[0].key();

        driver.submit(Subject::Edit(ours), "First");
        driver.submit(Subject::EditReply(theirs, key), "Second");
        assert_eq!(["Frist", "Secnod", "First", "Second"].map(|it| saying(&forge, it)), [0, 0, 1, 1]);
        let elsewhere = cockpit(&forge.clone_as(Account::Reviewer), 1);
        assert_eq!(elsewhere.saying("First").thread.id, ours);
        assert_eq!(elsewhere.saying("Theirs").thread.replies[0].body, "Second");

        let edit = Draft { subject: Subject::Edit(theirs), text: "Mine now".into() };
        for request in [Request::Submit(edit), Request::Delete(theirs)] {
            assert!(driver.refused(request).contains("only a comment of your own"));
        }
        driver.ok(Request::DeleteReply(theirs, key));
        driver.ok(Request::Delete(ours));
        assert_eq!(["Theirs", "First", "Second"].map(|it| saying(&forge, it)), [1, 0, 0]);
        assert!(driver.threads.iter().all(|it| it.thread.id != ours && it.thread.replies.is_empty()));
    }
}

#[test]
fn an_edit_that_cannot_be_sent_stays_a_draft_and_keeps_the_reach_of_its_suggestion() {
    let forge = TestForge::gitlab();
    expiry(&forge);
    forge.say(Account::Reviewer, 1, At::Line(FILE, 4), "Drop it\n\n```suggestion:-1+1\n```");
    let repo = forge.clone_as(Account::Reviewer);
    let mut driver = cockpit(&repo, 1);
    let text = driver.only().editable_text().replace("Drop it", "Drop all three");
    let draft = Draft { subject: Subject::Edit(driver.only().id), text };
    forge.fail_next(403);
    driver.refused(Request::Submit(draft.clone()));
    assert_eq!(driver.only().body, "Drop it");
    assert_eq!(cockpit(&repo, 1).drafts, std::slice::from_ref(&draft));

    driver.ok(Request::Submit(draft));
    assert_eq!(forge.comments(1)[0].body, "Drop all three\n\n```suggestion:-1+1\n```");
    assert!(cockpit(&repo, 1).drafts.is_empty());
}

#[test]
fn publishing_from_a_narrowed_diff_still_places_every_comment() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.push("expiry", &[("b.txt", "b\n")]);
    let repo = forge.clone_as(Account::Reviewer);
    repo.revdeck_ok(&["comments", "add", "src/store.rs:3", "Inverted", "--pr", "1"]);
    let mut driver = cockpit(&repo, 1);
    let mut target = driver.diff.as_ref().unwrap().target.clone();
    target.paths = vec!["b.txt".into()];
    driver.ok(Request::Open(target));
    publish(&mut driver);
    assert!(
        forge.comments(1).iter().any(|seen| seen.line == Some(3) && seen.body.contains("Inverted"))
    );
}
