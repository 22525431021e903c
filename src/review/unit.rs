//! Packs the work into units, each one conversation, and estimates what they will cost.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use super::{
    pipeline::Run,
    plan::{Piece, Work},
    verifier::Claim,
};
use crate::model::{Estimate, RepoPath, Usage};

const MAX_SHARED_FILES: usize = 16;
/// For the estimate: the findings, thinking and verdicts of a unit.
const USUAL_OUTPUT: u64 = 2500;

/// One reviewer's pieces, with the same guidance; or else only findings to verify.
pub(super) struct Unit {
    pub pieces: Vec<Arc<Piece>>,
    pub claims: Vec<Claim>,
}

/// The largest come first, so that none of them is left to run alone at the end.
pub(super) fn pack(run: &Run, work: Work) -> Vec<Unit> {
    let mut groups: BTreeMap<_, Vec<Arc<Piece>>> = BTreeMap::new();
    let mut batches = Vec::new();
    for piece in work.pieces {
        match piece.is_cut || run.team.profile.is_some() {
            true => batches.push(vec![piece]),
            false => {
                groups.entry((piece.reviewer, piece.guidance.clone())).or_default().push(piece)
            }
        }
    }
    for ((reviewer, _), pieces) in groups {
        let room = run.team.reviewers[reviewer].room(&run.config.settings.context_compression);
        batches.extend(share(run, pieces, room.shared));
    }
    batches.sort_by_cached_key(|pieces| Reverse(bytes(pieces)));
    let mut units: Vec<_> =
        batches.into_iter().map(|pieces| Unit { pieces, claims: Vec::new() }).collect();
    for claim in work.claims {
        let is_same = |last: &Claim| Arc::ptr_eq(&last.piece, &claim.piece);
        match units.last_mut().filter(|unit| unit.claims.last().is_some_and(is_same)) {
            Some(unit) => unit.claims.push(claim),
            None => units.push(Unit { pieces: Vec::new(), claims: vec![claim] }),
        }
    }
    units
}

/// Assumes that a unit is read twice at full price, with lookups and the verifier, and twice more
/// from the provider's cache.
pub(super) fn estimate(run: &Run, units: &[Unit]) -> Estimate {
    let settings = &run.config.settings;
    let (mut total, mut files, mut models) = (Usage::default(), BTreeSet::new(), BTreeSet::new());
    for unit in units {
        let claimed = unit.claims.first().map(|claim| std::slice::from_ref(&claim.piece));
        let pieces = claimed.unwrap_or(&unit.pieces);
        let member = &run.team.reviewers[pieces[0].reviewer];
        let Some(model) = member.models.first() else { continue };
        let size = member.prompt_bytes() + pieces[0].guidance.len() + bytes(pieces);
        let divisor = settings.context_compression.token_estimate_divisor.max(1.0);
        let input = (2.0 * size as f64 / divisor) as u64;
        let usage = Usage { input, cache_read: input, output: USUAL_OUTPUT, ..Usage::default() };
        total += Usage { cost: model.cost(&usage), ..usage };
        files.extend(pieces.iter().map(|piece| piece.file));
        models.insert(model.id().to_owned());
    }
    Estimate {
        files: files.len(),
        units: units.len(),
        tokens: total.tokens(),
        cost: total.cost,
        cost_cap: settings.limits.max_cost,
        models: models.into_iter().collect(),
    }
}

/// Fills units folder by folder, with each test beside the file that it is named after.
fn share(run: &Run, pieces: Vec<Arc<Piece>>, room: usize) -> Vec<Vec<Arc<Piece>>> {
    let path = |piece: &Piece| &run.diff.files[piece.file].path;
    let mut subjects: HashMap<String, Option<&RepoPath>> = HashMap::new();
    for path in pieces.iter().map(|piece| path(piece)).filter(|path| tested_stem(path).is_none()) {
        // A name that several files have says nothing about which is meant.
        subjects.entry(stem(path)).and_modify(|only| *only = None).or_insert(Some(path));
    }
    let home = |piece: &Arc<Piece>| {
        let subject = tested_stem(path(piece)).and_then(|stem| *subjects.get(&stem)?);
        subject.unwrap_or(path(piece))
    };
    let mut homed: Vec<_> = pieces.iter().map(|piece| (home(piece), piece.clone())).collect();
    homed.sort_by_key(|(home, _)| (home.directory(), *home));

    let fits = |count: usize, size: usize| count <= MAX_SHARED_FILES && size <= room;
    let mut units: Vec<Vec<Arc<Piece>>> = Vec::new();
    for folder in homed.chunk_by(|(a, _), (b, _)| a.directory() == b.directory()) {
        let folder: Vec<_> = folder.iter().map(|(_, piece)| piece.clone()).collect();
        // A folder that fits in one unit is not divided.
        let at_once = if fits(folder.len(), bytes(&folder)) { folder.len() } else { 1 };
        for next in folder.chunks(at_once) {
            match units.last_mut() {
                Some(unit) if fits(unit.len() + next.len(), bytes(unit) + bytes(next)) => {
                    unit.extend_from_slice(next);
                }
                _ => units.push(next.to_vec()),
            }
        }
    }
    units
}

fn bytes(pieces: &[Arc<Piece>]) -> usize {
    pieces.iter().map(|piece| piece.part.text.len()).sum()
}

fn stem(path: &RepoPath) -> String {
    path.name().split('.').next().unwrap_or_default().to_owned()
}

/// `cart` for `test_cart.py`, `cart_test.go` or `cart.spec.ts`.
fn tested_stem(path: &RepoPath) -> Option<String> {
    let (name, stem) = (path.name(), stem(path));
    let endings = ["_test", "_tests", "_spec", "Test", "Tests"];
    let subject = (stem.strip_prefix("test_"))
        .or_else(|| endings.iter().find_map(|ending| stem.strip_suffix(ending)))
        .or((name.contains(".test.") || name.contains(".spec.")).then_some(&stem));
    subject.map(str::to_owned)
}
