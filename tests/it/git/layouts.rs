//! Repositories of every build: index and reference formats, clones, worktrees and submodules.

use std::path::Path;

use revdeck::{
    config::Env,
    git::Repo,
    model::{FileDiff, Scope, Staging},
};

use super::{NEW, OLD, conflicted, discover, open, sh, summary, uncommitted};
use crate::support::TestRepo;

/// The variables of `repo`, in another folder.
fn env_at(repo: &TestRepo, folder: impl AsRef<Path>) -> Env {
    Env::new(
        repo.root.join(folder),
        repo.env().vars().map(|(name, value)| (name.into(), value.into())),
    )
}

fn summary_at(repo: &TestRepo, folder: &str, scope: Scope) -> Vec<String> {
    summary(&Repo::discover(&env_at(repo, folder)).unwrap().open(&scope.into()).unwrap())
}

#[test]
fn every_storage_format_reads_and_stages_alike() {
    for (init, tune) in [
        ("--ref-format=reftable", "true"),
        ("--object-format=sha256", "git gc -q"),
        ("", "git update-index --split-index"),
        ("", "git update-index --index-version 4 --untracked-cache; git pack-refs --all"),
        ("", "git config index.skipHash true; git read-tree HEAD"),
        ("", "git sparse-checkout set --cone --no-sparse-index in"),
        ("", "git sparse-checkout set --cone --sparse-index in"),
    ] {
        let repo = TestRepo::new();
        // Git has had reftables only since 2.45.
        if !repo
            .command("git")
            .args(["init", "-q", "../probe"])
            .args(init.split_whitespace())
            .output()
            .unwrap()
            .status
            .success()
        {
            continue;
        }
        sh(&repo, &format!("rm -rf .git; git init -q -b main {init}"));
        assert!(open(&repo, Scope::AutoOrLastCommit).files.is_empty());
        ["in/a", "out/b", "out/deep/c"].iter().for_each(|path| repo.write(path, OLD));
        repo.commit("Start");
        sh(
            &repo,
            &format!("git checkout -qb topic; echo x >>out/deep/c; git commit -qam Out; {tune}"),
        );
        let branch = open(&repo, Scope::Auto);
        assert_eq!(
            (branch.label.as_str(), summary(&branch)),
            ("topic → main", vec!["M out/deep/c +1 -0".into()]),
            "{init}{tune}"
        );
        assert_eq!(discover(&repo).commits(&branch).unwrap().len(), 1);

        repo.write("in/a", NEW);
        let diff = open(&repo, Scope::Auto);
        assert_eq!(summary(&diff), ["M in/a +1 -1"], "{init}{tune}");
        assert_eq!(
            summary(&open(&repo, Scope::Since("main".into()))),
            ["M in/a +1 -1", "M out/deep/c +1 -0"]
        );
        assert_eq!(
            discover(&repo).snapshot(&diff.new).unwrap().read(&"out/b".into()).unwrap(),
            OLD.as_bytes()
        );
        discover(&repo).stage(&diff, &Staging::File("in/a".into())).unwrap();
        assert_eq!(summary(&open(&repo, Scope::Staged)), ["M in/a +1 -1"], "{init}{tune}");
    }
}

#[test]
fn a_file_outside_the_sparse_cone_counts_when_it_is_present() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let repo = TestRepo::with(&[("in/a", OLD), ("out/b", OLD), ("out/c", OLD)]);
        repo.git(&["sparse-checkout", "set", "--cone", index, "in"]);
        repo.write("out/b", NEW);
        assert_eq!(uncommitted(&repo), ["M out/b +1 -1"], "{index}");
    }
}

#[test]
fn a_linked_worktree_has_its_own_change_and_shares_its_identity() {
    let repo = TestRepo::with(&[("a", OLD)]);
    sh(&repo, "git worktree add -qb topic ../linked; echo x >>../linked/a");
    assert_eq!(summary_at(&repo, "../linked", Scope::Auto), ["M a +1 -0"]);
    let linked = Repo::discover(&env_at(&repo, "../linked")).unwrap().identity().unwrap();
    assert_eq!((linked.common_dir, linked.branch), (repo.root.join(".git"), Some("topic".into())));
}

#[test]
fn a_shallow_clone_says_what_it_lacks() {
    let repo = TestRepo::with(&[("a", OLD)]);
    sh(
        &repo,
        "git branch old; echo x >b; git add b; git commit -qm Second; git checkout -q old; git commit -q --allow-empty -m Side; git checkout -q main",
    );
    sh(&repo, "git clone -q --depth 1 --no-single-branch file://$PWD ../shallow");
    let shallow = Repo::discover(&env_at(&repo, "../shallow")).unwrap();
    let last = shallow.open(&Scope::AutoOrLastCommit.into()).unwrap();
    assert!(last.label.ends_with("this shallow clone lacks its parent)"), "{}", last.label);
    assert_eq!(summary(&last), ["A a +3 -0", "A b +1 -0"]);
    assert_eq!(shallow.commits(&last).unwrap().len(), 1);
    let error = shallow.open(&Scope::Since("origin/old".into()).into()).unwrap_err().to_string();
    assert!(error.contains("git fetch --unshallow"), "{error}");
}

