//! The real binary on a pseudo-terminal.

use std::{fs, os::unix::fs::PermissionsExt};

use bstr::ByteSlice;
use portable_pty::PtySize;
use vt100::MouseProtocolMode;

use super::{
    comments,
    deck::{Deck, GIVE_UP},
    eviction_finding, expiry_change, numbered,
};
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
    pty::Pty,
};

const BINARY: &str = env!("CARGO_BIN_EXE_revdeck");
const CTRL_S: &str = "\x13";

fn cockpit(repo: &TestRepo) -> Pty {
    let mut pty = Pty::spawn(&repo.command(BINARY), 160, 40);
    pty.awaits("Findings");
    pty
}

fn shell(repo: &TestRepo, script: &str) -> Pty {
    Pty::spawn(repo.command("sh").args(["-mc", script, BINARY]), 160, 40)
}

fn signal(pty: &Pty, name: &str) {
    let kill = format!("kill -{name} {}", pty.child.process_id().unwrap());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

fn is_restored(pty: &Pty) -> bool {
    let screen = pty.parser.screen();
    let modes = format!("{:?}", pty.master.get_termios().unwrap().local_flags);
    let is_plain = !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste();
    is_plain && screen.mouse_protocol_mode() == MouseProtocolMode::None && modes.contains("ICANON")
}

fn ends_restored(pty: &mut Pty) {
    while pty.read(GIVE_UP) {}
    assert!(pty.child.wait().unwrap().success());
    assert!(is_restored(pty));
}

fn set_editor(repo: &mut TestRepo, script: &str) {
    let path = repo.outside().join("vim");
    fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    repo.set_var("EDITOR", path.to_str().unwrap());
}

#[test]
fn a_finding_streams_in_and_is_edited_accepted_applied_and_undone() {
    let mut repo = expiry_change();
    let server = ModelServer::scripted([Answer::new()
        .call("report_finding", eviction_finding())
        .hold()
        .finish()]);
    server.connect(&mut repo);
    let before = repo.read("cache/store.rs");
    let mut pty = cockpit(&repo);
    pty.send("r").awaits("Live entries are evicted").awaits("checking");
    server.wait_for_holds(1);
    pty.send("\te").awaits("Edit the thread").send(&format!(" Today.{CTRL_S}a")).awaits("accepted");
    server.release();
    pty.awaits("reviewed 2/2")
        .send("s")
        .awaits("Apply the suggestion")
        .send("\r")
        .awaits("Applied");
    assert_eq!(repo.read("cache/store.rs"), before.replace("> now", "<= now"));
    assert_eq!(comments(&repo)[0]["state"], "fixed");
    assert!(comments(&repo)[0]["body"].as_str().unwrap().ends_with("the other way. Today."));
    ends_restored(pty.send("uq"));
    assert_eq!(repo.read("cache/store.rs"), before);
    assert_eq!(comments(&repo)[0]["state"], "accepted");
}

#[test]
fn the_comment_being_typed_survives_a_kill() {
    let repo = expiry_change();
    let mut pty = cockpit(&repo);
    // Requests are served in order, so the undo's answer means that the typing has been stored.
    pty.send("]cHalf a thought\x03u").awaits("no edit of revdeck").send("c").awaits("Comment on");
    signal(&pty, "KILL");
    cockpit(&repo).awaits("draft  Half a thought");
}

#[test]
fn a_signal_restores_the_terminal_and_keeps_the_draft() {
    for name in ["TERM", "HUP", "INT"] {
        let repo = expiry_change();
        let mut pty = cockpit(&repo);
        signal(pty.send("]cStill typing").awaits("Still typing"), name);
        ends_restored(&mut pty);
        Deck::open(&repo).shows("draft  Still typing");
    }
}

#[test]
fn ctrl_z_hands_the_terminal_back_until_the_shell_resumes_us() {
    let repo = expiry_change();
    let mut pty = shell(&repo, "\"$0\"; echo stopped; read line; fg");
    assert!(is_restored(pty.awaits("? help").send("\x1a").awaits("stopped")));
    ends_restored(pty.send("\n").awaits("self.evict").send("q"));
}

#[test]
fn the_editor_gets_the_terminal_the_line_and_the_keys() {
    let mut repo = expiry_change();
    set_editor(&mut repo, "echo \"editing $1\"; read line; echo \"$line\" >> \"$2\"");
    let mut pty = cockpit(&repo);
    assert!(is_restored(pty.send("]o").awaits("editing +4")));
    pty.send("// quite new\n").awaits("+ // quite new").send("cStart\x0f").awaits("editing +1");
    pty.send("and the rest\n").awaits("┃and the rest").send(CTRL_S).awaits("Findings 1");
    assert_eq!(comments(&repo)[0]["body"], "Start\nand the rest");
}

#[test]
fn a_missing_editor_is_reported_and_the_cockpit_goes_on() {
    let mut repo = expiry_change();
    repo.set_var("EDITOR", "no-such-editor");
    ends_restored(cockpit(&repo).send("o").awaits("Cannot run no-such-editor").send("q"));
}

#[test]
fn over_ssh_a_copy_goes_through_the_terminal() {
    let mut repo = TestRepo::with(&[("a.txt", "")]);
    repo.write("a.txt", "copy me\n");
    repo.set_var("SSH_TTY", "/dev/pts/1");
    assert!(
        cockpit(&repo).send("jy").awaits("OSC 52").output.contains_str("\x1b]52;c;Y29weSBtZQ==")
    );
}

#[test]
fn a_piped_patch_is_read_with_keys_from_the_terminal() {
    let repo = expiry_change();
    ends_restored(
        shell(&repo, "git diff | \"$0\" -")
            .awaits("self.evict")
            .send("]c")
            .awaits("Comment on store.rs:4")
            .send("\x03q"),
    );
}

#[test]
fn a_piped_patch_needs_no_dash() {
    let repo = expiry_change();
    let mut piped = shell(&repo, "git diff | sed s/evict/expel/ | \"$0\"");
    ends_restored(piped.awaits("self.expel").send("q"));
}

#[test]
fn mistakes_are_reported_before_any_screen() {
    let repo = expiry_change();
    for (arguments, message) in [
        ("no-such-branch", "no-such-branch"),
        ("--theme nrod", "no such theme"),
        ("| cat", "needs a terminal"),
    ] {
        let mut pty = shell(&repo, &format!("\"$0\" {arguments}; echo ended"));
        assert!(!pty.awaits(message).awaits("ended").output.contains_str("\x1b[?1049h"));
    }
}

/// The terminal must end up showing exactly the frame, although only differences are sent.
#[test]
fn what_reaches_the_terminal_is_the_frame() {
    let mut repo = expiry_change();
    repo.set_var("COLORTERM", "truecolor");
    repo.write(
        "a.md",
        numbered(200, &[3, 5, 8, 13, 21, 34, 55]).replace("changed", "**日本語** `é` x日本"),
    );
    let (mut pty, mut deck) = (cockpit(&repo), Deck::open(&repo));
    deck.awaits("+202");
    for (bytes, keys, size) in [
        ("\x04\x15j", "<ctrl-d><ctrl-u>j", None),
        ("\x05?", "<ctrl-e>?", None),
        ("q\x05", "q<ctrl-e>", None),
        ("", "", Some((51_u16, 20_u16))),
        ("G", "G", None),
    ] {
        if let Some((cols, rows)) = size {
            pty.parser.screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
            pty.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
            deck.input(crossterm::event::Event::Resize(cols, rows));
        }
        let (text, frame) = (deck.press(keys).screen(), deck.buffer());
        pty.send(bytes).until(&text, |pty| {
            let screen = pty.parser.screen();
            let same_background = |at: ratatui::layout::Position| {
                let (cell, ratatui::style::Color::Rgb(r, g, b)) =
                    (screen.cell(at.y, at.x).unwrap(), frame[at].bg)
                else {
                    return true;
                };
                cell.is_wide_continuation() || cell.bgcolor() == vt100::Color::Rgb(r, g, b)
            };
            screen
                .rows(0, frame.area.width)
                .zip(text.lines())
                .all(|(row, line)| row.trim_end() == line)
                && frame.area.positions().all(same_background)
        });
    }
}

#[test]
fn a_key_that_changes_nothing_sends_nothing_and_nothing_is_asked_of_the_terminal() {
    let repo = expiry_change();
    let mut pty = cockpit(&repo);
    pty.awaits("+2 −0").until("a whole frame", |pty| pty.output.ends_with(b"\x1b[?2026l"));
    let frames = |pty: &Pty| pty.output.find_iter("\x1b[?2026h").count();
    let before = frames(&pty);
    ends_restored(pty.send("kkhq"));
    assert_eq!(frames(&pty), before);
    assert!(
        ["\x1b[6n", "\x1b[c", "\x1b[?u", "\x1b]11;?"]
            .iter()
            .all(|query| !pty.output.contains_str(query))
    );
}

/// No input makes the cockpit panic, so this test runs itself again as the program that does.
#[test]
fn a_panic_restores_the_terminal_before_it_is_reported() {
    if std::env::var_os("IS_ON_A_PTY").is_some() {
        let _taken = revdeck::tui::Terminal::take(true).unwrap();
        panic!("on purpose");
    }
    let repo = TestRepo::new();
    let mut command = repo.command(std::env::current_exe().unwrap().to_str().unwrap());
    command.args(["a_panic_restores_the_terminal", "--nocapture"]).env("IS_ON_A_PTY", "1");
    let mut pty = Pty::spawn(&command, 160, 40);
    while pty.read(GIVE_UP) {}
    assert!(pty.output.contains_str("\x1b[?1049h") && is_restored(&pty));
    assert!(pty.parser.screen().contents().contains("on purpose"));
}
