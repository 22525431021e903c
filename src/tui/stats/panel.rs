//! One framed chart or text of the statistics view.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    symbols::{self, Marker},
    text::{Line, Span},
    widgets::{Axis, Bar, BarChart, Chart, Dataset, GraphType, Widget},
};
use unicode_width::UnicodeWidthStr;

use crate::tui::{
    card::paragraph,
    custom::{Hue, Theme},
    frame::Frame,
    text::{clip_start, put},
};

/// Bars take whole numbers, so a fraction is counted in these.
const STEPS: f64 = 10_000.0;
const CHART_HEIGHT: u16 = 12;
const MOST_ROWS: usize = 200;
const LEAST_BAR: u16 = 3;
const HUES: [Hue; 2] = [Hue::Accent, Hue::Added];

pub struct Panel {
    pub title: String,
    /// Whether it has a row to itself.
    pub is_wide: bool,
    pub shape: Shape,
}

pub enum Shape {
    Text(Vec<String>),
    /// Ratings from 1 to 5, by week. A week may have none.
    Trend(Vec<(String, Option<f64>)>),
    /// Upright bars with their labels. The last ones that fit are shown.
    Columns(Vec<(String, Measure)>),
    /// Names, each with the same number of level bars, under these headings.
    Rows(&'static [&'static str], Vec<(String, Vec<Measure>)>),
}

/// The length of a bar, from 0 to 1, and its value in words.
pub struct Measure(pub f64, pub String);

impl Panel {
    /// The least that it needs at this width, with its frame.
    pub fn height(&self, width: u16) -> u16 {
        let rows = match &self.shape {
            Shape::Trend(_) | Shape::Columns(_) => return CHART_HEIGHT,
            Shape::Text(texts) => wrapped(texts, width.saturating_sub(4)).len(),
            Shape::Rows(headings, rows) => rows.len() + usize::from(!headings.is_empty()),
        };
        rows.min(MOST_ROWS) as u16 + 2
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, theme: &Theme) {
        let title = vec![Span::styled(&self.title, theme.bold(Hue::Text))];
        let area = Frame { title, ..Frame::default() }.draw_popup(buffer, area, theme);
        let area = area.inner(Margin::new(1, 0));
        match &self.shape {
            _ if area.is_empty() => {}
            Shape::Text(texts) => {
                let lines = wrapped(texts, area.width);
                lines.iter().enumerate().for_each(|(y, line)| put(buffer, area, y, line));
            }
            Shape::Trend(weeks) => draw_trend(weeks, buffer, area, theme),
            Shape::Columns(columns) => draw_columns(columns, buffer, area, theme),
            Shape::Rows(headings, rows) => draw_rows(headings, rows, buffer, area, theme),
        }
    }
}

impl Measure {
    fn bar(&self) -> Bar<'static> {
        Bar::new((self.0 * STEPS).round() as u64).text_value("")
    }
}

fn wrapped(texts: &[String], width: u16) -> Vec<Line<'static>> {
    texts.iter().flat_map(|text| paragraph(Span::raw(text), width.into())).collect()
}

fn draw_trend(weeks: &[(String, Option<f64>)], buffer: &mut Buffer, area: Rect, theme: &Theme) {
    let points =
        weeks.iter().enumerate().filter_map(|(x, (_, rating))| Some((x as f64, (*rating)?)));
    let points = Vec::from_iter(points);
    // Not Braille, which many fonts lack. A single quadrant would be hard to see.
    let marker = if points.len() > 1 { Marker::Quadrant } else { Marker::Block };
    let line = Dataset::default().marker(marker).graph_type(GraphType::Line).data(&points);
    let axis = || Axis::default().style(theme.ink(Hue::Muted));
    let (bounds, ends) = match weeks {
        [(first, _), .., (last, _)] => ([0.0, (weeks.len() - 1) as f64], [&**first, "", &**last]),
        _ => ([-1.0, 1.0], ["", weeks.first().map_or("", |(only, _)| only), ""]),
    };
    // Rows come in whole steps, so the five labels are evenly spaced only at some heights.
    let spare = area.height.saturating_sub(2) % 4;
    let area = Rect { y: area.y + spare / 2, height: area.height - spare, ..area };
    Chart::new(vec![line.style(theme.ink(Hue::Accent))])
        .style(theme.base())
        .x_axis(axis().bounds(bounds))
        .y_axis(axis().bounds([1.0, 5.0]).labels(["1", "2", "3", "4", "5"]))
        .render(Rect { height: area.height.saturating_sub(1), ..area }, buffer);
    let [first, middle, last] = ends.map(|text| Line::styled(text, theme.ink(Hue::Muted)));
    let under = Rect { y: area.bottom().saturating_sub(1), height: 1, ..area };
    [first, middle.centered(), last.right_aligned()].iter().for_each(|it| it.render(under, buffer));
}

