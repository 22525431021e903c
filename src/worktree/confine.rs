//! Reaches files only inside the working tree: never through a link, and never in `.git`.

use std::{
    fs::{File, Metadata, OpenOptions},
    io::{self, Read},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::ApplyError;
use crate::model::{MAX_TEXT_BYTES, RepoPath};

/// The bytes of a regular file, or None if there is nothing at `path`.
pub fn read(root: &Path, path: &RepoPath) -> Result<Option<Vec<u8>>, ApplyError> {
    let Some((file, size)) = open(root, path)? else { return Ok(None) };
    if size > MAX_TEXT_BYTES {
        return Err(ApplyError::TooLarge(path.clone()));
    }
    read_all(file, size).map(Some).map_err(|cause| ApplyError::Read { path: path.clone(), cause })
}

/// The Unix permissions of the regular file at `path`.
#[cfg(unix)]
pub fn mode(root: &Path, path: &RepoPath) -> Option<u32> {
    let metadata = place(root, path).and_then(|_| inspect(root, path)).ok()??;
    Some(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777)
}

#[cfg(not(unix))]
pub fn mode(_: &Path, _: &RepoPath) -> Option<u32> {
    None
}

/// A regular file and its size.
pub fn open(root: &Path, path: &RepoPath) -> Result<Option<(File, u64)>, ApplyError> {
    let place = place(root, path)?;
    let failed = |cause| ApplyError::Read { path: path.clone(), cause };
    let file = match open_without_links(&place) {
        Some(file) => file,
        None if inspect(root, path)?.is_none() => return Ok(None),
        None => last_step().open(place).map_err(failed)?,
    };
    let metadata = file.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(forbidden(path, "it is not a regular file"));
    }
    Ok(Some((file, metadata.len())))
}

/// Reads a file whose size is known, with no further `stat` and no spare capacity.
pub fn read_all(file: File, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; size as usize];
    let mut file = file.take(MAX_TEXT_BYTES + 1);
    let filled = file.read(&mut bytes)?;
    bytes.truncate(filled);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Where `path` is, judging only its spelling.
pub fn place(root: &Path, path: &RepoPath) -> Result<PathBuf, ApplyError> {
    let bytes = path.as_bytes();
    // Elsewhere these are ordinary characters; on Windows they separate folders, drives and streams.
    let is_foreign = bytes.contains(&0) || (cfg!(windows) && bytes.find_byteset(b"\\:").is_some());
    for name in bytes.split_str("/") {
        // Windows drops these, so `.env.` would be another name for `.env`.
        let is_alias = cfg!(windows) && matches!(name.last(), Some(b'.' | b' '));
        if is_foreign || is_alias || matches!(name, b"" | b"." | b"..") {
            return Err(forbidden(path, "it is not a plain path inside the working tree"));
        } else if means_dot_git(name) {
            return Err(forbidden(path, "it is inside .git"));
        }
    }
    Ok(root.join(path.to_path()))
}

/// Looks at each step of `path` without following it, and describes the regular file at its end.
pub fn inspect(root: &Path, path: &RepoPath) -> Result<Option<Metadata>, ApplyError> {
    let (mut place, mut last) = (root.to_owned(), None);
    for name in path.to_path().components() {
        place.push(name);
        last = match place.symlink_metadata() {
            Ok(found) if found.is_symlink() => {
                return Err(forbidden(path, "it is, or lies behind, a symbolic link"));
            }
            Ok(found) => Some(found),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(ApplyError::Read { path: path.clone(), cause }),
        };
    }
    last.filter(Metadata::is_file)
        .map(Some)
        .ok_or_else(|| forbidden(path, "it is not a regular file"))
}

pub fn forbidden(path: &RepoPath, reason: &'static str) -> ApplyError {
    ApplyError::Forbidden { path: path.clone(), reason }
}

/// Whether some file system would take `name` for `.git`: NTFS ignores final dots and spaces and
/// has short names, and HFS+ ignores certain invisible characters.
fn means_dot_git(name: &[u8]) -> bool {
    let is_invisible = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = name.trim_end_with(|c| c == '.' || c == ' ');
    let letters = || name.chars().filter(|c| !is_invisible(c)).map(|c| c.to_ascii_lowercase());
    letters().eq(".git".chars()) || letters().eq("git~1".chars())
}

/// Options that neither follow a link nor wait on a pipe that has just taken a file's place.
fn last_step() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    options.read(true);
    options
}

/// One system call in place of an `lstat` for each folder, which a search of every file notices.
#[cfg(target_os = "linux")]
fn open_without_links(place: &Path) -> Option<File> {
    use std::os::fd::FromRawFd;
    let place = std::ffi::CString::new(place.as_os_str().as_encoded_bytes()).ok()?;
    // The fields of `struct open_how`: flags, mode and resolve.
    let how = [
        (libc::O_RDONLY | libc::O_CLOEXEC | libc::O_NONBLOCK) as u64,
        0,
        libc::RESOLVE_NO_SYMLINKS,
    ];
    // SAFETY: both pointers outlive the call, and a descriptor that it returns is ours alone.
    unsafe {
        let opened = libc::syscall(
            libc::SYS_openat2,
            libc::AT_FDCWD,
            place.as_ptr(),
            how.as_ptr(),
            size_of_val(&how),
        );
        (opened >= 0).then(|| File::from_raw_fd(opened as i32))
    }
}

#[cfg(not(target_os = "linux"))]
fn open_without_links(_: &Path) -> Option<File> {
    None
}
