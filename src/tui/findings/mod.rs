//! The findings pane: the review's threads, the most severe first, the selected one in full.

mod filter;

use std::{cmp::Reverse, collections::HashMap, rc::Rc};

pub use filter::{Criterion, Filter, States};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{
    card,
    custom::Hue,
    diff::Look,
    text::put,
    viewport::{Direction, Rows, Viewport},
};
use crate::model::{Place, Placed, Thread, ThreadId, action::Motion};

pub struct FindingsPane {
    list: List,
    filter: Filter,
    viewport: Viewport<usize>,
}

struct List {
    threads: HashMap<ThreadId, Rc<Placed>>,
    /// Those that pass the filter, in order.
    listed: Vec<Rc<Placed>>,
    absorbed: HashMap<ThreadId, Vec<ThreadId>>,
    look: Look,
    width: usize,
}

impl FindingsPane {
    pub fn new(look: Look) -> Self {
        let (threads, listed, absorbed) = Default::default();
        let list = List { threads, listed, absorbed, look, width: 0 };
        Self { list, filter: Filter::default(), viewport: Viewport::default() }
    }

    pub fn get(&self, id: ThreadId) -> Option<&Rc<Placed>> {
        self.list.threads.get(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.list.threads.is_empty()
    }

    /// Listed or not, in no order.
    pub fn all(&self) -> impl Iterator<Item = &Rc<Placed>> {
        self.list.threads.values()
    }

    pub fn count(&self, is_counted: impl Fn(&Thread) -> bool) -> usize {
        self.all().filter(|placed| is_counted(&placed.thread)).count()
    }

    pub fn listed(&self) -> &[Rc<Placed>] {
        &self.list.listed
    }

    pub fn selected(&self) -> Option<&Rc<Placed>> {
        self.list.listed.get(self.viewport.cursor)
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// The number of threads that the filter leaves out.
    pub fn unlisted(&self) -> usize {
        self.list.threads.len() - self.list.listed.len()
    }

    /// Changes take effect at the next [`Self::relist`].
    pub fn set_filter(&mut self, filter: Filter) {
        self.filter = filter;
    }

    pub fn clear(&mut self) {
        self.list.threads.clear();
    }

    pub fn insert(&mut self, placed: Placed) {
        self.list.threads.insert(placed.thread.id, Rc::new(placed));
    }

    /// Filters and sorts again. The selected thread stays selected, on the same screen line.
    pub fn relist(&mut self) {
        let selected = self.selected().map(|placed| placed.thread.id);
        let list = &mut self.list;
        list.listed =
            list.threads.values().filter(|placed| self.filter.admits(placed)).cloned().collect();
        list.listed.sort_by_cached_key(|placed| {
            let Thread { severity, anchor, created, id, .. } = &placed.thread;
            (
                placed.place == Place::Elsewhere,
                Reverse(*severity),
                anchor.path.clone(),
                placed.lines(),
                *created,
                *id,
            )
        });
        list.absorbed.clear();
        for Placed { thread, .. } in list.threads.values().map(Rc::as_ref) {
            if let Some(keeper) = thread.merged_into {
                list.absorbed.entry(keeper).or_default().push(thread.id);
            }
        }
        list.absorbed.values_mut().for_each(|ids| ids.sort());
        let nearest = self.viewport.cursor.min(list.listed.len().saturating_sub(1));
        self.viewport.cursor = selected.and_then(|id| self.list.position(id)).unwrap_or(nearest);
        self.viewport.settle(&self.list);
    }

    pub fn resize(&mut self, area: Rect, look: &Look) {
        (self.list.width, self.list.look) =
            (usize::from(area.width).saturating_sub(2), look.clone());
        self.viewport.resize(area.height);
        self.viewport.settle(&self.list);
    }

    pub fn select(&mut self, id: ThreadId) {
        if self.selected().is_none_or(|placed| placed.thread.id != id)
            && let Some(index) = self.list.position(id)
        {
            self.viewport.jump(&self.list, index, 0);
            self.viewport.settle(&self.list);
        }
    }

    /// Selects the next thread that is wanted, going round at the end.
    pub fn select_next(&mut self, may_stay: bool, is_wanted: impl Fn(&Thread) -> bool) {
        let (before, after) = self.list.listed.split_at(self.viewport.cursor);
        let mut onwards = after.iter().skip(usize::from(!may_stay)).chain(before);
        if let Some(id) = onwards.find(|it| is_wanted(&it.thread)).map(|it| it.thread.id) {
            self.select(id);
        }
    }

    pub fn apply(&mut self, motion: Motion) {
        match motion {
            Motion::Top => self.viewport.jump(&self.list, 0, 0),
            Motion::Bottom => {
                self.viewport.jump(&self.list, self.list.listed.len().saturating_sub(1), 0)
            }
            _ => {}
        }
        self.viewport.apply(&self.list, motion);
    }

    pub fn point(&mut self, y: u16) {
        self.viewport.point(&self.list, y);
        self.viewport.settle(&self.list);
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, focused: bool) {
        let theme = &self.list.look.theme;
        let bar = Span::styled(
            if focused { "┃" } else { "│" },
            theme.ink(if focused { Hue::Accent } else { Hue::Muted }),
        );
        for (index, top) in self.viewport.visible(&self.list) {
            let is_selected = index == self.viewport.cursor;
            for (number, (mut line, y)) in
                self.list.lines(index, is_selected).into_iter().zip(top..).enumerate()
            {
                line.spans.insert(0, if is_selected { bar.clone() } else { Span::raw(" ") });
                line.style =
                    if is_selected && number == 0 { theme.fill(Hue::Cursor) } else { Style::new() };
                if let Ok(y) = usize::try_from(y) {
                    put(buffer, area, y, &line);
                }
            }
        }
    }
}

impl List {
    fn position(&self, id: ThreadId) -> Option<usize> {
        self.listed.iter().position(|placed| placed.thread.id == id)
    }

    fn lines(&self, index: usize, is_selected: bool) -> Vec<Line<'static>> {
        let Some(placed) = self.listed.get(index) else { return Vec::new() };
        if !is_selected {
            return card::brief(placed, self.width, &self.look).into();
        }
        let absorbed = self.absorbed.get(&placed.thread.id).into_iter().flatten();
        let absorbed: Vec<&Thread> =
            absorbed.filter_map(|id| Some(&self.threads.get(id)?.thread)).collect();
        card::full(placed, &absorbed, self.width, &self.look)
    }
}

impl Rows for List {
    type At = usize;

    fn neighbour(&self, at: usize, direction: Direction) -> Option<usize> {
        direction.from(at, self.listed.len())
    }

    /// With a blank line below.
    fn height(&self, at: usize, has_cursor: bool) -> usize {
        if has_cursor { self.lines(at, true).len() + 1 } else { 3 }
    }
}
