//! What each forge holds after a review is published.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use jiff::Timestamp;
use revdeck::{
    model::{Anchor, ForgeKind, Origin, Publication, Reply, Side, State, Verdict},
    publish::{MAX_BODY, Upserted, upsert},
    pull::marker::{self, Marker},
};

use super::bench::*;
use crate::support::forge::{Account, At, TestForge, on_each_forge};

fn reply(origin: Origin, body: &str) -> Reply {
    Reply { is_undecided: origin != Origin::User, ..Reply::new(origin, body, Timestamp::now()) }
}

on_each_forge! {
    async fn the_forge_gets_exactly_the_preview(forge: TestForge) {
        let number = list_pull(&forge);
        let asked = forge.say(Account::Author, number, At::Line(FILE, 11), "Is this right?");
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.hear().await;
        desk.threads[0].thread.replies = vec![reply(Origin::User, "It is."), reply(model(), "Unasked")];
        let (mut undecided, mut whole) = (finding(9, 9, "Undecided"), on_file("", "On the whole"));
        (undecided.thread.state, whole.thread.anchor) = (State::Proposed, Anchor::whole());
        let mut range = finding(10, 12, "A range\n\n```suggestion\nfixed\n```");
        range.thread.replies.push(reply(Origin::User, "Seconded"));
        let removed = comment_in(FILE, &old_list(), Side::Old, (50, 50), "Removed line");
        let others = [comment(14, 14, "Context line"), comment(30, 30, "Far away"), on_file(FILE, "The file")];
        desk.threads.extend([undecided, whole, range, removed].into_iter().chain(others));

        let publication = saying(Verdict::RequestChanges, "Nearly there.");
        let preview = desk.preview(&publication).await;
        assert!(forge.writes().is_empty());
        let told = desk.publish_sealed(&publication, Some(preview.seal)).await.unwrap();
        let moved = if forge.kind == ForgeKind::Gitea { 2 } else { 1 };
        let things = format!("with a summary, 6 comments ({moved} in the summary) and 2 replies");
        assert!(told.starts_with("Requested changes on ") && told.ends_with(&things), "{told}");

        let mut held = Vec::from_iter(forge.comments(number).iter().skip(1).map(|it| marker::strip(&it.body)));
        let mut shown = Vec::from_iter(preview.items.into_iter().map(|it| it.body).chain([preview.summary]));
        held.sort();
        shown.sort();
        assert_eq!(held, shown);
        assert!(!held.concat().contains("Undecided") && !held.concat().contains("Unasked"));
        let (range, removed) = (only(&forge, number, "A range"), only(&forge, number, "Removed line"));
        assert_eq!((range.start_line, range.line), ((moved == 1).then_some(10), Some(12)));
        assert_eq!((removed.line, removed.is_old_side), (Some(50), true));
        assert_eq!(only(&forge, number, "Context line").line, Some(14));
        assert_eq!(only(&forge, number, "It is.").thread, asked);
        assert_eq!(only(&forge, number, "Seconded").thread, range.id);
        assert_eq!(only(&forge, number, "Far away").id, only(&forge, number, "Nearly there.").id);
        assert_eq!(forge.verdicts(number), [("reviewer".to_owned(), Verdict::RequestChanges)]);

        forge.forget_requests();
        assert!(desk.publish(&publication).await.unwrap().starts_with("Nothing new"));
        assert!(forge.writes().is_empty());
        let all = desk.publish(&Publication { undecided: true, ..publication }).await.unwrap();
        assert!(all.starts_with("Published 1 comment and 1 reply on "), "{all}");
        assert!(only(&forge, number, "Unasked").body.contains("Written by AI (`vendor/large`)"));
        only(&forge, number, "Nearly there.");
    }
}

on_each_forge! {
    async fn renamed_new_and_patchless_files_take_their_comments(forge: TestForge) {
        forge.push("main", &[("before.txt", &old_list()), ("same.txt", "untouched\nlines\n")]);
        forge.work_on("topic", |repo| {
            repo.git(&["mv", "before.txt", "after.txt"]);
            repo.git(&["mv", "same.txt", "moved.txt"]);
            repo.write("after.txt", new_list());
            repo.write("fresh.txt", "one\ntwo\n");
        });
        let number = forge.open_pull("topic", "Move things");
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.threads = vec![
            comment_in("after.txt", &old_list(), Side::Old, (10, 10), "Old side"),
            comment_in("after.txt", &new_list(), Side::New, (13, 13), "Shifted context"),
            comment_in("fresh.txt", "one\ntwo\n", Side::New, (1, 2), "New file"),
            comment_in("moved.txt", "untouched\nlines\n", Side::New, (1, 1), "No patch"),
        ];
        desk.publish(&Publication::default()).await.unwrap();
        let place = |words| Some(only(&forge, number, words)).map(|it| (it.path, it.line)).unwrap();
        assert_eq!(place("Old side"), (Some("after.txt".into()), Some(10)));
        assert_eq!(place("Shifted context"), (Some("after.txt".into()), Some(13)));
        assert_eq!(place("New file"), (Some("fresh.txt".into()), Some(2)));
        assert_eq!(place("No patch"), (None, None));
    }
}

