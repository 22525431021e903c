//! `revdeck runs`, and following the run that another command has started.

use std::{path::Path, process::ExitCode, sync::Arc};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    EXIT_ERROR, EXIT_FINDINGS, EXIT_INCOMPLETE, Failure,
    client::Client,
    output::{self, Output},
};
use crate::{
    command::workflow::{HowArgs, ResultArgs, RunsArgs, RunsVerb},
    config::Env,
    model::{Event, Patch, Request, RunId, RunMode, RunState, Target, Work, WorkflowRun, visible},
    report::{self, json::pretty},
    workflow::writers::unified,
};

/// How a command gives the result of a run.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Text; its JSON is the envelope, which is also what a file gets.
    Workflow,
    /// Text; its JSON is the one node's output.
    Verb,
    /// As `Verb`, but the result is a patch.
    DryRun,
}

pub fn run(env: Env, args: RunsArgs) -> Result<ExitCode, Failure> {
    let mut client = Client::start(&env);
    let text = match args.verb.unwrap_or(RunsVerb::List { json: args.json }) {
        RunsVerb::List { json } => {
            let runs = client.fetch(Request::ListRuns, |event| match event {
                Event::Runs(runs) => Some(runs),
                _ => None,
            })?;
            if runs.is_empty() && !json {
                output::note("Nothing has been run in this working tree");
            }
            if json {
                report::runs::list_json(&runs)
            } else {
                report::runs::list(&runs, Timestamp::now())
            }
        }
        RunsVerb::Show { id, logs, result } => {
            let text = report::runs::show(&*load(&mut client, id)?, logs, Timestamp::now());
            deliver(&env, &mut client, id, &result, Form::Workflow, text.into())?;
            return Ok(ExitCode::SUCCESS);
        }
        RunsVerb::Wait { id, result } => {
            client.ask(Request::AwaitRun(id))?;
            let run = load(&mut client, id)?;
            return conclude(&env, &mut client, &run, None, &result, Form::Workflow);
        }
        RunsVerb::Cancel { id } => {
            client.ask(Request::CancelRun(id))?;
            client.ask(Request::AwaitRun(id))?;
            report::runs::summary(&*load(&mut client, id)?, Timestamp::now()) + "\n"
        }
        RunsVerb::Rerun { id, bg, result } => {
            let mode = if bg { RunMode::Background } else { RunMode::Headless };
            return follow(&env, client, Request::Rerun(id, mode), &result, Form::Workflow);
        }
        RunsVerb::TakeOver { id } => {
            client.cancel_on_interrupt()?;
            client.ask(Request::TakeOver(id))?;
            String::new()
        }
    };
    output::write(&env, None, text).map(|()| ExitCode::SUCCESS)
}

/// Runs a workflow or a verb.
pub fn start(
    env: &Env,
    work: Work,
    target: Option<Target>,
    how: &HowArgs,
) -> Result<ExitCode, Failure> {
    let form = match work {
        Work::Workflow { .. } => Form::Workflow,
        _ if work.is_dry_run() => Form::DryRun,
        _ => Form::Verb,
    };
    let request = Request::Start(how.order(work, target, RunMode::Headless));
    follow(env, Client::start(env), request, &how.result, form)
}

/// Starts a run in the background, and prints its number.
pub fn detach(env: &Env, request: Request) -> Result<ExitCode, Failure> {
    follow(env, Client::start(env), request, &ResultArgs::default(), Form::Verb)
}

fn follow(
    env: &Env,
    mut client: Client,
    request: Request,
    result: &ResultArgs,
    form: Form,
) -> Result<ExitCode, Failure> {
    // Before anything is paid for. The file is left alone, since it may be an input or in the diff.
    result.output.iter().try_for_each(|file| check_output(env, file))?;
    client.cancel_on_interrupt()?;
    let (mut last, mut patch) = (None::<Arc<WorkflowRun>>, None);
    let ended = client.follow(request, |event| match event {
        Event::Run(run) => {
            narrate(last.as_deref(), &run);
            last = Some(run);
        }
        Event::Proposed(proposed) => patch = Some(proposed),
        Event::Notice(notice) => output::note(&notice),
        _ => {}
    });
    match (last, ended) {
        (Some(run), _) if run.state.has_ended() => {
            conclude(env, &mut client, &run, patch, result, form)
        }
        (Some(run), Ok(Some(started))) => {
            output::note(&format!("{started}; `revdeck runs wait {}` gives its result", run.id));
            output::write(env, None, format!("{}\n", run.id)).map(|()| ExitCode::SUCCESS)
        }
        (_, ended) => ended.map(|_| ExitCode::from(EXIT_INCOMPLETE)),
    }
}

