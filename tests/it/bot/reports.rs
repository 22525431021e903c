//! `post-comments`: the shards of one run, and reviews that were saved elsewhere.

use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::{
    TestRepo,
    forge::{Account, TestForge, on_each_forge},
};

const JOIN: [&str; 8] = ["post-comments", "-i", "1.json", "2.json", "-i", "3.json", "-i", "4.json"];

fn many_findings(forge: TestForge) -> Pipeline {
    let weights = [("c", "critical", 2), ("h", "high", 11), ("m", "medium", 3)];
    let files = weights.map(|(name, weight, count)| faulty_files(name, weight, count)).concat();
    Pipeline::new(forge, &borrowed(&files))
}

/// The last job, with the reports of those of four shards that `ran`.
fn last_job(ci: &Pipeline, ran: &[usize]) -> TestRepo {
    let job = ci.job();
    ci.forge.forget_requests();
    for number in ran {
        let shard = ci.run(&["review", "--shard", &format!("{number}/4"), "--format", "json"], 0);
        job.write(&format!("{number}.json"), shard.stdout);
    }
    assert!(ci.forge.writes().is_empty());
    job
}

fn reviewed(ci: &Pipeline) -> Vec<usize> {
    let reviews = ci.asked().into_iter().filter(|line| line.starts_with("review "));
    reviews.map(|line| line.split(' ').count() - 1).collect()
}

fn drs_review() -> Value {
    let issue = |file, severity, title| {
        json!({
            "category": "QUALITY", "severity": severity, "title": title, "file": file, "line": 1,
            "problem": format!("{title}."), "solution": "Mend it.", "agent": "unified",
        })
    };
    let issues = [
        issue("a.py", "HIGH", "Overflows"),
        issue("a.py", "MEDIUM", "Shadows a name"),
        issue("gone.py", "HIGH", "Elsewhere"),
    ];
    json!({ "summary": { "filesReviewed": 1 }, "issues": issues })
}

on_each_forge! {
fn four_shards_give_the_findings_of_one_run(forge: TestForge) {
    let whole = many_findings(TestForge::new(forge.kind));
    let expected = whole.run(&["review", "--post", "--format", "json"], 0);
    let ci = many_findings(forge);
    let args = [&JOIN[..], &["--format", "json"]].concat();
    let joined = exits(last_job(&ci, &[1, 2, 3, 4]).revdeck(&args), 0);
    assert_eq!(reviewed(&ci), [4; 4]);
    assert_eq!((ci.comments(), ci.labels()), (whole.comments(), whole.labels()));
    assert_eq!((ci.comments().len(), titles(&joined.stdout)), (11, titles(&expected.stdout)));
    assert_has(ci.comment("handle c01").body, "Written by AI (`stand-in/model`)");
    assert_has(ci.summary().body, "**6 held back** (3 high, 3 medium)");
    assert_eq!(ci.runs()[0].usage().tokens(), 880);

    // They share one memory with an unsharded run, and confirm fixes as it does.
    assert!(ci.review().is_empty());
    for each in [&ci, &whole] {
        each.push(&[("c01.py", "c = 1\n")]);
    }
    exits(last_job(&ci, &[1, 2, 3, 4]).revdeck(&JOIN), 0);
    assert_eq!(ci.asked(), ["review c01.py"]);
    whole.review();
    assert_eq!(ci.comments(), whole.comments());
    assert_has(ci.summary().body, "**1 fixed** · **5 held back**");
}
}

#[test]
fn a_missing_shard_leaves_the_review_incomplete_until_it_has_run() {
    let ci = many_findings(TestForge::github());
    let job = last_job(&ci, &[1, 4]);
    job.write("2.json", "");
    exits(job.revdeck(&JOIN), 3);
    assert_has(ci.summary().body, "### ⚠️ AI review · Incomplete, with");
    assert_has(ci.summary().body, "8 of 16 files reviewed");
    assert_has(ci.comment("did not finish").body, "shards 2/4, 3/4 are missing");
    assert_eq!(reviewed(&ci), [4; 2]);

    exits(last_job(&ci, &[1, 2, 3, 4]).revdeck(&JOIN), 0);
    assert_eq!(reviewed(&ci), [4; 2]);
    exits(last_job(&ci, &[1]).revdeck(&JOIN), 3);
    assert!(ci.review().is_empty());
    assert_eq!(ci.labels()[0], "ai-reviewed");
}

