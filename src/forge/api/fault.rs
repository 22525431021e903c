//! Turns a forge's refusal into one message with the cause and the cure.

use std::time::Duration;

use jiff::{Timestamp, tz::TimeZone};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::{
    Api, Sent,
    wire::{Answer, Silence},
};
use crate::{
    forge::{ForgeError, site::address_setting},
    model::ForgeKind,
    net::{brief, retry_after},
};

/// How GitHub words a limit that its status and headers may not show.
const THROTTLED: [&str; 3] = ["rate limit", "abuse detection", "was submitted too quickly"];

/// An error, with enough of the answer for a client to tell what it means for one request.
pub(in crate::forge) struct Fault {
    /// 0 if there was no answer to go by.
    pub status: u16,
    /// The forge's own words, safe to print.
    pub said: String,
    error: ForgeError,
}

pub(in crate::forge) trait Tolerate<T> {
    /// Takes an answer with this status for an empty one.
    fn tolerate(self, status: u16) -> Sent<T>;
}

impl<T: Default> Tolerate<T> for Sent<T> {
    fn tolerate(self, status: u16) -> Self {
        self.or_else(|fault| if fault.status == status { Ok(T::default()) } else { Err(fault) })
    }
}

impl Fault {
    /// Whether the forge used one of these lower-case phrases.
    pub fn says(&self, phrases: &[&str]) -> bool {
        let said = self.said.to_lowercase();
        phrases.iter().any(|phrase| said.contains(phrase))
    }
}

impl From<Fault> for ForgeError {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}

impl From<ForgeError> for Fault {
    fn from(error: ForgeError) -> Self {
        Self { status: 0, said: String::new(), error }
    }
}

pub(super) fn is_rate_limit(answer: &Answer) -> bool {
    let says_so = || THROTTLED.iter().any(|words| answer.body.to_lowercase().contains(words));
    match answer.status {
        429 => true,
        403 => is_used_up(answer) || answer.header("retry-after").is_some() || says_so(),
        422 => says_so(),
        _ => false,
    }
}

/// How long a rate limit lasts, if the forge says.
pub(super) fn wait(answer: &Answer) -> Option<Duration> {
    retry_after(&answer.headers).or_else(|| {
        let reset = answer.header("x-ratelimit-reset").or(answer.header("ratelimit-reset"));
        let reset: i64 = reset.filter(|_| is_used_up(answer))?.parse().ok()?;
        let left = reset.saturating_sub(Timestamp::now().as_second());
        Some(Duration::from_secs(left.try_into().unwrap_or(0)))
    })
}

fn is_used_up(answer: &Answer) -> bool {
    answer.header("x-ratelimit-remaining").or(answer.header("ratelimit-remaining")) == Some("0")
}

impl Api {
    /// Says which pull request a 404 was about.
    pub fn about_pull(&self, number: u64, fault: Fault) -> ForgeError {
        if fault.status != 404 {
            return fault.error;
        }
        let noun = if self.site.kind == ForgeKind::GitLab { "merge" } else { "pull" };
        ForgeError::NotFound(format!(
            "{noun} request {number} was not found in {}: check the number; {}",
            self.repository,
            self.if_private()
        ))
    }

    /// A server's words on one short line, without the token if it echoed that.
    pub fn quote(&self, text: &str) -> String {
        let token = self.token.value.as_ref().map(ExposeSecret::expose_secret);
        let masked = token.map_or(text.into(), |token| text.replace(token, "[token]"));
        brief(&masked)
    }

    pub(super) fn fault(&self, answer: &Answer) -> Fault {
        let body: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        let fields = ["message", "errors", "error", "error_description"];
        self.explain(answer.status, &joined(fields.iter().map(|field| words(&body[field]))))
    }

    /// GraphQL answers 200 whatever went wrong.
    pub(super) fn graphql_fault(&self, answer: &Answer, errors: &Value) -> Fault {
        let status = match errors[0]["type"].as_str() {
            Some("RATE_LIMITED" | "RATE_LIMIT") => {
                let until = wait(answer).and_then(|wait| Timestamp::now().checked_add(wait).ok());
                return self.rate_limited(until);
            }
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => 403,
            Some("NOT_FOUND") => 404,
            _ => 422,
        };
        self.explain(status, &words(errors))
    }