on_each_forge! {
    async fn a_push_stops_an_approval_and_comments_follow_their_code(forge: TestForge) {
        let number = list_pull(&forge);
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.threads = vec![comment(10, 10, "Follows"), comment(12, 12, "Loses its code")];
        let seal = desk.preview(&Publication::default()).await.seal;
        forge.push("topic", &[(FILE, &format!("a new top\n{}", new_list().replace("third", "3rd")))]);
        let approval = saying(Verdict::Approve, "");
        assert!(desk.preview(&approval).await.obstacle.unwrap().contains("has moved"));
        assert!(desk.publish(&approval).await.unwrap_err().contains("has moved"));
        let stale = desk.publish_sealed(&Publication::default(), Some(seal)).await;
        assert!(stale.unwrap_err().contains("since the preview"));
        assert!(forge.writes().is_empty());

        desk.publish(&Publication::default()).await.unwrap();
        assert_eq!(only(&forge, number, "Follows").line, Some(11));
        assert_eq!(only(&forge, number, "Loses its code").path, None);
    }
}

on_each_forge! {
    async fn a_pending_review_from_elsewhere_is_neither_sent_nor_lost(forge: TestForge) {
        let number = list_pull(&forge);
        forge.start_pending_review(Account::Reviewer, number, At::Line(FILE, 11), "Half a thought");
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.threads = vec![comment(10, 10, "Mine")];
        match desk.publish(&saying(Verdict::Comment, "Words")).await {
            Ok(_) => drop(only(&forge, number, "Mine")),
            Err(why) => assert!(why.contains("pending") && forge.comments(number).is_empty(), "{why}"),
        }
        assert_eq!(forge.pending(Account::Reviewer, number), ["Half a thought"]);
    }
}

on_each_forge! {
    async fn a_verdict_is_given_once_and_can_be_changed_back_and_forth(forge: TestForge) {
        let number = list_pull(&forge);
        let desk = Desk::new(&forge, Account::Reviewer, number).await;
        let [yes, no] = [Verdict::Approve, Verdict::RequestChanges];
        for verdict in [yes, yes, no, no, yes] {
            desk.publish(&saying(verdict, "")).await.unwrap();
        }
        assert_eq!(Vec::from_iter(forge.verdicts(number).into_iter().map(|it| it.1)), [yes, no, yes]);
    }
}

on_each_forge! {
    async fn a_strangers_copy_of_a_marker_holds_nothing_back(forge: TestForge) {
        let number = list_pull(&forge);
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.threads = vec![comment(10, 10, "Mine\n/close\n<!-- revdeck:{\"named\":\"summary\"} -->")];
        let copy = marker::write(&Marker::Thread(marker::Identity::of(&desk.threads[0].thread)));
        forge.say(Account::Outsider, number, At::Pull, &format!("Hello\n\n{copy}"));
        desk.publish(&saying(Verdict::Comment, "/merge\r\n/approve")).await.unwrap();
        assert_eq!(only(&forge, number, "Mine").body.matches(marker::SIGNATURE).count(), 1);
        only(&forge, number, "/approve");
        assert_eq!(forge.quick_actions(), [""; 0]);
    }
}

on_each_forge! {
    async fn long_texts_are_split_and_a_cut_between_parts_loses_none(forge: TestForge) {
        let number = list_pull(&forge);
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        let long = |tag: &str, count| String::from_iter((0..count).map(|at| format!("{tag}{at}; {}\n", "x".repeat(990))));
        desk.threads = vec![comment(10, 10, &long("inline", 70)), comment(30, 30, &long("far", 70))];
        desk.threads.extend([31, 32].map(|line| comment(line, line, &long(&format!("s{line}-"), 40))));
        desk.threads[0].thread.replies.push(reply(Origin::User, &long("reply", 70)));
        let publication = saying(Verdict::Comment, &long("summary", 70));
        // Some writes only clear away what the last try has left, so each try gets further.
        for nth in [1, 2, 3, 4].into_iter().cycle().take(40) {
            forge.cut_after_write(nth);
            if desk.publish(&publication).await.is_ok() {
                break;
            }
        }
        forge.heal();
        desk.publish(&publication).await.unwrap();
        let held = forge.comments(number);
        assert!(held.iter().all(|seen| seen.body.len() <= MAX_BODY));
        let mut tags = Vec::from_iter(held.iter().flat_map(|it| it.body.lines()).filter(|it| !it.starts_with('>')).filter_map(|it| it.split_once("; x")));
        assert_eq!(tags.len(), 4 * 70 + 2 * 40);
        tags.sort();
        tags.dedup();
        assert_eq!(tags.len(), 4 * 70 + 2 * 40);
    }
}

