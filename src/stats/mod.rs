//! Measures the reviewer: figures from this machine and from forges, for a person or a team.

mod collect;
pub mod digest;
mod mirror;
mod reading;
mod tls;

pub use collect::{Collected, Collector, Depth};
pub use mirror::Mirror;

use crate::{
    config::{Env, is_secret_variable},
    forge::ForgeError,
    model::{
        secrets::Masker,
        stats::{Figures, Selection},
        visible_line,
    },
    publish::redacted,
    store::{Scorebook, StoreError},
};

pub type Result<T, E = StatsError> = std::result::Result<T, E>;

/// Each message names the cause and the cure, and never a password or a webhook's address.
#[derive(Debug, thiserror::Error)]
pub enum StatsError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error("{0}")]
    Refused(String),
}

/// The scorebook, up to date with every project's store. `warn` hears of those that it cannot read.
pub fn scorebook(env: &Env, warn: impl Fn(String)) -> Result<Scorebook> {
    let mut book = Scorebook::open(&env.data_dir().ok_or(StoreError::NoHome)?)?;
    let keys = env.vars().filter(|(name, _)| is_secret_variable(name));
    let masker = Masker::new(keys.map(|(_, value)| value.to_owned()));
    // Not a name that an account on a forge could have.
    book.catch_up("(you)", &|text| redacted(text, &masker))?.into_iter().for_each(warn);
    Ok(book)
}

pub fn figures(book: &Scorebook, selection: &Selection) -> Result<Figures> {
    let project = selection.project.as_deref().map(|typed| project(book, typed)).transpose()?;
    Ok(book.figures(&Selection { project, ..selection.clone() })?)
}

/// The one project whose name is `typed`, or ends in it.
fn project(book: &Scorebook, typed: &str) -> Result<String> {
    let all = book.projects()?;
    let name = typed.trim().trim_end_matches('/').trim_end_matches(".git");
    let name = name.rsplit("://").next().unwrap_or(name).to_lowercase();
    let ending = format!("/{name}");
    let meant = match all.iter().find(|it| *it == typed || it.to_lowercase() == name) {
        Some(same) => vec![same.clone()],
        None => all.iter().filter(|it| it.to_lowercase().ends_with(&ending)).cloned().collect(),
    };
    let name = visible_line(&name);
    Err(StatsError::Refused(match &meant[..] {
        [only] => return Ok(only.clone()),
        [] if all.is_empty() => format!("no project is called {name}; nothing is recorded yet"),
        [] => format!("no project is called {name}; use one of {}", all.join(", ")),
        several => format!("{name} could be {}; type more of it", several.join(" or ")),
    }))
}
