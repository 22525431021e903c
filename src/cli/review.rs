//! `revdeck review`.

use std::{collections::HashMap, path::Path, process::ExitCode};

use super::{
    EXIT_FINDINGS, EXIT_INCOMPLETE, Failure,
    client::{Client, masker},
    output::{self, Output},
    progress::Meter,
};
use crate::{
    command::{
        post::{PostingArgs, pull_request},
        review::{Args, Format, ReportArgs},
    },
    config::Env,
    forge,
    model::{
        Diff, Event, Placed, PostResult, PostSource, PullEvent, PullRequest, Receipt, Request,
        ReviewOptions, Revision, Scope, Target, ThreadId, secrets::Masker,
    },
    publish::{GitHubDiff, github_review},
    report::{Entry, Review, code_quality, counted, json, markdown, sarif, text},
};

/// A command that ends in the report of a review.
pub(super) struct Headless<'a> {
    pub env: &'a Env,
    pub report: &'a ReportArgs,
    pub options: ReviewOptions,
}

/// Writes the lines of `--format jsonl` as the findings arrive.
#[derive(Default)]
struct Stream {
    written: HashMap<ThreadId, String>,
    failure: Option<Failure>,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let (mut target, options) = (args.target.read(&env).map_err(Failure::new)?, args.options());
    let is_job = || target.scope == Scope::Auto && matches!(forge::pipeline(&env), Ok(Some(_)));
    let is_pull = args.post || matches!(target.scope, Scope::Pull(_)) || is_job();
    let is_bot = args.post || (options.shard.is_some() && is_pull);
    if !is_bot && args.posting != PostingArgs::default() {
        return Err(Failure::new("--verbosity and the Cursor links are for --post"));
    } else if args.bg {
        return super::runs::detach(&env, args.in_background(Some(target)));
    } else if is_bot {
        target = pull_request(target).map_err(Failure::new)?;
    }
    let request = if is_bot { args.as_bot() } else { Request::Review(options.clone()) };
    Headless { env: &env, report: &args.report, options }.run(target, request)
}

