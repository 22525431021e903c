//! Gets one answer from a model: the request, its deadlines and its retries.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::{StreamExt, stream};
use reqwest::{
    Response,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap},
};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    Conversation, LlmError, Message, Model, Reply, StreamEvent, Turn,
    conversation::Verbatim,
    draft::{Call, Draft},
    failure::Failure,
    protocol::{self, Decoder},
};
use crate::{
    model::{Usage, visible_line},
    net::root_cause,
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Far above any real answer; it bounds the memory that a broken server can take.
const MAX_STREAM_BYTES: usize = 64 << 20;
/// The same for one event, and for all that the model writes: a million tokens.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_CALLS: usize = 1000;
const MAX_ERROR_BYTES: usize = 64 << 10;
const BYTES_PER_TOKEN: usize = 4;
const SMALLEST_WINDOW: u64 = 512;

impl Model {
    /// Asks for one answer, with retries.
    pub async fn stream(
        &self,
        conversation: &Conversation,
        mut on_event: impl FnMut(StreamEvent) + Send,
        cancel: &CancellationToken,
    ) -> Result<Turn, LlmError> {
        let body = protocol::request(self, conversation).to_string();
        let mut exchange = Exchange { model: self, conversation, body, draft: Draft::default() };
        let limit = self.server.runtime.stream_timeout_ms;
        let tries = timeout(Duration::from_millis(limit), exchange.run(&mut on_event));
        let result = match cancel.run_until_cancelled(tries).await {
            Some(Ok(result)) => result,
            Some(Err(_)) => Err(LlmError::Unavailable(format!(
                "{} did not finish within {}: try again, or raise runtime.streamTimeoutMs",
                visible_line(self.id()),
                seconds(Duration::from_millis(limit))
            ))),
            None => Err(LlmError::Cancelled),
        };
        exchange.write_off(&mut on_event);
        result
    }
}

struct Exchange<'a> {
    model: &'a Model,
    conversation: &'a Conversation,
    body: String,
    /// Outlives a cancelled attempt, so that what it used is still counted.
    draft: Draft,
}

