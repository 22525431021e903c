//! Changes on the forge. Each may be repeated after a failure, and then has its effect once.

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::{
    config::Config,
    engine::{
        failure::{Failure, Result},
        verdicts,
    },
    forge::{ForgeError, Note},
    model::{
        Draft, NoteId, Origin, Placed, Posted, Preview, Publication, Reaction, Reply, ReplyKey,
        State, Subject, Suggestion, Thread, ThreadId,
    },
    publish::{self, Style},
    pull::{self, Open, marker},
    review::placing,
    store::{Author, Heard, Store},
};

pub struct Errand {
    /// With the diff that the forge shows.
    pub open: Open,
    pub config: Config,
    pub store: Store,
    pub cancel: CancellationToken,
}

impl Errand {
    /// Resolves or reopens threads. What a forge has no state for changes only here.
    pub async fn resolve(&self, ids: &[ThreadId], resolved: bool) -> Result<Option<String>> {
        let (threads, mut is_only_here) = (self.store.threads(&self.open.review())?, false);
        let state = if resolved { State::Resolved } else { State::Published };
        for id in ids {
            let thread = self.store.thread(*id)?;
            let posted = posted(&thread, None)?;
            let mut others = threads.iter().filter(|it| it.id != *id).flat_map(|it| &it.posted);
            let is_shared = others.any(|other| other.discussion == posted.discussion);
            let (forge, number) = (&self.open.forge, self.open.pull.number);
            let is_sent = match is_shared && forge.abilities().resolving {
                true => false,
                false => match forge.resolve(number, &posted.discussion, resolved).await {
                    Err(ForgeError::Unsupported(_)) if thread.anchor.is_whole() => false,
                    sent => sent.map(|()| true)?,
                },
            };
            is_only_here |= !is_sent;
            self.record(*id, &posted.note, |thread, heard| {
                verdicts::set_state(thread, state, None);
                heard.is_resolved = if is_sent { resolved } else { heard.is_resolved };
            })?;
        }
        let (forge, done) = (self.forge_name(), if resolved { "Resolved" } else { "Reopened" });
        Ok(Some(match is_only_here {
            true => format!("{done} here only: {forge} has no such state for a general comment"),
            false => format!("{done} on {forge}"),
        }))
    }

    /// Gives the emoji, or takes it back if it is shown as given. So after a failure, the same
    /// request means the same.
    pub async fn react(&self, id: ThreadId, reply: Option<ReplyKey>, emoji: &str) -> Result<()> {
        let (forge, number) = (&self.open.forge, self.open.pull.number);
        let Posted { note, mut reactions, .. } = posted(&self.store.thread(id)?, reply)?;
        let you = forge.account().await?.unwrap_or_default();
        if !reactions.iter().any(|reaction| reaction.emoji == emoji) {
            reactions.push(Reaction { emoji: emoji.to_owned(), accounts: Vec::new() });
        }
        for Reaction { accounts, .. } in reactions.iter_mut().filter(|it| it.emoji == emoji) {
            let was_given = accounts.contains(&you);
            forge.react(number, &note, emoji, !was_given).await?;
            accounts.retain(|account| *account != you);
            accounts.extend((!was_given).then(|| you.clone()));
        }
        reactions.retain(|reaction| !reaction.accounts.is_empty());
        self.record(id, &note, |thread, _| {
            for posted in thread.posted_notes().filter(|it| it.note == note) {
                posted.reactions.clone_from(&reactions);
            }
        })
    }

    /// Sends an edit of a comment or reply. Its draft stays until the forge has it.
    pub async fn edit(&self, id: ThreadId, reply: Option<ReplyKey>, draft: &Draft) -> Result<()> {
        let (before, number) = (self.store.thread(id)?, self.open.pull.number);
        let (note, mut thread) = (self.yours(&before, reply)?.note, before.clone());
        let rewrite = |thread: &mut Thread| match reply {
            Some(key) => verdicts::rewrite_reply(thread, key, &draft.text),
            None => thread.rewrite(&draft.text),
        };
        rewrite(&mut thread);
        let current = self.find_note(&note).await?;
        let style = Style::new(&self.config, &*self.open.forge, &self.open.pull.head.commit);
        let body = match thread.replies.iter().find(|it| Some(it.key()) == reply) {
            Some(reply) => publish::reply_body(id, reply, &style),
            None => String::from_iter(self.place(vec![thread]).iter().map(|placed| {
                let body = publish::edited_body(placed, &style);
                let is_plain = matches!(before.origin, Origin::Forge { .. });
                if is_plain { as_before(body, &current.body) } else { body }
            })),
        };
        self.open.forge.edit(number, &note, &body).await?;
        self.record(id, &note, |thread, heard| {
            rewrite(thread);
            heard.digest = pull::digest(&body);
        })?;
        Ok(self.store.discard_draft(&draft.subject)?)
    }

