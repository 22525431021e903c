//! What every forge gives back of a pull request.

use jiff::{SignedDuration, Timestamp};
use revdeck::{
    forge::{Listing, Spot},
    model::{CheckState, ForgeKind, Lines, PullState, Side, Verdict},
};

use super::*;
use crate::support::forge::{At, on_each_forge};

on_each_forge! {
    async fn a_pull_request_takes_one_request(forge: TestForge) {
        let (_, pull) = opened(&forge).await;
        forge.edit_pull(pull.number, "Count the cart", "Because.");
        forge.label(pull.number, "bug");
        forge.request_review(pull.number, Account::Reviewer);
        let reviewer = client(&forge, Account::Reviewer).await;
        forge.forget_requests();
        let pull = reviewer.pull(pull.number).await.unwrap();
        assert_eq!(forge.requests().len(), 1);
        assert_eq!((pull.title.as_str(), pull.description.as_str()), ("Count the cart", "Because."));
        assert_eq!((pull.author.as_str(), pull.state, pull.is_draft), ("author", PullState::Open, false));
        assert_eq!((pull.head.branch.as_str(), &pull.head.commit), ("feature", &forge.tip("feature")));
        assert_eq!((pull.base.branch.as_str(), &pull.base.commit), ("main", &forge.tip("main")));
        assert_eq!((pull.labels, pull.reviewers), (vec!["bug".to_owned()], vec!["reviewer".to_owned()]));
        assert_eq!((pull.url, pull.fork), (forge.pull_url(pull.number), None));
        assert_eq!(reviewer.account().await.unwrap().as_deref(), Some("reviewer"));
        assert_eq!(reviewer.default_branch().await.unwrap(), "main");
    }
}

on_each_forge! {
    async fn the_tip_of_the_base_is_never_given_as_the_merge_base(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let start = forge.tip("main");
        forge.push("main", &[("other.rs", "later\n")]);
        let merge_base = reviewer.pull(pull.number).await.unwrap().merge_base;
        assert_eq!(merge_base, (forge.kind != ForgeKind::GitHub).then_some(start));
    }
}

on_each_forge! {
    async fn git_finds_the_head_of_a_fork_with_the_token(forge: TestForge) {
        let head = forge.push("outsider:fix", &[(FILE, "new\n")]);
        let number = forge.open_pull("outsider:fix", "From a fork");
        forge.enable(crate::support::forge::Quirk::Private);
        let reviewer = client(&forge, Account::Reviewer).await;
        let pull = reviewer.pull(number).await.unwrap();
        assert!(pull.fork.as_ref().is_some_and(|fork| fork.starts_with("outsider/")), "{pull:?}");
        let found = reviewer.pulls(&Listing::From("fix".into())).await.unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.fork)), [&pull.fork]);

        let source = reviewer.git_source();
        let value = secrecy::ExposeSecret::expose_secret(source.authorization.as_ref().unwrap());
        let header = format!("http.extraHeader=Authorization: {value}");
        let listed = repo_with_vars(&[]).git(&["-c", &header, "ls-remote", &source.url, &reviewer.head_ref(number)]);
        assert!(listed.starts_with(&head), "{listed}");
    }
}

on_each_forge! {
    async fn lists_pick_by_state_branch_and_time(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.push("old/idea", &[("idea.rs", "x\n")]);
        let closed = forge.open_pull("old/idea", "An idea");
        let numbers = async |listing| {
            let mut numbers = Vec::from_iter(reviewer.pulls(&listing).await.unwrap().iter().map(|it| it.number));
            numbers.sort();
            numbers
        };
        assert_eq!(numbers(Listing::From("old/idea".into())).await, [closed]);
        forge.close(closed);
        assert_eq!(numbers(Listing::Open).await, [pull.number]);
        assert!(numbers(Listing::From("old/idea".into())).await.is_empty());
        assert_eq!(numbers(Listing::ChangedSince(Timestamp::UNIX_EPOCH)).await, [pull.number, closed]);
        let last = reviewer.pull(closed).await.unwrap();
        assert_eq!(last.state, PullState::Closed);
        assert!(numbers(Listing::ChangedSince(last.updated + SignedDuration::from_hours(1))).await.is_empty());
    }
}

