//! Every other write, on every forge.

use revdeck::{
    forge::{MergeMethod, Proposal},
    model::{ForgeKind, PullState, Reaction},
};

use super::*;
use crate::support::forge::{At, on_each_forge};

on_each_forge! {
    async fn notes_of_every_kind_are_answered_edited_and_deleted(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let number = pull.number;
        reviewer.submit(&pull, &review(&pull, Verdict::Comment, "summary", vec![on(REMOVED, "line")])).await.unwrap();
        let general = reviewer.comment(number, "general").await.unwrap();
        let said = reviewer.conversation(number).await.unwrap().discussions;
        let find = |text: &str| said.iter().find(|it| it.notes[0].body.starts_with(text)).unwrap();
        assert_eq!(find("general").notes[0].id, general);

        // Ids are kept in the store, so they must serve another process.
        let later = client(&forge, Account::Reviewer).await;
        let reply = later.reply(number, &find("line").id, "reply").await.unwrap();
        later.reply(number, &find("general").id, "answer").await.unwrap();
        let thread = |said: revdeck::forge::Conversation| said.discussions.into_iter().find(|it| it.id == find("line").id);
        assert_eq!(thread(later.conversation(number).await.unwrap()).unwrap().notes[1].id, reply);

        let notes = [&find("line").notes[0].id, &reply, &general, &find("summary").notes[0].id];
        for (at, note) in notes.iter().enumerate() {
            later.edit(number, note, &format!("edit {at}")).await.unwrap();
        }
        let bodies = async || {
            let said = later.conversation(number).await.unwrap().discussions;
            let mut bodies = Vec::from_iter(said.into_iter().flat_map(|it| it.notes).map(|it| it.body));
            bodies.sort();
            bodies
        };
        assert_eq!(bodies().await, ["answer", "edit 0", "edit 1", "edit 2", "edit 3"]);
        for note in [&reply, &general, &general] {
            later.delete(number, note).await.unwrap();
        }
        assert_eq!(bodies().await, ["answer", "edit 0", "edit 3"]);
        match later.delete(number, notes[3]).await {
            Ok(()) => assert_eq!(bodies().await, ["answer", "edit 0"]),
            refused => assert_fails!(refused, Unsupported, "GitHub", "edit"),
        }
        assert_fails!(later.edit(number, &general, "too late").await, NotFound, "deleted");
    }
}

on_each_forge! {
    async fn a_reply_after_a_push_stays_in_its_thread_and_is_no_review(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        reviewer.submit(&pull, &review(&pull, Verdict::Comment, "", vec![on(ADDED, "line")])).await.unwrap();
        let before = reviewer.conversation(pull.number).await.unwrap();
        forge.push("feature", &[("later.rs", "x\n")]);
        reviewer.reply(pull.number, &before.discussions[0].id, "reply").await.unwrap();
        let after = reviewer.conversation(pull.number).await.unwrap();
        assert_eq!((after.discussions.len(), after.discussions[0].notes.len()), (1, 2));
        assert_eq!((&after.discussions[0].id, after.stances), (&before.discussions[0].id, before.stances));
    }
}

on_each_forge! {
    async fn a_thread_is_resolved_and_reopened(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.say(Account::Author, pull.number, At::Line(FILE, 10), "Look.");
        let thread = reviewer.conversation(pull.number).await.unwrap().discussions.remove(0).id;
        for resolved in [true, true, false] {
            let done = client(&forge, Account::Reviewer).await.resolve(pull.number, &thread, resolved).await;
            if !reviewer.abilities().resolving {
                return assert_fails!(done, Unsupported, "Gitea's API cannot", "browser");
            }
            assert_eq!((done, forge.comments(pull.number)[0].is_resolved), (Ok(()), resolved));
        }
    }
}

