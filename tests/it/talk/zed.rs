//! `revdeck init --zed`.

use serde_json::Value;

use super::{fails, has};
use crate::support::TestRepo;

const FILE: &str = ".zed/tasks.json";

#[test]
fn a_new_file_is_plain_json_and_a_second_run_changes_nothing() {
    let repo = TestRepo::new();
    has(&repo.revdeck_ok(&["init", "--zed"]), &["Added 4 tasks"]);
    let written = repo.read(FILE);
    let tasks: Vec<Value> = serde_json::from_str(&written).unwrap();
    assert!(tasks.len() == 4 && tasks.iter().all(|task| task["command"] == "revdeck"));
    has(&repo.revdeck_ok(&["init", "--zed"]), &["already"]);
    assert_eq!(repo.read(FILE), written);
    assert!(!repo.root.join(".revdeck").exists());
}

#[test]
fn every_byte_that_was_there_stays_in_order() {
    let files = [
        "// Mine\n[\n  { \"label\": \"a\", \"command\": \"curl http://x/* ,] \\\" */\" } // last ]\n]\n// end ]",
        "\u{feff}[\r\n  {\r\n    \"label\": \"é\", /* ] */ \"args\": [1,],\r\n  },\r\n]\r\n",
        "[{\"label\":\"a\"}]",
        "[\n  // { \"label\": \"revdeck: read the changes\" }\n]",
        "// Nothing yet",
        "",
    ];
    for before in files {
        let repo = TestRepo::new();
        repo.write(FILE, before);
        has(&repo.revdeck_ok(&["init", "--zed"]), &["Added 4 tasks"]);
        let after = repo.read(FILE);
        let mut rest = after.chars();
        assert!(before.chars().all(|wanted| rest.any(|c| c == wanted)), "{after}");
        assert_eq!(
            after.matches('\n').count() == after.matches("\r\n").count(),
            before.contains('\r')
        );
        has(&repo.revdeck_ok(&["init", "--zed"]), &["already"]);
    }
}

#[test]
fn a_task_that_the_user_has_changed_is_left_alone() {
    let repo = TestRepo::new();
    repo.write(FILE, r#"[{ "label": "revdeck: read the changes", "command": "my-revdeck" }]"#);
    has(&repo.revdeck_ok(&["init", "--zed"]), &["Added 3 tasks"]);
    let tasks: Vec<Value> = serde_json::from_str(&repo.read(FILE)).unwrap();
    assert_eq!((tasks.len(), &tasks[0]["command"]), (4, &"my-revdeck".into()));
}

#[test]
fn a_broken_file_is_reported_by_line_and_not_touched() {
    let repo = TestRepo::new();
    for (broken, line) in [("/* a\nb */\n[\n  { label: 1 }\n]", "line 4"), ("{}", "line 1")] {
        repo.write(FILE, broken);
        has(&fails(&repo, 2, &["init", "--zed"]), &["left as it is", line]);
        assert_eq!(repo.read(FILE), broken);
    }
}

#[cfg(unix)]
#[test]
fn only_the_users_own_file_may_be_a_link() {
    let repo = TestRepo::new();
    repo.write("../dotfiles/tasks.json", "[]");
    for folder in [".zed", "../home/.config/zed"] {
        std::fs::create_dir_all(repo.root.join(folder)).unwrap();
        let link = repo.root.join(folder).join("tasks.json");
        std::os::unix::fs::symlink(repo.outside().join("dotfiles/tasks.json"), link).unwrap();
    }
    has(&fails(&repo, 2, &["init", "--zed"]), &["is a link"]);
    repo.revdeck_ok(&["init", "--zed", "--user"]);
    has(&repo.read("../dotfiles/tasks.json"), &["revdeck: read the changes"]);
}
