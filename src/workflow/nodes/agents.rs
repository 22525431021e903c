//! Nodes that ask an agent for words.

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Product, Result, Seat, failed, posting};
use crate::{
    agent::Library,
    model::{Patch, Receipt, Scope},
    report::json::Counters,
    workflow::{
        definition::value,
        writers::{self, ChangelogOrder, Hired, Host, Written},
    },
};

pub(super) async fn run(seat: &Seat, ids: &[String], is_team: bool) -> Result<Product> {
    let asked = Vec::from_iter(ids.iter().map(|id| ask(seat, id)));
    let (mut answers, mut details) = (Vec::new(), Vec::new());
    for (id, written) in ids.iter().zip(join_all(asked).await) {
        let written = written?;
        if let Some(patch) = written.patch.map(|patch| confine(seat, patch)).transpose()?.flatten()
        {
            let plan = &seat.stage.plan;
            // Each node has an undo of its own.
            let title = match plan.workflow.nodes.len() {
                1 => patch.title,
                _ => seat.stage.safe(&format!(
                    "{} in {} of {}",
                    patch.title,
                    seat.node().id,
                    plan.name
                )),
            };
            seat.land(Patch { title, ..patch }).await?;
        }
        let usage =
            Counters::from(Receipt { agents: written.agents, ..Receipt::default() }.usage());
        let (now, response) = (Timestamp::now(), written.response);
        details
            .push(json!({ "timestamp": now, "agent": id, "response": response, "usage": usage }));
        answers.push(if is_team { format!("## {id}\n\n{}", response.trim()) } else { response });
    }
    let detail = if is_team { Some(Value::from(details)) } else { details.pop() };
    Ok(Product { detail, ..Product::text(answers.join("\n\n")) })
}

pub(super) async fn describe(seat: &Seat) -> Result<Product> {
    let diff = seat.change()?;
    if diff.files.is_empty() {
        return Ok(Product::data(Value::Null, "Nothing to describe: there are no changes"));
    }
    let posts = seat.flag("post")?.or(seat.flag("postDescription")?) == Some(true);
    if posts {
        posting::check_posting(seat)?;
    }
    let description = writers::describe(&seat.context(), &diff).await?;
    let mut product = Product::data(json!(description), description.markdown());
    if posts {
        // The description has been paid for, so it is shown whether or not it gets there.
        match posting::description(seat, &product.response).await {
            Ok(line) => seat.say(product.headline.insert(line)),
            Err(stop) => product.shortfall = Some(stop),
        }
    }
    Ok(product)
}

pub(super) async fn changelog(seat: &Seat) -> Result<Product> {
    let diff = seat.change()?;
    if diff.files.is_empty() {
        return Ok(Product::text("Nothing to add: there are no changes".to_owned()));
    }
    let path = seat.option("path")?.map(|path| value::path(&path)).transpose().map_err(failed)?;
    // A range that ends at a tag is that release.
    let tag = match &diff.target.scope {
        Scope::Between { new: end, .. } | Scope::Branch { head: end, .. } => {
            let is_tag = !end.contains(['~', '^'])
                && seat.stage.setting.repo.resolve(&format!("refs/tags/{end}")).is_ok();
            is_tag.then(|| end.clone())
        }
        _ => None,
    };
    let order = ChangelogOrder { path, version: seat.option("version")?.or(tag) };
    let written = writers::changelog(&seat.editing_context()?, &diff, order).await?;
    let mut product = Product::text(written.response);
    match written.patch {
        Some(patch) if seat.stage.plan.order.work.is_dry_run() => {
            product.output = json!({ "patch": seat.propose(patch) })
        }
        Some(patch) => seat.land(patch).await?,
        None => {}
    }
    Ok(product)
}

/// The edits to the files and folders of `with.paths`, if that is given.
fn confine(seat: &Seat, mut patch: Patch) -> Result<Option<Patch>> {
    if seat.node().option("paths").is_some() {
        let allowed = seat.required("paths")?;
        patch.edits.retain(|edit| {
            let holds = |text| {
                value::path(text).is_ok_and(|it| edit.path.to_path().starts_with(it.to_path()))
            };
            let is_allowed = value::list(&allowed).any(|text| text == "." || holds(text));
            if !is_allowed {
                seat.output(&seat.stage.safe(&format!("left out the edit of {}", edit.path)));
            }
            is_allowed
        });
    }
    Ok(Some(patch).filter(|patch| !patch.edits.is_empty()))
}

async fn ask(seat: &Seat, id: &str) -> Result<Written> {
    let request = seat.input()?.map_or_else(|| usual_request(seat, id), Ok)?;
    if let Some(visit) = seat.visit() {
        let (cx, head) = (seat.context(), visit.open.diff.new.clone());
        return Hired::reader(&cx, id, head, true)?.ask(&request, None).await;
    }
    let paths = seat.option("paths")?.unwrap_or_default();
    let named = Vec::from_iter(value::list(&paths).flat_map(value::path));
    writers::run_agent(&seat.context(), id, &request, &named).await
}

/// The agent's `run.prompt` or `run.promptFile`.
fn usual_request(seat: &Seat, id: &str) -> Result<String> {
    let config = &seat.stage.setting.config;
    let namespace = id.split('/').next().unwrap_or_default();
    let usual = config.settings.agents.run_settings(namespace, id);
    let path = usual.prompt_file.unwrap_or_default();
    match usual.prompt {
        Some(prompt) => Ok(prompt),
        None => (config.check_prompt_file(&path))
            .and_then(|()| Library::new(config.clone()).project_text(&path))
            .map_err(failed)?
            .ok_or_else(|| failed(format!("run.promptFile names {path}, which does not exist"))),
    }
}
