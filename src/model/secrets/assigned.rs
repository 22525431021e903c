//! Values that are secret because of where they stand: after a telling name, or in a URL.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    Confidence, Secret,
    layout::{continuation, ends_setting, is_named_nearby, margin},
    value::{has_digit, is_base64, is_plain_word, is_random, is_reference, is_sample, run_length},
};

const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 2048;
const LONGEST_REREAD: usize = 128;
const QUOTES: &[u8] = b"\"'`";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// People choose these, so any text may be one.
    Password,
    /// Only credentials have such a name.
    Key,
    /// Lexers have tokens too, so the value must look the part.
    Token,
    /// Most keys belong to maps and caches, or are public.
    AnyKey,
}

/// How names end, in lower case and without separators.
const NAMES: &[(&str, Role)] = &[
    ("password", Role::Password),
    ("passwd", Role::Password),
    ("passphrase", Role::Password),
    ("pwd", Role::Password),
    ("dbpass", Role::Password),
    ("secret", Role::Key),
    ("apikey", Role::Key),
    ("secretkey", Role::Key),
    ("secretkeybase", Role::Key),
    ("accesskey", Role::Key),
    ("accountkey", Role::Key),
    ("privatekey", Role::Key),
    ("signingkey", Role::Key),
    ("encryptionkey", Role::Key),
    ("masterkey", Role::Key),
    ("authtoken", Role::Key),
    ("accesstoken", Role::Key),
    ("apitoken", Role::Key),
    ("token", Role::Token),
    ("credential", Role::Token),
    ("credentials", Role::Token),
    ("authorization", Role::Token),
    ("auth", Role::Token),
    ("pass", Role::Token),
    ("key", Role::AnyKey),
];

pub fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let mut scanned = 0;
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        if at < scanned {
            continue;
        }
        let found = match bytes[at..].starts_with(b"://") {
            true => in_url(text, at + 3),
            false => after_name(text, at, &mut scanned),
        };
        if let Some(secret) = found {
            scanned = secret.range.end;
            secrets.push(secret);
        }
    }
    for at in memchr::memchr3_iter(b'"', b'\'', b'>', bytes) {
        secrets.extend(beside_name(text, at));
    }
    for scheme in ["Bearer ", "Basic "] {
        let starts = memchr::memmem::find_iter(bytes, scheme).map(|at| at + scheme.len());
        secrets.extend(starts.filter_map(|start| {
            let range = run(bytes, start, |byte| is_base64(byte) || b"_-.~".contains(&byte));
            let is_long = range.len() >= 32;
            is_random(&text[range.clone()])
                .then(|| secret(text, range, "authorization header", is_long))
        }));
    }
}

/// The password of `scheme://user:password@host`.
fn in_url(text: &str, start: usize) -> Option<Secret> {
    let authority =
        run(text.as_bytes(), start, |byte| byte.is_ascii_graphic() && !b"/\"'`".contains(&byte));
    let (account, _) = text[authority].rsplit_once('@')?;
    let (user, password) = account.split_once(':')?;
    let range = start + user.len() + 1..start + account.len();
    let is_generic = ["password", "passwd", "pass", "pwd", "secret"]
        .iter()
        .any(|word| password.eq_ignore_ascii_case(word));
    let is_value = password.len() >= 3 && !is_generic && !is_reference(password);
    is_value.then(|| secret(text, range, "password in a URL", is_strong(password)))
}

