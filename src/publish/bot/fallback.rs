//! Where a review goes when the job's token may only read: the job's summary and annotations.

use std::{fs::OpenOptions, io::Write, path::Path};

use super::{BotError, Result, memory::shortened};
use crate::{
    model::{Place, Placed, Severity, Side, visible},
    publish::{Style, comment_body, text::redacted},
    pull::marker,
};

/// Appends `summary` and the whole text of `findings` to the job's summary.
pub(super) fn write_job_summary(
    file: &Path,
    summary: &str,
    findings: &[Placed],
    style: &Style,
) -> Result<()> {
    let sections = findings.iter().map(|placed| {
        let placed = Placed { thread: shortened(&placed.thread), place: placed.place };
        format!("\n\n---\n\n{}", marker::strip(&comment_body(&placed, None, style)))
    });
    let text = format!("{summary}{}\n", String::from_iter(sections));
    let written = OpenOptions::new()
        .create(true)
        .append(true)
        .open(file)
        .and_then(|mut it| it.write_all(text.as_bytes()));
    written.map_err(|error| {
        BotError::Refused(format!(
            "the token cannot post, and {} cannot be written: {error}",
            file.display()
        ))
    })
}

/// The workflow command that shows a finding on its lines.
pub(super) fn annotation(placed: &Placed, style: &Style) -> String {
    let thread = shortened(&placed.thread);
    let message = |text: &str| {
        let text = redacted(text, &style.masker);
        visible(text.trim()).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
    };
    let property = |text: &str| message(text).replace(':', "%3A").replace(',', "%2C");
    let level = if thread.severity >= Some(Severity::High) { "error" } else { "warning" };
    let lines = match placed.place {
        Place::Lines(Side::New, lines) => format!(",line={},endLine={}", lines.start, lines.end),
        _ => String::new(),
    };
    format!(
        "::{level} file={}{lines},title={}::{}",
        property(&thread.anchor.path.to_text()),
        property(thread.headline()),
        message(&format!("{}\n\n{}", thread.body, thread.solution)),
    )
}
