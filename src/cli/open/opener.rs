//! Finds the pane of this working tree or has one made, and gives it its order.

use std::{
    fs::File,
    io::{self, BufReader, ErrorKind, IsTerminal},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::{
    multiplexer::Multiplexer,
    pane::{Order, Report, receive, send},
};
use crate::{
    cli::{Failure, output},
    command::open::Args,
    config::{Env, create_private_dir},
    git::Repo,
    model::{Scope, Target},
    tui::{self, Launch},
};

/// How long a multiplexer gets to start the pane.
const PATIENCE: Duration = Duration::from_secs(20);
const BETWEEN_TRIES: Duration = Duration::from_millis(10);

/// Shows `target`, and with `--wait` returns once the user has quit. Returns false if there is
/// nowhere to show it.
pub fn show(env: &Env, mut target: Target, is_named: bool, args: &Args) -> Result<bool, Failure> {
    let multiplexer = Multiplexer::around(env);
    if multiplexer.is_none() && !args.wait {
        return Ok(false);
    } else if multiplexer.is_none() && io::stdout().is_terminal() {
        tui::run(env.clone(), Launch { target, ..Launch::default() })?;
        return Ok(true);
    }
    if let Scope::PatchFile(file) = &mut target.scope {
        *file = env.cwd.join(&file);
    }
    let root = Repo::discover(env).map_or_else(|_| env.cwd.clone(), |repo| repo.root().to_owned());
    let name = format!("revdeck: {}", root.file_name().unwrap_or_default().display());
    // Paths are relative to the folder that a cockpit started in, so only that one can show them.
    let folder = if target.paths.is_empty() { &root } else { &env.cwd };
    let socket = socket_of(env, multiplexer, folder)?;
    let program = std::env::current_exe()?;
    let command = [&program, Path::new("open"), Path::new("--pane"), &socket];
    let command = command.map(|word| word.to_string_lossy().into_owned());

    // Two at once must not make two panes.
    let turn = File::create(socket.with_extension("lock"))?;
    turn.lock()?;
    let (stream, is_new) = match (UnixStream::connect(&socket), multiplexer) {
        (Ok(stream), _) => (stream, false),
        (Err(error), _) if error.kind() == ErrorKind::InvalidInput => {
            let why = format!("{} is too long for a socket", socket.display());
            return Err(Failure::new(format!("{why}; choose a shorter REVDECK_DATA_DIR")));
        }
        (Err(_), Some(multiplexer)) => {
            let layout = socket.with_extension("kdl");
            multiplexer.start(env, &name, &command, args.tab, &layout)?;
            (await_pane(&socket, Some(PATIENCE))?, true)
        }
        (Err(_), None) => {
            turn.unlock()?;
            output::note("This is not tmux, zellij or screen. Run this in another terminal:");
            output::note(&shell_words::join(&command));
            (await_pane(&socket, None)?, true)
        }
    };
    drop(turn);

    let vars = env.vars().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    send(
        &stream,
        &Order {
            target,
            insists: is_named || args.wait,
            waits: args.wait,
            cwd: env.cwd.clone(),
            vars,
        },
    )?;
    let mut reports = BufReader::new(&stream);
    let pane = match receive(&mut reports) {
        Some(Report::Open(vars)) => Env::new(env.cwd.clone(), vars),
        Some(Report::Failed(why)) => return Err(Failure::new(why)),
        None => return Err(Failure::new("the pane closed before the cockpit had opened")),
    };
    if let Some(multiplexer) = multiplexer.filter(|it| !(is_new && it.focuses_new_panes()))
        && let Err(failure) = multiplexer.focus(env, &pane, &name)
    {
        output::note(&format!("warning: {failure}"));
    }
    let deed = if is_new { "Opened" } else { "Reused" };
    let sequel = if args.wait { "; waiting until the user quits it" } else { "" };
    output::note(&format!("{deed} \"{name}\"{sequel}"));
    while args.wait
        && let Some(report) = receive(&mut reports)
    {
        if let Report::Failed(why) = report {
            output::note(&format!("warning: {why}"));
        }
    }
    Ok(true)
}

/// One for each folder in each session, where only this user can reach it.
fn socket_of(
    env: &Env,
    multiplexer: Option<Multiplexer>,
    folder: &Path,
) -> Result<PathBuf, Failure> {
    let dir = env.data_dir().ok_or(Failure::new("set HOME or REVDECK_DATA_DIR"))?.join("panes");
    create_private_dir(&dir)
        .map_err(|error| Failure::new(format!("cannot create {}: {error}", dir.display())))?;
    let session = multiplexer.and_then(|it| it.session(env)).unwrap_or_default();
    let hash = blake3::hash(format!("{session}\0{}", folder.display()).as_bytes());
    Ok(dir.join(&hash.to_hex()[..12]))
}

fn await_pane(socket: &Path, patience: Option<Duration>) -> Result<UnixStream, Failure> {
    let started = Instant::now();
    while patience.is_none_or(|patience| started.elapsed() < patience) {
        match UnixStream::connect(socket) {
            Ok(stream) => return Ok(stream),
            Err(_) if started.elapsed() < PATIENCE => thread::sleep(BETWEEN_TRIES),
            Err(_) => thread::sleep(BETWEEN_TRIES * 20),
        }
    }
    Err(Failure::new("the pane did not start; check that a terminal is attached to the session"))
}
