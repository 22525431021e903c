//! Tells whether the checkout holds someone else's work.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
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
/// These replace the commit of the entry before, and need keep nothing that marks it.
const AMENDING: [&str; 4] = ["(amend)", "(reword)", "(squash)", "(fixup)"];

const LOG: [&str; 2] = ["log", "--no-show-signature"];

pub struct Foreign {
    pub head: String,
    pub authors: Vec<String>,
}

/// One line of the reflog.
struct Entry<'a> {
    /// `HEAD@{3}`
    selector: &'a str,
    commit: &'a str,
    parents: &'a str,
    /// The author, date and subject, which a rebase or a cherry-pick carries over.
    mark: &'a str,
    what: String,
}

/// The authors of the commits that HEAD has beyond the trunk, unless the user made them all.
pub fn foreign(env: &Env) -> Option<Foreign> {
    let Some(branches) = git(env, &[&["for-each-ref", "--format=%(HEAD)%(refname) %(upstream)"]])
    else {
        return Some(Foreign::unknown("HEAD".to_owned()));
    };
    let head = git(env, &[&["rev-parse", "--verify", "--quiet", "HEAD"]])?;
    match other_authors(env, &head, &trunks(&branches)) {
        Some(authors) => (!authors.is_empty()).then_some(Foreign { head, authors }),
        None => Some(Foreign::unknown(head)),
    }
}

impl Foreign {
    fn unknown(head: String) -> Self {
        Self { head, authors: vec!["unknown".to_owned()] }
    }
}

/// Those of `origin`, else those that local trunks follow. Anything may have been pulled into a
/// local one.
fn trunks(branches: &str) -> Vec<&str> {
    let is_trunk =
        |name: &str, folder| name.strip_prefix(folder).is_some_and(|it| TRUNKS.contains(&it));
    let (mut of_origin, mut followed) = (Vec::new(), Vec::new());
    for mut names in branches.lines().map(str::split_whitespace) {
        // The current branch starts with `*`, so it never vouches for itself.
        let name = names.next().unwrap_or_default();
        of_origin.extend(is_trunk(name, "refs/remotes/origin/").then_some(name));
        let is_remote = |upstream: &&str| upstream.starts_with("refs/remotes/");
        followed.extend(names.find(is_remote).filter(|_| is_trunk(name, "refs/heads/")));
    }
    if of_origin.is_empty() { followed } else { of_origin }
}

fn other_authors(env: &Env, head: &str, trunks: &[&str]) -> Option<Vec<String>> {
    let log = git(env, &[&LOG, &["--format=%H%x00%ae%x00%an", head, "--not"], trunks, &["--"]])?;
    let commits = Vec::from_iter(log.lines().map(fields::<3>));
    let user = git(env, &[&["var", "GIT_AUTHOR_IDENT"]]).unwrap_or_default().to_lowercase();
    let is_users = |email: &str| user.contains(&format!("<{}>", email.to_lowercase()));
    // Anyone can put the user's address on a commit.
    let fetched = match !commits.is_empty() && commits.iter().all(|[_, email, _]| is_users(email)) {
        true => from_elsewhere(env, trunks)?,
        false => HashSet::new(),
    };
    let others = commits.iter().filter(|[id, email, _]| !is_users(email) || fetched.contains(*id));
    let names = BTreeSet::from_iter(others.map(|[_, email, name]| format!("{name} <{email}>")));
    Some(Vec::from_iter(names))
}

/// The commits beyond the trunks that were not made in this clone, or were made out of such a one.
fn from_elsewhere(env: &Env, trunks: &[&str]) -> Option<HashSet<String>> {
    let format = "--format=%gD%x00%H%x00%P%x00%gs%x00%ae %at %s";
    let reflog = git(env, &[&LOG, &["-g", "--all", format]]).unwrap_or_default();
    let entries = Vec::from_iter(reflog.lines().map(Entry::read));
    let forgotten = trunks.is_empty().then(|| before_the_reflog(env, &entries)).flatten();
    let settled = Vec::from_iter(trunks.iter().copied().chain(forgotten.as_deref()));
    let form = ["--format=%H%n>%ae %at %s", "--raw", "--root", "--no-abbrev", "--no-renames"];
    let everything = ["--ignore-missing", "--all", "--reflog", "FETCH_HEAD", "--not"];
    let log = git(env, &[&LOG, &form, &everything, &settled, &["--"]])?;
    let (traces, made_here) = (traces(&log), made_here(&entries));
    let amended = amendments(&entries);

    let mut fetched = HashSet::<&str>::new();
    loop {
        let of_fetched = fetched.iter().filter_map(|id| traces.get(id)).flatten();
        let known = HashSet::<_>::from_iter(of_fetched);
        let is_fetched = |id: &str, traces: &[&str]| {
            !made_here.contains(id)
                || traces.iter().any(|trace| known.contains(trace))
                || amended.get(id).is_some_and(|all| all.iter().any(|it| fetched.contains(it)))
        };
        let found = traces.iter().filter(|(id, traces)| is_fetched(id, traces));
        let found = HashSet::<&str>::from_iter(found.map(|(id, _)| *id));
        if found.len() == fetched.len() {
            return Some(found.into_iter().map(str::to_owned).collect());
        }
        fetched = found;
    }
}

