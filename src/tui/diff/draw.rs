//! Draws the rows that are on screen.

use bstr::ByteSlice;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{
    DiffPane,
    document::Position,
    draw_code::{CodeRow, Pointer},
    file::CARD_INDENT,
    geometry::Geometry,
    rows::Row,
};
use crate::{
    model::Side,
    tui::{
        card,
        custom::Hue,
        text::{clip, clip_start, put, spread},
        work::outline,
    },
};

impl DiffPane {
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, focused: bool) {
        let (look, cursor) = (&self.document.look, self.viewport.cursor);
        let selected = self.selection.map(|_| self.selected_range());
        for (at, y) in self.viewport.visible(&self.document) {
            let Some(row) = self.document.row(at) else { continue };
            let pointer = Pointer {
                is_cursor: at == cursor,
                is_selected: at.file == cursor.file
                    && selected.as_ref().is_some_and(|rows| rows.contains(&at.row)),
                side: self.side,
                focused,
            };
            let file = &self.document.files[at.file];
            let line = match (row, file.body.as_deref()) {
                (Row::Header, _) => self.header(at.file, area.width.into()),
                (Row::Gap { start, end, viewed }, _) => {
                    self.gap(at.file, start..end, viewed, area.width.into())
                }
                (Row::Placeholder, body) | (_, body @ None) => {
                    let text = body.and_then(|body| body.content.placeholder());
                    let text = format!("   {}", text.as_deref().unwrap_or("reading…"));
                    Line::from(Span::styled(
                        clip(&text, usize::from(area.width).saturating_sub(1)),
                        look.theme.ink(Hue::Muted),
                    ))
                }
                (Row::Card(index), Some(body)) => {
                    let card = &body.cards[index as usize];
                    let bar = Span::styled("  ┃ ", look.theme.ink(card::note_mark(&card.note).1));
                    let inner = Rect {
                        x: area.x + CARD_INDENT as u16,
                        width: area.width.saturating_sub(CARD_INDENT as u16),
                        ..area
                    };
                    let first = y.max(0);
                    for (line, y) in card.lines(look).iter().zip(y..).filter(|(_, y)| *y >= 0) {
                        let fill =
                            look.theme.fill(if pointer.is_cursor { Hue::Cursor } else { Hue::Bar });
                        let edge = Line::from(vec![
                            Pointer { is_cursor: pointer.is_cursor && y == first, ..pointer }
                                .span(&look.theme),
                            bar.clone(),
                        ]);
                        put(
                            buffer,
                            area,
                            y as usize,
                            &edge.style(Style { bg: fill.bg, ..Style::new() }),
                        );
                        put(buffer, inner, y as usize, line);
                    }
                    continue;
                }
                (Row::Context { .. } | Row::Changed { .. }, Some(body)) => {
                    let Some(text) = body.content.text() else { continue };
                    let hunk = row
                        .change()
                        .filter(|_| !self.document.marks.is_empty())
                        .and_then(|change| body.hunk_of(change));
                    let code = CodeRow {
                        geometry: Geometry::new(look, text),
                        body,
                        row,
                        pointer,
                        column: self.column,
                        pattern: self.pattern.as_deref(),
                        is_viewed: hunk
                            .is_some_and(|hunk| file.is_hunk_viewed(hunk, &self.document.marks)),
                        is_staged: row.change().is_some_and(|change| {
                            self.document.staged(at.file).has(&text.changes[change])
                        }),
                        is_link: self.document.diff.files[at.file].is_symlink(),
                    };
                    code.draw(buffer, area, y);
                    continue;
                }
            };
            let fill = pointer.fill(&look.theme).unwrap_or(line.style);
            let spans = std::iter::once(pointer.span(&look.theme)).chain(line.spans);
            put(buffer, area, y.max(0) as usize, &Line::from_iter(spans).style(fill));
        }
    }

    /// The sticky header: the file at the top of the pane and the definition around its top line.
    pub fn title(&self, width: usize) -> Option<(Vec<Span<'static>>, Vec<Span<'static>>)> {
        let shown = self.viewport.visible(&self.document);
        let (top, _) = *shown.first().filter(|_| self.file().is_some())?;
        let theme = &self.document.look.theme;
        let counts = self.counts(top.file);
        let room = width.saturating_sub(counts.iter().map(Span::width).sum::<usize>() + 4);
        let path = clip_start(&self.document.diff.files[top.file].path.to_text(), room);
        let mut spans = vec![Span::styled(path, theme.bold(Hue::Text))];
        let line_of = |(at, _): &(Position, isize)| {
            self.document.row(*at).filter(|_| at.file == top.file)?.line_preferring(Side::New)
        };
        let top_line = shown.iter().take(2).filter(|_| top.row > 0).find_map(line_of);
        if let Some(name) = top_line.and_then(|(side, line)| self.definition(top.file, side, line))
        {
            let room = room.saturating_sub(spans[0].width());
            spans.extend(
                (room > 8).then(|| {
                    Span::styled(clip(&format!(" › {name}"), room), theme.ink(Hue::Muted))
                }),
            );
        }
        Some((spans, counts))
    }

    fn header(&self, file: usize, width: usize) -> Line<'static> {
        let (change, theme) = (&self.document.diff.files[file], &self.document.look.theme);
        let is_folded = self.document.is_folded(file);
        let mut remarks = change.remarks();
        remarks.extend(self.document.bulk(file).map(|bulk| bulk.name().to_owned()));
        if self.document.files[file].summary.as_ref().is_some_and(|summary| summary.has_long_lines)
        {
            remarks.push("long lines not coloured".to_owned());
        }
        let mut right = Vec::from_iter(card::count_mark(self.document.open_notes(file), theme));
        right.extend(
            self.document.is_viewed(file).then(|| Span::styled(" ✓ viewed", theme.ink(Hue::Added))),
        );
        let staged = card::staged_mark(self.document.staged(file));
        right.extend(
            staged.map(|(mark, words)| {
                Span::styled(format!(" {mark} {words}"), theme.ink(Hue::Added))
            }),
        );
        right.push(Span::raw(" "));
        right.extend(self.counts(file));
        right.push(Span::raw(" "));
        let remarks =
            if remarks.is_empty() { String::new() } else { format!("  {}", remarks.join(", ")) };
        let room = width.saturating_sub(right.iter().map(Span::width).sum::<usize>() + 5);
        let for_path = room.saturating_sub(Span::raw(&remarks).width()).max(room / 2);
        let left = vec![
            Span::styled(if is_folded { "▸ " } else { "▾ " }, theme.ink(Hue::Muted)),
            card::status_letter(change.status, theme),
            Span::styled(clip_start(&change.path.to_text(), for_path), theme.bold(Hue::Text)),
            Span::styled(remarks, theme.ink(Hue::Medium)),
        ];
        spread(left, right, width.saturating_sub(1)).style(theme.fill(Hue::Bar))
    }

    fn counts(&self, file: usize) -> Vec<Span<'static>> {
        let summary = self.document.files[file]
            .summary
            .as_ref()
            .filter(|summary| !summary.changes.is_empty());
        summary
            .map(|summary| {
                card::line_counts(summary.additions, summary.deletions, &self.document.look.theme)
                    .into()
            })
            .unwrap_or_default()
    }

    fn gap(
        &self,
        file: usize,
        lines: std::ops::Range<u32>,
        viewed: bool,
        width: usize,
    ) -> Line<'static> {
        let theme = &self.document.look.theme;
        let label = if viewed {
            "  ✓ viewed changes".to_owned()
        } else {
            format!("  ⋯ {} unchanged line{}", lines.len(), if lines.len() == 1 { "" } else { "s" })
        };
        let name = self.definition(file, Side::New, lines.end).map(|name| format!("   {name}"));
        let spans = vec![
            Span::styled(label, theme.ink(Hue::Accent)),
            Span::styled(name.unwrap_or_default(), theme.ink(Hue::Muted)),
        ];
        spread(spans, Vec::new(), width.saturating_sub(1))
    }

    fn definition(&self, file: usize, side: Side, line: u32) -> Option<String> {
        let text = self.document.files[file].text()?.text(side);
        let line = text.line(outline::enclosing(text, line)?);
        let start = line[..line.len().min(300)].to_str_lossy().replace('\t', " ");
        Some(start.trim().trim_end_matches(['{', ':', ' ']).to_owned())
    }
}
