//! Reads everything about a pull request but its diff, and keeps it in the store.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{
    Open, Result,
    marker::{self, Marker},
    sync::sync,
    told::has_lost_its_code,
};
use crate::{
    forge::{Conversation, Discussion},
    model::{PullPage, PullState, Stance, Thread},
    store::{Remembered, ReviewKey, Store},
};

/// Where a comment's reactions take a request, they are read for this many of the latest.
const NOTES_WITH_REACTIONS: usize = 20;
/// A reading is made again if a write has overtaken it, up to this many times in all.
const READINGS: usize = 3;
const REQUESTS_AT_ONCE: usize = 4;
/// If the forge will not give all of the old commits at once, this many are asked for one by one.
const COMMITS_TRIED_ALONE: usize = 8;

/// What is known of a pull request that has just been opened, without asking the forge.
pub fn first_page(store: Option<&Store>, open: &Open) -> PullPage {
    let remembered = store.and_then(|store| store.pull(&open.review_name()).ok()?);
    let mut page = PullPage {
        pull: open.pull.clone(),
        checks: None,
        stances: Vec::new(),
        you: None,
        reviewed: None,
        is_since_review: false,
        is_checked_out: open.checkout().is_ok(),
        refreshed: None,
        trouble: None,
    };
    if let Some(Remembered { page: was, .. }) = remembered {
        page.checks = was.checks.filter(|_| was.pull.head == open.pull.head);
        (page.stances, page.you) = (was.stances, was.you);
        (page.reviewed, page.refreshed) = (was.reviewed, was.refreshed);
    }
    page
}

/// Stores the page, and lets the threads of the pull request's local branch follow it.
pub fn remember(store: &Store, open: &Open, page: &PullPage) -> Result<()> {
    let review = open.review_name();
    let earlier = store.pull(&review).ok().flatten().map(|it| it.opened.head.commit);
    if let Some(earlier) = earlier.filter(|earlier| *earlier != open.pull.head.commit) {
        let mut threads = store.threads(&open.review())?;
        store.move_anchors(&open.follow_renames(threads.iter_mut().map(|it| (&*earlier, it))))?;
    }
    store.save_pull(&review, &Remembered { opened: open.pull.clone(), page: page.clone() })?;
    if page.pull.state != PullState::Open {
        store.release_branches(&review)?;
    }
    for branch in open.local_branches(page.pull.state) {
        store.join_branch(&ReviewKey::of_branch(&branch), &review)?;
    }
    Ok(())
}

/// Brings the threads up to date, and returns what the forge said.
pub async fn read_threads(
    store: &Store,
    open: &Open,
    bots: &[String],
    cancel: &CancellationToken,
) -> Result<Conversation> {
    let (review, mut tries) = (open.review(), 1);
    loop {
        let asked = Timestamp::now();
        let conversation = open.forge.conversation(open.pull.number).await?;
        // The others have their code quoted already.
        let threads = store.threads(&review)?;
        let whole = threads.iter().filter(|thread| !has_lost_its_code(&thread.anchor));
        let quoted = HashSet::<_>::from_iter(whole.flat_map(|it| &it.posted).map(|it| &it.note));
        let is_new = |it: &&Discussion| it.notes.first().is_some_and(|it| !quoted.contains(&it.id));
        let new = Vec::from_iter(conversation.discussions.iter().filter(is_new));
        open.fetch_quoted(new, bots, cancel).await;
        if sync(asked, store, &review, open, &conversation, bots)? || tries == READINGS {
            return Ok(conversation);
        }
        tries += 1;
    }
}

