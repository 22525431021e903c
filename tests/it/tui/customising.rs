//! Themes and keymaps.

use ratatui::style::{Color, Modifier};
use revdeck::{
    model::action::{Action, Context, General},
    tui::{Hue, Keymap, Theme},
};

use super::{deck::Deck, expiry_change};
use crate::support::TestRepo;

fn with_vars(vars: &[(&str, &str)]) -> TestRepo {
    let mut repo = expiry_change();
    vars.iter().for_each(|(name, value)| repo.set_var(name, value));
    repo
}

/// The WCAG contrast ratio.
fn contrast(a: Color, b: Color) -> f64 {
    let luminance = |colour| {
        let Color::Rgb(r, g, b) = colour else { panic!("{colour:?} is not RGB") };
        let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
        0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05
    };
    (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
}

#[test]
fn every_theme_is_readable() {
    use Hue::*;
    let env = with_vars(&[("COLORTERM", "truecolor")]).env();
    let names = Theme::names(&env);
    assert!(names.len() >= 8);
    for name in names.iter().filter(|name| *name != "terminal") {
        let theme = Theme::load(&env, Some(name)).unwrap();
        let inks = [
            Muted, Accent, Added, Removed, Critical, High, Medium, Low, Comment, Keyword, String,
            Constant, Function, Type, Attribute,
        ];
        let on_lines = inks
            .into_iter()
            .flat_map(|ink| [Background, AddedLine, RemovedLine].map(|paper| (ink, paper, 3.5)));
        let text = [Background, Bar, Cursor, Selection, AddedWord, RemovedWord]
            .map(|paper| (Text, paper, 4.5));
        for (ink, paper, least) in on_lines.chain(text) {
            let ratio = contrast(theme.colour(ink), theme.colour(paper));
            assert!(ratio >= least, "{name}: {ink:?} on {paper:?} is {ratio:.1}");
        }
    }
}

#[test]
fn colours_are_fitted_to_the_terminal() {
    let colours = |vars: &[(&str, &str)]| -> Vec<Color> {
        Deck::open(&with_vars(vars))
            .buffer()
            .content
            .iter()
            .flat_map(|cell| [cell.fg, cell.bg])
            .collect()
    };
    assert!(
        colours(&[("NO_COLOR", "1"), ("REVDECK_THEME", "nord"), ("COLORTERM", "truecolor")])
            .iter()
            .all(|c| *c == Color::Reset)
    );
    assert!(
        colours(&[("TERM", "tmux-256color")])
            .iter()
            .all(|c| matches!(c, Color::Indexed(_) | Color::Reset))
    );
    let sixteen = colours(&[("TERM", "linux")]);
    assert!(
        sixteen.contains(&Color::Green)
            && !sixteen.iter().any(|c| matches!(c, Color::Indexed(_) | Color::Rgb(..)))
    );
}

#[test]
fn a_theme_sets_its_own_background_so_a_wrong_guess_is_still_readable() {
    for (vars, is_light) in [(("COLORFGBG", "0;15"), true), (("TMUX", "1"), false)] {
        let deck = Deck::open(&with_vars(&[("COLORTERM", "truecolor"), vars]));
        assert!(deck.buffer().content.iter().all(|cell| cell.bg != Color::Reset));
        assert_eq!(contrast(deck.cell("impl").bg, Color::Rgb(0, 0, 0)) > 10.0, is_light);
    }
}

#[test]
fn without_colour_changed_words_and_the_selection_still_show() {
    let mut repo = TestRepo::with(&[("a.txt", "the same old words\n")]);
    repo.write("a.txt", "the same new words\n");
    repo.set_var("NO_COLOR", "1");
    let mut deck = Deck::open(&repo);
    assert!(deck.cell("new").modifier.contains(Modifier::UNDERLINED));
    assert!(deck.press("jv").cell("same").modifier.contains(Modifier::REVERSED));
}

#[test]
fn the_theme_picker_previews_and_goes_back() {
    let repo = with_vars(&[("COLORTERM", "truecolor")]);
    let mut deck = Deck::open(&repo);
    let background = |deck: &Deck| deck.buffer()[(2, 30)].bg;
    let dark = background(&deck);
    assert_ne!(background(deck.press("zclight")), dark);
    assert_eq!(background(deck.press("<esc>")), dark);
}

#[test]
fn the_users_files_override_the_built_in_ones() {
    let repo = with_vars(&[("COLORTERM", "truecolor")]);
    repo.write_user_file("themes/dark.yaml", "\u{feff}colors:\r\n\r\n  Keyword: '#FF0000'\r\n");
    repo.write_user_file(
        "keymaps/mine.yaml",
        "extends: vim\nmain:\n  1: Next_Hunk\n  q: none\n  Ctrl+K ?: help\n",
    );
    repo.write_user_file("config.yaml", "ui: { keymap: mine }\n");
    let mut deck = Deck::open(&repo);
    assert_eq!(deck.cell("impl").fg, Color::Rgb(255, 0, 0));
    deck.press("1")
        .is_on("self.evict")
        .press("g")
        .is_on("self.evict")
        .press("g")
        .is_on("store.rs")
        .press("q");
    assert_eq!(deck.shows("Ctrl-K ? help").errands, []);
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let repo = TestRepo::new();
    for (folder, text, expected) in [
        ("keymaps", "main:\n  j: down\n  k: nxt-hunk\n", [":3", "did you mean `next-hunk`"]),
        ("keymaps", "main:\n  j: down\n\n  hyper-k: up\n", [":4", "unknown key"]),
        ("keymaps", "main:\n  g: top\n  g g: top\n", [":3", "collides"]),
        ("keymaps", "editor:\n  ctrl-a: accept\n", [":2", "under main"]),
        ("keymaps", "extends: default\nmian: {}\n", [":2", "main"]),
        ("keymaps", "extends: bad\n", ["bad", "extends itself"]),
        ("themes", "colors:\n  text: white\n  added: #00ff00\n", [":3", "quotes"]),
        ("themes", "colors:\n  text: white\n  keywrd: red\n", [":3", "did you mean `keyword`"]),
        ("themes", "extends: nrod\n", ["no such theme", "nord"]),
    ] {
        repo.write_user_file(&format!("{folder}/bad.yaml"), text);
        let error = if folder == "themes" {
            Theme::load(&repo.env(), Some("bad")).err()
        } else {
            Keymap::load(&repo.env(), Some("bad")).err()
        };
        let message = error.unwrap().to_string();
        assert!(expected.iter().all(|part| message.contains(part)), "{text}: {message}");
    }
}

#[test]
fn no_keymap_loses_an_action_of_the_default_or_a_way_out() {
    let env = TestRepo::new().env();
    let default = Keymap::load(&env, None).unwrap();
    for name in ["vim", "emacs"] {
        let keymap = Keymap::load(&env, Some(name)).unwrap();
        for context in Context::ALL {
            assert!(keymap.hint(context, General::Cancel).is_some());
            for action in Action::all().filter(|action| default.hint(context, *action).is_some()) {
                assert!(keymap.hint(context, action).is_some(), "{name} lost {action:?}");
            }
        }
    }
}
