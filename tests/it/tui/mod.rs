//! The cockpit: keys in, screens out.

mod comments;
mod customising;
pub mod deck;
mod docs;
mod findings;
mod fixes;
mod live;
#[cfg(unix)]
mod picture;
mod pulls;
mod reading;
#[cfg(unix)]
mod terminal;
mod text;
mod workflows;

use serde_json::{Value, json};

use crate::support::TestRepo;

const STORE: &str = "\
impl Store {
    fn get(&mut self, key: &str) -> Option<&Entry> {
        let now = clock();
        self.entries.get(key)
    }
}
";
const INVERTED: &str = "        if self.expiry(key) > now { self.evict(key); }";

/// A change that adds [`INVERTED`] as line 4 of `cache/store.rs`, and a migration.
fn expiry_change() -> TestRepo {
    let repo = TestRepo::with(&[("cache/store.rs", STORE)]);
    repo.write("cache/store.rs", STORE.replace("clock();\n", &format!("clock();\n{INVERTED}\n")));
    repo.write("schema.sql", "ALTER TABLE sessions ADD expiry TIMESTAMP NOT NULL;\n");
    repo
}

fn eviction_finding() -> Value {
    json!({
        "path": "cache/store.rs", "line": 4, "quote": INVERTED.trim(), "severity": "high",
        "category": "quality", "title": "Live entries are evicted",
        "problem": "The test is **inverted**.", "solution": "Compare the other way.",
        "suggestion": "if self.expiry(key) <= now { self.evict(key); }",
    })
}

fn migration_finding(severity: &str) -> Value {
    json!({
        "path": "schema.sql", "line": 1, "quote": "ALTER TABLE sessions ADD expiry TIMESTAMP NOT NULL;",
        "severity": severity, "category": "quality", "title": "Column has no default",
        "problem": "Existing rows make it fail.", "solution": "Give it a default.",
    })
}

/// `line 1` to `line COUNT`, with `changed N` in place of the lines in `changed`.
fn numbered(count: u32, changed: &[u32]) -> String {
    (1..=count)
        .map(|n| format!("{} {n}\n", if changed.contains(&n) { "changed" } else { "line" }))
        .collect()
}

fn comments(repo: &TestRepo) -> Vec<Value> {
    serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json"])).unwrap()
}
