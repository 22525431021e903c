//! A job that cannot post says so, and the next one repeats nothing.

use std::{fs, process::Stdio};

use revdeck::{
    model::{ForgeKind, PullName, Scope},
    publish::bot::RunOutcome,
    tui::Launch,
};

use super::fixture::*;
use crate::{
    support::forge::{Account, At, TestForge, on_each_forge},
    tui::deck::Deck,
};

const POSTED: [&str; 3] = [
    "AI review · 2 open findings: 2 high",
    "a01.py High: Leaks handle a01",
    "a02.py High: Leaks handle a02",
];

fn two_findings(forge: TestForge) -> Pipeline {
    Pipeline::new(forge, &borrowed(&faulty_files("a", "high", 2)))
}

on_each_forge! {
fn a_job_that_is_killed_after_any_write_is_completed_by_the_next(forge: TestForge) {
    let (kind, mut forge) = (forge.kind, Some(forge));
    for nth in 1.. {
        let ci = two_findings(forge.take().unwrap_or_else(|| TestForge::new(kind)));
        let job = ci.job();
        job.write_user_file("config.yaml", "review: {ratingReactions: [one]}");
        let was_killed = ci.forge.kill_after_write(nth, command(&job, POST).stdout(Stdio::null()).stderr(Stdio::null()));
        ci.forge.heal();
        ci.review();
        assert_eq!(ci.comments(), POSTED, "after write {nth}");
        assert_eq!(ci.labels(), ["ai-reviewed", "review effort::1/5"]);
        if !was_killed {
            assert!(nth > 3);
            break;
        }
    }
}
}

on_each_forge! {
fn a_lost_answer_is_made_up_for(forge: TestForge) {
    let ci = two_findings(forge);
    ci.forge.cut_after_write(1);
    ci.review();
    assert_eq!(ci.comments(), POSTED);
}
}

on_each_forge! {
fn a_forge_that_takes_no_review_fails_the_job_which_still_writes_its_report(forge: TestForge) {
    let ci = two_findings(forge);
    ci.forge.fail(9, 502, |it| it.is_write() && it.body.to_string().contains("Leaks"));
    let failed = ci.run(&["review", "--post", "--format", "json"], 2);
    assert_eq!(titles(&failed.stdout).len(), 2);
    assert_has(ci.comment("did not finish").body, "This comment goes away");
    ci.forge.heal();
    ci.review();
    assert_eq!(ci.comments(), POSTED);
    assert_eq!(Vec::from_iter(ci.runs().iter().map(|run| run.outcome)), [RunOutcome::Failed, RunOutcome::Complete]);
}
}

on_each_forge! {
fn nothing_is_posted_for_a_head_that_has_moved(forge: TestForge) {
    let ci = two_findings(forge);
    let (slow, late) = (ci.job(), ci.job());
    ci.mood.lock().unwrap().holds = true;
    let child = command(&slow, POST).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    ci.model.wait_for_holds(1);
    ci.forge.forget_requests();
    ci.push(&[("a01.py", "a = 1\n")]);
    ci.model.release();
    exits(child.wait_with_output().unwrap(), 3);
    ci.asked();

    // Nobody has approved this job for the new head.
    let refused = exits(late.revdeck(POST), 3);
    assert_has(String::from_utf8_lossy(&refused.stdout), "this job was started for");
    assert!(ci.asked().is_empty() && ci.forge.writes().is_empty());
}
}

on_each_forge! {
fn a_token_that_can_only_read_has_the_job_summary_or_fails(forge: TestForge) {
    let faulty = fault("ratio = 100 % n", "high", "Divides by 0, or 100%");
    let ci = Pipeline::new(forge, &[("a:b.py", &faulty)]);
    let mut job = ci.job_in(ci.forge.outside(Account::ReadOnly));
    if ci.forge.kind != ForgeKind::GitLab {
        let said = stderr(&exits(job.revdeck(POST), 0));
        let annotation = "\n::error file=a%3Ab.py,line=1,endLine=1,title=Divides by 0%2C or 100%25::\
                          Divides by 0, or 100%25, every time.%0A%0AMend it.\n";
        assert_has(&said, annotation);
        assert_has(&said, "warning: nothing could be posted");
        let summary = fs::read_to_string(job.outside().join("summary.md")).unwrap();
        assert!(summary.starts_with("### 🟠 AI review · 1 open finding: 1 high\n"), "{summary}");
        assert!(summary.contains("**Fix:** Mend it.") && !summary.contains("<!--"), "{summary}");
        job.set_var("GITHUB_STEP_SUMMARY", "");
    }
    assert_has(stderr(&exits(job.revdeck(POST), 2)), "token");
    assert!(ci.comments().is_empty());
}
}

