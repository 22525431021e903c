//! Keys and actions while a picker, the editor or a dialog has the keyboard.

use super::{App, Effect, Errand, input, reading, triage, writing};
use crate::{
    model::action::{Action, General},
    tui::{
        custom::Key,
        overlay::{Choice, Overlay, Picker, Purpose},
    },
};

pub fn perform(app: &mut App, action: Action) {
    match (action, app.overlays.last_mut()) {
        (Action::Motion(motion), Some(Overlay::Dialog(dialog))) => dialog.apply(motion),
        (Action::Motion(motion), Some(Overlay::Picker(picker))) => {
            picker.apply(motion);
            preview(app);
        }
        (Action::General(General::ExternalEditor), Some(Overlay::Editor(editor))) => {
            let text = editor.draft().text;
            app.ask_for(Errand::EditText(text));
        }
        (Action::General(General::Confirm | General::Save), _) => close(app, true),
        (Action::General(General::Cancel), _) => close(app, false),
        _ => {}
    }
}

pub fn type_key(app: &mut App, key: Key) {
    match app.overlays.last_mut() {
        Some(Overlay::Editor(editor)) => {
            editor.press(key);
            writing::keep_draft(app);
        }
        Some(Overlay::Picker(picker)) => {
            picker.press(key);
            preview(app);
        }
        _ => {}
    }
}

pub fn paste(app: &mut App, text: &str) {
    match app.overlays.last_mut() {
        Some(Overlay::Editor(editor)) => {
            editor.paste(text);
            writing::keep_draft(app);
        }
        Some(Overlay::Picker(picker)) => {
            picker.paste(text);
            preview(app);
        }
        _ => {}
    }
}

/// Shows what confirming would do: the matches of a search, the colours of a theme.
fn preview(app: &mut App) {
    let Some(Overlay::Picker(picker)) = app.overlays.last() else { return };
    match picker.selected().map(|item| &item.choice) {
        _ if picker.purpose() == Purpose::Search => app.diff.preview_search(picker.text()),
        Some(Choice::Theme(name)) => app.effects.push(Effect::LoadTheme(name.clone())),
        _ => {}
    }
}

fn close(app: &mut App, confirmed: bool) {
    match app.overlays.pop() {
        Some(Overlay::Editor(editor)) => writing::close_editor(app, &editor, confirmed),
        Some(Overlay::Dialog(dialog)) => {
            dialog.confirm().filter(|_| confirmed).into_iter().for_each(|request| app.send(request))
        }
        Some(Overlay::Picker(picker)) if confirmed => choose(app, picker),
        Some(Overlay::Picker(picker)) => {
            if picker.purpose() == Purpose::Search {
                app.diff.clear_search();
            }
            if let Some(theme) = app.theme_before_picking.take() {
                app.look.theme = theme;
            }
        }
        None => {}
    }
}

fn choose(app: &mut App, mut picker: Box<Picker>) {
    let Some(item) = picker.selected() else { return app.overlays.push(Overlay::Picker(picker)) };
    match (item.choice.clone(), &item.obstacle) {
        (Choice::Act(action), _) => input::perform(app, action),
        (_, Some(why)) => app.complain(why),
        (Choice::Send(requests), _) => {
            if picker.purpose() == Purpose::Search {
                app.diff.clear_search();
            }
            requests.into_iter().for_each(|request| app.send(request));
        }
        (Choice::Type(text), _) => {
            picker.set_text(&text);
            app.overlays.push(Overlay::Picker(picker));
        }

        (Choice::Search, _) => {
            app.diff.confirm_search();
            reading::show_diff(app);
        }
        (Choice::File(path), _) => {
            app.diff
                .document()
                .diff
                .position(&path)
                .into_iter()
                .for_each(|file| app.diff.go_to_file(file));
            reading::show_diff(app);
        }
        (Choice::Commit(commit), _) => reading::show_commit(app, commit),
        (Choice::Target(words), _) => app.effects.push(Effect::OpenTarget(words)),
        (Choice::Theme(name), _) => {
            app.theme_before_picking = None;
            app.say(format!(
                "To keep this theme, put `ui: {{ theme: {name} }}` in your config.yaml"
            ));
        }
        (Choice::Filter(criterion), _) => {
            triage::set_filter(app, app.findings.filter().with(criterion))
        }
        (Choice::Draft(draft), _) => writing::resume(app, draft.subject.clone()),
    }
}