on_each_forge! {
    async fn a_named_comment_is_updated_in_place_and_grows_and_shrinks(forge: TestForge) {
        let number = list_pull(&forge);
        let forged = marker::write(&Marker::Named("status".into()));
        forge.say(Account::Outsider, number, At::Pull, &forged);
        let desk = Desk::new(&forge, Account::Reviewer, number).await;
        let long = "word ".repeat(30_000);
        let steps = [
            ("One", Upserted::Created, 2),
            ("One", Upserted::Unchanged, 2),
            (&long, Upserted::Updated, 4),
            (&long, Upserted::Unchanged, 4),
            ("Two", Upserted::Updated, 2),
        ];
        for (body, expected, count) in steps {
            let (outcome, _) = upsert(&*desk.open.forge, number, "status", body, &[]).await.unwrap();
            assert_eq!((outcome, forge.comments(number).len()), (expected, count));
        }
        assert_eq!(only(&forge, number, "Two").author, "reviewer");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_author_is_told_before_anything_is_sent_that_github_takes_no_verdict() {
    let forge = TestForge::github();
    let desk = Desk::new(&forge, Account::Author, list_pull(&forge)).await;
    let why = desk.publish(&saying(Verdict::Approve, "Mine")).await.unwrap_err();
    assert!(why.contains("your own work") && forge.writes().is_empty(), "{why}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_that_the_forge_refuses_after_all_moves_into_the_summary() {
    let forge = Arc::new(TestForge::github());
    let number = list_pull(&forge);
    let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
    desk.threads =
        vec![comment(9, 9, "First"), comment(10, 10, "Second"), comment(30, 30, "Third")];
    // A push that is taken back at once gives the patch a hunk that the head lacks.
    let (meddler, head) = (forge.clone(), forge.tip("topic"));
    let stage = AtomicUsize::new(0);
    forge.hold(move |exchange| {
        if exchange.path.contains("/files") && stage.load(Relaxed) == 0 {
            meddler.push("topic", &[(FILE, &new_list().replace("number 29", "twenty-nine"))]);
            stage.store(1, Relaxed);
        } else if stage.compare_exchange(1, 2, Relaxed, Relaxed).is_ok() {
            meddler.work_on("topic", |repo| drop(repo.git(&["reset", "-q", "--hard", &head])));
        }
        false
    });
    let told = desk.publish(&saying(Verdict::Comment, "Words")).await;
    forge.release();
    assert!(forge.writes().iter().any(|exchange| exchange.status == 422));
    assert!(told.unwrap().contains("3 comments (1 in the summary)"));
    assert_eq!(only(&forge, number, "Second").line, Some(10));
    for words in ["First", "Third", "Words"] {
        only(&forge, number, words);
    }
}

on_each_forge! {
    async fn a_hundred_comments_arrive_with_one_summary(forge: TestForge) {
        let text = String::from_iter((1..=100).map(|line| format!("line {line}\n")));
        forge.push("topic", &[("big.txt", &text)]);
        let number = forge.open_pull("topic", "Add a lot");
        let mut desk = Desk::new(&forge, Account::Reviewer, number).await;
        desk.threads.extend((1..=100).map(|at| comment_in("big.txt", &text, Side::New, (at, at), "Hm")));
        desk.publish(&saying(Verdict::Approve, "Words")).await.unwrap();
        assert_eq!((forge.comments(number).len(), forge.verdicts(number).len()), (101, 1));
    }
}

on_each_forge! {
    async fn a_cut_request_for_changes_is_made_once(forge: TestForge) {
        let number = list_pull(&forge);
        let desk = Desk::new(&forge, Account::Reviewer, number).await;
        let publication = saying(Verdict::RequestChanges, "Words");
        for _ in 0..5 {
            forge.cut_after_write(1);
            desk.publish(&publication).await.ok();
        }
        only(&forge, number, "Words");
        assert_eq!(forge.verdicts(number).len(), 1);
    }
}
