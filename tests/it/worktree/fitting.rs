//! A suggestion takes on the manners of its file.

use std::fs;

use bstr::ByteSlice;
use jiff::Timestamp;
use revdeck::{
    model::{Anchor, Lines, Side, Text, Thread},
    worktree::{ApplyError, suggestion_patch},
};

/// What a suggestion made on `lines` of `seen` does to a file that now holds `now`.
fn fit_to(
    seen: &[u8],
    lines: (u32, u32),
    suggestion: &str,
    now: &[u8],
) -> Result<Vec<u8>, ApplyError> {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("file"), now).unwrap();
    let anchor = Anchor::lines(
        "file".into(),
        Side::New,
        Lines::new(lines.0, lines.1),
        &Text::new(seen.into()),
    );
    let thread = Thread {
        suggestion: Some(suggestion.into()),
        ..Thread::comment(anchor.unwrap(), "", Timestamp::UNIX_EPOCH)
    };
    Ok(suggestion_patch(root.path(), &thread)?.edits.remove(0).after.unwrap())
}

#[track_caller]
fn check(file: impl AsRef<[u8]>, lines: (u32, u32), suggestion: &str, expected: impl AsRef<[u8]>) {
    let fitted = fit_to(file.as_ref(), lines, suggestion, file.as_ref()).unwrap();
    assert_eq!(fitted.as_bstr(), expected.as_ref().as_bstr());
}

#[test]
fn line_ends_and_the_byte_order_mark_are_kept() {
    check("a\r\nb\r\nc\r\n", (2, 2), "x\ny", "a\r\nx\r\ny\r\nc\r\n");
    check("a\nb\n", (1, 1), "x\r\ny\r\n", "x\ny\nb\n");
    check("a\r\nb", (2, 2), "x\ny", "a\r\nx\r\ny");
    check("a\r\nb\nc\r\n", (1, 3), "x\nb\nc", "x\r\nb\nc\r\n");
    check("\u{feff}a\nb\n", (1, 1), "x", "\u{feff}x\nb\n");
    check("\u{feff}a\nb\n", (1, 1), "\u{feff}x", "\u{feff}x\nb\n");
    check("\u{feff}a\nb\n", (1, 1), "", "\u{feff}b\n");
    check("a\nb", (2, 2), "", "a");
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    let file = b"\xa9 me\nsay(caf\xe9, \xfcber)\n";
    check(file, (2, 2), "ask(\u{fffd}ber, caf\u{fffd})", b"\xa9 me\nask(\xfcber, caf\xe9)\n");
    for unclear in ["say(café)", "say(th\u{fffd})"] {
        assert!(
            matches!(fit_to(file, (2, 2), unclear, file), Err(ApplyError::Encoding(_))),
            "{unclear}"
        );
    }
}

#[test]
fn lost_indentation_is_restored() {
    let file = "def f():\n    a()\n    b()\n";
    check(file, (2, 2), "c()", "def f():\n    c()\n    b()\n");
    check(file, (2, 2), "if x:\n    a()", "def f():\n    if x:\n        a()\n    b()\n");
    check(file, (2, 2), "if x:\n        a()", "def f():\n    if x:\n        a()\n    b()\n");
    check(file, (2, 3), "c()\n\nb()", "def f():\n    c()\n\n    b()\n");
    check(file, (2, 3), "c()\n    b()", "def f():\n    c()\n    b()\n");
    check(
        file,
        (2, 3),
        "if x:\n    a()\n    b()",
        "def f():\n    if x:\n        a()\n        b()\n",
    );
    check("{\n  {\n    a\n  }\n}\n", (3, 4), "  b\n}", "{\n  {\n    b\n  }\n}\n");
}

#[test]
fn tabs_and_spaces_follow_the_file() {
    let tabs = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n";
    check(tabs, (3, 3), "        c()", tabs.replace("b()", "c()"));
    check(tabs, (3, 3), "    c()", tabs.replace("b()", "c()"));
    check(tabs, (2, 4), "if z {\n  b()\n}", tabs.replace("if a", "if z"));
    check(tabs, (2, 4), "    if z {\n        b()\n    }", tabs.replace("if a", "if z"));
    check("a:\n  b:\n    c\n", (2, 3), "\tb:\n\t\td", "a:\n  b:\n    d\n");
}

#[test]
fn indentation_that_is_meant_is_left_alone() {
    check("for x in y:\n    a()\n    done()\n", (3, 3), "done()", "for x in y:\n    a()\ndone()\n");
    check("all:\n    make\n", (2, 2), "\tmake", "all:\n\tmake\n");
    check("if a:\n    if b:\n        c()\n", (3, 3), "    d()", "if a:\n    if b:\n    d()\n");
    check("if a:\n    b()\n", (2, 2), "    c()\nd()", "if a:\n    c()\nd()\n");
}

#[test]
fn a_suggestion_follows_its_code_and_refuses_changed_code() {
    let fit = |suggestion, now: &str| {
        fit_to(b"open()\nread()\nclose()\n", (2, 2), suggestion, now.as_bytes())
    };
    assert_eq!(
        fit("peek()", "new()\r\nopen()\r\nread()\r\n").unwrap(),
        b"new()\r\nopen()\r\npeek()\r\n"
    );
    assert!(matches!(fit("peek()", "open()\nread(1)\nclose()\n"), Err(ApplyError::Stale(_))));
    assert!(matches!(fit("read()", "open()\nread()\nclose()\n"), Err(ApplyError::NoChange(_))));
}
