//! Where the commits go, and what must stay as it was.

use std::fs;

use revdeck::model::{Bulk, Request, Scope};

use super::{FILE, changed, cockpit, expiry};
use crate::{
    cli::command,
    support::{
        TestRepo,
        forge::{Account, Quirk, TestForge, on_each_forge},
    },
};

/// Everything in a clone but its objects.
fn state(repo: &TestRepo) -> Vec<String> {
    let file = |name| fs::read_to_string(repo.root.join(".git").join(name)).unwrap_or_default();
    let files = ["HEAD", "FETCH_HEAD", "shallow", "config"].map(file);
    [repo.git(&["for-each-ref"]), repo.git(&["status", "--porcelain"])]
        .into_iter()
        .chain(files)
        .collect()
}

fn has_object(repo: &TestRepo, folder: &str, name: &str) -> bool {
    repo.command("git")
        .args(["-C", folder, "cat-file", "-e", name])
        .output()
        .unwrap()
        .status
        .success()
}

fn cache(repo: &TestRepo) -> String {
    let mut caches = repo.env().data_dir().unwrap().join("commits").read_dir().unwrap();
    let only = caches.next().unwrap().unwrap().path();
    assert!(caches.next().is_none());
    only.display().to_string()
}

on_each_forge! {
    fn a_clone_gains_objects_and_nothing_else(forge: TestForge) {
        let repo = forge.clone_as(Account::Reviewer);
        repo.write("notes.txt", "mine\n");
        expiry(&forge);
        forge.push("main", &[("later.txt", "not the author's\n")]);
        let before = state(&repo);
        assert_eq!(changed(&repo, &["1"]), [FILE]);
        assert_eq!(state(&repo), before);

        forge.forget_requests();
        assert_eq!(changed(&repo, &["1"]), [FILE]);
        assert_eq!(forge.requests().len(), 1, "commits that are here take one round trip");
    }
}

on_each_forge! {
    fn a_shallow_clone_stays_so_and_takes_paths_from_where_you_are(forge: TestForge) {
        expiry(&forge);
        forge.push("expiry", &[("docs/a.md", "a\n")]);
        let repo = forge.clone_as(Account::Reviewer);
        repo.git(&["fetch", "-q", "--depth=1", "origin"]);
        let before = state(&repo);
        let mut inside = command(&repo, &["show-changes", "1", "--", "."]);
        let shown = inside.current_dir(repo.root.join("src")).output().unwrap();
        let patch = String::from_utf8_lossy(&shown.stdout);
        assert!(patch.contains(FILE) && !patch.contains("a.md"), "{shown:?}");
        assert_eq!(state(&repo), before);
    }
}

on_each_forge! {
    fn a_cache_takes_little_history_and_still_finds_the_merge_base(forge: TestForge) {
        let early = forge.push("main", &[("old.txt", "0\n")]);
        forge.work_on("main", |repo| (0..40).for_each(|n| repo.commit(&format!("Before {n}"))));
        expiry(&forge);
        forge.push("main", &[("merged.txt", "the base's\n")]);
        forge.work_on("expiry", |repo| {
            repo.commit("Think");
            repo.git(&["merge", "-q", "--no-edit", "origin/main"]);
            (0..3).for_each(|n| repo.commit(&format!("Think again {n}")));
        });
        forge.push("main", &[("later.txt", "the base's\n")]);
        let mut other_project = TestRepo::with(&[("a", "a\n")]);
        forge.config_vars(Account::Reviewer).iter().for_each(|(k, v)| other_project.set_var(k, v));

        assert_eq!(changed(&other_project, &[&forge.pull_url(1)]), [FILE]);
        assert!(!has_object(&other_project, &cache(&other_project), &early));
        assert!(!has_object(&other_project, ".", &forge.tip("expiry")));
    }
}

#[test]
fn processes_that_fetch_at_once_all_get_the_diff() {
    let forge = TestForge::github();
    expiry(&forge);
    forge.push("other", &[("other.txt", "x\n")]);
    forge.open_pull("other", "Other");
    let (outside, clone) = (forge.outside(Account::Reviewer), forge.clone_as(Account::Reviewer));
    forge.push("expiry", &[("more.txt", "x\n")]);
    let starts = [&outside, &clone].into_iter().flat_map(|repo| [1, 2, 1, 2].map(|n| (repo, n)));
    let children = Vec::from_iter(starts.map(|(repo, number)| {
        (number, command(repo, &["show-changes", &forge.pull_url(number)]).spawn().unwrap())
    }));
    for (number, child) in children {
        let shown = child.wait_with_output().unwrap();
        let file = if number == 1 { "more.txt" } else { "other.txt" };
        assert!(String::from_utf8_lossy(&shown.stdout).contains(file), "{shown:?}");
    }
    cache(&outside);
}

