//! Pairs deleted files with added ones by git's measure: first identical content, then at least
//! half the bytes in common. As in git, an untracked file is never the target of a rename.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    checkout::Checkout,
    contents::is_binary,
    pair::{Pair, Version, is_regular, same_type},
    parallel::{drain, threads_for},
};
use crate::model::{MAX_TEXT_BYTES, Status};

/// Scores are parts of this.
const FULL: u64 = 60_000;
/// Enough for any two files, and enough to settle early on two with the same, unique name.
const SIMILAR: u64 = FULL / 2;
const SIMILAR_NAMESAKE: u64 = FULL * 3 / 4;
/// Git's default for `diff.renameLimit`, whose square bounds the number of comparisons.
const DEFAULT_LIMIT: usize = 1000;
/// The number of sources remembered for each target.
const CANDIDATES: usize = 4;
/// Content is cut after each newline, or after this many bytes.
const CHUNK_BYTES: u32 = 64;

pub fn detect(pairs: &mut Vec<Pair>, checkout: &Checkout) {
    let with = |status| (0..pairs.len()).filter(|at| pairs[*at].status() == status).collect();
    let mut search = Search {
        pairs,
        sources: with(Status::Deleted),
        targets: with(Status::Added),
        found: Vec::new(),
    };
    if search.sources.is_empty() || search.targets.is_empty() {
        return;
    }
    search.identical();
    search.namesakes(checkout);
    let configured = checkout.repo.gix().config_snapshot().integer("diff.renameLimit");
    let limit = configured
        .map_or(DEFAULT_LIMIT, |limit| if limit > 0 { limit as usize } else { usize::MAX });
    if (1..=limit.saturating_mul(limit)).contains(&(search.sources.len() * search.targets.len())) {
        search.similar(checkout);
    }
    for (source, target) in search.found {
        pairs[target].old = pairs[source].old.take();
        pairs[target].renamed_from = Some(pairs[source].path.clone());
    }
    pairs.retain(|pair| pair.renamed_from.is_some() || pair.differs());
}

/// All numbers are positions in `pairs`.
struct Search<'a> {
    pairs: &'a [Pair],
    sources: Vec<usize>,
    targets: Vec<usize>,
    found: Vec<(usize, usize)>,
}

/// A file's size, and how many of its bytes are in chunks of each hash.
#[derive(Default)]
struct Fingerprint {
    size: u64,
    chunks: Vec<(u32, u32)>,
}

impl Search<'_> {
    fn identical(&mut self) {
        let mut by_id: HashMap<_, Vec<usize>> = HashMap::new();
        for &source in &self.sources {
            by_id.entry(self.version(source).and_then(|old| old.id)).or_default().push(source);
        }
        let mut matches = Vec::new();
        for &target in &self.targets {
            let Some(new) = self.version(target) else { continue };
            let Some(twins) = by_id.get_mut(&new.id) else { continue };
            let fits = |at: &usize| {
                self.version(twins[*at]).is_some_and(|old| same_type(old.mode, new.mode))
            };
            // A bounded look for the same name keeps thousands of empty files from being quadratic.
            let best = (0..twins.len())
                .filter(fits)
                .take(100)
                .min_by_key(|at| !self.same_name(twins[*at], target));
            matches.extend(best.map(|at| (twins.remove(at), target)));
        }
        self.accept(matches);
    }

    fn namesakes(&mut self, checkout: &Checkout) {
        let mut by_name: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
        for (side, files) in [&self.sources, &self.targets].into_iter().enumerate() {
            files.iter().for_each(|&at| {
                by_name.entry(self.pairs[at].path.name()).or_default()[side].push(at)
            });
        }
        let unique =
            by_name.values().filter_map(|[sources, targets]| match (&sources[..], &targets[..]) {
                ([source], [target]) => Some((*source, *target)),
                _ => None,
            });
        let matches = in_parallel(unique.collect(), |(source, target)| {
            let sources = Sources::new(vec![(source, self.fingerprint(source, checkout))]);
            let scores = sources.scores(&self.fingerprint(target, checkout));
            scores.iter().any(|(score, _)| *score >= SIMILAR_NAMESAKE).then_some((source, target))
        });
        self.accept(matches.into_iter().flatten());
    }

    fn similar(&mut self, checkout: &Checkout) {
        let sources = Sources::new(in_parallel(self.sources.clone(), |at| {
            (at, self.fingerprint(at, checkout))
        }));
        let ranked = in_parallel(self.targets.clone(), |target| {
            let scores = sources.scores(&self.fingerprint(target, checkout)).into_iter();
            let rank =
                |(score, source)| (Reverse(score), !self.same_name(source, target), target, source);
            let mut best: Vec<_> = scores.map(rank).collect();
            best.sort_unstable();
            best.truncate(CANDIDATES);
            best
        });
        let mut ranked = ranked.concat();
        ranked.sort_unstable();
        self.accept(ranked.into_iter().map(|(_, _, target, source)| (source, target)));
    }

    /// Takes `matches` in order, skipping those whose source or target is already taken.
    fn accept(&mut self, matches: impl IntoIterator<Item = (usize, usize)>) {
        let mut taken = vec![false; self.pairs.len()];
        for (source, target) in matches {
            if !taken[source] && !taken[target] {
                (taken[source], taken[target]) = (true, true);
                self.found.push((source, target));
            }
        }
        self.sources.retain(|at| !taken[*at]);
        self.targets.retain(|at| !taken[*at]);
    }

    fn version(&self, at: usize) -> Option<Version> {
        self.pairs[at].old.or(self.pairs[at].new)
    }

    fn same_name(&self, source: usize, target: usize) -> bool {
        self.pairs[source].path.name() == self.pairs[target].path.name()
    }

    /// Empty, and so like nothing, for links and for files that are too large or unreadable.
    fn fingerprint(&self, at: usize, checkout: &Checkout) -> Fingerprint {
        let (path, repo) = (&self.pairs[at].path, &checkout.repo);
        let bytes =
            self.version(at).filter(|side| is_regular(side.mode)).and_then(|side| match side.id {
                Some(id) => {
                    (repo.object_size(id).ok()? <= MAX_TEXT_BYTES).then(|| repo.object(id).ok())?
                }
                None => checkout.read(path, side.mode, checkout.traits(path).conversion).ok()?.ok(),
            });
        bytes.map(|bytes| Fingerprint::new(&bytes)).unwrap_or_default()
    }
}

