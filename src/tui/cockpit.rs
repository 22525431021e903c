//! The cockpit without a terminal: input and engine events in, frames out.

use std::{
    collections::{HashMap, VecDeque},
    sync::mpsc::{Receiver, Sender, channel},
    time::{Duration, Instant},
};

use crossterm::event::Event as Input;
use jiff::Timestamp;
use ratatui::{buffer::Buffer, layout::Rect};

use super::{
    Error, Launch,
    app::{self, App, Effect, Errand},
    custom::{Keymap, Theme},
    work::{Job, Product, Workers},
};
use crate::{
    command,
    config::{Env, Ui},
    engine::Engine,
    model::{
        Event, Outcome, PullEvent, PullName, PullRequest, Request, ReviewOptions, Scope, Ticket,
        talk::TalkRequest,
    },
};

/// How long a frame waits for its text and colours, so that it is drawn once and whole.
const FRAME_PATIENCE: Duration = Duration::from_millis(11);
const FIRST_FRAME_PATIENCE: Duration = Duration::from_millis(250);
/// How long the first frame waits for the threads, which may be thousands in files far from it.
const FIRST_THREADS_PATIENCE: Duration = Duration::from_millis(30);
/// How long typed-ahead keys wait for the result of the key before them.
const KEY_PATIENCE: Duration = Duration::from_millis(500);
/// How often a running time is drawn again.
const CLOCK_TICK: Duration = Duration::from_secs(1);

pub struct Cockpit {
    app: App,
    env: Env,
    engine: Engine,
    workers: Workers,
    inbox: Receiver<Message>,
    sender: Sender<Message>,
    /// Each with whether keys wait for it.
    unfinished: HashMap<Ticket, (Request, bool)>,
    typed_ahead: VecDeque<Input>,
    batches_received: u64,
    /// When the oldest key in `typed_ahead` stops waiting.
    key_deadline: Option<Instant>,
    errands: VecDeque<Errand>,
    /// Sent after the first frame, which they would only slow down.
    after_first_frame: Option<Vec<Request>>,
    /// Whether the screen may differ from the last frame.
    is_dirty: bool,
    wants_mouse: bool,
}

pub enum Message {
    Input(Vec<Input>),
    Engine(Event),
    Worker(Product),
    /// From outside the cockpit, as if a key had sent it.
    Request(Box<Request>),
    /// The terminal has gone, or the process has been told to end.
    Hangup,
}

impl Cockpit {
    /// Returns when the target is open, so that a mistake is reported before any screen is drawn.
    pub fn open(env: Env, launch: Launch, size: Rect) -> Result<Self, Error> {
        let (sender, inbox) = channel();
        let (for_engine, for_workers) = (sender.clone(), sender.clone());
        let engine =
            Engine::attended(env.clone(), move |event| _ = for_engine.send(Message::Engine(event)));
        let may_pick = launch.target.scope == Scope::Pull(PullName::Current);
        engine.send(Request::Open(launch.target));
        let mut workers =
            Workers::new(move |product| _ = for_workers.send(Message::Worker(product)));
        workers.want_first(vec![Job::Prepare]);
        let ui = Ui::load(&env)?;
        let theme = Theme::load(&env, launch.theme.or(ui.theme.clone()).as_deref())?;
        let keymap = Keymap::load(&env, launch.keymap.or(ui.keymap.clone()).as_deref())?;

        let (mut early, mut refusal) = (Vec::new(), None);
        let mut app = loop {
            match inbox.recv() {
                Ok(Message::Engine(Event::Opened { diff, root })) => {
                    break App::new(diff, root, &ui, theme, keymap);
                }
                // With no pull request for this branch, `--pr` offers the open ones.
                Ok(Message::Engine(Event::Done { outcome: Outcome::Failed(why), .. }))
                    if may_pick && refusal.is_none() =>
                {
                    refusal = Some(why);
                    engine.send(Request::Open(Scope::Uncommitted.into()));
                }
                Ok(Message::Engine(Event::Done { outcome: Outcome::Failed(why), .. })) => {
                    return Err(Error::Open(refusal.unwrap_or(why)));
                }
                // It will be over by the time there is a screen.
                Ok(Message::Engine(Event::Pull(PullEvent::Fetching(_)))) => {}
                Ok(Message::Engine(event)) => early.push(event),
                _ => {}
            }
        };
        early.into_iter().for_each(|event| app::receive(&mut app, event));
        app.set_screen(size);
        app.send(Request::LoadReview);
        let review = launch.review.filter(|_| refusal.is_none()).map(ReviewOptions::attended);
        if let Some(why) = refusal {
            app::pick_pull(&mut app);
            app.complain(why);
        }
        let later = [Request::Talk(TalkRequest::Load), Request::Watch(ui.watch)]
            .into_iter()
            .chain(review.map(Request::Review));
        Ok(Self {
            app,
            env,
            engine,
            workers,
            inbox,
            sender,
            unfinished: HashMap::new(),
            typed_ahead: VecDeque::new(),
            batches_received: 0,
            key_deadline: None,
            errands: VecDeque::new(),
            after_first_frame: Some(later.collect()),
            is_dirty: true,
            wants_mouse: ui.mouse,
        })
    }

