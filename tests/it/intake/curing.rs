//! What becomes of the findings of the built-in checks as their faults are mended.

use serde_json::Value;

use super::{end_to_end::open_threads, secrets::noise};
use crate::support::{
    TestRepo,
    forge::{Account, TestForge},
};

const CONFLICT: &str = "a\n<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n";
const TWO_ERRORS: &str = "{\n\"a\": 1\n\"b\": 2,\n\"c\": 3\n\"d\": 4\n}\n";

/// A branch on which `path` holds `text`, and the one finding that the checks have there.
fn checked(path: &str, before: &str, text: &str) -> (TestRepo, Value) {
    let repo = TestRepo::with(&[(path, before)]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.write(path, text);
    repo.revdeck_ok(&["review", "--checks-only"]);
    let finding = only_finding(&repo);
    (repo, finding)
}

fn only_finding(repo: &TestRepo) -> Value {
    let [finding] = &open_threads(repo)[..] else { panic!("{:?}", open_threads(repo)) };
    finding.clone()
}

fn token(variant: usize) -> String {
    format!("ghp_{}", &noise(36 + variant)[variant..])
}

#[test]
fn a_fault_that_is_half_mended_keeps_its_thread_on_what_is_left() {
    let secret = format!("a\nT = \"{}\"", token(1));
    for (path, broken, half, line) in [
        ("a.txt", CONFLICT, CONFLICT.replace("<<<<<<< ours\n", ""), 5),
        ("a.json", TWO_ERRORS, TWO_ERRORS.replace("1\n", "1,\n"), 5),
        ("a.py", &secret, format!("b\n{secret} # old"), 3),
    ] {
        for commits in [false, true] {
            let (repo, first) = checked(path, "{}\n", broken);
            for text in [&half, broken] {
                repo.write(path, text);
                if commits {
                    repo.commit("Edit");
                }
                let now = only_finding(&repo);
                assert_eq!([&now["id"], &now["place"]], [&first["id"], &first["place"]], "{text}");
                if text == half {
                    assert_eq!(now["line"], line, "{text}");
                    assert_eq!(now["body"] == first["body"], path != "a.json");
                }
                repo.revdeck_ok(&["review", "--checks-only"]);
                assert_eq!(only_finding(&repo), now);
            }
        }
    }
}

#[test]
fn a_finding_is_fixed_when_its_file_leaves_the_change_without_the_fault() {
    for (path, broken) in [("a.txt", CONFLICT), ("a.json", TWO_ERRORS)] {
        let (repo, _) = checked(path, "{}\n", broken);
        repo.git(&["checkout", "-q", "--", path]);
        repo.write("other.txt", "other\n");
        assert_eq!(open_threads(&repo), [] as [Value; 0]);
        std::fs::remove_file(repo.root.join(path)).unwrap();
        assert_eq!(open_threads(&repo), [] as [Value; 0]);
        repo.write(path, broken);
        repo.commit("With the fault");
        repo.write("other.txt", "changed\n");
        assert_eq!(only_finding(&repo)["path"], path);
    }
}

#[test]
fn a_fault_in_the_index_stays_open_there_though_the_working_tree_lacks_it() {
    let (repo, _) = checked("a.txt", "a\n", CONFLICT);
    repo.git(&["add", "a.txt"]);
    repo.write("a.txt", "a\nx\n");
    assert_eq!(open_threads(&repo), [] as [Value; 0]);
    let gate = repo.revdeck(&["review", "--staged", "--checks-only", "--fail-on", "high"]);
    assert_eq!(gate.status.code(), Some(1));
    assert_eq!(repo.revdeck_ok(&["comments", "list", "--staged"]).matches("proposed").count(), 1);
}

#[test]
fn a_fault_that_has_come_to_have_two_threads_keeps_the_one_that_was_accepted() {
    let secret = format!("T = \"{}\"\n", token(1));
    let (repo, _) = checked("other.py", "", &secret);
    repo.write("a.py", &secret);
    repo.revdeck_ok(&["review", "--checks-only"]);
    let copy = open_threads(&repo).into_iter().find(|it| it["path"] == "a.py").unwrap();
    repo.revdeck_ok(&["comments", "accept", copy["id"].as_str().unwrap()]);
    std::fs::remove_file(repo.root.join("other.py")).unwrap();
    let listed = repo.revdeck_ok(&["comments", "list"]);
    assert!(listed.contains("accepted") && !listed.contains("fixed"), "{listed}");
    assert_eq!(open_threads(&repo), [] as [Value; 0]);
}

#[test]
fn a_published_finding_does_not_pass_the_next_error_of_its_file_off_as_fixed() {
    let forge = TestForge::github();
    forge.push("main", &[("a.json", "{}\n")]);
    forge.push("topic", &[("a.json", TWO_ERRORS)]);
    forge.open_pull("topic", "Add settings");
    let repo = forge.clone_as(Account::Author);
    repo.git(&["checkout", "-q", "topic"]);
    repo.revdeck_ok(&["review", "--checks-only"]);
    repo.revdeck_ok(&["review", "publish", "--all"]);
    repo.write("a.json", TWO_ERRORS.replace("1\n\"b\": 2", "1,\n\"b\": 22"));
    repo.revdeck_ok(&["review", "main", "--checks-only"]);
    assert!(only_finding(&repo)["body"].as_str().unwrap().contains("line 5"));
}

#[test]
fn an_older_secret_nearby_does_not_keep_a_removed_one_open() {
    let old = format!("OLD = \"{}\"\n", token(1));
    let (repo, _) = checked("a.py", &old, &format!("{old}NEW = \"{}\"\n", token(2)));
    repo.write("a.py", format!("{old}NEW = env()\n"));
    assert_eq!(open_threads(&repo), [] as [Value; 0]);
}

#[test]
fn the_finding_of_a_check_is_open_only_while_its_fault_is_there() {
    for (path, broken, mended) in [
        ("a.txt", "new\n<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n", "new\nx\n"),
        ("a.json", "{\n\"a\": 1\n\"b\": 2\n}\n", "{\n\"a\": 1,\n\"b\": 2\n}\n"),
        ("b.json", "{\n\"a\": 1\n\"b\": 2\n}\n", "{\n\"a\": 1\n,\n\"b\": 2\n}\n"),
    ] {
        let repo = TestRepo::with(&[(path, "{}\n")]);
        repo.write(path, broken);
        repo.revdeck_ok(&["review", "--checks-only"]);
        let raised = open_threads(&repo);
        assert!(!raised.is_empty(), "{path}");
        repo.write(path, mended);
        assert_eq!(open_threads(&repo), [] as [Value; 0], "{path}");
        repo.write(path, broken);
        repo.revdeck_ok(&["review", "--checks-only"]);
        assert_eq!(open_threads(&repo), raised);
    }
}
