//! Scopes, the choice made for a clean tree, commit lists and identity.

use revdeck::model::{Scope, Target};

use super::{NEW, OLD, conflicted, discover, open, sh, summary, uncommitted};
use crate::support::TestRepo;

fn add(repo: &TestRepo, name: &str) {
    repo.write(name, format!("{name}\n"));
    repo.commit(name);
}

/// `topic` has `one` and `two`; `main` has since gained `other`.
fn diverged() -> TestRepo {
    let repo = TestRepo::with(&[("a", OLD)]);
    repo.git(&["branch", "topic"]);
    add(&repo, "other");
    repo.git(&["checkout", "-q", "topic"]);
    add(&repo, "one");
    add(&repo, "two");
    repo
}

/// The label, then the paths.
fn chosen(repo: &TestRepo, scope: Scope) -> String {
    let diff = open(repo, scope);
    diff.files.iter().fold(format!("{}:", diff.label), |line, file| format!("{line} {}", file.path))
}

#[test]
fn each_scope_compares_its_two_revisions() {
    let repo = diverged();
    sh(&repo, "echo x >staged; git add staged; echo x >>a; echo x >untracked");
    for (scope, expected) in [
        (Scope::Auto, "uncommitted changes: a staged untracked"),
        (Scope::Staged, "staged changes: staged"),
        (Scope::Between { old: "4b825dc".into(), new: "main".into() }, "4b825dc..main: a other"),
        (Scope::Unstaged, "unstaged changes: a untracked"),
        (Scope::Since("main".into()), "working tree → main: a one staged two untracked"),
        (Scope::Branch { base: "main".into(), head: "HEAD".into() }, "topic → main: one two"),
        (Scope::Between { old: "main".into(), new: "topic~1".into() }, "main..topic~1: one other"),
    ] {
        assert_eq!(chosen(&repo, scope), expected);
    }
    repo.git(&["tag", "-am", "Release", "v1", "HEAD~1"]);
    assert!(chosen(&repo, Scope::Commit("v1".into())).ends_with(" one: one"));
    assert!(chosen(&repo, Scope::Commit(":/^oth.r".into())).ends_with(" other: other"));
}

#[test]
fn before_and_at_the_first_commit_everything_is_added() {
    let repo = TestRepo::new();
    sh(&repo, "echo x >a; git add a; echo x >b");
    assert_eq!(uncommitted(&repo), ["A a +1 -0", "? b +1 -0"]);
    repo.commit("First");
    assert!(chosen(&repo, Scope::Auto).starts_with("nothing to review"));
    let last = open(&repo, Scope::AutoOrLastCommit);
    assert!(last.label.starts_with("last commit ") && last.label.ends_with(" First"));
    assert_eq!(summary(&last), ["A a +1 -0", "A b +1 -0"]);
}

#[test]
fn a_clean_tree_shows_the_branch_from_the_freshest_copy_of_its_base() {
    let repo = diverged();
    assert_eq!(chosen(&repo, Scope::Auto), "topic → main: one two");
    sh(
        &repo,
        "git remote add origin /nowhere; git rebase -q main; git update-ref refs/remotes/origin/main main; git branch -f main main~1",
    );
    assert_eq!(chosen(&repo, Scope::Auto), "topic → origin/main: one two");
    sh(&repo, "git branch -f main origin/main; git update-ref refs/remotes/origin/main main~1");
    assert_eq!(chosen(&repo, Scope::Auto), "topic → main: one two");
    sh(&repo, "git update-ref refs/remotes/origin/topic HEAD~1; git branch -qu origin/topic");
    assert_eq!(chosen(&repo, Scope::Auto), "topic → main: one two");
    sh(&repo, "git branch lower HEAD~1; git branch -qu lower");
    assert_eq!(chosen(&repo, Scope::Auto), "topic → lower: two");
    repo.git(&["checkout", "-q", "--detach"]);
    assert_eq!(chosen(&repo, Scope::Auto), "HEAD → main: one two");
}

#[test]
fn a_branch_chosen_for_a_clean_tree_stays_in_view_after_an_edit() {
    let repo = diverged();
    let first = open(&repo, Scope::Auto);
    repo.write("a", NEW);
    assert_eq!(chosen(&repo, first.target.scope), "working tree → main: a one two");
}

