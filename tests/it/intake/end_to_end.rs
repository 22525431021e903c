//! Memory, imports and masking through the real binary and store.

use std::sync::{Arc, Mutex};

use revdeck::model::secrets::PLACEHOLDER;
use serde_json::{Value, json};

use super::{NEW, OLD, PATH, TEST, secrets::noise};
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

/// A repository with a change, and a reviewer who reports whatever is in the returned slot.
fn reviewed() -> (TestRepo, ModelServer, Arc<Mutex<Value>>) {
    let mut repo = TestRepo::with(&[(PATH, OLD)]);
    repo.write(PATH, NEW);
    let slot = Arc::new(Mutex::new(json!({
        "path": PATH, "line": 3, "quote": TEST, "severity": "HIGH", "category": "QUALITY", "solution": "Turn it around.",
        "title": "Live entries are evicted", "problem": "The expiry test is inverted, so fresh entries are removed.",
    })));
    let finding = slot.clone();
    let server =
        ModelServer::with(move |request| match request.tools().contains(&"report_finding") {
            true => Answer::new().call("report_finding", finding.lock().unwrap().clone()).finish(),
            false => Answer::new().finish(),
        });
    server.connect(&mut repo);
    (repo, server, slot)
}

pub fn open_threads(repo: &TestRepo) -> Vec<Value> {
    let threads: Vec<Value> =
        serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json"])).unwrap();
    threads.into_iter().filter(|thread| thread["state"] == "proposed").collect()
}

fn gate(repo: &TestRepo) -> Option<i32> {
    repo.revdeck(&["review", "--fail-on", "high"]).status.code()
}

#[test]
fn a_dismissed_finding_stays_away_after_a_rename_a_move_and_a_rewording() {
    let (repo, _server, finding) = reviewed();
    assert_eq!(gate(&repo), Some(1));
    repo.revdeck_ok(&["comments", "dismiss", open_threads(&repo)[0]["id"].as_str().unwrap()]);

    repo.git(&["mv", PATH, "src/cache.rs"]);
    repo.write("src/cache.rs", format!("// Entries expire.\n\n{NEW}"));
    finding.lock().unwrap()["path"] = json!("src/cache.rs");
    finding.lock().unwrap()["title"] = json!("Reversed expiry check");
    finding.lock().unwrap()["problem"] =
        json!("The comparison is backwards and deletes fresh entries.");
    assert_eq!((gate(&repo), open_threads(&repo)), (Some(0), vec![]));
}

#[test]
fn a_finding_merged_into_your_comment_still_fails_the_gate() {
    let (repo, _server, _) = reviewed();
    repo.revdeck_ok(&[
        "comments",
        "add",
        "src/store.rs:3",
        "Inverted expiry test? Fresh entries get removed.",
    ]);
    assert_eq!([gate(&repo), gate(&repo)], [Some(1); 2]);
}

#[test]
fn importing_our_own_report_adds_nothing() {
    let (repo, _server, _) = reviewed();
    let report = repo.outside().join("review.json");
    repo.revdeck_ok(&["review", "--format", "json", "-o", report.to_str().unwrap()]);
    let before = repo.revdeck_ok(&["comments", "list", "--json"]);
    repo.revdeck_ok(&["comments", "import", report.to_str().unwrap()]);
    assert_eq!(repo.revdeck_ok(&["comments", "list", "--json"]), before);
    assert_eq!(open_threads(&repo).len(), 1);
}

#[test]
fn a_suggestion_on_a_masked_line_keeps_the_secret_that_no_model_saw() {
    let mut repo = TestRepo::with(&[("app.py", "import db\n")]);
    let line =
        |value: &str, verify: &str| format!("db.connect(password=\"{value}\", verify={verify})");
    let secret = noise(20);
    repo.write("app.py", format!("import db\n{}\n", line(&secret, "False")));
    let server = ModelServer::with(move |request| {
        let text = request.text();
        let Some(at) = text
            .find(&format!("\"{PLACEHOLDER}"))
            .filter(|_| request.tools().contains(&"report_finding"))
        else {
            return Answer::new().finish();
        };
        let masked = text[at..].split('"').nth(1).unwrap();
        let finding = json!({ "path": "app.py", "line": 2, "quote": line(masked, "False"), "suggestion": line(masked, "True"),
            "severity": "HIGH", "category": "SECURITY", "title": "TLS is not verified", "problem": "Any certificate passes.", "solution": "Verify." });
        Answer::new().call("report_finding", finding).finish()
    });
    server.connect(&mut repo);
    assert!(!repo.revdeck_ok(&["review", "--format", "json"]).contains(&secret));
    assert!(server.requests().iter().all(|request| !request.body.to_string().contains(&secret)));

    let threads = open_threads(&repo);
    let thread = threads.iter().find(|thread| thread["title"] == "TLS is not verified").unwrap();
    repo.revdeck_ok(&["comments", "apply", thread["id"].as_str().unwrap()]);
    assert_eq!(repo.read("app.py"), format!("import db\n{}\n", line(&secret, "True")));
}

