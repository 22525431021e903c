//! Characters that make code display in another order than it runs in.

use bstr::ByteSlice;

use super::{Check, Fault, LONG_LINE, added_lines, paths};
use crate::model::{Category, FileChange, Lines, Severity, TextDiff};

pub const CHECK: Check = Check {
    name: "bidi",
    category: Category::Security,
    solution: "Remove the character, or write it as an escape sequence if it is needed.",
    run,
};

const TRANSLATIONS: &[&str] = &["po", "pot", "xlf", "xliff", "arb", "strings", "ftl", "resx"];
const DATA: &[&str] = &["json", "xml", "yml", "yaml", "properties", "csv", "html"];

fn run(file: &FileChange, diff: &TextDiff) -> Vec<Fault> {
    let is_data = paths::has_extension(&file.path, DATA);
    if paths::has_extension(&file.path, TRANSLATIONS) || (is_data && paths::is_specimen(&file.path))
    {
        return Vec::new();
    }
    // Right-to-left prose needs these characters. In code, one such letter must not excuse them.
    let holds_prose = is_data || paths::is_document(&file.path);
    let faults = added_lines(diff).filter(|(_, line)| !line.is_ascii()).filter_map(|(index, line)| {
        let control = line.chars().find(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))?;
        // Minified libraries carry tables of characters, and nobody reads them on screen.
        let is_minified = file.bulk.is_some() && line.len() >= LONG_LINE;
        let is_needed = is_minified || (holds_prose && line.chars().any(is_right_to_left));
        (!is_needed).then(|| Fault {
            lines: Lines::single(index + 1),
            severity: Severity::High,
            title: "Bidirectional control character".to_owned(),
            problem: format!(
                "The line holds U+{:04X}, which reorders text on screen. What a reader sees can differ from what runs.",
                u32::from(control)
            ),
            evidence: control.to_string(),
        })
    });
    faults.collect()
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}
