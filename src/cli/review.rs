//! `revdeck review`.

use std::{collections::HashMap, process::ExitCode};

use super::{
    EXIT_FINDINGS, EXIT_INCOMPLETE, Failure,
    client::{Client, masker},
    output::{self, Output},
    progress::Meter,
};
use crate::{
    command::review::{Args, Format},
    config::Env,
    model::{
        Coverage, CoverageStatus, Diff, Event, Placed, Receipt, Request, ThreadId, secrets::Masker,
    },
    report::{Entry, Review, counted, json, markdown, text},
};

/// Writes the lines of `--format jsonl` as the findings arrive.
#[derive(Default)]
struct Stream {
    written: HashMap<ThreadId, String>,
    failure: Option<Failure>,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    if args.bg {
        let target = args.target.read(&env).map_err(Failure::new)?;
        return super::runs::detach(&env, args.in_background(Some(target)));
    }
    let (options, format, masker) = (args.options(), args.report.format(), masker(&env));
    let mut client = Client::start(&env);
    client.ask(Request::Recover)?;
    let diff = client.open(&env, args.target.read(&env).map_err(Failure::new)?)?.diff;
    // Before any request is paid for, and so that no earlier report is left to pass for this one.
    let mut out = Output::open(&env, args.report.output.as_deref())?;
    let mut stream = Stream::default();
    let mut receipt = diff.files.is_empty().then(Receipt::default);
    if receipt.is_none() {
        client.cancel_on_interrupt()?;
        let mut meter = Meter::start(&env, &diff);
        client.follow(Request::Review(options.clone()), |event| match event {
            Event::Progress(progress) => meter.show(&progress),
            Event::Notice(notice) => meter.above(|| output::note(&masker.mask(&notice))),
            Event::Thread(placed) => {
                meter.count(&placed.thread);
                if format == Format::Jsonl {
                    meter.above(|| stream.write(&mut out, &placed, &masker));
                }
            }
            Event::Reviewed(ended) => receipt = Some(ended),
            _ => {}
        })?;
    }
    let receipt = receipt.unwrap_or_else(|| abandoned(&diff));
    let review = Review::new(&diff.label, options.checks_only, receipt, &client.threads, &masker);
    stream.failure.map_or(Ok(()), Err)?;
    out.write(match format {
        Format::Text => text::review(&review, out.terminal.unwrap_or_default()),
        Format::Markdown => markdown::review(&review),
        Format::Json => json::review(&review),
        Format::Jsonl => json::closing_lines(&review, |id| stream.written.contains_key(&id)),
    })?;
    // Where the report is not in sight, its conclusion is.
    if out.terminal.is_none() && (format != Format::Text || args.report.output.is_some()) {
        output::note(&review.verdict());
        review.incomplete().inspect(|why| output::note(&format!("Incomplete: {why}")));
    }
    if let Some(severity) = args.report.fail_on
        && let count @ 1.. = review.reaching(severity)
    {
        output::note(&format!("Failing: {} at {severity} or worse", counted(count, "finding")));
        return Ok(ExitCode::from(EXIT_FINDINGS));
    }
    Ok(review.incomplete().map_or(ExitCode::SUCCESS, |_| ExitCode::from(EXIT_INCOMPLETE)))
}

impl Stream {
    fn write(&mut self, out: &mut Output, placed: &Placed, masker: &Masker) {
        let entry = Entry::new(placed, masker);
        let update = json::finding_line(&entry, false);
        let line = match self.written.get(&placed.thread.id) {
            None if placed.thread.state.is_open() => json::finding_line(&entry, true),
            Some(last) if *last != update => update.clone(),
            _ => return,
        };
        self.written.insert(placed.thread.id, update);
        self.failure = self.failure.take().or(out.write(line).err());
    }
}

/// The receipt of a review that was stopped before it could write one.
fn abandoned(diff: &Diff) -> Receipt {
    let reason = Some("the review was stopped".to_owned());
    let coverage = diff.files.iter().map(|file| Coverage {
        path: file.path.clone(),
        status: CoverageStatus::Failed,
        reason: reason.clone(),
    });
    Receipt { coverage: coverage.collect(), incomplete: reason, ..Receipt::default() }
}
