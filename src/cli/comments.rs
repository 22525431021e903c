//! `revdeck comments` and `revdeck undo`.

use std::{path::Path, process::ExitCode};

use super::{
    Failure,
    client::{Client, Opened, masker, typed_text},
    output::{self, Output},
};
use crate::{
    command::{
        TargetFlags,
        comments::{Args, Filter, Ids, Location, Verb},
    },
    config::Env,
    engine::read_input,
    model::{
        Draft, Event, KnownIds, Placed, PullRequest, RepoPath, Request, Scope, Side, State,
        Subject, ThreadId, visible_line,
    },
    report::{self, Entry, counted},
};

/// The threads of one review, placed in one change.
struct Inbox<'a> {
    env: &'a Env,
    client: Client,
    opened: Opened,
    ids: KnownIds,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let client = || match args.verb {
        Verb::Resolve(_)
        | Verb::Reopen(_)
        | Verb::Delete { .. }
        | Verb::Reply { draft: false, .. } => Client::start(&env),
        _ => Client::reading(&env),
    };
    let open = |target| Inbox::open(&env, client(), target, Scope::AutoOrLastCommit)?.loaded();
    // New threads go only on a change that the user can be expected to mean.
    let open_to_add = |target| Inbox::open(&env, client(), target, Scope::Auto);
    match &args.verb {
        Verb::List { json, filter, target } => open(target)?.list(filter, *json),
        Verb::Export { output, filter, target } => open(target)?.export(filter, output.as_deref()),
        Verb::Add { location, body, old, target } => {
            open_to_add(target)?.add(location, if *old { Side::Old } else { Side::New }, body)
        }
        Verb::Accept(ids) => open(&ids.target)?.decide(ids, State::Accepted, None),
        Verb::Resolve(ids) => open(&ids.target)?.decide(ids, State::Resolved, None),
        Verb::Dismiss { ids, reason } => {
            open(&ids.target)?.decide(ids, State::Dismissed, reason.clone())
        }
        Verb::Reopen(ids) => open(&ids.target)?.decide(ids, State::Proposed, None),
        Verb::Reply { id, body, draft, target } => open(target)?.reply(id, body, *draft),
        Verb::Delete { id, target } => open(target)?.delete(id),
        Verb::Apply { id, target } => open(target)?.apply(id),
        Verb::Import { file, target } => {
            let mut inbox = open_to_add(target)?;
            say(&env, inbox.client.ask(Request::Import(read_input(file, &env)?))?)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

pub fn undo(env: Env, skip: bool) -> Result<ExitCode, Failure> {
    let request = if skip { Request::KeepPatch } else { Request::Undo };
    say(&env, Client::start(&env).ask(request)?)?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> Inbox<'a> {
    fn open(
        env: &'a Env,
        mut client: Client,
        flags: &TargetFlags,
        usual: Scope,
    ) -> Result<Self, Failure> {
        let mut target = flags.read(env).map_err(Failure::new)?;
        if target.scope == Scope::Auto {
            target.scope = usual;
        }
        let opened = client.open(env, target)?;
        Ok(Self { env, client, opened, ids: KnownIds::new([]) })
    }

    /// On a pull request this reads the forge, which adding a comment need not wait for.
    fn loaded(mut self) -> Result<Self, Failure> {
        self.client.ask(Request::LoadThreads)?;
        self.ids = KnownIds::new(self.client.threads.keys().copied());
        Ok(self)
    }

    fn list(&self, filter: &Filter, json: bool) -> Result<(), Failure> {
        let entries = self.entries(filter, |_| true);
        let mut out = Output::open(self.env, None)?;
        if json {
            return out.write(report::json::threads(&entries));
        }
        out.write(report::text::list(&entries, out.terminal.unwrap_or_default()))?;
        let total = self.client.threads.len();
        let of =
            if entries.len() < total { format!("{} of ", entries.len()) } else { String::new() };
        let label = visible_line(&self.opened.diff.label);
        output::note(&format!("{of}{}, placed in {label}", counted(total, "thread")));
        Ok(())
    }

    fn export(&self, filter: &Filter, file: Option<&Path>) -> Result<(), Failure> {
        let entries = self.entries(filter, State::is_open);
        output::write(self.env, file, report::markdown::threads(&entries))
    }

    fn add(&mut self, location: &Location, side: Side, body: &str) -> Result<(), Failure> {
        let draft = Draft {
            subject: Subject::Comment(self.opened.anchor(location, side)?),
            text: typed_text(body, self.env)?,
        };
        let id = self.client.fetch(Request::Submit(draft), |event| match event {
            Event::Thread(placed) => Some(placed.thread.id),
            _ => None,
        })?;
        say(self.env, Some(id.to_string()))
    }

    fn decide(&mut self, ids: &Ids, state: State, reason: Option<String>) -> Result<(), Failure> {
        let threads: Vec<_> = ids.ids.iter().map(|id| self.find(id)).collect::<Result<_, _>>()?;
        let done = self.client.ask(Request::Decide { threads: threads.clone(), state, reason })?;
        let is_posted =
            |id| self.client.threads.get(id).is_some_and(|it| it.thread.posted.is_some());
        done.filter(|_| threads.iter().any(is_posted)).inspect(|done| output::note(done));
        self.show(&threads)
    }

    fn reply(&mut self, id: &str, body: &str, waits: bool) -> Result<(), Failure> {
        let (thread, text) = (self.find(id)?, typed_text(body, self.env)?);
        let done = self.client.ask(match waits {
            true => Request::Submit(Draft { subject: Subject::Reply(thread), text }),
            false => Request::Pull(PullRequest::Reply { thread, text }),
        })?;
        done.inspect(|done| output::note(done));
        self.show(&[thread])
    }

    fn delete(&mut self, id: &str) -> Result<(), Failure> {
        let id = self.find(id)?;
        self.client.ask(Request::Delete(id))?;
        say(self.env, Some(format!("Deleted {id}")))
    }

    fn apply(&mut self, id: &str) -> Result<(), Failure> {
        let patch =
            self.client.fetch(Request::ProposeSuggestion(self.find(id)?), |it| match it {
                Event::Proposed(patch) => Some(patch),
                _ => None,
            })?;
        let done = self.client.ask(Request::Apply(patch))?;
        say(self.env, done.map(|done| format!("{done}; `revdeck undo` takes it back")))
    }

    /// The threads that `filter` admits, in the order of their places.
    fn entries(&self, filter: &Filter, usual: fn(State) -> bool) -> Vec<Entry> {
        let folders = filter.path.as_ref().map(|path| self.opened.meanings(path));
        let in_folder = |placed: &Placed| {
            let path = placed.thread.anchor.path.to_path();
            let holds = |folder: &RepoPath| path.starts_with(folder.to_path());
            // `.` must not also be read from the top, where it is everything.
            folders.as_ref().is_none_or(|folders| {
                folders.first().is_some_and(holds)
                    || folders.iter().any(|folder| !folder.as_bytes().is_empty() && holds(folder))
            })
        };
        let all = self.client.threads.values();
        let mut threads =
            Vec::from_iter(all.filter(|it| filter.admits(&it.thread, usual) && in_folder(it)));
        threads.sort_by_key(|it| {
            (&it.thread.anchor.path, it.lines(), it.thread.created, it.thread.id)
        });
        let masker = masker(self.env);
        threads.into_iter().map(|placed| Entry::new(placed, &masker)).collect()
    }

    /// Lists threads as they are now.
    fn show(&self, ids: &[ThreadId]) -> Result<(), Failure> {
        let masker = masker(self.env);
        let threads = ids.iter().filter_map(|id| self.client.threads.get(id));
        let entries = Vec::from_iter(threads.map(|placed| Entry::new(placed, &masker)));
        let mut out = Output::open(self.env, None)?;
        out.write(report::text::list(&entries, out.terminal.unwrap_or_default()))
    }

    /// The one thread whose id starts with `typed`.
    fn find(&self, typed: &str) -> Result<ThreadId, Failure> {
        self.ids.find(typed).map_err(|why| {
            Failure::new(match self.opened.diff.target.scope {
                Scope::Pull(_) => why.replace("this branch", "this pull request"),
                _ if why.starts_with("no thread") => why + ", or name its pull request with --pr",
                _ => why,
            })
        })
    }
}

fn say(env: &Env, line: Option<String>) -> Result<(), Failure> {
    line.map_or(Ok(()), |line| output::write(env, None, format!("{}\n", visible_line(&line))))
}
