//! A dismissal becomes a line that reviewers read.

use revdeck::{model::Thread, review::rule_patch, worktree};

use super::fixture::*;

const HEADING: &str = "## Findings that this project does not want";

fn dismissed(desk: &mut Desk, reason: &str) -> Thread {
    desk.review();
    Thread { reason: Some(reason.to_owned()), ..desk.thread("Skips").clone() }
}

#[test]
fn the_rule_reaches_the_next_review_and_is_added_once() {
    let mut desk = Desk::with_bug(finder([bug()]));
    let thread = dismissed(&mut desk, "The first item\n# is a header");
    let root = desk.repo.root.clone();
    worktree::apply(&root, &rule_patch(&root, &desk.config(), &thread).unwrap()).unwrap();
    let rule = "- Do not report findings like \"Skips\" (dismissed in cart.py): The first item # is a header";
    assert_eq!(desk.repo.read(".revdeck/context.md"), format!("{HEADING}\n\n{rule}\n"));
    desk.review();
    assert_has(desk.requests()[0].body["messages"][0]["content"].as_str().unwrap(), rule);
    assert_has(rule_patch(&root, &desk.config(), &thread).unwrap_err().to_string(), "already");
}

#[test]
fn the_rule_joins_its_section_in_the_files_own_line_ends() {
    let mut desk = Desk::with_bug(finder([bug()]));
    let thread = dismissed(&mut desk, " ");
    let rule = "- Do not report findings like \"Skips\" (dismissed in cart.py).";
    for (before, after) in [
        ("A shop.".to_owned(), format!("A shop.\n\n{HEADING}\n\n{rule}\n")),
        (
            format!("\u{feff}{HEADING}\r\n- One\r\n\r\n# More\r\n"),
            format!("\u{feff}{HEADING}\r\n- One\r\n{rule}\r\n\r\n# More\r\n"),
        ),
    ] {
        desk.repo.write(".drs/context.md", before);
        let edit = rule_patch(&desk.repo.root, &desk.config(), &thread).unwrap().edits.remove(0);
        assert_eq!((edit.path, edit.after), (".drs/context.md".into(), Some(after.into_bytes())));
    }
}