    pub fn sender(&self) -> Sender<Message> {
        self.sender.clone()
    }

    /// Takes in what has arrived, and waits a moment for what the screen still lacks.
    /// Returns whether there is anything new to draw.
    pub fn update(&mut self, now: Timestamp) -> bool {
        let [deadline, for_threads] = match self.after_first_frame {
            Some(_) => [FIRST_FRAME_PATIENCE, FIRST_THREADS_PATIENCE],
            None => [FRAME_PATIENCE; 2],
        }
        .map(|patience| Instant::now() + patience);
        self.app.set_time(now);
        loop {
            while Instant::now() < deadline
                && let Ok(message) = self.inbox.try_recv()
            {
                self.receive(message);
            }
            self.feed_keys();
            let missing = self.app.diff.urgent_jobs();
            let is_whole = missing.is_empty() && !self.is_busy();
            self.is_dirty |= !missing.is_empty();
            if is_whole || !self.errands.is_empty() {
                return std::mem::take(&mut self.is_dirty);
            }
            let until = if missing.is_empty() { for_threads } else { deadline };
            self.workers.want_first(missing);
            match until
                .checked_duration_since(Instant::now())
                .map(|left| self.inbox.recv_timeout(left))
            {
                Some(Ok(message)) => self.receive(message),
                _ => return self.is_dirty,
            }
        }
    }

    pub fn draw(&self, buffer: &mut Buffer) {
        app::draw(&self.app, buffer);
    }

    /// Starts the work that can wait until the frame is out, then sleeps until something happens
    /// or `limit` passes.
    pub fn wait(&mut self, limit: Duration) {
        self.after_first_frame
            .take()
            .into_iter()
            .flatten()
            .for_each(|request| self.app.send(request));
        self.carry_out_effects();
        self.workers.want(self.app.diff.all_jobs());
        let limit = if self.app.has_clock() { limit.min(CLOCK_TICK) } else { limit };
        self.is_dirty |= self.app.has_clock();
        let for_keys =
            self.key_deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let limit = if self.errands.is_empty() && !self.can_take_key() {
            for_keys.unwrap_or(limit)
        } else {
            Duration::ZERO
        };
        if let Ok(message) = self.inbox.recv_timeout(limit) {
            self.receive(message);
        }
    }

    /// Whether every key so far has been handled, and the screen shows all that came of it.
    pub fn is_settled(&self) -> bool {
        !self.has_typed_ahead() && !self.is_busy() && self.app.diff.urgent_jobs().is_empty()
    }

    /// How many [`Message::Input`]s have been handled, errands included.
    pub fn batches_handled(&self) -> u64 {
        self.batches_received
            - u64::from(self.has_typed_ahead() || !self.errands.is_empty())
                .min(self.batches_received)
    }

    pub fn size(&self) -> Rect {
        self.app.screen()
    }

    pub fn wants_mouse(&self) -> bool {
        self.wants_mouse
    }

    pub fn next_errand(&mut self) -> Option<Errand> {
        self.errands.pop_front()
    }

    /// Tells the user how an errand went.
    pub fn report(&mut self, result: Result<String, String>) {
        match result {
            Ok(news) => self.app.say(news),
            Err(why) => self.app.complain(why),
        }
        self.is_dirty = true;
    }

    pub fn replace_text(&mut self, text: &str) {
        app::replace_text(&mut self.app, text);
        self.is_dirty = true;
    }

    /// The requests that are on their way to the forge.
    pub(super) fn publishing(&self) -> Vec<Ticket> {
        let sent = self.unfinished.iter();
        let sent =
            sent.filter(|(_, it)| matches!(it.0, Request::Pull(PullRequest::Publish { .. })));
        sent.map(|(ticket, _)| *ticket).collect()
    }

