//! Ratings, statistics, the collector, its mirror and the dashboards.

mod cockpit;
mod collecting;
mod dashboards;
mod digest;
mod local;
#[cfg(unix)]
mod mirror;
#[cfg(unix)]
mod postgres;
mod season;

use serde_json::Value;

use crate::{
    bot::fixture::{Pipeline, fault},
    support::{
        TestRepo,
        forge::{Account, TestForge},
    },
};

fn stats(repo: &TestRepo, options: &[&str]) -> Value {
    serde_json::from_str(&repo.revdeck_ok(&[&["stats", "--json"], options].concat())).unwrap()
}

/// The values of `row` under `keys`, with spaces between them.
fn cells(row: &Value, keys: &str) -> String {
    let cell = |key: &str| match row.get(key).unwrap_or_else(|| panic!("{row} has no {key}")) {
        Value::String(text) => text.clone(),
        Value::Number(number) => ((number.as_f64().unwrap() * 1000.0).round() / 1000.0).to_string(),
        other => other.to_string(),
    };
    Vec::from_iter(keys.split(' ').map(cell)).join(" ")
}

fn table(rows: &Value, keys: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| cells(row, keys)).collect()
}

fn totals(repo: &TestRepo, keys: &str) -> String {
    cells(&stats(repo, &[])["totals"], keys)
}

/// A pull request on which the bot has posted two findings, about a price and a refund.
fn reviewed(forge: TestForge) -> Pipeline {
    let cart = fault("total = sum(prices[1:])", "critical", "Skips the first price");
    let pay = fault("amount = refund(order)", "high", "Refund can be negative");
    let ci = Pipeline::new(forge, &[("cart.py", &cart), ("pay.py", &pay)]);
    ci.review();
    ci
}

/// A machine with no clone, whose token is not the bot's.
fn collector(forge: &TestForge) -> TestRepo {
    let machine = forge.outside(Account::Author);
    let (project, bot) = (forge.hosted(), forge.login(Account::Bot));
    let settings = format!("botAccounts: ['{bot}']\nstats: {{projects: ['{project}']}}");
    machine.write_user_file("config.yaml", settings);
    machine
}
