//! What has become of the findings of the checks. Unlike a model's, they can be tested at no cost.

use std::collections::BTreeMap;

use super::{CHECKS, Check, Fault, syntax};
use crate::{
    model::{
        Anchor, Diff, FileChange, Lines, Origin, Place, Placed, RepoPath, Revision, Side, Span,
        State, Status, Text, TextDiff, Thread, Whitespace,
    },
    review::intake::{lines_between, merge},
};

/// How far from a finding's last place a new fault is taken for what has become of it.
const NEARBY: u32 = 30;

#[derive(Clone)]
enum Fate {
    Holds,
    /// Its fault is still there, and the check would now report it so.
    Changed(Box<Thread>),
    /// The thread of this index stands for its fault.
    Twin(usize),
    Gone,
}

/// Marks each unposted finding of a check as fixed if neither `diff` nor the working tree has its
/// fault. `on_disk` reads a file there, as empty if it is missing. Returns the index of each finding
/// whose fault has changed, with what the check says now.
pub fn close_cured(
    diff: &Diff,
    placed: &mut [Placed],
    on_disk: impl Fn(&RepoPath) -> Option<Text>,
) -> Vec<(usize, Thread)> {
    let mut by_file = BTreeMap::<RepoPath, Vec<usize>>::new();
    for (at, it) in placed.iter().enumerate().filter(|(_, it)| check_of(&it.thread).is_some()) {
        by_file.entry(it.thread.anchor.path.clone()).or_default().push(at);
    }
    let is_pending = |thread: &Thread| thread.state.is_open() && thread.posted.is_none();
    let mut changed = Vec::new();
    for (path, indexes) in by_file {
        // Otherwise its place says that it holds, and the file need not be read.
        let is_in_doubt = |at: &usize| {
            let Placed { thread, place } = &placed[*at];
            let is_syntax = check_of(thread) == Some(syntax::CHECK.name);
            let is_lost = !matches!(place, Place::Lines(..));
            is_pending(thread) && (is_lost || is_syntax || indexes.len() > 1)
        };
        let threads = Vec::from_iter(indexes.iter().map(|at| &placed[*at].thread));
        let fates = match indexes.iter().any(is_in_doubt) {
            true => latest_fates(diff, &path, &threads, &on_disk).unwrap_or_default(),
            false => continue,
        };
        for (&at, fate) in indexes.iter().zip(fates) {
            let thread = &mut placed[at].thread;
            match fate {
                Fate::Twin(other) if thread.is_untouched() => {
                    let survivor = placed[indexes[other]].thread.clone();
                    merge(&mut placed[at].thread, &survivor);
                }
                Fate::Gone if is_pending(thread) => {
                    thread.state = State::Fixed;
                    thread.reason = Some("what the check objected to is gone".to_owned());
                }
                Fate::Changed(now) if is_pending(thread) => changed.push((at, *now)),
                _ => {}
            }
        }
    }
    changed
}

/// For each of a file's `threads`: whether a check finds its fault in `text`.
pub fn still_hold(path: &RepoPath, text: &Text, threads: &[&Thread]) -> Vec<bool> {
    let fates = fates(path, text, None, threads);
    fates.iter().map(|fate| !matches!(fate, Fate::Gone)).collect()
}

/// None if the file cannot be read.
fn latest_fates(
    diff: &Diff,
    path: &RepoPath,
    threads: &[&Thread],
    on_disk: impl Fn(&RepoPath) -> Option<Text>,
) -> Option<Vec<Fate>> {
    let file = diff.file(path);
    let loaded = file.map(|file| diff.load(file));
    let change = match &loaded {
        Some(loaded) => file.zip(Some(&**loaded.text()?)),
        None => None,
    };
    let shown = change.map(|(_, text)| fates(path, &text.new, change, threads));
    if shown.is_some() && diff.new == Revision::Worktree {
        return shown;
    }
    let latest = on_disk(path)?;
    if change.is_some_and(|(_, text)| has_same_lines(&text.new, &latest)) {
        return shown;
    }
    let is_shown = |at: usize| shown.as_ref().is_some_and(|it| !matches!(it[at], Fate::Gone));
    let holding = still_hold(path, &latest, threads).into_iter().enumerate();
    Some(
        holding.map(|(at, it)| if it || is_shown(at) { Fate::Holds } else { Fate::Gone }).collect(),
    )
}

