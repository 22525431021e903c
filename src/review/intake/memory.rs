//! The threads known so far, and which of them a new finding repeats or rewords.

use std::collections::HashMap;

use super::{
    claim::{Claim, Site},
    shelves::Shelves,
};
use crate::model::{Diff, Origin, Place, Placed, RepoPath, State, Thread, ThreadId};

/// Shorter code turns up in other files by chance.
const DISTINCTIVE_CODE: usize = 16;

#[derive(Default)]
pub struct Memory {
    claims: Vec<Claim>,
    by_id: HashMap<ThreadId, usize>,
    /// By the path that the file has now.
    by_path: HashMap<RepoPath, Shelves>,
    /// What is closed or on the forge and whose code is gone, by that code: it may be in another file.
    settled_and_lost: HashMap<String, Vec<usize>>,
}

pub enum Match<'a> {
    Repeat(ThreadId),
    /// Another wording of this thread.
    Duplicate(&'a Thread),
}

/// A known claim at the newcomer's site, and the thread that stands for it.
struct Candidate<'a> {
    claim: &'a Claim,
    survivor: &'a Claim,
    site: Site,
}

impl Memory {
    pub fn new(diff: &Diff, existing: Vec<Placed>) -> Self {
        let mut memory = Self::default();
        for placed in existing {
            let path = &placed.thread.anchor.path;
            let renamed = (placed.place != Place::Elsewhere).then(|| diff.file(path)).flatten();
            let path = renamed.map_or(path, |file| &file.path).clone();
            memory.add(path, Claim::new(placed, false));
        }
        memory
    }

    pub fn add(&mut self, path: RepoPath, claim: Claim) {
        let index = self.claims.len();
        self.by_id.insert(claim.thread().id, index);
        self.by_path.entry(path).or_default().add(index, &claim);
        if is_settled(claim.thread()) && claim.is_lost() && claim.code().len() >= DISTINCTIVE_CODE {
            self.settled_and_lost.entry(claim.code().to_owned()).or_default().push(index);
        }
        self.claims.push(claim);
    }

    /// Keeps later duplicates from raising `id` again, or lowering it.
    pub fn thread_mut(&mut self, id: ThreadId) -> Option<&mut Thread> {
        Some(&mut self.claims[*self.by_id.get(&id)?].placed.thread)
    }

    /// Brings the open finding `id` to where a reviewer has raised it `again`, if it was outdated.
    pub fn bring_back(&mut self, id: ThreadId, again: &Thread) -> Option<()> {
        let index = *self.by_id.get(&id)?;
        let Placed { thread, place: Place::Outdated } = &self.claims[index].placed else {
            return None;
        };
        let side = |thread: &Thread| match thread.origin {
            Origin::Agent { .. } if thread.state.is_open() => {
                Some(thread.anchor.span.as_ref()?.side)
            }
            _ => None,
        };
        let mut moved = (side(thread)? == side(again)?).then(|| thread.clone())?;
        moved.follow(again);
        let claim = (moved != *thread).then(|| Claim::new(Placed::as_anchored(moved), false))?;
        self.by_path.entry(again.anchor.path.clone()).or_default().add(index, &claim);
        self.claims[index] = claim;
        Some(())
    }

