//! What users of CodeReviewAgent expect: its flag, and a summary in the pull request's own text.

use revdeck::model::ForgeKind;

use super::fixture::*;
use crate::support::{
    forge::{Account, TestForge, on_each_forge},
    model_server::{Answer, ModelServer},
};

const SETTINGS: &str = "review: {describe: {enabled: true, inBody: true}}";

fn describing(forge: TestForge, summary: &'static str) -> Pipeline {
    let base = [(".revdeck/config.yaml", SETTINGS)];
    let mut ci = Pipeline::with_base(forge, &base, &[("a.py", "a = 1\n")]);
    ci.model = ModelServer::with(move |request| {
        let written =
            serde_json::json!({ "type": "feature", "title": "Refunds", "summary": [summary] });
        match request.tools().contains(&"describe") {
            true => Answer::new().call("describe", written).finish(),
            false => Answer::new().finish(),
        }
    });
    ci
}

on_each_forge! {
    fn the_description_replaces_its_block_and_keeps_the_authors_words(forge: TestForge) {
        let ci = describing(forge, "Fixes #7 at last");
        let old = "<!-- code-review-agent:summary-block -->\nOld\n<!-- /code-review-agent:summary-block -->";
        for (round, before, start, end) in [
            (2, "Closes #3".to_owned(), "Closes #3\n\n<!--", "-->"),
            (3, format!("Above\n{old}\nBelow"), "Above\n<!-- revdeck", "-->\nBelow"),
        ] {
            ci.forge.edit_pull(ci.number, "Add refunds", &before);
            for value in [round, round * 10] {
                ci.push(&[("a.py", &format!("a = {value}\n"))]);
                ci.run(POST, 0);
            }
            let text = ci.forge.pull(ci.number).description;
            assert!(text.starts_with(start) && text.ends_with(end), "{text}");
            assert_eq!(["Fixes `#7` at last", "Old"].map(|it| text.matches(it).count()), [1, 0]);
        }
    }
}

#[test]
fn an_authors_text_is_never_sent_back_with_a_quick_action_in_it() {
    let ci = describing(TestForge::new(ForgeKind::GitLab), "Adds refunds");
    let text = "```\n/merge\n```";
    ci.forge.edit_pull(ci.number, "Add refunds", text);
    assert_has(stderr(&ci.run(POST, 0)), "left as it is");
    assert_eq!(ci.forge.pull(ci.number).description, text);
}

#[test]
fn a_merge_request_can_be_named_by_its_flag_outside_any_repository() {
    let ci = Pipeline::new(TestForge::gitlab(), &[("a.py", "a = 1\n")]);
    let mut job = ci.forge.outside(Account::Bot);
    ci.model.connect(&mut job);
    job.revdeck_ok(&["review", "--post", "--gitlab-mr", &ci.forge.pull_url(ci.number)]);
    assert_has(ci.summary().body, "No findings");
}
