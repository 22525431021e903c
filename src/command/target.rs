//! TARGET, as it is typed.

use std::path::Path;

use clap::Args;

use crate::{
    config::Env,
    engine::read_input,
    git::Repo,
    model::{ForgeKind, PullName, Scope, Target},
};

const FORMS: &str = "\
What to look at

  (nothing)    uncommitted work, else the branch
  REV          the working tree against its merge base with REV
  BASE HEAD    from the merge base to HEAD; also BASE...HEAD
  A..B         from one revision to another
  REV^!        one commit
  NUMBER, URL  a pull or merge request
  FILE, -      a patch, from a file or from standard input";

#[derive(Debug, Default, Args)]
pub struct TargetArgs {
    /// Revisions, a pull request, a patch file or - [default: uncommitted work, else the branch]
    #[arg(value_name = "TARGET", num_args = 0..=2, long_help = FORMS, help_heading = None)]
    words: Vec<String>,
    #[command(flatten)]
    flags: TargetFlags,
    /// Only these paths, as git pathspecs
    #[arg(last = true, value_name = "PATH", help_heading = None)]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
}

/// The ways to name a target that leave the positional arguments to a verb.
#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// Only what is staged
    #[arg(long, alias = "cached")]
    staged: bool,
    /// Only what is not staged, with untracked files
    #[arg(long)]
    unstaged: bool,
    /// TARGET as an option, for a branch that has the name of a command
    #[arg(long, value_name = "TARGET", allow_hyphen_values = true)]
    target: Option<String>,
    /// A pull or merge request [default: that of the pipeline, else of this branch]
    #[arg(long, visible_alias = "mr", alias = "gitlab-mr", value_name = "NUMBER|BRANCH|URL")]
    #[arg(num_args = 0..=1, default_missing_value = "")]
    pr: Option<String>,
    /// The owner of the GitHub repository that --pr is in
    #[arg(long, requires = "repo", conflicts_with = "project", hide_short_help = true)]
    owner: Option<String>,
    /// The name of that repository, or OWNER/NAME
    #[arg(long, requires = "pr", conflicts_with = "project", hide_short_help = true)]
    repo: Option<String>,
    /// The path or id of the GitLab project that --mr is in
    #[arg(long, requires = "pr", hide_short_help = true)]
    project: Option<String>,
    /// Compare the pull request with this branch in place of its base
    #[arg(long, value_name = "BRANCH", hide_short_help = true)]
    base_branch: Option<String>,
}

impl TargetArgs {
    /// The target, with `-` read from standard input.
    pub fn read(&self, env: &Env) -> Result<Target, String> {
        let scope = self.flags.scope(&self.words, |word| patch_on_the_command_line(word, env))?;
        self.flags.target(scope, &self.paths)
    }

    /// The target as typed in the cockpit, where standard input is the keyboard.
    pub(super) fn typed(&self, is_patch: impl Fn(&str) -> bool) -> Result<Target, String> {
        let scope = self.flags.scope(&self.words, |word| patch_in_the_cockpit(word, &is_patch))?;
        self.flags.target(scope, &self.paths)
    }
}

impl TargetFlags {
    /// The target, with `-` read from standard input.
    pub fn read(&self, env: &Env) -> Result<Target, String> {
        self.target(self.scope(&[], |word| patch_on_the_command_line(word, env))?, &[])
    }

    /// As [`TargetArgs::typed`].
    pub(super) fn typed(&self, is_patch: impl Fn(&str) -> bool) -> Result<Target, String> {
        self.target(self.scope(&[], |word| patch_in_the_cockpit(word, &is_patch))?, &[])
    }

    fn target(&self, scope: Scope, paths: &[String]) -> Result<Target, String> {
        let base_branch = self.base_branch.as_deref().map(str::trim).filter(|it| !it.is_empty());
        if let Some(branch) = base_branch.filter(|_| !matches!(scope, Scope::Pull(_))) {
            return Err(format!(
                "--base-branch is for a pull request; to compare local work with {branch}, give \
                 that as the target"
            ));
        }
        Ok(Target { scope, paths: paths.to_vec(), base_branch: base_branch.map(str::to_owned) })
    }

    /// What `--pr` names, in the repository that DRS's flags may give.
    fn pull(&self, word: &str) -> Result<PullName, String> {
        let (kind, path) = match (&self.owner, &self.repo, &self.project) {
            (Some(owner), Some(name), _) => (ForgeKind::GitHub, format!("{owner}/{name}")),
            (None, Some(path), _) if path.contains('/') => (ForgeKind::GitHub, path.clone()),
            (None, Some(_), _) => return Err("--repo needs --owner, or OWNER/NAME".to_owned()),
            (.., Some(path)) => (ForgeKind::GitLab, path.clone()),
            _ if word.is_empty() => return Ok(PullName::Current),
            _ => return Ok(pull_name(word)),
        };
        let Some(PullName::Number(number)) = PullName::parse(word) else {
            return Err(format!("give the number of a pull request in {path}"));
        };
        Ok(PullName::In { kind, path, number })
    }

