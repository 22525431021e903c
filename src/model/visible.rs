//! Keeps outside text from steering the terminal or hiding from the reader.

use std::borrow::Cow;

/// What to show in place of a control, bidi or invisible character. Tabs and newlines are controls.
pub fn stand_in(c: char) -> Option<String> {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).map(String::from),
        '\x7f' => Some("␡".to_owned()),
        '\u{80}'..='\u{9f}'
        | '\u{ad}'
        | '\u{61c}'
        | '\u{200b}'
        | '\u{200e}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => Some(format!("<U+{:04X}>", u32::from(c))),
        _ => None,
    }
}

/// Text that is safe to print. Newlines and tabs stay, and `\r\n` becomes `\n`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") {
        return replace(&text.replace("\r\n", "\n"), &['\n', '\t']).into_owned().into();
    }
    replace(text, &['\n', '\t'])
}

/// Text that is safe to print and stays on one line: a path, a title.
pub fn visible_line(text: &str) -> Cow<'_, str> {
    replace(text, &[])
}

fn replace<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let replacement = |c: char| if kept.contains(&c) { None } else { stand_in(c) };
    if text.chars().all(|c| replacement(c).is_none()) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match replacement(c) {
            Some(shown) => safe.push_str(&shown),
            None => safe.push(c),
        }
    }
    safe.into()
}
