//! `new`, `update`, `finalize` and `go`, as runs.

use async_trait::async_trait;

use super::{
    Folder, PlanError, Plans, Result,
    document::{Header, slug},
    edits::{check_unfinished, return_to_draft},
    folder::News,
    go, planner,
    shelf::check_branch_name,
    snapshot::Snapshot,
};
use crate::{
    config::Config,
    git::Repo,
    model::{
        Consent, Decision, RunMode, RunOrder, Work,
        plan::{Inquiry, NewPlan, PlanOrder, PlanStatus, Weight},
    },
    report::counted,
    workflow::{Job, JobStep, Pace, Product, Seat, writers::WriteError},
};

const LATER: &str = "Later";
const NOW: &str = "Now";
const IN_THE_BACKGROUND: &str = "In the background";
const KEEP_PLANNING: &str = "Not yet: keep planning";

pub struct PlanJob {
    plans: Plans,
    folder: Folder,
    verb: Verb,
    /// Starts another run.
    launch: Box<dyn Fn(RunOrder) + Send + Sync>,
}

enum Verb {
    New { prompt: String },
    Update { instructions: String, branch: Option<String> },
    Finalize,
    Go { commits: Option<bool> },
}

impl PlanJob {
    /// Fails now for whatever is sure to fail. Puts the plan's id in `order`, so that a rerun or a
    /// background process finds the same plan.
    pub fn new(
        plans: Plans,
        order: &mut PlanOrder,
        config: &Config,
        repo: &Repo,
        launch: impl Fn(RunOrder) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (folder, verb) = match order {
            PlanOrder::New { plan, prompt } => {
                let folder = empty_draft(&plans, plan, prompt, config)?;
                plan.slug.clone_from(&folder.id);
                (folder, Verb::New { prompt: prompt.clone() })
            }
            PlanOrder::Update { words, branch } => {
                let folder = plans.find(&take_name(&plans, words))?;
                let instructions = words.join(" ");
                words.insert(0, folder.id.clone());
                branch.as_deref().map_or(Ok(()), check_branch_name)?;
                (folder, Verb::Update { instructions, branch: branch.clone() })
            }
            PlanOrder::Finalize { plan } => (pin(&plans, plan)?, Verb::Finalize),
            PlanOrder::Go { plan, commits } => (pin(&plans, plan)?, Verb::Go { commits: *commits }),
        };
        folder.check_idle()?;
        let plan = folder.read()?;
        check_unfinished(&plan)?;
        match verb {
            Verb::Go { commits } => go::preflight(&plans, &plan, commits, config, repo)?,
            Verb::Finalize if plans.annotations(&plan)?.is_empty() => {
                check_strictly(&plans, &plan)?
            }
            _ => {}
        }
        Ok(Self { plans, folder, verb, launch: Box::new(launch) })
    }

    /// For the list of runs.
    pub fn name(&self) -> String {
        let short = self.folder.id.split_once('-').map_or(&*self.folder.id, |(_, rest)| rest);
        format!("plan {} {short}", self.verb.name())
    }

    async fn update(&self, seat: &Seat, instructions: &str) -> Result<String, WriteError> {
        let _running = self.folder.claim()?;
        let mut said = Vec::new();
        if let Verb::Update { branch: Some(branch), .. } = &self.verb {
            self.folder.change(|plan| {
                let values = [(Header::Branch, branch.as_str())];
                plan.rewrite(plan.document.showing(&values, |_, task| task.mark));
                Ok(())
            })?;
            said.push(format!("The plan's branch is now {branch}."));
        }
        let plan = self.folder.read()?;
        let has_work = !instructions.trim().is_empty()
            || matches!(self.verb, Verb::New { .. })
            || !plan.state.briefing.is_empty()
            || !self.plans.annotations(&plan)?.is_empty();
        if has_work {
            let summary =
                planner::revise(seat, &self.plans, &self.folder, instructions, true).await?;
            said.push(summary);
        } else if said.is_empty() {
            plan.check(Weight::Error)?;
            said.push("Nothing to work in: give instructions, or annotate the plan.".to_owned());
        }
        let plan = self.folder.read()?;
        said.extend(plan.document.problems.iter().map(ToString::to_string));
        if let pending @ 1.. = self.plans.annotations(&plan)?.len() {
            let pending = counted(pending, "annotation");
            said.push(format!("The planner has left {pending} pending; `plan show` lists them."));
        }
        said.push(outline(&plan));
        if seat.order().mode != RunMode::Attended {
            said.push(self.folder.path().display().to_string());
        }
        Ok(said.join("\n"))
    }

