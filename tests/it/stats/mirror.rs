//! `collect --database`, and every panel of the dashboards, on a real PostgreSQL.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use revdeck::{model::stats::Fate, stats::Mirror};
use serde_json::Value;

use super::{
    cells,
    collecting::{extremes, take_back},
    collector,
    dashboards::{NAMES, PEOPLE, PROJECTS, TIME, file},
    postgres::{PASSWORD, Postgres},
    reviewed,
    season::{self, BLOG, SHOP, finding},
    stats, table,
};
use crate::{
    bot::fixture::{assert_has, command, exits, stderr},
    cli::error,
    support::{
        TestRepo,
        forge::{Account, TestForge},
    },
};

/// Each panel's rows by its dashboard and title. A variable with no `choice` is set to All.
fn panels(db: &Postgres, since: i64, choice: Option<(&str, &str)>) -> BTreeMap<String, String> {
    let mut shown = BTreeMap::new();
    for name in NAMES {
        let dashboard: Value =
            serde_json::from_str(&fs::read_to_string(file(name)).unwrap()).unwrap();
        let mut values = vec![(TIME, format!("created >= {since} AND created <= {}", i64::MAX))];
        let variables = dashboard["templating"]["list"].as_array().unwrap();
        for (variable, mark) in variables.iter().zip([PROJECTS, PEOPLE]) {
            let all = db.run(&cells(variable, "query")).replace('\n', "','");
            let chosen = choice.filter(|(it, _)| *it == mark).map_or(&*all, |(_, value)| value);
            values.push((mark, format!("'{chosen}'")));
        }
        for panel in dashboard["panels"].as_array().unwrap() {
            let query = cells(&panel["targets"][0], "rawSql");
            let query =
                values.iter().fold(query, |query, (mark, value)| query.replace(mark, value));
            let row = |row: &Value| {
                let each = row.as_object().unwrap().values();
                Vec::from_iter(each.map(|it| cells(&serde_json::json!({ "it": it }), "it")))
                    .join(" ")
            };
            let rows = Vec::from_iter(db.rows(&query).as_array().unwrap().iter().map(row));
            shown.insert(
                format!("{name}: {}", cells(panel, "title")),
                rows.join("; ").replace("T00:00:00", ""),
            );
        }
    }
    shown
}

#[track_caller]
fn assert_agree(shown: &BTreeMap<String, String>, stats: &Value) {
    let totals = [
        ("health: Runs", "runs"),
        ("health: Complete", "completion"),
        ("health: Failovers", "failovers"),
        ("health: Average duration", "averageSeconds"),
        ("health: Cost", "cost"),
        ("health: Cost of a run", "costPerRun"),
        ("quality: Average rating", "averageRating"),
        ("quality: Ratings", "ratings"),
        ("quality: Accepted", "acceptance"),
        ("quality: Decided", "decided"),
        ("quality: Findings", "findings"),
        ("quality: Replies", "replies"),
        ("participation: Ratings", "ratings"),
    ];
    for (panel, key) in totals {
        assert_eq!(shown[panel], cells(&stats["totals"], key), "{panel}");
    }
    let compared = "name findings acceptance decided averageRating ratings replies";
    let tables = [
        ("health: Outcomes by week", "runsByWeek", "name complete incomplete failed"),
        ("health: Duration by week", "runsByWeek", "name averageSeconds longestSeconds"),
        ("health: Cost by week", "runsByWeek", "name cost"),
        (
            "health: Dropped by week",
            "runsByWeek",
            "name misplaced duplicate refuted minor overBudget",
        ),
        ("health: Models", "costByModel", "model runs failures tokens cost"),
        ("health: Projects", "runsByProject", "name runs completion failovers cost"),
        ("quality: Average rating by week", "byWeek", "name averageRating"),
        ("quality: Ratings by week", "byWeek", "name ratings"),
        ("quality: Ratings given", "scores", "score ratings"),
        ("quality: By model", "byModel", compared),
        ("quality: By reviewer", "byReviewer", compared),
        ("quality: By severity", "bySeverity", compared),
        ("quality: By project", "byProject", compared),
        ("quality: Worst rated", "worst", "rating ratings title body model project url"),
    ];
    for (panel, list, keys) in tables {
        let mut rows = Vec::from_iter(shown[panel].split("; ").filter(|row| !row.is_empty()));
        let mut expected = table(&stats[list], keys);
        rows.sort();
        expected.sort();
        assert_eq!(rows, expected, "{panel}");
    }
}

