//! Works out a project's gates from its settings and its task files, without running anything.

use std::{path::Path, sync::Arc};

use serde_json::Value;

use crate::{
    config::{Config, Disk, FileSource, MAX_FILE_BYTES, decode},
    process,
};

/// Each gate, with the names that tasks for it go by. A task called `format` rewrites files.
const GATES: [(&str, &[&str]); 3] = [
    ("format", &["format:check", "fmt:check", "check:format", "check:fmt"]),
    ("lint", &["lint"]),
    ("test", &["test", "tests"]),
];
const MISE_FILES: [&str; 5] =
    ["mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml"];
const MISE_FOLDERS: [&str; 5] =
    ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
const PACKAGE_MANAGERS: [(&str, &str); 4] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
/// What `npm init` writes as the test script.
const NO_TESTS: &str = "no test specified";

#[derive(PartialEq)]
pub struct Gate {
    pub name: &'static str,
    pub command: String,
    /// None for a gate from the settings, which have had their approval.
    pub source: Option<Source>,
}

/// Where a gate was found.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub file: String,
    /// The part of the file that decides what the command does.
    pub definition: Arc<str>,
}

struct Task {
    name: String,
    command: String,
    source: Source,
}

/// For each gate: its setting, else a task of mise, just, package.json, Cargo or make, in that
/// order. A task runner that is not installed is passed over.
pub fn gates(config: &Config, root: &Path) -> Vec<Gate> {
    gates_in(config, &Disk::new(root))
}

