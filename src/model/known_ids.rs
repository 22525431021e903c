//! Finds a thread from the start of its id.

use std::collections::BTreeMap;

use super::ThreadId;

/// The ids of a review's threads, as people see them.
pub struct KnownIds(BTreeMap<String, ThreadId>);

impl KnownIds {
    pub fn new(ids: impl IntoIterator<Item = ThreadId>) -> Self {
        Self(ids.into_iter().map(|id| (id.to_string(), id)).collect())
    }

    /// The one id that starts with `typed`.
    pub fn find(&self, typed: &str) -> Result<ThreadId, String> {
        let prefix = typed.trim().to_lowercase();
        let matches = self.0.range(prefix.clone()..);
        let matches = matches.take_while(|(id, _)| !prefix.is_empty() && id.starts_with(&prefix));
        let ids = Vec::from_iter(matches.map(|(_, id)| *id));
        match ids[..] {
            [id] => Ok(id),
            [] => Err(format!(
                "no thread of this branch has the id `{typed}`; see `revdeck comments list`"
            )),
            [first, second, ..] => Err(format!(
                "`{typed}` starts {} ids, such as {first} and {second}; type more of it",
                ids.len()
            )),
        }
    }
}
