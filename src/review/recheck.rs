//! Asks the verifier again about a finding once a file that it rests on has changed. The reviewers
//! cannot tell: they do not read an unchanged file again, and their silence proves nothing.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Grounds,
    cache::Key,
    grounds::Survey,
    ledger::Source,
    pipeline::Run,
    plan::Piece,
    verifier::{Claim, is_refuted},
};
use crate::model::{CoverageStatus, Origin, RepoPath, Side, State, Thread, ThreadId};

/// The findings to follow, each with the piece that shows its code.
pub(super) struct Recheck<'a> {
    run: &'a Run,
    survey: Survey<'a>,
    followed: Vec<(ThreadId, Source)>,
}

impl<'a> Recheck<'a> {
    /// Blocks. None if there is no finding to follow. `pieces` are all of this run's.
    pub fn new(run: &'a Run, pieces: &[Arc<Piece>]) -> Option<Self> {
        let mut followed = run.ledger.sources();
        for id in run.earlier.iter().flat_map(|earlier| earlier.standing.keys()) {
            let piece = || piece_of(run, pieces, &run.ledger.thread(*id)?);
            if !followed.contains_key(id)
                && let Some(piece) = piece()
            {
                followed.insert(*id, Source { piece, is_fresh: false });
            }
        }
        let followed = Vec::from_iter(followed);
        (!followed.is_empty()).then(|| Self { run, survey: Survey::of(&run.diff), followed })
    }

    /// The findings that are due, those of one piece together.
    pub fn claims(&self) -> Vec<Claim> {
        let mut claims = Vec::from_iter(self.followed.iter().filter_map(|(id, source)| {
            let thread = self.run.ledger.thread(*id)?;
            let changed = self.changes(&thread, source);
            let piece = source.piece.clone();
            (!changed.is_empty()).then_some(Claim { thread, piece, changed })
        }));
        claims.sort_by_key(|claim| (claim.piece.file, Arc::as_ptr(&claim.piece)));
        claims
    }

    /// Notes what each finding rests on now. One that is still due keeps its old grounds, so that
    /// the next run asks again.
    pub fn conclude(self) -> BTreeMap<ThreadId, Grounds> {
        let settled = self.followed.iter().filter_map(|(id, source)| {
            let thread = self.run.ledger.thread(*id)?;
            let now = self.survey.grounds(&thread, source.piece.file);
            let is_settled = self.changes(&thread, source).is_empty();
            if is_settled && self.then(&thread).as_ref() != Some(&now) {
                self.run.memory.remember(key(&thread), &now);
            }
            is_settled.then_some((*id, now))
        });
        settled.collect()
    }

    fn changes(&self, thread: &Thread, source: &Source) -> Vec<RepoPath> {
        let run = self.run;
        let is_ours = thread.state == State::Proposed || run.standing(thread.id).is_some();
        let is_due = run.team.verifier.is_some()
            && matches!(thread.origin, Origin::Agent { .. })
            && (is_refuted(thread) || (is_ours && thread.state.is_open()))
            && !run.ledger.is_judged(thread.id);
        let Some(then) = self.then(thread).filter(|_| is_due) else { return Vec::new() };
        let now = self.survey.grounds(thread, source.piece.file);
        let mut changed = self.survey.changes(&then, &now);
        if source.is_fresh {
            // A reviewer has just read that file and said it again.
            changed.retain(|path| path != now.home() && path != then.home());
        }
        changed.into_iter().collect()
    }

    fn then(&self, thread: &Thread) -> Option<Grounds> {
        let remembered = self.run.standing(thread.id).and_then(|it| it.grounds.clone());
        remembered.or_else(|| self.run.memory.recall(key(thread)))
    }
}

fn key(thread: &Thread) -> Key {
    Key::of(&[b"grounds", thread.anchor.path.as_bytes()]).and(Claim::wording(thread))
}

/// The piece that shows the code of a thread which this run did not raise.
fn piece_of(run: &Run, pieces: &[Arc<Piece>], thread: &Thread) -> Option<Arc<Piece>> {
    let file = run.diff.position(&thread.anchor.path)?;
    let is_there = run.standing(thread.id)?.is_in_place;
    if !is_there || run.tracker.status(file) == CoverageStatus::Failed {
        return None;
    }
    let from = pieces.partition_point(|piece| piece.file < file);
    let fitness = |piece: &&Arc<Piece>| {
        let start = piece.part.starts.first().zip(thread.anchor.span.as_ref());
        let reached = start.and_then(|(start, span)| {
            let line = if span.side == Side::Old { start.old } else { start.new };
            (line <= span.lines.end).then_some(line)
        });
        (run.team.reviewers[piece.reviewer].agent.id.as_str() == thread.origin.name(), reached)
    };
    pieces[from..].iter().take_while(|piece| piece.file == file).max_by_key(fitness).cloned()
}
