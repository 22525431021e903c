//! `review auto`: opens the review, tries the change and has it reviewed. Publishes nothing.

use serde_json::{Value, json};

use super::{
    Result, archive, awaited, facts,
    merge::{checks_line, unconventional},
    opening::Source,
    threads,
};
use crate::{
    model::{Opening, Revision, Scope},
    report::markdown::inline,
    workflow::{
        Product, Seat, gates,
        writers::{Context, WriteError},
    },
};

/// The positions of its steps.
pub const OPEN: usize = 0;
pub const GATES: usize = 1;
pub const REVIEW: usize = 2;

pub async fn open(seat: &Seat, opening: &Opening, is_local: bool) -> Result<Product> {
    if is_local {
        return Ok(Product::text(seat.change()?.label.clone()));
    }
    let target = seat.order().target.as_ref();
    if !target.is_some_and(|target| matches!(target.scope, Scope::Pull(_))) {
        let source = Source::find(seat).await?;
        if source.pull(seat).await?.is_none() {
            seat.say(&format!("opened the draft {}", source.create(seat, opening).await?.url));
        } else if opening.push {
            source.ensure_pushed(seat, true).await?;
        }
    }
    let open = seat.pull().await?;
    seat.setting().site.see_head(&open).map_err(WriteError::Failed)?;
    seat.setting().site.offer(open.diff.target.clone());
    Ok(Product::data(facts(&open.pull), format!("{} {}", open.pull.reference(), open.pull.title)))
}

/// A failed gate is something to report, and no reason to stop.
pub async fn gates(seat: &Seat, is_local: bool) -> Result<Product> {
    let mut cx = seat.context();
    if !is_local {
        let open = seat.pull().await?;
        let head = Revision::Commit(open.pull.head.commit.clone());
        match open.checkout().ok().filter(|repo| repo.resolve("HEAD").is_ok_and(|it| it == head)) {
            Some(repo) => cx = Context { repo: repo.clone(), ..cx },
            None => {
                return Ok(lines(vec![
                    "gates: not run, since this head is not checked out".into(),
                ]));
            }
        }
    }
    let mut outcomes = Vec::from_iter(gates::run(&cx).await?.iter().map(gates::Outcome::headline));
    if outcomes.is_empty() {
        outcomes.push("gates: this project has none".to_owned());
    }
    Ok(lines(outcomes))
}

pub async fn report(seat: &Seat, is_local: bool) -> Result<Product> {
    let gates = seat.output_of(GATES).and_then(Value::as_array).into_iter().flatten();
    let mut checks = Vec::from_iter(gates.filter_map(Value::as_str).map(str::to_owned));
    let (mut output, mut next) = (json!({}), "`revdeck` shows the findings".to_owned());
    if !is_local {
        let open = seat.pull().await?;
        let pull = &open.pull;
        checks.push(match awaited(seat, open.forge.checks(&pull.head.commit)).await {
            Ok(checks) => format!("CI: {}", checks_line(&checks)),
            Err(WriteError::Failed(why)) => format!("CI: not known, since {why}"),
            Err(stop) => return Err(stop),
        });
        checks.extend(unconventional(seat, &open).await.map(|why| format!("title: {why}")));
        output = facts(pull);
        next = format!("Nothing is published; `revdeck {}` shows the findings", pull.number);
    }
    let (diff, threads) = (seat.change()?, threads(seat)?);
    let open = Vec::from_iter(
        threads.iter().filter(|it| it.thread.state.is_open() && it.thread.severity.is_some()),
    );
    let path =
        archive::write(seat, &diff, &Vec::from_iter(checks.iter().map(|it| inline(it))), &open)?;
    let review = seat.text_of(REVIEW).unwrap_or_default().trim_end();
    let text = format!("{review}\n\n{}\n\nSaved as {path}\n{next}", checks.join("\n"));
    output["review"] = seat.output_of(REVIEW).cloned().into();
    (output["checks"], output["path"]) = (checks.into(), path.into());
    Ok(Product { headline: Some(next), ..Product::data(output, text) })
}

fn lines(lines: Vec<String>) -> Product {
    Product { headline: Some(lines.join(", ")), ..Product::data(json!(lines), lines.join("\n")) }
}
