//! Requests about pull requests, and those about threads, which reach the forge once it has them.

use tokio_util::sync::CancellationToken;

use super::{Served, Session, arriving::unless_cancelled};
use crate::{
    engine::{
        failure::{Failure, Result},
        project,
        pulls::{Errand, Recall},
        verdicts,
    },
    forge,
    model::{Draft, Event, PullEvent, PullName, PullRequest, ReplyKey, State, Subject, ThreadId},
    pull::{self, Open},
};

impl Session {
    pub(super) fn serve_pull(&mut self, request: PullRequest) -> Result<Served> {
        match request {
            PullRequest::AllowOffline => {
                self.pulls.recalls = Recall::Offline;
                Ok(Served::Done(None))
            }
            PullRequest::List => self.list_pulls(),
            PullRequest::Refresh => self.refresh(|_, failure| match failure {
                Some(failure) => Err(Failure::new(failure)),
                None => Ok(Served::Done(Some("The comments and checks are up to date".to_owned()))),
            }),
            // Its groundwork is all of it.
            PullRequest::Show { .. } => Ok(Served::Done(None)),
            PullRequest::See => self.see_head().map(|()| Served::Done(None)),
            PullRequest::React { thread, reply, emoji } => {
                self.errand(async move |it| it.react(thread, reply, &emoji).await.map(|()| None))
            }
            PullRequest::Reply { thread, text } if self.is_posted(thread, None)? => {
                verdicts::check_text(&text)?;
                self.errand(async move |errand| errand.reply(thread, &text).await)
            }
            PullRequest::Reply { thread, text } => {
                self.submit(Draft { subject: Subject::Reply(thread), text })
            }
            PullRequest::ReadPatches => {
                let (open, board) = (self.pull()?, self.board.clone());
                let read = async move {
                    let pull = open.forge.pull(open.pull.number).await?;
                    let patches = open.forge.patches(&pull).await?;
                    board.emit(Event::Pull(PullEvent::Patches(pull.into(), patches)));
                    Ok(())
                };
                let work = async |cancel: CancellationToken| unless_cancelled(&cancel, read).await;
                Ok(Served::aside(work, |_, ()| Ok(Served::Done(None))))
            }
            PullRequest::Preview(publication) => {
                let board = self.board.clone();
                self.errand(async move |errand| {
                    let preview = unless_cancelled(&errand.cancel, errand.preview(&publication));
                    board.emit(Event::Pull(PullEvent::Preview(preview.await?.into())));
                    Ok(None)
                })
            }
            PullRequest::Publish { publication, seal } => {
                let publish = async move |errand: Errand| errand.publish(&publication, seal).await;
                // The page has the verdict now, and the head that was reviewed.
                self.errand_then(publish, |session, line| match session.pulls.shown {
                    Some(_) if session.shows_review => {
                        session.refresh(|_, _| Ok(Served::Done(line)))
                    }
                    _ => Ok(Served::Done(line)),
                })
            }
        }
    }

    /// The open pull request.
    pub(super) fn pull(&self) -> Result<Open> {
        Ok(self.shown_pull()?.open.clone())
    }

    /// Notes that a person has looked at the open head, if a pull request is open.
    pub(super) fn see_head(&mut self) -> Result<()> {
        let Ok(open) = self.pull() else { return Ok(()) };
        Ok(self.records.any()?.see_head(&open.review_name(), &open.pull.head.commit)?)
    }

    pub(super) fn submit(&mut self, draft: Draft) -> Result<Served> {
        let (view, store) = (self.view()?, self.store()?);
        let edited = match draft.subject {
            Subject::Edit(id) => Some((id, None)),
            Subject::EditReply(id, key) => Some((id, Some(key))),
            _ => None,
        };
        match edited {
            Some((id, reply)) if self.is_posted(id, reply)? => {
                verdicts::check_text(&draft.text)?;
                store.save_draft(&view.review, &draft)?;
                self.errand(async move |errand| errand.edit(id, reply, &draft).await.map(|()| None))
            }
            _ => {
                verdicts::submit(&view, &store, &draft)?;
                if matches!(draft.subject, Subject::Comment(_)) {
                    self.see_head()?;
                }
                Ok(Served::Done(None))
            }
        }
    }

