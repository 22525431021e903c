//! The queue, and what people write.

use std::sync::{Arc, Mutex};

use revdeck::{
    engine::Engine,
    model::{Draft, Event, MarkKey, Outcome, Request, Scope, Staging, State, Subject, ThreadId},
};

use super::{AFTER, changed_repo, driver::Driver};

#[test]
fn reading_a_diff_writes_nothing_anywhere() {
    let repo = changed_repo();
    let driver = Driver::open(repo.env());
    assert_eq!(driver.diff.as_ref().unwrap().files.len(), 1);
    drop(driver);
    assert!(!repo.env().data_dir().unwrap().exists());
}

#[test]
fn every_request_ends_once_even_when_skipped_or_when_a_task_panics() {
    let repo = changed_repo();
    let done = Arc::new(Mutex::new(Vec::new()));
    let seen = done.clone();
    let engine = Engine::start(repo.env(), move |event| match event {
        Event::Commits(_) => panic!("the front end broke"),
        Event::Done { ticket, outcome } => seen.lock().unwrap().push((ticket, outcome)),
        _ => {}
    });
    let mut requests =
        vec![Request::Reload, Request::Open(Scope::Auto.into()), Request::ListCommits];
    requests.extend(vec![Request::Reload; 20]);
    let tickets: Vec<_> = requests.into_iter().map(|request| engine.send(request)).collect();
    drop(engine);

    let done = done.lock().unwrap();
    assert_eq!(Vec::from_iter(done.iter().map(|(ticket, _)| *ticket)), tickets);
    assert_eq!(done[0].1, Outcome::Failed("no change is open".to_owned()));
    assert!(matches!(&done[2].1, Outcome::Failed(why) if why.contains("the front end broke")));
    assert!(done[3..].iter().all(|(_, outcome)| *outcome == Outcome::Finished(None)));
}

#[test]
fn a_draft_outlives_the_engine_and_is_forgotten_once_submitted() {
    let repo = changed_repo();
    let driver = Driver::open(repo.env());
    let subject = Subject::Comment(driver.anchor("src/store.rs", 3));
    let typed = "Is this inverted?";
    for length in 1..=typed.len() {
        let text = typed[..length].to_owned();
        driver.engine.send(Request::SaveDraft(Draft { subject: subject.clone(), text }));
    }
    drop(driver);

    let mut driver = Driver::open(repo.env());
    assert_eq!(driver.drafts, [Draft { subject: subject.clone(), text: typed.to_owned() }]);
    driver.submit(subject, typed);
    let driver = Driver::open(repo.env());
    assert_eq!((driver.only().body.as_str(), driver.drafts.len()), (typed, 0));
}

#[test]
fn a_blank_comment_is_refused_and_a_discarded_draft_is_gone() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let subject = Subject::Comment(driver.anchor("src/store.rs", 3));
    let draft = Draft { subject: subject.clone(), text: " \n".to_owned() };
    driver.ok(Request::SaveDraft(draft.clone()));
    assert_eq!(driver.refused(Request::Submit(draft)), "there is no text to save");
    driver.ok(Request::DiscardDraft(subject));
    driver.ok(Request::Reload);
    assert!(driver.drafts.is_empty() && driver.threads.is_empty());
}

#[test]
fn edits_replies_and_dismissals_are_stored() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, "First");
    driver.submit(Subject::Edit(id), "Second");
    driver.submit(Subject::Reply(id), "Agreed\n");
    driver.submit(Subject::Dismissal(id), " Not now ");

    let mut driver = Driver::open(repo.env());
    let thread = driver.only();
    assert_eq!((thread.body.as_str(), thread.replies[0].body.as_str()), ("Second", "Agreed"));
    assert_eq!((thread.state, thread.reason.as_deref()), (State::Dismissed, Some("Not now")));
    driver.ok(Request::Decide { threads: vec![id], state: State::Proposed, reason: None });
    assert_eq!((driver.only().state, &driver.only().reason), (State::Accepted, &None));
    driver.ok(Request::Delete(id));
    assert!(driver.threads.is_empty());
}