/// The value after the `=` or `:` at `operator`, if the name before it tells of a secret.
fn after_name(text: &str, operator: usize, scanned: &mut usize) -> Option<Secret> {
    let bytes = text.as_bytes();
    let direct = name_before(bytes, operator, b" \t\"'`]\\?");
    let (name, role) = direct.or_else(|| name_of_entry(bytes, operator))?;
    let tight = bytes[operator] == b'=' && bytes.get(operator + 1) != Some(&b' ');
    let mut start = run(bytes, operator, |byte| b"=:>".contains(&byte)).end;
    start = run(bytes, start, |byte| matches!(byte, b' ' | b'\t')).end;
    let before = &bytes[operator.saturating_sub(LONGEST_REREAD)..operator];
    // A colon that ends a line of code starts a block.
    let is_entry = bytes[operator] == b':' && margin(before).is_some();
    let below = continuation(bytes, start).filter(|_| is_entry || bytes[operator] == b'=');
    start = below.unwrap_or(start);
    let (range, quoted) = match quoted_value(bytes, start) {
        Some(range) => (range, true),
        None if bytes[operator..].starts_with(b"::") => return None,
        None => match typed_value(bytes, operator, start) {
            Some(range) => (range, true),
            None => (
                run(bytes, start, |byte| byte.is_ascii_graphic() && !b"\"'`,;&\\".contains(&byte)),
                false,
            ),
        },
    };
    if !quoted {
        // Every operator in one endless word would otherwise read the rest of it again.
        *scanned = range.end.saturating_sub(LONGEST_REREAD);
    }
    let value = text.get(range.clone())?;
    let is_nested_name = value.ends_with(':') || bytes[range.end..].get(1) == Some(&b':');
    let is_alone = quoted || (is_entry && ends_setting(bytes, range.end));
    if below.is_some() && (is_nested_name || !is_alone) {
        return None;
    }
    let letters = |text: &[u8]| {
        text.iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<_>>()
    };
    // `PASSWORD = "password"` and `password = password2` only name it.
    let is_label = letters(name) == letters(value.as_bytes())
        && !value.ends_with(|c: char| c.is_ascii_digit() && quoted);
    // Most values with spaces are labels and prompts, which have capitals or name the password.
    let is_passphrase = role == Role::Password
        && bytes[operator] == b'='
        && value.len() >= 16
        && !value.contains(char::is_uppercase)
        && !value.contains("pass");
    let is_word = role == Role::Password && is_plain_word(value);
    let is_short = value.len() < 6 && !is_word;
    if is_short || is_label || is_reference(value) || (value.contains(' ') && !is_passphrase) {
        return None;
    }
    let is_setting = !name.iter().any(u8::is_ascii_lowercase) && (tight || bytes[operator] == b':');
    // Code is indented, and so are some INI files; but code names a variable more than once.
    let is_option = || {
        margin(before)
            .is_some_and(|it| matches!(it, b"" | b"+" | b"-") || !is_named_nearby(bytes, &range))
    };
    let is_literal = quoted
        || (is_word && ends_setting(bytes, range.end) && (is_entry || is_option()))
        || is_bare_literal(value, bytes.get(range.end), is_setting)
        || (tight && !value.contains(['(', '{']) && is_in_settings(before, bytes.get(range.end)));
    let fits = match role {
        Role::Password => true,
        Role::Key => value.len() >= 8,
        Role::AnyKey => is_random(value),
        Role::Token => {
            is_random(value)
                || (value.len() >= 16 && has_digit(value) && !value.contains(['.', '/', ':']))
        }
    };
    (is_literal && fits).then(|| named_secret(text, range, name, role))
}

/// The value in `<password>x<`, `setPassword("x")`, `"API_KEY", "x"` or `#define API_KEY "x"`, which
/// opens at `at`. Lists of field names look the same, so the value must look the part.
fn beside_name(text: &str, at: usize) -> Option<Secret> {
    let bytes = text.as_bytes();
    let is_element = bytes[at] == b'>';
    let (name, role) = match bytes[..at].last()? {
        _ if is_element => name_before(bytes, at, b"")?,
        b' ' | b',' | b'(' => name_before(bytes, at, b" \"',(")
            .or_else(|| name_before(bytes, at, b" \"')]|?").filter(|_| is_default(bytes, at)))?,
        _ => return None,
    };
    let closer = if is_element { b'<' } else { bytes[at] };
    let range =
        run(bytes, at + 1, |byte| byte.is_ascii_graphic() && byte != closer && byte != bytes[at]);
    let value = &text[range.clone()];
    let (before, after) = (&bytes[..at], bytes.get(range.end + 1..).unwrap_or_default());
    let is_setter = name.starts_with(b"set") || name.starts_with(b"with");
    let is_variable = name.contains(&b'_') && !name.iter().any(u8::is_ascii_lowercase);
    let takes_any_word = match is_element {
        true => before.strip_suffix(name).is_some_and(|it| it.ends_with(b"<")),
        false => is_default(bytes, at) || ((is_setter || is_variable) && after.starts_with(b")")),
    };
    let is_chosen = (takes_any_word && is_plain_word(value))
        || (value.len() >= 8 && has_digit(value) && !value.contains("pass"));
    let fits = is_random(value) || (role == Role::Password && is_chosen);
    (fits && bytes.get(range.end) == Some(&closer) && !is_reference(value))
        .then(|| named_secret(text, range, name, role))
}

fn named_secret(text: &str, range: Range<usize>, name: &[u8], role: Role) -> Secret {
    let (name, value) = (name.to_ascii_lowercase(), &text[range.clone()]);
    let may_be_public = name.contains_str("public") || role == Role::AnyKey;
    match role {
        Role::Password => secret(text, range, "password", is_strong(value)),
        _ => secret(
            text,
            range,
            "credential",
            value.len() >= 16 && is_random(value) && !may_be_public,
        ),
    }
}

/// The telling name that ends before `operator`, with only `filling` between them.
fn name_before<'a>(bytes: &'a [u8], operator: usize, filling: &[u8]) -> Option<(&'a [u8], Role)> {
    let before = &bytes[operator.saturating_sub(LONGEST_NAME)..operator];
    let name = &before[..before.iter().rposition(|byte| !filling.contains(byte))? + 1];
    // Most names are ruled out by their last letter.
    if !b"detynlshDETYNLSH".contains(name.last()?) {
        return None;
    }
    let is_other = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'-');
    let name = &name[name.iter().rposition(is_other).map_or(0, |other| other + 1)..];
    let ends_with = |ending: &str| {
        let mut letters = name.iter().rev().filter(|byte| byte.is_ascii_alphanumeric());
        ending
            .bytes()
            .rev()
            .all(|wanted| letters.next().map(u8::to_ascii_lowercase) == Some(wanted))
    };
    NAMES.iter().find(|(ending, _)| ends_with(ending)).map(|(_, role)| (name, *role))
}

