//! Declares a tool's parameters, and reads what a model sent for them.

use serde_json::{Map, Value, json};

use crate::llm::Tool;

/// One parameter, as a plain JSON Schema that every provider accepts.
pub struct Parameter {
    name: &'static str,
    schema: Value,
    required: bool,
}

/// The arguments of a call. Each error tells the model what to send instead.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a Value);

pub fn declare(name: &str, description: &str, parameters: Vec<Parameter>) -> Tool {
    let required: Vec<_> = parameters.iter().filter(|p| p.required).map(|p| p.name).collect();
    let properties: Map<_, _> = parameters.into_iter().map(|p| (p.name.into(), p.schema)).collect();
    Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({ "type": "object", "properties": properties, "required": required }),
    }
}

impl Parameter {
    pub fn text(name: &'static str, description: &str) -> Self {
        Self::of_type("string", name, description)
    }

    pub fn texts(name: &'static str, description: &str) -> Self {
        let mut list = Self::of_type("array", name, description);
        list.schema["items"] = json!({ "type": "string" });
        list
    }

    pub fn number(name: &'static str, description: &str) -> Self {
        Self::of_type("integer", name, description)
    }

    pub fn flag(name: &'static str, description: &str) -> Self {
        Self::of_type("boolean", name, description).optional()
    }

    pub fn choice(name: &'static str, choices: &[&str]) -> Self {
        Self { name, schema: json!({ "type": "string", "enum": choices }), required: true }
    }

    pub fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    fn of_type(kind: &str, name: &'static str, description: &str) -> Self {
        Self { name, schema: json!({ "type": kind, "description": description }), required: true }
    }
}

impl<'a> Arguments<'a> {
    pub fn text(self, name: &str) -> Result<&'a str, String> {
        self.optional_text(name)?.ok_or_else(|| format!("`{name}` is required."))
    }

    /// Text in which blanks count, and which may be empty.
    pub fn exact_text(self, name: &str) -> Result<&'a str, String> {
        self.0[name].as_str().ok_or_else(|| format!("`{name}` is required, as a string."))
    }

    /// Models fill parameters that they have no use for with null or blanks.
    pub fn optional_text(self, name: &str) -> Result<Option<&'a str>, String> {
        match &self.0[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.as_str()).filter(|text| !text.trim().is_empty())),
            _ => Err(format!("`{name}` must be a string.")),
        }
    }

    /// Takes a list, or one text in place of a list of one.
    pub fn texts(self, name: &str) -> Result<Vec<&'a str>, String> {
        match self.0[name].as_array() {
            Some(items) => items.iter().map(|item| item.as_str().map(str::trim)).collect(),
            None => self.optional_text(name).ok().map(Vec::from_iter),
        }
        .ok_or_else(|| format!("`{name}` must be a list of strings."))
    }

    /// Takes `42`, `42.0` and `"42"`. Zero counts as not given.
    pub fn number(self, name: &str) -> Result<Option<u32>, String> {
        let number = match &self.0[name] {
            Value::Null => return Ok(None),
            Value::String(text) if text.trim().is_empty() => return Ok(None),
            Value::String(text) => text.trim().parse().ok(),
            other => other.as_f64(),
        };
        match number.filter(|number| *number >= 0.0 && number.fract() == 0.0) {
            Some(number) => Ok(Some(number as u32).filter(|number| *number > 0)),
            None => Err(format!("`{name}` must be a whole number, from 1.")),
        }
    }

    pub fn flag(self, name: &str) -> bool {
        self.0[name] == true || self.0[name] == "true"
    }
}
