//! An [`Answer`] as the bytes of each protocol.

use serde_json::{Value, json};

use super::{
    Protocol,
    answer::{Answer, Ending, Step},
};

pub enum Piece {
    Bytes(Vec<u8>),
    Hold,
}

/// A block is closed only when the next begins, so a client that waits for that shows at a hold.
pub fn encode(answer: &Answer, protocol: Protocol, request: usize) -> Vec<Piece> {
    let events = |events: Vec<Value>| {
        Piece::Bytes(events.iter().map(event).collect::<String>().into_bytes())
    };
    let mut pieces = Vec::new();
    let mut closing = Vec::new();
    for (index, step) in answer.steps.iter().enumerate() {
        let (mut body, close) = match step {
            Step::Hold => {
                pieces.push(Piece::Hold);
                continue;
            }
            Step::Raw(bytes) => {
                pieces.push(Piece::Bytes(bytes.clone()));
                continue;
            }
            Step::Text(said) => text(protocol, index, said),
            Step::Call { name, arguments } => {
                call(protocol, index, &format!("call_{request}_{index}"), name, arguments)
            }
        };
        closing.append(&mut body);
        pieces.push(events(std::mem::replace(&mut closing, close)));
    }
    if answer.ending != Ending::Cut {
        closing.extend(end(protocol, answer));
        pieces.push(events(closing));
    }

    let mut head = format!("HTTP/1.1 {} Stand-in\r\nconnection: close\r\n", answer.status);
    let kind = if answer.status == 200 { "text/event-stream" } else { "application/json" };
    head.extend(answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    head += &format!("content-type: {kind}\r\n\r\n");
    if protocol == Protocol::Messages && !matches!(answer.steps.first(), Some(Step::Raw(_))) {
        let usage = json!({ "input_tokens": answer.usage.0, "output_tokens": 1 });
        head += &event(&json!({ "type": "message_start", "message": { "usage": usage } }));
    }
    let held = usize::from(matches!(answer.steps.first(), Some(Step::Hold)));
    pieces.insert(held, Piece::Bytes(head.into_bytes()));
    pieces
}

fn event(data: &Value) -> String {
    match (data.as_str(), data["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (_, Some(kind)) => format!("event: {kind}\ndata: {data}\n\n"),
        _ => format!("data: {data}\n\n"),
    }
}

/// The events that carry a block, and those that close it.
type Block = (Vec<Value>, Vec<Value>);

fn text(protocol: Protocol, index: usize, text: &str) -> Block {
    match protocol {
        Protocol::Chat => (vec![chunk(json!({ "content": text }))], Vec::new()),
        Protocol::Messages => content_block(
            index,
            json!({ "type": "text", "text": "" }),
            &[json!({ "type": "text_delta", "text": text })],
        ),
        Protocol::Responses => {
            let item =
                json!({ "type": "message", "id": format!("msg_{index}"), "role": "assistant" });
            let content = json!([{ "type": "output_text", "text": text }]);
            output_item(index, item, "output_text", &[text], ("content", content))
        }
    }
}

fn call(protocol: Protocol, index: usize, id: &str, name: &str, arguments: &str) -> Block {
    let (front, back) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
    match protocol {
        Protocol::Chat => {
            let fragments = [
                json!({ "index": index, "id": id, "type": "function",
                        "function": { "name": name, "arguments": front } }),
                json!({ "index": index, "function": { "arguments": back } }),
            ];
            (fragments.map(|call| chunk(json!({ "tool_calls": [call] }))).into(), Vec::new())
        }
        Protocol::Messages => content_block(
            index,
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            &[front, back].map(|part| json!({ "type": "input_json_delta", "partial_json": part })),
        ),
        Protocol::Responses => {
            let item = json!({ "type": "function_call", "id": format!("fc_{id}"), "call_id": id,
                               "name": name, "arguments": "" });
            let whole = ("arguments", json!(arguments));
            output_item(index, item, "function_call_arguments", &[front, back], whole)
        }
    }
}

fn end(protocol: Protocol, answer: &Answer) -> Vec<Value> {
    let (input, output) = answer.usage;
    let short = answer.ending == Ending::OutOfTokens;
    let calls = answer.steps.iter().any(|step| matches!(step, Step::Call { .. }));
    let reason = |reasons: [&'static str; 3]| reasons[if short { 2 } else { usize::from(calls) }];
    match protocol {
        Protocol::Chat => vec![
            json!({ "choices": [{ "delta": {},
                                  "finish_reason": reason(["stop", "tool_calls", "length"]) }] }),
            json!({ "choices": [], "usage": { "prompt_tokens": input, "completion_tokens": output } }),
            json!("[DONE]"),
        ],
        Protocol::Messages => vec![
            json!({ "type": "message_delta", "usage": { "output_tokens": output },
                    "delta": { "stop_reason": reason(["end_turn", "tool_use", "max_tokens"]) } }),
            json!({ "type": "message_stop" }),
        ],
        Protocol::Responses => vec![json!({
            "type": if short { "response.incomplete" } else { "response.completed" },
            "response": {
                "incomplete_details": short.then(|| json!({ "reason": "max_output_tokens" })),
                "usage": { "input_tokens": input, "output_tokens": output },
            },
        })],
    }
}

fn chunk(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta }] })
}

fn content_block(index: usize, block: Value, deltas: &[Value]) -> Block {
    let mut events =
        vec![json!({ "type": "content_block_start", "index": index, "content_block": block })];
    for delta in deltas {
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
    }
    (events, vec![json!({ "type": "content_block_stop", "index": index })])
}

fn output_item(
    index: usize,
    mut item: Value,
    kind: &str,
    deltas: &[&str],
    (field, whole): (&str, Value),
) -> Block {
    let mut events =
        vec![json!({ "type": "response.output_item.added", "output_index": index, "item": item })];
    for delta in deltas {
        events.push(json!({ "type": format!("response.{kind}.delta"), "output_index": index,
                            "item_id": item["id"], "delta": delta }));
    }
    item[field] = whole;
    let done = json!({ "type": "response.output_item.done", "output_index": index, "item": item });
    (events, vec![done])
}
