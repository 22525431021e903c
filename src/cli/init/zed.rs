//! `revdeck init --zed`: adds tasks to Zed's `tasks.json`, and keeps every byte that is there.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::create;
use crate::cli::{Failure, output};
use crate::{
    config::{Env, assets},
    git::Repo,
    model::visible_line,
    report::counted,
};

/// A string comes first in each, so that what is inside one is never taken for the rest.
const COMMENT: &str = r#"(?s-u)("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/|\A\xEF\xBB\xBF"#;
const TRAILING_COMMA: &str = r#"(?s-u)("(?:[^"\\]|\\.)*")|,(\s*[\]}])"#;

/// For this project, or for all of the user's.
pub fn add_tasks(env: &Env, is_for_user: bool) -> Result<(), Failure> {
    let path = if is_for_user { users_file(env)? } else { projects_file(env)? };
    let name = path.strip_prefix(&env.cwd).unwrap_or(&path).to_string_lossy();
    let name = visible_line(&name);
    let before = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| Failure::new(format!("cannot read {name}: {error}")))?,
    };
    let (after, added) = with_tasks(&before).map_err(|why| {
        Failure::new(format!("{name} is not a list of tasks, and is left as it is: {why}"))
    })?;
    if added == 0 {
        return output::write(env, None, format!("{name} has revdeck's tasks already.\n"));
    }
    replace(&path, &after)
        .map_err(|error| Failure::new(format!("cannot write {name}: {error}")))?;
    let added = counted(added, "task");
    output::write(env, None, format!("Added {added} to {name}. In Zed, run `task: spawn`.\n"))
}

fn projects_file(env: &Env) -> Result<PathBuf, Failure> {
    let folder = Repo::discover(env)?.root().join(".zed");
    let file = folder.join("tasks.json");
    // A repository could point a link at any file of the user's.
    match [&folder, &file].into_iter().find(|path| path.is_symlink()) {
        Some(link) => Err(Failure::new(format!("{} is a link; use --user", link.display()))),
        None => Ok(file.clone()),
    }
}

fn users_file(env: &Env) -> Result<PathBuf, Failure> {
    let chosen = match std::env::consts::OS {
        "windows" => env.var("APPDATA"),
        "macos" => None,
        _ => env.var("XDG_CONFIG_HOME"),
    };
    let folder = chosen.map(PathBuf::from).or_else(|| Some(env.home_dir()?.join(".config")));
    Ok(folder.ok_or(Failure::new("set HOME"))?.join("zed/tasks.json"))
}

/// `text` with the tasks whose labels it lacks, and their number.
fn with_tasks(text: &str) -> Result<(String, usize), Failure> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // Blanks take the place of what JSON does not allow, so every position stays the same.
    let bare = Regex::new(COMMENT)?.replace_all(text.as_bytes(), |found: &Captures| {
        let blank = |byte: &u8| if *byte == b'\n' || found.get(1).is_some() { *byte } else { b' ' };
        Vec::from_iter(found[0].iter().map(blank))
    });
    if bare.trim_ascii().is_empty() {
        let is_ended = text.ends_with('\n') || text.trim_start_matches('\u{feff}').is_empty();
        return with_tasks(&format!("{text}{}[]{newline}", if is_ended { "" } else { newline }));
    }
    let strict = Regex::new(TRAILING_COMMA)?.replace_all(&bare, |found: &Captures| {
        found.get(2).map_or_else(|| found[0].to_vec(), |rest| [b" ", rest.as_bytes()].concat())
    });
    let present: Vec<Value> = serde_json::from_slice(&strict)?;
    let ours = assets::get("assets/templates/zed-tasks.json").unwrap_or_default();
    let mut missing: Vec<Value> = serde_json::from_str(ours)?;
    missing.retain(|task| present.iter().all(|other| other["label"] != task["label"]));

    let close = bare.trim_ascii_end().len() - 1;
    let last = bare[..close].trim_ascii_end();
    let comma = if last.ends_with(b"[") || last.ends_with(b",") { "" } else { "," };
    let remarks = &text[last.len()..close];
    let gap = if remarks.ends_with('\n') { "" } else { newline };
    let list = serde_json::to_string_pretty(&missing)?;
    let tasks = list.trim_matches(['[', ']']).trim_start_matches('\n').replace('\n', newline);
    Ok(([&text[..last.len()], comma, remarks, gap, &tasks, &text[close..]].concat(), missing.len()))
}

/// A file that exists is swapped for the new one whole, so a full disk cannot cut it short.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    if create(path, text)? {
        return Ok(());
    }
    let real = path.canonicalize()?;
    let next = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    next.as_file().write_all(text.as_bytes())?;
    next.as_file().set_permissions(real.metadata()?.permissions())?;
    Ok(next.persist(&real).map(drop)?)
}