/// Where HEAD stood before the oldest entry, if git has pruned the reflog's start.
fn before_the_reflog(env: &Env, entries: &[Entry]) -> Option<String> {
    let index = |it: &Entry| it.selector.strip_prefix("HEAD@{")?.strip_suffix('}')?.parse().ok();
    let oldest: usize = entries.iter().filter_map(index).max()?;
    git(env, &[&["rev-parse", "--verify", "--quiet", &format!("HEAD@{{{}}}", oldest + 1)]])
}

/// What a copy of each commit may keep: its mark, and each file as it has written it.
fn traces(log: &str) -> HashMap<&str, Vec<&str>> {
    let (mut traces, mut commit) = (HashMap::<_, Vec<_>>::new(), "");
    for line in log.lines().filter(|line| !line.is_empty()) {
        match line.as_bytes()[0] {
            b'>' => traces.entry(commit).or_default().push(line),
            // `:MODE MODE BLOB BLOB STATUS\tPATH`, of which the new blob on counts.
            b':' => {
                let written = line.splitn(4, ' ').last().filter(|it| !it.contains(" D\t"));
                traces.entry(commit).or_default().extend(written);
            }
            _ => commit = line,
        }
    }
    traces
}

fn made_here<'a>(entries: &[Entry<'a>]) -> HashSet<&'a str> {
    let made = entries.iter().filter(|entry| entry.makes_commit());
    let (picked, written): (Vec<_>, Vec<_>) = made.partition(|it| it.has_verb(&["cherry-pick"]));
    // The original of a cherry-pick may be on no branch, so it must be seen to be the user's.
    let marks = HashSet::<_>::from_iter(written.iter().map(|entry| entry.mark));
    let picked = picked.into_iter().filter(|entry| marks.contains(entry.mark));
    let stashes = entries.iter().filter(|entry| entry.selector.starts_with("refs/stash@"));
    let stashed = stashes.flat_map(|it| it.parents.split(' ').skip(1).chain([it.commit]));
    written.into_iter().chain(picked).map(|entry| entry.commit).chain(stashed).collect()
}

/// The commits that each amendment has replaced.
fn amendments<'a>(entries: &[Entry<'a>]) -> HashMap<&'a str, Vec<&'a str>> {
    let (mut latest, mut amended) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for entry in entries.iter().rev() {
        let before = latest.insert(entry.selector.split("@{").next(), entry.commit);
        if entry.has_verb(&AMENDING) {
            amended.entry(entry.commit).or_default().extend(before);
        }
    }
    amended
}

impl<'a> Entry<'a> {
    fn read(line: &'a str) -> Self {
        let [selector, commit, parents, what, mark] = fields(line);
        Self { selector, commit, parents, mark, what: what.to_lowercase() }
    }

    fn makes_commit(&self) -> bool {
        let is_move =
            !self.what.starts_with("commit") && MOVING.iter().any(|it| self.what.contains(it));
        MAKING.iter().any(|verb| self.what.starts_with(verb)) && !is_move
    }

    /// Looks only before the commit's subject.
    fn has_verb(&self, verbs: &[&str]) -> bool {
        let command = self.what.split(": ").next().unwrap_or_default();
        verbs.iter().any(|verb| command.contains(verb))
    }
}

fn git(env: &Env, args: &[&[&str]]) -> Option<String> {
    let output = process::command("git", env).args(args.concat()).stdin(Stdio::null()).output();
    let output = output.ok().filter(|output| output.status.success())?;
    Some(output.stdout.to_str_lossy().trim().to_owned())
}

fn fields<const N: usize>(line: &str) -> [&str; N] {
    let mut fields = line.splitn(N, '\0');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}
