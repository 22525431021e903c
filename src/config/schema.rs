//! The JSON Schema of the settings, which serves editors and also checks every layer.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value};
use serde_yaml::Value as Yaml;

use super::Settings;

pub fn json_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(schema_for::<Settings>);
    &SCHEMA
}

pub(super) fn schema_for<T: JsonSchema>() -> Value {
    let tidy = RecursiveTransform(|schema: &mut Schema| {
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".to_owned(), false.into());
        }
        // A section's default only repeats those of its keys.
        if schema.get("default").is_some_and(|default| default.is_object() || default.is_null()) {
            schema.remove("default");
        }
    });
    let settings = SchemaSettings::draft07().with(|draft| draft.inline_subschemas = true);
    let generator = settings.with_transform(tidy).into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

/// Something wrong at a path of keys and list positions.
pub(super) struct Fault {
    pub path: Vec<String>,
    pub message: String,
}

/// What `written` means, without empty values and unknown keys, and a fault for each unknown key.
pub(super) fn conform(written: &Yaml, schema: &Value) -> Result<(Value, Vec<Fault>), Fault> {
    let mut walk = Walk { path: Vec::new(), unknown: Vec::new() };
    let tree = if written.is_null() { Map::new().into() } else { walk.value(written, schema)? };
    Ok((tree, walk.unknown))
}

struct Walk {
    path: Vec<String>,
    unknown: Vec<Fault>,
}

impl Walk {
    fn value(&mut self, written: &Yaml, schema: &Value) -> Result<Value, Fault> {
        if let Some(choices) = schema["anyOf"].as_array() {
            let fits = |choice: &&Value| match kind(choice) {
                Some("object") => written.is_mapping(),
                Some("array") => written.is_sequence(),
                _ => !written.is_mapping() && !written.is_sequence(),
            };
            let choice = choices.iter().find(fits).or(choices.first());
            return self.value(written, choice.unwrap_or(&Value::Null));
        }
        match (written, kind(schema)) {
            (Yaml::Tagged(_), _) => Err(self.fault("begins with !, so it needs quotes around it")),
            (_, None) => serde_json::to_value(written).map_err(|_| self.fault("has a bad key")),
            (Yaml::Mapping(entries), Some("object")) => self.map(entries, schema),
            (Yaml::String(text), Some("object")) if text.contains(':') => {
                Err(self.fault("must hold `key: value` lines, with a space after each colon"))
            }
            (_, Some("object")) => Err(self.fault("must hold `key: value` lines")),
            (Yaml::Sequence(items), Some("array")) => {
                let items = items.iter().enumerate().filter(|(_, item)| !item.is_null());
                items.map(|(at, item)| self.child(at.to_string(), item, &schema["items"])).collect()
            }
            // One item, written without the brackets.
            (_, Some("array")) => Ok(vec![self.value(written, &schema["items"])?].into()),
            (_, Some(kind)) => scalar(written, kind, schema)
                .map_err(|wanted| self.fault(&format!("must be {wanted}"))),
        }
    }

    fn map(&mut self, entries: &serde_yaml::Mapping, schema: &Value) -> Result<Value, Fault> {
        let mut tree = Map::new();
        for (key, written) in entries {
            let key = text(key).ok_or_else(|| self.fault("has a key that is not text"))?;
            let known = schema["properties"].get(&key).unwrap_or(&schema["additionalProperties"]);
            if known == false {
                self.note_unknown(key, schema);
            } else if !written.is_null() {
                tree.insert(key.clone(), self.child(key, written, known)?);
            }
        }
        let mut required =
            schema["required"].as_array().into_iter().flatten().flat_map(Value::as_str);
        match required.find(|key| !tree.contains_key(*key)) {
            Some(key) => Err(self.fault(&format!("needs `{key}`"))),
            None => Ok(tree.into()),
        }
    }

    fn child(&mut self, key: String, written: &Yaml, schema: &Value) -> Result<Value, Fault> {
        self.path.push(key);
        let value = self.value(written, schema);
        self.path.pop();
        value
    }

    fn note_unknown(&mut self, key: String, schema: &Value) {
        // Such a key only holds an anchor or points an editor at the schema.
        if key.starts_with("x-") || key == "$schema" {
            return;
        }
        let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        let nearest = super::spelling::nearest(&key, names.map(String::as_str));
        let sections = schema["properties"].as_object().into_iter().flatten();
        let homes = sections.filter(|(_, inner)| inner["properties"][&key].is_object());
        let homes = Vec::from_iter(homes.map(|(name, _)| format!("`{name}:`")));
        let advice = match key.split_once('.') {
            Some((outer, inner)) if schema["properties"][outer].is_object() => {
                Some(format!("; put `{inner}` on its own, indented line below `{outer}:`"))
            }
            _ if !homes.is_empty() => Some(format!("; indent it below {}", homes.join(" or "))),
            _ => nearest.map(|name| format!("; the nearest valid name is `{name}`")),
        };
        let path = [&self.path[..], &[key]].concat();
        let mut message = format!("unknown key `{}` is ignored", path.join("."));
        message.extend(advice);
        self.unknown.push(Fault { path, message });
    }

    fn fault(&self, problem: &str) -> Fault {
        let subject = match &self.path[..] {
            [] => "the file".to_owned(),
            path => format!("`{}`", path.join(".")),
        };
        Fault { path: self.path.clone(), message: format!("{subject} {problem}") }
    }
}

/// The first type that a schema allows; a second one is always `null`.
fn kind(schema: &Value) -> Option<&str> {
    schema["type"].as_str().or(schema["type"][0].as_str())
}

/// Goes through text, so that `"8"` and `8` are one value, as they are in a variable. The error
/// says what was wanted and never what was found, which could be a key.
fn scalar(written: &Yaml, kind: &str, schema: &Value) -> Result<Value, String> {
    let text = text(written);
    let word = text.as_deref().unwrap_or_default().trim().to_lowercase();
    if let Some(choices) = schema["enum"].as_array() {
        let mut names = Vec::from_iter(choices.iter().flat_map(Value::as_str));
        names.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        let chosen = names.iter().find(|name| name.eq_ignore_ascii_case(&word));
        return chosen.map(|&name| name.into()).ok_or(format!("one of {}", names.join(", ")));
    }
    let least = schema["minimum"].as_f64().unwrap_or(0.0);
    let most = schema["maximum"].as_f64();
    let range =
        most.map_or(format!("of {least} or more"), |most| format!("from {least} to {most}"));
    let ceiling = if schema["format"] == "uint32" { u32::MAX.into() } else { 1e15 };
    let number = word.replace('_', "").parse::<f64>().ok();
    let number = number.filter(|number| (least..=most.unwrap_or(ceiling)).contains(number));
    match (kind, word.as_str()) {
        ("boolean", "true" | "yes" | "on" | "1") => Ok(true.into()),
        ("boolean", "false" | "no" | "off" | "0") => Ok(false.into()),
        ("boolean", _) => Err("true or false".to_owned()),
        ("integer", _) => (number.filter(|number| number.fract() == 0.0))
            .map(|number| (number as u64).into())
            .ok_or(format!("a whole number {range}")),
        ("number", _) => number.map(Value::from).ok_or(format!("a number {range}")),
        _ => text.map(Value::from).ok_or("text".to_owned()),
    }
}

fn text(written: &Yaml) -> Option<String> {
    match written {
        Yaml::String(text) => Some(text.clone()),
        Yaml::Number(number) => Some(number.to_string()),
        Yaml::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}
