//! Nodes that review a change, or read a review.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Product, Result, Seat, failed, posting};
use crate::{
    model::{Consent, Diff, Event, Progress, Receipt, ReviewOptions, RunMode, Severity, Work},
    publish::bot::{self, Reviewed, Sitting},
    pull::Open,
    report::{self, Review, Terminal, counted},
    review::Ending,
    workflow::{
        definition::{Action, Node},
        writers::{Host, WriteError},
    },
};

const CODE_QUALITY_FILE: &str = "gl-code-quality-report.json";

pub(super) async fn review(seat: &Seat) -> Result<Product> {
    let posts_it = |node: &Node| {
        node.action() == Some(Action::PostReviewComments)
            && node.condition.is_none()
            && node.producers.iter().any(|(_, at)| *at == seat.index)
    };
    let is_posted = seat.stage.plan.workflow.nodes.iter().any(posts_it);
    if is_posted {
        posting::check_posting(seat)?;
    }
    let started = Timestamp::now();
    let product = product(seat, is_posted).await;
    if let (Err(WriteError::Failed(why)), true) = (&product, is_posted)
        && let Err(unsaid) = posting::failure(seat, started, why).await
    {
        seat.say(&format!("warning: {unsaid}"));
    }
    product
}

async fn product(seat: &Seat, is_posted: bool) -> Result<Product> {
    let (diff, stage) = (seat.change()?, &seat.stage);
    let order = &stage.plan.order;
    let options = match &order.work {
        Work::Review(options) => ReviewOptions { ask_above: None, ..options.clone() },
        _ => {
            ReviewOptions { model: order.model.clone(), effort: order.effort, ..Default::default() }
        }
    };
    let (checks_only, is_attended) = (options.checks_only, order.mode == RunMode::Attended);
    let options = if is_attended { options.attended() } else { options };
    let remembering = seat.visit().filter(|_| is_posted && !is_attended);
    let mut found = match remembering {
        Some(visit) => resumed(seat, &visit.open, options).await?,
        None if diff.files.is_empty() => Reviewed::new(Vec::new(), Receipt::default()),
        None => reviewed(seat, &diff, options).await?,
    };
    seat.spend(|usage| *usage = found.receipt.usage());
    let parcel = match seat.visit() {
        Some(visit) => Some(posting::pack(seat, visit, &mut found, is_posted).await?),
        None => None,
    };
    // A finding that an earlier run has posted is not looked for again, and is no less there.
    if let Some(visit) = remembering.filter(|_| !stage.stop.is_cancelled()) {
        let standing = bot::as_it_stands(&visit.open, &visit.config, &found);
        found.findings = seat.waiting_for(standing).await?;
        found.receipt.findings = found.findings.iter().map(|it| it.thread.id).collect();
    }
    let Reviewed { findings, receipt, .. } = found;
    let threads = HashMap::from_iter(findings.into_iter().map(|it| (it.thread.id, it)));
    receipt.agents.iter().filter(|it| it.turns > 0).for_each(|it| seat.credit(&it.model));
    let summary = stage.masker.mask(&receipt.summaries.join("\n\n")).into_owned();
    let review = Review::new(&diff.label, checks_only, receipt, &threads, &stage.masker);
    let mut output = report::json::review_value(&review);
    output["filesReviewed"] = output["summary"]["filesReviewed"].clone();
    output["changeSummary"] = summary.into();
    let shortfall = review.incomplete().map(|why| match stage.stop.is_cancelled() {
        true => WriteError::Cancelled,
        false => WriteError::Incomplete(why.to_owned()),
    });
    let is_kept = remembering.is_none() && !seat.setting().config.env.is_ci();
    Ok(Product {
        text: Some(report::text::review(&review, Terminal::default(), is_kept)),
        headline: Some(review.verdict()),
        shortfall,
        parcel,
        ..Product::data(output.clone(), format!("{output:#}"))
    })
}

pub(super) fn threshold(seat: &Seat) -> Result<Product> {
    let severity = seat.parsed("severity")?.unwrap_or(Severity::High);
    let least = seat.parsed("minIssues")?.unwrap_or(1_usize);
    let count = issues(seat)?.iter().filter(|issue| severity_of(issue) >= severity).count();
    let output = json!({ "matched": count >= least, "count": count, "severity": severity, "minIssues": least });
    Ok(Product::data(output, format!("{} at {severity} or worse", counted(count, "finding"))))
}

pub(super) async fn code_quality(seat: &Seat) -> Result<Product> {
    let entries = issues(seat)?;
    let path = seat.option("path")?.unwrap_or_else(|| CODE_QUALITY_FILE.to_owned());
    seat.write(&path, &report::code_quality::of_issues(entries)).await?;
    let response = format!("Wrote {} to {path}", counted(entries.len(), "finding"));
    Ok(Product::data(json!({ "path": path, "issues": entries.len() }), response))
}

/// Those of the review that the node names.
pub(super) fn issues(seat: &Seat) -> Result<&[Value]> {
    let issues = seat.artifact("review")?.and_then(|review| review["issues"].as_array());
    Ok(issues.map_or(&[], Vec::as_slice))
}

/// Pays only for what the pull request does not remember as reviewed, as `review --post` does.
async fn resumed(seat: &Seat, open: &Open, options: ReviewOptions) -> Result<Reviewed> {
    let (cx, watcher) = (seat.context(), seat.clone());
    let local =
        block_in_place(|| seat.setting().site.threads(open.diff.clone())).map_err(failed)?;
    let local = local.into_iter().map(|it| it.thread).collect();
    let config = cx.with_what_is_left();
    let sitting = Sitting { options, verbosity: None, local, cache: cx.cache, cancel: cx.cancel };
    let watch = move |event| match event {
        Event::Progress(progress) => show(&watcher, &progress),
        Event::Notice(notice) => watcher.say(&notice),
        _ => {}
    };
    bot::review(open, &config, sitting, watch).await.map_err(failed)
}

fn show(seat: &Seat, progress: &Progress) {
    seat.spend(|usage| *usage = progress.usage);
    seat.doing(&format!("{}  {}", progress.files(), progress.activity));
}

/// Asks first if it would cost more than `options` allow.
async fn reviewed(seat: &Seat, diff: &Arc<Diff>, mut options: ReviewOptions) -> Result<Reviewed> {
    loop {
        let (watcher, stage) = (seat.clone(), &seat.stage);
        let progress = Box::new(move |progress| show(&watcher, &progress));
        let (config, site) = (seat.context().with_what_is_left(), &stage.setting.site);
        let review =
            || site.review(diff.clone(), config, options.clone(), stage.stop.clone(), progress);
        let estimate = match block_in_place(review).map_err(failed)? {
            (Ending::Reviewed(receipt), mut threads) => {
                let raised = receipt.findings.iter().filter_map(|id| threads.remove(id));
                return Ok(Reviewed::new(raised.collect(), receipt));
            }
            (Ending::TooCostly(estimate), _) => estimate,
        };
        seat.doing("waiting for approval");
        if seat.confirm(Consent::Review(estimate)).await == Some(false) {
            return Err(WriteError::Cancelled);
        }
        options.ask_above = None;
    }
}

fn severity_of(issue: &Value) -> Severity {
    issue["severity"].as_str().and_then(|name| name.parse().ok()).unwrap_or(Severity::Low)
}
