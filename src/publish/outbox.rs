//! Works out every write that a publication still needs. Nothing here does I/O.

use std::collections::HashSet;

use super::{
    Held, MAX_BODY, Placer, Style, Voice,
    comment::{resolution, withholds_suggestion},
    comment_body, edited_body, reply_body, safe_line, split,
};
use crate::{
    forge::Remark,
    model::{
        DiscussionId, ForgeKind, MarkKey, Outgoing, Place, Placed, Publication, Side, State,
        ThreadId, Verdict,
    },
    pull::marker::{self, Marker},
    report::counted,
};

/// Sets the sections of a summary apart.
const RULE: &str = "\n\n---\n\n";

/// All that the writes follow from.
pub struct Situation<'a> {
    pub threads: &'a [Placed],
    pub publication: &'a Publication,
    pub held: &'a Held,
    pub placer: &'a Placer<'a>,
    /// Threads that the forge would not take where its own patch has their code.
    pub refused: &'a HashSet<ThreadId>,
    pub style: &'a Style,
    pub account: Option<&'a str>,
}

#[derive(Default)]
pub struct Outbox {
    /// None if the forge has it, or there is none to give.
    pub verdict: Option<Verdict>,
    /// The forge has the verdict without its summary, and would log a second one.
    pub is_verdict_given: bool,
    /// The body of the review.
    pub body: String,
    pub comments: Vec<(ThreadId, Remark)>,
    /// The discussions that replies ask to resolve, or else to reopen.
    pub resolutions: Vec<(DiscussionId, bool)>,
    /// What follows the review, in order.
    pub later: Vec<(Destination, String)>,
    /// The same for people: the summary, and all else.
    pub summary: Vec<String>,
    pub items: Vec<Outgoing>,
    pub remarks: Vec<String>,
    pub tally: Tally,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    /// The pull request as a whole.
    General,
    Discussion(DiscussionId),
    /// The discussion of a thread that is posted first.
    Thread(ThreadId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Tally {
    pub comments: usize,
    /// How many of the comments stand in the summary.
    pub moved: usize,
    pub replies: usize,
    pub has_summary: bool,
}

impl Outbox {
    pub fn new(situation: &Situation) -> Self {
        let Situation { threads, publication, .. } = situation;
        let only = publication.only.as_ref().map(HashSet::<&ThreadId>::from_iter);
        let is_chosen = |it: &&Placed| only.as_ref().is_none_or(|ids| ids.contains(&it.thread.id));
        let mut chosen = Vec::from_iter(threads.iter().filter(is_chosen));
        chosen.sort_by_key(|it| (&it.thread.anchor.path, it.lines(), it.thread.created));

        let (mut outbox, mut sections) = (Self::default(), Vec::new());
        for placed in chosen {
            if let Some(destination) = outbox.add_thread(placed, situation, &mut sections) {
                outbox.add_replies(placed, &destination, situation);
            }
        }
        outbox.add_summary(sections, situation);
        outbox
    }

    pub fn has_review(&self) -> bool {
        self.verdict.is_some() || !self.body.is_empty() || !self.comments.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_review() && self.later.is_empty()
    }

    /// Differs whenever anything that would be sent does.
    pub fn seal(&self, head: &str) -> u64 {
        let Self { verdict, body, comments, resolutions, later, .. } = self;
        MarkKey::of(&[
            format!("{:?}", (head, verdict, body, comments, resolutions, later)).as_bytes()
        ])
        .0
    }

    /// Returns where its replies go, unless it is not on the forge and stays off it.
    fn add_thread(
        &mut self,
        placed: &Placed,
        situation: &Situation,
        sections: &mut Vec<Vec<String>>,
    ) -> Option<Destination> {
        let Situation { publication, held, placer, refused, style, .. } = situation;
        let side = if matches!(placed.place, Place::Lines(Side::Old, _)) { " (old)" } else { "" };
        let (thread, place) = (&placed.thread, placed.location() + side);
        let name = format!("thread {}", thread.id);
        let position = || placer.position(placed).filter(|_| !refused.contains(&thread.id));
        if let Some(found) = held.thread(thread.id) {
            let destination = Destination::Discussion(found.discussion.clone());
            if found.is_continued {
                let body = match (held.is_on_file(&found.discussion), position()) {
                    (Some(true), None) => edited_body(placed, style),
                    (Some(true), position) => comment_body(placed, position.as_ref(), style),
                    _ => comment_body(placed, None, style),
                };
                let parts = split(style.kind(), &body, &name);
                self.add_parts(thread.id, &place, &destination, &name, parts, held);
            }
            return Some(destination);
        }
        if let Some(posted) = &thread.posted {
            return Some(Destination::Discussion(posted.discussion.clone()));
        }
        let is_undecided = publication.undecided && thread.state == State::Proposed;
        if thread.state != State::Accepted && !is_undecided {
            return None;
        }

        let position = position();
        let parts = split(style.kind(), &comment_body(placed, position.as_ref(), style), &name);
        let (first, destination) = (parts.first()?.clone(), Destination::Thread(thread.id));
        self.tally.comments += 1;
        if withholds_suggestion(thread, style) {
            self.remarks.push(format!("The suggestion on {place} is left out: it shows a secret"));
        }
        if position.is_none() && !thread.anchor.is_whole() {
            sections.push(parts);
            return Some(destination);
        }
        self.show(thread.id, &place, &first);
        match position {
            Some(position) => self.comments.push((thread.id, Remark { position, body: first })),
            None => self.later.push((Destination::General, first)),
        }
        self.add_parts(thread.id, &place, &destination, &name, parts, held);
        Some(destination)
    }

    fn add_replies(&mut self, placed: &Placed, destination: &Destination, situation: &Situation) {
        let Situation { publication, held, style, .. } = situation;
        let thread = &placed.thread;
        let (is_on_file, destination) = match destination {
            Destination::Discussion(id) => match held.is_on_file(id) {
                Some(is_on_file) => (is_on_file, destination),
                None => (false, &Destination::General),
            },
            _ => (self.comments.last().is_some_and(|(id, _)| *id == thread.id), destination),
        };
        let place = || match &thread.posted {
            Some(posted) => format!("reply to {} on {}", posted.author, placed.location()),
            None => format!("reply on {}", placed.location()),
        };
        for reply in &thread.replies {
            let found = held.reply(thread.id, reply.key());
            let is_due = found.is_none()
                && reply.posted.is_none()
                && (publication.undecided || !reply.is_undecided);
            if !is_due && found != Some(true) {
                continue;
            }
            let mut body = reply_body(thread.id, reply, style);
            // Away from a file, a reply may stand far from what it answers.
            if !is_on_file {
                let subject = safe_line(thread.headline(), &style.masker);
                body = format!("> {subject}\n\n{body}");
            }
            let name = format!("reply {} {}", thread.id, reply.key().0);
            let parts = split(style.kind(), &body, &name);
            if let Some(first) = parts.first().filter(|_| is_due) {
                self.tally.replies += 1;
                if thread.state == State::Fixed && matches!(placed.place, Place::Lines(..)) {
                    let place = placed.location();
                    self.remarks
                        .push(format!("{place} is unchanged on the forge; push its fix too"));
                }
                if let Some((resolves, _)) = resolution(reply) {
                    let (verb, place) = (if resolves { "resolve" } else { "reopen" }, place());
                    self.remarks.push(match destination {
                        Destination::Discussion(id) if is_on_file && style.abilities.resolving => {
                            self.resolutions.push((id.clone(), resolves));
                            format!("The {place} will {verb} its thread")
                        }
                        _ => format!("The {place} cannot {verb} its thread"),
                    });
                }
                self.show(thread.id, &place(), first);
                self.later.push((destination.clone(), first.clone()));
            }
            self.add_parts(thread.id, &place(), destination, &name, parts, held);
        }
    }

    /// Adds those of `parts` after the first that the forge lacks.
    fn add_parts(
        &mut self,
        thread: ThreadId,
        place: &str,
        destination: &Destination,
        name: &str,
        parts: Vec<String>,
        held: &Held,
    ) {
        for part in lacking(parts, name, held) {
            self.show(thread, &format!("{place}, continued"), &part);
            self.later.push((destination.clone(), part));
        }
    }

    fn add_summary(&mut self, sections: Vec<Vec<String>>, situation: &Situation) {
        let Situation { publication, held, style, account, .. } = situation;
        let (verdict, words) = (publication.verdict, publication.summary.trim());
        let head = publication.reviewed.as_deref().unwrap_or(&style.head);
        let key = MarkKey::of(&[head, verdict.name(), words].map(str::as_bytes)).0;
        let is_repeat = held.review.as_ref().is_some_and(|(_, last)| *last == key);
        let stands = held.stance(*account).is_some_and(|stance| stance.verdict == verdict);
        self.verdict = Some(verdict).filter(|it| *it != Verdict::Comment && !(is_repeat && stands));
        self.is_verdict_given = stands && style.kind() == ForgeKind::GitLab;
        self.tally.has_summary = !is_repeat && !words.is_empty();
        self.tally.moved = sections.len();
        if !sections.is_empty() {
            let count = counted(sections.len(), "comment");
            let forge = style.kind().name();
            self.remarks
                .push(format!("{count} moved into the summary, having no place in {forge}'s diff"));
        }
        if is_repeat && !words.is_empty() {
            self.remarks.push("The summary is there already, and is not sent again".to_owned());
        }

        let ending = format!(
            "{}\n\n{}",
            marker::review_footer(head),
            marker::write(&Marker::Review { head: head.to_owned(), key })
        );
        let name = format!("review {key}");
        let words = style.text(words, Voice::Person);
        let parts = split(style.kind(), &format!("{words}\n\n{ending}"), &name);
        // A text of several parts has each note to itself, so that a rerun cuts it the same way.
        let (short_ones, long_ones): (Vec<_>, _) =
            sections.into_iter().partition(|it| it.len() < 2);
        let mut short_ones = short_ones.into_iter().flatten().peekable();
        if parts.len() > 1 && !is_repeat {
            self.body = parts[0].clone();
        } else {
            let mut text = if is_repeat { String::new() } else { words };
            fill(&mut text, &mut short_ones, MAX_BODY - ending.len() - 2);
            // GitLab gives a verdict apart from the summary, so that a rerun may lack just that.
            let needs_body = self.verdict.is_some() && style.kind() != ForgeKind::GitLab;
            let is_news = !is_repeat && (self.verdict.is_some() || !self.comments.is_empty());
            if !text.is_empty() || needs_body || is_news {
                self.body = format!("{text}\n\n{ending}").trim_start_matches('\n').to_owned();
            }
        }

        let mut notes = Vec::from_iter(lacking(parts, &name, held));
        while let Some(mut note) = short_ones.next() {
            fill(&mut note, &mut short_ones, MAX_BODY);
            notes.push(note);
        }
        notes.extend(long_ones.into_iter().flatten());
        self.summary = [&self.body].into_iter().chain(&notes).map(|it| marker::strip(it)).collect();
        if !notes.is_empty() {
            let more = counted(notes.len(), "more comment");
            self.remarks.push(format!("The summary is too long for one, and goes on in {more}"));
        }
        self.later.splice(..0, notes.into_iter().map(|note| (Destination::General, note)));
    }

    fn show(&mut self, thread: ThreadId, place: &str, body: &str) {
        self.items.push(Outgoing { thread, place: place.to_owned(), body: marker::strip(body) });
    }
}

fn lacking(parts: Vec<String>, name: &str, held: &Held) -> impl Iterator<Item = String> {
    let later = parts.into_iter().zip(1..).skip(1);
    later.filter(|(_, number)| !held.has_part(name, *number)).map(|(part, _)| part)
}

/// Appends as many `sections` as fit in `room`.
fn fill(
    text: &mut String,
    sections: &mut std::iter::Peekable<impl Iterator<Item = String>>,
    room: usize,
) {
    while let Some(section) = sections.next_if(|it| text.len() + RULE.len() + it.len() <= room) {
        text.extend([if text.is_empty() { "" } else { RULE }, &section]);
    }
}