#[test]
fn the_trunk_is_compared_with_its_upstream_and_not_with_an_old_trunk() {
    let repo = TestRepo::with(&[("a", OLD)]);
    repo.git(&["checkout", "-qb", "stable"]);
    add(&repo, "pushed");
    sh(&repo, "git remote add origin /nowhere; git update-ref refs/remotes/origin/stable HEAD");
    repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable"]);
    assert!(chosen(&repo, Scope::Auto).starts_with("nothing to review"));
    add(&repo, "unpushed");
    assert_eq!(chosen(&repo, Scope::Auto), "stable → origin/stable: unpushed");
}

#[test]
fn uncommitted_work_is_not_passed_over_when_it_shows_nothing() {
    let repo = diverged();
    repo.write("a", NEW);
    let narrowed =
        discover(&repo).open(&Target { paths: vec!["one".into()], ..Target::default() }).unwrap();
    assert_eq!((narrowed.label.as_str(), narrowed.files.len()), ("uncommitted changes in one", 0));
    repo.git(&["add", "a"]);
    repo.write("a", OLD);
    assert!(chosen(&repo, Scope::AutoOrLastCommit).ends_with("(see --staged):"));
}

#[test]
fn bad_revisions_are_named() {
    let repo = diverged();
    sh(&repo, "git checkout -q --orphan island; git commit -qm Alone");
    let error = |name: &str| {
        discover(&repo).open(&Scope::Since(name.into()).into()).unwrap_err().to_string()
    };
    for name in ["mian", "--all", "HEAD:a", "HEAD~9", ""] {
        assert!(error(name).starts_with(&format!("unknown revision `{name}`")), "{}", error(name));
    }
    assert_eq!(
        error("main"),
        "`main` and `HEAD` have no merge base; compare them directly with `main..HEAD`"
    );
}

#[test]
fn commits_come_oldest_first() {
    let repo = diverged();
    sh(&repo, "git merge -q --no-edit -m merge main; echo x >>a");
    let subjects = |scope| {
        let commits = discover(&repo).commits(&open(&repo, scope)).unwrap();
        assert!(
            commits
                .iter()
                .all(|commit| commit.author == "Test" && commit.time.as_second() == 1_577_836_800)
        );
        commits.into_iter().map(|commit| commit.message).collect::<Vec<_>>()
    };
    assert_eq!(subjects(Scope::Uncommitted), ["one", "two", "merge"]);
    assert_eq!(subjects(Scope::Since("main~1".into())), ["one", "two", "other", "merge"]);
    assert_eq!(subjects(Scope::Commit("HEAD~1".into())), ["two"]);
}

#[test]
fn a_target_belongs_to_the_branch_at_its_tip() {
    let repo = diverged();
    let branch = |scope: Scope| discover(&repo).branch_of(&scope.into());
    assert_eq!(branch(Scope::Staged).unwrap(), "topic");
    assert_eq!(branch(Scope::Commit("HEAD~1".into())).unwrap(), "topic");
    assert_eq!(
        branch(Scope::Branch { base: "topic".into(), head: "main".into() }).unwrap(),
        "main"
    );
    assert_eq!(branch(Scope::Commit(repo.git(&["rev-parse", "main"]).trim().into())), None);
}

#[test]
fn the_branch_is_known_during_a_rebase_or_bisect() {
    let repo = conflicted();
    sh(&repo, "git merge --abort; ! git rebase side");
    assert_eq!(discover(&repo).identity().unwrap().branch.unwrap(), "main");
    let repo = diverged();
    repo.git(&["bisect", "start", "HEAD", "HEAD~2"]);
    assert_eq!(discover(&repo).identity().unwrap().branch.unwrap(), "topic");
}

#[test]
fn remotes_are_normalised_and_carry_no_credentials() {
    let repo = TestRepo::new();
    repo.git(&["remote", "add", "fork", "git@example.com:me/tool.git"]);
    repo.git(&["remote", "add", "mirror", "ssh://git@example.com:2222/team/sub/tool/"]);
    repo.git(&["remote", "add", "origin", "https://user:secret@Example.com/Team/sub/tool.git"]);
    assert_eq!(
        discover(&repo).identity().unwrap().remotes,
        ["example.com/team/sub/tool", "example.com/me/tool"]
    );
}
