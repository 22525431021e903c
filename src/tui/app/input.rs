//! Keys, pastes and the mouse, to actions.

use crossterm::event::{
    Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use super::{
    App, Errand, availability::obstacle, menus, overlays, plans, pulls, reading, run, stats, talk,
    triage, workflows, writing,
};
use crate::{
    model::action::{Action, Context, General, Motion},
    tui::{
        custom::{Key, Lookup},
        layout::Pane,
        overlay::{Dialog, Overlay, pages},
    },
};

const WHEEL_LINES: usize = 3;

pub fn handle(app: &mut App, event: Event) {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.notice = None;
            press(app, key.into());
        }
        // Outside a text field a paste does nothing: its letters must never run as keys.
        Event::Paste(text) => overlays::paste(app, &text),
        Event::Mouse(mouse) => use_mouse(app, mouse),
        Event::Resize(width, height) => app.set_screen(Rect::new(0, 0, width, height)),
        _ => {}
    }
}

pub fn perform(app: &mut App, action: Action) {
    match action {
        Action::General(General::Quit) => return workflows::quit(app),
        Action::General(General::Suspend) => return app.ask_for(Errand::Suspend),
        Action::Flow(_) if app.context() == Context::Runs => {}
        Action::Flow(_) | Action::Plans(_) if app.context() == Context::Plans => {}
        Action::Stats(_) if app.context() == Context::Stats => {}
        _ if app.context() != Context::Main => return overlays::perform(app, action),
        _ => {}
    }
    if let Some(meaning) = talk::meaning(app, action) {
        return talk::act(app, meaning);
    }
    if let Some(why) = obstacle(app, action) {
        return app.complain(why);
    }
    match action {
        Action::Run(action) => run::perform(app, action),
        Action::Triage(action) => triage::perform(app, action),
        Action::Pulls(action) => pulls::perform(app, action),
        Action::Flow(action) => workflows::perform(app, action),
        Action::Plans(action) => plans::perform(app, action),
        Action::Stats(action) => stats::perform(app, action),
        Action::Talk(action) => talk::perform(app, action),
        Action::Filter(action) => triage::filter(app, action),
        Action::Write(action) => writing::perform(app, action),
        Action::Motion(motion) => reading::apply(app, app.panes.focus(), motion),
        Action::Jump(action) => reading::jump(app, action),
        Action::View(action) => reading::change_view(app, action),
        Action::Work(action) => reading::work(app, action),
        Action::General(General::Palette) => menus::open_palette(app),
        Action::General(General::Help) => {
            menus::show(app, Dialog::new("Keys", pages::help(&app.keymap)))
        }
        Action::General(General::Cancel) => reading::back_out(app),
        Action::General(
            General::Confirm
            | General::Refuse
            | General::Tick
            | General::Save
            | General::ExternalEditor
            | General::Suspend
            | General::Quit,
        ) => {}
    }
}

fn press(app: &mut App, key: Key) {
    let context = app.context();
    app.chord.push(key);
    let lookup = app.keymap.lookup(context, &app.chord);
    if lookup == Lookup::Incomplete {
        return;
    }
    let chord = std::mem::take(&mut app.chord);
    match lookup {
        Lookup::Action(action) => perform(app, action),
        _ if matches!(context, Context::Prompt | Context::Editor) => {
            chord.into_iter().for_each(|key| overlays::type_key(app, key))
        }
        // Terminals send Esc and a key that follows it closely as Alt and that key.
        _ if key.modifiers == KeyModifiers::ALT => {
            press(app, Key::new(KeyCode::Esc, KeyModifiers::NONE));
            press(app, Key::new(key.code, KeyModifiers::NONE));
        }
        _ => {}
    }
}

fn use_mouse(app: &mut App, mouse: MouseEvent) {
    let at = Position::new(mouse.column, mouse.row);
    let wheel = match mouse.kind {
        MouseEventKind::ScrollDown => Some((Motion::ScrollDown, WHEEL_LINES)),
        MouseEventKind::ScrollUp => Some((Motion::ScrollUp, WHEEL_LINES)),
        MouseEventKind::ScrollLeft => Some((Motion::Left, 1)),
        MouseEventKind::ScrollRight => Some((Motion::Right, 1)),
        _ => None,
    };
    let is_click = mouse.kind == MouseEventKind::Down(MouseButton::Left);
    match (app.overlays.last_mut(), wheel, app.areas.pane_at(at)) {
        (Some(Overlay::Picker(picker)), None, _) if is_click => {
            let is_on_item = picker.point(at);
            if is_on_item {
                perform(app, General::Confirm.into());
            }
        }
        (Some(Overlay::Runs), None, _) if is_click => app.runs.point(at),
        (Some(Overlay::Plans), None, _) if is_click => app.plans.pane.point(at),
        (Some(Overlay::Stats), None, _) if is_click => app.stats.pane.point(at),
        (
            Some(
                Overlay::Picker(_)
                | Overlay::Dialog(_)
                | Overlay::Plans
                | Overlay::Runs
                | Overlay::Stats,
            ),
            Some((motion, times)),
            _,
        ) => {
            (0..times).for_each(|_| perform(app, motion.into()));
        }
        (None | Some(Overlay::Editor(_)), Some((motion, times)), Some(pane)) => {
            (0..times).for_each(|_| reading::apply(app, pane, motion));
        }
        (None, None, Some(pane)) if is_click => {
            app.notice = None;
            reading::click(app, pane, at);
        }
        (None, None, _)
            if mouse.kind == MouseEventKind::Drag(MouseButton::Left)
                && app.panes.focus() == Pane::Diff =>
        {
            let area = app.areas.inner(Pane::Diff);
            let y = at.y.saturating_sub(area.y).min(area.height.saturating_sub(1));
            app.diff.point(at.x.saturating_sub(area.x), y, true);
        }
        _ => {}
    }
}
