//! Which layer wins, and what each variable stands for.

use revdeck::{
    config::{Api, Ui},
    model::Effort,
};
use serde_json::{json, to_value};

use super::{PROJECT_FILE, assert_says, load, project, repo_with_vars, try_load};
use crate::support::TestRepo;

#[test]
fn each_layer_beats_the_one_before() {
    let mut repo = TestRepo::new();
    let model = |repo: &TestRepo| load(repo).settings.agents.default.model;
    assert_eq!(model(&repo), None);
    repo.write_user_file("config.yaml", "agents: {default: {model: a/user}}");
    assert_eq!(model(&repo).unwrap(), "a/user");
    repo.write(PROJECT_FILE, "agents: {default: {model: a/project}}");
    assert_eq!(model(&repo).unwrap(), "a/project");
    repo.write(".env", "AGENT_MODEL=a/dotenv");
    assert_eq!(model(&repo).unwrap(), "a/dotenv");
    // Under a name that would lose to AGENT_MODEL in the same layer.
    repo.set_var("REVIEW_DEFAULT_MODEL", "a/environment");
    assert_eq!(model(&repo).unwrap(), "a/environment");
}

#[test]
fn sections_merge_key_by_key_and_lists_are_replaced() {
    let repo = project("agents: {default: {skills: [sql]}}\nreview:\nlimits: {maxTurns: 3}");
    let user = "agents: {default: {model: a/b, skills: [css]}}\nreview: {profile: mine}";
    repo.write_user_file("config.yaml", user);
    let settings = load(&repo).settings;
    assert_eq!(settings.agents.default.model.unwrap(), "a/b");
    assert_eq!(settings.agents.default.skills, ["sql"]);
    assert_eq!(settings.review.profile.unwrap(), "mine");
    assert_eq!((settings.limits.max_turns, settings.limits.concurrency), (3, 8));
}

#[test]
fn variables_set_their_settings() {
    for (name, value, pointer, expected) in [
        ("DRS_DEFAULT_MODEL", "a/b", "/agents/default/model", json!("a/b")),
        ("DEFAULT_LLM_MODEL", "gpt-4o", "/agents/default/model", json!("openai/gpt-4o")),
        ("FALLBACK_LLM_MODEL", "a/c", "/agents/default/fallbackModels", json!(["a/c"])),
        ("REVIEW_THINKING_LEVEL", "HIGH", "/agents/default/thinkingLevel", json!("high")),
        ("REVIEW_AGENTS", "review/a, review/b,", "/review/agents", json!(["review/a", "review/b"])),
        ("REVIEW_PROFILE", "team.yaml", "/review/profile", json!("team.yaml")),
        ("REVIEW_UNIFIED_MODEL", "a/u", "/review/unified/model", json!("a/u")),
        ("DESCRIBE_MODEL", "a/d", "/describe/model", json!("a/d")),
        ("FILE_BATCH_SIZE", "20", "/limits/concurrency", json!(20)),
        ("OVERALL_TIMEOUT_S", "1500", "/limits/timeoutSeconds", json!(1500)),
        ("REVDECK_MAX_COST", "0.5", "/limits/maxCost", json!(0.5)),
        ("REVDECK_MAX_TURNS", "40", "/limits/maxTurns", json!(40)),
        ("REVDECK_MAX_TOKENS", "9000", "/limits/maxTokens", json!(9000)),
        ("DRS_RUNTIME_OPERATION_TIMEOUT_MS", "7", "/runtime/operationTimeoutMs", json!(7)),
        ("DRS_RUNTIME_STREAM_TIMEOUT_MS", "8", "/runtime/streamTimeoutMs", json!(8)),
        ("GITLAB_URL", "http://127.0.0.1:1", "/gitlab/url", json!("http://127.0.0.1:1")),
    ] {
        let settings = to_value(load(&repo_with_vars(&[(name, value)])).settings).unwrap();
        assert_eq!(settings.pointer(pointer), Some(&expected), "{name}");
    }
}

#[test]
fn a_bad_variable_is_named_with_what_it_takes() {
    for (name, value, wanted) in [
        ("FILE_BATCH_SIZE", "0", "1 or more"),
        ("REVDECK_MAX_COST", "NaN", "a number"),
        ("REVIEW_THINKING_LEVEL", "lots", "off, minimal"),
        ("AGENT_PROVIDER_API", "grpc", "anthropic-messages"),
        ("AGENT_MODEL_CONTEXT_WINDOW", "256k", "whole number"),
        ("AGENT_MODEL_REASONING", "maybe", "true or false"),
    ] {
        let repo = repo_with_vars(&[("AGENT_MODEL", "a/b"), (name, value)]);
        assert_says(try_load(&repo).err().unwrap(), &[name, wanted]);
    }
}

