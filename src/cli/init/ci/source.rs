//! The commit of revdeck that a pipeline builds.

use reqwest::Url;

use crate::{cli::Failure, config::Env, model::visible_line, process};

/// Both can stand in YAML, a shell and a Dockerfile as they are.
pub struct Source {
    pub url: String,
    pub commit: String,
}

impl Source {
    /// A name is turned into a commit now, so that what runs with the project's keys never changes
    /// unseen. Only a full id needs no network.
    pub fn find(env: &Env, url: &str, revision: &str) -> Result<Self, Failure> {
        let (url, revision) = (address(url)?, revision.trim());
        let commit =
            if is_commit(revision) { revision.to_lowercase() } else { ask(env, &url, revision)? };
        Ok(Self { url, commit })
    }
}

fn address(typed: &str) -> Result<String, Failure> {
    let url = Url::parse(typed).ok().filter(|url| ["https", "http"].contains(&url.scheme()));
    let url = url
        .ok_or(Failure::new("--source must be a URL that a CI job can clone: https://HOST/PATH"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Failure::new(
            "--source holds a name or password, which would be committed; leave it out",
        ));
    }
    match url.as_str().chars().find(|c| !c.is_ascii_alphanumeric() && !"-._~:/%+[]".contains(*c)) {
        Some(odd) => Err(Failure::new(format!(
            "--source holds `{odd}`; give only the repository's URL, and a branch or tag with --rev"
        ))),
        None => Ok(url.into()),
    }
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn ask(env: &Env, url: &str, revision: &str) -> Result<String, Failure> {
    // In git's order. `^{}` is the commit that an annotated tag is for.
    let tag = format!("refs/tags/{revision}");
    let names = [revision.to_owned(), format!("{tag}^{{}}"), tag, format!("refs/heads/{revision}")];
    let mut git = process::command("git", env);
    let listed =
        git.args(["ls-remote", "--", url]).args(&names).env("GIT_TERMINAL_PROMPT", "0").output()?;
    if !listed.status.success() {
        let said = String::from_utf8_lossy(&listed.stderr);
        let why = visible_line(said.lines().last().unwrap_or_default());
        return Err(Failure::new(format!(
            "cannot read {url} ({why}); mend --source, or give a full commit id with --rev"
        )));
    }
    let listed = String::from_utf8_lossy(&listed.stdout);
    let commit_of = |name: &String| {
        listed.lines().find_map(|line| line.strip_suffix(name.as_str())?.strip_suffix('\t'))
    };
    let commit = names.iter().find_map(commit_of).filter(|commit| is_commit(commit));
    commit.map(str::to_owned).ok_or_else(|| {
        Failure::new(format!(
            "{url} has no branch or tag `{}`; give one that it has, or a full commit id, with --rev",
            visible_line(revision)
        ))
    })
}
