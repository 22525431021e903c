//! Plays pipelines through the jobs for GitLab CI. Their scripts really run; the scheduler is
//! stood in for.

use std::fs;

use regex::{Captures, Regex};
use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::{
    expression::{as_text, holds},
    project::{FILES, Project, copy_folder, run_script},
};
use crate::support::forge::Account;

const REPORT: &str = "gl-code-quality-report.json";

/// The exit code of each job, in a pipeline for a merge request or else on the default branch.
fn play(project: &Project, number: Option<u64>, given: &[(&str, &str)]) -> Vec<i32> {
    let _ = fs::remove_dir_all(project.stored("artifacts"));
    let mut codes = Vec::new();
    for own in
        ["revdeck-shard", "revdeck"].into_iter().filter_map(|name| project.pipeline.get(name))
    {
        let mut job = project.pipeline[as_text(&own["extends"])].clone();
        job.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        let total = job["parallel"].as_u64().unwrap_or(1).to_string();
        for index in 1..=total.parse().unwrap() {
            let place = [("CI_NODE_INDEX", &*u32::to_string(&index)), ("CI_NODE_TOTAL", &total)];
            codes.extend(run(project, &job, number, &[&place, given].concat()));
        }
    }
    codes
}

/// None if the job's rules leave it out.
fn run(project: &Project, job: &Value, number: Option<u64>, given: &[(&str, &str)]) -> Option<i32> {
    let (forge, mut machine) = (&project.forge, project.machine());
    let (folder, temp) =
        (machine.root.display().to_string(), machine.outside().display().to_string());
    let api = format!("{}/api/v4", forge.url);
    // A user sets only the token and the model; the address must come from the pipeline.
    let mut variables = vec![
        ("GITLAB_URL", ""),
        ("GITLAB_CI", "true"),
        ("CI_SERVER_URL", &forge.url),
        ("CI_API_V4_URL", &api),
        ("CI_PROJECT_PATH", &forge.path),
        ("CI_DEFAULT_BRANCH", "main"),
        ("CI_PIPELINE_ID", "41"),
        ("CI_PROJECT_DIR", &folder),
        ("TMPDIR", &temp),
    ];
    let (main, token) = (forge.tip("main"), forge.token(Account::Bot));
    match number {
        Some(number) => {
            forge.start_job(&mut machine, number);
            variables.push(("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "7"));
        }
        None => variables.extend([
            ("CI_PIPELINE_SOURCE", "web"),
            ("CI_COMMIT_BRANCH", "main"),
            ("CI_COMMIT_SHA", &main),
        ]),
    }
    let model = project.model_variables();
    let written = [&job["variables"], &model].into_iter().flat_map(Value::as_object).flatten();
    variables.extend(written.map(|(name, value)| (&**name, value.as_str().unwrap())));
    for (name, value) in [&variables, &[("GITLAB_TOKEN", &*token)][..], given].concat() {
        machine.set_var(name, value);
    }

    let (env, variable) = (machine.env(), Regex::new(r"\$(\w+)").unwrap());
    let expand = |text: &Value, quote: &str| {
        let value =
            |found: &Captures| [quote, env.var(&found[1]).unwrap_or_default(), quote].concat();
        variable.replace_all(&as_text(text), value).replace('"', "'")
    };
    let applies = |rule: &Value| holds(&expand(&rule["if"], "'"), &json!({}));
    job["rules"].as_array().unwrap().iter().any(applies).then_some(())?;

    // What another job has left on the runner.
    machine.write(".env", "REVDECK_MAX_TURNS=never\n");
    machine.write("shard-40-1.json", "{");
    let (cache, artifacts) = (project.stored("cache"), project.stored("artifacts"));
    let cached = machine.root.join(expand(&job["cache"]["paths"][0], ""));
    copy_folder(&cache, &cached);
    if job["needs"] != json!([]) {
        copy_folder(&artifacts, &machine.root);
    }
    let code = run_script(&machine, &script(job), &[]);
    copy_folder(&cached, &cache);
    fs::create_dir_all(&artifacts).unwrap();
    for name in [&job["artifacts"]["paths"][0], &job["artifacts"]["reports"]["codequality"]] {
        let name = expand(name, "");
        let _ = fs::copy(machine.root.join(&name), artifacts.join(&name));
    }
    Some(code)
}

fn script(job: &Value) -> String {
    let lines =
        ["before_script", "script"].into_iter().flat_map(|part| job[part].as_array().unwrap());
    Vec::from_iter(lines.map(as_text)).join("\n")
}

fn reported(project: &Project) -> Vec<String> {
    let entries: Vec<Value> =
        serde_json::from_slice(&fs::read(project.stored("artifacts").join(REPORT)).unwrap())
            .unwrap();
    let mut paths = Vec::from_iter(entries.iter().map(|entry| as_text(&entry["location"]["path"])));
    paths.sort();
    paths
}

#[test]
fn a_merge_request_is_reviewed_and_reported_in_full_each_time() {
    for (shards, jobs) in [("1", 1), ("2", 3)] {
        let project = Project::new(ForgeKind::GitLab, shards);
        let number = project.propose("topic");
        for is_first in [true, false] {
            assert_eq!(play(&project, Some(number), &[]), vec![0; jobs]);
            assert_eq!(project.posted(number), (FILES.map(str::to_owned).into(), 1));
            assert_eq!(
                (reported(&project), project.has_built()),
                (FILES.map(str::to_owned).into(), is_first)
            );
        }
        assert_eq!(play(&project, Some(number), &[("GITLAB_TOKEN", "")]).last(), Some(&2));
    }
}

#[test]
fn a_fork_is_reviewed_only_from_the_default_branch_and_at_the_approved_commit() {
    let project = Project::new(ForgeKind::GitLab, "1");
    let number = project.propose("outsider:topic");
    assert_eq!(
        play(&project, Some(number), &[("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "8")]),
        [0; 0]
    );
    assert_eq!(play(&project, None, &[]), [0; 0]);
    let approve = |head: &str| {
        play(&project, None, &[("REVDECK_MR", &number.to_string()), ("REVDECK_HEAD", head)])
    };
    let seen = project.forge.pull(number).head;
    let head = project.forge.push("outsider:topic", &[("more.txt", "more\n")]);
    assert_eq!([approve(""), approve(&head[..8]), approve(&seen)], [[2], [2], [3]]);
    assert_eq!((project.model.requests().len(), project.forge.comments(number).len()), (0, 0));
    assert_eq!(approve(&head), [0]);
    assert_eq!(project.posted(number).0, FILES);
}

#[test]
fn the_workflow_rules_take_away_only_the_double_of_a_merge_requests_pipeline() {
    let file = include_str!("../../../assets/ci/gitlab/pipeline.yml");
    let file: Value = serde_yaml::from_str(file).unwrap();
    let runs = |source: &str, branch: &str, open: &str| {
        let variables = json!({
            "CI_PIPELINE_SOURCE": source, "CI_COMMIT_BRANCH": branch, "CI_OPEN_MERGE_REQUESTS": open,
            "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_PROTECTED": (branch == "release").to_string(),
        });
        let applies = |rule: &&Value| {
            let condition = rule["if"].as_str().map(|it| it.replace('$', "").replace('"', "'"));
            condition.is_none_or(|condition| holds(&condition, &variables))
        };
        let mut rules = file["workflow"]["rules"].as_array().unwrap().iter();
        rules.find(applies).is_some_and(|rule| rule["when"] != "never")
    };
    assert!(!runs("push", "topic", "shop!1"));
    for (source, branch, open) in [
        ("merge_request_event", "", "shop!1"),
        ("push", "topic", ""),
        ("push", "", ""),
        ("push", "main", "shop!1"),
        ("push", "release", "shop!1"),
        ("schedule", "topic", "shop!1"),
    ] {
        assert!(runs(source, branch, open), "{source} {branch}");
    }
}
