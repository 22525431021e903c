//! The forge clients: one contract on all three, and the traps of each.

#[cfg(unix)]
mod addresses;
mod changing;
mod gitea;
mod github;
mod gitlab;
mod pipelines;
mod plumbing;
mod reading;
mod recordings;
mod schemas;
mod script;
mod submitting;
#[cfg(unix)]
mod tokens;

use std::sync::Arc;

use revdeck::{
    forge::{self, Forge, Position, Remark, Row, RowKind, Submission},
    model::{Pull, Verdict},
};

use crate::{
    config::{load, repo_with_vars},
    support::forge::{Account, TestForge},
};

const SIGNATURE: &str = "<!-- test:";
const FILE: &str = "cart.rs";

// The one hunk of `FILE` is `@@ -7,7 +7,8 @@`: line 10 gives way to two.
const ABOVE: Row = Row { kind: RowKind::Context, old: 9, new: 9 };
const REMOVED: Row = Row { kind: RowKind::Removed, old: 10, new: 10 };
const ADDED: Row = Row { kind: RowKind::Added, old: 11, new: 10 };
const ALSO_ADDED: Row = Row { kind: RowKind::Added, old: 11, new: 11 };
const BELOW: Row = Row { kind: RowKind::Context, old: 11, new: 12 };

/// Asserts that a result is this kind of error, with a message that holds these words.
macro_rules! assert_fails {
    ($result:expr, $kind:ident $(, $words:expr)* $(,)?) => {
        match $result.map(drop) {
            Err(revdeck::forge::ForgeError::$kind(said)) => crate::config::assert_says(said, &[$($words),*]),
            other => panic!("expected {}, got {other:?}", stringify!($kind)),
        }
    };
}
use assert_fails;

async fn client(forge: &TestForge, account: Account) -> Arc<dyn Forge> {
    let [(url, address), (token, value)] = forge.config_vars(account);
    let config = load(&repo_with_vars(&[(url, &address), (token, &value)]));
    forge::connect(&config, &forge.hosted()).await.unwrap()
}

async fn anonymous(forge: &TestForge) -> Arc<dyn Forge> {
    forge::connect(&load(&repo_with_vars(&[])), &forge.hosted()).await.unwrap()
}

/// Opens a pull request from `feature` that changes `FILE`, and reads it as the reviewer.
async fn opened(forge: &TestForge) -> (Arc<dyn Forge>, Pull) {
    forge.push("main", &[(FILE, &lines())]);
    forge.push("feature", &[(FILE, &changed())]);
    let number = forge.open_pull("feature", "Count the cart");
    let reviewer = client(forge, Account::Reviewer).await;
    let pull = reviewer.pull(number).await.unwrap();
    (reviewer, pull)
}

fn lines() -> String {
    (1..=30).map(|number| format!("line {number}\n")).collect()
}

fn changed() -> String {
    lines().replace("line 10\n", "one\ntwo\n")
}

fn signed(text: &str) -> String {
    format!("{text}\n\n{SIGNATURE} -->")
}

fn remark(text: &str, rows: Option<(Row, Row)>) -> Remark {
    Remark {
        position: Position { path: FILE.into(), old_path: FILE.into(), rows },
        body: signed(text),
    }
}

fn on(row: Row, text: &str) -> Remark {
    remark(text, Some((row, row)))
}

fn review(pull: &Pull, verdict: Verdict, summary: &str, comments: Vec<Remark>) -> Submission {
    let body = if summary.is_empty() { String::new() } else { signed(summary) };
    Submission { commit: pull.head.commit.clone(), verdict, body, comments, signature: SIGNATURE }
}

/// The first line of everything that is published, sorted.
fn published(forge: &TestForge, pull: &Pull) -> Vec<String> {
    let comments = forge.comments(pull.number).into_iter();
    let mut texts =
        Vec::from_iter(comments.map(|it| it.body.lines().next().unwrap_or_default().to_owned()));
    texts.sort();
    texts
}