on_each_forge! {
    async fn reactions_are_given_and_taken_back_any_number_of_times(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        let number = pull.number;
        forge.say(Account::Author, number, At::Line(FILE, 10), "line");
        forge.say(Account::Author, number, At::Pull, "general");
        forge.review(Account::Author, number, Verdict::Comment, "review");
        let author = client(&forge, Account::Author).await;
        let reaction = |emoji: &str, accounts: &[&str]| {
            Reaction { emoji: emoji.into(), accounts: accounts.iter().map(|it| (*it).to_owned()).collect() }
        };
        for thread in reviewer.conversation(number).await.unwrap().discussions {
            let note = &thread.notes[0].id;
            author.react(number, note, "+1", true).await.unwrap();
            for (emoji, given) in [("+1", true), ("+1", true), ("hooray", true), ("heart", false)] {
                reviewer.react(number, note, emoji, given).await.unwrap();
            }
            let both = [reaction("+1", &["author", "reviewer"]), reaction("hooray", &["reviewer"])];
            assert_eq!(reviewer.reactions(number, note).await.unwrap(), both);
            for _ in 0..2 {
                reviewer.react(number, note, "+1", false).await.unwrap();
            }
        }
        let left = [reaction("+1", &["author"]), reaction("hooray", &["reviewer"])];
        let said = reviewer.conversation(number).await.unwrap().discussions;
        assert_eq!(said.len(), 3);
        for note in said.iter().map(|it| &it.notes[0]) {
            assert_eq!(reviewer.reactions(number, &note.id).await.unwrap(), left);
            let comes_along = forge.kind == ForgeKind::GitHub && note.body != "review";
            assert_eq!(note.reactions, comes_along.then(|| left.to_vec()));
        }
    }
}

on_each_forge! {
    async fn labels_are_created_added_and_removed_beside_the_others(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.label(pull.number, "bug");
        let [low, high, absent] = ["effort: 1/5", "effort: 4/5", "absent"].map(|name| [name.to_owned()]);
        for (add, remove) in [(&low, &absent), (&high, &low), (&high, &low)] {
            reviewer.label(pull.number, add, remove).await.unwrap();
            assert_eq!(forge.pull(pull.number).labels, ["bug", &add[0]]);
        }
    }
}

on_each_forge! {
    async fn a_draft_is_opened_made_ready_and_merged_only_at_its_head(forge: TestForge) {
        let stale = forge.push("feature", &[(FILE, "one\n")]);
        let head = forge.push("feature", &[(FILE, "two\n")]);
        let author = client(&forge, Account::Author).await;
        let proposal = Proposal {
            title: "Count".into(),
            body: "Why.".into(),
            head: "feature".into(),
            fork: None,
            base: "main".into(),
            is_draft: true,
        };
        let pull = author.create(&proposal).await.unwrap();
        assert_eq!((pull.title.as_str(), pull.is_draft, forge.pull(pull.number).is_draft), ("Count", true, true));
        assert_fails!(author.create(&proposal).await, Refused, "already exists");
        assert_eq!(author.pull(pull.number).await.unwrap().head.commit, head);
        assert_fails!(author.merge(&pull, &head, MergeMethod::Squash).await, Refused, "cannot be merged");

        author.mark_ready(&pull).await.unwrap();
        let seen = forge.pull(pull.number);
        assert_eq!((seen.title.as_str(), seen.description.as_str(), seen.is_draft), ("Count", "Why.", false));
        assert_fails!(author.merge(&pull, &stale, MergeMethod::Squash).await, HeadMoved, "not merged");
        author.merge(&pull, &head, MergeMethod::Squash).await.unwrap();
        assert_eq!(author.pull(pull.number).await.unwrap().state, PullState::Merged);
        assert_eq!(forge.read("main", FILE), "two\n");
    }
}

on_each_forge! {
    async fn a_pull_request_is_opened_from_a_fork_and_closed(forge: TestForge) {
        forge.push("outsider:first", &[(FILE, "one\n")]);
        let head = forge.push("outsider:second", &[(FILE, "two\n")]);
        let outsider = client(&forge, Account::Outsider).await;
        let fork = outsider.pull(forge.open_pull("outsider:first", "First")).await.unwrap().fork;
        let (title, body, base) = ("Second".into(), String::new(), "main".into());
        let proposal = Proposal { title, body, head: "second".into(), fork: fork.clone(), base, is_draft: false };
        let pull = outsider.create(&proposal).await.unwrap();
        assert_eq!((pull.fork, forge.pull(pull.number).head), (fork, head));
        outsider.close(pull.number).await.unwrap();
        assert_eq!(forge.pull(pull.number).state, PullState::Closed);
    }
}
