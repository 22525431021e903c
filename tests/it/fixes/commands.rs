//! Fixes from the command line, with the real journal.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::bench::{FIXER, edit, reading, turns, write};
use crate::{
    review::fixture::{BUGGY_LINE, CART, Desk, assert_has, done},
    support::model_server::{Answer, ModelServer},
};

fn commented(script: &[&[Answer]]) -> Desk {
    let desk = Desk::with_bug(ModelServer::scripted(script.concat()));
    desk.repo.revdeck_ok(&["comments", "add", "cart.py:2", "Count every item."]);
    desk
}

#[test]
fn one_undo_takes_back_every_round_and_keeps_later_edits() {
    let delete = ("write", json!({ "path": "old.sh", "delete": true }));
    let verdict = json!({ "number": 1, "verdict": "fixed", "reason": "It counts them." });
    let desk = commented(&[
        &[reading("old.sh")],
        &turns([edit("cart.py", "[1:]", "[2:]"), delete]),
        &turns([edit("cart.py", "[2:]", ""), write("new.py", "x = 1\n")]),
        &[done(), Answer::new().call("fix_verdict", verdict).finish()],
    ]);
    let repo = &desk.repo;
    repo.write("old.sh", "#!\n");
    fs::set_permissions(repo.root.join("old.sh"), PermissionsExt::from_mode(0o750)).unwrap();
    desk.configure("gates: {test: '! grep -q 2: cart.py'}");
    let state = || repo.revdeck_ok(&["comments", "list", "--all", "--json"]);

    assert_has(repo.revdeck_ok(&["fix"]), "Fixed 1 of 1. Changed 3 files");
    assert_eq!(repo.read("cart.py"), CART);
    assert_has(state(), "\"fixed\"");

    repo.write("cart.py", format!("import os\n\n\n{CART}"));
    repo.revdeck_ok(&["undo"]);
    assert_eq!(repo.read("cart.py"), format!("import os\n\n\ndef total(items):\n{BUGGY_LINE}\n"));
    assert_eq!(fs::metadata(repo.root.join("old.sh")).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(!repo.root.join("new.py").exists());
    assert_has(state(), "\"accepted\"");
}

#[test]
fn the_files_that_a_gate_rewrites_are_named() {
    let verdict = json!({ "number": 1, "verdict": "fixed", "reason": "It counts them." });
    let desk = commented(&[
        &turns([edit("cart.py", "[1:]", "")]),
        &[done(), Answer::new().call("fix_verdict", verdict).finish()],
    ]);
    desk.repo.write("other.py", "x = 1\n");
    desk.configure("gates: {lint: 'echo tidied >other.py; date >new.log', test: off}");
    let said = String::from_utf8(desk.repo.revdeck(&["fix"]).stderr).unwrap();
    assert_has(&said, "`undo` does not take back: other.py\n");
    assert!(!said.contains("$ off"), "{said}");
}

#[test]
fn a_dry_run_prints_the_very_bytes_that_git_needs() {
    let desk = commented(&[&turns([edit("latin.txt", "x", "y")])]);
    desk.repo.write("latin.txt", b"caf\xe9 \x1b\r\nx\r\n");
    desk.configure("agents: {default: {tools: {Bash: true}}}");
    desk.repo.write("../fix.patch", desk.repo.revdeck(&["fix", "--dry-run"]).stdout);
    desk.repo.git(&["apply", "../fix.patch"]);
    assert_eq!(fs::read(desk.repo.root.join("latin.txt")).unwrap(), b"caf\xe9 \x1b\r\ny\r\n");
    assert!(!desk.server.requests()[0].tools().contains(&"bash"));
}

#[test]
fn run_agent_applies_edits_that_undo_takes_back() {
    let desk = commented(&[&turns([edit("cart.py", "[1:]", "")])]);
    assert_eq!(desk.repo.revdeck_ok(&["run-agent", FIXER, "-p", "Fix it."]), "Done.\n");
    assert_eq!(desk.repo.read("cart.py"), CART);
    desk.repo.revdeck_ok(&["undo"]);
    assert_has(desk.repo.read("cart.py"), BUGGY_LINE);
}

#[test]
fn a_failed_fix_is_taken_up_again_until_it_passes() {
    let verdict = json!({ "number": 1, "verdict": "fixed", "reason": "It counts them." });
    let desk = commented(&[
        &turns([edit("cart.py", "[1:]", "[2:]")]),
        &turns([edit("cart.py", "[2:]", "[0:]")]),
        &[Answer::new().text("I see nothing to change.")],
        &[done(), Answer::new().call("fix_verdict", verdict).finish()],
    ]);
    desk.configure("gates: {test: 'grep -q 1: cart.py || test -e ../mended'}");
    let fix = ["fix", "--attempts", "1"];
    for command in [fix, fix, ["runs", "rerun", "2"]] {
        let output = desk.repo.revdeck(&command);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
    }
    assert_has(desk.server.requests()[2].text(), "An earlier attempt is already in the files");

    desk.repo.write("../mended", "");
    assert_has(desk.repo.revdeck_ok(&fix), "Fixed 1 of 1. The earlier fix");
    assert_has(desk.repo.revdeck_ok(&fix), "no finding is open");
}

#[test]
fn a_thread_whose_code_you_changed_is_not_said_to_be_closed() {
    let desk = commented(&[]);
    desk.repo.write("cart.py", "def total(items):\n    return 0\n");
    assert_has(desk.repo.revdeck_ok(&["fix"]), "the code of 1 open finding has changed");
}

#[test]
fn a_built_in_check_overrules_a_model_that_calls_its_fault_fixed() {
    let verdict = json!({ "number": 1, "verdict": "fixed", "reason": "It looks fine." });
    let judging = [done(), Answer::new().call("fix_verdict", verdict).finish()];
    let markers = "<<<<<<< ours\nx = 1\n=======\n>>>>>>> theirs\n";
    let script = [
        &turns([edit("merge.py", "import os", "import sys")])[..],
        &judging,
        &turns([edit("merge.py", markers, "x = 1\n")]),
        &judging,
    ];
    let desk = Desk::with_bug(ModelServer::scripted(script.concat()));
    desk.repo.write("merge.py", format!("import os\n{markers}"));
    desk.repo.revdeck_ok(&["review", "--checks-only"]);

    assert_has(desk.repo.revdeck_ok(&["fix"]), "Fixed 1 of 1");
    assert_has(desk.server.requests()[4].text(), "the built-in check still finds it");
    assert_eq!(desk.repo.read("merge.py"), "import sys\nx = 1\n");
}
