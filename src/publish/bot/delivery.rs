//! Posts a review. The summary goes last, so that its memory never claims what was not posted.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

use super::{
    BotError, Delivered, Options, Result, Reviewed, RunOutcome, RunRecord,
    budget::{Budget, Weight},
    check_head, fallback,
    memory::{MEMORY, Memory},
    notes::Pen,
    pipeline_of, record,
    scene::{Own, Scene, followed, is_lost},
    sifting::{Sifted, is_check, sift},
    summary::{Summary, brief, error_comment},
};
use crate::{
    config::Config,
    forge::ForgeError,
    model::{Placed, Pull, Receipt, State, Thread, ThreadId},
    publish::MAX_BODY,
    pull::{
        Open,
        marker::{self, ERROR, Marker, SUMMARY},
    },
    report::counted,
    review::{
        Stage,
        intake::{Admission, Intake},
        rank,
    },
};

/// For the markers around the memory.
const MARGIN: usize = 500;

struct Delivery<'a> {
    pen: Pen<'a>,
    /// As it is now, which may have other labels than when the review began.
    pull: Pull,
    reviewed: Reviewed,
    budget: Budget,
    sifted: Sifted,
    warnings: Vec<String>,
}

/// Puts on the pull request what it lacks of `reviewed`, and brings the summary up to date.
pub async fn post(
    open: &Open,
    config: &Config,
    reviewed: Reviewed,
    options: &Options,
) -> Result<Delivered> {
    let pen = Pen::new(open, config);
    let scene = Scene::read(open, config).await?;
    let pull = open.forge.pull(open.pull.number).await?;
    check_head(&pull, &open.pull.head.commit, "the review is of")?;
    let budget = Budget::new(&pull, config, options.verbosity);
    let sifted = sift(&open.diff, &scene, &reviewed, budget);
    let mut delivery = Delivery { pen, pull, reviewed, budget, sifted, warnings: Vec::new() };
    match (delivery.send(scene, options).await, config.env.var("GITHUB_STEP_SUMMARY")) {
        (Ok(scene), _) => Ok(delivery.outcome(&scene)),
        (Err(BotError::Forge(ForgeError::Denied(why))), Some(file)) => {
            delivery.fall_back(&why, file).await
        }
        (Err(error), _) => Err(error),
    }
}

/// The findings of `reviewed` together with those of earlier runs that still hold. Posts nothing.
pub async fn as_it_stands(
    open: &Open,
    config: &Config,
    reviewed: &Reviewed,
) -> Result<Vec<Placed>> {
    let scene = Scene::read(open, config).await?;
    let (pen, pull) = (Pen::new(open, config), open.pull.clone());
    let (budget, reviewed) = (Budget::new(&pull, config, None), reviewed.clone());
    let sifted = sift(&open.diff, &scene, &reviewed, budget);
    let delivery = Delivery { pen, pull, reviewed, budget, sifted, warnings: Vec::new() };
    Ok([&delivery.sifted.chosen[..], &delivery.outcome(&scene).threads].concat())
}

/// Says on the pull request why a run that began at `started` has no review to post.
pub async fn post_failure(
    open: &Open,
    config: &Config,
    started: Timestamp,
    why: &str,
) -> Result<()> {
    let pen = Pen::new(open, config);
    let reason = Some(brief(why, &pen.style));
    let run = RunRecord { reason, ..RunRecord::ending(&open.pull.head.commit, started) };
    if let Err(why) = pen.unlabel(&open.pull).await {
        tracing::warn!("the label could not be taken off: {why}");
    }
    report_failure(&pen, pen.look().await?, &run).await
}

/// The comment holds the runs too, since there may be no summary yet.
async fn report_failure(pen: &Pen<'_>, scene: Scene, run: &RunRecord) -> Result<()> {
    if !pen.config.settings.review.post_error_comment {
        return Ok(());
    }
    let job_url = pipeline_of(&pen.open.pull, &pen.config.env).and_then(|job| job.job_url);
    let text =
        error_comment(run.reason.as_deref().unwrap_or_default(), job_url.as_deref(), &pen.style);
    let body = |scene: &Scene| format!("{text}\n\n{}", record::marker(&runs_with(scene, run)));
    pen.keep(scene, ERROR, body, |scene| has_run(scene, run)).await.map(drop)
}

