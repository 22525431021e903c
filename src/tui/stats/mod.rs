//! The statistics view: pages of charts, and the worst-rated comments.

mod pages;
mod panel;

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    text::{Line, Span},
};

use self::{
    pages::Page,
    panel::{Panel, Shape},
};
use super::{
    browser::inside,
    card::paragraph,
    custom::{Hue, Theme},
    frame::Frame,
    overlay,
    runs::row,
    text::{markdown, put, spread},
    viewport::{Direction, Viewport, scrolled},
};
use crate::{
    model::{
        action::Motion,
        stats::{Figures, Rated},
    },
    report::stats as words,
};

/// The least width that has room for two panels side by side.
const TWO_COLUMNS: u16 = 120;

#[derive(Default)]
pub struct StatsPane {
    figures: Option<Arc<Figures>>,
    page: usize,
    /// Those of the page, each with its place on a sheet that may be taller than the screen.
    panels: Vec<(Panel, Rect)>,
    top: u16,
    list: Viewport<usize>,
    /// The first row names the pages.
    area: Rect,
}

impl StatsPane {
    pub fn replace(&mut self, figures: Arc<Figures>) {
        (self.figures, self.list) = (Some(figures), Viewport::default());
    }

    pub fn turn(&mut self, direction: Direction) {
        let step = if direction == Direction::Forward { 1 } else { Page::ALL.len() - 1 };
        (self.page, self.top) = ((self.page + step) % Page::ALL.len(), 0);
    }

    /// The comment under the cursor, on the page that lists them.
    pub fn selected(&self) -> Option<&Rated> {
        self.listed().get(self.list.cursor)
    }

    pub fn apply(&mut self, motion: Motion) {
        let count = self.listed().len();
        let lines = match motion {
            Motion::Top if count > 0 => return self.list.jump(&count, 0, 0),
            Motion::Bottom if count > 0 => return self.list.jump(&count, count - 1, count),
            _ if count > 0 => return self.list.apply(&count, motion),
            _ => scrolled(motion, inside(self.body()).height.into()),
        };
        let top = usize::from(self.top).saturating_add_signed(lines);
        self.top = top.min(self.last_top().into()) as u16;
    }

    pub fn point(&mut self, at: Position) {
        let (list, count) = (inside(self.body()), self.listed().len());
        if at.y == self.area.y {
            let mut end = self.area.x;
            let is_hit = |page: &Page| {
                end += page.name().len() as u16 + 2;
                at.x < end
            };
            (self.page, self.top) = (Page::ALL.iter().position(is_hit).unwrap_or(self.page), 0);
        } else if list.contains(at) && count > 0 {
            self.list.point(&count, at.y - list.y);
        }
    }

    pub fn resize(&mut self, area: Rect) {
        self.area = area;
        let (body, count) = (self.body(), self.listed().len());
        self.list.resize(inside(body).height);
        self.list.settle(&count);
        let panels = self.figures.iter().flat_map(|it| Page::ALL[self.page].panels(it));
        self.panels = arrange(panels.collect(), body.width, body.height);
        self.top = self.top.min(self.last_top());
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let tab = |(at, page): (usize, &Page)| {
            let style = match at == self.page {
                true => theme.bold(Hue::Accent).reversed(),
                false => theme.ink(Hue::Muted),
            };
            Span::styled(format!(" {} ", page.name()), style)
        };
        let tabs = Page::ALL.iter().enumerate().map(tab).collect();
        let more = Span::styled("↓ more ", theme.ink(Hue::Accent));
        let more = Vec::from_iter((self.top < self.last_top()).then_some(more));
        put(buffer, self.area, 0, &spread(tabs, more, self.area.width.into()));
        let (body, Some(figures)) = (self.body(), &self.figures) else { return };
        if !self.listed().is_empty() {
            return self.draw_list(buffer, figures, theme);
        }
        let mut sheet = Buffer::empty(Rect::new(0, 0, body.width, self.last_top() + body.height));
        sheet.set_style(sheet.area, theme.base());
        self.panels.iter().for_each(|(panel, area)| panel.draw(&mut sheet, *area, theme));
        for at in body.positions() {
            buffer[at] = sheet[(at.x - body.x, at.y - body.y + self.top)].clone();
        }
    }