/// The name in `name: DB_PASSWORD` or `key="DbPassword"`, when `operator` follows its `value`.
fn name_of_entry(bytes: &[u8], operator: usize) -> Option<(&[u8], Role)> {
    let before = bytes[..operator].strip_suffix(b"\"").unwrap_or(&bytes[..operator]);
    let before = before.strip_suffix(b"value")?;
    let is_apart = before.last().is_some_and(|byte| matches!(byte, b' ' | b'\t' | b'"'));
    let (name, role) = name_before(bytes, before.len(), b" \t\r\n\"',").filter(|_| is_apart)?;
    // In `key, value = …` the words are variables.
    (matches!(role, Role::Password | Role::Key)).then_some((name, role))
}

/// Whether the string at `at` follows `||` or `??`.
fn is_default(bytes: &[u8], at: usize) -> bool {
    bytes[..at].ends_with(b"|| ") || bytes[..at].ends_with(b"?? ")
}

/// Whether `before` leads up to the `=` of a connection string's field or of a dotted property,
/// where any word is a value. `next` is the byte after the value.
fn is_in_settings(before: &[u8], next: Option<&u8>) -> bool {
    let line = before.rsplit_str("\n").next().unwrap_or_default().to_ascii_lowercase();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let is_property = line.iter().all(is_word) && line.contains(&b'.');
    let fields = ["server=", "host=", "data source=", "user id=", "uid=", "database="];
    (is_property && next.is_none_or(u8::is_ascii_whitespace))
        || (line.contains(&b';') && fields.iter().any(|field| line.contains_str(field)))
}

/// The inside of the string literal at `start`, which may have a prefix such as `b` or `\`.
fn quoted_value(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let prefix = *bytes.get(start)?;
    let open = start + usize::from(b"bru@\\".contains(&prefix));
    let quote = *bytes.get(open).filter(|byte| QUOTES.contains(byte))?;
    let inside = run(bytes, open + 1, |byte| byte != quote && byte != b'\n');
    let end = inside.end - usize::from(prefix == b'\\' && !inside.is_empty());
    (bytes.get(inside.end) == Some(&quote)).then_some(inside.start..end)
}

/// The string in `name: Type = "value"`.
fn typed_value(bytes: &[u8], operator: usize, start: usize) -> Option<Range<usize>> {
    let annotation =
        run(bytes, start, |byte| byte.is_ascii_alphanumeric() || b"&' []<>|?".contains(&byte));
    let is_typed = bytes[operator] == b':' && bytes[annotation.end..].starts_with(b"= ");
    is_typed.then(|| quoted_value(bytes, annotation.end + 2))?
}

/// Whether unquoted text is a value, as in `.env` and YAML, and not an expression or a type.
fn is_bare_literal(value: &str, next: Option<&u8>, is_setting: bool) -> bool {
    let is_expression = value.contains(['(', ')', '[', '<', '{', '}'])
        || value.contains("::")
        || value.contains("->");
    let ends_entry = next.is_none_or(|next| !matches!(next, b',' | b';'));
    let is_constant = !value.contains(|c: char| c.is_ascii_lowercase()) && value.contains('_');
    // A dot makes it a field's name, unless it also has a sign that no name has.
    let is_field = value.contains('.') && !value.contains(['!', '@', '#', '%', '^', '~']);
    let is_plain = ends_entry && !is_constant && !is_field;
    !is_expression && (is_random(value) || (is_plain && (is_setting || has_digit(value))))
}

/// Whether a password is one that somebody meant to be hard to guess.
pub fn is_strong(password: &str) -> bool {
    let has = |class: fn(&u8) -> bool| password.as_bytes().iter().any(class);
    let classes = [
        u8::is_ascii_lowercase,
        u8::is_ascii_uppercase,
        u8::is_ascii_digit,
        u8::is_ascii_punctuation,
    ];
    let variety = classes.into_iter().filter(|class| has(*class)).count();
    is_random(password) || (password.len() >= 10 && has_digit(password) && variety >= 3)
}

pub fn secret(text: &str, range: Range<usize>, kind: &'static str, looks_real: bool) -> Secret {
    let value = &text[range.clone()];
    // Escapes make any text look random.
    let is_escaped = ["\\x", "%2", "%3", "%4"].iter().any(|escape| value.contains(escape));
    let is_real = looks_real && !is_escaped && !is_sample(value);
    Secret {
        range,
        kind,
        confidence: if is_real { Confidence::Likely } else { Confidence::Possible },
    }
}

/// The `wanted` bytes from `start` on, up to the longest that a value can be.
pub fn run(bytes: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> Range<usize> {
    let window = bytes.get(start..bytes.len().min(start + LONGEST_VALUE)).unwrap_or_default();
    start..start + run_length(window, wanted)
}
