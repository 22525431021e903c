//! Turns what has been said on a forge into threads.

use std::collections::{BTreeMap, HashMap};

use jiff::SignedDuration;

use super::{
    Open,
    marker::{self, FIXED, Identity, Marker, PLACE, Words},
    open::review_name,
    plain::{self, ShownChange},
};
use crate::{
    agent::map_in_parallel,
    forge::{Conversation, Discussion, Note, Spot},
    model::{
        Anchor, ForgeKind, Lines, MarkKey, NoteId, Origin, Posted, Pull, Reply, ReplyKey, RepoPath,
        Severity, Side, State, Suggestion, Text, Thread, ThreadId, Verification,
    },
};

/// Stands for the code of a commit that the forge has thrown away.
const LOST_CODE: &str = "⋯ (the forge no longer has this code)";

/// The forge's side of a review.
#[derive(Default)]
pub(super) struct Told {
    pub threads: Vec<Thread>,
    /// The key that each of our replies had as a draft.
    pub keys: HashMap<NoteId, ReplyKey>,
    /// For each thread, a head and its place there, until the code has been quoted.
    spots: Vec<Option<(String, Spot)>>,
    positions: HashMap<ThreadId, usize>,
    /// The latest general thread with each [`plain::gist`] as its headline.
    subjects: HashMap<String, usize>,
    /// The first diff in a thread, and whether it is in the comment that starts it.
    changes: HashMap<usize, (ShownChange, bool)>,
}

/// One comment, with what is needed to read it.
struct Said<'a> {
    review: &'a str,
    kind: ForgeKind,
    discussion: &'a Discussion,
    /// The head that the discussion's lines are counted in.
    commit: &'a str,
    note: &'a Note,
    markers: Vec<Marker>,
}

/// The forge's discussions as threads, oldest first. Each quotes the commit that it was made on,
/// if that is at hand: see [`Open::fetch_quoted`].
pub fn threads(open: &Open, conversation: &Conversation, bots: &[String]) -> Vec<Thread> {
    Told::new(open, conversation, bots).threads
}

/// As [`threads`], for one who has no commits: each is anchored to its file alone.
pub fn unquoted_threads(pull: &Pull, conversation: &Conversation, bots: &[String]) -> Vec<Thread> {
    Told::unquoted(pull, conversation, bots).threads
}

/// An id that is the same on every machine.
pub(super) fn id_of(review: &str, note: &NoteId, salt: u64) -> ThreadId {
    ThreadId(MarkKey::of(&[review.as_bytes(), note.0.as_bytes(), &salt.to_le_bytes()]).0 >> 24)
}

pub(super) fn has_lost_its_code(anchor: &Anchor) -> bool {
    anchor.span.as_ref().is_some_and(|span| span.quote().starts_with(LOST_CODE))
}

impl Told {
    pub fn new(open: &Open, conversation: &Conversation, bots: &[String]) -> Self {
        let mut told = Self::unquoted(&open.pull, conversation, bots);
        told.quote(open);
        let threads = told.threads.iter_mut().zip(&told.spots);
        open.follow_renames(threads.filter_map(|(it, spot)| Some((&*spot.as_ref()?.0, it))));
        told
    }

    fn unquoted(pull: &Pull, conversation: &Conversation, bots: &[String]) -> Self {
        let review = review_name(&pull.repository, pull.number);
        let (kind, mut told) = (pull.repository.kind, Self::default());
        for discussion in &conversation.discussions {
            let commit = discussion.commit.as_ref().unwrap_or(&pull.head.commit);
            let mut current = None;
            for note in &discussion.notes {
                let mut markers = marker::read(note, kind, bots);
                if let Some(spot) = discussion.spot.as_ref().filter(|_| markers.is_empty()) {
                    markers = marker::read_unlisted(note, spot, id_of(&review, &note.id, 0));
                }
                let said = Said { review: &review, kind, discussion, commit, note, markers };
                current = told.take(&said, current).or(current);
            }
        }
        for (thread, spot) in told.threads.iter_mut().zip(&told.spots) {
            if let Some((_, spot)) = spot {
                thread.anchor = Anchor::file(spot.path.clone());
            }
        }
        told
    }

