//! Paths as git names them.

use std::{borrow::Cow, fmt, path::Path, sync::Arc};

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};

/// A `/`-separated path from the top of the repository. Git allows any bytes, so only the display
/// is lossy. Holding one does not prove that it stays inside the repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepoPath(#[serde(with = "super::lossless")] Arc<[u8]>);

impl RepoPath {
    pub fn new(path: impl AsRef<[u8]>) -> Self {
        Self(path.as_ref().into())
    }

    /// `text` with each `.` and `..` worked out, unless it leaves the top that it is read from.
    pub fn normalised(text: &str) -> Option<Self> {
        let mut parts = Vec::new();
        for part in text.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." => drop(parts.pop()?),
                part => parts.push(part),
            }
        }
        Some(Self::new(parts.join("/")))
    }

    /// From a path below the top, with the system's separators.
    pub fn from_path(path: &Path) -> Self {
        Self::new(path.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/"))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The path for file-system calls, relative to the top of the working tree.
    pub fn to_path(&self) -> Cow<'_, Path> {
        self.0.to_path_lossy()
    }

    pub fn to_text(&self) -> Cow<'_, str> {
        self.0.to_str_lossy()
    }

    /// As part of a URL.
    pub fn to_url(&self) -> String {
        const ENCODED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
        percent_encode(&self.0, ENCODED).to_string()
    }

    /// The last component.
    pub fn name(&self) -> Cow<'_, str> {
        let start = self.0.rfind_byte(b'/').map_or(0, |slash| slash + 1);
        self.0[start..].to_str_lossy()
    }

    /// Everything before the last `/`; empty at the top level.
    pub fn directory(&self) -> &[u8] {
        &self.0[..self.0.rfind_byte(b'/').unwrap_or(0)]
    }
}

impl From<&str> for RepoPath {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}
