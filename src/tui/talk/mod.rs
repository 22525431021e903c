//! The conversation pane.

mod rows;

use std::{collections::HashMap, rc::Rc, sync::Arc};

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};

use self::rows::Row;
pub use self::rows::excerpt;
use super::{
    custom::{Hue, Theme},
    text::put,
    viewport::{Direction, scrolled},
};
use crate::model::{
    Usage,
    action::Motion,
    talk::{Exchange, ExchangeId, Topic},
};

#[derive(Default)]
pub struct TalkPane {
    /// None for the usual agent.
    pub mode: Option<String>,
    /// Of every conversation of the review, oldest first.
    exchanges: Vec<Arc<Exchange>>,
    doing: HashMap<ExchangeId, String>,
    topic: Option<Topic>,
    heading: Vec<Row>,
    /// Each exchange of the topic as it was laid out, so that a streaming answer redoes only its own.
    blocks: Vec<(Arc<Exchange>, Vec<Row>)>,
    theme: Option<Rc<Theme>>,
    area: Rect,
    /// None until the user scrolls. The pane then follows the latest answer until its question is
    /// at the top, so that a long one can be read while it arrives.
    top: Option<usize>,
    /// None until the user chooses one.
    chosen: Option<Link>,
}

/// Something in an answer that can be opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Citation(ExchangeId, usize),
    Offer(ExchangeId),
}

impl TalkPane {
    pub fn topic(&self) -> Option<&Topic> {
        self.topic.as_ref()
    }

    pub fn all(&self) -> &[Arc<Exchange>] {
        &self.exchanges
    }

    pub fn get(&self, id: ExchangeId) -> Option<&Arc<Exchange>> {
        self.exchanges.iter().rfind(|exchange| exchange.id == id)
    }

    /// The exchanges about the topic, oldest first.
    pub fn conversation(&self) -> impl DoubleEndedIterator<Item = &Arc<Exchange>> {
        self.exchanges.iter().filter(|exchange| Some(&exchange.topic) == self.topic.as_ref())
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.conversation().for_each(|exchange| total += exchange.usage);
        total
    }

    pub fn turn_to(&mut self, topic: Topic) {
        (self.topic, self.top, self.chosen) = (Some(topic), None, None);
    }

    /// The store does not have what has arrived of an answer, so that stays.
    pub fn replace_all(&mut self, mut exchanges: Vec<Arc<Exchange>>) {
        for exchange in exchanges.iter_mut().filter(|exchange| exchange.is_answering()) {
            self.get(exchange.id).into_iter().for_each(|known| *exchange = Arc::clone(known));
        }
        self.exchanges = exchanges;
    }

    pub fn replace(&mut self, exchange: Arc<Exchange>) {
        self.doing.remove(&exchange.id);
        if let Some(known) = self.exchanges.iter_mut().rfind(|known| known.id == exchange.id) {
            *known = exchange;
        }
    }

    pub fn hear(&mut self, id: ExchangeId, kept: usize, text: &str) {
        self.doing.remove(&id);
        if let Some(exchange) = self.exchanges.iter_mut().rfind(|known| known.id == id) {
            let answer = &mut Arc::make_mut(exchange).answer;
            answer.truncate(answer.floor_char_boundary(kept));
            answer.push_str(text);
        }
    }

    pub fn set_doing(&mut self, id: ExchangeId, doing: String) {
        self.doing.insert(id, doing);
    }

    /// The one that was chosen, else the first of the latest answer that has any.
    pub fn link(&self) -> Option<Link> {
        let first = |(_, rows): &(_, Vec<Row>)| rows.iter().find_map(|row| row.link);
        let chosen = self.chosen.filter(|chosen| self.rows().any(|row| row.link == Some(*chosen)));
        chosen.or_else(|| self.blocks.iter().rev().find_map(first))
    }

