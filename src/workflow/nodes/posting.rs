//! Nodes that write to a forge.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Product, Result, Seat, failed, visit::Visit};
use crate::{
    forge::{self, Forge, Listing, Proposal},
    model::{Pull, PullName, SavedReport, Scope, visible_line},
    publish::{
        self, Style, Upserted, Voice,
        bot::{self, BotError, Reviewed},
    },
    pull::{Found, marker::DESCRIPTION},
    report::{Review, json::review_value},
    workflow::{
        definition::{Address, Root},
        ledger::Parcel,
        writers::{self, WriteError},
    },
};

pub(super) async fn comment(seat: &Seat) -> Result<Product> {
    let body = seat.option("body")?.or(seat.input()?).filter(|body| !body.trim().is_empty());
    let body = body.ok_or_else(|| failed("the comment is empty"))?;
    let (forge, pull) = match seat.node().option("source") {
        Some(_) => source(seat)?,
        None => {
            let name = named_pull(seat)?;
            let found = Found::new(&seat.setting().config, seat.here(), &name);
            let found = seat.waiting_for(found).await?;
            (found.project.forge.clone(), seat.waiting_for(found.read()).await?)
        }
    };
    let (body, marker) = (worded(seat, &*forge, &body), seat.option("marker")?);
    let outcome = match &marker {
        Some(name) => upsert(seat, &*forge, &pull, name, &body).await?,
        None => add(seat, &*forge, &pull, &body).await?,
    };
    let output = json!({ "marker": marker, "operation": operation(outcome) });
    Ok(Product::data(about(&pull, output), said("comment", outcome, &pull)))
}

/// Returns a line that says what was done.
pub(super) async fn description(seat: &Seat, markdown: &str) -> Result<String> {
    let (forge, pull) = source(seat)?;
    let body = worded(seat, &*forge, markdown);
    let outcome = upsert(seat, &*forge, &pull, DESCRIPTION, &body).await?;
    Ok(said("description", outcome, &pull))
}

pub(super) async fn review_comments(seat: &Seat) -> Result<Product> {
    let Visit { open, config, .. } = visited(seat)?;
    let review = seat.produced(&seat.required("review")?);
    let (_, result) = review.ok_or_else(|| failed("there is no review to post"))?;
    let parcel = result.parcel.as_ref();
    let Parcel { report, description } =
        parcel.ok_or_else(|| failed("that review is not of a pull request"))?;
    let report = SavedReport { name: "the review".into(), bytes: Ok(report.clone().into()) };
    let remove_error_comment = seat.flag("removeErrorComment")? != Some(false);
    let options = bot::Options { remove_error_comment, ..Default::default() };
    let posting = async {
        let mut reviewed = Reviewed::from_reports(open, &[report])?;
        reviewed.description.clone_from(description);
        bot::post(open, config, reviewed, &options).await
    };
    let delivered = match seat.stage.stop.run_until_cancelled(posting).await {
        Some(Err(BotError::Superseded(why))) => return Err(WriteError::Incomplete(why)),
        ending => ending.ok_or(WriteError::Cancelled)?.map_err(failed)?,
    };
    delivered.warnings.iter().for_each(|warning| seat.say(&format!("warning: {warning}")));
    delivered.annotations.iter().for_each(|line| seat.setting().site.announce(line));
    let issues = result.record["output"]["summary"]["issuesFound"].clone();
    let output = json!({ "issues": issues, "posted": delivered.posted });
    Ok(Product::data(about(&open.pull, output), delivered.line))
}

/// Gets a review ready for a later node, with a description if it `is_posted` and settings ask.
pub(super) async fn pack(
    seat: &Seat,
    Visit { open, config, .. }: &Visit,
    found: &mut Reviewed,
    is_posted: bool,
) -> Result<Parcel> {
    let (setting, mut description) = (&config.settings.review.describe, None);
    let is_wanted = setting.enabled && setting.post_description != Some(false);
    if is_posted && is_wanted && found.lacks_description() {
        let cx = Seat { has_receipt: true, ..seat.clone() }.context();
        match writers::describe(&cx, &open.diff).await {
            Ok(written) => {
                description = Some(written.markdown());
                found.receipt.agents.extend(written.bills);
            }
            Err(WriteError::Cancelled) => return Err(WriteError::Cancelled),
            Err(why) => seat.say(&format!("warning: no description: {why}")),
        }
    }
    let threads = found.findings.iter().map(|it| (it.thread.id, it.clone())).collect();
    let (receipt, masker) = (found.receipt.clone(), &seat.stage.masker);
    let mut report = review_value(&Review::new(&open.diff.label, false, receipt, &threads, masker));
    report["metadata"]["commit"] = open.pull.head.commit.as_str().into();
    report["handover"] = serde_json::from_str(&found.handover(open, config)).map_err(failed)?;
    Ok(Parcel { report: report.to_string(), description })
}

/// A pipeline says on the pull request why there is no review, since nobody may read its log.
pub(super) async fn failure(seat: &Seat, started: Timestamp, why: &str) -> Result<()> {
    let Visit { open, config, .. } = visited(seat)?;
    match bot::is_job(open, &config.env) {
        true => seat.waiting_for(bot::post_failure(open, config, started, why)).await,
        false => Ok(()),
    }
}

/// Fails before anything is paid for that could never be posted.
pub(super) fn check_posting(seat: &Seat) -> Result<()> {
    let Visit { open, config, .. } = visited(seat)?;
    bot::check_token(open).map_err(failed)?;
    bot::check_job(open, config).map_err(|why| WriteError::Incomplete(why.to_string()))
}

