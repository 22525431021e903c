//! Caps hold across parallel units, and what was found before them is kept.

use revdeck::{
    model::{CoverageStatus::*, State},
    review::Ending,
};
use serde_json::json;

use super::fixture::*;
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer, Request},
};

const PRICES: &str = "pricing: {models: {stand-in/model: {input: 10, output: 50, cacheRead: 1}}}\n";

/// Twelve units of about 16,000 tokens each.
fn large_change(server: ModelServer) -> Desk {
    let repo = TestRepo::with(&[]);
    (0..12).for_each(|n| repo.write(&format!("f{n}.py"), lines("value", 1600)));
    Desk::new(repo, server)
}

/// Uses every output token that the request allows.
fn greedy(request: &Request) -> Answer {
    done().usage(request.text().len() as u64 / 3, request.body["max_tokens"].as_u64().unwrap())
}

#[test]
fn the_cost_cap_is_never_passed() {
    for cap in [0.5, 1.3, 4.0] {
        let mut desk = large_change(ModelServer::with(greedy));
        desk.configure(&format!("{PRICES}limits: {{maxCost: {cap}}}"));
        let receipt = desk.review();
        assert!((cap - 0.4..=cap).contains(&receipt.usage().cost), "{:?}", receipt.usage());
        assert_eq!(receipt.count(Reviewed), desk.requests().len());
        assert_has(receipt.incomplete.unwrap(), "limits.maxCost");
    }
}

#[test]
fn the_token_cap_is_never_passed_and_later_runs_do_the_rest() {
    let mut desk = large_change(ModelServer::with(greedy));
    desk.configure("limits: {maxTokens: 250000}");
    let receipt = desk.review();
    assert!((200_000..=250_000).contains(&receipt.usage().tokens()), "{:?}", receipt.usage());
    assert_has(receipt.incomplete.unwrap(), "limits.maxTokens");
    assert_eq!(desk.review().incomplete, None);
}

#[test]
fn room_that_a_request_did_not_use_goes_to_the_next() {
    let mut desk = large_change(finder([]));
    desk.configure("limits: {maxTokens: 50000}");
    assert_eq!(desk.review().count(Reviewed), 12);
}

#[test]
fn a_cap_of_nothing_allows_no_request() {
    let mut desk = Desk::with_bug(finder([]));
    desk.configure(&format!("{PRICES}limits: {{maxCost: 0}}"));
    assert_eq!(status(&desk.review(), "cart.py").0, Failed);
    assert!(desk.requests().is_empty());
}

#[test]
fn the_turn_cap_ends_a_unit_after_a_warning_and_keeps_its_findings() {
    let mut desk = Desk::with_bug(ModelServer::with(|request| match is_verifier(request) {
        true => confirming(1),
        false => reporting([bug()]).call("glob", json!({ "pattern": "*" })),
    }));
    desk.configure("limits: {maxTurns: 3}");
    assert_has(desk.review().incomplete.unwrap(), "limits.maxTurns");
    let warned = desk
        .review_requests()
        .iter()
        .map(|r| r.text().contains("turn is the last"))
        .collect::<Vec<_>>();
    assert_eq!(warned, [false, false, true]);
    assert_eq!(desk.thread("Skips").state, State::Proposed);
}

#[test]
fn the_time_cap_ends_a_stream_that_never_does() {
    let mut desk = Desk::with_bug(ModelServer::with(|_| Answer::new().hold()));
    desk.configure("limits: {timeoutSeconds: 1}");
    assert_has(desk.review().incomplete.unwrap(), "limits.timeoutSeconds");
}

#[test]
fn units_run_side_by_side_up_to_the_limit() {
    let desk = large_change(ModelServer::with(|_| Answer::new().hold().finish()));
    desk.configure("limits: {concurrency: 5}");
    std::thread::scope(|scope| {
        let review = scope.spawn(|| desk.repo.revdeck_ok(&["review"]));
        desk.server.wait_for_holds(5);
        let at_once = desk.requests().len();
        desk.server.release();
        review.join().unwrap();
        assert_eq!((at_once, desk.requests().len()), (5, 12));
    });
}

#[test]
fn a_costly_run_asks_first_and_a_cached_one_does_not() {
    let mut desk = large_change(finder([]));
    desk.configure(PRICES);
    desk.options.ask_above = Some(1.0);
    let Ok(Ending::TooCostly(estimate)) = desk.run(|_| false) else { panic!("it did not ask") };
    assert_eq!((estimate.files, estimate.units, estimate.cost_cap), (12, 12, 5.0));
    assert_eq!(estimate.models, ["stand-in/model"]);
    assert!(desk.requests().is_empty());

    desk.options.ask_above = None;
    desk.review();
    let sent = desk.requests().iter().map(|request| request.text().len() / 4).sum::<usize>();
    let least_cost = sent as f64 * 10.0 / 1e6;
    assert!((least_cost..4.0 * least_cost).contains(&estimate.cost), "{estimate:?}");
    desk.options.ask_above = Some(1.0);
    assert_eq!(desk.review().count(Cached), 12);
}

#[test]
fn a_refused_key_or_an_outage_is_not_tried_for_every_unit() {
    for (code, requests) in [(401, 1), (503, 4)] {
        let mut desk = large_change(ModelServer::with(move |_| Answer::error(code, "no")));
        desk.configure("limits: {concurrency: 1}\nretry: {provider: {maxRetries: 0}}");
        let receipt = desk.review();
        assert_eq!((receipt.count(Failed), desk.requests().len()), (12, requests));
    }
}
