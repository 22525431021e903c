//! Streams recorded from llama.cpp and Ollama.

use std::{fs, path::PathBuf};

use revdeck::llm::{LlmError, Stop};

use super::{converse, question, scripted};
use crate::support::model_server::{Answer, Protocol};

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn every_recorded_stream_parses() {
    let folder = PathBuf::from(std::env::var("REVDECK_SHARED").unwrap()).join("data/streams");
    let names = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.ends_with(".sse"));
    let names = Vec::from_iter(names);
    assert!(!names.is_empty());
    for name in names {
        let protocol = match name.split(['-', '.']).nth(1) {
            Some("messages") => Protocol::Messages,
            Some("responses") => Protocol::Responses,
            _ => Protocol::Chat,
        };
        let (_server, model) =
            scripted(protocol, [Answer::raw(200, fs::read(folder.join(&name)).unwrap())]);
        let turn =
            converse(&model, &question()).0.unwrap_or_else(|error| panic!("{name}: {error}"));
        let (calls, text) = (turn.message.calls, turn.message.text);
        assert!(turn.usage.tokens() > 300, "{name}: {:?}", turn.usage);
        if name.contains("-cut") {
            assert!(calls.iter().all(|call| call.arguments.is_err()), "{name}");
            assert!(turn.stop == Stop::Length || !calls.is_empty(), "{name}");
        } else if name.contains("-turn2") {
            assert!(calls.is_empty() && !text.is_empty(), "{name}");
        } else {
            assert_eq!((calls.len(), calls[0].name.as_str()), (1, "report_finding"), "{name}");
            assert!(
                calls[0].arguments.as_ref().is_ok_and(|found| found["line"].is_u64()),
                "{name}"
            );
        }
    }

    let overflow = fs::read(folder.join("llamacpp-chat-overflow.400.json")).unwrap();
    let (_server, model) = scripted(Protocol::Chat, [Answer::raw(400, overflow)]);
    assert!(matches!(converse(&model, &question()).0, Err(LlmError::TooLong(_))));
}
