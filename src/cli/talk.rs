//! `revdeck ask` and `revdeck mode`.

use std::{process::ExitCode, sync::Arc};

use super::{
    EXIT_INCOMPLETE, Failure,
    client::{Client, masker, typed_text},
    output,
};
use crate::{
    command::talk::{AskArgs, ModeArgs},
    config::Env,
    model::{
        Anchor, Event, KnownIds, Patch, Request, Scope, Side,
        talk::{Ask, Exchange, Headway, TalkEvent, TalkRequest, Topic},
        visible, visible_line,
    },
    workflow::writers::unified,
};

pub fn ask(env: Env, args: AskArgs) -> Result<ExitCode, Failure> {
    let mut target = args.target.read(&env).map_err(Failure::new)?;
    if target.scope == Scope::Auto {
        target.scope = Scope::AutoOrLastCommit;
    }
    let mut client = Client::reading(&env);
    let opened = client.open(&env, target)?;
    client.ask(Request::LoadThreads)?;
    let exchanges = client.fetch(Request::Talk(TalkRequest::Load), |event| match event {
        Event::Talk(TalkEvent::Exchanges(all)) => Some(all),
        _ => None,
    })?;
    let topic = match (&args.thread, &args.at) {
        (Some(id), _) => {
            let ids = KnownIds::new(client.threads.keys().copied());
            Topic::Thread(ids.find(id).map_err(Failure::new)?)
        }
        (_, Some(location)) => {
            let anchor = opened.anchor(location, Side::New)?;
            let file = opened.diff.file(&anchor.path).map(|file| opened.diff.load(file));
            Topic::at(anchor, file.as_ref().and_then(|it| it.text()).map(|it| &**it), &exchanges)
        }
        _ => Topic::Code(Anchor::whole()),
    };
    let Some(question) = &args.question else {
        return recall(&env, &mut client, topic, exchanges, &args).map(|()| ExitCode::SUCCESS);
    };
    let (model, effort) = (args.models.model.clone(), args.models.effort());
    let question = typed_text(question, &env)?;
    let ask = Ask { topic, question, mode: args.mode, model, effort, is_attended: false };
    client.cancel_on_interrupt()?;
    let mut answered = None;
    client.follow(Request::Talk(TalkRequest::Ask(ask)), |event| match event {
        Event::Notice(line) | Event::Talk(TalkEvent::Doing(_, line)) => output::note(&line),
        Event::Talk(TalkEvent::Exchange(exchange)) => answered = Some(exchange),
        _ => {}
    })?;
    let exchange = answered.ok_or(Failure::new("the conversation was deleted meanwhile"))?;
    output::write(&env, None, answer(&env, &mut client, &exchange))?;
    match &exchange.progress {
        Headway::Failed(why) => output::note(&format!("error: {why}")),
        Headway::Answering | Headway::Stopped => output::note("Stopped."),
        Headway::Answered if exchange.offer.is_none() => return Ok(ExitCode::SUCCESS),
        Headway::Answered => {
            output::note(
                "No file has changed. Put --apply in place of the question to apply this.",
            );
            return Ok(ExitCode::SUCCESS);
        }
    }
    Ok(ExitCode::from(EXIT_INCOMPLETE))
}

pub fn mode(env: Env, args: ModeArgs) -> Result<ExitCode, Failure> {
    let mut client = Client::start(&env);
    // Any change of this working tree will do, and this one takes no walk through it.
    client.open(&env, Scope::Staged.into())?;
    let (mut current, mut modes) = (None, Vec::new());
    let said = client.follow(Request::Talk(args.request()), |event| match event {
        Event::Notice(notice) => output::note(&notice),
        Event::Talk(TalkEvent::Mode(mode)) => current = mode,
        Event::Talk(TalkEvent::Modes(all)) => modes = all,
        _ => {}
    })?;
    let width = modes.iter().map(|mode| mode.name.chars().count()).max().unwrap_or(0);
    let rows = modes.iter().map(|mode| {
        let mark = if current.as_ref() == Some(&mode.name) { '*' } else { ' ' };
        format!("{mark} {:width$}  {}", mode.name, mode.description)
    });
    let lines =
        said.into_iter().chain(rows).map(|line| format!("{}\n", visible_line(line.trim_end())));
    output::write(&env, None, lines.collect::<String>())?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the conversation, applies its latest edits or deletes it.
fn recall(
    env: &Env,
    client: &mut Client,
    topic: Topic,
    mut exchanges: Vec<Arc<Exchange>>,
    args: &AskArgs,
) -> Result<(), Failure> {
    // Once its code has been rewritten, a conversation answers to the place that was typed for it.
    let latest_first = || exchanges.iter().rev().map(|exchange| &exchange.topic);
    let known = latest_first()
        .find(|it| **it == topic)
        .or_else(|| latest_first().find(|it| began_at_same_place(it, &topic)));
    let topic = known.cloned().unwrap_or(topic);
    exchanges.retain(|exchange| exchange.topic == topic);
    let request = match exchanges.iter().rfind(|exchange| exchange.offer.is_some()) {
        _ if exchanges.is_empty() => {
            return Err(Failure::new("nothing has been asked about this; give a question"));
        }
        _ if args.forget => TalkRequest::Forget(topic),
        Some(latest) if args.apply => TalkRequest::Apply { exchange: latest.id, files: None },
        None if args.apply => return Err(Failure::new("this conversation has offered no edits")),
        _ => {
            let parts = exchanges.iter().map(|exchange| {
                let quoted = visible(&exchange.question).replace('\n', "\n> ");
                let ending = match &exchange.progress {
                    Headway::Failed(why) => format!("[Failed: {}]\n", visible_line(why)),
                    Headway::Answering | Headway::Stopped => "[Stopped]\n".to_owned(),
                    Headway::Answered => String::new(),
                };
                format!("> {quoted}\n\n{}{ending}", answer(env, client, exchange))
            });
            return output::write(env, None, Vec::from_iter(parts).join("\n"));
        }
    };
    let done = client.ask(Request::Talk(request))?.unwrap_or_default();
    output::write(env, None, format!("{}\n", visible_line(&done)))
}

fn began_at_same_place(one: &Topic, other: &Topic) -> bool {
    let (Topic::Code(one), Topic::Code(other)) = (one, other) else { return false };
    let lines = |anchor: &Anchor| anchor.span.as_ref().map(|span| (span.side, span.lines));
    one.path == other.path && lines(one) == lines(other)
}

/// The answer with what the agent did, and the edits that wait for approval.
fn answer(env: &Env, client: &mut Client, exchange: &Exchange) -> String {
    let deeds = exchange.deeds.iter().map(|deed| format!("[{}]", deed.describe()));
    let mut parts = Vec::from_iter([exchange.answer.clone()].into_iter().chain(deeds));
    if exchange.has_open_offer() {
        let edits =
            client.fetch(Request::Talk(TalkRequest::LoadOffer(exchange.id)), |it| match it {
                Event::Talk(TalkEvent::Offer(_, edits)) => Some(edits),
                _ => None,
            });
        parts.push(match edits {
            Ok(edits) => {
                let patch = Patch { title: String::new(), edits, fixes: Vec::new() };
                String::from_utf8_lossy(&unified(&patch)).into_owned()
            }
            Err(failure) => format!("[{failure}]"),
        });
    }
    parts.retain(|part| !part.is_empty());
    let text =
        Vec::from_iter(parts.iter().map(|part| format!("{}\n", part.trim_end_matches('\n'))))
            .join("\n");
    visible(&masker(env).mask(&text)).into_owned()
}
