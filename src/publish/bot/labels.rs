//! What a run adds besides words: labels, and the reactions that people rate its comments with.

use super::{notes::Pen, scene::Own};
use crate::{
    agent::map_in_parallel,
    forge::Result,
    model::{Diff, ForgeKind, Pull},
};

const REVIEWED: &str = "ai-reviewed";
const EFFORT: &str = "review effort::";
/// The changed lines from which the effort is 2, 3, 4 and 5.
const EFFORT_STEPS: [usize; 4] = [30, 150, 500, 1500];
/// Opening another file takes about as long as reading this many lines.
const LINES_A_FILE: usize = 5;

impl Pen<'_> {
    /// The effort is given once, so that a person can correct it.
    pub async fn label(&self, pull: &Pull, is_complete: bool) -> Result<()> {
        let has =
            |start: &str| pull.labels.iter().find(|label| label.to_lowercase().starts_with(start));
        let reviewed = pull.labels.iter().find(|label| label.eq_ignore_ascii_case(REVIEWED));
        let mut add =
            Vec::from_iter((is_complete && reviewed.is_none()).then(|| REVIEWED.to_owned()));
        if has(EFFORT).is_none() {
            add.push(format!("{EFFORT}{}/5", effort(&self.open.diff)));
        }
        let remove = Vec::from_iter(reviewed.filter(|_| !is_complete).cloned());
        if !self.config.settings.review.labels || add.len() + remove.len() == 0 {
            return Ok(());
        }
        self.open.forge.label(pull.number, &add, &remove).await
    }

    /// For a run that has failed, and so cannot vouch for the head.
    pub async fn unlabel(&self, pull: &Pull) -> Result<()> {
        match pull.labels.iter().any(|label| label.eq_ignore_ascii_case(REVIEWED)) {
            true => self.label(pull, false).await,
            false => Ok(()),
        }
    }

    /// Only GitLab takes any emoji. Elsewhere people have thumbs.
    pub async fn invite_ratings(&self, comments: &[&Own]) -> Result<()> {
        for own in comments.iter().filter(|_| self.style.kind() == ForgeKind::GitLab) {
            for emoji in self.config.settings.review.rating_reactions() {
                self.open.forge.react(self.open.pull.number, &own.note.id, &emoji, true).await?;
            }
        }
        Ok(())
    }
}

/// From 1 to 5. Generated, vendored and lock files are not read, and deleted lines are only skimmed.
fn effort(diff: &Diff) -> usize {
    let lines = map_in_parallel(&diff.files, |file| match file.bulk {
        Some(_) => 0,
        None => {
            LINES_A_FILE
                + diff.load(file).text().map_or(0, |it| it.additions() + it.deletions() / 3)
        }
    });
    let total: usize = lines.into_iter().sum();
    1 + EFFORT_STEPS.iter().filter(|step| total >= **step).count()
}
