//! The tools that read and update plans. None of them runs one.

use std::sync::Arc;

use super::{desk::Desk, tools::PlanVerb};
use crate::{
    agent::Arguments,
    model::{
        Event, Request,
        plan::{NewPlan, PlanEvent, PlanInfo, PlanRequest},
        talk::GuestCall,
    },
    review::fenced,
};

pub fn call(desk: &mut Desk, verb: PlanVerb, arguments: Arguments) -> Result<String, String> {
    let optional = |name| arguments.optional_text(name).map(|it| it.unwrap_or_default().to_owned());
    let required = |name| arguments.text(name).map(str::to_owned);
    let plan = optional("plan")?;
    let request = match verb {
        PlanVerb::List => PlanRequest::List,
        PlanVerb::Read => PlanRequest::Load(plan),
        PlanVerb::Create => {
            PlanRequest::Init(NewPlan { slug: required("slug")?, ..NewPlan::default() })
        }
        PlanVerb::Write => PlanRequest::Write {
            plan,
            markdown: desk.ask(GuestCall::Unmask(required("markdown")?))?,
            revision: match arguments.0["revision"].is_null() {
                true => return Err("`revision` is required.".to_owned()),
                false => arguments.number("revision")?.unwrap_or(0),
            },
            applied: arguments.texts("applied")?.into_iter().map(str::to_owned).collect(),
        },
        PlanVerb::SetTask => PlanRequest::SetTask {
            plan,
            task: required("task")?,
            status: required("status")?.parse()?,
            note: optional("note")?,
        },
        PlanVerb::Log => PlanRequest::Log { plan, message: required("message")? },
    };
    let mut plans: Vec<Arc<PlanInfo>> = Vec::new();
    let ended = desk.follow(Request::Plan(request), &mut |event| match event {
        Event::Plan(PlanEvent::All(all)) => plans = all,
        Event::Plan(PlanEvent::One(one)) => plans = vec![one],
        _ => {}
    });
    if let Err(why) = ended {
        return Err(desk.ask(GuestCall::Mask(why))?);
    }
    let text = match (verb, plans.first()) {
        (_, None) => "There are no plans.".to_owned(),
        (PlanVerb::List, _) => plans.iter().map(|plan| headline(plan)).collect(),
        (PlanVerb::Read | PlanVerb::Create, Some(plan)) => {
            format!("{}\n{}", state(plan), fenced("plan", &plan.markdown))
        }
        (_, Some(plan)) => state(plan),
    };
    desk.ask(GuestCall::Mask(text))
}

fn headline(PlanInfo { id, title, branch, status, revision, .. }: &PlanInfo) -> String {
    format!("{id}: {title} ({}, branch {branch}, revision {revision})\n", status.name())
}

/// All that the plan's text does not say.
fn state(plan: &PlanInfo) -> String {
    let mut text = headline(plan);
    text.extend(plan.running.then_some("revdeck is working on it now.\n"));
    text.extend(plan.blocker.iter().map(|why| format!("Blocked: {why}\n")));
    for phase in &plan.phases {
        text += &format!("{}: {}\n", phase.id, phase.status.name());
        text.extend(phase.tasks.iter().map(|task| {
            format!("  {}/{}: {} {}", phase.id, task.id, task.status.name(), task.note)
                .trim_end()
                .to_owned()
                + "\n"
        }));
    }
    text.extend(plan.problems.iter().map(|problem| format!("Problem: {problem}\n")));
    text.extend(plan.questions.iter().map(|it| format!("Open question: {}\n", it.question)));
    text.extend(plan.annotations.iter().map(|it| {
        let place = it.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        format!("The user's annotation {}{place}: {}\n", it.id, it.text)
    }));
    text
}
