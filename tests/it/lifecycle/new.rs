//! `review new` and `review edit`.

use super::{buggy_pull, in_background, on_topic, refusal};
use crate::{
    review::fixture::assert_has,
    support::{
        TestRepo,
        forge::{Account, At, TestForge, on_each_forge},
    },
};

const NEW: [&str; 3] = ["review", "new", "--push"];

fn with_work(forge: &TestForge) -> TestRepo {
    let repo = forge.clone_as(Account::Author);
    repo.git(&["switch", "-q", "-c", "feat/add-cache"]);
    repo.write("cache.py", "cache = {}\n");
    repo.commit("Add a cache\n\nLookups are slow, says @sam.\n/close");
    repo.write("cache.py", "cache = dict()\n");
    repo.commit("Spell it out");
    repo
}

on_each_forge! {
    fn new_opens_one_draft_from_the_template(forge: TestForge) {
        let repo = with_work(&forge);
        assert_has(refusal(&repo, &NEW[..2]), "is not on origin; push it, or give --push");
        repo.write("cache.py", "changed\n");
        assert_has(refusal(&repo, &NEW), "uncommitted changes");
        repo.git(&["checkout", "-q", "."]);
        assert!(forge.writes().is_empty());

        assert_has(repo.revdeck_ok(&NEW), &forge.pull_url(1));
        let pull = forge.pull(1);
        assert!(pull.is_draft && pull.title.ends_with("feat: add cache"), "{pull:?}");
        assert_has(&pull.description, "## Why\n\nLookups are slow, says `@sam`.");
        assert_has(&pull.description, "## What changed\n\n- Add a cache\n- Spell it out\n");
        assert_eq!(forge.quick_actions(), [""; 0]);
        assert_has(refusal(&repo, &NEW), "already");

        assert_has(repo.revdeck_ok(&["review", "publish", "--ready"]), "as ready for review");
        assert_eq!((forge.pull(1).is_draft, &*forge.pull(1).title), (false, "feat: add cache"));
    }
}

#[test]
fn a_cut_while_opening_leaves_one_pull_request() {
    let forge = TestForge::gitlab();
    let repo = with_work(&forge);
    forge.cut_after_write(1);
    refusal(&repo, &NEW);
    assert_has(refusal(&repo, &NEW), &format!("has !1 already ({})", forge.pull_url(1)));
    assert_eq!(forge.writes().len(), 1);
}

#[test]
fn a_template_of_the_project_wins_over_the_users_and_that_over_the_forges() {
    let own = "\u{feff}{{ Title }} from {{branch}}\r\ninto {{base}}\r\n";
    let cases = [
        (&[][..], "The forge's {{own}}"),
        (&["user"], "Mine"),
        (&["user", "project"], "Cache from feat/add-cache\ninto main"),
    ];
    for (sources, expected) in cases {
        let forge = TestForge::github();
        forge.push("main", &[(".github/PULL_REQUEST_TEMPLATE.md", "The forge's {{own}}\n")]);
        let repo = with_work(&forge);
        if sources.contains(&"user") {
            repo.write_user_file("templates/review/draft-pr.md", "Mine\n");
        }
        if sources.contains(&"project") {
            repo.write(".revdeck/templates/review/draft-pr.md", own);
        }
        in_background(&repo, &[&NEW[..], &["--title", "Cache", "--base", "origin/main"]].concat());
        assert_eq!(forge.pull(1).description, expected);
    }
}

#[test]
fn new_says_what_is_wrong_before_it_pushes_or_creates() {
    let forge = TestForge::github();
    let repo = with_work(&forge);
    repo.write_user_file("templates/review/draft-pr.md", "{{titel}}");
    assert_has(refusal(&repo, &NEW), "{{titel}} is not known; use title,");
    assert_has(refusal(&repo, &["review", "new", "--base", "nowhere"]), "has no branch nowhere");
    repo.git(&["switch", "-q", "main"]);
    assert_has(refusal(&repo, &NEW), "main is the base branch");
    repo.git(&["switch", "-q", "-c", "empty"]);
    assert_has(refusal(&repo, &NEW), "empty has no commits beyond main");
    assert_has(refusal(&repo, &["review", "edit"]), "empty");
    assert!(forge.requests().iter().all(|it| !it.is_write() && !it.is_git()));
}

#[test]
fn a_local_review_is_of_the_branch_with_its_uncommitted_work() {
    let repo = TestRepo::with(&[("a.txt", "a\n")]);
    repo.git(&["switch", "-q", "-c", "topic"]);
    repo.write("b.txt", "b\n");
    repo.commit("Add b");
    repo.write("c.txt", "c\n");
    assert_has(repo.revdeck_ok(&["review", "new", "--local"]), "2 files, 0 open threads");
    repo.revdeck_ok(&["comments", "add", "c.txt:1", "Why?"]);
    assert_has(in_background(&repo, &["review", "edit", "--local"]), "2 files, 1 open thread");
    assert_has(repo.revdeck_ok(&["review", "new", "--local", "--base", "HEAD"]), "1 file,");
}

on_each_forge! {
    fn edit_finds_a_review_by_number_address_or_branch_and_writes_nothing(forge: TestForge) {
        let number = buggy_pull(&forge);
        forge.say(Account::Reviewer, number, At::Line("cart.py", 2), "Why?");
        let repo = on_topic(&forge, Account::Author);
        for name in [&[][..], &["1"], &["topic"], &[&forge.pull_url(number)]] {
            let told = repo.revdeck_ok(&[&["review", "edit"], name].concat());
            assert_has(told, "Speed up the total: 1 file, 1 open thread");
        }
        assert!(forge.writes().is_empty());
    }
}

#[test]
#[ignore = "needs gitea"]
fn a_branch_in_a_fork_gets_its_pull_request_upstream() {
    let forge = TestForge::gitea();
    forge.push("outsider:first", &[("a.txt", "a\n")]);
    forge.push("same-name", &[("b.txt", "b\n")]);
    forge.open_pull("same-name", "Someone else's");
    let repo = forge.clone_as(Account::Outsider);
    let name = forge.path.rsplit('/').next().unwrap();
    repo.git(&["remote", "rename", "origin", "upstream"]);
    repo.git(&["remote", "add", "origin", &format!("{}/outsider/{name}.git", forge.url)]);
    repo.git(&["switch", "-q", "--no-track", "-c", "same-name", "upstream/main"]);
    repo.git(&["branch", "-q", "--set-upstream-to", "upstream/main"]);
    repo.write("c.txt", "c\n");
    repo.commit("Add c");
    assert_has(repo.revdeck_ok(&NEW), "Opened draft #2: Add c");
    assert_eq!(forge.pull(2).head, repo.git(&["rev-parse", "HEAD"]).trim());
    assert_has(refusal(&repo, &NEW), "has #2 already");
    assert_has(repo.revdeck_ok(&["review", "edit"]), "#2 Add c");
}
