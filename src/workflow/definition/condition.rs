//! A node's `if`. It is parsed before any value is known, so no value can change its shape.

use std::{cmp::Ordering, str::FromStr};

use super::{
    template::{Lookup, Reference, Template},
    value::boolean,
};

const MAX_NESTING: usize = 32;
/// Those of two characters come first.
const COMPARISONS: [&str; 6] = ["==", "!=", ">=", "<=", ">", "<"];

#[derive(Debug, Clone)]
pub enum Condition {
    Any(Vec<Self>),
    All(Vec<Self>),
    Compare(Template, &'static str, Template),
    Holds(Template),
}

struct Parser<'a> {
    rest: &'a str,
}

impl Condition {
    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Self::Any(parts) | Self::All(parts) => {
                parts.iter().flat_map(Self::references).collect()
            }
            Self::Compare(left, _, right) => left.references().chain(right.references()).collect(),
            Self::Holds(value) => value.references().collect(),
        }
    }

    pub fn holds(&self, lookup: Lookup) -> Result<bool, String> {
        let first = |parts: &[Self], decides: bool| {
            let mut results = parts.iter().map(|part| part.holds(lookup));
            results.find(|result| *result != Ok(!decides)).unwrap_or(Ok(!decides))
        };
        match self {
            Self::Any(parts) => first(parts, true),
            Self::All(parts) => first(parts, false),
            Self::Compare(left, sign, right) => {
                compare(left.render(lookup)?.trim(), sign, right.render(lookup)?.trim())
            }
            Self::Holds(value) => {
                let text = value.render(lookup)?;
                Ok(boolean(&text).unwrap_or(!matches!(text.trim(), "" | "null" | "[]")))
            }
        }
    }
}

fn compare(left: &str, sign: &str, right: &str) -> Result<bool, String> {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let order = number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right));
    let is_equal = left == right
        || order == Some(Ordering::Equal)
        || (boolean(left).is_some() && boolean(left) == boolean(right));
    match (sign, order) {
        ("==", _) => Ok(is_equal),
        ("!=", _) => Ok(!is_equal),
        (_, None) => Err(format!("`{sign}` compares numbers, not {left:.40?} and {right:.40?}")),
        (_, Some(Ordering::Equal)) => Ok(sign.ends_with('=')),
        (_, Some(order)) => Ok(sign.starts_with('>') == order.is_gt()),
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text };
        let condition = parser.any(0)?;
        match parser.rest.trim() {
            "" => Ok(condition),
            rest => Err(format!("expected one of == != > >= < <= && || before `{rest}`")),
        }
    }
}

impl Parser<'_> {
    fn any(&mut self, depth: usize) -> Result<Condition, String> {
        let mut choices = vec![self.all(depth)?];
        while self.take("||") {
            choices.push(self.all(depth)?);
        }
        Ok(Condition::Any(choices))
    }

    fn all(&mut self, depth: usize) -> Result<Condition, String> {
        let mut parts = vec![self.test(depth)?];
        while self.take("&&") {
            parts.push(self.test(depth)?);
        }
        Ok(Condition::All(parts))
    }

    fn test(&mut self, depth: usize) -> Result<Condition, String> {
        if depth > MAX_NESTING {
            return Err("it has too many open brackets".to_owned());
        } else if self.take("(") {
            let inner = self.any(depth + 1)?;
            return self.take(")").then_some(inner).ok_or("a `(` is never closed".to_owned());
        }
        let left = self.value()?;
        Ok(match COMPARISONS.into_iter().find(|sign| self.take(sign)) {
            Some(sign) => Condition::Compare(left, sign, self.value()?),
            None => Condition::Holds(left),
        })
    }

    fn value(&mut self) -> Result<Template, String> {
        for (open, close) in [("\"", "\""), ("'", "'"), ("{{", "}}")] {
            if self.take(open) {
                let closed = self.rest.split_once(close);
                let (inside, rest) = closed.ok_or(format!("a `{open}` is never closed"))?;
                self.rest = rest;
                return if open == close { inside.parse() } else { reference(inside) };
            }
        }
        let ends_word = |c: char| c.is_whitespace() || "=!<>&|()".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(ends_word).unwrap_or(self.rest.len()));
        self.rest = rest;
        match word {
            "" if rest.is_empty() => Err("a value is missing at the end".to_owned()),
            "" => Err(format!("a value is missing before `{rest}`")),
            // A misspelt path must not pass for a word, which would always be true.
            _ if word.contains('.') && word.starts_with(char::is_alphabetic) => {
                reference(word).map_err(|problem| format!("{problem}, or put it in quotes"))
            }
            _ => Ok(Template::literal(word)),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }
}

fn reference(path: &str) -> Result<Template, String> {
    format!("{{{{{path}}}}}").parse()
}
