//! Asks an agent that did not write the fix whether each thread is settled. That a review does not
//! repeat a finding proves nothing, least of all for a comment of the user's own.

use super::{Ending, Verdict, request};
use crate::{
    agent::{Arguments, Parameter, Task, declare},
    llm::Tool,
    model::{Diff, Revision, Thread},
    review::fenced,
    workflow::{
        gates::Outcome,
        writers::{Context, Hired, WriteError, change},
    },
};

const AGENT: &str = "task/fix-checker";

struct Judging<'a> {
    threads: &'a [Thread],
    endings: Vec<Option<Ending>>,
}

/// For each thread, its ending if the agent gave one.
pub async fn ask(
    cx: &Context,
    diff: &Diff,
    threads: &[Thread],
    gates: &[Outcome],
) -> Result<Vec<Option<Ending>>, WriteError> {
    cx.host.doing("checking the fix");
    let agent = Hired::reader(cx, AGENT, Revision::Worktree, true)?;
    let workspace = &agent.workspace;
    let change = change(diff, &diff.files, &workspace.masker, agent.room());
    let entries = threads.iter().zip(1..).map(|(thread, number)| {
        // Reading the file teaches the masker any secret that the finding quotes from it.
        workspace.text(&thread.anchor.path.to_text()).ok();
        request::entry(workspace, thread, number, request::lines_now(agent.root(), thread))
    });
    let failures: String = request::failures(gates).map(|it| it + "\n\n").collect();
    let request = format!(
        "The findings:\n\n{}\n\nThe fix, which is in the files:\n\n{change}\n\n{failures}Call \
         `fix_verdict` once for each finding, then `finish`.",
        fenced("findings", &entries.collect::<String>()),
    );
    let mut task = Judging { threads, endings: vec![None; threads.len()] };
    match agent.ask(&request, Some(&mut task)).await {
        Err(WriteError::Incomplete(_)) if task.endings.iter().all(Option::is_some) => {}
        ending => drop(ending?),
    }
    Ok(task.endings)
}

impl Task for Judging<'_> {
    fn tool(&self) -> Tool {
        let parameters = vec![
            Parameter::number("number", "The finding."),
            Parameter::text("reason", "What you found in the code, in a sentence or two."),
            Parameter::choice("verdict", &Verdict::ALL.map(Verdict::name)),
        ];
        declare("fix_verdict", "Say whether the fix settles one finding.", parameters)
    }

    fn receive(&mut self, _model: &str, arguments: Arguments) -> Result<String, String> {
        let count = self.threads.len();
        let number = arguments.number("number")?.map(|number| number as usize);
        let number = number.filter(|number| *number <= count);
        let index = number.ok_or_else(|| format!("`number` is from 1 to {count}."))? - 1;
        let name = arguments.text("verdict")?.trim().to_lowercase().replace([' ', '-'], "_");
        let verdict = Verdict::ALL.into_iter().find(|verdict| verdict.name() == name);
        let verdict = verdict.ok_or("`verdict` is fixed, still_open or regressed.")?;
        let ending = Ending::open(&self.threads[index], arguments.text("reason")?);
        self.endings[index] = Some(Ending { verdict, ..ending });
        Ok("Recorded.".to_owned())
    }
}
