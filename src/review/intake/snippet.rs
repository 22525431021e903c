//! What models wrap code in: fences, line gutters, diff signs and gaps.

use crate::model::Side;

/// The ways to read `quote` as code, most literal first.
pub fn readings(quote: &str) -> Vec<String> {
    let mut readings = vec![quote.to_owned()];
    let mut widen = |read: &dyn Fn(&str) -> Option<String>| {
        let more: Vec<String> = readings.iter().filter_map(|text| read(text)).collect();
        readings.extend(more);
    };
    widen(&|text| unfenced(text).or_else(|| between_ticks(text)).or_else(|| unescaped(text)));
    widen(&without_gutter);
    let sides = [Side::New, Side::Old].into_iter();
    let unsigned = sides.flat_map(|side| readings.iter().filter_map(move |r| one_side(r, side)));
    let unsigned: Vec<String> = unsigned.collect();
    readings.extend(unsigned);
    readings
}

/// The contents of the only fenced block in `text`, whatever prose is around it.
pub fn unfenced(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let mut fences = (0..lines.len()).filter(|index| is_fence(lines[*index]));
    let (open, close) = (fences.next()?, fences.next().unwrap_or(lines.len()));
    fences.next().is_none().then(|| lines[open + 1..close].join("\n"))
}

pub fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| {
        line.trim_start()
            .strip_prefix(fence)
            .is_some_and(|rest| !rest.trim_start_matches('`').contains('`'))
    })
}

/// The contents of `text` if it is one span of inline code.
pub fn between_ticks(text: &str) -> Option<String> {
    let inner = text.trim().strip_prefix('`')?.strip_suffix('`')?.trim_matches('`');
    (!inner.contains('`')).then(|| inner.to_owned())
}

/// `text` without the number in front of each line, if most lines have one. Diff signs stay.
pub fn without_gutter(text: &str) -> Option<String> {
    let filled = text.lines().filter(|line| !line.trim().is_empty());
    let (numbered, bare): (Vec<_>, Vec<_>) = filled.partition(|line| split_gutter(line).is_some());
    // Listings leave removed lines and hunk headers without a number.
    let excused = |line: &&str| line.trim_start().starts_with(['-', '@']) || is_gap(line);
    if numbered.is_empty() || !bare.iter().all(excused) {
        return None;
    }
    let code = text
        .lines()
        .map(|line| split_gutter(line).map_or(line.trim_start().to_owned(), |(_, code)| code));
    Some(code.collect::<Vec<_>>().join("\n"))
}

/// Splits `42: code`, `L42 | code`, `+42 code` or `41 42 + code` into the last number and the rest.
pub fn split_gutter(line: &str) -> Option<(u32, String)> {
    let line = line.trim_start();
    let (sign, rest) = line.split_at(usize::from(line.starts_with(['+', '-'])));
    let (mut number, mut rest) = leading_number(rest.trim_start().trim_start_matches('L'))?;
    // A second number belongs to the gutter only when it could be the same line's other number.
    if let Some((second, after)) = leading_number(rest.trim_start())
        && (after.is_empty() || after.starts_with([' ', '\t', '|', '│']))
        && second.abs_diff(number) <= number.max(second) / 2 + 1
    {
        (number, rest) = (second, after);
    }
    let code = match rest.trim_start_matches(' ').strip_prefix([':', '|', '│', '→']) {
        Some(code) => code.strip_prefix(' ').unwrap_or(code),
        None if rest.is_empty() || rest.starts_with(['+', '-']) => rest,
        None => rest.strip_prefix([' ', '\t'])?,
    };
    Some((number, format!("{sign}{code}")))
}

/// One side of `text` read as a diff, if any line has a sign.
pub fn one_side(text: &str, side: Side) -> Option<String> {
    let (ours, theirs) = if side == Side::New { ('+', '-') } else { ('-', '+') };
    let is_header = |line: &str| ["@@ ", "+++ ", "--- ", "\\ "].iter().any(|h| line.starts_with(h));
    let is_marked = |line: &str| line.trim_start().starts_with(['+', '-']) || is_header(line);
    // Signs in the first column leave indented ones, such as list dashes, to the code.
    let flush = text.lines().any(|line| line.starts_with(['+', '-']));
    let kept = text.lines().filter(|line| !is_header(line)).filter_map(|line| {
        let signed = if flush { line } else { line.trim_start() };
        let code = signed.strip_prefix(ours).or_else(|| line.strip_prefix(' ')).unwrap_or(line);
        (!signed.starts_with(theirs)).then_some(code)
    });
    text.lines().any(is_marked).then(|| kept.collect::<Vec<_>>().join("\n"))
}

/// Whether `line` stands for code that was left out: `...`, `// ... rest unchanged`.
pub fn is_gap(line: &str) -> bool {
    let line = line.trim();
    let words = line.trim_start_matches(['/', '*', '#', '-', '<', '!', '[', '(', ' ']);
    let Some(rest) = words.strip_prefix("...").or_else(|| words.strip_prefix(['…', '⋯']))
    else {
        let excuses = ["rest of the", "existing code", "remaining code"];
        return words != line && excuses.iter().any(|e| words.to_lowercase().starts_with(e));
    };
    // `...rest` is a spread.
    !rest.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '(' | '[' | '{'))
}

/// Undoes one level too many of JSON escaping.
fn unescaped(text: &str) -> Option<String> {
    let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\\"", "\"")];
    let plain = escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    (plain != text).then_some(plain)
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}
