//! A pull request from its opening to its last push.

use std::process::Stdio;

use revdeck::{model::ForgeKind, publish::bot::RunOutcome::*};

use super::fixture::*;
use crate::{
    review::fixture::lines,
    support::forge::{Account, At, TestForge, on_each_forge},
};

const NOTHING: [&str; 0] = [];

fn refund() -> String {
    fault("amount = refund(order)", "high", "Refund can be negative")
}

on_each_forge! {
fn a_pull_request_lives_its_life(forge: TestForge) {
    let header = lines("shop", 12);
    let cart = format!("{header}{}", fault("total = sum(prices[1:])", "critical", "Skips the first price"));
    let log = fault("logger.info(basket)", "medium", "Logging is too chatty");
    let files = [("cart.py", &*cart), ("log.py", &*log), ("pay.py", &*refund())];
    // A folder with instructions of its own is a unit of its own.
    let base = [("cart.py", &*header), ("db/AGENTS.md", "Mind the cursors.\n")];
    let ci = Pipeline::with_base(forge, &base, &files);
    let (skips, negative) = ("cart.py Critical: Skips the first price", "pay.py High: Refund can be negative");

    // Opened.
    assert_eq!(ci.review(), ["review cart.py log.py pay.py", "verify cart.py log.py pay.py"]);
    let two_open = "AI review · 2 open findings: 1 critical, 1 high";
    assert_eq!(ci.comments(), [two_open, skips, negative]);
    assert_eq!(ci.comment("Skips").line, Some(13));
    assert_has(ci.summary().body, "**1 held back** (1 medium). For more, add the label `review::-vv`");
    assert_has(ci.summary().body, "3 of 3 files reviewed");
    assert_eq!(ci.labels(), ["ai-reviewed", "review effort::1/5"]);
    let summary = ci.summary().id;

    // Run again: the report still has every finding.
    let rerun = ci.run(&["review", "--post", "--format", "json", "--fail-on", "critical"], 1);
    assert_eq!(titles(&rerun.stdout), ["Skips the first price", "Refund can be negative", "Logging is too chatty"]);
    assert_eq!((ci.asked(), ci.comments()), (vec![], [two_open, skips, negative].map(String::from).into()));

    // A push mends one finding and brings another.
    let mail = fault("smtp.send(address)", "high", "Mail goes out twice");
    let head = ci.push(&[("pay.py", "amount = max(0, owed)\n"), ("mail.py", &mail)]);
    assert_eq!(ci.review(), ["review mail.py pay.py", "verify mail.py"]);
    let (twice, mended) = ("mail.py High: Mail goes out twice", "pay.py fixed High: Refund can be negative");
    assert_eq!(ci.comments(), [two_open, skips, twice, mended]);
    assert_has(ci.comment("Refund").body, &format!("**Fixed** in `{}`", &head[..7]));
    assert_eq!(ci.comment("Refund").is_resolved, ci.forge.kind == ForgeKind::GitLab);
    assert_has(ci.summary().body, "**1 fixed** · **1 held back**");

    // A rebase moves every line, and costs nothing.
    ci.forge.push("main", &[("cart.py", &(lines("import", 40) + &header))]);
    ci.forge.rebase(BRANCH);
    assert_eq!(ci.review(), NOTHING);
    assert_eq!(ci.comments(), [two_open, skips, twice, mended]);
    assert_has(ci.summary().body, "`cart.py:53`");

    // A force-push touches a file with an open finding, which the model now words differently.
    ci.mood.lock().unwrap().rewords = true;
    ci.forge.work_on(BRANCH, |repo| {
        repo.write("mail.py", format!("import smtp\n{mail}"));
        repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    });
    assert_eq!(ci.review(), ["review mail.py"]);
    assert_eq!(ci.comments(), [two_open, skips, twice, mended]);
    ci.mood.lock().unwrap().rewords = false;

    // More verbosity.
    ci.forge.label(ci.number, "review::-vv");
    assert_eq!(ci.review(), NOTHING);
    let (chatty, three) = ("log.py Medium: Logging is too chatty", "3 open findings: 1 critical, 1 high, 1 medium");
    assert_eq!(ci.comments(), [&format!("AI review · {three}"), skips, chatty, twice, mended]);

    // The provider fails for one of two units, twice.
    let rows = fault("cursor.close()", "high", "Cursor is closed early");
    let head = ci.push(&[("db/rows.py", &rows), ("small.py", "x = 1\n")]);
    ci.mood.lock().unwrap().down_for = Some("File: db/rows.py");
    for asked in [&["review db/rows.py", "review small.py"][..], &["review db/rows.py"]] {
        ci.run(POST, 3);
        assert_eq!(ci.asked(), asked);
        let error = format!("The AI review of `{}` did not finish", &head[..7]);
        assert_eq!(ci.comments(), [&format!("AI review · Incomplete, with {three}"), &error, skips, chatty, twice, mended]);
        assert_has(ci.comment("did not finish").body, "the provider is down");
        assert_eq!(ci.labels(), ["review effort::1/5", "review::-vv"]);
    }

    // It recovers.
    ci.mood.lock().unwrap().down_for = None;
    assert_eq!(ci.review(), ["review db/rows.py", "verify db/rows.py"]);
    let (early, four) = ("db/rows.py High: Cursor is closed early", "AI review · 4 open findings: 1 critical, 2 high, 1 medium");
    assert_eq!(ci.comments(), [four, skips, early, chatty, twice, mended]);
    assert_eq!(ci.labels(), ["ai-reviewed", "review effort::1/5", "review::-vv"]);

    // Two runs race.
    ci.push(&[("tax.py", &fault("rate = rates[country]", "high", "Unknown country crashes"))]);
    race(&ci);
    assert_eq!(ci.asked(), ["review tax.py", "review tax.py", "verify tax.py", "verify tax.py"]);
    let five = "AI review · 5 open findings: 1 critical, 3 high, 1 medium";
    let all = [five, skips, early, chatty, twice, mended, "tax.py High: Unknown country crashes"];
    assert_eq!(ci.comments(), all);
    assert_eq!((ci.review(), ci.comments()), (vec![], all.map(String::from).into()));

    assert_eq!(ci.summary().id, summary);
    let runs = ci.runs();
    let outcomes = Vec::from_iter(runs.iter().map(|run| (run.outcome, run.posted, run.fixed)));
    let quiet = (Complete, 0, 0);
    let before_the_race = [(Complete, 2, 0), quiet, (Complete, 1, 1), quiet, quiet, (Complete, 1, 0), (Incomplete, 0, 0), (Incomplete, 0, 0), (Complete, 1, 0)];
    assert_eq!(outcomes[..9], before_the_race);
    assert_eq!((runs[0].usage().tokens(), runs[0].dropped.minor, runs[4].dropped.duplicate), (220, 1, 1));
}
}

