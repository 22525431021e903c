//! Reviews and lists of threads, for a person at a terminal.

use super::{Entry, Review, Terminal, counted, terminal::Ink};
use crate::model::{Origin, Severity, visible_line};

const INDENT: &str = "    ";
/// The most lines of a quote that are shown when there is no suggestion to compare them with.
const QUOTE_LINES: usize = 8;
/// A minified file is one line.
const LINE_BYTES: usize = 400;

/// `is_kept` if the reader can reach its threads with `revdeck comments`, as nobody can in CI.
pub fn review(review: &Review, to: Terminal, is_kept: bool) -> String {
    let mut out = String::new();
    if review.receipt.coverage.is_empty() && review.incomplete().is_none() {
        return format!("{}: {}\n", review.verdict(), visible_line(&review.label));
    }
    out += &format!("{}\n\n", to.paint(Ink::BOLD, &format!("Review of {}", review.label)));
    for entry in &review.findings {
        out += &finding(entry, to, is_kept);
        out.push('\n');
    }
    for gap in review.gaps() {
        let is_all = gap.files.len() > 1 && gap.files.len() == review.receipt.coverage.len();
        let files =
            format!("{}{}", if is_all { "all " } else { "" }, counted(gap.files.len(), "file"));
        let heading = format!("Not reviewed ({}, {files}):", gap.status.name());
        out += &format!("{} {}\n", to.paint(Ink::WARNING, &heading), visible_line(gap.reason));
        for file in gap.files.iter().filter(|_| !is_all) {
            out += &format!("{INDENT}{}\n", to.paint(Ink::DIM, &file.path.to_text()));
        }
        out.push('\n');
    }
    out += &format!("{}\n", to.paint(Ink::BOLD, &review.verdict()));
    out += &format!("{}\n", to.paint(Ink::DIM, &review.coverage()));
    if let Some(counts) = review.set_aside_counts() {
        let hint = if is_kept { "; see `revdeck comments list`" } else { "" };
        let line = format!("Set aside: {counts}{hint}");
        out += &format!("{}\n", to.paint(Ink::DIM, &line));
    }
    if let Some(why) = review.incomplete() {
        out += &format!("{} {}\n", to.paint(Ink::WARNING, "Incomplete:"), visible_line(why));
    }
    out
}

/// One line for each thread, so that `grep` and `cut` work on it.
pub fn list(entries: &[Entry], to: Terminal) -> String {
    let line = |entry: &Entry| {
        let thread = &entry.thread;
        let mut notes = Vec::from_iter(entry.caveats().into_iter().map(str::to_owned));
        notes.extend(thread.suggestion.as_ref().map(|_| "suggestion".to_owned()));
        notes.extend(match thread.replies.len() {
            0 => None,
            1 => Some("1 reply".to_owned()),
            many => Some(format!("{many} replies")),
        });
        if thread.posted.is_some() {
            let waiting =
                [(thread.unpublished(), "to publish"), (thread.undecided(), "drafted for you")];
            let waiting = waiting.into_iter().filter(|(count, _)| *count > 0);
            notes.extend(waiting.map(|(count, what)| format!("{count} {what}")));
        }
        notes.extend(thread.reason.clone());
        let words = match &thread.origin {
            Origin::Forge { author } => format!("{author}: {}", thread.headline()),
            _ => thread.headline().to_owned(),
        };
        let notes: String = notes.iter().map(|note| format!(" [{note}]")).collect();
        format!(
            "{}  {}  {}  {}  {}{}\n",
            to.paint(Ink::DIM, &thread.id.to_string()),
            format_args!("{:9}", thread.state.name()),
            to.paint(Ink::of(thread.severity), &format!("{:8}", label(thread.severity))),
            to.paint(Ink::PLACE, &entry.location()),
            visible_line(&words),
            to.paint(Ink::WARNING, &notes),
        )
    };
    entries.iter().map(line).collect()
}

fn finding(entry: &Entry, to: Terminal, is_kept: bool) -> String {
    let thread = &entry.thread;
    let caveats: String = entry.caveats().iter().map(|caveat| format!(" [{caveat}]")).collect();
    let mut out = format!(
        "{}  {}  {}{}\n",
        to.paint(Ink::of(thread.severity), label(thread.severity)),
        to.paint(Ink::PLACE, &entry.location()),
        to.paint(Ink::BOLD, thread.headline()),
        to.paint(Ink::WARNING, &caveats),
    );
    let solution = (!thread.solution.is_empty()).then(|| format!("Fix: {}", thread.solution));
    let words = [Some(&thread.body), solution.as_ref()].into_iter().flatten();
    let words: String = words.map(|text| to.prose(text, INDENT)).collect();
    let parts = Vec::from_iter([words, code(entry, to)].into_iter().filter(|it| !it.is_empty()));
    out += &parts.join("\n");
    let mut credits = entry.credits();
    if thread.suggestion.is_some() && is_kept {
        credits[0] = format!("revdeck comments apply {}", thread.id);
    }
    out + &format!("{INDENT}{}\n", to.paint(Ink::DIM, &credits.join(" · ")))
}

/// The quoted lines with their numbers, as a small diff if there is a suggestion.
fn code(entry: &Entry, to: Terminal) -> String {
    let Some((quote, lines)) = entry.quote.as_ref().zip(entry.lines) else { return String::new() };
    let digits = lines.end.to_string().len();
    let row = |number: &str, sign, ink, line: &str| {
        let gutter = to.paint(Ink::DIM, &format!("{number:>digits$} │"));
        let shown = &line[..line.floor_char_boundary(LINE_BYTES)];
        let more = if shown.len() < line.len() { "…" } else { "" };
        format!("{INDENT}{gutter}{}\n", to.code(ink, format!("{sign}{shown}{more}").trim_end()))
    };
    let (sign, ink, most) = match entry.thread.suggestion {
        Some(_) => (" - ", Ink::REMOVED, usize::MAX),
        None => (" ", Ink::PLAIN, QUOTE_LINES),
    };
    let quoted = quote.split('\n').zip(lines.start..).take(most);
    let mut out: String = quoted.map(|(line, n)| row(&n.to_string(), sign, ink, line)).collect();
    if let hidden @ 1.. = quote.split('\n').count().saturating_sub(most) {
        out += &row("", " ⋯ ", Ink::DIM, &counted(hidden, "more line"));
    }
    let suggested = entry.thread.suggestion.iter().flat_map(|code| code.lines());
    out.extend(suggested.map(|line| row("", " + ", Ink::ADDED, line)));
    out
}

fn label(severity: Option<Severity>) -> &'static str {
    severity.map_or("comment", Severity::name)
}
