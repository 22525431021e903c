//! Runs one review from start to end.

use std::{
    collections::BTreeSet,
    mem::take,
    panic::resume_unwind,
    sync::{
        Arc, Mutex, Once,
        atomic::{AtomicUsize, Ordering},
    },
};

use futures_util::future::join_all;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{
    Earlier, Ending, Job, PieceId, ReviewError, Standing, Trace, Update,
    cache::Memory,
    coverage::Tracker,
    job::Report,
    ledger::Ledger,
    plan::{Piece, Work, plan},
    recheck::Recheck,
    reviewer::review,
    route::Router,
    team::Team,
    unit::{Unit, estimate, pack},
    verifier::verify,
};
use crate::{
    agent::{Activity, Halt, Library, Runner, Workspace},
    config::Config,
    llm::LlmError,
    model::{Diff, Locked, Receipt, ThreadId, secrets::Masker, visible_line},
};

/// Why every file is skipped when no model was wanted.
pub const CHECKS_ONLY: &str = "built-in checks only";

/// What the stages of one review share.
pub(super) struct Run {
    pub diff: Arc<Diff>,
    pub config: Arc<Config>,
    pub team: Team,
    pub workspace: Arc<Workspace>,
    pub runner: Runner,
    pub memory: Memory,
    pub earlier: Option<Earlier>,
    pub ledger: Ledger,
    pub tracker: Arc<Tracker>,
    pub report: Report,
    pub cancel: CancellationToken,
    /// It is told of once, however many units it affects.
    pub verifier_failure: Once,
    /// Each with the index of its unit's first file.
    summaries: Mutex<BTreeSet<(usize, String)>>,
    reviewed: Mutex<Vec<PieceId>>,
}

/// A run that is ready for its first request.
struct Prepared {
    run: Run,
    units: Vec<Unit>,
    /// All of them, the cached too, if earlier findings may need theirs.
    pieces: Vec<Arc<Piece>>,
}

/// The places for conversations, given out in the order of asking.
struct Seats {
    free: Semaphore,
    count: usize,
    units_waiting: AtomicUsize,
}

/// Reviews `job.diff`, sending each finding to `report` the moment it is known. `report` is called
/// from several threads and must not block for long.
pub async fn run(
    job: Job,
    report: impl Fn(Update) + Send + Sync + 'static,
    cancel: CancellationToken,
) -> Result<Ending, ReviewError> {
    Ok(resume(job, None, report, cancel).await?.0)
}

/// As [`run`], leaving out what an `earlier` review on another machine has done.
pub async fn resume(
    job: Job,
    earlier: Option<Earlier>,
    report: impl Fn(Update) + Send + Sync + 'static,
    cancel: CancellationToken,
) -> Result<(Ending, Trace), ReviewError> {
    let ask_above = job.options.ask_above;
    let prepare = move || prepare(job, earlier, Arc::new(report), cancel);
    let Prepared { run, units, pieces } = match tokio::task::spawn_blocking(prepare).await {
        Ok(prepared) => prepared?,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        Err(_) => return Err(ReviewError::Refused(Halt::Cancelled.to_string())),
    };
    let estimate = estimate(&run, &units);
    if ask_above.is_some_and(|limit| estimate.cost > limit) && !run.cancel.is_cancelled() {
        run.ledger.close();
        return Ok((Ending::TooCostly(estimate), Trace::default()));
    }
    work_through(&run, units).await;
    verify_heirs(&run).await;
    let mut trace = Trace::default();
    if let Some(recheck) =
        (!run.cancel.is_cancelled()).then(|| Recheck::new(&run, &pieces)).flatten()
    {
        let claims = recheck.claims();
        work_through(&run, pack(&run, Work { pieces: Vec::new(), claims })).await;
        verify_heirs(&run).await;
        trace.grounds = recheck.conclude();
    }
    trace.reviewed = take(&mut run.reviewed.locked());
    trace.reviewed.sort();
    Ok((Ending::Reviewed(run.receipt()), trace))
}

async fn verify_heirs(run: &Run) {
    while let claims = run.ledger.heirs()
        && !claims.is_empty()
    {
        work_through(run, pack(run, Work { pieces: Vec::new(), claims })).await;
    }
}

async fn work_through(run: &Run, units: Vec<Unit>) {
    let count = run.config.settings.limits.concurrency.clamp(1, Semaphore::MAX_PERMITS);
    let seats = Seats { free: Semaphore::new(count), count, units_waiting: units.len().into() };
    join_all(units.into_iter().map(|unit| work_on(run, unit, &seats))).await;
}

