//! Which model an agent runs on, and what happens when that one fails.

use revdeck::model::{Effort, Origin, State, Verification};

use crate::{
    review::fixture::*,
    support::model_server::{Answer, ModelServer},
};

const AGENT: &str = ".revdeck/agents/review/unified-reviewer.md";

fn models_asked(desk: &mut Desk) -> Vec<String> {
    desk.options.full = true;
    desk.review();
    desk.requests().iter().map(|r| r.body["model"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_level_of_the_chain_beats_those_before_it() {
    type Step = fn(&mut Desk);
    let steps: [(&str, Step); 8] = [
        ("model", |_| {}),
        ("space", |desk| desk.configure("agents: {namespaces: {review: {model: stand-in/space}}}")),
        ("file", |desk| desk.install(&[(AGENT, "---\nmodel: stand-in/file\n---\nP")])),
        ("own", |desk| {
            desk.configure("agents: {overrides: {review/unified-reviewer: {model: stand-in/own}}}");
        }),
        ("old", |desk| {
            desk.repo.set_var("REVIEW_AGENT_REVIEW_UNIFIED_REVIEWER_MODEL", "stand-in/old")
        }),
        ("new", |desk| {
            desk.repo.set_var("DRS_AGENT_REVIEW_UNIFIED_REVIEWER_MODEL", "stand-in/new")
        }),
        ("entry", |desk| {
            desk.configure(
                "review: {agents: [{name: review/unified-reviewer, model: stand-in/entry}]}",
            );
        }),
        ("flag", |desk| desk.options.model = Some("stand-in/flag".into())),
    ];
    let mut desk = Desk::with_bug(finder([]));
    for (model, step) in steps {
        step(&mut desk);
        assert_eq!(models_asked(&mut desk), [model]);
    }
    desk.options.model = Some("nowhere/model".into());
    assert_has(desk.refusal(), "nowhere");
}

#[test]
fn an_agent_files_wish_gives_way_but_the_users_choice_does_not() {
    let mut desk = Desk::with_bug(finder([]));
    desk.install(&[(AGENT, "---\nmodel: [absent/one, stand-in/second]\n---\nP")]);
    assert_eq!(models_asked(&mut desk), ["second"]);
    desk.install(&[(AGENT, "---\nmodel: absent/one\nmodel_fallbacks: stand-in/third\n---\nP")]);
    assert_eq!(models_asked(&mut desk), ["third"]);
    desk.install(&[(AGENT, "---\nmodel: absent/one\n---\nP")]);
    assert_eq!(models_asked(&mut desk), ["model"]);
    assert_has(desk.notices(), "passes over a model");

    desk.configure("agents: {overrides: {review/unified-reviewer: {model: absent/private}}}");
    assert_has(desk.review().incomplete.unwrap(), "absent");
    assert!(desk.requests().is_empty());
}

#[test]
fn a_failing_model_is_replaced_and_both_are_on_the_bill() {
    let mut desk =
        Desk::with_bug(ModelServer::with(|request| match request.body["model"].as_str() {
            Some("model") => Answer::error(429, "slow down"),
            _ if is_verifier(request) => confirming(1),
            _ => reporting([bug()]).finish(),
        }));
    desk.repo.set_var("FALLBACK_LLM_MODEL", "stand-in/spare");
    desk.configure("retry: {provider: {maxRetries: 0}}");
    let receipt = desk.review();
    assert_eq!(receipt.incomplete, None);
    let bills: Vec<_> = receipt.agents.iter().map(|bill| (&*bill.model, bill.success)).collect();
    assert_eq!(bills[..2], [("stand-in/model", false), ("stand-in/spare", true)]);
    assert!(
        matches!(&desk.thread("Skips").origin, Origin::Agent { model, .. } if model == "stand-in/spare")
    );
    assert_eq!(desk.notices().matches("stand-in/spare takes over").count(), 1);
    desk.review();
    assert!(desk.requests().is_empty());
}

#[test]
fn reasoning_effort_comes_from_the_flag_the_agent_or_the_default() {
    let mut desk = Desk::with_bug(finder([]));
    desk.repo.set_var("AGENT_MODEL_REASONING", "true");
    let effort = |desk: &mut Desk| {
        desk.review();
        desk.requests()[0].body["reasoning_effort"].clone()
    };
    desk.repo.set_var("REVIEW_THINKING_LEVEL", "low");
    assert_eq!(effort(&mut desk), "low");
    desk.install(&[(AGENT, "---\nthinkingLevel: Medium\n---\nP")]);
    assert_eq!(effort(&mut desk), "medium");
    desk.options.effort = Some(Effort::High);
    assert_eq!(effort(&mut desk), "high");
}

#[test]
fn an_agent_without_a_model_does_not_hold_up_the_others() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.repo.set_var("DRS_AGENT_REVIEW_VERIFIER_MODEL", "absent/judge");
    assert_eq!(desk.review().incomplete, None);
    assert_eq!(desk.standing("Skips"), (State::Proposed, Verification::Unverified));
    assert_has(desk.notices(), "absent");

    desk.repo.set_var("DRS_AGENT_REVIEW_SQL_MODEL", "absent/expert");
    desk.options.agents = vec!["review/sql".into(), "review/security".into()];
    let receipt = desk.review();
    assert_eq!(desk.requests().len(), 1);
    assert_eq!(receipt.findings[0], desk.threads[0].id);
    assert_has(receipt.incomplete.unwrap(), "absent");
}