#[test]
fn with_no_token_the_model_is_not_paid() {
    let ci = two_findings(TestForge::github());
    let mut job = ci.job();
    job.set_var("GITHUB_TOKEN", "");
    assert_has(stderr(&exits(job.revdeck(POST), 2)), "needs a token; set GITHUB_TOKEN");
    assert!(ci.asked().is_empty());
}

#[test]
fn broken_settings_and_a_missing_key_are_told_in_one_comment() {
    let settings = |text| [(".revdeck/config.yaml", text)];
    let ci = Pipeline::with_base(
        TestForge::github(),
        &settings("review: {verbosity: loud}"),
        &[("a.py", "a = 1\n")],
    );
    ci.run(POST, 2);
    let error = ci.comment("did not finish");
    assert_has(&error.body, "`review.verbosity` must be one of");
    assert_has(&error.body, "/actions/runs/41)");

    ci.forge.push("main", &settings("review: {}"));
    ci.forge.rebase(BRANCH);
    let mut keyless = ci.forge.outside(Account::Bot);
    ci.forge.start_job(&mut keyless, ci.number);
    exits(keyless.revdeck(POST), 3);
    assert_eq!(ci.comment("did not finish").id, error.id);
    assert_eq!(ci.comments()[0], "AI review · Incomplete");

    ci.review();
    assert_eq!(ci.comments(), ["AI review · No findings"]);
    assert_eq!(ci.runs().len(), 3);
}

#[test]
fn a_finding_that_the_forge_will_not_place_gets_a_comment_of_its_own() {
    let ci = two_findings(TestForge::github());
    let huge = crate::review::fixture::lines("big", 3100)
        + &fault("cursor.close()", "high", "Closed early");
    ci.push(&[("big.py", &huge)]);
    ci.review();
    assert_has(ci.comment("Closed early").body, "3101");
    let comments = ci.comments();
    assert_eq!((comments.len(), ci.review(), ci.comments()), (4, vec![], comments.clone()));
}

#[test]
fn only_a_whole_pull_request_is_posted_on() {
    let ci = two_findings(TestForge::github());
    let refusals: [(&[&str], &str); 4] = [
        (&["review", "--post", "--staged"], "only a pull or merge request"),
        (&["review", "--post", "--", "a01.py"], "takes no paths"),
        (&["review", "--post", "--shard", "1/2"], "cannot be used with"),
        (&["review", "--verbosity", "v"], "are for --post"),
    ];
    for (args, why) in refusals {
        assert_has(stderr(&ci.run(args, 2)), why);
    }
    assert!(ci.asked().is_empty() && ci.comments().is_empty());
}

#[test]
fn pr_number_and_gh_repo_are_enough() {
    let ci = two_findings(TestForge::github());
    let mut job = ci.forge.outside(Account::Bot);
    ci.model.connect(&mut job);
    job.set_var("GITHUB_TOKEN", "");
    job.set_var("GH_TOKEN", &ci.forge.token(Account::Bot));
    job.set_var("GH_REPO", &ci.forge.path);
    job.set_var("PR_NUMBER", &ci.number.to_string());
    exits(job.revdeck(POST), 0);
    assert_eq!(ci.comments(), POSTED);
}

#[test]
fn what_you_dismissed_on_this_machine_is_not_posted_from_it() {
    let ci = two_findings(TestForge::github());
    let (mut clone, number) = (ci.forge.clone_as(Account::Reviewer), ci.number.to_string());
    ci.model.connect(&mut clone);
    let report = clone.revdeck_ok(&["review", &number, "--format", "json"]);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let id = report["issues"][0]["id"].as_str().unwrap();
    clone.revdeck_ok(&["comments", "dismiss", id, "--pr", &number]);
    ci.asked();
    clone.revdeck_ok(&["review", &number, "--post"]);
    assert_eq!(ci.comments(), ["AI review · 1 open finding: 1 high", POSTED[2]]);
    assert!(ci.asked().is_empty());
}

#[test]
fn a_job_that_fails_outright_leaves_no_label_for_an_unread_head() {
    let ci = two_findings(TestForge::github());
    ci.review();
    ci.push(&[("new.py", "x = 1\n")]);
    ci.run(&["post-comments", "-i", "shard-*.json"], 2);
    assert_has(ci.comment("did not finish").body, "no job left a report");
    assert_eq!(ci.labels(), ["review effort::1/5"]);
}

fn one_finding(forge: TestForge) -> Pipeline {
    Pipeline::new(forge, &borrowed(&faulty_files("a", "high", 1)))
}

#[test]
fn a_description_that_fails_is_a_warning_and_the_next_run_writes_it() {
    let ci = one_finding(TestForge::github());
    ci.review();
    ci.mood.lock().unwrap().down_for = Some("");
    let describe = ["review", "--post", "--describe"];
    assert_has(stderr(&ci.run(&describe, 0)), "warning: no description: ");
    assert_eq!(ci.comments().len(), 2);
    assert_eq!(ci.runs()[1].outcome, RunOutcome::Complete);
    assert_has(ci.labels().join(" "), "ai-reviewed");
    ci.mood.lock().unwrap().down_for = None;
    ci.run(&describe, 0);
    ci.comment("Orders can be refunded.");
}

