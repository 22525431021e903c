//! The state of a stand-in, which is the same behind the API of GitHub and that of GitLab.

mod browser;
mod patch;
mod records;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
pub use patch::{FilePatch, Row, diff};
pub use records::*;
use revdeck::model::{CheckState, ForgeKind, PullState};

use super::{
    Account, Quirk,
    front::is_git,
    remote::{Remote, reference},
    site::Server,
};
use crate::support::http::{Request, Response};

pub const PROJECT_ID: u64 = 7;

pub struct StandIn {
    root: String,
    world: Mutex<World>,
}

pub struct World {
    pub kind: ForgeKind,
    pub url: String,
    pub path: String,
    pub remote: Arc<Remote>,
    /// By number, from 1.
    pub pulls: Vec<Pull>,
    pub labels: BTreeSet<String>,
    /// By commit and name.
    pub checks: BTreeMap<String, BTreeMap<String, CheckState>>,
    pub quirks: Vec<Quirk>,
    pub quick_actions: Vec<String>,
    last_id: u64,
}

/// A token that the forge has never issued.
pub struct BadToken;

impl StandIn {
    pub fn new(kind: ForgeKind, url: &str, root: &str, path: &str, remote: Arc<Remote>) -> Self {
        let world = World {
            kind,
            url: url.to_owned(),
            path: path.to_owned(),
            remote,
            pulls: Vec::new(),
            labels: BTreeSet::new(),
            checks: BTreeMap::new(),
            quirks: Vec::new(),
            quick_actions: Vec::new(),
            // Real ids no longer fit in 32 bits.
            last_id: 5_000_000_000,
        };
        Self { root: root.to_owned(), world: Mutex::new(world) }
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn serve_git(&self, request: &Request) -> Response {
        let world = self.world();
        let rest = request.path().strip_prefix(&format!("/{}", world.path));
        let Some(rest) = rest.map(|rest| rest.trim_start_matches(".git")) else {
            return Response::text(404, "Repository not found.");
        };
        let is_push = request.target.ends_with("git-receive-pack");
        // Git takes a token as the password only.
        let is_basic = request.header("authorization").to_lowercase().starts_with("basic ");
        match world.account(request) {
            Ok(Some(who)) if is_basic && is_push && !world.may_push(who) => {
                return Response::text(403, "Write access to repository not granted.");
            }
            Ok(Some(_)) if is_basic => {}
            Ok(None) if !is_push && !world.has(Quirk::Private) => {}
            _ => return Response::empty(401).with("www-authenticate", "Basic realm=\"forge\""),
        }
        let remote = world.remote.clone();
        drop(world);
        let response = remote.serve(request, rest);
        if is_push {
            self.world().refresh();
        }
        response
    }
}

impl Server for StandIn {
    fn answer(&self, request: &Request) -> Response {
        let Some(target) = request.target.strip_prefix(&self.root) else {
            return Response::text(404, "Not Found");
        };
        let request = Request { target: target.to_owned(), ..request.clone() };
        if is_git(request.path()) {
            return self.serve_git(&request);
        }
        let mut world = self.world();
        match world.kind {
            ForgeKind::GitHub => super::github::answer(&mut world, &request),
            _ => super::gitlab::answer(&mut world, &request),
        }
    }
}

impl World {
    pub fn id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn note(&mut self, author: Account, body: &str) -> Note {
        Note::new(self.id(), author, body)
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub fn pull(&mut self, number: u64) -> &mut Pull {
        &mut self.pulls[number as usize - 1]
    }

    pub fn get(&self, number: u64) -> &Pull {
        &self.pulls[number as usize - 1]
    }

    /// The open pull request between two branches.
    pub fn proposal(&self, branch: &str, base: &str) -> Option<u64> {
        let mut open = self.pulls.iter().filter(|pull| pull.state == PullState::Open);
        open.find(|pull| pull.branch == branch && pull.base_branch == base).map(|pull| pull.number)
    }

    pub fn find_comment(&self, id: u64) -> Option<(&Pull, &Thread, &Note)> {
        let mut all = self
            .pulls
            .iter()
            .flat_map(|pull| pull.comments().map(move |(thread, note)| (pull, thread, note)));
        all.find(|(_, _, note)| note.id == id)
    }

    pub fn checks_of(&self, commit: &str) -> impl Iterator<Item = (&str, CheckState)> + use<'_> {
        self.checks.get(commit).into_iter().flatten().map(|(name, state)| (&**name, *state))
    }

