//! What each protocol has of its own: reasoning, signatures, caching and ways to count.

use revdeck::{
    llm::{Conversation, Message, Models, Stop, Turn},
    model::Usage,
};
use serde_json::{Value, json};

use super::{answered, converse, events, question, scripted, scripted_with};
use crate::{
    config::load,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer, Protocol},
    },
};

/// The turn that `sent` makes, and the request that continues from it.
fn round_trip(protocol: Protocol, sent: &[Value]) -> (Turn, Value) {
    let (server, model) = scripted(protocol, [events(sent), Answer::new()]);
    let turn = converse(&model, &question()).0.unwrap();
    converse(&model, &answered(turn.clone())).0.unwrap();
    (turn, server.requests().remove(1).body)
}

fn chunk(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta }] })
}

fn last_chunk(usage: Value) -> Value {
    json!({ "choices": [{ "finish_reason": "stop" }], "usage": usage })
}

fn claude_thinks() -> Vec<Value> {
    let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta =
        |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    vec![
        json!({ "type": "message_start", "message": { "usage": {
            "input_tokens": 5, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20 } } }),
        start(0, json!({ "type": "thinking", "thinking": "" })),
        delta(0, json!({ "thinking": "Hm" })),
        json!({ "type": "ping" }),
        delta(0, json!({ "thinking": "m." })),
        delta(0, json!({ "signature": "sealed" })),
        start(1, json!({ "type": "text", "text": "" })),
        start(2, json!({ "type": "redacted_thinking", "data": "opaque" })),
        start(3, json!({ "type": "tool_use", "id": "t1", "name": "read" })),
        delta(3, json!({ "partial_json": "{\"path\":\"a.rs\"}" })),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 9 } }),
    ]
}

