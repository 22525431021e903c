//! What the three clients share: sending with the token, retries, rate limits, paging and errors.

mod fault;
mod paging;
mod wire;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Method, Request, header};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, sleep_until},
};

pub(super) use self::fault::{Fault, Tolerate};
use self::wire::{Answer, Silence, Wire};
use super::{ForgeError, GitSource, site::Site, token::Token};
use crate::{
    model::{ForgeKind, Hosted, Locked},
    net::is_loopback,
};

const REQUESTS_AT_ONCE: usize = 20;
const RETRIES: u32 = 2;
const REDIRECTS: u32 = 3;
/// How often to ask again for something that the forge is still working out.
pub(super) const POLLS: u32 = 6;
/// Beyond this the answers that are kept for their ETags are forgotten.
const CACHE_BYTES: usize = 32 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) type Sent<T> = Result<T, Fault>;

/// The API of one server, for one repository. Routes start with `/`, below the API's base.
pub(super) struct Api {
    pub repository: Hosted,
    site: Site,
    token: Token,
    wire: Wire,
    timing: Timing,
    lanes: Semaphore,
    /// When the next write may go. Held during a write, so that they go one at a time.
    next_write: tokio::sync::Mutex<Instant>,
    /// Until when the forge has told us to stay away.
    barred: Mutex<Option<Timestamp>>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    by_url: HashMap<String, Arc<Answer>>,
    bytes: usize,
}

struct Timing {
    /// Before the first retry. It doubles.
    pause: Duration,
    between_writes: Duration,
    /// The longest rate limit to sit out. Someone waits for a read, and a write is one of a series.
    read_patience: Duration,
    write_patience: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Read,
    Write,
}

/// Text as one segment of a path, or one value of a query.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Gives the forge time before the next of [`POLLS`], some six seconds in all.
pub(super) async fn before_poll(round: u32) {
    sleep(Duration::from_millis(100 << round.min(POLLS))).await;
}

impl Api {
    pub fn new(repository: Hosted, site: Site, token: Token) -> Result<Self, ForgeError> {
        let url = Url::parse(&site.api).map_err(|error| error.to_string());
        let wire = url.and_then(|url| Wire::new(site.kind, &url)).map_err(|why| {
            ForgeError::Unreachable(format!("cannot set up a connection to {}: {why}", site.host()))
        })?;
        let (is_far, seconds) = (!is_loopback(&site.web), Duration::from_secs);
        let timing = Timing {
            pause: Duration::from_millis(if is_far { 300 } else { 20 }),
            between_writes: seconds(u64::from(is_far && site.kind == ForgeKind::GitHub)),
            read_patience: seconds(5),
            write_patience: seconds(if is_far { 65 } else { 5 }),
        };
        Ok(Self {
            repository,
            site,
            token,
            wire,
            timing,
            lanes: Semaphore::new(REQUESTS_AT_ONCE),
            next_write: Instant::now().into(),
            barred: Mutex::default(),
            cache: Mutex::default(),
        })
    }

    pub fn has_token(&self) -> bool {
        self.token.value.is_some()
    }

    pub fn git_source(&self) -> GitSource {
        let user = if self.site.kind == ForgeKind::GitLab { "oauth2" } else { "x-access-token" };
        let authorization = self.token.value.as_ref().map(|token| {
            let pair = BASE64_STANDARD.encode(format!("{user}:{}", token.expose_secret()));
            format!("Basic {pair}").into()
        });
        GitSource { url: format!("{}.git", self.repository), authorization }
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Sent<T> {
        self.parse(&self.read(route).await?.body)
    }

    pub async fn text(&self, route: &str) -> Sent<String> {
        Ok(self.read(route).await?.body.clone())
    }

    /// A write whose answer matters. A `body` of null is none, and null fields are left out.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: Value,
    ) -> Sent<T> {
        self.parse(&self.send(Effect::Write, method, self.url(route), body).await?.body)
    }

    pub async fn write(&self, method: Method, route: &str, body: Value) -> Sent<()> {
        self.send(Effect::Write, method, self.url(route), body).await.map(drop)
    }

    /// Succeeds if it is gone already.
    pub async fn delete(&self, route: &str) -> Sent<()> {
        self.write(Method::DELETE, route, Value::Null).await.tolerate(404)
    }

    /// The part of the answer's `data` at `pointer`.
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        effect: Effect,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Sent<T> {
        let body = json!({ "query": query, "variables": variables });
        let answer = self.send(effect, Method::POST, self.site.graphql(), body).await?;
        let mut whole: Value = self.parse(&answer.body)?;
        if whole["errors"].as_array().is_some_and(|errors| !errors.is_empty()) {
            return Err(self.graphql_fault(&answer, &whole["errors"]));
        }
        let part = whole.pointer_mut(&format!("/data{pointer}")).map(Value::take);
        serde_json::from_value(part.unwrap_or_default()).map_err(|error| self.unreadable(&error))
    }

    fn url(&self, route: &str) -> String {
        format!("{}{route}", self.site.api)
    }