    pub fn check_url(&self, name: &str) -> String {
        format!("{}/ci/{}", self.url, name.replace(' ', "-"))
    }

    /// The number of the pull request that `text` names.
    pub fn number(&self, text: &str) -> Option<u64> {
        text.parse().ok().filter(|number| (1..=self.pulls.len() as u64).contains(number))
    }

    pub fn token(&self, account: Account) -> String {
        let prefix = if self.kind == ForgeKind::GitHub { "ghp_" } else { "glpat-" };
        format!("{prefix}{:0<36}", format!("StandIn{account:?}"))
    }

    /// Who sends a request. None without a token.
    pub fn account(&self, request: &Request) -> Result<Option<Account>, BadToken> {
        let token = match request.header("authorization").split_once(' ') {
            Some((scheme, pair)) if scheme.eq_ignore_ascii_case("basic") => {
                let pair = BASE64_STANDARD.decode(pair).map_err(|_| BadToken)?;
                String::from_utf8_lossy(&pair).split_once(':').ok_or(BadToken)?.1.to_owned()
            }
            Some((_, token)) => token.to_owned(),
            None if request.header("private-token").is_empty() => return Ok(None),
            None => request.header("private-token").to_owned(),
        };
        Account::ALL.into_iter().find(|&who| self.token(who) == token).map(Some).ok_or(BadToken)
    }

    pub fn may_push(&self, who: Account) -> bool {
        let is_mighty = self.kind == ForgeKind::GitLab || self.has(Quirk::MightyBot);
        who.is_member() || (who == Account::Bot && is_mighty)
    }

    /// None unless both branches exist.
    pub fn open(&mut self, author: Account, branch: &str, base: &str, title: &str) -> Option<u64> {
        let (head, start) =
            (self.remote.find(&reference(branch))?, self.remote.find(&reference(base))?);
        let (number, now) = (self.pulls.len() as u64 + 1, Timestamp::now());
        let version = self.version(number, &head, &start);
        self.pulls.push(Pull {
            number,
            title: String::new(),
            description: String::new(),
            author,
            branch: branch.to_owned(),
            base_branch: base.to_owned(),
            state: PullState::Open,
            is_draft: false,
            labels: BTreeSet::new(),
            reviewers: Vec::new(),
            versions: vec![version],
            threads: Vec::new(),
            reviews: Vec::new(),
            drafts: Vec::new(),
            reactions: Vec::new(),
            created: now,
            updated: now,
            merge_commit: None,
            is_fresh: false,
        });
        self.retitle(number, title);
        Some(number)
    }

    pub fn retitle(&mut self, number: u64, title: &str) {
        let is_gitlab = self.kind == ForgeKind::GitLab;
        let pull = self.pull(number);
        pull.title = title.to_owned();
        pull.touch();
        if is_gitlab {
            let title = title.to_lowercase();
            pull.is_draft =
                ["draft:", "[draft]", "(draft)"].iter().any(|mark| title.starts_with(mark));
        }
    }

    pub fn add_label(&mut self, number: u64, name: &str) {
        self.labels.insert(name.to_owned());
        self.pull(number).labels.insert(name.to_owned());
        self.pull(number).touch();
    }

