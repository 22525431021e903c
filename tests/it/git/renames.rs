//! Renames are found where git finds them.

use revdeck::model::Scope;

use super::{numbered, open, sh, summary, uncommitted};
use crate::support::TestRepo;

#[test]
fn a_rename_needs_half_its_content_and_a_tracked_target() {
    let [close, far, loose] = ["close", "far", "loose"].map(|name| numbered(name, 20));
    let repo = TestRepo::with(&[("close", &close), ("far", &far), ("loose", &loose)]);
    sh(&repo, "git mv close close2; git mv far far2; mv loose loose2");
    repo.write("close2", numbered("close", 12));
    repo.write("far2", numbered("far", 8));
    let expected = [
        "R close => close2 +0 -8",
        "D far +0 -20",
        "A far2 +8 -0",
        "D loose +0 -20",
        "? loose2 +20 -0",
    ];
    assert_eq!(uncommitted(&repo), expected);
    repo.git(&["add", "-N", "loose2"]);
    assert!(summary(&open(&repo, Scope::Unstaged)).contains(&"R loose => loose2 +0 -0".into()));
}

#[test]
fn identical_files_pair_by_name() {
    let repo = TestRepo::with(&[("old/a", "same\n"), ("old/b", "same\n")]);
    sh(&repo, "mkdir x y; git mv old/a y; git mv old/b x");
    assert_eq!(uncommitted(&repo), ["R old/b => x/b +0 -0", "R old/a => y/a +0 -0"]);
}
