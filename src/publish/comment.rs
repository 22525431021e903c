//! A thread or a reply as the comment that stands for it on a forge.

use super::{
    Style, Voice, cursor, safe_line,
    text::{defused, redacted},
};
use crate::{
    forge::{Position, Spot},
    model::{
        ForgeKind, Lines, Origin, Place, Placed, Reply, Side, Thread, ThreadId,
        secrets::is_key_file, visible,
    },
    pull::marker::{self, FIX, FOOTER, Identity, Marker, PLACE, SUGGESTED},
    report::markdown::{code_block, code_span, indented, quoted},
};

/// GitLab's suggestions reach this far above their line.
const GITLAB_REACH: u32 = 100;
/// A summary shows this many lines of the code that a comment is about.
const QUOTED_LINES: usize = 8;

/// Where a comment stands, compared with the code that it is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    Exact,
    /// On some of its lines.
    Near,
    Summary,
}

/// The comment at `position`, or with none, a section of a summary. Ends with its marker.
pub fn comment_body(placed: &Placed, position: Option<&Position>, style: &Style) -> String {
    let thread = &placed.thread;
    let site = match (position.map(|position| position.rows), &thread.anchor.span) {
        (None, _) if !thread.anchor.is_whole() => Site::Summary,
        (Some(Some((first, last))), Some(span)) => {
            let covered = match span.side {
                Side::Old => last.old.saturating_sub(first.old),
                Side::New => last.new.saturating_sub(first.new),
            };
            if covered == span.lines.end - span.lines.start { Site::Exact } else { Site::Near }
        }
        _ => Site::Exact,
    };
    body(placed, site, style)
}

/// The new text of a comment that is on the forge, and not inside a summary.
pub fn edited_body(placed: &Placed, style: &Style) -> String {
    let is_range = placed.lines().is_some_and(|lines| lines.start < lines.end);
    body(placed, if is_range && !style.abilities.ranges { Site::Near } else { Site::Exact }, style)
}

/// Whether a reply of the user's starts with `[RESOLVE]` or else `[REOPEN]`, and what it then says.
pub(super) fn resolution(reply: &Reply) -> Option<(bool, &str)> {
    let (order, words) = reply.body.strip_prefix('[')?.split_once(']')?;
    let (resolves, alone) = match order.to_lowercase().as_str() {
        // With a bracket after it, it is the text of a link.
        _ if reply.origin != Origin::User || words.starts_with(['(', '[']) => return None,
        "resolve" => (true, "Resolved."),
        "reopen" => (false, "Reopened."),
        _ => return None,
    };
    Some((resolves, Some(words.trim()).filter(|words| !words.is_empty()).unwrap_or(alone)))
}

/// Ends with its marker, unless it was written on the forge.
pub fn reply_body(thread: ThreadId, reply: &Reply, style: &Style) -> String {
    let words = resolution(reply).map_or(&*reply.body, |(_, words)| words);
    let mut blocks = vec![style.text(words, Voice::of(&reply.origin))];
    blocks.extend(footer(Vec::from_iter(credit(&reply.origin, false, style))));
    if !matches!(reply.origin, Origin::Forge { .. }) {
        let origin = reply.origin.clone();
        blocks.push(marker::write(&Marker::Reply { thread, key: reply.key(), origin }));
    }
    blocks.join("\n\n")
}

/// Whether the thread's suggestion is left out, because it would show a secret.
pub(super) fn withholds_suggestion(thread: &Thread, style: &Style) -> bool {
    thread.suggestion.as_deref().is_some_and(|code| {
        is_key_file(&thread.anchor.path) || redacted(code, &style.masker) != code
    })
}

