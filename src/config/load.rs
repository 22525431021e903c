//! Reads the layers of settings and lays each over the one before.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use serde_json::{Value, json};

use super::{
    Claim, ConfigError, Credential, Env, FileSource, Price, Secret, Settings, dotenv,
    is_secret_variable, layer, privilege, read_text, variables,
};
use crate::model::visible_line;

/// A project's settings files, DRS's first. A later one wins.
pub const PROJECT_FILES: [&str; 4] =
    [".drs/drs.config.yaml", ".gitlab-review.yml", ".revdeck/config.yaml", ".revdeck/config.yml"];
/// The folders with a project's agents, skills, workflows and context. The later one wins.
pub const PROJECT_DIRS: [&str; 2] = [".drs", ".revdeck"];

/// Everything that shapes a run in one project.
#[derive(Clone)]
pub struct Config {
    pub settings: Settings,
    /// The environment, with what revdeck reads from `.env`.
    pub env: Env,
    pub project: Project,
    /// Unknown keys, and settings that wait for `revdeck trust`. Safe to print.
    pub warnings: Vec<String>,
    /// The files that the settings came from, in order.
    pub files: Vec<String>,
    /// What the project's settings and `.env` need approval for, whether or not they have it.
    pub claims: Vec<Claim>,
    /// Prices by `provider/model` that are not approved, and so count only where they are higher.
    pub price_floors: Vec<(String, Price)>,
}

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    /// The working tree, or the base commit of a pull request.
    pub files: Arc<dyn FileSource>,
    /// The files need no approval: they are the base commit in CI.
    pub trusted: bool,
}

/// [`PROJECT_FILES`] under the names that the project has saved them by.
pub fn settings_files(files: &dyn FileSource) -> Vec<String> {
    let mut names = Vec::from(PROJECT_FILES.map(|name| files.as_saved(name.to_owned())));
    names.dedup();
    names
}

impl Config {
    pub fn load(env: &Env, project: Project) -> Result<Self, ConfigError> {
        let mut config = Self {
            settings: Settings::default(),
            env: env.clone(),
            project,
            warnings: Vec::new(),
            files: Vec::new(),
            claims: Vec::new(),
            price_floors: Vec::new(),
        };

        // The default caps are in the tree so that a project's can be compared with them.
        let Settings { limits, runtime, retry, fix, gates, .. } = &config.settings;
        let mut tree = json!({
            "limits": limits, "runtime": runtime, "retry": retry, "fix": fix, "gates": gates
        });
        config.read_user_file(&mut tree)?;
        for file in settings_files(config.project.files.as_ref()) {
            config.read_project_file(&file, &mut tree)?;
        }
        let named: BTreeSet<_> = credentials(&layer::typed(&tree)?)
            .filter_map(|credential| credential.variable().map(str::to_owned))
            .collect();
        let added = dotenv::load(&mut config, &named);
        variables::apply(&config.env, &added, &mut tree)?;
        config.settings = layer::typed(&tree)?;

        for name in &named {
            if let Some(value) = config.env.var(name) {
                config.env.set_private(name, value.to_owned());
            }
        }
        config.warnings.iter_mut().for_each(|line| *line = visible_line(line).into_owned());
        Ok(config)
    }

    /// Where the project has `name`, such as `context.md`, or else where it belongs.
    pub fn project_file(&self, name: &str) -> String {
        let files = &self.project.files;
        let [older, own] = PROJECT_DIRS.map(|dir| files.as_saved(format!("{dir}/{name}")));
        let exists = |path: &str| !matches!(files.read(path), Ok(None));
        if !exists(&own) && exists(&older) { older } else { own }
    }

    /// Every key and token that revdeck knows of, so that they can be masked.
    pub fn secret_values(&self) -> Vec<String> {
        let variables = self.env.vars().chain(self.env.private_vars());
        let usual = variables.filter(|(name, _)| is_secret_variable(name)).map(|(_, value)| value);
        let keys = self.settings.providers.values().flat_map(|provider| &provider.api_key);
        let tokens = forge_tokens(&self.settings);
        // Other headers hold ordinary words, such as a team's name.
        let headers = self.settings.providers.values().flat_map(|provider| &provider.headers);
        let headers = headers.filter_map(|(name, value)| {
            let name = name.to_lowercase();
            let is_telling = |word: &&str| name.contains(word);
            ["key", "token", "auth", "secret"].iter().any(is_telling).then_some(value)
        });
        let literal =
            keys.chain(tokens).chain(headers).filter_map(|key| match key.secret(&self.env) {
                Secret::Literal(value) => Some(value),
                _ => None,
            });
        let named = credentials(&self.settings).filter_map(|key| self.env.var(key.variable()?));
        let values = usual.chain(literal).chain(named).map(str::trim);
        values.filter(|value| !value.is_empty()).map(str::to_owned).collect()
    }

    fn read_user_file(&mut self, tree: &mut Value) -> Result<(), ConfigError> {
        let Some(path) = self.env.config_file() else { return Ok(()) };
        let Some(text) = read_text(&path)? else { return Ok(()) };
        let file = path.display().to_string();
        layer::merge(tree, layer::from_file(&file, &text, &mut self.warnings)?);
        self.files.push(file);
        Ok(())
    }

    fn read_project_file(&mut self, file: &str, tree: &mut Value) -> Result<(), ConfigError> {
        let Some(text) = self.project.files.text(file)? else { return Ok(()) };
        let mut project = layer::from_file(file, &text, &mut self.warnings)?;
        if layer::take(&mut project, &["ui"]).is_some() {
            self.warnings.push(format!("{file}: `ui` is read only from your own config.yaml"));
        }
        privilege::apply(self, tree, file, project);
        self.files.push(file.to_owned());
        Ok(())
    }
}

fn credentials(settings: &Settings) -> impl Iterator<Item = &Credential> {
    let providers = settings.providers.values();
    let keys =
        providers.flat_map(|provider| provider.api_key.iter().chain(provider.headers.values()));
    keys.chain(forge_tokens(settings))
}

fn forge_tokens(settings: &Settings) -> impl Iterator<Item = &Credential> {
    [&settings.github, &settings.gitlab, &settings.gitea].into_iter().flat_map(|forge| &forge.token)
}