impl Delivery<'_> {
    /// Returns the pull request as it is afterwards.
    async fn send(&mut self, mut scene: Scene, options: &Options) -> Result<Scene> {
        for own in scene.open().filter(|own| self.sifted.fixed.contains(&own.id())) {
            self.pen.mark_fixed(own).await?;
        }
        if !self.sifted.chosen.is_empty() {
            scene = self.pen.post(&self.sifted.chosen).await?;
        } else if !self.sifted.fixed.is_empty() {
            scene = self.pen.look().await?;
        }
        scene = self.settle_race(scene).await?;
        // Those of a run that was cut short too.
        let new =
            Vec::from_iter(scene.open().filter(|own| !scene.memory.posted.contains(&own.id())));
        let invited = self.pen.invite_ratings(&new).await;
        self.warnings.extend(invited.err().map(|why| format!("no rating reactions: {why}")));
        if let Some(markdown) = &self.reviewed.description {
            if self.pen.config.settings.review.describe.in_body {
                let refusal = self.pen.describe_in_body(markdown).await.err();
                self.warnings.extend(
                    refusal.map(|why| format!("the pull request's text is left as it is: {why}")),
                );
            }
            scene = self.pen.describe(scene, markdown, &self.reviewed.trace).await?;
        }

        let (run, memory) = (self.record(), self.memory(&scene));
        let began = Instant::now();
        // Read afresh, so that a rival has as little time as can be to come between.
        self.keep_summary(self.pen.look().await?, &run, &memory).await?;
        let edit = began.elapsed();
        let labelled = self.keep_labels(&scene, &run).await;
        self.warnings.extend(labelled.err().map(|why| format!("no labels: {why}")));
        // A rival that read the summary before our edit has written its own by then.
        sleep_until(began + 2 * edit).await;
        scene = self.pen.look().await?;
        if !has_run(&scene, &run) {
            scene = self.keep_summary(scene, &run, &memory).await?;
        }
        if run.outcome != RunOutcome::Complete {
            report_failure(&self.pen, self.pen.look().await?, &run).await?;
        } else if options.remove_error_comment && !self.reviewed.is_mechanical() {
            self.pen.remove(&scene, ERROR).await?;
        }
        Ok(scene)
    }

    /// The labels say that a model has reviewed this head, so a run without one can only remove them.
    async fn keep_labels(&self, scene: &Scene, run: &RunRecord) -> Result<()> {
        let is_complete = |run: &RunRecord| run.outcome == RunOutcome::Complete;
        let was_read = run.reviewed + run.cached > 0 || self.reviewed.receipt.coverage.is_empty();
        if self.reviewed.is_mechanical() {
            if !scene.runs().iter().any(|it| it.head == run.head && is_complete(it)) {
                self.pen.unlabel(&self.pull).await?;
            }
        } else if was_read || !is_complete(run) {
            self.pen.label(&self.pull, is_complete(run)).await?;
        }
        Ok(())
    }

    async fn keep_summary(&self, scene: Scene, run: &RunRecord, memory: &Memory) -> Result<Scene> {
        let body = |scene: &Scene| self.summary_body(scene, run, memory.clone());
        self.pen.keep(scene, SUMMARY, body, |scene| has_run(scene, run)).await
    }

    /// Withdraws what a rival posted first.
    async fn settle_race(&mut self, scene: Scene) -> Result<Scene> {
        let ours = HashSet::from_iter(self.sifted.chosen.iter().map(|it| it.thread.id));
        let withdrawn = self.pen.withdraw_duplicates(&scene, &ours).await?;
        if withdrawn.is_empty() {
            return Ok(scene);
        }
        for (double, original) in withdrawn.into_iter().filter(|(a, b)| a != b) {
            self.sifted.chosen.retain(|placed| placed.thread.id != double);
            self.sifted.dropped.duplicate += 1;
            let grounds = &mut self.reviewed.trace.grounds;
            grounds.remove(&double).map(|it| grounds.insert(original, it));
        }
        self.pen.look().await
    }

    async fn fall_back(self, why: &str, file: &str) -> Result<Delivered> {
        let (scene, style) = (self.pen.look().await?, &self.pen.style);
        let is_unposted = |it: &&Placed| scene.own.iter().all(|own| own.id() != it.thread.id);
        let chosen = Vec::from_iter(self.sifted.chosen.iter().filter(is_unposted).cloned());
        let (runs, standing) = (runs_with(&scene, &self.record()), self.standing(&scene));
        let mut summary = self.summary(&scene, &standing, &runs);
        summary.open.extend(chosen.iter().map(|placed| (placed, None)));
        summary.open.sort_by_cached_key(|(placed, _)| rank(&placed.thread));
        let file = self.pen.config.env.cwd.join(file);
        fallback::write_job_summary(&file, &summary.markdown(), &chosen, style)?;
        let mut delivered = self.outcome(&scene);
        delivered.receipt.findings.splice(..0, chosen.iter().map(|it| it.thread.id));
        delivered.annotations = chosen.iter().map(|it| fallback::annotation(it, style)).collect();
        delivered.threads.extend(chosen);
        delivered.warnings.push(format!("nothing could be posted: {why}"));
        let line = "The review is in the job's summary and annotations".to_owned();
        Ok(Delivered { line, posted: 0, fixed: 0, ..delivered })
    }

    fn record(&self) -> RunRecord {
        let (receipt, sifted) = (&self.reviewed.receipt, &self.sifted);
        let run = RunRecord::of(receipt, &self.pull.head.commit, self.reviewed.started);
        let mut dropped = sifted.dropped;
        dropped += self.reviewed.saved.dropped;
        RunRecord {
            reason: receipt.incomplete.as_ref().map(|why| brief(why, &self.pen.style)),
            verbosity: self.budget.verbosity,
            posted: sifted.chosen.len(),
            fixed: sifted.fixed.len(),
            dropped,
            parts: self.reviewed.saved.parts(&run.id),
            ..run
        }
    }

    /// All but the pieces of this run.
    fn memory(&self, scene: &Scene) -> Memory {
        let (sifted, Reviewed { trace, receipt, findings, .. }) = (&self.sifted, &self.reviewed);
        let mut memory = scene.memory.clone();
        // An older version of a file must not pass for reviewed once its findings are let go.
        let is_partial = receipt.incomplete.is_some() || trace.reviewed.is_empty();
        memory.reviewed.retain(|_| is_partial && !sifted.has_let_go && sifted.fixed.is_empty());
        memory.posted = scene.open().map(|own| own.id()).collect();
        memory.grounds.extend(trace.grounds.clone());
        memory.forgotten.clone_from(&sifted.forgotten);
        memory.echoed =
            self.echoed(scene).map(|it| (it.thread.id, Weight::of(&it.thread).severity)).collect();

        let (checks, held): (Vec<_>, Vec<_>) = sifted.held.iter().partition(|it| is_check(it));
        memory.checked = BTreeSet::from_iter(checks.iter().map(|it| it.thread.anchor.path.clone()));
        // These come back if the code that refuted them goes, or the settings change.
        let may_return = |it: &&Placed| {
            !is_lost(it) && matches!(Stage::of(&it.thread), Some(Stage::Verifier | Stage::Budget))
        };
        memory.kept.clear();
        for placed in held.into_iter().chain(sifted.set_aside.iter().filter(may_return)) {
            memory.keep(&placed.thread, &self.pen.style);
        }
        let mended = findings.iter().filter(|it| sifted.fixed.contains(&it.thread.id));
        for placed in mended.filter(may_return) {
            // Its comment stays fixed, so it would come back as another.
            let thread = Thread { id: ThreadId::random(), posted: None, ..placed.thread.clone() };
            memory
                .grounds
                .extend(trace.grounds.get(&placed.thread.id).map(|it| (thread.id, it.clone())));
            memory.keep(&thread, &self.pen.style);
        }
        memory
    }

    fn summary_body(&self, scene: &Scene, run: &RunRecord, memory: Memory) -> String {
        let (runs, standing) = (runs_with(scene, run), self.standing(scene));
        let text = format!(
            "{}\n\n{}",
            self.summary(scene, &standing, &runs).markdown(),
            record::marker(&runs)
        );
        let room = MAX_BODY.saturating_sub(text.len() + MARGIN);
        let data = memory.write(&self.pull.head.commit, &self.reviewed.trace.reviewed, room);
        format!("{text}\n\n{}", marker::write(&Marker::Record { name: MEMORY.to_owned(), data }))
    }

    fn summary<'s>(
        &'s self,
        scene: &Scene,
        standing: &'s [Placed],
        runs: &'s [RunRecord],
    ) -> Summary<'s> {
        let is_back = |Placed { thread: was, .. }: &Placed| {
            let mut open = standing.iter().map(|placed| &placed.thread);
            open.any(|is| is.anchor.path == was.anchor.path && is.title == was.title)
        };
        let own = |state| {
            scene.own.iter().map(|own| &own.placed).filter(move |it| it.thread.state == state)
        };
        let incomplete = self.reviewed.receipt.incomplete.as_deref();
        let url = |placed: &'s Placed| placed.thread.posted.as_ref()?.url.as_deref();
        let held = self.sifted.held.iter().map(|placed| Weight::of(&placed.thread));
        Summary {
            open: standing.iter().map(|placed| (placed, url(placed))).collect(),
            held: held.chain(self.sifted.forgotten.iter().map(|(_, weight)| *weight)).collect(),
            fixed: own(State::Fixed).filter(|placed| !is_back(placed)).count(),
            resolved: own(State::Resolved).count(),
            incomplete: incomplete.or_else(|| self.earlier_trouble(runs)),
            receipt: &self.reviewed.receipt,
            budget: self.budget,
            runs,
            style: &self.pen.style,
        }
    }

    /// Why the latest review by a model fell short, if this run has done nothing about that.
    fn earlier_trouble<'s>(&self, runs: &'s [RunRecord]) -> Option<&'s str> {
        let is_by_model = |run: &&RunRecord| run.reviewed + run.cached > 0 || run.reason.is_some();
        runs.iter().rfind(is_by_model).filter(|_| self.reviewed.is_mechanical())?.reason.as_deref()
    }

    /// The open threads of the pull request that stand for findings, by rank.
    fn standing(&self, scene: &Scene) -> Vec<Placed> {
        let own = scene.open().filter(|own| !self.sifted.fixed.contains(&own.id()));
        // A rival run may not have withdrawn its duplicates yet.
        let mut intake = Intake::new(self.pen.open.diff.clone(), Vec::new());
        let own = own.filter(|own| matches!(intake.adopt(own.placed.clone()), Admission::New(_)));
        let placed = |own: &Own| {
            let (now, before) = (&self.reviewed.trace.grounds, &scene.memory.grounds);
            let grounds = now.get(&own.id()).or(before.get(&own.id()));
            let moved =
                grounds.and_then(|it| followed(&self.pen.open.diff, &own.placed, it.home()));
            moved.unwrap_or_else(|| own.placed.clone())
        };
        let mut standing = Vec::from_iter(own.map(placed).chain(self.echoed(scene)));
        standing.sort_by_cached_key(|placed| rank(&placed.thread));
        standing
    }

    /// Other people's open threads that say what a finding said, each with the finding's severity.
    fn echoed<'s>(&'s self, scene: &'s Scene) -> impl Iterator<Item = Placed> + 's {
        scene.threads.iter().filter_map(|placed| {
            let id = placed.thread.id;
            let earlier = scene.memory.echoed.get(&id).filter(|_| !is_lost(placed));
            let severity = self.sifted.repeated.get(&id).or(earlier)?;
            let is_others =
                placed.thread.state.is_open() && scene.own.iter().all(|own| own.id() != id);
            let mut echo = is_others.then(|| placed.clone())?;
            echo.thread.severity = echo.thread.severity.or(Some(*severity));
            Some(echo)
        })
    }

    fn outcome(&self, scene: &Scene) -> Delivered {
        let Sifted { chosen, held, forgotten, set_aside, fixed, repeated, .. } = &self.sifted;
        let closed = scene
            .threads
            .iter()
            .filter(|it| !it.thread.state.is_open() && repeated.contains_key(&it.thread.id));
        let threads =
            [&self.standing(scene)[..], held, set_aside, &Vec::from_iter(closed.cloned())].concat();
        let findings = threads.iter().map(|placed| placed.thread.id).collect();
        let unlisted = (!forgotten.is_empty()).then(|| {
            let findings = counted(forgotten.len(), "held-back finding");
            format!("the report lacks {findings} that the summary could not keep; --full finds all")
        });
        let (posted, held, fixed) = (chosen.len(), held.len() + forgotten.len(), fixed.len());
        let others = [(fixed, "marked as fixed"), (held, "held back")];
        let others = others.into_iter().filter(|(count, _)| *count > 0);
        let others = String::from_iter(others.map(|(count, fate)| format!(", {count} {fate}")));
        Delivered {
            line: format!(
                "Posted the summary and {} on {}{others}",
                counted(posted, "new finding"),
                self.pull.url
            ),
            receipt: Receipt { findings, ..self.reviewed.receipt.clone() },
            warnings: self.warnings.iter().cloned().chain(unlisted).collect(),
            annotations: Vec::new(),
            posted,
            held,
            fixed,
            threads,
        }
    }
}

/// A review that is posted again keeps its first record, in which its findings were news.
fn runs_with(scene: &Scene, run: &RunRecord) -> Vec<RunRecord> {
    let mut runs = scene.runs();
    runs.retain(|earlier| !run.parts.contains(&earlier.id));
    if runs.iter().all(|earlier| earlier.id != run.id) {
        runs.push(run.clone());
    }
    runs
}

fn has_run(scene: &Scene, run: &RunRecord) -> bool {
    scene.runs().iter().any(|known| known.id == run.id)
}
