//! Chat Completions, as the many servers that copy it speak it.

use serde_json::{Map, Value, json};

use super::{
    Decoder, append, arguments, mark_for_cache, openai_effort, openai_usage, replay, string,
};
use crate::{
    config::{MaxTokensField, ThinkingFormat},
    llm::{Conversation, Message, Model, Stop, ToolCall, draft::Draft},
    model::Effort,
};

#[derive(Default)]
pub struct Chunks {
    /// One for each of the draft's calls.
    calls: Vec<Slot>,
    /// Reasoning goes back in the field that it came in.
    reasoning: Map<String, Value>,
    /// OpenRouter's signed or encrypted reasoning.
    details: Vec<Value>,
}

struct Slot {
    index: Option<u64>,
    id: String,
    /// Gemini's signature of its thinking.
    extra: Option<Value>,
}

pub fn request(model: &Model, conversation: &Conversation) -> Value {
    let compat = &model.compat;
    let mut body = json!({ "model": model.name, "stream": true });
    let limit_field = match compat.max_tokens_field {
        Some(MaxTokensField::MaxCompletionTokens) => "max_completion_tokens",
        _ => "max_tokens",
    };
    body[limit_field] = model.output_limit(conversation).into();
    if compat.supports_usage_in_streaming != Some(false) {
        body["stream_options"] = json!({ "include_usage": true });
    }
    if compat.supports_store == Some(true) {
        body["store"] = false.into();
    }
    if !conversation.tools.is_empty() {
        let tools = conversation.tools.iter().map(|tool| {
            json!({ "type": "function", "function": {
                "name": tool.name, "description": tool.description, "parameters": tool.parameters,
            }})
        });
        body["tools"] = tools.collect();
        if compat.zai_tool_stream == Some(true) {
            body["tool_stream"] = true.into();
        }
    }
    if let Some(effort) = model.effort(conversation) {
        ask_for_effort(model, effort, &mut body);
    }
    body["messages"] = messages(model, conversation).into();
    body
}

fn ask_for_effort(model: &Model, effort: Effort, body: &mut Value) {
    let on = effort != Effort::Off;
    let format = model.compat.thinking_format.unwrap_or(ThinkingFormat::Openai);
    match format {
        ThinkingFormat::Openai => {}
        ThinkingFormat::Openrouter => {
            body["reasoning"] = json!({ "effort": openai_effort(effort) })
        }
        ThinkingFormat::Qwen => body["enable_thinking"] = on.into(),
        ThinkingFormat::Zai if on => {
            body["thinking"] = json!({ "type": "enabled", "clear_thinking": false });
        }
        ThinkingFormat::Zai | ThinkingFormat::Deepseek => {
            body["thinking"] = json!({ "type": if on { "enabled" } else { "disabled" } });
        }
    }
    let usually = !matches!(format, ThinkingFormat::Openrouter | ThinkingFormat::Qwen);
    if model.compat.supports_reasoning_effort.unwrap_or(usually)
        && (on || format == ThinkingFormat::Openai)
    {
        body["reasoning_effort"] = openai_effort(effort).into();
    }
}

fn messages(model: &Model, conversation: &Conversation) -> Vec<Value> {
    let compat = &model.compat;
    let mut messages = Vec::new();
    if !conversation.system.is_empty() {
        let role =
            if compat.supports_developer_role == Some(true) { "developer" } else { "system" };
        messages.push(json!({ "role": role, "content": conversation.system }));
    }
    let mut asked: &[ToolCall] = &[];
    for message in &conversation.messages {
        match message {
            Message::User(text) => {
                if compat.requires_assistant_after_tool_result == Some(true)
                    && messages.last().is_some_and(|last| last["role"] == "tool")
                {
                    messages.extend(plain("I have the results.", &[]));
                }
                messages.push(json!({ "role": "user", "content": text }));
            }
            Message::Assistant(reply) => {
                asked = &reply.calls;
                messages.extend(replay(model, reply, plain));
            }
            Message::ToolResults(results) => messages.extend(results.iter().map(|result| {
                let mut message =
                    json!({ "role": "tool", "tool_call_id": result.call_id, "content": result.content });
                if compat.requires_tool_result_name == Some(true)
                    && let Some(call) = asked.iter().find(|call| call.id == result.call_id)
                {
                    message["name"] = call.name.as_str().into();
                }
                message
            })),
        }
    }
    if compat.requires_reasoning_content_on_assistant_messages == Some(true) {
        for message in messages.iter_mut().filter(|message| message["role"] == "assistant") {
            append(&mut message["reasoning_content"], "");
        }
    }
    if compat.cache_control_format.is_some() {
        for at in [0, messages.len().saturating_sub(1)] {
            let content = messages.get_mut(at).map(|message| &mut message["content"]);
            if let Some(content) = content.filter(|content| !string(content).is_empty()) {
                *content = json!([{ "type": "text", "text": content }]);
                mark_for_cache(content.get_mut(0));
            }
        }
    }
    messages
}

