//! `init --ci`.

use super::{passes, printed};
use crate::support::{
    TestRepo,
    forge::{Account, TestForge},
};

const WORKFLOW: &str = ".github/workflows/revdeck.yml";
const JOBS: &str = ".gitlab/revdeck.yml";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// With a full commit id, nothing asks for this address.
const PINNED: [&str; 4] =
    ["--source", "https://git.example.com/tools/revdeck.git", "--rev", COMMIT];

fn init(repo: &TestRepo, args: &[&str]) -> String {
    repo.revdeck_ok(&[&["init", "--ci"], args, &PINNED].concat())
}

/// The message of a command that fails and writes nothing.
#[track_caller]
fn refusal(repo: &TestRepo, args: &[&str]) -> String {
    let output = repo.revdeck(&[&["init"], args].concat());
    assert_eq!((output.status.code(), &*repo.git(&["status", "--porcelain"])), (Some(2), ""));
    printed(&output)
}

#[test]
fn the_remote_picks_the_system_and_nothing_is_overwritten() {
    for (forge, files) in
        [(TestForge::github(), &[WORKFLOW][..]), (TestForge::gitlab(), &[".gitlab-ci.yml", JOBS])]
    {
        let repo = forge.clone_as(Account::Author);
        let said = init(&repo, &[]);
        assert!(said.contains("builds commit 0123456789ab of https://git.example.com/"), "{said}");
        assert_eq!(Vec::from_iter(repo.git(&["ls-files", "--others"]).lines()), files);
        let file = files.last().unwrap();
        repo.write(file, "mine");
        assert!(init(&repo, &[]).contains("left as it is"));
        assert_eq!((&*repo.read(file), forge.requests().len()), ("mine", 0));
    }
}

#[test]
fn a_branch_or_tag_is_pinned_to_its_commit() {
    let source = TestForge::github();
    let (start, next) = (source.tip("main"), source.push("next", &[("a", "")]));
    let clone = source.clone_as(Account::Author);
    clone.git(&["tag", "-a", "-m", "One", "v1", &next]);
    clone.git(&["push", "-q", "origin", "v1"]);
    let url = source.git_url();
    let args = ["--ci", "docker", "--source", &url];
    for (rev, commit) in [(&[][..], &start), (&["--rev", "next"], &next), (&["--rev", "v1"], &next)]
    {
        let repo = TestRepo::new();
        repo.revdeck_ok(&[&["init"], &args[..], rev].concat());
        let pinned = format!("ARG REVDECK_SOURCE=\"{url}\"\nARG REVDECK_COMMIT=\"{commit}\"\n");
        assert!(repo.read("revdeck.Dockerfile").contains(&pinned), "{rev:?}");
    }
    let repo = TestRepo::new();
    assert!(
        refusal(&repo, &[&args[..], &["--rev", "ext"]].concat())
            .contains("has no branch or tag `ext`")
    );
    source.go_offline();
    assert!(refusal(&repo, &args).contains("give a full commit id with --rev"));
}

#[test]
fn bad_arguments_are_named() {
    let repo = TestRepo::new();
    for (source, cause) in [
        ("git@git.example.com:tools/revdeck.git", "a URL that a CI job can clone"),
        ("../revdeck", "a URL that a CI job can clone"),
        ("https://me:hunter2@git.example.com/revdeck", "would be committed"),
        ("https://git.example.com/$(id)", "holds `$`"),
        ("https://git.example.com/revdeck#main", "with --rev"),
    ] {
        let said = refusal(&repo, &["--ci", "github", "--source", source, "--rev", COMMIT]);
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
    assert!(refusal(&repo, &["--ci", "GitHub"]).contains("add --source URL"));
    assert!(
        refusal(&repo, &[&["--ci"][..], &PINNED].concat())
            .contains("use --ci github, gitlab or docker")
    );
    assert!(refusal(&repo, &["--ci", "github", "--shards", "0"]).contains("--shards"));
    assert!(refusal(&repo, &PINNED).contains("--ci"));
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    let repo = TestRepo::new();
    std::os::unix::fs::symlink(repo.outside(), repo.root.join(".github")).unwrap();
    repo.commit("Link");
    assert!(
        refusal(&repo, &[&["--ci", "github"][..], &PINNED].concat()).contains(".github is a link")
    );
    assert!(!repo.outside().join("workflows").exists());
}

#[test]
fn a_gitlab_pipeline_is_left_to_its_owner_and_the_job_takes_one_of_its_stages() {
    for (pipeline, stage, is_included) in [
        (
            "\u{feff}stages:\r\n  - .pre\r\n  - \"lint: all\"\r\n  - deploy\r\njob:\r\n  script: !reference [.a, b]\r\n",
            "lint: all",
            false,
        ),
        ("stages: [build, test]\n# include: .gitlab/revdeck.yml\n", "test", false),
        ("include:\n  - local: /.gitlab/revdeck.yml\n", "test", true),
    ] {
        let repo = TestRepo::with(&[(".gitlab-ci.yml", pipeline)]);
        assert_eq!(
            init(&repo, &["gitlab"]).contains("  - local: .gitlab/revdeck.yml"),
            !is_included
        );
        assert_eq!(repo.read(".gitlab-ci.yml"), pipeline);
        let jobs: serde_json::Value = serde_yaml::from_str(&repo.read(JOBS)).unwrap();
        assert_eq!(jobs[".revdeck"]["stage"], stage);
    }
}

#[test]
fn a_guessed_stage_is_owned_up_to() {
    let warning =
        |repo: TestRepo| repo.revdeck(&[&["init", "--ci", "gitlab"][..], &PINNED].concat()).stderr;
    let said =
        String::from_utf8(warning(TestRepo::with(&[(".gitlab-ci.yml", "stages:\n\t- lint\n")])))
            .unwrap();
    assert!(said.contains(".gitlab-ci.yml:2") && said.contains("has the stage `test`"), "{said}");
    assert_eq!(warning(TestRepo::new()), b"");
}

#[test]
#[ignore = "needs actionlint, shellcheck and check-jsonschema"]
fn the_pipelines_pass_their_linters() {
    for shards in ["1", "4"] {
        let repo = TestRepo::new();
        init(&repo, &["github", "--shards", shards]);
        init(&repo, &["gitlab", "--shards", shards]);
        // Without it, actionlint would pass over the scripts and say nothing.
        passes(repo.command("shellcheck").arg("--version"));
        passes(repo.command("actionlint").arg(WORKFLOW));
        passes(repo.command("check-jsonschema").args([
            "--builtin-schema",
            "gitlab-ci",
            JOBS,
            ".gitlab-ci.yml",
        ]));
    }
}
