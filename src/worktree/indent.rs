//! Gives suggested lines the indentation of the code that they replace.
//!
//! Suggestions often arrive flush left, with only their first line trimmed, or with spaces where
//! the file has tabs. Any other indentation is taken to be meant.

use crate::model::Text;

/// The width of a level when nothing shows another.
const USUAL_WIDTH: usize = 4;

pub fn fit(mut suggested: Vec<Vec<u8>>, quoted: &[&[u8]], file: &Text) -> Vec<Vec<u8>> {
    let quoted: Vec<&[u8]> = quoted.iter().copied().filter(|line| !code(line).is_empty()).collect();
    let mut lines: Vec<&mut Vec<u8>> =
        suggested.iter_mut().filter(|line| !code(line).is_empty()).collect();
    // If indentation is all that differs, it is the point of the suggestion.
    if quoted.is_empty()
        || lines.is_empty()
        || lines.iter().map(|line| code(line)).eq(quoted.iter().map(|line| code(line)))
    {
        return suggested;
    }
    restyle(&mut lines, &quoted, file);
    restore_margin(&mut lines, &quoted);
    suggested
}

/// Converts between tabs and spaces when the suggestion has only the kind that the file does not.
fn restyle(lines: &mut [&mut Vec<u8>], quoted: &[&[u8]], file: &Text) {
    let whole_file = || (0..file.line_count()).map(|index| file.line(index));
    let Some(theirs) = style(lines.iter().map(|line| &line[..])) else { return };
    let ours = style(quoted.iter().copied()).or_else(|| style(whole_file()));
    let (from, to) = match (theirs, ours) {
        (b' ', Some(b'\t')) => {
            // A line that the suggestion shares with the quote shows what a tab became.
            let first = [(&lines[0][..], quoted[0])];
            let shared = lines.iter().filter_map(|line| Some((&line[..], twin(line, quoted)?)));
            let ratio = shared.chain(first).find_map(|(line, twin)| {
                let (spaces, tabs) = (margin(line).len(), margin(twin).len());
                let starts_at_margin = margin(lines[0]).is_empty() == margin(quoted[0]).is_empty();
                (starts_at_margin && tabs > 0 && spaces >= 2 * tabs && spaces % tabs == 0)
                    .then(|| spaces / tabs)
            });
            (
                vec![
                    b' ';
                    ratio.unwrap_or_else(|| level_width(lines.iter().map(|line| &line[..])))
                ],
                vec![b'\t'],
            )
        }
        (b'\t', Some(b' ')) if style(whole_file()) == Some(b' ') => {
            (vec![b'\t'], vec![b' '; level_width(whole_file())])
        }
        _ => return,
    };
    for line in lines {
        let levels = line.chunks(from.len()).take_while(|chunk| *chunk == from).count();
        line.splice(..levels * from.len(), to.repeat(levels));
    }
}

/// Puts back the indentation that was stripped from every line, or from the first alone.
fn restore_margin(lines: &mut [&mut Vec<u8>], quoted: &[&[u8]]) {
    let first = margin(quoted[0]);
    let common = quoted
        .iter()
        .map(|line| margin(line))
        .min_by_key(|margin| margin.len())
        .unwrap_or_default();
    let rest = lines[1..].iter().map(|line| margin(line).len()).min();
    let first_is_bare = margin(lines[0]).is_empty();
    // A later line that the suggestion shares with the quote shows whether the rest has moved.
    let rest_in_place =
        lines[1..].iter().find_map(|line| Some(margin(line) == margin(twin(line, &quoted[1..])?)));
    let opens_block = code(lines[0]).last().is_some_and(|last| b":{([".contains(last));
    let only_first =
        lines.get(1).is_none_or(|second| !opens_block || margin(second).len() > first.len())
            && rest_in_place.unwrap_or(rest.is_none_or(|rest| rest >= common.len()));
    if first_is_bare && only_first {
        lines[0].splice(..0, first.iter().copied());
    } else if first_is_bare || (rest == Some(0) && margin(lines[0]) != first) {
        lines.iter_mut().for_each(|line| drop(line.splice(..0, common.iter().copied())));
    }
}

/// The byte that begins every indented line, if there is just one. A single space, as before the
/// `*` of a block comment, is alignment and does not count.
fn style<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<u8> {
    let mut starts = lines.map(margin).filter(|margin| *margin != b" ").filter_map(<[u8]>::first);
    let first = *starts.next()?;
    starts.all(|start| *start == first).then_some(first)
}

/// The commonest step by which lines indented with spaces go deeper.
fn level_width<'a>(lines: impl Iterator<Item = &'a [u8]>) -> usize {
    let (mut steps, mut previous) = ([0; 9], None);
    for width in lines.filter(|line| !code(line).is_empty()).map(|line| margin(line).len()) {
        if let Some(step @ 2..=8) =
            previous.replace(width).and_then(|previous| width.checked_sub(previous))
        {
            steps[step] += 1;
        }
    }
    (2..steps.len())
        .filter(|step| steps[*step] > 0)
        .max_by_key(|step| steps[*step])
        .unwrap_or(USUAL_WIDTH)
}

/// The one quoted line with the same code. Brackets alone are too common to go by.
fn twin<'a>(line: &[u8], quoted: &[&'a [u8]]) -> Option<&'a [u8]> {
    let mut same = quoted.iter().copied().filter(|other| code(other) == code(line));
    same.next().filter(|_| same.next().is_none() && line.iter().any(u8::is_ascii_alphanumeric))
}

fn margin(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

fn code(line: &[u8]) -> &[u8] {
    line.trim_ascii()
}
