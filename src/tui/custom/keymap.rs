//! Which keys mean which actions.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};

use super::{Key, Layer, Scalar, layers};
use crate::{
    config::{ConfigError, Env, unknown},
    model::action::{Action, Context},
};

#[derive(Debug, Default)]
pub struct Keymap {
    /// Those of later files come first. No chord starts with another of the same context.
    bindings: Vec<Binding>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Action(Action),
    /// The start of a chord.
    Incomplete,
    Unbound,
}

#[derive(Debug)]
struct Binding {
    context: Context,
    chord: Vec<Key>,
    /// None takes the chord away from the keymap that is being extended.
    action: Option<Action>,
}

impl Keymap {
    pub fn load(env: &Env, name: Option<&str>) -> Result<Self, ConfigError> {
        let mut bindings: Vec<Binding> = Vec::new();
        for file in layers::<KeymapFile>(env, name.unwrap_or(KeymapFile::BASE))? {
            let mut newer: Vec<Binding> = [
                file.main.0,
                file.prompt.0,
                file.editor.0,
                file.dialog.0,
                file.runs.0,
                file.plans.0,
                file.stats.0,
            ]
            .into_iter()
            .flatten()
            .collect();
            bindings.retain(|old| !newer.iter().any(|new| new.collides(old.context, &old.chord)));
            newer.append(&mut bindings);
            bindings = newer;
        }
        Ok(Self { bindings })
    }

    pub fn lookup(&self, context: Context, typed: &[Key]) -> Lookup {
        match self.continuations(context, typed).next() {
            Some(([], action)) => Lookup::Action(action),
            Some(_) => Lookup::Incomplete,
            None => Lookup::Unbound,
        }
    }

    /// The keys that can follow `typed`, and what they would do.
    pub fn continuations<'a>(
        &'a self,
        context: Context,
        typed: &'a [Key],
    ) -> impl Iterator<Item = (&'a [Key], Action)> {
        (self.bindings.iter().filter(move |binding| binding.context == context))
            .filter_map(move |binding| Some((binding.chord.strip_prefix(typed)?, binding.action?)))
    }

    /// Every way to type `action`, the one to advertise first.
    pub fn chords(&self, context: Context, action: Action) -> impl Iterator<Item = String> {
        let bound = self.continuations(context, &[]).filter(move |(_, bound)| *bound == action);
        bound.map(|(chord, _)| Key::spell(chord))
    }

    pub fn hint(&self, context: Context, action: impl Into<Action>) -> Option<String> {
        self.chords(context, action.into()).next()
    }

    /// How to reach `action` from the panes, for use in a sentence.
    pub fn way_to(&self, action: impl Into<Action>) -> String {
        let action = action.into();
        self.hint(Context::Main, action)
            .unwrap_or_else(|| format!("the palette's {}", action.name()))
    }
}

impl Binding {
    fn collides(&self, context: Context, chord: &[Key]) -> bool {
        self.context == context && (self.chord.starts_with(chord) || chord.starts_with(&self.chord))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a keymap, with sections such as `main`")]
struct KeymapFile {
    extends: Option<String>,
    main: Section<0>,
    prompt: Section<1>,
    editor: Section<2>,
    dialog: Section<3>,
    runs: Section<4>,
    plans: Section<5>,
    stats: Section<6>,
}

impl Layer for KeymapFile {
    const KIND: &str = "keymap";
    const BASE: &str = "default";

    fn extends(&self) -> Option<&str> {
        self.extends.as_deref()
    }
}

/// The bindings of `Context::ALL[CONTEXT]`.
#[derive(Default)]
struct Section<const CONTEXT: usize>(Vec<Binding>);

impl<'de, const CONTEXT: usize> Deserialize<'de> for Section<CONTEXT> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de, const CONTEXT: usize> Visitor<'de> for Section<CONTEXT> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lines of the form `key: action`")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        let context = Context::ALL[CONTEXT];
        while let Some(chord) =
            map.next_key_seed(Scalar(|text: &str| new_chord(text, context, &self.0)))?
        {
            let action = map.next_value_seed(Scalar(|name: &str| action_in(context, name)))?;
            self.0.push(Binding { context, chord, action });
        }
        Ok(self)
    }
}

fn new_chord(text: &str, context: Context, earlier: &[Binding]) -> Result<Vec<Key>, String> {
    let chord = text.split_whitespace().map(str::parse).collect::<Result<Vec<Key>, _>>()?;
    if chord.is_empty() {
        return Err("a key is missing; the space bar is written `space`".to_owned());
    }
    match earlier.iter().find(|binding| binding.collides(context, &chord)) {
        Some(other) => {
            Err(format!("{text:?} collides with {:?} above; keep one", Key::spell(&other.chord)))
        }
        None => Ok(chord),
    }
}

fn action_in(context: Context, name: &str) -> Result<Option<Action>, String> {
    match Action::named(name) {
        Some(action) if action.contexts().contains(&context) => Ok(Some(action)),
        Some(action) => {
            let homes: Vec<_> = action.contexts().iter().map(|context| context.name()).collect();
            Err(format!("{name} does nothing here; bind it under {}", homes.join(" or ")))
        }
        None if name.eq_ignore_ascii_case("none") => Ok(None),
        None if name.is_empty() => Err("an action is missing; `none` unbinds the key".to_owned()),
        None => {
            let names = Vec::from_iter(Action::all().map(Action::name));
            Err(unknown("action", name, names.iter().map(String::as_str)))
        }
    }
}