impl Headless<'_> {
    /// Opens `target`, has the engine serve `request`, and writes the report.
    pub fn run(&self, target: Target, request: Request) -> Result<ExitCode, Failure> {
        let (env, format, masker) = (self.env, self.report.format(), masker(self.env));
        let mut client = Client::start(env);
        client.ask(Request::Recover)?;
        let opened = client.open(env, target)?;
        opened.check_paths(env)?;
        // Its refusal must come before the other report is emptied.
        if let Some(file) = &self.report.code_quality_report {
            output::check(env, file)?;
        }
        let diff = opened.diff;
        // Before any request is paid for, and so that no earlier report is left to pass for this one.
        let mut out = Output::open(env, self.report.output.as_deref())?;
        let mut quality = self.quality_report()?;
        let (mut stream, mut result, mut ending) = (Stream::default(), None, Ok(None));
        let is_bot = matches!(request, Request::Post(_));
        if diff.files.is_empty() && !is_bot {
            result = Some(PostResult::default());
        } else {
            client.cancel_on_interrupt()?;
            let reviews = !matches!(&request, Request::Post(it) if matches!(it.source, PostSource::Reports { .. }));
            let mut meter = if reviews { Meter::start(env, &diff) } else { Meter::default() };
            ending = client.follow(request, |event| match event {
                Event::Progress(progress) => meter.show(&progress),
                Event::Notice(notice) => meter.above(|| output::note(&masker.mask(&notice))),
                Event::Thread(placed) => {
                    meter.count(&placed.thread);
                    if format == Format::Jsonl {
                        meter.above(|| stream.write(&mut out, &placed, &masker));
                    }
                }
                Event::Reviewed(receipt) => {
                    result = Some(PostResult { receipt, ..PostResult::default() })
                }
                Event::Posted(posted) => result = Some(*posted),
                _ => {}
            });
        }
        // A review that could not be posted still has its report.
        let mut result = match (result, &ending) {
            (Some(result), _) => result,
            (None, Ok(_)) => PostResult {
                receipt: Receipt::abandoned(&diff, "the review was stopped"),
                ..PostResult::default()
            },
            (None, Err(_)) => return ending.map(|_| ExitCode::FAILURE),
        };
        client.threads.extend(result.threads.drain(..).map(|it| (it.thread.id, it)));
        let mut review = Review::new(
            &diff.label,
            self.options.checks_only,
            result.receipt,
            &client.threads,
            &masker,
        );
        review.has_files = !diff.files.is_empty();
        stream.failure.map_or(Ok(()), Err)?;
        if let Some(file) = &mut quality {
            file.write(code_quality::review(&review))?;
        }
        let report = match format {
            Format::Text => {
                text::review(&review, out.terminal.unwrap_or_default(), !is_bot && !env.is_ci())
            }
            Format::Markdown => markdown::review(&review),
            Format::Json => self.document(&review, &diff, result.handover.as_deref()),
            Format::Jsonl => json::closing_lines(&review, |id| stream.written.contains_key(&id)),
            Format::Sarif => sarif::review(&review),
            Format::CodeQuality => code_quality::review(&review),
            Format::Github => github_call(&mut client, &review, &diff, self::masker(env))?,
        };
        let is_in_log = is_bot && format == Format::Text && self.report.output.is_none();
        out.write(if is_in_log { as_plain_text(env, report) } else { report })?;
        // Where the report is not in sight, its conclusion is.
        if out.terminal.is_none() && (format != Format::Text || self.report.output.is_some()) {
            output::note(&review.verdict());
            review.incomplete().inspect(|why| output::note(&format!("Incomplete: {why}")));
        }
        result.annotations.iter().chain(&ending?).for_each(|line| output::note(line));
        Ok(self.exit_code(&review))
    }

    fn quality_report(&self) -> Result<Option<Output>, Failure> {
        let Some(path) = self.report.code_quality_report.as_deref() else { return Ok(None) };
        let main = self.report.output.as_deref().unwrap_or(Path::new("-"));
        if self.env.cwd.join(path) == self.env.cwd.join(main) {
            return Err(Failure::new(
                "--code-quality-report needs a file of its own; for that report alone, use --format codequality",
            ));
        }
        Output::open(self.env, Some(path)).map(Some)
    }

    /// The review document, with what `post-comments` needs to know that it fits.
    fn document(&self, review: &Review, diff: &Diff, handover: Option<&str>) -> String {
        let mut document = json::review_value(review);
        if let Revision::Commit(commit) = &diff.new {
            document["metadata"]["commit"] = commit.as_str().into();
        }
        if let Some(shard) = self.options.shard {
            document["metadata"]["shard"] = shard.to_string().into();
        }
        if let Some(handover) = handover.and_then(|json| serde_json::from_str(json).ok()) {
            document["handover"] = handover;
        }
        json::pretty(&document)
    }

    fn exit_code(&self, review: &Review) -> ExitCode {
        if let Some(severity) = self.report.fail_on
            && let count @ 1.. = review.reaching(severity)
        {
            output::note(&format!("Failing: {} at {severity} or worse", counted(count, "finding")));
            return ExitCode::from(EXIT_FINDINGS);
        }
        review.incomplete().map_or(ExitCode::SUCCESS, |_| ExitCode::from(EXIT_INCOMPLETE))
    }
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

/// Comments are placed on GitHub's own diff, if the change is a pull request there.
fn github_call(
    client: &mut Client,
    review: &Review,
    diff: &Diff,
    masker: Masker,
) -> Result<String, Failure> {
    let mut hosted = None;
    if matches!(diff.target.scope, Scope::Pull(_)) {
        hosted = client.fetch(Request::Pull(PullRequest::ReadPatches), |event| match event {
            Event::Pull(PullEvent::Patches(pull, patches)) => Some(GitHubDiff::of(*pull, patches)),
            _ => None,
        })?;
    }
    let findings = Vec::from_iter(review.finding_ids().filter_map(|id| client.threads.get(&id)));
    let places = hosted.unwrap_or_else(|| GitHubDiff::expected(diff, &findings));
    Ok(github_review(review, &findings, places, masker))
}

/// The runner of Actions obeys commands in a job's log, and a report quotes strangers and models.
fn as_plain_text(env: &Env, report: String) -> String {
    let token = Masker::random_salt();
    match env.var("GITHUB_ACTIONS") {
        Some(_) => format!("::stop-commands::{token}\n{report}::{token}::\n"),
        None => report,
    }
}
