//! The time from a finding's last byte leaving the model server to its title being on screen.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{
    generated,
    guest::Guest,
    median,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
        pty::Pty,
    },
};

pub fn latencies() {
    let streamed = median((0..9).map(|_| latency()));
    println!("\nA finding is drawn {streamed:.1} ms after its last byte is sent.");
    for files in [10, 1000] {
        let repo = TestRepo::new();
        generated::change(&repo, files, files);
        let latency = median(from_outside(&repo).into_iter());
        println!("One reported over MCP is drawn after {latency:.1} ms, in {files} files.");
    }
}

fn latency() -> f64 {
    let mut repo = TestRepo::with(&[("a.rs", "")]);
    repo.write("a.rs", "fn half(n: u32) -> u32 { n / 0 }\n");
    let finding = json!({
        "path": "a.rs", "line": 1, "quote": "n / 0", "severity": "high", "category": "quality",
        "title": "Division by zero", "problem": "It always panics.", "solution": "Divide by two.",
    });
    let server = ModelServer::scripted([Answer::new()
        .text("Reading.")
        .hold()
        .call("report_finding", finding)
        .finish()]);
    server.connect(&mut repo);
    let mut pty = Pty::spawn(&repo.command(&TestRepo::binary()), 160, 50);
    pty.awaits("? help").send("r");
    server.wait_for_holds(1);
    while pty.read(Duration::from_millis(100)) {}
    let sent = Instant::now();
    server.release();
    pty.awaits("Division by zero").last_arrival.duration_since(sent).as_secs_f64() * 1000.0
}

/// From the call of `report_finding` on a generated change, for each of nine findings.
fn from_outside(repo: &TestRepo) -> Vec<f64> {
    let mut pty = Pty::spawn(&repo.command(&TestRepo::binary()), 160, 50);
    pty.awaits("? help");
    let mut guest = Guest::start(repo, &[]);
    guest.call("list_changes", json!({}));
    let report = |file: usize| {
        let finding = json!({
            "path": generated::path(file), "line": 3, "severity": "high",
            "quote": "let bounded_total = total.min(settings.limit());",
            "title": "The settings are not in scope",
        });
        while pty.read(Duration::from_millis(100)) {}
        let sent = Instant::now();
        guest.call("report_finding", finding);
        let drawn = pty.awaits(&format!("Findings {}", file + 1)).last_arrival;
        drawn.duration_since(sent).as_secs_f64() * 1000.0
    };
    (0..9).map(report).collect()
}
