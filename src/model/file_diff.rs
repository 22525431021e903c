//! What loading one changed file gives, and the content keys that viewed marks hang on.

use std::{collections::HashMap, sync::Arc};

use super::{FileChange, MAX_TEXT_BYTES, TextDiff};

#[derive(Debug, Clone)]
pub enum FileDiff {
    /// A symlink is the text of its target.
    Text(Arc<TextDiff>),
    /// `digest` differs whenever the new content does. A missing side has no size.
    Binary {
        old_size: Option<u64>,
        new_size: Option<u64>,
        digest: u64,
    },
    /// Over [`MAX_TEXT_BYTES`]; not read.
    TooLarge {
        size: u64,
    },
    /// Hexadecimal commit ids.
    Submodule {
        old: Option<String>,
        new: Option<String>,
        dirty: bool,
    },
    Unreadable {
        reason: String,
    },
}

/// Names a piece of a change by its content, so a mark survives a rebase and not an edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MarkKey(pub u64);

impl FileDiff {
    pub fn text(&self) -> Option<&Arc<TextDiff>> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// One line that stands in for the hunks when there are none to show.
    pub fn placeholder(&self) -> Option<String> {
        Some(match self {
            Self::Text(text) if !text.changes.is_empty() => return None,
            Self::Text(text) if text.old.bytes() != text.new.bytes() => {
                "only whitespace changed".to_owned()
            }
            Self::Text(text) if text.new.line_count() == 0 => "no lines".to_owned(),
            Self::Text(_) => "contents unchanged".to_owned(),
            Self::Binary { old_size, new_size, .. } => {
                let sizes = [old_size, new_size].into_iter().flatten().map(|size| byte_size(*size));
                match sizes.collect::<Vec<_>>().join(" → ") {
                    sizes if sizes.is_empty() => "binary file".to_owned(),
                    sizes => format!("binary file, {sizes}"),
                }
            }
            Self::TooLarge { size } => {
                let limit = byte_size(MAX_TEXT_BYTES);
                format!("too large to show: {}, and the limit is {limit}", byte_size(*size))
            }
            Self::Submodule { old, new, dirty } => {
                let mut commits: Vec<String> =
                    old.iter().chain(new).map(|id| id.chars().take(8).collect()).collect();
                commits.dedup();
                let state = if *dirty { ", with uncommitted changes" } else { "" };
                format!("submodule {}{state}", commits.join(" → "))
            }
            Self::Unreadable { reason } => format!("cannot be read: {reason}"),
        })
    }

    /// One key for each of [`TextDiff::changes`], then one for everything else about the file.
    pub fn mark_keys(&self, file: &FileChange) -> Vec<MarkKey> {
        let path = file.path.as_bytes();
        let mut keys = Vec::new();
        let mut rest = file.remarks().join("\n");
        match self {
            Self::Text(text) => {
                let mut repeats: HashMap<MarkKey, u32> = HashMap::new();
                for change in &text.changes {
                    let removed = text.old.slice(change.old.clone());
                    let content = MarkKey::of(&[path, removed, text.new.slice(change.new.clone())]);
                    // The same edit made twice is two things to read.
                    let nth = repeats.entry(content).and_modify(|n| *n += 1).or_default();
                    keys.push(MarkKey::of(&[&content.0.to_le_bytes(), &nth.to_le_bytes()]));
                }
            }
            Self::Binary { digest, .. } => rest += &digest.to_string(),
            Self::TooLarge { size } => rest += &size.to_string(),
            other => rest += &other.placeholder().unwrap_or_default(),
        }
        keys.push(MarkKey::of(&[path, rest.as_bytes()]));
        keys
    }
}

impl MarkKey {
    /// Stored by users, so the recipe must not change.
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        let mut head = [0; 8];
        hasher.finalize_xof().fill(&mut head);
        Self(u64::from_le_bytes(head))
    }
}

fn byte_size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}
