//! An input is a patch or, if it has NUL bytes, a path and two versions of that file.

use bstr::ByteSlice;
use revdeck::{
    git::{open_patch, split_patch, unified},
    model::{Diff, FileDiff, FileEdit, Patch, RepoPath, Scope, TextDiff, Whitespace},
    workflow::writers::diff_of,
};

pub const SEEDS: &[&str] = &[
    "diff --git a/a b/a\nindex 1..2 100644\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@ f\n x\n-y\n+z\n\
     \\ No newline at end of file\n",
    "diff --git \"a/\\303\\251\" b/c d\nold mode 100644\nnew mode 100755\nsimilarity index 9%\n\
     rename from \"\\303\\251\"\nrename to c d\ndiff --git a/e b/f\ncopy from e\ncopy to f\n",
    "diff --git a/s b/s\nnew file mode 160000\n--- /dev/null\n+++ b/s\n@@ -0,0 +1 @@\n\
     +Subproject commit 12-dirty\ndiff --git a/b b/b\ndeleted file mode 120000\nGIT binary patch\n",
    "--- old/a\t1970-01-01 00:00:00.000000000\n+++ new/a\t(nonexistent)\n@@ -3 +3,0 @@\n-x\n\
     Binary files a/b and b/b differ\n",
    "diff --cc a\n--- a/a\n+++ b/a\n@@@ -1,2 -1,2 +1,2 @@@\n  x\n- y\n -z\n++w\n",
    "From 1 Mon Sep 17 00:00:00 2001\nWhy\n---\n--- a/a\n+++ b/a\n@@ -2 +2,2 @@\n-x\n+y\n+z\n-- \n\
     commit 2\n--- a/a\n+++ b/a\n@@ -3,2 +3 @@\n-z\n w\n@@ -9 +8 @@\n-a\n+ a\n",
    "src/a b.rs\0a\nb\nc\nd\ne\nf\ng\nh\ni\nj\r\n\0A\nb\nc\nd\ne\nf\ng\nh\ni\n-- j",
];

pub fn check(input: &[u8]) {
    match input.splitn_str(3, "\0").collect::<Vec<_>>()[..] {
        [path, old, new] => what_is_written_is_read_back(path, old, new),
        _ => reads_the_same_from_any_editor(input),
    }
}

fn reads_the_same_from_any_editor(patch: &[u8]) {
    let _ = split_patch(&patch.to_str_lossy());
    let read = open(patch).map(|diff| summary(&diff));
    if patch.is_ascii() && !patch.contains(&b'\r') {
        let saved = ["\u{feff}".as_bytes(), &patch.replace("\n", "\r\n")].concat();
        assert_eq!(open(&saved).map(|diff| summary(&diff)), read);
    }
}

fn what_is_written_is_read_back(path: &[u8], old: &[u8], new: &[u8]) {
    if path.split_str("/").any(|part| matches!(part, b"" | b"." | b"..")) {
        return;
    }
    let [before, after] = [old, new].map(|text| (text != b"-").then(|| text.to_vec()));
    let edits = vec![FileEdit { path: RepoPath::new(path), before, after, mode: None }];
    let diff = diff_of(&Patch { title: String::new(), edits, fixes: Vec::new() });
    let patch = Vec::from_iter(diff.files.iter().flat_map(|file| unified(file, &diff.load(file))));
    assert_eq!(summary(&open(&patch).unwrap()), summary(&diff), "{:?}", patch.as_bstr());
}

fn open(patch: &[u8]) -> Option<Diff> {
    open_patch(&Scope::PatchText(patch.into()).into(), &super::env()).ok()
}

fn summary(diff: &Diff) -> Vec<String> {
    let files = diff.files.iter().map(|file| {
        diff.contents.load(file, Whitespace::Ignore).text().map(|text| changes(text));
        let changes = match diff.load(file) {
            FileDiff::Text(text) => changes(&text),
            _ => Vec::new(),
        };
        format!("{:?} {:?} {:?} {changes:?}", file.status, file.old_path, file.path)
    });
    files.collect()
}

fn changes(text: &TextDiff) -> Vec<String> {
    let mut ends = (0, 0);
    let changes = text.changes.iter().map(|change| {
        let (old, new) = (change.old.clone(), change.new.clone());
        assert_eq!(old.start - ends.0, new.start - ends.1, "the sides agree between changes");
        assert!(old.clone().all(|line| text.old.is_known(line)));
        assert!(new.clone().all(|line| text.new.is_known(line)));
        ends = (old.end, new.end);
        format!("{change:?} {:?}", [text.old.slice(old).as_bstr(), text.new.slice(new).as_bstr()])
    });
    let changes = changes.collect();
    text.unified(3);
    changes
}
