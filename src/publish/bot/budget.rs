//! Which findings are worth a comment, and how many.

use serde::{Deserialize, Serialize};

use crate::{
    config::Config,
    model::{Category, Pull, Severity, Thread, Verbosity},
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub verbosity: Verbosity,
    /// Comments in one run.
    pub most: usize,
    floor: Severity,
}

/// What decides whether a finding qualifies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Weight {
    pub severity: Severity,
    /// About style or documentation.
    is_cosmetic: bool,
}

impl Budget {
    /// The loudest of the labels, and of `asked` or else the setting.
    pub fn new(pull: &Pull, config: &Config, asked: Option<Verbosity>) -> Self {
        let settings = &config.settings.review;
        let labels = pull.labels.iter().filter_map(|label| Verbosity::of_label(label));
        let chosen = asked.unwrap_or(settings.verbosity);
        let verbosity = labels.fold(chosen, Verbosity::max);
        let most = if verbosity == Verbosity::Quiet { 10 } else { 30 };
        Self { verbosity, most: settings.max_findings.min(most), floor: settings.min_severity.0 }
    }

    pub fn admits(self, weight: Weight) -> bool {
        let (least, takes_cosmetic) = match self.verbosity {
            Verbosity::Quiet => (Severity::High, false),
            Verbosity::V => (Severity::High, true),
            Verbosity::Vv => (Severity::Medium, false),
            Verbosity::Vvv => (Severity::Medium, true),
        };
        weight.severity >= least.max(self.floor) && (takes_cosmetic || !weight.is_cosmetic)
    }

    /// The quietest verbosity above this one that would post the most of `held`, if any would.
    pub fn louder_for(self, held: &[Weight]) -> Option<Verbosity> {
        let gain = |verbosity| {
            let has_more_room = self.verbosity == Verbosity::Quiet && self.most == 10;
            let is_new = |weight: Weight| has_more_room || !self.admits(weight);
            held.iter().filter(|it| Self { verbosity, ..self }.admits(**it) && is_new(**it)).count()
        };
        let louder = Verbosity::ALL.into_iter().filter(|level| *level > self.verbosity);
        louder.rev().max_by_key(|level| gain(*level)).filter(|level| gain(*level) > 0)
    }
}

impl Weight {
    pub fn of(thread: &Thread) -> Self {
        Self {
            severity: thread.severity.unwrap_or(Severity::Low),
            is_cosmetic: matches!(thread.category, Some(Category::Style | Category::Documentation)),
        }
    }
}
