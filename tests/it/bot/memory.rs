//! The memory fits in the summary, and losing it costs a review and never a finding.

use revdeck::{publish::MAX_BODY, pull::marker};

use super::fixture::*;
use crate::support::forge::{Account, At, TestForge};

fn reviewed_files(asked: &[String]) -> usize {
    let reviews = asked.iter().filter_map(|line| line.strip_prefix("review "));
    reviews.map(|files| files.split(' ').count()).sum()
}

/// Text that does not compress.
fn noise(seed: usize, words: usize) -> String {
    let word = |n| blake3::hash(format!("{seed} {n}").as_bytes()).to_hex()[..7].to_owned();
    Vec::from_iter((0..words).map(word)).join(" ")
}

#[test]
fn a_damaged_memory_means_a_new_review_and_no_new_comment() {
    let files = [faulty_files("a", "high", 1), faulty_files("b", "medium", 1)].concat();
    let ci = Pipeline::new(TestForge::github(), &borrowed(&files));
    let (everything, comments) = (ci.review(), ci.comments());
    let damages: [fn(&str, usize) -> String; 4] = [
        |body, at| format!("{}AAAA{}", &body[..at + 200], &body[at + 204..]),
        |body, at| format!("{}{}", &body[..at + 200], &body[at + 240..]),
        |body, at| format!("{}é{}", &body[..at + 30], &body[at + 30..]),
        |body, _| body.replace("memory-1", "memory-9"),
    ];
    for damage in damages {
        let summary = ci.summary();
        let damaged = damage(&summary.body, summary.body.find("memory-1").unwrap());
        ci.forge.edit_comment(ci.number, summary.id, &damaged);
        assert_eq!(ci.review()[0], everything[0]);
        assert_eq!(ci.comments(), comments);
        assert_has(ci.summary().body, "**1 held back**");
    }
    ci.forge.delete_comment(ci.number, ci.summary().id);
    assert_eq!((ci.review()[0].clone(), ci.comments()), (everything[0].clone(), comments));
}

#[test]
fn a_strangers_copy_of_the_memory_counts_for_nothing() {
    let ci = Pipeline::new(TestForge::gitlab(), &[("a.py", "a = 1\n")]);
    ci.review();
    let summary = ci.summary();
    ci.forge.delete_comment(ci.number, summary.id);
    let copy = ci.forge.say(Account::Outsider, ci.number, At::Pull, &summary.body);
    assert_eq!(ci.review(), ["review a.py"]);
    let comments = ci.forge.comments(ci.number);
    assert_eq!((comments.len(), comments[0].id, &comments[0].body), (2, copy, &summary.body));
}

#[test]
fn thousands_of_files_fit() {
    let files = Vec::from_iter(
        (0..3000).map(|n| (format!("src/m{}/f{n}.py", n % 40), format!("v = {n}\n"))),
    );
    let ci = Pipeline::new(TestForge::github(), &borrowed(&files));
    assert_eq!(reviewed_files(&ci.review()), 3000);
    assert!(ci.summary().body.len() < MAX_BODY / 2);
    ci.push(&[("src/m7/f7.py", "v = 0\n")]);
    assert_eq!(ci.review(), ["review src/m7/f7.py"]);
    assert_eq!(ci.labels(), ["ai-reviewed", "review effort::5/5"]);
}

#[test]
fn findings_that_do_not_fit_are_counted_and_found_again_when_they_are_wanted() {
    let file = |n| (format!("f{n:02}.py"), fault(&format!("v{n} = 1"), "medium", &noise(n, 900)));
    let files = Vec::from_iter((0..24).map(file));
    let ci = Pipeline::new(TestForge::github(), &borrowed(&files));
    for expected in [24, 0] {
        assert_eq!(reviewed_files(&ci.review()), expected);
        assert!(ci.summary().body.chars().count() <= MAX_BODY);
        assert_has(marker::strip(&ci.summary().body), "**24 held back** (24 medium)");
    }
    ci.forge.label(ci.number, "review::-vv");
    assert!((1..24).contains(&reviewed_files(&ci.review())));
    assert_eq!(ci.comments().len(), 25);
    assert!(!ci.summary().body.contains("held back"));
    assert!(ci.review().is_empty());
}

#[test]
fn a_run_with_no_model_forgets_nothing() {
    let ci = Pipeline::new(TestForge::github(), &borrowed(&faulty_files("a", "medium", 1)));
    ci.review();
    ci.run(&["review", "--post", "--checks-only"], 0);
    assert_has(ci.summary().body, "**1 held back**");
    assert!(ci.review().is_empty());
    ci.run(&["review", "--post", "--full"], 0);
    assert_eq!(ci.asked(), ["review a01.py"]);
    assert_has(ci.summary().body, "**1 held back**");
}

#[test]
fn a_file_that_goes_back_to_a_faulty_version_is_reviewed_again() {
    let faulty = faulty_files("a", "high", 1);
    let ci = Pipeline::new(TestForge::github(), &borrowed(&faulty));
    ci.review();
    ci.push(&[("a01.py", "a = 1\n"), ("big.py", &crate::review::fixture::lines("big", 3000))]);
    ci.mood.lock().unwrap().down_for = Some("File: big.py");
    ci.run(POST, 3);
    ci.mood.lock().unwrap().down_for = None;
    ci.push(&borrowed(&faulty));
    ci.review();
    let expected = [
        "AI review · 1 open finding: 1 high",
        "a01.py High: Leaks handle a01",
        "a01.py fixed High: Leaks handle a01",
    ];
    assert_eq!(ci.comments(), expected);
}
