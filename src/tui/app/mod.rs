//! The cockpit's state. Updates do no I/O: what they need done goes out as [`Effect`]s.

mod availability;
mod commits;
mod drafts;
mod events;
mod input;
mod menus;
mod notes;
mod overlays;
mod plans;
mod publishing;
mod pulls;
mod questions;
mod reading;
mod run;
mod stats;
mod talk;
mod triage;
mod view;
mod workflows;
mod writing;

use std::{collections::HashMap, path::PathBuf, rc::Rc, sync::Arc};

use commits::Commits;
use drafts::Drafts;
pub use events::{finish, receive, receive_product};
pub use input::handle;
use jiff::{SignedDuration, Timestamp};
pub use menus::pick_theme;
use pulls::PullState;
pub use pulls::pick as pick_pull;
use ratatui::layout::Rect;
use run::RunState;
use triage::Deed;
pub use view::draw;
use workflows::Workflows;
pub use writing::{replace_text, unsaved_text};

use super::{
    custom::{Key, Keymap, Theme},
    diff::{DiffPane, Look, Note},
    files::FilesPane,
    findings::FindingsPane,
    layout::{Areas, Needs, Pane, Panes},
    overlay::Overlay,
    runs::RunsPane,
    talk::TalkPane,
};
use crate::{
    config::Ui,
    model::{
        Diff, Draft, Placed, Request, Scope, Subject, Target, ThreadId, Whitespace,
        action::Context, talk::TalkRequest,
    },
};

/// Ages are shown in minutes at the finest.
const AGE_STEP: SignedDuration = SignedDuration::from_secs(30);

const OPENING: &str = "Opening the pull request…";

pub struct App {
    pub diff: DiffPane,
    pub runs: RunsPane,
    files: FilesPane,
    findings: FindingsPane,
    talk: TalkPane,
    panes: Panes,
    /// The last one has the keyboard.
    overlays: Vec<Overlay>,
    drafts: Drafts,
    run: RunState,
    workflows: Workflows,
    plans: plans::PlanState,
    stats: stats::StatsState,
    commits: Commits,
    pull: PullState,
    /// How many are on their way to the forge.
    publications: usize,
    history: Vec<Deed>,
    /// Requests that are meant for a target, and so are dropped if it cannot be opened.
    once_open: Option<(Target, Vec<Request>)>,
    keymap: Keymap,
    /// The keys of a half-typed chord.
    chord: Vec<Key>,
    look: Look,
    /// The theme to go back to if the one being tried is not chosen.
    theme_before_picking: Option<Rc<Theme>>,
    root: Option<PathBuf>,
    paused: bool,
    /// Whether the engine has been told that a new comment is being typed.
    is_holding: bool,
    notice: Option<Notice>,
    screen: Rect,
    areas: Areas,
    /// Threads, drafts or the filter have changed since the panes last took them.
    notes_changed: bool,
    effects: Vec<Effect>,
}

/// Work that needs more than the state.
#[derive(Debug)]
pub enum Effect {
    Send(Box<Request>),
    /// Opens a TARGET as it would be typed on the command line.
    OpenTarget(String),
    ListThemes,
    LoadTheme(String),
    Errand(Errand),
}

/// Work that needs the terminal.
#[derive(Debug, PartialEq)]
pub enum Errand {
    Copy(String),
    EditFile { path: PathBuf, line: u32 },
    EditText(String),
    Redraw,
    Suspend,
    Quit,
}

/// A line for the user, shown until the next key.
struct Notice {
    text: String,
    is_error: bool,
}

