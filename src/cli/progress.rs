//! How a review is going, on standard error: a bar on a terminal, a few plain lines in a log.

use std::{
    collections::HashSet,
    io::{self, IsTerminal},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;
use crate::{
    config::Env,
    model::{Diff, Progress, Thread, ThreadId, visible_line},
    report::counted,
};

const TEMPLATE: &str = "{spinner} {bar:20} {prefix} · {elapsed} · {wide_msg}";
/// A log gets a line for each such part of the files.
const LOG_STEPS: usize = 10;

#[derive(Default)]
pub struct Meter {
    bar: Option<ProgressBar>,
    open_findings: HashSet<ThreadId>,
    last: Progress,
}

impl Meter {
    pub fn start(env: &Env, diff: &Diff) -> Self {
        let has_bar = io::stderr().is_terminal() && env.var("TERM") != Some("dumb");
        let style = ProgressStyle::with_template(TEMPLATE).ok().filter(|_| has_bar);
        let bar = style.map(|style| {
            let bar = ProgressBar::new(diff.files.len() as u64).with_style(style);
            bar.set_prefix(counted(diff.files.len(), "file"));
            bar.enable_steady_tick(Duration::from_millis(100));
            bar.with_finish(ProgressFinish::AndClear)
        });
        if bar.is_none() {
            let files = counted(diff.files.len(), "file");
            output::note(&format!("Reviewing {}: {files}", visible_line(&diff.label)));
        }
        Self { bar, open_findings: HashSet::new(), last: Progress::default() }
    }

    pub fn show(&mut self, progress: &Progress) {
        let settled = |it: &Progress| it.done + it.failed;
        let step = |it: &Progress| (settled(it) * LOG_STEPS).checked_div(it.total).unwrap_or(0);
        let is_new_step = step(progress) > step(&self.last) && settled(progress) < progress.total;
        self.last = progress.clone();
        let (findings, usage) =
            (counted(self.open_findings.len(), "finding"), progress.usage.brief());
        match &self.bar {
            Some(bar) => {
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
                bar.set_prefix(progress.files());
                bar.set_message(format!(
                    "{findings} · {usage}  {}",
                    visible_line(&progress.activity)
                ));
            }
            None if is_new_step => {
                output::note(&format!("{} · {findings} · {usage}", progress.files()));
            }
            None => {}
        }
    }

    pub fn count(&mut self, thread: &Thread) {
        if thread.state.is_open() {
            self.open_findings.insert(thread.id);
        } else {
            self.open_findings.remove(&thread.id);
        }
        self.show(&self.last.clone());
    }

    /// Runs `print` with the bar out of its way.
    pub fn above(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