    pub async fn delete(&self, id: ThreadId, reply: Option<ReplyKey>) -> Result<()> {
        let note = self.yours(&self.store.thread(id)?, reply)?.note;
        self.open.forge.delete(self.open.pull.number, &note).await?;
        // Only the forge knows what becomes of the replies.
        self.read_threads().await
    }

    /// Adds a reply and sends it, and nothing else that waits. After a failure the same words
    /// are the same reply.
    pub async fn reply(&self, id: ThreadId, text: &str) -> Result<Option<String>> {
        let is_this = |reply: &Reply| reply.is_yours() && reply.body == text.trim();
        let changed = self.store.change_threads(&[id], Author::Program, |thread, _| {
            let last_posted = thread.replies.iter().rposition(|reply| reply.posted.is_some());
            match thread.replies[last_posted.unwrap_or(0)..].iter_mut().find(|it| is_this(it)) {
                Some(known) => known.is_undecided = false,
                None => thread.replies.push(Reply::new(Origin::User, text, Timestamp::now())),
            }
        })?;
        let mut threads = self.place(changed);
        for Placed { thread, .. } in &mut threads {
            thread.replies.retain(|reply| reply.posted.is_some() || is_this(reply));
        }
        let publication = Publication { only: Some(vec![id]), ..Publication::default() };
        self.send(&threads, &publication, None).await.map_err(|failure| {
            Failure::new(format!("{failure}. The reply is kept; the same command sends it once"))
        })
    }

    pub async fn preview(&self, publication: &Publication) -> Result<Preview> {
        let threads = self.place(self.store.threads(&self.open.review())?);
        Ok(publish::preview(&self.open, &self.config, &threads, publication).await?)
    }

    pub async fn publish(
        &self,
        publication: &Publication,
        seal: Option<u64>,
    ) -> Result<Option<String>> {
        let threads = self.place(self.store.threads(&self.open.review())?);
        let line = self.send(&threads, publication, seal).await?;
        if !publication.summary.trim().is_empty() {
            self.store.discard_draft(&Subject::Summary(self.open.pull.url.clone()))?;
        }
        Ok(line)
    }

    async fn send(
        &self,
        threads: &[Placed],
        publication: &Publication,
        seal: Option<u64>,
    ) -> Result<Option<String>> {
        let sent = publish::publish(&self.open, &self.config, threads, publication, seal).await;
        // Part of it may be there after a failure. If it cannot be read, the next refresh links it.
        let _ = self.read_threads().await;
        Ok(Some(sent?.to_string()))
    }

    async fn read_threads(&self) -> Result<()> {
        let bots = &self.config.settings.bot_accounts;
        Ok(pull::read_threads(&self.store, &self.open, bots, &self.cancel).await.map(drop)?)
    }

    async fn find_note(&self, id: &NoteId) -> Result<Note> {
        let conversation = self.open.forge.conversation(self.open.pull.number).await?;
        let mut notes = conversation.discussions.into_iter().flat_map(|it| it.notes);
        notes.find(|note| note.id == *id).ok_or_else(|| {
            let forge = self.forge_name();
            Failure::new(format!("that comment has been deleted on {forge}; your text is kept"))
        })
    }

    fn record(
        &self,
        id: ThreadId,
        note: &NoteId,
        change: impl FnOnce(&mut Thread, &mut Heard),
    ) -> Result<()> {
        Ok(self.store.record_told(&self.open.review(), (id, note), change)?)
    }

    fn place(&self, threads: Vec<Thread>) -> Vec<Placed> {
        placing::place(&self.open.diff, threads)
    }

    fn yours(&self, thread: &Thread, reply: Option<ReplyKey>) -> Result<Posted> {
        Some(posted(thread, reply)?).filter(|posted| posted.is_yours).ok_or_else(|| {
            let forge = self.forge_name();
            Failure::new(format!("only a comment of your own can be changed on {forge}"))
        })
    }

    fn forge_name(&self) -> &'static str {
        self.open.pull.repository.kind.name()
    }
}

fn posted(thread: &Thread, reply: Option<ReplyKey>) -> Result<Posted> {
    let unpublished = || Failure::new("that has not been published yet");
    thread.posted_note(reply).cloned().ok_or_else(unpublished)
}

/// `body` with what an editor does not show of `before`: the reach of a suggestion, and markers.
fn as_before(mut body: String, before: &str) -> String {
    if let Some((new, old)) = Suggestion::find(&body).zip(Suggestion::find(before)) {
        let block = body[new.range.clone()].replacen(&new.info, &old.info, 1);
        body.replace_range(new.range, &block);
    }
    before
        .lines()
        .filter(|line| marker::is_marker(line))
        .fold(body, |body, line| body + "\n\n" + line)
}
