//! Remotes and pasted addresses. Nothing here opens a connection.

use std::{fs, os::unix::fs::PermissionsExt};

use proptest::prelude::*;
use revdeck::model::{ForgeKind, Hosted, PullName};

use super::*;
use crate::support::{TestRepo, seeded};

const OWN: [(&str, &str); 3] = [
    ("GITHUB_API_URL", "https://hub.corp.test/api/v3/"),
    ("GITLAB_URL", "lab.corp.test:8443/gitlab/"),
    ("GITEA_URL", "http://tea.corp.test:3000"),
];

/// A sandbox whose only programs are these scripts.
pub fn with_programs(vars: &[(&str, &str)], programs: &[(&str, &str)]) -> TestRepo {
    let mut repo = repo_with_vars(vars);
    let bin = repo.outside().join("bin");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink("/bin/sh", bin.join("sh")).unwrap();
    for (name, script) in programs {
        // Written by a child, since a file that this process holds open cannot be run.
        let mut writer = repo.command("sh");
        writer
            .args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\""])
            .arg(bin.join(name))
            .arg(script);
        assert!(writer.status().unwrap().success());
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    repo.set_var("PATH", bin.to_str().unwrap());
    repo
}

fn shown(hosted: &Hosted) -> String {
    format!("{} {} {}", hosted.kind.name(), hosted.server, hosted.path)
}

#[test]
fn a_remote_in_any_spelling_picks_its_forge() {
    let ssh = "[ \"$3\" = work ] && echo 'hostname github.com' || echo \"hostname $3\"";
    let repo = with_programs(&OWN, &[("ssh", ssh)]);
    let config = load(&repo);
    let hub = "GitHub https://github.com acme/shop";
    let lab = "GitLab https://lab.corp.test:8443/gitlab acme/tools/shop";
    let remotes = [
        ("git@github.com:acme/shop.git", hub),
        ("github.com:/acme/shop", hub),
        ("ssh://git@ssh.github.com:443/acme/shop.git", hub),
        ("git+ssh://git@GitHub.com/acme/shop", hub),
        ("git://github.com/acme/shop.git", hub),
        (" https://mara:secret@www.github.com:443/acme/shop.git/\r\n", hub),
        ("http://github.com/acme/shop", hub),
        ("git@work:acme/shop.git", hub),
        ("git@hub.corp.test:acme/shop.git", "GitHub https://hub.corp.test acme/shop"),
        ("acme@acme.ghe.com:acme/shop.git", "GitHub https://acme.ghe.com acme/shop"),
        ("https://lab.corp.test:8443/gitlab/acme/tools/shop.git", lab),
        ("ssh://git@lab.corp.test:2222/acme/tools/shop.git", lab),
        ("git@altssh.gitlab.com:a/b/c.git", "GitLab https://gitlab.com a/b/c"),
        ("https://gitlab.other.test/a/b/c.git", "GitLab https://gitlab.other.test a/b/c"),
        ("ssh://git@tea.corp.test:222/acme/shop.git", "Gitea http://tea.corp.test:3000 acme/shop"),
        ("git@codeberg.org:acme/shop.git", "Gitea https://codeberg.org acme/shop"),
    ];
    for (remote, expected) in remotes {
        let remotes = ["/srv/mirror.git".into(), "https://unknown.test/a/b".into(), remote.into()];
        assert_eq!(
            forge::repository(&config, &remotes).map(|it| shown(&it)),
            Ok(expected.into()),
            "{remote}"
        );
    }
}

