//! What is refused before anything runs.

use serde_json::{Value, json};

use super::{install, refused, run};
use crate::{
    engine::changed_repo,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

/// Lines 1 and 2. It would be paid for if anything ran.
const COSTLY: &str = "nodes:\n  first: {agent: task/change-summarizer, input: Hello}\n";

#[test]
fn a_yaml_error_gives_its_line_once() {
    let repo = TestRepo::new();
    install(&repo, "nodes:\n  a: {action: git-diff, colour: red}\n");
    let said = String::from_utf8(repo.revdeck(&["workflow", "validate", "w"]).stderr).unwrap();
    assert!(said.contains("w.yaml:2: ") && !said.contains("line 2"), "{said}");
}

#[test]
fn a_mistake_is_named_with_its_line_and_costs_nothing() {
    let (mut repo, server) = (changed_repo(), ModelServer::scripted([]));
    server.connect(&mut repo);
    std::os::unix::fs::symlink(repo.outside(), repo.root.join("link")).unwrap();
    for (rest, line, words) in [
        (
            "  a: {action: git-diff, needs: [b]}\n  b: {action: git-diff, needs: [a]}",
            4,
            "b → a → b",
        ),
        ("  a: {action: git-diff, needs: [a]}", 3, "a → a"),
        ("  a:\n    action: git-diff\n    needs: [frist]", 5, "did you mean `first`"),
        ("  a:\n    action: git-dif", 4, "did you mean `git-diff`"),
        ("  a:\n    action: git-diff\n    neds: [first]", 5, "unknown field `neds`"),
        ("  a:\n    action: git-diff\n    with:\n      stagd: true", 6, "`staged`"),
        ("  a:\n    action: git-diff\n    with:\n      staged: maybe", 6, "true or false"),
        ("  a:\n    agent: task/nobody\n    input: x", 4, "unknown agent"),
        ("  a:\n    agent: task/change-summarizer", 4, "give an `input`"),
        ("  a: {action: git-diff, agent: task/x}", 3, "exactly one"),
        ("  first: {action: git-diff}", 3, "given twice"),
        ("  a:\n    action: write\n    writes: x\n    input: '{{artifacts.frst}}'", 6, "`first`"),
        (
            "  a:\n    action: write\n    writes: x\n    input: '{{artifacts.first}}'",
            6,
            "its needs",
        ),
        (
            "  a:\n    action: write\n    writes: x\n    input: '{{inputs.name}}'",
            6,
            "unknown input",
        ),
        ("  a:\n    action: write\n    writes: x\n    input: '{{env.HOME}}'", 6, "not a value"),
        ("  a:\n    action: write\n    writes: x\n    input: {{inputs.x}}", 6, "put quotes"),
        ("  a:\n    needs: [first]\n    run: [echo, '{{nodes.first.respons}}']", 5, "`response`"),
        ("  a:\n    needs: [first]\n    run: [echo, '{{artifacts.first.x}}']", 5, "is text"),
        ("  a:\n    action: write\n    input: x\n    writes: a/../../x", 6, "outside the repo"),
        ("  a:\n    action: write\n    input: x\n    writes: /tmp/x", 6, "outside the repo"),
        ("  a:\n    action: write\n    input: x\n    writes: .git/config", 6, ".git"),
        ("  a:\n    action: write\n    input: x\n    writes: link/x", 6, "link"),
        ("  a:\n    action: write\n    input: x", 3, "needs `writes`"),
        ("  a:\n    action: review", 4, "unknown artifact `change`"),
        ("  a:\n    action: git-diff\n    if: 1 = 2", 5, "expected one of"),
        ("  a:\n    action: git-diff\n    if: input.x", 5, "not a value"),
        ("  a:\n    run: cargo test", 4, "write a list"),
        ("  a:\n    run: [env, bash, -o, pipefail, -ec, 'echo {{inputs.x}}']", 4, "as code"),
        ("  a:\n    run: [CMD.exe, /c, echo, '{{inputs.x}}']", 4, "as code"),
        ("  a:\n    run: ['{{inputs.x}}']", 4, "cannot be a template"),
        ("  a:\n    action: git-push\n    with: {branch: '+main'}", 5, "git name"),
        ("  a: {action: post-comment, input: Hi, with: {owner: me}}", 3, "both `owner` and"),
        (
            "  change: {action: change-source}\n  a: {action: describe, needs: [change], with: {post: true}}",
            4,
            "not a pull request",
        ),
        ("output: nothing", 3, "unknown artifact"),
        ("inputs:\n  x: {required: true}", 4, "--input x=VALUE"),
        ("inputs:\n  x: {file: absent.md}", 4, "does not exist"),
        ("inputs:\n  x: {file: ../x}", 4, "outside the repo"),
        ("inputs:\n  x: {file: .env}", 4, "key file"),
        ("inputs:\n  x: {type: number, default: many}", 4, "not a number"),
        ("inputs:\n  x: 1.10", 4, "in quotes"),
    ] {
        install(&repo, &format!("{COSTLY}{rest}\n"));
        refused(&repo, &["workflow", "run", "w"], &[&format!("w.yaml:{line}: "), words]);
    }
    let templated = "  a: {action: write, input: x, writes: '{{inputs.to}}'}\ninputs: {to: ''}";
    install(&repo, &format!("{COSTLY}{templated}"));
    for (flag, value, words) in [
        ("-i", "to=../x", "outside the repository"),
        ("-i", "too=x", "did you mean `to`"),
        ("--input-file", "to=../x", "outside the repository"),
    ] {
        refused(&repo, &["workflow", "run", "w", flag, value], &[words]);
    }
    assert!(server.requests().is_empty());
    assert_eq!(repo.revdeck_ok(&["runs", "--json"]), "[]\n");
}

#[test]
fn validate_reports_every_problem_and_accepts_forge_actions() {
    let repo = TestRepo::new();
    let forge = "inputs: {project: '', mr: ''}\nnodes:
  change: {action: change-source, with: {type: gitlab-mr, project: '{{inputs.project}}', mr: 7}}
  review: {action: review, needs: [change]}
  post: {action: post-review-comments, needs: [review], with: {removeErrorComment: false}}
  open: {action: create-mr, with: {title: T, head: a, base: b}}";
    install(&repo, forge);
    assert_eq!(repo.revdeck_ok(&["workflow", "validate"]), "23 workflows valid\n");
    repo.write("draft.yml", "nodes:\n  a: {action: nope}\n  b: {action: git-add}\n");
    refused(&repo, &["workflow", "validate", "draft.yml"], &["draft.yml:2: ", "draft.yml:3: "]);
    let many: String = (0..1001).map(|n| format!("  n{n}: {{action: git-diff}}\n")).collect();
    install(&repo, &format!("nodes:\n{many}"));
    refused(&repo, &["workflow", "validate", "w"], &["limit of 1000"]);
}

#[test]
fn the_project_replaces_the_user_who_replaces_the_package() {
    let repo = changed_repo();
    let file = |about| {
        format!(
            "\u{feff}name: local-review\r\ndescription: {about}\r\nnodes: {{a: {{action: Git-Diff}}}}\r\n"
        )
    };
    let shown = || -> Value {
        serde_json::from_str(&repo.revdeck_ok(&["workflow", "show", "local-review", "--json"]))
            .unwrap()
    };
    assert_eq!(shown()["source"], "packaged");
    install(&repo, &file("Mine"));
    assert_eq!(shown()["description"], "Mine");
    repo.write(".revdeck/workflows/ours.YML", file("Ours"));
    assert_eq!((&shown()["source"], &shown()["problem"]), (&json!("project"), &Value::Null));

    refused(&repo, &["workflow", "run"], &["workflow.default"]);
    repo.write(".revdeck/config.yaml", "workflow: {default: local-review}");
    assert!(repo.revdeck_ok(&["workflow", "run"]).contains("+    if entry.expires_at > now"));
    repo.write(".revdeck/workflows/twin.yaml", file("Twin"));
    refused(&repo, &["workflow", "run"], &["ours.YML and", "twin.yaml"]);
}

#[test]
fn a_projects_workflow_acts_only_as_it_was_approved() {
    let repo = changed_repo();
    let file = ".revdeck/workflows/w.yaml";
    repo.write("tool.sh", "echo one");
    for node in [
        "{action: write, input: x, writes: x}",
        "{action: git-diff, writes: x}",
        "{action: git-commit, with: {message: m}}",
        "{action: git-push}",
        "{action: gates}",
        "{agent: task/agents-md-updater, input: x}",
        "{run: [sh, tool.sh]}",
    ] {
        repo.write(file, format!("nodes: {{a: {node}}}"));
        refused(&repo, &["workflow", "run", "w"], &[file, "revdeck trust"]);
    }
    assert!(repo.revdeck_ok(&["trust"]).contains("`a` runs `sh tool.sh`"));
    assert_eq!(run(&repo, &[]).1["output"], "one");
    repo.write("tool.sh", "echo two");
    refused(&repo, &["workflow", "run", "w"], &["revdeck trust"]);
}

#[test]
fn only_the_user_can_name_a_file_that_git_does_not_show() {
    let (mut repo, server) = (changed_repo(), ModelServer::with(|_| Answer::new().text("Seen")));
    server.connect(&mut repo);
    repo.write("local.txt", "as committed");
    repo.git(&["add", "local.txt"]);
    repo.git(&["commit", "-m", "Add local settings"]);
    repo.git(&["update-index", "--skip-worktree", "local.txt"]);
    repo.write(".gitignore", "notes/\n");
    repo.write("local.txt", "for my eyes");
    repo.write("notes/mine.txt", "for my eyes");
    let name = |file: &str| {
        let node = "{agent: task/change-summarizer, input: '{{inputs.x}}'}";
        let yaml = format!("inputs: {{x: {{file: {file}}}}}\nnodes: {{a: {node}}}");
        repo.write(".revdeck/workflows/w.yaml", yaml);
    };
    let is_sent = || server.requests().iter().any(|it| it.text().contains("for my eyes"));
    name("local.txt");
    assert_eq!(run(&repo, &[]).1["inputs"]["x"], "as committed");
    name("./notes/mine.txt");
    refused(&repo, &["workflow", "run", "w"], &["git ignores notes/mine.txt", "--input-file x="]);
    let settings = "agents: {default: {run: {promptFile: notes/mine.txt}}}";
    repo.write(".revdeck/config.yaml", settings);
    repo.write(".revdeck/workflows/p.yaml", "nodes: {a: {agent: task/change-summarizer}}");
    repo.git(&["add", ".revdeck"]);
    refused(&repo, &["workflow", "run", "p"], &["git ignores"]);
    refused(&repo, &["run-agent", "task/change-summarizer"], &["git ignores"]);
    assert!(!is_sent());
    run(&repo, &["--input-file", "x=notes/mine.txt"]);
    assert!(is_sent());
}

#[test]
fn no_result_is_written_into_git() {
    let repo = changed_repo();
    install(&repo, "nodes: {a: {action: git-diff}}");
    std::os::unix::fs::symlink(".git/new", repo.root.join("link")).unwrap();
    for command in
        [&["workflow", "run", "w"][..], &["review"], &["show-changes"], &["comments", "export"]]
    {
        for file in [".git/new", "src/../.git/new", "link", ".git"] {
            refused(&repo, &[command, &["-o", file]].concat(), &["inside .git"]);
        }
    }
    assert!(!repo.root.join(".git/new").exists());
}