on_each_forge! {
    async fn checks_of_every_kind_are_read_and_none_is_not_pending(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        assert_eq!(reviewer.checks(&pull.head.commit).await.unwrap(), []);
        let set = [("build", CheckState::Passed), ("ci/lint", CheckState::Failed), ("test", CheckState::Running)];
        set.iter().for_each(|(name, state)| forge.set_check(&pull.head.commit, name, *state));
        let checks = reviewer.checks(&pull.head.commit).await.unwrap();
        let mut read = Vec::from_iter(checks.iter().map(|check| (check.name.as_str(), check.state)));
        read.sort();
        assert_eq!(read, set);
    }
}

on_each_forge! {
    async fn the_conversation_has_every_published_thread_in_its_place(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let number = pull.number;
        let first = forge.say(Account::Reviewer, number, At::Line(FILE, 10), "Why?");
        forge.reply(Account::Author, number, first, "Because.");
        forge.resolve(Account::Author, number, first, true);
        forge.say(Account::Author, number, At::Old(FILE, 10), "Gone.");
        forge.say(Account::Author, number, At::Range(FILE, 9, 12), "All this.");
        forge.say(Account::Author, number, At::File(FILE), "The file.");
        forge.say(Account::Bot, number, At::Pull, "In general.");
        forge.review(Account::Reviewer, number, Verdict::Approve, "Fine.");
        forge.start_pending_review(Account::Reviewer, number, At::Line(FILE, 11), "Not yet.");

        let said = reviewer.conversation(number).await.unwrap();
        let find = |text: &str| said.discussions.iter().find(|it| it.notes[0].body == text).unwrap();
        let at = |side, start, end| Some(Spot { path: FILE.into(), lines: Some((side, Lines::new(start, end))) });
        assert_eq!(said.discussions.len(), 6, "{said:#?}");
        let why = find("Why?");
        let notes = Vec::from_iter(why.notes.iter().map(|it| (it.author.as_str(), it.is_yours, it.body.as_str())));
        assert_eq!(notes, [("reviewer", true, "Why?"), ("author", false, "Because.")]);
        assert_eq!((&why.spot, why.is_resolved, why.is_outdated), (&at(Side::New, 10, 10), true, false));
        assert_eq!(why.commit.as_ref(), Some(&pull.head.commit));
        assert!(why.notes[0].url.as_ref().unwrap().starts_with(&pull.url));
        assert_eq!((&find("Gone.").spot, find("Gone.").is_resolved), (&at(Side::Old, 10, 10), false));
        if reviewer.abilities().ranges {
            assert_eq!(find("All this.").spot, at(Side::New, 9, 12));
            assert_eq!(find("The file.").spot, Some(Spot { path: FILE.into(), lines: None }));
        }
        assert_eq!(find("In general.").notes[0].author, forge.login(Account::Bot));
        assert!(find("In general.").spot.is_none() && find("Fine.").spot.is_none());
        let stances = Vec::from_iter(said.stances.iter().filter(|it| it.verdict != Verdict::Comment));
        assert!(matches!(stances[..], [it] if it.author == "reviewer" && it.verdict == Verdict::Approve));

        let as_bot = client(&forge, Account::Bot).await.conversation(number).await.unwrap();
        let yours = as_bot.discussions.iter().flat_map(|it| &it.notes).filter(|it| it.is_yours);
        assert_eq!(Vec::from_iter(yours.map(|it| &it.body)), ["In general."]);
    }
}

