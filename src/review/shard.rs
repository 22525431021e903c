//! Shares a change's files out among machines that cannot talk to each other.

use std::cmp::Reverse;

use crate::{
    agent::map_in_parallel,
    model::{Diff, Shard},
};

/// Why a shard skips a file.
pub const OTHER_SHARD: &str = "in another shard";

/// For each file, whether it belongs to `shard`. Only the diff decides, never a cache or a setting.
pub(super) fn members(diff: &Diff, shard: Shard) -> Vec<bool> {
    let weights = map_in_parallel(&diff.files, |file| match file.bulk {
        Some(_) => 0,
        None => diff.load(file).text().map_or(0, |text| text.additions() + text.deletions()),
    });
    let mut order = Vec::from_iter(0..diff.files.len());
    order.sort_by_key(|file| Reverse(weights[*file]));
    let (count, mut is_ours) = (shard.count as usize, vec![false; order.len()]);
    for (turn, file) in order.into_iter().enumerate() {
        // Dealt there and back, so that the shard with the largest file gets the smallest next.
        let seat = if (turn / count) % 2 == 0 { turn % count } else { count - 1 - turn % count };
        is_ours[file] = seat + 1 == shard.number as usize;
    }
    is_ours
}
