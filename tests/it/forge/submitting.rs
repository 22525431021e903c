//! Publishing a review, on every forge and exactly once.

use revdeck::model::{ForgeKind, Verdict};

use super::*;
use crate::support::forge::{At, on_each_forge};

on_each_forge! {
    async fn each_kind_of_row_lands_on_its_line(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let is_rich = reviewer.abilities().ranges;
        let mut comments = vec![
            on(ADDED, "added"),
            on(REMOVED, "removed"),
            on(BELOW, "context"),
            remark("range", Some((ABOVE, ALSO_ADDED))),
        ];
        let mut expected = vec![
            ("added", None, Some(10), false),
            ("context", None, Some(12), false),
            ("range", is_rich.then_some(9), Some(11), false),
            ("removed", None, Some(10), true),
            ("summary", None, None, false),
        ];
        if is_rich {
            comments.push(remark("whole file", None));
            expected.push(("whole file", None, None, false));
        }
        reviewer.submit(&pull, &review(&pull, Verdict::RequestChanges, "summary", comments)).await.unwrap();
        let comments = forge.comments(pull.number);
        let seen = comments.iter().map(|it| (it.body.lines().next().unwrap(), it.start_line, it.line, it.is_old_side));
        let mut seen = Vec::from_iter(seen);
        seen.sort();
        assert_eq!(seen, expected);
        assert_eq!(forge.verdicts(pull.number), [("reviewer".to_owned(), Verdict::RequestChanges)]);
        assert!(forge.pending(Account::Reviewer, pull.number).is_empty());
    }
}

on_each_forge! {
    async fn a_renamed_and_a_new_file_take_comments(forge: TestForge) {
        forge.push("main", &[("basket.rs", &lines())]);
        forge.work_on("feature", |repo| {
            repo.git(&["mv", "basket.rs", FILE]);
            repo.write(FILE, changed());
            repo.write("new.rs", "a\nb\n");
        });
        let reviewer = client(&forge, Account::Reviewer).await;
        let pull = reviewer.pull(forge.open_pull("feature", "Rename")).await.unwrap();
        let (mut renamed, row) = (on(REMOVED, "renamed"), |new| Row { kind: RowKind::Added, old: 0, new });
        renamed.position.old_path = "basket.rs".into();
        let position = Position { path: "new.rs".into(), old_path: "new.rs".into(), rows: Some((row(1), row(2))) };
        let comments = vec![renamed, Remark { position, body: signed("new") }];
        reviewer.submit(&pull, &review(&pull, Verdict::Comment, "", comments)).await.unwrap();
        let seen = forge.comments(pull.number).into_iter().map(|it| (it.path.unwrap(), it.line.unwrap()));
        assert_eq!(Vec::from_iter(seen), [(FILE.to_owned(), 10), ("new.rs".to_owned(), 2)]);
    }
}

on_each_forge! {
    async fn a_cut_after_any_write_leaves_each_comment_once(forge: TestForge) {
        let (reviewer, _) = opened(&forge).await;
        for nth in 1.. {
            let branch = format!("cut{nth}");
            forge.push(&branch, &[(FILE, &changed())]);
            let pull = reviewer.pull(forge.open_pull(&branch, "Cut")).await.unwrap();
            let last = if reviewer.abilities().file_comments { remark("c", None) } else { on(BELOW, "c") };
            let whole = review(&pull, Verdict::Approve, "summary", vec![on(ADDED, "a"), on(REMOVED, "b"), last]);
            forge.cut_after_write(nth);
            let first = reviewer.submit(&pull, &whole).await;
            forge.heal();
            client(&forge, Account::Reviewer).await.submit(&pull, &whole).await.unwrap();
            assert_eq!(published(&forge, &pull), ["a", "b", "c", "summary"], "cut after write {nth}");
            assert_eq!(forge.verdicts(pull.number), [("reviewer".to_owned(), Verdict::Approve)]);
            assert!(forge.pending(Account::Reviewer, pull.number).is_empty());
            if first.is_ok() {
                assert!(nth > 1);
                break;
            }
            assert_fails!(first, Unreachable, "try again");
        }
    }
}

on_each_forge! {
    async fn a_write_that_fails_is_not_sent_again(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.fail_after_write(1, 502);
        assert_fails!(reviewer.comment(pull.number, "once").await, Unreachable, "502");
        assert_eq!((forge.writes().len(), published(&forge, &pull)), (1, vec!["once".to_owned()]));
    }
}