    /// Adds a comment, and returns the thread that the next one of its discussion answers.
    fn take(&mut self, said: &Said, current: Option<usize>) -> Option<usize> {
        let identities = Vec::from_iter(said.markers.iter().filter_map(|marker| match marker {
            Marker::Thread(identity) => Some(identity),
            _ => None,
        }));
        let answered = said.markers.iter().find_map(|marker| match marker {
            Marker::Reply { thread, key, origin } => Some((thread, *key, origin)),
            _ => None,
        });
        // Where a forge has no replies, only our marker says which comment one answers.
        let named = answered.and_then(|(thread, ..)| self.positions.get(thread).copied());
        let quoted = self.quoted(said).filter(|(at, _)| named.is_none_or(|named| named == *at));
        let (quoted, answer) = quoted.unzip();
        match (&identities[..], named.or(current).or(quoted)) {
            ([], Some(position)) => {
                self.keys.extend(answered.map(|(_, key, _)| (said.note.id.clone(), key)));
                let body = answer.unwrap_or_else(|| said.prose(&said.note.body));
                self.answer(position, said, &body, answered.map(|(.., origin)| origin));
                Some(position)
            }
            ([], None) if said.markers.is_empty() => self.start_plain(said, &said.note.body),
            ([], None) => self.start_plain(said, &outside_sections(&said.note.body)),
            ([identity], _) if !said.is_summary(identity) => {
                Some(self.start_ours(said, identity, &said.words()))
            }
            _ => {
                let first = self.threads.len();
                let lead = self.start_plain(said, &outside_sections(&said.note.body));
                for (identity, words) in marker::sections(&said.note.body) {
                    self.start_ours(said, &identity, &words);
                }
                // To edit or delete one of them would be to do it to all.
                let shared = self.threads[first..].iter_mut().flat_map(|it| &mut it.posted);
                shared.for_each(|posted| posted.is_yours = false);
                lead
            }
        }
    }

    /// The thread that a general comment answers by quoting it, as is the custom where those take
    /// no replies, and the answer.
    fn quoted(&self, said: &Said) -> Option<(usize, String)> {
        let is_ours = |it: &Marker| !matches!(it, Marker::Reply { .. });
        let has_replies = said.kind == ForgeKind::GitLab || said.discussion.spot.is_some();
        if has_replies || said.markers.iter().any(is_ours) {
            return None;
        }
        let text = said.prose(&said.note.body);
        let (gist, answer) = plain::quotation(&text)?;
        Some((*self.subjects.get(&gist)?, answer.to_owned()))
    }

    fn start_plain(&mut self, said: &Said, body: &str) -> Option<usize> {
        let (mut thread, mut spot) = (said.thread(), said.spot());
        thread.body = said.prose(body);
        if let Some(suggestion) = said.suggestion(&thread.body, &mut spot) {
            (thread.body, thread.suggestion) =
                (Suggestion::cut(&thread.body, &suggestion.range), Some(suggestion.code));
        }
        if spot.is_some() && said.markers.iter().any(|it| matches!(it, Marker::Fingerprint(_))) {
            read_as_drs(&mut thread);
        }
        if spot.is_some() {
            let change = ShownChange::find(&thread.body);
            self.changes.extend(change.map(|change| (self.threads.len(), (change, true))));
        }
        // An approval, for one, has no words.
        (spot.is_some() || !thread.body.is_empty()).then(|| self.add(thread, spot))
    }

    fn start_ours(&mut self, said: &Said, identity: &Identity, words: &Words) -> usize {
        let (mut thread, Words { title, body, solution, suggestion }) =
            (said.thread(), words.clone());
        thread.id = match self.positions.contains_key(&identity.id) {
            true => id_of(said.review, &said.note.id, identity.id.0),
            false => identity.id,
        };
        if said.is_fixed() {
            thread.state = State::Fixed;
        }
        if identity.unverified {
            thread.verification = Verification::Unverified;
        }
        let Identity { severity, category, .. } = *identity;
        let origin = said.origin(&identity.origin);
        let thread =
            Thread { origin, severity, category, title, body, solution, suggestion, ..thread };
        self.add(thread, identity.about.clone().or_else(|| said.spot()))
    }

