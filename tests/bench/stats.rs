//! How long `stats` takes over a year of a large team's reviews.

use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use revdeck::{
    model::{AgentUsage, Anchor, Origin, RunOutcome, RunRecord, Severity, State, Thread, Usage},
    store::{ProjectKey, ReviewKey, Store},
};

use super::{median, support::TestRepo};

const FINDINGS: usize = 100_000;
const PROJECTS: usize = 10;
const FINDINGS_A_RUN: usize = 5;

/// Times the whole command. Its first run has every thread still to read, as after an upgrade.
pub fn answering() {
    let repo = TestRepo::new();
    (0..PROJECTS).for_each(|project| fill(&repo, project));
    let once = |args: &[&str]| {
        let start = Instant::now();
        repo.revdeck_ok(args);
        start.elapsed().as_secs_f64() * 1000.0
    };
    println!("\n{FINDINGS} findings that were never counted: {:.0} ms.", once(&["stats"]));
    for args in [&["stats"][..], &["stats", "--json", "--since", "4w"]] {
        println!("{}: {:.0} ms.", args.join(" "), median((0..9).map(|_| once(args))));
    }
}

/// Four models, five reviewers, and a rating on every third finding.
fn fill(repo: &TestRepo, project: usize) {
    let remote = Some(format!("example.com/team/app{project}"));
    let key = ProjectKey::Repository { common_dir: repo.root.join(project.to_string()), remote };
    let store = Store::open(&repo.env().data_dir().unwrap(), &key).unwrap();
    let (count, now) = (FINDINGS / PROJECTS, Timestamp::now());
    let time = |n: usize| now - SignedDuration::from_mins((n * 365 * 24 * 60 / count) as i64);
    let model = |n: usize| format!("vendor/model-{}", n / 3 % 4);
    let finding = |n: usize| Thread {
        origin: Origin::Agent { agent: format!("reviewer-{}", n / 13 % 5), model: model(n) },
        state: State::ALL[n % 7],
        severity: Some(Severity::ALL[n / 29 % 4]),
        title: format!("Finding {n}"),
        rating: n.is_multiple_of(3).then_some((n % 5 + 1) as u8),
        ..Thread::comment(Anchor::whole(), &"The error is swallowed. ".repeat(12), time(n))
    };
    let review = ReviewKey { name: "branch:main".into(), worktree: repo.root.clone(), loose: None };
    store.add_findings(&review, &Vec::from_iter((0..count).map(finding)), now).unwrap();
    for n in (0..count).step_by(FINDINGS_A_RUN) {
        let usage = Usage { input: 40_000, output: 2000, cost: 0.09, ..Usage::default() };
        let bill =
            AgentUsage { agent: "a".into(), model: model(n), success: true, turns: 3, usage };
        let outcome = if n % 100 == 0 { RunOutcome::Incomplete } else { RunOutcome::Complete };
        let run = RunRecord { outcome, agents: vec![bill], ..RunRecord::ending("", time(n)) };
        store.record_run(&run).unwrap();
    }
}
