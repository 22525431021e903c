//! Syntax colours for the lines that a diff shows.

use std::sync::LazyLock;

use bstr::ByteSlice;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::{Paint, outline};
use crate::{
    model::{RepoPath, Side, Text},
    tui::custom::Hue,
};

/// Longer lines stay plain: some grammars take seconds over them.
pub const MAX_LINE_BYTES: usize = 20_000;
/// How many lines above a hunk the parser may start.
const QUICK_REACH: u32 = 30;
const THOROUGH_REACH: u32 = 5000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first match wins, so the narrower scopes come first.
static HUES: LazyLock<Vec<(Scope, Hue)>> = LazyLock::new(|| {
    let table = [
        ("comment", Hue::Comment),
        ("constant", Hue::Constant),
        ("string", Hue::String),
        ("keyword.operator.word", Hue::Keyword),
        ("keyword.operator", Hue::Text),
        ("keyword", Hue::Keyword),
        ("storage", Hue::Keyword),
        ("entity.name.function", Hue::Function),
        ("entity.name.section", Hue::Function),
        ("entity.name.tag", Hue::Function),
        ("entity.other.attribute-name", Hue::Attribute),
        ("entity", Hue::Type),
        ("support.function", Hue::Function),
        ("support.macro", Hue::Function),
        ("support.constant", Hue::Constant),
        ("support", Hue::Type),
        ("variable.function", Hue::Function),
        ("variable.language", Hue::Constant),
        ("variable.annotation", Hue::Attribute),
        ("meta.annotation", Hue::Attribute),
        ("meta.interpolation", Hue::Text),
        ("markup.heading", Hue::Function),
        ("markup.raw.inline", Hue::String),
        ("markup.underline.link", Hue::Type),
        ("markup.inserted", Hue::Added),
        ("markup.deleted", Hue::Removed),
    ];
    table.into_iter().filter_map(|(scope, hue)| Some((Scope::new(scope).ok()?, hue))).collect()
});

/// A colour that holds from byte `start` to the next token.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Token {
    pub start: u32,
    pub hue: Hue,
}

pub fn prepare() {
    LazyLock::force(&GRAMMARS);
    LazyLock::force(&HUES);
}

pub fn colour(job: &Paint) -> Vec<(Side, u32, Box<[Token]>)> {
    let sample = if job.text.new.is_known(0) { &job.text.new } else { &job.text.old };
    let Some(grammar) = grammar_for(&job.path, sample.line(0)) else { return Vec::new() };
    let mut coloured = Vec::new();
    for (side, wanted) in [(Side::Old, &job.old), (Side::New, &job.new)] {
        let text = job.text.text(side);
        let mut parser = Parser::new(grammar, 0);
        for &index in wanted {
            let reach = if job.thorough { THOROUGH_REACH } else { QUICK_REACH };
            if index.saturating_sub(parser.next) > reach || (index > 0 && !text.is_known(index - 1))
            {
                parser = Parser::new(grammar, starting_point(text, index, reach, job.thorough));
            }
            while parser.next < index {
                parser.parse(text);
            }
            coloured.push((side, index, parser.parse(text).into()));
        }
    }
    coloured
}

fn grammar_for(path: &RepoPath, first_line: &[u8]) -> Option<&'static SyntaxReference> {
    let name = path.name();
    // `Makefile`, then `rs` of `main.rs`, then `toml` of `Cargo.toml.orig`.
    let mut endings =
        std::iter::once(&*name).chain(name.rsplit('.').take(name.matches('.').count().min(2)));
    let by_name = endings.find_map(|ending| match ending {
        // Objective-C claims it too, and is the rarer.
        "h" => GRAMMARS.find_syntax_by_name("C"),
        _ => GRAMMARS.find_syntax_by_extension(ending),
    });
    // Matching a first line compiles a pattern of every grammar, so only scripts are worth it.
    let shebang = first_line.starts_with(b"#!").then(|| first_line.to_str_lossy());
    by_name.or_else(|| GRAMMARS.find_syntax_by_first_line(&shebang?))
}

/// A line within `reach` above `index` that is unlikely to be inside a string or comment.
fn starting_point(text: &Text, index: u32, reach: u32, farthest: bool) -> u32 {
    let above = (index.saturating_sub(reach)..=index).rev().take_while(|i| text.is_known(*i));
    let mut safe = above.filter(|i| *i == 0 || outline::is_definition(text.line(*i)));
    if farthest { safe.last() } else { safe.next() }.unwrap_or(index)
}

struct Parser {
    state: ParseState,
    scopes: ScopeStack,
    /// The line to parse next.
    next: u32,
}

impl Parser {
    fn new(grammar: &SyntaxReference, next: u32) -> Self {
        Self { state: ParseState::new(grammar), scopes: ScopeStack::new(), next }
    }

    fn parse(&mut self, text: &Text) -> Vec<Token> {
        let bytes = text.line(self.next);
        self.next += 1;
        if bytes.len() > MAX_LINE_BYTES {
            return Vec::new();
        }
        // One byte for each stray byte keeps the offsets true.
        let mut line = String::with_capacity(bytes.len() + 1);
        for chunk in <[u8]>::utf8_chunks(bytes) {
            line.push_str(chunk.valid());
            line.extend(chunk.invalid().iter().map(|_| '?'));
        }
        line.push('\n');
        let mut tokens = vec![Token { start: 0, hue: self.hue() }];
        for (offset, step) in self.state.parse_line(&line, &GRAMMARS).unwrap_or_default() {
            if self.scopes.apply(&step).is_ok() {
                let token = Token { start: offset as u32, hue: self.hue() };
                tokens.pop_if(|last| last.start == token.start);
                if tokens.last().is_none_or(|last| last.hue != token.hue) {
                    tokens.push(token);
                }
            }
        }
        tokens
    }

    fn hue(&self) -> Hue {
        let hue_of = |scope: &Scope| HUES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
        self.scopes.as_slice().iter().rev().find_map(hue_of).map_or(Hue::Text, |(_, hue)| *hue)
    }
}
