//! An exchange, and cited code, as lines.

use ratatui::text::{Line, Span};

use super::Link;
use crate::{
    model::talk::{Citation, Deed, Exchange, Headway, Offer},
    report::counted,
    tui::{
        card::line_counts,
        custom::{Hue, Theme},
        overlay::Page,
        text::{clip, clip_start, markdown, spread, wrap},
    },
};

pub struct Row {
    pub line: Line<'static>,
    pub link: Option<Link>,
}

pub fn of(exchange: &Exchange, width: usize, theme: &Theme) -> Vec<Row> {
    let signed = |sign: &'static str, text: &str, hue| {
        let sign = Span::styled(sign, theme.bold(hue));
        wrap(&[Span::styled(text, theme.ink(hue))], width, &sign, &Span::raw("  "))
    };
    let bar = Span::styled("▌ ", theme.ink(Hue::Accent));
    let question =
        wrap(&[Span::styled(&exchange.question, theme.bold(Hue::Text))], width, &bar, &bar);
    let mut remarks = Vec::new();
    for deed in &exchange.deeds {
        remarks.extend(signed("• ", &deed.describe(), Hue::Medium));
        if let Deed::Revised { before } = deed {
            remarks.extend(signed("  ", &format!("It said: {before}"), Hue::Muted));
        }
    }
    remarks.extend(match &exchange.progress {
        Headway::Failed(why) => signed("! ", why, Hue::High),
        Headway::Stopped => signed("■ ", "Stopped", Hue::Muted),
        Headway::Answering | Headway::Answered => Vec::new(),
    });
    let offer = exchange.offer.iter().map(|it| (offer(it, width, theme), Link::Offer(exchange.id)));
    let citations = exchange.citations.iter().enumerate();
    let citations =
        citations.map(|(nth, it)| (citation(it, width, theme), Link::Citation(exchange.id, nth)));
    let links = offer.chain(citations).map(|(line, link)| Row { line, link: Some(link) });
    let byline = exchange.model.iter().map(|model| {
        let text = clip(&format!("{} · {model}", exchange.speaker()), width);
        spread(Vec::new(), vec![Span::styled(text, theme.ink(Hue::Muted))], width).into()
    });
    let plain = |lines: Vec<Line<'static>>| Vec::from_iter(lines.into_iter().map(Row::from));
    let answer = markdown::render(&exchange.answer, width, theme);
    let parts = [plain(question), plain(answer), plain(remarks), links.collect()];
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    parts.flat_map(|part| [Line::default().into()].into_iter().chain(part)).chain(byline).collect()
}

/// The cited lines among their neighbours.
pub fn excerpt(citation: Citation) -> Page {
    Box::new(move |width, theme| {
        let (cited, last) = (citation.lines(), citation.first as usize + citation.excerpt.len());
        let digits = last.ilog10() as usize + 1;
        let filled = citation.excerpt.iter().filter(|line| !line.trim().is_empty());
        let indent =
            filled.map(|line| line.len() - line.trim_ascii_start().len()).min().unwrap_or(0);
        let rows = citation.excerpt.iter().zip(citation.first..).flat_map(|(code, number)| {
            let code = code.get(indent..).unwrap_or_default();
            let is_cited = (cited.start..=cited.end).contains(&number);
            let (mark, hue) = if is_cited { ('▌', Hue::Text) } else { (' ', Hue::Muted) };
            let gutter = |number: &str| {
                Span::styled(format!("{number:>digits$} {mark} "), theme.ink(Hue::Accent))
            };
            wrap(
                &[Span::styled(code, theme.ink(hue))],
                width,
                &gutter(&number.to_string()),
                &gutter(""),
            )
        });
        rows.collect()
    })
}

fn citation(citation: &Citation, width: usize, theme: &Theme) -> Line<'static> {
    let (path, lines) = (&citation.anchor.path, citation.lines());
    let place = Some(format!("{path}:{lines}")).filter(|place| place.len() <= width / 2);
    let place = clip_start(&place.unwrap_or_else(|| format!("{}:{lines}", path.name())), width);
    let code =
        Span::styled(format!("  {}", citation.code().replace('\t', " ")), theme.ink(Hue::Muted));
    spread(vec![Span::styled(place, theme.ink(Hue::Accent)), code], Vec::new(), width)
}

fn offer(offer: &Offer, width: usize, theme: &Theme) -> Line<'static> {
    let files = match &offer.files[..] {
        [only] => only.name().into_owned(),
        all => counted(all.len(), "file"),
    };
    let (words, hue) = match offer.applied.len() {
        0 => (format!("✎ Edits to approve: {files} "), Hue::Medium),
        some if some < offer.files.len() => (format!("✎ Applied {some} of {files} "), Hue::Medium),
        _ => (format!("✓ Applied: {files} "), Hue::Added),
    };
    let counts = line_counts(offer.additions, offer.deletions, theme);
    spread(vec![Span::styled(words, theme.bold(hue))], counts.into(), width)
}

impl From<Line<'static>> for Row {
    fn from(line: Line<'static>) -> Self {
        Self { line, link: None }
    }
}