    async fn finalize(&self, seat: &Seat) -> Result<String, WriteError> {
        let running = self.folder.claim()?;
        if !self.plans.annotations(&self.folder.read()?)?.is_empty() {
            seat.say(&planner::revise(seat, &self.plans, &self.folder, "", true).await?);
        }
        let plan = self.folder.change(|plan| {
            check_strictly(&self.plans, plan)?;
            return_to_draft(plan);
            (plan.state.status, plan.state.briefing) = (PlanStatus::Ready, Vec::new());
            Ok(plan.clone())
        })?;
        self.log("finalized", "Ready")?;
        plan.document.problems.iter().for_each(|warning| seat.say(&format!("warning: {warning}")));
        drop(running);
        let question = format!("{} is ready. Carry it out?", plan.id);
        let options = [LATER, NOW, IN_THE_BACKGROUND, KEEP_PLANNING].map(str::to_owned).into();
        match ask(seat, Inquiry { question, options, is_closed: true }).await.as_deref() {
            Some(NOW) => go::run(seat, &self.plans, &self.folder, None).await,
            Some(IN_THE_BACKGROUND) => {
                let commits = go::commit_policy(seat, plan.state.commits).await;
                let work = Work::Plan(PlanOrder::Go { plan: plan.id.clone(), commits });
                go::preflight(
                    &self.plans,
                    &plan,
                    commits,
                    &seat.setting().config,
                    &seat.setting().repo,
                )?;
                (self.launch)(RunOrder { work, mode: RunMode::Background, ..seat.order().clone() });
                Ok(format!("{} goes on in the background; `revdeck runs` shows it", plan.id))
            }
            Some(KEEP_PLANNING) => {
                self.folder.check_idle()?;
                self.folder
                    .change(|plan| check_unfinished(plan).map(|()| return_to_draft(plan)))?;
                self.log("updated", "A draft again")?;
                Ok(outline(&self.folder.read()?))
            }
            _ => Ok(outline(&plan)),
        }
    }

    fn log(&self, kind: &str, message: &str) -> Result<()> {
        self.folder.log(News { kind, actor: "user", message, ..News::default() })
    }
}

#[async_trait]
impl Job for PlanJob {
    fn steps(&self) -> Vec<JobStep> {
        vec![JobStep::own(self.verb.name(), &self.folder.id, Pace::Alone).never_kept()]
    }

    async fn perform(&self, _: usize, seat: &Seat) -> Result<Product, WriteError> {
        let ending = match &self.verb {
            Verb::New { prompt: words } | Verb::Update { instructions: words, .. } => {
                self.update(seat, words).await
            }
            Verb::Finalize => self.finalize(seat).await,
            Verb::Go { commits } => go::run(seat, &self.plans, &self.folder, *commits).await,
        };
        let plan = serde_json::to_value(self.plans.info(&self.folder)?).map_err(PlanError::of)?;
        Ok(match ending {
            Ok(text) => Product::data(plan, text),
            Err(stop) => Product { shortfall: Some(stop), ..Product::data(plan, "") },
        })
    }
}

impl Verb {
    fn name(&self) -> &'static str {
        match self {
            Self::New { .. } => "new",
            Self::Update { .. } => "update",
            Self::Finalize => "finalize",
            Self::Go { .. } => "go",
        }
    }
}

/// None when nobody is there, or they would rather not say.
pub(super) async fn ask(seat: &Seat, inquiry: Inquiry) -> Option<String> {
    match seat.ask(Consent::Choice(inquiry)).await? {
        Decision::Text(answer) => Some(answer),
        _ => None,
    }
}

/// All that a plan needs before it is carried out.
pub(super) fn check_strictly(plans: &Plans, plan: &Snapshot) -> Result<()> {
    let mut plan = plan.clone();
    for annotation in plans.annotations(&plan)? {
        let why = "this annotation is pending; `plan update` works it in, or delete it in \
                   `plan annotate`";
        plan.document.report(annotation.line.map_or(0, |line| line as usize - 1), Weight::Gap, why);
    }
    plan.check(Weight::Gap).map_err(|problems| {
        let file = plans.find(&plan.id).map(|folder| folder.path()).unwrap_or_default();
        PlanError(format!("{} is not valid, at {}:\n{problems}", plan.id, file.display()))
    })
}

/// The draft that `init` made, or that an earlier `new` could not finish; else a new one.
fn empty_draft(plans: &Plans, new: &NewPlan, prompt: &str, config: &Config) -> Result<Folder> {
    let is_empty = |folder: &Folder| {
        folder.read().is_ok_and(|plan| {
            plan.document.phases.is_empty()
                && new.branch.as_ref().is_none_or(|branch| *branch == plan.document.branch)
        })
    };
    let named = plans.named(&new.slug);
    match named.iter().find(|folder| is_empty(folder)) {
        Some(draft) => Ok(draft.clone()),
        None if named.iter().any(|folder| folder.id == slug(&new.slug)) => {
            Err(PlanError(format!("{} has been written; `plan update` changes it", new.slug)))
        }
        None => plans.create(new, prompt, config),
    }
}

fn pin(plans: &Plans, name: &mut String) -> Result<Folder> {
    plans.find(name).inspect(|folder| name.clone_from(&folder.id))
}

/// The first word, if it names a plan or looks as if it were meant to.
fn take_name(plans: &Plans, words: &mut Vec<String>) -> String {
    let is_name = |word: &String| {
        !word.contains(' ')
            && (!plans.named(word).is_empty() || (word.contains('-') && slug(word) == *word))
    };
    if words.first().is_some_and(is_name) { words.remove(0) } else { String::new() }
}

fn outline(plan: &Snapshot) -> String {
    let phases = &plan.document.phases;
    let tasks = phases.iter().map(|phase| phase.tasks.len()).sum();
    let next = match plan.state.status {
        PlanStatus::Draft => "a draft; `plan annotate` opens it and `plan finalize` approves it",
        PlanStatus::Ready => "ready; `plan go` carries it out",
        other => other.name(),
    };
    format!(
        "{} has {} and {}, and is {next}",
        plan.id,
        counted(phases.len(), "phase"),
        counted(tasks, "task")
    )
}
