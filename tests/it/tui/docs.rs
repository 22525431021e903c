//! The key reference is made from the action table and the keymaps.

use std::{fmt::Write, fs, path::Path};

use revdeck::{model::action::Action, tui::Keymap};

use crate::support::TestRepo;

const HEADING: &str = "## Reference\n";

#[test]
fn the_key_reference_matches_the_keymaps() {
    let env = TestRepo::new().env();
    let keymaps = ["default", "vim", "emacs"].map(|name| Keymap::load(&env, Some(name)).unwrap());
    let mut reference = String::new();
    for (heading, actions) in Action::GROUPS {
        write!(reference, "\n### {heading}\n\n| Action | What it does | Default | vim | emacs |\n|---|---|---|---|---|\n").unwrap();
        for action in *actions {
            let keys = keymaps.each_ref().map(|keymap| {
                Vec::from_iter(
                    keymap.chords(action.contexts()[0], *action).map(|keys| format!("`{keys}`")),
                )
                .join(" ")
            });
            let [vim, emacs] =
                [&keys[1], &keys[2]].map(|own| if *own == keys[0] { "" } else { own });
            writeln!(
                reference,
                "| `{}` | {} | {} | {vim} | {emacs} |",
                action.name(),
                action.about(),
                keys[0]
            )
            .unwrap();
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/keys.md");
    let page = fs::read_to_string(&path).unwrap();
    let (prose, written) = page.split_once(HEADING).unwrap();
    if std::env::var_os("REVDECK_UPDATE").is_some() {
        return fs::write(&path, format!("{prose}{HEADING}{reference}")).unwrap();
    }
    assert!(
        written == reference,
        "docs/keys.md is out of date; run the tests with REVDECK_UPDATE=1"
    );
}
