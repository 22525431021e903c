//! Whether the findings of the checks still hold. Unlike a model's, they can be tested at no cost.

use std::collections::BTreeMap;

use super::{CHECKS, syntax};
use crate::{
    model::{
        Diff, FileChange, FileDiff, Lines, Origin, Place, Placed, RepoPath, State, Status, Text,
        TextDiff, Thread, Whitespace,
    },
    review::intake::lines_between,
};

/// How far from its last place a fault that is half mended may show.
const NEARBY: u32 = 30;

/// Marks each unposted finding of a check as fixed if the new side of `diff` lacks its fault.
pub fn close_cured(diff: &Diff, placed: &mut [Placed]) {
    let mut by_file = BTreeMap::<usize, Vec<&mut Placed>>::new();
    for placed in placed.iter_mut().filter(|it| check_of(&it.thread).is_some()) {
        if let Some(file) = diff.position(&placed.thread.anchor.path) {
            by_file.entry(file).or_default().push(placed);
        }
    }
    let is_pending = |thread: &Thread| thread.state.is_open() && thread.posted.is_none();
    for (file, placed) in by_file {
        // Otherwise its place says that it holds, and the file need not be read.
        let is_in_doubt = |Placed { thread, place }: &Placed| {
            let is_syntax = check_of(thread) == Some(syntax::CHECK.name);
            is_pending(thread) && (*place == Place::Outdated || is_syntax || placed.len() > 1)
        };
        let file = &diff.files[file];
        let loaded = placed.iter().any(|it| is_in_doubt(it)).then(|| diff.load(file));
        let Some(text) = loaded.as_ref().and_then(FileDiff::text) else { continue };
        let threads = Vec::from_iter(placed.iter().map(|it| &it.thread));
        let holding = still_hold(&file.path, &text.new, &threads);
        for (Placed { thread, .. }, holds) in placed.into_iter().zip(holding) {
            if !holds && is_pending(thread) {
                thread.state = State::Fixed;
                thread.reason = Some("what the check objected to is gone".to_owned());
            }
        }
    }
}

/// For each of a file's `threads`, oldest first: whether a check finds its fault in `text`, and no
/// other of them stands for that fault.
pub fn still_hold(path: &RepoPath, text: &Text, threads: &[&Thread]) -> Vec<bool> {
    let mut holding = vec![false; threads.len()];
    for check in CHECKS {
        let is_syntax = check.name == syntax::CHECK.name;
        let own = (0..threads.len()).filter(|at| check_of(threads[*at]) == Some(check.name));
        let own =
            Vec::from_iter(own.filter_map(|at| Some((at, threads[at].anchor.span.as_ref()?))));
        if own.is_empty() || (is_syntax && syntax::parses(path, text)) {
            continue;
        }
        // A file fails to parse only once.
        let reach = |lines| if is_syntax { Lines::new(1, u32::MAX) } else { lines };
        let (mut taken, mut lost) = (Vec::<Lines>::new(), Vec::new());
        for (at, span) in own {
            match span.locate(text).map(reach) {
                Some(lines) if taken.iter().any(|it| it.overlaps(lines)) => {}
                Some(lines) => {
                    taken.push(lines);
                    holding[at] = true;
                }
                None if threads[at].state.is_open() => lost.push((at, span.lines)),
                None => {}
            }
        }
        let mut faults = match &lost[..] {
            [] => continue,
            [(_, lines), ..] if is_syntax => vec![reach(*lines)],
            _ => {
                let file = &FileChange {
                    path: path.clone(),
                    old_path: None,
                    status: Status::Added,
                    old: None,
                    new: None,
                    bulk: None,
                };
                let all_new = TextDiff::new(Text::default(), text.clone(), Whitespace::Exact);
                Vec::from_iter((check.run)(file, &all_new).into_iter().map(|fault| fault.lines))
            }
        };
        faults.retain(|fault| !taken.iter().any(|it| it.overlaps(*fault)));
        for (at, was) in lost {
            let remnant = faults.iter().position(|fault| lines_between(*fault, was) <= NEARBY);
            holding[at] = remnant.map(|index| faults.remove(index)).is_some();
        }
    }
    holding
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