impl App {
    pub fn new(
        diff: Arc<Diff>,
        root: Option<PathBuf>,
        ui: &Ui,
        theme: Theme,
        keymap: Keymap,
    ) -> Self {
        let look = Look {
            theme: Rc::new(theme),
            width: 0,
            split: ui.split,
            wrap: ui.wrap,
            tab_width: ui.tab_width,
            only_new: false,
            brief_cards: false,
            is_pull: false,
            whitespace: Whitespace::Exact,
            now: Timestamp::now(),
        };
        let mut pull = PullState::default();
        pull.opened(&diff, false);
        let diff = DiffPane::new(diff, look.clone());
        let mut files = FilesPane::default();
        files.rebuild(diff.document());
        Self {
            diff,
            files,
            findings: FindingsPane::new(look.clone()),
            talk: TalkPane::default(),
            panes: Panes::default(),
            overlays: Vec::new(),
            drafts: Drafts::default(),
            run: RunState::default(),
            runs: RunsPane::default(),
            workflows: Workflows::default(),
            plans: plans::PlanState::default(),
            stats: stats::StatsState::default(),
            commits: Commits::default(),
            pull,
            publications: 0,
            history: Vec::new(),
            once_open: None,
            keymap,
            chord: Vec::new(),
            look,
            theme_before_picking: None,
            root,
            paused: !ui.watch,
            is_holding: false,
            notice: None,
            screen: Rect::ZERO,
            areas: Areas::default(),
            notes_changed: false,
            effects: Vec::new(),
        }
    }

