//! Anthropic Messages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Decoder, append, arguments, mark_for_cache, replay, string};
use crate::{
    llm::{Conversation, Message, Model, Stop, ToolCall, draft::Draft},
    model::Effort,
};

const MIN_THINKING_BUDGET: u64 = 1024;

#[derive(Default)]
pub struct Blocks {
    /// By index, each with its place among the draft's calls if it is one.
    blocks: BTreeMap<u64, (Value, Option<usize>)>,
}

pub fn request(model: &Model, conversation: &Conversation) -> Value {
    let limit = model.output_limit(conversation);
    let mut body = json!({ "model": model.name, "stream": true, "max_tokens": limit });
    let tools = conversation.tools.iter().map(|tool| {
        let mut tool = json!({
            "name": tool.name, "description": tool.description, "input_schema": tool.parameters,
        });
        if model.compat.supports_eager_tool_input_streaming == Some(true) {
            tool["eager_input_streaming"] = true.into();
        }
        tool
    });
    if !conversation.tools.is_empty() {
        body["tools"] = tools.collect();
    }
    // One mark serves every unit of a reviewer, and the other this unit's next turn.
    if !conversation.system.is_empty() {
        body["system"] = json!([text_block(&conversation.system)]);
        mark_for_cache(body["system"].get_mut(0));
    }
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in &conversation.messages {
        let (role, blocks) = blocks(model, message);
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            _ => turns.push((role, blocks)),
        }
    }
    mark_for_cache(turns.last_mut().and_then(|(_, blocks)| blocks.last_mut()));
    let turns = turns.into_iter().map(|(role, blocks)| json!({ "role": role, "content": blocks }));
    body["messages"] = turns.collect();

    match model.effort(conversation) {
        None => {}
        Some(Effort::Off) => body["thinking"] = json!({ "type": "disabled" }),
        Some(effort) if model.compat.force_adaptive_thinking == Some(true) => {
            body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
            body["output_config"] = json!({ "effort": effort.max(Effort::Low).name() });
        }
        Some(effort) => {
            let wanted = match effort {
                Effort::Off | Effort::Minimal => MIN_THINKING_BUDGET,
                Effort::Low => 2048,
                Effort::Medium => 8192,
                Effort::High => 16_384,
                Effort::Xhigh => 24_000,
            };
            // Thinking comes out of the same limit as the answer.
            let budget = wanted.min(limit / 4 * 3);
            if budget >= MIN_THINKING_BUDGET {
                body["thinking"] = json!({ "type": "enabled", "budget_tokens": budget });
            }
        }
    }
    body
}

impl Decoder for Blocks {
    fn event(&mut self, event: &Value, draft: &mut Draft) {
        let index = event["index"].as_u64().unwrap_or(0);
        match string(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" if event["content_block"].is_object() => {
                let block = event["content_block"].clone();
                draft.add_text(string(&block["text"]));
                let call = (block["type"] == "tool_use")
                    .then(|| draft.begin_call(string(&block["id"]), string(&block["name"])));
                let is_given = block["input"].as_object().is_some_and(|input| !input.is_empty());
                if let Some(call) = call.filter(|_| is_given) {
                    draft.set_arguments(call, &block["input"].to_string());
                }
                self.blocks.insert(index, (block, call));
            }
            "content_block_delta" => {
                let Some((block, call)) = self.blocks.get_mut(&index) else { return };
                let delta = &event["delta"];
                for field in ["text", "thinking", "signature"] {
                    if let Some(more) = delta[field].as_str() {
                        append(&mut block[field], more);
                    }
                }
                draft.add_text(string(&delta["text"]));
                draft.reasoning_bytes += string(&delta["thinking"]).len();
                if let Some(call) = *call {
                    draft.add_arguments(call, string(&delta["partial_json"]));
                }
            }
            "message_delta" => {
                read_usage(&event["usage"], draft);
                draft.stop = match string(&event["delta"]["stop_reason"]) {
                    "" | "schema_enforcement_failed" => draft.stop,
                    "max_tokens" | "model_context_window_exceeded" => Some(Stop::Length),
                    "refusal" => Some(Stop::Refused),
                    _ => Some(Stop::Finished),
                };
            }
            "message_stop" => draft.ended = true,
            _ => {}
        }
    }

    fn output(self: Box<Self>, _text: &str, calls: &[ToolCall]) -> Vec<Value> {
        let blocks = self.blocks.into_values().filter_map(|(block, call)| match call {
            Some(call) => calls.get(call).map(tool_use),
            // The API refuses blank text, and thinking that was cut off before its signature.
            None if block["type"] == "text" && string(&block["text"]).trim().is_empty() => None,
            None if block["type"] == "thinking" && string(&block["signature"]).is_empty() => None,
            None => Some(block),
        });
        blocks.collect()
    }
}

fn blocks(model: &Model, message: &Message) -> (&'static str, Vec<Value>) {
    match message {
        Message::User(text) => ("user", vec![text_block(text)]),
        Message::Assistant(reply) => ("assistant", replay(model, reply, plain)),
        Message::ToolResults(results) => {
            let blocks = results.iter().map(|result| {
                json!({
                    "type": "tool_result", "tool_use_id": call_id(&result.call_id),
                    "content": result.content, "is_error": result.is_error,
                })
            });
            ("user", blocks.collect())
        }
    }
}

fn plain(text: &str, calls: &[ToolCall]) -> Vec<Value> {
    let text = Some(text).filter(|text| !text.trim().is_empty()).map(text_block);
    text.into_iter().chain(calls.iter().map(tool_use)).collect()
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn tool_use(call: &ToolCall) -> Value {
    json!({ "type": "tool_use", "id": call_id(&call.id), "name": call.name, "input": arguments(call) })
}

/// After a failover, ids come from servers that allow more characters.
fn call_id(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The counts are running totals, and a later event may leave some out.
fn read_usage(counts: &Value, draft: &mut Draft) {
    let usage = &mut draft.usage;
    for (name, count) in [
        ("input_tokens", &mut usage.input),
        ("output_tokens", &mut usage.output),
        ("cache_read_input_tokens", &mut usage.cache_read),
        ("cache_creation_input_tokens", &mut usage.cache_write),
    ] {
        *count = counts[name].as_u64().unwrap_or(*count);
    }
}
