//! A reviewer's conversation about one unit.

use std::{borrow::Cow, sync::Arc};

use super::{
    cache::{Reviewed, Summary},
    ledger::{Raised, Source},
    part::fenced,
    pipeline::Run,
    plan::Piece,
    verifier::Claim,
};
use crate::{
    agent::{Arguments, Halt, Parameter, Task, Workspace, declare},
    llm::Tool,
    model::{
        Category, Diff, FileChange, Finding, Origin, RepoPath, Severity, Side, Thread,
        secrets::Masker, visible_line,
    },
};

/// A longer list of the change's files says little, and would be paid for in every unit.
const MAX_LISTED_FILES: usize = 60;
const MAX_TITLE_CHARS: usize = 200;
const LOST_FINDING: &str = "the model reported a finding in a form that could not be read";

struct Reporting<'a> {
    run: &'a Run,
    pieces: &'a [Arc<Piece>],
    /// For each piece, its findings as the model wrote them.
    findings: Vec<Vec<Finding>>,
    claims: &'a mut Vec<Claim>,
}

/// Reviews `pieces`, which have one reviewer, and adds what needs a verdict to `claims`. The files
/// are settled unless this fails.
pub(super) async fn review(
    run: &Run,
    pieces: &[Arc<Piece>],
    claims: &mut Vec<Claim>,
) -> Result<(), Halt> {
    let member = &run.team.reviewers[pieces[0].reviewer];
    let request = format!(
        "{}{}Review this:\n\n{}\n\nReport what this change gets wrong, then call `finish`.",
        overview(&run.diff),
        pieces[0].guidance,
        change(pieces),
    );
    let brief = member.brief(member, &request)?;
    let mut task = Reporting { run, pieces, findings: vec![Vec::new(); pieces.len()], claims };
    let answer = run.runner.run(&brief, Some(&mut task)).await?;
    let files = pieces.iter().map(|piece| piece.file);
    if answer.lost_calls > 0 {
        run.tracker.settle(files, Some(LOST_FINDING));
        return Ok(());
    }
    let text = run.workspace.masker.mask(&answer.text).into_owned();
    let summary = Summary { text, parts: pieces.len() };
    for (piece, findings) in pieces.iter().zip(task.findings) {
        let starts = piece.part.starts.clone();
        run.memory.remember(piece.key, &Reviewed { findings, starts, summary: summary.clone() });
        run.note_reviewed(piece);
    }
    run.add_summary(pieces[0].file, summary.text);
    run.tracker.settle(files, None);
    Ok(())
}

/// Restores the secrets in a finding's code and admits it. The prose stays masked.
pub(super) fn raise(
    run: &Run,
    source: &Source,
    mut finding: Finding,
) -> Result<Option<Claim>, String> {
    restore_secrets(&run.workspace.masker, &mut finding);
    let recall = |thread: &Thread| run.memory.recall(Claim::key(run, &source.piece, thread)?);
    match run.ledger.raise(finding, Some(source), recall) {
        Raised::Unchecked(thread) => Ok(Some(Claim::new(*thread, source.piece.clone()))),
        Raised::Misplaced(reason) => Err(reason),
        Raised::Settled => Ok(None),
    }
}

pub(super) fn change(pieces: &[Arc<Piece>]) -> String {
    let parts: Vec<&str> = pieces.iter().map(|piece| piece.part.text.as_str()).collect();
    fenced("change", &parts.join("\n"))
}

/// The same for every unit, so it comes first.
fn overview(diff: &Diff) -> String {
    match diff.files.len() {
        ..=1 => String::new(),
        count @ MAX_LISTED_FILES.. => format!("The whole change has {count} files.\n\n"),
        _ => {
            let row = |file: &FileChange| {
                format!("{} {}\n", file.status.letter(), visible_line(&file.path.to_text()))
            };
            let list = fenced("change", &diff.files.iter().map(row).collect::<String>());
            format!(
                "The files of the whole change, of which you may be given only some:\n\n{list}\n\n"
            )
        }
    }
}