    pub fn send(&mut self, request: Request) {
        if matches!(request, Request::Review(_)) {
            if !self.run.start() {
                return self.complain("A review is already running");
            }
            self.panes.prefer(Pane::Findings);
        }
        if matches!(&request, Request::Open(target) if matches!(target.scope, Scope::Pull(_))) {
            self.say(OPENING);
        }
        self.workflows.attached += usize::from(workflows::is_attached(&request));
        self.history.extend(triage::verdict_in(self, &request));
        self.effects.push(Effect::Send(request.into()));
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::new(text.into(), false));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::new(text.into(), true));
    }

    pub fn set_theme(&mut self, theme: Theme) {
        self.look.theme = Rc::new(theme);
    }

    pub fn screen(&self) -> Rect {
        self.screen
    }

    pub fn set_screen(&mut self, screen: Rect) {
        self.screen = screen;
    }

    pub fn set_time(&mut self, now: Timestamp) {
        self.runs.now = now;
        if now.duration_since(self.look.now).abs() >= AGE_STEP {
            self.look.now = now;
            self.reconcile();
        }
    }

    /// Brings the panes in line with the state and with one another. Runs before keys and frames.
    pub fn reconcile(&mut self) {
        let editor = self.overlays.iter().find_map(|overlay| match overlay {
            Overlay::Editor(editor) => Some(editor),
            _ => None,
        });
        let is_commenting = editor.is_some_and(|it| matches!(it.subject(), Subject::Comment(_)));
        if std::mem::replace(&mut self.is_holding, is_commenting) != is_commenting {
            self.effects.push(Effect::Send(Request::Hold(is_commenting).into()));
        }
        let editor_height = editor.map_or(0, |editor| editor.height(self.screen));
        let findings = !self.findings.is_empty()
            || self.run.banner().is_some()
            || self.commits.shown().is_some()
            || self.pull.is_open();
        self.areas = self
            .panes
            .arrange(self.screen, Needs { split: self.look.split, findings, editor_height });
        let diff_area = self.areas.inner(Pane::Diff);
        (self.look.width, self.look.brief_cards) =
            (diff_area.width, self.areas.shows(Pane::Findings));
        self.look.is_pull = self.pull.is_open();
        self.diff.resize(self.look.clone(), diff_area.height);
        if std::mem::take(&mut self.notes_changed) {
            self.findings.relist();
            self.pull.recount(&self.findings);
            let drafts = self
                .drafts
                .all()
                .filter(|draft| editor.is_none_or(|editor| *editor.subject() != draft.subject));
            let threads = self.findings.listed().iter().cloned().map(Note::Thread);
            self.diff.set_notes(by_file(
                &self.diff.document().diff,
                threads.chain(drafts.cloned().map(Note::Draft)),
            ));
        }
        self.findings.resize(view::findings_list_area(self), &self.look);
        talk::resize(self);
        if self.look.only_new {
            self.files.rebuild(self.diff.document());
        }
        self.files.resize(self.areas.inner(Pane::Files));
        if let Some(file) = self.diff.file().filter(|_| self.panes.focus() != Pane::Files) {
            self.files.follow(file);
        }
        for overlay in &mut self.overlays {
            match overlay {
                Overlay::Picker(picker) => picker.resize(self.screen),
                Overlay::Dialog(dialog) => {
                    dialog.resize(self.areas.above_footer(), &self.look.theme)
                }
                Overlay::Plans => {
                    self.plans.pane.resize(self.areas.between_bars(), &self.look.theme)
                }
                Overlay::Runs => self.runs.resize(self.areas.between_bars(), &self.look.theme),
                Overlay::Stats => self.stats.pane.resize(self.areas.between_bars()),
                Overlay::Editor(_) | Overlay::Form(_) | Overlay::Inquiry(_) => {}
            }
        }
    }

    /// Whether the screen shows a time that is counting up.
    pub fn has_clock(&self) -> bool {
        self.shows_runs() && self.runs.selected().is_some_and(|run| !run.state.has_ended())
    }

    /// Whether the keys that follow `request` wait for its result. They never wait for a model or
    /// the network, nor for what changes nothing on the screen.
    pub fn is_awaited(&self, request: &Request) -> bool {
        let is_local =
            |id: &ThreadId| self.findings.get(*id).is_none_or(|it| it.thread.posted.is_none());
        match request {
            Request::Review(_)
            | Request::Start(_)
            | Request::Rerun(..)
            | Request::CancelRun(_)
            | Request::Cancel
            | Request::Watch(_)
            | Request::Hold(_)
            | Request::SaveDraft(_)
            | Request::DiscardDraft(_)
            | Request::Mark { .. }
            | Request::ListAgents
            | Request::Talk(TalkRequest::Ask(_))
            | Request::Pull(_) => false,
            Request::Open(target) => !matches!(target.scope, Scope::Pull(_)),
            Request::Reload => !self.pull.is_open(),
            Request::Decide { threads, .. } => threads.iter().all(is_local),
            Request::Delete(id)
            | Request::DeleteReply(id, _)
            | Request::Submit(Draft {
                subject: Subject::Edit(id) | Subject::EditReply(id, _),
                ..
            }) => is_local(id),
            _ => true,
        }
    }

    fn shows_runs(&self) -> bool {
        self.overlays.iter().any(|overlay| matches!(overlay, Overlay::Runs))
    }

    fn context(&self) -> Context {
        self.overlays.last().map_or(Context::Main, Overlay::context)
    }

    fn ask_for(&mut self, errand: Errand) {
        self.effects.push(Effect::Errand(errand));
    }

    /// The thread that a key would act on: under the diff's cursor, else highlighted in its pane.
    fn current_thread(&self) -> Option<&Rc<Placed>> {
        if self.panes.focus() == Pane::Talk {
            return self.findings.get(self.talk.topic()?.thread()?);
        }
        let under_cursor = self.diff.thread().filter(|_| self.panes.focus() == Pane::Diff);
        let highlighted = || self.findings.selected().filter(|_| self.areas.shows(Pane::Findings));
        under_cursor.and_then(|id| self.findings.get(id)).or_else(highlighted)
    }
}

impl Notice {
    /// Errors are written to follow `error: `, and here they stand alone. A path keeps its case.
    fn new(mut text: String, is_error: bool) -> Self {
        let starts_with_word = text
            .split(' ')
            .next()
            .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        if let Some(first) = text.get_mut(..1).filter(|_| starts_with_word) {
            first.make_ascii_uppercase();
        }
        Self { text, is_error }
    }
}

fn by_file(diff: &Diff, notes: impl Iterator<Item = Note>) -> HashMap<usize, Vec<Note>> {
    let mut files: HashMap<usize, Vec<Note>> = HashMap::new();
    for note in notes {
        if let Some(file) = note.anchor().and_then(|anchor| diff.position(&anchor.path)) {
            files.entry(file).or_default().push(note);
        }
    }
    files
}