on_each_forge! {
    async fn a_pending_review_from_the_browser_is_neither_published_nor_lost(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let asked = forge.say(Account::Author, pull.number, At::Line(FILE, 12), "asked");
        forge.start_pending_review(Account::Reviewer, pull.number, At::Line(FILE, 11), "half a thought");
        let thread = reviewer.conversation(pull.number).await.unwrap().discussions.remove(0).id;
        let whole = review(&pull, Verdict::Comment, "summary", vec![on(ADDED, "a")]);
        let (sent, replied) = (reviewer.submit(&pull, &whole).await, reviewer.reply(pull.number, &thread, "b").await);
        if forge.kind == ForgeKind::GitLab {
            assert_eq!(published(&forge, &pull), ["a", "asked", "b", "summary"], "{sent:?} {replied:?}");
        } else {
            assert_fails!(sent, Refused, "pending review", "in the browser");
            assert_fails!(replied, Refused, "pending review");
            assert_eq!(Vec::from_iter(forge.comments(pull.number).iter().map(|it| it.id)), [asked]);
        }
        assert_eq!(forge.pending(Account::Reviewer, pull.number), ["half a thought"]);
    }
}

on_each_forge! {
    async fn our_own_leftover_is_replaced_and_another_accounts_is_left(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        // The API of Gitea cannot make a pending review of comments alone.
        let at = if forge.kind == ForgeKind::Gitea { At::Pull } else { At::Line(FILE, 11) };
        forge.start_pending_review(Account::Reviewer, pull.number, at, &signed("stale"));
        forge.start_pending_review(Account::Author, pull.number, At::Line(FILE, 11), &signed("theirs"));
        reviewer.submit(&pull, &review(&pull, Verdict::Comment, "", vec![on(ADDED, "a")])).await.unwrap();
        assert_eq!(published(&forge, &pull), ["a"]);
        assert!(forge.pending(Account::Reviewer, pull.number).is_empty());
        assert_eq!(forge.pending(Account::Author, pull.number), [signed("theirs")]);
    }
}

on_each_forge! {
    async fn a_moved_head_stops_an_approval_and_not_a_comment(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.push("feature", &[("later.rs", "x\n")]);
        let mut whole = review(&pull, Verdict::Approve, "summary", vec![on(ADDED, "a")]);
        assert_fails!(reviewer.submit(&pull, &whole).await, HeadMoved, "new commits");
        assert!(forge.writes().is_empty());
        whole.verdict = Verdict::Comment;
        reviewer.submit(&pull, &whole).await.unwrap();
        assert_eq!(published(&forge, &pull), ["a", "summary"]);
    }
}

on_each_forge! {
    async fn a_refused_verdict_publishes_nothing(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let comment = if reviewer.abilities().file_comments { remark("a", None) } else { on(ADDED, "a") };
        let whole = review(&pull, Verdict::Approve, "summary", vec![comment]);
        assert_fails!(client(&forge, Account::Author).await.submit(&pull, &whole).await, Refused, "your own");
        assert_fails!(client(&forge, Account::ReadOnly).await.submit(&pull, &whole).await, Denied, "_TOKEN needs");
        assert!(published(&forge, &pull).is_empty() && forge.pending(Account::Author, pull.number).is_empty());
    }
}

on_each_forge! {
    async fn a_comment_with_no_place_publishes_nothing(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        // Gitea checks no line.
        let nowhere = Row { kind: RowKind::Added, old: 25, new: 25 };
        let bad = if forge.kind == ForgeKind::Gitea { remark("b", None) } else { on(nowhere, "b") };
        let whole = review(&pull, Verdict::Approve, "summary", vec![on(ADDED, "a"), bad]);
        assert_fails!(reviewer.submit(&pull, &whole).await, Misplaced);
        assert!(published(&forge, &pull).is_empty() && forge.verdicts(pull.number).is_empty());
        assert!(forge.pending(Account::Reviewer, pull.number).is_empty());
    }
}

on_each_forge! {
    async fn a_verdict_alone_can_change_and_an_empty_review_sends_nothing(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        reviewer.submit(&pull, &review(&pull, Verdict::Comment, "", vec![])).await.unwrap();
        assert!(forge.writes().is_empty());
        for (verdict, summary) in [(Verdict::Approve, ""), (Verdict::RequestChanges, "no"), (Verdict::Approve, "")] {
            reviewer.submit(&pull, &review(&pull, verdict, summary, vec![])).await.unwrap();
            let stances = reviewer.conversation(pull.number).await.unwrap().stances;
            assert_eq!(Vec::from_iter(stances.iter().map(|it| it.verdict)), [verdict]);
        }
    }
}
