//! What each run did, kept on the pull request for whoever measures the reviewer.

use jiff::Timestamp;

use super::memory::{pack, unpack};
use crate::{
    forge::Conversation,
    model::{Dropped, ForgeKind, MarkKey, Pull, RunRecord, RunStamp, SavedReport},
    pull::marker::{self, Marker},
};

const RUNS: &str = "runs";
/// Characters of a comment that the records may take. The oldest give way.
const ROOM: usize = 6000;

/// What is known of the runs behind saved reviews.
#[derive(Debug, Clone, Default)]
pub(super) struct Saved {
    /// Of those that were recorded where they ran, which a shard is not.
    pub stamps: Vec<RunStamp>,
    /// What they set aside and do not hand over.
    pub dropped: Dropped,
}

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

impl Saved {
    /// The run that `reports` make together: the same however often they are posted.
    pub fn stamp(
        &self,
        pull: &Pull,
        reports: &[SavedReport],
        documents: usize,
        started: Timestamp,
    ) -> RunStamp {
        if let ([stamp], 1) = (&self.stamps[..], documents) {
            return stamp.clone();
        }
        let mut texts = Vec::from_iter(reports.iter().filter_map(|it| it.bytes.as_deref().ok()));
        texts.sort();
        texts.extend([pull.url.as_bytes(), pull.head.commit.as_bytes()]);
        let id = format!("{:016x}", MarkKey::of(&texts).0);
        let joined = RunRecord { id, ..RunRecord::ending("", started) }.stamp();
        self.stamps.iter().fold(joined, |joined, part| RunStamp {
            started: joined.started.min(part.started),
            duration_ms: joined.duration_ms.saturating_add(part.duration_ms),
            ..joined
        })
    }

    /// The ids of the recorded runs that the run `id` stands in for.
    pub fn parts(&self, id: &str) -> Vec<String> {
        self.stamps.iter().map(|it| it.id.clone()).filter(|part| part != id).collect()
    }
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
