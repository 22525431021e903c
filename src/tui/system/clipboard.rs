//! Copies text by every route that may reach the user's clipboard.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
    sync::mpsc::channel,
    thread,
    time::Duration,
};

use crossterm::{clipboard::CopyToClipboard, execute};

use crate::{config::Env, model::visible, process, report::counted};

/// A clipboard program that cannot reach its display may never return.
const PATIENCE: Duration = Duration::from_secs(1);

/// Returns what to tell the user, which claims no more than is known.
pub fn copy(text: &str, env: &Env) -> Result<String, String> {
    // What is copied may be pasted into a terminal.
    let text = visible(text);
    let lines = counted(text.lines().count().max(1), "line");
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text.as_bytes()))
        .map_err(|error| format!("Cannot copy: {error}"))?;
    let feed = |words: &&[&str]| {
        let mut command = process::command(words[0], env);
        command.args(&words[1..]);
        pipe_into(command, text.to_string())
    };
    let is_set = |name| env.var(name).is_some();
    // By default tmux ignores OSC 52 from programs, but passes its own buffers on with it.
    let in_tmux = is_set("TMUX")
        && [&["tmux", "load-buffer", "-w", "-"][..], &["tmux", "load-buffer", "-"]]
            .iter()
            .any(feed);
    let programs: [(bool, &[&str]); 5] = [
        (cfg!(target_os = "macos"), &["pbcopy"]),
        (is_set("WAYLAND_DISPLAY"), &["wl-copy"]),
        (is_set("DISPLAY"), &["xclip", "-selection", "clipboard"]),
        (is_set("DISPLAY"), &["xsel", "--clipboard", "--input"]),
        // It reads the console's code page, and would garble anything else.
        ((cfg!(windows) || is_set("WSL_DISTRO_NAME")) && text.is_ascii(), &["clip.exe"]),
    ];
    // Over SSH this machine's clipboard is not the user's.
    let is_local = !is_set("SSH_CONNECTION") && !is_set("SSH_TTY");
    Ok(if is_local && programs.iter().any(|(applies, words)| *applies && feed(words)) {
        format!("Copied {lines}")
    } else if in_tmux {
        format!("Copied {lines} to tmux, which passes them to your terminal")
    } else {
        format!("Sent {lines} to your terminal's clipboard (it must allow OSC 52)")
    })
}

fn pipe_into(mut command: Command, text: String) -> bool {
    let (sender, outcome) = channel();
    let mut run = move || {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let written = child.stdin.take()?.write_all(text.as_bytes());
        Some(child.wait().ok()?.success() && written.is_ok())
    };
    thread::spawn(move || sender.send(run()));
    outcome.recv_timeout(PATIENCE) == Ok(Some(true))
}
