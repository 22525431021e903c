//! Plays events through the workflow for GitHub Actions. Its scripts really run; the scheduler and
//! the three actions that it uses are stood in for.

use std::{fs, path::Path};

use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::{
    expression::{as_text, expand, holds},
    project::{FILES, Project, copy_folder, run_script},
};
use crate::support::{TestRepo, forge::Account};

struct Run<'a> {
    project: &'a Project,
    context: Value,
    /// Whether a reviewer of the environment lets its job run.
    is_approved: bool,
    /// This shard's machine is lost.
    lost_shard: Option<u64>,
}

impl<'a> Run<'a> {
    fn of(project: &'a Project, name: &str, event: Value) -> Self {
        let (model, workflow) = (project.model_variables(), &project.pipeline);
        let types = workflow["on"][name]["types"].as_array();
        assert!(
            workflow["on"].get(name).is_some()
                && types.is_none_or(|it| it.contains(&event["action"]))
        );
        let github = json!({ "event_name": name, "event": event, "repository": project.forge.path, "run_id": 41 });
        let context =
            json!({ "github": github, "env": workflow["env"], "secrets": model, "vars": model });
        Self { project, context, is_approved: false, lost_shard: None }
    }

    /// `action` may name a label, as in `labeled bug`. `author` is the association of the author of
    /// a fork, or empty for a branch of the repository.
    fn on_pull(project: &'a Project, number: u64, action: &str, author: &str) -> Self {
        let (pull, (action, label)) =
            (project.forge.pull(number), action.split_once(' ').unwrap_or((action, "")));
        let repository = if author.is_empty() { &project.forge.path } else { "outsider/shop" };
        let pull = json!({
            "number": number,
            "state": "open",
            "title": pull.title,
            "author_association": if author.is_empty() { "CONTRIBUTOR" } else { author },
            "labels": Vec::from_iter(pull.labels.iter().map(|name| json!({ "name": name }))),
            "head": { "sha": pull.head, "repo": { "full_name": repository } },
            "base": { "ref": "main", "sha": project.forge.tip("main") },
        });
        let event = json!({ "action": action, "label": { "name": label }, "pull_request": pull });
        Self::of(project, "pull_request_target", event)
    }

    fn concurrency(&self) -> (String, bool) {
        let rule = |name| as_text(&self.project.pipeline["concurrency"][name]);
        (expand(&rule("group"), &self.context), holds(&rule("cancel-in-progress"), &self.context))
    }

    /// The jobs that were not skipped, each with its result.
    fn play(mut self) -> Vec<String> {
        let _ = fs::remove_dir_all(self.project.stored("artifacts"));
        let mut results = Vec::new();
        for (name, job) in self.project.pipeline["jobs"].as_object().unwrap() {
            let condition = as_text(&job["if"]);
            // Without a function of status, a job is skipped whenever one that it needs is.
            assert!(job["needs"].is_null() || condition.contains("cancelled()"));
            let shards =
                job["strategy"]["matrix"]["shard"].as_array().cloned().unwrap_or(vec![Value::Null]);
            self.context["strategy"] = json!({ "job-total": shards.len() });
            let result = if !holds(&condition, &self.context) {
                "skipped"
            } else if job["environment"].is_string() && !self.is_approved {
                "failure"
            } else {
                let failures = shards.iter().filter(|shard| !self.job(job, shard)).count();
                if failures > 0 { "failure" } else { "success" }
            };
            self.context["needs"][name] = json!({ "result": result });
            results.extend((result != "skipped").then(|| format!("{name}: {result}")));
        }
        results
    }

    fn job(&self, job: &Value, shard: &Value) -> bool {
        if self.lost_shard.is_some_and(|lost| *shard == lost) {
            return false;
        }
        let (forge, mut machine, mut context) =
            (&self.project.forge, self.project.machine(), self.context.clone());
        let (temp, github) = (machine.outside().to_owned(), &self.context["github"]);
        if let Some(number) = github["event"]["pull_request"]["number"].as_u64() {
            forge.start_job(&mut machine, number);
            fs::write(temp.join("event.json"), github["event"].to_string()).unwrap();
        }
        machine.set_var("GITHUB_EVENT_NAME", &as_text(&github["event_name"]));
        machine.set_var("RUNNER_TEMP", temp.to_str().unwrap());
        machine.set_var("GITHUB_PATH", temp.join("path").to_str().unwrap());
        let may_write = job["permissions"]["pull-requests"] == "write";
        context["github"]["token"] =
            forge.token(if may_write { Account::Bot } else { Account::ReadOnly }).into();
        (context["runner"], context["matrix"]) =
            (json!({ "temp": temp, "arch": "X64" }), json!({ "shard": shard }));

        let mut is_well = true;
        for step in job["steps"].as_array().unwrap() {
            if step["if"].as_str().map_or(is_well, |condition| holds(condition, &context)) {
                is_well &= self.step(step, &mut machine, &context);
            }
        }
        // A run for a pull request can only read the cache.
        let cache = job["steps"][0]["with"]
            .as_object()
            .filter(|_| github["event_name"] != "pull_request_target");
        if let Some([path, key]) =
            cache.map(|with| ["path", "key"].map(|name| expand(&as_text(&with[name]), &context)))
        {
            copy_folder(Path::new(&path), &self.project.stored(&key));
        }
        is_well
    }

