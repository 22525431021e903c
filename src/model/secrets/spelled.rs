//! Passwords that commands and SQL give with no operator: `--password VALUE`.

use memchr::memmem;

use super::{
    Secret,
    assigned::{is_strong, run, secret},
    value::{has_digit, is_plain_word, is_reference},
};

/// What stands before the password, and whether `user:` comes between them.
const LEADS: [(&str, bool); 6] = [
    ("-password ", false),
    ("_PASSWORD ", false),
    ("IDENTIFIED BY ", false),
    ("identified by ", false),
    (" -u ", true),
    ("--user ", true),
];

pub fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let is_quote = |byte: u8| b"\"'`".contains(&byte);
    for (lead, has_user) in LEADS {
        secrets.extend(memmem::find_iter(bytes, lead).filter_map(|at| {
            let start = run(bytes, at + lead.len(), is_quote).end;
            let mut range = run(bytes, start, |byte| byte.is_ascii_graphic() && !is_quote(byte));
            if has_user {
                range.start += text[range.clone()].find(':')? + 1;
            }
            // Prose and code follow these words too, so the value must look the part.
            let value = &text[range.clone()];
            let fits = value.len() >= 8
                && has_digit(value)
                && value.contains(char::is_lowercase)
                && !value.starts_with('-')
                && !value.contains(['(', '[', '/', '='])
                && !is_reference(value);
            let is_prose = has_user || lead == "identified by ";
            let is_quoted = matches!(bytes[start - 1], b'"' | b'\'') && !is_prose;
            (fits || (is_quoted && is_plain_word(value)))
                .then(|| secret(text, range, "password", is_strong(value)))
        }));
    }
}
