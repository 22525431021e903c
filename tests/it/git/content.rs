//! What a file's change is, once filters, line ends and attributes have had their say.

use std::fs::File;

use revdeck::model::{Bulk, FileDiff, Scope, Whitespace};

use super::{NEW, OLD, open, sh, summary, uncommitted};
use crate::support::TestRepo;

#[test]
fn changes_without_hunks_are_still_listed() {
    let repo = TestRepo::with(&[("tool", OLD), ("logo.png", "\0\x01"), ("before", NEW)]);
    repo.write("logo.png", "\0\x02\x03");
    sh(&repo, "chmod +x tool; : >blank; git mv before after");
    let diff = open(&repo, Scope::Uncommitted);
    let expected = [
        "R before => after +0 -0",
        "? blank +0 -0",
        "M logo.png binary file, 2 B → 3 B",
        "M tool +0 -0",
    ];
    assert_eq!(summary(&diff), expected);
    assert_eq!(diff.files[3].remarks(), ["regular file → executable"]);
}

#[test]
fn bytes_reach_the_diff_unaltered() {
    let repo = TestRepo::with(&[("dos", "a\r\nb\r\n"), ("latin", "x\n"), ("open", "end")]);
    repo.write("dos", "a\r\nc\r\n");
    repo.write("latin", b"na\xefve\n");
    repo.write("open", "end\nmore");
    let diff = open(&repo, Scope::Uncommitted);
    assert_eq!(summary(&diff), ["M dos +1 -1", "M latin +1 -1", "M open +2 -1"]);
    let new = |at: usize| diff.load(&diff.files[at]).text().unwrap().new.bytes().to_vec();
    assert_eq!([new(0), new(1)], [&b"a\r\nc\r\n"[..], b"na\xefve\n"]);
}

#[test]
fn line_ends_are_converted_before_comparing() {
    for set_up in [
        "git config core.autocrlf true",
        "echo '* text eol=crlf' >.git/info/attributes",
        "echo '* text=auto' >.gitattributes; git add .; git commit -qm Rules",
    ] {
        let repo = TestRepo::with(&[("edited", OLD), ("same", OLD)]);
        sh(&repo, &format!("git config core.safecrlf true; {set_up}"));
        repo.write("edited", NEW.replace('\n', "\r\n"));
        repo.write("same", OLD.replace('\n', "\r\n"));
        assert_eq!(uncommitted(&repo), ["M edited +1 -1"], "{set_up}");
    }
}

#[test]
fn a_file_committed_with_crlf_keeps_it_under_autocrlf() {
    let repo = TestRepo::with(&[("dos", "a\r\nb\r\n")]);
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.write("dos", "a\r\nc\r\n");
    assert_eq!(uncommitted(&repo), ["M dos +1 -1"]);
}

