//! `edit` and `write` build a patch in memory that keeps everything the model did not change.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use revdeck::{model::Patch, workflow::writers::unified, worktree};
use serde_json::{Value, json};

use super::bench::{Bench, FIXER, edit, reading, turns, write};
use crate::{
    review::fixture::{Desk, assert_has},
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

fn after(file: &[u8], call: (&'static str, Value)) -> Result<Vec<u8>, String> {
    let repo = TestRepo::new();
    repo.write("a", file);
    let bench = Bench::new(repo, [reading("a")].into_iter().chain(turns([call])));
    match bench.ask(FIXER).unwrap().patch {
        Some(mut patch) => Ok(patch.edits.remove(0).after.unwrap()),
        None => Err(bench.results().remove(1)),
    }
}

/// Reads `app.py`, then makes the calls that `next` derives from its placeholder.
fn with_secret(file: &str, next: fn(&str) -> Vec<(&'static str, Value)>) -> (Bench, Option<Patch>) {
    let server = ModelServer::with(move |request| match request.tool_results()[..] {
        [] => Answer::new().call("read", json!({ "path": "app.py" })),
        [read] => turns(next(&read[read.find("REDACTED").unwrap()..][..24]))[0].clone(),
        _ => Answer::new().text("Done."),
    });
    let bench = Bench::on(Desk::new(TestRepo::with(&[("app.py", file)]), server));
    let patch = bench.ask(FIXER).unwrap().patch;
    (bench, patch)
}

#[test]
fn the_agent_sees_its_edits_and_the_disk_does_not() {
    let repo = TestRepo::with(&[("a.txt", "one\n"), ("gone.txt", "two\n")]);
    let calls = [
        edit("a.txt", "one", "two"),
        edit("a.txt", "two", "two\nthree"),
        write("new/b.txt", "two\n"),
        ("write", json!({ "path": "gone.txt", "delete": true })),
        ("read", json!({ "path": "a.txt" })),
        ("grep", json!({ "pattern": "two" })),
        ("glob", json!({ "pattern": "*.txt" })),
    ];
    let bench = Bench::new(repo, [reading("gone.txt")].into_iter().chain(turns(calls)));
    assert_eq!(bench.ask(FIXER).unwrap().patch.unwrap().edits.len(), 3);
    let seen = ["1\ttwo\n2\tthree\n", "a.txt:1: two\nnew/b.txt:1: two\n", "a.txt\nnew/b.txt"];
    assert_eq!(bench.results()[5..], seen);
    assert_eq!(bench.desk.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn line_ends_marks_and_encodings_are_kept() {
    let cases: [(&[u8], _, &[u8]); 9] = [
        (b"a\r\nb\r\n", edit("a", "a\nb", "a\nx\nb"), b"a\r\nx\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", edit("a", "c", "x"), b"a\r\nb\nx\r\n"),
        (b"\xef\xbb\xbfa\r\nb", edit("a", "a", "x"), b"\xef\xbb\xbfx\r\nb"),
        (b"a\r\nb", edit("a", "b", "b\nc"), b"a\r\nb\r\nc"),
        (b"\xef\xbb\xbfa\r\nb\r\n", write("a", "a\nc\n"), b"\xef\xbb\xbfa\r\nc\r\n"),
        (b"caf\xe9\nx\n", edit("a", "x", "y"), b"caf\xe9\ny\n"),
        (b"caf\xe9 = 1\n", edit("a", "1", "2"), b"caf\xe9 = 2\n"),
        (b"\x0c\nred = '\x1b[1m'\n", edit("a", "1m", "2m"), b"\x0c\nred = '\x1b[2m'\n"),
        (b"a\rb\r", edit("a", "b", "c"), b"a\rc\r"),
    ];
    for (file, call, expected) in cases {
        assert_eq!(after(file, call).unwrap(), expected);
    }
}

#[test]
fn an_edit_that_is_unclear_or_would_lose_bytes_is_refused() {
    let cases: [(&[u8], _, _); 6] = [
        (b"a\n", edit("a", "z", "y"), "is not in a"),
        (b"aaa\n", edit("a", "aa", "y"), "more than once"),
        (b"a\n", edit("a", "", "y"), "must be some text"),
        (b"caf\xe9\nx\n", edit("a", "x", "\u{e8}"), "not UTF-8"),
        (b"\0\x01", write("a", "x"), "binary"),
        (b"long\n", write("a", "lo[… 2 more bytes]\n"), "cut a long line"),
    ];
    for (file, call, expected) in cases {
        assert_has(after(file, call).unwrap_err(), expected);
    }
}

#[test]
fn only_what_an_agent_may_read_can_be_written() {
    let repo = TestRepo::with(&[(".gitignore", "build/\n"), ("a", "a\n")]);
    repo.write("build/old", "kept");
    symlink(repo.outside(), repo.root.join("link")).unwrap();
    let outside = repo.outside().join("x").display().to_string();
    let paths = ["../x", &outside, ".git/config", ".GIT/x", "link/x", ".env", "k.pem", "a/b", ""];
    let paths = paths.into_iter().chain(["build/old", "build/new"]);
    let paths =
        paths.chain([".revdeck/config.yaml", ".DRS/x", "b/.revdeck/x", ".gitlab-review.yml"]);
    let bench = Bench::new(repo, turns(paths.map(|path| write(path, "x"))));
    assert_eq!(bench.ask(FIXER).unwrap().patch, None);
    assert!(bench.results().iter().all(|result| !result.starts_with("Wrote")));
}

#[test]
fn a_secret_survives_a_rewrite_and_never_reaches_the_model() {
    let (bench, patch) = with_secret("password = \"k9Xv2mQpL7wz\"\nn = 1\n", |placeholder| {
        let content = format!("PASSWORD = \"{placeholder}\"\nn = 2\n");
        vec![write("app.py", &content), ("read", json!({ "path": "app.py" }))]
    });
    let after = patch.unwrap().edits.remove(0).after.unwrap();
    assert_eq!(after, b"PASSWORD = \"k9Xv2mQpL7wz\"\nn = 2\n");
    assert!(bench.desk.server.requests().iter().all(|it| !it.text().contains("k9Xv2mQpL7wz")));
}

#[test]
fn a_placeholder_cannot_be_mangled_moved_or_exposed() {
    let token = format!("t = \"ghp_{}\"\n", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let (bench, patch) = with_secret(&token, |placeholder| {
        vec![
            edit("app.py", placeholder, "REDACTED_SECRET_00000000"),
            write("other.py", placeholder),
            edit("app.py", placeholder, &format!("x{placeholder}x")),
        ]
    });
    assert_eq!(patch, None);
    let results = bench.results();
    results[1..3].iter().for_each(|result| assert_has(result, "stands for no secret"));
    assert_has(&results[3], "no longer recognised");
}

#[test]
fn a_file_edited_after_the_agent_read_it_is_not_overwritten() {
    let repo = TestRepo::with(&[("a", "old\n")]);
    let file = repo.root.join("a");
    let server = ModelServer::with(move |request| match request.tool_results().len() {
        0 => Answer::new().call("read", json!({ "path": "a" })),
        1 => {
            fs::write(&file, "the user's\n").unwrap();
            turns([write("a", "new\n")])[0].clone()
        }
        _ => Answer::new().text("Done."),
    });
    let bench = Bench::on(Desk::new(repo, server));
    assert_eq!(bench.ask(FIXER).unwrap().patch, None);
    assert_has(&bench.results()[1], "changed after you read it");
}

#[test]
fn git_applies_the_printed_patch_and_undo_brings_back_modes() {
    let repo = TestRepo::with(&[("crlf", "a\r\nb\r\n"), ("no end", "a"), ("run", "#!\n")]);
    repo.write("latin", b"caf\xe9\nx\n");
    fs::set_permissions(repo.root.join("run"), PermissionsExt::from_mode(0o750)).unwrap();
    repo.commit("More");
    let calls = [
        edit("crlf", "b", "c"),
        edit("no end", "a", "b"),
        edit("latin", "x", "y"),
        ("write", json!({ "path": "run", "delete": true })),
        ("write", json!({ "path": "bin/go", "content": "#!\n", "executable": true })),
        write("empty", ""),
    ];
    let bench = Bench::new(repo, [reading("run")].into_iter().chain(turns(calls)));
    let (repo, patch) = (&bench.desk.repo, bench.ask(FIXER).unwrap().patch.unwrap());
    assert_eq!(patch.edits.len(), 6);
    let mode = |path| fs::metadata(repo.root.join(path)).unwrap().permissions().mode() & 0o777;
    let tree = || (repo.git(&["add", "-A"]), repo.git(&["write-tree"])).1;

    worktree::apply(&repo.root, &patch).unwrap();
    let applied = tree();
    assert_eq!(mode("bin/go"), 0o755);
    worktree::undo(&repo.root, &patch).unwrap();
    assert_eq!(mode("run"), 0o750);

    repo.write("../fix.patch", unified(&patch));
    repo.git(&["apply", "../fix.patch"]);
    assert_eq!(tree(), applied);
}

#[test]
fn only_a_file_that_was_shown_whole_can_be_written_over() {
    let lines = |offset: u32| ("read", json!({ "path": "a", "offset": offset, "limit": 1 }));
    let over = || write("a", "x\n");
    let cases = [
        (vec![lines(9)], vec![over()], false),
        (vec![lines(1)], vec![over()], false),
        (vec![lines(1)], vec![lines(2), over()], false),
        (vec![edit("a", "1", "3")], vec![over()], false),
        (vec![write("b", "")], vec![("write", json!({ "path": "a", "delete": true }))], false),
        (vec![lines(2), lines(1)], vec![over()], true),
        (vec![lines(1), lines(2)], vec![edit("a", "1", "3"), over(), over()], true),
    ];
    for (first, second, is_written) in cases {
        let script = turns(first).into_iter().take(1).chain(turns(second));
        let bench = Bench::new(TestRepo::with(&[("a", "1\n2\n")]), script);
        bench.ask(FIXER).unwrap();
        let last = bench.results().pop().unwrap();
        assert_eq!(["Wrote a.", "Deleted a."].contains(&&*last), is_written, "{last}");
    }
}
