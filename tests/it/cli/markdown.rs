//! Text inside an export cannot change the document around it.

use jiff::Timestamp;
use proptest::{prelude::*, sample::select};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use revdeck::{
    model::{Anchor, Lines, Place, Placed, Side, Text, Thread},
    report,
};

use crate::support::seeded;

fn hostile() -> impl Strategy<Value = String> {
    const PIECES: [&str; 22] = [
        "```",
        "~~~",
        "`",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\t",
        "# ",
        "---",
        "<!--",
        "<details>",
        "<",
        "![x](y)",
        "!",
        "[a]: b",
        "\\",
        "*",
        "> ",
        "word",
        "\x1b",
    ];
    prop::collection::vec(select(&PIECES[..]), 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_thread_keeps_its_heading_and_brings_no_html_or_image(
        texts in prop::array::uniform6(hostile()),
    ) {
        let [path, code, title, body, solution, suggestion] = texts;
        let code = Text::from(format!("{code}\n").as_str());
        let lines = Lines::new(1, code.line_count());
        let anchor = Anchor::lines(format!("f{path}").as_str().into(), Side::New, lines, &code);
        let blank = Thread::comment(anchor.unwrap(), "", Timestamp::UNIX_EPOCH);
        let thread = Thread { title, body, solution, suggestion: Some(suggestion), ..blank };
        let export = report::export(&vec![Placed { thread, place: Place::Outdated }; 2]);

        let (mut depth, mut headings) = (0, 0);
        for event in Parser::new_ext(&export, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::BlockQuote(_)) => depth += 1,
                Event::End(TagEnd::BlockQuote(_)) => depth -= 1,
                Event::Start(Tag::Heading { .. }) if depth == 0 => headings += 1,
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                    prop_assert!(false, "{event:?} in\n{export}");
                }
                _ => {}
            }
        }
        prop_assert_eq!(headings, 3, "{}", export);
        prop_assert!(!export.contains(['\x1b', '\r']));
    }
}

#[test]
fn an_exported_suggestion_has_the_indentation_of_its_code() {
    let (lines, code) = (Lines::single(2), Text::new(b"if x:\n\ty = eval(x)\n".to_vec()));
    let anchor = Anchor::lines("a.py".into(), Side::New, lines, &code).unwrap();
    let thread = Thread::comment(anchor, "```suggestion\ny = int(x)\n```", Timestamp::now());
    let export = report::export(&[Placed { thread, place: Place::Lines(Side::New, lines) }]);
    assert!(export.contains("```suggestion\n\ty = int(x)\n```"), "{export}");
}
