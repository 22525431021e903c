//! `review address`: sorts the open threads, fixes what they ask for, and drafts a reply to each.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{
    Result, threads,
    triage::{self, Kind, Sorted},
};
use crate::{
    model::{Anchor, Origin, Reply, RunMode, Thread, ThreadId, visible_line},
    pull::marker,
    report::counted,
    workflow::{
        Product, Seat,
        fix::{self, Verdict},
        writers::{Context, WriteError},
    },
};

/// The positions of its steps.
pub const SORT: usize = 0;
pub const FIX: usize = 1;
/// Starts the reply to a thread whose fix failed, whatever a model makes of that.
const NOT_FIXED: &str = "Not fixed yet.";

pub async fn sort(seat: &Seat, is_local: bool) -> Result<Product> {
    let cx = context(seat, is_local).await?;
    let threads = threads(seat)?.into_iter().map(|placed| placed.thread);
    let mut waiting = Vec::from_iter(threads.filter(|thread| awaits_answer(thread, is_local)));
    if !is_local {
        // A bot's summary or description asks for nothing that its findings do not.
        let (kind, bots) =
            (seat.pull().await?.pull.repository.kind, &cx.config.settings.bot_accounts);
        waiting
            .retain(|it| !(it.anchor.is_whole() && marker::is_bot(it.origin.name(), kind, bots)));
    }
    let sorted = triage::sort(&cx, &waiting).await?;
    let fixes = sorted.iter().filter(|it| it.kind == Kind::Fix).count();
    Ok(Product::data(json!(sorted), format!("{}, {fixes} to fix", counted(sorted.len(), "thread"))))
}

pub async fn fix(seat: &Seat, is_local: bool, commit: bool, gates: bool) -> Result<Product> {
    let (cx, mut sorted) = (context(seat, is_local).await?, sorted_by(seat, SORT)?);
    let wanted: HashMap<_, _> =
        sorted.iter().filter(|it| it.kind == Kind::Fix).map(|it| (it.thread, &it.path)).collect();
    let all = threads(seat)?.into_iter().map(|placed| placed.thread);
    let (mut threads, known): (Vec<_>, _) = all.partition(|it| wanted.contains_key(&it.id));
    if threads.is_empty() {
        return Ok(Product::data(json!(sorted), "Nothing to fix"));
    }
    for thread in threads.iter_mut().filter(|thread| thread.anchor.is_whole()) {
        thread.anchor = Anchor::file(wanted[&thread.id].as_deref().unwrap_or_default().into());
    }
    // Gates run what the agent wrote, and anyone can write the comment that steers it.
    let gates = gates || seat.order().mode == RunMode::Attended || threads.iter().all(is_all_ours);
    if !gates {
        seat.say(
            "no gate is run on a fix that others asked for and you have not read; --gates does",
        );
    }
    let ids = Vec::from_iter(threads.iter().map(|thread| thread.id));
    let attempts =
        block_in_place(|| seat.setting().site.attempts(&ids)).map_err(WriteError::Failed)?;
    let report =
        fix::run(&cx, fix::Order { threads, known, attempts, gates, ..Default::default() }).await?;
    let endings: HashMap<_, _> = report.findings.iter().map(|it| (it.id, it)).collect();
    for sorted in &mut sorted {
        if let Some(ending) = endings.get(&sorted.thread) {
            sorted.is_fixed = Some(ending.verdict == Verdict::Fixed);
            sorted.reason.clone_from(&ending.reason);
        }
    }
    let mut text = report.text();
    let mut headline = text.lines().last().map(str::to_owned);
    if commit && report.is_success() {
        let edits = report.earlier.iter().chain(&report.patch).flat_map(|patch| &patch.edits);
        let line = commit_files(seat, edits.map(|edit| edit.path.to_string()).collect()).await?;
        text += &line;
        headline = Some(line);
    } else if commit {
        text += "Nothing is committed, since not every fix was accepted.";
    }
    let shortfall = report.incomplete.map(WriteError::Incomplete);
    Ok(Product { headline, shortfall, ..Product::data(json!(sorted), text) })
}