/// `report_finding`, for every reviewer.
pub fn finding_tool() -> Tool {
    let parameters = vec![
        Parameter::text("path", "The file, as the change names it."),
        Parameter::number("line", "The last quoted line."),
        Parameter::number("start_line", "The first quoted line.").optional(),
        Parameter::choice("side", &["new", "old"]).optional(),
        Parameter::text("quote", "The lines at fault, whole and exact."),
        Parameter::choice("severity", &Severity::ALL.map(Severity::name)),
        Parameter::choice("category", &Category::ALL.map(Category::name)),
        Parameter::text("title", "What goes wrong, in under 80 characters."),
        Parameter::text("problem", "The trigger and the consequence, in Markdown."),
        Parameter::text("solution", "The smallest fix, in words."),
        Parameter::text("suggestion", "Code to replace the quoted lines.").optional(),
    ];
    declare("report_finding", "Report one defect in the change.", parameters)
}

pub(super) fn parse_finding(
    workspace: &Workspace,
    origin: Origin,
    arguments: Arguments,
) -> Result<Finding, String> {
    parse(workspace, origin, arguments).map_err(|why| format!("Not recorded: {why}"))
}

pub(super) fn restore_secrets(masker: &Masker, finding: &mut Finding) {
    finding.path = match masker.unmask(&finding.path.to_text()) {
        Cow::Owned(path) => RepoPath::new(path),
        _ => finding.path.clone(),
    };
    for code in finding.quote.iter_mut().chain(&mut finding.suggestion) {
        *code = masker.unmask(code).into_owned();
    }
}

/// What a reviewer is told of a finding that has no place in the change.
pub(super) fn set_aside(reason: &str) -> String {
    format!(
        "Set aside: {reason}. If a line of this change causes it, report it again and quote that \
         line exactly."
    )
}

/// Strict about what decides a finding's place and weight, and lenient about the rest.
fn parse(workspace: &Workspace, origin: Origin, arguments: Arguments) -> Result<Finding, String> {
    let masked = |text: &str| workspace.masker.mask(text).into_owned();
    let prose = |name| arguments.optional_text(name).map(|text| masked(text.unwrap_or("").trim()));
    let path = arguments.text("path").or_else(|why| arguments.text("file").or(Err(why)))?;
    let side = match arguments.optional_text("side")?.map(str::to_lowercase).as_deref() {
        None | Some("new" | "right") => Side::New,
        Some("old" | "left") => Side::Old,
        Some(_) => return Err("`side` is new or old.".to_owned()),
    };
    let (line, quote) = (arguments.number("line")?, arguments.optional_text("quote")?);
    if line.is_none() && quote.is_none() {
        return Err("`quote` and `line` are required.".to_owned());
    }
    let title = masked(arguments.text("title")?);
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let category = arguments.optional_text("category")?.and_then(|name| name.parse().ok());
    Ok(Finding {
        origin,
        path: RepoPath::new(workspace.relative(path).unwrap_or_else(|_| path.into())),
        side,
        line,
        start_line: arguments.number("start_line")?,
        quote: quote.map(masked),
        severity: arguments.text("severity")?.parse()?,
        category: category.unwrap_or(Category::Quality),
        title: title.chars().take(MAX_TITLE_CHARS).collect(),
        problem: prose("problem")?,
        solution: prose("solution")?,
        suggestion: arguments.optional_text("suggestion")?.map(masked),
    })
}

impl Task for Reporting<'_> {
    fn tool(&self) -> Tool {
        finding_tool()
    }

    fn receive(&mut self, model: &str, arguments: Arguments) -> Result<String, String> {
        let agent = self.run.team.reviewers[self.pieces[0].reviewer].agent.id.to_string();
        let origin = Origin::Agent { agent, model: model.to_owned() };
        let finding = parse_finding(&self.run.workspace, origin, arguments)?;
        let owner = self.owner(&finding);
        if !self.findings[owner].contains(&finding) {
            self.findings[owner].push(finding.clone());
        }
        let source = Source { piece: self.pieces[owner].clone(), is_fresh: true };
        match raise(self.run, &source, finding) {
            Ok(claim) => self.claims.extend(claim),
            Err(reason) => return Ok(set_aside(&reason)),
        }
        Ok("Recorded.".to_owned())
    }
}

impl Reporting<'_> {
    /// The piece that a finding is cached with: its own file's, else the first.
    fn owner(&self, finding: &Finding) -> usize {
        let written = finding.path.as_bytes();
        let path_of = |piece: &Arc<Piece>| self.run.diff.files[piece.file].path.as_bytes();
        let exact = self.pieces.iter().position(|piece| path_of(piece) == written);
        let loose = |piece: &Arc<Piece>| {
            path_of(piece).ends_with(written) || written.ends_with(path_of(piece))
        };
        exact.or_else(|| self.pieces.iter().position(loose)).unwrap_or(0)
    }
}