    fn step(&self, step: &Value, machine: &mut TestRepo, context: &Value) -> bool {
        let input = |name: &str| expand(&as_text(&step["with"][name]), context);
        let artifacts = self.project.stored("artifacts");
        match step["uses"].as_str().and_then(|action| action.split('@').next()) {
            Some("actions/cache") => {
                copy_folder(&self.project.stored(&input("key")), Path::new(&input("path")))
            }
            Some("actions/download-artifact") => copy_folder(&artifacts, &machine.root),
            Some("actions/upload-artifact") => {
                fs::create_dir_all(&artifacts).unwrap();
                fs::copy(machine.root.join(input("path")), artifacts.join(input("path"))).unwrap();
            }
            Some(other) => panic!("{other} is not known to leave the pull request alone"),
            None => {
                let script = as_text(&step["run"]);
                assert!(!script.contains("${{"), "a value is pasted into {script}");
                let variables = [&context["env"], &step["env"]]
                    .into_iter()
                    .flat_map(Value::as_object)
                    .flatten();
                let variables =
                    variables.map(|(name, value)| (name.clone(), expand(&as_text(value), context)));
                let code = run_script(machine, &script, &Vec::from_iter(variables));
                if let Ok(added) = fs::read_to_string(machine.outside().join("path")) {
                    let path = format!("{}:{}", added.trim(), machine.env().var("PATH").unwrap());
                    machine.set_var("PATH", &path);
                }
                return code == 0;
            }
        }
        true
    }
}

fn reviewed() -> (Vec<String>, usize) {
    (FILES.map(str::to_owned).into(), 1)
}

fn fill_cache(project: &Project) {
    assert_eq!(Run::of(project, "push", json!({})).play(), ["cache: success"]);
    assert!(project.has_built());
}

#[test]
fn a_member_is_reviewed_at_once_with_or_without_the_cache() {
    let project = Project::new(ForgeKind::GitHub, "1");
    let number = project.propose("topic");
    assert_eq!(Run::on_pull(&project, number, "opened", "").play(), ["review: success"]);
    assert_eq!((project.posted(number), project.has_built()), (reviewed(), true));

    fill_cache(&project);
    let fork = project.propose("outsider:topic");
    assert_eq!(Run::on_pull(&project, fork, "opened", "MEMBER").play(), ["review: success"]);
    assert_eq!((project.posted(fork), project.has_built()), (reviewed(), false));
    assert_eq!(
        Run::on_pull(&project, number, "labeled review::-vv", "").play(),
        ["review: success"]
    );
    assert_eq!(Run::on_pull(&project, number, "labeled bug", "").play(), [""; 0]);
    assert_eq!(project.posted(number), reviewed());
}

#[test]
fn an_outsider_needs_the_label_and_an_approval_for_each_push() {
    let project = Project::new(ForgeKind::GitHub, "1");
    let (forge, number) = (&project.forge, project.propose("outsider:topic"));
    let event = |action| Run::on_pull(&project, number, action, "CONTRIBUTOR");
    fill_cache(&project);
    assert_eq!(event("opened").play(), [""; 0]);
    forge.label(number, "safe-to-review");
    for action in ["reopened", "labeled review::-vv", "labeled bug"] {
        assert_eq!(event(action).play(), [""; 0], "{action}");
    }
    assert_eq!(event("labeled safe-to-review").play(), ["approve: failure"]);

    // The approval comes after another push, and is not for that commit.
    let late = Run { is_approved: true, ..event("labeled safe-to-review") };
    forge.push("outsider:topic", &[("more.txt", "more\n")]);
    assert_eq!(late.play(), ["approve: success", "review: failure"]);
    assert_eq!((project.model.requests().len(), forge.comments(number).len()), (0, 0));

    let (pushed, again) = (event("synchronize"), event("synchronize"));
    assert_eq!([pushed.play(), again.play()], [["withdraw: success"]; 2]);
    assert_eq!(forge.pull(number).labels, [""; 0]);
    let approved = Run { is_approved: true, ..event("labeled safe-to-review") };
    assert_eq!(approved.play(), ["approve: success", "review: success"]);
    assert_eq!(project.posted(number), reviewed());
}

#[test]
fn the_runs_of_a_pull_request_queue_and_only_a_push_ends_one() {
    let project = Project::new(ForgeKind::GitHub, "1");
    let (one, two) = (project.propose("one"), project.propose("two"));
    let rule = |number, action| Run::on_pull(&project, number, action, "").concurrency();
    let (group, _) = rule(one, "opened");
    for action in ["opened", "synchronize", "labeled safe-to-review", "labeled review::-v"] {
        assert_eq!(rule(one, action), (group.clone(), action == "synchronize"));
    }
    assert!(rule(one, "labeled bug").0 != group && rule(two, "opened").0 != group);
}

#[test]
fn shards_only_read_and_the_last_job_posts_even_if_one_is_lost() {
    let project = Project::new(ForgeKind::GitHub, "2");
    let jobs = &project.pipeline["jobs"];
    assert_eq!(
        jobs["review"]["permissions"],
        json!({ "contents": "read", "pull-requests": "read" })
    );
    assert!(!jobs["post"].to_string().contains("secrets."));
    let number = project.propose("topic");
    fill_cache(&project);
    let broken = Run { lost_shard: Some(2), ..Run::on_pull(&project, number, "opened", "") };
    assert_eq!(broken.play(), ["review: failure", "post: failure"]);
    assert_eq!(project.posted(number).0.len(), 1);
    assert_eq!(
        Run::on_pull(&project, number, "reopened", "").play(),
        ["review: success", "post: success"]
    );
    assert_eq!(project.posted(number), reviewed());
    assert_eq!(Run::on_pull(&project, number, "synchronize", "NONE").play(), [""; 0]);
}
