//! Line diffs, anchors and thread text.

use jiff::Timestamp;
use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::model::{Anchor, Lines, Side, Span, Text, TextDiff, Thread, Whitespace};

use crate::support::seeded;

/// Few distinct lines, so that twins are common.
fn file() -> impl Strategy<Value = Text> {
    let line = select(vec!["a\n", "b\n", "c\r\n", "\n", "}\n", "  d\n", "return e;\n"]);
    (vec(line, 0..40), select(vec!["", "end"]))
        .prop_map(|(lines, last)| Text::from((lines.concat() + last).as_str()))
}

fn span(text: &str, line: u32) -> Span {
    Span::new(Side::New, Lines::single(line), &text.into()).unwrap()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn applying_the_hunks_to_the_old_text_gives_the_new(old in file(), new in file(), context in 0..5u32) {
        let diff = TextDiff::new(old, new, Whitespace::Exact);
        let (mut rebuilt, mut from) = (Vec::new(), 0);
        for hunk in diff.hunks(context) {
            rebuilt.extend_from_slice(diff.old.slice(from..hunk.old.start));
            rebuilt.extend_from_slice(diff.new.slice(hunk.new));
            from = hunk.old.end;
        }
        rebuilt.extend_from_slice(diff.old.slice(from..u32::MAX));
        prop_assert_eq!(rebuilt, diff.new.bytes());
    }

    #[test]
    fn a_text_that_is_searched_often_gives_the_answers_of_a_fresh_one(before in file(), after in file(), length in 0..3u32) {
        for line in 1..40 {
            let lines = Lines::new(line, line + length);
            let span = Span::new(Side::New, lines, &before);
            prop_assert_eq!(&span, &Span::new(Side::New, lines, &before.clone()));
            let found = |text: &Text| span.as_ref().and_then(|span| span.locate(text));
            prop_assert_eq!(found(&after), found(&after.clone()));
        }
    }

    #[test]
    fn an_anchor_never_lands_on_different_text(before in file(), after in file(), a in 1..40u32, length in 0..3u32) {
        if let Some(span) = Span::new(Side::New, Lines::new(a, a + length), &before) {
            prop_assert_eq!(span.locate(&before), Some(span.lines));
            if let Some(lines) = span.locate(&after) {
                let found = bstr::join("\n", lines.indexes().map(|index| after.line(index)));
                prop_assert_eq!(String::from_utf8_lossy(&found), span.quote());
            }
        }
    }
}

const TWINS: &str = "fn open() {\n    lock();\n    return None;\n}\nfn close() {\n    flush();\n    return None;\n}\n";

#[test]
fn an_anchor_follows_its_own_twin() {
    let moved = format!("use std::io;\n\n\n\n{TWINS}");
    assert_eq!(span(TWINS, 7).locate(&moved.as_str().into()), Some(Lines::single(11)));
}

#[test]
fn an_anchor_is_outdated_when_only_its_twin_is_left() {
    let edited = TWINS.replacen("flush();\n    return None;", "flush();\n    return Some(1);", 1);
    assert_eq!(span(TWINS, 7).locate(&edited.as_str().into()), None);
}

#[test]
fn a_short_line_among_strangers_is_not_the_same_code() {
    let elsewhere = "fn other() {\n    one();\n    two();\n    return None;\n}\n";
    assert_eq!(span("fn open() {\n    return None;\n}\n", 2).locate(&elsewhere.into()), None);
}

#[test]
fn a_line_that_was_rewritten_is_not_the_same_words_in_another_function() {
    const LINE: &str = "    return parse(file.read(), strict=True)\n";
    for end in ["", "}\n", "}\n\ndef last():\n    pass\n"] {
        let load = |body: &str| {
            format!("import json\n\ndef load(path):\n    file = open(path)\n{body}{end}")
        };
        let other =
            format!("\ndef from_stream(file):\n    log(file)\n{LINE}{}", &end[..end.len().min(2)]);
        let line =
            |text: String| span(&load(LINE), 5).locate(&text.as_str().into()).map(|it| it.end);
        let rewritten = load("    with file: return decode(file)\n");
        assert_eq!(line(format!("{rewritten}{other}")), None, "{end:?}");
        assert_eq!(line(format!("{other}{rewritten}")), None, "{end:?}");
        // Moved, or pushed down.
        assert_eq!(line(format!("{other}{}", load(""))), Some(4), "{end:?}");
        for added in ["    check(file)\n", "    if done {\n        stop()\n    }\n"] {
            let (added, count) = (added.repeat(4), 4 * added.lines().count() as u32);
            assert_eq!(line(load(&format!("{added}{LINE}"))), Some(5 + count), "{end:?}");
        }
    }
}

