//! What a forge holds already, going by the markers in it.

use std::collections::{HashMap, HashSet};

use crate::{
    forge::{Conversation, Discussion, Forge, Result},
    model::{DiscussionId, ForgeKind, ReplyKey, Stance, ThreadId},
    pull::marker::{self, Marker},
};

#[derive(Default)]
pub struct Held {
    threads: HashMap<ThreadId, Found>,
    /// With whether more parts follow.
    replies: HashMap<(ThreadId, ReplyKey), bool>,
    parts: HashSet<(String, usize)>,
    /// Each discussion, and whether it is on a file.
    discussions: HashMap<DiscussionId, bool>,
    /// The head and the key of your last review.
    pub review: Option<(String, u64)>,
    pub stances: Vec<Stance>,
    /// The name on your comments, for a token that the forge names no account for.
    you: Option<String>,
}

/// Where the forge has a thread.
pub struct Found {
    pub discussion: DiscussionId,
    /// More parts follow it.
    pub is_continued: bool,
}

impl Held {
    pub async fn read(forge: &dyn Forge, number: u64, bot_accounts: &[String]) -> Result<Self> {
        Ok(Self::of(forge.conversation(number).await?, forge.repository().kind, bot_accounts))
    }

    pub fn thread(&self, id: ThreadId) -> Option<&Found> {
        self.threads.get(&id)
    }

    /// None if the forge lacks the reply, else whether more parts follow it.
    pub fn reply(&self, thread: ThreadId, key: ReplyKey) -> Option<bool> {
        self.replies.get(&(thread, key)).copied()
    }

    pub fn has_part(&self, of: &str, number: usize) -> bool {
        self.parts.contains(&(of.to_owned(), number))
    }

    /// None if the discussion is gone.
    pub fn is_on_file(&self, discussion: &DiscussionId) -> Option<bool> {
        self.discussions.get(discussion).copied()
    }

    pub fn stance(&self, account: Option<&str>) -> Option<&Stance> {
        let account = account.or(self.you.as_deref());
        self.stances
            .iter()
            .find(|it| account.is_some_and(|you| it.author.eq_ignore_ascii_case(you)))
    }

    fn of(conversation: Conversation, kind: ForgeKind, bot_accounts: &[String]) -> Self {
        let mut held = Self { stances: conversation.stances, ..Self::default() };
        for Discussion { id, spot, notes, .. } in conversation.discussions {
            for note in &notes {
                let is_continued = marker::is_continued(&note.body);
                for marker in marker::read(note, kind, bot_accounts) {
                    match marker {
                        Marker::Thread(identity) => {
                            let found = Found { discussion: id.clone(), is_continued };
                            held.threads.entry(identity.id).or_insert(found);
                        }
                        Marker::Reply { thread, key, .. } => {
                            held.replies.insert((thread, key), is_continued);
                        }
                        Marker::Part { of, number } => drop(held.parts.insert((of, number))),
                        Marker::Review { head, key } if note.is_yours => {
                            held.review = Some((head, key));
                            held.you = Some(note.author.clone());
                        }
                        _ => {}
                    }
                }
            }
            held.discussions.insert(id, spot.is_some());
        }
        held
    }
}
