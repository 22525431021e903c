//! Runs a program from a list of arguments, with no shell in between.

use std::{cmp::Ordering, process::Command, time::Duration};

use super::{Product, Result, Seat, failed};
use crate::{
    process::{self, Exit, Pipe},
    workflow::{
        definition::Template,
        writers::{Host, WriteError},
    },
};

const MAX_OUTPUT_BYTES: usize = 32 << 20;
const MAX_SHOWN_LINES: usize = 20_000;

/// How a program ended.
pub(super) struct Ran {
    pub code: i32,
    pub output: String,
    /// The line of its standard error that best says what went wrong.
    pub complaint: String,
}

pub(super) async fn run(seat: &Seat, words: &[Template]) -> Result<Product> {
    let words: Vec<String> = words.iter().map(|word| seat.render(word)).collect::<Result<_>>()?;
    let (program, arguments) = words.split_first().ok_or_else(|| failed("there is no program"))?;
    let mut command = command(seat, program);
    command.args(arguments);
    let ran = capture(seat, command, seat.parsed("timeoutSeconds")?, true).await?;
    let complaint =
        if ran.complaint.is_empty() { String::new() } else { format!(": {}", ran.complaint) };
    let shortfall =
        (ran.code != 0).then(|| failed(format!("{program} exited with {}{complaint}", ran.code)));
    let headline = ran.output.lines().rfind(|line| !line.trim().is_empty()).map(str::to_owned);
    Ok(Product { shortfall, headline, ..Product::text(ran.output) })
}

/// Starts at the top of the repository, which a path to `program` is also from.
pub(super) fn command(seat: &Seat, program: &str) -> Command {
    let (root, env) = (seat.stage.setting.repo.root(), &seat.stage.setting.config.env);
    let path = if program.contains('/') { root.join(program) } else { program.into() };
    let mut command = process::command(path, env);
    command.current_dir(root);
    command
}

/// Standard error goes to the node's log, and so does the output if it `is_shown`.
pub(super) async fn capture(
    seat: &Seat,
    command: Command,
    seconds: Option<u64>,
    is_shown: bool,
) -> Result<Ran> {
    let name = command.get_program().display().to_string();
    let seconds = seconds.unwrap_or(seat.stage.setting.config.settings.limits.timeout_seconds);
    let (mut output, mut complaint) = (String::new(), String::new());
    let mut lines = 0;
    // Git gives the reason for a refused push before the line that only says that it failed.
    let starts = ["error", "fatal", "remote: error", "! ["];
    let is_error = |line: &str| starts.iter().any(|start| line.starts_with(start));
    let on_line = |pipe, line: &str| {
        let is_output = matches!(pipe, Pipe::Out);
        if is_output && output.len() <= MAX_OUTPUT_BYTES {
            output.extend([line, "\n"]);
        } else if !is_output && !line.trim().is_empty() && !is_error(&complaint) {
            line.trim().clone_into(&mut complaint);
        }
        if is_shown || !is_output {
            lines += 1;
            // Whoever shows them must not fall minutes behind a program that floods its output.
            match lines.cmp(&MAX_SHOWN_LINES) {
                Ordering::Less => seat.output(&seat.stage.safe(line)),
                Ordering::Equal => seat.output("… the rest of its output is not shown"),
                Ordering::Greater => {}
            }
        }
    };
    let exit =
        process::stream(command, Duration::from_secs(seconds), &seat.stage.stop, on_line).await;
    match exit.map_err(|error| failed(format!("cannot run {name}: {error}")))? {
        Exit::Code(_) if output.len() > MAX_OUTPUT_BYTES => {
            Err(failed(format!("{name} printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)))
        }
        Exit::Code(code) => {
            output.pop();
            Ok(Ran { code, output, complaint })
        }
        Exit::Signal => Err(failed(format!("{name} was killed by a signal"))),
        Exit::TimedOut => Err(failed(format!("{name} did not finish within {seconds} s"))),
        Exit::Cancelled => Err(WriteError::Cancelled),
    }
}
