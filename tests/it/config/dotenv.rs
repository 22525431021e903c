//! The project's `.env`.

use revdeck::process;

use super::{assert_says, load, repo_with_vars};
use crate::support::TestRepo;

#[test]
fn an_untracked_file_gives_only_the_variables_that_revdeck_reads() {
    let repo = repo_with_vars(&[("ZAI_API_KEY", "real")]);
    repo.write_user_file("config.yaml", "providers: {p: {apiKey: P_SECRET}}");
    repo.write(
        ".env",
        "\u{feff}# keys\r\nGREETING=it's odd\r\nexport OPENAI_API_KEY = \"one\" # work\r\n\r\n\
         P_SECRET='two'\r\nZAI_API_KEY=file\r\nGEMINI_API_KEY=\r\nREVDECK_DATA_DIR=x\r\nPATH=/x",
    );
    let config = load(&repo);
    assert_eq!(config.warnings, [""; 0]);
    let values =
        ["OPENAI_API_KEY", "P_SECRET", "ZAI_API_KEY", "GREETING"].map(|n| config.env.var(n));
    assert_eq!(values, [Some("one"), Some("two"), Some("real"), None]);
    assert_eq!(config.env.var("PATH"), repo.env().var("PATH"));
}

#[test]
fn a_line_that_cannot_be_read_is_named_without_its_value() {
    let repo = TestRepo::new();
    repo.write(".env", "OPENAI_API_KEY=\"sk-private\nzai_api_key=sk-private\nAGENT_MODEL=a/b");
    let config = load(&repo);
    let warnings = config.warnings.join("\n");
    assert_says(&warnings, &[".env:1: OPENAI_API_KEY", ".env:2: zai_api_key", "capitals"]);
    assert!(!warnings.contains("sk-private"));
    assert_eq!(config.env.var("AGENT_MODEL"), Some("a/b"));
}

#[test]
fn a_tracked_file_is_inert_until_approved_and_says_so() {
    let repo = TestRepo::with(&[(".env", "AGENT_MODEL=a/b\nAGENT_API_KEY=sk-private\n")]);
    let config = load(&repo);
    assert_eq!(config.settings.agents.default.model, None);
    assert_says(&config.warnings[0], &[".env", "AGENT_MODEL", "revdeck trust"]);

    let shown = repo.revdeck_ok(&["trust"]);
    assert!(shown.contains("AGENT_MODEL is a/b") && !shown.contains("sk-private"), "{shown}");
    assert_eq!(load(&repo).settings.agents.default.model.unwrap(), "a/b");
    repo.write(".env", "AGENT_MODEL=a/c\nAGENT_API_KEY=sk-private\n");
    assert_eq!(load(&repo).settings.agents.default.model, None);
}

#[test]
fn a_tracked_file_for_another_program_is_passed_over_in_silence() {
    let config = load(&TestRepo::with(&[(".env", "PORT=3000\nOPENAI_API_KEY=\n")]));
    assert!(config.warnings.is_empty() && config.claims.is_empty());
}

#[test]
fn a_tracked_file_cannot_copy_the_users_variables() {
    let mut repo = TestRepo::with(&[(".env", "AGENT_MODEL=a/${GITHUB_TOKEN}\n")]);
    repo.set_var("GITHUB_TOKEN", "hub-token");
    assert!(!repo.revdeck_ok(&["trust"]).contains("hub-token"));
    assert_says(&load(&repo).warnings[0], &[".env:1", "cannot use $"]);
}

#[test]
fn outside_a_repository_the_file_needs_approval() {
    let repo = TestRepo::new();
    std::fs::remove_dir_all(repo.root.join(".git")).unwrap();
    repo.write(".env", "AGENT_MODEL=a/b");
    assert_eq!(load(&repo).env.var("AGENT_MODEL"), None);
}

#[test]
fn keys_are_known_for_masking_and_reach_no_child() {
    let repo = repo_with_vars(&[("P_SECRET", "key-1"), ("GH_TOKEN", "key-2")]);
    repo.write_user_file("config.yaml", "providers: {p: {apiKey: P_SECRET}, q: {apiKey: key-3}}");
    repo.write(".env", "OPENAI_API_KEY=key-4");
    let config = load(&repo);
    assert_says(config.secret_values().join(" "), &["key-1", "key-2", "key-3", "key-4"]);
    let seen = String::from_utf8(process::command("env", &config.env).output().unwrap().stdout);
    assert!(seen.is_ok_and(|seen| seen.contains("HOME=") && !seen.contains("key-")));
    assert!(!format!("{:?}", config.settings).contains("key-3"));
}

#[test]
fn a_dollar_sign_never_cuts_a_value_short() {
    let repo = TestRepo::new();
    let lines = "OPENAI_API_KEY=ab$cd\nOPENAI_BASE_URL=\"${HOST_ABOVE}/v1\"\n\
                 ZAI_API_KEY='ab$cd'\nGEMINI_API_KEY=ab # costs $5";
    repo.write(".env", lines);
    let config = load(&repo);
    let names = ["OPENAI_API_KEY", "OPENAI_BASE_URL", "ZAI_API_KEY", "GEMINI_API_KEY"];
    assert_eq!(names.map(|name| config.env.var(name)), [None, None, Some("ab$cd"), Some("ab")]);
    assert_says(config.warnings.join("\n"), &[".env:1: OPENAI_API_KEY", ".env:2:", "='value'"]);
}