impl Exchange<'_> {
    async fn run(&mut self, on_event: &mut impl FnMut(StreamEvent)) -> Result<Turn, LlmError> {
        let (id, retry) = (visible_line(self.model.id()), &self.model.server.retry);
        let longest = Duration::from_millis(retry.max_retry_delay_ms);
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_times(retry.max_retries as usize)
            .with_jitter()
            .build();
        loop {
            let (reason, wait) = match self.attempt(on_event).await {
                Ok(turn) => return Ok(turn),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Transient { reason, wait }) => (format!("{id} {reason}"), wait),
            };
            self.write_off(on_event);
            let delay = match (wait, pauses.next()) {
                (Some(wait), _) if wait > longest => {
                    let message = format!("{reason}: try again in {}", seconds(wait));
                    return Err(LlmError::Unavailable(message));
                }
                (_, Some(pause)) => wait.unwrap_or(pause.min(longest)),
                (_, None) => {
                    let tries = match retry.max_retries {
                        0 => String::new(),
                        retries => format!(", in {} tries", u64::from(retries) + 1),
                    };
                    let message =
                        format!("{reason}{tries}: try again later or choose another model");
                    return Err(LlmError::Unavailable(message));
                }
            };
            tracing::warn!("{reason}; retrying in {}", seconds(delay));
            on_event(StreamEvent::Retry { reason, delay });
            sleep(delay).await;
        }
    }

    async fn attempt(&mut self, on_event: &mut impl FnMut(StreamEvent)) -> Result<Turn, Failure> {
        let response = self.send().await?;
        self.draft = Draft::new(self.conversation.messages.len());
        let mut decoder = protocol::decoder(self.model.server.api);
        let read = self.read(response, decoder.as_mut(), on_event).await;
        // An answer that is whole stands, even if the connection then breaks.
        let Some(stop) = self.draft.stop else {
            return Err(read.err().unwrap_or_else(|| Failure::transient("broke off its answer")));
        };
        self.draft.close();
        self.draft.events.drain(..).for_each(on_event);

        let usage = self.usage();
        let read = usage.tokens().saturating_sub(usage.output);
        if self.was_truncated(read) {
            return Err(Failure::Final(LlmError::TooLong(format!(
                "Ollama cut the request to {read} tokens, so {} did not see all of it: start it with a larger OLLAMA_CONTEXT_LENGTH",
                visible_line(self.model.id())
            ))));
        }
        let draft = std::mem::take(&mut self.draft);
        let calls = Vec::from_iter(draft.calls.iter().map(Call::finished));
        let output = decoder.output(&draft.text, &calls);
        let verbatim = Some(Verbatim { model: self.model.id().to_owned(), output, read });
        Ok(Turn { message: Reply { text: draft.text, calls, verbatim }, usage, stop })
    }

    /// Sends the request and waits for an answer that is a stream.
    async fn send(&self) -> Result<Response, Failure> {
        let (model, server) = (self.model, &self.model.server);
        let request = server.post().await.map_err(Failure::Final)?;
        let request = request.header(CONTENT_TYPE, "application/json");
        let request = request.header(ACCEPT, "text/event-stream").body(self.body.clone());
        let patience = server.retry.timeout_ms.min(server.runtime.operation_timeout_ms);
        let patience = Duration::from_millis(patience);
        let mut response = (timeout(patience, request.send()).await)
            .map_err(|_| {
                Failure::transient(format!("timed out: no answer in {}", seconds(patience)))
            })?
            .map_err(|error| {
                let cause = server.quote(&root_cause(&error.without_url()));
                let origin = model.origin();
                if cause.starts_with("invalid peer certificate") {
                    return Failure::Final(LlmError::Denied(format!(
                        "the certificate of {origin} is not trusted ({cause}): check the address, \
                         or add its authority to the system's, or on Linux name it in SSL_CERT_FILE"
                    )));
                }
                Failure::transient(format!("cannot be reached at {origin} ({cause})"))
            })?;

        let (status, headers) = (response.status(), response.headers().clone());
        let kind =
            headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let is_document = ["application/json", "text/html"].iter().any(|doc| kind.starts_with(doc));
        if status.is_success() && !is_document {
            return Ok(response);
        }
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Ok(Some(chunk))) = timeout(patience, response.chunk()).await
        {
            body.extend(chunk);
        }
        let body = String::from_utf8_lossy(&body);
        if status.is_success() && !serde_json::from_str(&body).is_ok_and(|json| is_error(&json)) {
            return Err(Failure::Final(LlmError::Denied(format!(
                "{} answered with {}, not a stream: check the base URL and the protocol for {}",
                model.origin(),
                server.quote(kind),
                visible_line(model.id())
            ))));
        }
        let status = Some(status.as_u16()).filter(|_| !status.is_success());
        Err(Failure::reported(model, status, &headers, &body))
    }

    async fn read(
        &mut self,
        response: Response,
        decoder: &mut dyn Decoder,
        on_event: &mut impl FnMut(StreamEvent),
    ) -> Result<(), Failure> {
        let silence = Duration::from_millis(self.model.server.runtime.operation_timeout_ms);
        let chunks = stream::try_unfold((response, 0), move |(mut response, total)| async move {
            let chunk = (timeout(silence, response.chunk()).await)
                .map_err(|_| Break::Stalled(silence))?
                .map_err(|_| Break::Cut)?;
            let total = total + chunk.as_ref().map_or(0, |chunk| chunk.len());
            if total > MAX_STREAM_BYTES {
                return Err(Break::Endless);
            }
            Ok(chunk.map(|chunk| (chunk, (response, total))))
        });
        let mut events = SseByteStream::new(chunks.boxed());
        let garbled = || Failure::transient("sent a garbled answer");
        while !self.draft.ended
            && let Some(event) = events.next().await
        {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(cause) => Failure::transient(cause.to_string()),
                _ => garbled(),
            })?;
            let data = match event.data.as_deref().map(str::trim) {
                None | Some("") => continue,
                Some("[DONE]") => break,
                Some(data) if data.len() > MAX_ANSWER_BYTES => return Err(self.too_long()),
                Some(data) => serde_json::from_str::<Value>(data).map_err(|_| garbled())?,
            };
            if let Some(error) = [&data, &data["response"]].into_iter().find(|part| is_error(part))
            {
                self.draft.stop = None;
                let error = error.get("error").unwrap_or(error).to_string();
                return Err(Failure::reported(self.model, None, &HeaderMap::new(), &error));
            }
            decoder.event(&data, &mut self.draft);
            if self.draft.calls.len() > MAX_CALLS || self.draft.output_bytes() > MAX_ANSWER_BYTES {
                return Err(self.too_long());
            }
            self.draft.events.drain(..).for_each(&mut *on_event);
        }
        Ok(())
    }

    /// Not worth a retry, which would be paid for and go the same way.
    fn too_long(&mut self) -> Failure {
        self.draft.stop = None;
        Failure::Final(LlmError::Unavailable(format!(
            "{} sent an answer of over {} MiB or {MAX_CALLS} tool calls: choose another model",
            visible_line(self.model.id()),
            MAX_ANSWER_BYTES >> 20
        )))
    }

    /// Ollama drops what does not fit its window and says nothing, which would pass unread code as
    /// reviewed. Its count gives it away: it fills a round window exactly, is far too low for the
    /// text, or has not grown since the last turn.
    fn was_truncated(&self, read: u64) -> bool {
        let read_before = self.conversation.messages.iter().filter_map(|message| match message {
            Message::Assistant(reply) => reply.verbatim.as_ref(),
            _ => None,
        });
        let mut read_before = read_before.filter(|earlier| earlier.model == self.model.id());
        let sent = (self.body.len() / BYTES_PER_TOKEN) as u64;
        self.model.server.name == "ollama"
            && read >= SMALLEST_WINDOW
            && (read.is_power_of_two()
                || read < sent / 2
                || read_before.any(|earlier| earlier.read >= read))
    }

    /// What the attempt used. Counts that the server left out are estimated, so the caps still hold.
    fn usage(&self) -> Usage {
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        let mut usage = self.draft.usage;
        if usage.tokens() == usage.output {
            usage.input = tokens(self.body.len());
        }
        if usage.output == 0 || self.draft.stop.is_none() {
            usage.output = usage.output.max(tokens(self.draft.output_bytes()));
        }
        if usage.cost <= 0.0 {
            usage.cost = self.model.cost(&usage);
        }
        usage
    }

    /// Reports what an unfinished attempt used, if the model had begun to work.
    fn write_off(&mut self, on_event: &mut impl FnMut(StreamEvent)) {
        if self.draft.usage.tokens() > 0 || self.draft.output_bytes() > 0 {
            on_event(StreamEvent::Wasted(self.usage()));
        }
        self.draft = Draft::default();
    }
}

#[derive(Debug, thiserror::Error)]
enum Break {
    #[error("timed out: its answer stalled for {}", seconds(*.0))]
    Stalled(Duration),
    #[error("broke off its answer")]
    Cut,
    #[error("sent an answer without end")]
    Endless,
}

fn is_error(data: &Value) -> bool {
    data["type"] == "error" || !data["error"].is_null()
}

fn seconds(duration: Duration) -> String {
    format!("{} s", (duration.as_secs_f64() * 100.0).round() / 100.0)
}
