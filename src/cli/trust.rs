//! `revdeck trust`.

use std::{process::ExitCode, sync::Arc};

use super::{Failure, output};
use crate::{
    command::{self, trust::Args},
    config::{Config, Env, Project, revoke_trust},
    engine::{load_config, load_pull_config},
    git::Repo,
    model::Scope,
    workflow::{Shelf, gates},
};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let of_pull = args.pr.map(|name| base_config(&env, name)).transpose()?;
    let said = match (args.revoke, of_pull) {
        (true, config) => revoke(&env, config)?,
        (false, Some(config)) => approve(&env, config, args.show)?,
        (false, None) => approve(&env, load_config(&env)?, args.show)?,
    };
    output::write(&env, None, said)?;
    Ok(ExitCode::SUCCESS)
}

fn base_config(env: &Env, name: String) -> Result<Config, Failure> {
    match command::target(&[format!("--pr={name}")], env).map_err(Failure::new)?.scope {
        Scope::Pull(name) => load_pull_config(env, &name),
        _ => load_config(env),
    }
}

/// Reads no settings on disk, so that a broken file cannot keep its approval.
fn revoke(env: &Env, of_pull: Option<Config>) -> Result<String, Failure> {
    let root = Repo::discover(env).map_or_else(|_| env.cwd.clone(), |repo| repo.root().to_owned());
    let root = of_pull.map_or(root, |config| config.project.root);
    Ok(match revoke_trust(env, &root)? {
        true => "Withdrew every approval for this checkout.\n".to_owned(),
        false => "Nothing in this checkout was approved.\n".to_owned(),
    })
}

fn approve(env: &Env, mut config: Config, only_show: bool) -> Result<String, Failure> {
    // Approves the very content that is listed: the files are read once.
    let mut claims = config.claims.clone();
    // The settings decide which agents can edit and which gates there are, so the rest is listed
    // as it will be once they are approved.
    let approved = Project { trusted: true, ..config.project.clone() };
    config.settings = Config::load(env, approved)?.settings;
    let config = Arc::new(config);
    claims.extend(Shelf::new(config.clone()).claims());
    claims.extend(Repo::discover(env).iter().flat_map(|repo| gates::claims(&config, repo)));
    let mut said = String::new();
    for claim in &claims {
        let state = match (claim.approved, only_show) {
            (true, _) => "already approved",
            (false, true) => "not approved",
            (false, false) => claim.approve().map(|()| "approved")?,
        };
        said += &format!("{} ({state})\n", claim.file);
        said.extend(claim.shown.iter().map(|line| format!("  {line}\n")));
    }
    said += match (claims.iter().all(|claim| claim.approved), only_show) {
        _ if claims.is_empty() => "Nothing in this project needs approval.\n",
        (false, true) => "Run `revdeck trust` to approve this.\n",
        _ => {
            "A change to any of this needs a new approval. `revdeck trust --revoke` withdraws it.\n"
        }
    };
    Ok(said)
}
