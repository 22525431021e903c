//! The value of each input: from a file, else as given, else as the workflow says.

use std::{collections::BTreeMap, path::PathBuf};

use super::definition::{Workflow, WorkflowError, value};
use crate::{
    config::{Config, plain_text, unknown},
    git::Repo,
    model::{RepoPath, Revision, WorkflowInput, secrets::is_key_file},
    worktree,
};

pub(super) type Inputs = BTreeMap<String, String>;

/// Who has named a file.
#[derive(Clone, Copy, PartialEq)]
enum Namer {
    User,
    /// Anyone may have written it, so it gets only what a model's tools could read.
    Workflow,
}

pub(super) fn resolve(
    workflow: &Workflow,
    mut values: Inputs,
    files: &BTreeMap<String, PathBuf>,
    config: &Config,
    repo: &Repo,
) -> Result<Inputs, WorkflowError> {
    let (root, mut problems) = (repo.root(), workflow.problems.clone());
    for (name, file) in files {
        let full = config.env.cwd.join(file);
        let path = RepoPath::from_path(full.strip_prefix(root).unwrap_or(&full));
        let text = read(repo, &path.to_text(), Namer::User);
        values.insert(
            name.clone(),
            text.map_err(|why| WorkflowError(format!("input {name}: {why}")))?,
        );
    }
    let declared = || workflow.inputs.iter().map(|input| input.name.as_str());
    let is_known = |name: &String| declared().any(|it| it == name) || workflow.uses_input(name);
    if let Some(stray) = values.keys().find(|name| !is_known(name)) {
        return Err(WorkflowError(unknown("input", stray, declared())));
    }
    workflow.check_input_names(|name| values.contains_key(name), &mut problems);
    for input in &workflow.inputs {
        let value = value_of(input, values.remove(&input.name), repo);
        values.extend(
            problems.take(&["inputs", &input.name], value).map(|it| (input.name.clone(), it)),
        );
    }
    problems.check().map(|()| values)
}

fn value_of(input: &WorkflowInput, given: Option<String>, repo: &Repo) -> Result<String, String> {
    let name = &input.name;
    let text = match (given, &input.file) {
        (Some(text), _) => text,
        (None, Some(file)) => read(repo, file, Namer::Workflow)
            .map_err(|why| format!("{why}; name a file yourself with --input-file {name}=FILE"))?,
        (None, None) => input.default.clone().unwrap_or_default(),
    };
    if input.required && text.trim().is_empty() {
        return Err(format!("it needs a value; give one with --input {name}=VALUE"));
    }
    value::typed(&input.kind, &text)
}

fn read(repo: &Repo, file: &str, namer: Namer) -> Result<String, String> {
    let path = value::path(file)?;
    if is_key_file(&path) {
        return Err(format!("{path} is a key file, which cannot be read"));
    }
    let bytes = worktree::read(repo.root(), &path).map_err(|error| error.to_string())?;
    let mut bytes = bytes.ok_or_else(|| format!("{path} does not exist"))?;
    if namer == Namer::Workflow {
        let files = repo.snapshot(&Revision::Worktree).map_err(|error| error.to_string())?;
        let found = files.find(&path).map_err(|error| error.to_string())?;
        bytes = found.ok_or_else(|| format!("git ignores {path}, so a workflow cannot read it"))?;
    }
    plain_text(&bytes).map_err(|why| format!("{path} {why}"))
}
