//! Two people who both use revdeck, and whose markers do not count for each other.

use revdeck::model::{ForgeKind, Lines, Place, Side};

use super::{FILE, cockpit, expiry, listed};
use crate::{
    engine::AFTER,
    review::fixture::assert_has,
    support::forge::{Account, At, TestForge, on_each_forge},
};

on_each_forge! {
    fn a_review_brings_its_words_and_its_suggestions_and_no_small_print(forge: TestForge) {
        expiry(&forge);
        let [reviewer, author] = [Account::Reviewer, Account::Author].map(|it| forge.clone_as(it));
        let (place, text) = (format!("{FILE}:3-4"), "Shorter\n```suggestion\n    evict();\n```");
        reviewer.revdeck_ok(&["comments", "add", &place, text, "--pr", "1"]);
        reviewer.revdeck_ok(&["review", "publish", "1"]);
        reviewer.revdeck_ok(&["review", "publish", "1", "--approve", "-m", "Nice"]);

        let threads = listed(&author);
        assert_eq!(threads.len(), 2, "{threads:#?}");
        assert_eq!(threads[0]["body"], "Nice");
        assert!(!threads[1]["body"].as_str().unwrap().contains("```"), "{threads:#?}");
        author.git(&["switch", "-q", "expiry"]);
        author.revdeck_ok(&["comments", "apply", threads[1]["id"].as_str().unwrap(), "--pr", "1"]);
        let mut lines = Vec::from_iter(AFTER.lines());
        lines.splice(2..4, ["    evict();"]);
        assert_eq!(author.read(FILE), lines.join("\n") + "\n");
    }
}

#[test]
fn a_diff_is_a_suggestion_only_if_it_removes_the_lines_that_it_stands_on() {
    let forge = TestForge::github();
    expiry(&forge);
    let third = AFTER.lines().nth(2).unwrap();
    let shown = |words: &str, rows: &str| {
        format!("{words}\r\n\r\nSuggested change:\r\n\r\n```diff\r\n{rows}\r\n```")
    };
    let say = |line, text: &str| forge.say(Account::Reviewer, 1, At::Line(FILE, line), text);
    say(4, &shown("Elsewhere", &format!("-{third}\r\n+x")));
    say(1, &shown("Too long", "-a\r\n-b\r\n-c"));
    say(3, &shown("With context", &format!("-{third}\r\n y\r\n+x")));
    let asking = say(3, "In a reply");
    forge.reply(Account::Reviewer, 1, asking, &shown("So", &format!("-{third}\r\n+x")));

    let driver = cockpit(&forge.clone_as(Account::Author), 1);
    for words in ["Elsewhere", "Too long", "With context"] {
        let thread = &driver.saying(words).thread;
        assert!(thread.suggestion.is_none() && thread.body.contains("```diff"), "{thread:#?}");
    }
    let placed = driver.saying("In a reply");
    assert_eq!(placed.thread.suggestion.as_deref(), Some("x"));
    assert_eq!(placed.place, Place::Lines(Side::New, Lines::single(3)));
}

on_each_forge! {
    fn an_answer_to_a_general_comment_reaches_whoever_asked(forge: TestForge) {
        expiry(&forge);
        let [reviewer, author] = [Account::Reviewer, Account::Author].map(|it| forge.clone_as(it));
        reviewer.revdeck_ok(&["comments", "add", ".", "Is `a < b` *tested*?\n\nI see none.", "--pr", "1"]);
        reviewer.revdeck_ok(&["review", "publish", "1"]);
        let id = listed(&author)[0]["id"].as_str().unwrap().to_owned();
        let waiting = author.revdeck_ok(&["comments", "reply", &id, "Not yet", "--draft", "--pr", "1"]);
        assert_has(waiting, "reviewer: Is `a < b` *tested*? [1 reply] [1 to publish]");
        author.revdeck_ok(&["review", "publish", "1"]);

        let driver = cockpit(&reviewer, 1);
        let thread = driver.only();
        assert!(thread.replies[0].body.ends_with("Not yet"), "{thread:#?}");
        assert!(thread.awaits_you(Some(driver.page())));
    }
}

#[test]
fn a_quotation_from_the_browser_is_a_reply_only_to_what_it_quotes() {
    for (kind, threads) in [(ForgeKind::GitHub, 2), (ForgeKind::GitLab, 3)] {
        let forge = TestForge::new(kind);
        expiry(&forge);
        let answer = "> When?\r\n> We need it.\r\n\r\nSoon";
        for text in ["When?\r\nWe need it.", answer, "> From the manual\r\n\r\nSo no"] {
            forge.say(Account::Author, 1, At::Pull, text);
        }
        assert_eq!(listed(&forge.clone_as(Account::Reviewer)).len(), threads);
    }
}
