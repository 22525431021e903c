//! The second look at a unit's findings. Only code that is really there can refute one.

use std::{iter::once_with, sync::Arc};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Update, cache::Key, part::fenced, pipeline::Run, plan::Piece, reviewer::change};
use crate::{
    agent::{Activity, Arguments, Halt, Parameter, Task, declare},
    llm::Tool,
    model::{RepoPath, Severity, State, Thread, Verification, secrets::is_key_file},
};

/// A quote with fewer letters and digits, such as a brace, is in every file and shows nothing.
const LEAST_EVIDENCE: usize = 4;
const REFUTED: &str = "refuted by the verifier: ";
const EVIDENCE: &str = " (see ";
const RECHECK: &str = "\n\nA finding with `changedSince` was judged before those files changed. Read \
    them as they are now, and judge it afresh. If the defect has been mended, refute the finding and \
    quote the code that mends it.";

/// A finding that is waiting for its verdict.
pub(super) struct Claim {
    pub thread: Thread,
    pub piece: Arc<Piece>,
    /// For one that has had a verdict: the files that have changed since.
    pub changed: Vec<RepoPath>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Verdict {
    Confirmed { at_most: Option<Severity> },
    Refuted { reason: String },
    Undecided,
}

struct Judging<'a> {
    run: &'a Run,
    claims: &'a [Claim],
    is_judged: Vec<bool>,
}

/// Gives every claim a verdict. When the verifier fails, they stay, and the next run tries again.
pub(super) async fn verify(run: &Run, claims: &[Claim]) {
    let (Some(verifier), Some(first)) = (&run.team.verifier, claims.first()) else { return };
    // Code goes to no provider but the one that was chosen to review it.
    let (host, request) = (&run.team.reviewers[first.piece.reviewer], request(run, claims));
    let mut task = Judging { run, claims, is_judged: vec![false; claims.len()] };
    run.tracker.observe(Activity::Doing("verifying findings".to_owned()));
    let ending = match verifier.brief(host, &request) {
        Ok(brief) => run.runner.run(&brief, Some(&mut task)).await,
        Err(trouble) => Err(trouble.into()),
    };
    for (claim, _) in claims.iter().zip(task.is_judged).filter(|(_, is_judged)| !is_judged) {
        match ending {
            Ok(_) => claim.settle(run, &Verdict::Undecided),
            Err(_) if claim.changed.is_empty() => {
                run.ledger.judge(claim.thread.id, &Verdict::Undecided);
            }
            Err(_) => {}
        }
    }
    if let Err(halt) = ending
        && halt != Halt::Cancelled
    {
        run.verifier_failure.call_once(|| {
            (run.report)(Update::Notice(format!("some findings are unverified: {halt}")));
        });
    }
}

pub(super) fn is_refuted(thread: &Thread) -> bool {
    thread.state == State::Dropped
        && thread.reason.as_ref().is_some_and(|it| it.starts_with(REFUTED))
}

/// The file that refuted `thread`.
pub(super) fn evidence_of(thread: &Thread) -> Option<RepoPath> {
    let (_, path) = thread.reason.as_ref().filter(|_| is_refuted(thread))?.rsplit_once(EVIDENCE)?;
    Some(RepoPath::new(path.strip_suffix(')')?))
}

fn request(run: &Run, claims: &[Claim]) -> String {
    let mut pieces: Vec<Arc<Piece>> = Vec::new();
    let mut findings = String::new();
    let mask = |text: &str| run.workspace.masker.mask(text).into_owned();
    for (Claim { thread, piece, changed }, number) in claims.iter().zip(1..) {
        if !pieces.iter().any(|known| Arc::ptr_eq(known, piece)) {
            pieces.push(piece.clone());
        }
        let span = thread.anchor.span.as_ref();
        // The quote is left out: it is in the change, where it was masked with its whole file.
        let mut finding = json!({
            "number": number,
            "path": thread.anchor.path.to_text(),
            "lines": span.map(|span| span.lines.to_string()),
            "side": span.map(|span| span.side),
            "severity": thread.severity,
            "title": mask(&thread.title),
            "problem": mask(&thread.body),
        });
        if !changed.is_empty() {
            finding["changedSince"] = changed.iter().map(|path| path.to_text()).collect();
        }
        findings += &format!("{finding}\n");
    }
    let (guidance, findings) = (&pieces[0].guidance, fenced("findings", &findings));
    let again = if claims.iter().all(|claim| claim.changed.is_empty()) { "" } else { RECHECK };
    format!("{guidance}{}\n\nCheck these findings:\n\n{findings}{again}", change(&pieces))
}

impl Claim {
    pub fn new(thread: Thread, piece: Arc<Piece>) -> Self {
        Self { thread, piece, changed: Vec::new() }
    }

