//! Who gets the Bash tool, and what its commands can see.

use std::sync::Arc;

use revdeck::{config::Config, model::Consent, workflow::writers::run_agent};
use serde_json::json;

use super::bench::{Bench, FIXER, turns, wait};
use crate::{
    review::fixture::{assert_has, done},
    support::{TestRepo, model_server::Answer},
};

const ON: &str = "agents: {default: {tools: {Bash: true, Edit: true}}}";

fn running(command: &str) -> Bench {
    let script = turns([("bash", json!({ "command": command }))]);
    let bench = Bench::new(TestRepo::with(&[("a", "a\n")]), script);
    bench.desk.configure(ON);
    bench
}

fn last_tools(bench: &Bench) -> String {
    bench.desk.server.requests().pop().unwrap().tools().join(" ")
}

#[test]
fn only_trusted_settings_turn_bash_on() {
    let agent = "---\ntools: {Bash: true}\n---\nHelp.";
    let files = [(".revdeck/config.yaml", ON), (".revdeck/agents/task/helper.md", agent)];
    let bench = Bench::new(TestRepo::with(&files), vec![Answer::new().text("Done."); 3]);
    bench.ask("task/helper").unwrap();
    assert_eq!(last_tools(&bench), "read grep glob skill");
    assert_has(&bench.notes().log, "only a setting turns it on");

    bench.desk.repo.revdeck_ok(&["trust"]);
    bench.ask("task/helper").unwrap();
    assert_eq!(last_tools(&bench), "read grep glob skill edit bash");

    let mut in_ci = bench.context();
    Arc::<Config>::make_mut(&mut in_ci.config).project.trusted = true;
    wait(run_agent(&in_ci, "task/helper", "Go.", &[])).unwrap();
    assert_eq!(last_tools(&bench), "read grep glob skill edit");
}

#[test]
fn one_approval_covers_the_workflow_whose_agent_the_settings_let_run_commands() {
    let repo = TestRepo::with(&[
        (".revdeck/config.yaml", "agents: {default: {tools: {Bash: true}}}"),
        (".revdeck/agents/task/helper.md", "Help."),
        (".revdeck/workflows/w.yaml", "nodes: {a: {agent: task/helper, input: Go}}"),
    ]);
    assert_has(repo.revdeck_ok(&["trust", "--show"]), "w.yaml (not approved)");
    repo.revdeck_ok(&["trust"]);
    assert!(!repo.revdeck_ok(&["workflow", "list"]).contains("cannot run"));
}

#[test]
fn no_reviewer_can_edit_or_run() {
    let mut bench =
        Bench::new(TestRepo::with(&[("a", "a\n")]), [Answer::new().text("Fine."), done()]);
    bench.desk.configure(ON);
    bench.ask("review/security").unwrap();
    assert_eq!(last_tools(&bench), "read grep glob skill");

    bench.desk.repo.write("a", "b\n");
    bench.desk.options.agents = vec![FIXER.to_owned()];
    bench.desk.review();
    assert_eq!(last_tools(&bench), "read grep glob skill report_finding finish");
}

#[test]
fn a_command_gets_no_key_and_its_result_goes_to_the_model() {
    let bench = running("cat a; echo \"[$AGENT_API_KEY]\"; exit 3");
    bench.ask(FIXER).unwrap();
    assert_eq!(bench.results(), ["a\n[]\n[The command exited with 3.]"]);
}

#[test]
fn a_declined_command_does_not_run() {
    let bench = running("touch ran");
    bench.notes().answer = Some(false);
    bench.ask(FIXER).unwrap();
    assert_eq!(bench.notes().questions, [Consent::Command("touch ran".to_owned())]);
    assert!(!bench.desk.repo.root.join("ran").exists());
    assert_has(&bench.results()[0], "declined");
}
