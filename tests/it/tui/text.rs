//! Awkward text on the screen.

use super::deck::Deck;
use crate::support::TestRepo;

fn changed(path: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> TestRepo {
    let mut repo = TestRepo::new();
    repo.set_var("COLORTERM", "truecolor");
    repo.write(path, old);
    repo.commit("Start");
    repo.write(path, new);
    repo
}

#[test]
fn the_first_screen_has_syntax_colours_and_changed_words() {
    let repo = changed("a.rs", "let total = price * count;\n", "let total = price * amount;\n");
    let deck = Deck::open(&repo);
    assert_ne!(deck.cell("let").fg, deck.cell("total").fg);
    assert_ne!(deck.cell("count").bg, deck.cell("total").bg);
    let (x, y) = deck.find("amount");
    assert_ne!(deck.cell("amount").bg, deck.buffer()[(x - 3, y)].bg);
}

#[test]
fn a_hunk_deep_inside_a_comment_is_corrected() {
    let file =
        |word: &str| format!("// note\nint a;\n/*\n{}return {word};\n*/\n", "text\n".repeat(200));
    let repo = changed("a.c", file("0"), file("1"));
    let mut deck = Deck::open(&repo);
    deck.until("the comment's colour", |deck| deck.cell("return").fg == deck.cell("text").fg);
    let inside = deck.cell("return").fg;
    assert_eq!(inside, deck.press("Eg").cell("// note").fg);
}

#[test]
fn escapes_and_bidi_controls_are_shown_as_text() {
    let repo = changed("a.txt", "", "\x1b]0;title\x07 if admin\u{202e} {\n");
    if cfg!(unix) {
        repo.write("b\x1b[31m.txt", "x\n");
        Deck::open(&repo).shows("b␛[31m.txt").lacks("\x1b");
    }
    let mut deck = Deck::open(&repo);
    deck.shows("␛]0;title␇ if admin<U+202E> {").press("jc");
    deck.input(crossterm::event::Event::Paste("\x1b[2J&#27;\u{202e}x".into()))
        .lacks("\x1b")
        .lacks("\u{202e}");
    deck.press("<ctrl-s>").shows("␛[2J␛<U+202E>x").lacks("\x1b");
}

#[test]
fn line_ends_show_only_where_they_are_the_change() {
    Deck::open(&changed("a.txt", "\u{feff}one\r\ntwo\r\n", "\u{feff}one\r\nthree\r\n"))
        .shows("  one ")
        .shows("+ three ")
        .lacks("␍")
        .lacks("FEFF");
    Deck::open(&changed("a.txt", "one\n", "one\r\n")).shows("+ one␍");
    Deck::open(&changed("a.txt", "one\n", "\u{feff}one")).shows("+ <U+FEFF>one  ⊘ no newline");
}

#[test]
fn stray_bytes_are_shown_and_the_rest_of_the_line_too() {
    Deck::open(&changed("a.py", b"x = 1\n", b"x = 'caf\xe9 au lait'\n"))
        .shows("x = 'caf\u{fffd} au lait'");
}

#[test]
fn tabs_are_the_same_in_hunks_and_opened_context() {
    let file = |last: &str| format!("{}\t{last}\n", "\tkept()\n".repeat(30));
    let repo = changed("a.go", file("old()"), file("new()"));
    let mut deck = Deck::open(&repo);
    deck.press("E");
    assert_eq!(deck.find("kept()").0, deck.find("new()").0);
    deck.shows("+     new()");
}

#[test]
fn wide_characters_wrap_whole_and_scroll_sideways() {
    let line: String = ('\u{4e00}'..).take(70).collect();
    let repo = changed(&format!("{line}.txt"), "", format!("{line}\n"));
    let mut deck = Deck::sized(&repo, 50, 12);
    let rows: String =
        deck.screen().lines().skip(3).flat_map(str::chars).filter(|c| *c >= '\u{4e00}').collect();
    assert_eq!(rows, line);
    deck.press("zw").shows("›").press(&"l".repeat(30)).shows("‹").lacks("›");
    assert!(deck.screen().lines().nth(3).unwrap().ends_with(line.chars().last().unwrap()));
}

#[test]
fn a_very_long_line_is_plain_and_says_so() {
    let repo = changed("a.js", "", format!("const a = '{}';\n", "x ".repeat(15_000)));
    let mut deck = Deck::open(&repo);
    deck.shows("+ const a = 'x x").shows("long lines not coloured");
    assert_eq!(deck.cell("const").fg, deck.cell("x x").fg);
}

#[test]
fn a_match_far_to_the_right_is_scrolled_into_view() {
    let repo = changed("a.txt", "", format!("{} needle\n", "hay".repeat(200)));
    Deck::sized(&repo, 60, 12)
        .press("zw")
        .lacks("needle")
        .press("/needle<enter>")
        .shows("hay needle");
}

#[test]
fn a_small_change_shows_in_a_line_that_also_grew() {
    let repo = changed(
        "a.txt",
        "value = input + 3;\n",
        "value = input * 3; // a long explanation of why it is now so\n",
    );
    let deck = Deck::open(&repo);
    let (x, y) = deck.find("* 3");
    assert_ne!(deck.buffer()[(x, y)].bg, deck.buffer()[(x + 2, y)].bg);
}

#[test]
fn the_split_view_puts_a_line_beside_the_one_it_became() {
    let repo = changed(
        "a.rs",
        "let size = read(file);\n",
        "// Why.\n// And how.\nlet size = read(file, limit);\n",
    );
    let mut deck = Deck::open(&repo);
    deck.press("zs");
    assert_eq!(deck.find("read(file)").1, deck.find("read(file, limit)").1);
}