    /// Where the verdict on `thread` is cached. It holds for as long as the part is unchanged.
    pub fn key(run: &Run, piece: &Piece, thread: &Thread) -> Option<Key> {
        Some(run.team.verifier.as_ref()?.key.and(piece.part.key).and(Self::wording(thread)))
    }

    pub fn wording(thread: &Thread) -> Key {
        let quote = thread.anchor.span.as_ref().map(|span| span.quote()).unwrap_or_default();
        Key::of(&[&quote, thread.title.as_str(), &thread.body].map(str::as_bytes))
    }

    fn settle(&self, run: &Run, verdict: &Verdict) {
        // Doubt does not undo a confirmation, and it does undo a refutation.
        if matches!(verdict, Verdict::Undecided)
            && !self.changed.is_empty()
            && self.thread.state.is_open()
        {
            return run.ledger.leave(self.thread.id);
        }
        run.ledger.judge(self.thread.id, verdict);
        if let Some(key) = Self::key(run, &self.piece, &self.thread) {
            run.memory.remember(key, verdict);
        }
    }
}

impl Verdict {
    pub fn apply(&self, thread: &mut Thread) {
        if is_refuted(thread) {
            (thread.state, thread.reason) = (State::Proposed, None);
        }
        thread.verification = Verification::Verified;
        match self {
            Self::Confirmed { at_most } => {
                thread.severity = thread.severity.min(at_most.or(thread.severity));
            }
            Self::Refuted { reason } => {
                (thread.state, thread.reason) = (State::Dropped, Some(reason.clone()));
            }
            Self::Undecided => thread.verification = Verification::Unverified,
        }
    }
}

impl Task for Judging<'_> {
    fn tool(&self) -> Tool {
        let lower = Parameter::choice("severity", &Severity::ALL.map(Severity::name));
        let parameters = vec![
            Parameter::number("number", "The finding."),
            Parameter::text("reason", "What you found in the code."),
            Parameter::choice("verdict", &["confirmed", "refuted", "uncertain"]),
            lower.optional(),
            Parameter::text("evidence_path", "The file that refutes it.").optional(),
            Parameter::text("evidence_quote", "The lines that refute it.").optional(),
        ];
        declare("verdict", "Give your verdict on one finding.", parameters)
    }

    fn receive(&mut self, _model: &str, arguments: Arguments) -> Result<String, String> {
        let count = self.claims.len();
        let number = arguments.number("number")?.map(|number| number as usize);
        let index = number.filter(|number| *number <= count).map(|number| number - 1);
        let index = index.ok_or_else(|| format!("`number` is from 1 to {count}."))?;
        if self.is_judged[index] {
            return Ok("This finding already has its verdict.".to_owned());
        }
        let verdict = match arguments.text("verdict")?.trim().to_lowercase().as_str() {
            "confirmed" => {
                let at_most = arguments.optional_text("severity")?.map(str::parse).transpose()?;
                Verdict::Confirmed { at_most }
            }
            "refuted" => Verdict::Refuted { reason: self.refutation(arguments)? },
            "uncertain" => Verdict::Undecided,
            _ => return Err("`verdict` is confirmed, refuted or uncertain.".to_owned()),
        };
        self.claims[index].settle(self.run, &verdict);
        self.is_judged[index] = true;
        Ok("Recorded.".to_owned())
    }
}

impl Judging<'_> {
    /// The reason to show, if the evidence is in the file that it is said to be in.
    fn refutation(&self, arguments: Arguments) -> Result<String, String> {
        let workspace = &self.run.workspace;
        let path = workspace.relative(arguments.text("evidence_path")?)?;
        let quote = squeezed(arguments.text("evidence_quote")?);
        let is_telling = quote.chars().filter(|c| c.is_alphanumeric()).count() >= LEAST_EVIDENCE;
        // The old version counts: it can show that the change did not cause the defect.
        let file = self.run.diff.file(&RepoPath::new(&path)).filter(|f| !is_key_file(&f.path));
        let changed = file.and_then(|file| self.run.diff.load(file).text().cloned());
        let versions = changed.iter().flat_map(|diff| [&diff.new, &diff.old]);
        let versions =
            versions.map(|text| workspace.masker.mask(&text.bytes().to_str_lossy()).into_owned());
        let mut texts = versions.chain(once_with(|| workspace.text(&path)).flatten());
        if !is_telling || !texts.any(|text| squeezed(&text).contains(&quote)) {
            return Err(format!(
                "That quote is not in {path}, so the finding stays. Quote the code exactly, or give \
                 the verdict uncertain."
            ));
        }
        let reason = workspace.masker.mask(arguments.text("reason")?.trim());
        Ok(format!("{REFUTED}{reason}{EVIDENCE}{path})"))
    }
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}
