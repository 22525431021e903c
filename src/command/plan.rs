//! The arguments of `revdeck plan`.

use std::path::PathBuf;

use clap::Subcommand;

use super::workflow::HowArgs;
use crate::model::{
    Request, RunMode, Scope, Work,
    plan::{NewPlan, PlanOrder, PlanRequest},
};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck plan new cache-expiry 'Let cache entries expire'
  revdeck plan annotate  # comment on its lines in the cockpit
  revdeck plan update    # have the comments worked in
  revdeck plan finalize
  revdeck plan go --commit

Exit codes:
  0 done, 2 error or a plan that is not valid, 3 the plan is blocked")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Start an empty draft from the template, to write by hand
    #[command(after_help = "\
Examples:
  revdeck plan init cache-expiry --ticket ABC-123")]
    Init(NameArgs),
    /// Have the planner read the repository and write a plan
    #[command(after_help = "\
Examples:
  revdeck plan new cache-expiry 'Let cache entries expire'")]
    New {
        #[command(flatten)]
        name: NameArgs,
        /// What the plan is for
        prompt: Vec<String>,
        #[command(flatten)]
        how: HowArgs,
    },
    /// Have the planner work in the annotations, and any instructions
    #[command(after_help = "\
Examples:
  revdeck plan update
  revdeck plan update cache-expiry 'Keep the old API working'")]
    Update {
        /// The plan, unless it is this branch's; then instructions, or answers to the planner
        #[arg(value_name = "[PLAN] INSTRUCTIONS")]
        words: Vec<String>,
        /// Make the plan one for this branch
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        #[command(flatten)]
        how: HowArgs,
    },
    /// Open the plan in the cockpit, to comment on its lines
    #[command(after_help = "\
Examples:
  revdeck plan annotate
  revdeck plan annotate cache-expiry --line 12 -m 'Split this task'")]
    Annotate {
        #[command(flatten)]
        which: Which,
        /// Add one comment on this line, and open nothing
        #[arg(long, value_name = "NUMBER", requires = "message")]
        line: Option<u32>,
        /// That comment; without --line it is about the whole plan
        #[arg(short, long, value_name = "TEXT")]
        message: Option<String>,
        /// The repository, if it is not the one that you are in
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
    },
    /// Work in the annotations, validate the plan strictly and mark it ready
    #[command(after_help = "\
Examples:
  revdeck plan finalize cache-expiry")]
    Finalize {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        how: HowArgs,
    },
    /// Carry the plan out, or go on from where it stopped
    #[command(after_help = "\
Examples:
  revdeck plan go --no-commit
  revdeck plan go cache-expiry --commit --bg")]
    Go {
        #[command(flatten)]
        which: Which,
        /// Commit and push each phase, and watch its CI
        #[arg(long, conflicts_with = "no_commit")]
        commit: bool,
        /// Leave the changes in the working tree
        #[arg(long)]
        no_commit: bool,
        #[command(flatten)]
        how: HowArgs,
    },
    /// List this project's plans
    #[command(after_help = "\
Examples:
  revdeck plan list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a plan's phases, tasks, gates, CI and problems
    #[command(after_help = "\
Examples:
  revdeck plan show
  revdeck plan show cache-expiry --markdown")]
    Show {
        #[command(flatten)]
        which: Which,
        /// Print JSON, with the text and the progress log
        #[arg(long, group = "form")]
        json: bool,
        /// Print PLAN.md
        #[arg(long, group = "form")]
        markdown: bool,
        /// Print where PLAN.md is, for an editor
        #[arg(long, group = "form")]
        path: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct NameArgs {
    /// A short name, such as cache-expiry
    slug: String,
    /// The branch that the work goes on [default: the current one]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Goes into the plan's id [default: one such as ABC-123 in the branch's name]
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Which {
    /// Its id or its slug [default: this branch's unfinished plan]
    plan: Option<String>,
}

/// Each verb with its arguments and what it does, for the cockpit.
pub fn help() -> String {
    let verbs = Verb::augment_subcommands(clap::Command::new("plan"));
    let entry = |verb: &clap::Command| {
        let arguments =
            verb.get_arguments().filter_map(|it| match (it.get_id().as_str(), it.get_long()) {
                (_, Some(flag @ ("bg" | "commit" | "no-commit"))) => Some(format!(" [--{flag}]")),
                (_, Some("branch")) => Some(" [--branch NAME]".to_owned()),
                (_, Some(_)) => None,
                ("words", _) => Some(" [PLAN] [INSTRUCTIONS]".to_owned()),
                (name, _) if it.is_required_set() => Some(format!(" {}", name.to_uppercase())),
                (name, _) => Some(format!(" [{}]", name.to_uppercase())),
            });
        let about = verb.get_about().map(ToString::to_string).unwrap_or_default();
        format!("/plan {}{}\n{about}.", verb.get_name(), String::from_iter(arguments))
    };
    Vec::from_iter(verbs.get_subcommands().map(entry)).join("\n\n")
}

impl Verb {
    /// For the verbs that are runs.
    pub fn work(&self) -> Option<(Work, &HowArgs)> {
        let (order, how) = match self {
            Self::New { name, prompt, how } => {
                (PlanOrder::New { plan: name.plan(), prompt: prompt.join(" ") }, how)
            }
            Self::Update { words, branch, how } => {
                (PlanOrder::Update { words: words.clone(), branch: branch.clone() }, how)
            }
            Self::Finalize { which, how } => (PlanOrder::Finalize { plan: which.name() }, how),
            Self::Go { which, commit, no_commit, how } => {
                let commits = (*commit || *no_commit).then_some(*commit);
                (PlanOrder::Go { plan: which.name(), commits }, how)
            }
            _ => return None,
        };
        Some((Work::Plan(order), how))
    }

    /// What it means in the cockpit.
    pub(super) fn request(&self) -> Result<Request, String> {
        Ok(match self {
            Self::Init(name) => Request::Plan(PlanRequest::Init(name.plan())),
            Self::Annotate { which, message: None, cwd: None, .. } => {
                Request::Open(which.scope().into())
            }
            Self::List { json: false } => Request::Plan(PlanRequest::List),
            Self::Show { which, json: false, markdown: false, path: false } => {
                Request::Plan(PlanRequest::Load(which.name()))
            }
            _ => match self.work().filter(|(_, how)| how.result == Default::default()) {
                Some((work, how)) => Request::Start(how.order(work, None, RunMode::Attended)),
                None => return Err("that option is for the command line".to_owned()),
            },
        })
    }
}

impl NameArgs {
    pub fn plan(&self) -> NewPlan {
        NewPlan {
            slug: self.slug.clone(),
            branch: self.branch.clone(),
            ticket: self.ticket.clone(),
        }
    }
}

impl Which {
    pub fn name(&self) -> String {
        self.plan.clone().unwrap_or_default()
    }

    /// The plan's text, as a change to open.
    pub fn scope(&self) -> Scope {
        Scope::Plan { plan: self.name(), phase: None }
    }
}
