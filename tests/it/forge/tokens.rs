//! Which token goes to which server. Connecting sends nothing, so no host here is contacted.

use base64::{Engine, prelude::BASE64_STANDARD};
use revdeck::model::PullName;
use secrecy::ExposeSecret;

use super::{addresses::with_programs, *};
use crate::support::TestRepo;

const ALL: [(&str, &str); 5] = [
    ("GITHUB_TOKEN", "hub"),
    ("GH_ENTERPRISE_TOKEN", "enterprise"),
    ("GITLAB_TOKEN", "lab"),
    ("GITEA_TOKEN", "tea"),
    ("CI_JOB_TOKEN", "job"),
];

/// The token that a client would send for the pull request at `page`, or `-`.
async fn token(repo: &TestRepo, page: &str) -> String {
    let config = load(repo);
    let (hosted, _) = forge::locate(&config, &[], &PullName::Url(page.into())).unwrap();
    let Some(header) = forge::connect(&config, &hosted).await.unwrap().git_source().authorization
    else {
        return "-".into();
    };
    let pair = BASE64_STANDARD.decode(header.expose_secret().trim_start_matches("Basic ")).unwrap();
    String::from_utf8(pair).unwrap().split_once(':').unwrap().1.into()
}

#[tokio::test]
async fn a_variable_serves_only_the_server_that_it_is_for() {
    let pages = [
        "github.com/a/b/pull/1",
        "corp.test/a/b/pull/1",
        "gitlab.com/a/b/-/merge_requests/1",
        "corp.test/a/b/-/merge_requests/1",
        "corp.test/a/b/pulls/1",
    ];
    let cases = [
        (vec![], "hub - lab - -"),
        (vec![("GH_HOST", "corp.test")], "hub enterprise lab enterprise enterprise"),
        (
            vec![("GITHUB_API_URL", "https://corp.test/api/v3")],
            "- enterprise lab enterprise enterprise",
        ),
        (
            vec![("GITHUB_API_URL", "https://corp.test/api/v3"), ("GH_HOST", "b.test")],
            "- hub lab hub hub",
        ),
        (vec![("GITLAB_HOST", "corp.test")], "hub lab - lab lab"),
        (vec![("CI_API_V4_URL", "https://corp.test/api/v4")], "hub lab - lab lab"),
        (vec![("GITEA_URL", "https://corp.test:3000")], "hub - lab - -"),
        (
            vec![("GITHUB_API_URL", "https://corp.test/api/v1"), ("GITEA_TOKEN", "")],
            "- hub lab hub hub",
        ),
    ];
    for (vars, expected) in cases {
        let (repo, mut found) = (repo_with_vars(&[&ALL[..], &vars].concat()), Vec::new());
        for page in pages {
            found.push(token(&repo, page).await);
        }
        assert_eq!(found.join(" "), expected, "{vars:?}");
    }
    let repo = repo_with_vars(&[&ALL[..], &[("GITEA_URL", "https://corp.test")]].concat());
    let strangers = [
        "github.com.other.test",
        "github.com@other.test",
        "github.com:8443",
        "other.ghe.com",
        "codeberg.org",
    ];
    for host in strangers {
        assert_eq!(token(&repo, &format!("http://{host}/a/b/pull/1")).await, "-", "{host}");
    }
}

#[tokio::test]
async fn gh_and_glab_are_asked_last_and_only_about_their_own_hosts() {
    let print =
        "echo \"$1:$4$5$GH_ENTERPRISE_TOKEN\" | { read -r line; echo \"${line#*--host}\"; }";
    let mut repo =
        with_programs(&[("GH_ENTERPRISE_TOKEN", "enterprise")], &[("gh", print), ("glab", print)]);
    repo.write(
        "../home/.config/gh/hosts.yml",
        "github.com:\n  user: mara\ncode.test:\n  user: mara\n",
    );
    repo.write(
        "../home/.config/glab-cli/config.yml",
        "token: global\nhosts:\n  lab.test:\n    user: mara\n",
    );
    assert_eq!(token(&repo, "github.com/a/b/pull/1").await, "auth:github.com");
    assert_eq!(token(&repo, "code.test/a/b/pull/1").await, "auth:code.test");
    assert_eq!(token(&repo, "lab.test/a/b/-/merge_requests/1").await, "lab.test");
    for page in [
        "other.test/a/b/pull/1",
        "other.test/a/b/-/merge_requests/1",
        "http://code.test/a/b/pull/1",
    ] {
        assert_eq!(token(&repo, page).await, "-", "{page}");
    }
    let remote = forge::repository(&load(&repo), &["git@lab.test:a/b/c.git".into()]).unwrap();
    assert_eq!(remote.kind.name(), "GitLab");

    repo.set_var("GH_TOKEN", "variable");
    assert_eq!(token(&repo, "github.com/a/b/pull/1").await, "variable");
    repo.write_user_file("config.yaml", "github: {token: '!echo setting'}");
    assert_eq!(token(&repo, "github.com/a/b/pull/1").await, "setting");
}

#[tokio::test]
async fn a_server_that_the_project_names_gets_none_of_the_users_tokens() {
    let repo = repo_with_vars(&ALL);
    repo.write(".revdeck/config.yaml", "gitea: {url: 'http://127.0.0.1:1'}");
    assert_eq!(token(&repo, "http://127.0.0.1:1/a/b/pulls/1").await, "-");
    repo.revdeck_ok(&["trust"]);
    assert_eq!(token(&repo, "http://127.0.0.1:1/a/b/pulls/1").await, "-");
    assert!(load(&repo).secret_values().contains(&"tea".to_owned()));
}

#[tokio::test]
async fn a_token_that_cannot_be_sent_is_named_and_not_shown() {
    let server = script::Script::with([]);
    let hosted = server.hosted(revdeck::model::ForgeKind::GitHub);
    let repo = repo_with_vars(&[("GITHUB_API_URL", &server.url), ("GH_TOKEN", "two\nlines")]);
    let refused = forge::connect(&load(&repo), &hosted).await.map(drop);
    assert!(!refused.clone().unwrap_err().to_string().contains("lines"));
    assert_fails!(refused, Denied, "GH_TOKEN");
    repo.write_user_file("config.yaml", "github: {token: $UNSET_TOKEN}");
    assert_fails!(forge::connect(&load(&repo), &hosted).await, Denied, "UNSET_TOKEN is not set");
}
