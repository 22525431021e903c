//! Decides whether a suggestion can replace the anchored lines as it stands.

use bstr::ByteSlice;

use super::{
    anchoring::{Landing, stated_lines},
    search::{Occurrence, squeeze, survives_squeezing},
    snippet,
};
use crate::{
    model::{Finding, Lines, Side, Text, Thread, secrets},
    review::checks::is_document,
};

/// How many lines of context a suggestion is searched for at each end.
const CONTEXT: usize = 8;
/// How advice opens, in any kind of file.
const ADVICE: &[&str] = &["consider", "replace", "change", "rephrase", "reword", "rewrite", "you"];
/// How an instruction opens. In a document these also open ordinary sentences.
const ORDERS: &[&str] = &[
    "add", "avoid", "call", "check", "delete", "ensure", "fix", "guard", "handle", "make", "move",
    "pass", "remove", "rename", "revert", "see", "swap", "update", "use", "validate", "wrap",
];
const FILLERS: &[&str] = &["the", "a", "an", "this", "to", "should", "instead", "with", "before"];

/// Why a suggestion is not offered as code.
enum Unfit {
    /// It says nothing, or changes nothing.
    Empty,
    Prose(String),
    Code(String),
}

/// Leaves `finding` with a suggestion that applies, or with none and its text in the solution.
pub fn settle(finding: &mut Finding, landing: &Landing) {
    let Some(offered) = finding.suggestion.take() else { return };
    let text = match replacement(&offered, finding, landing) {
        Ok(code) => return finding.suggestion = Some(code),
        Err(Unfit::Empty) => return,
        Err(Unfit::Prose(text)) => text,
        Err(Unfit::Code(code)) => Thread::fence("", &code),
    };
    if !finding.solution.contains(text.trim()) {
        finding.solution =
            format!("{}\n\n{}", finding.solution.trim(), text.trim()).trim().to_owned();
    }
}

fn replacement(offered: &str, finding: &Finding, landing: &Landing) -> Result<String, Unfit> {
    let span = landing.anchor.span.as_ref();
    let original = span.map(|span| span.quote()).unwrap_or_default();
    let document = is_document(&landing.anchor.path);
    let code = unwrapped(offered, &original, span.map(|span| span.lines), document)?;
    if code.is_empty() && !asks_for_deletion(&finding.solution) {
        return Err(Unfit::Empty);
    }
    if is_prose(&code, &original, document) {
        return Err(Unfit::Prose(code));
    }
    let on_new_side = span.is_some_and(|span| span.side == Side::New);
    let has_gap = |text: &str| text.lines().any(snippet::is_gap);
    // Either would overwrite real code with a stand-in for it.
    let has_hole = |text: &str| has_gap(text) || text.contains(secrets::PLACEHOLDER);
    let fitted =
        landing.code.as_ref().filter(|_| on_new_side && (!has_hole(&code) || has_hole(&original)));
    let fitted = fitted.and_then(|(diff, found)| {
        let whole = on_whole_lines(&code, &original, found)?;
        let trimmed = without_context(&whole, &diff.new, found.lines, &original, document)?;
        (!meant_for_other_lines(&trimmed, &original, finding, &diff.new, found.lines))
            .then_some(trimmed)
    });
    match fitted {
        Some(fitted) if shape(&fitted) == shape(&original) => Err(Unfit::Empty),
        Some(fitted) => Ok(fitted),
        None if code.is_empty() => Err(Unfit::Empty),
        None => Err(Unfit::Code(code)),
    }
}

