//! One plan's files. Any number of processes, and a person with an editor, use them at once.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use bstr::ByteSlice;
use jiff::Timestamp;

use super::{
    PlanError, Result,
    document::Document,
    snapshot::Snapshot,
    state::{EditRecord, PatchRecord, State},
};
use crate::{
    config::{decode, read_text},
    model::{FileEdit, Patch, ThreadId, plan::LogEntry},
    store::{Lock, lock},
};

pub const PLAN_FILE: &str = "PLAN.md";
pub(super) const STATE_FILE: &str = "state.json";
pub(super) const LOG_FILE: &str = "log.jsonl";
/// Held for as long as a planner or `go` works on the plan.
pub(super) const RUNNING: &str = "running.lock";
const WRITING: &str = "writing.lock";
const CONTENTS: &str = "contents";

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// How much of the log's end is read.
const RECENT_LOG_BYTES: u64 = 32 << 10;
/// Whoever asks whether a plan is running holds its lock for a moment, so taking it is tried again.
const CLAIM_TRIES: u32 = 10;
const CLAIM_PAUSE: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub id: String,
    dir: PathBuf,
}

/// A line for the progress log.
#[derive(Default)]
pub struct News<'a> {
    pub kind: &'a str,
    pub actor: &'a str,
    pub message: &'a str,
    pub phase: Option<&'a str>,
    pub task: Option<&'a str>,
}

impl Folder {
    pub(super) fn new(shelf: &Path, id: &str) -> Self {
        Self { id: id.to_owned(), dir: shelf.join(id) }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn path(&self) -> PathBuf {
        self.dir.join(PLAN_FILE)
    }

    pub fn exists(&self) -> bool {
        self.path().exists() || self.dir.join(STATE_FILE).exists()
    }

    /// A text that is broken or missing is no failure: the snapshot has it as a problem.
    pub(super) fn read(&self) -> Result<Snapshot> {
        let document = match read_text(&self.path()) {
            Ok(Some(text)) => Document::new(text),
            Ok(None) => Document::unreadable("the file is missing".to_owned()),
            Err(error) => Document::unreadable(error.to_string()),
        };
        Ok(Snapshot::new(self.id.clone(), document, self.state()?))
    }

    pub(super) fn state(&self) -> Result<State> {
        let file = self.dir.join(STATE_FILE);
        match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(State::default()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        }
        .map_err(|error| PlanError::file("read", &file, error))
    }

    /// Gives `change` the plan as it is now, and stores what it makes of it.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Snapshot) -> Result<T>) -> Result<T> {
        let _writing = lock(&self.dir.join(WRITING), File::lock)?;
        let mut seen = fs::read(self.path()).unwrap_or_default();
        let mut plan = self.read()?;
        let text = plan.document.text.clone();
        let result = change(&mut plan)?;
        // New words go first, and a new state before its ticks: a tick alone would pass for a person's.
        let is_rewritten = plan.document.text != text;
        if is_rewritten && !self.save_text(&mut seen, &plan.mirrored(None))? {
            return Err(PlanError(format!("{PLAN_FILE} was saved just now; try again")));
        }
        let state = serde_json::to_vec_pretty(&plan.state).map_err(PlanError::of)?;
        replace(&self.dir.join(STATE_FILE), &state, || true)?;
        if !is_rewritten && !plan.document.is_broken() {
            let shown = plan.mirrored(None);
            // If a person was quicker, the next change shows this one too.
            if shown != text {
                self.save_text(&mut seen, &shown)?;
            }
        }
        Ok(result)
    }

    pub(super) fn log(&self, news: News) -> Result<()> {
        let entry = LogEntry {
            version: 1,
            event_id: ThreadId::random().to_string(),
            timestamp: Timestamp::now(),
            plan_revision: self.state()?.revision,
            kind: news.kind.to_owned(),
            actor: news.actor.to_owned(),
            message: news.message.to_owned(),
            phase_id: news.phase.map(str::to_owned),
            task_id: news.task.map(str::to_owned),
        };
        let file = self.dir.join(LOG_FILE);
        let line = serde_json::to_string(&entry).map_err(PlanError::of)? + "\n";
        let opened = OpenOptions::new().append(true).create(true).open(&file);
        (opened.and_then(|mut log| log.write_all(line.as_bytes())))
            .map_err(|error| PlanError::file("write", &file, error))
    }

