//! Credentials that their issuer marks with a prefix.

use std::ops::{Range, RangeInclusive};

use super::{
    Confidence, Secret, key_block,
    value::{has_digit, is_random, is_sample, run_length},
};

/// No format is shorter, which lets the scan stride over ordinary code.
const SHORTEST: usize = 20;
const LONGEST: usize = 8192;

struct Format {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// What the part after the prefix may hold besides letters and digits.
    marks: &'static [u8],
    length: RangeInclusive<usize>,
}

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    marks: &'static [u8],
    length: RangeInclusive<usize>,
) -> Format {
    Format { kind, prefixes, marks, length }
}

const AWS: &str = "AWS access key";
const JWT: &str = "JSON web token";

/// The first that fits names the secret.
const FORMATS: &[Format] = &[
    format(AWS, &["AKIA", "ASIA"], b"", 16..=16),
    format("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], b"", 30..=255),
    format("GitHub token", &["github_pat_"], b"_", 30..=255),
    format("GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-"], b"_-.", 20..=255),
    format("Anthropic API key", &["sk-ant-"], b"_-", 20..=255),
    format("OpenRouter API key", &["sk-or-"], b"-", 32..=255),
    format("OpenAI API key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], b"_-", 20..=255),
    format("API key", &["sk-"], b"", 20..=255),
    format("API key", &["sk-"], b"_-", 32..=255),
    format("Stripe key", &["sk_live_", "rk_live_", "whsec_"], b"", 16..=255),
    format("Google API key", &["AIza"], b"_-", 35..=35),
    format("Google OAuth secret", &["GOCSPX-", "ya29."], b"_-", 24..=2048),
    format("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], b"-", 20..=255),
    format("Slack webhook", &["hooks.slack.com/services/"], b"/", 40..=255),
    format("npm token", &["npm_"], b"", 36..=36),
    format("PyPI token", &["pypi-AgE"], b"_-", 50..=1024),
    format("Hugging Face token", &["hf_"], b"", 34..=40),
    format("Groq API key", &["gsk_"], b"", 48..=64),
    format("SendGrid key", &["SG."], b"_-.", 66..=66),
    format("DigitalOcean token", &["dop_v1_", "doo_v1_"], b"", 64..=64),
    format("Shopify token", &["shpat_", "shpss_"], b"", 32..=32),
    format("Docker Hub token", &["dckr_pat_"], b"_-", 24..=64),
    format("Vault token", &["hvs."], b"_-", 24..=255),
    format("age key", &["AGE-SECRET-KEY-1"], b"", 58..=58),
    format(JWT, &["eyJ"], b"_-.", 40..=LONGEST),
];

/// The bytes that tokens, and the lines of a key block, are made of.
const IN_TOKEN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'+' | b'=');
        byte += 1;
    }
    table
};

pub fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let in_token = |byte: u8| IN_TOKEN[byte as usize];
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        match window.iter().rposition(|byte| !in_token(*byte)) {
            Some(last_other) => start += last_other + 1,
            None => {
                let end = start + run_length(&bytes[start..], in_token);
                scan_run(text, start..end, secrets);
                start = end;
            }
        }
    }
}

fn scan_run(text: &str, run: Range<usize>, secrets: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    secrets.extend(key_block::stray_line(text, run.clone()));
    let mut at = run.start;
    // No format reads a byte twice, however often its prefix recurs.
    let mut read_to = [0; FORMATS.len()];
    while at + SHORTEST <= run.end {
        let mut formats = FORMATS.iter().zip(&mut read_to).filter(|(_, end)| at >= **end);
        let found = formats.find_map(|(format, end)| {
            let (length, secret) = format.read(&text[at..run.end])?;
            *end = at + length;
            secret
        });
        match found {
            Some(Secret { range, kind, confidence }) => {
                secrets.push(Secret { range: at + range.start..at + range.end, kind, confidence });
                at += range.end;
            }
            // The `n` of `\n` and the `20` of `%20` are not part of what follows them.
            None if at == run.start && bytes[..at].ends_with(b"\\") => at += 1,
            None if at == run.start && bytes[..at].ends_with(b"%") => at += 2,
            None => at += run_length(&bytes[at..run.end], |byte| byte.is_ascii_alphanumeric()) + 1,
        }
    }
}

impl Format {
    /// If `run` has this prefix: how much was read, and the secret if that makes one.
    fn read(&self, run: &str) -> Option<(usize, Option<Secret>)> {
        let first = run.as_bytes().first();
        let mut prefixes = self.prefixes.iter().filter(|prefix| prefix.as_bytes().first() == first);
        let rest = prefixes.find_map(|prefix| run.strip_prefix(prefix))?;
        let window = &rest.as_bytes()[..rest.len().min(self.length.end() + 1)];
        let length =
            run_length(window, |byte| byte.is_ascii_alphanumeric() || self.marks.contains(&byte));
        let body = rest[..length].trim_end_matches('.');
        let has_capital = body.bytes().any(|byte| byte.is_ascii_uppercase());
        let fits = match self.kind {
            AWS => !body.bytes().any(|byte| byte.is_ascii_lowercase()),
            JWT => body.matches('.').count() >= 2,
            // `sk-` also opens class names and slugs.
            _ => !body.contains('-') || has_capital || has_digit(body),
        };
        let is_wordy = self.marks.contains(&b'-') && !has_capital && !is_random(body);
        let confidence = match self.kind {
            _ if is_sample(body) || is_wordy => Confidence::Possible,
            // Most are expired, or were signed for a test.
            JWT => Confidence::Likely,
            _ => Confidence::Certain,
        };
        let range = 0..run.len() - rest.len() + body.len();
        let fits = fits && self.length.contains(&body.len());
        Some((range.end, fits.then_some(Secret { range, kind: self.kind, confidence })))
    }
}
