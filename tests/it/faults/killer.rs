//! Sends `kill -9` at a step of the work that a seed picks.
//!
//! A step is a change to any file of the sandbox, git's included, or a request to a stand-in. So no
//! kill is spent on starting up, and a busy machine moves a kill by a few steps at most.

use std::{
    collections::HashMap,
    io,
    os::unix::process::ExitStatusExt,
    process::{ChildStderr, Stdio},
    sync::mpsc::{Receiver, TryRecvError, channel},
    thread,
    time::Duration,
};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::after;
use crate::support::TestRepo;

/// How often the stand-ins are asked for their count while no file changes.
const GLANCE: Duration = Duration::from_micros(200);

pub struct Killer {
    draws: blake3::OutputReader,
    /// How many steps each kind of work has. The first of a kind runs to its end, to count them.
    lengths: HashMap<&'static str, usize>,
    /// Kills that are still to find their process alive.
    pub left: usize,
    /// Kills after which some of the work was seen to be done, and some not.
    pub midway: usize,
    /// Each ends when all that its process started has ended.
    estates: Vec<ChildStderr>,
}

pub struct Steps {
    _watcher: RecommendedWatcher,
    changes: Receiver<()>,
}

impl Killer {
    pub fn new(seed: &str, kills: usize) -> Self {
        let draws = blake3::Hasher::new().update(seed.as_bytes()).finalize_xof();
        Self { draws, lengths: HashMap::new(), left: kills, midway: 0, estates: Vec::new() }
    }

    /// Runs the real binary. False if it ended by itself.
    pub fn run(
        &mut self,
        kind: &'static str,
        repo: &TestRepo,
        args: &[&str],
        requests: impl Fn() -> usize + Sync,
    ) -> bool {
        let mut command = after("exec 9>&2 2>/dev/null", repo, args);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (steps, earlier) = (Steps::watch(repo), requests());
        let mut child = command.spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        self.estates.extend(child.stderr.take());
        let wait = || drop(io::copy(&mut output, &mut io::sink()));
        self.strike(kind, child.id(), steps, || requests() - earlier, wait);
        self.count(child.wait().unwrap().signal() == Some(libc::SIGKILL))
    }

    /// Kills `process` at some step before `work` returns. Nobody may wait for it meanwhile.
    pub fn strike(
        &mut self,
        kind: &'static str,
        process: u32,
        steps: Steps,
        requests: impl Fn() -> usize + Sync,
        work: impl FnOnce(),
    ) {
        let mut draw = [0; 2];
        self.draws.fill(&mut draw);
        let share = |length: usize| 1 + ((length * usize::from(u16::from_le_bytes(draw))) >> 16);
        let fatal = self.lengths.get(kind).filter(|_| self.left > 0).copied().map(share);
        let ((working, ended), requests) = (channel::<()>(), &requests);
        let Steps { _watcher, changes } = steps;
        let length = thread::scope(|scope| {
            let counter = scope.spawn(move || {
                let mut files = 0;
                while ended.try_recv() == Err(TryRecvError::Empty) {
                    files += usize::from(changes.recv_timeout(GLANCE).is_ok());
                    if fatal.is_some_and(|fatal| files + requests() >= fatal) {
                        // SAFETY: a plain system call, on our own child.
                        unsafe { libc::kill(process.cast_signed(), libc::SIGKILL) };
                        break;
                    }
                }
                files + changes.try_iter().count() + requests()
            });
            let _working = working;
            work();
            drop(_working);
            counter.join().unwrap()
        });
        self.lengths.entry(kind).or_insert(length);
    }

    pub fn count(&mut self, was_killed: bool) -> bool {
        self.left -= usize::from(was_killed);
        was_killed
    }

    /// Waits for the programs that the killed processes had started.
    pub fn outlast(&mut self) {
        self.estates.drain(..).for_each(|mut pipe| drop(io::copy(&mut pipe, &mut io::sink())));
    }
}

impl Steps {
    pub fn watch(repo: &TestRepo) -> Self {
        // A folder that is made later would be watched too late.
        std::fs::create_dir_all(repo.env().data_dir().unwrap().join("projects")).unwrap();
        let (sender, changes) = channel();
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if event.is_ok_and(|event| !event.kind.is_access()) {
                    _ = sender.send(());
                }
            })
            .unwrap();
        watcher.watch(repo.outside(), RecursiveMode::Recursive).unwrap();
        Self { _watcher: watcher, changes }
    }
}