impl Decoder for Chunks {
    fn event(&mut self, chunk: &Value, draft: &mut Draft) {
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        let delta = &choice["delta"];
        let fields = ["reasoning_content", "reasoning"];
        if let Some(field) = fields.into_iter().find(|field| !string(&delta[field]).is_empty()) {
            append(self.reasoning.entry(field).or_insert(Value::Null), string(&delta[field]));
            draft.reasoning_bytes += string(&delta[field]).len();
        }
        for detail in delta["reasoning_details"].as_array().into_iter().flatten() {
            self.add_detail(detail);
        }
        draft.add_text(string(&delta["content"]));
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_fragment(fragment, draft);
        }
        draft.stop = match string(&choice["finish_reason"]) {
            "" => draft.stop,
            "error" | "network_error" | "insufficient_system_resource" => None,
            "length" | "model_context_window_exceeded" => Some(Stop::Length),
            "content_filter" | "sensitive" => Some(Stop::Refused),
            _ => Some(Stop::Finished),
        };
        if usage.is_object() {
            let deepseek = json!({ "cached_tokens": usage["prompt_cache_hit_tokens"] });
            let details = Some(&usage["prompt_tokens_details"]).filter(|given| given.is_object());
            let (input, output) = (&usage["prompt_tokens"], &usage["completion_tokens"]);
            draft.usage = openai_usage(input, output, details.unwrap_or(&deepseek));
            // Gemini bills its thinking as output, and counts it only in the total.
            let total = usage["total_tokens"].as_u64().unwrap_or(0);
            let thinking = total.saturating_sub(draft.usage.tokens());
            draft.usage.output = draft.usage.output.saturating_add(thinking);
            draft.usage.cost = usage["cost"].as_f64().unwrap_or(0.0);
        }
    }

    fn output(mut self: Box<Self>, text: &str, calls: &[ToolCall]) -> Vec<Value> {
        let mut message = assistant(text, calls);
        for (at, slot) in self.calls.into_iter().enumerate() {
            if let (Some(extra), Some(call)) =
                (slot.extra, message.pointer_mut(&format!("/tool_calls/{at}")))
            {
                call["extra_content"] = extra;
            }
        }
        if !self.details.is_empty() {
            self.reasoning =
                Map::from_iter([("reasoning_details".to_owned(), self.details.into())]);
        }
        self.reasoning.into_iter().for_each(|(field, value)| message[field] = value);
        vec![message]
    }
}

impl Chunks {
    /// Gemini gives no index, or the same one to every call; others give the id only once.
    fn add_fragment(&mut self, fragment: &Value, draft: &mut Draft) {
        let (index, id) = (fragment["index"].as_u64(), string(&fragment["id"]));
        let (name, written) =
            (string(&fragment["function"]["name"]), &fragment["function"]["arguments"]);
        let written = match written {
            Value::Object(_) => written.to_string(),
            text => string(text).to_owned(),
        };
        let known = self.calls.iter().rposition(|slot| {
            (index.is_none() || slot.index == index) && (id.is_empty() || slot.id == id)
        });
        let starts_anew = !name.is_empty() && written.trim_start().starts_with('{');
        let continued = known.filter(|&at| !(starts_anew && draft.calls[at].is_whole()));
        // A fresh id with no name is still the same call.
        let nameless =
            || self.calls.iter().rposition(|slot| name.is_empty() && slot.index == index);
        let at = continued.or_else(nameless).unwrap_or_else(|| {
            self.calls.push(Slot { index, id: id.to_owned(), extra: None });
            draft.begin_call(id, name)
        });
        if draft.calls[at].name.is_empty() {
            draft.calls[at].name = name.to_owned();
        }
        if fragment["extra_content"].is_object() {
            self.calls[at].extra = Some(fragment["extra_content"].clone());
        }
        draft.add_arguments(at, &written);
    }

    /// Fragments of one text join up; encrypted entries stay apart.
    fn add_detail(&mut self, detail: &Value) {
        let Some(fields) = detail.as_object() else { return };
        let continues = |last: &&mut Value| {
            detail["type"] != "reasoning.encrypted"
                && ["type", "index"].iter().all(|field| last[field] == detail[field])
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(detail.clone());
        };
        for (field, value) in fields {
            if field == "text" || field == "summary" {
                append(&mut last[field], string(value));
            } else if !string(value).is_empty() {
                last[field] = value.clone();
            }
        }
    }
}

fn plain(text: &str, calls: &[ToolCall]) -> Vec<Value> {
    vec![assistant(text, calls)]
}

fn assistant(text: &str, calls: &[ToolCall]) -> Value {
    let mut message = json!({ "role": "assistant", "content": text });
    if !calls.is_empty() {
        let calls = calls.iter().map(|call| {
            json!({ "id": call.id, "type": "function", "function": {
                "name": call.name, "arguments": arguments(call).to_string(),
            }})
        });
        message["tool_calls"] = calls.collect();
    }
    message
}
