//! One commit for each phase, with that phase's files and nobody else's, and its push.

use std::process::Stdio;

use super::{Go, Outcome, ci};
use crate::{
    config::Config,
    git::Repo,
    model::{
        Patch, RepoPath,
        plan::{CheckStatus, CiWatch, StepStatus},
        visible,
    },
    plan::{
        PlanError, Result, document::Phase, folder::hash, snapshot::Snapshot, state::PhaseRecord,
    },
    process,
    workflow::{
        Seat, gates,
        writers::{Context, Host, WriteError},
    },
    worktree,
};

/// How many of the latest commits are searched for a phase's.
const RECENT_COMMITS: &str = "--max-count=200";
const NAMED_FILES: usize = 5;

/// The files that a phase's commit would hold, each with the hash of its bytes.
#[derive(Default, PartialEq)]
pub(super) struct Contents(Vec<(RepoPath, Option<String>)>);

struct Change {
    path: RepoPath,
    is_untracked: bool,
}

/// An untracked file is in nobody's way, unless a phase made it while nothing was being committed.
pub fn check_clean(plan: &Snapshot, config: &Config, repo: &Repo) -> Result<()> {
    let open = || plan.document.phases.iter().filter(|phase| !plan.phase_status(phase).is_done());
    let is_made = |path| plan.state.phases.iter().flat_map(PhaseRecord::paths).any(|it| it == path);
    let changes = changes(config, repo)?;
    let dirt = changes.iter().filter(|change| !change.is_untracked || is_made(&change.path));
    let paths = dirt.map(|change| &change.path);
    match Vec::from_iter(paths.filter(|path| !open().any(|phase| owns(plan, phase, path)))) {
        none if none.is_empty() => Ok(()),
        some => Err(PlanError(format!(
            "--commit needs a clean working tree; commit or stash your changes to {}",
            named(&some)
        ))),
    }
}

/// A file that has changes of the user's would take them into the phase's commit.
pub fn check_untouched(plan: &Snapshot, phase: &str, patch: &Patch, cx: &Context) -> Result<()> {
    let is_ours = |path: &RepoPath| match plan.document.phase(phase) {
        Some(phase) => owns(plan, phase, path),
        None => plan.state.phase(phase).is_some_and(|record| record.paths().any(|it| it == path)),
    };
    let changes = changes(&cx.config, &cx.repo)?;
    let edited = patch.edits.iter().map(|edit| &edit.path);
    match Vec::from_iter(
        edited.filter(|path| !is_ours(path) && changes.iter().any(|it| it.path == **path)),
    ) {
        none if none.is_empty() => Ok(()),
        some => Err(PlanError(format!(
            "your own changes to {} would be committed with the phase; commit or stash them",
            named(&some)
        ))),
    }
}