    fn answer(&mut self, position: usize, said: &Said, body: &str, origin: Option<&Origin>) {
        // A reply's key comes from its time, and a forge counts in seconds.
        let within = SignedDuration::from_nanos((id_of("", &said.note.id, 0).0 % 1_000_000) as i64);
        let created = said.note.created.checked_add(within).unwrap_or(said.note.created);
        let origin = origin.map_or_else(|| said.author(), |origin| said.origin(origin));
        let thread = &mut self.threads[position];
        thread.replies.push(Reply { posted: said.posted(), ..Reply::new(origin, body, created) });

        let mut spot = said.spot();
        if thread.suggestion.is_some() || !matches!(thread.origin, Origin::Forge { .. }) {
            return;
        }
        if let Some(suggestion) = said.suggestion(body, &mut spot) {
            (thread.suggestion, self.spots[position]) = (Some(suggestion.code), spot);
        } else if let Some(change) = ShownChange::find(body) {
            self.changes.entry(position).or_insert((change, false));
        }
    }

    fn add(&mut self, thread: Thread, spot: Option<(String, Spot)>) -> usize {
        self.positions.insert(thread.id, self.threads.len());
        let subject = plain::gist(thread.headline()).filter(|_| spot.is_none());
        self.subjects.extend(subject.map(|subject| (subject, self.threads.len())));
        self.threads.push(thread);
        self.spots.push(spot);
        self.threads.len() - 1
    }

    /// Anchors each thread, and reads each version of a file once.
    fn quote(&mut self, open: &Open) {
        let mut by_version: BTreeMap<_, Vec<(usize, Lines)>> = BTreeMap::new();
        for (position, spot) in self.spots.iter().enumerate() {
            let Some((commit, Spot { path, lines })) = spot else { continue };
            if let Some((side, lines)) = lines {
                let version = (commit.as_str(), path, *side == Side::Old);
                by_version.entry(version).or_default().push((position, *lines));
            }
        }
        self.changes.retain(|at, _| self.threads[*at].suggestion.is_none());
        let (versions, changes) = (Vec::from_iter(by_version), &self.changes);
        let anchored = map_in_parallel(&versions, |((commit, path, is_old), spots)| {
            let side = if *is_old { Side::Old } else { Side::New };
            let text = version(open, commit, path, side).unwrap_or_default();
            Vec::from_iter(spots.iter().map(|(at, lines)| {
                let change = changes.get(at).filter(|_| !*is_old);
                let changed = change.and_then(|(change, _)| change.lines(lines.end, &text));
                (*at, anchor(path, side, changed.unwrap_or(*lines), &text), changed.is_some())
            }))
        });
        for (position, anchor, is_changed) in anchored.into_iter().flatten() {
            let thread = &mut self.threads[position];
            thread.anchor = anchor;
            if let Some((change, is_first)) = self.changes.remove(&position).filter(|_| is_changed)
            {
                if is_first {
                    thread.body = Suggestion::cut(&thread.body, &change.range);
                }
                thread.suggestion = Some(change.code);
            }
        }
    }
}

impl Said<'_> {
    fn thread(&self) -> Thread {
        Thread {
            id: id_of(self.review, &self.note.id, 0),
            origin: self.author(),
            state: if self.discussion.is_resolved { State::Resolved } else { State::Published },
            posted: self.posted(),
            ..Thread::comment(Anchor::whole(), "", self.note.created)
        }
    }

    fn posted(&self) -> Option<Box<Posted>> {
        Some(Box::new(Posted {
            discussion: self.discussion.id.clone(),
            note: self.note.id.clone(),
            author: self.note.author.clone(),
            is_yours: self.note.is_yours,
            url: self.note.url.clone(),
            reactions: self.note.reactions.clone().unwrap_or_default(),
        }))
    }

    fn author(&self) -> Origin {
        Origin::Forge { author: self.note.author.clone() }
    }

    /// A marker's "you" is whoever posted it.
    fn origin(&self, marked: &Origin) -> Origin {
        if *marked == Origin::User && !self.note.is_yours { self.author() } else { marked.clone() }
    }

    fn spot(&self) -> Option<(String, Spot)> {
        Some((self.commit.to_owned(), self.discussion.spot.clone()?))
    }

    /// The suggestion in `text`, if it can be one here. Sets `spot` to the lines that it replaces.
    fn suggestion(&self, text: &str, spot: &mut Option<(String, Spot)>) -> Option<Suggestion> {
        let (_, Spot { lines: Some((Side::New, lines)), .. }) = spot.as_mut()? else { return None };
        let suggestion = Suggestion::find(text)?;
        *lines = suggestion.lines(*lines, self.kind);
        Some(suggestion)
    }

    /// `text` without markers and, if it is ours, without the small print at its end.
    fn prose(&self, text: &str) -> String {
        let text = marker::strip(text);
        let (words, last) = text.rsplit_once("\n\n").unwrap_or(("", &text));
        let is_small_print = !self.markers.is_empty() && last.starts_with(marker::FOOTER);
        if is_small_print || marker::is_review_footer(last) { words.to_owned() } else { text }
    }

    fn is_summary(&self, only: &Identity) -> bool {
        let is_heading = |it: &Marker| matches!(it, Marker::Review { .. } | Marker::Named(_));
        let has_more = only.about.is_some() || self.markers.iter().any(is_heading);
        self.discussion.spot.is_none() && has_more
    }

    fn is_fixed(&self) -> bool {
        self.markers.iter().any(|it| matches!(it, Marker::Record { name, .. } if name == FIXED))
    }

    fn words(&self) -> Words {
        let body = self.note.body.trim_start();
        Words::of(body.split_once('\n').filter(|_| self.is_fixed()).map_or(body, |(_, rest)| rest))
    }
}

