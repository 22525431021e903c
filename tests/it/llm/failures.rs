//! What is tried again, what is not, and what the user is told.

use std::time::Duration;

use revdeck::llm::{Conversation, LlmError, Models, StreamEvent};
use serde_json::json;

use super::{answered, ask, converse, events, question, scripted, scripted_with};
use crate::{
    config::{assert_says, load, repo_with_vars},
    support::model_server::{Answer, ModelServer, Protocol},
};

fn delays(events: &[StreamEvent]) -> Vec<Duration> {
    let delay = |event: &StreamEvent| match event {
        StreamEvent::Retry { delay, .. } => Some(*delay),
        _ => None,
    };
    events.iter().filter_map(delay).collect()
}

#[test]
fn passing_faults_are_retried_and_leave_nothing_in_the_answer() {
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error" } });
    let failed =
        json!({ "type": "response.failed", "response": { "error": { "code": "server_error" } } });
    for protocol in Protocol::ALL {
        for fault in [
            Answer::error(429, "slow down"),
            Answer::error(529, "overloaded"),
            Answer::raw(502, "<html>bad gateway</html>"),
            Answer::error(400, "odd").header("x-should-retry", "true"),
            Answer::new().text("Void.").call("read", json!({})).cut(),
            Answer::raw(200, "data: {\"cut\n\n"),
            Answer::raw(200, ""),
            events(std::slice::from_ref(&overloaded)),
            events(std::slice::from_ref(&failed)),
        ] {
            let (_server, model) = scripted(protocol, [fault.clone(), Answer::new().text("Fine.")]);
            let (turn, events) = converse(&model, &question());
            let reply = turn.unwrap().message;
            assert_eq!((reply.text.as_str(), reply.calls.len()), ("Fine.", 0), "{fault:?}");
            assert_eq!(delays(&events).len(), 1);
        }
    }
}

#[test]
fn retries_are_bounded_and_each_broken_attempt_is_billed() {
    let (server, model) = scripted(Protocol::Messages, vec![Answer::new().text("So").cut(); 9]);
    let (result, events) = converse(&model, &question());
    let error = result.unwrap_err();
    assert_says(&error, &["stand-in/model broke off its answer, in 3 tries"]);
    assert!(error.allows_failover() && !error.is_permanent());
    let billed =
        |event: &&StreamEvent| matches!(event, StreamEvent::Wasted(used) if used.input == 100);
    assert_eq!((server.requests().len(), events.iter().filter(billed).count()), (3, 3));
}

#[test]
fn the_servers_own_delay_is_kept_or_else_reported() {
    let limited = |name, value| Answer::error(429, "slow down").header(name, value);
    let answers = [
        limited("retry-after-ms", "7"),
        limited("retry-after", "Mon, 01 Jan 2001 00:00:00 GMT"),
        limited("retry-after", "3600"),
    ];
    let patient = "retry: {provider: {maxRetries: 9, maxRetryDelayMs: 60000}}";
    let (_server, model) = scripted_with(Protocol::Chat, patient, answers);
    let (result, events) = converse(&model, &question());
    assert_eq!(delays(&events), [Duration::from_millis(7), Duration::ZERO]);
    assert_says(result.unwrap_err(), &["rate limited", "try again in 3600 s"]);
}

#[test]
fn lasting_faults_are_not_retried_and_say_what_to_do() {
    let coded =
        |status, code| Answer::raw(status, json!({ "error": { "code": code } }).to_string());
    let gemini = json!([{ "error": { "code": 400, "message": "Please pass a valid API key" } }]);
    for (answer, permanent, advice) in [
        (Answer::error(401, "bad key"), true, "check AGENT_API_KEY"),
        (Answer::raw(400, gemini.to_string()), true, "refused the key"),
        (coded(429, "insufficient_quota"), true, "top it up"),
        (coded(429, "1308"), true, "top it up"),
        (Answer::error(402, "pay"), true, "top it up"),
        (events(&[json!({ "error": { "code": "insufficient_quota" } })]), true, "top it up"),
        (Answer::error(404, "no such model"), true, "check the model's name"),
        (Answer::raw(200, "<html>").header("content-type", "text/html"), true, "not a stream"),
        (Answer::error(400, "Prompt is too long"), false, "too long for stand-in/model"),
        (Answer::raw(413, ""), false, "too long"),
        (Answer::error(400, "bad tool schema"), false, "bad tool schema"),
        (Answer::error(500, "down").header("x-should-retry", "false"), false, "unavailable"),
    ] {
        let (server, model) = scripted(Protocol::Chat, [answer]);
        let error = converse(&model, &question()).0.unwrap_err();
        assert_says(&error, &[advice]);
        assert_eq!((error.is_permanent(), server.requests().len()), (permanent, 1), "{error}");
    }
}