impl Go<'_> {
    /// Empty when nothing is being committed.
    pub(super) fn contents(&self, phase: &Phase) -> Outcome<Contents> {
        if !self.commits {
            return Ok(Contents::default());
        }
        let (plan, changes) = (self.folder.read()?, changes(&self.cx.config, &self.cx.repo)?);
        let ours = changes.into_iter().map(|it| it.path).filter(|path| takes(&plan, phase, path));
        let mut files = Vec::from_iter(ours.map(|path| {
            let bytes = worktree::read(self.cx.repo.root(), &path).ok().flatten();
            (path, bytes.as_deref().map(hash))
        }));
        files.sort();
        Ok(Contents(files))
    }

    /// None if the phase has changed nothing.
    pub(super) async fn commit(&self, plan: &Snapshot, phase: &Phase) -> Outcome<Option<String>> {
        let step = self.step("commit", &phase.title);
        let claims = || gates::claims(&self.cx.config, &self.cx.repo).into_iter();
        let head = || claims().find(|claim| claim.file.starts_with("HEAD at "));
        let was_approved = head().is_some_and(|claim| claim.approved);
        let commit = step.during(self.commit_once(&step, plan, phase)).await?;
        // Our commit adds nothing of anyone else's, so the gates need no new consent for it.
        if let Some(claim) = was_approved.then(head).flatten() {
            claim.approve().map_err(WriteError::failed)?;
        }
        let message = commit
            .as_ref()
            .map_or("Nothing to commit".to_owned(), |id| format!("Committed {id:.8}"));
        step.doing(&message);
        self.log("commit", Some(&phase.id), None, &message).map(|()| commit)
    }

    /// Pushes the branch if a phase's commit is waiting for that. What is pushed is what is
    /// watched, since the user may have added a fix or rebased.
    pub(super) async fn push(&self) -> Outcome {
        let plan = self.plan().await?;
        let waiting = plan.state.phases.iter().filter(|it| ci::is_pending(it) && !it.is_pushed);
        for record in waiting {
            let step = self.step("push", &plan.document.branch);
            let watch = step.during(self.push_branch(&step, &plan.document.branch)).await?;
            let message = match watch.status {
                CheckStatus::Pending => format!("Pushed {:.8}", watch.commit),
                _ => watch.detail.clone(),
            };
            step.doing(&message);
            let commit = find(&step, &trailer(&plan, &record.id)).await.or(record.commit.clone());
            self.record(&record.id, |record| {
                (record.commit, record.ci, record.is_pushed) = (commit, Some(watch), true);
            })?;
            self.log("push", Some(&record.id), None, &message)?;
        }
        Ok(())
    }

    /// The one that `git push` would take.
    pub(super) async fn remote(&self, branch: &str) -> Outcome<Option<String>> {
        let remotes = self.seat.git(&["remote"]).await?;
        let remotes = Vec::from_iter(remotes.lines());
        let keys = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        let mut wanted = Vec::new();
        for key in &keys {
            wanted.push(self.setting(key).await?);
        }
        wanted.push("origin".to_owned());
        let chosen = wanted.into_iter().find(|name| remotes.contains(&name.as_str()));
        match (chosen, &remotes[..]) {
            (Some(chosen), _) => Ok(Some(chosen)),
            (None, [] | [_]) => Ok(remotes.first().map(|only| (*only).to_owned())),
            _ => {
                Err(WriteError::failed("there are several remotes; set remote.pushDefault in git"))
            }
        }
    }

    async fn setting(&self, key: &str) -> Outcome<String> {
        self.seat.git(&["config", "--default", "", "--get", key]).await
    }

    async fn commit_once(
        &self,
        step: &Seat,
        plan: &Snapshot,
        phase: &Phase,
    ) -> Outcome<Option<String>> {
        let trailer = trailer(plan, &phase.id);
        let changes = changes(&self.cx.config, &self.cx.repo)?;
        let (ours, others): (Vec<_>, Vec<_>) =
            changes.iter().map(|it| &it.path).partition(|path| takes(plan, phase, path));
        if !others.is_empty() {
            step.say(&format!("not this phase's, so left uncommitted: {}", named(&others)));
        }
        if ours.is_empty() {
            let was_begun = plan.state.phase(&phase.id).is_some_and(|it| it.is_committing);
            return Ok(if was_begun { find(step, &trailer).await } else { None });
        }
        let spec = |path: &RepoPath| format!(":(literal,top){path}");
        let is_new = |change: &&Change| change.is_untracked && ours.contains(&&change.path);
        let new = Vec::from_iter(changes.iter().filter(is_new).map(|change| spec(&change.path)));
        let all = Vec::from_iter(ours.iter().map(|path| spec(path)));
        let message = visible(&self.cx.masker().mask(&message(plan, phase, &trailer))).into_owned();
        self.record(&phase.id, |record| record.is_committing = true)?;
        let commit = ["commit", "--quiet", "--only", "--message", &message, "--"];
        // What a hook formats and stages gets into the commit, but not into the real index.
        let refresh = ["reset", "--quiet", "--"];
        for (verb, paths) in [(&["add", "--"][..], &new), (&commit, &all), (&refresh, &all)] {
            if !paths.is_empty() {
                let arguments =
                    Vec::from_iter(verb.iter().copied().chain(paths.iter().map(String::as_str)));
                let done = step.git(&arguments).await;
                done.map_err(|stop| refusal(stop, "Mend that, and `plan go` again"))?;
            }
        }
        step.git(&["rev-parse", "HEAD"]).await.map(Some)
    }

    async fn push_branch(&self, step: &Seat, branch: &str) -> Outcome<CiWatch> {
        let tip = format!("refs/heads/{branch}");
        let watch = ci::pending(&step.git(&["rev-parse", "--verify", &tip]).await?);
        let Some(remote) = self.remote(branch).await?.filter(|_| self.commits) else {
            let why = if self.commits { "there is no remote" } else { "--no-commit was given" };
            let detail = format!("it was not pushed, because {why}");
            return Ok(CiWatch { status: CheckStatus::Skip, detail, ..watch });
        };
        let is_tracking = !self.setting(&format!("branch.{branch}.remote")).await?.is_empty();
        let upstream = if is_tracking { "--no-set-upstream" } else { "--set-upstream" };
        let pushed =
            step.git(&["push", "--quiet", upstream, "--", &remote, &format!("{tip}:{tip}")]).await;
        let cure = "Nothing is forced: pull, or mend what git says, and `plan go` again";
        pushed.map(|_| watch).map_err(|stop| refusal(stop, cure))
    }
}

