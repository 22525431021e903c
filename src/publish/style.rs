//! What shapes every comment on one pull request.

use super::{Voice, safe_text};
use crate::{
    config::Config,
    forge::{Abilities, Forge},
    model::{ForgeKind, Hosted, Lines, RepoPath, secrets::Masker},
};

pub struct Style {
    pub repository: Hosted,
    /// The commit that the lines of threads are counted in.
    pub head: String,
    pub abilities: Abilities,
    /// The workspace that a finding's link opens in Cursor. None for no links.
    pub cursor: Option<String>,
    pub masker: Masker,
}

impl Style {
    pub fn new(config: &Config, forge: &dyn Forge, head: &str) -> Self {
        let repository = forge.repository().clone();
        let links = &config.settings.review.cursor_fix_links;
        let cursor = links.enabled.then(|| {
            let name = repository.path.rsplit('/').next().unwrap_or_default();
            links.workspace.as_deref().unwrap_or(name).to_owned()
        });
        Self {
            repository,
            head: head.to_owned(),
            abilities: forge.abilities(),
            cursor,
            masker: Masker::new(config.secret_values()),
        }
    }

    pub fn kind(&self) -> ForgeKind {
        self.repository.kind
    }

    pub fn text(&self, text: &str, voice: Voice) -> String {
        safe_text(self.kind(), text, &self.masker, voice)
    }

    /// The page that shows these lines of the head.
    pub fn link(&self, path: &RepoPath, lines: Option<Lines>) -> String {
        let (route, dash) = match self.kind() {
            ForgeKind::GitHub => ("blob", "-L"),
            ForgeKind::GitLab => ("-/blob", "-"),
            ForgeKind::Gitea => ("src/commit", "-L"),
        };
        let fragment = match lines {
            Some(Lines { start, end }) if start < end => format!("#L{start}{dash}{end}"),
            Some(lines) => format!("#L{}", lines.end),
            None => String::new(),
        };
        let path = path.to_url();
        format!("{}/{route}/{}/{path}{fragment}", self.repository, self.head)
    }
}
