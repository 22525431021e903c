//! Tells whether the checkout holds someone else's work.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashSet},
    process::Stdio,
};

use bstr::ByteSlice;

use crate::{config::Env, process};

const TRUNKS: [&str; 5] = ["HEAD", "main", "master", "trunk", "develop"];
/// How the reflog begins an entry for a commit that was made in this clone.
const MAKING: [&str; 6] = ["commit", "cherry-pick", "revert", "rebase", "merge", "pull"];
/// Such an entry may instead name a commit that was only moved to, or fetched.
const MOVING: [&str; 7] =
    ["fast-forward", "(start)", "(finish)", "(abort)", "storing ", "forced-update", "updating tag"];

/// The id, the author, and the mark that a rebase, a cherry-pick or an amendment carries over.
const COMMIT: &str = "--format=%H%x00%ae%x00%an%x00%at %s";

pub struct Foreign {
    pub head: String,
    pub authors: Vec<String>,
}

/// The authors of the commits that HEAD has beyond the trunk, unless the user made them all.
/// Anyone can put the user's name on a commit, so one beyond a trunk must also be in the reflog,
/// and not be a copy of one that is not.
pub fn foreign(env: &Env) -> Option<Foreign> {
    let git = |args: &[&str]| {
        let output = process::command("git", env).args(args).stdin(Stdio::null()).output().ok()?;
        output.status.success().then(|| output.stdout.to_str_lossy().trim().to_owned())
    };
    let unknown = |head: &str| Foreign { head: head.to_owned(), authors: vec!["unknown".into()] };
    let Some(branches) = git(&["for-each-ref", "--format=%(HEAD)%(refname)"]) else {
        return Some(unknown("HEAD"));
    };
    let head = git(&["rev-parse", "--verify", "--quiet", "HEAD"])?;
    let trunks_under = |folder: &str| -> Vec<&str> {
        let is_trunk =
            |name: &&str| name.strip_prefix(folder).is_some_and(|it| TRUNKS.contains(&it));
        branches.lines().map(str::trim).filter(is_trunk).collect()
    };
    // The current branch starts with `*`, so it is never its own trunk.
    let mut trunks = trunks_under("refs/remotes/origin/");
    if trunks.is_empty() {
        trunks = trunks_under("refs/heads/");
    }
    let log = ["log", "--no-show-signature"];
    let range = [&log[..], &[COMMIT, &head, "--not"], &trunks, &["--"]];
    let Some(commits) = git(&range.concat()) else { return Some(unknown(&head)) };
    let reflog = git(&[&log[..], &["-g", "--all", "--format=%H %gs"]].concat()).unwrap_or_default();
    let made_here: HashSet<&str> = reflog.lines().filter_map(made_commit).collect();
    let user = git(&["var", "GIT_AUTHOR_IDENT"]).unwrap_or_default().to_lowercase();
    let fetched: LazyCell<HashSet<(String, String)>, _> = LazyCell::new(|| {
        let known = [&log[..], &[COMMIT, "--all", "--reflog", "--not"], &trunks, &["--"]];
        let known = git(&known.concat()).unwrap_or_default();
        let from_elsewhere = known.lines().map(fields).filter(|[id, ..]| !made_here.contains(id));
        from_elsewhere.map(|[_, email, _, mark]| (email.to_owned(), mark.to_owned())).collect()
    });
    let others = commits.lines().map(fields).filter_map(|[id, email, name, mark]| {
        let is_copy = || fetched.contains(&(email.to_owned(), mark.to_owned()));
        let is_own = user.contains(&format!("<{}>", email.to_lowercase()))
            && (trunks.is_empty() || (made_here.contains(id) && !is_copy()));
        (!is_own).then(|| format!("{name} <{email}>"))
    });
    let authors = Vec::from_iter(BTreeSet::from_iter(others));
    (!authors.is_empty()).then_some(Foreign { head, authors })
}

/// One line in the form of [`COMMIT`].
fn fields(line: &str) -> [&str; 4] {
    let mut fields = line.trim_end().splitn(4, '\0');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn made_commit(entry: &str) -> Option<&str> {
    let (id, what) = entry.split_once(' ')?;
    let what = what.to_lowercase();
    let is_move = !what.starts_with("commit") && MOVING.iter().any(|word| what.contains(word));
    (MAKING.iter().any(|verb| what.starts_with(verb)) && !is_move).then_some(id)
}
