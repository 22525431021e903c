//! The engine, asked one thing at a time.

use std::{
    collections::HashMap,
    io::{self, IsTerminal},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::{Failure, backlog::Backlog, output};
use crate::{
    command::comments::Location,
    config::{Env, is_secret_variable, plain_text},
    engine::{Engine, read_input},
    model::{
        Anchor, Consent, Diff, Event, FileChange, Outcome, Placed, PullEvent, PullRequest,
        Question, RepoPath, Request, Revision, Scope, Side, Target, ThreadId, secrets::Masker,
    },
    report::counted,
};

pub struct Client {
    /// Every thread that the engine has sent, as it last sent it.
    pub threads: HashMap<ThreadId, Placed>,
    engine: Arc<Engine>,
    events: Arc<Backlog>,
}

/// A change that is open.
pub struct Opened {
    pub diff: Arc<Diff>,
    /// The working directory, from the top of the working tree.
    prefix: PathBuf,
    root: Option<PathBuf>,
}

impl Client {
    pub fn start(env: &Env) -> Self {
        let events = Arc::new(Backlog::default());
        let sink = events.clone();
        let engine = Engine::start(env.clone(), move |event| sink.push(Some(event)));
        Self { threads: HashMap::new(), engine: engine.into(), events }
    }

    /// For a command that sends nothing to a forge, and so can do without one.
    pub fn reading(env: &Env) -> Self {
        let client = Self::start(env);
        client.engine.send(Request::Pull(PullRequest::AllowOffline));
        client
    }

    pub fn open(&mut self, env: &Env, target: Target) -> Result<Opened, Failure> {
        let (diff, root) = self.fetch(Request::Open(target), |event| match event {
            Event::Opened { diff, root } => Some((diff, root)),
            _ => None,
        })?;
        let prefix = root.as_ref().and_then(|root| env.cwd.strip_prefix(root).ok());
        Ok(Opened { diff, prefix: prefix.unwrap_or(Path::new("")).to_owned(), root })
    }

    /// Sends a request and waits for it. Returns the engine's line for the user, if it has one.
    pub fn ask(&mut self, request: Request) -> Result<Option<String>, Failure> {
        self.follow(request, note_notice)
    }

    /// Sends a request, and returns the last of its events that `pick` takes.
    pub fn fetch<T>(
        &mut self,
        request: Request,
        pick: fn(Event) -> Option<T>,
    ) -> Result<T, Failure> {
        let mut picked = None;
        self.follow(request, |event| match event {
            Event::Notice(_) => note_notice(event),
            Event::Pull(PullEvent::Fetching(line)) if io::stderr().is_terminal() => {
                output::note(&line)
            }
            event => picked = pick(event).or(picked.take()),
        })?;
        picked.ok_or_else(|| Failure::new("the engine gave no answer"))
    }

    /// As [`Self::ask`], showing each event to `watch`.
    pub fn follow(
        &mut self,
        request: Request,
        mut watch: impl FnMut(Event),
    ) -> Result<Option<String>, Failure> {
        let ours = self.engine.send(request);
        loop {
            let Some(event) = self.events.pop() else {
                self.engine.send(Request::Cancel);
                continue;
            };
            match &event {
                Event::Done { ticket, outcome } if *ticket == ours => {
                    return match outcome.clone() {
                        Outcome::Finished(line) => Ok(line),
                        Outcome::Cancelled => Ok(None),
                        Outcome::Failed(message) => Err(Failure::new(message)),
                    };
                }
                Event::Threads(all) => {
                    self.threads = all.iter().map(|it| (it.thread.id, it.clone())).collect();
                }
                Event::Thread(it) => drop(self.threads.insert(it.thread.id, Placed::clone(it))),
                Event::Question(Question { id, about: Consent::Choice(inquiry), .. }) => {
                    // On a thread, so that an interrupt ends the run without waiting for a line.
                    let (engine, id, inquiry) =
                        (Arc::downgrade(&self.engine), *id, inquiry.clone());
                    std::thread::spawn(move || {
                        let answer = Request::Answer(id, super::inquiry::answer(&inquiry));
                        engine.upgrade().map(|engine| engine.send(answer))
                    });
                }
                _ => {}
            }
            watch(event);
        }
    }

    /// Makes Ctrl-C, a hangup or a request to terminate cancel the review or the run, and a second
    /// one end the process.
    pub fn cancel_on_interrupt(&self) -> Result<(), Failure> {
        #[cfg(unix)]
        {
            use signal_hook::{
                consts::{SIGHUP, SIGINT, SIGTERM},
                iterator::Signals,
                low_level::emulate_default_handler,
            };
            let mut signals = Signals::new([SIGINT, SIGTERM])?;
            let (engine, events) = (Arc::downgrade(&self.engine), self.events.clone());
            // SAFETY: ignoring a signal runs no code. Under `nohup` it was ignored, and stays so.
            if unsafe { libc::signal(SIGHUP, libc::SIG_IGN) } != libc::SIG_IGN {
                signals.add_signal(SIGHUP)?;
            }
            std::thread::spawn(move || {
                signals.forever().next();
                // At once, since showing events may be stuck on a full pipe; and in its turn, for a
                // request that is not sent yet.
                let _ = engine.upgrade().map(|engine| engine.send(Request::Cancel));
                events.push(None);
                // `timeout` and job runners signal the process and then its group, and mean it once.
                std::thread::sleep(std::time::Duration::from_millis(100));
                signals.pending().for_each(drop);
                let _ = signals.forever().next().map(emulate_default_handler);
            });
        }
        #[cfg(windows)]
        {
            let (engine, events) = (Arc::downgrade(&self.engine), self.events.clone());
            let runtime = crate::net::runtime()?;
            let mut presses = runtime.block_on(async { tokio::signal::windows::ctrl_c() })?;
            std::thread::spawn(move || {
                runtime.block_on(presses.recv());
                // With nobody listening, the next one ends the process.
                drop(presses);
                let _ = engine.upgrade().map(|engine| engine.send(Request::Cancel));
                events.push(None);
            });
        }
        Ok(())
    }
}

impl Opened {
    /// A mistyped path must not pass for one with nothing to review.
    pub fn check_paths(&self, env: &Env) -> Result<(), Failure> {
        let Target { scope, paths, .. } = &self.diff.target;
        let is_local = !matches!(scope, Scope::Pull(_)) && self.diff.new != Revision::Patch;
        let is_missing = |path: &&String| {
            !path.contains(['*', '?', '[', ':']) && env.cwd.join(path).symlink_metadata().is_err()
        };
        match paths.iter().find(is_missing).filter(|_| is_local && self.diff.files.is_empty()) {
            Some(path) => Err(Failure::new(format!("there is no {path} here; check the path"))),
            None => Ok(()),
        }
    }

    /// What a typed path may mean, likeliest first: from the working directory, as in git, or
    /// from the top, as revdeck prints it.
    pub fn meanings(&self, typed: &str) -> Vec<RepoPath> {
        let typed = Path::new(typed);
        let inside = self.root.as_ref().and_then(|root| typed.strip_prefix(root).ok());
        let paths =
            inside.map_or([self.prefix.join(typed), typed.into()], |it| [it; 2].map(Into::into));
        paths.iter().filter_map(|path| normal(path)).collect()
    }

    pub fn anchor(&self, location: &Location, side: Side) -> Result<Anchor, Failure> {
        if location.path == "." && location.lines.is_none() {
            return Ok(Anchor::whole());
        }
        let file = self.file(&location.path)?;
        let path = file.path.clone();
        Ok(match location.lines {
            None => Anchor::file(path),
            Some(lines) => {
                let loaded = self.diff.load(file);
                let Some(diff) = loaded.text() else {
                    let why = loaded.placeholder().unwrap_or_default();
                    return Err(Failure::new(format!(
                        "{path} has no lines ({why}); leave out :LINE"
                    )));
                };
                let side = if file.new.is_none() { Side::Old } else { side };
                let text = diff.text(side);
                Anchor::lines(path.clone(), side, lines, text).ok_or_else(|| {
                    Failure::new(match text.line_count() {
                        count if count < lines.end => {
                            format!("{path} has only {}", counted(count as usize, "line"))
                        }
                        _ => format!("the patch does not show {path}:{lines}"),
                    })
                })?
            }
        })
    }

    /// The file of the diff at a typed path.
    pub fn file(&self, typed: &str) -> Result<&FileChange, Failure> {
        self.meanings(typed).iter().find_map(|path| self.diff.file(path)).ok_or_else(|| {
            Failure::new(format!(
                "{typed} is not among the changed files ({}); choose another change with --target",
                self.diff.label
            ))
        })
    }
}

/// `body`, or for `-` standard input.
pub fn typed_text(body: &str, env: &Env) -> Result<String, Failure> {
    if body != "-" {
        return Ok(body.to_owned());
    }
    plain_text(&read_input(Path::new(body), env)?)
        .map_err(|why| Failure::new(format!("standard input {why}")))
}

/// Masks whatever looks like a secret, and the user's own keys whatever they look like.
pub fn masker(env: &Env) -> Masker {
    let keys = env.vars().filter(|(name, _)| is_secret_variable(name));
    Masker::new(keys.map(|(_, value)| value.to_owned()))
}

fn note_notice(event: Event) {
    if let Event::Notice(notice) = event {
        output::note(&notice);
    }
}

/// Without `.` and `..`. None for a path that leaves the top.
fn normal(path: &Path) -> Option<RepoPath> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.as_encoded_bytes()),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(RepoPath::new(parts.join(&b'/')))
}
