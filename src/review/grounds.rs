//! The changed files that a finding's truth may turn on: its own, and those that use its names.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::LazyLock,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::verifier::evidence_of;
use crate::{
    agent::map_in_parallel,
    model::{CONTEXT_LINES, Diff, FileChange, FileDiff, MarkKey, RepoPath, Side, Thread},
};

/// A name that more files of the change have ties none of them to a finding.
const MOST_USERS: usize = 8;
const MOST_RELATED: usize = 12;
const SHORTEST_NAME: usize = 3;
const KEYWORDS: &str = "and any args async await bool boolean break byte case catch char class \
    const continue def default defer elif else end enum err error except export extends false \
    False final finally float for from func function impl import int interface len let loop map \
    match mod mut new nil None not null object package pass print private protected pub public \
    raise range return self Self Some static std str string String struct super switch the this \
    throw throws true True try type use var void while with yield";

/// Those files as they were when the finding was last judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grounds {
    home: Version,
    related: Vec<Version>,
}

/// A path, and a digest of its change that a rebase leaves alone. 0 for no change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Version(RepoPath, u64);

/// Which files of a change use which names.
pub(super) struct Survey<'a> {
    diff: &'a Diff,
    digests: Vec<u64>,
    users: HashMap<String, Vec<usize>>,
}

impl Grounds {
    /// The file that had the finding's code.
    pub fn home(&self) -> &RepoPath {
        &self.home.0
    }

    pub fn has_home_changed(&self, diff: &Diff) -> bool {
        diff.file(self.home()).map_or(0, |file| digest(file, &diff.load(file))) != self.home.1
    }

    fn versions(&self) -> impl Iterator<Item = &Version> {
        [&self.home].into_iter().chain(&self.related)
    }
}

impl<'a> Survey<'a> {
    /// Blocks while it reads the whole change.
    pub fn of(diff: &'a Diff) -> Self {
        let read = map_in_parallel(&diff.files, |file| {
            let loaded = diff.load(file);
            (digest(file, &loaded), names_in(file, &loaded))
        });
        let mut survey = Self { diff, digests: Vec::new(), users: HashMap::new() };
        for (file, (digest, names)) in read.into_iter().enumerate() {
            survey.digests.push(digest);
            for name in names {
                let users = survey.users.entry(name).or_default();
                users.extend((users.len() <= MOST_USERS).then_some(file));
            }
        }
        survey
    }

    /// The grounds of `thread`, whose code is in the file at index `home`.
    pub fn grounds(&self, thread: &Thread, home: usize) -> Grounds {
        let mut shared = BTreeMap::<usize, usize>::new();
        for name in names_of(thread, &self.diff.load(&self.diff.files[home])) {
            let users = self.users.get(&name).filter(|users| users.len() <= MOST_USERS);
            for file in users.into_iter().flatten().filter(|file| **file != home) {
                *shared.entry(*file).or_default() += 1;
            }
        }
        let mut closest = Vec::from_iter(shared);
        closest.sort_by_key(|(_, names)| Reverse(*names));
        let path = |file: usize| self.diff.files[file].path.clone();
        let related = closest.into_iter().take(MOST_RELATED).map(|(file, _)| path(file));
        let related = related.chain(evidence_of(thread)).map(|path| self.version(path));
        Grounds { home: self.version(path(home)), related: related.collect() }
    }

    /// The files that differ between the two, or have begun to bear on the finding.
    pub fn changes(&self, then: &Grounds, now: &Grounds) -> BTreeSet<RepoPath> {
        let altered = then.versions().filter(|was| self.version(was.0.clone()) != **was);
        let added = now.versions().filter(|is| then.versions().all(|was| was.0 != is.0));
        altered.chain(added).map(|version| version.0.clone()).collect()
    }

    fn version(&self, path: RepoPath) -> Version {
        let digest = self.diff.position(&path).map_or(0, |file| self.digests[file]);
        Version(path, digest)
    }
}

fn digest(file: &FileChange, loaded: &FileDiff) -> u64 {
    let keys = Vec::from_iter(loaded.mark_keys(file).iter().flat_map(|key| key.0.to_le_bytes()));
    MarkKey::of(&[&keys]).0
}

/// The file's own name, and those in its hunks and their headings.
fn names_in(file: &FileChange, loaded: &FileDiff) -> HashSet<String> {
    let mut found = HashSet::from_iter(names(&file.path.name()).take(1).map(str::to_owned));
    let Some(text) = loaded.text().filter(|_| file.bulk.is_none()) else { return found };
    let hunks = text.hunks(CONTEXT_LINES);
    // Looking for a heading may read the whole file, so only the first few hunks get one.
    let headings = hunks.iter().take(50).filter_map(|hunk| text.heading(Side::New, hunk.new.start));
    let lines = hunks
        .iter()
        .flat_map(|hunk| [text.old.slice(hunk.old.clone()), text.new.slice(hunk.new.clone())]);
    for code in lines.chain(headings) {
        for name in names(&code.to_str_lossy()) {
            if !found.contains(name) {
                found.insert(name.to_owned());
            }
        }
    }
    found
}

/// Those of the quote, of the function around it, and of whatever in the words looks like code.
fn names_of(thread: &Thread, home: &FileDiff) -> BTreeSet<String> {
    let span = thread.anchor.span.as_ref();
    let nested = span.filter(|span| span.quote().starts_with(char::is_whitespace));
    let heading =
        nested.and_then(|span| home.text()?.heading(span.side, span.lines.indexes().start));
    let code = [span.map(|span| span.quote()), heading.map(|line| line.to_str_lossy())];
    let is_code = |word: &&str| {
        let inner = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '`');
        inner.contains(['`', '_', '.', '/', '(', ':'])
            || inner.chars().skip(1).any(char::is_uppercase)
    };
    let prose = [&thread.title, &thread.body, &thread.solution];
    let mentioned = prose.into_iter().flat_map(|text| text.split_whitespace()).filter(is_code);
    let texts = code.iter().flatten().map(|code| &**code).chain(mentioned);
    texts.flat_map(names).map(str::to_owned).collect()
}

fn names(code: &str) -> impl Iterator<Item = &str> {
    static IGNORED: LazyLock<HashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').collect());
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| {
        word.len() >= SHORTEST_NAME
            && !word.starts_with(char::is_numeric)
            && !IGNORED.contains(word)
    })
}
