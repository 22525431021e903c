//! Reviews what the pull request does not remember as reviewed.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{
    BotError, Result, Reviewed,
    budget::{Budget, Weight},
    notes::{DESCRIBED, change_of},
    scene::{Scene, is_lost},
};
use crate::{
    config::Config,
    model::{Event, Locked, Placed, ReviewOptions, Thread, ThreadId, Verbosity},
    pull::{Open, marker::DESCRIPTION},
    review::{self, Cache, Earlier, Ending, IsReviewed, Job, Standing, Update, placing::reanchor},
};

/// What a review needs besides the pull request.
pub struct Sitting {
    pub options: ReviewOptions,
    pub verbosity: Option<Verbosity>,
    /// The threads that this machine has of the pull request, so that what was dismissed here is
    /// not posted.
    pub local: Vec<Thread>,
    pub cache: Arc<dyn Cache>,
    pub cancel: CancellationToken,
}

/// `report` is told of progress, notices and each finding that is new or changed.
pub async fn review(
    open: &Open,
    config: &Config,
    sitting: Sitting,
    report: impl Fn(Event) + Send + Sync + 'static,
) -> Result<Reviewed> {
    let Sitting { options, verbosity, local, cache, cancel } = sitting;
    let started = Timestamp::now();
    let scene = Scene::read(open, config).await?;
    let mut kept = scene.kept(&open.diff);
    kept.retain(|placed| !is_lost(placed));
    let standing = scene.open().map(|own| &own.placed).chain(&kept).map(|placed| {
        let grounds = scene.memory.grounds.get(&placed.thread.id).cloned();
        (placed.thread.id, Standing { is_in_place: !is_lost(placed), grounds })
    });
    let is_reviewed = match options.full {
        true => Box::new(|_: &_, _: &_| Vec::new()),
        false => recollection(&scene, &kept, Budget::new(&open.pull, config, verbosity)),
    };
    let earlier = Earlier { is_reviewed, standing: standing.collect() };

    let mut existing = [scene.threads.clone(), kept].concat();
    let mut seen = HashSet::<ThreadId>::from_iter(existing.iter().map(|it| it.thread.id));
    let unposted = local.into_iter().filter(|it| it.posted.is_none() && seen.insert(it.id));
    existing.extend(reanchor(&open.diff, unposted.collect()));
    let threads = Arc::new(Mutex::new(existing.iter().map(|it| it.thread.clone()).collect()));

    // The budget is applied to all findings together, whichever run or shard found them.
    let mut unbudgeted = config.clone();
    unbudgeted.settings.review.max_findings = usize::MAX;
    let (diff, repo) = (open.diff.clone(), Some(open.repo.clone()));
    let job = Job { diff, repo, config: unbudgeted.into(), options, existing, cache };
    let listener = listener(threads.clone(), report);
    let (Ending::Reviewed(receipt), trace) =
        review::resume(job, Some(earlier), listener, cancel).await?
    else {
        return Err(BotError::Refused("the review would cost more than was allowed".to_owned()));
    };
    let mut threads = HashMap::<_, _>::from_iter(threads.locked().drain(..).map(|it| (it.id, it)));
    let findings = receipt.findings.iter().filter_map(|id| threads.remove(id));
    let findings = reanchor(&open.diff, findings.collect());
    let described =
        scene.named(DESCRIPTION).into_iter().find_map(|note| scene.record(note, DESCRIBED));
    let is_described = described == Some(change_of(&trace));
    Ok(Reviewed { trace, started, is_described, ..Reviewed::new(findings, receipt) })
}

/// A file with forgotten findings is reviewed whole or not at all, so that none is counted twice.
fn recollection(scene: &Scene, kept: &[Placed], budget: Budget) -> IsReviewed {
    let memory = scene.memory.clone();
    let waiting =
        kept.iter().filter(|it| it.thread.state.is_open() && budget.admits(Weight::of(&it.thread)));
    let room = budget.most.saturating_sub(scene.open().count() + waiting.count());
    let mut wanted = Vec::from_iter(memory.forgotten.iter().filter(|(_, it)| budget.admits(*it)));
    wanted.sort_by_key(|(_, weight)| std::cmp::Reverse(weight.severity));
    let wanted =
        HashSet::<_>::from_iter(wanted.into_iter().take(room).map(|(path, _)| path.clone()));
    let patchy = HashSet::<_>::from_iter(memory.forgotten.iter().map(|(path, _)| path.clone()));
    Box::new(move |path, pieces| {
        let known = Vec::from_iter(pieces.iter().map(|piece| memory.has_reviewed(*piece)));
        let starts_over =
            wanted.contains(path) || (patchy.contains(path) && known.contains(&false));
        if starts_over { Vec::new() } else { known }
    })
}

fn listener(
    threads: Arc<Mutex<Vec<Thread>>>,
    report: impl Fn(Event) + Send + Sync + 'static,
) -> impl Fn(Update) + Send + Sync + 'static {
    move |update| match update {
        Update::Progress(progress) => report(Event::Progress(progress)),
        Update::Notice(notice) => report(Event::Notice(notice)),
        update => {
            if let Some(thread) = update.apply(&mut threads.locked()) {
                report(Event::Thread(Placed::as_anchored(thread.clone()).into()));
            }
        }
    }
}
