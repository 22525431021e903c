//! One comment that has a name, and is updated in place.

use super::split;
use crate::{
    forge::{Conversation, Forge, ForgeError, Note, Result},
    model::{ForgeKind, NoteId},
    pull::marker::{self, Marker},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upserted {
    Created,
    Updated,
    Unchanged,
}

/// Makes the comment called `name` say `body`, which must be safe and may end with markers.
pub async fn upsert(
    forge: &dyn Forge,
    number: u64,
    name: &str,
    body: &str,
    bot_accounts: &[String],
) -> Result<(Upserted, NoteId)> {
    upsert_in(forge, number, &forge.conversation(number).await?, name, body, bot_accounts).await
}

/// The same, for a caller that has just read the conversation.
pub async fn upsert_in(
    forge: &dyn Forge,
    number: u64,
    conversation: &Conversation,
    name: &str,
    body: &str,
    bot_accounts: &[String],
) -> Result<(Upserted, NoteId)> {
    let kind = forge.repository().kind;
    let named = Marker::Named(name.to_owned());
    let of = format!("named {name}");
    let parts = split(kind, &format!("{}\n\n{}", body.trim_end(), marker::write(&named)), &of);
    let find = |wanted: &Marker| find(conversation, wanted, kind, bot_accounts);
    let part = |number| Marker::Part { of: of.clone(), number };

    let (mut outcome, id) = put(forge, number, find(&named), &parts[0]).await?;
    let mut is_changed = false;
    for (index, body) in parts.iter().enumerate().skip(1) {
        let (outcome, _) = put(forge, number, find(&part(index + 1)), body).await?;
        is_changed |= outcome != Upserted::Unchanged;
    }
    // From the last, so that a run which is cut short leaves no gap to stop the next.
    let spare = Vec::from_iter((parts.len() + 1..).map_while(|number| find(&part(number))));
    for note in spare.iter().rev() {
        forge.delete(number, &note.id).await?;
        is_changed = true;
    }
    if is_changed && outcome == Upserted::Unchanged {
        outcome = Upserted::Updated;
    }
    Ok((outcome, id))
}

/// Our own oldest comment with that marker, else the oldest of another trusted account.
fn find<'a>(
    conversation: &'a Conversation,
    wanted: &Marker,
    kind: ForgeKind,
    bot_accounts: &[String],
) -> Option<&'a Note> {
    let general = conversation.discussions.iter().filter(|discussion| discussion.spot.is_none());
    let notes = general.flat_map(|discussion| &discussion.notes);
    let marked = notes.filter(|note| marker::read(note, kind, bot_accounts).contains(wanted));
    marked.min_by_key(|note| !note.is_yours)
}

async fn put(
    forge: &dyn Forge,
    number: u64,
    existing: Option<&Note>,
    body: &str,
) -> Result<(Upserted, NoteId)> {
    if let Some(note) = existing {
        if note.body.lines().eq(body.lines()) {
            return Ok((Upserted::Unchanged, note.id.clone()));
        }
        match forge.edit(number, &note.id, body).await {
            Ok(()) => return Ok((Upserted::Updated, note.id.clone())),
            Err(ForgeError::NotFound(_)) => {}
            Err(ForgeError::Denied(_)) if !note.is_yours => {}
            Err(error) => return Err(error),
        }
    }
    Ok((Upserted::Created, forge.comment(number, body).await?))
}
