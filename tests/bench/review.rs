//! A headless review against a stand-in model that answers at once, so the time is revdeck's own.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use crate::{
    median,
    support::model_server::{Answer, ModelServer},
};

pub fn report(repository: &Path) {
    let runs: Vec<[f64; 4]> = (0..5).map(|_| measure(repository)).collect();
    let [wall, cpu, peak, requests] =
        [0, 1, 2, 3].map(|figure| median(runs.iter().map(|run| run[figure])));
    println!("`review`: {wall:.0} ms, {cpu:.0} ms of CPU, {peak:.0} MB, {requests} requests");
}

fn measure(repository: &Path) -> [f64; 4] {
    let (home, server) =
        (tempfile::tempdir().unwrap(), ModelServer::with(|_| Answer::new().finish()));
    // A child's peak memory starts from its parent's, and this process is large by now.
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f", "%U %S %M", env!("CARGO_BIN_EXE_revdeck"), "review", "--format", "json"]);
    command.current_dir(repository).stdout(Stdio::null()).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("HOME", home.path());
    command.env("AGENT_MODEL", "stand-in/model").env("AGENT_PROVIDER_BASE_URL", &server.url);
    let start = Instant::now();
    let Ok(output) = command.output() else { return [f64::NAN; 4] };
    let wall = start.elapsed().as_secs_f64() * 1000.0;
    let printed = String::from_utf8_lossy(&output.stderr);
    let figures: Vec<f64> =
        printed.lines().last().unwrap_or_default().split(' ').flat_map(str::parse).collect();
    match figures[..] {
        [user, system, kilobytes] if output.status.success() => {
            [wall, (user + system) * 1000.0, kilobytes / 1024.0, server.requests().len() as f64]
        }
        _ => [f64::NAN; 4],
    }
}
