//! Results go to standard output or a file, and everything else to standard error.

use std::{
    fs::File,
    io::{self, Write},
    iter,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use jiff::Timestamp;
use serde_json::json;

use super::Failure;
use crate::{
    command::shared::LogFormat,
    config::Env,
    git::Repo,
    model::{RepoPath, Scope, Status, Target, visible},
    report::Terminal,
};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// How notes are written, for the whole process.
static FORMAT: OnceLock<LogFormat> = OnceLock::new();

/// Where a command's result goes. A reader that leaves early, as `head` does, is no error.
pub struct Output {
    /// None for a file or a pipe.
    pub terminal: Option<Terminal>,
    name: String,
    /// None for standard output.
    file: Option<File>,
}

/// Writes a whole result, as it is, to `file` or else to standard output.
pub fn write(env: &Env, file: Option<&Path>, result: impl AsRef<[u8]>) -> Result<(), Failure> {
    Output::open(env, file)?.write(result)
}

/// Says one thing on standard error, with its control characters made visible.
pub fn note(text: &str) {
    let is = |level: &&str| text.strip_prefix(*level).is_some_and(|rest| rest.starts_with(':'));
    note_as(["error", "warning"].into_iter().find(is).unwrap_or("info"), text);
}

/// The level shows only in `--log-format json`.
pub fn note_as(level: &str, text: &str) {
    let line = match FORMAT.get() {
        Some(LogFormat::Json) => {
            json!({ "timestamp": Timestamp::now(), "level": level, "message": visible(text) })
                .to_string()
                .into()
        }
        _ => visible(text),
    };
    // With standard error gone there is nobody left to tell.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Refuses a file whose loss could not be made good.
pub fn check(env: &Env, file: &Path) -> Result<(), Failure> {
    keep_out_of_git(env, file)?;
    keep_uncommitted_work(env, file)
}

fn keep_uncommitted_work(env: &Env, file: &Path) -> Result<(), Failure> {
    if has_uncommitted_work(env, file) == Some(true) {
        let name = file.display();
        return Err(Failure::new(format!("{name} has uncommitted changes; write to another file")));
    }
    Ok(())
}

/// An untracked file does not count, since it is most often an earlier result.
fn has_uncommitted_work(env: &Env, file: &Path) -> Option<bool> {
    let real = dunce::canonicalize(env.cwd.join(file)).ok().filter(|it| it.is_file())?;
    let repo = Repo::discover(env).ok()?;
    let path = RepoPath::from_path(real.strip_prefix(repo.root()).ok()?);
    let paths = vec![format!(":(top,literal){}", path.to_text())];
    let diff = repo.open(&Target { paths, ..Scope::Uncommitted.into() }).ok()?;
    Some(diff.file(&path)?.status != Status::Untracked)
}

/// Refuses a file that is `.git` or inside it, also by way of links.
fn keep_out_of_git(env: &Env, file: &Path) -> Result<(), Failure> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let real = |path: PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let mut paths =
        iter::successors(Some(env.cwd.join(file)), target).take(MAX_LINKS).filter_map(real);
    if paths.any(|path| path.iter().any(|name| name.eq_ignore_ascii_case(".git"))) {
        return Err(Failure::new(format!("cannot write {}: it is inside .git", file.display())));
    }
    Ok(())
}

pub fn set_format(format: LogFormat) {
    FORMAT.get_or_init(|| format);
}

impl Output {
    pub fn open(env: &Env, file: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = file.filter(|path| *path != Path::new("-")) else {
            let (terminal, name) = (Terminal::stdout(env), "standard output".to_owned());
            return Ok(Self { terminal, name, file: None });
        };
        keep_uncommitted_work(env, path)?;
        Self::create(env, path)
    }

    /// Replaces a file even if it has uncommitted changes, as one that is only ever generated may.
    pub fn create(env: &Env, path: &Path) -> Result<Self, Failure> {
        keep_out_of_git(env, path)?;
        let name = path.display().to_string();
        match File::create(env.cwd.join(path)) {
            Ok(file) => Ok(Self { terminal: None, name, file: Some(file) }),
            Err(error) => Err(Failure::new(format!("cannot write {name}: {error}"))),
        }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        let mut stdout = io::stdout();
        let writer = self.file.as_mut().map_or(&mut stdout as &mut dyn Write, |file| file);
        match writer.write_all(bytes.as_ref()).and_then(|()| writer.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                // The start of a result could pass for all of it.
                let _ = self.file.as_ref().map(|file| file.set_len(0));
                Err(Failure::new(format!("cannot write {}: {error}", self.name)))
            }
            _ => Ok(()),
        }
    }
}
