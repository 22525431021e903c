//! `review complete --local`, and the dated files that reviews are kept in.

use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;
use tokio::task::block_in_place;

use super::{Result, threads};
use crate::{
    model::{Diff, Placed, Revision, State},
    report::{Entry, counted, markdown},
    workflow::{Product, Seat, writers::WriteError},
};

pub fn run(seat: &Seat) -> Result<Product> {
    let (diff, mut threads) = (seat.change()?, threads(seat)?);
    // A branch shares the review of its pull request, and the forge's part of that goes on.
    threads.retain(|placed| placed.thread.posted.is_none());
    let said = Vec::from_iter(threads.iter().filter(|it| it.thread.state != State::Dropped));
    if said.is_empty() {
        return Err(WriteError::failed(
            "this branch's review has no threads, so nothing to archive",
        ));
    }
    // The file comes first, so that no thread is ever in neither place.
    let path = write(seat, &diff, &[], &said)?;
    let ids = Vec::from_iter(threads.iter().map(|placed| placed.thread.id));
    block_in_place(|| seat.setting().site.retire(diff, &ids)).map_err(WriteError::Failed)?;
    let open = said.iter().filter(|placed| placed.thread.state.is_open()).count();
    let still = if open > 0 { format!(", {open} still open,") } else { String::new() };
    let text = format!("Archived {}{still} in {path}", counted(said.len(), "thread"));
    Ok(Product::data(json!({ "path": path, "threads": said.len(), "open": open }), text))
}

/// Returns the path of the file. `facts` are lines of Markdown.
pub fn write(seat: &Seat, diff: &Diff, facts: &[String], threads: &[&Placed]) -> Result<String> {
    let (now, masker) = (TimeZone::system().to_datetime(Timestamp::now()), seat.context().masker());
    let revision = match &diff.new {
        Revision::Commit(id) => format!("{id:.12}"),
        _ => "uncommitted".to_owned(),
    };
    let own = [format!("Date: {}", now.strftime("%F %R")), format!("Revision: {revision}")];
    let facts = Vec::from_iter(own.iter().chain(facts).map(|fact| format!("- {fact}"))).join("\n");
    let mut blocks = vec![format!("# Review of {}", markdown::inline(&diff.label)), facts];
    blocks.extend(threads.iter().map(|placed| markdown::thread(&Entry::new(placed, &masker))));
    let name = format!("{}-{revision}", now.strftime("%y%m%d"));
    let path =
        block_in_place(|| seat.setting().site.archive(diff, &name, &(blocks.join("\n\n") + "\n")));
    Ok(path.map_err(WriteError::Failed)?.display().to_string())
}
