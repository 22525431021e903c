//! Your own comments: writing, drafts, suggestions, copying.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use revdeck::tui::Errand;

use super::{INVERTED, comments, deck::Deck, expiry_change, numbered};
use crate::support::TestRepo;

#[test]
fn comments_on_a_line_a_range_and_a_file_are_stored() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]cIs this *right*?<ctrl-s>").shows("Is this right?");
    deck.press("kvkkcThe whole head<alt-enter>CSplit this file<ctrl-s>").shows("Findings 3");
    let mut stored: Vec<_> =
        comments(&repo).iter().map(|c| (c["line"].as_u64(), c["body"].to_string())).collect();
    stored.sort();
    assert_eq!(
        stored,
        [
            (None, "\"Split this file\"".into()),
            (Some(3), "\"The whole head\"".into()),
            (Some(4), "\"Is this *right*?\"".into())
        ]
    );
}

#[test]
fn a_draft_survives_escape_and_quitting() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]cHalf a<esc>").shows("✎ draft  Half a").press("c thought");
    drop(deck);
    let mut deck = Deck::open(&repo);
    deck.shows("You left a draft")
        .shows("✎ draft  Half a thought")
        .press(".!<ctrl-s>")
        .lacks("draft");
    assert_eq!(comments(&repo)[0]["body"], "Half a thought!");
    Deck::open(&repo).lacks("draft");
}

#[test]
fn emptying_a_draft_discards_it() {
    let repo = expiry_change();
    Deck::open(&repo).press("]cx<esc>c<backspace><esc>").lacks("draft");
    Deck::open(&repo).lacks("draft");
}

#[test]
fn text_that_cannot_be_saved_stays_in_reach() {
    let repo = expiry_change();
    repo.write("../home/data", "a file where the folder should be");
    Deck::open(&repo)
        .press("]cPrecious<ctrl-s>")
        .shows("Your text is still here")
        .press(".")
        .shows("┃Precious");
}

#[test]
fn a_paste_is_text_and_never_keys() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    let paste = || Event::Paste("a\r:q\r\nq".into());
    deck.input(paste()).press("]c").input(paste()).press("<ctrl-s>");
    assert_eq!(deck.errands, []);
    assert_eq!(comments(&repo)[0]["body"], "a\n:q\nq");
}

#[test]
fn a_suggestion_starts_from_the_selection_and_can_be_applied() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]S")
        .shows("```suggestion")
        .press(" // checked<ctrl-s>s")
        .shows("Apply the suggestion")
        .press("<enter>");
    assert!(repo.read("cache/store.rs").contains(&format!("\n{INVERTED} // checked\n")));
}

#[test]
fn a_comment_is_edited_answered_resolved_and_deleted() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]cFirst<ctrl-s>e thought<ctrl-s>RAgreed<ctrl-s>")
        .shows("First thought")
        .shows("↳ you")
        .shows("Agreed");
    deck.press("dr")
        .shows("resolved")
        .press("do")
        .lacks("resolved")
        .press("dd<esc>")
        .shows("First thought");
    deck.press("dd").shows("Delete which?").press("<enter><enter>").lacks("Agreed");
    deck.press("dd<enter>").lacks("First thought");
    assert!(comments(&repo).is_empty());
}

#[test]
fn copying_gives_code_or_markdown_with_the_quoted_code() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]ycInverted<ctrl-s>Y");
    let [Errand::Copy(line), Errand::Copy(markdown)] = &deck.errands[..] else {
        panic!("{:?}", deck.errands)
    };
    assert_eq!(line, INVERTED);
    assert!(
        ["cache/store.rs", "Inverted", INVERTED].iter().all(|part| markdown.contains(part)),
        "{markdown}"
    );
}

#[test]
fn a_suggestion_on_a_removed_line_is_for_its_replacement_and_keeps_the_indentation() {
    let repo = TestRepo::with(&[("a.py", "if a:\n    old()\n")]);
    repo.write("a.py", "if a:\n    new()\n");
    Deck::open(&repo).press("]S<enter>more()<ctrl-s>").shows("+ more()").press("js<enter>");
    assert_eq!(repo.read("a.py"), "if a:\n    new()\n    more()\n");
}

#[test]
fn a_comment_on_an_old_line_that_is_unchanged_again_shows_under_that_line() {
    let repo = TestRepo::with(&[("a.txt", &numbered(60, &[]))]);
    repo.write("a.txt", numbered(60, &[30]));
    let mut deck = Deck::open(&repo);
    deck.press("]cKeep this<ctrl-s>");
    repo.write("a.txt", format!("first\n{}", numbered(60, &[])));
    deck.press("<ctrl-l>").shows("a.txt:30 (old)");
    assert_eq!(deck.find("┃ ◆ you").1, deck.find("line 30 ").1 + 1);
}

#[test]
fn a_character_typed_with_alt_gr_is_text() {
    let repo = expiry_change();
    let at = KeyEvent::new(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT);
    Deck::open(&repo).press("]cSee ").input(Event::Key(at)).press("docs<ctrl-s>");
    assert_eq!(comments(&repo)[0]["body"], "See @docs");
}
