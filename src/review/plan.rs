//! Everything that precedes the first request: checks, routing, the cache, and the work left.

use std::{collections::HashMap, sync::Arc};

use super::{
    OTHER_SHARD,
    cache::{Key, Reviewed, Summary},
    checks,
    ledger::Source,
    part::{Masked, Part},
    pipeline::Run,
    reviewer,
    route::{Route, Router},
    shard,
    verifier::Claim,
};
use crate::{
    agent::map_in_parallel,
    model::{CoverageStatus, FileDiff, Shard},
};

/// One part of one file, for one reviewer.
pub(super) struct Piece {
    /// An index into the diff's files.
    pub file: usize,
    /// An index into the team's reviewers.
    pub reviewer: usize,
    pub part: Part,
    /// Whether the file has other parts.
    pub is_cut: bool,
    pub guidance: Arc<str>,
    /// Where its review is cached.
    pub key: Key,
}

/// What the cache cannot answer, in the order of the files.
#[derive(Default)]
pub(super) struct Work {
    pub pieces: Vec<Arc<Piece>>,
    /// Cached findings that never got their verdict.
    pub claims: Vec<Claim>,
}

/// What is known of a piece before this run.
enum Known {
    Nothing,
    Cached(Reviewed),
    /// An earlier review has read it, and its findings are among the threads.
    Settled,
}

/// Blocks. Without a `router` only the checks run, and every file is skipped for `excuse`. Also
/// returns every piece, whether it is work or not, in the order of the files.
pub(super) fn plan(
    run: &Run,
    router: Option<&Router>,
    excuse: Option<&str>,
    shard: Option<Shard>,
) -> (Work, Vec<Arc<Piece>>) {
    let is_ours = shard.map(|shard| shard::members(&run.diff, shard));
    let indexes: Vec<usize> = (0..run.diff.files.len()).collect();
    let prepared = map_in_parallel(&indexes, |index| match run.cancel.is_cancelled() {
        true => Vec::new(),
        false if is_ours.as_ref().is_some_and(|is_ours| !is_ours[*index]) => {
            run.tracker.leave_out(*index, CoverageStatus::Skipped, OTHER_SHARD);
            Vec::new()
        }
        false => prepare(run, router, excuse, *index),
    });
    let (mut work, mut all) = (Work::default(), Vec::new());
    let mut summaries: Vec<(Summary, usize, usize)> = Vec::new();
    // In order, so that the same one of two duplicates survives on every run.
    for (piece, known) in prepared.into_iter().flatten() {
        all.push(piece.clone());
        if matches!(known, Known::Nothing) {
            work.pieces.push(piece);
            continue;
        }
        run.note_reviewed(&piece);
        let Known::Cached(mut cached) = known else { continue };
        cached.follow(&run.diff.files[piece.file].path, &piece.part.starts);
        cached.forget_lost_quotes(&run.workspace.masker);
        let source = Source { piece: piece.clone(), is_fresh: false };
        let raised = cached.findings.into_iter().map(|found| reviewer::raise(run, &source, found));
        work.claims.extend(raised.filter_map(|raised| raised.ok()?));
        match summaries.iter_mut().rfind(|(known, ..)| *known == cached.summary) {
            Some((.., hits)) => *hits += 1,
            None => summaries.push((cached.summary, piece.file, 1)),
        }
    }
    for (summary, file, _) in summaries.into_iter().filter(|(said, _, hits)| *hits >= said.parts) {
        run.add_summary(file, summary.text);
    }
    (work, all)
}

fn prepare(
    run: &Run,
    router: Option<&Router>,
    excuse: Option<&str>,
    index: usize,
) -> Vec<(Arc<Piece>, Known)> {
    let file = &run.diff.files[index];
    let loaded = run.diff.load(file);
    for finding in checks::run(file, &loaded) {
        run.ledger.raise(finding, None, |_| None);
    }
    let is_wanted = router.is_none_or(|router| router.excluded_by_path(file).is_none());
    if is_wanted && matches!(loaded, FileDiff::Unreadable { .. }) {
        let reason = loaded.placeholder().unwrap_or_default();
        run.tracker.leave_out(index, CoverageStatus::Failed, &reason);
        return Vec::new();
    }
    let reason = match (router.map(|router| router.route(file, &loaded)), excuse) {
        (Some(Ok(route)), None) => return cut(run, index, route),
        (Some(Err(reason)), _) => reason,
        (_, excuse) => excuse.unwrap_or_default().to_owned(),
    };
    run.tracker.leave_out(index, CoverageStatus::Skipped, &reason);
    Vec::new()
}

fn cut(run: &Run, file: usize, route: Route) -> Vec<(Arc<Piece>, Known)> {
    let masker = &run.workspace.masker;
    let masked = Masked::new(&run.diff.files[file], route.diff, masker);
    let guidance: Arc<str> = route.guidance.into();
    let mut pieces = Vec::new();
    for reviewer in route.reviewers {
        let member = &run.team.reviewers[reviewer];
        let parts = masked.parts(member.room(&run.config.settings.context_compression).alone);
        let is_cut = parts.len() > 1;
        let mut seen = HashMap::<Key, u64>::new();
        for part in parts {
            // Identical parts of one file are different places, each with findings of its own.
            let twins = seen.entry(part.key).and_modify(|count| *count += 1).or_default();
            let key = member.key.and(&*guidance).and(part.key).and(twins.to_le_bytes());
            let piece = Piece { file, reviewer, part, is_cut, guidance: guidance.clone(), key };
            pieces.push(Arc::new(piece));
        }
    }
    let ids = Vec::from_iter(pieces.iter().map(|piece| piece.key.piece_id()));
    let path = &run.diff.files[file].path;
    let settled = run.earlier.as_ref().map(|it| (it.is_reviewed)(path, &ids)).unwrap_or_default();
    let known =
        Vec::from_iter(pieces.iter().enumerate().map(|(index, piece)| match settled.get(index) {
            Some(true) => Known::Settled,
            _ => run.memory.recall(piece.key).map_or(Known::Nothing, Known::Cached),
        }));
    run.tracker.expect(file, known.iter().filter(|known| matches!(known, Known::Nothing)).count());
    pieces.into_iter().zip(known).collect()
}
