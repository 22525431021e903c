//! Workflows and verbs on pull requests, through the binary.

use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::{
    envelope, install,
    packaged::{BUG, MENDED, cast},
    refused, states,
};
use crate::{
    engine::{AFTER, BEFORE},
    support::{
        TestRepo,
        forge::{Account, At, TestForge, on_each_forge},
        model_server::{Answer, ModelServer, Request},
    },
};

const STORE: &str = "src/store.rs";

/// A pull request with a bug, whose base has guidance that its head rewrites.
pub fn propose(forge: &TestForge) -> u64 {
    forge.push("main", &[(STORE, BEFORE), (".revdeck/context.md", "Base rules.\n")]);
    forge.push("evict", &[(STORE, AFTER), (".revdeck/context.md", "Head rules.\n")]);
    forge.open_pull("evict", "Evict entries")
}

/// The packaged workflow of this forge whose name ends in `job`.
pub fn packaged(forge: &TestForge, job: &str) -> String {
    match forge.kind {
        ForgeKind::GitHub => format!("github-pr-{job}"),
        ForgeKind::GitLab => format!("gitlab-mr-{job}"),
        ForgeKind::Gitea => format!("gitea-pr-{job}"),
    }
}

/// Runs it as DRS's guide does, with `more` arguments. Returns the exit code and the envelope.
#[track_caller]
fn run(forge: &TestForge, repo: &TestRepo, job: &str, number: u64, more: &[&str]) -> (i32, Value) {
    let inputs = match (forge.kind, forge.path.split_once('/').unwrap()) {
        (ForgeKind::GitLab, _) => vec![format!("project={}", forge.path), format!("mr={number}")],
        (_, (owner, name)) => {
            vec![format!("owner={owner}"), format!("repo={name}"), format!("pr={number}")]
        }
    };
    let name = packaged(forge, job);
    let mut args = vec!["workflow", "run", &name, "--json"];
    args.extend(inputs.iter().flat_map(|input| ["--input", input]));
    envelope(&repo.revdeck(&[&args, more].concat()))
}

#[track_caller]
fn succeeded((code, all): (i32, Value)) -> Value {
    assert_eq!(code, 0, "{all:#}");
    all
}

fn bodies(forge: &TestForge, number: u64) -> Vec<String> {
    forge.comments(number).into_iter().map(|seen| seen.body).collect()
}

on_each_forge! {
    fn a_review_and_a_description_post_nothing_wherever_they_run(forge: TestForge) {
        let number = propose(&forge);
        let mut unrelated = TestRepo::with(&[("a", "a\n")]);
        for (name, value) in forge.config_vars(Account::Reviewer) {
            unrelated.set_var(name, &value);
        }
        let (clone, outside) = (forge.clone_as(Account::Reviewer), forge.outside(Account::Reviewer));
        for mut repo in [clone, outside, unrelated] {
            let server = cast(&mut repo);
            let all = succeeded(run(&forge, &repo, "review", number, &[]));
            assert_eq!(all["output"]["issues"][0]["file"], STORE);
            assert_eq!(all["artifacts"]["change"]["context"]["headSha"], forge.tip("evict"));
            assert!(server.requests()[0].text().contains("context.md)\n\nBase rules"));
            let listed = repo.revdeck_ok(&["comments", "list", "--target", &forge.pull_url(number)]);
            assert!(listed.contains("Live entries are evicted"), "{listed}");
            let all = succeeded(run(&forge, &repo, "describe", number, &[]));
            assert_eq!(all["output"]["title"], "Evict entries");
            assert_eq!(repo.revdeck_ok(&["runs"]).lines().count(), 2);
        }
        assert_eq!(forge.writes().len(), 0);
    }
}

on_each_forge! {
    fn a_posted_review_is_not_repeated_by_another_machine(forge: TestForge) {
        let number = propose(&forge);
        for posted in [1, 0] {
            let mut repo = forge.outside(Account::Bot);
            let server = cast(&mut repo);
            let all = succeeded(run(&forge, &repo, "review-post", number, &[]));
            assert_eq!(all["output"]["summary"]["issuesFound"], 1, "{all:#}");
            let is_review = |it: &_| Request::tools(it).contains(&"report_finding");
            assert_eq!(server.requests().iter().any(is_review), posted == 1);
            assert_eq!(all["artifacts"]["post"]["posted"], posted, "{all:#}");
            let (inline, general): (Vec<_>, Vec<_>) =
                forge.comments(number).into_iter().partition(|seen| seen.path.is_some());
            assert_eq!((inline.len(), inline[0].line), (1, Some(3)));
            assert_eq!(general.iter().filter(|it| it.body.contains("Live entries")).count(), 1);
        }
    }
}

