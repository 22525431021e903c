//! How a comment looks, and that its words can be read back.

use revdeck::{
    forge::{Position, Row, RowKind},
    model::{ForgeKind::*, Placed, Side},
    publish::{comment_body, edited_body},
    pull::marker::{self, Words},
};

use super::bench::{FILE, HEAD, comment, comment_in, finding, style};

const CHANGE: &str = "It skips the last one.\n\n```suggestion\nfixed\n```";

fn at(first: u32, last: u32) -> Position {
    let row = |new| Row { kind: RowKind::Added, old: 11, new };
    Position { path: FILE.into(), old_path: FILE.into(), rows: Some((row(first), row(last))) }
}

fn words(placed: &Placed) -> Words {
    let thread = placed.thread.clone();
    let (title, body, solution) = (thread.title, thread.body, thread.solution);
    Words { title, body, solution, suggestion: thread.suggestion }
}

#[test]
fn a_finding_is_short_and_names_its_model() {
    let placed = finding(10, 12, CHANGE);
    let body = comment_body(&placed, Some(&at(10, 12)), &style(GitHub));
    let expected = "🟠 **High: The `count` is off by one**\n\nIt skips the last one.\n\n\
        **Fix:** Count from zero.\n\n```suggestion\nfixed\n```\n\n\
        <sub>Quality · Written by AI (`vendor/large`)</sub>";
    assert_eq!(marker::strip(&body), expected);
    assert_eq!(Words::of(&body), words(&placed));
    assert_eq!(edited_body(&placed, &style(GitHub)), body);
}

#[test]
fn your_own_comment_shows_nothing_but_your_words() {
    let placed = comment(10, 10, "Why, @sam?\n\n<details>More</details>");
    let body = comment_body(&placed, Some(&at(10, 10)), &style(GitLab));
    assert_eq!(marker::strip(&body), placed.thread.body);
}

#[test]
fn gitlab_is_told_how_far_a_suggestion_reaches() {
    let body = comment_body(&comment(10, 12, CHANGE), Some(&at(10, 12)), &style(GitLab));
    assert!(body.contains("```suggestion:-2+0\nfixed\n```"), "{body}");
}

#[test]
fn a_suggestion_holds_backticks_and_may_delete() {
    let body = |code: &str| {
        let mut placed = comment(10, 10, "So");
        placed.thread.suggestion = Some(code.to_owned());
        let body = comment_body(&placed, Some(&at(10, 10)), &style(GitHub));
        assert_eq!(Words::of(&body), words(&placed));
        marker::strip(&body)
    };
    assert_eq!(body("```\nx\n```"), "So\n\n````suggestion\n```\nx\n```\n````");
    assert_eq!(body(""), "So\n\n```suggestion\n```");
}

#[test]
fn a_suggestion_that_would_not_apply_as_meant_is_shown_as_a_diff() {
    let diff = "Suggested change:\n\n```diff\n-first new\n-second new\n-third new\n+fixed\n```";
    let placed = finding(10, 12, CHANGE);
    for kind in [GitHub, Gitea] {
        let body = comment_body(&placed, Some(&at(12, 12)), &style(kind));
        assert!(body.contains(diff) && body.contains("<sub>Lines 10-12 · "), "{body}");
        assert_eq!(Words::of(&body), words(&placed));
    }
    let command = comment(10, 10, "So\n\n```suggestion\n/merge\n```");
    let body = comment_body(&command, Some(&at(10, 10)), &style(GitLab));
    assert!(body.contains("```diff\n-first new\n+/merge\n```"), "{body}");
    let removed = comment_in(FILE, "gone\n", Side::Old, (1, 1), CHANGE);
    assert!(comment_body(&removed, Some(&at(1, 1)), &style(GitHub)).contains("```diff"));
}

#[test]
fn no_secret_is_shown_by_a_suggestion_a_quote_or_a_link() {
    let mut style = style(GitHub);
    style.cursor = Some("shop".into());
    let mut placed =
        finding(10, 10, "Uses known-secret-value\n\n```suggestion\nknown-secret-value\n```");
    placed.thread.anchor =
        comment_in(FILE, "x = known-secret-value\n", Side::New, (1, 1), "").thread.anchor;
    for position in [Some(at(10, 10)), None] {
        let body = comment_body(&placed, position.as_ref(), &style);
        assert!(!body.contains("secret") && !body.contains("uggest"), "{body}");
    }
    let key_file = comment_in(".env", "PIN=9753\n", Side::New, (1, 1), "Remove this");
    assert!(!comment_body(&key_file, None, &style).contains("9753"));
}

#[test]
fn a_section_of_a_summary_links_to_its_code_and_is_read_back() {
    let (first, second) = (finding(30, 31, "It skips the last one."), comment(33, 33, CHANGE));
    let [a, b] = [&first, &second].map(|placed| comment_body(placed, None, &style(GitHub)));
    let link = format!("https://forge.test/acme/shop/blob/{HEAD}/src/list.txt#L30-L31");
    let start = format!("📍 [`src/list.txt:30-31`]({link})\n\n> ```txt\n> entry number 28\n");
    assert!(a.starts_with(&start), "{a}");
    let sections = marker::sections(&format!("My words\n\n---\n\n{a}\n\n---\n\n{b}"));
    let found = Vec::from_iter(sections.into_iter().map(|(identity, words)| (identity.id, words)));
    assert_eq!(found, [first, second].map(|placed| (placed.thread.id, words(&placed))));
}

#[test]
fn a_cursor_link_holds_the_finding_within_cursors_limit() {
    let mut style = style(GitHub);
    style.cursor = Some("my shop".into());
    let link = |body: &str| {
        let body = comment_body(&finding(10, 12, body), Some(&at(10, 12)), &style);
        let link = body.split_once("[Fix in Cursor](").unwrap().1.split_once(')').unwrap().0;
        reqwest::Url::parse(link).unwrap()
    };
    let short = link("It skips\u{202e}the (last) one.");
    let pairs = Vec::from_iter(short.query_pairs().map(|(name, value)| format!("{name}={value}")));
    assert!(short.as_str().starts_with("https://cursor.com/link/prompt?text="));
    assert!(pairs[0].contains("Where: src/list.txt:10-12\nSeverity: HIGH"), "{pairs:?}");
    assert!(pairs[0].contains("Problem: It skips the (last) one.\n"), "{pairs:?}");
    assert_eq!(pairs[1..], ["mode=agent", "workspace=my shop"]);
    assert!(link(&"長".repeat(5000)).as_str().len() <= 8000);
    assert!(!comment_body(&comment(10, 10, "Mine"), None, &style).contains("Cursor"));
}
