//! The cockpit's look, which belongs to the user and is read before the first screen.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConfigError, Env, layer, read_text, schema::schema_for};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Ui {
    /// A built-in theme, or one in `themes/` beside `config.yaml`.
    pub theme: Option<String>,
    /// `default`, `vim`, `emacs`, or one in `keymaps/` beside `config.yaml`.
    pub keymap: Option<String>,
    /// Show old and new side by side.
    pub split: bool,
    /// Wrap long lines.
    pub wrap: bool,
    /// Scroll and select with the mouse.
    pub mouse: bool,
    /// Reload the diff when files change.
    pub watch: bool,
    /// Columns between tab stops.
    #[schemars(range(min = 1, max = 16))]
    pub tab_width: u8,
}

impl Ui {
    /// Reads `ui:` in the user's file and nothing else, so no project can delay the first screen.
    pub fn load(env: &Env) -> Result<Self, ConfigError> {
        /// With a schema of its own, which is far quicker to build than that of all settings.
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(default)]
        struct UserFile {
            ui: Ui,
        }

        let mut ui = Self::default();
        if let Some(path) = env.config_file()
            && let Some(text) = read_text(&path)?
        {
            let file = path.display().to_string();
            let (tree, _) = layer::check(&file, &text, &schema_for::<UserFile>())?;
            ui = layer::typed::<UserFile>(&tree)?.ui;
        }
        ui.theme = env.var("REVDECK_THEME").map(str::to_owned).or(ui.theme);
        ui.keymap = env.var("REVDECK_KEYMAP").map(str::to_owned).or(ui.keymap);
        Ok(ui)
    }
}

impl Default for Ui {
    fn default() -> Self {
        Self {
            theme: None,
            keymap: None,
            split: false,
            wrap: true,
            mouse: true,
            watch: true,
            tab_width: 4,
        }
    }
}