#[test]
fn claudes_thinking_goes_back_unchanged_between_two_cache_marks() {
    let (turn, request) = round_trip(Protocol::Messages, &claude_thinks());
    assert_eq!(
        turn.usage,
        Usage { input: 5, output: 9, cache_read: 70, cache_write: 20, cost: 0.0 }
    );
    let blocks = json!([
        { "type": "thinking", "thinking": "Hmm.", "signature": "sealed" },
        { "type": "redacted_thinking", "data": "opaque" },
        { "type": "tool_use", "id": "t1", "name": "read", "input": { "path": "a.rs" } },
    ]);
    assert_eq!(request["messages"][1], json!({ "role": "assistant", "content": blocks }));
    assert_eq!(request["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(request["messages"][2]["content"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(request.to_string().matches("cache_control").count(), 2);
}

#[test]
fn another_model_gets_the_calls_but_not_the_reasoning() {
    for protocol in Protocol::ALL {
        let (turn, _) = round_trip(Protocol::Messages, &claude_thinks());
        let (server, mut repo) = (ModelServer::scripted([Answer::new()]), TestRepo::new());
        server.connect_as(&mut repo, protocol);
        let other = Models::new(&load(&repo)).resolve("stand-in/other").unwrap();
        converse(&other, &answered(turn)).0.unwrap();
        let request = server.requests().remove(0).body.to_string();
        assert!(request.matches("\"t1\"").count() == 2 && !request.contains("sealed"), "{request}");
    }
}

#[test]
fn responses_items_go_back_whole_with_their_encrypted_reasoning() {
    let thought = json!({ "type": "reasoning", "id": "rs_1", "summary": [] });
    let message = json!({ "type": "message", "id": "m_1", "role": "assistant", "phase": "commentary",
                          "content": [{ "type": "output_text", "text": "Looking." }] });
    let call = json!({ "type": "function_call", "id": "fc_1", "call_id": "c_1", "name": "read",
                       "arguments": "{ \"path\": \"a.rs\" }", "status": "completed" });
    let mut sealed = thought.clone();
    sealed["encrypted_content"] = "sealed".into();
    let done = |item: &Value| json!({ "type": "response.output_item.done", "item": item });
    let end = json!({ "type": "response.completed", "response": { "error": null, "output": [sealed],
        "usage": { "input_tokens": 100, "output_tokens": 7,
                   "input_tokens_details": { "cached_tokens": 60, "cache_write_tokens": 30 } } } });
    let (turn, request) =
        round_trip(Protocol::Responses, &[done(&thought), done(&message), done(&call), end]);
    assert_eq!(turn.message.text, "Looking.");
    assert_eq!(
        turn.usage,
        Usage { input: 10, output: 7, cache_read: 60, cache_write: 30, cost: 0.0 }
    );
    assert_eq!(request["input"].as_array().unwrap()[1..4], [sealed, message, call]);
    assert_eq!(
        (&request["input"][4]["call_id"], &request["store"]),
        (&json!("c_1"), &json!(false))
    );
}

#[test]
fn units_with_one_system_prompt_share_a_cache_key() {
    let (server, model) = scripted(Protocol::Responses, vec![Answer::new(); 3]);
    let other_unit =
        Conversation { messages: vec![Message::User("b.rs".to_owned())], ..question() };
    let other_agent = Conversation { system: "You verify.".to_owned(), ..question() };
    for conversation in [question(), other_unit, other_agent] {
        converse(&model, &conversation).0.unwrap();
    }
    let keys =
        Vec::from_iter(server.requests().into_iter().map(|r| r.body["prompt_cache_key"].clone()));
    assert!(keys[0] == keys[1] && keys[0] != keys[2]);
}

#[test]
fn deepseeks_reasoning_goes_back_and_its_cache_hits_are_counted() {
    let call = |index, arguments| json!({ "index": index, "function": { "arguments": arguments } });
    let named = |index, id| json!({ "index": index, "id": id, "function": { "name": "read" } });
    let (turn, request) = round_trip(
        Protocol::Chat,
        &[
            chunk(json!({ "reasoning_content": "Hm", "content": null })),
            chunk(
                json!({ "reasoning_content": "m.", "tool_calls": [named(0, "a"), named(1, "b")] }),
            ),
            chunk(
                json!({ "tool_calls": [call(1, "{\"n\":"), call(0, "{\"n\":0}"), call(1, "1}")] }),
            ),
            last_chunk(
                json!({ "prompt_tokens": 50, "completion_tokens": 5, "prompt_cache_hit_tokens": 40 }),
            ),
        ],
    );
    let arguments =
        Vec::from_iter(turn.message.calls.into_iter().map(|call| call.arguments.unwrap()));
    assert_eq!(arguments, [json!({ "n": 0 }), json!({ "n": 1 })]);
    assert_eq!((turn.usage.input, turn.usage.cache_read), (10, 40));
    assert_eq!(request["messages"][2]["reasoning_content"], "Hmm.");
}

#[test]
fn geminis_calls_need_no_index_or_id_and_keep_their_signature() {
    let signature = json!({ "google": { "thought_signature": "sealed" } });
    let function = json!({ "name": "read", "arguments": "{}" });
    let (turn, request) = round_trip(
        Protocol::Chat,
        &[
            chunk(
                json!({ "tool_calls": [{ "id": "", "function": function, "extra_content": signature }] }),
            ),
            chunk(
                json!({ "tool_calls": [{ "id": "", "function": function }, { "id": "c", "function": function }] }),
            ),
            last_chunk(json!({ "prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 255 })),
        ],
    );
    let ids = Vec::from_iter(turn.message.calls.iter().map(|call| call.id.as_str()));
    assert_eq!((ids, turn.usage.output), (vec!["call_1_0", "call_1_1", "c"], 205));
    assert_eq!(request["messages"][2]["tool_calls"][0]["extra_content"], signature);
}

#[test]
fn openrouters_reasoning_is_joined_up_and_its_bill_is_the_cost() {
    let detail = |detail| chunk(json!({ "reasoning": "x", "reasoning_details": [detail] }));
    let sealed = json!({ "type": "reasoning.encrypted", "index": 0, "data": "opaque" });
    let (turn, request) = round_trip(
        Protocol::Chat,
        &[
            detail(json!({ "type": "reasoning.text", "index": 0, "text": "Hm" })),
            detail(json!({ "type": "reasoning.text", "index": 0, "text": "m.", "signature": "s" })),
            detail(sealed.clone()),
            detail(sealed.clone()),
            chunk(json!({ "content": "Fine." })),
            last_chunk(json!({ "prompt_tokens": 50, "completion_tokens": 5, "cost": 0.25 })),
        ],
    );
    let text = json!({ "type": "reasoning.text", "index": 0, "text": "Hmm.", "signature": "s" });
    assert_eq!(request["messages"][2]["reasoning_details"], json!([text, sealed, sealed]));
    assert_eq!(turn.usage.cost, 0.25);
}

#[test]
fn a_refusal_is_not_a_finished_answer() {
    let filtered = json!({ "incomplete_details": { "reason": "content_filter" } });
    for (protocol, event) in [
        (Protocol::Chat, json!({ "choices": [{ "finish_reason": "content_filter" }] })),
        (
            Protocol::Messages,
            json!({ "type": "message_delta", "delta": { "stop_reason": "refusal" } }),
        ),
        (Protocol::Responses, json!({ "type": "response.incomplete", "response": filtered })),
    ] {
        let (_server, model) = scripted(protocol, [events(&[event])]);
        assert_eq!(converse(&model, &question()).0.unwrap().stop, Stop::Refused);
    }
}

#[test]
fn compat_shapes_the_request_and_a_models_own_beats_its_providers() {
    let settings = "providers:\n  stand-in:\n    compat: {supportsStore: true, \
        supportsDeveloperRole: true, supportsUsageInStreaming: true, requiresToolResultName: true, \
        requiresAssistantAfterToolResult: true, requiresReasoningContentOnAssistantMessages: true}\n    \
        models: [{id: model, maxTokens: 900, compat: {supportsUsageInStreaming: false, \
        maxTokensField: max_completion_tokens}}]";
    let answers = [Answer::new().call("read", json!({})), Answer::new()];
    let (server, model) = scripted_with(Protocol::Chat, settings, answers);
    let mut conversation = answered(converse(&model, &question()).0.unwrap());
    conversation.messages.push(Message::User("Finish.".to_owned()));
    conversation.max_output = Some(500);
    converse(&model, &conversation).0.unwrap();

    let [first, second] = [0, 1].map(|at| server.requests().remove(at).body);
    let limits = [&first, &second].map(|body| body["max_completion_tokens"].as_u64().unwrap());
    assert_eq!(
        (limits, first.get("stream_options"), &first["store"]),
        ([900, 500], None, &json!(false))
    );
    let messages = second["messages"].as_array().unwrap();
    let roles = Vec::from_iter(messages.iter().map(|message| message["role"].as_str().unwrap()));
    assert_eq!(roles, ["developer", "user", "assistant", "tool", "assistant", "user"]);
    assert_eq!(
        (&messages[2]["reasoning_content"], &messages[3]["name"]),
        (&json!(""), &json!("read"))
    );
}
