//! `revdeck open`, typed into real multiplexers on sockets of the test's own.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    time::Duration,
};

use super::{fails, has, lacks, mean_change, reviewed, says};
use crate::support::{TestRepo, model_server::ModelServer, pty::Pty};

const REVDECK: &str = env!("CARGO_BIN_EXE_revdeck");
const AWKWARD: &str = "it's \"a\" #S $x;";

/// A multiplexer that runs a shell, and the command that ends it.
struct Session {
    pty: Pty,
    end: Command,
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.end.output();
    }
}

/// The repository and the data folder have names that a shell or a multiplexer would trip over.
fn awkward_change() -> TestRepo {
    let mut repo = mean_change();
    let root = repo.outside().join(AWKWARD);
    fs::rename(&repo.root, &root).unwrap();
    repo.root = root;
    let data = repo.outside().join(format!("\\{AWKWARD}"));
    for (name, value) in [
        ("REVDECK_DATA_DIR", data.to_str().unwrap()),
        ("REVDECK", REVDECK),
        ("SHELL", "/bin/sh"),
        ("PS1", "ready> "),
        ("LANG", "C.UTF-8"),
    ] {
        repo.set_var(name, value);
    }
    repo
}

fn start(repo: &TestRepo, program: &str, common: &[&str], start: &[&str], end: &[&str]) -> Session {
    let command = |words: &[&str]| {
        let mut command = repo.command(program);
        command.args(common).args(words);
        command
    };
    let mut session = Session { pty: Pty::spawn(&command(start), 200, 40), end: command(end) };
    session.pty.awaits("ready>");
    session
}

/// Presses `key` until it reaches the pane that answers it with `text`: nothing else shows when
/// the focus has moved.
#[track_caller]
fn knock(pty: &mut Pty, key: &str, text: &str) {
    for _ in 0..100 {
        while pty.read(Duration::from_millis(100)) {}
        if pty.parser.screen().contents().contains(text) {
            return;
        }
        pty.send(key);
    }
    panic!("never saw {text}:\n{}", pty.parser.screen().contents());
}

/// Opens a cockpit, reuses it for another target, and gets the user's comment. `back` are the keys
/// that lead from the cockpit to the shell.
fn hands_a_review_back(repo: &TestRepo, mut session: Session, flag: &str, back: &str) {
    let pty = &mut session.pty;
    let server = ModelServer::scripted([says("The key came along.")]);
    let model = format!("AGENT_MODEL=x/y AGENT_API_KEY=key AGENT_PROVIDER_BASE_URL={}", server.url);
    let both = format!(
        "{model} \"$REVDECK\" open {flag}; read go; \"$REVDECK\" open --staged --wait {flag}"
    );
    pty.send(&format!("({both}) >../out 2>../err; echo ended-$?\r"));
    pty.awaits("def mean(items)").send("bAWell?\r").awaits("The key came along.");
    pty.awaits("assistant · x/y").send("\t").awaits("viewed").send("\t").awaits("hunk");
    repo.write("staged.py", "is_staged = True\n");
    repo.git(&["add", "staged.py"]);
    pty.send(back);
    knock(pty, "=", "==");
    pty.send("\r").awaits("staged changes");
    knock(pty, "C", "Comment on staged.py");
    pty.send("\x05 A remark").awaits("A remark").send("\x1b\r").awaits("◆ you").send("q");
    pty.awaits("ended-0");
    has(&repo.read("../out"), &["# Code review: 1 comment", "staged.py", "A remark"]);
    lacks(&repo.read("../out"), &["The key came along."]);
    has(&repo.read("../err"), &[&format!("Opened \"revdeck: {AWKWARD}\""), "Reused"]);
    lacks(&repo.read("../err"), &["warning"]);
}

#[test]
#[ignore = "needs tmux"]
fn tmux_opens_and_reuses_a_pane_or_a_window() {
    for (flag, back) in [("", "\x02o"), ("--tab", "\x02p")] {
        let repo = awkward_change();
        let socket = repo.outside().join("tmux");
        let common = ["-S", socket.to_str().unwrap(), "-f", "/dev/null", "-u"];
        let session = start(&repo, "tmux", &common, &["new-session", "sh"], &["kill-server"]);
        hands_a_review_back(&repo, session, flag, back);
    }
}

