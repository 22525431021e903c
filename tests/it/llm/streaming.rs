//! What all three protocols must do alike.

use proptest::prelude::*;
use revdeck::llm::{LlmError, Message, Stop, StreamEvent};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{answered, block_on, converse, events, question, scripted, scripted_with};
use crate::support::{
    model_server::{Answer, Protocol},
    seeded,
};

#[test]
fn text_and_calls_arrive_and_go_back_with_their_results() {
    for protocol in Protocol::ALL {
        let path = json!({ "path": "é}.rs" });
        let first = Answer::new().text("Reading.").call("read", path.clone()).raw_call("list", "");
        let (server, model) =
            scripted(protocol, [first.usage(120, 30), Answer::new().text("Fine.")]);
        let (turn, events) = converse(&model, &question());
        let turn = turn.unwrap();
        let calls = &turn.message.calls;
        assert_eq!((&calls[0].arguments, &calls[1].arguments), (&Ok(path), &Ok(json!({}))));
        let announced = calls.iter().cloned().map(StreamEvent::ToolCall);
        let text = StreamEvent::Text("Reading.".to_owned());
        assert_eq!(events, Vec::from_iter([text].into_iter().chain(announced)), "{protocol:?}");
        assert_eq!((turn.stop, turn.usage.input, turn.usage.output), (Stop::Finished, 120, 30));

        assert_eq!(converse(&model, &answered(turn)).0.unwrap().message.text, "Fine.");
        let request = &server.requests()[1];
        assert_eq!((request.protocol(), request.key()), (protocol, Some("stand-in-key")));
        assert_eq!(
            (request.tools(), request.tool_results()),
            (vec!["read"], vec!["fn main() {}"; 2])
        );
        assert!(request.text().contains("You review code.") && request.text().contains("Reading."));
    }
}

#[test]
fn a_call_surfaces_while_the_stream_is_open_and_cancelling_still_counts_it() {
    for protocol in Protocol::ALL {
        let (_server, model) = scripted(protocol, [Answer::new().call("read", json!({})).hold()]);
        let (cancel, mut wasted) = (CancellationToken::new(), 0);
        let on_event = |event| match event {
            StreamEvent::ToolCall(_) => cancel.cancel(),
            StreamEvent::Wasted(usage) => wasted = usage.tokens(),
            _ => {}
        };
        let result = block_on(model.stream(&question(), on_event, &cancel));
        assert_eq!(result.unwrap_err(), LlmError::Cancelled);
        assert!(wasted > 0);
    }
}

#[test]
fn broken_arguments_are_kept_as_a_fault_and_never_sent_back() {
    for protocol in Protocol::ALL {
        let broken = Answer::new().raw_call("read", "[1]").raw_call("read", "{\"path\": \"half");
        let (server, model) =
            scripted(protocol, [broken.raw_call("read", "").out_of_tokens(), Answer::new()]);
        let (turn, events) = converse(&model, &question());
        let turn = turn.unwrap();
        assert_eq!((turn.stop, turn.message.calls.len(), events), (Stop::Length, 3, vec![]));
        assert!(turn.message.calls.iter().all(|call| call.arguments.is_err()));
        converse(&model, &answered(turn)).0.unwrap();
        assert!(!server.requests()[1].text().contains("half"), "{protocol:?}");
    }
}

#[test]
fn an_empty_answer_can_be_followed_up() {
    for protocol in Protocol::ALL {
        let (server, model) = scripted(protocol, [Answer::new(), Answer::new()]);
        let mut conversation = question();
        let reply = converse(&model, &conversation).0.unwrap().message;
        conversation
            .messages
            .extend([Message::Assistant(reply), Message::User("Go on.".to_owned())]);
        converse(&model, &conversation).0.unwrap();
        assert!(server.requests()[1].text().contains("(no answer)"));
    }
}

#[test]
fn a_server_that_counts_nothing_is_estimated_so_that_the_caps_hold() {
    for protocol in Protocol::ALL {
        let price = "pricing: {models: {stand-in/model: {input: 1, output: 1}}}";
        let (_server, model) =
            scripted_with(protocol, price, [Answer::new().text("abcdefgh").usage(0, 0)]);
        let usage = converse(&model, &question()).0.unwrap().usage;
        assert!(usage.input > 20 && usage.output == 2 && usage.cost > 0.0, "{usage:?}");
    }
}

#[test]
fn comments_crlf_and_data_on_several_lines_are_read() {
    let stream = "\u{feff}: waiting\r\n\r\ndata: {\"choices\": [{\"delta\":\r\ndata: {\"content\": \"é\"},\
                  \"finish_reason\": \"stop\"}]}\r\n\r\nevent: novelty\r\ndata: {}\r\n\r\n";
    let bytes = stream.bytes().fold(Answer::raw(200, ""), |answer, byte| answer.bytes([byte]));
    let (_server, model) = scripted(Protocol::Chat, [bytes]);
    assert_eq!(converse(&model, &question()).0.unwrap().message.text, "é");
}

/// Events with every field that a decoder reads, any of which may hold a value of the wrong kind.
fn odd_event() -> impl Strategy<Value = Value> {
    let kinds = "message_start content_block_start content_block_delta message_delta \
                 response.output_item.added response.output_item.done response.output_text.delta \
                 response.function_call_arguments.delta response.completed";
    let odd =
        json!([null, 0, u64::MAX, "", "{}", "read", "tool_use", "function_call", [], [1], {}]);
    let odd = prop::sample::select(odd.as_array().unwrap().clone());
    let kind = prop::sample::select(Vec::from_iter(kinds.split_whitespace()));
    (kind, prop::array::uniform8(odd)).prop_map(|(kind, [a, b, c, d, e, f, g, h])| {
        let call = json!({ "index": a, "id": b, "function": { "name": c, "arguments": d } });
        let part = json!({
            "type": e, "id": b, "call_id": b, "name": c, "arguments": d, "input": d, "text": f,
            "content": f, "partial_json": d, "stop_reason": g, "encrypted_content": h,
            "tool_calls": [call, h], "reasoning_details": [{ "text": f }, { "text": g }, h],
        });
        let part = if a == "" { h.clone() } else { part };
        let usage = json!({ "prompt_tokens": a, "completion_tokens": b, "total_tokens": c });
        json!({
            "type": kind, "index": a, "output_index": a, "item_id": b, "item": part, "usage": usage,
            "content_block": part, "delta": part, "response": { "output": [part] },
            "choices": [{ "delta": part, "finish_reason": g }],
        })
    })
}

#[test]
fn whatever_a_server_sends_each_announced_call_is_in_the_turn_and_it_can_be_sent_back() {
    let protocols = prop::sample::select(&Protocol::ALL[..]);
    proptest!(seeded(90), |(protocol in protocols, sent in prop::collection::vec(odd_event(), 1..12))| {
        let once = "retry: {provider: {maxRetries: 0}}";
        let (_server, model) = scripted_with(protocol, once, [events(&sent), Answer::new()]);
        if let (Ok(turn), events) = converse(&model, &question()) {
            let whole = turn.message.calls.iter().filter(|call| call.arguments.is_ok());
            let announced = events.iter().filter(|event| matches!(event, StreamEvent::ToolCall(_)));
            prop_assert_eq!(whole.count(), announced.count());
            prop_assert!(converse(&model, &answered(turn)).0.is_ok());
        }
    });
}