#[test]
fn a_posted_finding_stays_unverified_in_every_later_report() {
    let ci = one_finding(TestForge::github());
    ci.mood.lock().unwrap().down_for = Some("{\"number\":");
    let log = ci.job().revdeck(POST).stdout;
    assert_has(ci.comment("Leaks handle").body, "Not verified");
    assert_has(String::from_utf8_lossy(&log), "Leaks handle a01 [unverified]");
    assert_has(ci.job().revdeck_ok(&["comments", "list", "--pr"]), "[unverified]");
}

#[test]
fn a_record_that_a_rival_has_written_over_is_restored() {
    let ci = Pipeline::new(TestForge::gitlab(), &[("a.py", "a = 1\n")]);
    ci.review();
    let (stale, job) = (ci.summary(), ci.job());
    ci.forge.unlabel(ci.number, "ai-reviewed");
    // The label comes after the summary has been written and read back.
    ci.forge.hold(|it| it.is_write() && !it.body.to_string().contains("AI review"));
    let child = command(&job, POST).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    ci.forge.wait_for_holds(1);
    assert_eq!(ci.runs().len(), 2);
    ci.forge.edit_comment(ci.number, stale.id, &stale.body);
    ci.forge.release();
    exits(child.wait_with_output().unwrap(), 0);
    assert_eq!(ci.runs().len(), 2);
}

#[test]
fn a_finding_that_a_person_has_made_fails_every_run_after_a_local_review_too() {
    let faulty = fault("total = sum(prices[1:])", "high", "Skips the first price");
    let ci = Pipeline::new(TestForge::github(), &[("cart.py", &faulty)]);
    ci.forge.say(Account::Author, 1, At::Line("cart.py", 1), "Doesn't this skip the first price?");
    let mut clone = ci.forge.clone_as(Account::Reviewer);
    ci.model.connect(&mut clone);
    for post in [&[][..], &["--post"], &["--post"]] {
        exits(clone.revdeck(&[&["review", "1", "--fail-on", "high"], post].concat()), 1);
    }
    assert_has(ci.summary().body, "1 open finding: 1 high");
}

#[test]
fn rating_the_finding_of_an_unlisted_bot_says_how() {
    let ci = one_finding(TestForge::gitlab());
    ci.review();
    let clone = ci.forge.clone_as(Account::Reviewer);
    let target = Scope::Pull(PullName::Number(ci.number)).into();
    let mut deck = Deck::launch(&clone, Launch { target, ..Launch::default() }, 160, 40);
    deck.awaits("Leaks handle a01").press(")*4").shows("add its author to botAccounts");
}

#[test]
fn a_run_with_no_model_does_not_make_up_for_a_missing_review() {
    let ci = two_findings(TestForge::github());
    let job = ci.job();
    job.write("../lint.sarif", r#"{"version":"2.1.0","runs":[{"results":[]}]}"#);
    let mechanical =
        [&["post-comments", "-i", "../lint.sarif"][..], &["review", "--post", "--checks-only"]];
    let posted = command(&job, mechanical[0]).output().unwrap();
    assert_has(String::from_utf8_lossy(&posted.stdout), "No findings were reported");
    job.write_user_file("config.yaml", "limits: {maxTokens: 1}");
    exits(command(&job, POST).output().unwrap(), 3);
    for args in mechanical {
        exits(command(&job, args).output().unwrap(), 0);
        assert_has(ci.summary().body, "Incomplete");
        ci.comment("did not finish");
        assert!(!ci.labels().contains(&"ai-reviewed".to_owned()), "{args:?}");
    }
    ci.review();
    exits(command(&job, mechanical[0]).output().unwrap(), 0);
    assert!(
        ci.labels().contains(&"ai-reviewed".to_owned())
            && !ci.summary().body.contains("Incomplete")
    );
    ci.push(&[("later.py", "x = 1\n")]);
    ci.run(mechanical[1], 0);
    assert!(!ci.labels().contains(&"ai-reviewed".to_owned()));
}

#[test]
fn a_fix_that_is_reverted_no_longer_counts() {
    let (ci, faulty) = (two_findings(TestForge::github()), faulty_files("a", "high", 1));
    ci.review();
    ci.push(&[(&faulty[0].0, "mended = True\n")]);
    ci.review();
    assert_has(ci.summary().body, "**1 fixed**");
    ci.push(&borrowed(&faulty));
    ci.review();
    assert_has(ci.summary().body, "2 open findings");
    assert!(!ci.summary().body.contains("1 fixed"));
}