/// The same, among any files.
pub fn gates_in(config: &Config, disk: &dyn FileSource) -> Vec<Gate> {
    let settings = &config.settings.gates;
    let finders = [mise, just, package, cargo, make];
    let mut tasks = Vec::from_iter(finders.iter().flat_map(|tasks_of| tasks_of(disk)));
    let is_installed = |program: &str| process::on_path(program, &config.env).is_some();
    tasks.retain(|task| task.command.split(' ').next().is_some_and(is_installed));
    let gate = |((name, aliases), setting): ((&'static str, &[&str]), &Option<String>)| {
        let Some(command) = setting.as_deref().map(str::trim) else {
            let is_for_gate = |task: &&Task| {
                aliases.contains(&task.name.to_lowercase().replace(['-', '_'], ":").as_str())
            };
            let Task { command, source, .. } = tasks.iter().find(is_for_gate)?;
            return Some(Gate { name, command: command.clone(), source: Some(source.clone()) });
        };
        let is_off = command.is_empty() || command.eq_ignore_ascii_case("off");
        (!is_off).then(|| Gate { name, command: command.to_owned(), source: None })
    };
    let chosen = [&settings.format, &settings.lint, &settings.test];
    GATES.into_iter().zip(chosen).filter_map(gate).collect()
}

/// A line for each task file that gives no gates because it does not parse.
pub fn broken_files(root: &Path) -> Vec<String> {
    let disk = Disk::new(root);
    let sources = MISE_FILES.iter().chain(&["package.json"]).filter_map(|file| read(&disk, file));
    let complaint = |Source { file, definition }| {
        let error = match file.ends_with(".json") {
            true => serde_json::from_str::<Value>(&definition).err()?.to_string(),
            false => toml::from_str::<Value>(&definition).err()?.to_string(),
        };
        Some(format!("warning: {file} gives no gates: {}", error.lines().next()?))
    };
    sources.filter_map(complaint).collect()
}

fn mise(disk: &dyn FileSource) -> Vec<Task> {
    let mut tasks = Vec::new();
    for source in MISE_FILES.iter().filter_map(|file| read(disk, file)) {
        let table: Value = toml::from_str(&source.definition).unwrap_or_default();
        for (name, task) in table["tasks"].as_object().into_iter().flatten() {
            let aliases = task["alias"].as_array().into_iter().flatten().chain([&task["alias"]]);
            let names = aliases.filter_map(Value::as_str).chain([name.as_str()]);
            tasks.extend(named("mise run", names, &source));
        }
    }
    for folder in MISE_FOLDERS {
        for source in disk.list(folder).iter().filter_map(|file| read(disk, file)) {
            let name = source.file[folder.len() + 1..].replace('/', ":");
            tasks.extend(named("mise run", name.split('.').take(1), &source));
        }
    }
    tasks
}

fn just(disk: &dyn FileSource) -> Vec<Task> {
    let Some(source) = first(disk, &["justfile", "Justfile", ".justfile"]) else { return vec![] };
    let names = source.definition.lines().filter_map(|line| {
        if let Some(alias) = line.strip_prefix("alias ") {
            return alias.split([' ', ':']).next();
        }
        let mut words = rule(line)?.trim_start_matches('@').split_whitespace();
        let name = words.next()?;
        // A recipe that must be given an argument cannot be run alone.
        words.next().is_none_or(|word| word.contains('=') || word.starts_with('*')).then_some(name)
    });
    named("just", names, &source)
}

fn package(disk: &dyn FileSource) -> Vec<Task> {
    let Some(Source { file, definition }) = read(disk, "package.json") else { return vec![] };
    let manifest: Value = serde_json::from_str(&definition).unwrap_or_default();
    let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
    let uses = |(lock, manager): &&(&str, &str)| {
        declared.map_or_else(|| !matches!(disk.read(lock), Ok(None)), |name| name == *manager)
    };
    let manager = PACKAGE_MANAGERS.iter().find(uses).map_or("npm", |(_, manager)| manager);
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let real = scripts.filter(|(_, script)| script.as_str().is_some_and(|s| !s.contains(NO_TESTS)));
    let source = Source { file, definition: manifest["scripts"].to_string().into() };
    named(&format!("{manager} run"), real.map(|(name, _)| name.as_str()), &source)
}

fn cargo(disk: &dyn FileSource) -> Vec<Task> {
    let Some(Source { file, .. }) = read(disk, "Cargo.toml") else { return vec![] };
    let commands = [
        ("format:check", "cargo fmt --all --check"),
        ("lint", "cargo clippy --workspace --all-targets"),
        ("test", "cargo test --workspace"),
    ];
    let source = Source { file, definition: "".into() };
    let task = |(name, command): (&str, &str)| Task {
        name: name.to_owned(),
        command: command.to_owned(),
        source: source.clone(),
    };
    commands.map(task).into()
}

fn make(disk: &dyn FileSource) -> Vec<Task> {
    let Some(source) = first(disk, &["GNUmakefile", "makefile", "Makefile"]) else { return vec![] };
    let targets = source.definition.lines().filter_map(rule).filter(|left| !left.contains('='));
    named("make", targets.flat_map(str::split_whitespace), &source)
}

/// What stands before the colon of a line that starts a recipe.
fn rule(line: &str) -> Option<&str> {
    let (left, right) = line.split_once(':')?;
    let is_assignment = right.trim_start_matches(':').starts_with('=');
    (!is_assignment && !line.starts_with([' ', '\t', '#'])).then_some(left)
}

/// Only a name in [`GATES`] is ever run, so none needs quoting.
fn named<'a>(runner: &str, names: impl Iterator<Item = &'a str>, source: &Source) -> Vec<Task> {
    let task = |name: &str| Task {
        name: name.to_owned(),
        command: format!("{runner} {name}"),
        source: source.clone(),
    };
    names.map(task).collect()
}

fn first(disk: &dyn FileSource, files: &[&str]) -> Option<Source> {
    files.iter().find_map(|file| read(disk, file))
}

/// Task files need not be UTF-8, and one too large to approve whole is passed over.
fn read(disk: &dyn FileSource, file: &str) -> Option<Source> {
    let bytes = disk.read(file).ok()?.filter(|bytes| bytes.len() <= MAX_FILE_BYTES)?;
    Some(Source { file: file.to_owned(), definition: decode(&bytes).0.into() })
}
