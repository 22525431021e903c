//! Themes and keymaps: YAML files, built in or the user's, that can extend one another.

mod key;
mod keymap;
mod theme;

use std::fmt;

pub use key::Key;
pub use keymap::{Keymap, Lookup};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
pub use theme::{Hue, Theme};

use crate::config::{ConfigError, Env, as_saved, assets, is_yaml, parse_yaml, read_text};

/// Enough for any real chain of `extends`; a longer one is a circle.
const MAX_LAYERS: usize = 16;

/// One file of a theme or keymap.
trait Layer: DeserializeOwned + Default {
    /// `theme`, whose files are in `themes/`.
    const KIND: &str;
    /// What a user's file starts from unless it says otherwise.
    const BASE: &str;

    fn extends(&self) -> Option<&str>;
}

/// The files that make up `name`, the most basic first.
fn layers<L: Layer>(env: &Env, name: &str) -> Result<Vec<L>, ConfigError> {
    let mut layers = Vec::new();
    let mut seen: Vec<String> = Vec::new();
    let mut next = Some(name.to_owned());
    while let Some(name) = next.take() {
        let built_in = format!("{}s/{}.yaml", L::KIND, name.to_lowercase());
        // The second time, a name means the built-in file that the user's namesake overrides.
        let own = if seen.contains(&name) { None } else { own_file::<L>(env, &name)? };
        let layer: L = match (&own, assets::get(&built_in)) {
            (Some((file, text)), _) => parse_yaml::<Option<L>>(file, text)?.unwrap_or_default(),
            (None, Some(text)) => parse_yaml(&built_in, text)?,
            (None, None) if seen.contains(&name) => {
                return Err(ConfigError::invalid(
                    &name,
                    format!("this {} extends itself", L::KIND),
                ));
            }
            (None, None) => {
                let known = names::<L>(env).join(", ");
                return Err(ConfigError::invalid(
                    &name,
                    format!("no such {}; use one of {known}", L::KIND),
                ));
            }
        };
        let implied = if assets::get(&built_in).is_some() { name.as_str() } else { L::BASE };
        next = layer.extends().or(own.is_some().then_some(implied)).map(str::to_owned);
        layers.push(layer);
        if layers.len() > MAX_LAYERS {
            return Err(ConfigError::invalid(&name, "too many files extend one another"));
        }
        seen.push(name);
    }
    layers.reverse();
    Ok(layers)
}

/// The name and text of the user's file for `name`, which may also be a path to a YAML file.
fn own_file<L: Layer>(env: &Env, name: &str) -> Result<Option<(String, String)>, ConfigError> {
    let path = match env.config_dir() {
        _ if is_yaml(name.as_ref()) => env.cwd.join(name),
        Some(dir) => as_saved(dir.join(format!("{}s", L::KIND)).join(format!("{name}.yaml"))),
        None => return Ok(None),
    };
    Ok(read_text(&path)?.map(|text| (path.display().to_string(), text)))
}

fn names<L: Layer>(env: &Env) -> Vec<String> {
    let folder = format!("{}s", L::KIND);
    let own = env.config_dir().and_then(|dir| dir.join(&folder).read_dir().ok());
    let own =
        own.into_iter().flatten().flatten().filter_map(|file| file.file_name().into_string().ok());
    let mut names: Vec<String> = (assets::list(&folder).into_iter().chain(own))
        .filter(|file| is_yaml(file.as_ref()))
        .filter_map(|file| Some(file.rsplit('/').next()?.rsplit_once('.')?.0.to_owned()))
        .collect();
    names.sort();
    names.dedup();
    names
}

/// Parses one scalar while the YAML reader is still on it, so that a complaint gets its line.
struct Scalar<F>(F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Scalar<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Scalar<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a word; put punctuation in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.0(text.trim()).map_err(E::custom)
    }
}