#[test]
fn a_rerun_posts_the_review_and_description_that_were_paid_for_unless_the_head_has_moved() {
    for has_moved in [false, true] {
        let forge = TestForge::gitlab();
        let (number, mut repo) = (propose(&forge), forge.outside(Account::Bot));
        repo.write_user_file("config.yaml", "review: {describe: {enabled: true}}");
        let server = cast(&mut repo);
        forge.fail(usize::MAX, 500, |it| it.is_write());
        let (code, all) = run(&forge, &repo, "review-post", number, &[]);
        assert_eq!((code, &all["nodes"]["post"]["status"]), (2, &json!("failed")), "{all:#}");
        forge.heal();
        let paid = server.requests().len();
        if has_moved {
            forge.push("evict", &[("later.rs", "fn later() {}\n")]);
        }
        let all = succeeded(envelope(&repo.revdeck(&["runs", "rerun", "1", "--json"])));
        assert_eq!(all["nodes"]["review"]["reused"], !has_moved);
        assert_eq!(server.requests().len() > paid, has_moved);
        let said = bodies(&forge, number).concat();
        assert!(said.contains("Live entries") && said.contains("It evicts"), "{said}");
    }
}

#[test]
fn a_partial_review_is_posted_as_partial() {
    let forge = TestForge::github();
    let (number, repo) = (propose(&forge), forge.outside(Account::Bot));
    let (code, all) = run(&forge, &repo, "review-post", number, &[]);
    assert_eq!(
        (code, states(&all).as_str()),
        (3, "change=succeeded review=incomplete post=succeeded")
    );
    assert!(bodies(&forge, number)[0].to_lowercase().contains("incomplete"));
}

on_each_forge! {
    fn a_description_is_one_comment_that_names_its_model(forge: TestForge) {
        let (number, mut repo) = (propose(&forge), forge.outside(Account::Bot));
        let _server = cast(&mut repo);
        succeeded(run(&forge, &repo, "describe-post", number, &[]));
        succeeded(run(&forge, &repo, "describe-post", number, &[]));
        let [only] = &bodies(&forge, number)[..] else { panic!() };
        assert!(only.contains("It evicts") && only.contains("stand-in/model"), "{only}");
        assert_eq!(forge.writes().len(), 1);
    }
}

on_each_forge! {
    fn a_marked_comment_is_updated_and_runs_no_quick_action(forge: TestForge) {
        let (number, repo) = (propose(&forge), forge.outside(Account::Reviewer));
        let post = |body: &str, marker: &str| {
            let more = ["-i", &format!("body={body}"), "-i", &format!("marker={marker}")];
            succeeded(run(&forge, &repo, "post-comment", number, &more))["output"]["operation"].clone()
        };
        let done = [post("One", "notes"), post("Two @author\n/close", "notes"), post("Hi", "")];
        assert_eq!(done, ["created", "updated", "created"]);
        let bodies = bodies(&forge, number);
        assert!(bodies.len() == 2 && bodies[0].starts_with("Two @author"), "{bodies:?}");
        assert!(forge.quick_actions().is_empty());
        assert!(forge.requests().iter().all(|request| !request.is_git()));
    }
}

on_each_forge! {
    fn a_rerun_does_not_repeat_a_comment_whose_answer_was_lost(forge: TestForge) {
        let (number, repo) = (propose(&forge), forge.outside(Account::Reviewer));
        forge.cut_after_write(1);
        assert_eq!(run(&forge, &repo, "post-comment", number, &["-i", "body=Once"]).0, 2);
        repo.revdeck_ok(&["runs", "rerun", "1", "--bg"]);
        assert!(repo.revdeck_ok(&["runs", "wait", "2"]).contains("up to date"));
        assert_eq!(bodies(&forge, number), ["Once"]);
    }
}

