//! Reads what the user names or pipes in.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use super::Failure;
use crate::config::{Env, read_bulk};

/// A whole patch or report: the file at `path`, or standard input for `-`.
pub fn read_input(path: &Path, env: &Env) -> Result<Vec<u8>, Failure> {
    let (name, file) = if path != Path::new("-") {
        (path.display().to_string(), Some(env.cwd.join(path)))
    } else if io::stdin().is_terminal() {
        return Err(Failure::new("`-` reads standard input, and nothing is piped into it"));
    } else {
        ("standard input".to_owned(), None)
    };
    read_bulk(file.as_deref()).map_err(|error| Failure::new(format!("cannot read {name}: {error}")))
}
