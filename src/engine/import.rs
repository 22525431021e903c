//! Takes another tool's report into the review.

use std::path::Path;

use jiff::Timestamp;

use super::{failure::Result, view::View};
use crate::{
    model::{State, ThreadId},
    review::{
        import,
        intake::{Admission, Intake},
    },
    store::{Author, Store},
};

/// Returns a line that says what became of the findings, and the threads that stand for them.
pub(super) fn import(
    view: &View,
    store: &Store,
    root: Option<&Path>,
    report: &[u8],
) -> Result<(String, Vec<ThreadId>)> {
    let findings = import::parse(report, root)?;
    let (total, started) = (findings.len(), Timestamp::now());
    let mut intake = Intake::new(view.diff.clone(), view.load(store, false)?);
    let (mut threads, mut raises, mut known) = (Vec::new(), Vec::new(), Vec::new());
    for finding in findings {
        match intake.admit(finding) {
            Admission::New(thread) => threads.push(thread),
            Admission::Merged { duplicate, into, raise_to } => {
                threads.push(duplicate);
                raises.extend(raise_to.map(|severity| (into, severity)));
                known.push(into);
            }
            Admission::Repeat(id) => known.push(id),
        }
    }
    let stored_as = store.add_findings(&view.review, &threads, started)?;
    for (id, severity) in raises {
        let position = threads.iter().position(|thread| thread.id == id);
        let id = position.map_or(id, |position| stored_as[position]);
        store.change_threads(&[id], Author::Program, |thread, decided| {
            if !decided {
                thread.severity = Some(severity);
            }
        })?;
    }
    view.load(store, false)?;
    let new = threads.iter().filter(|thread| thread.state == State::Proposed).count();
    let others =
        [(known.len(), "already known"), (total.saturating_sub(new + known.len()), "dropped")];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let others: String = others.map(|(count, fate)| format!(", {count} {fate}")).collect();
    Ok((
        format!("Imported into {}: {new} new{others}", view.diff.label),
        [stored_as, known].concat(),
    ))
}
