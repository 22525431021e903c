//! The summary and the error comment, as people read them. The first line says it all.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    RunRecord,
    budget::{Budget, Weight},
    memory::clipped,
    short,
};
use crate::{
    model::{CoverageStatus, Origin, Placed, Receipt, Severity, Usage},
    publish::{Style, safe_line, text::redacted},
    pull::marker,
    report::{counted, markdown::code_span},
};

/// More would push the rest out of sight.
const LISTED_FINDINGS: usize = 10;
const LISTED_REASONS: usize = 8;
const LISTED_FILES: usize = 5;
const LINE_CHARS: usize = 200;
const REASON_CHARS: usize = 400;

pub(super) struct Summary<'a> {
    /// By rank, each with the address of its comment.
    pub open: Vec<(&'a Placed, Option<&'a str>)>,
    pub held: Vec<Weight>,
    pub fixed: usize,
    pub resolved: usize,
    /// Why the pull request has not been reviewed in full.
    pub incomplete: Option<&'a str>,
    pub receipt: &'a Receipt,
    pub budget: Budget,
    /// This one last.
    pub runs: &'a [RunRecord],
    pub style: &'a Style,
}

impl Summary<'_> {
    pub fn markdown(&self) -> String {
        let incomplete = self.incomplete.map(|why| format!("> {}", sentence(why, self.style)));
        let blocks = [
            Some(self.headline()),
            incomplete,
            self.findings(),
            self.tally(),
            self.gaps(),
            Some(self.footer()),
        ];
        Vec::from_iter(blocks.into_iter().flatten()).join("\n\n")
    }

    fn headline(&self) -> String {
        let severities =
            Vec::from_iter(self.open.iter().map(|(it, _)| Weight::of(&it.thread).severity));
        let found =
            format!("{}: {}", counted(severities.len(), "open finding"), by_severity(&severities));
        let worst_held = self.held.iter().map(|weight| weight.severity).max();
        let (sign, text) = match severities.iter().max() {
            Some(_) if self.incomplete.is_some() => ("⚠️", format!("Incomplete, with {found}")),
            None if self.incomplete.is_some() => ("⚠️", "Incomplete".to_owned()),
            Some(worst) => (dot(*worst), found),
            None if worst_held >= Some(Severity::High) => {
                ("🟡", "Only held-back findings".to_owned())
            }
            None if self.receipt.coverage.is_empty() => ("⚪", "Nothing to post".to_owned()),
            None if self.read() == 0 => ("⚪", "No file was read by a model".to_owned()),
            None if worst_held.is_some() => ("✅", "No serious findings".to_owned()),
            None if self.fixed + self.resolved > 0 => ("✅", "No open findings".to_owned()),
            None => ("✅", "No findings".to_owned()),
        };
        format!("### {sign} AI review · {text}")
    }

    fn findings(&self) -> Option<String> {
        let mut rows =
            Vec::from_iter(self.open.iter().take(LISTED_FINDINGS).map(|(placed, url)| {
                let title =
                    safe_line(&clipped(placed.thread.headline(), LINE_CHARS), &self.style.masker);
                let url =
                    url.filter(|url| url.starts_with("http") && !url.contains([' ', ')', '\n']));
                let title = url.map_or(title.clone(), |url| format!("[{title}]({url})"));
                let by = match &placed.thread.origin {
                    Origin::Forge { author } => format!(", raised by {}", self.code(author)),
                    _ => String::new(),
                };
                let sign = dot(Weight::of(&placed.thread).severity);
                format!("- {sign} {title} · {}{by}", self.code(&placed.location()))
            }));
        if let more @ 1.. = self.open.len().saturating_sub(LISTED_FINDINGS) {
            rows.push(format!("- and {more} more"));
        }
        (!rows.is_empty()).then(|| rows.join("\n"))
    }

    /// `2 fixed · 3 held back (2 medium, 1 low)`
    fn tally(&self) -> Option<String> {
        let counts = [(self.fixed, "fixed"), (self.resolved, "resolved")];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let mut parts = Vec::from_iter(counts.map(|(count, fate)| format!("**{count} {fate}**")));
        if !self.held.is_empty() {
            let severities = Vec::from_iter(self.held.iter().map(|weight| weight.severity));
            let advice = self.budget.louder_for(&self.held).map(|louder| {
                format!(". For more, add the label `{}` and run the review again.", louder.label())
            });
            let (count, kinds) = (self.held.len(), by_severity(&severities));
            parts.push(format!("**{count} held back** ({kinds}){}", advice.unwrap_or_default()));
        }
        (!parts.is_empty()).then(|| parts.join(" · "))
    }

    /// The files that no model read, by reason and failures first.
    fn gaps(&self) -> Option<String> {
        let mut gaps = BTreeMap::<_, Vec<_>>::new();
        for file in &self.receipt.coverage {
            if matches!(file.status, CoverageStatus::Failed | CoverageStatus::Skipped) {
                let reason = file.reason.as_deref().unwrap_or("no reason given");
                gaps.entry((file.status == CoverageStatus::Skipped, reason))
                    .or_default()
                    .push(&file.path);
            }
        }
        let mut rows = String::new();
        for ((is_skipped, reason), paths) in gaps.iter().take(LISTED_REASONS) {
            let named = paths.iter().take(LISTED_FILES).map(|path| self.code(&path.to_text()));
            let more =
                paths.len().checked_sub(LISTED_FILES + 1).map(|n| format!("and {} more", n + 1));
            let names = Vec::from_iter(named.chain(more)).join(", ");
            let fate = if *is_skipped { "Skipped" } else { "**Failed**" };
            let reason = safe_line(&clipped(reason, LINE_CHARS), &self.style.masker);
            rows += &format!("- {fate} ({reason}): {names}\n");
        }
        if let rest @ 1.. = gaps.values().skip(LISTED_REASONS).map(Vec::len).sum() {
            rows += &format!("- and {} for other reasons\n", counted(rest, "file"));
        }
        let files = counted(gaps.values().map(Vec::len).sum(), "file");
        (!gaps.is_empty()).then(|| {
            format!("<details><summary>{files} not reviewed</summary>\n\n{rows}\n</details>")
        })
    }

    fn footer(&self) -> String {
        let head = format!("`{}`", short(&self.style.head));
        let mut parts =
            vec![match (self.receipt.coverage.len(), self.receipt.count(CoverageStatus::Cached)) {
                (0, _) => format!("At {head}"),
                (all, 0) => {
                    format!("{} of {} reviewed at {head}", self.read(), counted(all, "file"))
                }
                (all, same) => format!(
                    "{} of {} reviewed at {head} ({same} unchanged)",
                    self.read(),
                    counted(all, "file")
                ),
            }];
        let mut total = Usage::default();
        self.runs.iter().for_each(|run| total += run.usage());
        let now = self.receipt.usage();
        parts.extend((now.tokens() > 0).then(|| now.brief()));
        if total.tokens() > now.tokens() {
            parts.push(format!("{} in all: {}", counted(self.runs.len(), "run"), total.brief()));
        }
        let latest = self.runs.iter().rfind(|run| run.usage().tokens() > 0);
        let bills = latest.iter().flat_map(|run| &run.agents).filter(|bill| bill.turns > 0);
        let models = BTreeSet::from_iter(bills.map(|bill| self.code(&bill.model)));
        parts.push(match Vec::from_iter(models).join(", ") {
            models if models.is_empty() => "revdeck".to_owned(),
            models => format!("revdeck with {models}"),
        });
        format!("<sub>{}</sub>", parts.join(" · "))
    }

    fn read(&self) -> usize {
        self.receipt.count(CoverageStatus::Reviewed) + self.receipt.count(CoverageStatus::Cached)
    }

    fn code(&self, name: &str) -> String {
        let name = clipped(&redacted(name, &self.style.masker), LINE_CHARS);
        marker::defuse(&code_span(&name)).into_owned()
    }
}

pub(super) fn error_comment(why: &str, job_url: Option<&str>, style: &Style) -> String {
    let log = job_url.map(|url| format!("See [the job's log]({url}). ")).unwrap_or_default();
    format!(
        "### ❌ The AI review of `{}` did not finish\n\n> {}\n\n{log}This comment goes away once a review succeeds.",
        short(&style.head),
        sentence(why, style),
    )
}

/// A reason as it may be kept on the forge.
pub(super) fn brief(why: &str, style: &Style) -> String {
    clipped(&redacted(why, &style.masker), REASON_CHARS)
}

fn sentence(why: &str, style: &Style) -> String {
    safe_line(&brief(why, style), &style.masker)
}

/// `1 critical, 2 high`
fn by_severity(severities: &[Severity]) -> String {
    let counts = Severity::ALL.into_iter().filter_map(|severity| {
        let count = severities.iter().filter(|it| **it == severity).count();
        (count > 0).then(|| format!("{count} {}", severity.name().to_lowercase()))
    });
    Vec::from_iter(counts).join(", ")
}

fn dot(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "🔴",
        Severity::High => "🟠",
        Severity::Medium => "🟡",
        Severity::Low => "⚪",
    }
}
