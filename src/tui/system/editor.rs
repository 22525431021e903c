//! Runs the user's own editor.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, IsTerminal},
    path::Path,
};

use crate::{
    config::{Env, read_text},
    process,
};

const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

pub fn edit_file(path: &Path, line: u32, env: &Env) -> Result<(), String> {
    let setting = env.var("VISUAL").or(env.var("EDITOR")).unwrap_or(if cfg!(windows) {
        "notepad"
    } else {
        "vi"
    });
    // On Windows a backslash is part of a path, and quotes nothing.
    let setting = setting.replace(std::path::MAIN_SEPARATOR, "/");
    let words =
        shell_words::split(&setting).map_err(|error| format!("Cannot read $EDITOR: {error}"))?;
    let (program, options) = words.split_first().ok_or("Set $EDITOR to your editor")?;
    let mut command = process::command(program, env);
    command.args(options).args(arguments(program, path, line));
    if !io::stdin().is_terminal()
        && let Ok(terminal) = File::options().read(true).write(true).open(KEYBOARD)
    {
        command.stdin(terminal);
    }
    let status = command
        .status()
        .map_err(|error| format!("Cannot run {program}: {error}. Set $EDITOR to your editor"))?;
    if status.success() { Ok(()) } else { Err(format!("{program} ended with {status}")) }
}

/// Returns the text as the user saved it, with the editor's complaint if it had one.
pub fn edit_text(text: &str, env: &Env) -> (Option<String>, Result<(), String>) {
    let failed =
        |error: io::Error| (None, Err(format!("Cannot make a file for your editor: {error}")));
    let folder = match tempfile::tempdir() {
        Ok(folder) => folder,
        Err(error) => return failed(error),
    };
    let path = folder.path().join("comment.md");
    if let Err(error) = fs::write(&path, format!("{text}\n")) {
        return failed(error);
    }
    let outcome = edit_file(&path, 1, env);
    match read_text(&path) {
        Ok(saved) => (saved.map(|text| text.trim_end_matches('\n').to_owned()), outcome),
        Err(error) => {
            (None, Err(format!("{error}; your text stays in {}", folder.keep().display())))
        }
    }
}

/// How this editor is told a line. `path` is absolute, so it cannot pass for an option.
fn arguments(program: &str, path: &Path, line: u32) -> Vec<OsString> {
    let mut with_line = path.as_os_str().to_owned();
    with_line.push(format!(":{line}"));
    match Path::new(program).file_stem().and_then(|name| name.to_str()).unwrap_or_default() {
        "code" | "code-insiders" | "codium" | "cursor" | "windsurf" => {
            vec!["--goto".into(), with_line]
        }
        "hx" | "helix" | "subl" | "zed" | "zeditor" => vec![with_line],
        "idea" | "pycharm" | "goland" | "rustrover" | "webstorm" | "kate" | "mate" => {
            vec!["--line".into(), line.to_string().into(), path.into()]
        }
        "vi" | "vim" | "nvim" | "gvim" | "mvim" | "view" | "emacs" | "emacsclient" | "nano"
        | "pico" | "micro" | "kak" | "joe" | "mg" | "ne" | "vis" | "gedit" | "editor" => {
            vec![format!("+{line}").into(), path.into()]
        }
        _ => vec![path.into()],
    }
}
