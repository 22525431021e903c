//! Reads the runs, findings, ratings and replies of one pull request.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use crate::{
    config::Config,
    forge::{Conversation, Forge, Note, Result},
    model::{
        ForgeKind, NoteId, Pull, PullState, Reaction, Thread,
        secrets::Masker,
        stats::{Fate, Feedback, Sighting},
    },
    publish::{bot, redacted},
    pull::{marker, unquoted_threads},
    store::Reading,
};

pub(super) struct Reader<'a> {
    forge: &'a dyn Forge,
    project: &'a str,
    bots: &'a [String],
    /// From worst to best.
    scale: Vec<String>,
    masker: Masker,
    /// The accounts whose comments have our markers, and are not trusted.
    pub strangers: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    pub fn new(config: &'a Config, forge: &'a dyn Forge, project: &'a str) -> Self {
        let scale = match forge.repository().kind {
            ForgeKind::GitLab => config.settings.review.rating_reactions(),
            ForgeKind::GitHub | ForgeKind::Gitea => ["-1", "+1"].map(str::to_owned).into(),
        };
        let scale = scale.iter().map(|name| crate::forge::gitlab_emoji(name).to_owned()).collect();
        let (bots, masker) = (&config.settings.bot_accounts, Masker::new(config.secret_values()));
        Self { forge, project, bots, scale, masker, strangers: BTreeSet::new() }
    }

    /// All that a reading depends on, apart from the pull request.
    pub async fn settings(&self) -> Result<String> {
        Ok(format!("{:?} {:?} {:?}", self.forge.account().await?, self.bots, self.scale))
    }

    pub async fn read(&mut self, pull: &Pull) -> Result<Reading> {
        let asked = Timestamp::now();
        let conversation = self.forge.conversation(pull.number).await?;
        let notes = conversation.discussions.iter().flat_map(|discussion| &discussion.notes);
        let notes = HashMap::<_, _>::from_iter(notes.map(|note| (&note.id, note)));
        self.note_strangers(&conversation);
        let threads = unquoted_threads(pull, &conversation, self.bots);
        let mut sharers = HashMap::<&NoteId, usize>::new();
        for posted in threads.iter().filter_map(|thread| thread.posted.as_ref()) {
            *sharers.entry(&posted.note).or_default() += 1;
        }
        let mut findings = BTreeMap::new();
        for thread in threads.iter().filter(|thread| thread.origin.is_reviewer()) {
            let Some(note) = thread.posted.as_ref().and_then(|it| notes.get(&it.note)) else {
                continue;
            };
            let reactions = match &note.reactions {
                // A reaction to a comment that holds several findings rates none of them.
                _ if sharers.get(&note.id) > Some(&1) => Vec::new(),
                Some(reactions) => reactions.clone(),
                None => self.forge.reactions(pull.number, &note.id).await?,
            };
            let (feedback, mask) = (self.feedback(thread, note, &reactions), &self.masker);
            let seen = Sighting::of(thread, self.project, feedback, |text| redacted(text, mask));
            findings.extend(seen.map(|mut sighting| {
                if (sighting.fate, pull.state) == (Fate::Posted, PullState::Merged) {
                    sighting.fate = Fate::Ignored;
                }
                let url = note.url.as_ref().unwrap_or(&pull.url);
                (thread.id, Sighting { comment: Some((note.id.clone(), url.clone())), ..sighting })
            }));
        }
        let runs = bot::runs(&conversation, pull.repository.kind, self.bots);
        let notes = notes.into_keys().cloned().collect();
        Ok(Reading { pull: pull.clone(), asked, findings, runs, notes })
    }

    fn feedback(
        &self,
        thread: &Thread,
        note: &Note,
        reactions: &[Reaction],
    ) -> BTreeMap<String, Feedback> {
        // Whoever posted the comment has also put the scale under it.
        let is_person = |account: &&String| {
            !account.eq_ignore_ascii_case(&note.author)
                && !account.ends_with("[bot]")
                && !marker::is_bot(account, self.forge.repository().kind, self.bots)
        };
        let mut given = BTreeMap::<String, Vec<f64>>::new();
        for Reaction { emoji, accounts } in reactions {
            let Some(step) = self.scale.iter().position(|name| name == emoji) else { continue };
            let score = match self.scale.len() - 1 {
                0 => 5.0,
                steps => 1.0 + 4.0 * step as f64 / steps as f64,
            };
            for account in accounts.iter().filter(is_person) {
                given.entry(account.to_lowercase()).or_default().push(score);
            }
        }
        let mut feedback = BTreeMap::from_iter(given.into_iter().map(|(person, scores)| {
            let mean = scores.iter().sum::<f64>() / scores.len() as f64;
            (person, Feedback { score: Some(mean.round() as u8), replies: 0 })
        }));
        let replies = thread.replies.iter().filter_map(|reply| reply.posted.as_ref());
        for author in replies.map(|posted| &posted.author).filter(is_person) {
            feedback.entry(author.to_lowercase()).or_default().replies += 1;
        }
        feedback
    }

    /// Only those who have posted a summary: anyone may publish a review of their own.
    fn note_strangers(&mut self, conversation: &Conversation) {
        let summary = marker::write(&marker::Marker::Named(marker::SUMMARY.to_owned()));
        for note in conversation.discussions.iter().flat_map(|discussion| &discussion.notes) {
            if note.body.lines().any(|line| line == summary)
                && marker::read(note, self.forge.repository().kind, self.bots).is_empty()
            {
                self.strangers.insert(note.author.clone());
            }
        }
    }
}