/// Two jobs, neither of which writes until both have read the pull request.
fn race(ci: &Pipeline) {
    ci.forge.hold(|exchange| exchange.is_write());
    let jobs = [ci.job(), ci.job()];
    let start = |job| command(job, POST).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let children = Vec::from_iter(jobs.iter().map(|job| start(job).unwrap()));
    ci.forge.wait_for_holds(2);
    ci.forge.release();
    for child in children {
        exits(child.wait_with_output().unwrap(), 0);
    }
}

on_each_forge! {
fn two_first_runs_leave_one_of_everything(forge: TestForge) {
    let ci = Pipeline::new(forge, &[("pay.py", &refund())]);
    race(&ci);
    assert_eq!(ci.comments(), ["AI review · 1 open finding: 1 high", "pay.py High: Refund can be negative"]);
    ci.asked();
    assert_eq!(ci.review(), NOTHING);

    let clean = Pipeline::new(TestForge::new(ci.forge.kind), &[("a.py", "a = 1\n")]);
    race(&clean);
    assert_eq!(clean.comments(), ["AI review · No findings"]);
    assert_eq!(clean.runs().len(), 2);
}
}

on_each_forge! {
fn what_people_and_drs_have_said_is_not_said_again(forge: TestForge) {
    let files = [
        ("cart.py", fault("total = sum(prices[1:])", "high", "Skips the first price")),
        ("mail.py", fault("smtp.send(address)", "high", "Mail goes out twice")),
        ("pay.py", refund()),
        ("tax.py", fault("rate = rates[country]", "high", "Unknown country crashes")),
    ];
    let ci = Pipeline::new(forge, &Vec::from_iter(files.iter().map(|(path, text)| (*path, &**text))));
    let say = |who, at, body| ci.forge.say(who, ci.number, at, body);
    say(Account::Reviewer, At::Line("cart.py", 1), "Doesn't this skip the first price?");
    let settled = say(Account::Reviewer, At::Line("mail.py", 1), "The mail will go out twice.");
    ci.forge.resolve(Account::Author, ci.number, settled, true);
    let drs = "<!-- issue-fp: pay.py:1:QUALITY:Negative refund -->\n## 🟠 QUALITY - Negative refund\n\n**Severity**: HIGH\n\nThe refund can be negative.";
    say(Account::Bot, At::Line("pay.py", 1), drs);
    let drs_summary = say(Account::Bot, At::Pull, "<!-- drs-comment-id: drs-review-summary -->\n# Review");
    say(Account::Reviewer, At::Line("tax.py", 1), "Nice name.");

    for _ in 0..2 {
        let report = ci.run(&["review", "--post", "--format", "json", "--fail-on", "high"], 1);
        assert_eq!(titles(&report.stdout).len(), 3);
        assert_eq!(ci.comments(), [
            "AI review · 3 open findings: 3 high",
            "cart.py Doesn't this skip the first price?",
            "mail.py The mail will go out twice.",
            "pay.py QUALITY - Negative refund",
            "tax.py High: Unknown country crashes",
            "tax.py Nice name.",
        ]);
        assert_eq!(ci.summary().id, drs_summary);
    }
}
}

