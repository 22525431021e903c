//! Makes text fit to post: it runs no command, forges no marker and holds no secret.

use std::{ops::Range, sync::LazyLock};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::{
    model::{
        ForgeKind, Origin,
        secrets::{Masker, PLACEHOLDER},
        visible,
    },
    pull::marker,
    report::markdown,
};

/// Stands for a secret, the same in every run.
const REDACTED: &str = "[redacted]";

/// Whose words a text is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    /// The user's, who may mention people and use HTML and images.
    Person,
    /// A model's, a tool's or the repository's, which may not.
    Machine,
}

impl Voice {
    pub fn of(origin: &Origin) -> Self {
        match origin {
            Origin::User | Origin::Forge { .. } => Self::Person,
            Origin::Agent { .. } | Origin::Check { .. } | Origin::Import { .. } => Self::Machine,
        }
    }
}

/// Markdown that can stand among other blocks of a comment.
pub fn safe_text(kind: ForgeKind, text: &str, masker: &Masker, voice: Voice) -> String {
    let (written, text) = (text.replace("\r\n", "\n"), redacted(text, masker));
    let text = visible(text.trim_start_matches(['\r', '\n']).trim_end()).into_owned();
    let mut text = match voice {
        Voice::Person => text,
        Voice::Machine => inert_without_mentions(text),
    };
    if let Some(fence) = open_fence(&text) {
        text = format!("{text}\n{fence}");
    }
    // A model's suggestion has a field of its own, where it is checked. One that we have had to
    // change would, if applied, write `[redacted]` or an escape into the code.
    let is_sound = |block: &str| voice == Voice::Person && written.contains(block);
    with_suggestions(&defused(kind, &text), is_sound)
}

/// A title, a reason or a name as one line of Markdown, which mentions nobody.
pub fn safe_line(text: &str, masker: &Masker) -> String {
    let words = Vec::from_iter(redacted(text, masker).split_whitespace().map(str::to_owned));
    // After a word, nothing can start a block.
    let line = without_mentions(&format!("x {}", markdown::inline(&words.join(" "))));
    let line = marker::defuse(&line[2..]).into_owned();
    if line.starts_with('/') { format!("\\{line}") } else { line }
}

/// With each secret replaced for good, and nothing else changed.
pub fn redacted(text: &str, masker: &Masker) -> String {
    let masked = masker.mask(text);
    let mut pieces = masked.split(PLACEHOLDER);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.bytes().take(8).take_while(u8::is_ascii_hexdigit).count();
        text.extend([REDACTED, &piece[digits..]]);
    }
    text
}

/// Without anything that the forge, or a later run, would act on. `text` has no `\r`.
pub(super) fn defused(kind: ForgeKind, text: &str) -> String {
    let text = marker::defuse(text);
    if kind != ForgeKind::GitLab {
        return text.into_owned();
    }
    // Every such line is changed, since GitLab may not see a fence where we do. In code a
    // backslash would show, and a space stops the quick action just as well.
    let fenced = Parser::new(&text).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(_))).then_some(range)
    });
    let (mut fenced, blank) = (fenced.peekable(), text.len() - text.trim_start().len());
    let (mut safe, mut at) = (String::with_capacity(text.len()), 0);
    for line in text.split_inclusive('\n') {
        while fenced.next_if(|range| range.end <= at).is_some() {}
        // Blanks at the very start may be trimmed away before GitLab looks.
        let words = if at <= blank { line.trim_start() } else { line };
        safe.push_str(&line[..line.len() - words.len()]);
        if words.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            safe.push(if fenced.peek().is_some_and(|range| range.start < at) { ' ' } else { '\\' });
        }
        safe.push_str(words);
        at += line.len();
    }
    safe
}

/// The line that would close the code block which `text` leaves open.
pub(super) fn open_fence(text: &str) -> Option<String> {
    let probe = format!("{text}\n\nx");
    let start = Parser::new(&probe).into_offset_iter().find_map(|event| match event {
        (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), range) => {
            (range.end == probe.len()).then_some(range.start)
        }
        _ => None,
    })?;
    let block = probe[start..].trim_start();
    Some(block.chars().take_while(|c| block.starts_with(*c)).collect())
}

/// Makes plain code of each `suggestion` block that `is_sound` does not pass.
pub(super) fn with_suggestions(text: &str, is_sound: impl Fn(&str) -> bool) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        let block = &text[range.clone()];
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event
            && info.to_lowercase().starts_with("suggestion")
            && !is_sound(block)
        {
            let info = block.trim_start().trim_start_matches(['`', '~']);
            kept.push_str(&text[from..range.end - info.len()]);
            from = range.end - info.trim_start_matches(|c| c != '\n').len();
        }
    }
    kept + &text[from..]
}

/// Setting a name as code can break up a link, and what is left of that may be HTML.
fn inert_without_mentions(text: String) -> String {
    let mut text = markdown::inert(text);
    // Each round but the last escapes a sign for good, so this ends.
    loop {
        let quiet = without_mentions(&text);
        text = markdown::inert(quiet.clone());
        if text == quiet {
            return text;
        }
    }
}

/// Sets each `@name` as code, where no forge takes it for an account.
fn without_mentions(text: &str) -> String {
    static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"\\.|`|(?i:@|&#0*64;|&#x0*40;|&commat;)[\w./-]*[[:alnum:]]?").ok()
    });
    let is_suspect = text.contains('@') || text.contains('&');
    let Some(mention) = is_suspect.then(|| MENTION.as_ref()).flatten() else {
        return text.to_owned();
    };
    let (mut safe, mut from) = (String::new(), 0);
    for range in prose(text) {
        let mut at = range.start;
        while let Some(found) = mention.find_at(&text[..range.end], at) {
            let (mut start, mut end) = (found.start(), found.end());
            at = end;
            if found.as_str() == "\\@" {
                start += 1;
                end = mention.find_at(&text[..range.end], start).map_or(end, |name| name.end());
            } else if found.as_str().starts_with('\\') {
                continue;
            }
            let word = text[start..end].trim_end_matches(['.', '/', '-', '_']);
            let is_address =
                start > from && text[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
            if word != "`" && is_address {
                continue;
            }
            safe.push_str(&text[from..found.start()]);
            (from, at) = (start + word.len(), start + word.len());
            // A stray backtick would pair with one of ours, and one that touches ours would join it.
            if word == "`" {
                safe.push_str("\\`");
                continue;
            }
            let before = if safe.ends_with('`') { " " } else { "" };
            let after = if text[from..].starts_with('`') { " " } else { "" };
            safe.extend([before, "`", word, "`", after]);
        }
    }
    safe + &text[from..]
}

/// The stretches of `text` that are neither code nor the address of a link.
fn prose(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut is_code) = (Vec::<Range<usize>>::new(), false);
    for (event, mut range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(_) if !is_code => {
                // The parser leaves out the backslash of an escape.
                let gap = &text[ranges.last().map_or(0, |last| last.end)..range.start];
                range.start -= usize::from(gap.ends_with('\\'));
                match ranges.last_mut().filter(|last| last.end == range.start) {
                    Some(last) => last.end = range.end,
                    None => ranges.push(range),
                }
            }
            _ => {}
        }
    }
    ranges
}
