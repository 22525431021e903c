//! Only what has changed since your last review.

use revdeck::{
    git::unified,
    model::{Publication, PullRequest, Request},
};

use super::cockpit;
use crate::{
    engine::driver::Driver,
    support::forge::{Account, TestForge, on_each_forge},
};

/// Thirty numbered lines, some of them replaced.
fn lines(changes: &[(usize, &str)]) -> String {
    let mut lines = Vec::from_iter((0..30).map(|n| format!("line {n}\n")));
    changes.iter().for_each(|(at, text)| lines[*at] = format!("{text}\n"));
    lines.concat()
}

fn reviewed(driver: &mut Driver) {
    let publication = Publication { summary: "Nearly".into(), ..Publication::default() };
    driver.ok(Request::Pull(PullRequest::Publish { publication, seal: None }));
}

/// Each file's status and path, and then its changed lines.
fn news(driver: &mut Driver) -> Vec<String> {
    driver.ok(Request::Pull(PullRequest::Show { since_review: true }));
    assert!(driver.page().is_since_review);
    let (diff, mut news) = (driver.diff.clone().unwrap(), Vec::new());
    for file in &diff.files {
        news.push(format!("{} {}", file.status.letter(), file.path));
        let patch = String::from_utf8(unified(file, &diff.load(file))).unwrap();
        let hunks = patch.lines().skip_while(|line| !line.starts_with("@@"));
        news.extend(hunks.filter(|line| line.starts_with(['+', '-'])).map(str::to_owned));
    }
    news
}

on_each_forge! {
    fn after_a_rebase_only_the_authors_changes_are_new(forge: TestForge) {
        forge.push("main", &[("both.txt", &lines(&[])), ("same.txt", &lines(&[])), ("undone.txt", "a\n")]);
        let mine = lines(&[(20, "mine")]);
        forge.push("work", &[("both.txt", &mine), ("same.txt", &mine), ("undone.txt", "b\n")]);
        forge.open_pull("work", "Work");
        let repo = forge.clone_as(Account::Reviewer);
        let mut driver = cockpit(&repo, 1);
        let show = Request::Pull(PullRequest::Show { since_review: true });
        assert!(driver.refused(show.clone()).contains("have not published a review"));
        reviewed(&mut driver);
        assert!(driver.refused(show).contains("nothing has been pushed"));

        let theirs = lines(&[(2, "theirs\nand more")]);
        forge.push("main", &[("both.txt", &theirs), ("same.txt", &theirs), ("base.txt", "x\n")]);
        forge.rebase("work");
        assert_eq!(news(&mut driver), [""; 0]);

        let better = lines(&[(2, "theirs\nand more"), (20, "better")]);
        forge.push("work", &[("both.txt", &better), ("undone.txt", "a\n"), ("base.txt", "y\n")]);
        let expected =
            ["M base.txt", "-x", "+y", "M both.txt", "-mine", "+better", "M undone.txt", "-b", "+a"];
        assert_eq!(news(&mut driver), expected);

        // A machine that has never had the reviewed commit.
        let shallow = forge.clone_as(Account::Reviewer);
        shallow.git(&["fetch", "-q", "--depth=1", "origin"]);
        assert_eq!(news(&mut cockpit(&shallow, 1)), expected);
        driver.ok(Request::Pull(PullRequest::Show { since_review: false }));
        assert_eq!((driver.diff.as_ref().unwrap().files.len(), driver.page().is_since_review), (3, false));
    }
}

#[test]
fn what_a_rebase_settled_or_lost_shows_and_the_bases_renames_do_not() {
    let forge = TestForge::github();
    let named = |name: &str| lines(&[]).replace("line", name);
    let [clash, lost, moved] = ["clash", "lost", "moved"].map(named);
    forge.push("main", &[("clash", &clash), ("lost", &lost), ("moved", &moved)]);
    let edit = |text: &str, word: &str| text.replace(" 9\n", &format!(" {word}\n"));
    forge.push(
        "work",
        &[("clash", &edit(&clash, "mine")), ("moved", &edit(&moved, "mine")), ("new", "n\n")],
    );
    forge.open_pull("work", "Work");
    let repo = forge.clone_as(Account::Reviewer);
    let mut driver = cockpit(&repo, 1);
    reviewed(&mut driver);

    forge.push("main", &[("clash", &edit(&clash, "theirs")), ("lost", &edit(&lost, "fixed"))]);
    forge.work_on("main", |repo| drop(repo.git(&["mv", "moved", "there"])));
    let rebased =
        [("clash", &*edit(&clash, "both")), ("lost", &lost), ("there", &edit(&moved, "mine"))];
    forge.force_push("work", &rebased);
    let expected = [
        "M clash",
        "-clash mine",
        "+clash both",
        "M lost",
        "-lost fixed",
        "+lost 9",
        "D new",
        "-n",
    ];
    assert_eq!(news(&mut driver), expected);
}