const DRS_SETTINGS: &str = r#"
agents:
  default: {model: proxy/small, skills: [], thinkingLevel: low}
  namespaces: {task: {model: proxy/large}}
  paths: {skills: tools/skills}
  overrides:
    task/notes: {run: {promptFile: notes.md, json: true}}
review:
  agents: [review/unified-reviewer, {name: review/api, model: proxy/large}]
  ignorePatterns: ["*.snap"]
  describe: {enabled: true}
  cursorFixLinks: {enabled: false, workspace: shop}
describe: {model: proxy/small}
workflow: {default: local-review}
contextCompression: {enabled: true, thresholdPercent: 0.2, tokenEstimateDivisor: 3}
pricing: {models: {proxy/small: {input: 0.0, output: 0.0, cacheRead: 0.0, cacheWrite: 0.0}}}
pi:
  runtime: {operationTimeoutMs: 1000, streamTimeoutMs: 2000, streamPollIntervalMs: 50}
  retry: {provider: {timeoutMs: 500, maxRetries: 1, maxRetryDelayMs: 100}}
  provider:
    proxy:
      baseUrl: http://127.0.0.1:1/v1
      api: anthropic-messages
      apiKey: PROXY_KEY
      compat: {supportsStore: false}
      models:
        - {id: small, name: Small, contextWindow: 9000, maxTokens: 900, cost: {input: 1, output: 2},
           compat: {supportsUsageInStreaming: false, maxTokensField: max_tokens}}
"#;

#[test]
fn a_drs_project_works_as_it_is() {
    let repo = TestRepo::with(&[
        (".drs/drs.config.yaml", DRS_SETTINGS),
        (".gitlab-review.yml", "review: {includePatterns: [src/*]}"),
    ]);
    repo.revdeck_ok(&["trust"]);
    let config = load(&repo);
    assert_eq!(config.warnings, [""; 0]);
    let settings = config.settings;
    assert_eq!(settings.agents.default.thinking_level.unwrap().0, Effort::Low);
    assert_eq!(settings.review.agents.len(), 2);
    assert_eq!(settings.review.include_patterns, ["src/*"]);
    assert_eq!(
        (settings.runtime.stream_timeout_ms, settings.retry.provider.max_retries),
        (2000, 1)
    );
    assert_eq!(settings.providers["proxy"].api, Some(Api::AnthropicMessages));

    repo.write(PROJECT_FILE, "review: {includePatterns: [lib/*]}");
    let config = load(&repo);
    assert_eq!(config.warnings, [""; 0]);
    assert_eq!(config.settings.review.include_patterns, ["lib/*"]);
    assert!(config.settings.providers.contains_key("proxy"));
}

#[test]
fn the_look_comes_from_the_user_and_the_environment_alone() {
    let mut repo = project("ui: {wrap: false}");
    assert_eq!(Ui::load(&repo.env()).unwrap(), Ui::default());
    assert_says(&load(&repo).warnings[0], &["`ui`", "your own"]);
    repo.write_user_file(
        "config.yaml",
        "ui:\n  theme: light\n  keymap:\n  split: yes\n  tabWidth: '2'",
    );
    repo.set_var("REVDECK_KEYMAP", "emacs");
    let (theme, keymap) = (Some("light".to_owned()), Some("emacs".to_owned()));
    let expected = Ui { theme, keymap, split: true, tab_width: 2, ..Ui::default() };
    assert_eq!(Ui::load(&repo.env()).unwrap(), expected);
    repo.write_user_file("config.yaml", "limits: {maxTurns: many}\nui:\n  tabWidth: 0");
    assert_says(Ui::load(&repo.env()).unwrap_err(), &["config.yaml:3", "from 1 to 16"]);
}

#[test]
fn a_list_of_models_is_an_order_of_preference() {
    let repo = project(
        "agents:\n  default: {model: [a/1, b/2], fallbackModels: c/3}\n  \
         overrides: {review/sql: {model: [d/4]}, review/test: {model: []}}",
    );
    let agents = load(&repo).settings.agents;
    assert_eq!(agents.default.model.unwrap(), "a/1");
    assert_eq!(agents.default.fallback_models, ["b/2", "c/3"]);
    let models = agents.overrides.values().map(|agent| agent.model.as_deref());
    assert_eq!(Vec::from_iter(models), [Some("d/4"), None]);
}

#[test]
fn a_key_in_a_header_is_masked_and_an_ordinary_header_is_not() {
    let repo = TestRepo::new();
    let settings = "providers: {p: {headers: {Api-Key: written-here, X-Team: payments}}}";
    repo.write_user_file("config.yaml", settings);
    assert_eq!(load(&repo).secret_values(), ["written-here"]);
}
