//! Says when the working tree, the index or a reference has changed.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use bstr::{ByteSlice, ByteVec};
use gix::{index::State, worktree::Stack};
use notify::{
    ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    WatcherKind, event::ModifyKind,
};

use super::{
    Repo,
    error::{Context, GitError, Result},
    walk::{self, hides_untracked, ignore_rules, is_ignored},
};

/// A burst of events has ended after this long without one.
const QUIET: Duration = Duration::from_millis(60);
/// A burst that goes on is still reported this often.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// The files directly in a git folder that bear on a diff.
const STATE_FILES: [&str; 4] = ["HEAD", "packed-refs", "config", "config.worktree"];
const STATE_FOLDERS: [&str; 3] = ["refs", "reftable", "info"];

/// Watches until it is dropped.
pub struct Watcher(Sender<Message>);

enum Message {
    Seen(notify::Result<Event>),
    Stop,
}

/// What an event calls for; each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Response {
    Nothing,
    Report,
    /// The folders to watch, or the rules for ignoring files, may have changed.
    Survey,
}

impl Repo {
    /// Calls `changed`, on a thread of its own, after each burst of changes from now on. Ignored
    /// files and mere reading do not count.
    pub fn watch(&self, changed: impl Fn() + Send + 'static) -> Result<Watcher> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let config = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let source =
            RecommendedWatcher::new(move |event| drop(events.send(Message::Seen(event))), config);
        let mut lookout = Lookout {
            source: source.doing("watch for changes")?,
            top: self.clone(),
            trees: Vec::new(),
            watched: HashSet::new(),
        };
        lookout.survey()?;
        let thread = thread::Builder::new().name("watch".into());
        thread.spawn(move || lookout.run(&messages, changed)).doing("watch for changes")?;
        Ok(Watcher(sender))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.send(Message::Stop).ok();
    }
}

struct Lookout {
    source: RecommendedWatcher,
    top: Repo,
    /// The repository, then its submodules.
    trees: Vec<Tree>,
    watched: HashSet<PathBuf>,
}

struct Tree {
    repo: Repo,
    index: State,
    /// None if untracked files do not count.
    rules: Option<Stack>,
    git_dirs: Vec<PathBuf>,
}