#[test]
fn silence_ends_the_wait() {
    let stalled = Answer::new().text("So").hold();
    for (settings, answer, words) in [
        ("retry: {provider: {timeoutMs: 20}}", Answer::new().hold(), "no answer in 0.02 s"),
        ("runtime: {operationTimeoutMs: 20}", stalled.clone(), "timed out"),
        ("runtime: {streamTimeoutMs: 20}", stalled, "did not finish within 0.02 s"),
    ] {
        let (_server, model) = scripted_with(Protocol::Chat, settings, vec![answer; 3]);
        let error = converse(&model, &question()).0.unwrap_err();
        assert!(matches!(error, LlmError::Unavailable(_)));
        assert_says(error, &[words]);
    }
}

#[test]
fn a_request_that_ollama_cut_short_is_not_taken_for_an_answer() {
    let counts = [4096, 3000, 3000, 2900, 3100];
    let server =
        ModelServer::scripted(counts.map(|read| Answer::new().text("Fine.").usage(read, 5)));
    let repo = repo_with_vars(&[("AGENT_MODEL", "ollama/m"), ("OLLAMA_HOST", &server.url)]);
    let model = Models::new(&load(&repo)).default_model().unwrap();
    let refused = |conversation| {
        assert_says(converse(&model, conversation).0.unwrap_err(), &["OLLAMA_CONTEXT_LENGTH"])
    };
    let (short, long) = (question(), Conversation { system: "word ".repeat(9000), ..question() });
    refused(&short);
    refused(&long);
    let second_turn = answered(converse(&model, &short).0.unwrap());
    refused(&second_turn);
    converse(&model, &second_turn).0.unwrap();
}

#[test]
fn a_redirect_is_not_followed() {
    for protocol in Protocol::ALL {
        let elsewhere = ModelServer::scripted([]);
        let (_server, model) =
            scripted(protocol, [Answer::raw(307, "").header("location", &elsewhere.url)]);
        assert_says(converse(&model, &question()).0.unwrap_err(), &["redirects"]);
        assert!(elsewhere.requests().is_empty());
    }
}

#[test]
fn a_servers_words_are_one_short_line_without_the_key_or_controls() {
    let echo = format!("bad stand-in-key\n\x1b[2J{}", "x".repeat(9000));
    let (_server, model) =
        scripted(Protocol::Chat, [Answer::error(503, &echo), Answer::error(401, &echo)]);
    let (result, events) = converse(&model, &question());
    let StreamEvent::Retry { reason, .. } = &events[0] else { panic!("{events:?}") };
    for said in [reason, &result.unwrap_err().to_string()] {
        assert!(said.contains("bad [key]") && said.len() < 500, "{said}");
        assert!(!said.contains(['\n', '\x1b']));
    }
}

#[test]
fn a_connection_that_fails_names_the_host_but_not_the_rest_of_the_url() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || drop(listener.accept()));
    let url = format!("http://me:private@{host}/private?key=private");
    let repo = repo_with_vars(&[("AGENT_MODEL", "a/b"), ("AGENT_PROVIDER_BASE_URL", &url)]);
    repo.write_user_file("config.yaml", "retry: {provider: {maxRetries: 0}}");
    let said = ask(&repo).unwrap_err().to_string();
    assert!(
        said.contains(&format!("reached at http://{host}")) && !said.contains("private"),
        "{said}"
    );
}
