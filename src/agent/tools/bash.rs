//! The `bash` tool.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;

use super::Arguments;
use crate::{
    agent::Runner,
    config::Env,
    model::visible,
    process::{self, Tail},
};

/// Where and how an agent's commands run.
pub struct Shell {
    /// Commands start in its folder.
    pub env: Env,
    pub limit: Duration,
    pub supervisor: Arc<dyn Supervisor>,
}

/// Whoever answers for an agent's commands. The texts are safe to print.
pub trait Supervisor: Send + Sync {
    fn allows(&self, command: String) -> BoxFuture<'_, bool>;
    fn output(&self, line: &str);
}

impl Shell {
    /// Placeholders are not restored: a command is no way to use a secret.
    pub(in crate::agent) async fn run(
        &self,
        arguments: Arguments<'_>,
        runner: &Runner,
    ) -> Result<String, String> {
        let script = arguments.text("command")?;
        if !self.supervisor.allows(visible(script).into_owned()).await {
            return Err("The user declined this command. Go on without it.".to_owned());
        }
        let mut command = process::command("bash", &self.env);
        command.args(["-c", script]).env("NO_COLOR", "1");
        let mut tail = Tail::default();
        let on_line = |_, line: &str| {
            let line = runner.workspace.masker.mask(line);
            self.supervisor.output(&visible(&line));
            tail.push(&line);
        };
        let exit = process::stream(command, self.limit, &runner.cancel, on_line).await;
        let exit = exit.map_err(|error| format!("Cannot run bash: {error}."))?;
        Ok(format!("{}[The command {exit}.]", visible(&tail.to_string())))
    }
}
