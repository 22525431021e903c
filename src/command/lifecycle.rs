//! The arguments of `revdeck review new`, `edit`, `auto`, `address`, `publish`, `complete` and `merge`.

use clap::{Args, Subcommand};

use super::{target::pull_name, workflow::HowArgs};
use crate::model::{
    LifeOrder, LifeVerb, MergeMethod, Opening, Publication, PullName, Release, Request, RunMode,
    Scope, Target, Verdict, Work,
};

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Open a draft pull request for this branch, and read it
    #[command(after_help = "\
Examples:
  revdeck review new --push
  revdeck review new --base release --title 'Let entries expire'")]
    New {
        #[command(flatten)]
        opening: OpeningArgs,
        /// Read the branch and its uncommitted work, with no forge
        #[arg(long, conflicts_with_all = ["title", "push"])]
        local: bool,
        #[command(flatten)]
        how: HowArgs,
    },
    /// Go back to the review of a pull request; creates nothing
    #[command(after_help = "\
Examples:
  revdeck review edit  # the pull request of this branch
  revdeck review edit 12")]
    Edit {
        #[command(flatten)]
        which: Which,
    },
    /// Open the review, run the gates and the reviewers, and publish nothing
    #[command(after_help = "\
Examples:
  revdeck review auto 12
  revdeck review auto --local --base main")]
    Auto {
        #[command(flatten)]
        opening: OpeningArgs,
        #[command(flatten)]
        which: Which,
    },
    /// Sort the open threads, fix what they ask for, and draft a reply to each
    #[command(after_help = "\
Examples:
  revdeck review address
  revdeck review address 12 --commit")]
    Address {
        /// Commit the fixes if all are accepted; nothing is pushed
        #[arg(long)]
        commit: bool,
        /// Run the gates even on a fix that others asked for, before you have read it
        #[arg(long)]
        gates: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Send your accepted comments and replies as one review
    #[command(after_help = "\
Examples:
  revdeck review publish --dry-run      # see what would be sent
  revdeck review publish --all --ready  # send all, then end the draft
  revdeck review publish 12 --approve -m 'Nice'")]
    Publish {
        /// Give no verdict; this is the default
        #[arg(long, group = "ending")]
        comment: bool,
        /// Approve, unless there has been a push since you read it
        #[arg(long, group = "ending")]
        approve: bool,
        /// Ask for changes
        #[arg(long, group = "ending")]
        request_changes: bool,
        /// Close the pull request afterwards
        #[arg(long, group = "ending")]
        close: bool,
        /// Mark a draft as ready for review afterwards
        #[arg(long, conflicts_with = "close")]
        ready: bool,
        #[command(flatten)]
        words: Words,
        #[command(flatten)]
        which: Which,
    },
    /// End a review: with a verdict on the forge, or in an archive with --local
    #[command(after_help = "\
Examples:
  revdeck review complete 12 --reject -m 'This needs a test'
  revdeck review complete --local")]
    Complete {
        /// Publish and approve
        #[arg(long, group = "ending", conflicts_with = "local")]
        approve: bool,
        /// Publish and ask for changes
        #[arg(long, group = "ending", conflicts_with = "local")]
        reject: bool,
        /// Publish and close
        #[arg(long, group = "ending", conflicts_with = "local")]
        abandon: bool,
        #[command(flatten)]
        words: Words,
        #[command(flatten)]
        which: Which,
    },
    /// Merge a pull request at the head that was reviewed, if its checks have passed
    #[command(after_help = "\
Examples:
  revdeck review merge 12
  revdeck review merge 12 --rebase --head 4f2a9c1")]
    Merge {
        /// As one commit; this is the default
        #[arg(long, group = "method")]
        squash: bool,
        /// With a merge commit
        #[arg(long, group = "method")]
        merge: bool,
        /// Commit by commit
        #[arg(long, group = "method")]
        rebase: bool,
        /// The commit that was reviewed [default: the one that you last read or reviewed]
        #[arg(long, value_name = "COMMIT", value_parser = commit)]
        head: Option<String>,
        /// Merge a head that no check reports on, though its base has checks
        #[arg(long)]
        no_checks: bool,
        #[command(flatten)]
        which: Which,
    },
}

/// The review that a verb is for, and how it runs.
#[derive(Debug, Args)]
pub struct Which {
    /// A number, a URL or a branch [default: the pull request of this branch]
    #[arg(value_name = "PULL")]
    pull: Option<String>,
    /// PULL as an option
    #[arg(long, alias = "target", value_name = "PULL", conflicts_with = "pull", hide = true)]
    pr: Option<String>,
    /// This branch's own review, in place of a pull request's
    #[arg(long)]
    local: bool,
    #[command(flatten)]
    how: HowArgs,
}

#[derive(Debug, Args)]
pub struct OpeningArgs {
    /// The branch to merge into [default: the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// The title [default: the subject of the only commit, else the branch's name]
    #[arg(long, value_name = "TEXT", value_parser = title)]
    title: Option<String>,
    /// Push the branch first
    #[arg(long)]
    push: bool,
}

