//! Nodes that review a change, or read a review.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Product, Result, Seat, failed, posting};
use crate::{
    model::{
        Consent, Diff, Placed, Progress, Receipt, ReviewOptions, RunMode, Severity, ThreadId, Work,
    },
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
    if !seat.stage.plan.workflow.nodes.iter().any(posts_it) {
        return product(seat).await;
    }
    posting::check_posting(seat)?;
    let started = Timestamp::now();
    let product = product(seat).await;
    if let Err(WriteError::Failed(why)) = &product
        && let Err(unsaid) = posting::failure(seat, started, why).await
    {
        seat.say(&format!("warning: {unsaid}"));
    }
    product
}

async fn product(seat: &Seat) -> Result<Product> {
    let (diff, stage) = (seat.change()?, &seat.stage);
    let order = &stage.plan.order;
    let options = match &order.work {
        Work::Review(options) => ReviewOptions { ask_above: None, ..options.clone() },
        _ => {
            ReviewOptions { model: order.model.clone(), effort: order.effort, ..Default::default() }
        }
    };
    let checks_only = options.checks_only;
    let options = if order.mode == RunMode::Attended { options.attended() } else { options };
    let (receipt, threads) = match diff.files.is_empty() {
        true => Default::default(),
        false => reviewed(seat, &diff, options).await?,
    };
    seat.spend(|usage| *usage = receipt.usage());
    let writers = receipt.agents.iter().filter(|it| it.turns > 0);
    writers.for_each(|it| seat.credit(&it.model));
    let kept = Some(receipt.clone());
    let summary = stage.masker.mask(&receipt.summaries.join("\n\n")).into_owned();
    let review = Review::new(&diff.label, checks_only, receipt, &threads, &stage.masker);
    let mut output = report::json::review_value(&review);
    output["filesReviewed"] = output["summary"]["filesReviewed"].clone();
    output["changeSummary"] = summary.into();
    let shortfall = review.incomplete().map(|why| match stage.stop.is_cancelled() {
        true => WriteError::Cancelled,
        false => WriteError::Incomplete(why.to_owned()),
    });
    Ok(Product {
        text: Some(report::text::review(&review, Terminal::default())),
        headline: Some(review.verdict()),
        shortfall,
        receipt: kept,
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

/// Asks first if it would cost more than `options` allow.
async fn reviewed(
    seat: &Seat,
    diff: &Arc<Diff>,
    mut options: ReviewOptions,
) -> Result<(Receipt, HashMap<ThreadId, Placed>)> {
    loop {
        let (watcher, stage) = (seat.clone(), &seat.stage);
        let progress = Box::new(move |progress: Progress| {
            watcher.spend(|usage| *usage = progress.usage);
            watcher.doing(&format!("{}  {}", progress.files(), progress.activity));
        });
        let (config, site) = (seat.context().with_what_is_left(), &stage.setting.site);
        let review =
            || site.review(diff.clone(), config, options.clone(), stage.stop.clone(), progress);
        let estimate = match block_in_place(review).map_err(failed)? {
            (Ending::Reviewed(receipt), threads) => return Ok((receipt, threads)),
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