fn draw_columns(columns: &[(String, Measure)], buffer: &mut Buffer, area: Rect, theme: &Theme) {
    let widest = columns.iter().map(|(label, it)| label.width().max(it.1.width())).max();
    let least = widest.unwrap_or(1).max(1) as u16;
    let shown = &columns[columns.len().saturating_sub(((area.width + 1) / (least + 1)).into())..];
    let width =
        ((area.width + 1) / shown.len().max(1) as u16).saturating_sub(1).clamp(1, least + 6);
    let bars = shown.iter().map(|(label, measure)| measure.bar().label(label.as_str()));
    BarChart::vertical(Vec::from_iter(bars))
        .max(STEPS as u64)
        .bar_width(width)
        .bar_style(theme.ink(Hue::Accent))
        .label_style(theme.ink(Hue::Muted))
        .render(Rect { y: area.y + 1, height: area.height - 1, ..area }, buffer);
    // Above each bar, since the chart would leave out the value of a short one.
    let room = area.height.saturating_sub(2);
    for ((_, Measure(length, words)), at) in shown.iter().zip(0..) {
        let y = area.y + room - ((length * f64::from(room)).ceil() as u16).min(room);
        let place = Rect::new(area.x + at * (width + 1), y, width, 1).intersection(area);
        Line::styled(words, theme.ink(Hue::Text)).centered().render(place, buffer);
    }
}

fn draw_rows(
    headings: &[&str],
    rows: &[(String, Vec<Measure>)],
    buffer: &mut Buffer,
    area: Rect,
    theme: &Theme,
) {
    let skipped = u16::from(!headings.is_empty());
    let body = Rect { y: area.y + skipped, height: area.height - skipped, ..area };
    let count = rows.first().map_or(0, |(_, measures)| measures.len());
    let column = |at: usize| rows.iter().filter_map(move |(_, measures)| measures.get(at));
    let widest = |at: usize| column(at).map(|it| it.1.width()).max().unwrap_or(0) as u16 + 2;
    let room = area.width.saturating_sub((0..count).map(widest).sum());
    let longest = rows.iter().map(|(name, _)| name.width()).max().unwrap_or(0).min(40) as u16;
    let named = longest.min(room.saturating_sub(LEAST_BAR * count as u16));
    let length = (room - named) / count.max(1) as u16;
    for (y, (name, _)) in rows.iter().enumerate() {
        put(buffer, Rect { width: named, ..body }, y, &clip_start(name, named.into()).into());
    }
    let mut x = area.x + named + 1;
    for (at, hue) in (0..count).zip(HUES) {
        let within = |x, width, of: Rect| Rect { x, width, ..of }.intersection(of);
        let heading =
            Line::styled(headings.get(at).copied().unwrap_or_default(), theme.ink(Hue::Muted));
        put(buffer, within(x, length + widest(at), Rect { height: skipped, ..area }), 0, &heading);
        let bars = column(at).take(body.height.into()).map(Measure::bar);
        BarChart::horizontal(Vec::from_iter(bars))
            .max(STEPS as u64)
            .bar_gap(0)
            .bar_set(symbols::bar::Set { full: "■", empty: "·", ..symbols::bar::NINE_LEVELS })
            .bar_style(theme.ink(hue))
            .render(within(x, length, body), buffer);
        for (y, Measure(_, words)) in column(at).enumerate() {
            put(buffer, within(x + length + 1, widest(at) - 1, body), y, &words.as_str().into());
        }
        x += length + widest(at);
    }
}
