//! Nodes that fix threads, and run the gates.

use std::{collections::HashSet, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Product, Result, Seat, failed, reviewing::issues};
use crate::{
    model::{
        Anchor, Diff, KnownIds, Origin, Patch, Place, Placed, Severity, Thread, ThreadId, Work,
    },
    report::counted,
    workflow::{
        fix,
        gates::{self, Status},
        writers::{Host, WriteError},
    },
};

struct Choice {
    threads: Vec<Thread>,
    /// The review's others.
    known: Vec<Thread>,
    attempts: Vec<Patch>,
    /// How many were passed over because someone has changed their code.
    outdated: usize,
}

pub(super) async fn fix(seat: &Seat) -> Result<Product> {
    let (diff, cx) = (seat.change()?, seat.editing_context()?);
    let Choice { threads, known, attempts, outdated } = block_in_place(|| choose(seat, diff))?;
    if threads.is_empty() {
        let least = seat.parsed::<Severity>("severity")?;
        let which = least.map_or(String::new(), |least| format!(" at {least} or worse"));
        let output = output_of(&fix::Report::default());
        let why = match outdated {
            0 => format!("no finding{which} is open"),
            _ => format!(
                "the code of {} has changed; review again",
                counted(outdated, "open finding")
            ),
        };
        return Ok(Product::data(output, format!("Nothing to fix: {why}")));
    }
    let dry_run = seat.stage.plan.order.work.is_dry_run();
    let order = fix::Order {
        threads,
        known,
        attempts,
        instructions: seat.option("instructions")?,
        max_rounds: seat.parsed("maxIterations")?,
        gates: seat.flag("gates")? != Some(false),
        dry_run,
    };
    let report = fix::run(&cx, order).await?;
    let mut product = Product::data(output_of(&report), report.text());
    let verdict =
        product.response.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    product.headline = Some(verdict.to_owned());
    product.shortfall = match &report.incomplete {
        Some(why) => Some(WriteError::Incomplete(why.clone())),
        None if seat.rejected.get().is_some() && !report.is_success() => {
            Some(WriteError::Cancelled)
        }
        None => (!report.is_success()).then(|| WriteError::Unresolved(verdict.to_owned())),
    };
    if let Some(patch) = report.patch.filter(|_| dry_run) {
        product.output["patch"] = seat.propose(patch).into();
    }
    Ok(product)
}

pub(super) async fn gates(seat: &Seat) -> Result<Product> {
    let outcomes = gates::run(&seat.context()).await?;
    let named = |status| {
        Vec::from_iter(
            outcomes.iter().filter(|it| it.status == status).map(|it| it.name.to_string()),
        )
    };
    let (passed, broken) = (named(Status::Pass), named(Status::Fail));
    let response =
        format!("{} passed, {} skipped", counted(passed.len(), "gate"), named(Status::Skip).len());
    // What needs this node counts on the checks, so one that was not run stops it too.
    let skipped = outcomes.iter().find(|it| it.status == Status::Skip);
    let shortfall = match broken.is_empty() {
        true => skipped.map(|gate| WriteError::Incomplete(gate.headline())),
        false => Some(failed(format!("{} failed", broken.join(" and ")))),
    };
    let output = json!({ "passed": shortfall.is_none(), "gates": outcomes });
    Ok(Product { shortfall, ..Product::data(output, response) })
}

fn output_of(report: &fix::Report) -> Value {
    let mut output = report.json();
    output["success"] = report.is_success().into();
    output
}

fn choose(seat: &Seat, diff: Arc<Diff>) -> Result<Choice> {
    let site = &seat.stage.setting.site;
    let mut listed: Option<Vec<String>> = None;
    let given = seat.input()?.filter(|text| !text.trim().is_empty());
    let prose = given.as_deref().filter(|text| !is_meant_as_json(text));
    if let Some(report) = given.as_ref().filter(|_| prose.is_none()) {
        let (line, ids) = site.import(diff.clone(), report).map_err(|why| {
            failed(format!("{why}; save the review to fix with `revdeck review -o review.json`"))
        })?;
        seat.output(&seat.stage.safe(&line));
        listed = Some(ids.iter().map(ThreadId::to_string).collect());
    } else if prose.is_none() && seat.node().option("review").is_some() {
        listed =
            Some(issues(seat)?.iter().filter_map(|it| Some(it["id"].as_str()?.into())).collect());
    }
    let all = site.threads(diff).map_err(failed)?;
    let typed = match &seat.stage.plan.order.work {
        Work::Fix(order) => &order.threads[..],
        _ => &[],
    };
    let ids = KnownIds::new(all.iter().map(|it| it.thread.id));
    let named = typed.iter().map(|typed| ids.find(typed).map_err(failed));
    let named: HashSet<ThreadId> = named.collect::<Result<_>>()?;
    let least = seat.parsed::<Severity>("severity")?;
    let is_wanted = |Placed { thread, .. }: &Placed| match named.is_empty() {
        false => named.contains(&thread.id),
        true => {
            thread.state.is_open()
                && !thread.anchor.path.as_bytes().is_empty()
                && thread.severity >= least
                && prose.is_none_or(|text| repeats(text, thread))
                && listed.as_ref().is_none_or(|ids| ids.contains(&thread.id.to_string()))
        }
    };
    let (wanted, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_wanted);
    let open = wanted.iter().filter(|it| it.thread.state.is_open()).map(|it| it.thread.id);
    let attempts = site.attempts(&Vec::from_iter(open)).map_err(failed)?;
    // Code that a failed fix has changed is still waiting for its fix.
    let (wanted, stale): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|it| {
        let is_attempted = attempts.iter().any(|patch| patch.fixes.contains(&it.thread.id));
        it.place != Place::Outdated || !named.is_empty() || is_attempted
    });
    let outdated = stale.len();
    others.extend(stale);
    let threads = |placed: Vec<Placed>| placed.into_iter().map(|it| it.thread).collect();
    let (mut threads, known): (Vec<Thread>, _) = (threads(wanted), threads(others));
    threads.extend(prose.map(|text| review_in_words(text, least)));
    Ok(Choice { threads, known, attempts, outdated })
}

/// So that a report which is cut short is refused, and `[HIGH] a.py …` is not.
fn is_meant_as_json(text: &str) -> bool {
    let mut start = text.chars().filter(|c| !c.is_whitespace());
    matches!((start.next(), start.next()), (Some('{'), _) | (Some('['), Some('{' | ']')))
}

/// Whether a review that was saved as text has this finding of ours in it.
fn repeats(text: &str, thread: &Thread) -> bool {
    !thread.title.is_empty() && text.contains(&thread.title)
}

/// One thread, in no file and never stored, for all that a review in prose asks for.
fn review_in_words(text: &str, least: Option<Severity>) -> Thread {
    let limit = |least| format!("Where the review rates an issue below {least}, leave it alone.");
    Thread {
        origin: Origin::Import { tool: "a review".to_owned() },
        title: "All that the review asks for".to_owned(),
        body: text.trim().to_owned(),
        solution: least.map(limit).unwrap_or_default(),
        ..Thread::comment(Anchor::file("".into()), "", Timestamp::now())
    }
}