pub async fn reply(seat: &Seat, is_local: bool) -> Result<Product> {
    let (cx, site) = (context(seat, is_local).await?, &seat.setting().site);
    let mut all: HashMap<ThreadId, Thread> =
        threads(seat)?.into_iter().map(|placed| (placed.thread.id, placed.thread)).collect();
    let sorted = sorted_by(seat, FIX)?.into_iter();
    let threads = Vec::from_iter(sorted.filter_map(|it| Some((all.remove(&it.thread)?, it))));
    if threads.is_empty() {
        return Ok(Product::data(json!({ "threads": [] }), "No thread awaits an answer"));
    }
    let ids = Vec::from_iter(threads.iter().map(|(thread, _)| thread.id));
    let patches = block_in_place(|| site.attempts(&ids)).map_err(WriteError::Failed)?;
    let patch = patches.into_iter().reduce(|whole, next| whole.through(&next));
    let replies = triage::replies(&cx, &threads, patch.as_ref()).await?;

    let (mut lines, mut records) = (Vec::new(), Vec::new());
    for ((thread, sorted), (origin, mut text)) in threads.iter().zip(replies) {
        if sorted.is_fixed == Some(false) && !text.starts_with(NOT_FIXED) {
            text = format!("{NOT_FIXED} {text}");
        }
        let reply = Reply { is_undecided: true, ..Reply::new(origin, &text, Timestamp::now()) };
        block_in_place(|| site.draft_reply(thread.id, reply)).map_err(WriteError::Failed)?;
        let outcome = match sorted.is_fixed {
            Some(true) => "fixed",
            Some(false) => "not fixed",
            None => sorted.kind.name(),
        };
        let (id, path) = (thread.id.to_string(), thread.anchor.path.to_text());
        let subject = if path.is_empty() { String::new() } else { format!("{path}  ") };
        lines.push(
            visible_line(&format!("{outcome:9}  {id}  {subject}{}", thread.headline())).into(),
        );
        lines.extend(text.lines().map(|line| format!("{:9}  > {line}", "")));
        let Sorted { kind, is_fixed, .. } = sorted;
        records.push(
            json!({ "id": id, "path": path, "kind": kind, "fixed": is_fixed, "reply": text }),
        );
    }
    let count =
        if records.len() == 1 { "1 reply".into() } else { format!("{} replies", records.len()) };
    let headline = match is_local {
        true => format!("Drafted {count}"),
        false => format!("Drafted {count}; accept and publish, or `revdeck review publish --all`"),
    };
    if threads.iter().any(|(_, sorted)| sorted.is_fixed.is_some()) {
        lines.extend(seat.text_of(FIX).and_then(|text| text.lines().last()).map(str::to_owned));
    }
    lines.push(headline.clone());
    let product = Product::data(json!({ "threads": records }), lines.join("\n"));
    Ok(Product { headline: Some(headline), ..product })
}

/// In the working tree, which for a pull request must have its branch.
async fn context(seat: &Seat, is_local: bool) -> Result<Context> {
    if is_local {
        return Ok(seat.context());
    }
    let repo = seat.pull().await?.checkout().map_err(WriteError::failed)?.clone();
    Ok(Context { repo, ..seat.context() })
}

fn awaits_answer(thread: &Thread, is_local: bool) -> bool {
    let is_answer = |reply: &Reply| match &reply.posted {
        _ if reply.is_undecided => !reply.body.starts_with(NOT_FIXED),
        Some(posted) => posted.is_yours,
        // On your own branch, what you reply is meant for the agent.
        None => !is_local || reply.origin != Origin::User,
    };
    let is_meant = match &thread.posted {
        Some(posted) => !(posted.is_yours && thread.anchor.is_whole() && thread.replies.is_empty()),
        None => is_local,
    };
    thread.state.is_open() && is_meant && !thread.replies.last().is_some_and(is_answer)
}

fn is_all_ours(thread: &Thread) -> bool {
    let replies = thread.replies.iter().flat_map(|reply| &reply.posted);
    thread.posted.iter().chain(replies).all(|posted| posted.is_yours)
}

fn sorted_by(seat: &Seat, step: usize) -> Result<Vec<Sorted>> {
    let output = seat.output_of(step).cloned().unwrap_or(Value::Null);
    serde_json::from_value(output).map_err(WriteError::failed)
}

async fn commit_files(seat: &Seat, paths: Vec<String>) -> Result<String> {
    if paths.is_empty() {
        return Ok("Nothing to commit.".to_owned());
    }
    let paths = Vec::from_iter(paths.iter().map(|path| format!(":(literal){path}")));
    for command in
        [&["add"][..], &["commit", "--quiet", "--message", "fix: address review comments"]]
    {
        let paths = paths.iter().map(String::as_str);
        seat.git(&Vec::from_iter(command.iter().copied().chain(["--"]).chain(paths))).await?;
    }
    let id = seat.git(&["rev-parse", "--short", "HEAD"]).await?;
    Ok(format!("Committed the fixes as {id}, and pushed nothing."))
}
