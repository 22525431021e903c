//! What must hold for any input to our parsers. `cargo test` checks it on the seeds.

mod answers;
mod files;
mod markers;
mod patches;
mod plans;
mod streams;
mod targets;
mod templates;

use std::{io, sync::Arc};

use revdeck::config::{Config, ConfigError, Env, FileSource, Project};

pub const ALL: [Target; 8] = [
    Target { name: "answers", check: answers::check, seeds: answers::SEEDS },
    Target { name: "files", check: files::check, seeds: files::SEEDS },
    Target { name: "markers", check: markers::check, seeds: markers::SEEDS },
    Target { name: "patches", check: patches::check, seeds: patches::SEEDS },
    Target { name: "plans", check: plans::check, seeds: plans::SEEDS },
    Target { name: "streams", check: streams::check, seeds: streams::SEEDS },
    Target { name: "targets", check: targets::check, seeds: targets::SEEDS },
    Target { name: "templates", check: templates::check, seeds: templates::SEEDS },
];

pub struct Target {
    pub name: &'static str,
    /// Panics if something does not hold.
    pub check: fn(&[u8]),
    pub seeds: &'static [&'static str],
}

/// A project that has one file.
struct OneFile(&'static str, Vec<u8>);

impl FileSource for OneFile {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok((path == self.0).then(|| self.1.clone()))
    }

    fn list(&self, dir: &str) -> Vec<String> {
        Vec::from_iter(self.0.starts_with(dir).then(|| self.0.to_owned()))
    }
}

/// With no files, programs or keys.
fn env() -> Env {
    let nowhere = std::env::temp_dir().join("revdeck-no-such-folder");
    let names = ["HOME", "PATH", "REVDECK_CONFIG_DIR", "REVDECK_DATA_DIR"];
    Env::new(nowhere.clone(), names.map(|name| (name.into(), nowhere.display().to_string())))
}

fn config(path: &'static str, text: &str) -> Result<Config, ConfigError> {
    let (env, files) = (env(), Arc::new(OneFile(path, text.into())));
    Config::load(&env, Project { root: env.cwd.clone(), files, trusted: true })
}

/// The parts of an input between its NUL bytes.
fn fields<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = input.splitn(N, |byte| *byte == 0);
    std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned())
}
