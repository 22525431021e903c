//! Colour and line width for plain text.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use crate::{
    config::Env,
    model::{Severity, visible, visible_line},
};

/// Prose is hard to read in longer lines.
const WIDEST: usize = 100;

/// Where text is going. The default is a file or a pipe: no colour and no wrapping.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terminal {
    colour: bool,
    width: Option<usize>,
}

/// Parameters of the terminal's own sixteen colours, so that its theme decides how they look.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ink(&'static str);

impl Terminal {
    /// Standard output, if it is a terminal.
    pub fn stdout(env: &Env) -> Option<Self> {
        io::stdout().is_terminal().then(|| {
            // Asking makes a Windows console read escape sequences.
            #[cfg(windows)]
            crossterm::ansi_support::supports_ansi();
            let columns = crossterm::terminal::size().map_or(0, |(columns, _)| columns.into());
            Self {
                colour: env.var("NO_COLOR").is_none() && env.var("TERM") != Some("dumb"),
                width: (columns > 0).then_some(WIDEST.min(columns)),
            }
        })
    }

    /// One line of `text`, made visible, in `ink`.
    pub(super) fn paint(self, ink: Ink, text: &str) -> String {
        self.tint(ink, &visible_line(text))
    }

    /// As [`Self::paint`], for a line of code, which keeps its tabs.
    pub(super) fn code(self, ink: Ink, line: &str) -> String {
        self.tint(ink, &visible(line))
    }

    /// Markdown, made visible, with each line indented and wrapped. Code is left whole.
    pub(super) fn prose(self, text: &str, indent: &str) -> String {
        let (mut out, mut in_code) = (String::new(), false);
        let room =
            self.width.map_or(usize::MAX, |width| width.saturating_sub(indent.len()).max(20));
        for line in visible(text).lines() {
            in_code ^= line.trim_start().starts_with("```");
            let is_whole = in_code || line.starts_with("    ");
            for row in if is_whole { vec![line] } else { wrap(line, room) } {
                out += format!("{indent}{row}").trim_end();
                out.push('\n');
            }
        }
        out
    }

    fn tint(self, Ink(codes): Ink, text: &str) -> String {
        if self.colour && !codes.is_empty() {
            format!("\x1b[{codes}m{text}\x1b[0m")
        } else {
            text.to_owned()
        }
    }
}

impl Ink {
    pub const PLAIN: Self = Self("");
    pub const BOLD: Self = Self("1");
    pub const DIM: Self = Self("2");
    pub const REMOVED: Self = Self("31");
    pub const ADDED: Self = Self("32");
    pub const WARNING: Self = Self("33");
    pub const PLACE: Self = Self("36");

    pub fn of(severity: Option<Severity>) -> Self {
        Self(match severity {
            Some(Severity::Critical) => "1;35",
            Some(Severity::High) => "1;31",
            Some(Severity::Medium) => "1;33",
            Some(Severity::Low) => "1;34",
            None => "1",
        })
    }
}

/// Breaks at spaces. A word longer than `room`, such as a URL, stays in one piece.
fn wrap(line: &str, room: usize) -> Vec<&str> {
    let (mut rows, mut start, mut end, mut width) = (Vec::new(), 0, 0, 0);
    for word in line.split_inclusive(' ') {
        if width > 0 && width + word.trim_end().width() > room {
            rows.push(&line[start..end]);
            (start, width) = (end, 0);
        }
        end += word.len();
        width += word.width();
    }
    rows.push(&line[start..]);
    rows
}
