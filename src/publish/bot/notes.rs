//! The writes of a run. Each is safe to repeat, and mends what a rival run has doubled.

use std::collections::HashSet;

use super::{
    BotError, Result,
    memory::shortened,
    scene::{Own, Scene},
    short,
};
use crate::{
    config::Config,
    forge::{ForgeError, Remark},
    model::{MarkKey, NoteId, Placed, ThreadId, Verdict},
    publish::{Placer, Style, Voice, comment_body, send_separately, submission, upsert_in},
    pull::{
        Open,
        marker::{self, DESCRIPTION, FIXED, Marker},
    },
    report::counted,
    review::{
        Trace,
        intake::{Admission, Intake},
    },
};

/// The name of the marker that says which change a description is of.
pub(super) const DESCRIBED: &str = "described";
/// How often a run tries a write that a rival or the network gets in the way of.
const ATTEMPTS: usize = 3;

pub(super) struct Pen<'a> {
    pub open: &'a Open,
    pub config: &'a Config,
    pub style: Style,
}

/// The same for the same change, after a rebase too.
pub(super) fn change_of(trace: &Trace) -> String {
    let bytes =
        Vec::from_iter(trace.reviewed.iter().flat_map(|id| id.0).flat_map(u32::to_le_bytes));
    format!("{:x}", MarkKey::of(&[&bytes]).0)
}

impl<'a> Pen<'a> {
    pub fn new(open: &'a Open, config: &'a Config) -> Self {
        Self { open, config, style: Style::new(config, &*open.forge, &open.pull.head.commit) }
    }

    /// For after the first reading, which has fetched what comments are about.
    pub async fn look(&self) -> Result<Scene> {
        let conversation = self.open.forge.conversation(self.open.pull.number).await?;
        Ok(Scene::of(self.open, self.config, conversation))
    }

    /// Returns the pull request once it shows all of `findings`. A rival run of the same account
    /// shares its pending review, so a write can fail or vanish through no fault of this one.
    pub async fn post(&self, findings: &[Placed]) -> Result<Scene> {
        let (mut missing, mut attempts) = (findings.to_vec(), 1..ATTEMPTS);
        loop {
            let sent = match self.send(&missing).await {
                Err(error) if !may_pass(&error) => return Err(error.into()),
                sent => sent,
            };
            let scene = self.look().await?;
            missing.retain(|it| scene.threads.iter().all(|shown| shown.thread.id != it.thread.id));
            if missing.is_empty() {
                return Ok(scene);
            } else if attempts.next().is_none() {
                sent?;
                let (forge, lost) = (self.style.kind().name(), counted(missing.len(), "comment"));
                let why =
                    format!("{forge} took {lost} that it does not show; run the review again");
                return Err(BotError::Refused(why));
            }
        }
    }

    /// As one review. A finding that the forge will not put on its lines gets a comment of its own.
    async fn send(&self, findings: &[Placed]) -> Result<(), ForgeError> {
        let Open { forge, pull, .. } = self.open;
        let short = |it: &Placed| Placed { thread: shortened(&it.thread), place: it.place };
        let findings = Vec::from_iter(findings.iter().map(short));
        let patches = forge.patches(pull).await?;
        let remarks = {
            let placer = Placer::new(&patches, forge.abilities());
            Vec::from_iter(findings.iter().filter_map(|placed| {
                let position = placer.position(placed)?;
                let body = comment_body(placed, Some(&position), &self.style);
                Some((placed.thread.id, Remark { position, body }))
            }))
        };
        let mut inline = HashSet::<ThreadId>::from_iter(remarks.iter().map(|(id, _)| *id));
        if !remarks.is_empty() {
            match forge.submit(pull, &submission(pull, Verdict::Comment, "", &remarks)).await {
                Err(ForgeError::Misplaced(_)) => {
                    let refused = send_separately(&**forge, pull, remarks, self.bots()).await?;
                    inline.retain(|id| !refused.contains(id));
                }
                ending => ending?,
            }
        }
        for placed in findings.iter().filter(|placed| !inline.contains(&placed.thread.id)) {
            forge.comment(pull.number, &comment_body(placed, None, &self.style)).await?;
        }
        Ok(())
    }