    /// Fails with what would be lost unseen: text that could not be saved, or the rest of a review.
    pub fn close(self) -> Result<(), Error> {
        let text = app::unsaved_text(&self.app);
        let mut publishing = self.publishing();
        // This waits a little for what it is doing.
        drop(self.engine);
        for message in self.inbox.try_iter() {
            if let Message::Engine(Event::Done { ticket, outcome: Outcome::Finished(_) }) = message
            {
                publishing.retain(|it| *it != ticket);
            }
        }
        match (text.is_empty(), publishing.is_empty()) {
            (false, _) => Err(Error::Unsaved(text)),
            (true, false) => Err(Error::Unpublished),
            (true, true) => Ok(()),
        }
    }

    /// Also asks for a new frame when the size is as it was.
    pub fn resize(&mut self, size: Rect) {
        self.app.set_screen(size);
        self.is_dirty = true;
    }

    fn receive(&mut self, message: Message) {
        // What was read or coloured ahead of the screen changes nothing on it.
        self.is_dirty |= match &message {
            Message::Worker(Product::Painted(painted)) => painted.job.thorough,
            Message::Worker(Product::Loaded { .. }) => false,
            _ => true,
        };
        match message {
            Message::Input(inputs) => {
                self.typed_ahead.extend(inputs);
                self.batches_received += 1;
            }
            Message::Engine(Event::Done { ticket, outcome }) => {
                if let Some((request, _)) = self.unfinished.remove(&ticket) {
                    app::finish(&mut self.app, request, outcome);
                }
            }
            // They would undo the marks that the store has yet to hear of.
            Message::Engine(Event::Marks(_))
                if self
                    .unfinished
                    .values()
                    .any(|(sent, _)| matches!(sent, Request::Mark { .. })) => {}
            Message::Engine(event) => app::receive(&mut self.app, event),
            Message::Worker(product) => app::receive_product(&mut self.app, product),
            Message::Request(request) => self.app.send(*request),
            Message::Hangup => self.errands.push_front(Errand::Quit),
        }
    }

    /// Handles keys in order, each on the screen that the one before it made.
    fn feed_keys(&mut self) {
        self.carry_out_effects();
        while self.can_take_key()
            && let Some(input) = self.typed_ahead.pop_front()
        {
            app::handle(&mut self.app, input);
            self.carry_out_effects();
            self.is_dirty = true;
        }
        let deadline = || self.key_deadline.unwrap_or_else(|| Instant::now() + KEY_PATIENCE);
        self.key_deadline = self.has_typed_ahead().then(deadline);
    }

    fn has_typed_ahead(&self) -> bool {
        !self.typed_ahead.is_empty()
    }

    fn can_take_key(&self) -> bool {
        let is_overdue = self.key_deadline.is_some_and(|deadline| Instant::now() >= deadline);
        self.has_typed_ahead()
            && self.errands.is_empty()
            && (is_overdue || !(self.is_busy() || self.app.diff.is_reading()))
    }

    /// Whether something that the user asked for is about to change the screen.
    fn is_busy(&self) -> bool {
        self.unfinished.values().any(|(_, is_awaited)| *is_awaited) || self.app.diff.is_searching()
    }

    fn carry_out_effects(&mut self) {
        for effect in self.app.take_effects() {
            if let Err(why) = self.carry_out(effect) {
                self.app.complain(why);
            }
        }
        self.app.reconcile();
    }

    fn carry_out(&mut self, effect: Effect) -> Result<(), String> {
        match effect {
            Effect::Send(request) => {
                let request = *request;
                let is_awaited = self.app.is_awaited(&request);
                self.unfinished.insert(self.engine.send(request.clone()), (request, is_awaited));
            }
            Effect::OpenTarget(text) => {
                let words = shell_words::split(&text).map_err(|error| error.to_string())?;
                self.app.send(Request::Open(command::target(&words, &self.env)?));
                self.carry_out_effects();
            }
            Effect::LoadTheme(name) => self
                .app
                .set_theme(Theme::load(&self.env, Some(&name)).map_err(|error| error.to_string())?),
            Effect::ListThemes => app::pick_theme(&mut self.app, Theme::names(&self.env)),
            Effect::Errand(errand) => self.errands.push_back(errand),
        }
        Ok(())
    }
}