    /// Gives each open pull request whose branch has moved a new version.
    pub fn refresh(&mut self) {
        if self.pulls.is_empty() {
            return;
        }
        let refs = self.remote.git(&["for-each-ref", "--format=%(refname) %(objectname)"]);
        let refs: HashMap<_, _> = refs.lines().filter_map(|line| line.split_once(' ')).collect();
        for number in 1..=self.pulls.len() as u64 {
            let pull = self.pull(number);
            let tips =
                [&pull.branch, &pull.base_branch].map(|branch| refs.get(&*reference(branch)));
            let [Some(head), Some(start)] = tips else { continue };
            if pull.state == PullState::Open && pull.version().head != *head {
                let version = self.version(number, head, start);
                self.pull(number).versions.push(version);
                self.pull(number).touch();
                self.carry_threads(number);
                self.record(number, Account::Author, "added 1 commit");
            }
        }
    }

    /// Moves threads to the newest version, unless their lines have changed.
    pub fn carry_threads(&mut self, number: u64) {
        let remote = self.remote.clone();
        let pull = self.pull(number);
        let now = pull.version().clone();
        let mut diffs = HashMap::new();
        for thread in pull.threads.iter_mut().filter(|thread| !thread.is_outdated) {
            let Some(anchor) = thread.anchor.as_mut().filter(|it| it.version.id != now.id) else {
                continue;
            };
            let mut carry = |line: Option<Line>| {
                let Some(line) = line else { return Some(None) };
                let side = |it: &Version| {
                    if line.is_old { it.merge_base.clone() } else { it.head.clone() }
                };
                let ends = diffs.entry((side(&anchor.version), side(&now)));
                let files = ends.or_insert_with_key(|(old, new)| diff(&remote, old, new, &[]));
                match files.iter().find(|file| file.old_path == anchor.path) {
                    Some(file) => {
                        let number = file.unfolded_row(true, line.number).line(false)?;
                        Some(Some(Line { number, ..line }))
                    }
                    None => Some(Some(line)),
                }
            };
            match (carry(anchor.start), carry(anchor.end), now.file(&anchor.path)) {
                (Some(start), Some(end), Some(_)) => {
                    (anchor.start, anchor.end, anchor.version) = (start, end, now.clone());
                }
                _ => thread.is_outdated = true,
            }
        }
    }

    /// GitLab tells of events among the comments.
    pub fn record(&mut self, number: u64, who: Account, event: &str) {
        if self.kind == ForgeKind::GitLab {
            let note = Note { is_system: true, ..self.note(who, event) };
            self.pull(number).start_thread(None, note);
        }
    }

    /// False if there is a conflict.
    pub fn merge(&mut self, number: u64, is_squashed: bool) -> bool {
        let remote = self.remote.clone();
        let pull = self.pull(number);
        let base = reference(&pull.base_branch);
        let Some(commit) = merge(&remote, &base, &pull.version().head, is_squashed) else {
            return false;
        };
        remote.git(&["update-ref", &base, &commit]);
        (pull.state, pull.merge_commit) = (PullState::Merged, Some(commit));
        pull.touch();
        true
    }

    fn version(&mut self, number: u64, head: &str, start: &str) -> Arc<Version> {
        let (refs, options) = match self.kind {
            // GitHub joins hunks that git keeps apart.
            ForgeKind::GitHub => (format!("refs/pull/{number}"), "--inter-hunk-context=1"),
            _ => (format!("refs/merge-requests/{number}"), "--inter-hunk-context=0"),
        };
        let merge_base = self.remote.ask(&["merge-base", start, head]).unwrap();
        let merge = merge(&self.remote, start, head, false);
        self.remote.git(&["update-ref", &format!("{refs}/head"), head]);
        if let Some(merge) = &merge {
            self.remote.git(&["update-ref", &format!("{refs}/merge"), merge]);
        }
        let files = diff(&self.remote, &merge_base, head, &[options]);
        let (head, start) = (head.to_owned(), start.to_owned());
        Arc::new(Version { id: self.id(), head, start, merge_base, merge, files })
    }
}

fn merge(remote: &Remote, base: &str, head: &str, is_squashed: bool) -> Option<String> {
    let tree = remote.ask(&["merge-tree", "--write-tree", base, head])?;
    let parents = if is_squashed { &["-p", base][..] } else { &["-p", base, "-p", head] };
    remote.ask(&[&["commit-tree", &tree, "-m", "Merge"], parents].concat())
}