    /// Deletes the comments that repeat older ones: those among `ours`, and second copies of one
    /// finding. Returns the id of each, and of the thread that stays.
    pub async fn withdraw_duplicates(
        &self,
        scene: &Scene,
        ours: &HashSet<ThreadId>,
    ) -> Result<Vec<(ThreadId, ThreadId)>> {
        let mut doubles: Vec<(&Own, ThreadId)> = Vec::new();
        let (mut seen, mut intake) =
            (HashSet::new(), Intake::new(self.open.diff.clone(), Vec::new()));
        for own in scene.open() {
            let original = match seen.insert(own.id()) {
                false => own.id(),
                true => match intake.adopt(own.placed.clone()) {
                    Admission::Merged { into: id, .. } | Admission::Repeat(id)
                        if ours.contains(&own.id()) && !ours.contains(&id) =>
                    {
                        id
                    }
                    _ => continue,
                },
            };
            doubles.extend((own.note.is_yours && !own.has_replies).then_some((own, original)));
        }
        drop(intake);
        for (own, _) in &doubles {
            self.delete(&own.note.id).await?;
        }
        Ok(doubles.into_iter().map(|(own, original)| (own.id(), original)).collect())
    }

    /// An edit, which notifies nobody and which two runs can both make.
    pub async fn mark_fixed(&self, own: &Own) -> Result<()> {
        let Open { forge, pull, .. } = self.open;
        let head = &pull.head.commit;
        let record = marker::write(&Marker::Record { name: FIXED.to_owned(), data: head.clone() });
        let body = format!(
            "✅ **Fixed** in `{}`.\n\n{}\n\n{record}",
            short(head),
            own.note.body.trim_end()
        );
        let posted = own.placed.thread.posted.as_ref().filter(|_| forge.abilities().resolving);
        if let Some(posted) = posted {
            // The usual token of GitHub Actions may not, and the edit says it all.
            let resolved = forge.resolve(pull.number, &posted.discussion, true).await;
            if let Err(error @ (ForgeError::Unreachable(_) | ForgeError::RateLimited(_))) = resolved
            {
                return Err(error.into());
            }
        }
        match forge.edit(pull.number, &own.note.id, &body).await {
            Err(ForgeError::NotFound(_)) => Ok(()),
            Err(ForgeError::Denied(_)) if !own.note.is_yours => Ok(()),
            ending => Ok(ending?),
        }
    }

    pub async fn describe(&self, scene: Scene, markdown: &str, trace: &Trace) -> Result<Scene> {
        let record = Marker::Record { name: DESCRIBED.to_owned(), data: change_of(trace) };
        let body =
            format!("{}\n\n{}", self.style.text(markdown, Voice::Machine), marker::write(&record));
        self.keep(scene, DESCRIPTION, |_| body.clone(), |_| true).await
    }

    /// Makes the one comment called `name` say `body`, reading it back until it `is_ours`: a rival
    /// may have made a second, or written over this one.
    pub async fn keep(
        &self,
        mut scene: Scene,
        name: &str,
        body: impl Fn(&Scene) -> String,
        is_ours: impl Fn(&Scene) -> bool,
    ) -> Result<Scene> {
        let (forge, number) = (&*self.open.forge, self.open.pull.number);
        for attempt in 1..=ATTEMPTS {
            let body = body(&scene);
            let is_written =
                match upsert_in(forge, number, &scene.conversation, name, &body, self.bots()).await
                {
                    Err(error) if attempt == ATTEMPTS || !may_pass(&error) => {
                        return Err(error.into());
                    }
                    ending => ending.is_ok(),
                };
            scene = self.look().await?;
            let copies = Vec::from_iter(scene.named(name).into_iter().filter(|note| note.is_yours));
            for copy in copies.iter().skip(1) {
                self.delete(&copy.id).await?;
            }
            if is_written && copies.len() < 2 && is_ours(&scene) {
                break;
            }
        }
        Ok(scene)
    }

    pub async fn remove(&self, scene: &Scene, name: &str) -> Result<()> {
        for note in scene.named(name) {
            match self.delete(&note.id).await {
                Err(ForgeError::Denied(_)) if !note.is_yours => {}
                ending => ending?,
            }
        }
        Ok(())
    }

    /// Of two runs that delete one comment at the same moment, one may get a server error.
    async fn delete(&self, note: &NoteId) -> Result<(), ForgeError> {
        let delete = || self.open.forge.delete(self.open.pull.number, note);
        match delete().await {
            Err(ForgeError::Unreachable(_)) => delete().await,
            ending => ending,
        }
    }

    fn bots(&self) -> &[String] {
        &self.config.settings.bot_accounts
    }
}

/// Whether it is worth reading the forge again and sending what it lacks.
fn may_pass(error: &ForgeError) -> bool {
    matches!(error, ForgeError::Unreachable(_) | ForgeError::NotFound(_) | ForgeError::Refused(_))
}
