//! The process in the pane. It is told over a socket what to show, so that no key, path or patch
//! passes through a multiplexer's command line, and it keeps each connection until it ends.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, mpsc::Sender},
    thread,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    cli::Failure,
    config::Env,
    model::{Event, Locked, Request, Target},
    tui::{self, Launch, Message},
};

/// The variables that describe a terminal. All others are those of whoever opened the pane.
const OF_THE_TERMINAL: [&str; 10] = [
    "TERM",
    "COLORTERM",
    "COLORFGBG",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "TMUX_PANE",
    "ZELLIJ_PANE_ID",
    "WINDOW",
    "GIT_EDITOR",
];

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub target: Target,
    /// Whether a cockpit that is already open turns to `target`.
    pub insists: bool,
    /// Whether the opener wants the comments when the user quits.
    pub waits: bool,
    pub cwd: PathBuf,
    pub vars: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// With the variables by which a multiplexer knows the pane.
    Open(Vec<(String, String)>),
    Failed(String),
}

pub fn serve(own: &Env, socket: &Path) -> Result<(), Failure> {
    if UnixStream::connect(socket).is_ok() {
        return Err(Failure::new("that cockpit is already open"));
    }
    // One that was killed has left its socket behind.
    let _ = fs::remove_file(socket);
    let listener = UnixListener::bind(socket)
        .map_err(|error| Failure::new(format!("cannot use {}: {error}", socket.display())))?;
    let (first, order) = next_order(&listener)?;
    let is_terminals = |name: &str| OF_THE_TERMINAL.contains(&name);
    let ours = own.vars().filter(|(name, _)| is_terminals(name));
    let ours = Vec::from_iter(ours.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let theirs = order.vars.into_iter().filter(|(name, _)| !is_terminals(name));
    // A pane that is split from this one starts in the same folder.
    let _ = std::env::set_current_dir(&order.cwd);
    let env = Env::new(order.cwd, theirs.chain(ours.clone()));
    let waiting = Arc::new(Mutex::new(vec![first]));
    let tell_all = |report: &Report| {
        let streams = waiting.locked();
        streams.iter().for_each(|stream| drop(send(stream, report)));
    };
    let launch = Launch { target: order.target, ..Launch::default() };
    let ended = tui::run_beside(env, launch, |cockpit| {
        greet(&cockpit, order.waits);
        tell_all(&Report::Open(ours.clone()));
        let waiting = waiting.clone();
        thread::spawn(move || take_orders(&listener, &cockpit, &Report::Open(ours), &waiting));
    });
    let _ = fs::remove_file(socket);
    if let Err(error) = &ended {
        tell_all(&Report::Failed(error.to_string()));
    }
    Ok(ended?)
}

pub fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// None once the other side has gone.
pub fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> Option<T> {
    serde_json::from_str(&stream.lines().next()?.ok()?).ok()
}

fn next_order(listener: &UnixListener) -> io::Result<(UnixStream, Order)> {
    loop {
        let (stream, _) = listener.accept()?;
        if let Some(order) = receive(&mut BufReader::new(&stream)) {
            return Ok((stream, order));
        }
    }
}

fn greet(cockpit: &Sender<Message>, is_awaited: bool) {
    if is_awaited {
        let notice = Event::Notice("Your comments are handed over when you quit".to_owned());
        let _ = cockpit.send(Message::Engine(notice));
    }
}

fn take_orders(
    listener: &UnixListener,
    cockpit: &Sender<Message>,
    report: &Report,
    waiting: &Mutex<Vec<UnixStream>>,
) {
    while let Ok((stream, order)) = next_order(listener) {
        if order.insists {
            let _ = cockpit.send(Message::Request(Box::new(Request::Open(order.target))));
        }
        greet(cockpit, order.waits);
        let _ = send(&stream, report);
        let mut streams = waiting.locked();
        // A cockpit may stay open for days, and must not collect the openers that have left.
        streams.retain(|earlier| send(earlier, report).is_ok());
        streams.push(stream);
    }
}
