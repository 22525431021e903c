//! How a name or a key becomes a model, with its address, price and way of thinking.

use revdeck::{
    config::BUILT_IN,
    llm::{Conversation, LlmError, Model, Models},
    model::{Effort, Usage},
};
use serde_json::{Value, json};

use super::{ask, converse, question};
use crate::{
    config::{assert_says, load, repo_with_vars},
    support::model_server::{Answer, ModelServer, Request},
};

fn default_model(vars: &[(&str, &str)]) -> Result<Model, LlmError> {
    Models::new(&load(&repo_with_vars(vars))).default_model()
}

/// The request that `vars` lead to, where `URL` and `HOST` stand for a stand-in server.
fn request(vars: &[(&str, &str)]) -> Request {
    let server = ModelServer::scripted([Answer::new()]);
    let host = server.url.trim_start_matches("http://").trim_end_matches("/v1");
    let mut repo = repo_with_vars(&[]);
    for (name, value) in vars {
        repo.set_var(name, &value.replace("URL", &server.url).replace("HOST", host));
    }
    ask(&repo).unwrap();
    server.requests().remove(0)
}

/// The body that a built-in provider's model is sent.
fn body(name: &str, effort: Option<Effort>) -> Value {
    let (server, repo) = (ModelServer::scripted([Answer::new()]), repo_with_vars(&[]));
    let provider = name.split('/').next().unwrap();
    repo.write_user_file(
        "config.yaml",
        format!("providers: {{{provider}: {{baseUrl: '{}'}}}}", server.url),
    );
    let model = Models::new(&load(&repo)).resolve(name).unwrap();
    converse(&model, &Conversation { effort, ..question() }).0.unwrap();
    server.requests().remove(0).body
}

#[test]
fn one_key_is_all_the_set_up_and_gives_a_model_with_a_price() {
    for provider in BUILT_IN.iter().filter(|provider| provider.default_model.is_some()) {
        let variable = provider.key_variables[0];
        let model = default_model(&[(variable, "key")]).unwrap();
        assert!(provider.base_url.starts_with(&model.origin()), "{variable}");
        assert!(model.id().ends_with(provider.default_model.unwrap()));
        assert!(model.cost(&Usage { output: 1, ..Usage::default() }) > 0.0, "{variable}");
        assert!(model.context_window() > Some(100_000));
    }
}

#[test]
fn a_provider_with_no_usual_model_gets_code_only_when_it_is_named() {
    for (variable, name, origin) in [
        ("OPENCODE_API_KEY", "opencode/glm-5.3", "https://opencode.ai"),
        ("GROQ_API_KEY", "groq/openai/gpt-oss-120b", "https://api.groq.com"),
        ("CEREBRAS_API_KEY", "cerebras/gpt-oss-120b", "https://api.cerebras.ai"),
        ("XAI_API_KEY", "xai/grok-4.7", "https://api.x.ai"),
    ] {
        assert_says(default_model(&[(variable, "key")]).err().unwrap(), &[variable, "/NAME"]);
        let model = default_model(&[(variable, "key"), ("AGENT_MODEL", name)]).unwrap();
        assert_eq!((model.id(), &*model.origin()), (name, origin));
        assert!(model.cost(&Usage { output: 1, ..Usage::default() }) > 0.0, "{name}");
    }
}

#[test]
fn what_is_missing_is_named() {
    assert_eq!(default_model(&[]).err(), Some(LlmError::NoModel));
    for (vars, words) in [
        (&[("AGENT_MODEL", "openai/gpt-4o"), ("ZAI_API_KEY", "key")][..], "set OPENAI_API_KEY"),
        (&[("AGENT_API_KEY", "key")], "set AGENT_MODEL"),
        (&[("AGENT_MODEL", "mimo/m"), ("AGENT_API_KEY", "key")], "AGENT_PROVIDER_BASE_URL"),
        (&[("AGENT_MODEL", "ollama")], "ollama/NAME"),
        (&[("AGENT_MODEL", "sonnet")], "provider/model"),
        (&[("AGENT_MODEL", "a/b"), ("AGENT_PROVIDER_BASE_URL", "localhost:80")], "not a URL"),
        (&[("AGENT_PROVIDER_BASE_URL", "http://127.0.0.1:1")], "set AGENT_MODEL"),
    ] {
        assert_says(default_model(vars).err().unwrap(), &[words]);
    }
}

