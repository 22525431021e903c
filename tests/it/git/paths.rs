//! Which paths are listed: odd names, links, ignored files, index flags and path filters.

use revdeck::{
    config::Env,
    git::Repo,
    model::{Scope, Target},
};

use super::{NEW, OLD, open, sh, summary, uncommitted};
use crate::support::TestRepo;

#[test]
fn names_are_exact() {
    let names = ["-v", "a b/b/c d.txt", "quo\"te", "two\nlines", "ü.txt"];
    let repo = TestRepo::with(&names.map(|name| (name, OLD)));
    names.iter().for_each(|name| repo.write(name, NEW));
    assert_eq!(uncommitted(&repo), names.map(|name| format!("M {name} +1 -1")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf8() {
    let repo = TestRepo::new();
    sh(
        &repo,
        "d=$(printf 'd\\351'); mkdir $d; echo a >$d/$d; git add .; git commit -qm Add; echo b >>$d/$d",
    );
    let diff = open(&repo, Scope::Uncommitted);
    assert_eq!(diff.files[0].path.as_bytes(), b"d\xe9/d\xe9");
    assert_eq!(summary(&diff), ["M d\u{fffd}/d\u{fffd} +1 -0"]);
}

#[test]
fn a_link_is_its_target_and_is_never_followed() {
    let repo = TestRepo::with(&[("real/a", OLD), ("swapped/a", OLD), ("plain", OLD)]);
    sh(
        &repo,
        "ln -s real new; rm -r swapped plain; ln -s real swapped; ln -s real/a plain; mkfifo pipe",
    );
    let diff = open(&repo, Scope::Uncommitted);
    assert_eq!(
        summary(&diff),
        ["? new +1 -0", "T plain +1 -3", "? swapped +1 -0", "D swapped/a +0 -3"]
    );
    assert_eq!(diff.load(&diff.files[0]).text().unwrap().new.bytes(), b"real");
}

#[test]
fn ignored_files_are_left_out_unless_tracked() {
    let repo = TestRepo::with(&[("build/kept", OLD)]);
    sh(
        &repo,
        "printf 'build/\\n*.log\\n!wanted.log\\n' >.git/info/exclude; mkdir -p src cache; echo '*' >cache/.gitignore",
    );
    for path in ["build/kept", "build/new", "a.log", "src/wanted.log", "cache/x"] {
        repo.write(path, NEW);
    }
    assert_eq!(uncommitted(&repo), ["M build/kept +1 -1", "? src/wanted.log +3 -0"]);
}

#[test]
fn hiding_untracked_files_is_honoured_and_said() {
    let repo = TestRepo::with(&[("a", OLD)]);
    sh(&repo, "git config status.showUntrackedFiles no; echo x >>a; echo x >private");
    let diff = open(&repo, Scope::Auto);
    assert_eq!(summary(&diff), ["M a +1 -0"]);
    assert_eq!(diff.label, "uncommitted changes (git is set to hide untracked files)");
}

#[test]
fn index_flags_mean_what_they_do_to_git() {
    let repo = TestRepo::with(&[("assumed", OLD), ("skipped", OLD), ("skipped-gone", OLD)]);
    sh(
        &repo,
        "git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped skipped-gone",
    );
    sh(
        &repo,
        "rm skipped-gone; echo x | tee assumed skipped intended; : >blank; git add -N intended blank",
    );
    assert_eq!(uncommitted(&repo), ["A blank +0 -0", "A intended +1 -0"]);
    assert_eq!(summary(&open(&repo, Scope::Unstaged)), uncommitted(&repo));
    assert!(open(&repo, Scope::Staged).files.is_empty());
}

#[test]
fn file_system_settings_are_honoured() {
    let repo = TestRepo::with(&[("tool", OLD), ("Name", OLD)]);
    sh(
        &repo,
        "ln -s tool link; git add link; git commit -qm Link; rm link; printf tool >link; chmod +x tool; cp Name name || true",
    );
    sh(
        &repo,
        "git config core.fileMode false; git config core.symlinks false; git config core.ignoreCase true",
    );
    assert!(uncommitted(&repo).is_empty());
}

#[test]
fn paths_narrow_every_scope_from_the_starting_folder() {
    let all = ["docs/a.md", "src/a.rs", "src/deep/b.rs", "src/notes.md"];
    let repo = TestRepo::with(&all.map(|path| (path, OLD)));
    all.iter().for_each(|path| repo.write(path, NEW));
    let listed = |scope: Scope, paths: &[&str]| {
        let vars =
            repo.env().vars().map(|(name, value)| (name.into(), value.into())).collect::<Vec<_>>();
        let opened = Repo::discover(&Env::new(repo.root.join("src"), vars)).unwrap();
        let diff = opened.open(&Target {
            paths: paths.iter().map(ToString::to_string).collect(),
            ..scope.into()
        })?;
        Ok::<_, revdeck::git::GitError>(
            diff.files.iter().map(|file| file.path.to_string()).collect::<Vec<_>>().join(" "),
        )
    };
    let check = |scope: Scope| {
        let absolute = repo.root.join("docs").display().to_string();
        for (paths, expected) in [
            (&[][..], "docs/a.md src/a.rs src/deep/b.rs src/notes.md"),
            (&["."], "src/a.rs src/deep/b.rs src/notes.md"),
            (&[".."], "docs/a.md src/a.rs src/deep/b.rs src/notes.md"),
            (&[":/", "../", ":!/src"], "docs/a.md"),
            (&["*.rs"], "src/a.rs src/deep/b.rs"),
            (&["deep/", "../docs/a.md"], "docs/a.md src/deep/b.rs"),
            (&[".", ":!deep"], "src/a.rs src/notes.md"),
            (&[":!deep"], "docs/a.md src/a.rs src/notes.md"),
            (&[":/docs"], "docs/a.md"),
            (&[":(icase)DEEP"], "src/deep/b.rs"),
            (&[&absolute], "docs/a.md"),
            (&["dee"], ""),
        ] {
            assert_eq!(listed(scope.clone(), paths).unwrap(), expected, "{scope:?} {paths:?}");
        }
    };
    check(Scope::Auto);
    repo.git(&["add", "."]);
    check(Scope::Staged);
    repo.commit("Edit");
    check(Scope::Commit("HEAD".into()));
    assert!(
        listed(Scope::Auto, &["../.."]).unwrap_err().to_string().contains("leaves the repository")
    );
}