    pub fn find(&self, new: &Claim) -> Option<Match<'_>> {
        if let Some(stale) =
            self.in_file(new, Shelves::at_place_of).find(|known| is_stale_copy(known, new))
        {
            return Some(Match::Repeat(stale.thread().id));
        }
        if new.is_refused() {
            return None;
        }
        let mut candidates = self.candidates(new);
        // What is still open comes first, so that a closed twin cannot hide it.
        candidates.sort_by_key(|c| (c.site, !c.survivor.thread().state.is_open()));
        let verbatim =
            |c: &&Candidate| !matches!(c.site, Site::Near(_)) && c.claim.has_words_of(new);
        if let Some(repeated) = candidates.iter().filter(verbatim).find(|c| !c.is_second_voice(new))
        {
            // A person's comment has no severity, so the finding under it must speak for itself.
            let is_rated = repeated.survivor.thread().severity.is_some();
            let standing = if is_rated { repeated.survivor } else { repeated.claim };
            return Some(Match::Repeat(standing.thread().id));
        }
        // Wording is compared with the survivor alone: a chain of likenesses drifts off the subject.
        let scored = candidates.iter().filter(|c| c.absorbs(new.thread())).filter_map(|c| {
            let score = match verbatim(&c) {
                true => 1.0,
                false if !std::ptr::eq(c.claim, c.survivor) => return None,
                false => c.claim.rewording(new, c.site)?,
            };
            Some((c, score))
        });
        let (best, _) = scored.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        let same_voice = best.claim.thread().origin.name() == new.thread().origin.name();
        let survivor = best.survivor.thread();
        let says_no_more = new.thread().severity <= survivor.severity;
        Some(
            if same_voice && says_no_more && best.site == Site::Same && best.claim.has_title_of(new)
            {
                Match::Repeat(survivor.id)
            } else {
                Match::Duplicate(survivor)
            },
        )
    }

    pub fn stands_alone(&self, id: ThreadId) -> bool {
        let Some(claim) = self.by_id.get(&id).map(|index| &self.claims[*index]) else {
            return false;
        };
        let covers = |c: &Candidate| {
            let is_verbatim = c.site == Site::Same && c.claim.has_words_of(claim);
            std::ptr::eq(c.claim, c.survivor)
                && c.absorbs(claim.thread())
                && (is_verbatim || c.claim.rewording(claim, c.site).is_some())
        };
        !claim.is_lost() && !self.candidates(claim).iter().any(covers)
    }

    fn candidates(&self, new: &Claim) -> Vec<Candidate<'_>> {
        let here =
            self.in_file(new, Shelves::around).filter_map(|claim| Some((claim, claim.site(new)?)));
        let moved = self.settled_and_lost.get(new.code()).into_iter().flatten();
        let moved = moved.map(|index| (&self.claims[*index], Site::Successor));
        let candidates = here.chain(moved).filter_map(|(claim, site)| {
            let survivor = self.survivor(claim)?;
            // A fault seen again after its fix is news, and so is one that the diff now reaches.
            let is_over = survivor.thread().state == State::Fixed || survivor.is_refused();
            (!is_over).then_some(Candidate { claim, survivor, site })
        });
        candidates.collect()
    }

    /// The thread that absorbed `claim`, or `claim` itself. None if that thread was deleted.
    fn survivor<'a>(&'a self, claim: &'a Claim) -> Option<&'a Claim> {
        match claim.thread().merged_into.filter(|_| claim.thread().state == State::Dropped) {
            Some(id) => Some(&self.claims[*self.by_id.get(&id)?]),
            None => Some(claim),
        }
    }

    /// The claims that `look` finds in the file of `new`, oldest first.
    fn in_file(
        &self,
        new: &Claim,
        look: fn(&Shelves, &Claim) -> Vec<usize>,
    ) -> impl Iterator<Item = &Claim> {
        let indexes = self.by_path.get(&new.thread().anchor.path).map(|it| look(it, new));
        indexes.into_iter().flatten().map(|index| &self.claims[index])
    }
}

impl Candidate<'_> {
    /// Two reviewers who happen on the same words have still both said it.
    fn is_second_voice(&self, new: &Claim) -> bool {
        let voices = (&self.claim.thread().origin, &new.thread().origin);
        matches!(voices, (Origin::Agent { agent: a, .. }, Origin::Agent { agent: b, .. }) if a != b)
    }

    /// Whether another wording belongs under the survivor, or deserves a hearing of its own.
    fn absorbs(&self, new: &Thread) -> bool {
        let survivor = self.survivor.thread();
        match survivor.state {
            State::Accepted | State::Published => true,
            // Nobody has answered it, and the newcomer has the current code.
            State::Proposed => !self.survivor.is_lost(),
            // Models waver by one level. Two levels up is not the claim that was turned down.
            State::Dismissed | State::Resolved => survivor
                .severity
                .zip(new.severity)
                .is_none_or(|(was, is)| is as u8 <= was as u8 + 1),
            // A model's verdict on one argument does not settle another.
            State::Dropped | State::Fixed => false,
        }
    }
}

fn is_settled(thread: &Thread) -> bool {
    matches!(thread.state, State::Dismissed | State::Resolved | State::Published)
}

/// Whether `new` is `known` again, told of code that is not, or no longer, in the diff.
fn is_stale_copy(known: &Claim, new: &Claim) -> bool {
    let (ours, theirs) = (known.thread(), new.thread());
    let same_lines = known.placed.lines().zip(new.placed.lines()).map(|(a, b)| a.overlaps(b));
    let same_place = if new.is_refused() {
        // A linter says the same words of many lines, and only the reason has the line then.
        let is_agent = matches!(theirs.origin, Origin::Agent { .. });
        !ours.state.is_open() && same_lines.unwrap_or(is_agent || ours.reason == theirs.reason)
    } else {
        // An old report has no quote to show that its lines were fixed since.
        let is_import = matches!(theirs.origin, Origin::Import { .. });
        is_import && ours.state == State::Fixed && known.is_lost() && same_lines == Some(true)
    };
    same_place && known.has_words_of(new)
}