fn send(repo: &TestRepo, url: &str, projects: &[&str]) -> Result<usize, String> {
    let (mirror, book) = (Mirror::new(url, &repo.env()), season::book(repo));
    let update = async { mirror?.update(&book, projects).await };
    tokio::runtime::Runtime::new().unwrap().block_on(update).map_err(|error| error.to_string())
}

#[test]
#[ignore = "needs postgres"]
fn every_panel_shows_what_is_worked_out_by_hand() {
    let (repo, db) = (TestRepo::new(), Postgres::start(false));
    season::record(&repo);
    assert_eq!(send(&repo, &db.url(), &[SHOP]), Ok(8));
    assert_eq!(db.run("SELECT DISTINCT project FROM revdeck_findings"), SHOP);
    assert_eq!(send(&repo, &db.url(), &[SHOP, BLOG]), Ok(3));
    let shown = panels(&db, 0, None);
    let (link, down) = ("https://forge.test/pull/1", "the provider is down");
    let worst = |rating: &str, title: &str, model: &str| {
        format!("{rating} {title} The **whole text** of {title}. {model} {SHOP} {link}#note_1")
    };
    let worst = [
        worst("1 1", "Name is long", "big"),
        worst("1.5 2", "Use a loop", "small"),
        worst("3 1", "Lock is held", "small"),
    ];
    #[rustfmt::skip]
    let expected = [
        ("health: Runs", "4"), ("health: Complete", "0.5"), ("health: Failovers", "1"),
        ("health: Average duration", "15"), ("health: Cost", "2"), ("health: Cost of a run", "0.5"),
        ("health: Outcomes by week", "2020-03-02 1 0 0; 2020-03-09 1 0 0; 2020-03-23 0 1 1"),
        ("health: Duration by week", "2020-03-02 10 10; 2020-03-09 30 30; 2020-03-23 10 18"),
        ("health: Cost by week", "2020-03-02 0.5; 2020-03-09 0.5; 2020-03-23 1"),
        ("health: Dropped by week", "2020-03-02 1 2 3 4 5; 2020-03-09 0 0 0 0 0; 2020-03-23 0 0 0 0 0"),
        ("health: Models", "big 3 1 2000 1.75; small 1 0 2000 0.25"),
        ("health: Projects", &format!("{BLOG} 1 0 0 1; {SHOP} 3 0.667 1 1")),
        ("health: Runs that fell short", &format!("2020-03-25T12:00:00+00:00 {BLOG} incomplete {down} {link}; 2020-03-24T12:00:00+00:00 {SHOP} failed {down} {link}")),
        ("quality: Average rating", "3"), ("quality: Ratings", "7"), ("quality: Accepted", "0.5"),
        ("quality: Decided", "6"), ("quality: Findings", "7"), ("quality: Replies", "5"),
        ("quality: Average rating by week", "2020-03-02 3.333; 2020-03-09 2; 2020-03-23 5"),
        ("quality: Ratings by week", "2020-03-02 3; 2020-03-09 3; 2020-03-23 1"),
        ("quality: Ratings given", "1 2; 2 1; 3 1; 4 1; 5 2"),
        ("quality: By model", "big 4 0.667 3 3.75 4 4; small 3 0.333 3 2 3 1"),
        ("quality: By reviewer", "security 4 1 3 4.25 4 2; style 3 0 3 1.333 3 3"),
        ("quality: By severity", "HIGH 3 1 3 4.25 4 1; LOW 3 0 3 1.333 3 3; CRITICAL 1 null 0 null 0 1"),
        ("quality: By project", &format!("{SHOP} 5 0.5 4 2.667 6 5; {BLOG} 2 0.5 2 5 1 0")),
        ("quality: Worst rated", &worst.join("; ")),
        ("participation: People", "3"), ("participation: Points", "17"), ("participation: Ratings", "7"),
        ("participation: Findings answered", "4"),
        ("participation: Points and badges", "1 bob 8 3 2 1 ; 2 ann 7 4 1 1 ; 3 cy 2 0 1 0 "),
        ("participation: Points by week", "2020-03-02 ann 5; 2020-03-02 bob 3; 2020-03-09 ann 1; 2020-03-09 bob 5; 2020-03-23 ann 1; 2020-03-23 cy 2"),
        ("participation: Weekly awards", "2020-03-23 Most points cy 2; 2020-03-23 Most ratings ann 1; 2020-03-23 Most replies cy 1; \
            2020-03-09 Most points bob 5; 2020-03-09 Most ratings bob 2; 2020-03-09 Most replies bob 1; \
            2020-03-02 Most points ann 5; 2020-03-02 Most ratings ann 2; 2020-03-02 Most replies ann 1; 2020-03-02 Most replies bob 1"),
    ].map(|(panel, rows)| (panel.to_owned(), rows.to_owned()));
    assert_eq!(shown, expected.into());
    assert_agree(&shown, &stats(&repo, &[]));
    let blog = panels(&db, 0, Some((PROJECTS, BLOG)));
    assert_agree(&blog, &stats(&repo, &["--project", BLOG]));
    let late = panels(&db, 1_583_712_000, Some((PEOPLE, "ann")));
    assert_eq!(
        late["quality: Findings"],
        cells(&stats(&repo, &["--since", "2020-03-09"])["totals"], "findings")
    );
    assert_eq!(late["participation: Points and badges"], "2 ann 2 2 0 0 ");
    assert_eq!(late["participation: Weekly awards"], "2020-03-23 Most ratings ann 1");
}

