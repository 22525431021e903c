//! The conversation on a card: who said what, and what others made of it.

use ratatui::text::{Line, Span};

use super::{
    card::paragraph,
    custom::{Hue, Theme},
    diff::Look,
    text::{ago, markdown},
};
use crate::model::{Posted, Reaction, Reply, Thread};

/// Replies that show under the code; the findings pane has them all.
const INLINE_REPLIES: usize = 3;

/// The latest replies, one block each, after a count of the rest.
pub fn inline(thread: &Thread, width: usize, look: &Look) -> Vec<Vec<Line<'static>>> {
    let theme = &*look.theme;
    let (earlier, latest) =
        thread.replies.split_at(thread.replies.len().saturating_sub(INLINE_REPLIES));
    let count = (!earlier.is_empty()).then(|| {
        let text = format!("↳ {} more above", earlier.len());
        paragraph(Span::styled(text, theme.ink(Hue::Muted)), width)
    });
    let block = |reply: &Reply| {
        let mut lines = markdown::render(&reply.body, width.saturating_sub(2), theme);
        lines.iter_mut().for_each(|line| line.spans.insert(0, Span::raw("  ")));
        lines.insert(0, heading(thread, reply, look));
        lines
    };
    count.into_iter().chain(latest.iter().map(block)).collect()
}

pub fn full(thread: &Thread, reply: &Reply, width: usize, look: &Look) -> Vec<Line<'static>> {
    let theme = &*look.theme;
    let mut lines = vec![heading(thread, reply, look)];
    lines.extend(markdown::render(&reply.body, width, theme));
    lines.extend(reactions(reply.posted.as_deref(), width, theme));
    lines
}

pub fn reactions(posted: Option<&Posted>, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let Some(posted) = posted else { return Vec::new() };
    // A bot puts each rating on its own comment, for people to click.
    let is_offer = |it: &&Reaction| {
        !Reaction::COMMON.contains(&it.emoji.as_str()) && it.accounts == [posted.author.as_str()]
    };
    let count = |it: &Reaction| format!("{} {}", emoji(&it.emoji), it.accounts.len());
    let counts = Vec::from_iter(posted.reactions.iter().filter(|it| !is_offer(it)).map(count));
    if counts.is_empty() {
        return Vec::new();
    }
    paragraph(Span::styled(counts.join("  "), theme.ink(Hue::Muted)), width)
}

/// Only those whose width terminals agree on are drawn; the rest keep their names.
pub fn emoji(name: &str) -> String {
    let drawn = ["👍", "👎", "😄", "🎉", "😕", "💖", "🚀", "👀"];
    let known = Reaction::COMMON.into_iter().zip(drawn).find(|(known, _)| *known == name);
    known.map_or_else(|| format!(":{name}:"), |(_, drawn)| drawn.to_owned())
}

fn heading(thread: &Thread, reply: &Reply, look: &Look) -> Line<'static> {
    let theme = &*look.theme;
    let (note, hue) = match &reply.posted {
        Some(_) => (ago(reply.created, look.now), Hue::Muted),
        None if reply.is_undecided => ("drafted for you".to_owned(), Hue::Medium),
        None if thread.posted.is_some() => ("to publish".to_owned(), Hue::Medium),
        None => (String::new(), Hue::Muted),
    };
    Line::from(vec![
        Span::styled(format!("↳ {} ", reply.speaker()), theme.ink(Hue::Accent)),
        Span::styled(note, theme.ink(hue)),
    ])
}
