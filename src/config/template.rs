//! The templates that a project or a user can replace.

use regex::{Captures, Regex};

use super::{Config, ConfigError, as_saved, assets, read_text};

/// `template` with each `{{name}}`, in any letter case, replaced by its `value`. Also returns the
/// first name that has none, which stays as it is. What a value holds is never filled in itself.
pub fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> (String, Option<String>) {
    let placeholder = Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("the pattern is constant");
    let mut unknown = None;
    let filled = placeholder.replace_all(template, |found: &Captures| {
        value(&found[1].to_lowercase()).unwrap_or_else(|| {
            unknown.get_or_insert_with(|| found[1].to_owned());
            found[0].to_owned()
        })
    });
    (filled.into_owned(), unknown)
}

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
