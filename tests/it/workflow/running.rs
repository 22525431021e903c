//! Order, conditions, templates and agents.

use serde_json::{Value, json};

use super::{envelope, install, run, states};
use crate::{
    engine::changed_repo,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

#[test]
fn a_drs_project_runs_as_it_is() {
    let (mut repo, server) =
        (changed_repo(), ModelServer::with(|_| Answer::new().text("- Faster").usage(90, 10)));
    server.connect(&mut repo);
    repo.write(".drs/diff.md", "usual diff");
    repo.write("changes.md", "given diff {{inputs.secret}}");
    // `save` uses a node that it does not list, and `extra` is not declared: DRS allows both.
    let yaml = "name: notes\ninputs:\n  diff:\n    file: .drs/diff.md\nnodes:
  sum:\n    agent: task/change-summarizer\n    input: |\n      Sum up {{ inputs.diff }}\n    output: summary
  other: {action: git-diff}
  save:\n    action: write\n    needs: [other]\n    input: \"{{inputs.extra}} {{artifacts.summary}}\"\n    writes: docs/NOTES.md";
    repo.write(".drs/workflows/file.yaml", yaml);
    repo.revdeck_ok(&["trust"]);
    let args = [
        "workflow",
        "run",
        "notes",
        "-i",
        "extra=a=b",
        "-i",
        "diff=loses",
        "--input-file",
        "diff=changes.md",
    ];
    let (code, all) = envelope(&repo.revdeck(&[&args[..], &["--json", "-o", "all.json"]].concat()));
    assert_eq!((code, repo.read("docs/NOTES.md").as_str()), (0, "a=b - Faster"));
    assert!(server.requests()[0].text().contains("Sum up given diff {{inputs.secret}}"));
    assert_eq!(serde_json::from_str::<Value>(&repo.read("all.json")).unwrap(), all);
    assert_eq!((&all["workflow"], &all["output"]), (&json!("notes"), &json!("a=b - Faster")));
    assert_eq!([&all["artifacts"]["sum"], &all["artifacts"]["summary"]], ["- Faster"; 2]);
    let sum = &all["nodes"]["sum"];
    assert_eq!([&sum["type"], &sum["agent"]], ["agent", "task/change-summarizer"]);
    assert_eq!([&sum["usage"]["totalTokens"], &all["usage"]["totalTokens"]], [100; 2]);
    assert_eq!(all["nodes"]["save"]["writes"], "docs/NOTES.md");
    repo.revdeck_ok(&["undo"]);
    assert!(!repo.root.join("docs/NOTES.md").exists());
}

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn the_release_notes_example_of_drs_runs_as_written() {
    let manual =
        std::fs::read_to_string(std::env::var("REVDECK_SHARED").unwrap() + "/seeds/drs.txt")
            .unwrap();
    let example = &manual[manual.find("name: release-notes").unwrap()..];
    let (mut repo, server) = (changed_repo(), ModelServer::scripted([Answer::new().text("Notes")]));
    server.connect(&mut repo);
    repo.write(
        ".drs/workflows/notes.yaml",
        &example[..example.find("\ndrs workflow run").unwrap()],
    );
    repo.write(".drs/diff.md", "The change");
    repo.revdeck_ok(&["trust"]);
    repo.revdeck_ok(&["workflow", "run", "release-notes"]);
    assert_eq!(repo.read("RELEASE_NOTES.md"), "Notes");
    assert!(server.requests()[0].text().contains("The change"));
}

#[test]
fn conditions_compare_values_and_no_value_can_change_one() {
    let repo = changed_repo();
    let cases = [
        ("inputs.on", true),
        ("inputs.on == 1 && inputs.on != no", true),
        ("{{inputs.count}} > 9 && inputs.count <= 10.0", true),
        ("inputs.count < 10 || inputs.count >= 11", false),
        ("false && false || true", true),
        ("false && (false || true)", false),
        ("inputs.level == high", true),
        ("\"{{inputs.text}}\" == 'x'", false),
        ("inputs.empty", false),
        ("artifacts.change.files.length == 1 && artifacts.change.files.0 == 'src/store.rs'", true),
    ];
    let node = |(at, (test, _)): (usize, &(&str, bool))| {
        format!("  n{at}: {{action: git-diff, needs: [change], if: {}}}\n", json!(test))
    };
    let inputs = "inputs: {on: {type: boolean}, count: {type: number, default: 10}, text: '', empty: '', level: {values: [low, high]}}";
    let nodes: String = cases.iter().enumerate().map(node).collect();
    install(
        &repo,
        &format!(
            "{inputs}\nnodes:\n  change: {{action: change-source}}\n{nodes}  after: {{action: git-diff, needs: [n3]}}"
        ),
    );
    let (code, all) =
        run(&repo, &["-i", "on=YES", "-i", "level=HIGH", "-i", "text=x\" == \"x\" || \"x"]);
    for (at, (test, holds)) in cases.iter().enumerate() {
        assert_eq!(all["nodes"][format!("n{at}")]["status"] == "succeeded", *holds, "{test}");
    }
    assert_eq!((code, &all["nodes"]["after"]["status"]), (0, &json!("skipped")));
}

#[test]
fn a_node_does_not_wait_for_its_depth_and_a_failure_spares_its_siblings() {
    let mut repo = changed_repo();
    let server = ModelServer::with(|request| match request.text().contains("Stall") {
        true => Answer::new().hold().text("slow"),
        false => Answer::new().hold().text("deep"),
    });
    server.connect(&mut repo);
    install(
        &repo,
        "nodes:
  slow: {agent: task/change-summarizer, input: Stall}
  bad: {run: [git, nonsense]}
  quick: {action: git-diff}
  deep: {agent: task/change-summarizer, input: Go, needs: [quick]}
  after: {action: git-diff, needs: [bad, slow]}",
    );
    let (code, all) = std::thread::scope(|scope| {
        let running = scope.spawn(|| run(&repo, &[]));
        server.wait_for_holds(2);
        server.release();
        running.join().unwrap()
    });
    assert_eq!(
        states(&all),
        "slow=succeeded bad=failed quick=succeeded deep=succeeded after=skipped"
    );
    assert_eq!(code, 2);
    assert!(all["error"].as_str().unwrap().starts_with("bad: git exited with 1"), "{all}");
}

#[cfg(unix)]
#[test]
fn writers_take_turns_and_a_value_is_one_argument() {
    let mut repo = changed_repo();
    repo.set_var("OPENAI_API_KEY", "not-for-children");
    let alone = "mkdir turn && git status >/dev/null && rmdir turn && printf '%s|%s' \"$1\" \"$OPENAI_API_KEY\"";
    let node = |n| format!("  n{n}: {{run: [sh, -c, {}, sh, '{{{{inputs.x}}}}']}}\n", json!(alone));
    install(&repo, &format!("inputs: {{x: ''}}\nnodes:\n{}", String::from_iter((0..12).map(node))));
    let (code, all) = run(&repo, &["-i", "x=a b; touch made $(touch made)"]);
    assert_eq!((code, &all["output"]), (0, &json!("a b; touch made $(touch made)|")));
    assert!(!repo.root.join("made").exists());
}

#[test]
fn a_team_answers_under_headings_and_sees_no_key_file() {
    let (mut repo, server) = (changed_repo(), ModelServer::with(|_| Answer::new().text("Fine.")));
    server.connect(&mut repo);
    repo.write(".env.local", "PLAIN=hidden-words");
    repo.write(".revdeck/config.yaml", "review: {agents: [review/sql, {name: review/test}]}");
    install(&repo, "nodes:
  diff: {action: git-diff}
  team: {agentsFrom: review.agents, needs: [diff], input: '{{artifacts.diff}}', writes: t.json, json: true}");
    assert_eq!(run(&repo, &[]).1["output"], "## review/sql\n\nFine.\n\n## review/test\n\nFine.");
    let written: Value = serde_json::from_str(&repo.read("t.json")).unwrap();
    assert_eq!([&written[1]["agent"], &written[1]["response"]], ["review/test", "Fine."]);
    let asked = server.requests()[0].text();
    assert!(asked.contains("expires_at > now") && !asked.contains("hidden-words"));
}

#[test]
fn the_caps_are_for_the_whole_run() {
    let (mut repo, server) =
        (changed_repo(), ModelServer::with(|_| Answer::new().text("Ok").usage(49_000, 500)));
    server.connect(&mut repo);
    repo.write(".revdeck/config.yaml", "limits: {maxTokens: 50000}");
    install(
        &repo,
        "nodes:
  a: {agent: task/change-summarizer, input: x}
  b: {agent: task/change-summarizer, input: x, needs: [a]}",
    );
    let (code, all) = run(&repo, &[]);
    assert_eq!(
        (code, states(&all).as_str(), server.requests().len()),
        (3, "a=succeeded b=incomplete", 1)
    );
}

#[test]
fn a_thousand_nodes_run_in_order() {
    let repo = TestRepo::with(&[("same", "x")]);
    let node = |n| {
        format!(
            "  n{n}: {{action: write, needs: [n{0}], input: '{{{{artifacts.n{0}}}}}', writes: same}}\n",
            n - 1
        )
    };
    let nodes = String::from_iter((1..1000).rev().map(node));
    install(&repo, &format!("nodes:\n{nodes}  n0: {{action: write, input: x, writes: same}}"));
    let (code, all) = run(&repo, &[]);
    assert_eq!(
        (code, &all["output"], all["artifacts"].as_object().unwrap().len()),
        (0, &json!("x"), 1000)
    );
}

#[test]
fn logs_can_be_json_and_detailed() {
    let (mut repo, server) = (changed_repo(), ModelServer::with(|_| Answer::error(400, "no")));
    server.connect(&mut repo);
    for command in [
        &["workflow", "run", "local-review"][..],
        &["run-agent", "task/change-summarizer", "-p", "x"],
    ] {
        let output = repo.revdeck(&[command, &["--debug", "--log-format", "json"]].concat());
        let lines = String::from_utf8(output.stderr).unwrap();
        let lines =
            Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        assert!(
            lines.iter().any(|line| line["message"].as_str().unwrap().starts_with("incomplete"))
        );
        assert!(command[0] != "workflow" || lines.iter().any(|line| line["level"] == "debug"));
    }
}

#[test]
fn progress_says_what_happened_in_order() {
    let repo = changed_repo();
    install(
        &repo,
        "nodes:\n  a: {action: git-diff}\n  b: {action: write, needs: [a], input: x, writes: x}",
    );
    let said = || String::from_utf8(repo.revdeck(&["workflow", "run", "w"]).stderr).unwrap();
    let first = said();
    let places = ["a: succeeded", "b: running", "b: wrote x", "b: succeeded"];
    assert!(places.map(|line| first.find(line).unwrap()).is_sorted(), "{first}");
    assert!(said().contains("x is up to date"));
}
