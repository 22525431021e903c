//! Threads and styles for the tests, and a pull request that is open in the library.

use std::sync::Arc;

use jiff::Timestamp;
use revdeck::{
    config::{Config, Disk, Project},
    forge::Abilities,
    git::Repo,
    model::{
        Anchor, Category, ForgeKind, Hosted, Lines, Origin, Place, Placed, Preview, Publication,
        PullName, Severity, Side, Text, Thread, Verdict, secrets::Masker,
    },
    publish::{self, Style},
    pull::{self, Open},
};
use tokio_util::sync::CancellationToken;

use crate::support::{
    TestRepo,
    forge::{Account, Seen, TestForge},
};

pub const HEAD: &str = "0123456789abcdef0123456789abcdef01234567";
pub const FILE: &str = "src/list.txt";

/// Someone with a pull request open, and drafts for it.
pub struct Desk {
    pub open: Open,
    pub config: Config,
    pub threads: Vec<Placed>,
    _repo: TestRepo,
}

pub fn style(kind: ForgeKind) -> Style {
    let is_full = kind != ForgeKind::Gitea;
    Style {
        repository: Hosted { kind, server: "https://forge.test".into(), path: "acme/shop".into() },
        head: HEAD.to_owned(),
        abilities: Abilities {
            ranges: is_full,
            file_comments: is_full,
            suggestions: is_full,
            resolving: is_full,
        },
        cursor: None,
        masker: Masker::new(["known-secret-value".to_owned()]),
    }
}

/// Sixty lines, each of which says its number.
pub fn old_list() -> String {
    (1..=60).map(|number| format!("entry number {number}\n")).collect()
}

/// Line 10 has become lines 10 to 12, and line 50, which would be 52, is gone.
pub fn new_list() -> String {
    let text = old_list().replace("entry number 10\n", "first new\nsecond new\nthird new\n");
    text.replace("entry number 50\n", "")
}

/// A pull request that turns [`old_list`] into [`new_list`].
pub fn list_pull(forge: &TestForge) -> u64 {
    forge.push("main", &[(FILE, &old_list())]);
    forge.push("topic", &[(FILE, &new_list())]);
    forge.open_pull("topic", "Rework the list")
}

pub fn comment_in(path: &str, text: &str, side: Side, lines: (u32, u32), body: &str) -> Placed {
    let lines = Lines::new(lines.0, lines.1);
    let anchor = Anchor::lines(path.into(), side, lines, &Text::from(text)).unwrap();
    let thread = Thread::comment(anchor, body, Timestamp::now());
    Placed { thread, place: Place::Lines(side, lines) }
}

/// Your own comment on lines of the new list.
pub fn comment(first: u32, last: u32, body: &str) -> Placed {
    comment_in(FILE, &new_list(), Side::New, (first, last), body)
}

pub fn on_file(path: &str, body: &str) -> Placed {
    let thread = Thread::comment(Anchor::file(path.into()), body, Timestamp::now());
    Placed { thread, place: Place::File }
}

pub fn model() -> Origin {
    Origin::Agent { agent: "review/security".into(), model: "vendor/large".into() }
}

/// An accepted finding.
pub fn finding(first: u32, last: u32, body: &str) -> Placed {
    let mut placed = comment(first, last, body);
    let thread = &mut placed.thread;
    (thread.origin, thread.title) = (model(), "The `count` is off by one".to_owned());
    (thread.severity, thread.category) = (Some(Severity::High), Some(Category::Quality));
    thread.solution = "Count from zero.".to_owned();
    placed
}

pub fn saying(verdict: Verdict, summary: &str) -> Publication {
    Publication { verdict, summary: summary.to_owned(), ..Publication::default() }
}

/// The one comment that holds `words`.
pub fn only(forge: &TestForge, number: u64, words: &str) -> Seen {
    let all = forge.comments(number);
    let found = Vec::from_iter(all.iter().filter(|seen| seen.body.contains(words)));
    assert_eq!(found.len(), 1, "`{words}` in {all:#?}");
    found[0].clone()
}

impl Desk {
    pub async fn new(forge: &TestForge, account: Account, number: u64) -> Self {
        let repo = forge.clone_as(account);
        let files = Arc::new(Disk::new(&repo.root));
        let project = Project { root: repo.root.clone(), files, trusted: false };
        let config = Config::load(&repo.env(), project).unwrap();
        let (here, name) = (Repo::discover(&repo.env()).unwrap(), PullName::Number(number));
        let cancel = CancellationToken::new();
        let open = pull::open(&config, Some(&here), &name, &[], &cancel).await.unwrap();
        Self { open, config, threads: Vec::new(), _repo: repo }
    }

    /// Adds the forge's threads to the drafts.
    pub async fn hear(&mut self) {
        let conversation = self.open.forge.conversation(self.open.pull.number).await.unwrap();
        let threads = pull::threads(&self.open, &conversation, &[]);
        self.threads.extend(threads.into_iter().map(|thread| {
            let file = self.open.diff.file(&thread.anchor.path);
            let place = file.map(|file| thread.anchor.place(&self.open.diff.load(file)));
            Placed { thread, place: place.unwrap_or(Place::Elsewhere) }
        }));
    }

    pub async fn preview(&self, publication: &Publication) -> Preview {
        publish::preview(&self.open, &self.config, &self.threads, publication).await.unwrap()
    }

    /// What the user is told, either way.
    pub async fn publish(&self, publication: &Publication) -> Result<String, String> {
        self.publish_sealed(publication, None).await
    }

    pub async fn publish_sealed(
        &self,
        publication: &Publication,
        seal: Option<u64>,
    ) -> Result<String, String> {
        let sent = publish::publish(&self.open, &self.config, &self.threads, publication, seal);
        sent.await.map(|sent| sent.to_string()).map_err(|error| error.to_string())
    }
}
