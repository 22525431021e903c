//! The two faces of a forge: its server, and what people do and see in a browser.

use revdeck::model::{CheckState, Verdict};

use super::{Account, At, Quirk, Seen, SeenPull};
use crate::support::http::{Request, Response};

pub trait Server: Send + Sync {
    fn answer(&self, request: &Request) -> Response;
}

/// None of this passes the front, so it is neither logged nor cut.
pub trait Site: Send + Sync {
    fn token(&self, account: Account) -> String;

    /// Takes note that `branch` has moved, and returns once its pull requests show that.
    fn pushed(&self, branch: &str);

    /// Brings the bare repository up to date with what clients have pushed and merged.
    fn catch_up(&self) {}

    /// The commit that a branch is at, whoever moved it.
    fn tip(&self, branch: &str) -> String;

    fn enable(&self, quirk: Quirk);

    /// A pull request into `main`. Returns its number.
    fn open_pull(&self, branch: &str, title: &str) -> u64;

    fn edit_pull(&self, number: u64, title: &str, description: &str);

    fn close(&self, number: u64);

    fn request_review(&self, number: u64, from: Account);

    fn label(&self, number: u64, name: &str);

    fn unlabel(&self, number: u64, name: &str);

    /// On GitHub a name with a slash is a commit status, and any other a check run.
    fn set_check(&self, commit: &str, name: &str, state: CheckState);

    /// Starts a thread and returns the id of its comment.
    fn say(&self, who: Account, number: u64, at: At, body: &str) -> u64;

    fn reply(&self, who: Account, number: u64, comment: u64, body: &str) -> u64;

    fn edit_comment(&self, number: u64, comment: u64, body: &str);

    fn delete_comment(&self, number: u64, comment: u64);

    fn resolve(&self, who: Account, number: u64, comment: u64, is_resolved: bool);

    /// `emoji` is GitHub's name where it has one: `+1`, `heart`, `three`.
    fn react(&self, who: Account, number: u64, comment: u64, emoji: &str);

    /// Submits a review of the current head.
    fn review(&self, who: Account, number: u64, verdict: Verdict, body: &str);

    /// Leaves a comment unpublished: a pending review, or a draft note on GitLab.
    fn start_pending_review(&self, who: Account, number: u64, at: At, body: &str);

    fn pull(&self, number: u64) -> SeenPull;

    /// Every published comment and every review that has a body, oldest first.
    fn comments(&self, number: u64) -> Vec<Seen>;

    /// The bodies of the comments that `who` has not published.
    fn pending(&self, who: Account, number: u64) -> Vec<String>;

    /// Who approved or asked for changes, oldest first.
    fn verdicts(&self, number: u64) -> Vec<(String, Verdict)>;

    /// The lines that GitLab has taken for commands.
    fn quick_actions(&self) -> Vec<String>;
}
