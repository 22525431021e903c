//! Stored runs: reruns, the background, and runs that are stopped or killed.

use std::process::Stdio;

use revdeck::model::{Request, RunId, RunState};

use super::{envelope, install, packaged::project, refused, run, states};
use crate::{
    engine::{changed_repo, driver::Driver},
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

const TWO_STEPS: &str = "nodes:
  paid: {agent: task/change-summarizer, input: Start}
  held: {agent: task/change-summarizer, input: 'Stall {{artifacts.paid}}', needs: [paid]}";

fn stalling() -> (TestRepo, ModelServer) {
    let mut repo = changed_repo();
    let server = ModelServer::with(|request| match request.text().contains("Stall one") {
        true => Answer::new().hold().text("two"),
        false => Answer::new().text("one"),
    });
    server.connect(&mut repo);
    install(&repo, TWO_STEPS);
    (repo, server)
}

fn await_state(cockpit: &mut Driver, id: u32, state: RunState) {
    cockpit.until(|it| it.runs.get(&RunId(id)).is_some_and(|run| run.state == state));
}

#[test]
fn a_rerun_pays_only_for_what_failed_or_was_edited() {
    let (repo, server) = stalling();
    let yaml = |request: &str, last: &str| {
        format!(
            "inputs: {{x: ''}}\nnodes:
  paid: {{agent: task/change-summarizer, input: {request}}}
  last: {{needs: [paid], {last}}}"
        )
    };
    let good = "action: write, writes: out, input: '{{inputs.x}} {{artifacts.paid}}'";
    install(&repo, &yaml("Start", "run: [git, nonsense]"));
    assert_eq!(run(&repo, &["-i", "x=given"]).0, 2);

    install(&repo, &yaml("Start", good));
    let (code, all) = envelope(&repo.revdeck(&["runs", "rerun", "1", "--json"]));
    assert_eq!((code, repo.read("out").as_str(), server.requests().len()), (0, "given one", 1));
    assert_eq!(
        (&all["nodes"]["paid"]["reused"], &all["usage"]["totalTokens"]),
        (&true.into(), &0.into())
    );
    refused(&repo, &["runs", "rerun", "2"], &["has succeeded"]);
    refused(&repo, &["runs", "show", "9"], &["no run 9"]);

    install(&repo, &yaml("Start", "run: [git, nonsense]"));
    assert_eq!(run(&repo, &[]).0, 2);
    install(&repo, &yaml("Reworded", good));
    repo.revdeck_ok(&["runs", "rerun", "3"]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_background_run_outlives_its_command_and_shows_in_a_cockpit() {
    let (repo, server) = stalling();
    let mut cockpit = Driver::open(repo.env());
    cockpit.ok(Request::Watch(true));
    assert_eq!(repo.revdeck_ok(&["workflow", "run", "w", "--bg"]), "1\n");
    server.wait_for_holds(1);
    cockpit.until(|it| it.runs.values().any(|run| run.nodes[1].state == RunState::Running));
    assert!(repo.revdeck_ok(&["runs"]).starts_with("1  w  running"));
    server.release();
    assert_eq!(repo.revdeck_ok(&["runs", "wait", "1"]), "two\n");
    await_state(&mut cockpit, 1, RunState::Succeeded);
}

#[test]
fn a_background_run_can_be_cancelled() {
    let (repo, server) = stalling();
    repo.revdeck_ok(&["workflow", "run", "w", "--bg"]);
    server.wait_for_holds(1);
    assert!(repo.revdeck_ok(&["runs", "cancel", "1"]).contains("cancelled"));
    let (code, all) = envelope(&repo.revdeck(&["runs", "wait", "1", "--json"]));
    assert_eq!((code, states(&all).as_str()), (3, "paid=succeeded held=cancelled"));
    refused(&repo, &["runs", "cancel", "1"], &["already ended"]);
}

#[test]
fn a_killed_run_is_interrupted_and_keeps_what_it_paid_for() {
    let (repo, server) = stalling();
    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    let mut child = command.args(["workflow", "run", "w"]).stderr(Stdio::null()).spawn().unwrap();
    server.wait_for_holds(1);
    let mut cockpit = Driver::open(repo.env());
    cockpit.ok(Request::Watch(true));
    await_state(&mut cockpit, 1, RunState::Running);
    child.kill().and_then(|()| child.wait()).unwrap();
    await_state(&mut cockpit, 1, RunState::Interrupted);
    assert!(!repo.revdeck_ok(&["runs"]).contains(".0 s"));

    repo.revdeck_ok(&["runs", "rerun", "1", "--bg"]);
    server.wait_for_holds(2);
    server.release();
    assert_eq!(repo.revdeck_ok(&["runs", "wait", "2"]), "two\n");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_review_and_a_fix_can_go_to_the_background() {
    let (repo, _server) = project();
    repo.revdeck_ok(&["review", "--bg"]);
    assert!(repo.revdeck_ok(&["runs", "wait", "1"]).contains("Live entries are evicted"));
    repo.revdeck_ok(&["fix", "--bg"]);
    assert!(repo.revdeck_ok(&["runs", "wait", "2"]).contains("Fixed 1 of 1"));
}

#[cfg(unix)]
#[test]
fn a_closed_terminal_cancels_its_run() {
    let repo = changed_repo();
    install(&repo, "nodes: {a: {run: [sh, -c, 'kill -HUP $PPID; exec tail -f /dev/null']}}");
    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    // SAFETY: `signal` is safe between fork and exec. The tests may be running under `nohup`.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let (code, all) = envelope(&command.args(["workflow", "run", "w", "--json"]).output().unwrap());
    assert_eq!((code, states(&all).as_str()), (3, "a=cancelled"));
}

#[cfg(unix)]
#[test]
fn a_command_does_not_outlive_a_killed_revdeck() {
    let repo = changed_repo();
    let pipe = repo.outside().join("pipe");
    assert!(repo.command("mkfifo").arg(&pipe).status().unwrap().success());
    let script = "exec >../pipe; echo alive; tail -f /dev/null & kill -KILL $PPID; wait";
    install(&repo, &format!("nodes: {{a: {{run: [sh, -c, '{script}']}}}}"));
    // The pipe ends only when the command and its child are dead.
    let reader = std::thread::spawn(move || std::fs::read_to_string(pipe));
    assert_eq!(repo.revdeck(&["workflow", "run", "w"]).status.code(), None);
    assert_eq!(reader.join().unwrap().unwrap(), "alive\n");
}

#[cfg(unix)]
#[test]
fn output_that_nobody_reads_neither_piles_up_nor_delays_a_cancel() {
    use std::io::Read;

    let repo = changed_repo();
    let script = "seq 100000; kill -TERM $PPID; exec tail -f /dev/null";
    repo.write_user_file("config.yaml", format!("gates: {{test: '{script}'}}"));
    install(&repo, "nodes: {a: {action: gates}}");
    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    let mut child = command.args(["workflow", "run", "w"]).stderr(Stdio::piped()).spawn().unwrap();
    // The run is recorded before anything is said about it.
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let (code, all) = envelope(&repo.revdeck(&["runs", "wait", "1", "--json"]));
    assert_eq!((code, states(&all).as_str()), (3, "a=cancelled"));
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("came too fast") && said.lines().count() < 60_000);
}

#[test]
fn a_gate_that_was_not_run_stops_what_needs_it() {
    let repo = changed_repo();
    repo.git(&["switch", "-qc", "theirs"]);
    repo.git(&["commit", "--allow-empty", "-qm", "Theirs", "--author", "Other <o@example.com>"]);
    repo.write_user_file("config.yaml", "gates: {test: 'true'}");
    install(&repo, "nodes: {a: {action: gates}, b: {action: git-diff, needs: [a]}}");
    let outcome = || {
        let (code, all) = envelope(&repo.revdeck(&["workflow", "run", "w", "--json"]));
        (code, states(&all))
    };

    assert_eq!(outcome(), (3, "a=incomplete b=skipped".to_owned()));
    repo.revdeck_ok(&["trust"]);
    assert_eq!(outcome(), (0, "a=succeeded b=succeeded".to_owned()));
}