#[test]
fn a_finding_is_one_thread_after_its_fix_is_undone() {
    let (repo, _server, finding) = reviewed();
    finding.lock().unwrap()["suggestion"] = json!("    if entry.expires_at <= now {");
    repo.git(&["add", "-A"]);
    repo.revdeck_ok(&["review", "--staged"]);
    let id = open_threads(&repo)[0]["id"].as_str().unwrap().to_owned();
    repo.revdeck_ok(&["comments", "apply", &id]);
    assert_eq!(repo.revdeck(&["review", "--staged", "--fail-on", "high"]).status.code(), Some(1));

    repo.revdeck_ok(&["undo"]);
    assert_eq!(Vec::from_iter(open_threads(&repo).iter().map(|it| &it["id"])), [&id]);
    repo.revdeck_ok(&["comments", "dismiss", &id]);
    assert_eq!(gate(&repo), Some(0));

    let dropped = repo.revdeck_ok(&["comments", "list", "--state", "dropped"]);
    repo.revdeck_ok(&["comments", "reopen", dropped.split_whitespace().next().unwrap()]);
    assert_eq!(open_threads(&repo).len(), 1, "a person has the last word");
}

#[test]
fn threads_follow_a_file_whose_rename_git_does_not_see() {
    for was_added in [false, true] {
        let (repo, _server, finding) = reviewed();
        let old = if was_added { "src/new.rs" } else { PATH };
        repo.write(PATH, OLD);
        repo.write(old, NEW);
        finding.lock().unwrap()["path"] = json!(old);
        gate(&repo);
        let id = open_threads(&repo)[0]["id"].clone();
        repo.revdeck_ok(&["comments", "add", old, "On the whole file"]);
        for (from, to) in [(old, "src/cache.rs"), ("src/cache.rs", old)] {
            std::fs::rename(repo.root.join(from), repo.root.join(to)).unwrap();
            finding.lock().unwrap()["path"] = json!(to);
            assert_eq!(gate(&repo), Some(1));
            let [thread] = &open_threads(&repo)[..] else { panic!("{:?}", open_threads(&repo)) };
            assert_eq!(
                [&thread["id"], &thread["path"], &thread["place"]],
                [&id, &json!(to), &json!("current")]
            );
            assert!(!repo.revdeck_ok(&["comments", "list"]).contains(from));
        }
    }
}

#[test]
fn a_finding_on_code_that_was_indented_anew_is_found_there_by_the_next_review() {
    let (repo, _server, finding) = reviewed();
    gate(&repo);
    let indented = String::from_iter(NEW.lines().map(|line| format!("    {line}\n")));
    for (text, line) in [(format!("impl Store {{\n{indented}}}\n"), 4), (NEW.to_owned(), 3)] {
        repo.write(PATH, text);
        finding.lock().unwrap()["line"] = json!(line);
        assert_eq!(gate(&repo), Some(1));
        let [thread] = &open_threads(&repo)[..] else { panic!("{:?}", open_threads(&repo)) };
        assert_eq!([&thread["line"], &thread["place"]], [&json!(line), &json!("current")]);
    }
}

#[test]
fn an_accepted_finding_moves_with_its_repeat_and_takes_the_new_suggestion() {
    let (repo, _server, finding) = reviewed();
    let mended = TEST.replace('>', "<=");
    finding.lock().unwrap()["suggestion"] = json!(mended);
    gate(&repo);
    let id = open_threads(&repo)[0]["id"].as_str().unwrap().to_owned();
    repo.revdeck_ok(&["comments", "accept", &id]);
    let tabbed = NEW.replace("    ", "\t");
    repo.write(PATH, &tabbed);
    assert_eq!(gate(&repo), Some(1));
    assert_eq!(repo.revdeck_ok(&["comments", "list"]).matches("store.rs").count(), 1);
    repo.revdeck_ok(&["comments", "apply", &id]);
    assert_eq!(repo.read(PATH), tabbed.replace(TEST.trim(), mended.trim()));
}

#[test]
fn threads_follow_renames_that_are_committed() {
    for was_added in [false, true] {
        let (repo, _server, finding) = reviewed();
        let old = if was_added { "src/new.rs" } else { PATH };
        let tail = "// The same in every version.\n".repeat(20);
        repo.write(PATH, format!("{OLD}{tail}"));
        repo.commit("Base");
        repo.git(&["switch", "-qc", "topic"]);
        repo.write(old, format!("{NEW}{tail}"));
        repo.commit("Change");
        finding.lock().unwrap()["path"] = json!(old);
        gate(&repo);
        let id = open_threads(&repo)[0]["id"].clone();
        for (from, to) in [(old, "src/a.rs"), ("src/a.rs", "src/b.rs")] {
            repo.git(&["mv", from, to]);
            repo.commit("Rename");
            finding.lock().unwrap()["path"] = json!(to);
            assert_eq!(gate(&repo), Some(1));
            let [thread] = &open_threads(&repo)[..] else { panic!("{:?}", open_threads(&repo)) };
            assert_eq!([&thread["id"], &thread["path"]], [&id, &json!(to)]);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_file_name_gets_a_finding_past_the_gate() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    for name in [
        &b"caf\xe9.rs"[..],
        b"a\tb.rs",
        b"a\nb.rs",
        b"\x1b[2J.rs",
        b" a.rs ",
        "a\u{202e}.rs".as_bytes(),
    ] {
        let (repo, server, finding) = reviewed();
        repo.write(PATH, OLD);
        std::fs::write(repo.root.join(OsStr::from_bytes(name)), NEW).unwrap();
        // It is shown as the first is.
        std::fs::write(repo.root.join(OsStr::from_bytes(b"caf\xe8.rs")), OLD).unwrap();
        let shown = revdeck::model::visible_line(&String::from_utf8_lossy(name)).into_owned();
        finding.lock().unwrap()["path"] = json!(shown.trim());
        assert_eq!(gate(&repo), Some(1), "{shown}");
        assert!(server.requests()[0].text().contains(&format!("File: {shown} (new file)")));
    }
}