    pub(super) fn decide(
        &mut self,
        ids: Vec<ThreadId>,
        state: State,
        reason: Option<String>,
    ) -> Result<Served> {
        let (view, store) = (self.view()?, self.store()?);
        let (resolves, heard) = (state == State::Resolved, store.heard(&view.review)?);
        let reopens = matches!(state, State::Published | State::Proposed);
        let (mut on_forge, mut here) = (Vec::new(), Vec::new());
        for id in ids {
            let thread = store.thread(id)?;
            let is_for_forge = thread.posted.as_ref().is_some_and(|posted| {
                let is_resolved = heard.get(&posted.note).is_some_and(|heard| heard.is_resolved);
                resolves || (reopens && is_resolved)
            });
            (if is_for_forge { &mut on_forge } else { &mut here }).push(id);
        }
        let line = verdicts::decide(&view, &store, &here, state, reason.as_deref())?;
        match on_forge.is_empty() {
            true => Ok(Served::Done(line)),
            false => self.errand(async move |errand| errand.resolve(&on_forge, resolves).await),
        }
    }

    pub(super) fn delete(&mut self, id: ThreadId, reply: Option<ReplyKey>) -> Result<Served> {
        let (view, store) = (self.view()?, self.store()?);
        if self.is_posted(id, reply)? {
            return self.errand(async move |errand| errand.delete(id, reply).await.map(|()| None));
        } else if let Some(key) = reply {
            verdicts::delete_reply(&view, &store, id, key)?;
        } else {
            store.delete_comment(&view.review, id)?;
            view.load(&store, false)?;
        }
        Ok(Served::Done(None))
    }

    fn is_posted(&mut self, id: ThreadId, reply: Option<ReplyKey>) -> Result<bool> {
        Ok(self.store()?.thread(id)?.posted_note(reply).is_some())
    }

    fn list_pulls(&mut self) -> Result<Served> {
        let (here, open) = (self.repo()?, self.pull().ok());
        let (store, env, board) = (self.records.any()?, self.env.clone(), self.board.clone());
        let list = async move {
            let forge = match open {
                Some(open) => open.forge,
                None => {
                    let config = project::forge_config(&env, Some(&here), &board)?;
                    let hosted = forge::repository(&config, &here.remote_urls())?;
                    forge::connect(&config, &hosted).await?
                }
            };
            let show = |list| board.emit(Event::Pull(PullEvent::Listed(list)));
            store.pull_list(forge.repository()).ok().flatten().into_iter().for_each(show);
            let list = pull::list(&*forge).await?;
            show(list.clone());
            Ok(store.save_pull_list(forge.repository(), &list)?)
        };
        let work = async |cancel: CancellationToken| unless_cancelled(&cancel, list).await;
        Ok(Served::aside(work, |_, ()| Ok(Served::Done(None))))
    }

    fn errand<F: Future<Output = Result<Option<String>>>>(
        &mut self,
        work: impl FnOnce(Errand) -> F + Send + 'static,
    ) -> Result<Served> {
        self.errand_then(work, |_, line| Ok(Served::Done(line)))
    }

    /// Does `work` on the pull request that the review belongs to, which a branch's may too.
    fn errand_then<F: Future<Output = Result<Option<String>>>>(
        &mut self,
        work: impl FnOnce(Errand) -> F + Send + 'static,
        then: impl FnOnce(&mut Self, Option<String>) -> Result<Served> + Send + 'static,
    ) -> Result<Served> {
        let (store, review) = (self.store()?, self.view()?.review.name);
        let address = pull::review_address(&review).ok_or_else(|| {
            Failure::new("this change has no pull request yet; open one, as with `revdeck --pr`")
        })?;
        let (name, open, here) =
            (PullName::Url(address.into()), self.pull().ok(), self.repo.clone());
        let (env, board, mut turn) = (self.env.clone(), self.board.clone(), self.pulls.next_turn());
        let errand = async move |cancel: CancellationToken| {
            turn.wait().await;
            let open = match open {
                Some(open) => open.whole()?,
                None => {
                    let config = project::forge_config(&env, here.as_ref(), &board)?;
                    pull::open(&config, here.as_ref(), &name, &[], &cancel).await?
                }
            };
            // A base commit whose settings are broken must not keep anyone from answering.
            let config = open.config(&env).or_else(|_| project::own_config(&env))?;
            let done = work(Errand { open, config, store, cancel }).await;
            drop(turn);
            Ok(done)
        };
        Ok(Served::aside(errand, |session, done| {
            session.view()?.load(&session.records.any()?, false)?;
            then(session, done?)
        }))
    }
}
