//! The writes of a run. Each is safe to repeat, and mends what a rival run has doubled.

use std::collections::HashSet;

use super::{
    Result,
    memory::shortened,
    scene::{FIXED, Own, Scene},
    short,
};
use crate::{
    config::Config,
    forge::{ForgeError, Remark},
    model::{MarkKey, Placed, ThreadId, Verdict},
    publish::{Placer, Style, Voice, comment_body, send_separately, submission, upsert_in},
    pull::{
        Open,
        marker::{self, DESCRIPTION, Marker},
    },
    review::{
        Trace,
        intake::{Admission, Intake},
    },
};

/// The name of the marker that says which change a description is of.
pub(super) const DESCRIBED: &str = "described";
/// How often a run writes a comment that a rival keeps writing over.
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

    /// As one review. A finding that the forge will not put on its lines gets a comment of its own.
    pub async fn post(&self, findings: &[Placed]) -> Result<()> {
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
            self.open.forge.delete(self.open.pull.number, &own.note.id).await?;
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
            match forge.resolve(pull.number, &posted.discussion, true).await {
                Err(error @ (ForgeError::Unreachable(_) | ForgeError::RateLimited(_))) => {
                    return Err(error.into());
                }
                _ => {}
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
        for _ in 0..ATTEMPTS {
            upsert_in(forge, number, &scene.conversation, name, &body(&scene), self.bots()).await?;
            scene = self.look().await?;
            let copies = Vec::from_iter(scene.named(name).into_iter().filter(|note| note.is_yours));
            for copy in copies.iter().skip(1) {
                forge.delete(number, &copy.id).await?;
            }
            if copies.len() < 2 && is_ours(&scene) {
                break;
            }
        }
        Ok(scene)
    }

    pub async fn remove(&self, scene: &Scene, name: &str) -> Result<()> {
        for note in scene.named(name) {
            match self.open.forge.delete(self.open.pull.number, &note.id).await {
                Err(ForgeError::Denied(_)) if !note.is_yours => {}
                ending => ending?,
            }
        }
        Ok(())
    }

    fn bots(&self) -> &[String] {
        &self.config.settings.bot_accounts
    }
}
