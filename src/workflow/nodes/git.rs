//! Nodes that run `git`, so that hooks, signing and credentials are as the user set them up.

use serde_json::json;

use super::{Product, Result, Seat, failed, program};
use crate::{report::counted, workflow::definition::value};

/// Returns what it printed.
pub(super) async fn git(seat: &Seat, arguments: &[&str]) -> Result<String> {
    let mut command = program::command(seat, "git");
    command.args(arguments).envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0")]);
    let ran = program::capture(seat, command, None, false).await?;
    let complaint = if ran.complaint.is_empty() { &ran.output } else { &ran.complaint };
    match ran.code {
        0 => Ok(ran.output),
        _ => Err(failed(format!("git {} failed: {complaint}", arguments[0]))),
    }
}

pub(super) async fn has_diff(seat: &Seat) -> Result<Product> {
    let status = ["status", "--porcelain", "--no-renames", "--untracked-files=all"];
    let listed = git_on(seat, &status, &paths(seat)?).await?;
    let files = Vec::from_iter(listed.lines().filter_map(|entry| entry.get("XY ".len()..)));
    let response = format!("{} changed", counted(files.len(), "file"));
    Ok(Product::data(json!({ "changed": !files.is_empty(), "files": files }), response))
}

pub(super) async fn add(seat: &Seat) -> Result<Product> {
    let paths = paths(seat)?;
    git_on(seat, &["add"], &paths).await?;
    Ok(Product::data(json!({ "paths": paths }), format!("Staged {}", paths.join(", "))))
}

pub(super) async fn commit(seat: &Seat) -> Result<Product> {
    let (message, paths) = (seat.required("message")?, paths(seat)?);
    if !paths.is_empty() {
        git_on(seat, &["add"], &paths).await?;
    }
    let mut commit = None;
    if !git_on(seat, &["diff", "--cached", "--name-only"], &paths).await?.is_empty() {
        git_on(seat, &["commit", "--quiet", "--message", &message], &paths).await?;
        commit = Some(git(seat, &["rev-parse", "HEAD"]).await?);
    }
    let response = commit
        .as_ref()
        .map_or("Nothing to commit".to_owned(), |id| format!("Created commit {id:.12}"));
    Ok(Product::data(json!({ "commit": commit, "message": message, "paths": paths }), response))
}

pub(super) async fn branch(seat: &Seat) -> Result<Product> {
    let (name, from) = (seat.required("name")?, seat.option("from")?);
    let create = if seat.flag("force")? == Some(true) { "--force-create" } else { "--create" };
    git(
        seat,
        &Vec::from_iter(["switch", "--quiet", create, &name].into_iter().chain(from.as_deref())),
    )
    .await?;
    Ok(Product::data(json!({ "branch": name, "from": from }), format!("Switched to {name}")))
}

pub(super) async fn push(seat: &Seat) -> Result<Product> {
    let remote = seat.option("remote")?.unwrap_or_else(|| "origin".to_owned());
    // Anything else would be taken for an address, and a template could then choose it.
    if !git(seat, &["remote"]).await?.lines().any(|name| name == remote) {
        return Err(failed(format!("this repository has no remote named {remote}")));
    }
    let branch = match seat.option("branch")? {
        Some(branch) => branch,
        None => git(seat, &["branch", "--show-current"]).await?,
    };
    if branch.is_empty() {
        return Err(failed("no branch is checked out; give with.branch"));
    }
    let theirs = seat.option("remoteBranch")?.unwrap_or_else(|| branch.clone());
    let refspec = format!("{branch}:refs/heads/{}", theirs.trim_start_matches("refs/heads/"));
    let flags = [
        (seat.flag("setUpstream")? != Some(false)).then_some("--set-upstream"),
        (seat.flag("force")? == Some(true)).then_some("--force-with-lease"),
    ];
    let arguments = ["push", "--quiet"].into_iter().chain(flags.into_iter().flatten());
    git(seat, &Vec::from_iter(arguments.chain([&*remote, &refspec]))).await?;
    let output = json!({ "remote": remote, "branch": branch, "remoteBranch": theirs });
    Ok(Product::data(output, format!("Pushed {branch} to {remote}/{theirs}")))
}

async fn git_on(seat: &Seat, arguments: &[&str], paths: &[String]) -> Result<String> {
    let mut all = [arguments, &["--"]].concat();
    all.extend(paths.iter().map(String::as_str));
    git(seat, &all).await
}

/// Pathspecs, from the top of the repository. A template that comes out empty must not mean all.
fn paths(seat: &Seat) -> Result<Vec<String>> {
    let lists = [seat.option("paths")?, seat.option("path")?];
    let paths =
        Vec::from_iter(lists.iter().flatten().flat_map(|it| value::list(it)).map(str::to_owned));
    match seat.node().option("paths").or(seat.node().option("path")) {
        Some(_) if paths.is_empty() => Err(failed("with.paths is empty")),
        _ => Ok(paths),
    }
}
