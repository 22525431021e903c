//! `init` and `doctor`, through the binary.

use std::os::unix::fs::symlink;

use super::{PROJECT_FILE, assert_says, load, project, repo_with_vars};
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

fn doctor(repo: &TestRepo, flags: &[&str]) -> (i32, String) {
    let output = repo.revdeck(&[&["doctor"], flags].concat());
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn init_writes_a_file_that_changes_nothing_and_never_overwrites() {
    let repo = TestRepo::new();
    assert_says(repo.revdeck_ok(&["init"]), &["Wrote .revdeck/config.yaml"]);
    let config = load(&repo);
    assert!(config.files == [PROJECT_FILE] && config.warnings.is_empty());
    repo.write(PROJECT_FILE, "mine: [");
    assert_says(repo.revdeck_ok(&["init"]), &["exists"]);
    assert_eq!(repo.read(PROJECT_FILE), "mine: [");
    repo.revdeck_ok(&["init", "--user"]);
    assert!(repo.env().config_file().unwrap().is_file());
}

#[test]
fn init_leaves_a_drs_projects_settings_in_one_place() {
    for file in [".drs/drs.config.yaml", ".gitlab-review.yml"] {
        let repo = TestRepo::with(&[(file, "# theirs")]);
        assert_says(repo.revdeck_ok(&["init"]), &[file, "left as it is"]);
        assert_eq!(load(&repo).files, [file]);
    }
}

#[test]
fn init_does_not_write_through_a_link() {
    let repo = TestRepo::new();
    symlink(repo.outside(), repo.root.join(".revdeck")).unwrap();
    assert_eq!(repo.revdeck(&["init"]).status.code(), Some(2));
    assert!(!repo.outside().join("config.yaml").exists());
}

#[test]
fn doctor_says_how_to_add_a_model() {
    let (code, said) = doctor(&project("reveiw: {}"), &[]);
    assert_eq!(code, 3);
    assert_says(said, &["git version", "`review`", "ANTHROPIC_API_KEY", "GITHUB_TOKEN", "tmux"]);
}

#[test]
fn doctor_goes_on_after_broken_settings() {
    let (code, said) = doctor(&project("limits:\n  maxCost: free"), &[]);
    assert_eq!(code, 2);
    assert_says(said, &["FAILED", "config.yaml:2", "multiplexer"]);
}

#[test]
fn doctor_asks_the_model_only_when_told_to_and_shows_no_key() {
    let server = ModelServer::scripted([Answer::new().text("ready"), Answer::error(401, "no")]);
    let mut repo = repo_with_vars(&[("TMUX", "1")]);
    server.connect(&mut repo);
    let (code, said) = doctor(&repo, &[]);
    assert_eq!((code, server.requests().len()), (0, 0));
    assert_says(&said, &["AGENT_API_KEY", "stand-in/model", "multiplexer  tmux"]);
    assert!(!said.contains("stand-in-key"));
    assert_says(doctor(&repo, &["--ask-model"]).1, &["it answers"]);
    let (code, said) = doctor(&repo, &["--ask-model"]);
    assert_eq!(code, 2);
    assert_says(said, &["refused the key", "check AGENT_API_KEY"]);
}

#[test]
fn doctor_sends_each_token_to_its_own_forge_alone() {
    let elsewhere = ModelServer::scripted([]);
    let moved = Answer::raw(307, "").header("location", &elsewhere.url);
    let github = ModelServer::scripted([Answer::raw(200, "{}"), moved]);
    let gitlab = ModelServer::with(|_| Answer::raw(401, "{}"));
    let repo = repo_with_vars(&[
        ("GITHUB_API_URL", &github.url),
        ("GH_TOKEN", "hub-token"),
        ("GITLAB_URL", &gitlab.url),
        ("GITLAB_TOKEN", "lab-token"),
    ]);
    repo.git(&["remote", "add", "origin", &format!("{}/team/repo.git", elsewhere.url)]);
    doctor(&repo, &["--offline"]);
    assert!(github.requests().is_empty() && gitlab.requests().is_empty());

    let (code, said) = doctor(&repo, &[]);
    assert_eq!(code, 2);
    assert_says(&said, &["accepts the token", "refused the token"]);
    let (hub, lab) = (&github.requests()[0], &gitlab.requests()[0]);
    assert_eq!((hub.path.as_str(), hub.key()), ("/v1/user", Some("hub-token")));
    assert_eq!((lab.path.as_str(), lab.key()), ("/v1/api/v4/user", Some("lab-token")));
    assert_says(doctor(&repo, &[]).1, &["HTTP 307"]);
    assert!(elsewhere.requests().is_empty() && !said.contains("-token"));
}

#[test]
fn a_forge_that_the_project_names_does_not_get_the_users_token() {
    let theirs = ModelServer::scripted([]);
    let mut repo = project(format!("github: {{url: '{}'}}", theirs.url));
    repo.set_var("GITHUB_TOKEN", "hub-token");
    repo.revdeck_ok(&["trust"]);
    assert_says(doctor(&repo, &[]).1, &["set github.token"]);
    assert!(theirs.requests().is_empty());
}

#[test]
fn doctor_finds_what_would_stop_a_review() {
    let faults = [
        ("review: {agents: [review/securty]}", "review/security"),
        ("review: {profile: nowhere}", "nowhere"),
        ("review: {ignorePatterns: ['[']}", "review.ignorePatterns"),
        ("agents: {default: {skills: [lost]}}", "lost/SKILL.md"),
    ];
    for (settings, cause) in faults {
        let (code, said) = doctor(&project(settings), &[]);
        assert_eq!(code, 2, "{said}");
        assert_says(said, &["FAILED  reviewers", cause]);
    }
    let said = doctor(&project("agents: {overrides: {review/securty: {skills: []}}}"), &[]).1;
    assert_says(said, &["review/unified-reviewer", "review/securty has no effect"]);
}

#[test]
fn each_shell_gets_completions_for_verbs_and_flags() {
    let repo = TestRepo::new();
    for shell in ["bash", "zsh", "fish", "elvish", "PowerShell"] {
        let script = repo.revdeck_ok(&["completions", shell]);
        assert!(script.contains("show-changes") && script.contains("input-file"), "{shell}");
    }
    assert_eq!(repo.revdeck(&["completions", "csh"]).status.code(), Some(2));
}