    pub(super) fn recent_log(&self) -> Vec<LogEntry> {
        let mut bytes = Vec::new();
        let _ = File::open(self.dir.join(LOG_FILE)).and_then(|mut log| {
            log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(RECENT_LOG_BYTES)))?;
            log.read_to_end(&mut bytes)
        });
        ByteSlice::lines(&bytes[..]).filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// Makes this process the one that works on the plan, until the lock is dropped or it dies.
    pub(super) fn claim(&self) -> Result<Lock> {
        for _ in 0..CLAIM_TRIES {
            match lock(&self.dir.join(RUNNING), |file| Ok(file.try_lock()?)) {
                Err(_) if self.is_running() => thread::sleep(CLAIM_PAUSE),
                Err(_) => {}
                claimed => return Ok(claimed?),
            }
        }
        self.check_idle()?;
        Ok(lock(&self.dir.join(RUNNING), |file| Ok(file.try_lock()?))?)
    }

    pub(super) fn is_running(&self) -> bool {
        File::open(self.dir.join(RUNNING)).is_ok_and(|file| {
            let is_held = file.try_lock_shared().is_err();
            // A child that is between fork and exec would otherwise keep it a moment longer.
            let _ = file.unlock();
            is_held
        })
    }

    pub(super) fn check_idle(&self) -> Result<()> {
        match self.is_running() {
            true => Err(PlanError(format!(
                "{} is already running; wait for it, or stop it with `revdeck runs cancel`",
                self.id
            ))),
            false => Ok(()),
        }
    }

    /// Keeps the contents of a patch's files, and returns its record.
    pub(super) fn keep(&self, patch: &Patch, task: Option<&str>) -> Result<PatchRecord> {
        let contents = self.dir.join(CONTENTS);
        fs::create_dir_all(&contents)
            .map_err(|error| PlanError::file("write", &contents, error))?;
        let keep = |bytes: &Option<Vec<u8>>| -> Result<Option<String>> {
            let Some(bytes) = bytes else { return Ok(None) };
            let name = hash(bytes);
            replace(&contents.join(&name), bytes, || true).map(|_| Some(name))
        };
        let record = |FileEdit { path, before, after, mode }: &FileEdit| {
            let (before, after) = (keep(before)?, keep(after)?);
            Ok(EditRecord { path: path.clone(), before, after, mode: *mode })
        };
        Ok(PatchRecord {
            task: task.map(str::to_owned),
            title: patch.title.clone(),
            is_applied: false,
            edits: patch.edits.iter().map(record).collect::<Result<_>>()?,
        })
    }

    pub(super) fn patch(&self, record: &PatchRecord) -> Result<Patch> {
        let load = |name: &Option<String>| {
            let file = name.as_ref().map(|name| self.dir.join(CONTENTS).join(name));
            file.map(|file| fs::read(&file).map_err(|error| PlanError::file("read", &file, error)))
                .transpose()
        };
        let edit = |EditRecord { path, before, after, mode }: &EditRecord| {
            Ok(FileEdit {
                path: path.clone(),
                before: load(before)?,
                after: load(after)?,
                mode: *mode,
            })
        };
        let edits = record.edits.iter().map(edit).collect::<Result<_>>()?;
        Ok(Patch { title: record.title.clone(), edits, fixes: Vec::new() })
    }

    /// Writes `text` in the file's own line ends, unless the file is no longer as it was `seen`.
    fn save_text(&self, seen: &mut Vec<u8>, text: &str) -> Result<bool> {
        let mark = if seen.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
        let ending = if decode(seen).0.contains("\r\n") { "\r\n" } else { "\n" };
        let bytes = Vec::from(format!("{mark}{}", text.replace('\n', ending)));
        // It may be a link to a file that the user keeps elsewhere.
        let file = dunce::canonicalize(self.path()).unwrap_or_else(|_| self.path());
        let is_saved = replace(&file, &bytes, || fs::read(&file).unwrap_or_default() == *seen)?;
        *seen = bytes;
        Ok(is_saved)
    }
}

pub(super) fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// Replaces a file in one step, if `may_go_on` at the last moment.
pub(super) fn replace(file: &Path, bytes: &[u8], may_go_on: impl Fn() -> bool) -> Result<bool> {
    let write = || {
        let new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        new.as_file().write_all(bytes)?;
        new.as_file().sync_all()?;
        if may_go_on() { Ok(new.persist(file).map(|_| true)?) } else { Ok(false) }
    };
    write().map_err(|error| PlanError::file("write", file, error))
}
