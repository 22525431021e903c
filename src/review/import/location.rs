//! Turns the paths and URIs of a report into paths of this repository.

use std::path::Path;

use reqwest::Url;

use crate::model::RepoPath;

/// Stands for the top of the repository while relative URIs are resolved.
const TOP: &str = "/revdeck-top/";

/// `references` start with the innermost base, and each may be relative to the next.
pub fn from_uris(references: &[&str], root: Option<&Path>) -> RepoPath {
    let resolve = || {
        let mut url = Url::parse(&format!("file://{TOP}")).ok()?;
        for (index, reference) in references.iter().enumerate().rev() {
            // Many tools put a plain path here, with nothing escaped.
            let reference = reference.replace('#', "%23").replace('?', "%3F");
            let drive = if has_drive(&reference) { "/" } else { "" };
            let slash = if index > 0 && !reference.ends_with('/') { "/" } else { "" };
            url = url.join(&format!("{drive}{reference}{slash}")).ok()?;
        }
        // `file://src/a.py` is a common way to get a relative path wrong.
        if let Some(host) = url.host_str().filter(|_| url.scheme() == "file") {
            url = Url::parse(&format!("file://{TOP}{host}{}", url.path())).ok()?;
        }
        // `to_file_path` would refuse, on Windows, a path that has no drive.
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
        (url.host_str().is_none() && path.starts_with('/')).then(|| path.into_owned())
    };
    let path = resolve().or(references.first().map(|uri| (*uri).to_owned())).unwrap_or_default();
    from_path(path.strip_prefix(TOP).unwrap_or(&path), root)
}

pub fn from_path(path: &str, root: Option<&Path>) -> RepoPath {
    let path = path.trim().replace('\\', "/");
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(last) if part == ".." && *last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    if !path.starts_with('/') && !has_drive(&path) {
        return RepoPath::new(parts.join("/"));
    }
    let absolute = format!("/{}", parts.join("/"));
    let inside = root.and_then(|root| match Path::new(&absolute).strip_prefix(root) {
        Ok(relative) => Some(relative.to_string_lossy().into_owned()),
        // The report was made in another checkout, such as a CI job's.
        Err(_) => {
            (1..parts.len()).map(|n| parts[n..].join("/")).find(|tail| root.join(tail).is_file())
        }
    });
    RepoPath::new(inside.unwrap_or(path))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