#[test]
fn a_working_tree_encoding_is_decoded() {
    let utf16 = |text: &str| {
        "\u{feff}"
            .encode_utf16()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let repo = TestRepo::with(&[(".gitattributes", "*.rc working-tree-encoding=UTF-16\n")]);
    repo.write("app.rc", utf16(OLD));
    repo.commit("Add");
    repo.write("app.rc", utf16(NEW));
    assert_eq!(uncommitted(&repo), ["M app.rc +1 -1"]);
}

#[test]
fn a_pointer_filter_is_compared_by_its_pointers_and_sees_no_keys() {
    let mut repo = TestRepo::new();
    repo.git(&["config", "filter.big.clean", "echo \"pointer $ANTHROPIC_API_KEY\"; cksum"]);
    repo.write(".gitattributes", "*.dat filter=big\n");
    sh(&repo, "printf '\\0one' >edited.dat; printf '\\0two' >same.dat");
    repo.commit("Start");
    sh(&repo, "printf '\\0three' >edited.dat; touch -t 200101010000 same.dat");
    // Only the real binary has an environment of its own for the filter to inherit.
    repo.set_var("ANTHROPIC_API_KEY", "hunter2");
    let shown = repo.revdeck_ok(&["show-changes", "--json"]);
    assert!(shown.contains("edited.dat") && shown.contains(" pointer "), "{shown}");
    assert!(!shown.contains("same.dat") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_failing_filter_makes_one_file_unreadable() {
    let repo = TestRepo::with(&[("a.dat", OLD), ("b.txt", OLD)]);
    sh(
        &repo,
        "echo '*.dat filter=x' >.git/info/attributes; git config filter.x.clean false; git config filter.x.required true",
    );
    repo.write("a.dat", NEW);
    repo.write("b.txt", NEW);
    let files = uncommitted(&repo);
    assert!(files[0].starts_with("M a.dat cannot be read: cannot convert a.dat"), "{files:?}");
    assert_eq!(files[1], "M b.txt +1 -1");
}

#[test]
fn attributes_decide_what_is_binary() {
    let rules = "*.svg -diff\n*.pdf binary\n*.log diff\n*.ps diff=print\n";
    let repo = TestRepo::with(&[(".gitattributes", rules)]);
    repo.git(&["config", "diff.print.binary", "true"]);
    sh(&repo, "echo x | tee a.svg b.pdf d.ps; printf 'x\\0\\n' >c.log");
    let expected = [
        "? a.svg binary file, 2 B",
        "? b.pdf binary file, 2 B",
        "? c.log +1 -0",
        "? d.ps binary file, 2 B",
    ];
    assert_eq!(uncommitted(&repo), expected);
}

#[test]
fn bulk_follows_paths_unless_an_attribute_says_otherwise() {
    let rules = "api/* linguist-generated\nours.min.js -linguist-generated\nvendor/ours/* linguist-vendored=false\n";
    let repo = TestRepo::with(&[(".gitattributes", rules)]);
    repo.write("copied/.gitattributes", "*.c linguist-vendored\n");
    repo.commit("Rules");
    let expected = [
        ("api/client.go", Some(Bulk::Generated)),
        ("app.min.js", Some(Bulk::Generated)),
        ("copied/zlib.c", Some(Bulk::Vendored)),
        ("ours.min.js", None),
        ("src/vendor.rs", None),
        ("vendor/ours/a.go", None),
        ("vendor/theirs/a.go", Some(Bulk::Vendored)),
        ("web/yarn.lock", Some(Bulk::Lockfile)),
    ];
    expected.iter().for_each(|(path, _)| repo.write(path, OLD));
    let before = open(&repo, Scope::Uncommitted);
    repo.commit("Add");
    for diff in [before, open(&repo, Scope::Commit("HEAD".into()))] {
        for (path, bulk) in expected {
            assert_eq!(diff.file(&path.into()).unwrap().bulk, bulk, "{path}");
        }
    }
}

#[test]
fn a_change_cannot_mark_its_own_file_as_generated() {
    let marked = "// Code generated by stringer; DO NOT EDIT.\n";
    let repo = TestRepo::with(&[("always", marked), ("lately", OLD)]);
    repo.write("always", format!("{marked}{NEW}"));
    repo.write("lately", format!("{marked}{NEW}"));
    repo.write("new", "# @generated\n");
    repo.write("prose", "Files marked @generated are folded.\n");
    let diff = open(&repo, Scope::Uncommitted);
    let generated = diff.files.iter().map(|file| diff.load(file).text().unwrap().is_generated());
    assert_eq!(generated.collect::<Vec<_>>(), [true, false, true, false]);
}

#[test]
fn a_huge_file_gets_a_placeholder() {
    let repo = TestRepo::with(&[("a.txt", OLD)]);
    File::create(repo.root.join("server.log")).unwrap().set_len(96 << 20).unwrap();
    let diff = open(&repo, Scope::Uncommitted);
    assert!(matches!(diff.load(&diff.files[0]), FileDiff::TooLarge { size } if size == 96 << 20));
}

#[test]
fn reading_needs_no_other_program() {
    let mut repo = TestRepo::with(&[("a.txt", OLD)]);
    (0..1000).for_each(|number| repo.write(&format!("many/{}/{number}", number % 7), "x\n"));
    repo.set_var("PATH", "/nowhere");
    assert_eq!(uncommitted(&repo).iter().filter(|line| line.ends_with(" +1 -0")).count(), 1000);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_found_and_the_index_is_left_alone() {
    let repo = TestRepo::with(&[("touched", OLD)]);
    // An entry as new as its index: nothing that `lstat` reports gives the edit away.
    sh(
        &repo,
        "git config core.trustctime false; echo a >racy; touch -t 200101010000 racy; git add racy; git commit -qm Add",
    );
    sh(&repo, "echo b >racy; touch -t 200101010000 racy .git/index touched");
    let index = || std::fs::read(repo.root.join(".git/index")).unwrap();
    let before = index();
    assert_eq!(uncommitted(&repo), ["M racy +1 -1"]);
    assert_eq!(index(), before);
}

#[test]
fn an_index_without_sizes_or_times_still_tells_what_changed() {
    let repo = TestRepo::with(&[("grown", "a\n"), ("same", "a\n"), ("swapped", "a\n")]);
    sh(&repo, "rm .git/index; git read-tree HEAD; echo b >>grown; echo b >swapped");
    assert_eq!(uncommitted(&repo), ["M grown +1 -0", "M swapped +1 -1"]);
}

#[test]
fn whitespace_can_be_ignored() {
    let repo = TestRepo::with(&[("a.py", "if a:\n  b\n  c\n")]);
    repo.write("a.py", "if  a :\n\tb\r\n\td\n");
    let diff = open(&repo, Scope::Uncommitted);
    let loaded = diff.contents.load(&diff.files[0], Whitespace::Ignore);
    assert_eq!(loaded.text().unwrap().unified(0), b"@@ -3 +3 @@\n-  c\n+\td\n");
}

#[test]
fn settings_for_gits_own_output_change_nothing() {
    let repo = TestRepo::with(&[("b/a.txt", OLD)]);
    sh(
        &repo,
        "for set in 'diff.noprefix true' 'diff.mnemonicPrefix true' 'diff.external false' 'color.ui always' 'diff.relative true'; do git config $set; done",
    );
    repo.write("b/a.txt", NEW);
    assert_eq!(uncommitted(&repo), ["M b/a.txt +1 -1"]);
}

#[test]
fn readers_share_a_large_file_until_it_is_edited() {
    let large = "a line of some length, to fill the file\n".repeat(60_000);
    let repo = TestRepo::with(&[("large", &large)]);
    repo.write("large", format!("{large}one\n"));
    let diff = open(&repo, Scope::Uncommitted);
    let load = || diff.load(&diff.files[0]).text().unwrap().clone();
    let held = load();
    assert!(std::sync::Arc::ptr_eq(&held, &load()));
    repo.write("large", format!("{large}one\ntwo\n"));
    assert_eq!((held.additions(), load().additions()), (1, 2));
}
