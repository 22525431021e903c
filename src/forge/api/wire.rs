//! One exchange with a server: no retry, no redirect.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, Request};
use octocrab::Octocrab;
use reqwest::{Body, Client, Url};
use tokio::runtime::Runtime;

use crate::{
    model::ForgeKind,
    net::{self, http_client, root_cause},
};

/// A forge may take most of a minute over a large review.
const TIMEOUT: Duration = Duration::from_secs(60);
/// Far above any real page or diff; it bounds the memory that a broken server can take.
const MAX_ANSWER_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) enum Wire {
    /// Only its raw calls are used: the typed ones lose the headers and take the wrong types.
    Octocrab(Arc<Octocrab>),
    Plain(Client),
}

pub(in crate::forge) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

pub(super) enum Silence {
    TimedOut,
    TooLarge,
    Broken(String),
}

impl Wire {
    pub fn new(kind: ForgeKind, api: &Url) -> Result<Self, String> {
        let client = http_client(api).map_err(|error| root_cause(&error))?;
        if kind != ForgeKind::GitHub {
            return Ok(Self::Plain(client));
        }
        let _inside = runtime()?.enter();
        // With a path in its base, octocrab would put that before the path of GraphQL too.
        let builder = Octocrab::builder().base_uri(api.origin().ascii_serialization());
        let built = builder.and_then(|builder| builder.build_with_reqwest(client));
        built.map(Arc::new).map(Self::Octocrab).map_err(|error| root_cause(&error))
    }

    pub async fn send(&self, request: Request<String>) -> Result<Answer, Silence> {
        let exchange = self.clone().exchange(request);
        let limited = async { tokio::time::timeout(TIMEOUT, exchange).await };
        let ended = runtime().map_err(Silence::Broken)?.spawn(limited).await;
        let in_time = ended.map_err(|error| Silence::Broken(error.to_string()))?;
        in_time
            .map_err(|_| Silence::TimedOut)?
            .map_err(|error| Silence::Broken(root_cause(&*error)))?
            .ok_or(Silence::TooLarge)
    }

    /// None if the answer is too large.
    async fn exchange(
        self,
        request: Request<String>,
    ) -> Result<Option<Answer>, Box<dyn std::error::Error + Send + Sync>> {
        let mut response = match self {
            Self::Octocrab(octocrab) => octocrab.execute(request).await?.map(Body::wrap).into(),
            Self::Plain(client) => client.execute(request.try_into()?).await?,
        };
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Ok(None);
            }
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Some(Answer { status, headers, body: String::from_utf8_lossy(&body).into_owned() }))
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }
}

/// A connection lives on the runtime that opened it, and callers come with runtimes that stop.
fn runtime() -> Result<&'static Runtime, String> {
    net::runtime().map_err(ToString::to_string)
}
