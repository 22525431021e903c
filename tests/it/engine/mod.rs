//! Tests of `engine`, and the small change that those of `cli` and `store` share.

pub mod driver;
mod edits;
mod following;
mod requests;
mod reviews;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

pub const BEFORE: &str = "\
fn get(&mut self) {
    let key = entry.key();
    self.entries.get(&key)
}
";
pub const AFTER: &str = "\
fn get(&mut self) {
    let key = entry.key();
    if entry.expires_at > now {
        self.entries.remove(&key);
    }
    self.entries.get(&key)
}
";
pub const SUGGESTION: &str = "Inverted\n```suggestion\n    if entry.expires_at <= now {\n```";

/// A repository with an uncommitted bug on line 3 of `src/store.rs`.
pub fn changed_repo() -> TestRepo {
    let repo = TestRepo::with(&[("src/store.rs", BEFORE)]);
    repo.write("src/store.rs", AFTER);
    repo
}

/// The arguments of `report_finding` for that bug.
pub fn finding() -> Value {
    json!({
        "path": "src/store.rs", "line": 3, "quote": "    if entry.expires_at > now {",
        "severity": "HIGH", "category": "QUALITY", "title": "Live entries are evicted",
        "problem": "The test is inverted, so only stale entries are served.",
        "solution": "Evict when the time has passed.",
        "suggestion": "    if entry.expires_at <= now {",
    })
}

pub fn reporting(finding: Value) -> Answer {
    Answer::new().call("report_finding", finding)
}

/// Gives `repo` a model whose reviewer always gives `answer`, and whose verifier is refused.
pub fn with_model(
    repo: &mut TestRepo,
    answer: impl Fn() -> Answer + Send + 'static,
) -> ModelServer {
    let server =
        ModelServer::with(move |request| match request.tools().contains(&"report_finding") {
            true => answer(),
            false => Answer::error(400, "no verifier here"),
        });
    server.connect(repo);
    server
}

/// The one database in `repo`'s data folder.
pub fn database(repo: &TestRepo) -> PathBuf {
    let mut projects = repo.env().data_dir().unwrap().join("projects").read_dir().unwrap();
    projects.next().unwrap().unwrap().path().join("revdeck.db")
}
