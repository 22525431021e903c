//! Whose turn it is in a thread.

use super::{Origin, Posted, PullPage, Reply, ReplyKey, State, Thread};

impl Thread {
    /// Whether you wrote the comment that starts it.
    pub fn is_yours(&self) -> bool {
        is_yours(&self.origin, self.posted.as_deref())
    }

    pub fn speaker(&self) -> &str {
        speaker(&self.origin, self.is_yours())
    }

    /// The link to the forge of the comment that starts it, or of one of its replies.
    pub fn posted_note(&self, reply: Option<ReplyKey>) -> Option<&Posted> {
        match reply {
            Some(key) => self.replies.iter().find(|reply| reply.key() == key)?.posted.as_deref(),
            None => self.posted.as_deref(),
        }
    }

    /// The links of all its comments that the forge has.
    pub fn posted_notes(&mut self) -> impl Iterator<Item = &mut Posted> {
        let replies = self.replies.iter_mut().map(|reply| &mut reply.posted);
        [&mut self.posted].into_iter().chain(replies).filter_map(Option::as_deref_mut)
    }

    /// Whether someone else spoke last, on the forge.
    pub fn is_your_turn(&self) -> bool {
        match self.replies.last() {
            Some(reply) => reply.is_undecided || (reply.posted.is_some() && !reply.is_yours()),
            None => self.posted.is_some() && !self.is_yours(),
        }
    }

    /// Whether it needs your verdict or your answer. On the code of your own pull request every
    /// comment does; elsewhere, only a thread that you are in or that names you.
    pub fn awaits_you(&self, page: Option<&PullPage>) -> bool {
        let you = page.and_then(|page| page.you.as_deref());
        let is_author = page.is_some_and(|page| Some(page.pull.author.as_str()) == you);
        let last_words = self.replies.last().map_or(&self.body, |reply| &reply.body);
        let concerns_you = || {
            (is_author && !self.anchor.is_whole())
                || self.is_yours()
                || self.replies.iter().any(Reply::is_yours)
                || you.is_some_and(|you| mentions(last_words, you))
        };
        self.state == State::Proposed
            || (self.state.is_open() && self.is_your_turn() && concerns_you())
    }

    /// How many comments and replies of this thread are ready to be published.
    pub fn unpublished(&self) -> usize {
        let is_ready = |reply: &&Reply| reply.posted.is_none() && !reply.is_undecided;
        match &self.posted {
            Some(_) => self.replies.iter().filter(is_ready).count(),
            None => usize::from(self.state == State::Accepted),
        }
    }

    /// How many of them wait for your word first.
    pub fn undecided(&self) -> usize {
        let replies = self.replies.iter().filter(|it| it.is_undecided && it.posted.is_none());
        match (&self.posted, self.state) {
            (None, State::Proposed) => 1 + replies.count(),
            (Some(_), _) | (None, State::Accepted) => replies.count(),
            (None, _) => 0,
        }
    }
}

impl Reply {
    /// One that an agent drafted is yours to edit and to send.
    pub fn is_yours(&self) -> bool {
        self.posted.as_ref().is_none_or(|posted| posted.is_yours)
    }

    pub fn speaker(&self) -> &str {
        speaker(&self.origin, self.is_yours())
    }
}

fn is_yours(origin: &Origin, posted: Option<&Posted>) -> bool {
    posted.map_or(*origin == Origin::User, |posted| posted.is_yours)
}

/// Agents take the words of "you" as requests, so that is the user on a forge too, and nobody else.
fn speaker(origin: &Origin, is_yours: bool) -> &str {
    match origin {
        Origin::Forge { .. } if is_yours => Origin::User.name(),
        Origin::Forge { author } if author.eq_ignore_ascii_case("you") => "@you",
        _ => origin.name(),
    }
}

fn mentions(text: &str, account: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"@-_.".contains(c));
    let mut names = words.filter_map(|word| word.strip_prefix('@'));
    names.any(|name| name.trim_end_matches('.').eq_ignore_ascii_case(account))
}