impl Lookout {
    fn run(mut self, messages: &Receiver<Message>, changed: impl Fn()) {
        let (mut pending, mut first, mut last) =
            (Response::Nothing, Instant::now(), Instant::now());
        loop {
            let due =
                (last + QUIET).min(first + LONGEST_WAIT).checked_duration_since(Instant::now());
            let message = match due {
                _ if pending == Response::Nothing => {
                    messages.recv().map_err(RecvTimeoutError::from)
                }
                Some(wait) => messages.recv_timeout(wait),
                None => Err(RecvTimeoutError::Timeout),
            };
            match message {
                Ok(Message::Seen(event)) => {
                    let response = event.map_or(Response::Survey, |event| self.judge(&event));
                    if response != Response::Nothing {
                        last = Instant::now();
                        first = if pending == Response::Nothing { last } else { first };
                        pending = pending.max(response);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    if pending == Response::Survey
                        && let Err(error) = self.survey()
                    {
                        tracing::warn!("{error}");
                    }
                    pending = Response::Nothing;
                    changed();
                }
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn judge(&mut self, event: &Event) -> Response {
        let reshapes =
            !matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
        let mut response = if event.need_rescan() { Response::Survey } else { Response::Nothing };
        for path in &event.paths {
            // A folder that is replaced needs watching afresh, and so does all below it.
            let was_folder = reshapes && self.watched.contains(path);
            if was_folder {
                self.watched.retain(|folder| !folder.starts_with(path));
            }
            let is_folder = was_folder || path.symlink_metadata().is_ok_and(|found| found.is_dir());
            let verdict = self.trees.iter_mut().rev().find_map(|tree| tree.judge(path, is_folder));
            response = response.max(verdict.unwrap_or(Response::Nothing));
        }
        response
    }

    /// Watches every folder that matters. One that is made meanwhile may already hold others, so
    /// this goes on until it finds no new one.
    fn survey(&mut self) -> Result<()> {
        for _ in 0..8 {
            let (mut trees, mut folders) = (Vec::new(), Vec::new());
            survey_tree(self.top.clone(), &mut trees, &mut folders)?;
            self.trees = trees;
            folders.retain(|(folder, _)| self.watched.insert(folder.clone()));
            if folders.is_empty() {
                break;
            }
            for (folder, mode) in folders {
                // Any other failure is a folder that has just gone, or that git cannot read either.
                if self
                    .source
                    .watch(&folder, mode)
                    .is_err_and(|error| matches!(error.kind, ErrorKind::MaxFilesWatch))
                {
                    let advice = "there are too many folders; raise fs.inotify.max_user_watches";
                    return Err(GitError::failed("watch for changes", advice));
                }
            }
        }
        Ok(())
    }
}

fn survey_tree(
    repo: Repo,
    trees: &mut Vec<Tree>,
    folders: &mut Vec<(PathBuf, RecursiveMode)>,
) -> Result<()> {
    let (local, index) = (repo.gix(), repo.index()?);
    let git_dirs: Vec<PathBuf> =
        [local.git_dir(), local.common_dir()].iter().flat_map(dunce::canonicalize).collect();
    for git_dir in &git_dirs {
        folders.push((git_dir.clone(), RecursiveMode::NonRecursive));
        let present =
            STATE_FOLDERS.iter().map(|name| git_dir.join(name)).filter(|folder| folder.is_dir());
        folders.extend(present.map(|folder| (folder, RecursiveMode::Recursive)));
    }
    // inotify needs a watch for each folder, so it gets none for ignored ones. The other systems
    // watch a whole tree for the price of one folder.
    if RecommendedWatcher::kind() == WatcherKind::Inotify {
        let listed = walk::folders(&repo, &index)?;
        let place =
            |folder: &Vec<u8>| repo.root().join(folder.to_path_lossy()).components().collect();
        folders.extend(listed.iter().map(|folder| (place(folder), RecursiveMode::NonRecursive)));
    } else {
        folders.push((repo.root().into(), RecursiveMode::Recursive));
    }
    let links = index.entries().iter().filter(|entry| entry.mode.is_submodule());
    let submodules: Vec<Repo> = links
        .filter_map(|entry| repo.nested(&repo.root().join(entry.path(&index).to_path_lossy())))
        .collect();
    let rules = (!hides_untracked(&local)).then(|| ignore_rules(&local, &index)).transpose()?;
    trees.push(Tree { repo, index, rules, git_dirs });
    submodules.into_iter().try_for_each(|inner| survey_tree(inner, trees, folders))
}

impl Tree {
    /// None if `path` is not part of this repository.
    fn judge(&mut self, path: &Path, is_folder: bool) -> Option<Response> {
        if let Some(inside) =
            self.git_dirs.iter().find_map(|git_dir| path.strip_prefix(git_dir).ok())
        {
            let is_state =
                STATE_FILES.iter().chain(&STATE_FOLDERS).any(|name| inside.starts_with(name));
            return Some(match inside {
                _ if inside.extension().is_some_and(|ending| ending == "lock") => Response::Nothing,
                _ if inside.starts_with("info")
                    || Some(inside.as_os_str()) == self.repo.shared().index_path.file_name() =>
                {
                    Response::Survey
                }
                _ if is_state => Response::Report,
                _ => Response::Nothing,
            });
        }
        let inside = Vec::from_path_lossy(path.strip_prefix(self.repo.root()).ok()?);
        let inside = gix::path::to_unix_separators_on_windows(inside.as_bstr());
        let is_tracked =
            self.index.entry_range(&inside).is_some() || self.index.path_is_directory(&inside);
        let is_rule = path.ends_with(".gitignore");
        // A folder may ignore everything in it, its own rules included.
        let subject = if is_rule {
            inside.rsplit_once_str("/").map(|(folder, _)| folder)
        } else {
            Some(inside.as_bytes())
        };
        let counts = is_tracked
            || self.rules.as_mut().is_some_and(|rules| {
                subject.is_none_or(|subject| {
                    !is_ignored(&self.repo, rules, subject, is_folder || is_rule)
                })
            });
        Some(match counts {
            false => Response::Nothing,
            true if is_folder || is_rule => Response::Survey,
            true => Response::Report,
        })
    }
}
