//! Whose markers count, and that no text can make one.

use jiff::Timestamp;
use proptest::prelude::*;
use revdeck::{
    forge::Note,
    model::{ForgeKind, NoteId},
    publish::{Voice, safe_line},
    pull::marker::{self, Marker},
};

use super::bench::style;
use crate::support::seeded;

fn note(author: &str, body: &str) -> Note {
    Note {
        id: NoteId("1".into()),
        author: author.to_owned(),
        is_yours: author == "you",
        body: body.to_owned(),
        url: None,
        created: Timestamp::UNIX_EPOCH,
        reactions: None,
    }
}

fn markers_in(body: &str) -> Vec<Marker> {
    marker::read(&note("you", body), ForgeKind::GitHub, &[])
}

#[test]
fn a_marker_counts_only_from_you_the_forges_ci_or_a_listed_account() {
    let body = marker::write(&Marker::Named("summary".into()));
    let counts = |author, kind| {
        !marker::read(&note(author, &body), kind, &[" @Helper ".into(), "".into()]).is_empty()
    };
    assert!(counts("you", ForgeKind::GitLab) && counts("helper", ForgeKind::Gitea));
    assert!(counts("github-actions[bot]", ForgeKind::GitHub));
    assert!(counts("gitea-actions", ForgeKind::Gitea));
    assert!(!counts("stranger", ForgeKind::GitHub) && !counts("", ForgeKind::GitHub));
    assert!(!counts("github-actions", ForgeKind::GitLab), "anyone may take that name there");
    assert!(!counts("gitea-actions", ForgeKind::GitHub));
}

#[test]
fn a_quoted_marker_is_none_and_crlf_changes_nothing() {
    let (named, line) = (Marker::Named("x".into()), marker::write(&Marker::Named("x".into())));
    assert_eq!(markers_in(&format!("> Old words\n> {line}\n\nI agree")), []);
    assert_eq!(markers_in(&format!("Words\r\n\r\n{line}\r\nAdded in the browser")), [named]);
    assert_eq!(marker::strip(&format!("Words\r\n\r\n{line}\r\n")), "Words");
}

#[test]
fn the_markers_of_the_tools_that_revdeck_replaces_are_read() {
    let body = "<!-- drs-comment-id: drs-review-summary -->\n<!-- drs-reviewed-head-sha: abc -->\n\
        <!-- issue-fp: a.rs:3:QUALITY:Bad: name -->\n<!-- code-review-agent:last-reviewed-sha=def -->\n\
        <!-- revdeck:{\"of a later version\":1} -->\n<!-- a person's own -->";
    let expected = [
        Marker::Named(marker::SUMMARY.into()),
        Marker::Fingerprint("a.rs:3:QUALITY:Bad: name".into()),
    ];
    assert_eq!(markers_in(body), expected);
    assert_eq!(marker::strip(body), "<!-- a person's own -->");
}

fn forgery() -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(vec![
        "<!-- revdeck:{\"named\":\"summary\"} -->",
        "<!--drs-comment-id: drs-error -->",
        "<!--",
        " revdeck:{\"named\":\"x\"} ",
        "-->",
        "\n",
        "\r",
        "\r\n",
        "```\n",
        "`",
        " ",
        "<",
        "\u{a0}",
    ]);
    prop::collection::vec(pieces, 0..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_text_forges_a_marker(text in forgery()) {
        let style = style(ForgeKind::GitLab);
        let forms = [Voice::Person, Voice::Machine].map(|voice| style.text(&text, voice));
        for safe in forms.into_iter().chain([safe_line(&text, &style.masker)]) {
            prop_assert_eq!(markers_in(&safe), []);
            prop_assert!(!safe.contains(marker::SIGNATURE));
        }
    }

    #[test]
    fn any_name_comes_back_from_one_hidden_line(name in forgery()) {
        let line = marker::write(&Marker::Named(name.clone()));
        prop_assert_eq!((line.lines().count(), line.matches("-->").count()), (1, 1));
        prop_assert_eq!(markers_in(&line), [Marker::Named(name)]);
    }
}
