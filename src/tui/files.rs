//! The file tree, in the order of the diff.

use std::{collections::HashSet, ops::Range};

use bstr::ByteSlice;
use ratatui::{buffer::Buffer, layout::Rect, text::Span};

use super::{
    card,
    custom::{Hue, Theme},
    diff::Document,
    text::{clip_start, put, spread},
    viewport::Viewport,
};
use crate::model::action::Motion;

#[derive(Default)]
pub struct FilesPane {
    entries: Vec<Entry>,
    /// The paths of closed folders, each ending in `/`.
    closed: HashSet<Vec<u8>>,
    viewport: Viewport<usize>,
}

#[derive(Clone, PartialEq)]
struct Entry {
    depth: usize,
    /// The file, or all the files under a folder.
    files: Range<usize>,
    /// For a folder, the bytes of its first file's path that name it. A chain of folders with
    /// nothing else in them is one entry.
    folder: Option<Range<usize>>,
}

impl FilesPane {
    /// Lists the document's files again.
    pub fn rebuild(&mut self, document: &Document) {
        let selected = self.entries.get(self.viewport.cursor).cloned();
        self.entries.clear();
        // A stack instead of recursion, since paths can be of any depth.
        let mut levels = vec![(0..document.diff.files.len(), 0)];
        while let Some((rest, prefix)) = levels.last().cloned() {
            let depth = levels.len() - 1;
            if rest.is_empty() {
                levels.pop();
                continue;
            }
            let files = &document.diff.files[rest.clone()];
            let path = files[0].path.as_bytes();
            let folder = path[prefix..].find_byte(b'/').map(|slash| &path[..=prefix + slash]);
            let count = folder.map_or(1, |folder| {
                files.partition_point(|file| file.path.as_bytes().starts_with(folder))
            });
            let folder = folder.map(|_| {
                let shared = path
                    .iter()
                    .zip(files[count - 1].path.as_bytes())
                    .take_while(|(a, b)| a == b)
                    .count();
                prefix..path[..shared].rfind_byte(b'/').map_or(shared, |slash| slash + 1)
            });
            let entry = Entry { depth, files: rest.start..rest.start + count, folder };
            levels[depth].0.start += count;
            if entry.files.clone().all(|file| document.is_hidden(file)) {
                continue;
            }
            if let Some(name) =
                entry.folder.as_ref().filter(|name| !self.closed.contains(&path[..name.end]))
            {
                levels.push((entry.files.clone(), name.end));
            }
            self.entries.push(entry);
        }
        let same = self.entries.iter().position(|entry| Some(entry) == selected.as_ref());
        self.viewport.cursor =
            same.unwrap_or(self.viewport.cursor.min(self.entries.len().saturating_sub(1)));
        self.viewport.settle(&self.entries.len());
    }

    pub fn resize(&mut self, area: Rect) {
        self.viewport.resize(area.height);
        self.viewport.settle(&self.entries.len());
    }

    /// The selected file; none on a folder.
    pub fn file(&self) -> Option<usize> {
        self.entries
            .get(self.viewport.cursor)
            .filter(|entry| entry.folder.is_none())
            .map(|entry| entry.files.start)
    }

    /// Selects `file`, or the closed folder that holds it.
    pub fn follow(&mut self, file: usize) {
        let index =
            self.entries.partition_point(|entry| entry.files.start <= file).saturating_sub(1);
        if index != self.viewport.cursor {
            let y = if index > self.viewport.cursor { self.viewport.height() } else { 0 };
            self.viewport.jump(&self.entries.len(), index, y);
            self.viewport.settle(&self.entries.len());
        }
    }