#[test]
fn reports_that_do_not_belong_together_or_to_the_head_are_not_posted() {
    let ci = many_findings(TestForge::github());
    let job = last_job(&ci, &[1]);
    job.write("half.json", ci.run(&["review", "--shard", "2/2", "--format", "json"], 0).stdout);
    job.write("broken.json", "{\"issues\": [");
    let refusals = [
        ("1.json", "shard 1/4 is given twice"),
        ("half.json", "does not belong"),
        ("broken.json", "broken.json: the report is not valid JSON"),
    ];
    for (other, why) in refusals {
        assert_has(stderr(&exits(job.revdeck(&["post-comments", "-i", "1.json", other]), 2)), why);
    }
    assert_has(
        stderr(&exits(job.revdeck(&["post-comments", "-i", "no.json"]), 2)),
        "cannot read no.json",
    );
    assert_eq!(ci.comments().len(), 1);

    ci.push(&[("new.py", "x = 1\n")]);
    let later = ci.job();
    later.write("1.json", job.read("1.json"));
    ci.forge.forget_requests();
    exits(later.revdeck(&["post-comments", "-i", "1.json"]), 3);
    assert!(ci.forge.writes().is_empty());
}

on_each_forge! {
fn a_review_document_and_a_workflows_envelope_are_posted_once(forge: TestForge) {
    let ci = Pipeline::new(forge, &[("a.py", "a = b + c\n")]);
    let clone = ci.forge.clone_as(Account::Reviewer);
    clone.git(&["checkout", "-q", BRANCH]);
    let envelope = json!({ "workflow": "review", "artifacts": { "review": drs_review() }, "output": "Done" });
    clone.write("../document.json", format!("\u{feff}{}", drs_review()));
    clone.write("../envelope.json", envelope.to_string());
    let (number, path) = (ci.number.to_string(), &ci.forge.path);
    let named: &[&str] = match ci.forge.kind {
        ForgeKind::GitHub => &["--owner", "acme", "--repo", "shop", "--pr", &number],
        ForgeKind::GitLab => &["--project", path, "--mr", &number],
        ForgeKind::Gitea => &["--pr", &number],
    };
    for (input, target) in [("../envelope.json", named), ("../document.json", &[])] {
        clone.revdeck_ok(&[&["post-comments", "--fix-in-cursor", "--input", input], target].concat());
        assert_eq!(ci.comments(), ["AI review · 1 open finding: 1 high", "a.py High: Overflows"]);
        assert_has(ci.summary().body, "**1 held back** (1 medium)");
    }
    assert_has(ci.comment("Overflows").body, "Written by an AI model · [Fix in Cursor]");
}
}

#[test]
fn a_report_with_no_commit_is_posted_only_from_the_pull_requests_checkout() {
    let ci = Pipeline::new(TestForge::github(), &[("a.py", "a = b + c\n")]);
    let (clone, url) = (ci.forge.clone_as(Account::Reviewer), ci.forge.pull_url(ci.number));
    clone.write("../review.json", drs_review().to_string());
    let post = |more: &[&str]| {
        clone.revdeck(&[&["post-comments", &url, "-i", "../review.json"], more].concat())
    };
    assert_has(stderr(&exits(post(&[]), 2)), "--skip-branch-check");
    assert!(ci.comments().is_empty());
    exits(post(&["--skip-branch-check"]), 0);
    clone.git(&["remote", "remove", "origin"]);
    assert_has(stderr(&exits(post(&["--skip-branch-check"]), 2)), "--skip-repo-check");
    exits(post(&["--skip-repo-check"]), 0);
    assert_eq!(ci.comments().len(), 2);
}

#[test]
fn a_local_review_keeps_its_coverage_and_a_script_may_filter_a_shard() {
    let ci = Pipeline::new(TestForge::github(), &borrowed(&faulty_files("a", "high", 3)));
    let mut clone = ci.forge.clone_as(Account::Reviewer);
    ci.model.connect(&mut clone);
    clone.git(&["checkout", "-q", BRANCH]);
    clone.revdeck_ok(&["review", "main", "HEAD", "-o", "../part.json", "--", "a01.py"]);
    exits(clone.revdeck(&["post-comments", "-i", "../part.json"]), 3);
    assert_has(ci.summary().body, "1 of 3 files reviewed");
    assert_has(ci.comment("handle a01").body, "Written by AI (`stand-in/model`)");

    let shard = clone.revdeck_ok(&["review", "--pr", "--shard", "1/1", "--format", "json"]);
    let mut shard: Value = serde_json::from_str(&shard).unwrap();
    shard["issues"].as_array_mut().unwrap().retain(|issue| issue["file"] == "a03.py");
    shard["issues"][0]["title"] = "Reworded".into();
    clone.write("../shard.json", shard.to_string());
    clone.revdeck_ok(&["post-comments", "-i", "../shard.json"]);
    assert_eq!(ci.comments()[1..], ["a01.py High: Leaks handle a01", "a03.py High: Reworded"]);
}