/// Says which nodes have started or ended since `before`.
fn narrate(before: Option<&WorkflowRun>, run: &WorkflowRun) {
    for (index, node) in run.nodes.iter().enumerate() {
        let former = before.and_then(|before| before.nodes.get(index));
        if former.map_or(RunState::Waiting, |it| it.state) != node.state {
            // The end of an only node is the end of the run.
            if run.nodes.len() > 1 || !node.state.has_ended() {
                output::note(&report::runs::node(node, Timestamp::now()));
            }
        } else if former.is_some_and(|it| it.activity != node.activity) {
            tracing::debug!("{}: {}", node.id, node.activity);
        }
    }
}

fn conclude(
    env: &Env,
    client: &mut Client,
    run: &WorkflowRun,
    patch: Option<Patch>,
    result: &ResultArgs,
    form: Form,
) -> Result<ExitCode, Failure> {
    let mut text = Vec::from(run.output.trim_end());
    text.extend((!text.is_empty()).then_some(b'\n'));
    if patch.is_some() || form == Form::DryRun {
        // The patch is alone on standard output, and whatever was said about it goes beside it.
        run.output.lines().for_each(output::note);
        text = patch.as_ref().map(unified).unwrap_or_default();
    }
    deliver(env, client, run.id, result, form, text)?;
    output::note(&report::runs::summary(run, Timestamp::now()));
    let Some(why) = &run.error else { return Ok(ExitCode::SUCCESS) };
    let (word, code) = match run.state {
        RunState::Unresolved => ("not fixed", EXIT_FINDINGS),
        RunState::Failed => ("error", EXIT_ERROR),
        RunState::Cancelled => ("cancelled", EXIT_INCOMPLETE),
        _ => ("incomplete", EXIT_INCOMPLETE),
    };
    // A fix's report has said so.
    if code != EXIT_FINDINGS || result.json || result.output.is_some() || !run.output.contains(why)
    {
        output::note(&format!("{word}: {why}"));
    }
    if run.nodes.len() > 1 {
        output::note(&format!("`revdeck runs rerun {}` goes on from there", run.id));
    }
    Ok(ExitCode::from(code))
}

fn deliver(
    env: &Env,
    client: &mut Client,
    id: RunId,
    result: &ResultArgs,
    form: Form,
    text: Vec<u8>,
) -> Result<(), Failure> {
    let file = result.output.as_deref();
    let is_json_file = file.is_some_and(|file| {
        form == Form::Workflow || file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
    });
    let mut bytes = text;
    if result.json || is_json_file {
        let envelope = client.fetch(Request::LoadEnvelope(id), |event| match event {
            Event::Envelope(envelope) => Some(envelope),
            _ => None,
        })?;
        bytes = match form {
            Form::Workflow => envelope.into(),
            _ => pretty(&serde_json::from_str::<Value>(&envelope)?["output"]).into(),
        };
    }
    let mut out = Output::open(env, file)?;
    if out.terminal.is_some() {
        bytes = visible(&String::from_utf8_lossy(&bytes)).into_owned().into();
    }
    out.write(&bytes)?;
    // As in DRS, a workflow that is given both writes both.
    if result.json && form == Form::Workflow && file.is_some_and(|file| file != Path::new("-")) {
        output::write(env, None, bytes)?;
    }
    Ok(())
}

fn load(client: &mut Client, id: RunId) -> Result<Arc<WorkflowRun>, Failure> {
    client.fetch(Request::LoadRun(id), |event| match event {
        Event::Run(run) => Some(run),
        _ => None,
    })
}

fn check_output(env: &Env, file: &Path) -> Result<(), Failure> {
    if !env.cwd.join(file).parent().is_some_and(Path::is_dir) {
        let name = file.display();
        return Err(Failure::new(format!("cannot write {name}: its folder does not exist")));
    }
    output::check(env, file)
}
