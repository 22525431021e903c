//! Publishes a person's review: reads the forge, and sends only what it lacks.

use std::{collections::HashSet, fmt};

use futures_util::future::try_join3;

use super::{
    Held, Placer, Style,
    deliver::{send_later, send_separately, submission},
    lock,
    outbox::{Outbox, Situation, Tally},
};
use crate::{
    config::Config,
    forge::{FilePatch, ForgeError},
    model::{ForgeKind, Placed, Preview, Publication, Pull, PullState, ThreadId, Verdict},
    pull::{Open, PullError},
    report::counted,
};

/// What a publication added to the forge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sent {
    /// `#12`
    reference: String,
    pub verdict: Option<Verdict>,
    pub tally: Tally,
    pub is_empty: bool,
}

/// The forge at one moment.
struct Reading {
    pull: Pull,
    account: Option<String>,
    held: Held,
    patches: Vec<FilePatch>,
}

/// `threads` are all those of the review, the posted ones too. Sends nothing.
pub async fn preview(
    open: &Open,
    config: &Config,
    threads: &[Placed],
    publication: &Publication,
) -> Result<Preview, PullError> {
    let style = Style::new(config, &*open.forge, &open.pull.head.commit);
    Ok(Reading::take(open, config, threads).await?.prepare(threads, publication, &style).0)
}

/// With a `seal`, fails unless it would send just what that preview showed. After an error, the
/// same call sends the rest.
pub async fn publish(
    open: &Open,
    config: &Config,
    threads: &[Placed],
    publication: &Publication,
    seal: Option<u64>,
) -> Result<Sent, PullError> {
    let _turn = lock::wait(&config.env, &open.pull.url).await.map_err(PullError::Refused)?;
    let (forge, bots) = (&*open.forge, &config.settings.bot_accounts);
    let style = Style::new(config, forge, &open.pull.head.commit);
    let mut reading = Reading::take(open, config, threads).await?;
    let (preview, mut outbox) = reading.prepare(threads, publication, &style);
    if let Some(obstacle) = preview.obstacle {
        return Err(PullError::Refused(obstacle));
    } else if !outbox.is_empty() && seal.is_some_and(|seal| seal != preview.seal) {
        let why = "something has changed since the preview, so nothing was sent; look at it again";
        return Err(PullError::Refused(why.to_owned()));
    }
    let mut sent = Sent {
        reference: reading.pull.reference(),
        verdict: outbox.verdict,
        tally: outbox.tally,
        is_empty: outbox.is_empty(),
    };

    let (pull, number) = (reading.pull.clone(), reading.pull.number);
    let submit = async |outbox: &Outbox| match outbox.has_review() {
        true => {
            let verdict = outbox.verdict.filter(|_| !outbox.is_verdict_given).unwrap_or_default();
            forge.submit(&pull, &submission(&pull, verdict, &outbox.body, &outbox.comments)).await
        }
        false => Ok(()),
    };
    match submit(&outbox).await {
        Err(ForgeError::Misplaced(_)) if !outbox.comments.is_empty() => {
            let refused = send_separately(forge, &pull, outbox.comments, bots).await?;
            sent.tally.moved += refused.len();
            reading = Reading::take(open, config, threads).await?;
            if let Some(obstacle) = reading.obstacle(publication, &style) {
                return Err(PullError::Refused(obstacle));
            }
            outbox = reading.outbox(threads, publication, &style, &refused);
            submit(&outbox).await?;
        }
        ending => ending?,
    }
    // Before the replies that ask for it, since only they leave a marker to say that it is done.
    for (discussion, resolves) in &outbox.resolutions {
        forge.resolve(number, discussion, *resolves).await?;
    }
    send_later(forge, number, &outbox.later, bots).await?;
    Ok(sent)
}

impl Reading {
    async fn take(open: &Open, config: &Config, threads: &[Placed]) -> Result<Self, ForgeError> {
        let (forge, number) = (&*open.forge, open.pull.number);
        let held = Held::read(forge, number, &config.settings.bot_accounts);
        let (pull, account, held) = try_join3(forge.pull(number), forge.account(), held).await?;
        // Many requests for a large change, and of no use to replies and verdicts.
        let needs_place =
            threads.iter().any(|Placed { thread, .. }| match held.thread(thread.id) {
                Some(found) => found.is_continued,
                None => thread.posted.is_none() && thread.state.is_open(),
            });
        let patches = if needs_place { forge.patches(&pull).await? } else { Vec::new() };
        Ok(Self { pull, account, held, patches })
    }