impl Fingerprint {
    fn new(bytes: &[u8]) -> Self {
        let is_text = !is_binary(bytes);
        let (mut chunks, mut hash, mut length) = (Vec::new(), 0u32, 0);
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'\r' && is_text && bytes.get(at + 1) == Some(&b'\n') {
                continue;
            }
            hash = (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(0x9e37_79b1);
            length += 1;
            if byte == b'\n' || length == CHUNK_BYTES || at + 1 == bytes.len() {
                chunks.push((hash, length));
                (hash, length) = (0, 0);
            }
        }
        chunks.sort_unstable();
        let runs = chunks.chunk_by(|a, b| a.0 == b.0);
        let chunks = runs.map(|run| (run[0].0, run.iter().map(|chunk| chunk.1).sum())).collect();
        Self { size: bytes.len() as u64, chunks }
    }
}

/// The chunks of many files sorted by hash, so that a target meets only files that share one.
struct Sources {
    /// The position and size of each.
    files: Vec<(usize, u64)>,
    /// A hash, a position in `files`, and that file's bytes with this hash.
    chunks: Vec<(u32, u32, u32)>,
}

impl Sources {
    fn new(prints: Vec<(usize, Fingerprint)>) -> Self {
        let (mut files, mut chunks) = (Vec::new(), Vec::new());
        for (at, print) in prints {
            chunks.extend(
                print.chunks.iter().map(|&(hash, bytes)| (hash, files.len() as u32, bytes)),
            );
            files.push((at, print.size));
        }
        chunks.sort_unstable();
        Self { files, chunks }
    }

    /// The score and position of each source that is similar to `target`.
    fn scores(&self, target: &Fingerprint) -> Vec<(u64, usize)> {
        let mut common = vec![0; self.files.len()];
        for &(hash, bytes) in &target.chunks {
            let first = self.chunks.partition_point(|chunk| chunk.0 < hash);
            for &(_, file, theirs) in
                self.chunks[first..].iter().take_while(|chunk| chunk.0 == hash)
            {
                common[file as usize] += u64::from(bytes.min(theirs));
            }
        }
        let scores = self.files.iter().zip(common);
        let scores =
            scores.map(|(&(at, size), common)| (common * FULL / size.max(target.size).max(1), at));
        scores.filter(|(score, _)| *score >= SIMILAR).collect()
    }
}

/// The results come in no particular order.
fn in_parallel<J: Send, R: Send>(jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let threads = threads_for(jobs.len(), 16);
    let results = drain(jobs, threads, |job, results: &mut Vec<R>, _| results.push(work(job)));
    results.into_iter().flatten().collect()
}
