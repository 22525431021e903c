//! A headless review against a stand-in model that answers at once, so the time is revdeck's own.

use std::{path::Path, process::Command};

use crate::{
    cost::Cost,
    support::model_server::{Answer, ModelServer},
};

const RUNS: usize = 5;

pub fn report(repository: &Path) {
    let server = ModelServer::with(|_| Answer::new().finish());
    let once = |_| {
        let home = tempfile::tempdir().unwrap();
        let prepare = |program: &str| {
            let mut command = Command::new(program);
            command.current_dir(repository).env_clear().env("HOME", home.path());
            command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
            command
                .env("AGENT_MODEL", "stand-in/model")
                .env("AGENT_PROVIDER_BASE_URL", &server.url);
            command
        };
        Cost::of_command(prepare, &["review", "--format", "json"])
    };
    let Cost { milliseconds, cpu_milliseconds, megabytes } =
        Cost::median(&Vec::from_iter((0..RUNS).map(once)));
    println!(
        "`review`: {milliseconds:.0} ms, {cpu_milliseconds:.0} ms of CPU, {megabytes:.0} MB, {} requests",
        server.requests().len() / RUNS
    );
}