    fn draw_list(&self, buffer: &mut Buffer, figures: &Figures, theme: &Theme) {
        let muted = |text: String| Span::styled(text, theme.ink(Hue::Muted));
        let title = vec![Span::styled("Worst rated", theme.bold(Hue::Text))];
        let legend = vec![muted(words::scope(figures))];
        let area =
            Frame { title, legend, ..Frame::default() }.draw_popup(buffer, self.body(), theme);
        for (index, y) in self.list.visible(&figures.worst.len()) {
            let rated = &figures.worst[index];
            let score = Span::styled(format!("{:<11}", words::rated(rated)), theme.bold(Hue::High));
            let left = vec![score, Span::raw(rated.wording.title.clone())];
            let source = muted(format!("  {} · {} ", rated.reviewer, rated.model));
            let right = Vec::from_iter((area.width >= 100).then_some(source));
            let line = row(index == self.list.cursor, left, right, area.width, theme);
            put(buffer, area, y as usize, &line);
        }
    }

    fn listed(&self) -> &[Rated] {
        let figures = self.figures.as_ref().filter(|_| Page::ALL[self.page] == Page::Worst);
        figures.map_or(&[], |figures| &figures.worst)
    }

    fn body(&self) -> Rect {
        Rect { y: self.area.y + 1, height: self.area.height.saturating_sub(1), ..self.area }
    }

    fn last_top(&self) -> u16 {
        let bottom = self.panels.iter().map(|(_, area)| area.bottom()).max().unwrap_or(0);
        bottom.saturating_sub(self.body().height)
    }
}

/// All of a rated comment.
pub fn comment(rated: Rated) -> overlay::Page {
    Box::new(move |width, theme| {
        let Rated { project, model, reviewer, severity, wording, url, .. } = &rated;
        let about = [
            format!("{severity} · {reviewer} · {model}"),
            format!("{} in {project}", wording.path),
        ];
        let muted = |text: &String| paragraph(Span::styled(text, theme.ink(Hue::Muted)), width);
        let blocks = [
            paragraph(Span::styled(&wording.title, theme.bold(Hue::Text)), width),
            markdown::render(&wording.body, width, theme),
            about.iter().chain(url).flat_map(muted).collect(),
        ];
        blocks.join(&Line::default())
    })
}

/// Row by row. The rows that hold a chart share whatever height is left over.
fn arrange(panels: Vec<Panel>, width: u16, height: u16) -> Vec<(Panel, Rect)> {
    let mut rows: Vec<Vec<Panel>> = Vec::new();
    for panel in panels {
        match rows.last_mut() {
            Some(row)
                if width >= TWO_COLUMNS && row.len() == 1 && !row[0].is_wide && !panel.is_wide =>
            {
                row.push(panel)
            }
            _ => rows.push(vec![panel]),
        }
    }
    let share = |row: &[Panel]| width / row.len() as u16;
    let least = |row: &[Panel]| row.iter().map(|it| it.height(share(row))).max().unwrap_or(0);
    let grows = |row: &[Panel]| {
        row.iter().any(|it| matches!(it.shape, Shape::Trend(_) | Shape::Columns(_)))
    };
    // Only among the rows that fit on the first screen.
    let (mut used, mut growing) = (0, 0);
    for row in &rows {
        if used + least(row) > height {
            break;
        }
        (used, growing) = (used + least(row), growing + u16::from(grows(row)));
    }
    let (mut placed, mut y, mut spare) = (Vec::new(), 0, height - used);
    for row in rows {
        let extra = spare.checked_div(growing).filter(|_| grows(&row));
        (spare, growing) = (spare - extra.unwrap_or(0), growing - u16::from(extra.is_some()));
        let (each, height) = (share(&row), least(&row) + extra.unwrap_or(0));
        let areas = (0..).map(|column| Rect::new(column * each, y, each, height));
        placed.extend(row.into_iter().zip(areas));
        y += height;
    }
    placed
}
