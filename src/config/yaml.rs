//! YAML that a person wrote, or a stranger: errors name the line, and aliases cannot explode.

use std::{cell::Cell, fmt, path::Path};

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};

use super::{ConfigError, MAX_FILE_BYTES};

const MAX_DEPTH: u32 = 1000;
/// About a hundred megabytes of the parser's.
const MAX_VALUES: u32 = 1 << 18;
const MAX_TAG_BYTES: usize = 256;
/// Roughly what one value costs in memory.
const VALUE_BYTES: usize = 64;

/// Whether the name ends in `.yaml` or `.yml`, in any letter case.
pub fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Parses `text`, which came from `file`.
pub fn parse_yaml<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, ConfigError> {
    let invalid = |error: serde_yaml::Error| {
        let line = error.location().map(|at| at.line());
        let written = line.and_then(|line| text.lines().nth(line.saturating_sub(1)));
        // The line goes beside the file's name.
        let said = match line {
            Some(line) => {
                error.to_string().replace(&format!(" at line {line} column"), " at column")
            }
            None => error.to_string(),
        };
        let message = format!("{said}{}", hint(text, written.unwrap_or_default()));
        ConfigError::Invalid { file: file.to_owned(), line, message }
    };
    if let Some(why) = yaml_hazard(text) {
        return Err(ConfigError::invalid(file, why));
    }
    // The parser limits how often aliases are followed, but not how much each one repeats.
    if text.contains('&') && text.contains('*') {
        let allowance = Cell::new(16 * MAX_FILE_BYTES);
        let weighed = Weigh(&allowance).deserialize(serde_yaml::Deserializer::from_str(text));
        let is_repetitive = |error: &serde_yaml::Error| error.to_string().starts_with("repetition");
        if allowance.get() == 0 || weighed.as_ref().is_err_and(is_repetitive) {
            return Err(ConfigError::invalid(file, "its aliases expand too far; use fewer"));
        }
        weighed.map_err(invalid)?;
    }
    serde_yaml::from_str(text).map_err(invalid)
}

/// Why the parser must not be given `text`. It reads a whole document before it applies any limit,
/// visits every open bracket for each token, and copies a `%TAG` prefix into each value that has it.
pub fn yaml_hazard(text: &str) -> Option<&'static str> {
    let (mut open, mut unsure, mut steps, mut depth, mut values) = (0u64, 0, 0, 0u32, 0u32);
    for (byte, next) in text.bytes().zip(text.bytes().skip(1)) {
        match byte {
            b'[' | b'{' => (open, depth, values) = (open + 1, depth + 1, values + 1),
            b']' | b'}' => {
                (open, depth) = (open - u64::from(open > unsure), depth.saturating_sub(1))
            }
            // A bracket after one of these may be part of a string, a comment or a tag.
            b'"' | b'\'' | b'#' | b'!' => unsure = open,
            b',' => values += 1,
            b'-' | b'?' | b':' if !next.is_ascii_graphic() => values += 1,
            _ => {}
        }
        steps += open;
        if depth > MAX_DEPTH || steps > 1 << 30 {
            return Some("it has too many open brackets; use fewer");
        } else if values > MAX_VALUES {
            return Some("it has too many values; use fewer");
        }
    }
    let directives = text.split("%TAG").skip(1).filter(|rest| rest.starts_with([' ', '\t']));
    let prefixes = directives.filter_map(|rest| rest.split_ascii_whitespace().nth(1));
    (prefixes.map(str::len).sum::<usize>() > MAX_TAG_BYTES)
        .then_some("its %TAG prefixes are too long; write the tags out")
}

/// The line of the key or list item at `path`, where a number selects an item.
pub fn line_of(text: &str, path: &[String]) -> Option<usize> {
    let error = Seek(path).deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
    Some(error.location()?.line())
}

/// The usual slips that the parser's own words do not name, and that an editor may not show.
fn hint(text: &str, line: &str) -> &'static str {
    match line.trim_start_matches(' ') {
        line if line.starts_with('\t') => "; indent with spaces, not tabs",
        line if line.starts_with("```") => "; remove the Markdown fence",
        line if line.starts_with("- *") || line.contains(": *") || line.contains("[*") => {
            "; put quotes around a value that begins with *"
        }
        // The parser may stumble only on a later line.
        _ if text.contains(":\u{a0}") => "; a no-break space follows a colon: type a plain one",
        _ => "",
    }
}

/// Visits every value, and fails once their expanded size has used up the allowance.
#[derive(Clone, Copy)]
struct Weigh<'a>(&'a Cell<usize>);

impl Weigh<'_> {
    fn spend<E: Error>(self, bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get().saturating_sub(bytes));
        if self.0.get() == 0 { Err(E::custom("too large")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Weigh<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.spend(VALUE_BYTES)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($scalar:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $scalar)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Weigh<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    accept_scalars! {
        visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64),
        visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}

/// Fails at the end of its path: an error is the only thing that the parser gives a position.
struct Seek<'a>(&'a [String]);

/// Tells whether a key is the first of the path, and fails if it is also the last.
struct SeekKey<'a>(&'a [String]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let Some((index, rest)) = self.0.split_first() {
            for _ in 0..index.parse().unwrap_or(0) {
                items.next_element::<IgnoredAny>()?;
            }
            items.next_element_seed(Seek(rest))?;
        }
        Err(Error::custom("found"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while !self.0.is_empty()
            && let Some(matches) = entries.next_key_seed(SeekKey(self.0))?
        {
            if matches {
                return entries.next_value_seed(Seek(&self.0[1..]));
            }
            entries.next_value::<IgnoredAny>()?;
        }
        Err(Error::custom("found"))
    }
}

impl<'de> DeserializeSeed<'de> for SeekKey<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for SeekKey<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<bool, E> {
        match self.0 {
            [last] if last == key => Err(E::custom("found")),
            path => Ok(path.first().is_some_and(|first| first == key)),
        }
    }
}