#[test]
fn variables_select_the_path_the_model_and_the_key() {
    const URL: (&str, &str) = ("AGENT_PROVIDER_BASE_URL", "URL");
    const CHAT: &str = "/v1/chat/completions";
    for (vars, expected) in [
        (
            &[("AGENT_MODEL", "Mine/org/m"), URL, ("AGENT_API_KEY", "k")][..],
            (CHAT, "org/m", Some("k")),
        ),
        (&[("AGENT_MODEL", "gpt-oss"), URL], (CHAT, "gpt-oss", None)),
        (&[("AGENT_MODEL", "a/m"), ("AGENT_PROVIDER_ID", "b"), URL], (CHAT, "m", None)),
        (&[("AGENT_MODEL", "openai/m"), URL, ("OPENAI_API_KEY", "k")], (CHAT, "m", None)),
        (&[("AGENT_MODEL", "a/m"), (URL.0, "URL/chat/completions/")], (CHAT, "m", None)),
        (&[("AGENT_MODEL", "ollama/m:7b"), ("OLLAMA_HOST", "HOST")], (CHAT, "m:7b", None)),
        (
            &[
                ("DEFAULT_LLM_MODEL", "org/m"),
                ("DEFAULT_LLM_BASE_URL", "URL"),
                ("DEFAULT_LLM_API_KEY", "k"),
            ],
            (CHAT, "org/m", Some("k")),
        ),
        (
            &[("OPENAI_API_KEY", "k"), ("OPENAI_BASE_URL", "URL")],
            ("/v1/responses", "gpt-6.2-sol", Some("k")),
        ),
        (
            &[("OPENAI_API_KEY", "k"), ("OPENAI_BASE_URL", "URL"), ("REVDECK_MODEL", "gpt-4o")],
            ("/v1/responses", "gpt-4o", Some("k")),
        ),
        (
            &[("ANTHROPIC_API_KEY", " k\n"), ("ANTHROPIC_BASE_URL", "http://HOST")],
            ("/v1/messages", "claude-sonnet-5-6", Some("k")),
        ),
    ] {
        let request = request(vars);
        let model = request.body["model"].as_str().unwrap();
        assert_eq!((request.path.as_str(), model, request.key()), expected, "{vars:?}");
    }
}

#[test]
fn variables_describe_a_custom_model() {
    let vars = [
        ("AGENT_MODEL", "mine/m"),
        ("AGENT_PROVIDER_BASE_URL", "http://127.0.0.1:1"),
        ("AGENT_MODEL_CONTEXT_WINDOW", "256000"),
        ("AGENT_MODEL_MAX_TOKENS", "16384"),
        ("AGENT_MODEL_REASONING", "TRUE"),
        ("AGENT_PROVIDER_BASE_URL", "URL"),
    ];
    assert_eq!(default_model(&vars[..3]).unwrap().context_window(), Some(256_000));
    let body = request(&vars).body;
    assert_eq!((&body["max_tokens"], &body["reasoning_effort"]), (&json!(16384), &json!("medium")));
}

#[test]
fn a_key_is_a_variable_a_literal_or_a_command_that_runs_once() {
    let server = ModelServer::with(|_| Answer::new());
    let repo = repo_with_vars(&[("MY_KEY", "from-variable")]);
    let use_key = |key: &str| {
        let provider = json!({ "baseUrl": server.url, "apiKey": key, "models": [{ "id": "m" }] });
        repo.write_user_file(
            "config.yaml",
            json!({ "providers": { "mine": provider } }).to_string(),
        );
        let models = Models::new(&load(&repo));
        converse(&models.default_model()?, &question()).0?;
        converse(&models.resolve("mine/other")?, &question()).0?;
        Ok::<_, LlmError>(server.requests().last().unwrap().key().unwrap().to_owned())
    };
    for key in ["MY_KEY", "$MY_KEY", "${MY_KEY}"] {
        assert_eq!(use_key(key).unwrap(), "from-variable");
    }
    assert_eq!(use_key("EMPTY").unwrap(), "EMPTY");
    assert_eq!(use_key("!echo . >> runs; echo key; echo note").unwrap(), "key");
    assert_eq!(repo.read("../home/runs"), ".\n");
    assert_says(use_key("UNSET_KEY").unwrap_err(), &["set UNSET_KEY"]);
    assert_says(use_key("!true").unwrap_err(), &["printed nothing"]);
    assert_says(use_key("two\nlines").unwrap_err(), &["line break"]);
    let failed = use_key("!echo private; echo private >&2; exit 7").unwrap_err().to_string();
    assert!(failed.contains("exit status: 7") && !failed.contains("private"), "{failed}");
}

