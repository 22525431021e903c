//! One source of settings as a checked tree, and how it is laid over the ones before.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{
    ConfigError,
    error::place,
    parse_yaml,
    schema::{Fault, conform, json_schema},
    yaml::line_of,
};

/// Finding a key's line parses the file again, so a flood of unknown keys is cut short.
const MAX_UNKNOWN_KEYS: usize = 10;

/// The settings in a file. Its unknown keys go to `warnings`.
pub(super) fn from_file(
    file: &str,
    text: &str,
    warnings: &mut Vec<String>,
) -> Result<Value, ConfigError> {
    let (mut tree, unknown) = check(file, text, json_schema())?;
    for Fault { path, message } in unknown.iter().take(MAX_UNKNOWN_KEYS) {
        warnings.push(format!("{}: {message}", place(file, line_of(text, path))));
    }
    if unknown.len() > MAX_UNKNOWN_KEYS {
        warnings.push(format!("{file}: {} more unknown keys", unknown.len() - MAX_UNKNOWN_KEYS));
    }

    // DRS nests three sections under `pi`.
    let mut layer = take(&mut tree, &["pi"]).unwrap_or_else(|| Map::new().into());
    if let Some(providers) = take(&mut layer, &["provider"]) {
        layer["providers"] = providers;
    }
    merge(&mut layer, tree);
    if let Some(Value::Object(providers)) = layer.get_mut("providers") {
        let named = std::mem::take(providers).into_iter();
        providers.extend(named.map(|(name, provider)| (name.to_lowercase(), provider)));
    }
    split_model_lists(&mut layer);
    Ok(layer)
}

/// Turns `model: [a, b]` into `model: a`, with `b` first among the `fallbackModels`.
fn split_model_lists(layer: &mut Value) {
    let found = ["agents.default.model", "agents.*.*.model"].map(|pattern| find(layer, pattern));
    let lists = found.into_iter().flatten();
    let lists = lists.filter_map(|(path, model)| Some((path, model.as_array()?.clone())));
    for (path, mut models) in Vec::from_iter(lists) {
        take(layer, &path);
        let Some(agent) = slot(layer, &path[..path.len() - 1]) else { continue };
        if !models.is_empty() {
            agent["model"] = models.remove(0);
            models.extend(agent["fallbackModels"].as_array().into_iter().flatten().cloned());
        }
        if !models.is_empty() {
            agent["fallbackModels"] = models.into();
        }
    }
}

/// The tree in a file, and its unknown keys.
pub(super) fn check(
    file: &str,
    text: &str,
    schema: &Value,
) -> Result<(Value, Vec<Fault>), ConfigError> {
    let mut written: serde_yaml::Value = parse_yaml(file, text)?;
    written.apply_merge().map_err(|error| ConfigError::invalid(file, error.to_string()))?;
    conform(&written, schema).map_err(|Fault { path, message }| ConfigError::Invalid {
        file: file.to_owned(),
        line: line_of(text, &path),
        message,
    })
}

pub(super) fn typed<T: DeserializeOwned>(tree: &Value) -> Result<T, ConfigError> {
    T::deserialize(tree).map_err(|error| ConfigError::invalid("the settings", error.to_string()))
}

/// The one setting that a variable gives.
pub(super) fn from_variable(name: &str, path: &[&str], value: Value) -> Result<Value, ConfigError> {
    let written = serde_yaml::to_value(nest(path, value))
        .map_err(|error| ConfigError::invalid(name, error.to_string()))?;
    Ok(conform(&written, json_schema())
        .map_err(|fault| ConfigError::invalid(name, fault.message))?
        .0)
}

/// Maps merge key by key and everything else is replaced, except that a provider's models add up.
pub(super) fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                let adds_up = key == "models";
                match (base.entry(key).or_insert(Value::Null), value) {
                    (Value::Array(known), Value::Array(more)) if adds_up => known.extend(more),
                    (slot, value) => merge(slot, value),
                }
            }
        }
        (base, layer) => *base = layer,
    }
}

/// Makes the provider or forge at `section` forget its credentials, the usual variables included.
/// They belong to its old address.
pub(super) fn detach(tree: &mut Value, section: &[&str]) {
    let key = if section.len() == 1 { "token" } else { "apiKey" };
    take(tree, &[section, &["headers"]].concat());
    merge(tree, nest(&[section, &[key]].concat(), "".into()));
}

pub(super) fn get<'a>(tree: &'a Value, path: &[impl AsRef<str>]) -> Option<&'a Value> {
    path.iter().try_fold(tree, |node, key| node.get(key.as_ref()))
}

pub(super) fn take(tree: &mut Value, path: &[impl AsRef<str>]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    slot(tree, parents)?.as_object_mut()?.swap_remove(last.as_ref())
}

/// The value at a path of keys and list positions.
pub(super) fn slot<'a>(tree: &'a mut Value, path: &[impl AsRef<str>]) -> Option<&'a mut Value> {
    path.iter().try_fold(tree, |node, key| match node {
        Value::Array(items) => items.get_mut(key.as_ref().parse::<usize>().ok()?),
        node => node.get_mut(key.as_ref()),
    })
}

/// The paths and values that a dotted pattern matches, where `*` is any key or list position.
pub(super) fn find<'a>(tree: &'a Value, pattern: &str) -> Vec<(Vec<String>, &'a Value)> {
    let mut found = vec![(Vec::new(), tree)];
    for step in pattern.split('.') {
        let mut deeper = Vec::new();
        for (path, node) in found {
            let fields = node.as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v));
            let items = node.as_array().into_iter().flatten().enumerate();
            for (key, child) in fields.chain(items.map(|(at, item)| (at.to_string(), item))) {
                if step == "*" || step == key {
                    deeper.push(([&path[..], &[key]].concat(), child));
                }
            }
        }
        found = deeper;
    }
    found
}

fn nest(path: &[&str], value: Value) -> Value {
    path.iter().rfold(value, |inner, &key| Map::from_iter([(key.to_owned(), inner)]).into())
}