#[test]
#[ignore = "needs postgres"]
fn a_lost_connection_between_batches_loses_and_doubles_nothing() {
    let (repo, db) = (TestRepo::new(), Postgres::start(false));
    assert_eq!(send(&repo, &db.url(), &[SHOP]), Ok(0));
    let one = |n| {
        let time = format!("{:02}T00:00:00", 2 + n % 4 * 7);
        finding(&time, "big style LOW", Fate::Posted, "Has a \0", &[("dee", 1, 1)])
    };
    season::save(&repo, SHOP, (0..1500).map(one).collect(), Vec::new());
    db.run(
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN new; END';
         CREATE TRIGGER second_batch BEFORE UPDATE ON revdeck_positions FOR EACH ROW EXECUTE FUNCTION hang_up()",
    );
    assert_has(
        send(&repo, &db.url(), &[SHOP]).unwrap_err(),
        "the next collect sends what it lacks",
    );
    assert_eq!(db.run("SELECT count(*) FROM revdeck_feedback"), "1000");
    db.run("DROP TRIGGER second_batch ON revdeck_positions");
    assert_eq!(send(&repo, &db.url(), &[SHOP]), Ok(500));
    let board = &panels(&db, 0, None)["participation: Points and badges"];
    assert_eq!(board, "1 dee 6000 1500 1500 1500 Gold rater, Correspondent, Critic, Regular");
}

