//! Finds credentials in text, and swaps them for placeholders that can be swapped back.
//!
//! Every scan is a single pass with a bounded look around each hit, and none needs a compiled
//! pattern, so the cost is linear and there is no start-up time.

mod assigned;
mod key_block;
mod layout;
mod masker;
mod spelled;
mod tokens;
mod value;

use std::ops::Range;

pub use key_block::PRIVATE_KEY;
pub use masker::{Masker, PLACEHOLDER};

use super::RepoPath;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    /// The value alone, within one line.
    pub range: Range<usize>,
    /// For people: `GitHub token`.
    pub kind: &'static str,
    pub confidence: Confidence,
}

/// Hiding too much from a model costs little, and a false alarm costs trust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// Worth hiding, but as likely a sample as a credential.
    Possible,
    /// A random-looking value where a credential goes.
    Likely,
    /// A format that only credentials have.
    Certain,
}

/// The secrets of `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    key_block::scan(text, &mut secrets);
    tokens::scan(text, &mut secrets);
    assigned::scan(text, &mut secrets);
    spelled::scan(text, &mut secrets);
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.confidence > kept.confidence {
                (kept.kind, kept.confidence) = (next.kind, next.confidence);
            }
        }
        overlaps
    });
    secrets
}

/// Whether a file's name says that it holds credentials.
pub fn is_key_file(path: &RepoPath) -> bool {
    const NAMES: &[&str] = &[
        ".envrc",
        ".git-credentials",
        ".htpasswd",
        ".netrc",
        "_netrc",
        ".npmrc",
        ".pgpass",
        ".pypirc",
        ".dockercfg",
        "kubeconfig",
        "credentials.json",
    ];
    const ENDINGS: &[&str] = &[
        ".env",
        ".pem",
        ".key",
        ".p8",
        ".p12",
        ".pfx",
        ".ppk",
        ".jks",
        ".keystore",
        ".kdbx",
        ".tfstate",
        ".tfstate.backup",
        ".aws/credentials",
        ".docker/config.json",
        ".kube/config",
    ];
    const BEGINNINGS: &[&str] = &[".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
    const HARMLESS: &[&str] = &[".pub", ".example", ".sample", ".template", ".dist"];
    let (name, path) = (path.name().to_lowercase(), path.to_text().to_lowercase());
    let named = NAMES.contains(&&*name)
        || ENDINGS.iter().any(|ending| path.ends_with(ending))
        || BEGINNINGS.iter().any(|beginning| name.starts_with(beginning));
    named && !HARMLESS.iter().any(|ending| name.ends_with(ending))
}
