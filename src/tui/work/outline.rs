//! Finds the definition that encloses a line, from indentation and a few keywords.

use bstr::ByteSlice;

use crate::model::Text;

/// How far up to look. It bounds the cost in data files, which define nothing.
const REACH: usize = 1500;
const DEFINERS: [&str; 18] = [
    "fn",
    "def",
    "defp",
    "func",
    "function",
    "fun",
    "sub",
    "class",
    "impl",
    "trait",
    "struct",
    "enum",
    "interface",
    "module",
    "mod",
    "object",
    "namespace",
    "macro_rules",
];
const STATEMENTS: [&str; 21] = [
    "if", "else", "elif", "for", "foreach", "while", "switch", "match", "case", "catch", "except",
    "with", "return", "let", "await", "new", "throw", "raise", "assert", "try", "using",
];

/// The index of the line that opens the function or type around line `index`.
pub fn enclosing(text: &Text, index: u32) -> Option<u32> {
    let mut depth = (index..text.line_count()).take(20).find_map(|i| indentation(text.line(i)))?;
    for above in (0..index).rev().take(REACH).take_while(|i| text.is_known(*i)) {
        let line = text.line(above);
        let Some(indent) = indentation(line).filter(|indent| *indent < depth) else { continue };
        if is_definition(line) {
            return Some(above);
        }
        // `{`, `) -> T {`, `where`, labels and directives belong to a line further up.
        let code = line.trim_ascii();
        let is_label = indent == 0 && code.ends_with(b":");
        if (code[0].is_ascii_alphabetic() && code != b"where" && !is_label) || code == b"}" {
            depth = indent;
        }
        if depth == 0 {
            break;
        }
    }
    None
}

/// Whether `line` looks like the start of a function or type, in any common language.
pub fn is_definition(line: &[u8]) -> bool {
    let code = line.trim_ascii();
    if !code.first().is_some_and(u8::is_ascii_alphabetic)
        || code.ends_with(b";")
        || code.ends_with(b".")
    {
        return false;
    }
    let is_one_of =
        |word: &[u8], words: &[&str]| words.iter().any(|known| known.as_bytes() == word);
    let words = || code.fields_with(|c| !c.is_alphanumeric() && c != '_');
    if words().next().is_some_and(|first| is_one_of(first, &STATEMENTS)) {
        return false;
    }
    if words().take(4).any(|word| is_one_of(word, &DEFINERS)) {
        return code.find_byteset(b"({:<").is_some() || words().count() <= 3;
    }
    // The C family has no keyword: a type, a name and parameters, or a name and a body.
    let Some((head, _)) = code.split_once_str("(") else { return false };
    let is_call = head.find_byteset(b"=.\"'").is_some() || head.ends_with(b" ");
    !is_call && (head.contains(&b' ') || code.ends_with(b") {") || line.len() == code.len())
}

/// None for a blank line.
fn indentation(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| !byte.is_ascii_whitespace())
}
