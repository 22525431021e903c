//! `collect`, on each forge.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use jiff::Timestamp;
use revdeck::{
    forge,
    model::{
        ForgeKind, PullName, Request, Scope, ThreadId,
        stats::{Fate, StatsRequest},
    },
    store::Reading,
};

use super::{
    cells, collector, reviewed,
    season::{self, SHOP, finding, in_march, pull},
    stats, table, totals,
};
use crate::{
    bot::fixture::{BRANCH, Pipeline, assert_has, command, exits, fault, stderr},
    cli::error,
    engine::driver::Driver,
    support::{
        TestRepo,
        forge::{Account, At, Limit, TestForge, on_each_forge},
    },
};

/// The reactions that count as 1 and as 5.
pub fn extremes(forge: &TestForge) -> (&'static str, &'static str) {
    if forge.kind == ForgeKind::GitLab { ("one", "five") } else { ("-1", "+1") }
}

/// Through the API, as the stand-ins' browser cannot.
pub fn take_back(ci: &Pipeline, who: Account, text: &str, emoji: &str) {
    let person = ci.forge.outside(who);
    let config = revdeck::engine::load_config(&person.env()).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = forge::connect(&config, &ci.forge.hosted()).await.unwrap();
        let discussions = client.conversation(ci.number).await.unwrap().discussions;
        let mut on_lines = discussions.iter().filter(|it| it.spot.is_some()).map(|it| &it.notes[0]);
        let note = on_lines.find(|note| note.body.contains(text)).unwrap();
        client.react(ci.number, &note.id, emoji, false).await.unwrap();
    });
}

on_each_forge! {
fn ratings_are_counted_once_and_followed(forge: TestForge) {
    let (machine, (worst, best)) = (collector(&forge), extremes(&forge));
    let ci = reviewed(forge);
    let (forge, skips, refund) = (&ci.forge, ci.comment("Skips").id, ci.comment("Refund").id);
    assert_has(machine.revdeck_ok(&["collect"]), "read 1 pull request; 1 new run, 2 new or changed findings");
    assert_eq!(totals(&machine, "runs complete findings undecided ratings"), "1 1 2 2 0");

    forge.react(Account::Author, ci.number, skips, best);
    forge.react(Account::Author, ci.number, skips, "heart");
    forge.react(Account::Reviewer, ci.number, skips, best);
    forge.react(Account::Reviewer, ci.number, skips, worst);
    forge.react(Account::Reviewer, ci.number, refund, worst);
    if forge.kind != ForgeKind::GitLab {
        forge.react(Account::Bot, ci.number, refund, best);
    }
    forge.reply(Account::Reviewer, ci.number, refund, "It cannot be.");
    forge.reply(Account::Bot, ci.number, refund, "Noted.");
    forge.say(Account::Reviewer, ci.number, At::Pull, "A person's own comment.");
    machine.revdeck_ok(&["collect"]);
    let all = stats(&machine, &[]);
    assert_eq!(cells(&all["totals"], "runs findings ratings averageRating replies"), "1 2 3 3 1");
    assert_eq!(table(&all["scores"], "score ratings"), ["1 1", "3 1", "5 1"]);
    assert_eq!(table(&all["worst"], "title path model"), ["Refund can be negative pay.py stand-in/model"]);
    forge.forget_requests();
    assert_has(machine.revdeck_ok(&["collect"]), "0 new runs, 0 new or changed findings");
    assert_eq!((stats(&machine, &[]), forge.writes().len()), (all, 0));

    take_back(&ci, Account::Reviewer, "Skips", worst);
    take_back(&ci, Account::Reviewer, "Refund", worst);
    machine.revdeck_ok(&["collect"]);
    assert_eq!(totals(&machine, "ratings averageRating"), "2 5");

    ci.push(&[("cart.py", "total = add(everything)\n")]);
    ci.review();
    forge.delete_comment(ci.number, refund);
    machine.revdeck_ok(&["collect"]);
    assert_eq!(totals(&machine, "runs findings fixed dismissed acceptance replies"), "2 2 1 1 0.5 0");
}
}

on_each_forge! {
fn a_finding_that_is_here_and_on_the_forge_counts_once(forge: TestForge) {
    let ci = reviewed(forge);
    let (forge, (worst, _)) = (&ci.forge, extremes(&ci.forge));
    let clone = forge.clone_as(Account::Reviewer);
    clone.write_user_file("config.yaml", format!("botAccounts: ['{}']", forge.login(Account::Bot)));
    let number = ci.number.to_string();
    clone.revdeck_ok(&["comments", "list", "--target", &number]);
    let mut driver = Driver::open(clone.env());
    driver.ok(Request::Open(Scope::Pull(PullName::Number(ci.number)).into()));
    driver.settle();
    let id = driver.threads.iter().find(|it| it.thread.title.starts_with("Skips")).unwrap().thread.id;
    driver.ok(Request::Stats(StatsRequest::Rate(id, Some(4))));
    forge.react(Account::Reviewer, ci.number, ci.comment("Skips").id, worst);
    assert_eq!(totals(&clone, "findings ratings"), "2 1");
    clone.revdeck_ok(&["collect"]);
    let all = stats(&clone, &[]);
    assert_eq!(cells(&all["totals"], "findings undecided ratings averageRating"), "2 2 1 4");
    assert_eq!(table(&all["byProject"], "name"), [format!("127.0.0.1/{}", forge.path)]);
}
}