on_each_forge! {
fn a_resolved_or_deleted_finding_stays_away(forge: TestForge) {
    let mail = fault("smtp.send(address)", "high", "Mail goes out twice");
    let ci = Pipeline::new(forge, &[("mail.py", &mail), ("pay.py", &refund())]);
    ci.review();
    ci.forge.resolve(Account::Author, ci.number, ci.comment("Refund").id, true);
    ci.forge.delete_comment(ci.number, ci.comment("Mail").id);
    ci.push(&[("pay.py", &format!("import bank\n{}", refund()))]);
    ci.mood.lock().unwrap().rewords = true;
    assert_eq!(ci.review(), ["review pay.py"]);
    assert_eq!(ci.comments(), ["AI review · No open findings", "pay.py High: Refund can be negative"]);
    assert_has(ci.summary().body, "**1 resolved**");
}
}

on_each_forge! {
fn a_fix_in_another_file_is_confirmed_and_its_removal_noticed(forge: TestForge) {
    let ci = Pipeline::new(forge, &[("pay.py", &refund())]);
    ci.review();
    ci.push(&[("guard.py", "def refund(order): pass\n")]);
    assert_eq!(ci.review(), ["review guard.py", "verify pay.py", "verify pay.py"]);
    let (open, fixed) = ("pay.py High: Refund can be negative", "pay.py fixed High: Refund can be negative");
    assert_eq!(ci.comments(), ["AI review · 1 open finding: 1 high", open]);

    ci.push(&[("guard.py", GUARD)]);
    assert_eq!(ci.review(), ["review guard.py", "verify pay.py", "verify pay.py"]);
    assert_eq!(ci.comments(), ["AI review · No open findings", fixed]);
    assert_eq!(ci.review(), NOTHING);

    ci.push(&[("guard.py", "def refund(order): pass\n")]);
    ci.review();
    assert_eq!(ci.comments(), ["AI review · 1 open finding: 1 high", open, fixed]);
}
}

