//! The templates that a project or a user can replace.

use super::{Config, ConfigError, as_saved, assets, read_text};

impl Config {
    /// The text of `templates/NAME`: the project's, else the user's, else the packaged one.
    pub fn template(&self, name: &str) -> Result<String, ConfigError> {
        let path = format!("templates/{name}");
        let mut text = self.project.files.text(&self.project_file(&path))?;
        if let Some(folder) = self.env.config_dir().filter(|_| text.is_none()) {
            text = read_text(&as_saved(folder.join(&path)))?;
        }
        let packaged = || assets::get(&format!("assets/{path}")).map(str::to_owned);
        text.or_else(packaged)
            .ok_or_else(|| ConfigError::invalid(&path, "there is no such template"))
    }
}
