//! An HTTP client, and reading how a request failed.

use std::{net::IpAddr, time::Duration};

use reqwest::{Client, Url, header::HeaderMap, redirect};

use crate::model::visible_line;

const MAX_QUOTE_CHARS: usize = 300;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// A client for the server at `url` that follows no redirect, since one could take a key elsewhere.
pub fn http_client(url: &Url) -> reqwest::Result<Client> {
    // This fails only if it was done before.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only cc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("revdeck/", env!("CARGO_PKG_VERSION")));
    // Loading the system's roots takes longer than the rest of a small review.
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder.build()
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// How long a server asks us to wait: in milliseconds, in seconds or until a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let until = |date: &str| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        Some(time.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let seconds = (text("retry-after-ms").and_then(|ms| Some(ms.parse::<f64>().ok()? / 1000.0)))
        .or_else(|| text("retry-after")?.parse().ok())
        .or_else(|| until(text("retry-after")?))?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// The innermost error says what happened; the outer ones quote the URL.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// A server's words on one short line, to stand in a sentence of ours.
pub fn brief(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let short = String::from_iter(line.chars().take(MAX_QUOTE_CHARS));
    visible_line(short.trim_end_matches('.')).into_owned()
}
