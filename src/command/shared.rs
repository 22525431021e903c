//! Options that several commands take.

use clap::{Args, ValueEnum};

use crate::model::Effort;

#[derive(Debug, Args)]
pub struct ModelArgs {
    /// The model, in place of each agent's own
    #[arg(long, value_name = "PROVIDER/MODEL", help_heading = "Model")]
    pub model: Option<String>,
    /// How hard the model thinks: off, minimal, low, medium, high or xhigh
    #[arg(long, value_name = "LEVEL", help_heading = "Model")]
    reasoning_effort: Option<Effort>,
    /// The same as --reasoning-effort high
    #[arg(long, help_heading = "Model")]
    ultrathink: bool,
}

#[derive(Debug, Clone, Copy, Default, Args)]
pub struct LogArgs {
    /// Also write the log to standard error, in detail
    #[arg(long)]
    pub debug: bool,
    /// The form of what goes to standard error
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = "human")]
    pub log_format: LogFormat,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    #[default]
    Human,
    Json,
}

impl ModelArgs {
    pub fn effort(&self) -> Option<Effort> {
        self.reasoning_effort.max(self.ultrathink.then_some(Effort::High))
    }
}
