//! Nodes that read a change.

use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{
    Product, Result, Seat, failed,
    git::git,
    posting::{about, named_pull},
};
use crate::{
    agent::map_in_parallel,
    git::unified,
    model::{Diff, FileChange, Scope, secrets::is_key_file},
    pull::Open,
    report::counted,
    workflow::definition::FORGE_SOURCES,
};

pub(super) async fn source(seat: &Seat) -> Result<Product> {
    let staged = seat.flag("staged")? == Some(true);
    let scope = match seat.option("type")?.map(|kind| kind.to_lowercase()).as_deref() {
        Some(kind) if FORGE_SOURCES.contains(&kind) => return pull(seat).await,
        Some("git-range") => range(seat).await?,
        _ if staged => Scope::Staged,
        Some("auto") => Scope::Auto,
        _ => Scope::Unstaged,
    };
    let diff = seat.open(seat.index, &scope.into())?;
    let context = match &diff.target.scope {
        Scope::Between { old, new } => {
            let commits =
                block_in_place(|| seat.stage.setting.repo.commits(&diff)).map_err(failed)?;
            let commits = commits.iter().map(|it| {
                let subject = it.message.lines().next();
                json!({ "sha": it.id, "author": it.author, "date": it.time, "subject": subject })
            });
            json!({ "fromRef": old, "toRef": new, "commits": Value::from_iter(commits) })
        }
        _ => json!({}),
    };
    Ok(product(&diff, context, staged))
}

async fn pull(seat: &Seat) -> Result<Product> {
    let Open { pull, diff, .. } = seat.open_pull(named_pull(seat)?).await?;
    let context = json!({
        "url": pull.url,
        "title": pull.title,
        "description": pull.description,
        "author": pull.author,
        "sourceBranch": pull.head.branch,
        "targetBranch": pull.base.branch,
        "headSha": pull.head.commit,
        "mergeBaseSha": pull.merge_base,
    });
    Ok(product(diff, about(pull, context), false))
}

fn product(diff: &Diff, context: Value, staged: bool) -> Product {
    let names = || diff.files.iter().map(|file| file.path.to_text());
    let patches =
        names().zip(patches(diff)).map(|(name, patch)| json!({ "filename": name, "patch": patch }));
    let output = json!({
        "name": diff.label,
        "files": Value::from_iter(names()),
        "filesWithDiffs": Value::from_iter(patches),
        "context": context,
        "staged": staged,
    });
    let response = format!("{}: {}", diff.label, counted(diff.files.len(), "file"));
    Product { target: Some(diff.target.clone()), ..Product::data(output, response) }
}

pub(super) fn diff(seat: &Seat) -> Result<Product> {
    let scope = if seat.flag("staged")? == Some(true) { Scope::Staged } else { Scope::Unstaged };
    let diff = seat.open(seat.index, &scope.into())?;
    let headline = Some(counted(diff.files.len(), "file"));
    Ok(Product { headline, ..Product::text(patches(&diff).concat()) })
}

/// An artifact may be put before a model, so that of a key file is empty.
fn patches(diff: &Diff) -> Vec<String> {
    let patch = |file: &FileChange| match file.old_path.iter().chain([&file.path]).any(is_key_file)
    {
        true => String::new(),
        false => String::from_utf8_lossy(&unified(file, &diff.load(file))).into_owned(),
    };
    block_in_place(|| map_in_parallel(&diff.files, patch))
}

/// An end that is left out is the tag of this release, or that of the stable release before it.
async fn range(seat: &Seat) -> Result<Scope> {
    let env = &seat.stage.setting.config.env;
    let is_tag =
        |name: &&str| seat.stage.setting.repo.resolve(&format!("refs/tags/{name}")).is_ok();
    let pushed = env.var("GITHUB_REF_NAME").or(env.var("CI_COMMIT_TAG")).filter(is_tag);
    let new = match seat.option("to")?.or(pushed.map(str::to_owned)) {
        Some(name) => name,
        None => {
            let tags = git(seat, &["tag", "--points-at", "HEAD"]).await?;
            let tag = tags.lines().max_by_key(|tag| stable_version(tag));
            tag.ok_or_else(|| failed("HEAD has no tag; give `to`, as in --input to=HEAD"))?
                .to_owned()
        }
    };
    let old = match seat.option("from")? {
        Some(name) => name,
        None => {
            let tags = git(seat, &["tag", "--merged", &new, "--no-contains", &new]).await?;
            let stable = tags.lines().filter_map(|tag| Some((stable_version(tag)?, tag)));
            let none = || failed(format!("no tag like v1.2.3 comes before {new}; give `from`"));
            stable.max().ok_or_else(none)?.1.to_owned()
        }
    };
    Ok(Scope::Between { old, new })
}

/// The numbers of `v1.2.3`; none for `v1.2.3-rc.1`.
fn stable_version(tag: &str) -> Option<Vec<u64>> {
    let numbers = tag.strip_prefix('v').unwrap_or(tag).split('.').map(|part| part.parse().ok());
    numbers.collect::<Option<Vec<_>>>().filter(|numbers| numbers.len() > 1)
}
