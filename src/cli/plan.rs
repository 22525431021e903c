//! `revdeck plan`.

use std::{process::ExitCode, sync::Arc};

use super::{EXIT_ERROR, Failure, client::Client, output, runs};
use crate::{
    command::plan::{Args, Verb},
    config::Env,
    model::{
        Anchor, Draft, Event, Lines, Request, Scope, Side, Subject, Text,
        plan::{PlanEvent, PlanInfo, PlanRequest, PlanStatus},
        visible,
    },
    plan::PLAN_FILE,
    report::{self, json::pretty},
    tui,
};

pub fn run(mut env: Env, Args { verb }: Args) -> Result<ExitCode, Failure> {
    if let Some((work, how)) = verb.work() {
        return runs::start(&env, work, None, how);
    }
    if let Verb::Annotate { cwd: Some(folder), .. } = &verb {
        env.cwd = dunce::canonicalize(env.cwd.join(folder))
            .map_err(|error| Failure::new(format!("cannot use {}: {error}", folder.display())))?;
    }
    let mut code = ExitCode::SUCCESS;
    let text = match verb {
        Verb::Annotate { which, message: None, .. } => {
            let (mut client, load) = (Client::start(&env), PlanRequest::Load(which.name()));
            let id = fetch(&mut client, load)?.id.clone();
            let target = Scope::Plan { plan: id.clone(), phase: None }.into();
            tui::run(env.clone(), tui::Launch { target, ..Default::default() })?;
            note_pending(&*fetch(&mut client, PlanRequest::Load(id))?);
            String::new()
        }
        Verb::Annotate { which, line, message: Some(text), .. } => {
            let mut client = Client::start(&env);
            let plan = fetch(&mut client, PlanRequest::Load(which.name()))?;
            if plan.status == PlanStatus::Completed {
                let why = format!("{} is completed; `plan new` starts another", plan.id);
                return Err(Failure::new(why));
            }
            client.open(&env, which.scope().into())?;
            let subject = Subject::Comment(anchor(&plan, line)?);
            client.ask(Request::Submit(Draft { subject, text }))?;
            note_pending(&*fetch(&mut client, PlanRequest::Load(plan.id.clone()))?);
            String::new()
        }
        Verb::Init(name) => {
            let plan = fetch(&mut Client::start(&env), PlanRequest::Init(name.plan()))?;
            output::note(&format!("Started the draft {}", plan.id));
            format!("{}\n", plan.path.display())
        }
        Verb::List { json } => {
            let plans =
                Client::start(&env).fetch(
                    Request::Plan(PlanRequest::List),
                    |event| match event {
                        Event::Plan(PlanEvent::All(plans)) => Some(plans),
                        _ => None,
                    },
                )?;
            if plans.is_empty() && !json {
                output::note("This project has no plan; `revdeck plan new NAME PROMPT` starts one");
            }
            if json { pretty(&plans) } else { report::plans::list(&plans) }
        }
        Verb::Show { which, json, markdown, path } => {
            let plan = fetch(&mut Client::start(&env), PlanRequest::Load(which.name()))?;
            // The path and the text are what it takes to mend a broken plan.
            if plan.is_broken() && !markdown && !path {
                code = ExitCode::from(EXIT_ERROR);
            }
            match (json, markdown, path) {
                (true, ..) => pretty(&plan),
                (_, true, _) => visible(&plan.markdown).into_owned(),
                (.., true) => format!("{}\n", plan.path.display()),
                _ => report::plans::show(&plan),
            }
        }
        Verb::New { .. } | Verb::Update { .. } | Verb::Finalize { .. } | Verb::Go { .. } => {
            String::new()
        }
    };
    output::write(&env, None, text).map(|()| code)
}

fn fetch(client: &mut Client, request: PlanRequest) -> Result<Arc<PlanInfo>, Failure> {
    client.fetch(Request::Plan(request), |event| match event {
        Event::Plan(PlanEvent::One(plan)) => Some(plan),
        _ => None,
    })
}

fn note_pending(plan: &PlanInfo) {
    if let count @ 1.. = plan.annotations.len() {
        let pending = report::counted(count, "annotation");
        output::note(&format!("{pending} for `revdeck plan update {}` to work in", plan.id));
    }
}

fn anchor(plan: &PlanInfo, line: Option<u32>) -> Result<Anchor, Failure> {
    let Some(line) = line else { return Ok(Anchor::file(PLAN_FILE.into())) };
    let text = Text::from(plan.markdown.as_str());
    let lines = (1..=text.line_count()).contains(&line).then(|| Lines::single(line));
    lines.and_then(|lines| Anchor::lines(PLAN_FILE.into(), Side::New, lines, &text)).ok_or_else(
        || {
            Failure::new(format!(
                "the plan has lines 1 to {}, and no line {line}",
                text.line_count()
            ))
        },
    )
}