#[test]
fn a_partial_clone_fetches_what_it_needs_or_says_that_it_cannot() {
    let repo = TestRepo::with(&[("dir/a", OLD)]);
    repo.write("dir/a", NEW);
    repo.commit("Edit");
    sh(
        &repo,
        "git config uploadpack.allowFilter true; for f in blob:none tree:0; do git clone -q --filter=$f file://$PWD ../$f; done",
    );
    sh(&repo, "cp -R ../blob:none ../cut-off; git -C ../cut-off remote set-url origin /nowhere");
    let last = |clone| summary_at(&repo, clone, Scope::Commit("HEAD".into()));
    assert_eq!([last("../blob:none"), last("../tree:0")], [["M dir/a +1 -1"]; 2]);
    assert!(last("../cut-off")[0].contains("cannot fetch what this partial clone lacks"));
}

#[test]
fn a_conflict_is_one_flagged_entry() {
    let repo = conflicted();
    assert_eq!(uncommitted(&repo), ["U a.txt +4 -0"]);
    assert_eq!(summary(&open(&repo, Scope::Unstaged)), ["U a.txt +4 -0"]);
    assert_eq!(summary(&open(&repo, Scope::Staged)), ["U a.txt +0 -0"]);
}

#[test]
fn a_submodule_is_one_entry_with_its_commits_and_state() {
    let repo = TestRepo::with(&[("a", OLD)]);
    sh(
        &repo,
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib",
    );
    assert!(uncommitted(&repo).is_empty());
    let state = || {
        let diff = open(&repo, Scope::Uncommitted);
        let [file] = &diff.files[..] else { panic!("{:?}", diff.files) };
        let FileDiff::Submodule { old, new, dirty } = diff.load(file) else {
            panic!("not a submodule")
        };
        (old != new, dirty)
    };
    repo.write("lib/a", NEW);
    assert_eq!(state(), (false, true));
    assert_eq!(summary_at(&repo, "lib", Scope::Auto), ["M a +1 -1"]);
    repo.git(&["config", "submodule.lib.ignore", "dirty"]);
    assert!(uncommitted(&repo).is_empty());
    sh(&repo, "git -C lib commit -qam Edit");
    assert_eq!(state(), (true, false));
    sh(&repo, "git submodule -q deinit -f lib");
    assert!(uncommitted(&repo).is_empty());
    sh(&repo, "git clone -q ../lib inner");
    assert_eq!(state(), (true, false));
}

#[test]
fn gits_location_variables_are_honoured() {
    let mut repo = TestRepo::with(&[("dir/a", OLD)]);
    repo.write("dir/a", NEW);
    sh(&repo, "cp .git/index .git/next; GIT_INDEX_FILE=.git/next git add dir");
    repo.set_var("GIT_INDEX_FILE", ".git/next");
    assert_eq!(summary_at(&repo, "dir", Scope::Staged), ["M dir/a +1 -1"]);

    sh(&repo, "mv .git store; git --git-dir=store config core.bare true");
    repo.set_var("GIT_INDEX_FILE", "store/index");
    repo.set_var("GIT_DIR", "repo/store");
    repo.set_var("GIT_WORK_TREE", "repo");
    let outside = Repo::discover(&env_at(&repo, repo.outside())).unwrap();
    let diff = outside.open(&Scope::Unstaged.into()).unwrap();
    assert_eq!(summary(&diff), ["M dir/a +1 -1"]);
    outside.stage(&diff, &Staging::File("dir/a".into())).unwrap();
    assert!(outside.open(&Scope::Unstaged.into()).unwrap().files.is_empty());
}

#[test]
fn what_is_not_a_working_tree_is_named() {
    let mut repo = TestRepo::with(&[("a", OLD)]);
    let ceiling = repo.outside().display().to_string();
    repo.set_var("GIT_CEILING_DIRECTORIES", &ceiling);
    repo.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    let error = |folder| {
        Repo::discover(&env_at(&repo, repo.outside().join(folder))).err().unwrap().to_string()
    };
    assert!(error("home").contains("home is not in a git repository"), "{}", error("home"));
    assert!(error("bare.git").contains("is a bare repository"), "{}", error("bare.git"));
    repo.write(".git/index", "DIRC damaged");
    let damaged = discover(&repo).open(&Scope::Auto.into()).unwrap_err().to_string();
    assert!(damaged.starts_with("cannot read the index"), "{damaged}");
}
