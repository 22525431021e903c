//! How a fix ended.

use serde_json::{Value, json};

use crate::{
    model::{Patch, RepoPath, Thread, ThreadId, secrets::Masker, visible, visible_line},
    report::counted,
    workflow::gates::{Outcome, Status},
};

#[derive(Debug, Clone, Default)]
pub struct Report {
    /// All rounds together.
    pub patch: Option<Patch>,
    pub is_applied: bool,
    pub is_dry_run: bool,
    /// What earlier runs did for these threads, as far as it is still in the files.
    pub earlier: Option<Patch>,
    /// One for each thread of the order.
    pub findings: Vec<Ending>,
    /// What the review of the fix found that is new.
    pub regressions: Vec<Thread>,
    /// Of the last round that was applied.
    pub gates: Vec<Outcome>,
    pub rounds: u32,
    /// The agent's last words.
    pub response: String,
    /// Why the fix was applied and then not seen through.
    pub incomplete: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ending {
    pub id: ThreadId,
    pub path: RepoPath,
    pub title: String,
    pub verdict: Verdict,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Fixed,
    StillOpen,
    Regressed,
}

impl Report {
    /// Whether every thread is fixed or, in a dry run, there is a patch.
    pub fn is_success(&self) -> bool {
        let is_fixed = self.findings.iter().all(|ending| ending.verdict == Verdict::Fixed);
        self.incomplete.is_none() && (is_fixed || (self.patch.is_some() && !self.is_applied))
    }

    /// Safe to print.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for Ending { id, path, title, verdict, reason } in &self.findings {
            let is_proposal = self.is_dry_run && self.patch.is_some();
            let label = if is_proposal { "unchecked" } else { verdict.name() }.replace('_', " ");
            let place =
                if path.as_bytes().is_empty() { String::new() } else { format!("{path}  ") };
            lines.push(format!("{label:10}  {id}  {place}{title}"));
            lines.extend((!reason.is_empty()).then(|| format!("{:10}  {reason}", "")));
        }
        for new in &self.regressions {
            lines.push(format!(
                "{:10}  {}  {}  {}",
                "new",
                new.id,
                new.anchor.location(),
                new.headline()
            ));
        }
        for edit in self.patch.iter().flat_map(|patch| &patch.edits) {
            let label = match (&edit.before, &edit.after) {
                _ if !self.is_applied => "in patch",
                (None, _) => "created",
                (_, None) => "deleted",
                _ => "changed",
            };
            lines.push(format!("{label:10}  {}", edit.path));
        }
        lines.extend(self.gates.iter().map(Outcome::headline));
        lines.extend(self.incomplete.iter().map(|why| format!("incomplete: {why}")));
        lines.push(self.conclusion());
        lines.iter().map(|line| visible_line(line) + "\n").collect()
    }

    pub fn json(&self) -> Value {
        let findings = self.findings.iter().map(|ending| {
            let Ending { id, path, title, verdict, reason } = ending;
            let (id, path, verdict) = (id.to_string(), path.to_text(), verdict.name());
            json!({ "id": id, "path": path, "title": title, "verdict": verdict, "reason": reason })
        });
        let regressions = self.regressions.iter().map(|new| {
            let (id, path) = (new.id.to_string(), new.anchor.path.to_text());
            json!({ "id": id, "path": path, "title": new.headline(), "severity": new.severity })
        });
        let edits = self.patch.iter().flat_map(|patch| &patch.edits);
        json!({
            "applied": self.is_applied,
            "files": Vec::from_iter(edits.map(|edit| edit.path.to_text())),
            "findings": Vec::from_iter(findings),
            "regressions": Vec::from_iter(regressions),
            "gates": self.gates,
            "rounds": self.rounds,
            "response": self.response,
            "incomplete": self.incomplete,
        })
    }

    /// The work of earlier runs and of this one.
    pub(super) fn all_attempts(&self) -> Option<Patch> {
        self.earlier.iter().chain(&self.patch).cloned().reduce(|whole, next| whole.through(&next))
    }

    /// Whether the endings judge a fix that is in the files.
    pub(super) fn is_checked(&self) -> bool {
        self.is_applied || (self.earlier.is_some() && !self.is_dry_run)
    }

    pub(super) fn ending(&self, thread: &Thread) -> Option<&Ending> {
        self.findings.iter().find(|ending| ending.id == thread.id)
    }

    pub(super) fn set(&mut self, ending: Ending) {
        let same = self.findings.iter_mut().filter(|known| known.id == ending.id);
        same.for_each(|known| known.clone_from(&ending));
    }

    pub(super) fn make_printable(&mut self, masker: &Masker) {
        let texts = self.findings.iter_mut().flat_map(|it| [&mut it.title, &mut it.reason]);
        for text in texts.chain([&mut self.response]) {
            *text = visible(&masker.mask(text)).into_owned();
        }
    }

    fn conclusion(&self) -> String {
        let count = self.patch.as_ref().map_or(0, |patch| patch.edits.len());
        let files = counted(count, "file");
        let fixed = self.findings.iter().filter(|ending| ending.verdict == Verdict::Fixed).count();
        let is_tested = self.gates.iter().any(|gate| gate.status != Status::Skip);
        let untested = match self.gates.iter().find(|gate| gate.failed_before) {
            Some(gate) => format!(", with the {} gate failing as before", gate.name),
            None if is_tested => String::new(),
            None => ", with no gate run".to_owned(),
        };
        match (self.findings.len(), count) {
            (0, _) => "There is nothing to fix.".to_owned(),
            (all, 0) if self.is_checked() => format!(
                "Fixed {fixed} of {all}{untested}. The earlier fix is in the files, unchanged."
            ),
            (_, 0) => "No file was changed.".to_owned(),
            _ if !self.is_applied => format!("The patch would change {files}."),
            (all, _) => format!(
                "Fixed {fixed} of {all}{untested}. Changed {files}; `undo` takes that back.",
            ),
        }
    }
}

impl Ending {
    pub(super) fn open(thread: &Thread, reason: &str) -> Self {
        Self {
            id: thread.id,
            path: thread.anchor.path.clone(),
            title: thread.headline().to_owned(),
            verdict: Verdict::StillOpen,
            reason: Vec::from_iter(reason.split_whitespace()).join(" "),
        }
    }
}

impl Verdict {
    pub(super) const ALL: [Self; 3] = [Self::Fixed, Self::StillOpen, Self::Regressed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::StillOpen => "still_open",
            Self::Regressed => "regressed",
        }
    }
}
