//! A patch is written whole, inside the working tree, and can be taken back.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use proptest::{collection::vec, prelude::*};
use revdeck::{
    model::{FileEdit, Patch},
    worktree::{ApplyError, apply, read, undo},
};

use crate::support::{TestRepo, seeded};

fn patch(edits: &[(&str, Option<&str>, Option<&str>)]) -> Patch {
    let edit = |&(path, before, after): &(&str, Option<&str>, Option<&str>)| FileEdit {
        path: path.into(),
        before: before.map(Into::into),
        after: after.map(Into::into),
        mode: None,
    };
    Patch { title: "test".into(), edits: edits.iter().map(edit).collect(), fixes: Vec::new() }
}

/// What undoing `before` → `after` leaves of a file that now holds `now`.
fn undone(before: &str, after: &str, now: &str) -> Option<String> {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a"), now).unwrap();
    let result = undo(root.path(), &patch(&[("a", Some(before), Some(after))]));
    let left = fs::read_to_string(root.path().join("a")).unwrap();
    assert!(result.is_ok() || left == now);
    result.ok().map(|()| left)
}

#[test]
fn edits_creations_and_deletions_are_applied_and_undone() {
    let repo = TestRepo::with(&[("tool", "old\r\n"), ("dir/gone", "x")]);
    fs::set_permissions(repo.root.join("tool"), Permissions::from_mode(0o750)).unwrap();
    repo.commit("Mode");
    let patch = patch(&[
        ("tool", Some("old\r\n"), Some("new")),
        ("dir/gone", Some("x"), None),
        ("new/deep/a", None, Some("y")),
    ]);
    apply(&repo.root, &patch).unwrap();
    assert_eq!(repo.git(&["status", "--short", "-uall"]), " D dir/gone\n M tool\n?? new/deep/a\n");
    assert_eq!(fs::metadata(repo.root.join("tool")).unwrap().permissions().mode() & 0o777, 0o750);
    undo(&repo.root, &patch).unwrap();
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert!(!repo.root.join("new").exists());
}

#[test]
fn one_bad_edit_stops_them_all() {
    let repo = TestRepo::with(&[("a", "1"), ("b", "1")]);
    let good = [("a", Some("1"), Some("2")), ("new/c", None, Some("2"))];
    // The last fails only when it is moved into place, after the others have been.
    for bad in [
        ("b", Some("0"), Some("2")),
        ("b", None, Some("2")),
        ("a", Some("1"), None),
        ("new", None, Some("2")),
    ] {
        assert!(apply(&repo.root, &patch(&[good[0], good[1], bad])).is_err(), "{bad:?}");
        assert_eq!(repo.git(&["status", "--short"]), "", "{bad:?}");
        assert!(!repo.root.join("new").exists(), "{bad:?}");
    }
}

#[test]
fn nothing_outside_the_working_tree_is_touched() {
    let repo = TestRepo::with(&[("a", "1")]);
    repo.git(&["init", "-q", "--bare", "store"]);
    symlink(repo.outside(), repo.root.join("out")).unwrap();
    symlink("a", repo.root.join("link")).unwrap();
    symlink("../x", repo.root.join("dangling")).unwrap();
    let absolute = repo.outside().join("x").display().to_string();
    let dot_git = [".git/hooks/x", ".GiT/x", "sub/.git/x", ".git./x", "GIT~1/x", ".g\u{200c}it/x"];
    for path in ["../x", "a/../../x", &absolute, "", "out/x", "link", "dangling", "store"]
        .into_iter()
        .chain(dot_git)
    {
        let result = apply(&repo.root, &patch(&[(path, None, Some("x"))]));
        assert!(matches!(result, Err(ApplyError::Forbidden { .. })), "{path}: {result:?}");
        assert!(read(&repo.root, &path.into()).is_err(), "{path}");
    }
    assert!(apply(&repo.root, &patch(&[("store/hooks/x", None, Some("x"))])).is_err());
    assert!(!repo.outside().join("x").exists());
}

#[test]
fn undo_keeps_later_edits_elsewhere() {
    let (before, after) = ("a\nb\nc\nd\ne\n", "a\nb\nours\nd\ne\n");
    assert_eq!(undone(before, after, "top\na\nb\nours\nd\n").unwrap(), "top\na\nb\nc\nd\n");
    assert_eq!(undone(before, after, "a\nB\nours\nD\ne\n").unwrap(), "a\nB\nc\nD\ne\n");
    assert_eq!(undone(before, "a\nb\nd\ne\n", "A\nb\nd\ne\n").unwrap(), "A\nb\nc\nd\ne\n");
}

#[test]
fn undo_refuses_when_our_lines_are_edited_or_in_doubt() {
    let (before, after) = ("a\nb\nc\nd\ne\n", "a\nb\nours\nd\ne\n");
    assert_eq!(undone(before, after, "a\nb\nours, improved\nd\ne\n"), None);
    assert_eq!(undone(before, after, "a\nb\nours\nours\nd\ne\n"), None);
    assert_eq!(undone(before, "a\nb\nd\ne\n", "a\nb\nnew\nd\ne\n"), None);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn undo_takes_back_our_edits_and_no_others(owners in vec((0..4u8, 0..3usize), 1..12)) {
        // Each block is rewritten by us (0), by someone else later (1), or by nobody.
        let file = |editors: &[u8]| -> String {
            let block = |(at, (owner, lines)): (usize, &(u8, usize))| match editors.contains(owner) {
                true => (0..*lines).map(|line| format!("edit {at}.{line}\n")).collect(),
                false => format!("block {at}\n"),
            };
            owners.iter().enumerate().map(|at| block(at) + &format!("fence {}\n", at.0)).collect()
        };
        prop_assert_eq!(undone(&file(&[]), &file(&[0]), &file(&[0, 1])), Some(file(&[1])));
    }
}
