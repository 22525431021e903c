//! Where a project's files come from: a folder, or a commit that stands in for it.

use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use super::{ConfigError, is_yaml};

/// The limit for a configuration, agent or workflow file.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_BULK_BYTES: u64 = 256 << 20;

/// Paths are relative to the project's root and use `/`.
pub trait FileSource: Send + Sync {
    /// `None` when there is no regular file at `path`.
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>>;

    /// The sorted paths of all files under `dir`, at any depth, in the form that `read` takes.
    fn list(&self, dir: &str) -> Vec<String>;

    /// The file as [`read_text`] would give it.
    fn text(&self, path: &str) -> Result<Option<String>, ConfigError> {
        text_of(path, self.read(path))
    }

    /// As [`as_saved`], for a path inside a folder.
    fn as_saved(&self, path: String) -> String {
        let listed = path.rsplit_once('/').map(|(dir, _)| self.list(dir)).unwrap_or_default();
        let listed = if listed.contains(&path) { Vec::new() } else { listed };
        listed.into_iter().find(|other| is_same_name(other.as_ref(), path.as_ref())).unwrap_or(path)
    }
}

/// A folder. No path or link leads out of it.
pub struct Disk {
    root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("is not UTF-8 text; save it as UTF-8")]
pub struct NotText;

/// What a person saved or piped in, without a byte-order mark and with `\n` line ends.
pub fn plain_text(bytes: &[u8]) -> Result<String, NotText> {
    match decode(bytes) {
        (text, false) if !text.contains(['\0', '\r']) => Ok(text.into_owned()),
        (text, false) if !text.contains('\0') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(NotText),
    }
}

/// The text of `bytes`, and whether any had to be replaced. A byte-order mark may make it UTF-16.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (text, is_damaged)
}

/// The file that stands for `path`, whose name may be in any letter case, and `.yml` for `.yaml`.
pub fn as_saved(path: PathBuf) -> PathBuf {
    let folder = path.parent().filter(|_| !path.exists()).and_then(|dir| dir.read_dir().ok());
    let others = folder.into_iter().flatten().flatten().map(|entry| entry.path());
    others.filter(|other| is_same_name(other, &path)).min().unwrap_or(path)
}

/// The file at `path` as [`plain_text`].
pub fn read_text(path: &Path) -> Result<Option<String>, ConfigError> {
    text_of(&path.display().to_string(), read_bounded(path))
}

/// A whole patch or report: the file at `path`, or with none, standard input.
pub fn read_bulk(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("it is over the limit of 256 MiB");
    let input: Box<dyn Read> = match path {
        Some(path) if path.metadata()?.len() > MAX_BULK_BYTES => return Err(too_large()),
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let (mut input, mut bytes) = (input.take(MAX_BULK_BYTES + 1), Vec::new());
    let read = input.read_to_end(&mut bytes).map(|_| bytes);
    if read.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
        // More memory would not help if the rest is over the limit.
        io::copy(&mut input, &mut io::sink())?;
    }
    if input.limit() == 0 { Err(too_large()) } else { read }
}

impl Disk {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { root: dunce::canonicalize(&root).unwrap_or(root) }
    }

    fn confine(&self, path: &str) -> io::Result<PathBuf> {
        let real = dunce::canonicalize(self.root.join(path))?;
        match real.strip_prefix(&self.root) {
            Ok(inside) if !inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) => Ok(real),
            _ => Err(io::Error::other("it leads out of the project")),
        }
    }
}

impl FileSource for Disk {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        match self.confine(path) {
            Err(error) if is_absent(&error) => Ok(None),
            real => read_bounded(&real?),
        }
    }

    fn list(&self, dir: &str) -> Vec<String> {
        let (mut pending, mut paths) = (vec![dir.trim_end_matches('/').to_owned()], Vec::new());
        while let Some(dir) = pending.pop() {
            let entries = self.confine(&dir).and_then(fs::read_dir);
            for entry in entries.into_iter().flatten().flatten() {
                let path = format!("{dir}/{}", entry.file_name().to_string_lossy());
                let path = path.trim_start_matches('/').to_owned();
                // A linked folder is not entered, so that there are no cycles.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push(path);
                } else if self.confine(&path).is_ok_and(|real| real.is_file()) {
                    paths.push(path);
                }
            }
        }
        paths.sort();
        paths
    }
}

/// Reads one byte past the limit at most. Opening a pipe could block, so only regular files count.
fn read_bounded(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            Ok(Some(bytes))
        }
        Err(error) if !is_absent(&error) => Err(error),
        _ => Ok(None),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn is_same_name(one: &Path, other: &Path) -> bool {
    let spelling = |path: &Path| {
        let path = if is_yaml(path) { path.with_extension("yaml") } else { path.to_owned() };
        path.into_os_string().to_ascii_lowercase()
    };
    spelling(one) == spelling(other)
}

fn text_of(file: &str, read: io::Result<Option<Vec<u8>>>) -> Result<Option<String>, ConfigError> {
    let read = read.map_err(|cause| ConfigError::Read { file: file.to_owned(), cause })?;
    let Some(bytes) = read else { return Ok(None) };
    if bytes.len() > MAX_FILE_BYTES {
        return Err(ConfigError::TooLarge { file: file.to_owned() });
    }
    plain_text(&bytes).map(Some).map_err(|why| ConfigError::invalid(file, format!("this {why}")))
}