    fn prepare(
        &self,
        threads: &[Placed],
        publication: &Publication,
        style: &Style,
    ) -> (Preview, Outbox) {
        let outbox = self.outbox(threads, publication, style, &HashSet::new());
        let mut remarks = outbox.remarks.clone();
        if self.pull.head.commit != style.head && !outbox.comments.is_empty() {
            remarks.push("There has been a push; each comment goes where its code is now".into());
        }
        let is_chosen = |it: &Placed| outbox.comments.iter().any(|(id, _)| *id == it.thread.id);
        let mut with_suggestion = threads.iter().filter(|it| it.thread.suggestion.is_some());
        if !style.abilities.suggestions && with_suggestion.any(is_chosen) {
            let forge = style.kind().name();
            remarks.push(format!("{forge} cannot apply suggestions, so each is shown as a diff"));
        }
        let summary = outbox.summary.iter().filter(|note| !note.is_empty());
        let preview = Preview {
            publication: publication.clone(),
            summary: Vec::from_iter(summary.map(String::as_str)).join("\n\n"),
            items: outbox.items.clone(),
            remarks,
            obstacle: outbox.verdict.and_then(|_| self.obstacle(publication, style)),
            seal: outbox.seal(&self.pull.head.commit),
        };
        (preview, outbox)
    }

    fn outbox(
        &self,
        threads: &[Placed],
        publication: &Publication,
        style: &Style,
        refused: &HashSet<ThreadId>,
    ) -> Outbox {
        let placer = &Placer::new(&self.patches, style.abilities);
        let (held, account) = (&self.held, self.account.as_deref());
        Outbox::new(&Situation { threads, publication, held, placer, refused, style, account })
    }

    fn obstacle(&self, publication: &Publication, style: &Style) -> Option<String> {
        let reviewed = publication.reviewed.as_ref().unwrap_or(&style.head);
        let (pull, forge) = (&self.pull, style.kind());
        let (name, instead) = (pull.reference(), "publish it as a comment");
        let is_own = self.account.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&pull.author));
        match publication.verdict {
            Verdict::Comment => None,
            _ if pull.state != PullState::Open => {
                Some(format!("{name} is no longer open, so it takes no verdict; {instead}"))
            }
            // On GitLab it is for each project to say.
            _ if is_own && forge != ForgeKind::GitLab => {
                Some(format!("{} takes no verdict on your own work; {instead}", forge.name()))
            }
            Verdict::Approve if pull.head.commit != *reviewed => Some(moved_head(pull, reviewed)),
            _ => None,
        }
    }
}

/// Why a review of the head `seen` is not sent.
pub fn moved_head(pull: &Pull, seen: &str) -> String {
    format!(
        "{} has moved from {seen:.7} to {:.7} since you read it, so nothing was sent; read the new \
         commits first",
        pull.reference(),
        pull.head.commit
    )
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reference, tally, .. } = self;
        let mut things = Vec::from_iter(tally.has_summary.then(|| "a summary".to_owned()));
        things.extend((tally.comments > 0).then(|| match tally.moved {
            0 => counted(tally.comments, "comment"),
            moved => format!("{} ({moved} in the summary)", counted(tally.comments, "comment")),
        }));
        things.extend(match tally.replies {
            0 => None,
            1 => Some("1 reply".to_owned()),
            count => Some(format!("{count} replies")),
        });
        let list = match things.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} and {last}", others.join(", ")),
            None => String::new(),
        };
        let with = if list.is_empty() { String::new() } else { format!(", with {list}") };
        match self.verdict {
            _ if self.is_empty => write!(f, "Nothing new to publish on {reference}"),
            Some(Verdict::Approve) => write!(f, "Approved {reference}{with}"),
            Some(_) => write!(f, "Requested changes on {reference}{with}"),
            None if list.is_empty() => {
                write!(f, "Published the rest of a long text on {reference}")
            }
            None => write!(f, "Published {list} on {reference}"),
        }
    }
}
