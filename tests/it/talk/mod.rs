//! Conversations, modes, the MCP server and the side pane.

mod asking;
mod cockpit;
pub mod guest;
mod mcp;
mod modes;
#[cfg(unix)]
mod pane;
mod pulls;
mod zed;

use serde_json::{Value, json};

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

const CART: &str = "\
def total(items):
    amount = 0
    for item in items:
        amount += item.price
    return amount
";
const MEAN: &str = "    return total(items) / len(items)";
const CALLER: &str = "from cart import mean\n\nif items:\n    print(mean(items))\n";
const SECRET: &str = concat!("ghp_", "r8Zk2LmQ9vXw4TnB7cYd1HsJ6uEa3FgP0iNo");

/// A change that adds [`MEAN`] as line 8 of `shop/cart.py`. `report.py` is unchanged.
fn mean_change() -> TestRepo {
    let repo = TestRepo::with(&[("shop/cart.py", CART), ("report.py", CALLER)]);
    repo.write("shop/cart.py", with_mean());
    repo
}

fn with_mean() -> String {
    format!("{CART}\ndef mean(items):\n{MEAN}\n")
}

fn empty_cart_finding() -> Value {
    json!({
        "path": "shop/cart.py", "line": 8, "quote": MEAN, "severity": "high", "category": "quality",
        "title": "An empty cart divides by zero", "problem": "`len(items)` can be 0.",
        "solution": "Return 0 for an empty cart.",
        "suggestion": "    return total(items) / max(len(items), 1)",
    })
}

fn served(answers: impl IntoIterator<Item = Answer>) -> (TestRepo, ModelServer) {
    let (mut repo, server) = (mean_change(), ModelServer::scripted(answers));
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: { verify: false }\n");
    (repo, server)
}

/// As [`served`], after a review that raised [`empty_cart_finding`]. Also gives the finding's id.
fn reviewed(answers: impl IntoIterator<Item = Answer>) -> (TestRepo, ModelServer, String) {
    let review = Answer::new().call("report_finding", empty_cart_finding()).finish();
    let (repo, server) = served([review].into_iter().chain(answers));
    repo.revdeck_ok(&["review"]);
    let id = threads(&repo)[0]["id"].as_str().unwrap().to_owned();
    (repo, server, id)
}

fn says(text: &str) -> Answer {
    Answer::new().text(text)
}

fn edits(path: &str, old: &str, new: &str) -> Answer {
    Answer::new().call("edit", json!({ "path": path, "old_string": old, "new_string": new }))
}

fn threads(repo: &TestRepo) -> Vec<Value> {
    serde_json::from_str(&repo.revdeck_ok(&["comments", "list", "--json"])).unwrap()
}

/// Runs the binary, which must exit with `code`, and returns its standard error.
#[track_caller]
fn fails(repo: &TestRepo, code: i32, args: &[&str]) -> String {
    let output = repo.revdeck(args);
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{said}");
    said
}

#[track_caller]
fn has(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
fn lacks(text: &str, unwanted: &[&str]) {
    for part in unwanted {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}
