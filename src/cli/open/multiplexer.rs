//! The commands of tmux, zellij and screen. None of them goes through a shell.

use std::{collections::HashSet, fs, path::Path, process::Stdio};

use serde_json::Value;

use crate::{cli::Failure, config::Env, model::visible_line, process};

/// Zellij sometimes says this, having done nothing, just after another of its commands.
const ZELLIJ_IS_BUSY: &str = "no active session";
const MAX_TRIES: u32 = 5;

#[derive(Clone, Copy)]
pub enum Multiplexer {
    Zellij,
    Tmux,
    Screen,
}

impl Multiplexer {
    pub fn around(env: &Env) -> Option<Self> {
        [Self::Zellij, Self::Tmux, Self::Screen].into_iter().find(|it| it.session(env).is_some())
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Zellij => "zellij",
            Self::Tmux => "tmux",
            Self::Screen => "screen",
        }
    }

    pub fn session(self, env: &Env) -> Option<&str> {
        env.var(match self {
            Self::Zellij => "ZELLIJ_SESSION_NAME",
            Self::Tmux => "TMUX",
            Self::Screen => "STY",
        })
    }

    /// Runs `command` in a pane or tab that closes when it ends. `layout` is a file to write.
    pub fn start(
        self,
        env: &Env,
        name: &str,
        command: &[String],
        is_tab: bool,
        layout: &Path,
    ) -> Result<(), Failure> {
        let name = &*visible_line(name);
        let words = Vec::from_iter(command.iter().map(String::as_str));
        match (self, is_tab) {
            (Self::Tmux, _) => {
                // tmux expands `#` in a name, and ends its command at a word that ends in `;`.
                let name = &name.replace('#', "##").replace(';', ",");
                let how = match (is_tab, env.var("TMUX_PANE")) {
                    (true, _) => vec!["new-window", "-n", name],
                    (false, Some(pane)) => vec!["split-window", "-h", "-t", pane],
                    (false, None) => vec!["split-window", "-h"],
                };
                let id =
                    self.run(env, &[&how[..], &["-PF", "#{pane_id}", "--"], &words].concat())?;
                self.run(env, &["select-pane", "-t", id.trim(), "-T", name])
            }
            (Self::Zellij, false) => {
                let how = ["run", "--close-on-exit", "--direction", "right", "--name", name, "--"];
                self.run(env, &[&how[..], &words].concat())
            }
            (Self::Zellij, true) => {
                fs::write(layout, zellij_tab(name, &words))?;
                let layout = &layout.to_string_lossy();
                self.run(env, &["action", "new-tab", "--name", name, "--layout", layout])
            }
            // A region of screen would stay behind, empty, so it always gets a window.
            (Self::Screen, _) => self.run(env, &[&["-t", name], &words[..]].concat()),
        }
        .map(drop)
    }

    /// Whether the user is taken to a pane as it starts.
    pub fn focuses_new_panes(self) -> bool {
        !matches!(self, Self::Screen)
    }

    /// Brings the user to the pane whose variables are `pane`.
    pub fn focus(self, env: &Env, pane: &Env, name: &str) -> Result<(), Failure> {
        let id = |variable| pane.var(variable).ok_or(Failure::new("the pane cannot be found"));
        match self {
            Self::Tmux => {
                let id = id("TMUX_PANE")?;
                self.run(env, &["select-window", "-t", id, ";", "select-pane", "-t", id]).map(drop)
            }
            Self::Screen => self.run(env, &["-X", "select", id("WINDOW")?]).map(drop),
            Self::Zellij => self.focus_in_zellij(env, id("ZELLIJ_PANE_ID")?, &visible_line(name)),
        }
    }

    /// Zellij finds a tab by its name, but a pane only by stepping through those of a tab.
    fn focus_in_zellij(self, env: &Env, id: &str, name: &str) -> Result<(), Failure> {
        if self.run(env, &["action", "query-tab-names"])?.lines().any(|tab| tab == name) {
            self.run(env, &["action", "go-to-tab-name", name])?;
        }
        let (wanted, mut seen) = (format!("terminal_{id}"), HashSet::new());
        loop {
            let clients = self.run(env, &["action", "list-clients"])?;
            let focused = clients.lines().skip(1).filter_map(|row| row.split_whitespace().nth(1));
            let focused = Vec::from_iter(focused.map(str::to_owned));
            if focused.contains(&wanted) {
                return Ok(());
            } else if !seen.insert(focused) {
                return Err(Failure::new("the pane is in another tab"));
            }
            self.run(env, &["action", "focus-next-pane"])?;
        }
    }

    /// Returns what it printed.
    fn run(self, env: &Env, words: &[&str]) -> Result<String, Failure> {
        let program = self.program();
        let mut tries = 1;
        loop {
            let output = (process::command(program, env).args(words).stdin(Stdio::null()).output())
                .map_err(|error| Failure::new(format!("cannot run {program}: {error}")))?;
            let printed = String::from_utf8_lossy(&output.stdout);
            let complaint = String::from_utf8_lossy(&output.stderr) + printed.clone();
            if output.status.success() {
                return Ok(printed.into_owned());
            } else if tries == MAX_TRIES || !complaint.contains(ZELLIJ_IS_BUSY) {
                return Err(Failure::new(format!("{program} failed: {}", complaint.trim())));
            }
            tries += 1;
        }
    }
}

/// A tab takes its command only from a layout, which replaces the usual bars.
fn zellij_tab(name: &str, command: &[&str]) -> String {
    // KDL quotes printable text as JSON does.
    let mut words = command.iter().map(|word| Value::from(*word).to_string());
    let (name, program) = (Value::from(name), words.next().unwrap_or_default());
    let arguments = Vec::from_iter(words).join(" ");
    format!(
        r#"layout {{
    pane size=1 borderless=true {{ plugin location="tab-bar"; }}
    pane name={name} command={program} close_on_exit=true focus=true {{ args {arguments}; }}
    pane size=1 borderless=true {{ plugin location="status-bar"; }}
}}
"#
    )
}
