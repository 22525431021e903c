//! Names by which a CI system knows a finding again in the next run.

use std::collections::HashMap;

use super::Entry;
use crate::model::secrets::PLACEHOLDER;

/// One for each entry, and no two the same. They outlast moved lines, new indentation, and a model
/// that finds other words for the same fault.
pub(super) fn fingerprints(entries: &[Entry]) -> Vec<String> {
    // Findings on the same code are numbered from the top of the file, whatever their rank.
    let mut order = Vec::from_iter(entries.iter().enumerate());
    order.sort_by_key(|(_, entry)| (entry.lines, entry.thread.headline()));
    let (mut prints, mut seen) = (vec![String::new(); entries.len()], HashMap::new());
    for (index, entry) in order {
        let identity = identity(entry);
        let repeat: &mut u32 = seen.entry(identity).or_default();
        let print = blake3::keyed_hash(identity.as_bytes(), &repeat.to_le_bytes());
        prints[index] = print.to_hex()[..32].to_owned();
        *repeat += 1;
    }
    prints
}

fn identity(entry: &Entry) -> blake3::Hash {
    let thread = &entry.thread;
    let category = thread.category.map_or("", |category| category.name());
    let subject = entry.quote.as_deref().unwrap_or(thread.headline());
    // The mask of a secret differs from run to run.
    let words = subject.split_whitespace().filter(|word| !word.contains(PLACEHOLDER));
    let mut hasher = blake3::Hasher::new();
    hasher.update(thread.anchor.path.as_bytes());
    for part in [category].into_iter().chain(words) {
        hasher.update(b"\0").update(part.as_bytes());
    }
    hasher.finalize()
}
