//! A workflow file, as it is written.

use std::{collections::HashSet, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a workflow, with `nodes`")]
pub struct File {
    pub name: Option<String>,
    pub description: String,
    pub inputs: Ordered<InputEntry>,
    pub nodes: Ordered<NodeEntry>,
    pub output: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "a node, with one of agent, agentsFrom, action and run")]
pub struct NodeEntry {
    pub agent: Option<String>,
    pub agents_from: Option<String>,
    pub action: Option<String>,
    pub run: Option<Vec<String>>,
    pub needs: Vec<String>,
    #[serde(rename = "if")]
    pub condition: Option<String>,
    pub input: Option<String>,
    pub with: Ordered<String>,
    pub output: Option<String>,
    pub writes: Option<String>,
    pub json: bool,
    #[serde(rename = "description")]
    _description: String,
}

/// A bare value, or the fields.
pub struct InputEntry(pub InputFields);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputFields {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub value: Option<String>,
    pub default: Option<String>,
    pub file: Option<String>,
    pub required: bool,
    pub values: Vec<String>,
    pub description: String,
}

/// A map that keeps the order of the file, and refuses a key that comes twice.
pub struct Ordered<T>(pub Vec<(String, T)>);

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Ordered<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
    type Value = Ordered<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lines of `name: value`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        while let Some(key) = map.next_key_seed(NewKey(&mut seen))? {
            entries.push((key, map.next_value()?));
        }
        Ok(Ordered(entries))
    }
}

/// Fails while the parser is at the key, so that the error has its line.
struct NewKey<'a>(&'a mut HashSet<String>);

impl<'de> de::DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        match self.0.insert(key.to_owned()) {
            true => Ok(key.to_owned()),
            false => Err(E::custom(format!("`{key}` is given twice"))),
        }
    }
}

impl<'de> Deserialize<'de> for InputEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(InputVisitor).map(Self)
    }
}

struct InputVisitor;

impl<'de> Visitor<'de> for InputVisitor {
    type Value = InputFields;

    // A bare 1.10 would arrive as 1.1, so fractions are not among the values.
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value in quotes, or fields such as `default` and `file`")
    }

    fn visit_str<E>(self, text: &str) -> Result<InputFields, E> {
        Ok(InputFields { value: Some(text.to_owned()), ..InputFields::default() })
    }

    fn visit_bool<E>(self, value: bool) -> Result<InputFields, E> {
        let (kind, value) = (Some("boolean".to_owned()), Some(value.to_string()));
        Ok(InputFields { kind, value, ..InputFields::default() })
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<InputFields, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_unit<E>(self) -> Result<InputFields, E> {
        Ok(InputFields::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<InputFields, A::Error> {
        InputFields::deserialize(MapAccessDeserializer::new(map))
    }
}
