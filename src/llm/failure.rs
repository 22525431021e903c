//! Sorts what went wrong with one attempt into what is worth another and what is not.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{LlmError, Model};
use crate::{model::visible_line, net::retry_after};

const OUT_OF_CREDIT: [&str; 7] = [
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "insufficient balance",
    "billing_error",
    "billing_hard_limit",
    "usage limit reached",
];
/// Z.ai's codes for an empty account and a spent plan, and for too long a prompt.
const OUT_OF_CREDIT_CODES: [u64; 2] = [1113, 1308];
const TOO_LONG_CODE: u64 = 1261;
const TOO_LONG: [&str; 8] = [
    "prompt is too long",
    "prompt too long",
    "prompt exceeds max length",
    "exceeds the context window",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the maximum number of tokens",
    "exceeds the available context size",
];
const BAD_KEY: [&str; 4] =
    ["authentication_error", "permission_error", "invalid_api_key", "valid api key"];

pub enum Failure {
    /// `reason` continues a sentence about the model: `is rate limited`.
    Transient {
        reason: String,
        wait: Option<Duration>,
    },
    Final(LlmError),
}

impl Failure {
    pub fn transient(reason: impl Into<String>) -> Self {
        Self::Transient { reason: reason.into(), wait: None }
    }

    /// An error from the server. One that comes within a stream has no `status` of its own.
    pub fn reported(model: &Model, status: Option<u16>, headers: &HeaderMap, body: &str) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps its error in a list.
        let parsed = parsed.get(0).unwrap_or(&parsed);
        let error = parsed.get("error").unwrap_or(parsed);
        let message = error["message"].as_str().or(error.as_str()).or(error["detail"].as_str());
        let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let lower = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));

        let quote = model.server.quote(message.unwrap_or(body));
        let detail = match status {
            Some(status) if quote.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("HTTP {status}: {quote}"),
            None => quote,
        };
        let status = status.map(u64::from).or(code.filter(|code| (400..600).contains(code)));
        let id = visible_line(model.id());
        let wait = retry_after(headers);
        let advice = headers.get("x-should-retry").and_then(|value| value.to_str().ok());
        let transient = |problem: &str| match advice {
            Some("false") => {
                Self::Final(LlmError::Unavailable(format!("{id} {problem} ({detail})")))
            }
            _ => Self::Transient { reason: format!("{problem} ({detail})"), wait },
        };
        let out_of_credit = status == Some(402)
            || mentions(&OUT_OF_CREDIT)
            || code.is_some_and(|code| OUT_OF_CREDIT_CODES.contains(&code));
        let too_long = status == Some(413) || mentions(&TOO_LONG) || code == Some(TOO_LONG_CODE);
        Self::Final(match status {
            Some(300..400) => LlmError::Denied(format!(
                "{} redirects, and a key is sent only to the address that you gave: \
                 set the base URL for {id} to the new one",
                model.origin()
            )),
            _ if out_of_credit => LlmError::Denied(format!(
                "the quota or credit for {id} is used up ({detail}): top it up or choose another model"
            )),
            Some(429) => return transient("is rate limited"),
            _ if matches!(status, Some(401 | 403)) || mentions(&BAD_KEY) => LlmError::Denied(
                format!("{id} refused the key ({detail}): {}", model.server.key_advice()),
            ),
            _ if too_long => {
                LlmError::TooLong(format!("the request is too long for {id} ({detail})"))
            }
            Some(404 | 405) => LlmError::Denied(format!(
                "{} does not serve {id} ({detail}): check the model's name, the base URL and the protocol",
                model.origin()
            )),
            Some(408 | 409 | 500..) => return transient("is unavailable"),
            None if !mentions(&["invalid_request", "invalid_prompt"]) => {
                return transient("failed");
            }
            _ if advice == Some("true") => return transient("failed"),
            _ => LlmError::Rejected(format!("{id} rejected the request ({detail})")),
        })
    }
}
