//! OpenAI Responses, without state on the server.

use serde_json::{Value, json};

use super::{Decoder, arguments, openai_effort, openai_usage, replay, string};
use crate::llm::{Conversation, Message, Model, Stop, ToolCall, draft::Draft};

#[derive(Default)]
pub struct Items {
    items: Vec<Item>,
    refused: bool,
}

struct Item {
    index: Option<u64>,
    value: Value,
    /// Its place among the draft's calls, if it is one.
    call: Option<usize>,
    /// The text that its deltas gave.
    said: String,
    done: bool,
}

pub fn request(model: &Model, conversation: &Conversation) -> Value {
    let limit = model.output_limit(conversation);
    let mut body =
        json!({ "model": model.name, "stream": true, "store": false, "max_output_tokens": limit });
    if !conversation.system.is_empty() {
        body["instructions"] = conversation.system.as_str().into();
    }
    if !conversation.tools.is_empty() {
        let tools = conversation.tools.iter().map(|tool| {
            json!({
                "type": "function", "name": tool.name, "description": tool.description,
                "parameters": tool.parameters, "strict": false,
            })
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = model.effort(conversation) {
        body["reasoning"] = json!({ "effort": openai_effort(effort), "summary": "auto" });
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    // Requests with one key go to one cache, and all units of a reviewer share this prefix.
    body["prompt_cache_key"] = blake3::hash(conversation.system.as_bytes()).to_hex()[..32].into();
    let input = conversation.messages.iter().flat_map(|message| match message {
        Message::User(text) => vec![json!({ "role": "user", "content": text })],
        Message::Assistant(reply) => replay(model, reply, plain),
        Message::ToolResults(results) => Vec::from_iter(results.iter().map(|result| {
            json!({ "type": "function_call_output", "call_id": result.call_id, "output": result.content })
        })),
    });
    body["input"] = input.collect();
    body
}

impl Decoder for Items {
    fn event(&mut self, event: &Value, draft: &mut Draft) {
        let index = event["output_index"].as_u64();
        match string(&event["type"]).trim_start_matches("response.") {
            "output_item.added" => _ = self.begin(index, &event["item"], draft),
            "output_item.done" => self.finish(index, &event["item"], draft),
            kind @ ("output_text.delta" | "refusal.delta") => {
                self.refused |= kind == "refusal.delta";
                draft.add_text(string(&event["delta"]));
                if let Some(item) = self.streaming(event) {
                    item.said.push_str(string(&event["delta"]));
                }
            }
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                draft.reasoning_bytes += string(&event["delta"]).len();
            }
            "function_call_arguments.delta" => {
                if let Some(call) = self.streaming(event).and_then(|item| item.call) {
                    draft.add_arguments(call, string(&event["delta"]));
                }
            }
            kind @ ("completed" | "incomplete") => {
                self.end(&event["response"], draft);
                let filtered =
                    event["response"]["incomplete_details"]["reason"] == "content_filter";
                draft.stop = Some(match kind {
                    _ if self.refused || filtered => Stop::Refused,
                    "incomplete" => Stop::Length,
                    _ => Stop::Finished,
                });
            }
            _ => {}
        }
    }

    fn output(self: Box<Self>, text: &str, calls: &[ToolCall]) -> Vec<Value> {
        let mut output = Vec::new();
        for Item { mut value, call, said, done, .. } in self.items {
            if let Some(call) = call.and_then(|call| calls.get(call)) {
                value["call_id"] = call.id.as_str().into();
                if !done || call.arguments.is_err() || string(&value["arguments"]).is_empty() {
                    value["arguments"] = arguments(call).to_string().into();
                }
            }
            if done || call.is_some() {
                output.push(value);
            } else {
                output.extend(plain(&said, &[]));
            }
        }
        // The API refuses reasoning that nothing follows.
        while output.pop_if(|item| item["type"] == "reasoning").is_some() {}
        if output.is_empty() { plain(text, calls) } else { output }
    }
}

impl Items {
    fn begin(&mut self, index: Option<u64>, value: &Value, draft: &mut Draft) -> Option<usize> {
        let call = (value["type"] == "function_call")
            .then(|| draft.begin_call(string(&value["call_id"]), string(&value["name"])));
        let value = Value::Object(value.as_object()?.clone());
        self.items.push(Item { index, value, call, said: String::new(), done: false });
        Some(self.items.len() - 1)
    }

    /// A finished item overrules its deltas, and some servers send nothing else.
    fn finish(&mut self, index: Option<u64>, value: &Value, draft: &mut Draft) {
        let known = self.find(index, &value["id"]).or_else(|| self.find(None, &value["call_id"]));
        let Some(at) = known.or_else(|| self.begin(index, value, draft)) else { return };
        let item = &mut self.items[at];
        if let Some(call) = item.call {
            draft.set_arguments(call, string(&value["arguments"]));
        }
        if value["type"] == "message" && item.said.is_empty() {
            let parts = value["content"].as_array().into_iter().flatten();
            item.said = parts.map(|part| string(&part["text"])).collect();
            draft.add_text(&item.said);
        }
        if value.is_object() {
            (item.value, item.done) = (value.clone(), true);
        }
    }

    fn end(&mut self, response: &Value, draft: &mut Draft) {
        let only_here = self.items.is_empty() && draft.text.is_empty();
        for value in response["output"].as_array().into_iter().flatten() {
            if only_here {
                self.finish(None, value, draft);
            // Azure gives the encrypted reasoning nowhere else.
            } else if let Some(encrypted) = value["encrypted_content"].as_str()
                && let Some(at) = self.find(None, &value["id"])
            {
                self.items[at].value["encrypted_content"] = encrypted.into();
            }
        }
        let usage = &response["usage"];
        let details = &usage["input_tokens_details"];
        draft.usage = openai_usage(&usage["input_tokens"], &usage["output_tokens"], details);
        draft.ended = true;
    }

    fn streaming(&mut self, delta: &Value) -> Option<&mut Item> {
        let at = self.find(delta["output_index"].as_u64(), &delta["item_id"]);
        let at = at.or(self.items.len().checked_sub(1))?;
        self.items.get_mut(at)
    }

    /// By id, else by index. llama.cpp has no index, and names a call by its `call_id`.
    fn find(&self, index: Option<u64>, id: &Value) -> Option<usize> {
        let named = |item: &Item| {
            id.is_string() && [&item.value["id"], &item.value["call_id"]].contains(&id)
        };
        let placed = |item: &Item| index.is_some() && item.index == index && !item.done;
        self.items.iter().rposition(named).or_else(|| self.items.iter().rposition(placed))
    }
}

fn plain(text: &str, calls: &[ToolCall]) -> Vec<Value> {
    let message = Some(text).filter(|text| !text.is_empty()).map(|text| {
        json!({
            "type": "message", "role": "assistant", "status": "completed",
            "content": [{ "type": "output_text", "text": text, "annotations": [] }],
        })
    });
    let calls = calls.iter().map(|call| {
        json!({
            "type": "function_call", "call_id": call.id, "name": call.name,
            "arguments": arguments(call).to_string(),
        })
    });
    message.into_iter().chain(calls).collect()
}