/// The code inside any fence, gutter and diff signs that the original lines do not have themselves.
fn unwrapped(
    offered: &str,
    original: &str,
    lines: Option<Lines>,
    document: bool,
) -> Result<String, Unfit> {
    let mut code = offered.lines().collect::<Vec<_>>().join("\n");
    let blanks = ["n/a", "none", "null"];
    if blanks.iter().any(|blank| code.trim().eq_ignore_ascii_case(blank)) {
        return Err(Unfit::Empty);
    }
    let has_fence = |text: &str| text.lines().any(snippet::is_fence);
    let labelled = code.trim_start().starts_with("```suggestion");
    if labelled || (has_fence(&code) && !has_fence(original) && !document) {
        code = snippet::unfenced(&code).ok_or_else(|| Unfit::Prose(code.clone()))?;
    } else if has_fence(&code) && !has_fence(original) && code.trim_start().starts_with("```") {
        code = snippet::unfenced(&code).unwrap_or(code);
    } else if !original.contains('`') {
        code = snippet::between_ticks(&code).unwrap_or(code);
    }
    let first_number = code.lines().find_map(snippet::split_gutter).map(|(number, _)| number);
    let counts_lines =
        first_number.zip(lines).is_some_and(|(n, at)| n.abs_diff(at.start) as usize <= CONTEXT);
    if counts_lines && snippet::without_gutter(original).is_none() {
        code = snippet::without_gutter(&code).unwrap_or(code);
    }
    let signed = |text: &str, sign| text.lines().any(|line| line.starts_with(sign));
    let removed = snippet::one_side(&code, Side::Old).map(|old| squeeze(old.as_bytes()));
    let removes_original =
        removed.is_some_and(|old| old.contains_str(squeeze(original.as_bytes())));
    let is_diff = (signed(&code, '+') && !signed(original, '+'))
        || (signed(&code, '-') && !signed(original, '-') && removes_original && !document);
    if is_diff {
        code = snippet::one_side(&code, Side::New).unwrap_or(code);
    }
    let filled = code.lines().skip_while(|line| line.trim().is_empty());
    Ok(filled.collect::<Vec<_>>().join("\n").trim_end().to_owned())
}

/// Models send an empty suggestion to mean "none" far more often than "delete these lines".
fn asks_for_deletion(solution: &str) -> bool {
    let solution = solution.trim().to_lowercase();
    let mut words = solution.split(|c: char| !c.is_alphabetic());
    matches!(words.next(), Some("remove" | "delete" | "drop"))
        && words.take(5).any(|word| matches!(word, "line" | "lines" | "block" | "statement"))
}

/// Whether `code` opens or closes with a sentence about the code.
fn is_prose(code: &str, original: &str, document: bool) -> bool {
    let among_sentences = document || original.lines().any(|line| sentence_opener(line).is_some());
    let is_remark = |line: &str| {
        sentence_opener(line).is_some_and(|opener| {
            let is_advice =
                ADVICE.contains(&&*opener) && !original.to_lowercase().contains(&opener);
            is_advice || !among_sentences
        })
    };
    code.lines().take(1).chain(code.lines().last()).any(is_remark)
}

/// The first word of `line`, in lower case, if the line reads as English.
fn sentence_opener(line: &str) -> Option<String> {
    let outside_code: Vec<&str> = line.trim().split('`').step_by(2).collect();
    let text = outside_code.join("code");
    let words: Vec<&str> = text.split_whitespace().collect();
    let first = words.first()?.trim_end_matches(',');
    let opener = first.to_lowercase();
    let capitalised =
        first.starts_with(char::is_uppercase) && first.chars().skip(1).all(char::is_lowercase);
    let instructs = ADVICE.contains(&&*opener) || ORDERS.contains(&&*opener);
    let has_filler = words.iter().skip(1).any(|word| FILLERS.contains(word));
    let plain = words.iter().filter(|word| {
        word.trim_end_matches([',', '.', ':'])
            .chars()
            .all(|c| c.is_alphabetic() || matches!(c, '\'' | '-'))
    });
    let is_english = words.len() >= 3
        && plain.count() * 2 >= words.len()
        && !text.ends_with([';', '{', '}', ',', '('])
        && words[1] != "="
        && match (capitalised, instructs) {
            (true, true) => true,
            (true, false) => text.ends_with(['.', ':']) || (has_filler && !text.contains('=')),
            (false, true) => first == opener && has_filler && !text.contains('='),
            (false, false) => false,
        };
    is_english.then_some(opener)
}

/// Puts back the parts of the first and last line that the quote left out, if `code` lacks them.
fn on_whole_lines(code: &str, original: &str, found: &Occurrence) -> Option<String> {
    if found.is_whole_lines() {
        return Some(code.to_owned());
    }
    let kept = || original.char_indices().filter(|(_, c)| survives_squeezing(*c));
    let beyond = |margin: usize| {
        let mut passed = 0;
        move |(_, c): &(usize, char)| {
            passed += c.len_utf8();
            passed > margin
        }
    };
    let (start, _) = kept().find(beyond(found.margins.0))?;
    let (last, c) = kept().rev().find(beyond(found.margins.1))?;
    let (before, after) = (&original[..start], &original[last + c.len_utf8()..]);
    let squeezed = squeeze(code.as_bytes());
    let (head, tail) = (squeeze(before.as_bytes()), squeeze(after.as_bytes()));
    let has_head = (!head.is_empty()).then(|| squeezed.starts_with(&head));
    let has_tail = (!tail.is_empty()).then(|| squeezed.ends_with(&tail));
    let fragment = original.get(start..last + c.len_utf8())?;
    let replaces_fragment = likeness(code, fragment) > likeness(code, original);
    let can_splice = !code.contains('\n') && original.matches(fragment).count() == 1;
    match (has_head, has_tail, replaces_fragment) {
        (Some(true), Some(true) | None, _) | (None, Some(true), _) => Some(code.to_owned()),
        (Some(true), _, false) | (_, Some(true), false) => Some(code.to_owned()),
        (Some(false) | None, Some(false) | None, true) if can_splice => {
            Some(format!("{before}{}{after}", code.trim()))
        }
        _ => None,
    }
}

