//! The time from a finding's last byte leaving the model server to its title being on screen.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
    pty::Pty,
};

pub fn latency() -> f64 {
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
    let mut pty = Pty::spawn(&repo.command(env!("CARGO_BIN_EXE_revdeck")), 160, 50);
    pty.awaits("? help").send("r");
    server.wait_for_holds(1);
    while pty.read(Duration::from_millis(100)) {}
    let sent = Instant::now();
    server.release();
    pty.awaits("Division by zero").last_arrival.duration_since(sent).as_secs_f64() * 1000.0
}
