//! The cockpit.

mod app;
mod browser;
mod card;
mod cockpit;
mod custom;
mod diff;
mod files;
mod findings;
mod frame;
mod layout;
mod overlay;
mod plans;
mod pull;
mod replies;
mod runs;
mod stats;
mod system;
mod talk;
mod text;
mod viewport;
mod work;

use std::{
    io::{self, IsTerminal, Write},
    sync::mpsc::Sender,
    time::Duration,
};

pub use app::Errand;
pub use cockpit::{Cockpit, Message};
pub use custom::{Hue, Key, Keymap, Theme};
pub use system::Terminal;
use system::{clipboard, editor, input::Reader};

use crate::{
    config::{ConfigError, Env},
    model::{ReviewOptions, Scope, Target},
};

/// How the cockpit starts.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub target: Target,
    /// Start a review at once.
    pub review: Option<ReviewOptions>,
    pub theme: Option<String>,
    pub keymap: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the cockpit needs a terminal; use `revdeck review` or `revdeck show-changes` in scripts"
    )]
    NoTerminal,
    #[error("{0}")]
    Open(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot use the terminal: {0}")]
    Terminal(io::Error),
    #[error("what you typed could not be saved; copy it from here{0}")]
    Unsaved(String),
    #[error("publishing was cut short; publish again to send what the forge lacks")]
    Unpublished,
}

/// Runs the cockpit on the process's terminal until the user quits.
pub fn run(env: Env, launch: Launch) -> Result<(), Error> {
    run_beside(env, launch, drop)
}

/// As [`run`]. Once the target is open, `link` gets a way to reach the cockpit.
pub fn run_beside(
    env: Env,
    launch: Launch,
    link: impl FnOnce(Sender<Message>),
) -> Result<(), Error> {
    if !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    system::memory::keep_small();
    // Fetching can take a while, and nothing else is on the screen yet.
    let news = matches!(launch.target.scope, Scope::Pull(_)).then_some("Opening the pull request…");
    let mut cockpit = saying(news, || Cockpit::open(env.clone(), launch, system::size()))?;
    link(cockpit.sender());
    let driven = drive(&mut cockpit, &env).map_err(Error::Terminal);
    let news = (!cockpit.publishing().is_empty()).then_some("Publishing the rest…");
    saying(news, || cockpit.close()).and(driven)
}

/// Shows `news` on the user's own screen for as long as `work` takes.
fn saying<T>(news: Option<&str>, work: impl FnOnce() -> T) -> T {
    let Some(news) = news.filter(|_| io::stderr().is_terminal()) else { return work() };
    let _ = io::stderr().write_all(news.as_bytes());
    let result = work();
    let _ = io::stderr().write_all(b"\r\x1b[K");
    result
}

fn drive(cockpit: &mut Cockpit, env: &Env) -> io::Result<()> {
    let mut terminal = Terminal::take(cockpit.wants_mouse())?;
    let mut reader = Reader::start(cockpit.sender())?;
    // A multiplexer gives a new pane its size while the program in it is starting.
    cockpit.resize(system::size());
    loop {
        if cockpit.update(jiff::Timestamp::now()) {
            terminal.draw(cockpit.size(), |buffer| cockpit.draw(buffer))?;
        }
        if let Some(errand) = cockpit.next_errand() {
            match errand {
                Errand::Quit => return Ok(()),
                Errand::Redraw => terminal.forget(),
                Errand::Suspend => terminal.suspend()?,
                Errand::Copy(text) => cockpit.report(clipboard::copy(&text, env)),
                Errand::EditFile { path, line } => {
                    terminal
                        .lend(|| editor::edit_file(&path, line, env))?
                        .unwrap_or_else(|why| cockpit.report(Err(why)));
                }
                Errand::EditText(text) => {
                    let (saved, outcome) = terminal.lend(|| editor::edit_text(&text, env))?;
                    saved.inspect(|text| cockpit.replace_text(text));
                    outcome.unwrap_or_else(|why| cockpit.report(Err(why)));
                }
            }
            cockpit.resize(system::size());
            continue;
        }
        reader.resume(cockpit.batches_handled());
        cockpit.wait(Duration::MAX);
    }
}