on_each_forge! {
    async fn an_outdated_thread_keeps_its_line_and_its_commit(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.say(Account::Reviewer, pull.number, At::Line(FILE, 11), "Typo.");
        forge.push("feature", &[(FILE, &format!("top\n{}", changed().replace("two", "2")))]);
        forge.say(Account::Reviewer, pull.number, At::Line(FILE, 11), "Another line now.");
        let said = reviewer.conversation(pull.number).await.unwrap().discussions;
        assert_eq!(said.len(), 2);
        assert_eq!(said[0].spot.as_ref().unwrap().lines, Some((Side::New, Lines::single(11))));
        assert_eq!(said[0].commit, Some(pull.head.commit));
        assert_eq!((said[0].is_outdated, said[1].is_outdated), (forge.kind != ForgeKind::Gitea, false));
    }
}

on_each_forge! {
    async fn patches_name_every_file_also_those_without_hunks(forge: TestForge) {
        forge.push("main", &[(FILE, &lines()), ("old name.txt", "the same\n")]);
        forge.work_on("feature", |repo| {
            repo.write(FILE, changed());
            repo.write("logo.png", b"\x89PNG\0\0");
            repo.git(&["mv", "old name.txt", "né.txt"]);
        });
        let reviewer = client(&forge, Account::Reviewer).await;
        let pull = reviewer.pull(forge.open_pull("feature", "Files")).await.unwrap();
        let patches = reviewer.patches(&pull).await.unwrap();
        let seen = patches.iter().map(|it| {
            let header = it.hunks.as_ref().map(|hunks| &hunks[..15]);
            (it.old_path.to_string(), it.path.to_string(), header)
        });
        let expected = [(FILE, FILE, Some("@@ -7,7 +7,8 @@")), ("logo.png", "logo.png", None), ("old name.txt", "né.txt", None)];
        assert_eq!(Vec::from_iter(seen), expected.map(|(old, new, hunks)| (old.to_owned(), new.to_owned(), hunks)));
    }
}

on_each_forge! {
    async fn patches_are_never_those_of_a_later_head(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let reviewed = reviewer.patches(&pull).await.unwrap();
        forge.push("feature", &[("later.rs", "x\n")]);
        let mut now = reviewer.patches(&pull).await.unwrap();
        now.retain(|patch| patch.hunks.is_some());
        assert_eq!(now, reviewed);
        forge.push("feature", &[(FILE, &format!("top\n{}", changed()))]);
        let hunks = reviewer.patches(&pull).await.unwrap().remove(0).hunks;
        assert_eq!(hunks, reviewed[0].hunks.clone().filter(|_| forge.kind != ForgeKind::Gitea));
    }
}

on_each_forge! {
    async fn a_large_pull_request_has_all_its_patches(forge: TestForge) {
        let names = Vec::from_iter((0..320).map(|number| format!("file{number}.rs")));
        forge.push("feature", &Vec::from_iter(names.iter().map(|name| (name.as_str(), name.as_str()))));
        let reviewer = client(&forge, Account::Reviewer).await;
        let pull = reviewer.pull(forge.open_pull("feature", "Large")).await.unwrap();
        assert_eq!(reviewer.patches(&pull).await.unwrap().len(), 320);
    }
}

on_each_forge! {
    async fn a_public_pull_request_needs_no_token_and_a_write_says_how_to_get_one(forge: TestForge) {
        let (_, pull) = opened(&forge).await;
        forge.say(Account::Author, pull.number, At::Line(FILE, 10), "Look.");
        let nobody = anonymous(&forge).await;
        forge.forget_requests();
        assert_eq!(nobody.pull(pull.number).await.unwrap().head, pull.head);
        assert_eq!(nobody.account().await, Ok(None));
        match nobody.conversation(pull.number).await {
            Ok(said) => assert_eq!(said.discussions[0].notes[0].body, "Look."),
            refused => {
                assert_eq!(forge.kind, ForgeKind::GitLab);
                assert_fails!(refused, Denied, "needs a token");
            }
        }
        assert_fails!(nobody.comment(pull.number, "Hi").await, Denied, "needs a token", "_URL");
        assert!(forge.writes().is_empty());
        assert!(forge.requests().iter().all(|it| !it.headers.contains_key("authorization")));
    }
}
