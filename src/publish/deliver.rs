//! The writes themselves. None is repeated without reading the forge first.

use std::collections::HashSet;

use super::{Held, outbox::Destination};
use crate::{
    forge::{Forge, ForgeError, Remark, Result, Submission},
    model::{Pull, ThreadId, Verdict},
    pull::marker::SIGNATURE,
};

pub fn submission(
    pull: &Pull,
    verdict: Verdict,
    body: &str,
    comments: &[(ThreadId, Remark)],
) -> Submission {
    Submission {
        commit: pull.head.commit.clone(),
        verdict,
        body: body.to_owned(),
        comments: comments.iter().map(|(_, remark)| remark.clone()).collect(),
        signature: SIGNATURE,
    }
}

/// For `comments` that the forge has refused together without naming the culprit: halves them
/// until all the others are posted. Returns the culprits.
pub async fn send_separately(
    forge: &dyn Forge,
    pull: &Pull,
    comments: Vec<(ThreadId, Remark)>,
    bot_accounts: &[String],
) -> Result<HashSet<ThreadId>> {
    let (mut failed, mut refused) = (vec![comments], HashSet::new());
    while let Some(mut batch) = failed.pop() {
        let (held, was_alone) =
            (Held::read(forge, pull.number, bot_accounts).await?, batch.len() == 1);
        batch.retain(|(id, _)| held.thread(*id).is_none());
        if was_alone {
            refused.extend(batch.iter().map(|(id, _)| *id));
            continue;
        }
        for half in batch.chunks(batch.len().div_ceil(2).max(1)) {
            match forge.submit(pull, &submission(pull, Verdict::Comment, "", half)).await {
                Err(ForgeError::Misplaced(_)) => failed.push(half.to_vec()),
                ending => ending?,
            }
        }
    }
    Ok(refused)
}

pub async fn send_later(
    forge: &dyn Forge,
    number: u64,
    notes: &[(Destination, String)],
    bot_accounts: &[String],
) -> Result<()> {
    let mut held = Held::default();
    for (destination, body) in notes {
        let discussion = match destination {
            Destination::General => None,
            Destination::Discussion(id) => Some(id),
            Destination::Thread(id) => {
                if held.thread(*id).is_none() {
                    held = Held::read(forge, number, bot_accounts).await?;
                }
                let found = held.thread(*id).ok_or_else(|| {
                    let forge = forge.repository().kind.name();
                    ForgeError::Unreachable(format!(
                        "{forge} does not show comment {id} yet; publish again to send the rest"
                    ))
                });
                Some(&found?.discussion)
            }
        };
        match discussion {
            Some(discussion) => forge.reply(number, discussion, body).await?,
            None => forge.comment(number, body).await?,
        };
    }
    Ok(())
}