on_each_forge! {
fn a_finding_follows_a_rename_and_is_fixed_only_by_a_finished_review(forge: TestForge) {
    let ci = Pipeline::new(forge, &[("pay.py", &refund())]);
    ci.review();
    let open = ["AI review · 1 open finding: 1 high", "pay.py High: Refund can be negative"];
    ci.forge.work_on(BRANCH, |repo| drop(repo.git(&["mv", "pay.py", "bank.py"])));
    assert_eq!(ci.review(), ["review bank.py"]);
    assert_has(ci.summary().body, "`bank.py:");
    let report = ci.run(&["review", "--post", "--format", "codequality"], 0).stdout;
    assert_has(String::from_utf8_lossy(&report), r#""path": "bank.py""#);
    assert_eq!((ci.review(), ci.comments()), (vec![], open.map(String::from).into()));

    ci.push(&[("bank.py", "amount = 0\n")]);
    ci.mood.lock().unwrap().down_for = Some("");
    ci.run(POST, 3);
    assert_eq!(ci.comments()[2], open[1]);
    ci.mood.lock().unwrap().down_for = None;
    ci.review();
    assert_eq!(ci.comments(), ["AI review · No open findings", "pay.py fixed High: Refund can be negative"]);
}
}

on_each_forge! {
fn the_description_is_written_once_for_each_change(forge: TestForge) {
    let settings = [(".revdeck/config.yaml", "review: {describe: {enabled: true}}")];
    let ci = Pipeline::with_base(forge, &settings, &[("a.py", "a = 1\n")]);
    assert_eq!(ci.review(), ["describe", "review a.py"]);
    assert_eq!(ci.review(), NOTHING);
    ci.push(&[("a.py", "a = 2\n")]);
    assert_eq!(ci.review(), ["describe", "review a.py"]);
    assert_eq!(ci.comments(), ["AI review · No findings", "Add refunds"]);
    assert_eq!(ci.runs()[0].usage().tokens(), 220);
}
}

on_each_forge! {
fn a_reviewer_finds_the_jobs_findings_as_threads_at_no_cost(forge: TestForge) {
    let ci = Pipeline::new(forge, &[("pay.py", &refund())]);
    ci.review();
    let invited = Vec::from_iter(ci.comment("Refund").reactions.into_iter().map(|(emoji, _)| emoji));
    let five = ["one", "two", "three", "four", "five"];
    assert_eq!(invited, five[..if ci.forge.kind == ForgeKind::GitLab { 5 } else { 0 }]);

    let mut clone = ci.forge.clone_as(Account::Reviewer);
    ci.model.connect(&mut clone);
    clone.write_user_file("config.yaml", format!("botAccounts: ['{}']", ci.forge.login(Account::Bot)));
    let listed = clone.revdeck_ok(&["comments", "list", "--json", "--pr", &ci.number.to_string()]);
    let listed: Vec<serde_json::Value> = serde_json::from_str(&listed).unwrap();
    let found = listed.iter().find(|thread| thread["path"] == "pay.py").unwrap();
    let fields = ["origin", "severity", "title", "state"].map(|name| found[name].as_str().unwrap());
    assert_eq!(fields, ["agent", "HIGH", "Refund can be negative", "published"]);
    assert_eq!(ci.asked(), NOTHING);
}
}

on_each_forge! {
fn a_colleague_who_has_not_listed_the_bot_still_reads_findings(forge: TestForge) {
    let ci = Pipeline::new(forge, &borrowed(&faulty_files("a", "high", 2)));
    let as_a_person = || exits(ci.job_in(ci.forge.outside(Account::Author)).revdeck(POST), 0);
    as_a_person();
    ci.push(&[("a02.py", "a = 2\n")]);
    as_a_person();
    let (colleague, number) = (ci.forge.clone_as(Account::Reviewer), ci.number.to_string());
    let listed = exits(colleague.revdeck(&["comments", "list", "--pr", &number]), 0).stdout;
    let listed = String::from_utf8_lossy(&listed);
    let rows = Vec::from_iter(listed.lines().map(|row| Vec::from_iter(row.split_whitespace().skip(1)).join(" ")));
    for row in ["published HIGH a01.py:1 author: Leaks handle a01", "fixed HIGH a02.py:1 author: Leaks handle a02"] {
        assert!(rows.iter().any(|it| it.starts_with(row)), "{listed}");
    }
}
}