    pub fn apply(&mut self, motion: Motion, document: &Document) {
        let (rows, cursor) = (self.entries.len(), self.viewport.cursor);
        match motion {
            Motion::Top => self.viewport.jump(&rows, 0, 0),
            Motion::Bottom => self.viewport.jump(&rows, rows.saturating_sub(1), 0),
            Motion::Left | Motion::Right
                if self.is_open(cursor, document) == Some(motion == Motion::Left) =>
            {
                self.toggle_folder(document);
            }
            Motion::Left => {
                let depth = self.entries.get(cursor).map_or(0, |entry| entry.depth);
                let parent =
                    self.entries.iter().take(cursor).rposition(|entry| entry.depth < depth);
                self.viewport.jump(&rows, parent.unwrap_or(cursor), 0);
            }
            _ => {}
        }
        self.viewport.apply(&self.entries.len(), motion);
    }

    /// Returns whether there is an entry on that line.
    pub fn point(&mut self, y: u16) -> bool {
        self.viewport.point(&self.entries.len(), y)
    }

    pub fn toggle_folder(&mut self, document: &Document) {
        if let Some(path) = self.folder_path(self.viewport.cursor, document) {
            if !self.closed.remove(path) {
                self.closed.insert(path.to_vec());
            }
            self.rebuild(document);
        }
    }

    pub fn draw(
        &self,
        buffer: &mut Buffer,
        area: Rect,
        document: &Document,
        theme: &Theme,
        focused: bool,
    ) {
        let width = usize::from(area.width);
        for (index, y) in self.viewport.visible(&self.entries.len()) {
            let Some(entry) = self.entries.get(index) else { continue };
            let change = &document.diff.files[entry.files.start];
            let is_selected = index == self.viewport.cursor;
            let is_viewed = entry.folder.is_none() && document.is_viewed(entry.files.start);
            let pointer = if is_selected && focused {
                "▶"
            } else if is_viewed {
                "✓"
            } else if is_selected {
                "›"
            } else {
                " "
            };
            let mut left = vec![
                Span::styled(pointer, theme.ink(if is_viewed { Hue::Added } else { Hue::Accent })),
                Span::raw(
                    " ".repeat((entry.depth * if width < 28 { 1 } else { 2 } + 1).min(width / 2)),
                ),
            ];
            let is_open = self.is_open(index, document);
            let counted = if is_open == Some(true) { 0..0 } else { entry.files.clone() };
            let mut right = Vec::from_iter(card::count_mark(
                counted.flat_map(|file| document.open_notes(file)),
                theme,
            ));
            if let Some(name) = &entry.folder {
                left.push(Span::styled(
                    if is_open == Some(true) { "▾ " } else { "▸ " },
                    theme.ink(Hue::Muted),
                ));
                let room = width.saturating_sub(left.iter().chain(&right).map(Span::width).sum());
                let name = change.path.as_bytes()[name.start..name.end - 1].to_str_lossy();
                left.push(Span::styled(clip_start(&name, room), theme.ink(Hue::Accent)));
            } else {
                let staged = card::staged_mark(document.staged(entry.files.start));
                right.extend(
                    staged.map(|(mark, _)| Span::styled(format!(" {mark}"), theme.ink(Hue::Added))),
                );
                let hue = if is_viewed || document.bulk(entry.files.start).is_some() {
                    Hue::Muted
                } else {
                    Hue::Text
                };
                left.extend([
                    card::status_letter(change.status, theme),
                    Span::styled(change.path.name(), theme.ink(hue)),
                ]);
            }
            let mut line = spread(left, right, width);
            if is_selected {
                line.style = theme.fill(if focused { Hue::Selection } else { Hue::Cursor });
            }
            put(buffer, area, y as usize, &line);
        }
    }

    /// None for a file.
    fn is_open(&self, index: usize, document: &Document) -> Option<bool> {
        self.folder_path(index, document).map(|path| !self.closed.contains(path))
    }

    fn folder_path<'a>(&self, index: usize, document: &'a Document) -> Option<&'a [u8]> {
        let entry = self.entries.get(index)?;
        Some(&document.diff.files[entry.files.start].path.as_bytes()[..entry.folder.as_ref()?.end])
    }
}