#[test]
fn prices_follow_the_catalogue_its_tiers_and_the_settings() {
    let repo = repo_with_vars(&[("ANTHROPIC_API_KEY", "key")]);
    let settings = "providers: {gate: {baseUrl: 'http://127.0.0.1:1'}}\n\
                    pricing: {models: {gate/own: {input: 3, output: 5}}}";
    repo.write_user_file("config.yaml", settings);
    let models = Models::new(&load(&repo));
    let cents = |name, input| {
        let usage =
            Usage { input, output: 10_000, cache_read: 50_000, cache_write: 20_000, cost: 0.0 };
        (models.resolve(name).unwrap().cost(&usage) * 1e4).round() / 100.0
    };
    assert_eq!(cents("claude-sonnet-5-6", 10_000), 2.0 + 10.0 + 0.5 + 5.0);
    assert_eq!(cents("gate/claude-sonnet-5.6", 10_000), 17.5);
    assert_eq!(
        [30_000, 30_001].map(|input| cents("anthropic/claude-haiku-5-5", input)),
        [1.1, 5.5]
    );
    assert_eq!(cents("anthropic/claude-sonnet-4-5-20250929", 0), 15.0 + 1.5 + 7.5);
    assert_eq!(cents("gate/own", 0), 5.0 + 15.0 + 6.0);
    assert_eq!(cents("ollama/deepseek-flash", 0) + cents("gate/gpt-oss-20b", 0), 0.0);
}

#[test]
fn an_effort_becomes_what_each_model_takes() {
    use Effort::*;
    for (model, effort, pointer, expected) in [
        ("anthropic/claude-sonnet-5-6", High, "/thinking/type", json!("adaptive")),
        ("anthropic/claude-sonnet-5-6", Off, "/output_config/effort", json!("low")),
        ("anthropic/claude-next", Xhigh, "/output_config/effort", json!("xhigh")),
        ("anthropic/claude-haiku-4-5", Medium, "/thinking/budget_tokens", json!(8192)),
        ("anthropic/claude-haiku-4-5", Off, "/thinking/type", json!("disabled")),
        ("openai/gpt-6-luna", Off, "/reasoning/effort", json!("none")),
        ("openai/gpt-5.1", Xhigh, "/reasoning/effort", json!("high")),
        ("openai/gpt-4o", High, "/reasoning", Value::Null),
        ("deepseek/deepseek-flash", Medium, "/reasoning_effort", json!("high")),
        ("deepseek/deepseek-flash", Off, "/thinking/type", json!("disabled")),
        ("zai/glm-5.4", Low, "/thinking/clear_thinking", json!(false)),
        ("google/gemini-4-hydrogen", Minimal, "/reasoning_effort", json!("low")),
        ("openrouter/anthropic/claude-sonnet-5.6", High, "/reasoning/effort", json!("high")),
    ] {
        let sent = body(model, Some(effort)).pointer(pointer).cloned().unwrap_or_default();
        assert_eq!(sent, expected, "{model} at {effort:?}");
    }
}

#[test]
fn a_plain_request_forces_nothing_and_has_its_providers_quirks() {
    for provider in BUILT_IN.iter().filter(|provider| provider.default_model.is_some()) {
        let body = body(provider.name, None);
        for field in ["temperature", "tool_choice", "thinking", "reasoning", "reasoning_effort"] {
            assert_eq!(body.get(field), None, "{}", provider.name);
        }
    }
    assert_eq!(body("anthropic", None)["tools"][0]["eager_input_streaming"], true);
    assert_eq!(body("zai", None)["tool_stream"], true);
    assert_eq!(body("openrouter", None).to_string().matches("cache_control").count(), 2);
}

#[test]
fn a_provider_with_a_key_comes_before_one_with_only_an_address() {
    let address = ("ANTHROPIC_BASE_URL", "http://127.0.0.1:9");
    assert_says(default_model(&[address, ("DEEPSEEK_API_KEY", "k")]).unwrap().id(), &["deepseek/"]);
    assert_says(default_model(&[address]).unwrap().id(), &["anthropic/"]);
}