    /// Chooses the link beside this one, going round at the end, and scrolls to it.
    pub fn step(&mut self, direction: Direction, is_code_shown: bool) -> Option<Link> {
        let links =
            Vec::from_iter(self.rows().enumerate().filter_map(|(y, row)| Some((y, row.link?))));
        let at = links.iter().position(|(_, link)| Some(*link) == self.link())?;
        let (y, link) = links[match direction {
            // The first step only shows the marked link's code, if there is room for that.
            Direction::Forward if self.chosen.is_none() && is_code_shown => at,
            Direction::Forward => (at + 1) % links.len(),
            Direction::Backward => (at + links.len() - 1) % links.len(),
        }];
        self.top = Some(self.top().min(y).max((y + 1).saturating_sub(self.height())));
        self.chosen = Some(link);
        self.chosen
    }

    /// Chooses the link on line `y` of the pane.
    pub fn point(&mut self, y: u16) -> Option<Link> {
        let link = self.rows().nth(self.top() + usize::from(y))?.link?;
        self.chosen = Some(link);
        self.chosen
    }

    pub fn apply(&mut self, motion: Motion) {
        if !matches!(motion, Motion::Left | Motion::Right) {
            self.top = Some(self.top().saturating_add_signed(scrolled(motion, self.height())));
        }
    }

    pub fn has_more_below(&self) -> bool {
        self.top() + self.height() < self.rows().count()
    }

    /// `heading` lays out what the conversation is about for a width.
    pub fn resize(
        &mut self,
        area: Rect,
        theme: &Rc<Theme>,
        heading: impl FnOnce(usize) -> Vec<Line<'static>>,
    ) {
        let mut known = std::mem::take(&mut self.blocks);
        if area.width != self.area.width || self.theme.as_ref() != Some(theme) {
            known.clear();
        }
        (self.area, self.theme) = (area, Some(Rc::clone(theme)));
        let width = usize::from(area.width).saturating_sub(2);
        self.heading = heading(width).into_iter().map(Row::from).collect();
        let mut known = known.into_iter();
        let block = |exchange: &Arc<Exchange>| {
            let kept = known.next().filter(|(laid_out, _)| Arc::ptr_eq(laid_out, exchange));
            kept.unwrap_or_else(|| (Arc::clone(exchange), rows::of(exchange, width, theme)))
        };
        self.blocks = self.conversation().map(block).collect();
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme, focused: bool) {
        let (area, link) = (self.area.inner(Margin::new(1, 0)), self.link());
        let rows = self.rows().skip(self.top()).take(self.height());
        let mut drawn = 0;
        for (y, row) in rows.enumerate() {
            let is_chosen = focused && row.link.is_some() && row.link == link;
            put(buffer, area, y, &row.line);
            if is_chosen {
                let mark = Line::from(Span::styled("▸", theme.bold(Hue::Accent)));
                put(buffer, self.area, y, &mark.style(theme.fill(Hue::Selection)));
            }
            drawn = y + 1;
        }
        if let Some(exchange) = self.answering() {
            let usual = if exchange.answer.is_empty() { "thinking" } else { "writing" };
            let doing = self.doing.get(&exchange.id).map_or(usual, String::as_str);
            put(
                buffer,
                area,
                drawn,
                &Span::styled(format!("… {doing}"), theme.ink(Hue::Muted)).into(),
            );
        }
    }

    pub fn answering(&self) -> Option<&Arc<Exchange>> {
        self.conversation().rfind(|exchange| exchange.is_answering())
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.heading.iter().chain(self.blocks.iter().flat_map(|(_, rows)| rows))
    }

    /// The last line is kept for what the agent is doing.
    fn height(&self) -> usize {
        usize::from(self.area.height).saturating_sub(self.answering().is_some().into()).max(1)
    }

    fn top(&self) -> usize {
        let count = self.rows().count();
        // Each block opens with a blank line.
        let latest = self.blocks.last().map_or(0, |(_, rows)| count - rows.len() + 1);
        self.top.unwrap_or(latest).min(count.saturating_sub(self.height()))
    }
}
