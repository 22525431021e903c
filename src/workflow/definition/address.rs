//! The repository or pull request that a node's options name.

use crate::model::{ForgeKind, PullName};

/// The types of `change-source` that are pull requests. The first is on any forge.
pub const FORGE_SOURCES: [&str; 4] = ["pr", "github-pr", "gitlab-mr", "gitea-pr"];

/// What is left out is taken from the remote, the pipeline or the branch.
pub struct Address {
    pub kind: Option<ForgeKind>,
    pub path: Option<String>,
    /// The forge that the names of the options suggest.
    pub usual_kind: ForgeKind,
    /// A number, a URL or a branch.
    which: Option<String>,
}

impl Address {
    /// `option` gives a node's option, unless it is left out or empty.
    pub fn read(option: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let first = |names: &[&str]| names.iter().find_map(|name| option(name));
        let forge = first(&["platform", "type"]).unwrap_or_default().to_lowercase();
        let kinds = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea];
        let kind = kinds.into_iter().find(|it| forge.starts_with(&it.name().to_lowercase()));
        let project = first(&["project", "projectId"]);
        let usual_kind = if project.is_some() { ForgeKind::GitLab } else { ForgeKind::GitHub };
        let path = match (option("owner"), option("repo")) {
            (Some(owner), Some(repo)) => Some(format!("{owner}/{repo}")),
            (None, Some(repo)) if repo.contains('/') => Some(repo),
            (None, None) => project,
            _ => return Err("give both `owner` and `repo`, or neither".to_owned()),
        };
        Ok(Self { kind, path, usual_kind, which: first(&["pr", "mr", "mrIid"]) })
    }

    pub fn pull(self) -> Result<PullName, String> {
        let kind = self.kind.unwrap_or(self.usual_kind);
        let which = self.which.unwrap_or_default();
        match (self.path, which.trim_start_matches(['#', '!']).parse()) {
            _ if which.contains("://") => Ok(PullName::Url(which)),
            (Some(path), Ok(number)) => Ok(PullName::In { kind, path, number }),
            (Some(path), Err(_)) => {
                let input = if kind == ForgeKind::GitLab { "mr" } else { "pr" };
                Err(format!("`{input}` must be a number in {path}, as in --input {input}=12"))
            }
            (None, Ok(number)) => Ok(PullName::Number(number)),
            (None, Err(_)) if which.is_empty() => Ok(PullName::Current),
            (None, Err(_)) => Ok(PullName::Branch(which)),
        }
    }
}
