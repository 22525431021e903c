//! Text with `{{references}}` in it. A value is put in once and never read again as a template.

use std::{borrow::Cow, fmt, str::FromStr};

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Template(Vec<Part>);

#[derive(Debug, Clone)]
enum Part {
    Text(String),
    Value(Reference),
}

/// `artifacts.review.summary.issuesFound`
#[derive(Debug, Clone)]
pub struct Reference {
    pub root: Root,
    pub name: String,
    pub fields: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Inputs,
    Artifacts,
    Nodes,
}

/// Finds the value of a reference, or says why there is none.
pub type Lookup<'a> = &'a dyn Fn(&Reference) -> Result<Value, String>;

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Part::Text(text.into())])
    }

    /// The text, if it has no references.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter_map(|part| match part {
            Part::Value(reference) => Some(reference),
            Part::Text(_) => None,
        })
    }

    pub fn render(&self, lookup: Lookup) -> Result<String, String> {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(literal) => text += literal,
                Part::Value(reference) => text += &as_text(&lookup(reference)?),
            }
            // Each node of a chain can double a value.
            if text.len() > MAX_RENDERED_BYTES {
                return Err(format!("a template grew past {} MiB", MAX_RENDERED_BYTES >> 20));
            }
        }
        Ok(text)
    }
}

const MAX_RENDERED_BYTES: usize = 64 << 20;

/// A string as it is, and anything else as JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| format!("{value:#}").into(), Cow::Borrowed)
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((before, after)) = text.split_once("{{")
            && let Some((inside, rest)) = after.split_once("}}")
        {
            parts.push(Part::Text(before.to_owned()));
            parts.push(match inside.trim() {
                "'{{'" | "\"{{\"" => Part::Text("{{".to_owned()),
                path => Part::Value(path.parse()?),
            });
            text = rest;
        }
        parts.push(Part::Text(text.to_owned()));
        Ok(Self(parts))
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Value(reference) => write!(f, "{{{{{reference}}}}}"),
        })
    }
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(path: &str) -> Result<Self, String> {
        let mut parts = path.split('.');
        let root = parts.next().and_then(|word| Root::ALL.into_iter().find(|it| it.name() == word));
        let (root, name) = root.zip(parts.next()).ok_or_else(|| {
            format!("`{path}` is not a value; write inputs.NAME, artifacts.NAME or nodes.ID.FIELD")
        })?;
        Ok(Self { root, name: name.to_owned(), fields: parts.map(str::to_owned).collect() })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.root.name(), self.name)?;
        self.fields.iter().try_for_each(|field| write!(f, ".{field}"))
    }
}

impl Root {
    const ALL: [Self; 3] = [Self::Inputs, Self::Artifacts, Self::Nodes];

    fn name(self) -> &'static str {
        match self {
            Self::Inputs => "inputs",
            Self::Artifacts => "artifacts",
            Self::Nodes => "nodes",
        }
    }
}
