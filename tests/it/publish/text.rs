//! Text stays text on a forge, and long text is cut without loss.

use proptest::prelude::*;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use revdeck::{
    model::ForgeKind::{self, GitHub, GitLab},
    publish::{MAX_BODY, Voice, safe_line, split},
    pull::marker::{self, Marker},
};

use super::bench::style;
use crate::support::seeded;

fn safe(kind: ForgeKind, text: &str, voice: Voice) -> String {
    style(kind).text(text, voice)
}

fn has_quick_action(text: &str) -> bool {
    let is_command =
        |line: &str| line.strip_prefix('/').is_some_and(|it| it.starts_with(char::is_alphabetic));
    text.replace('\r', "").trim().lines().any(is_command)
}

/// Whether a reader would see `@name` at the start of a word, outside code.
fn mentions(markdown: &str) -> bool {
    let (mut shown, mut is_code) = (String::from(" "), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !is_code => {
                shown += &text
            }
            _ => shown.push(' '),
        }
    }
    shown.match_indices("@sam").any(|(at, _)| !shown[..at].ends_with(char::is_alphanumeric))
}

#[test]
fn a_quick_action_becomes_text_on_gitlab_only() {
    let text = "/approve\nWords\r\n/MERGE now\n```sh\n/usr/bin/env\n```\n// not one";
    let expected = "\\/approve\nWords\n\\/MERGE now\n```sh\n /usr/bin/env\n```\n// not one";
    assert_eq!(safe(GitLab, text, Voice::Person), expected);
    assert_eq!(safe(GitHub, text, Voice::Person), text.replace('\r', ""));
}

#[test]
fn a_person_may_mention_and_embed_and_a_model_may_not() {
    let text = "Ask @sam or @acme/core, not a@b.test. `@kept` <img src=x> ![i](http://h.test/i)";
    assert_eq!(safe(GitHub, text, Voice::Person), text);
    assert_eq!(
        safe(GitHub, text, Voice::Machine),
        "Ask `@sam` or `@acme/core`, not a@b.test. `@kept` &lt;img src=x> &#33;[i](http://h.test/i)"
    );
}

#[test]
fn secrets_and_their_placeholders_read_the_same_in_every_run() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let text = format!("{token}, known-secret-value and REDACTED_SECRET_0123abcd.");
    assert_eq!(safe(GitHub, &text, Voice::Person), "[redacted], [redacted] and [redacted].");
}

#[test]
fn an_open_fence_is_closed_so_that_it_swallows_nothing() {
    assert_eq!(
        safe(GitHub, "See\n\n````rust\nlet x;", Voice::Person),
        "See\n\n````rust\nlet x;\n````"
    );
    assert_eq!(safe(GitHub, "```\nx\n```", Voice::Person), "```\nx\n```");
}

#[test]
fn a_suggestion_inside_a_text_stays_one_only_as_a_person_wrote_it() {
    let block = |info, code| format!("So\n\n```{info}\n{code}\n```\n\nThen");
    let typed = block("suggestion", "x = 1").replace('\n', "\r\n");
    assert_eq!(safe(GitLab, &typed, Voice::Person), block("suggestion", "x = 1"));
    assert_eq!(safe(GitLab, &typed, Voice::Machine), block("", "x = 1"));
    for (code, shown) in [("known-secret-value", "[redacted]"), ("/close", " /close")] {
        assert_eq!(safe(GitLab, &block("suggestion:-1+0", code), Voice::Person), block("", shown));
    }
}

#[test]
fn a_long_code_block_goes_on_as_code_and_half_a_suggestion_is_none() {
    let code: String = (0..9000).map(|number| format!("let v{number} = 1;\n")).collect();
    let named = marker::write(&Marker::Named("x".into()));
    let parts =
        split(GitHub, &format!("```suggestion\n{code}```\n\n<sub>By AI</sub>\n\n{named}"), "x");
    assert_eq!(parts.len(), 3);
    assert!(parts[0].ends_with(&named) && marker::is_continued(&parts[1]));
    let mut whole = String::new();
    for part in &parts {
        assert!(part.len() <= MAX_BODY && part.starts_with("```\n") && part.contains("By AI"));
        let Some(Event::Text(code)) = Parser::new(part).nth(1) else { panic!("no code") };
        whole += &code;
    }
    assert!(whole == code);
}

fn tricky() -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(vec![
        "@sam",
        "&#64;sam",
        "&commat;sam",
        "\\",
        "`",
        "``",
        "```\n",
        "\n",
        "\r",
        "\n\n",
        " ",
        "/close",
        "/",
        "*",
        "_",
        "<b>",
        "> ",
        "- ",
        "[",
        "](x)",
        "é",
        "    ",
    ]);
    prop::collection::vec(pieces, 0..9).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_text_runs_a_quick_action(text in tricky()) {
        for voice in [Voice::Person, Voice::Machine] {
            let safe = safe(GitLab, &text, voice);
            prop_assert!(!has_quick_action(&safe), "{safe:?}");
        }
    }

    #[test]
    fn a_model_pings_nobody(text in tricky()) {
        for safe in [safe(GitHub, &text, Voice::Machine), safe_line(&text, &style(GitHub).masker)] {
            prop_assert!(!mentions(&safe), "{safe:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn splitting_loses_no_word_and_makes_no_command(
        unit in prop::sample::select(vec!["word /close ", "é/x", "a line\n", "One.\n\nTwo /merge "]),
        length in 60_000..200_000_usize,
    ) {
        let text = unit.repeat(length / unit.len());
        let parts = split(GitLab, &text, "x");
        prop_assert!(parts.iter().all(|part| part.len() <= MAX_BODY && !has_quick_action(part)));
        let joined = String::from_iter(parts.iter().map(|part| marker::strip(part)));
        let letters = |text: &str| text.replace(marker::CONTINUED, "").replace(['\\', ' ', '\n'], "");
        prop_assert!(letters(&joined) == letters(&text));
    }
}
