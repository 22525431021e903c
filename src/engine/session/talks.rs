//! Requests about conversations and modes.

use std::{collections::HashMap, future::pending, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{Served, Session, guests::take_finding};
use crate::{
    agent::{Arguments, Library, Workspace},
    config::Config,
    engine::{
        edits,
        failure::{Failure, Result},
        view::View,
    },
    git::Repo,
    model::{
        Event, FileEdit, Origin, Patch, RepoPath, Revision,
        secrets::Masker,
        talk::{Ask, Exchange, ExchangeId, Headway, ModeInfo, TalkEvent, TalkRequest, Topic},
        visible_line,
    },
    review::Taken,
    store::{Author, Store},
    talk::{self, Answered, Query},
    worktree,
};

#[derive(Default)]
pub struct Talks {
    /// A token is also cancelled once its answer has ended.
    answering: HashMap<ExchangeId, CancellationToken>,
    /// One for all of a guest's calls, since it may quote what an earlier one masked.
    pub(super) masker: Option<Arc<Masker>>,
}

/// Serves one answer from its thread.
struct Listener {
    exchange: ExchangeId,
    view: View,
    /// A connection of its own, so the worker learns of its writes as of another process's.
    store: Store,
    config: Arc<Config>,
}

impl Talks {
    pub fn stop_all(&self) {
        self.answering.values().for_each(CancellationToken::cancel);
    }
}

impl Session {
    pub(super) fn serve_talk(&mut self, request: TalkRequest) -> Result<Served> {
        let line = match request {
            TalkRequest::Ask(ask) => return self.ask(ask),
            TalkRequest::Guest { name, call } => Some(self.serve_guest(&name, call)?),
            TalkRequest::SetMode(mode) => Some(self.set_mode(mode.as_deref())?),
            TalkRequest::Apply { exchange, files } => self.apply_offer(exchange, files)?,
            TalkRequest::Load => self.load_talks().map(|()| None)?,
            TalkRequest::ListModes { with_skills } => {
                let library = self.library_of_modes()?;
                let modes = library.modes(with_skills);
                library.take_warnings().into_iter().for_each(|warning| self.board.warn(warning));
                self.load_talks()?;
                self.tell(TalkEvent::Modes(modes));
                None
            }
            TalkRequest::Stop(id) => {
                self.talks.answering.get(&id).into_iter().for_each(CancellationToken::cancel);
                None
            }
            TalkRequest::LoadOffer(id) => {
                let (_, edits) = self.offer(id)?;
                self.tell(TalkEvent::Offer(id, edits));
                None
            }
            TalkRequest::Forget(topic) => {
                let ids = Vec::from_iter(self.conversation(&topic)?.iter().map(|it| it.id));
                ids.iter().filter_map(|id| self.talks.answering.get(id)).for_each(|it| it.cancel());
                self.store()?.forget_exchanges(&ids)?;
                self.load_talks()?;
                Some("The conversation is deleted".to_owned())
            }
        };
        Ok(Served::Done(line))
    }

    fn tell(&self, event: TalkEvent) {
        self.board.emit(Event::Talk(event));
    }

    fn library_of_modes(&mut self) -> Result<Library> {
        Ok(Library::new(self.config()?.into()).with_other_modes())
    }

    /// A mode may be missing because its file is broken, which is then said too.
    fn mode_named(&mut self, name: &str) -> Result<ModeInfo> {
        let library = self.library_of_modes()?;
        let mode = library.mode(name);
        if mode.is_err() {
            library.take_warnings().into_iter().for_each(|warning| self.board.warn(warning));
        }
        Ok(mode?)
    }

    pub(super) fn load_talks(&mut self) -> Result<()> {
        let (view, store) = (self.view()?, self.records.existing()?);
        self.tell(TalkEvent::Mode(store.map(|it| it.mode(&view.review)).transpose()?.flatten()));
        let exchanges = self.exchanges()?.into_iter().map(Arc::new).collect();
        self.tell(TalkEvent::Exchanges(exchanges));
        Ok(())
    }

    fn exchanges(&mut self) -> Result<Vec<Exchange>> {
        let (view, store) = (self.view()?, self.records.existing()?);
        let mut all = store.map(|it| it.exchanges(&view.review)).transpose()?.unwrap_or_default();
        let is_lost =
            |it: &&mut Exchange| it.is_answering() && !self.talks.answering.contains_key(&it.id);
        for exchange in all.iter_mut().filter(is_lost) {
            exchange.progress = Headway::Failed("no answer has been stored".to_owned());
        }
        all.iter_mut().try_for_each(|exchange| self.notice_undo(&view, exchange))?;
        Ok(all)
    }

    /// An edit whose file is as it was before has been undone, and is on offer again.
    fn notice_undo(&mut self, view: &View, exchange: &mut Exchange) -> Result<()> {
        let offer = exchange.offer.as_mut().filter(|offer| !offer.applied.is_empty());
        let Some((offer, repo)) = offer.and_then(|it| Some((it, self.checkout_of(view)?))) else {
            return Ok(());
        };
        let (store, count) = (self.records.any()?, offer.applied.len());
        for edit in store.offered_edits(exchange.id)? {
            if worktree::read(repo.root(), &edit.path).is_ok_and(|now| now == edit.before) {
                offer.applied.retain(|path| *path != edit.path);
            }
        }
        if offer.applied.len() < count {
            store.update_exchange(exchange, &[])?;
        }
        Ok(())
    }

    fn conversation(&mut self, topic: &Topic) -> Result<Vec<Exchange>> {
        Ok(self.exchanges()?.into_iter().filter(|it| it.topic == *topic).collect())
    }

    fn set_mode(&mut self, name: Option<&str>) -> Result<String> {
        let mode = name.map(|name| self.mode_named(name)).transpose()?;
        let name = mode.as_ref().map(|mode| mode.name.clone());
        self.store()?.set_mode(&self.view()?.review, name.as_deref())?;
        self.tell(TalkEvent::Mode(name));
        Ok(match mode {
            Some(mode) if mode.description.is_empty() => format!("Mode {}", mode.name),
            Some(mode) => format!("Mode {}: {}", mode.name, mode.description),
            None => "No mode: the usual agent answers, and edits nothing".to_owned(),
        })
    }

    fn ask(&mut self, ask: Ask) -> Result<Served> {
        let (view, store) = (self.view()?, self.store()?);
        let config: Arc<Config> = self.config()?.into();
        let mut earlier = self.conversation(&ask.topic)?;
        let is_going =
            |it: &Exchange| self.talks.answering.get(&it.id).is_some_and(|it| !it.is_cancelled());
        if ask.question.trim().is_empty() {
            return Err(Failure::new("there is no question"));
        } else if earlier.iter().any(is_going) {
            return Err(Failure::new("the last question is still being answered"));
        }
        let mode = match &ask.mode {
            Some(name) => Some(self.mode_named(name)?.name),
            None => {
                let chosen = store.mode(&view.review)?;
                if let Some(name) = chosen.as_ref().filter(|name| self.mode_named(name).is_err()) {
                    return Err(Failure::new(format!(
                        "the chosen mode {name:?} is not defined here; choose another, or `mode reset`"
                    )));
                }
                chosen
            }
        };
        let exchange = Exchange::new(ask.topic.clone(), &ask.question, mode);
        let id = exchange.id;
        let attempt = earlier.pop_if(|it| it.question == exchange.question && it.is_fruitless());
        let thread = ask.topic.thread().map(|id| store.thread(id)).transpose()?;
        let listener = Listener {
            exchange: id,
            view: view.clone(),
            store: store.reconnect()?,
            config: config.clone(),
        };
        store.add_exchange(&view.review, &exchange, &Vec::from_iter(attempt.map(|it| it.id)))?;
        let stop = CancellationToken::new();
        self.talks.answering.insert(id, stop.clone());
        self.load_talks()?;
        let query = Query {
            exchange,
            earlier,
            thread,
            diff: view.diff.clone(),
            repo: self.objects().cloned(),
            checkout: self.checkout_of(&view),
            config,
            model: ask.model,
            effort: ask.effort,
        };
        let work = async move |cancel: CancellationToken| {
            let _ends = stop.clone().drop_guard();
            let relay = async {
                cancel.cancelled().await;
                stop.cancel();
                pending().await
            };
            Ok(tokio::select! {
                answered = talk::answer(query, Arc::new(listener), stop.clone()) => answered,
                never = relay, if !ask.is_attended => never,
            })
        };
        Ok(Served::aside(work, move |session, answered| session.end_answer(&store, answered)))
    }

    /// The working tree, if edits to it would be edits to the open change.
    fn checkout_of(&self, view: &View) -> Option<Repo> {
        match self.pull() {
            Ok(open) => open.checkout().ok().cloned(),
            Err(_) => self
                .repo
                .clone()
                .filter(|_| view.is_checked_out && view.diff.new != Revision::Patch),
        }
    }

    fn end_answer(&mut self, store: &Store, answered: Answered) -> Result<Served> {
        let Answered { mut exchange, edits, amendment, bills } = answered;
        store.record_bills(&bills);
        self.talks.answering.remove(&exchange.id);
        if let Some((amendment, thread)) = amendment.zip(exchange.topic.thread()) {
            let mut deed = None;
            let amend = |thread: &mut _, _| deed = amendment.apply(thread);
            if let Err(error) = store.change_threads(&[thread], Author::Program, amend) {
                self.board.warn(error.to_string());
            } else if deed.is_none() {
                self.board
                    .warn("the finding was closed or published meanwhile, so it stays".into());
            }
            exchange.deeds.extend(deed);
        }
        let stored = store.update_exchange(&exchange, &edits);
        if !exchange.deeds.is_empty() {
            self.view()?.load(&self.records.any()?, false)?;
        }
        // An answer has been paid for, so it is shown even if it cannot be kept.
        if !matches!(stored, Ok(false)) {
            self.tell(TalkEvent::Exchange(exchange.into()));
        }
        Ok(stored.map(|_| Served::Done(None))?)
    }

    /// The edits that have not been applied.
    fn offer(&mut self, id: ExchangeId) -> Result<(Exchange, Vec<FileEdit>)> {
        let exchange = self.exchanges()?.into_iter().find(|it| it.id == id);
        let mut edits = self.records.any()?.offered_edits(id)?;
        let exchange = exchange.filter(|_| !edits.is_empty());
        let exchange = exchange.ok_or(Failure::new("those edits are no longer kept; ask again"))?;
        if !exchange.has_open_offer() {
            return Err(Failure::new("those edits have been applied"));
        }
        let applied = exchange.offer.iter().flat_map(|offer| &offer.applied);
        edits.retain(|edit| applied.clone().all(|path| *path != edit.path));
        Ok((exchange, edits))
    }

    fn apply_offer(
        &mut self,
        id: ExchangeId,
        files: Option<Vec<RepoPath>>,
    ) -> Result<Option<String>> {
        let (mut exchange, mut edits) = self.offer(id)?;
        edits.retain(|edit| files.as_ref().is_none_or(|files| files.contains(&edit.path)));
        if edits.is_empty() {
            return Err(Failure::new("no file was chosen"));
        } else if self.checkout_of(&self.view()?).is_none() {
            return Err(Failure::new("this change is not checked out; check it out first"));
        }
        if let Some(offer) = &mut exchange.offer {
            offer.applied.extend(edits.iter().map(|edit| edit.path.clone()));
        }
        let title = format!("edits of {}", exchange.speaker());
        let patch = Patch { title, edits, fixes: Vec::new() };
        let done = self.edit(|store, root| edits::apply(store, root, patch))?;
        self.store()?.update_exchange(&exchange, &[])?;
        self.tell(TalkEvent::Exchange(exchange.into()));
        Ok(done)
    }
}

impl talk::Host for Listener {
    fn spoke(&self, kept: usize, text: &str) {
        let event = TalkEvent::Spoke { exchange: self.exchange, kept, text: text.to_owned() };
        self.view.board.emit(Event::Talk(event));
    }

    fn doing(&self, activity: String) {
        let activity = visible_line(&activity).into_owned();
        self.view.board.emit(Event::Talk(TalkEvent::Doing(self.exchange, activity)));
    }

    fn warn(&self, warning: String) {
        self.view.board.warn(warning);
    }

    fn report(
        &self,
        origin: Origin,
        workspace: &Workspace,
        arguments: Arguments,
    ) -> Result<Taken, String> {
        take_finding(&self.view, &self.store, &self.config, workspace, origin, arguments)
            .map_err(|failure| failure.to_string())
    }
}