fn body(placed: &Placed, site: Site, style: &Style) -> String {
    let thread = &placed.thread;
    let span = thread.anchor.span.as_ref();
    // The code goes first, so that a secret known by its place there is recognised in the words.
    let quote = span.map(|span| redacted(&span.quote(), &style.masker));
    let quote = quote.filter(|_| !is_key_file(&thread.anchor.path));
    let change = suggestion(placed, site, quote.as_deref(), style);
    let voice = Voice::of(&thread.origin);

    let mut blocks = Vec::new();
    if site == Site::Summary {
        blocks.push(format!("{PLACE}{}", whereabouts(placed, style)));
        let shown = quote.filter(|_| change.is_none()).map(|quote| {
            let lines = Vec::from_iter(quote.lines().take(QUOTED_LINES)).join("\n");
            defused(style.kind(), &quoted(&code_block(&thread.anchor.path, &lines)))
        });
        blocks.extend(shown);
    }
    let title = safe_line(&thread.title, &style.masker);
    blocks.push(match thread.severity {
        _ if title.is_empty() => title,
        Some(severity) => marker::heading(severity, &title),
        None => format!("**{title}**"),
    });
    blocks.push(style.text(&thread.body, voice));
    if !thread.solution.trim().is_empty() {
        let starts_with_word = thread.solution.starts_with(char::is_alphabetic);
        let gap = if starts_with_word { " " } else { "\n\n" };
        blocks.push(format!("{FIX}{gap}{}", style.text(&thread.solution, voice)));
    }
    blocks.extend(change);
    blocks.extend(footer(small_print(placed, site, style)));
    if !matches!(thread.origin, Origin::Forge { .. }) {
        let lines = placed.lines().zip(span).map(|(lines, span)| (span.side, lines));
        let spot = Spot { path: thread.anchor.path.clone(), lines };
        let about = (site != Site::Exact).then(|| (style.head.clone(), spot));
        blocks.push(marker::write(&Marker::Thread(Identity { about, ..Identity::of(thread) })));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// The place as code, and as a link if the head has it.
fn whereabouts(placed: &Placed, style: &Style) -> String {
    let name =
        marker::defuse(&code_span(&redacted(&placed.location(), &style.masker))).into_owned();
    match placed.place {
        Place::Lines(Side::Old, _) => format!("{name}, before the change"),
        Place::Outdated => format!("{name}, which has changed since"),
        _ => format!("[{name}]({})", style.link(&placed.thread.anchor.path, placed.lines())),
    }
}

/// A block that the forge can apply if it would do just what is meant, else a diff to read.
fn suggestion(placed: &Placed, site: Site, quote: Option<&str>, style: &Style) -> Option<String> {
    let thread = &placed.thread;
    let code = thread.suggestion.as_deref().filter(|_| !withholds_suggestion(thread, style))?;
    let code = match thread.origin {
        Origin::Forge { .. } => code.to_owned(),
        _ => indented(code, quote.unwrap_or_default()),
    };
    let info = match (placed.place, style.kind()) {
        (Place::Lines(Side::New, Lines { start, end }), ForgeKind::GitLab) => {
            (end - start <= GITLAB_REACH).then(|| format!("suggestion:-{}+0", end - start))
        }
        (Place::Lines(Side::New, _), _) => Some("suggestion".to_owned()),
        _ => None,
    };
    let native = info.map(|info| Thread::fence(&info, &code)).filter(|block| {
        let is_intact = defused(style.kind(), &visible(block)) == *block;
        site == Site::Exact && style.abilities.suggestions && is_intact
    });
    native.or_else(|| {
        let removed = quote.unwrap_or_default().lines();
        let rows = removed.map(|line| format!("-{line}"));
        let rows = Vec::from_iter(rows.chain(code.lines().map(|line| format!("+{line}"))));
        let diff = Thread::fence("diff", &visible(&rows.join("\n")));
        Some(format!("{SUGGESTED}\n\n{}", defused(style.kind(), &diff)))
    })
}

fn small_print(placed: &Placed, site: Site, style: &Style) -> Vec<String> {
    let thread = &placed.thread;
    let mut notes = Vec::new();
    notes.extend(placed.lines().filter(|_| site == Site::Near).map(|it| format!("Lines {it}")));
    notes.extend(thread.category.map(|category| {
        let name = category.name();
        format!("{}{}", &name[..1], name[1..].to_lowercase())
    }));
    notes.extend(credit(&thread.origin, thread.original.is_some(), style));
    if thread.verification.is_lacking() {
        notes.push("Not verified".to_owned());
    }
    if let Some(workspace) = style.cursor.as_deref().filter(|_| thread.severity.is_some()) {
        let link = cursor::link(thread, &placed.location(), workspace, &style.masker);
        notes.push(format!("[Fix in Cursor]({link})"));
    }
    notes
}

/// The last line of a comment that `model` has written.
pub fn model_notice(model: &str, style: &Style) -> String {
    let origin = Origin::Agent { agent: String::new(), model: model.to_owned() };
    footer(Vec::from_iter(credit(&origin, false, style))).unwrap_or_default()
}

/// Says so if no person wrote the text.
pub(super) fn credit(origin: &Origin, is_edited: bool, style: &Style) -> Option<String> {
    let name = |name: &str| marker::defuse(&code_span(&redacted(name, &style.masker))).into_owned();
    let credit = match origin {
        Origin::Agent { model, .. } if model.is_empty() => "Written by an AI model".to_owned(),
        Origin::Agent { model, .. } => format!("Written by AI ({})", name(model)),
        Origin::Check { name: check } => format!("Found by revdeck's {} check", name(check)),
        Origin::Import { tool } => format!("Reported by {}", name(tool)),
        Origin::Forge { .. } | Origin::User => return None,
    };
    Some(if is_edited { format!("{credit}, then edited") } else { credit })
}

fn footer(notes: Vec<String>) -> Option<String> {
    (!notes.is_empty()).then(|| format!("{FOOTER}{}</sub>", notes.join(" · ")))
}
