//! A project's plans: finding one by name, starting one, and telling front ends about them.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use jiff::{Timestamp, tz::TimeZone};
use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode},
};
use regex::Regex;

use super::{
    Folder, PLAN_FILE, PlanError, Result,
    document::{Document, slug},
    folder::{LOG_FILE, News, RUNNING, STATE_FILE, replace},
    snapshot::Snapshot,
    state::State,
};
use crate::{
    config::{Config, create_private_dir, template::fill},
    model::{
        Patch,
        plan::{NewPlan, PlanInfo, PlanStatus, StepStatus, Weight},
    },
    store::Store,
};

const TEMPLATE: &str = "plan/PLAN.md";
const INTERRUPTED: &str = "its process died; `go` resumes it";

static TICKET: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:^|[/_-])([A-Z][A-Z0-9]+-\d+)(?:$|[/_-])").ok());

#[derive(Clone)]
pub struct Plans {
    dir: PathBuf,
    /// Has the annotations.
    pub(super) store: Store,
    /// The one that is checked out.
    branch: Option<String>,
}

impl Plans {
    pub fn new(store: Store, branch: Option<String>) -> Result<Self> {
        Ok(Self { dir: store.plans_dir()?, store, branch })
    }

    /// Newest first.
    pub fn all(&self) -> Vec<Folder> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut all = Vec::from_iter(names.map(|name| Folder::new(&self.dir, &name)));
        all.retain(|plan| !plan.id.starts_with('.') && plan.exists());
        all.sort_by(|a, b| b.id.cmp(&a.id));
        all
    }

    /// An empty name means the only unfinished plan of this branch, else of the project, else
    /// the newest.
    pub fn find(&self, name: &str) -> Result<Folder> {
        let mut found = if name.trim().is_empty() { self.current() } else { self.named(name) };
        let ids = Vec::from_iter(found.iter().map(|plan| plan.id.as_str())).join(", ");
        match found.len() {
            1 => Ok(found.remove(0)),
            0 if name.trim().is_empty() => {
                Err(PlanError::of("this project has no plan; `plan new NAME PROMPT` starts one"))
            }
            0 => Err(PlanError(format!("no plan is called `{name}`; `plan list` shows them"))),
            _ => Err(PlanError(format!("that could be several plans; name one of {ids}"))),
        }
    }

    /// Makes a draft from the template, whole or not at all.
    pub fn create(&self, new: &NewPlan, intent: &str, config: &Config) -> Result<Folder> {
        let (id, branch) = self.identify(new)?;
        let short = slug(&new.slug);
        let mut letters = short.chars().map(|c| if c == '-' { ' ' } else { c });
        let title = String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase));
        let title = title + &String::from_iter(letters);
        // A prompt of several lines could hold headings, and so pass for parts of the plan.
        let intent = Vec::from_iter(intent.split_whitespace()).join(" ");
        let intent = intent.trim_start_matches(['#', '`', '~', '<']);
        let values = [("id", &*id), ("title", &title), ("branch", &branch), ("intent", intent)];
        let template = config.template(TEMPLATE).map_err(PlanError::of)?;
        let value = |name: &str| Some(values.iter().find(|it| it.0 == name)?.1.to_owned());
        let (text, _) = fill(&template, value);
        let state = State { slug: short, ..State::default() };
        let plan = Snapshot::new(id.clone(), Document::new(text), state);
        plan.check(Weight::Error)
            .map_err(|why| PlanError(format!("the template {TEMPLATE} is broken: {why}")))?;
        let text = plan.mirrored(Some(&branch));
        let plan = Snapshot::new(
            id,
            Document::new(text),
            State { revision: 0, digest: String::new(), ..plan.state },
        );

        let unwritable = |error| PlanError::file("write", &self.dir, error);
        create_private_dir(&self.dir).map_err(unwritable)?;
        let unfinished = tempfile::tempdir_in(&self.dir).map_err(unwritable)?;
        let state = serde_json::to_vec_pretty(&plan.state).map_err(PlanError::of)?;
        replace(&unfinished.path().join(PLAN_FILE), plan.document.text.as_bytes(), || true)?;
        replace(&unfinished.path().join(STATE_FILE), &state, || true)?;
        let folder = Folder::new(&self.dir, &plan.id);
        fs::rename(unfinished.path(), folder.dir()).map_err(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists => exists(&plan.id),
            _ => unwritable(error),
        })?;
        self.forget_annotations(&plan.id)?;
        folder.log(News {
            kind: "created",
            actor: "user",
            message: "Started",
            ..News::default()
        })?;
        Ok(folder)
    }

    pub fn info(&self, folder: &Folder) -> Result<PlanInfo> {
        // In this order, a run that ends in between is not taken for one that died.
        let was_running = folder.is_running();
        let plan = folder.read()?;
        let running = was_running || folder.is_running();
        let is_interrupted = plan.state.status == PlanStatus::InProgress && !running;
        let mut phases = Vec::from_iter(plan.document.phases.iter().map(|it| plan.describe(it)));
        let tasks = phases.iter_mut().filter(|_| is_interrupted).flat_map(|it| &mut it.tasks);
        for task in tasks.filter(|task| task.status == StepStatus::InProgress) {
            task.status = StepStatus::Pending;
        }
        Ok(PlanInfo {
            annotations: self.annotations(&plan)?,
            id: plan.id,
            title: plan.document.title,
            branch: plan.document.branch,
            status: plan.state.status,
            revision: plan.state.revision,
            path: folder.path(),
            running,
            commits: plan.state.commits,
            blocker: plan.state.blocker.or(is_interrupted.then(|| INTERRUPTED.to_owned())),
            questions: plan.state.questions,
            problems: plan.document.problems,
            phases,
            log: folder.recent_log(),
            markdown: plan.document.text,
        })
    }

    /// All that the agents have changed in a phase, as one patch.
    pub fn phase_patch(&self, folder: &Folder, phase: &str) -> Result<Patch> {
        let (state, title) = (folder.read()?.state, String::new());
        let mut whole = Patch { title, edits: Vec::new(), fixes: Vec::new() };
        for record in state.phase(phase).iter().flat_map(|record| &record.patches) {
            whole = whole.through(&folder.patch(record)?);
        }
        Ok(whole)
    }

    /// Calls `changed` for a plan whose text, state or process has changed. Stops on drop.
    pub fn watch(&self, changed: impl Fn(Folder) + Send + 'static) -> Result<RecommendedWatcher> {
        create_private_dir(&self.dir)
            .map_err(|error| PlanError::file("write", &self.dir, error))?;
        let dir = dunce::canonicalize(&self.dir).unwrap_or_else(|_| self.dir.clone());
        let top = dir.clone();
        let notice = move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            // A process that is killed writes nothing, but the system closes its lock.
            let is_write =
                matches!(event.kind, EventKind::Access(AccessKind::Close(AccessMode::Write)));
            if is_write || !event.kind.is_access() {
                let ids =
                    event.paths.iter().filter_map(|path| plan_at(path.strip_prefix(&top).ok()?));
                ids.for_each(|id| changed(Folder::new(&top, id)));
            }
        };
        let watched = notify::recommended_watcher(notice).and_then(|mut watcher| {
            watcher.watch(&dir, RecursiveMode::Recursive).map(|()| watcher)
        });
        watched.map_err(|error| PlanError(format!("cannot watch the plans: {error}")))
    }

    /// The plans whose id, id without its date, or slug is `name`.
    pub(super) fn named(&self, name: &str) -> Vec<Folder> {
        let (name, mut all) = (slug(name), self.all());
        let is_exact = all.iter().any(|plan| plan.id.eq_ignore_ascii_case(&name));
        all.retain(|plan| match plan.id.to_lowercase() {
            id if is_exact => id == name,
            id if id.split_once('-').is_some_and(|(_, dateless)| dateless == name) => true,
            id => id.ends_with(&name) && plan.state().is_ok_and(|state| state.slug == name),
        });
        all
    }

    /// The id and the branch that a new plan gets. Fails if there is such a plan.
    pub(super) fn identify(&self, new: &NewPlan) -> Result<(String, String)> {
        let short = slug(&new.slug);
        if short.is_empty() {
            return Err(PlanError::of(
                "a plan's name needs letters or digits, as in `cache-expiry`",
            ));
        }
        let branch = new.branch.as_ref().or(self.branch.as_ref());
        let branch = branch.ok_or(PlanError::of("no branch is checked out; give --branch"))?;
        check_branch_name(branch)?;
        let in_branch = || Some(TICKET.as_ref()?.captures(branch)?.get(1)?.as_str());
        let ticket = new.ticket.as_deref().or_else(in_branch).map(slug);
        let ticket = ticket.filter(|ticket| !short.starts_with(ticket.as_str()));
        let date = TimeZone::system().to_datetime(Timestamp::now()).strftime("%y%m%d").to_string();
        let id = slug(&Vec::from_iter([date].into_iter().chain(ticket).chain([short])).join("-"));
        if self.dir.join(&id).exists() { Err(exists(&id)) } else { Ok((id, branch.clone())) }
    }

    fn current(&self) -> Vec<Folder> {
        let unfinished = |folder: Folder| {
            let plan = folder.read().ok().filter(|it| it.state.status != PlanStatus::Completed)?;
            Some((Some(plan.document.branch) == self.branch, folder))
        };
        let all = Vec::from_iter(self.all().into_iter().filter_map(unfinished));
        if all.is_empty() {
            return self.all().into_iter().take(1).collect();
        }
        let any_here = all.iter().any(|(is_here, _)| *is_here);
        all.into_iter().filter(|(is_here, _)| *is_here || !any_here).map(|(_, it)| it).collect()
    }
}

pub(super) fn check_branch_name(name: &str) -> Result<()> {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\`".contains(c);
    match name.is_empty() || name.starts_with('-') || name.contains(is_odd) {
        true => Err(PlanError(format!("{name:?} is not the name of a branch"))),
        false => Ok(()),
    }
}

/// The id of the plan that a change at `path` matters to.
fn plan_at(path: &Path) -> Option<&str> {
    let mut names = path.iter().map(|name| name.to_str());
    let id = names.next()??;
    let matters = |name| [PLAN_FILE, STATE_FILE, LOG_FILE, RUNNING].map(Some).contains(&name);
    (!id.starts_with('.') && names.next().is_none_or(matters)).then_some(id)
}

fn exists(id: &str) -> PlanError {
    PlanError(format!("the plan {id} exists; choose another name, or use `plan update`"))
}
