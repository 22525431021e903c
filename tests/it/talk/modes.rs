//! Modes: their prompts, models and tools, their edits, and delegation.

use serde_json::json;

use super::{
    CALLER, edits, empty_cart_finding, fails, has, lacks, says, served, threads, with_mean,
};
use crate::support::model_server::{Answer, ModelServer};

fn delegates(task: &str, files: &[&str]) -> Answer {
    Answer::new().call("delegate", json!({ "mode": "worker", "task": task, "files": files }))
}

#[test]
fn the_list_has_the_packaged_modes_the_projects_agents_and_those_of_skills() {
    let (repo, server) = served([says("As a planner."), says("As usual.")]);
    repo.write(".revdeck/agents/docs/writer.md", "---\ndescription: Writes\n---\nWrite.");
    repo.write(".revdeck/agents/task/batch.md", "---\ninline: false\n---\nWork.");
    repo.write(".agents/skills/spec/SKILL.md", "Specs.");
    repo.write(
        ".agents/skills/spec/agents/planner.md",
        "\u{feff}---\r\nDescription: Plans specs\r\n---\r\nPlan a spec.",
    );
    repo.git(&["add", ".revdeck", ".agents"]);
    repo.git(&["commit", "-qm", "Add agents"]);
    repo.revdeck_ok(&["mode", "SPEC:planner"]);
    let list = repo.revdeck_ok(&["mode", "--include-skills"]);
    let names = Vec::from_iter(list.lines().filter_map(|row| row[2..].split(' ').next()));
    assert_eq!(
        names.join(" "),
        "copilot orchestrator planner reviewer tutor worker docs/writer spec:planner"
    );
    has(&list, &["* spec:planner  Plans specs"]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py", "Who are you?"]);
    repo.revdeck_ok(&["mode", "reset"]);
    lacks(&repo.revdeck_ok(&["mode"]), &["spec:planner"]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py", "And now?"]);
    has(&server.requests()[0].text(), &["Plan a spec."]);
    lacks(&server.requests()[1].text(), &["Plan a spec."]);
    has(&fails(&repo, 2, &["mode", "tuter"]), &["did you mean tutor?"]);
}

#[test]
fn agents_for_pi_are_modes_that_displace_none_of_revdecks() {
    let (repo, server) = served([says("Found.")]);
    let scout = "---\ndisplay_name: Scout\ndescription: Scouts\nprompt_mode: append\n\
        tools: read, find, ls\nskills: false\nthinking: max\n---\nLook around.";
    repo.write(".agents/agents/scout.md", "Outranked.");
    repo.write(".pi/agents/scout.md", scout);
    repo.write(".agents/agents/worker.md", "Work as Pi does.");
    repo.write(".pi/agents/off.md", "---\nenabled: false\n---\nSleep.");
    repo.write(".pi/agents/README.md", "About these.");
    let list = repo.revdeck_ok(&["mode"]);
    let names = Vec::from_iter(list.lines().filter_map(|row| row[2..].split(' ').next()));
    assert_eq!(
        names.join(" "),
        "copilot orchestrator planner reviewer scout tutor worker pi/worker"
    );
    repo.revdeck_ok(&["ask", "--mode", "scout", "Where?"]);
    let request = &server.requests()[0];
    has(
        request.body["messages"][0]["content"].as_str().unwrap(),
        &["judge a change", "Look around."],
    );
    assert_eq!(request.tools(), ["read", "glob"]);
}

#[test]
fn a_mode_sets_the_first_available_model_the_effort_and_the_tools() {
    let (repo, server) = served([says("Yes.")]);
    repo.write_user_file(
        "agents/mode/terse.md",
        "---\nmodel: [anthropic/claude-x, stand-in/second]\nthinking: high\ntools: [grep]\n---\nBe terse.",
    );
    repo.revdeck_ok(&["ask", "--mode", "terse", "Well?"]);
    let request = &server.requests()[0];
    assert_eq!(request.body["model"], "second");
    assert_eq!(request.body["reasoning_effort"], "high");
    assert_eq!(request.tools(), ["grep", "skill"]);
}

#[test]
fn a_question_goes_to_the_reviewers_provider_and_not_to_any_that_has_a_key() {
    let (chosen, other) = (ModelServer::scripted([says("Here.")]), ModelServer::scripted([]));
    let mut repo = super::mean_change();
    repo.set_var("ANTHROPIC_API_KEY", "other-key");
    repo.set_var("ANTHROPIC_BASE_URL", &other.url);
    repo.set_var("OPENAI_API_KEY", "chosen-key");
    repo.set_var("OPENAI_BASE_URL", &chosen.url);
    repo.write_user_file("config.yaml", "review: { unified: { model: openai/gpt-x } }\n");
    assert_eq!(repo.revdeck_ok(&["ask", "Where?"]), "Here.\n");
    assert!(other.requests().is_empty());
}

#[test]
fn edits_wait_for_approval_and_can_be_undone() {
    let edit = edits("shop/cart.py", "len(items)", "(len(items) or 1)");
    let (repo, server) = served([edit, says("Guarded."), says("No."), says("Yes.")]);
    repo.write_user_file("config.yaml", "agents: { default: { tools: { Bash: true } } }\n");
    let answer = repo.revdeck_ok(&["ask", "--mode", "copilot", "Guard it"]);
    has(&answer, &["Guarded.", "+    return total(items) / (len(items) or 1)"]);
    assert!(!server.requests()[0].tools().contains(&"bash"));
    assert_eq!(repo.read("shop/cart.py"), with_mean());
    repo.revdeck_ok(&["ask", "Is it in?"]);
    repo.revdeck_ok(&["ask", "--apply"]);
    has(&repo.read("shop/cart.py"), &["or 1"]);
    has(&fails(&repo, 2, &["ask", "--apply"]), &["have been applied"]);
    repo.revdeck_ok(&["ask", "And now?"]);
    has(&server.requests()[2].text(), &["was not applied"]);
    has(&server.requests()[3].text(), &["The user applied the edit of shop/cart.py"]);
    repo.revdeck_ok(&["undo"]);
    assert_eq!(repo.read("shop/cart.py"), with_mean());

    has(&repo.revdeck_ok(&["ask"]), &["+    return total(items) / (len(items) or 1)"]);
    repo.write("shop/cart.py", with_mean() + "# mine\n");
    has(&fails(&repo, 2, &["ask", "--apply"]), &["shop/cart.py"]);
    has(&repo.read("shop/cart.py"), &["# mine"]);
}

#[test]
fn a_change_that_is_not_checked_out_cannot_be_edited() {
    let (repo, server) = served([says("I cannot.")]);
    repo.git(&["switch", "-qc", "mean"]);
    repo.commit("Add mean");
    repo.git(&["switch", "-q", "main"]);
    repo.revdeck_ok(&["ask", "--target", "main...mean", "--mode", "worker", "Fix it"]);
    assert!(!server.requests()[0].tools().contains(&"edit"));
    has(&server.requests()[0].text(), &["not checked out"]);
}

#[test]
fn the_orchestrators_tasks_keep_to_their_files_and_make_one_patch() {
    let (repo, server) = served([
        delegates("Anything", &["."]),
        delegates("Rename mean", &["shop"]),
        edits("shop/cart.py", "def mean", "def average")
            .call("write", json!({ "path": "stray.py", "content": "x = 1\n" })),
        says("Renamed."),
        delegates("Break it", &["report.py"]),
        edits("report.py", "if items", "if broken"),
        Answer::error(400, "worker is down"),
        delegates("Update the caller", &["report.py"]),
        edits("report.py", "import mean", "import average as mean")
            .call("read", json!({ "path": "shop/cart.py" })),
        says("Updated."),
        says("Both are done."),
    ]);
    let answer = repo.revdeck_ok(&["ask", "--mode", "orchestrator", "Rename mean to average"]);
    has(&answer, &["[Had worker do: Rename mean]", "[worker did not finish: Break it]"]);
    lacks(&answer, &["Renamed.", "stray.py", "if broken"]);
    let requests = server.requests();
    assert!(!requests[0].tools().contains(&"edit") && !requests[2].tools().contains(&"delegate"));
    has(requests[1].tool_results()[0], &["`files` must name"]);
    has(requests[3].tool_results()[1], &["stray.py is outside this task"]);
    has(requests[9].tool_results()[1], &["def average"]);
    assert_eq!(repo.read("report.py"), CALLER);
    repo.revdeck_ok(&["ask", "--apply"]);
    has(&(repo.read("report.py") + &repo.read("shop/cart.py")), &["import average", "def average"]);
}

#[test]
fn the_orchestrator_has_eight_tasks() {
    let task = json!({ "mode": "tutor", "task": "Look" });
    let many = (0..9).fold(Answer::new(), |answer, _| answer.call("delegate", task.clone()));
    let (repo, server) =
        served([many].into_iter().chain(vec![says("Seen."); 8]).chain([says("Done.")]));
    repo.revdeck_ok(&["ask", "--mode", "orchestrator", "Look at it all"]);
    has(server.requests()[9].tool_results()[8], &["8 tasks are the most"]);
}

#[test]
fn the_reviewer_reports_findings_as_a_review_does() {
    let report = Answer::new().call("report_finding", empty_cart_finding());
    let (repo, _server) = served([report.clone(), report, says("One defect.")]);
    let answer = repo.revdeck_ok(&["ask", "--mode", "reviewer", "Check the edge cases"]);
    assert_eq!(answer.matches("[Reported: An empty cart").count(), 1);
    let all = threads(&repo);
    assert_eq!((all.len(), &all[0]["state"], &all[0]["line"]), (1, &json!("proposed"), &json!(8)));
}
