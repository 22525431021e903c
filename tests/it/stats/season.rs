//! Four weeks of reviews in two projects, few enough to work every figure out by hand.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use revdeck::{
    model::{
        AgentUsage, Dropped, ForgeKind, Hosted, NoteId, Pull, PullState, RunOutcome, RunRecord,
        ThreadId, Tip, Usage,
        stats::{Fate, Feedback, Sighting, Wording},
    },
    store::{Reading, Scorebook},
};

use crate::support::TestRepo;

pub const SHOP: &str = "forge.test/acme/shop";
pub const BLOG: &str = "forge.test/acme/blog";

/// A person, their rating or 0, and their replies.
pub type Said<'a> = (&'a str, u8, u32);

pub fn book(repo: &TestRepo) -> Scorebook {
    Scorebook::open(&repo.env().data_dir().unwrap()).unwrap()
}

/// March 2020 has Mondays on the 2nd, 9th, 16th and 23rd.
pub fn record(repo: &TestRepo) {
    use {
        Fate::{Dismissed, Fixed, Ignored, Posted, Resolved},
        RunOutcome::*,
    };
    let shop = [
        finding(
            "02T00:00:00",
            "big security HIGH",
            Fixed,
            "Token leaks",
            &[("ann", 5, 0), ("bob", 4, 1)],
        ),
        finding("08T23:59:59", "big style LOW", Ignored, "Name is long", &[("ann", 1, 2)]),
        finding("09T00:00:00", "small security HIGH", Resolved, "Lock is held", &[("bob", 3, 0)]),
        finding(
            "10T12:00:00",
            "small style LOW",
            Resolved,
            "Use a loop",
            &[("ann", 1, 0), ("bob", 2, 1)],
        ),
        finding("24T12:00:00", "big security CRITICAL", Posted, "Query is open", &[("cy", 0, 1)]),
    ];
    let blog = [
        finding("25T12:00:00", "big security HIGH", Fixed, "Path escapes", &[("ann", 5, 0)]),
        finding("26T12:00:00", "small style LOW", Dismissed, "Add a comment", &[]),
    ];
    let dropped = Dropped { misplaced: 1, duplicate: 2, refuted: 3, minor: 4, over_budget: 5 };
    let runs = vec![
        RunRecord { dropped, ..run("02T00:00:00", Complete, 10, &[("big", true, 1000, 0.5)]) },
        run("09T00:00:00", Complete, 30, &[("big", false, 100, 0.25), ("small", true, 2000, 0.25)]),
        run("24T12:00:00", Failed, 2, &[]),
    ];
    save(repo, SHOP, shop.into(), runs);
    save(
        repo,
        BLOG,
        blog.into(),
        vec![run("25T12:00:00", Incomplete, 18, &[("big", true, 900, 1.0)])],
    );
}

/// `kind` is a model, a reviewer and a severity.
pub fn finding(time: &str, kind: &str, fate: Fate, title: &str, said: &[Said]) -> Sighting {
    let kind = Vec::from_iter(kind.split(' ').map(str::to_owned));
    let [model, reviewer, severity] = kind.try_into().unwrap();
    let given = |(person, score, replies): &Said| {
        (
            person.to_string(),
            Feedback { score: Some(*score).filter(|it| *it > 0), replies: *replies },
        )
    };
    let body = format!("The **whole text** of {title}.");
    Sighting {
        project: String::new(),
        created: in_march(time),
        model,
        reviewer,
        severity,
        fate,
        feedback: said.iter().map(given).collect(),
        wording: Some(Wording { path: "app.py".into(), title: title.into(), body }),
        comment: Some((NoteId("1".into()), "https://forge.test/pull/1#note_1".into())),
    }
}

/// As one pull request that has been collected.
pub fn save(repo: &TestRepo, project: &str, findings: Vec<Sighting>, runs: Vec<RunRecord>) {
    let pull = pull(1, Timestamp::now());
    let named = |it| (ThreadId::random(), Sighting { project: project.to_owned(), ..it });
    let findings = BTreeMap::from_iter(findings.into_iter().map(named));
    let reading = Reading { pull, asked: Timestamp::now(), findings, runs, notes: HashSet::new() };
    book(repo).save(project, &reading).unwrap();
}

pub fn pull(number: u64, updated: Timestamp) -> Pull {
    let tip = || Tip { branch: "main".into(), commit: String::new() };
    let server = "https://forge.test".into();
    Pull {
        repository: Hosted { kind: ForgeKind::GitHub, server, path: "acme/shop".into() },
        number,
        url: "https://forge.test/pull/1".into(),
        title: String::new(),
        description: String::new(),
        author: String::new(),
        state: PullState::Open,
        is_draft: false,
        base: tip(),
        head: tip(),
        fork: None,
        merge_base: None,
        labels: Vec::new(),
        reviewers: Vec::new(),
        updated,
    }
}

/// Each bill is a model, whether it succeeded, its tokens and its cost.
fn run(
    time: &str,
    outcome: RunOutcome,
    seconds: u64,
    bills: &[(&str, bool, u64, f64)],
) -> RunRecord {
    let bill = |&(model, success, input, cost): &(&str, bool, u64, f64)| AgentUsage {
        agent: "security".into(),
        model: model.into(),
        success,
        turns: 1,
        usage: Usage { input, cost, ..Usage::default() },
    };
    RunRecord {
        outcome,
        reason: (outcome != RunOutcome::Complete).then(|| "the provider is down".into()),
        duration_ms: seconds * 1000,
        agents: bills.iter().map(bill).collect(),
        ..RunRecord::ending("", in_march(time))
    }
}

pub fn in_march(time: &str) -> Timestamp {
    format!("2020-03-{time}Z").parse().unwrap()
}
