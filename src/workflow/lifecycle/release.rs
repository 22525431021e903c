//! `review publish`, and `review complete` on a pull request.

use serde_json::{Value, json};

use super::{Result, awaited, facts, seen_head, threads};
use crate::{
    model::{Preview, Publication, Pull, PullState, Release, Verdict},
    publish::{self, moved_head},
    workflow::{Product, Seat, writers::WriteError},
};

pub async fn run(seat: &Seat, release: &Release) -> Result<Product> {
    let open = seat.pull().await?;
    let (config, threads) = (seat.context().config, threads(seat)?);
    let (pull, named) = (&open.pull, release.head.as_deref());
    let obstacle =
        named.filter(|it| !pull.head.commit.starts_with(it)).map(|it| moved_head(pull, it));
    // A command opens the latest head, which need not be the one that the user has read.
    let reviewed = if named.is_some() { None } else { seen_head(seat, &open)? };
    let publication = &Publication { reviewed, ..release.publication.clone() };
    let undecided = threads.iter().map(|placed| placed.thread.undecided()).sum::<usize>();
    let undecided = if publication.undecided { 0 } else { undecided };
    let mut left_out =
        Vec::from_iter((undecided > 0).then(|| {
            format!("Left out {undecided} that nobody has accepted; --all sends those too")
        }));
    // A draft may be half written, so only the preview that shows it sends it.
    if seat.setting().site.has_drafted_summary(&open).map_err(WriteError::Failed)? {
        left_out.push("Left out the summary that you drafted; publish it from the cockpit".into());
    }
    if release.dry_run {
        let mut preview =
            awaited(seat, publish::preview(&open, &config, &threads, publication)).await?;
        preview.obstacle = preview.obstacle.or(obstacle);
        preview.remarks.extend(left_out);
        let shortfall = preview.obstacle.clone().map(WriteError::Failed);
        let (output, text) = (preview_json(&preview, pull), preview_text(&preview, pull, release));
        return Ok(Product { shortfall, ..Product::data(output, text) });
    }
    obstacle.map_or(Ok(()), |why| Err(WriteError::Failed(why)))?;

    let sent = awaited(seat, publish::publish(&open, &config, &threads, publication, None)).await;
    // Whatever has arrived is linked to its draft. A later reading would do the same.
    if sent.as_ref().is_ok_and(|sent| !sent.is_empty)
        && let Err(why) = seat.sync(&open).await
    {
        seat.say(&format!("warning: {why}"));
    }
    let sent = sent?;
    let mut lines = Vec::new();
    if release.ready && pull.is_draft {
        awaited(seat, open.forge.mark_ready(pull)).await?;
        lines.push(format!("Marked {} as ready for review", pull.reference()));
    }
    if release.close && pull.state == PullState::Open {
        awaited(seat, open.forge.close(pull.number)).await?;
        lines.push(format!("Closed {}", pull.reference()));
    }
    if !sent.is_empty || lines.is_empty() {
        lines.insert(0, sent.to_string());
    }
    lines.extend(left_out);
    let mut output = facts(pull);
    output["verdict"] = json!(sent.verdict);
    output["comments"] = sent.tally.comments.into();
    output["replies"] = sent.tally.replies.into();
    output["undecided"] = undecided.into();
    Ok(Product::data(output, lines.join("\n")))
}

fn preview_text(preview: &Preview, pull: &Pull, release: &Release) -> String {
    let name = pull.reference();
    let mut blocks = vec![match preview.publication.verdict {
        Verdict::Approve => format!("Would approve {name}"),
        Verdict::RequestChanges => format!("Would request changes on {name}"),
        _ if preview.summary.is_empty() && preview.items.is_empty() => {
            format!("Nothing new to publish on {name}")
        }
        Verdict::Comment => format!("Would comment on {name}"),
    }];
    let summary = Some(("summary", &preview.summary)).filter(|(_, body)| !body.is_empty());
    let items = preview.items.iter().map(|item| (item.place.as_str(), &item.body));
    blocks.extend(summary.into_iter().chain(items).map(|(at, body)| format!("── {at}\n{body}")));
    let afterwards = [
        (release.ready && pull.is_draft).then(|| format!("Would then mark {name} as ready")),
        release.close.then(|| format!("Would then close {name}")),
    ];
    let remarks = preview.remarks.iter().cloned().chain(afterwards.into_iter().flatten());
    blocks.push(Vec::from_iter(remarks).join("\n"));
    blocks.join("\n\n")
}

fn preview_json(preview: &Preview, pull: &Pull) -> Value {
    let items = preview.items.iter().map(
        |item| json!({ "thread": item.thread.to_string(), "place": item.place, "body": item.body }),
    );
    let mut output = facts(pull);
    output["verdict"] = json!(preview.publication.verdict);
    output["summary"] = preview.summary.clone().into();
    output["items"] = items.collect();
    output["remarks"] = preview.remarks.clone().into();
    output["obstacle"] = preview.obstacle.clone().into();
    output
}