/// Brings the threads up to date, and returns `page` as it is now. `show` is called as soon as
/// there are threads to show.
pub async fn refresh(
    store: &Store,
    open: &Open,
    bots: &[String],
    mut page: PullPage,
    show: impl Fn(),
    cancel: &CancellationToken,
) -> Result<PullPage> {
    let (forge, asked) = (&open.forge, Timestamp::now());
    let threads = async {
        let conversation = read_threads(store, open, bots, cancel).await?;
        show();
        read_reactions(store, open, &conversation).await?;
        Result::Ok(conversation)
    };
    let (pull, conversation, you, mut checks) = tokio::join!(
        forge.pull(open.pull.number),
        threads,
        forge.account(),
        forge.checks(&page.pull.head.commit)
    );
    let (pull, conversation): (_, Result<Conversation>) = (pull?, conversation);
    if pull.head.commit != page.pull.head.commit {
        (checks, page.checks) = (forge.checks(&pull.head.commit).await, None);
    }
    (page.pull, page.you) = (pull, you.unwrap_or(page.you));
    // A token may be allowed the pull request and not its checks, or its threads.
    let unread = checks.map(|checks| page.checks = Some(checks)).err();
    page.trouble = unread.map(|error| format!("cannot read the checks: {error}"));
    match conversation {
        Ok(conversation) => {
            page.reviewed = last_reviewed(&conversation, &page).or(page.reviewed);
            (page.stances, page.refreshed) = (conversation.stances, Some(asked));
        }
        Err(error) => page.trouble = Some(error.to_string()),
    }
    remember(store, open, &page)?;
    Ok(page)
}

impl Open {
    /// Fetches the earlier heads that `discussions` are about, so that each can quote its code.
    /// A forge may have thrown some away, which is no error.
    pub async fn fetch_quoted<'a>(
        &self,
        discussions: impl IntoIterator<Item = &'a Discussion>,
        bots: &[String],
        cancel: &CancellationToken,
    ) {
        let mut commits = BTreeSet::new();
        for discussion in discussions {
            commits.extend(discussion.spot.as_ref().and(discussion.commit.clone()));
            let notes = discussion.notes.iter();
            for marker in notes.flat_map(|it| marker::read(it, self.pull.repository.kind, bots)) {
                if let Marker::Thread(identity) = marker {
                    commits.extend(identity.about.map(|(commit, _)| commit));
                }
            }
        }
        commits.retain(|it| it.bytes().all(|c| c.is_ascii_hexdigit()) && !self.repo.has_commit(it));
        let commits = Vec::from_iter(commits);
        if self.project.fetch_commits(&self.repo, &commits, cancel).await.is_err()
            && commits.len() > 1
        {
            for commit in commits.chunks(1).take(COMMITS_TRIED_ALONE) {
                let _ = self.project.fetch_commits(&self.repo, commit, cancel).await;
            }
        }
    }
}

async fn read_reactions(store: &Store, open: &Open, conversation: &Conversation) -> Result<()> {
    let unresolved = conversation.discussions.iter().filter(|it| !it.is_resolved);
    let mut notes = Vec::from_iter(unresolved.flat_map(|it| &it.notes));
    notes.retain(|note| note.reactions.is_none());
    notes.sort_by_key(|note| Reverse(note.created));
    let ids = Vec::from_iter(notes.iter().take(NOTES_WITH_REACTIONS).map(|note| note.id.clone()));
    let asked = Timestamp::now();
    let requests = stream::iter(ids).map(|id| async move {
        let reactions = open.forge.reactions(open.pull.number, &id).await.ok();
        (id, reactions)
    });
    let read: HashMap<_, _> = requests.buffer_unordered(REQUESTS_AT_ONCE).collect().await;
    if !read.is_empty() {
        store.merge(&open.review(), asked, |merge| {
            for posted in merge.threads.iter_mut().flat_map(Thread::posted_notes) {
                if let Some(Some(reactions)) = read.get(&posted.note) {
                    posted.reactions.clone_from(reactions);
                }
            }
        })?;
    }
    Ok(())
}

/// The head that your latest review was of. Our own marker knows better than the forge, which
/// takes a review that is sent just after a push to be of that push.
fn last_reviewed(conversation: &Conversation, page: &PullPage) -> Option<String> {
    let is_yours = |stance: &&Stance| page.you.as_ref() == Some(&stance.author);
    let recorded = conversation.stances.iter().find(is_yours).and_then(|it| it.commit.clone());
    let starts = conversation.discussions.iter().filter_map(|it| it.notes.first());
    let reviews = starts.filter(|note| note.is_yours).filter_map(|note| {
        let markers = marker::read(note, page.pull.repository.kind, &[]);
        let in_browser = recorded.clone().filter(|_| markers.is_empty());
        let marked = markers.into_iter().find_map(|marker| match marker {
            Marker::Review { head, .. } => Some(head),
            _ => None,
        });
        Some((note.created, marked.or(in_browser)?))
    });
    reviews.max_by_key(|(created, _)| *created).map(|(_, head)| head).or(recorded)
}
