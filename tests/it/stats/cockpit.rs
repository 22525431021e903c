//! Rating a finding, and the statistics view.

use crossterm::event::{Event, MouseButton, MouseEventKind};

use super::{local::with_reviewer, season, totals};
use crate::{support::TestRepo, tui::deck::Deck};

fn with_season(width: u16, height: u16) -> (TestRepo, Deck) {
    let repo = TestRepo::with(&[("app.py", "")]);
    repo.write("app.py", "x = 1\n");
    season::record(&repo);
    let mut deck = Deck::sized(&repo, width, height);
    deck.press("%").awaits("All projects, all time");
    (repo, deck)
}

#[test]
fn a_rating_is_given_changed_and_taken_back() {
    let (repo, _server) = with_reviewer();
    let mut deck = Deck::open(&repo);
    deck.press("*3").shows("Select a finding to rate");
    deck.press("r").awaits("2 findings to decide").press("*").shows("a real catch");
    deck.press("4").shows("Rated 4 of 5").shows("★4").press("*2").shows("★2").lacks("★4");
    assert_eq!(totals(&repo, "ratings averageRating undecided"), "1 2 2");
    deck.press("%")
        .awaits("Average rating 2.0 (n=1)")
        .press("h<enter>")
        .shows("Skips the first price, every time.");
    deck.press("<esc>%*0").shows("Rating removed").lacks("★2");
    assert_eq!(totals(&repo, "ratings averageRating"), "0 null");
}

#[test]
fn every_page_fits_a_side_pane() {
    let (_repo, mut deck) = with_season(50, 20);
    let pages =
        String::from_iter((0..5).map(|_| [deck.screen(), deck.press("<tab>").screen()][0].clone()));
    insta::assert_snapshot!(pages);
    deck.press("<tab>").shows("↓ more").lacks("blog").press("G").shows("blog").lacks("↓ more");
}

#[test]
fn the_worst_comments_open_and_the_scope_changes() {
    let (_repo, mut deck) = with_season(160, 50);
    let tab = deck.find("Worst");
    deck.mouse(MouseEventKind::Down(MouseButton::Left), tab).is_on("Name is long");
    deck.press("j<enter>")
        .shows("Rated 1.5 (n=2)")
        .shows("The whole text of Use a loop.")
        .shows("#note_1");
    deck.press("<esc>p")
        .awaits("forge.test/acme/blog, all time")
        .shows("No finding is rated below 4");
    deck.press("p").awaits("forge.test/acme/shop, all time").press("p").awaits("All projects");
    deck.press("t").awaits("Nothing is recorded").press("<esc>").shows("x = 1");
}

#[test]
fn no_size_breaks_a_page() {
    let (_repo, mut deck) = with_season(80, 24);
    for (width, height) in [(0, 0), (1, 1), (4, 3), (7, 5), (12, 9), (30, 4), (121, 13), (400, 150)]
    {
        deck.input(Event::Resize(width, height));
        for keys in ["G", "<tab>"].repeat(5) {
            assert_eq!(deck.press(keys).buffer().area.width, width);
        }
    }
    deck.shows("Average rating by week");
}