/// `code` without the neighbouring lines that it repeats, if its brackets then fit.
fn without_context(
    code: &str,
    text: &Text,
    at: Lines,
    original: &str,
    document: bool,
) -> Option<String> {
    let lines: Vec<&str> = code.lines().collect();
    let Lines { start, end } = at;
    let equals = |lines: &[&str], from: Option<u32>| {
        let same = |(line, index): (&&str, u32)| {
            text.is_known(index) && text.line(index).trim() == line.trim().as_bytes()
        };
        from.is_some_and(|from| lines.iter().zip(from..).all(same))
    };
    let longest = |most: usize, repeats: &dyn Fn(usize) -> bool| {
        (1..=most.min(CONTEXT)).rev().find(|count| repeats(*count)).unwrap_or(0)
    };
    let head = longest(lines.len(), &|count| {
        let head = &lines[..count];
        equals(head, (start - 1).checked_sub(count as u32)) && !equals(head, Some(start - 1))
    });
    let tail =
        longest(lines.len() - head, &|count| equals(&lines[lines.len() - count..], Some(end)));
    let (body, last) = lines[head..].split_at(lines.len() - head - tail);
    // A closing bracket may be the suggestion's own, and so may a line that the original ends with.
    let tail_may_stay = !last.concat().contains(char::is_alphanumeric)
        || equals(last, end.checked_sub(tail as u32));
    let choices = tail_may_stay.then_some(&lines[head..]).into_iter().chain([body]);
    choices.map(|lines| lines.join("\n")).find(|code| document || brackets_fit(code, original))
}

/// Whether the finding states more lines than it quotes, and `code` was written for all of them.
fn meant_for_other_lines(
    code: &str,
    original: &str,
    finding: &Finding,
    text: &Text,
    at: Lines,
) -> bool {
    let wider =
        stated_lines(finding).filter(|s| s.overlaps(at) && s.indexes().len() > at.indexes().len());
    wider.is_some_and(|stated| {
        likeness(code, &text.slice(stated.indexes()).to_str_lossy()) > likeness(code, original)
    })
}

/// Strings and comments differ by language, so counting either with or without them will do.
fn brackets_fit(code: &str, original: &str) -> bool {
    depths(code) == depths(original) || depths(&bare(code)) == depths(&bare(original))
}

fn depths(code: &str) -> [isize; 3] {
    let count = |bracket: char| code.matches(bracket).count() as isize;
    [count('(') - count(')'), count('[') - count(']'), count('{') - count('}')]
}

/// `code` without quoted text and line comments.
fn bare(code: &str) -> String {
    let outside = |text: &str, mark: char| match text.matches(mark).count() % 2 {
        0 => text.split(mark).step_by(2).collect(),
        _ => text.to_owned(),
    };
    let line = |line: &str| {
        let line = outside(&outside(&line.replace("\\\"", ""), '"'), '\'');
        let comment = ["//", "# "].iter().filter_map(|mark| line.find(mark)).min();
        line[..comment.unwrap_or(line.len())].to_owned()
    };
    code.lines().map(line).collect()
}

/// The lines with their indentation relative to the first, which is all that applying keeps.
fn shape(code: &str) -> Vec<(isize, &str)> {
    let indent = |line: &str| (line.len() - line.trim_start().len()) as isize;
    let first = code.lines().next().map_or(0, indent);
    let relative = |line: &str| if line.trim().is_empty() { 0 } else { indent(line) - first };
    code.lines().map(|line| (relative(line), line.trim())).collect()
}

/// From 0 to 1, in linear time and whatever the spacing.
fn likeness(a: &str, b: &str) -> f64 {
    strsim::sorensen_dice(a, b)
}
