//! Keys and actions while something other than a pane has the keyboard.

use super::{
    App, Effect, Errand, input, menus, notes, plans, publishing, questions, reading, stats, talk,
    triage, workflows, writing,
};
use crate::{
    model::{
        Request,
        action::{Action, General, Jump},
    },
    tui::{
        custom::Key,
        overlay::{Choice, Dialog, Matter, Overlay, Picker, Purpose, pages},
        viewport::Direction,
    },
};

pub fn perform(app: &mut App, action: Action) {
    match (action, app.overlays.last_mut()) {
        (Action::Motion(motion), Some(Overlay::Dialog(dialog))) => dialog.apply(motion),
        (Action::Motion(motion), Some(Overlay::Form(form))) => form.apply(motion),
        (Action::Motion(motion), Some(Overlay::Runs)) => app.runs.apply(motion),
        (Action::Motion(motion), Some(Overlay::Plans)) => app.plans.pane.apply(motion),
        (Action::Motion(motion), Some(Overlay::Stats)) => app.stats.pane.apply(motion),
        (Action::Motion(motion), Some(Overlay::Inquiry(asked))) => asked.apply(motion),
        (Action::Jump(Jump::NextFile), Some(Overlay::Dialog(dialog))) => {
            dialog.step(Direction::Forward)
        }
        (Action::Jump(Jump::PreviousFile), Some(Overlay::Dialog(dialog))) => {
            dialog.step(Direction::Backward)
        }
        (Action::General(General::Tick), Some(Overlay::Dialog(dialog))) => dialog.toggle_tick(),
        // Closing a question only puts it off: a patch has been paid for.
        (Action::General(General::Cancel), Some(overlay))
            if matches!(overlay.matter(), Some(Matter::Answer(_))) =>
        {
            app.overlays.pop();
        }
        (Action::Pulls(action), _) => publishing::perform(app, action),
        // Nothing is sent that has not been shown.
        (Action::General(General::Confirm), Some(overlay))
            if matches!(overlay.matter(), Some(Matter::Publish(_, None))) => {}
        (Action::General(General::Palette), _) => {
            workflows::close_runs(app);
            plans::close(app);
            stats::close(app);
            menus::open_palette(app);
        }
        (Action::Jump(Jump::Search), _) => {
            workflows::close_runs(app);
            plans::close(app);
            stats::close(app);
            menus::open_search(app);
        }
        (Action::General(General::Help), _) => {
            let help = Dialog::new("Keys", pages::help(&app.keymap));
            app.overlays.push(Overlay::Dialog(Box::new(help)));
        }
        (Action::Motion(motion), Some(Overlay::Picker(picker))) => {
            picker.apply(motion);
            preview(app);
        }
        (Action::General(General::ExternalEditor), Some(Overlay::Editor(editor))) => {
            let text = editor.draft().text;
            app.ask_for(Errand::EditText(text));
        }
        (Action::General(General::Confirm | General::Save), _) => close(app, true),
        (Action::General(General::Cancel | General::Refuse), _) => close(app, false),
        _ => {}
    }
}

pub fn type_key(app: &mut App, key: Key) {
    if talk::type_key(app, key) {
        return;
    }
    match app.overlays.last_mut() {
        Some(Overlay::Editor(editor)) => {
            editor.press(key);
            writing::keep_draft(app);
        }
        Some(Overlay::Picker(picker)) => {
            picker.press(key);
            preview(app);
        }
        Some(Overlay::Form(form)) => form.press(key),
        Some(Overlay::Inquiry(asked)) => asked.press(key),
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
        Some(Overlay::Form(form)) => form.paste(text),
        Some(Overlay::Inquiry(asked)) => asked.paste(text),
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
        Some(Overlay::Dialog(dialog)) => match dialog.matter() {
            Some(Matter::Answer(id)) => questions::answer(app, *id, dialog, confirmed),
            Some(Matter::Send(request)) if confirmed => app.send(Request::clone(request)),
            Some(Matter::Fix(threads)) if confirmed => {
                workflows::fix(app, &dialog.ticked(threads.clone()))
            }
            Some(Matter::Publish(publication, Some(seal))) if confirmed => {
                publishing::send(app, publication.clone(), *seal)
            }
            Some(Matter::Offer(id, files)) if confirmed => {
                talk::apply(app, *id, dialog.ticked(files.clone()))
            }
            Some(Matter::Quit) if confirmed => app.ask_for(Errand::Quit),
            _ => {}
        },
        Some(Overlay::Form(form)) => workflows::close_form(app, form, confirmed),
        Some(Overlay::Runs) => workflows::close_runs(app),
        Some(Overlay::Plans | Overlay::Stats) => {}
        Some(Overlay::Inquiry(asked)) => plans::answer(app, asked, confirmed),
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
    let is_verb =
        matches!((&item.choice, &item.obstacle), (Choice::Act(_) | Choice::Send(_), None));
    if is_verb && picker.purpose() == Purpose::Search {
        app.diff.clear_search();
    }
    match (item.choice.clone(), &item.obstacle) {
        (Choice::Act(action), _) => input::perform(app, action),
        (_, Some(why)) => app.complain(why),
        (Choice::Send(mut requests), _) => {
            if let [Request::Open(target), _, ..] = &requests[..] {
                app.once_open = Some((target.clone(), requests.split_off(1)));
            }
            requests.into_iter().for_each(|request| workflows::launch(app, request));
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
        (Choice::Workflow(workflow), _) => workflows::open_form(app, &workflow),
        (Choice::Note(note), _) => notes::act(app, note),
        (Choice::Talk(topic), _) => talk::show(app, topic),
        (Choice::Draft(draft), _) => writing::resume(app, draft.subject.clone()),
    }
}