#[cfg(unix)]
#[test]
fn the_token_reaches_git_only_as_a_header_for_that_url() {
    use std::os::unix::fs::PermissionsExt;

    let forge = TestForge::gitlab();
    expiry(&forge);
    forge.enable(Quirk::Private);
    let mut repo = forge.outside(Account::Reviewer);
    let (path, folder) = (std::env::var("PATH").unwrap(), repo.outside().to_owned());
    let log = format!("{{ echo \"argv $*\"; env; }} >>'{}/log'", folder.display());
    fs::write(folder.join("git"), format!("#!/bin/sh\n{log}\nPATH='{path}' exec git \"$@\"\n"))
        .unwrap();
    fs::set_permissions(folder.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    repo.set_var("PATH", &format!("{}:{path}", folder.display()));
    // What the user has put there must go on working.
    for (name, value) in [("COUNT", "1"), ("KEY_0", "http.userAgent"), ("VALUE_0", "mine")] {
        repo.set_var(&format!("GIT_CONFIG_{name}"), value);
    }
    assert_eq!(changed(&repo, &[&forge.pull_url(1)]), [FILE]);

    let fetch = forge.requests().into_iter().find(|request| request.is_git()).unwrap();
    assert_eq!(fetch.headers["user-agent"], "mine");
    let (log, header) =
        (fs::read_to_string(folder.join("log")).unwrap(), &fetch.headers["authorization"]);
    assert!(!log.contains(&forge.token(Account::Reviewer)));
    let holders = Vec::from_iter(log.lines().filter(|line| line.contains(header.as_str())));
    assert!(
        !holders.is_empty() && holders.iter().all(|line| line.starts_with("GIT_CONFIG_VALUE_"))
    );
    assert!(log.contains(&format!("=http.{}.extraHeader", forge.git_url())));
    let config = fs::read_to_string(format!("{}/.git/config", cache(&repo))).unwrap();
    assert!(!config.contains(header.as_str()));
}

#[test]
fn the_header_of_a_pipelines_checkout_is_replaced() {
    let forge = TestForge::github();
    forge.enable(Quirk::Private);
    let repo = forge.clone_as(Account::Bot);
    expiry(&forge);
    repo.git(&[
        "config",
        &format!("http.{}/.extraheader", forge.url),
        "AUTHORIZATION: basic c3RhbGU=",
    ]);
    assert_eq!(changed(&repo, &["1"]), [FILE]);
    assert!(forge.requests().iter().all(|request| request.status == 200));
}

#[test]
fn the_base_commit_says_which_files_are_generated() {
    let forge = TestForge::github();
    forge.push("main", &[("api/.gitattributes", "*.pb linguist-generated\n")]);
    forge.push("work", &[("api/a.pb", "x\n"), ("b.rs", "x\n")]);
    forge.open_pull("work", "Work");
    let repo = forge.clone_as(Account::Reviewer);
    repo.write(".gitattributes", "* linguist-generated\n");
    repo.write("api/.gitattributes", "");
    let diff = cockpit(&repo, 1).diff.unwrap();
    assert_eq!(
        Vec::from_iter(diff.files.iter().map(|file| file.bulk)),
        [Some(Bulk::Generated), None]
    );
}

#[test]
fn stepping_through_commits_stays_in_the_pull_request_and_at_its_head() {
    let forge = TestForge::github();
    expiry(&forge);
    let second = forge.push("expiry", &[("b.txt", "b\n")]);
    let repo = forge.clone_as(Account::Reviewer);
    repo.git(&["fetch", "-q", "--depth=1", "origin"]);
    let mut driver = cockpit(&repo, 1);
    let whole = driver.diff.clone().unwrap();
    driver.comment("b.txt", 1, "Why b?");
    forge.push("expiry", &[("c.txt", "c\n")]);

    driver.ok(Request::Open(Scope::Commit(second).into()));
    assert_eq!((driver.diff.as_ref().unwrap().files.len(), driver.threads.len()), (1, 1));
    driver.ok(Request::Open(whole.target.clone()));
    assert_eq!(driver.diff.as_ref().unwrap().files, whole.files);
}

on_each_forge! {
    fn a_cache_has_every_commit_of_the_branch_after_a_push(forge: TestForge) {
        expiry(&forge);
        forge.work_on("expiry", |repo| (0..4).for_each(|n| repo.commit(&format!("Step {n}"))));
        let repo = forge.clone_as(Account::Reviewer);
        repo.git(&["fetch", "-q", "--depth=1", "origin"]);
        let mut driver = cockpit(&repo, 1);
        forge.push("expiry", &[("b.txt", "b\n")]);
        driver.ok(Request::Reload);
        driver.ok(Request::ListCommits);
        assert_eq!(driver.commits, 6);
    }
}

#[test]
fn your_own_remote_is_tried_when_the_token_may_not_read_the_code() {
    let forge = TestForge::github();
    let repo = forge.clone_as(Account::Reviewer);
    expiry(&forge);
    forge
        .fail(99, 403, |request| request.is_git() && request.headers.contains_key("authorization"));
    let before = state(&repo);
    assert_eq!(changed(&repo, &["1"]), [FILE]);
    assert_eq!(state(&repo), before);
}

#[test]
fn a_partial_clone_and_a_merged_pull_request_open() {
    let forge = TestForge::github();
    expiry(&forge);
    let repo = forge.outside(Account::Reviewer);
    repo.git(&["clone", "-q", "--filter=blob:none", "--single-branch", &forge.git_url(), "."]);
    assert!(repo.revdeck_ok(&["show-changes", "1"]).contains("+    if entry.expires_at"));

    repo.revdeck_ok(&["review", "merge", "--pr", "1"]);
    assert_eq!(changed(&forge.outside(Account::Reviewer), &[&forge.pull_url(1)]), [FILE]);
}