#[test]
#[ignore = "needs zellij"]
fn zellij_opens_and_reuses_a_pane_or_a_tab() {
    for flag in ["", "--tab"] {
        let mut repo = awkward_change();
        repo.write(
            "../zellij.kdl",
            "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n",
        );
        let outside = repo.outside().to_str().unwrap().to_owned();
        repo.set_var("ZELLIJ_CONFIG_FILE", &format!("{outside}/zellij.kdl"));
        repo.set_var("ZELLIJ_SOCKET_DIR", &outside);
        repo.set_var("TMPDIR", &outside);
        let session = start(&repo, "zellij", &[], &["--session", "s"], &["kill-session", "s"]);
        hands_a_review_back(&repo, session, flag, "\x1bh");
    }
}

#[test]
#[ignore = "needs screen"]
fn screen_opens_and_reuses_a_window() {
    let mut repo = awkward_change();
    let sockets = repo.outside().join("screen");
    fs::create_dir(&sockets).unwrap();
    fs::set_permissions(&sockets, fs::Permissions::from_mode(0o700)).unwrap();
    repo.set_var("SCREENDIR", sockets.to_str().unwrap());
    let session =
        start(&repo, "screen", &["-S", "s"], &["-c", "/dev/null", "-U", "sh"], &["-X", "quit"]);
    hands_a_review_back(&repo, session, "", "\x010");
}

#[test]
fn elsewhere_the_printed_command_opens_the_cockpit() {
    let repo = awkward_change();
    repo.git(&["branch", "review"]);
    repo.write("other.py", "unwanted = 1\n");
    let printed = repo.revdeck_ok(&["open", "review", "--tab", "--", "shop/c*"]);
    let mut shell = repo.command("sh");
    let mut pty = Pty::spawn(shell.current_dir(repo.outside()).args(["-c", &printed]), 160, 40);
    pty.awaits("def mean(items)").awaits("1 file");
    has(&fails(&repo, 2, &["open", "no-such-branch"]), &["no-such-branch"]);
}

#[test]
fn elsewhere_no_command_is_printed_that_would_lack_a_piped_patch() {
    let repo = awkward_change();
    let output =
        repo.command("sh").args(["-c", r#"git diff | "$REVDECK" open -"#]).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    has(&String::from_utf8_lossy(&output.stderr), &["save the patch to a file"]);
}

/// Starts `open --wait`, and on a terminal the command that it asks for.
fn wait_elsewhere(repo: &TestRepo) -> (Child, impl Iterator<Item = String> + use<>, Pty) {
    let mut command = repo.command(REVDECK);
    let command = command.args(["open", "--wait"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut waiting = command.spawn().unwrap();
    let mut notes = BufReader::new(waiting.stderr.take().unwrap()).lines().map(Result::unwrap);
    let asked = format!("exec {}", notes.nth(1).unwrap());
    (waiting, notes, Pty::spawn(repo.command("sh").args(["-c", &asked]), 160, 40))
}

#[test]
fn waiting_returns_what_the_user_stands_behind_even_if_the_pane_is_killed() {
    let (repo, _server, _) = reviewed([]);
    let (waiting, _notes, mut pty) = wait_elsewhere(&repo);
    pty.awaits("handed over when you quit")
        .awaits("An empty cart")
        .send("CName it better\x13")
        .awaits("Findings 2");
    // SAFETY: the process is this test's own child.
    unsafe { libc::kill(pty.child.process_id().unwrap().cast_signed(), libc::SIGKILL) };
    let printed = String::from_utf8(waiting.wait_with_output().unwrap().stdout).unwrap();
    has(&printed, &["1 comment", "Name it better"]);

    let (waiting, _notes, mut pty) = wait_elsewhere(&repo);
    pty.awaits("Findings 2").send("ba").awaits("Mark 1 finding").send("yq");
    let printed = String::from_utf8(waiting.wait_with_output().unwrap().stdout).unwrap();
    has(&printed, &["2 comments", "An empty cart"]);
}

#[test]
fn a_cockpit_that_cannot_open_says_why_to_the_opener() {
    let repo = mean_change();
    repo.write_user_file("config.yaml", "ui: { theme: no-such-theme }\n");
    let (mut waiting, notes, _pty) = wait_elsewhere(&repo);
    has(&notes.collect::<String>(), &["no-such-theme"]);
    assert_eq!(waiting.wait().unwrap().code(), Some(2));
}
