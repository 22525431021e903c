//! The cockpit's look, which belongs to the user and is read before the first screen.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConfigError, Env, parse_yaml, read_text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Ui {
    /// A built-in theme, or a file in `themes/` beside this one.
    pub theme: Option<String>,
    /// A built-in keymap, or a file in `keymaps/` beside this one.
    pub keymap: Option<String>,
    /// Show old and new side by side.
    pub split: bool,
    /// Wrap long lines.
    pub wrap: bool,
    /// Scroll and select with the mouse.
    pub mouse: bool,
    /// Reload the diff when files change.
    pub watch: bool,
    /// Columns between tab stops, from 1 to 16.
    pub tab_width: u8,
}

impl Ui {
    /// Reads `ui:` in the user's file and nothing else, so no project can delay the first screen.
    pub fn load(env: &Env) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        struct UserFile {
            ui: Option<Ui>,
        }

        let mut ui = Self::default();
        if let Some(path) = env.config_file()
            && let Some(text) = read_text(&path)?
        {
            let file: Option<UserFile> = parse_yaml(&path.display().to_string(), &text)?;
            ui = file.and_then(|file| file.ui).unwrap_or(ui);
        }
        ui.theme = env.var("REVDECK_THEME").map(str::to_owned).or(ui.theme);
        ui.keymap = env.var("REVDECK_KEYMAP").map(str::to_owned).or(ui.keymap);
        ui.tab_width = ui.tab_width.clamp(1, 16);
        Ok(ui)
    }
}

impl Default for Ui {
    fn default() -> Self {
        Self {
            theme: None,
            keymap: None,
            split: false,
            wrap: false,
            mouse: true,
            watch: true,
            tab_width: 4,
        }
    }
}
