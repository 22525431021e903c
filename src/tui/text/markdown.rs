//! Markdown as wrapped terminal lines.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::{
    style::{Modifier, Style},
    text::{Line, Span},
};

use super::wrap;
use crate::tui::custom::{Hue, Theme};

const LAYOUT_TAGS: [&str; 6] = ["details", "details open", "summary", "sub", "sup", "br"];

pub fn render(markdown: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let mut page = Page {
        theme,
        width,
        styles: vec![theme.ink(Hue::Text)],
        lines: Vec::new(),
        spans: Vec::new(),
        indents: Vec::new(),
        bullet: None,
        numbers: Vec::new(),
        links: Vec::new(),
        html: String::new(),
    };
    for event in
        Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
    {
        match event {
            Event::Start(tag) => page.open(tag),
            Event::End(tag) => page.close(tag),
            Event::Code(code) => page.write(&code, theme.ink(Hue::Type)),
            Event::Text(text) => page.write(&text, Style::new()),
            Event::Html(text) => page.html.push_str(&text),
            Event::InlineHtml(text) => page.write_html(&text),
            // Forges keep a comment's line breaks, and so do we.
            Event::SoftBreak | Event::HardBreak => page.flush(),
            Event::Rule => {
                page.write("───", theme.ink(Hue::Border));
                page.end_block();
            }
            Event::TaskListMarker(done) => {
                page.write(if done { "[x] " } else { "[ ] " }, Style::new())
            }
            _ => {}
        }
    }
    page.flush();
    page.lines.pop_if(|line| line.spans.is_empty());
    page.lines
}

struct Page<'a> {
    theme: &'a Theme,
    width: usize,
    lines: Vec<Line<'static>>,
    /// The line being written.
    spans: Vec<Span<'static>>,
    styles: Vec<Style>,
    indents: Vec<String>,
    /// Takes the place of the last indent on a list item's first line.
    bullet: Option<String>,
    /// The next number of each open list.
    numbers: Vec<Option<u64>>,
    links: Vec<String>,
    /// The block of HTML being read, which comes a line at a time.
    html: String,
}

impl Page<'_> {
    fn open(&mut self, tag: Tag<'_>) {
        let mut style = Style::new();
        match tag {
            Tag::Heading { .. } | Tag::Strong => style = style.add_modifier(Modifier::BOLD),
            Tag::Emphasis => style = style.add_modifier(Modifier::ITALIC),
            Tag::Strikethrough => style = style.add_modifier(Modifier::CROSSED_OUT),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                style = style.add_modifier(Modifier::UNDERLINED);
                self.links.push(dest_url.into_string());
            }
            Tag::CodeBlock(_) => {
                style = self.theme.ink(Hue::Type);
                self.indent("  ");
            }
            Tag::BlockQuote(_) => self.indent("│ "),
            Tag::List(first) => {
                self.flush();
                self.numbers.push(first);
            }
            Tag::Item => {
                let bullet = match self.numbers.last_mut() {
                    Some(Some(number)) => {
                        format!("{}. ", std::mem::replace(number, number.saturating_add(1)))
                    }
                    _ => "• ".to_owned(),
                };
                self.indent(&" ".repeat(bullet.chars().count()));
                self.bullet = Some(bullet);
            }
            _ => {}
        }
        self.styles.push(self.style().patch(style));
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Link | TagEnd::Image => {
                // Link text can lie, so the address is always in view.
                let address = self.links.pop().unwrap_or_default();
                if self.spans.last().is_none_or(|text| text.content != address) {
                    self.write(&format!(" ({address})"), self.theme.ink(Hue::Muted));
                }
            }
            TagEnd::Item => {
                self.flush();
                self.indents.pop();
            }
            TagEnd::CodeBlock | TagEnd::BlockQuote(_) => {
                self.end_block();
                self.indents.pop();
            }
            TagEnd::List(_) => {
                self.numbers.pop();
                if self.numbers.is_empty() {
                    self.end_block();
                }
            }
            TagEnd::HtmlBlock => {
                let html = std::mem::take(&mut self.html);
                self.write_html(&html);
                self.end_block();
            }
            TagEnd::Paragraph | TagEnd::Heading(_) => self.end_block(),
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn indent(&mut self, indent: &str) {
        self.flush();
        self.indents.push(indent.to_owned());
    }

    fn write(&mut self, text: &str, style: Style) {
        for line in text.split_inclusive('\n') {
            self.spans.push(Span::styled(
                line.trim_end_matches(['\r', '\n']).to_owned(),
                self.style().patch(style),
            ));
            if line.ends_with('\n') {
                self.flush();
            }
        }
    }

    /// Leaves out the comments of templates and the tags that bots lay their text out with. Other
    /// tags stay as typed: in a review, `Vec<T>` is code far more often than HTML.
    fn write_html(&mut self, html: &str) {
        let (mut kept, mut rest) = (String::new(), html);
        while let Some(start) = rest.find('<') {
            kept.push_str(&rest[..start]);
            rest = &rest[start..];
            let comment =
                rest.strip_prefix("<!--").map(|it| it.split_once("-->").unwrap_or(("", "")));
            let layout = || {
                let (tag, after) = rest[1..].split_at_checked(rest[1..].find(['<', '>'])?)?;
                let after = after.strip_prefix('>')?;
                LAYOUT_TAGS.contains(&tag.trim_matches(['/', ' '])).then_some((tag, after))
            };
            match comment.or_else(layout) {
                Some((tag, after)) => {
                    kept.extend(tag.starts_with("br").then_some('\n'));
                    rest = after;
                }
                None => {
                    kept.push('<');
                    rest = &rest[1..];
                }
            }
        }
        kept.push_str(rest);
        match kept.as_str() {
            "\n" => self.flush(),
            kept => self.write(kept.trim_matches('\n'), Style::new()),
        }
    }

    fn flush(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        // Deep nesting must leave room for the words.
        let shown = &self.indents[self.indents.len().saturating_sub(self.width / 6 + 1)..];
        let rest = shown.concat();
        let first = match (self.bullet.take(), shown.split_last()) {
            (Some(bullet), Some((_, outer))) => outer.concat() + &bullet,
            _ => rest.clone(),
        };
        let muted = |text| Span::styled(text, self.theme.ink(Hue::Muted));
        self.lines.extend(wrap(
            &std::mem::take(&mut self.spans),
            self.width,
            &muted(first),
            &muted(rest),
        ));
    }

    fn end_block(&mut self) {
        self.flush();
        if self.lines.last().is_some_and(|line| !line.spans.is_empty()) {
            self.lines.push(Line::default());
        }
    }
}
