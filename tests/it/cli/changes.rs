//! `show-changes`.

use serde_json::json;

use super::{command, error, on_terminal, parsed};
use crate::{
    engine::{AFTER, changed_repo},
    support::TestRepo,
};

#[test]
fn the_patch_is_one_that_git_applies() {
    let repo = changed_repo();
    repo.write("odd name é.txt", b"latin \xe9\r\n\x1b[31m no newline");
    repo.revdeck_ok(&["show-changes", "-o", "../all.patch"]);
    repo.git(&["stash", "-q", "-u"]);
    repo.git(&["apply", "../all.patch"]);
    assert_eq!(repo.read("src/store.rs"), AFTER);
    let odd = std::fs::read(repo.root.join("odd name é.txt")).unwrap();
    assert_eq!(odd, b"latin \xe9\r\n\x1b[31m no newline");
}

#[test]
fn the_json_has_the_promised_fields_in_path_order() {
    let repo = TestRepo::with(&[("old.txt", "one\ntwo\nthree\n")]);
    repo.git(&["mv", "old.txt", "renamed.txt"]);
    repo.write("image.bin", b"\0\x01");
    (0..30).for_each(|n| repo.write(&format!("z/{n:02}.txt"), "new\n"));
    let mut files = parsed(&repo.revdeck(&["show-changes", "--json"]))["files"].take();
    assert!(files[1]["patch"].take().as_str().unwrap().contains("rename to renamed.txt"));
    let renamed = json!({"path": "renamed.txt", "oldPath": "old.txt", "status": "renamed",
        "additions": 0, "deletions": 0, "binary": false, "patch": null});
    assert_eq!((&files[0]["binary"], &files[1]), (&json!(true), &renamed));
    assert!((0..30).all(|n| files[n + 2]["path"] == format!("z/{n:02}.txt")));
}

#[test]
fn one_file_is_found_from_the_working_directory_or_the_top() {
    let repo = changed_repo();
    repo.write("other.txt", "x\n");
    let absolute = repo.root.join("src/store.rs");
    for path in ["store.rs", "src/store.rs", "../src/./store.rs", absolute.to_str().unwrap()] {
        let mut command = command(&repo, &["show-changes", "--json", "--file", path]);
        let files =
            parsed(&command.current_dir(repo.root.join("src")).output().unwrap())["files"].take();
        assert_eq!(
            (files.as_array().unwrap().len(), &files[0]["path"]),
            (1, &json!("src/store.rs"))
        );
    }
    assert!(error(&repo, &["show-changes", "--file", "nope"]).contains("not among the changed"));
}

#[test]
fn nothing_in_a_file_steers_the_terminal() {
    let mut repo = TestRepo::with(&[]);
    let hostile = "\x1b]0;title\x07 \u{9b}2J \u{202e}";
    repo.write("a.txt", hostile);
    assert!(
        on_terminal(&repo, &["show-changes"]).contains("\x1b[32m+␛]0;title␇ <U+009B>2J <U+202E>")
    );
    repo.set_var("NO_COLOR", "1");
    for args in [&["show-changes"][..], &["show-changes", "--json"]] {
        assert!(!on_terminal(&repo, args).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']));
    }
    let changes = parsed(&repo.revdeck(&["show-changes", "--json"]));
    assert!(changes["files"][0]["patch"].as_str().unwrap().contains(hostile));
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let repo = changed_repo();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for args in [&["show-changes"][..], &["review", "--checks-only"], &["comments", "export"]] {
        let mut command = command(&repo, args);
        command.stdout(writer.try_clone().unwrap()).stderr(writer.try_clone().unwrap());
        assert!(command.status().unwrap().success(), "{args:?}");
    }
}