    fn parse<T: DeserializeOwned>(&self, body: &str) -> Sent<T> {
        serde_json::from_str(body).map_err(|error| self.unreadable(&error))
    }

    async fn read(&self, route: &str) -> Sent<Arc<Answer>> {
        self.send(Effect::Read, Method::GET, self.url(route), Value::Null).await
    }

    /// A write goes again only after an answer which says that nothing was done.
    async fn send(
        &self,
        effect: Effect,
        method: Method,
        mut url: String,
        mut body: Value,
    ) -> Sent<Arc<Answer>> {
        if effect == Effect::Write && !self.has_token() {
            return Err(self.needs_token("writing"));
        }
        drop_nulls(&mut body);
        let patience = match effect {
            Effect::Read => self.timing.read_patience,
            Effect::Write => self.timing.write_patience,
        };
        let (mut retries, mut redirects) = (0, 0);
        loop {
            let barred = *self.barred.locked();
            if let Some(until) = barred.filter(|until| *until > Timestamp::now()) {
                return Err(self.rate_limited(Some(until)));
            }
            let may_retry = retries < RETRIES;
            let may_repeat = may_retry && effect == Effect::Read;
            match self.exchange(effect, &method, &url, &body).await {
                Ok(answer) if (200..300).contains(&answer.status) => return Ok(answer),
                Ok(answer) if (300..400).contains(&answer.status) => {
                    let next =
                        self.redirected(effect, &url, &answer).filter(|_| redirects < REDIRECTS);
                    url = next.ok_or_else(|| self.fault(&answer))?;
                    redirects += 1;
                    continue;
                }
                Ok(answer) if fault::is_rate_limit(&answer) => match fault::wait(&answer) {
                    Some(wait) if may_retry && wait <= patience => sleep(wait).await,
                    wait => {
                        let until = wait.and_then(|wait| Timestamp::now().checked_add(wait).ok());
                        *self.barred.locked() = until;
                        return Err(self.rate_limited(until));
                    }
                },
                Ok(answer) if answer.status >= 500 && may_repeat => {
                    sleep(self.timing.pause * (1 << retries)).await
                }
                Ok(answer) => return Err(self.fault(&answer)),
                Err(Silence::Broken(_)) if may_repeat => {
                    sleep(self.timing.pause * (1 << retries)).await
                }
                Err(silence) => return Err(self.unreachable(&silence)),
            }
            retries += 1;
        }
    }

    /// A renamed repository redirects. The token follows only within the API that it is for.
    fn redirected(&self, effect: Effect, from: &str, answer: &Answer) -> Option<String> {
        let to = String::from(Url::parse(from).ok()?.join(answer.header("location")?).ok()?);
        let did_nothing = effect == Effect::Read || matches!(answer.status, 301 | 307 | 308);
        (did_nothing && to.starts_with(&self.url("/"))).then_some(to)
    }

    async fn exchange(
        &self,
        effect: Effect,
        method: &Method,
        url: &str,
        body: &Value,
    ) -> Result<Arc<Answer>, Silence> {
        let known = self.cache.locked().by_url.get(url).filter(|_| *method == Method::GET).cloned();
        let etag = known.as_ref().and_then(|known| known.header("etag"));
        let request = self.request(method, url, body, etag);
        let request = request.map_err(|error| Silence::Broken(error.to_string()))?;
        if effect == Effect::Write {
            let mut next = self.next_write.lock().await;
            sleep_until(*next).await;
            *next = Instant::now() + self.timing.between_writes;
            return self.wire.send(request).await.map(Arc::new);
        }
        let _lane = self.lanes.acquire().await;
        let answer = Arc::new(self.wire.send(request).await?);
        if answer.status == 200 && *method == Method::GET && answer.header("etag").is_some() {
            self.cache.locked().keep(url, &answer);
        }
        Ok(known.filter(|_| answer.status == 304).unwrap_or(answer))
    }

    fn request(
        &self,
        method: &Method,
        url: &str,
        body: &Value,
        etag: Option<&str>,
    ) -> http::Result<Request<String>> {
        let accept = match self.site.kind {
            ForgeKind::GitHub => "application/vnd.github+json",
            _ => "application/json",
        };
        let mut request = Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some(token) = &self.token.value {
            let mut value = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))?;
            value.set_sensitive(true);
            request = request.header(header::AUTHORIZATION, value);
        }
        if let Some(etag) = etag {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        let text = if body.is_null() { String::new() } else { body.to_string() };
        if !text.is_empty() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        if *method != Method::GET {
            request = request.header(header::CONTENT_LENGTH, text.len());
        }
        request.body(text)
    }
}

impl Cache {
    fn keep(&mut self, url: &str, answer: &Arc<Answer>) {
        if self.bytes > CACHE_BYTES {
            *self = Self::default();
        }
        self.bytes += answer.body.len();
        let replaced = self.by_url.insert(url.to_owned(), Arc::clone(answer));
        self.bytes -= replaced.map_or(0, |old| old.body.len());
    }
}

/// Forges refuse a null where they accept an absent field.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
