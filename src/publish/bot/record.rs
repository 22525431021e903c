//! What each run did, kept on the pull request for whoever measures the reviewer.

use super::memory::{pack, unpack};
use crate::{
    forge::Conversation,
    model::{ForgeKind, RunRecord},
    pull::marker::{self, Marker},
};

const RUNS: &str = "runs";
/// Characters of a comment that the records may take. The oldest give way.
const ROOM: usize = 6000;

/// The latest runs on a pull request, oldest first: about fifty, so read them now and then.
pub fn runs(
    conversation: &Conversation,
    kind: ForgeKind,
    bot_accounts: &[String],
) -> Vec<RunRecord> {
    let notes = conversation.discussions.iter().flat_map(|discussion| &discussion.notes);
    let markers = notes.flat_map(|note| marker::read(note, kind, bot_accounts));
    let lists = markers.filter_map(|marker| match marker {
        Marker::Record { name, data } if name == RUNS => {
            serde_json::from_slice::<Vec<RunRecord>>(&unpack(&data)?).ok()
        }
        _ => None,
    });
    let mut runs = Vec::from_iter(lists.flatten());
    runs.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
    runs.dedup_by(|a, b| a.id == b.id);
    runs
}

/// The marker for as many of the latest `runs` as there is room for.
pub(super) fn marker(mut runs: &[RunRecord]) -> String {
    loop {
        let data = pack(&serde_json::to_vec(runs).unwrap_or_default());
        match runs {
            [_, newer @ ..] if data.len() > ROOM => runs = newer,
            _ => return marker::write(&Marker::Record { name: RUNS.to_owned(), data }),
        }
    }
}