/// `change` is the one that led to `text`, if that is known.
fn fates(
    path: &RepoPath,
    text: &Text,
    change: Option<(&FileChange, &TextDiff)>,
    threads: &[&Thread],
) -> Vec<Fate> {
    let mut fates = vec![Fate::Gone; threads.len()];
    for check in &CHECKS {
        let own = (0..threads.len()).filter(|at| check_of(threads[*at]) == Some(check.name));
        let mut own =
            Vec::from_iter(own.filter_map(|at| Some((at, threads[at].anchor.span.as_ref()?))));
        // Of two for one fault, the one that a person has worked on stands.
        own.sort_by_key(|(at, _)| threads[*at].is_untouched());
        let is_open = |at: usize| threads[at].state.is_open();
        let is_posted = |at: usize| threads[at].posted.is_some();
        let added = || change.map(|(file, diff)| (check.run)(file, diff)).unwrap_or_default();
        let changed = |at: usize, fault: Fault| {
            let anchor = Anchor::lines(path.clone(), Side::New, fault.lines, text);
            let finding = check.finding(path, fault);
            anchor.map_or(Fate::Holds, |anchor| {
                Fate::Changed(Thread::proposed(anchor, finding, threads[at].created).into())
            })
        };
        if check.name == syntax::CHECK.name {
            let open = Vec::from_iter(own.iter().map(|(at, _)| *at).filter(|at| is_open(*at)));
            if open.is_empty() || syntax::parses(path, text) {
                continue;
            }
            // A file fails to parse only once. What is posted cannot move to where it does so now.
            let (posted, movable): (Vec<_>, Vec<_>) = open.iter().partition(|at| is_posted(**at));
            posted.into_iter().for_each(|at: usize| fates[at] = Fate::Holds);
            if let [first, others @ ..] = &movable[..] {
                let fault = added().pop().or_else(|| all_faults(check, path, text).pop());
                fates[*first] = fault.map_or(Fate::Holds, |fault| changed(*first, fault));
                others.iter().for_each(|at| fates[*at] = Fate::Twin(*first));
            }
            continue;
        }
        let (mut taken, mut lost) = (Vec::<(Lines, usize)>::new(), Vec::<(usize, &Span)>::new());
        for (at, span) in own {
            match span.locate(text) {
                Some(lines) => {
                    let twin = taken.iter().find(|(it, by)| is_open(*by) && it.overlaps(lines));
                    fates[at] = twin.map_or(Fate::Holds, |(_, by)| Fate::Twin(*by));
                    taken.push((lines, twin.map_or(at, |(_, by)| *by)));
                }
                None if is_open(at) => lost.push((at, span)),
                None => {}
            }
        }
        lost.sort_by_key(|(at, _)| is_posted(*at));
        if lost.is_empty() {
            continue;
        }
        let (added, mut faults) = (added(), all_faults(check, path, text));
        faults.retain(|fault| !taken.iter().any(|(it, _)| it.overlaps(fault.lines)));
        let is_same = |fault: &Fault, was: &Span| was.quote().contains(&fault.evidence);
        let is_in_its_place = |fault: &Fault, was: &Span| {
            lines_between(fault.lines, was.lines) <= NEARBY
                && added.iter().any(|new| new.lines.overlaps(fault.lines))
        };
        for is_remnant in [&is_same as &dyn Fn(&Fault, &Span) -> bool, &is_in_its_place] {
            lost.retain(|(at, was)| {
                let remnant = faults.iter().position(|fault| is_remnant(fault, was));
                remnant.map(|index| fates[*at] = changed(*at, faults.remove(index))).is_none()
            });
        }
    }
    fates
}

/// Those that have been committed too.
fn all_faults(check: &Check, path: &RepoPath, text: &Text) -> Vec<Fault> {
    let file = FileChange {
        path: path.clone(),
        old_path: None,
        status: Status::Added,
        old: None,
        new: None,
        bulk: None,
    };
    (check.run)(&file, &TextDiff::new(Text::default(), text.clone(), Whitespace::Exact))
}

/// Git may have converted the line ends.
fn has_same_lines(a: &Text, b: &Text) -> bool {
    a.line_count() == b.line_count() && (0..a.line_count()).all(|at| a.line(at) == b.line(at))
}

fn check_of(thread: &Thread) -> Option<&str> {
    match &thread.origin {
        Origin::Check { name }
            if thread.anchor.span.is_some()
                && !matches!(thread.state, State::Dropped | State::Fixed) =>
        {
            Some(name)
        }
        _ => None,
    }
}