#[test]
#[ignore = "needs postgres and gitea"]
fn what_is_collected_from_each_forge_reaches_the_panels() {
    let db = Postgres::start(false);
    for forge in [TestForge::github(), TestForge::gitlab(), TestForge::gitea()] {
        let (mut machine, (worst, best)) = (collector(&forge), extremes(&forge));
        machine.set_var("REVDECK_DATABASE_URL", &db.url());
        let ci = reviewed(forge);
        let (forge, refund) = (&ci.forge, ci.comment("Refund").id);
        let project = format!("127.0.0.1/{}", forge.path);
        let shown = || panels(&db, 0, Some((PROJECTS, &project)));
        assert_has(machine.revdeck_ok(&["collect"]), "Sent 3 records");
        forge.react(Account::Author, ci.number, refund, best);
        forge.react(Account::Reviewer, ci.number, refund, worst);
        forge.reply(Account::Reviewer, ci.number, refund, "It cannot be.");

        // Killed with its rows written, and its position waiting for this lock.
        let mut holder = db.psql().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let hold = "BEGIN; LOCK revdeck_positions IN SHARE MODE; SELECT 1;";
        writeln!(holder.stdin.as_ref().unwrap(), "{hold}").unwrap();
        BufReader::new(holder.stdout.take().unwrap()).lines().next();
        let mut child = command(&machine, &["collect"]).stdout(Stdio::null()).spawn().unwrap();
        while db.run("SELECT count(*) FROM pg_locks WHERE NOT granted") == "0" {
            assert!(child.try_wait().unwrap().is_none());
        }
        child.kill().unwrap();
        child.wait().unwrap();
        holder.wait().unwrap();

        assert_has(machine.revdeck_ok(&["collect"]), "Sent 1 record ");
        let rated = shown();
        assert_agree(&rated, &stats(&machine, &[]));
        assert_eq!(rated["quality: By model"], "stand-in/model 2 null 0 3 2 1");
        assert_eq!(
            rated["participation: Points and badges"],
            "1 reviewer 4 1 1 1 ; 2 author 1 1 0 0 "
        );

        // A collector that has lost its disk reads everything again.
        take_back(&ci, Account::Reviewer, "Refund", worst);
        assert_has(
            collector(forge).revdeck_ok(&["collect", "--database", &db.url()]),
            "Sent 3 records",
        );
        let counts = format!(
            "SELECT count(*), sum(score) FROM revdeck_feedback WHERE project = '{project}'"
        );
        assert_eq!(db.run(&counts), "2|5");
    }
    assert_eq!(db.run("SELECT count(*) FROM revdeck_runs"), "3");
}

#[test]
#[ignore = "needs postgres and openssl"]
fn tls_is_verified_as_asked_and_no_error_has_the_password() {
    let (mut repo, db) = (TestRepo::new(), Postgres::start(true));
    let with = |options: &str| send(&repo, &format!("{}?{options}", db.url()), &[SHOP]);
    let trusting =
        |name: &str| with(&format!("sslmode=verify-full&sslrootcert={}", db.file(name).display()));
    for sent in
        [trusting("issuer.crt"), trusting("data/server.crt"), with("sslmode=require"), with("")]
    {
        assert_eq!(sent, Ok(0));
    }
    let misnamed = db.url().replace("127.0.0.1", "localhost");
    let misnamed = format!("{misnamed}?sslrootcert={}", db.file("issuer.crt").display());
    let refusals = [
        (trusting("stranger.crt"), "invalid peer certificate"),
        (with("sslmode=verify-full"), "invalid peer certificate"),
        (send(&repo, &misnamed, &[SHOP]), "not valid for name"),
        (trusting("password"), "holds no certificate"),
        (with("sslmode=disable"), "no encryption"),
        (send(&repo, &db.url().replace(PASSWORD, "pa/ss?w0rd2"), &[SHOP]), "authentication failed"),
    ];
    for (result, cause) in refusals {
        let said = result.unwrap_err();
        assert!(said.contains(cause) && !said.contains("w0rd"), "{said}");
    }
    repo.set_var("PGPASSWORD", PASSWORD);
    assert_eq!(send(&repo, &db.url().replace(&format!(":{PASSWORD}"), ""), &[SHOP]), Ok(0));
}

#[test]
fn a_bad_address_is_not_quoted_and_a_dead_database_keeps_nothing_from_stats() {
    let ci = reviewed(TestForge::github());
    let mut machine = collector(&ci.forge);
    machine.set_var("REVDECK_LOG", "trace");
    let mut said = String::new();
    let at = "me:hunter2@127.0.0.1";
    for url in [
        format!("mysql://{at}/db"),
        format!("postgres://me:a@{at}/db"),
        format!("postgres://{at}:x/db"),
    ] {
        said += &error(&machine, &["collect", "--database", &url]);
    }
    assert_eq!(said.matches("must have the form postgres://").count(), 3);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://{at}:{}/db", listener.local_addr().unwrap().port());
    std::thread::spawn(move || drop(listener.accept()));
    said += &stderr(&exits(machine.revdeck(&["collect", "--database", &url]), 2));
    for log in machine.env().data_dir().unwrap().join("logs").read_dir().into_iter().flatten() {
        said += &fs::read_to_string(log.unwrap().path()).unwrap();
    }
    assert!(said.contains("cannot update the database") && !said.contains("hunter2"), "{said}");
    assert_eq!(cells(&stats(&machine, &[])["totals"], "findings"), "2");
}