#[test]
fn a_bulk_decision_is_whole_or_not_at_all() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let threads = vec![driver.comment("src/store.rs", 3, "One"), ThreadId(7)];
    let message = driver.refused(Request::Decide { threads, state: State::Resolved, reason: None });
    assert!(message.contains("no thread 0000000007"), "{message}");
    assert_eq!(Driver::open(repo.env()).only().state, State::Accepted);
}

#[test]
fn marks_are_set_and_cleared() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Mark { keys: vec![MarkKey(1), MarkKey(u64::MAX)], viewed: true });
    driver.ok(Request::Mark { keys: vec![MarkKey(1)], viewed: false });
    assert_eq!(Driver::open(repo.env()).marks, [MarkKey(u64::MAX)].into());
}

#[test]
fn a_watching_engine_sees_other_processes_even_while_paused() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(false));
    repo.revdeck_ok(&["comments", "add", "src/store.rs:4", "From a script"]);
    driver.until(|driver| !driver.threads.is_empty());
    assert_eq!(driver.only().body, "From a script");
}

#[test]
fn watching_reloads_and_resuming_catches_up() {
    let repo = changed_repo();
    let files = |driver: &Driver| driver.diff.as_ref().unwrap().files.len();
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(true));
    repo.write("one.txt", "1\n");
    driver.until(|driver| files(driver) == 2);
    driver.ok(Request::Watch(false));
    repo.write("two.txt", "2\n");
    driver.ok(Request::Watch(true));
    assert_eq!(files(&driver), 3);
}

#[test]
fn a_failed_reload_keeps_the_diff_usable() {
    let repo = changed_repo();
    repo.git(&["branch", "base"]);
    let mut driver = Driver::start(repo.env());
    driver.ok(Request::Open(Scope::Since("base".to_owned()).into()));
    repo.git(&["branch", "-D", "base"]);
    assert!(driver.refused(Request::Reload).contains("unknown revision"));
    driver.comment("src/store.rs", 3, "Still works");
    assert_eq!(driver.only().body, "Still works");
}

#[test]
fn staging_reloads() {
    let repo = changed_repo();
    let mut driver = Driver::start(repo.env());
    driver.ok(Request::Open(Scope::Unstaged.into()));
    driver.ok(Request::LoadReview);
    let line = driver.ok(Request::Stage(Staging::File("src/store.rs".into())));
    assert_eq!(line.unwrap(), "Staged src/store.rs");
    assert!(driver.diff.unwrap().files.is_empty());
    assert_eq!(repo.git(&["show", ":src/store.rs"]), AFTER);
}

#[test]
fn without_a_store_the_diff_opens_and_nothing_pretends_to_be_saved() {
    let mut repo = changed_repo();
    repo.write("../blocked", "a file where the folder should be");
    repo.set_var("REVDECK_DATA_DIR", "../blocked/data");
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(false));
    assert!(driver.notices[0].contains("set REVDECK_DATA_DIR"), "{:?}", driver.notices);
    driver.ok(Request::Mark { keys: vec![MarkKey(1)], viewed: true });
    let subject = Subject::Comment(driver.anchor("src/store.rs", 3));
    let message = driver.refused(Request::Submit(Draft { subject, text: "Lost?".to_owned() }));
    assert!(message.starts_with("nothing can be saved"), "{message}");
}

#[test]
fn the_reviewers_are_listed_without_the_verifier() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::ListAgents);
    let has = |id: &str| driver.agents.iter().any(|(it, about)| it == id && !about.is_empty());
    assert!(has("review/security") && !has("review/verifier") && !has("task/changelog-updater"));
}

#[test]
fn an_edit_before_the_watcher_starts_is_seen() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    repo.write("early.txt", "early");
    driver.ok(Request::Watch(true));
    assert!(driver.diff.unwrap().file(&"early.txt".into()).is_some());
}
