//! Tests of `pull`: a pull request from its forge to a front end, and back.

mod acting;
mod colleagues;
mod commits;
mod naming;
mod reading;
mod reviewing;
mod since;
mod threads;

use revdeck::model::{Placed, PullName, PullPage, PullRequest, Request, Scope};
use serde_json::Value;

use crate::{
    cli::parsed,
    engine::{AFTER, BEFORE, driver::Driver},
    support::{TestRepo, forge::TestForge},
};

const FILE: &str = "src/store.rs";

/// Opens a pull request from the branch `expiry`, with a bug on line 3 of [`FILE`].
fn expiry(forge: &TestForge) -> u64 {
    forge.push("main", &[(FILE, BEFORE)]);
    forge.push("expiry", &[(FILE, AFTER)]);
    forge.open_pull("expiry", "Expire entries")
}

fn open(number: u64) -> Request {
    Request::Open(Scope::Pull(PullName::Number(number)).into())
}

/// A cockpit's engine, once it has read the forge for the first time.
fn cockpit(repo: &TestRepo, number: u64) -> Driver {
    let mut driver = Driver::attended(repo.env());
    driver.ok(open(number));
    let before = driver.page().refreshed;
    driver.ok(Request::LoadReview);
    driver.until(|driver| driver.page().refreshed != before || driver.page().trouble.is_some());
    driver
}

/// The paths that `show-changes` lists.
#[track_caller]
fn changed(repo: &TestRepo, target: &[&str]) -> Vec<String> {
    let shown = parsed(&repo.revdeck(&[&["show-changes", "--json"], target].concat()));
    let files = shown["files"].as_array().unwrap().iter();
    files.map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}

/// What `comments list` gives for the first pull request.
#[track_caller]
fn listed(repo: &TestRepo) -> Vec<Value> {
    serde_json::from_value(parsed(&repo.revdeck(&["comments", "list", "--json", "--pr", "1"])))
        .unwrap()
}

impl Driver {
    fn page(&self) -> &PullPage {
        self.page.as_ref().unwrap()
    }

    fn refresh(&mut self) {
        self.ok(Request::Pull(PullRequest::Refresh));
    }

    /// The thread whose headline starts with `words`.
    #[track_caller]
    fn saying(&self, words: &str) -> &Placed {
        let found = self.threads.iter().find(|it| it.thread.headline().starts_with(words));
        found.unwrap_or_else(|| panic!("no `{words}` in {:#?}", self.threads))
    }
}