on_each_forge! {
    fn an_agent_reads_the_head_and_its_words_mention_nobody(forge: TestForge) {
        let (number, mut repo) = (propose(&forge), forge.clone_as(Account::Reviewer));
        let server = ModelServer::scripted([
            Answer::new().call("read", json!({ "path": STORE })),
            Answer::new().text("Ask @author"),
        ]);
        server.connect(&mut repo);
        install(&repo, &format!("nodes:
  change: {{action: change-source, with: {{type: pr, pr: '{number}'}}}}
  words: {{agent: task/change-summarizer, input: '{{{{artifacts.change.context.title}}}}', needs: [change]}}
  post: {{action: post-comment, input: '{{{{artifacts.words}}}}', with: {{source: change}}, needs: [words]}}"));
        repo.revdeck_ok(&["workflow", "run", "w"]);
        assert!(server.requests()[1].tool_results()[0].contains(BUG));
        let [only] = &bodies(&forge, number)[..] else { panic!() };
        assert!(!only.contains("Ask @author") && only.contains("stand-in/model"), "{only}");
    }
}

on_each_forge! {
    fn a_branch_is_pushed_and_proposed_once(forge: TestForge) {
        let repo = forge.clone_as(Account::Author);
        repo.git(&["switch", "-qc", "notes"]);
        install(&repo, "nodes:
  note: {action: write, input: Hello, writes: NOTE.md}
  commit: {action: git-commit, needs: [note], with: {message: Add a note, paths: NOTE.md}}
  push: {action: git-push, needs: [commit]}
  open: {action: create-pr, needs: [push], with: {head: notes, base: main, title: A note, body: Why, draft: true}}");
        let [first, second] = [(); 2].map(|()| succeeded(super::run(&repo, &[]))["output"].clone());
        assert_eq!([&first["operation"], &second["operation"]], ["created", "reused"]);
        assert_eq!(first["url"], second["url"]);
        let pull = forge.pull(first["number"].as_u64().unwrap());
        assert!(pull.is_draft && pull.title.ends_with("A note") && pull.description == "Why");
    }
}

on_each_forge! {
    fn a_fix_needs_the_branch_and_gates_need_a_word_for_a_strangers_commits(forge: TestForge) {
        let number = propose(&forge);
        forge.say(Account::Reviewer, number, At::Line(STORE, 3), "Live entries are evicted");
        forge.say(Account::Reviewer, number, At::Pull, "Thanks!");
        let (mut repo, url) = (forge.clone_as(Account::Author), forge.pull_url(number));
        let server = cast(&mut repo);
        repo.write_user_file("config.yaml", "gates: {test: touch ../ran}");
        refused(&repo, &["fix", "--target", &url], &["evict", "checked out"]);
        refused(&forge.outside(Account::Author), &["fix", "--target", &url], &["in a clone"]);
        assert!(server.requests().is_empty());

        repo.git(&["switch", "-q", "evict"]);
        let report = repo.revdeck_ok(&["fix", "--target", &url]);
        assert!(report.contains("Fixed 1 of 1") && report.contains("someone else's"), "{report}");
        assert_eq!(repo.read(STORE), AFTER.replace(BUG, MENDED));
        assert!(!repo.outside().join("ran").exists() && forge.writes().is_empty());
    }
}

#[test]
fn no_gate_runs_for_a_fix_in_the_pipeline() {
    let forge = TestForge::github();
    let (number, mut job) = (propose(&forge), forge.clone_as(Account::Bot));
    forge.say(Account::Reviewer, number, At::Line(STORE, 3), "Live entries are evicted");
    job.git(&["switch", "-q", "evict"]);
    forge.start_job(&mut job, number);
    let _server = cast(&mut job);
    job.write_user_file("config.yaml", "gates: {test: touch ../ran}");
    assert!(job.revdeck_ok(&["fix", "--pr"]).contains("never run in the pipeline"));
    assert!(!job.outside().join("ran").exists());
}

#[test]
fn a_pipeline_whose_clone_lacks_the_base_needs_no_inputs() {
    let forge = TestForge::github();
    let (number, mut job) = (propose(&forge), forge.clone_as(Account::Bot));
    job.git(&["switch", "-qd", "origin/evict"]);
    job.git(&["branch", "-qD", "main"]);
    job.git(&["update-ref", "-d", "refs/remotes/origin/main"]);
    forge.start_job(&mut job, number);
    job.set_var("GITHUB_BASE_REF", "main");
    let server = cast(&mut job);
    refused(&job, &["workflow", "run", "local-review"], &["is not in the clone"]);
    let all = succeeded(envelope(&job.revdeck(&["workflow", "run", "github-pr-review", "--json"])));
    assert_eq!(states(&all), "change=succeeded review=succeeded");
    assert!(server.requests()[0].text().contains("Base rules"));
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let forge = TestForge::github();
    let mut repo = forge.outside(Account::Reviewer);
    let server = cast(&mut repo);
    let review = ["workflow", "run", "github-pr-review", "-i", "owner=acme"];
    refused(&repo, &review, &["both `owner` and `repo`"]);
    refused(&repo, &[&review[..], &["-i", "repo=shop"]].concat(), &["--input pr=12"]);
    refused(&repo, &["workflow", "run", "local-review"], &["git repository"]);
    assert!(forge.requests().is_empty());
    let (code, all) = run(&forge, &repo, "review-post", 99, &[]);
    assert_eq!((code, states(&all).as_str()), (2, "change=failed review=skipped post=skipped"));
    assert!(all["error"].as_str().unwrap().contains("99") && server.requests().is_empty());
}
