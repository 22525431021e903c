//! Which repository on which forge a remote or a pasted address means.

use super::{ForgeError, Result};
use crate::{
    config::Config,
    model::{Hosted, PullName},
};

/// The repository of the first remote that is on a forge.
pub fn repository(_config: &Config, _remote_urls: &[String]) -> Result<Hosted> {
    Err(ForgeError::NotFound("no remote is on a known forge".into()))
}

/// The repository that holds a pull request, and its number if that is known without asking.
pub fn locate(
    config: &Config,
    remote_urls: &[String],
    _name: &PullName,
) -> Result<(Hosted, Option<u64>)> {
    Ok((repository(config, remote_urls)?, None))
}
