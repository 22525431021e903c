//! A terminal's cells as an SVG that needs no script, style sheet or particular font.

use std::{collections::BTreeMap, fmt::Write};

use vt100::{Cell, Color, Screen};

/// A cell, for a font of 15 pixels whose letters are 0.6 as wide.
const WIDTH: usize = 9;
const HEIGHT: usize = 20;
const BASELINE: usize = 15;
const MARGIN: usize = 10;
const FONTS: &str = "ui-monospace,SFMono-Regular,Menlo,'DejaVu Sans Mono',Consolas,monospace";

/// Shapes, gathered by the attributes that they share.
type Layer = BTreeMap<String, String>;

pub fn draw(screen: &Screen) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (mut fills, mut lines, mut texts) = (Layer::new(), Layer::new(), Layer::new());
    // The footer's last cell is never on a bar.
    let paper = hex(screen.cell(rows - 1, columns - 1).unwrap().bgcolor());
    for row in 0..rows {
        let cells = (0..columns).map(|column| (column.into(), screen.cell(row, column).unwrap()));
        let (cells, y) = (Vec::<(usize, &Cell)>::from_iter(cells), usize::from(row) * HEIGHT);
        for run in cells.chunk_by(|(_, a), (_, b)| a.bgcolor() == b.bgcolor()) {
            let (x, width, color) = (run[0].0 * WIDTH, run.len() * WIDTH, hex(run[0].1.bgcolor()));
            if color != paper {
                let path = fills.entry(format!(r#"fill="{color}""#)).or_default();
                write!(path, "M{x} {y}h{width}v{HEIGHT}h-{width}z").unwrap();
            }
        }
        for run in cells.chunk_by(|(_, a), (_, b)| go_together(a, b)) {
            let (x, width, cell) = (run[0].0 * WIDTH, run.len() * WIDTH, run[0].1);
            let color = || hex(cell.fgcolor());
            if let Some((weight, path)) = frame(cell.contents(), x, y, width) {
                let pen = format!(r#"stroke="{}" stroke-width="{weight}""#, color());
                *lines.entry(pen).or_default() += &path;
                continue;
            }
            let text = String::from_iter(run.iter().map(|(_, cell)| letter(cell)));
            let (words, x) = (text.trim(), x + (text.len() - text.trim_start().len()) * WIDTH);
            if !words.is_empty() {
                let bold = if cell.bold() { r#" font-weight="bold""# } else { "" };
                let italic = if cell.italic() { r#" font-style="italic""# } else { "" };
                let group =
                    texts.entry(format!(r#"fill="{}"{bold}{italic}"#, color())).or_default();
                // The length keeps the letters on their cells, whichever font the reader has.
                let (y, length) = (y + BASELINE, words.chars().count() * WIDTH);
                let words = words.replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
                write!(group, r#"<text x="{x}" y="{y}" textLength="{length}">{words}</text>"#)
                    .unwrap();
            }
        }
    }

    let width = usize::from(columns) * WIDTH + 2 * MARGIN;
    let height = usize::from(rows) * HEIGHT + 2 * MARGIN;
    let paths = |layer: Layer| {
        String::from_iter(layer.iter().map(|(pen, path)| format!("<path {pen} d=\"{path}\"/>\n")))
    };
    let (fills, lines) = (paths(fills), paths(lines));
    let texts = String::from_iter(texts.iter().map(|(pen, text)| format!("<g {pen}>{text}</g>\n")));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<rect width="{width}" height="{height}" rx="8" fill="{paper}"/>
<g transform="translate({MARGIN} {MARGIN})" font-family="{FONTS}" font-size="15">
<g shape-rendering="crispEdges">
{fills}</g>
<g fill="none">
{lines}</g>
{texts}</g>
</svg>
"#
    )
}

/// A symbol stands alone, since it may come from a font of another width.
fn go_together(a: &Cell, b: &Cell) -> bool {
    let style = |cell: &Cell| (cell.fgcolor(), cell.bold(), cell.italic());
    let is_rule = a.contents() == b.contents() && ["─", "━"].contains(&a.contents());
    style(a) == style(b) && (is_rule || (a.contents().is_ascii() && b.contents().is_ascii()))
}

fn letter(cell: &Cell) -> &str {
    if cell.has_contents() { cell.contents() } else { " " }
}

/// The weight and path of a box-drawing character. As text, these would leave gaps between rows.
fn frame(symbol: &str, left: usize, top: usize, width: usize) -> Option<(u8, String)> {
    let (x, y) = (left as f32 + WIDTH as f32 / 2.0, top + HEIGHT / 2);
    let (right, bottom) = (left + width, top + HEIGHT);
    let path = match symbol {
        "─" | "━" => format!("M{left} {y}H{right}"),
        "│" | "┃" => format!("M{x} {top}V{bottom}"),
        "┌" | "┏" => format!("M{x} {bottom}V{y}H{right}"),
        "┐" | "┓" => format!("M{x} {bottom}V{y}H{left}"),
        "└" | "┗" => format!("M{x} {top}V{y}H{right}"),
        "┘" | "┛" => format!("M{x} {top}V{y}H{left}"),
        _ => return None,
    };
    Some((if "━┃┏┓┗┛".contains(symbol) { 2 } else { 1 }, path))
}

fn hex(color: Color) -> String {
    let Color::Rgb(red, green, blue) = color else { panic!("the theme left {color:?} on screen") };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
