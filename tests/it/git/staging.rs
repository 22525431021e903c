//! Staging and unstaging files and single changes.

use proptest::{collection::vec, prelude::*};
use revdeck::{
    git::GitError,
    model::{Diff, Scope, Staging},
};

use super::{NEW, OLD, conflicted, discover, numbered, open, sh, summary};
use crate::support::{TestRepo, seeded};

fn whole(path: &str) -> Staging {
    Staging::File(path.into())
}

fn nth_change(diff: &Diff, path: &str, nth: usize) -> Staging {
    let seen = diff.load(diff.file(&path.into()).unwrap()).text().unwrap().clone();
    Staging::Changes { path: path.into(), changes: vec![seen.changes[nth].clone()], seen }
}

#[test]
fn every_kind_of_file_goes_in_and_comes_out() {
    let moved = numbered("moved", 9);
    let repo = TestRepo::with(&[("edited", OLD), ("gone", NEW), ("from", &moved), ("*", "star\n")]);
    sh(
        &repo,
        "echo x >>edited; rm gone; mv from to; git add -N to; echo y >new; ln -s x link; chmod +x '*'",
    );
    let (opened, diff) = (discover(&repo), open(&repo, Scope::Uncommitted));
    opened.stage(&diff, &whole("*")).unwrap();
    assert_eq!(summary(&open(&repo, Scope::Staged)), ["M * +0 -0"]);
    for file in &diff.files {
        opened.stage(&diff, &Staging::File(file.path.clone())).unwrap();
    }
    assert_eq!(
        repo.git(&["status", "--short"]),
        "M  *\nM  edited\nD  gone\nA  link\nA  new\nR  from -> to\n"
    );
    let staged = open(&repo, Scope::Staged);
    for file in &staged.files {
        opened.unstage(&staged, &Staging::File(file.path.clone())).unwrap();
    }
    assert_eq!(repo.git(&["diff", "--cached"]), "");
    assert_eq!(repo.read("to"), moved);
}

#[test]
fn the_only_change_of_a_new_or_deleted_file_moves_the_file() {
    let repo = TestRepo::with(&[("gone", OLD)]);
    sh(&repo, "rm gone; printf x >new; chmod +x new");
    let (opened, diff) = (discover(&repo), open(&repo, Scope::Uncommitted));
    let changes = ["gone", "new"].map(|path| nth_change(&diff, path, 0));
    changes.iter().for_each(|change| opened.stage(&diff, change).unwrap());
    assert_eq!(repo.git(&["status", "--short"]), "D  gone\nA  new\n");
    changes.iter().for_each(|change| opened.unstage(&diff, change).unwrap());
    assert_eq!(repo.git(&["status", "--short"]), " D gone\n?? new\n");
}

#[test]
fn a_change_is_staged_after_line_end_conversion() {
    let repo = TestRepo::with(&[("a", "1\n2\n3\n"), (".gitattributes", "a text eol=crlf\n")]);
    repo.write("a", "one\r\n2\r\nthree\r\n");
    let diff = open(&repo, Scope::Unstaged);
    discover(&repo).stage(&diff, &nth_change(&diff, "a", 1)).unwrap();
    assert_eq!(repo.git(&["show", ":a"]), "1\n2\nthree\n");
    let staged = open(&repo, Scope::Staged);
    discover(&repo).unstage(&staged, &nth_change(&staged, "a", 0)).unwrap();
    assert_eq!(repo.git(&["show", ":a"]), "1\n2\n3\n");
}

#[test]
fn what_was_not_seen_is_not_staged() {
    let repo = TestRepo::with(&[("a", OLD)]);
    for (scope, meanwhile) in [
        (Scope::Uncommitted, "echo unseen >>a"),
        (Scope::Unstaged, "git update-index --chmod=+x a"),
    ] {
        repo.write("a", NEW);
        let diff = open(&repo, scope);
        let change = nth_change(&diff, "a", 0);
        sh(&repo, meanwhile);
        let index = repo.git(&["ls-files", "--stage"]);
        for what in [change, whole("a")] {
            assert!(
                matches!(discover(&repo).stage(&diff, &what), Err(GitError::Stale(_))),
                "{meanwhile}"
            );
        }
        assert_eq!(repo.git(&["ls-files", "--stage"]), index);
    }
    let staged = open(&repo, Scope::Staged);
    sh(&repo, "echo unseen >>a; git add a");
    assert!(matches!(discover(&repo).unstage(&staged, &whole("a")), Err(GitError::Stale(_))));
}

#[test]
fn refusals_say_why() {
    let repo = conflicted();
    let (opened, diff) = (discover(&repo), open(&repo, Scope::Uncommitted));
    let says = |result: Result<(), GitError>, words| {
        assert!(result.as_ref().unwrap_err().to_string().contains(words), "{result:?}")
    };
    says(opened.stage(&diff, &nth_change(&diff, "a.txt", 0)), "unresolved conflict");
    says(opened.unstage(&diff, &whole("a.txt")), "unresolved conflict");
    says(
        opened.stage(&open(&repo, Scope::Commit("HEAD".into())), &whole("a.txt")),
        "only uncommitted",
    );
    repo.write(".git/index.lock", "");
    says(opened.stage(&diff, &whole("a.txt")), "index.lock");
}

#[test]
fn a_complaint_of_several_lines_keeps_its_cause() {
    let repo = conflicted();
    let (opened, diff) = (discover(&repo), open(&repo, Scope::Uncommitted));
    repo.write(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nnovelty = 1\n");
    let error = opened.stage(&diff, &whole("a.txt")).unwrap_err().to_string();
    assert!(error.ends_with("extension found: novelty"), "{error}");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn changes_move_one_at_a_time_in_any_order(moves in vec((0..4usize, any::<bool>()), 1..8)) {
        let edits = [("line 1\n", ""), ("line 3\n", "three\n3\n"), ("line 5\n", "line 5\nmore\n"), ("line 9\n", "nine")];
        let text = |on: [bool; 4]| edits.iter().zip(on).filter(|(_, on)| *on).fold(numbered("line", 9), |text, ((from, to), _)| text.replace(from, to));
        let repo = TestRepo::with(&[("a", &text([false; 4]))]);
        repo.write("a", text([true; 4]));
        let (opened, diff, mut staged) = (discover(&repo), open(&repo, Scope::Uncommitted), [false; 4]);
        for (nth, stage) in moves {
            let change = nth_change(&diff, "a", nth);
            let result = if stage { opened.stage(&diff, &change) } else { opened.unstage(&diff, &change) };
            prop_assert_eq!(result.is_ok(), staged[nth] != stage, "{:?}", result);
            staged[nth] = stage;
            prop_assert_eq!(repo.git(&["show", ":a"]), text(staged));
        }
    }
}
