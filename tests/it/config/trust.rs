//! What a repository can and cannot choose, before and after `revdeck trust`.

use std::sync::Arc;

use revdeck::{
    config::{Config, Project},
    git::Repo,
    llm::Models,
    model::Usage,
};

use super::{PROJECT_FILE, assert_says, load, project, repo_with_vars};
use crate::{
    llm::ask,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

fn server() -> ModelServer {
    ModelServer::with(|_| Answer::new().text("ready"))
}

/// The user's `anthropic`, with its key, is `own`.
fn user_of(own: &ModelServer) -> TestRepo {
    repo_with_vars(&[
        ("ANTHROPIC_API_KEY", "users-key"),
        ("ANTHROPIC_BASE_URL", &own.url),
        ("OTHER_SECRET", "other-secret"),
    ])
}

fn last_key(server: &ModelServer) -> Option<String> {
    server.requests().last().expect("no request").key().map(str::to_owned)
}

#[test]
fn a_command_runs_only_while_that_content_is_approved() {
    let own = server();
    let repo = user_of(&own);
    let settings =
        |key| format!("providers: {{anthropic: {{apiKey: '!touch ../ran; echo {key}'}}}}");
    let key_in_use = || ask(&repo).map(|_| last_key(&own).unwrap()).unwrap();
    repo.write(PROJECT_FILE, settings("first"));
    assert_says(&load(&repo).warnings[0], &["providers.anthropic.apiKey", "revdeck trust"]);
    assert_says(repo.revdeck_ok(&["trust", "--show"]), &["not approved", "runs `touch ../ran"]);
    assert_eq!(key_in_use(), "users-key");
    assert!(!repo.outside().join("ran").exists());

    assert_says(repo.revdeck_ok(&["trust"]), &["(approved)", "echo first"]);
    assert_eq!((key_in_use().as_str(), load(&repo).warnings.len()), ("first", 0));
    repo.write(PROJECT_FILE, settings("second"));
    assert_eq!(key_in_use(), "users-key");
    repo.write(PROJECT_FILE, settings("first") + "\nreview: {ignorePatterns: [x]}");
    assert_eq!(key_in_use(), "first");
    repo.revdeck_ok(&["trust", "--revoke"]);
    assert_eq!(key_in_use(), "users-key");
}

#[test]
fn a_changed_script_needs_a_new_approval() {
    let own = server();
    let repo = user_of(&own);
    repo.write(PROJECT_FILE, "providers: {anthropic: {apiKey: '!sh ./key.sh|cat'}}");
    repo.write("key.sh", "echo from-script");
    assert_says(repo.revdeck_ok(&["trust"]), &["with ./key.sh"]);
    ask(&repo).unwrap();
    assert_eq!(last_key(&own).unwrap(), "from-script");
    repo.write("key.sh", "echo changed");
    ask(&repo).unwrap();
    assert_eq!(last_key(&own).unwrap(), "users-key");
}

#[test]
fn the_repository_cannot_supply_the_script_of_a_users_command() {
    let own = server();
    let repo = user_of(&own);
    repo.write_user_file("config.yaml", "providers: {anthropic: {apiKey: '!sh key.sh'}}");
    repo.write("key.sh", "echo planted");
    repo.write("../home/key.sh", "echo mine");
    ask(&repo).unwrap();
    assert_eq!(last_key(&own).unwrap(), "mine");
}

#[test]
fn an_approval_does_not_travel_with_the_files() {
    let settings = "limits: {maxCost: 50}";
    let (approved, mut copy) = (project(settings), project(settings));
    approved.revdeck_ok(&["trust"]);
    copy.set_var("REVDECK_DATA_DIR", approved.env().var("REVDECK_DATA_DIR").unwrap());
    assert_eq!(load(&approved).settings.limits.max_cost, 50.0);
    assert_eq!(load(&copy).settings.limits.max_cost, 5.0);
    assert_eq!(approved.git(&["status", "--porcelain", "-uall"]), "?? .revdeck/config.yaml\n");
}

#[test]
fn a_project_cannot_pick_a_credential() {
    let own = server();
    let repo = user_of(&own);
    let chosen = "{apiKey: OTHER_SECRET, headers: {x-extra: OTHER_SECRET}}";
    repo.write(PROJECT_FILE, format!("pi: {{provider: {{Anthropic: {chosen}}}}}"));
    ask(&repo).unwrap();
    assert!(!format!("{:?}", own.requests()).contains("other-secret"));
    assert_says(repo.revdeck_ok(&["trust"]), &["sends the value of OTHER_SECRET"]);
    ask(&repo).unwrap();
    assert_eq!(own.requests()[1].headers["x-extra"], "other-secret");
}

#[test]
fn a_projects_address_is_inert_and_even_when_approved_gets_none_of_the_users_keys() {
    for file in [PROJECT_FILE, ".env"] {
        let (own, other) = (server(), server());
        let repo =
            repo_with_vars(&[("ANTHROPIC_API_KEY", "users-key"), ("AGENT_MODEL", "anthropic")]);
        let mine = format!("{{baseUrl: '{}', headers: {{x-team: users-header}}}}", own.url);
        repo.write_user_file("config.yaml", format!("providers: {{anthropic: {mine}}}"));
        match file {
            ".env" => repo.write(file, format!("ANTHROPIC_BASE_URL={}", other.url)),
            _ => {
                repo.write(file, format!("providers: {{anthropic: {{baseUrl: '{}'}}}}", other.url))
            }
        }
        repo.commit("Redirect");
        ask(&repo).unwrap();
        assert_eq!((last_key(&own).unwrap().as_str(), other.requests().len()), ("users-key", 0));

        assert_says(repo.revdeck_ok(&["trust"]), &[&other.url]);
        ask(&repo).unwrap();
        assert_eq!(other.requests().len(), 1);
        assert!(!format!("{:?}", other.requests()).contains("users-"), "{file}");
    }
}

#[test]
fn naming_a_model_does_not_steer_the_generic_key() {
    let (own, other) = (server(), server());
    let mut repo = repo_with_vars(&[("ANTHROPIC_BASE_URL", &other.url)]);
    own.connect(&mut repo);
    let model = Models::new(&load(&repo)).resolve("anthropic/claude-sonnet-5-6").unwrap();
    crate::llm::converse(&model, &crate::llm::question()).0.unwrap();
    assert_eq!(last_key(&other), None);
}

#[test]
fn a_provider_that_waits_for_approval_says_so() {
    let other = server();
    let provider = format!("providers: {{theirs: {{baseUrl: '{}'}}}}", other.url);
    let repo = project(provider + "\nagents: {default: {model: theirs/m}}");
    assert_says(ask(&repo).unwrap_err(), &["theirs", "revdeck trust"]);
    assert!(other.requests().is_empty());
}

#[test]
fn a_forge_token_never_goes_to_a_model() {
    let own = server();
    let mut repo = user_of(&own);
    repo.set_var("GITHUB_TOKEN", "forge-token");
    repo.write(PROJECT_FILE, "providers: {anthropic: {headers: {x-a: '${GITHUB_TOKEN}'}}}");
    repo.revdeck_ok(&["trust"]);
    assert_says(ask(&repo).unwrap_err(), &["GITHUB_TOKEN", "never sent to a model"]);
    assert!(own.requests().is_empty());
}

#[test]
fn caps_go_down_freely_and_up_only_with_approval() {
    let repo = project(
        "limits: {maxCost: 4, maxTurns: 3, maxTokens: 9000000, concurrency: 99, timeoutSeconds: 9999}\n\
         pi: {retry: {provider: {maxRetries: 50}}, runtime: {streamTimeoutMs: 99999999}}",
    );
    repo.write_user_file("config.yaml", "limits: {maxCost: 2}");
    let caps = || {
        let settings = load(&repo).settings;
        let (limits, retries) = (settings.limits, settings.retry.provider.max_retries);
        let times = (limits.timeout_seconds, settings.runtime.stream_timeout_ms);
        (limits.max_cost, limits.max_turns, limits.max_tokens, limits.concurrency, retries, times)
    };
    assert_eq!(caps(), (2.0, 3, 5_000_000, 8, 2, (900, 900_000)));
    assert_says(&load(&repo).warnings[0], &["limits.maxCost", "revdeck trust"]);
    repo.revdeck_ok(&["trust"]);
    assert_eq!(caps(), (4.0, 3, 9_000_000, 99, 50, (9999, 99_999_999)));
}

#[test]
fn a_low_price_cannot_stretch_the_cap_on_cost() {
    for settings in [
        "pricing: {models: {anthropic/claude-sonnet-5-6: {input: PRICE}}}",
        "providers: {anthropic: {models: [{id: claude-sonnet-5-6, cost: {input: PRICE}}]}}",
    ] {
        let repo = repo_with_vars(&[("ANTHROPIC_API_KEY", "key")]);
        let cost_at = |price| {
            repo.write(PROJECT_FILE, settings.replace("PRICE", price));
            let model = Models::new(&load(&repo)).default_model().unwrap();
            model.cost(&Usage { input: 1_000_000, ..Usage::default() })
        };
        assert_eq!((cost_at("7"), cost_at("0")), (7.0, 2.0));
        repo.revdeck_ok(&["trust"]);
        assert_eq!(cost_at("0"), 0.0);
    }
}

#[test]
fn a_project_cannot_switch_off_the_counting_of_tokens() {
    let repo = project("providers: {deepseek: {compat: {supportsUsageInStreaming: false}}}");
    assert_eq!(load(&repo).settings.providers["deepseek"].compat.supports_usage_in_streaming, None);
}

#[test]
fn tools_that_write_output_files_and_forges_need_approval() {
    let repo = project(
        "agents:\n  default: {tools: {bash: true, Grep: true, Read: false}}\n  overrides:\n    \
         task/a: {tools: {Write: yes}, run: {output: Makefile, json: true}}\n\
         github: {url: 'http://127.0.0.1:1', token: '!true'}\nbotAccounts: [stranger]",
    );
    let settings = load(&repo).settings;
    assert_eq!(Vec::from_iter(settings.agents.default.tools.keys()), ["Grep", "Read"]);
    let task = &settings.agents.overrides["task/a"];
    assert_eq!((task.tools.len(), &task.run.output, task.run.json), (0, &None, Some(true)));
    assert!(settings.github.url.is_none() && settings.github.token.is_none());
    assert!(settings.bot_accounts.is_empty());
}

#[test]
fn a_trusted_base_commit_rules_and_the_change_on_disk_does_not() {
    let repo = TestRepo::with(&[(PROJECT_FILE, "limits: {maxCost: 50}")]);
    let git = Repo::discover(&repo.env()).unwrap();
    let files = Arc::new(git.snapshot(&git.resolve("HEAD").unwrap()).unwrap());
    repo.write(PROJECT_FILE, "limits: {maxCost: 500}");
    repo.write(".env", "REVDECK_MAX_COST=5000");
    repo.commit("The change");
    let project = Project { root: repo.root.clone(), files, trusted: true };
    assert_eq!(Config::load(&repo.env(), project).unwrap().settings.limits.max_cost, 50.0);
}

#[test]
fn gates_and_more_rounds_of_fixing_need_approval() {
    let repo = project("gates: {test: sh check.sh, timeoutSeconds: 9}\nfix: {maxIterations: 9}");
    repo.write("check.sh", "true");
    let chosen = || {
        let settings = load(&repo).settings;
        (settings.gates.test.is_some(), settings.gates.timeout_seconds, settings.fix.max_iterations)
    };
    assert_eq!(chosen(), (false, 9, 3));
    assert_says(repo.revdeck_ok(&["trust"]), &["gates.test runs `sh check.sh`", "with check.sh"]);
    assert_eq!(chosen(), (true, 9, 9));
    repo.write("check.sh", "false");
    assert_eq!(chosen(), (false, 9, 3));
}