#[test]
fn a_review_posted_from_here_is_one_run_and_a_merge_ends_what_is_open() {
    let pay = fault("amount = refund(order)", "high", "Refund can be negative");
    let ci = Pipeline::new(TestForge::github(), &[("pay.py", &pay)]);
    let (mut clone, number) = (ci.forge.clone_as(Account::Author), ci.number.to_string());
    ci.model.connect(&mut clone);
    clone.revdeck_ok(&["review", &number, "--post"]);
    assert_eq!(totals(&clone, "runs"), "1");
    clone.revdeck_ok(&["review", "merge", &number]);
    clone.revdeck_ok(&["collect"]);
    assert_eq!(totals(&clone, "runs findings ignored acceptance"), "1 1 1 0");
}

/// The bot's clone of a pull request with a fault in each of two files.
fn unreviewed() -> (Pipeline, TestRepo) {
    let cart = fault("total = sum(prices[1:])", "critical", "Skips the first price");
    let pay = fault("amount = refund(order)", "high", "Refund can be negative");
    let ci = Pipeline::new(TestForge::github(), &[("cart.py", &cart), ("pay.py", &pay)]);
    let mut clone = ci.forge.clone_as(Account::Bot);
    ci.model.connect(&mut clone);
    clone.git(&["checkout", "-q", BRANCH]);
    (ci, clone)
}

#[test]
fn a_saved_review_counts_once_however_often_it_is_posted() {
    let (ci, clone) = unreviewed();
    clone.revdeck_ok(&["review", "--pr", "-o", "../r.json"]);
    let figures = || totals(&clone, "runs findings tokens cost averageSeconds duplicate");
    let before = figures();
    assert!(before.starts_with("1 2 "), "{before}");
    for inputs in [&["../r.json"][..], &["../r.json"], &["../r.json"; 2]] {
        clone.revdeck_ok(&[&["post-comments", "-i"], inputs].concat());
        clone.revdeck_ok(&["collect"]);
        assert_eq!(figures(), before);
        assert_eq!(Vec::from_iter(ci.runs().iter().map(|run| run.posted)), [2]);
    }
}

#[test]
fn reviews_that_are_posted_together_become_one_run() {
    let (ci, clone) = unreviewed();
    clone.revdeck_ok(&["review", "main", "HEAD", "-o", "../a.json", "--", "cart.py"]);
    clone.revdeck_ok(&["review", "main", "HEAD", "-o", "../b.json", "--", "pay.py"]);
    let spent = totals(&clone, "tokens cost");
    exits(clone.revdeck(&["post-comments", "-i", "../a.json"]), 3);
    for inputs in [["../a.json", "../b.json"], ["../b.json", "../a.json"]] {
        clone.revdeck_ok(&[&["post-comments", "-i"][..], &inputs].concat());
        clone.revdeck_ok(&["collect"]);
        assert_eq!(totals(&clone, "runs findings tokens cost"), format!("1 2 {spent}"));
        assert_eq!(ci.runs().len(), 1);
    }
}

#[test]
fn shards_that_are_posted_twice_are_one_run() {
    let (ci, clone) = unreviewed();
    clone.revdeck_ok(&["review", "--pr", "--shard", "1/2", "-o", "../1.json"]);
    clone.revdeck_ok(&["review", "--pr", "--shard", "2/2", "-o", "../2.json"]);
    for _ in 0..2 {
        clone.revdeck_ok(&["post-comments", "-i", "../1.json", "../2.json"]);
    }
    clone.revdeck_ok(&["collect"]);
    assert_eq!((totals(&clone, "runs findings"), ci.runs().len()), ("1 2".to_owned(), 1));
}

#[test]
fn a_finding_stays_accepted_once_it_is_published() {
    let pay = fault("amount = refund(order)", "high", "Refund can be negative");
    let ci = Pipeline::new(TestForge::gitlab(), &[("pay.py", &pay)]);
    let (mut clone, number) = (ci.forge.clone_as(Account::Reviewer), ci.number.to_string());
    ci.model.connect(&mut clone);
    clone.revdeck_ok(&["review", &number]);
    let listed = clone.revdeck_ok(&["comments", "list", "--json", "--target", &number]);
    let id = cells(&serde_json::from_str::<serde_json::Value>(&listed).unwrap()[0], "id");
    clone.revdeck_ok(&["comments", "accept", &id, "--target", &number]);
    clone.revdeck_ok(&["review", "publish", &number]);
    ci.comment("Refund");
    clone.revdeck_ok(&["collect"]);
    assert_eq!(totals(&clone, "runs findings accepted"), "1 1 1");
}