#[derive(Debug, Args)]
pub struct Words {
    /// Your summary, in Markdown
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Also send the findings and drafted replies that you have not decided on
    #[arg(long)]
    all: bool,
    /// Send nothing, and print exactly what would be sent
    #[arg(long, conflicts_with = "bg")]
    dry_run: bool,
    /// Send nothing unless this commit is still the head
    #[arg(long, value_name = "COMMIT", value_parser = commit)]
    head: Option<String>,
}

impl Verb {
    pub fn how(&self) -> &HowArgs {
        match self {
            Self::New { how, .. } => how,
            Self::Edit { which }
            | Self::Auto { which, .. }
            | Self::Address { which, .. }
            | Self::Publish { which, .. }
            | Self::Complete { which, .. }
            | Self::Merge { which, .. } => &which.how,
        }
    }

    /// The order, and its target if one is typed or follows from `--local`.
    pub fn work(&self) -> Result<(LifeOrder, Option<Target>), String> {
        let (verb, which) = match self {
            Self::New { opening, local, .. } => {
                let life = LifeOrder { verb: LifeVerb::New(opening.opening()), is_local: *local };
                return Ok((life, Some(Target::default())));
            }
            Self::Edit { which } => (LifeVerb::Edit, which),
            Self::Auto { opening: OpeningArgs { title, push, .. }, which }
                if (*push || title.is_some()) && (which.local || which.pull.is_some()) =>
            {
                return Err("--title and --push are for the pull request of this branch".into());
            }
            Self::Auto { opening, which } => (LifeVerb::Auto(opening.opening()), which),
            &Self::Address { commit, gates, ref which } => {
                (LifeVerb::Address { commit, gates }, which)
            }
            &Self::Publish {
                approve, request_changes, close, ready, ref words, ref which, ..
            } => {
                let release = Release { ready, ..words.release(approve, request_changes, close) };
                (LifeVerb::Publish(release), which)
            }
            &Self::Complete { approve, reject, abandon, ref words, ref which } => {
                (words.completion(approve, reject, abandon, which.local)?, which)
            }
            Self::Merge { which: Which { local: true, .. }, .. } => {
                return Err("a local review has no pull request to merge; use `git merge`".into());
            }
            Self::Merge { merge, rebase, head, no_checks, which, .. } => {
                let method = match (merge, rebase) {
                    (true, _) => MergeMethod::Merge,
                    (_, true) => MergeMethod::Rebase,
                    _ => MergeMethod::Squash,
                };
                (LifeVerb::Merge { method, head: head.clone(), unchecked: *no_checks }, which)
            }
        };
        let named =
            which.pull.as_deref().or(which.pr.as_deref()).map(|word| pull_name(word.trim()));
        // What is written on a branch follows it to its pull request, and is published from there.
        let is_local = which.local && !matches!(verb, LifeVerb::Publish(_));
        let scope = match (named, &verb) {
            (Some(_), _) if is_local => {
                return Err("--local is the review of this branch, so name no pull request".into());
            }
            (Some(name), _) => Some(Scope::Pull(name)),
            (None, LifeVerb::Auto(Opening { base: Some(base), .. })) if is_local => {
                Some(Scope::Since(base.clone()))
            }
            (None, _) if is_local => Some(Scope::Auto),
            (None, _) => which.local.then_some(Scope::Pull(PullName::Current)),
        };
        Ok((LifeOrder { verb, is_local }, scope.map(Target::from)))
    }
}

/// As it is typed in the cockpit.
pub(super) fn request(verb: &Verb) -> Result<Request, String> {
    let ((life, target), how) = (verb.work()?, verb.how());
    if how.result != Default::default() {
        return Err("--json and --output are for the command line".to_owned());
    }
    Ok(match life {
        LifeOrder { verb: LifeVerb::Edit, is_local: false } if !how.bg => {
            Request::Open(target.unwrap_or_else(|| Scope::Pull(PullName::Current).into()))
        }
        _ => Request::Start(how.order(Work::Life(life), target, RunMode::Attended)),
    })
}

impl OpeningArgs {
    fn opening(&self) -> Opening {
        Opening { base: self.base.clone(), title: self.title.clone(), push: self.push }
    }
}

impl Words {
    fn release(&self, approve: bool, reject: bool, close: bool) -> Release {
        let verdict = match (approve, reject) {
            (true, _) => Verdict::Approve,
            (_, true) => Verdict::RequestChanges,
            _ => Verdict::Comment,
        };
        let summary = self.message.clone().unwrap_or_default();
        let publication =
            Publication { verdict, summary, undecided: self.all, ..Default::default() };
        Release { publication, head: self.head.clone(), ready: false, close, dry_run: self.dry_run }
    }

    fn completion(
        &self,
        approve: bool,
        reject: bool,
        abandon: bool,
        is_local: bool,
    ) -> Result<LifeVerb, String> {
        let release = self.release(approve, reject, abandon);
        match is_local {
            true if release == Release::default() => Ok(LifeVerb::Archive),
            true => Err("--message, --all, --head and --dry-run are not for an archive".into()),
            false if approve || reject || abandon => Ok(LifeVerb::Publish(release)),
            false => Err("say how it ends: --approve, --reject, --abandon or --local".into()),
        }
    }
}

fn commit(text: &str) -> Result<String, &'static str> {
    let id = text.trim().to_lowercase();
    let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some(id).ok_or("give at least seven digits of a commit's id")
}

fn title(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|title| !title.is_empty()).ok_or("it is empty")
}