/// What a summary says itself, apart from the threads that it holds.
fn outside_sections(body: &str) -> String {
    let (mut lines, mut kept) = (Vec::new(), 0);
    for line in body.lines() {
        if is_marker_of("thread", line) {
            let start = lines[kept..].iter().position(|line: &&str| line.starts_with(PLACE));
            lines.truncate(kept + start.unwrap_or(0));
        }
        // The rule above a section and the small print of a review are not its author's words.
        let is_ours = |it: &&str| it.is_empty() || *it == "---" || it.starts_with(marker::FOOTER);
        if ["thread", "review"].iter().any(|kind| is_marker_of(kind, line)) {
            while lines.len() > kept && lines.last().is_some_and(is_ours) {
                lines.pop();
            }
        }
        lines.push(line);
        if marker::is_marker(line) {
            kept = lines.len();
        }
    }
    lines.join("\n")
}

fn is_marker_of(kind: &str, line: &str) -> bool {
    let json = line.strip_prefix(marker::SIGNATURE).and_then(|it| it.strip_prefix("{\""));
    json.is_some_and(|json| json.starts_with(kind))
}

/// DRS starts a finding with a heading, and gives its severity in capitals.
fn read_as_drs(thread: &mut Thread) {
    let words = thread.body.split(|c: char| !c.is_alphabetic());
    let mut in_capitals = words.filter(|word| word.chars().all(char::is_uppercase));
    thread.severity = in_capitals.find_map(|word| word.parse::<Severity>().ok());
    thread.origin = Origin::Import { tool: "DRS".to_owned() };
    if let Some((heading, rest)) = thread.body.split_once('\n').filter(|it| it.0.starts_with('#')) {
        let heading = heading.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
        let title = heading.split_once(" - ").map_or(heading, |(_, title)| title);
        (thread.title, thread.body) = (title.trim().to_owned(), rest.trim().to_owned());
    }
}

/// One side of a file, as the pull request showed it when its head was `commit`.
fn version(open: &Open, commit: &str, path: &RepoPath, side: Side) -> Option<Text> {
    let (file, is_current) = (open.diff.file(path), commit == open.pull.head.commit);
    if let Some(file) = file.filter(|_| is_current && open.diff.target.base_branch.is_none()) {
        return Some(open.diff.load(file).text()?.text(side).clone());
    }
    let bytes = match side {
        Side::New => open.repo.file_at(commit, path),
        Side::Old => {
            let then = open.repo.certain_merge_base(open.merge_base(), commit);
            let base = then.as_deref().unwrap_or(open.merge_base());
            let renamed = || open.repo.file_at(base, file?.old_path.as_ref()?);
            open.repo.file_at(base, path).or_else(renamed)
        }
    };
    bytes.map(Text::new)
}

fn anchor(path: &RepoPath, side: Side, lines: Lines, text: &Text) -> Anchor {
    // GitLab lets a suggestion reach past the end of the file.
    let lines = Lines { end: lines.end.min(text.line_count()).max(lines.start), ..lines };
    Anchor::lines(path.clone(), side, lines, text).unwrap_or_else(|| {
        let mut lost = Anchor::lines(path.clone(), side, Lines::single(1), &LOST_CODE.into());
        lost.iter_mut().flat_map(|it| &mut it.span).for_each(|span| span.lines = lines);
        lost.unwrap_or_else(|| Anchor::file(path.clone()))
    })
}
