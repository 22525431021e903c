//! What a model's tools can and cannot read.

use revdeck::{config::FileSource, model::Revision};

use super::{NEW, OLD, discover, sh};
use crate::support::TestRepo;

#[test]
fn each_revision_has_its_own_files() {
    let repo = TestRepo::with(&[("a", OLD), ("gone", OLD), ("dir/b", OLD), ("dir2/c", OLD)]);
    sh(&repo, "echo staged >a; git add a; echo disk >a; rm gone; echo x >dir/new");
    let opened = discover(&repo);
    for (revision, a, paths) in [
        (opened.resolve("HEAD").unwrap(), OLD, "a dir/b dir2/c gone"),
        (Revision::Index, "staged\n", "a dir/b dir2/c gone"),
        (Revision::Worktree, "disk\n", "a dir/b dir/new dir2/c"),
    ] {
        let snapshot = opened.snapshot(&revision).unwrap();
        assert_eq!(snapshot.list("").join(" "), paths);
        assert_eq!(snapshot.read(&"a".into()).unwrap(), a.as_bytes());
        assert!(snapshot.list("dir").iter().all(|path| path.starts_with("dir/")));
        assert_eq!(FileSource::read(&snapshot, "dir").unwrap(), None);
    }
}

#[test]
fn a_file_that_is_looked_up_alone_is_one_that_the_listing_has() {
    let files = [(".gitignore", "*.log\nout/\n"), ("a/b/c", OLD), ("a/b.c", OLD), ("a/[b]*", OLD)];
    let repo = TestRepo::with(&files);
    sh(&repo, "mkdir out new; echo x | tee a/x.log out/x new/x; ln -s a link; rm a/b.c");
    let opened = discover(&repo);
    let names = "a a/b a/b/c a/b.c a/[b]* a/* a/x.log out/x new/x link/b/c ./a/b/c .git/HEAD";
    for revision in [opened.resolve("HEAD").unwrap(), Revision::Index, Revision::Worktree] {
        let fresh = || opened.snapshot(&revision).unwrap();
        let listed = fresh().paths().unwrap().to_vec();
        for name in names.split(' ') {
            let is_found = fresh().find(&name.into()).unwrap().is_some();
            assert_eq!(is_found, listed.contains(&name.into()), "{name} in {revision:?}");
        }
        assert_eq!(fresh().list("a/b"), ["a/b/c"]);
    }
}

#[test]
fn nothing_private_or_outside_can_be_read() {
    let repo = TestRepo::with(&[(".gitignore", ".env\n"), ("dir/a", OLD), ("local.ini", OLD)]);
    repo.write("../elsewhere/a", NEW);
    sh(&repo, "echo key >.env; ln -s ../elsewhere out; ln -s ../elsewhere/a link; git add link");
    sh(&repo, "git update-index --assume-unchanged local.ini; echo password >local.ini");
    let snapshot = discover(&repo).snapshot(&Revision::Worktree).unwrap();
    assert_eq!(snapshot.list(""), [".gitignore", "dir/a", "local.ini"]);
    assert_eq!(snapshot.read(&"local.ini".into()).unwrap(), OLD.as_bytes());
    // The folder becomes a link only after it was listed.
    sh(&repo, "rm -r dir; ln -s ../elsewhere dir");
    for path in [".env", ".git/config", "link", "out/a", "../elsewhere/a", "dir/a"] {
        assert!(snapshot.read(&path.into()).is_err(), "{path}");
    }
}
