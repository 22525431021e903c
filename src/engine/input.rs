//! Reads what the user names or pipes in.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use super::Failure;
use crate::config::Env;

const MAX_INPUT_BYTES: u64 = 256 << 20;

/// A whole patch or report: the file at `path`, or standard input for `-`.
pub fn read_input(path: &Path, env: &Env) -> Result<Vec<u8>, Failure> {
    let (name, input): (String, io::Result<Box<dyn Read>>) = if path != Path::new("-") {
        let file = File::open(env.cwd.join(path));
        (path.display().to_string(), file.map(|file| Box::new(file) as _))
    } else if io::stdin().is_terminal() {
        return Err(Failure::new("`-` reads standard input, and nothing is piped into it"));
    } else {
        ("standard input".to_owned(), Ok(Box::new(io::stdin())))
    };
    let mut bytes = Vec::new();
    match input.and_then(|input| input.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) => Err(Failure::new(format!("cannot read {name}: {error}"))),
        Ok(length) if length as u64 > MAX_INPUT_BYTES => {
            Err(Failure::new(format!("{name} is over the limit of {} MiB", MAX_INPUT_BYTES >> 20)))
        }
        Ok(_) => Ok(bytes),
    }
}
