//! A finished review, with everything that the formats say about it worked out once.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{Entry, counted};
use crate::model::{
    Coverage, CoverageStatus, Place, Placed, Receipt, Severity, State, ThreadId, secrets::Masker,
};

pub struct Review {
    /// What was reviewed.
    pub(super) label: String,
    pub(super) checks_only: bool,
    /// Whether the change has files, which the reports of other tools do not list.
    pub has_files: bool,
    pub(super) receipt: Receipt,
    /// What stands, worst first.
    pub(super) findings: Vec<Entry>,
    /// What the pipeline dropped, or a person had already dismissed or resolved.
    pub(super) set_aside: Vec<Entry>,
}

/// Files that were not reviewed for one and the same reason.
pub(super) struct Gap<'a> {
    pub status: CoverageStatus,
    pub reason: &'a str,
    pub files: Vec<&'a Coverage>,
}

impl Review {
    pub fn new(
        label: &str,
        checks_only: bool,
        mut receipt: Receipt,
        threads: &HashMap<ThreadId, Placed>,
        masker: &Masker,
    ) -> Self {
        let raised = Vec::from_iter(receipt.findings.iter().filter_map(|id| threads.get(id)));
        // A duplicate raises the thread that absorbed it, which may be a person's own comment.
        let absorbers = raised.iter().filter_map(|duplicate| {
            let mut absorber = threads.get(&duplicate.thread.merged_into?)?.clone();
            absorber.thread.severity = absorber.thread.severity.or(duplicate.thread.severity);
            absorber.thread.category = absorber.thread.category.or(duplicate.thread.category);
            Some(absorber)
        });
        let (rated, unrated): (Vec<&Placed>, _) =
            raised.iter().partition(|placed| placed.thread.severity.is_some());
        let mut seen = HashSet::new();
        let all = rated.into_iter().cloned().chain(absorbers).chain(unrated.into_iter().cloned());
        let entries = all.filter(|it| seen.insert(it.thread.id)).map(|it| Entry::new(&it, masker));
        // A fix in the working tree does not mend the commit or the index that was reviewed.
        let stands = |entry: &Entry| match entry.thread.state {
            State::Fixed => matches!(entry.place, Place::Lines(..)),
            state => state.is_open(),
        };
        let (mut findings, set_aside): (Vec<_>, _) = entries.partition(stands);
        findings.sort_by_key(|entry| Reverse(entry.thread.severity));

        let failed = receipt.count(CoverageStatus::Failed);
        if failed > 0 && receipt.incomplete.is_none() {
            receipt.incomplete = Some(format!("{} could not be reviewed", counted(failed, "file")));
        }
        let reasons = receipt.coverage.iter_mut().flat_map(|file| &mut file.reason);
        for text in reasons.chain(&mut receipt.summaries).chain(&mut receipt.incomplete) {
            *text = masker.mask(text).into_owned();
        }
        // The label of an empty change may already say so, and every format says it once.
        let label = label.strip_prefix("nothing to review: ").unwrap_or(label);
        let has_files = !receipt.coverage.is_empty();
        Self { label: label.to_owned(), checks_only, has_files, receipt, findings, set_aside }
    }

    /// Why the review is not complete.
    pub fn incomplete(&self) -> Option<&str> {
        self.receipt.incomplete.as_deref()
    }

    /// Of what stands, worst first.
    pub fn finding_ids(&self) -> impl Iterator<Item = ThreadId> {
        self.findings.iter().map(|entry| entry.thread.id)
    }

    /// How many findings are `severity` or worse.
    pub fn reaching(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|entry| entry.thread.severity >= Some(severity)).count()
    }

    /// `3 findings: 1 high, 2 low`. It calls nothing clean that was not looked at.
    pub fn verdict(&self) -> String {
        if self.findings.is_empty() {
            return match self.reviewed() {
                _ if self.receipt.coverage.is_empty() && self.incomplete().is_none() => {
                    if self.has_files { "No findings were reported" } else { "Nothing to review" }
                }
                _ if self.incomplete().is_some() => "Nothing found so far, in an incomplete review",
                _ if self.checks_only => "Nothing found by the built-in checks; no model was asked",
                0 => "No file was reviewed",
                _ => "No findings",
            }
            .to_owned();
        }
        let counts = Severity::ALL.into_iter().filter_map(|severity| {
            let count =
                self.findings.iter().filter(|it| it.thread.severity == Some(severity)).count();
            (count > 0).then(|| format!("{count} {}", severity.name().to_lowercase()))
        });
        format!(
            "{}: {}",
            counted(self.findings.len(), "finding"),
            Vec::from_iter(counts).join(", ")
        )
    }

    pub(super) fn reviewed(&self) -> usize {
        self.receipt.count(CoverageStatus::Reviewed) + self.receipt.count(CoverageStatus::Cached)
    }

    /// `11 of 12 files reviewed (3 cached) · 41k tokens · $0.09`
    pub fn coverage(&self) -> String {
        let files = counted(self.receipt.coverage.len(), "file");
        let mut line = format!("{} of {files} reviewed", self.reviewed());
        if let cached @ 1.. = self.receipt.count(CoverageStatus::Cached) {
            line += &format!(" ({cached} cached)");
        }
        let usage = self.receipt.usage();
        if usage.tokens() > 0 {
            line += &format!(" · {}", usage.brief());
        }
        line
    }

    /// Failures first.
    pub(super) fn gaps(&self) -> Vec<Gap<'_>> {
        let mut gaps: Vec<Gap> = Vec::new();
        for status in [CoverageStatus::Failed, CoverageStatus::Skipped] {
            let mut by_reason = HashMap::new();
            for file in self.receipt.coverage.iter().filter(|file| file.status == status) {
                let reason = file.reason.as_deref().unwrap_or("no reason given");
                let index = *by_reason.entry(reason).or_insert_with(|| {
                    gaps.push(Gap { status, reason, files: Vec::new() });
                    gaps.len() - 1
                });
                gaps[index].files.push(file);
            }
        }
        gaps
    }

    /// `2 dropped, 1 dismissed`
    pub(super) fn set_aside_counts(&self) -> Option<String> {
        let counts = State::ALL.into_iter().filter_map(|state| {
            let count = self.set_aside.iter().filter(|it| it.thread.state == state).count();
            (count > 0).then(|| format!("{count} {}", state.name()))
        });
        (!self.set_aside.is_empty()).then(|| Vec::from_iter(counts).join(", "))
    }
}
