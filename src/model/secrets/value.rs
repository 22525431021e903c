//! What a value looks like, apart from where it stands.

use super::PLACEHOLDER;

/// Words that people put in values which are not real.
const SAMPLE_WORDS: &[&str] = &[
    "example",
    "sample",
    "dummy",
    "fake",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "your",
    "xxxx",
    "redacted",
    "insecure",
];

/// Types, keywords and labels that follow the name of a password in code and in its comments.
const CODE_WORDS: &str = "absent any anystr array auto binary blank bool boolean buffer byte bytearray \
    bytes bytestring char confirm current data default disabled empty enabled encrypted error false \
    field hidden incorrect input integer invalid masked missing name never none null nullable number \
    object optional other plain plaintext present prompt required self str string symbol test text \
    this todo true undefined unknown unset user value varchar void wrong";
/// A word with one of these speaks of a secret.
const NAME_PARTS: &[&str] = &["pass", "pwd", "secret", "hash", "credential", "token", "key"];

/// Whether `value` is a word such as people choose for a password, and unlike those of code.
pub fn is_plain_word(value: &str) -> bool {
    let (lower, mut letters) = (value.to_ascii_lowercase(), value.bytes());
    value.len() >= 4
        && letters.next().is_some_and(|first| first.is_ascii_alphabetic())
        && letters.all(|byte| byte.is_ascii_lowercase() || b"-!@".contains(&byte))
        && CODE_WORDS.split(' ').all(|word| word != lower)
        && NAME_PARTS.iter().all(|part| !lower.contains(part))
}

/// Whether `value` says that it is made up, or has too few different characters to be real.
pub fn is_sample(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let longest_repeat = value.as_bytes().chunk_by(|a, b| a == b).map(<[u8]>::len).max();
    SAMPLE_WORDS.iter().any(|word| lower.contains(word)) || longest_repeat >= Some(8)
}

/// Whether `value` points at a secret that is kept elsewhere: `${KEY}`, `<token>`, `/run/key`.
pub fn is_reference(value: &str) -> bool {
    let variable = value.strip_prefix(['$', '%']).is_some_and(|name| {
        name.trim_end_matches('%').bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !is_random(name)
    });
    let is_path = value.starts_with('/') && !is_random(value);
    variable
        || is_path
        || ["{", "<", "$(", "%(", "./", "../", "~/", "***"]
            .iter()
            .any(|start| value.starts_with(start))
        || ["${", "{{", "#{", "{}", "://", PLACEHOLDER].iter().any(|part| value.contains(part))
}

/// Whether `value` switches between letters, capitals and digits more often than names do.
pub fn is_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let switches = bytes.windows(2).filter(|pair| {
        let (a, b) = (pair[0], pair[1]);
        (a.is_ascii_lowercase() && b.is_ascii_uppercase())
            || (a.is_ascii_alphabetic() && b.is_ascii_digit())
            || (a.is_ascii_digit() && b.is_ascii_alphabetic())
    });
    bytes.len() >= 12 && has_digit(value) && switches.count() * 5 >= bytes.len()
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The length of the run of `wanted` bytes that `bytes` starts with.
pub fn run_length(bytes: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| wanted(**byte)).count()
}
