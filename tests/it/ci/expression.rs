//! As much of the expression language of Actions as the templates use.

use regex::{Captures, Regex};
use serde_json::Value;

struct Parser<'a> {
    /// Last first.
    tokens: Vec<&'a str>,
    context: &'a Value,
}

/// `text` with each `${{ }}` worked out.
pub fn expand(text: &str, context: &Value) -> String {
    let blank = Regex::new(r"(?s)\$\{\{(.*?)\}\}").unwrap();
    blank.replace_all(text, |found: &Captures| as_text(&evaluate(&found[1], context))).into_owned()
}

pub fn holds(condition: &str, context: &Value) -> bool {
    is_true(&evaluate(condition.trim_start_matches("${{").trim_end_matches("}}"), context))
}

pub fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn evaluate(text: &str, context: &Value) -> Value {
    let token = Regex::new(r"'[^']*'|[\w.*-]+|&&|\|\||[=!]=|\S").unwrap();
    let mut tokens = Vec::from_iter(token.find_iter(text).map(|found| found.as_str()));
    tokens.reverse();
    let mut parser = Parser { tokens, context };
    let value = parser.binary(0);
    assert!(parser.tokens.is_empty(), "cannot read {text}");
    value
}

fn is_true(value: &Value) -> bool {
    !value.is_null() && *value != false && *value != ""
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn binary(&mut self, level: usize) -> Value {
        let Some(operator) = ["||", "&&", "==", "!="].get(level) else { return self.operand() };
        let mut left = self.binary(level + 1);
        while self.take(operator) {
            let right = self.binary(level + 1);
            left = match *operator {
                "||" | "&&" if is_true(&left) == (*operator == "||") => left,
                "||" | "&&" => right,
                _ => ((as_text(&left) == as_text(&right)) == (*operator == "==")).into(),
            };
        }
        left
    }

    fn operand(&mut self) -> Value {
        match self.tokens.pop().unwrap() {
            "!" => (!is_true(&self.operand())).into(),
            "(" => self.arguments().remove(0),
            text if text.starts_with('\'') => text.trim_matches('\'').into(),
            name if self.take("(") => match (name, &self.arguments()[..]) {
                ("cancelled", []) => false.into(),
                ("fromJSON", [text]) => serde_json::from_str(&as_text(text)).unwrap(),
                ("startsWith", [text, start]) => as_text(text).starts_with(&as_text(start)).into(),
                ("contains", [list, item]) => {
                    list.as_array().is_some_and(|list| list.contains(item)).into()
                }
                _ => panic!("no function {name}"),
            },
            path => look_up(self.context, path),
        }
    }

    fn arguments(&mut self) -> Vec<Value> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            arguments.push(self.binary(0));
            self.take(",");
        }
        arguments
    }
}

fn look_up(value: &Value, path: &str) -> Value {
    match path.split_once('.') {
        Some(("*", rest)) => {
            value.as_array().into_iter().flatten().map(|item| look_up(item, rest)).collect()
        }
        Some((name, rest)) => look_up(&value[name], rest),
        None => value[path].clone(),
    }
}