/// Blocks while it reads the agents and the whole change.
fn prepare(
    job: Job,
    earlier: Option<Earlier>,
    report: Report,
    cancel: CancellationToken,
) -> Result<Prepared, ReviewError> {
    let Job { diff, repo, config, options, existing, cache } = job;
    let library = (!options.checks_only).then(|| Library::new(config.clone()));
    let team = library.as_ref().map(|library| Team::assemble(library, &options)).transpose()?;
    let memory = Memory::new(cache, options.full);
    let masker = Masker::salted(config.secret_values(), &memory.salt);
    let workspace = Arc::new(Workspace::new(masker, repo, diff.new.clone()));
    let tracker = Tracker::new(&diff, report.clone());
    let watcher = tracker.clone();
    let watch = move |activity| watcher.observe(activity);
    let unposted = existing.iter().map(|placed| &placed.thread).filter(|it| it.posted.is_none());
    let held = Vec::from_iter(unposted.map(|thread| (thread.id, thread.anchor.path.clone())));
    let run = Run {
        team: team.unwrap_or_default(),
        runner: Runner::new(workspace.clone(), &config.settings.limits, cancel.clone(), watch),
        memory,
        ledger: Ledger::new(diff.clone(), existing, &config.settings.review, report.clone()),
        verifier_failure: Once::new(),
        summaries: Mutex::default(),
        reviewed: Mutex::default(),
        earlier,
        diff,
        config,
        workspace,
        tracker,
        report,
        cancel,
    };
    let router = library.as_ref().map(|library| Router::new(library, &run.team)).transpose()?;
    let excuse = match (&router, run.team.obstacle()) {
        (None, _) => Some(CHECKS_ONLY),
        (_, Some(_)) => Some("no model, so built-in checks only"),
        _ => None,
    };
    let (work, mut pieces) = plan(&run, router.as_ref(), excuse, options.shard);
    let units = pack(&run, work);
    // What earlier reviews held back belongs to this one's result, where its file does.
    let has_pieces = |path| {
        let file = run.diff.position(path);
        file.is_some_and(|file| pieces.binary_search_by_key(&file, |piece| piece.file).is_ok())
    };
    for (id, _) in held.iter().filter(|(id, path)| run.standing(*id).is_some() && has_pieces(path))
    {
        run.ledger.carry(*id);
    }
    pieces.retain(|_| run.earlier.is_some());
    drop(router);
    for warning in library.iter().flat_map(Library::take_warnings) {
        (run.report)(Update::Notice(visible_line(&warning).into_owned()));
    }
    run.tracker.observe(Activity::Doing(String::new()));
    Ok(Prepared { run, units, pieces })
}

async fn work_on(run: &Run, unit: Unit, seats: &Seats) {
    let mut seat = seats.free.acquire().await;
    seats.units_waiting.fetch_sub(1, Ordering::Relaxed);
    let Unit { pieces, mut claims } = unit;
    let mut batches = Vec::from_iter((!pieces.is_empty()).then_some(&pieces[..]));
    while let Some(batch) = batches.pop() {
        let Err(halt) = review(run, batch, &mut claims).await else { continue };
        let advice = match halt {
            Halt::Model(LlmError::TooLong(_)) if batch.len() > 1 => {
                batches.extend(batch.chunks(batch.len().div_ceil(2)).rev());
                continue;
            }
            Halt::Model(LlmError::TooLong(_)) => "; set the model's contextWindow to its real size",
            _ => "",
        };
        run.tracker.settle(batch.iter().map(|piece| piece.file), Some(&format!("{halt}{advice}")));
    }
    // Verifying at once gives early verdicts. Near the end the last units go first instead, since
    // each of them has its own verifying still to come.
    let waiting = seats.units_waiting.load(Ordering::Relaxed);
    if !claims.is_empty() && (1..seats.count).contains(&waiting) {
        drop(seat);
        seat = seats.free.acquire().await;
    }
    verify(run, &claims).await;
    drop(seat);
}

impl Run {
    pub fn add_summary(&self, file: usize, summary: String) {
        self.summaries.locked().insert((file, summary));
    }

    pub fn note_reviewed(&self, piece: &Piece) {
        self.reviewed.locked().push(piece.key.piece_id());
    }

    pub fn standing(&self, id: ThreadId) -> Option<&Standing> {
        self.earlier.as_ref()?.standing.get(&id)
    }

    fn receipt(&self) -> Receipt {
        let findings = self.ledger.close();
        let (coverage, unfinished) = self.tracker.conclude();
        let obstacle = self.team.obstacle().filter(|_| !coverage.is_empty());
        let said = self.summaries.locked();
        let mut seen = BTreeSet::from([""]);
        let summaries = said.iter().map(|(_, summary)| summary).filter(|text| seen.insert(text));
        Receipt {
            findings,
            agents: self.runner.bills(),
            summaries: summaries.cloned().collect(),
            incomplete: obstacle.map(LlmError::to_string).or(unfinished),
            coverage,
            run: None,
        }
    }
}
