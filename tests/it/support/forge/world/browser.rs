//! What people do and see on a stand-in.

use revdeck::model::{CheckState, ForgeKind, PullState, Verdict};

use super::{
    super::{
        Account, At, Quirk, Seen, SeenPull, Site,
        remote::{FORK, reference},
    },
    Anchor, Draft, Line, Note, Reaction, Review, StandIn, World,
};

impl Site for StandIn {
    fn token(&self, account: Account) -> String {
        self.world().token(account)
    }

    fn pushed(&self, _: &str) {
        self.world().refresh();
    }

    fn tip(&self, branch: &str) -> String {
        self.world().remote.find(&reference(branch)).expect("the branch exists")
    }

    fn enable(&self, quirk: Quirk) {
        self.world().quirks.push(quirk);
    }

    fn open_pull(&self, branch: &str, title: &str) -> u64 {
        let author = if branch.starts_with(FORK) { Account::Outsider } else { Account::Author };
        self.world().open(author, branch, "main", title).expect("the branch exists")
    }

    fn edit_pull(&self, number: u64, title: &str, description: &str) {
        let mut world = self.world();
        world.retitle(number, title);
        world.pull(number).description = description.to_owned();
    }

    fn close(&self, number: u64) {
        let mut world = self.world();
        world.pull(number).state = PullState::Closed;
        world.pull(number).touch();
    }

    fn request_review(&self, number: u64, from: Account) {
        let mut world = self.world();
        world.pull(number).reviewers.push(from);
        world.pull(number).touch();
    }

    fn label(&self, number: u64, name: &str) {
        self.world().add_label(number, name);
    }

    fn unlabel(&self, number: u64, name: &str) {
        self.world().pull(number).labels.remove(name);
    }

    fn set_check(&self, commit: &str, name: &str, state: CheckState) {
        self.world().checks.entry(commit.to_owned()).or_default().insert(name.to_owned(), state);
    }

    fn say(&self, who: Account, number: u64, at: At, body: &str) -> u64 {
        let mut world = self.world();
        let anchor = world.anchor(number, at);
        let note = match anchor {
            Some(_) => world.lone_comment(who, number, body),
            None => world.note(who, body),
        };
        world.pull(number).start_thread(anchor, note).notes[0].id
    }

    fn reply(&self, who: Account, number: u64, comment: u64, body: &str) -> u64 {
        let mut world = self.world();
        let is_single = world.pull(number).thread(comment).is_none_or(|thread| thread.is_single);
        if is_single && world.kind == ForgeKind::GitHub {
            drop(world);
            return self.say(who, number, At::Pull, body);
        }
        let note = world.lone_comment(who, number, body);
        world.add_reply(number, comment, note)
    }

    fn edit_comment(&self, number: u64, comment: u64, body: &str) {
        self.world().pull(number).rewrite(comment, body);
    }

    fn delete_comment(&self, number: u64, comment: u64) {
        self.world().pull(number).remove_notes(|note| note.id == comment);
    }

    fn resolve(&self, who: Account, number: u64, comment: u64, is_resolved: bool) {
        self.world().pull(number).thread(comment).unwrap().resolver = is_resolved.then_some(who);
    }

    fn react(&self, who: Account, number: u64, comment: u64, emoji: &str) {
        let mut world = self.world();
        let reaction = Reaction { id: world.id(), author: who, emoji: emoji.to_owned() };
        world.pull(number).note(comment).unwrap().reactions.push(reaction);
    }

    fn review(&self, who: Account, number: u64, verdict: Verdict, body: &str) {
        let mut world = self.world();
        if world.kind == ForgeKind::GitHub {
            world.add_review(who, number, verdict, body);
            return;
        }
        if !body.is_empty() {
            let note = world.note(who, body);
            world.pull(number).start_thread(None, note);
        }
        world.add_review(who, number, verdict, "");
    }

    fn start_pending_review(&self, who: Account, number: u64, at: At, body: &str) {
        let mut world = self.world();
        let anchor = world.anchor(number, at);
        if world.kind == ForgeKind::GitLab {
            let position = anchor.as_ref().map(super::super::gitlab::position).into();
            let (id, text) = (world.id(), body.to_owned());
            let draft =
                Draft { id, author: who, text, position, discussion: None, resolves: false };
            world.pull(number).drafts.push(draft);
        } else if anchor.is_some() {
            let note = Note { is_pending: true, ..world.lone_comment(who, number, body) };
            world.pull(number).note(note.review.unwrap()).unwrap().is_pending = true;
            world.pull(number).start_thread(anchor, note);
        } else {
            world.add_review(who, number, Verdict::Comment, body).note.is_pending = true;
        }
    }

