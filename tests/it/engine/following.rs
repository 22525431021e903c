//! Which review a thread is in, and how it keeps to its code.

use revdeck::{
    config::Env,
    model::{Draft, Lines, MarkKey, Place, Request, Scope, Side, Subject},
};

use super::{AFTER, changed_repo, driver::Driver};
use crate::support::TestRepo;

fn places(repo: &TestRepo) -> Vec<Place> {
    Driver::open(repo.env()).threads.iter().map(|placed| placed.place).collect()
}

fn line(number: u32) -> Place {
    Place::Lines(Side::New, Lines::single(number))
}

fn commented() -> TestRepo {
    let repo = changed_repo();
    Driver::open(repo.env()).comment("src/store.rs", 3, "Inverted");
    repo
}

#[test]
fn a_thread_outlasts_the_replacement_of_every_neighbour_and_a_rename() {
    let numbered = |n: usize| format!("let value_{n} = {n};\n");
    let padding: String = (100..160).map(numbered).collect();
    let mut lines: Vec<String> = (0..15).map(numbered).collect();
    lines[7] = "ok();\n".to_owned();
    let repo = TestRepo::with(&[("a.rs", &padding)]);
    repo.write("a.rs", lines.concat() + &padding);
    let mut driver = Driver::open(repo.env());
    driver.comment("a.rs", 8, "Too short to be recognised alone");
    for index in (0..15).filter(|index| *index != 7) {
        lines[index] = numbered(index + 1000);
        repo.write("a.rs", format!("// moved\n{}{padding}", lines.concat()));
        driver.ok(Request::Reload);
        lines[0].insert(0, ' ');
    }
    repo.write("a.rs", format!("// moved\n// again\n{}{padding}", lines.concat()));
    repo.git(&["add", "-A"]);
    repo.git(&["mv", "a.rs", "b.rs"]);
    assert_eq!(places(&repo), [line(10)]);
    repo.commit("Rename");
    repo.write("b.rs", format!("// once more\n{}", repo.read("b.rs")));
    assert_eq!(places(&repo), [line(11)]);
}

#[test]
fn a_thread_is_outdated_or_elsewhere_and_never_hidden() {
    let repo = commented();
    repo.write("src/store.rs", AFTER.replace("> now", "< now"));
    assert_eq!(places(&repo), [Place::Outdated]);
    repo.git(&["checkout", "-q", "."]);
    repo.write("other.txt", "x\n");
    assert_eq!(places(&repo), [Place::Elsewhere]);
    repo.write("src/store.rs", AFTER);
    assert_eq!(places(&repo), [line(3)]);
}

#[test]
fn threads_drafts_and_marks_follow_uncommitted_work_to_a_new_branch() {
    let repo = commented();
    let mut driver = Driver::open(repo.env());
    let subject = Subject::Comment(driver.anchor("src/store.rs", 4));
    driver.ok(Request::SaveDraft(Draft { subject, text: "Half".to_owned() }));
    driver.ok(Request::Mark { keys: vec![MarkKey(1)], viewed: true });
    repo.git(&["switch", "-q", "-c", "expiry"]);
    repo.commit("Evict");

    let driver = Driver::open(repo.env());
    assert_eq!((driver.threads[0].place, driver.drafts.len(), driver.marks.len()), (line(3), 1, 1));
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(places(&repo), []);
}

#[test]
#[cfg(unix)]
fn threads_follow_work_whose_file_has_an_odd_name_or_is_renamed_on_the_way() {
    let (padding, odd) = ("// The same.\n".repeat(40), "naïve \"a\\b\"\t.rs");
    let repo = TestRepo::with(&[("a.rs", &padding), (odd, "")]);
    repo.write("a.rs", format!("let limit = settings.limit();\n{padding}"));
    repo.write(odd, "let total = 0;\n");
    let mut driver = Driver::open(repo.env());
    driver.comment("a.rs", 1, "Which settings?");
    driver.comment(odd, 1, "Of what?");
    repo.git(&["switch", "-q", "-c", "limits"]);
    repo.git(&["mv", "a.rs", "b.rs"]);
    assert_eq!(places(&repo), [line(1), line(1)]);
}

#[test]
fn threads_stay_with_the_branch_that_the_work_was_committed_on() {
    let repo = changed_repo();
    repo.git(&["switch", "-q", "-c", "first"]);
    Driver::open(repo.env()).comment("src/store.rs", 3, "Inverted");
    repo.commit("Evict");
    repo.git(&["switch", "-q", "-c", "stacked"]);
    assert_eq!(places(&repo), []);
    repo.git(&["switch", "-q", "first"]);
    assert_eq!(places(&repo), [line(3)]);
}

#[test]
fn stashed_work_has_its_threads_again_after_a_detour_through_the_same_file() {
    let repo = commented();
    repo.git(&["stash", "-q"]);
    repo.git(&["switch", "-q", "-c", "hotfix"]);
    repo.write("src/store.rs", "fn unrelated() {}\n");
    Driver::open(repo.env());
    repo.commit("Hotfix");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["stash", "pop", "-q"]);
    assert_eq!(places(&repo), [line(3)]);
}

#[test]
fn a_branch_has_one_review_under_every_target_and_through_amends_and_renames() {
    let repo = changed_repo();
    repo.git(&["switch", "-q", "-c", "expiry"]);
    repo.commit("Evict");
    Driver::open(repo.env()).comment("src/store.rs", 3, "Inverted");
    repo.write("src/store.rs", format!("// New\n{AFTER}"));
    repo.git(&["commit", "-q", "-a", "--amend", "-m", "Evict again"]);
    repo.git(&["branch", "-m", "eviction"]);
    assert_eq!(places(&repo), [line(4)]);

    repo.git(&["switch", "-q", "main"]);
    let mut driver = Driver::open(repo.env());
    assert!(driver.threads.is_empty());
    let (base, head) = ("main".to_owned(), "eviction".to_owned());
    driver.ok(Request::Open(Scope::Branch { base, head }.into()));
    assert_eq!(driver.threads[0].place, line(4));
    let commit = repo.git(&["rev-parse", "eviction"]).trim().to_owned();
    driver.ok(Request::Open(Scope::Commit(commit).into()));
    assert_eq!(driver.threads[0].place, line(4));
}

#[test]
fn a_detached_head_has_a_review_that_a_new_branch_inherits() {
    let repo = changed_repo();
    repo.git(&["switch", "-q", "--detach"]);
    repo.commit("Evict");
    Driver::open(repo.env()).comment("src/store.rs", 3, "Inverted");
    assert_eq!(places(&repo), [line(3)]);
    repo.git(&["switch", "-q", "-c", "rescued"]);
    assert_eq!(places(&repo), [line(3)]);
}

#[test]
fn a_patch_outside_a_repository_has_a_review_of_its_own() {
    let repo = changed_repo();
    for name in ["../one.patch", "../two.patch"] {
        repo.write(name, repo.git(&["diff"]));
    }
    let open = |name: &str| {
        let vars = repo.env().vars().map(|(k, v)| (k.to_owned(), v.to_owned())).collect::<Vec<_>>();
        let mut driver = Driver::start(Env::new(repo.outside().to_owned(), vars));
        driver.ok(Request::Open(Scope::PatchFile(name.into()).into()));
        driver.ok(Request::LoadReview);
        driver
    };
    open("one.patch").comment("src/store.rs", 3, "Inverted");
    assert_eq!(open("./one.patch").threads[0].place, line(3));
    assert!(open("two.patch").threads.is_empty());
}