#[test]
fn an_anchor_stays_with_its_function_among_others_just_like_it() {
    let frames = [
        "def NAME(id):\n    row = find(id)\n    if row is None:\n        LINE\n    return row\n\n",
        "class NAME:\n    def close(self):\n        self.flush()\n        LINE\n\n",
        "fn NAME(\n    key: &str,\n) -> Result<()> {\n// Note\n    LINE\n    Ok(())\n}\n\n",
        "int NAME(void)\n{\n#if A\n\tLINE\n#endif\n\treturn 0;\n}\n",
        "  it('NAME', () => {\n    const result = run();\n    LINE\n  });\n",
    ];
    for (frame, quote) in frames.into_iter().flat_map(|it| {
        ["stop()", "report(connection, timeout_in_seconds)"].map(|quote| (it, quote))
    }) {
        let block = |name, line| frame.replace("NAME", name).replace("LINE", line);
        let (ours, rewritten, other) =
            (block("one", quote), block("one", "other()"), block("two", quote));
        let (first, length) = (
            frame.lines().take_while(|it| !it.contains("LINE")).count() as u32 + 1,
            frame.lines().count() as u32,
        );
        for before in [ours.clone(), format!("{ours}{other}")] {
            let line = |after: [&str; 2]| {
                span(&before, first).locate(&after.concat().as_str().into()).map(|it| it.end)
            };
            assert_eq!(line([&ours, &other]), Some(first), "{before}");
            assert_eq!(line([&other, &ours]), Some(first + length), "{before}");
            assert_eq!(line([&rewritten, &other]), None, "{before}");
            assert_eq!(line([&other, &rewritten]), None, "{before}");
            let rest = &before[ours.len()..];
            assert_eq!(line([&block("renamed", quote), rest]), Some(first), "{before}");
            assert_eq!(line([rest, ""]), None, "{before}");
        }
    }
}

#[test]
fn an_anchor_follows_a_new_name_but_not_into_a_new_function() {
    let function = |heading: &str, first: &str, last: &str| {
        let body = format!("    {first}\n    if row is None:\n        return None\n    {last}\n");
        format!("def {heading}:\n{body}\n\ndef ping():\n    return 1\n")
    };
    let (first, last) = ("row = users.get(uid)", "return User(row)");
    let span = span(&function("load_user(uid)", first, last), 4);
    let found = |text: String| span.locate(&text.as_str().into());
    assert_eq!(found(function("find_user(uid)", first, last)), Some(Lines::single(4)));
    assert_eq!(
        found(function("find_user(id)", "row = users.get(id)", last)),
        Some(Lines::single(4))
    );
    assert_eq!(
        found(function("load_user(uid)", "row = db(uid)", "return row")),
        Some(Lines::single(4))
    );
    assert_eq!(found(function("header(text)", "row = HEADER.match(text)", "return row[1]")), None);
}

#[test]
fn an_anchor_follows_a_block_into_a_function_of_its_own() {
    let block = "    for item in items:\n        sum += item\n";
    let after = format!("def total(items):\n    return add(items)\n\ndef add(items):\n{block}");
    let found = span(&format!("def total(items):\n{block}"), 3).locate(&after.as_str().into());
    assert_eq!(found, Some(Lines::single(6)));
}

#[test]
fn an_anchor_that_was_stored_without_its_blocks_is_found_and_written_as_before() {
    let mut stored = serde_json::to_value(span(TWINS, 7)).unwrap();
    stored.as_object_mut().unwrap().shift_remove("home").unwrap();
    let span: Span = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(span.locate(&format!("\n{TWINS}").as_str().into()), Some(Lines::single(8)));
    assert_eq!(serde_json::to_value(span).unwrap(), stored);
}

#[test]
fn a_typed_suggestion_is_read_as_the_forge_would_read_it() {
    let typed = |text| Thread::comment(Anchor::file("a.rs".into()), text, Timestamp::UNIX_EPOCH);
    for text in ["Try:\r\n\r\n```Suggestion\r\nx();\r\n```\r\n", "Try:\n~~~suggestion\nx();\n~~~"] {
        let thread = typed(text);
        assert_eq!((&*thread.body, thread.suggestion.as_deref()), ("Try:", Some("x();")));
    }
    assert_eq!(typed("Write it so:\n\n````\n```suggestion\nx();\n```\n````").suggestion, None);
}

#[test]
fn a_suggestion_that_holds_a_fence_survives_editing() {
    let code = "```sh\nmake\n```";
    let text = format!("Say how to build.\n\n{}", Thread::fence("suggestion", code));
    let thread = Thread::comment(Anchor::file("README.md".into()), &text, Timestamp::UNIX_EPOCH);
    assert_eq!(
        (thread.body.as_str(), thread.suggestion.as_deref()),
        ("Say how to build.", Some(code))
    );
    assert_eq!(thread.editable_text(), text);
}

#[test]
fn the_severities_of_diffpi_are_taken_as_ours() {
    use revdeck::model::Severity::{High, Low, Medium};
    assert_eq!(["BLOCKING", "consider", " Note"].map(str::parse), [High, Medium, Low].map(Ok));
}
