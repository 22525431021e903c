//! Where the forge's own patch lets a comment go.

use proptest::prelude::*;
use revdeck::{
    forge::{FilePatch, Row, RowKind::*},
    model::{ForgeKind, Placed, Side},
    publish::Placer,
};

use super::bench::{comment_in, on_file, style};
use crate::support::seeded;

const HUNKS: &str = "@@ -2,3 +2,4 @@ fn f\n b\n-c\n+C\n+D\n e\n@@ -8,1 +9,2 @@\n i\n+J\n\\ No newline at end of file";
const OLD: &str = "a\nb\nc\ne\nf\ng\nh\ni\n";
const NEW: &str = "a\nb\nC\nD\ne\nf\ng\nh\ni\nJ";

fn rows(hunks: Option<&str>, kind: ForgeKind, placed: &Placed) -> Option<Option<(Row, Row)>> {
    let (path, old_path) = ("new.txt".into(), "old.txt".into());
    let patches = [FilePatch { path, old_path, hunks: hunks.map(str::to_owned) }];
    let position = Placer::new(&patches, style(kind).abilities).position(placed)?;
    assert_eq!((&position.path, &position.old_path), (&patches[0].path, &patches[0].old_path));
    Some(position.rows)
}

fn new_lines(first: u32, last: u32) -> Option<(u32, u32)> {
    let placed = comment_in("new.txt", NEW, Side::New, (first, last), "x");
    rows(Some(HUNKS), ForgeKind::GitHub, &placed)
        .flatten()
        .map(|(first, last)| (first.new, last.new))
}

#[test]
fn each_row_has_both_running_counters() {
    let row = |path, text, side, line| {
        let placed = comment_in(path, text, side, (line, line), "x");
        rows(Some(HUNKS), ForgeKind::GitLab, &placed).flatten().unwrap().1
    };
    assert_eq!(row("old.txt", OLD, Side::Old, 3), Row { kind: Removed, old: 3, new: 3 });
    assert_eq!(row("new.txt", NEW, Side::New, 4), Row { kind: Added, old: 4, new: 4 });
    assert_eq!(row("new.txt", NEW, Side::New, 5), Row { kind: Context, old: 4, new: 5 });
    let first = comment_in("new.txt", "x\n", Side::New, (1, 1), "x");
    let found = rows(Some("@@ -0,0 +1 @@\n+x\n"), ForgeKind::GitLab, &first);
    assert_eq!(found.flatten().unwrap().0, Row { kind: Added, old: 0, new: 1 });
}

#[test]
fn a_range_stays_within_one_hunk() {
    assert_eq!(new_lines(2, 5), Some((2, 5)));
    assert_eq!(new_lines(4, 9), Some((9, 9)));
    assert_eq!(new_lines(1, 3), Some((3, 3)));
    assert_eq!(new_lines(4, 7), Some((5, 5)));
    assert_eq!(new_lines(6, 8), None);
}

#[test]
fn a_file_without_a_patch_takes_only_comments_on_the_whole() {
    let (line, file) =
        (comment_in("new.txt", NEW, Side::New, (3, 3), "x"), on_file("new.txt", "x"));
    assert_eq!(rows(None, ForgeKind::GitHub, &line), None);
    assert_eq!(rows(None, ForgeKind::GitHub, &file), Some(None));
    assert_eq!(rows(Some(HUNKS), ForgeKind::Gitea, &file), None);
    assert_eq!(rows(None, ForgeKind::GitHub, &on_file("other.txt", "x")), None);
}

#[test]
fn a_comment_follows_its_code_and_never_lands_on_other_code() {
    let moved = comment_in("new.txt", "b\nC\nD\ne\n", Side::New, (2, 3), "x");
    let (first, last) = rows(Some(HUNKS), ForgeKind::GitHub, &moved).flatten().unwrap();
    assert_eq!((first.new, last.new), (3, 4));
    let changed = comment_in("new.txt", "a\nb\nother\n", Side::New, (3, 3), "x");
    assert_eq!(rows(Some(HUNKS), ForgeKind::GitHub, &changed), None);
}

#[test]
fn crlf_lines_are_found() {
    let placed = comment_in("new.txt", "x\r\ny\r\n", Side::New, (1, 2), "x");
    assert!(rows(Some("@@ -0,0 +1,2 @@\n+x\r\n+y\r\n"), ForgeKind::GitHub, &placed).is_some());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_broken_patch_gives_a_line_of_the_comment_or_none(
        hunks in "((@@ -[0-9]{1,2} \\+([0-9]|9999999999) @@|[-+ @é]?[CD]?)\n){0,8}",
    ) {
        let placed = comment_in("new.txt", NEW, Side::New, (3, 3), "x");
        if let Some((first, last)) = rows(Some(&hunks), ForgeKind::GitHub, &placed).flatten() {
            prop_assert!(first == last && last.kind != Removed);
        }
    }
}
