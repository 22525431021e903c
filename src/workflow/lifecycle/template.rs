//! The title and description of a new pull request.

use crate::{
    config::{Config, ConfigError, assets, template},
    model::{Commit, ForgeKind, secrets::Masker},
    publish::{Voice, safe_line, safe_text},
};

const NAME: &str = "review/draft-pr.md";
/// Where the forges look for a project's own template, in lower case.
const FORGE_TEMPLATES: [&str; 4] = [
    ".github/pull_request_template.md",
    ".gitlab/merge_request_templates/default.md",
    ".gitea/pull_request_template.md",
    ".forgejo/pull_request_template.md",
];
const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
/// A longer list says less than the forge's own page of commits.
const MAX_COMMITS: usize = 50;

/// What a template can name.
pub struct Branch<'a> {
    pub name: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    /// Oldest first.
    pub commits: &'a [Commit],
}

/// The subject of the only commit, else the branch's name as words.
pub fn title(branch: &str, commits: &[Commit]) -> String {
    if let [only] = commits
        && !subject(only).is_empty()
    {
        return subject(only).to_owned();
    }
    let (folder, name) = branch.rsplit_once('/').unwrap_or(("", branch));
    let words = name.replace(['-', '_'], " ");
    if TYPES.contains(&folder) {
        return format!("{folder}: {words}");
    }
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether `subject` has the form `type(scope)!: words`.
pub fn is_conventional(subject: &str) -> bool {
    let Some((prefix, words)) = subject.split_once(": ") else { return false };
    let prefix = prefix.strip_suffix('!').unwrap_or(prefix);
    let scoped = prefix.strip_suffix(')').and_then(|prefix| prefix.split_once('('));
    TYPES.contains(&scoped.map_or(prefix, |(kind, _)| kind)) && !words.trim().is_empty()
}

/// Ready to post.
pub fn description(config: &Config, kind: ForgeKind, branch: &Branch) -> Result<String, String> {
    let masker = Masker::new(config.secret_values());
    let template = config.template(NAME).map_err(|error| error.to_string())?;
    let is_packaged = assets::get(&format!("assets/templates/{NAME}")) == Some(&template);
    let text = match forge_template(config).map_err(|error| error.to_string())? {
        Some(text) if is_packaged => text,
        _ => fill(&template, kind, branch, &masker).map_err(|name| {
            let known = "title, branch, base, intent or commits";
            format!("templates/{NAME}: {{{{{name}}}}} is not known; use {known}")
        })?,
    };
    Ok(safe_text(kind, &text, &masker, Voice::Person))
}

/// What the forge would put in a pull request that is opened in a browser.
fn forge_template(config: &Config) -> Result<Option<String>, ConfigError> {
    let files = &config.project.files;
    let found = FORGE_TEMPLATES.into_iter().find_map(|wanted| {
        let listed = files.list(wanted.rsplit_once('/')?.0);
        listed.into_iter().find(|path| path.eq_ignore_ascii_case(wanted))
    });
    found.map_or(Ok(None), |path| files.text(&path))
}

/// Fails with the name of a placeholder that is not known.
fn fill(text: &str, kind: ForgeKind, branch: &Branch, masker: &Masker) -> Result<String, String> {
    let (filled, unknown) = template::fill(text, |name| {
        Some(match name {
            "title" => safe_line(branch.title, masker),
            "branch" => safe_line(branch.name, masker),
            "base" => safe_line(branch.base, masker),
            "intent" => match intent(branch.commits) {
                Some(words) => safe_text(kind, words, masker, Voice::Machine),
                None => "<!-- The problem that this solves. -->".to_owned(),
            },
            "commits" => list(branch.commits, masker),
            _ => return None,
        })
    });
    unknown.map_or(Ok(filled), Err)
}

/// The first commit that explains itself usually explains the branch.
fn intent(commits: &[Commit]) -> Option<&str> {
    let bodies = commits.iter().filter_map(|commit| commit.message.split_once('\n'));
    bodies.map(|(_, body)| body.trim()).find(|body| !body.is_empty())
}

fn list(commits: &[Commit], masker: &Masker) -> String {
    let line = |commit| format!("- {}", safe_line(subject(commit), masker));
    let more =
        commits.len().checked_sub(MAX_COMMITS + 1).map(|more| format!("- {} more", more + 1));
    Vec::from_iter(commits.iter().take(MAX_COMMITS).map(line).chain(more)).join("\n")
}

fn subject(commit: &Commit) -> &str {
    commit.message.lines().next().unwrap_or_default().trim()
}