fn trailer(plan: &Snapshot, phase: &str) -> String {
    format!("Plan: {}/{phase}", plan.id)
}

/// A phase's commit, though its process died before recording it or a rebase has changed its id.
async fn find(step: &Seat, trailer: &str) -> Option<String> {
    let log = ["log", "--no-show-signature", RECENT_COMMITS, "--format=%x01%H%n%B"];
    let log = step.git(&log).await.ok()?;
    let made = log.split('\u{1}').find(|entry| entry.lines().any(|line| line == trailer))?;
    made.lines().next().map(str::to_owned)
}

/// What git refuses blocks the plan, which is not an error of revdeck's.
fn refusal(stop: WriteError, cure: &str) -> WriteError {
    let WriteError::Failed(why) = stop else { return stop };
    let said = Vec::from_iter(why.lines().filter(|line| !line.starts_with("hint:")));
    WriteError::Incomplete(format!("{}. {cure}", said.join(" ").trim_end_matches(['.', ' '])))
}

/// A lock file that a gate has rewritten goes into the phase's commit too, if a task names it.
fn takes(plan: &Snapshot, phase: &Phase, path: &RepoPath) -> bool {
    owns(plan, phase, path) || phase.tasks.iter().flat_map(|it| &it.scopes).any(|it| it.names(path))
}

/// Whether one of the phase's patches changed `path`, or a person did for a task that they ticked.
fn owns(plan: &Snapshot, phase: &Phase, path: &RepoPath) -> bool {
    let record = plan.state.phase(&phase.id);
    let by_hand = phase.tasks.iter().filter(|task| {
        plan.task_status(phase, task) == StepStatus::Completed
            && !record.and_then(|it| it.tasks.get(&task.id)).is_some_and(|it| it.is_by_worker)
    });
    record.is_some_and(|record| record.paths().any(|it| it == path))
        || by_hand.flat_map(|task| &task.scopes).any(|scope| scope.holds(path))
}

fn message(plan: &Snapshot, phase: &Phase, trailer: &str) -> String {
    let subject = phase.commit.as_ref().map(|it| it.text.clone()).unwrap_or_else(|| {
        let (first, rest) = phase.title.split_at(phase.title.ceil_char_boundary(1));
        let is_acronym = rest.starts_with(char::is_uppercase);
        format!("feat: {}{rest}", if is_acronym { first.to_owned() } else { first.to_lowercase() })
    });
    let done = phase.tasks.iter().filter(|it| plan.task_status(phase, it) == StepStatus::Completed);
    let tasks = Vec::from_iter(done.map(|task| format!("- {}", task.title))).join("\n");
    let parts = [&subject, &phase.objective, &tasks, trailer];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

/// Whatever git is set to hide.
fn changes(config: &Config, repo: &Repo) -> Result<Vec<Change>> {
    let mut git = process::command("git", &config.env);
    git.args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
    git.current_dir(repo.root()).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    let output = git.output().map_err(|error| PlanError(format!("cannot run git: {error}")))?;
    if !output.status.success() {
        let why = String::from_utf8_lossy(&output.stderr);
        return Err(PlanError(format!("git status failed: {}", why.trim())));
    }
    let change = |entry: &[u8]| {
        let (status, path) = entry.split_at_checked("XY ".len())?;
        Some(Change { path: RepoPath::new(path), is_untracked: status.starts_with(b"??") })
    };
    Ok(output.stdout.split(|byte| *byte == 0).filter_map(change).collect())
}

fn named(paths: &[&RepoPath]) -> String {
    let names =
        Vec::from_iter(paths.iter().take(NAMED_FILES).map(|path| path.to_text())).join(", ");
    match paths.len().saturating_sub(NAMED_FILES) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
