//! Reviews and threads as Markdown that the text inside them cannot break.

use std::{collections::BTreeSet, path::Path};

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::{Entry, Review, counted};
use crate::{
    model::{RepoPath, Text, Thread, visible, visible_line},
    worktree::indent_like,
};

pub fn review(review: &Review) -> String {
    let mut parts = vec![format!("# Review of {}", inline(&review.label))];
    parts.extend(review.incomplete().map(|why| format!("**Incomplete:** {}", inline(why))));
    parts.push(format!("**{}.** {}.", review.verdict(), inline(&review.coverage())));
    parts.extend(review.findings.iter().map(thread));
    let gaps = review.gaps();
    parts.extend((!gaps.is_empty()).then(|| "## Not reviewed".to_owned()));
    for gap in gaps {
        let (files, status) = (counted(gap.files.len(), "file"), gap.status.name());
        parts.push(format!("{files} {status}: {}", inline(gap.reason)));
        parts.push(bullets(gap.files.iter().map(|file| code_span(&file.path.to_text()))));
    }
    if let Some(counts) = review.set_aside_counts() {
        parts.push(format!("## Set aside: {counts}"));
        parts.push(bullets(review.set_aside.iter().map(|entry| {
            let why = entry.thread.reason.as_deref().unwrap_or(entry.thread.state.name());
            let (place, title) = (code_span(&entry.location()), inline(entry.thread.headline()));
            format!("{place} {title} ({})", inline(why))
        })));
    }
    parts.join("\n\n") + "\n"
}

/// Threads with their code, for someone who has the repository and not the diff.
pub fn threads(entries: &[Entry]) -> String {
    let heading = format!("# Code review: {}", counted(entries.len(), "comment"));
    Vec::from_iter([heading].into_iter().chain(entries.iter().map(thread))).join("\n\n") + "\n"
}

pub fn thread(entry: &Entry) -> String {
    let thread = &entry.thread;
    let severity = thread.severity.map(|severity| format!("{severity} "));
    let heading = format!(
        "## {}{} {}",
        severity.unwrap_or_default(),
        code_span(&entry.location()),
        inline(&thread.title)
    );
    let caveats = entry.caveats().into_iter().map(|caveat| format!("**{caveat}**"));
    let credits = entry.credits().into_iter().map(|credit| inline(&credit)).chain(caveats);
    let mut parts = vec![heading.trim_end().to_owned(), Vec::from_iter(credits).join(" · ")];
    parts.extend(entry.quote.iter().map(|quote| code_block(&thread.anchor.path, quote)));
    parts.extend((!thread.body.is_empty()).then(|| quoted(&thread.body)));
    let mut add = |label: &str, block: String| parts.extend([format!("{label}:"), block]);
    if !thread.solution.is_empty() {
        add("Fix", quoted(&thread.solution));
    }
    match thread.suggestion.as_deref() {
        Some("") => add("Delete those lines", Thread::fence("suggestion", "")),
        Some(code) => add(
            "Replace those lines with",
            Thread::fence(
                "suggestion",
                &visible(&indented(code, entry.quote.as_deref().unwrap_or_default())),
            ),
        ),
        None => {}
    }
    for reply in &thread.replies {
        let who = inline(reply.speaker());
        add(&format!("Reply from {who}"), quoted(&reply.body));
    }
    if let Some(reason) = &thread.reason {
        add(&format!("Why it was {}", thread.state.name()), quoted(reason));
    }
    parts.join("\n\n")
}

/// Someone else's Markdown as a block quote, which ends any fence or list left open inside it.
pub fn quoted(text: &str) -> String {
    let text = visible(text.trim());
    let lines = text.lines().map(|line| format!("> {line}").trim_end().to_owned());
    inert(Vec::from_iter(lines).join("\n"))
}

/// HTML could hide what follows, and an image would call a server, so both become text.
pub fn inert(mut text: String) -> String {
    // Text that was inside HTML is read as Markdown the next time round, and may hold more.
    loop {
        let mut active = BTreeSet::new();
        // Any label may be defined by another block of the document, or by none.
        let defined = Some(|_| Some(("".into(), "".into())));
        let events = Parser::new_with_broken_link_callback(&text, Options::empty(), defined);
        for (event, range) in events.into_offset_iter().chain(Parser::new(&text).into_offset_iter())
        {
            let tags = text[range.clone()].match_indices('<').map(|it| range.start + it.0);
            match event {
                Event::Html(_) | Event::InlineHtml(_) => active.extend(tags),
                Event::Start(Tag::Link { link_type: LinkType::ReferenceUnknown, .. }) => {
                    let label = text[..range.end].rfind('[');
                    active.extend(tags.filter(|at| Some(*at) > label));
                }
                Event::Start(Tag::Image { .. }) => drop(active.insert(range.start)),
                _ => {}
            }
        }
        if active.is_empty() {
            return text;
        }
        let escape = |(at, c): (usize, char)| match (active.contains(&at), c) {
            (true, '<') => "&lt;".to_owned(),
            (true, _) => "&#33;".to_owned(),
            (false, c) => c.to_string(),
        };
        text = text.char_indices().map(escape).collect();
    }
}

/// One line that means only what it says. Code spans stay, since titles name identifiers.
pub fn inline(text: &str) -> String {
    let text = visible_line(text.trim());
    let pieces: Vec<&str> = text.split('`').collect();
    let has_spans = pieces.len() % 2 == 1 && !text.contains("``");
    let mut out = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 {
            out += if has_spans { "`" } else { "\\`" };
        }
        for (at, c) in piece.char_indices() {
            let is_in_word = c == '_'
                && piece[..at].ends_with(char::is_alphanumeric)
                && piece[at + 1..].starts_with(char::is_alphanumeric);
            let is_plain = is_in_word || (has_spans && index % 2 == 1);
            if !is_plain && "\\*_[]<>#|~&".contains(c) {
                out.push('\\');
            }
            out.push(c);
        }
    }
    out
}

pub fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (ticks, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{ticks}{pad}{}{pad}{ticks}", visible_line(text))
}

/// Lines of the file at `path`, in its language.
pub fn code_block(path: &RepoPath, code: &str) -> String {
    let name = path.name();
    let extension = Path::new(&*name).extension().and_then(|extension| extension.to_str());
    let language = extension.filter(|it| it.chars().all(char::is_alphanumeric)).unwrap_or_default();
    Thread::fence(language, &visible(code))
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items.map(|item| format!("- {item}"))).join("\n")
}

/// As applying it would write it, since a reader copies it as it stands.
pub fn indented(suggestion: &str, quote: &str) -> String {
    let quoted = Vec::from_iter(quote.split('\n').map(str::as_bytes));
    let lines = suggestion.split('\n').map(Vec::from).collect();
    let lines = indent_like(lines, &quoted, &Text::new(quote.as_bytes().to_vec()));
    String::from_utf8_lossy(&lines.join(&b'\n')).into_owned()
}
