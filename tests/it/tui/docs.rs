//! The key reference is made from the action table and the keymaps.

use std::fmt::Write;

use revdeck::{model::action::Action, tui::Keymap};

use crate::support::{TestRepo, generated};

#[test]
fn the_key_reference_matches_the_keymaps() {
    let env = TestRepo::new().env();
    let keymaps = ["default", "vim", "emacs"].map(|name| Keymap::load(&env, Some(name)).unwrap());
    let mut reference = String::new();
    for (heading, actions) in Action::GROUPS {
        writeln!(reference, "\n### {heading}\n").unwrap();
        reference += "| Action | What it does | In | Default | vim | emacs |\n";
        reference += "|---|---|---|---|---|---|\n";
        for action in *actions {
            let mut title = format!("`{}` | {}", action.name(), action.about());
            for (sections, [usual, vim, emacs]) in bindings(&keymaps, *action) {
                let [vim, emacs] = [&vim, &emacs].map(|own| if *own == usual { "" } else { own });
                writeln!(reference, "| {title} | {sections} | {usual} | {vim} | {emacs} |")
                    .unwrap();
                title = "|".to_owned();
            }
        }
    }
    generated::assert_part("docs/keys.md", &reference);
}

/// The keys of `action` in each keymap, once for all the sections in which they are the same.
fn bindings(keymaps: &[Keymap; 3], action: Action) -> Vec<(String, [String; 3])> {
    let mut rows: Vec<(String, [String; 3])> = Vec::new();
    for context in action.contexts() {
        let section = format!("{context:?}").to_lowercase();
        let keys = keymaps.each_ref().map(|keymap| {
            let chords = keymap.chords(*context, action).map(|keys| format!("`{keys}`"));
            Vec::from_iter(chords).join(" ")
        });
        match rows.iter_mut().find(|(_, same)| *same == keys) {
            Some((sections, _)) => write!(sections, ", {section}").unwrap(),
            None => rows.push((section, keys)),
        }
    }
    rows
}