#[test]
fn any_page_of_a_pull_request_names_it() {
    let config = load(&repo_with_vars(&OWN));
    let hub = "GitHub https://github.com acme/shop";
    let pages = [
        ("https://github.com/acme/shop/pull/12", hub),
        ("github.com/acme/shop/pull/12/files?w=1#diff-abc", hub),
        (" <https://www.github.com/ACME/Shop/pull/12#discussion_r7>\n", hub),
        ("https://github.com/acme/shop/pull/12.diff", hub),
        ("https://github.com/pull/pull/pull/12/commits/34", "GitHub https://github.com pull/pull"),
        (
            "https://gitlab.com/a/b/c/-/merge_requests/12/diffs#note_3",
            "GitLab https://gitlab.com a/b/c",
        ),
        ("https://gitlab.com/a/b/merge_requests/12", "GitLab https://gitlab.com a/b"),
        (
            "https://lab.corp.test:8443/gitlab/a/b/-/merge_requests/12",
            "GitLab https://lab.corp.test:8443/gitlab a/b",
        ),
        ("http://tea.corp.test:3000/a/b/pulls/12/files", "Gitea http://tea.corp.test:3000 a/b"),
        ("https://new.test/a/b/pull/12", "GitHub https://new.test a/b"),
        ("https://new.test/git/a/b/pulls/12", "Gitea https://new.test/git a/b"),
    ];
    for (page, expected) in pages {
        let remotes = ["git@github.com:acme/shop.git".into()];
        let (hosted, number) =
            forge::locate(&config, &remotes, &PullName::Url(page.into())).unwrap();
        assert_eq!((shown(&hosted).as_str(), number), (expected, Some(12)), "{page}");
    }
    let named = PullName::In { kind: ForgeKind::GitLab, path: "a/b".into(), number: 3 };
    assert_eq!(
        forge::locate(&config, &[], &named).unwrap().0.server,
        "https://lab.corp.test:8443/gitlab"
    );
}

#[test]
fn what_names_no_repository_says_what_would() {
    let config = load(&repo_with_vars(&[]));
    let locate = |remote: &str, name| forge::locate(&config, &[remote.into()], &name);
    assert_fails!(locate("../mirror", PullName::Number(1)), NotFound, "no remote");
    let unknown = locate("https://mara:secret@code.test/a/b", PullName::Current);
    assert!(!unknown.clone().unwrap_err().to_string().contains("secret"));
    assert_fails!(unknown, NotFound, "code.test", "GITEA_URL");
    assert_fails!(
        locate("", PullName::Url("https://github.com/a/b/issues/3".into())),
        NotFound,
        "/pull/N"
    );
    let named = |kind, path: &str| PullName::In { kind, path: path.into(), number: 1 };
    assert_fails!(locate("", named(ForgeKind::Gitea, "a/b")), NotFound, "GITEA_URL");
    for path in ["shop", "a/../b", "a/b?x", "a/b/c"] {
        assert_fails!(locate("", named(ForgeKind::GitHub, path)), NotFound, "OWNER/NAME");
    }
    let config = load(&repo_with_vars(&[("GITLAB_URL", "ftp://lab.test")]));
    assert_fails!(forge::repository(&config, &[]), Refused, "GITLAB_URL");
}

#[test]
fn the_forge_settings_read_the_same_however_they_are_saved() {
    let clean = "gitea:\n  url: http://tea.corp.test/git\n";
    let variants = [
        clean.to_owned(),
        format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n")),
        clean.replace("http://tea.corp.test/git", "' HTTP://Tea.Corp.Test/git/api/v1/ '"),
    ];
    for text in variants {
        let repo = TestRepo::new();
        repo.write_user_file("config.yaml", text);
        assert_eq!(
            forge::server(&load(&repo), ForgeKind::Gitea).unwrap(),
            "http://tea.corp.test/git"
        );
    }
}

#[test]
fn no_text_panics_or_leaves_its_server() {
    let config = load(&with_programs(&OWN, &[]));
    let text = r"(https?://|ssh://|git@)?(github\.com|lab\.corp\.test:8443|é|\[::1\])?[:/]?(gitlab/|a/|\.\./|%2[EF]|-/|pulls?/|merge_requests/|[0-9]{1,22}|[?#@é ]){0,8}";
    proptest!(seeded(500), |(text in text)| {
        for name in [PullName::Url(text.clone()), PullName::Number(1)] {
            if let Ok((hosted, _)) = forge::locate(&config, std::slice::from_ref(&text), &name) {
                prop_assert!(hosted.path.split('/').all(|part| !matches!(part, "" | "..") && !part.contains(['?', '#', '%'])));
            }
        }
    });
}
