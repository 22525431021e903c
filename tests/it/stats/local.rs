//! `stats` on one machine.

use std::fs;

use revdeck::model::{Request, stats::StatsRequest};
use serde_json::{Value, json};

use super::{cells, season, stats, table, totals};
use crate::{
    cli::error,
    engine::driver::Driver,
    review::fixture::assert_has,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

/// A change of `app.py`, whose reviewer finds two faults and a trifle.
pub fn with_reviewer() -> (TestRepo, ModelServer) {
    let mut repo = TestRepo::with(&[("app.py", "")]);
    repo.write("app.py", "total = sum(prices[1:])\nhandle = open(path)\nq = 1\n");
    let finding = |line: u32, quote: &str, severity: &str, title: &str| {
        json!({ "path": "app.py", "line": line, "quote": quote, "severity": severity, "category": "quality",
            "title": title, "problem": format!("{title}, every time."), "solution": "Mend it." })
    };
    let findings = [
        finding(1, "total = sum(prices[1:])", "high", "Skips the first price"),
        finding(2, "handle = open(path)", "medium", "Leaks a handle"),
        finding(3, "q = 1", "low", "Unclear name"),
    ];
    let server = ModelServer::with(move |_| {
        let report = |answer: Answer, it: &Value| answer.call("report_finding", it.clone());
        findings.iter().fold(Answer::new(), report).finish().usage(1000, 200)
    });
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: {verify: false, minSeverity: medium}");
    (repo, server)
}

fn id_of(repo: &TestRepo, title: &str) -> String {
    let all: Value =
        serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json"])).unwrap();
    cells(all.as_array().unwrap().iter().find(|it| it["title"] == title).unwrap(), "id")
}

#[test]
fn every_figure_is_as_worked_out_by_hand() {
    let repo = TestRepo::new();
    season::record(&repo);
    let all = stats(&repo, &[]);
    let fates = "findings accepted fixed dismissed ignored undecided acceptance";
    // "Use a loop" was resolved, but with a rating of 1.5.
    assert_eq!(cells(&all["totals"], fates), "7 3 2 2 1 1 0.5");
    assert_eq!(cells(&all["totals"], "ratings averageRating rated replies"), "7 3 5 5");
    let health = "runs complete incomplete failed failovers averageSeconds longestSeconds";
    assert_eq!(cells(&all["totals"], health), "4 2 1 1 1 15 30");
    assert_eq!(
        cells(&all["totals"], "tokens cost costPerRun refuted overBudget"),
        "4000 2 0.5 3 5"
    );
    let by =
        |name: &str| table(&all[name], "name findings acceptance decided averageRating ratings");
    assert_eq!(
        by("byWeek"),
        ["2020-03-02 2 0.5 2 3.333 3", "2020-03-09 2 0.5 2 2 3", "2020-03-23 3 0.5 2 5 1"]
    );
    assert_eq!(by("byModel"), ["big 4 0.667 3 3.75 4", "small 3 0.333 3 2 3"]);
    assert_eq!(by("byReviewer"), ["security 4 1 3 4.25 4", "style 3 0 3 1.333 3"]);
    assert_eq!(
        by("bySeverity"),
        ["CRITICAL 1 null 0 null 0", "HIGH 3 1 3 4.25 4", "LOW 3 0 3 1.333 3"]
    );
    assert_eq!(
        by("byProject"),
        ["forge.test/acme/shop 5 0.5 4 2.667 6", "forge.test/acme/blog 2 0.5 2 5 1"]
    );
    assert_eq!(
        table(&all["costByModel"], "model runs failures tokens cost"),
        ["big 3 1 2000 1.75", "small 1 0 2000 0.25"]
    );
    assert_eq!(
        table(&all["worst"], "title rating ratings"),
        ["Name is long 1 1", "Use a loop 1.5 2", "Lock is held 3 1"]
    );
    insta::assert_snapshot!(repo.revdeck_ok(&["stats"]));
}

#[test]
fn work_that_is_no_review_counts_for_its_cost_alone() {
    let (mut repo, _reviewer) = with_reviewer();
    let price = "pricing: {models: {stand-in/model: {input: 1000, output: 0}}}";
    repo.write_user_file("config.yaml", format!("review: {{verify: false}}\n{price}"));
    repo.revdeck_ok(&["review"]);
    assert_eq!(totals(&repo, "runs cost otherCost costPerRun"), "1 1 0 1");

    let server = ModelServer::with(|request| {
        let words =
            json!({ "type": "feature", "title": "Sum", "summary": ["Sums."], "walkthrough": [] });
        match request.tools().contains(&"describe") {
            true => Answer::new().call("describe", words).finish().usage(1000, 200),
            false => Answer::new().text("Nothing to do.").usage(1000, 200),
        }
    });
    server.connect(&mut repo);
    let agent = ["run-agent", "task/review-issue-fixer", "-p", "Look."];
    for command in [&["fix"][..], &["describe"], &["ask", "Why?"], &agent] {
        let before = server.requests().len();
        repo.revdeck(command);
        let requests = server.requests().len();
        assert!(requests > before, "{command:?}");
        let expected = format!("1 {} {requests} 1", requests + 1);
        assert_eq!(totals(&repo, "runs cost otherCost costPerRun"), expected, "{command:?}");
    }
    assert_eq!(stats(&repo, &[])["problems"], json!([]));
    assert_has(repo.revdeck_ok(&["stats"]), "on fixes, answers and other work");
}

#[test]
fn a_time_and_a_project_narrow_the_figures() {
    let repo = TestRepo::new();
    assert_has(repo.revdeck_ok(&["stats"]), "Nothing is recorded");
    assert_eq!(totals(&repo, "runs findings acceptance cost"), "0 0 null 0");
    season::record(&repo);
    let of = |options: &[&str]| cells(&stats(&repo, options)["totals"], "findings runs");
    assert_eq!(of(&["--since", "2020-03-09"]), "5 3");
    assert_eq!(of(&["--since", "2020-03-09T01:00:01+01:00"]), "4 2");
    assert_eq!([of(&["--since", " 30D"]), of(&["--since", "5000 weeks"])], ["0 0", "7 4"]);
    for name in ["blog", "Acme/Blog", "https://forge.test/acme/blog.git"] {
        assert_eq!(of(&["--project", name]), "2 1");
    }
    assert_has(error(&repo, &["stats", "--project", "log"]), "use one of forge.test/acme/blog");
    assert_has(error(&repo, &["stats", "--since", "3m"]), "minutes or months");
    assert_has(error(&repo, &["stats", "--since", "2020-13-01"]), "write a date such as");
}

#[test]
fn runs_and_verdicts_count_as_they_happen() {
    let (repo, _server) = with_reviewer();
    repo.revdeck_ok(&["review"]);
    repo.revdeck_ok(&["comments", "add", "app.py:1", "Not a finding"]);
    assert_eq!(
        totals(&repo, "runs complete tokens findings undecided dropped minor"),
        "1 1 1200 2 2 1 1"
    );
    repo.revdeck_ok(&["comments", "accept", &id_of(&repo, "Skips the first price")]);
    repo.revdeck_ok(&["comments", "dismiss", &id_of(&repo, "Leaks a handle")]);
    repo.revdeck_ok(&["review"]);
    let expected = "2 1200 2 1 1 0.5";
    assert_eq!(totals(&repo, "runs tokens findings accepted dismissed acceptance"), expected);
    assert_eq!(table(&stats(&repo, &[])["byModel"], "name findings"), ["stand-in/model 2"]);

    // The records are copied to the project of the new remote, and stay where they were too.
    repo.git(&["remote", "add", "origin", "git@example.com:team/app.git"]);
    repo.revdeck_ok(&["comments", "list"]);
    assert_eq!(totals(&repo, "runs tokens findings accepted dismissed acceptance"), expected);
    let all = stats(&repo, &[]);
    assert_eq!(table(&all["byProject"], "name findings"), ["example.com/team/app 2"]);
    assert_eq!(table(&all["runsByProject"], "name runs"), ["example.com/team/app 2"]);

    let data = repo.env().data_dir().unwrap();
    fs::remove_file(data.join("statistics.db")).unwrap();
    assert_eq!(stats(&repo, &[]), all);
    fs::remove_dir_all(data.join("projects")).unwrap();
    assert_eq!(totals(&repo, "runs findings"), "0 0");
}

#[test]
fn a_failover_and_a_run_that_cannot_start_are_recorded() {
    let (mut repo, _unused) = with_reviewer();
    let server = ModelServer::scripted([Answer::error(503, "down"), Answer::new().finish()]);
    server.connect(&mut repo);
    repo.set_var("FALLBACK_LLM_MODEL", "stand-in/spare");
    repo.write_user_file("config.yaml", "retry: {provider: {maxRetries: 0}}");
    repo.revdeck_ok(&["review"]);
    error(&repo, &["review", "--agent", "nobody"]);
    let all = stats(&repo, &[]);
    assert_eq!(cells(&all["totals"], "runs complete failed failovers"), "2 1 1 1");
    assert_has(cells(&all["problems"][0], "reason"), "nobody");
    assert!(table(&all["costByModel"], "model failures").contains(&"stand-in/model 1".to_owned()));
}

#[test]
fn the_first_releases_findings_count_and_a_damaged_store_is_named() {
    let repo = TestRepo::new();
    let projects = repo.env().data_dir().unwrap().join("projects");
    for folder in ["cache-0a61bf0e1e802693", "torn-1"] {
        fs::create_dir_all(projects.join(folder)).unwrap();
    }
    fs::write(projects.join("torn-1/revdeck.db"), "not a database, but long enough").unwrap();
    let db =
        rusqlite::Connection::open(projects.join("cache-0a61bf0e1e802693/revdeck.db")).unwrap();
    db.execute_batch(include_str!("../../../src/store/schema-1.sql")).unwrap();
    db.execute_batch(include_str!("../store/release-1.sql")).unwrap();
    let warning = String::from_utf8(repo.revdeck(&["stats"]).stderr).unwrap();
    assert_has(warning, "warning: the figures of torn-1 may be out of date");
    assert_eq!(
        table(&stats(&repo, &[])["byProject"], "name findings"),
        ["cache-0a61bf0e1e802693 1"]
    );

    repo.git(&["remote", "add", "origin", "git@example.com:team/cache.git"]);
    repo.commit("Start");
    repo.revdeck_ok(&["comments", "list"]);
    assert_eq!(
        table(&stats(&repo, &[])["byProject"], "name findings"),
        ["example.com/team/cache 1"]
    );
}

#[test]
fn the_text_of_a_rated_finding_has_no_secret() {
    let (repo, _server) = with_reviewer();
    let token = ["ghp_", "Zq81xKd0Lm4Tn7Vb2Yc5Hs9Wf3Rj6Pg1Ue8A"].concat();
    let issue = json!({ "severity": "high", "category": "security", "title": format!("Drop {token}"),
        "file": "app.py", "line": 1, "problem": token, "solution": "Mend it." });
    repo.write("../report.json", json!({ "issues": [issue] }).to_string());
    repo.revdeck_ok(&["comments", "import", "../report.json"]);
    let mut driver = Driver::open(repo.env());
    let id = driver.threads[0].thread.id;
    driver.ok(Request::Stats(StatsRequest::Rate(id, Some(1))));
    let worst = stats(&repo, &[])["worst"].to_string();
    assert!(worst.contains("Drop ") && !worst.contains(&token), "{worst}");
}