    fn scope(
        &self,
        positional: &[String],
        patch: impl Fn(&str) -> Result<Option<Scope>, String>,
    ) -> Result<Scope, String> {
        let flags = [(self.staged, "--staged"), (self.unstaged, "--unstaged")];
        let flags = flags.into_iter().filter_map(|(given, flag)| given.then_some(flag));
        let words: Vec<&str> =
            flags.chain(self.target.iter().chain(positional).map(String::as_str)).collect();
        match (&self.pr, &words[..]) {
            (Some(name), []) => return self.pull(name.trim()).map(Scope::Pull),
            (Some(_), _) => {
                return Err(format!("`{}` and --pr are two targets; choose one", words.join(" ")));
            }
            (None, ["--pr" | "--mr"]) => return Ok(Scope::Pull(PullName::Current)),
            _ => {}
        }
        match words[..] {
            [] => Ok(Scope::Auto),
            ["--staged" | "--cached"] => Ok(Scope::Staged),
            ["--unstaged"] => Ok(Scope::Unstaged),
            [word] if word.trim().is_empty() => Err("TARGET is empty".to_owned()),
            [word] => match pull_request(word) {
                Some(name) => Ok(Scope::Pull(name)),
                None => Ok(patch(word)?.unwrap_or_else(|| revisions(word))),
            },
            [base, head] if [base, head].into_iter().all(is_one_revision) => {
                Ok(Scope::Branch { base: base.to_owned(), head: head.to_owned() })
            }
            _ => Err(format!(
                "`{}` is more than one target; choose one, and put paths after `--`",
                words.join(" ")
            )),
        }
    }
}

/// Whether `word` names a patch file. A revision wins over a file of its name, as a branch called
/// `main` does over a program built as `main`.
pub(super) fn is_patch_file(word: &str, env: &Env) -> bool {
    let is_revision = || Repo::discover(env).is_ok_and(|repo| repo.resolve(word).is_ok());
    let path = env.cwd.join(word);
    (has_patch_extension(word) || (path.exists() && !path.is_dir())) && !is_revision()
}

pub(super) fn has_patch_extension(word: &str) -> bool {
    let extension = Path::new(word).extension().unwrap_or_default();
    ["patch", "diff"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn patch_in_the_cockpit(
    word: &str,
    is_patch: impl Fn(&str) -> bool,
) -> Result<Option<Scope>, String> {
    match word {
        "-" => Err("the cockpit cannot read a patch from standard input; name a file".into()),
        _ => Ok(is_patch(word).then(|| Scope::PatchFile(word.into()))),
    }
}

fn patch_on_the_command_line(word: &str, env: &Env) -> Result<Option<Scope>, String> {
    if word != "-" && !is_patch_file(word, env) {
        return Ok(None);
    }
    let path = env.cwd.join(word);
    // A pipe can be read only once, and the cockpit may load its target again.
    if word == "-" || (path.exists() && !path.is_file()) {
        let patch = read_input(Path::new(word), env).map_err(|failure| failure.to_string())?;
        return Ok(Some(Scope::PatchText(patch.into())));
    }
    Ok(Some(Scope::PatchFile(word.into())))
}

fn revisions(word: &str) -> Scope {
    let or_head = |name: &str| if name.is_empty() { "HEAD" } else { name }.to_owned();
    if let Some((base, head)) = word.split_once("...") {
        Scope::Branch { base: or_head(base), head: or_head(head) }
    } else if let Some((old, new)) = word.split_once("..") {
        Scope::Between { old: or_head(old), new: or_head(new) }
    } else if let Some(commit) = word.strip_suffix("^!") {
        Scope::Commit(or_head(commit))
    } else if let [base, head] = word.split_whitespace().collect::<Vec<_>>()[..]
        // Only `HEAD@{last week}` and `:/some message` have spaces of their own.
        && !word.contains(['{', ':'])
    {
        Scope::Branch { base: base.to_owned(), head: head.to_owned() }
    } else {
        Scope::Since(word.to_owned())
    }
}

fn is_one_revision(word: &str) -> bool {
    !word.starts_with('-') && !word.contains("..") && !word.contains("://")
}

/// A word that can only mean a pull request: its number, its address or its branch.
pub(super) fn pull_name(word: &str) -> PullName {
    PullName::parse(word).unwrap_or_else(|| PullName::Branch(word.to_owned()))
}

/// Seven digits may be a commit; fewer are the number of a pull request.
fn pull_request(word: &str) -> Option<PullName> {
    let is_commit = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_digit());
    PullName::parse(word).filter(|_| !is_commit)
}