    pub(super) fn needs_token(&self, purpose: &str) -> Fault {
        let (host, cure) = (self.site.host(), &self.token.source);
        ForgeError::Denied(format!("{host} needs a token for {purpose}: {cure}")).into()
    }

    pub(super) fn rate_limited(&self, until: Option<Timestamp>) -> Fault {
        let at = |until: Timestamp| {
            until.to_zoned_datetime(TimeZone::system()).strftime("after %H:%M:%S").to_string()
        };
        let when = until.map_or("in a minute".into(), at);
        let mut message =
            format!("the rate limit of {} is reached: try again {when}", self.site.host());
        if !self.has_token() {
            message += &format!(", or for a higher limit {}", self.token.source);
        }
        ForgeError::RateLimited(message).into()
    }

    pub(super) fn unreachable(&self, silence: &Silence) -> Fault {
        let why = match silence {
            Silence::TimedOut => "no answer within a minute".into(),
            Silence::TooLarge => "its answer is over the limit of 64 MiB".into(),
            Silence::Broken(why) => self.quote(why),
        };
        let host = self.site.host();
        ForgeError::Unreachable(format!(
            "cannot reach {host} ({why}): check the network and try again"
        ))
        .into()
    }

    /// Counts as no answer, since a write may have taken effect.
    pub(super) fn unreadable(&self, error: &serde_json::Error) -> Fault {
        ForgeError::Unreachable(format!(
            "{} did not answer as {} does ({}): check {}, and any proxy or login page before it",
            self.site.host(),
            self.site.kind.name(),
            self.quote(&error.to_string()),
            address_setting(self.site.kind)
        ))
        .into()
    }

    fn explain(&self, status: u16, said: &str) -> Fault {
        let (host, source, said) = (self.site.host(), &self.token.source, self.quote(said));
        let detail = if said.is_empty() {
            format!("HTTP {status}")
        } else {
            format!("HTTP {status}: {said}")
        };
        let error = match status {
            300..=399 => ForgeError::Refused(format!(
                "{host} redirects away from its API ({detail}), and a token is not sent on: \
                 set {} to the new address",
                address_setting(self.site.kind)
            )),
            401 | 403 if !self.has_token() => self.needs_token("this").error,
            401 => ForgeError::Denied(format!(
                "{host} refused the token ({detail}): create a new one and renew {source}"
            )),
            403 => ForgeError::Denied(format!(
                "{host} does not let this token do that ({detail}): {source} needs {}",
                rights(self.site.kind)
            )),
            404 | 410 => ForgeError::NotFound(format!(
                "that was not found in {} ({detail}): it may have been deleted; {}",
                self.repository,
                self.if_private()
            )),
            500.. => ForgeError::Unreachable(format!("{host} failed ({detail}): try again later")),
            _ => ForgeError::Refused(format!("{host} refused ({detail})")),
        };
        Fault { status, said, error }
    }

    /// Forges answer 404 for what a token may not see.
    fn if_private(&self) -> String {
        match self.has_token() {
            true => {
                format!("if the repository is private, give {} access to it", self.token.source)
            }
            false => format!("if the repository is private, {}", self.token.source),
        }
    }
}

fn rights(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => {
            "write access to pull requests (the repo scope, or `pull-requests: write` in a \
             workflow), and to contents for resolving and merging"
        }
        ForgeKind::GitLab => "the api scope, and a role in the project that allows it",
        ForgeKind::Gitea => {
            "the scopes write:repository, write:issue and read:user, and access to the repository"
        }
    }
}

/// An error is a string, a list, an object with a message, or an object of fields and their faults.
fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(words)),
        Value::Object(fields) => match fields.get("message") {
            Some(message) => words(message),
            None => joined(fields.iter().map(|(name, fault)| format!("{name} {}", words(fault)))),
        },
        _ => String::new(),
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")
}
