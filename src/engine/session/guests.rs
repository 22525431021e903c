//! Serves an agent that runs outside revdeck. All that it does stays in the store, as the work of a
//! program: none of it reaches a forge until the user has accepted and published it.

use std::sync::Arc;

use jiff::Timestamp;

use super::Session;
use crate::{
    agent::{Arguments, Builtin, Workspace},
    config::Config,
    engine::{
        failure::{Failure, Result},
        verdicts,
        view::View,
    },
    model::{KnownIds, Origin, Placed, Reply, State, Thread, secrets::Masker, talk::GuestCall},
    review::{self, Taken, Update},
    store::{Author, Store},
    talk::pages,
};

const MAX_REPLY_BYTES: usize = 60_000;

impl Session {
    /// Returns the text for the guest.
    pub(super) fn serve_guest(&mut self, name: &str, call: GuestCall) -> Result<String> {
        let config: Arc<Config> = self.config()?.into();
        let fresh = || Arc::new(Masker::new(config.secret_values()));
        let masker = self.talks.masker.get_or_insert_with(fresh).clone();
        let origin = Origin::Agent { agent: format!("mcp/{name}"), model: name.to_owned() };
        let workspace = |session: &Self, view: &View| {
            Workspace::new(masker.clone(), session.objects().cloned(), view.diff.new.clone())
        };
        let answer = match (call, self.view()) {
            (GuestCall::Unmask(text), _) => return Ok(masker.unmask(&text).into_owned()),
            (GuestCall::Mask(text), _) => Ok(text),
            (_, Err(failure)) => return Err(failure),
            (GuestCall::ListChanges { page }, Ok(view)) => {
                pages::changes(&view.diff, &review::skipped_files(config, &view.diff)?, page)
            }
            (GuestCall::ReadDiff { path, cursor }, Ok(view)) => {
                let skipped = review::skipped_files(config, &view.diff)?;
                workspace(self, &view).relative(&path.unwrap_or_default()).and_then(|scope| {
                    pages::diff(&view.diff, &skipped, &masker, &scope, cursor.as_deref())
                })
            }
            (GuestCall::LookUp { tool, arguments }, Ok(view)) => Builtin::named(&tool)
                .ok_or_else(|| format!("There is no tool {tool:?}."))
                .and_then(|tool| tool.look_up(Arguments(&arguments), &workspace(self, &view))),
            (GuestCall::Report(arguments), Ok(view)) => {
                let (store, workspace) = (self.store()?, workspace(self, &view));
                self.catch_up(&view, &store);
                let arguments = Arguments(&arguments);
                Ok(take_finding(&view, &store, &config, &workspace, origin, arguments)?.answer)
            }
            (GuestCall::ListThreads { everyones, page }, Ok(view)) => {
                let threads = self.store_now(&view)?.map(|store| view.load(&store, false));
                let mut threads = threads.transpose()?.unwrap_or_default();
                threads.retain(|Placed { thread, .. }| {
                    thread.is_users_concern() || (everyones && thread.state.is_open())
                });
                pages::threads(threads, &masker, page)
            }
            (GuestCall::Reply { thread, body }, Ok(view)) => {
                let reply = drafted(origin, &body, &masker)?;
                Ok(self.change_as_guest(&view, &thread, |thread| {
                    add_once(thread, reply.clone());
                    "The reply is in the user's cockpit. It is posted only if they accept it."
                        .into()
                })?)
            }
            (GuestCall::MarkFixed { thread, note }, Ok(view)) => {
                let reply = drafted(origin, note.as_deref().unwrap_or("Fixed."), &masker)?;
                Ok(self.change_as_guest(&view, &thread, |thread| {
                    mark_fixed(thread, reply.clone(), note.is_some())
                })?)
            }
        };
        let masked = |text: String| masker.mask(&text).into_owned();
        answer.map(masked).map_err(|why| Failure::new(masked(why)))
    }

    /// None if nothing has been stored yet.
    fn store_now(&mut self, view: &View) -> Result<Option<Store>> {
        let Some(store) = self.records.existing()? else { return Ok(None) };
        self.records.check_reading()?;
        self.catch_up(view, &store);
        Ok(Some(store))
    }

    fn change_as_guest(
        &mut self,
        view: &View,
        typed: &str,
        change: impl Fn(&mut Thread) -> String,
    ) -> Result<String> {
        let mut answer = String::new();
        let ids = self.store_now(view)?.map(|store| store.thread_ids(&view.review)).transpose()?;
        let id = KnownIds::new(ids.unwrap_or_default()).find(typed).map_err(Failure::new)?;
        self.store()?.change_threads(&[id], Author::Program, |it, _| answer = change(it))?;
        Ok(answer)
    }
}

/// Takes one `report_finding` into the review of `view`. It shows nothing, since that may no longer
/// be what is open.
pub(super) fn take_finding(
    view: &View,
    store: &Store,
    config: &Config,
    workspace: &Workspace,
    origin: Origin,
    arguments: Arguments,
) -> Result<Taken> {
    let started = Timestamp::now();
    let existing = review::placing::place(&view.diff, store.threads(&view.review)?);
    let taken =
        review::take_finding(view.diff.clone(), existing, config, workspace, origin, arguments);
    let mut taken = taken.map_err(Failure::new)?;
    for update in std::mem::take(&mut taken.updates) {
        match update {
            Update::Found(thread) => drop(store.add_findings(&view.review, &[thread], started)?),
            Update::Verdict { id, verification, severity, dropped } => {
                store.change_threads(&[id], Author::Program, |thread, decided| {
                    verdicts::judge(thread, decided, (verification, severity, dropped.as_deref()));
                })?;
            }
            Update::Moved { id, again } => {
                store.change_threads(&[id], Author::Program, |it, _| it.follow(&again))?;
            }
            Update::Progress(_) | Update::Notice(_) => {}
        }
    }
    Ok(taken)
}

fn drafted(origin: Origin, body: &str, masker: &Masker) -> Result<Reply> {
    if body.len() > MAX_REPLY_BYTES {
        return Err(Failure::new(format!("A reply may have at most {MAX_REPLY_BYTES} bytes.")));
    }
    Ok(Reply { is_undecided: true, ..Reply::new(origin, &masker.mask(body), Timestamp::now()) })
}

/// A client that has timed out sends its call again.
fn add_once(thread: &mut Thread, reply: Reply) {
    if thread.replies.last().is_none_or(|it| (&it.origin, &it.body) != (&reply.origin, &reply.body))
    {
        thread.replies.push(reply);
    }
}

fn mark_fixed(thread: &mut Thread, reply: Reply, has_note: bool) -> String {
    if !thread.state.is_open() {
        return format!("Nothing changed: this thread is {} already.", thread.state.name());
    } else if thread.posted.is_some() {
        add_once(thread, reply);
        return "This thread is on the forge, where only the user can resolve it. They have been \
                left a reply that says it is fixed."
            .to_owned();
    } else if has_note {
        add_once(thread, reply);
    }
    thread.state = State::Fixed;
    "Marked as fixed.".to_owned()
}