pub(super) async fn change_request(seat: &Seat) -> Result<Product> {
    let config = &seat.setting().config;
    let either = |name, other| seat.option(name)?.map_or_else(|| seat.required(other), Ok);
    let (head, base) = (either("head", "sourceBranch")?, either("base", "targetBranch")?);
    let Address { kind, path, usual_kind, .. } = address(seat)?;
    let remotes = seat.here().map(|repo| repo.remote_urls()).unwrap_or_default();
    let of_remote = forge::repository(config, &remotes);
    let hosted = match path {
        None => of_remote,
        Some(path) => {
            let kind = kind.or(of_remote.ok().map(|it| it.kind)).unwrap_or(usual_kind);
            let name = PullName::In { kind, path, number: 1 };
            forge::locate(config, &remotes, &name).map(|(hosted, _)| hosted)
        }
    };
    let forge = seat.waiting_for(forge::connect(config, &hosted.map_err(failed)?)).await?;
    let open = seat.waiting_for(forge.pulls(&Listing::From(head.clone()))).await?;
    let existing = open.into_iter().find(|pull| pull.fork.is_none() && pull.base.branch == base);
    let (pull, operation, done) = match existing {
        // That a rerun finds one means that its first try got through.
        Some(pull) if seat.flag("reuseExisting")? == Some(false) && !is_rerun(seat) => {
            return Err(failed(format!("{} is open from {head} already", pull.url)));
        }
        Some(pull) => (pull, "reused", "Found"),
        None => {
            let title = seat.required("title")?;
            let title = seat.stage.masker.mask(title.lines().next().unwrap_or_default());
            let body = seat.option("body")?.map(|body| worded(seat, &*forge, &body));
            let proposal = Proposal {
                title: visible_line(&title).into_owned(),
                body: body.unwrap_or_default(),
                head: head.clone(),
                fork: None,
                base: base.clone(),
                is_draft: seat.flag("draft")? == Some(true),
            };
            (seat.waiting_for(forge.create(&proposal)).await?, "created", "Opened")
        }
    };
    let output = json!({
        "platform": pull.repository.kind,
        "number": pull.number,
        "url": pull.url,
        "sourceBranch": head,
        "targetBranch": base,
        "operation": operation,
    });
    Ok(Product::data(output, format!("{done} {}", pull.url)))
}

/// With none in the node's options, the one that the cockpit has open.
pub(super) fn named_pull(seat: &Seat) -> Result<PullName> {
    let shown = seat.order().target.as_ref().map(|target| &target.scope);
    match (address(seat)?.pull().map_err(failed)?, shown) {
        (PullName::Current, Some(Scope::Pull(shown))) => Ok(shown.clone()),
        (name, _) => Ok(name),
    }
}

fn address(seat: &Seat) -> Result<Address> {
    // A template that cannot be filled in must not pass for an option that was left out.
    seat.node().options.iter().try_for_each(|(name, ..)| seat.option(name).map(drop))?;
    Address::read(|name| seat.option(name).ok()?).map_err(failed)
}

/// `fields`, with those that name the pull request.
pub(super) fn about(pull: &Pull, mut fields: Value) -> Value {
    fields["platform"] = json!(pull.repository.kind);
    fields["projectId"] = json!(pull.repository.path);
    fields["prNumber"] = json!(pull.number);
    fields
}

fn visited(seat: &Seat) -> Result<&Visit> {
    seat.visit().ok_or_else(|| failed("only a pull request can be posted to"))
}

fn source(seat: &Seat) -> Result<(Arc<dyn Forge>, Pull)> {
    visited(seat).map(|Visit { open, .. }| (open.forge.clone(), open.pull.clone()))
}

/// Text that any node had a part in mentions nobody, and names the models that wrote it.
fn worded(seat: &Seat, forge: &dyn Forge, text: &str) -> String {
    let style = Style::new(&seat.context().config, forge, "");
    let models = Vec::from_iter(seat.models());
    let is_typed = seat.node().references().iter().all(|(_, it)| it.root == Root::Inputs);
    let voice = if is_typed && models.is_empty() { Voice::Person } else { Voice::Machine };
    let notice = (!models.is_empty()).then(|| publish::model_notice(&models.join(", "), &style));
    Vec::from_iter([style.text(text, voice)].into_iter().chain(notice)).join("\n\n")
}

async fn upsert(
    seat: &Seat,
    forge: &dyn Forge,
    pull: &Pull,
    name: &str,
    body: &str,
) -> Result<Upserted> {
    let bots = &seat.context().config.settings.bot_accounts;
    Ok(seat.waiting_for(publish::upsert(forge, pull.number, name, body, bots)).await?.0)
}

/// A comment with no name is new each time, except in a rerun: its first try may have got through.
async fn add(seat: &Seat, forge: &dyn Forge, pull: &Pull, body: &str) -> Result<Upserted> {
    if is_rerun(seat) {
        let discussions = seat.waiting_for(forge.conversation(pull.number)).await?.discussions;
        if discussions.iter().flat_map(|it| &it.notes).any(|note| note.body.trim() == body.trim()) {
            return Ok(Upserted::Unchanged);
        }
    }
    seat.waiting_for(forge.comment(pull.number, body)).await.map(|_| Upserted::Created)
}

fn is_rerun(seat: &Seat) -> bool {
    seat.stage.ledger.run().rerun_of.is_some()
}

fn operation(outcome: Upserted) -> &'static str {
    match outcome {
        Upserted::Created => "created",
        Upserted::Updated => "updated",
        Upserted::Unchanged => "unchanged",
    }
}

fn said(what: &str, outcome: Upserted, pull: &Pull) -> String {
    match outcome {
        Upserted::Created => format!("Posted the {what} on {}", pull.url),
        Upserted::Updated => format!("Updated the {what} on {}", pull.url),
        Upserted::Unchanged => format!("The {what} on {} is up to date", pull.url),
    }
}