    fn pull(&self, number: u64) -> SeenPull {
        let mut world = self.world();
        let pull = world.pull(number);
        SeenPull {
            title: pull.title.clone(),
            description: pull.description.clone(),
            state: pull.state,
            is_draft: pull.is_draft,
            head: pull.version().head.clone(),
            base_branch: pull.base_branch.clone(),
            labels: pull.labels.iter().cloned().collect(),
        }
    }

    fn comments(&self, number: u64) -> Vec<Seen> {
        let mut world = self.world();
        let kind = world.kind;
        let pull = world.pull(number);
        let is_shown = |note: &&Note| !note.is_pending && !note.is_system && !note.body.is_empty();
        let see = |note: &Note| {
            let given = |it: &Reaction| (it.emoji.clone(), it.author.login(kind).to_owned());
            Seen {
                id: note.id,
                thread: note.id,
                author: note.author.login(kind).to_owned(),
                body: note.body.clone(),
                reactions: note.reactions.iter().map(given).collect(),
                ..Seen::default()
            }
        };
        let mut seen =
            Vec::from_iter(pull.reviews.iter().map(|it| &it.note).filter(is_shown).map(see));
        for thread in &pull.threads {
            let anchor = thread.anchor.as_ref();
            let end = anchor.and_then(|anchor| anchor.end);
            seen.extend(thread.notes.iter().filter(is_shown).map(|note| Seen {
                thread: thread.notes[0].id,
                path: anchor.map(|anchor| anchor.path.clone()),
                start_line: anchor.and_then(|anchor| anchor.start).map(|line| line.number),
                line: end.map(|line| line.number),
                is_old_side: end.is_some_and(|line| line.is_old),
                is_resolved: thread.resolver.is_some(),
                is_outdated: thread.is_outdated,
                ..see(note)
            }));
        }
        seen.sort_by_key(|seen| seen.id);
        seen
    }

    fn pending(&self, who: Account, number: u64) -> Vec<String> {
        let mut world = self.world();
        let pull = world.pull(number);
        let comments = pull.threads.iter().flat_map(|thread| &thread.notes);
        let notes = pull.reviews.iter().map(|review| &review.note).chain(comments);
        let notes =
            notes.filter(|note| note.is_pending && note.author == who && !note.body.is_empty());
        let drafts = pull.drafts.iter().filter(|draft| draft.author == who);
        notes.map(|note| note.body.clone()).chain(drafts.map(|draft| draft.text.clone())).collect()
    }

    fn verdicts(&self, number: u64) -> Vec<(String, Verdict)> {
        let mut world = self.world();
        let kind = world.kind;
        let given = world.pull(number).reviews.iter().filter(|it| it.verdict != Verdict::Comment);
        given.map(|review| (review.note.author.login(kind).to_owned(), review.verdict)).collect()
    }

    fn quick_actions(&self) -> Vec<String> {
        self.world().quick_actions.clone()
    }
}

impl World {
    /// Of the current head.
    pub fn add_review(
        &mut self,
        who: Account,
        number: u64,
        verdict: Verdict,
        body: &str,
    ) -> &mut Review {
        match verdict {
            Verdict::Approve => self.record(number, who, "approved this merge request"),
            Verdict::RequestChanges => self.record(number, who, "requested changes"),
            Verdict::Comment => {}
        }
        let note = self.note(who, body);
        let pull = self.pull(number);
        pull.touch();
        pull.reviews.push(Review { note, verdict, commit: pull.version().head.clone() });
        pull.reviews.last_mut().unwrap()
    }

    /// A comment on code that comes alone. GitHub wraps it in a review with no body.
    pub fn lone_comment(&mut self, who: Account, number: u64, body: &str) -> Note {
        let is_wrapped = self.kind == ForgeKind::GitHub;
        let review = is_wrapped.then(|| self.add_review(who, number, Verdict::Comment, "").note.id);
        Note { review, ..self.note(who, body) }
    }

    /// Returns the id of the reply.
    pub fn add_reply(&mut self, number: u64, comment: u64, note: Note) -> u64 {
        let (pull, id) = (self.pull(number), note.id);
        pull.touch();
        let thread = pull.thread(comment).unwrap();
        thread.is_single = false;
        thread.notes.push(note);
        id
    }

    fn anchor(&mut self, number: u64, at: At) -> Option<Anchor> {
        let (path, lines) = at.parts()?;
        let version = self.pull(number).version().clone();
        assert!(version.file(path).is_some(), "{path} is not in the pull request");
        let line = |number| Line { is_old: matches!(at, At::Old(..)), number };
        let start = lines.filter(|(first, last)| first != last).map(|(first, _)| line(first));
        Some(Anchor {
            version,
            path: path.to_owned(),
            start,
            end: lines.map(|(_, last)| line(last)),
        })
    }
}