#[test]
fn only_trusted_accounts_count_and_the_scale_is_configurable() {
    let ci = reviewed(TestForge::gitlab());
    let (machine, project) = (ci.forge.outside(Account::Author), ci.forge.git_url());
    ci.forge.react(Account::Reviewer, ci.number, ci.comment("Skips").id, "+1");
    let bot = ci.forge.login(Account::Bot);
    let output = exits(machine.revdeck(&["collect", &project]), 0);
    assert_has(stderr(&output), &format!("the reviews of {bot} are left out"));
    assert_eq!(totals(&machine, "runs findings"), "0 0");
    let settings =
        format!("botAccounts: [{bot}]\nreview: {{ratingReactions: [poop, ':ThumbsUp:', star]}}");
    machine.write_user_file("config.yaml", settings);
    machine.revdeck_ok(&["collect", &project]);
    assert_eq!(totals(&machine, "runs findings ratings averageRating"), "1 2 1 3");
}

#[test]
fn a_limit_an_outage_or_a_kill_loses_and_doubles_nothing() {
    let mut ci = reviewed(TestForge::gitlab());
    let (machine, first) = (collector(&ci.forge), ci.number);
    ci.forge.react(Account::Reviewer, first, ci.comment("Skips").id, "four");
    ci.forge
        .push("other", &[("mail.py", &fault("smtp.send(address)", "high", "Mail goes out twice"))]);
    ci.number = ci.forge.open_pull("other", &format!("After {BRANCH}"));
    ci.review();
    let forge = &ci.forge;
    let awards =
        move |path: &str| path.contains(&format!("requests/{first}/")) && path.contains("award");

    forge.limit(99, Limit::Hourly, move |it| awards(&it.path));
    forge.forget_requests();
    assert_has(
        stderr(&exits(machine.revdeck(&["collect"]), 3)),
        "the next collect goes on from here",
    );
    assert_eq!(forge.requests().iter().filter(|it| awards(&it.path)).count(), 1);
    assert!(awards(&forge.requests().last().unwrap().path));
    assert_eq!(totals(&machine, "ratings"), "0");

    forge.heal();
    forge.hold(move |it| awards(&it.path));
    let mut child = command(&machine, &["collect"]).stdout(Stdio::null()).spawn().unwrap();
    forge.wait_for_holds(1);
    child.kill().unwrap();
    child.wait().unwrap();
    forge.heal();
    forge.go_offline();
    assert_has(error(&machine, &["collect"]), "127.0.0.1/acme/tools/shop");

    forge.heal();
    machine.revdeck_ok(&["collect"]);
    assert_eq!(totals(&machine, "runs findings ratings averageRating"), "2 3 1 4");
}

#[test]
fn what_has_not_changed_is_read_again_only_for_its_ratings_and_in_turn() {
    let repo = TestRepo::new();
    let mut book = season::book(&repo);
    let day = |number: u64| in_march(&format!("0{number}T00:00:00"));
    let mut read = |number: u64, asked: Timestamp| {
        let one =
            || (ThreadId(number), finding("01T00:00:00", "big style LOW", Fate::Posted, "", &[]));
        let findings = (number != 5).then(one).into_iter().collect();
        let (pull, runs, notes) = (pull(number, day(number)), Vec::new(), Default::default());
        book.save(SHOP, &Reading { pull, asked, findings, runs, notes }).unwrap();
        Vec::from_iter(book.rated_pulls(SHOP, 1, 1).unwrap().iter().map(|pull| pull.number))
    };
    for number in 1..=5 {
        read(number, day(number + 1));
    }
    assert_eq!([read(1, day(7)), read(2, day(8)), read(3, day(9))], [[2, 4], [3, 4], [4, 1]]);
    read(6, day(6));
    let has_read = |number, updated| book.has_read(SHOP, &pull(number, updated)).unwrap();
    // The sixth was read in the very second of its change.
    assert_eq!(
        [has_read(5, day(5)), has_read(5, day(6)), has_read(6, day(6))],
        [true, false, false]
    );
}

#[test]
fn it_keeps_running_through_a_bad_round() {
    let ci = reviewed(TestForge::github());
    let machine = collector(&ci.forge);
    ci.forge.fail(1, 403, |it| it.path.contains("/pulls?"));
    let mut command = command(&machine, &["collect", "--every", "20ms"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_has(lines.next().unwrap(), "2 new or changed findings");
    ci.forge.react(Account::Reviewer, ci.number, ci.comment("Skips").id, "+1");
    let noticed = lines.take(500).any(|line| line.ends_with("1 new or changed finding"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(noticed);
    assert_eq!(totals(&machine, "runs ratings"), "1 1");
}

#[test]
fn what_names_no_project_is_refused_without_being_quoted() {
    let repo = TestRepo::new();
    assert_has(error(&repo, &["collect"]), "list it under stats.projects");
    for typed in ["acme/shop", "", "postgres://me:hunter2@127.0.0.1/db"] {
        let said = error(&repo, &["collect", typed]);
        assert!(said.contains("given by its address") && !said.contains("hunter2"), "{said}");
    }
    assert_has(error(&repo, &["collect", "--every", "0s"]), "write a pause such as");
}
