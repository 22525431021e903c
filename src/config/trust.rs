//! What the user has approved. Each approval is an empty file named by the digest of its content,
//! in the user's data folder, where no repository can write.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::{Config, ConfigError, Env};
use crate::model::visible_line;

/// Content of one file in a repository that is inert until it is approved.
#[derive(Debug, Clone)]
pub struct Claim {
    pub file: String,
    /// What approving it allows, line by line. Safe to print.
    pub shown: Vec<String>,
    pub approved: bool,
    record: Option<PathBuf>,
}

/// Withdraws every approval for the project at `root`, and tells whether there were any.
pub fn revoke_trust(env: &Env, root: &Path) -> Result<bool, ConfigError> {
    let Some(folder) = folder(env, root) else { return Ok(false) };
    match fs::remove_dir_all(&folder) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(ConfigError::Write { file: folder.display().to_string(), cause }),
    }
}

impl Claim {
    pub fn approve(&self) -> Result<(), ConfigError> {
        let write = || {
            let record = self.record.as_ref().ok_or(io::Error::other("set REVDECK_DATA_DIR"))?;
            record.parent().map(fs::create_dir_all).transpose()?;
            fs::write(record, "")
        };
        write().map_err(|cause| ConfigError::Write { file: "the approval".to_owned(), cause })
    }

    /// An approval covers exactly `content`, which `shown` describes.
    pub fn new(config: &Config, file: &str, shown: Vec<String>, content: &[u8]) -> Self {
        let digest = blake3::keyed_hash(blake3::hash(file.as_bytes()).as_bytes(), content);
        let record =
            folder(&config.env, &config.project.root).map(|at| at.join(digest.to_string()));
        Self {
            file: visible_line(file).into_owned(),
            shown: shown.iter().map(|line| visible_line(line).into_owned()).collect(),
            approved: config.project.trusted || record.as_ref().is_some_and(|at| at.is_file()),
            record,
        }
    }
}

/// Keyed by the checkout's path: a remote's address is something that a stranger can copy.
fn folder(env: &Env, root: &Path) -> Option<PathBuf> {
    let root = dunce::canonicalize(root).unwrap_or_else(|_| root.to_owned());
    let key = blake3::hash(root.as_os_str().as_encoded_bytes());
    Some(env.data_dir()?.join("trust").join(key.to_string()))
}
