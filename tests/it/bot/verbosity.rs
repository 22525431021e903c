//! How much is posted, and what the summary says of the rest.

use revdeck::{model::Verbosity, pull::marker};

use super::fixture::*;
use crate::support::forge::{Account, TestForge};

fn inline(ci: &Pipeline) -> Vec<String> {
    let paths = ci.forge.comments(ci.number).into_iter().filter_map(|seen| seen.path);
    let mut names = Vec::from_iter(paths.map(|path| path.trim_end_matches(".py").to_owned()));
    names.sort();
    names
}

#[test]
fn each_level_posts_more_and_none_asks_the_model_again() {
    let weights = [
        ("a", "high"),
        ("b", "high style"),
        ("c", "medium"),
        ("d", "medium documentation"),
        ("e", "low"),
    ];
    let files = weights.map(|(name, weight)| faulty_files(name, weight, 1)).concat();
    let ci = Pipeline::new(TestForge::github(), &borrowed(&files));
    ci.review();
    assert_eq!(inline(&ci), ["a01"]);
    assert_has(
        ci.summary().body,
        "**4 held back** (1 high, 2 medium, 1 low). For more, add the label `review::-vvv`",
    );

    ci.run(&["review", "--post", "--verbosity", "-vv"], 0);
    assert_eq!(inline(&ci), ["a01", "c01"]);
    ci.forge.label(ci.number, "review::-v");
    ci.run(&["review", "--post", "--verbosity", "quiet"], 0);
    assert_eq!(inline(&ci), ["a01", "b01", "c01"]);
    ci.forge.label(ci.number, "-VVV");
    assert!(ci.review().is_empty());
    assert_eq!(inline(&ci), ["a01", "b01", "c01", "d01"]);
    assert_has(ci.summary().body, "**1 held back** (1 low)\n");
}

#[test]
fn a_label_is_read_in_each_of_its_spellings() {
    let levels = ["review::-v", "Review:-VV", " -vvv", "review::v", "v", "review effort::2/5", "-"];
    let (v, vv, vvv) = (Some(Verbosity::V), Some(Verbosity::Vv), Some(Verbosity::Vvv));
    assert_eq!(levels.map(Verbosity::of_label), [v, vv, vvv, None, None, None, None]);
}

#[test]
fn the_budget_holds_through_reruns_and_never_hides_news() {
    let ci = Pipeline::new(TestForge::gitlab(), &borrowed(&faulty_files("f", "high", 35)));
    for _ in 0..2 {
        ci.review();
        assert_eq!(inline(&ci).len(), 10);
        assert_has(
            ci.summary().body,
            "**25 held back** (25 high). For more, add the label `review::-v`",
        );
    }
    ci.forge.resolve(Account::Author, ci.number, ci.comment("handle f01").id, true);
    ci.review();
    assert_eq!(inline(&ci).last().unwrap(), "f11");

    ci.push(&borrowed(&faulty_files("new", "critical", 1)));
    ci.review();
    assert_eq!(inline(&ci)[10..], ["f11", "new01"]);
    ci.forge.label(ci.number, "review::-v");
    assert!(ci.review().is_empty());
    assert_has(ci.summary().body, "30 open findings: 1 critical, 29 high");
    assert_has(ci.summary().body, "- and 20 more\n\n**1 resolved** · **5 held back** (5 high)\n");
}

#[test]
fn the_summary_can_be_taken_in_at_a_glance() {
    let files = [faulty_files("a", "critical", 1), faulty_files("b", "medium", 2)].concat();
    let others = [("Cargo.lock", "version = 4\n"), ("c.py", "c = 1\n")];
    let ci = Pipeline::new(TestForge::github(), &[&borrowed(&files)[..], &others].concat());
    ci.review();
    let (head, id) = (ci.push(&[("c.py", "c = 2\n")]), ci.comment("Leaks").id);
    ci.review();
    let link = format!("{}#discussion_r{id}", ci.forge.pull_url(ci.number));
    let expected = format!(
        "### 🔴 AI review · 1 open finding: 1 critical\n\n\
         - 🔴 [Leaks handle a01]({link}) · `a01.py:1`\n\n\
         **2 held back** (2 medium). For more, add the label `review::-vv` and run the review again.\n\n\
         <details><summary>1 file not reviewed</summary>\n\n\
         - Skipped (lock file): `Cargo.lock`\n\n\
         </details>\n\n\
         <sub>4 of 5 files reviewed at `{}` (3 unchanged) · 110 tokens · 2 runs in all: 330 tokens · \
         revdeck with `stand-in/model`</sub>",
        &head[..7],
    );
    assert_eq!(marker::strip(&ci.summary().body), expected);
}

#[test]
fn the_base_commits_settings_shape_what_is_posted() {
    let settings = "review:\n  verbosity: VV\n  maxFindings: 1\n  labels: false\n  \
                    ratingReactions: [':Star:', heart]\n  cursorFixLinks: {enabled: true}\n";
    let files = faulty_files("m", "medium", 2);
    let ci = Pipeline::with_base(
        TestForge::gitlab(),
        &[(".revdeck/config.yaml", settings)],
        &borrowed(&files),
    );
    ci.review();
    let comment = ci.comment("Leaks");
    assert_has(&comment.body, "[Fix in Cursor](https://cursor.com/link/prompt?");
    assert_eq!(Vec::from_iter(comment.reactions.iter().map(|it| &it.0)), ["star", "heart"]);
    assert!(ci.labels().is_empty());

    ci.push(&borrowed(&faulty_files("n", "high", 1)));
    ci.run(&["review", "--post", "--skip-fix-in-cursor"], 0);
    assert!(!ci.comment("handle n01").body.contains("Cursor"));
}
