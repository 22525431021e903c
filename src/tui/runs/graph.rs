//! A DAG as lanes beside a list of its nodes, in the manner of `git log --graph`.

use std::sync::Arc;

use crate::model::NodeRun;

/// A wider graph would crowd out the names, and nobody could follow it.
const MOST_LANES: usize = 8;

/// For each node, what goes before and after its mark. All rows have one width.
pub fn rows(nodes: &[Arc<NodeRun>]) -> Vec<(String, String)> {
    let mut last_use: Vec<usize> = (0..nodes.len()).collect();
    for (index, node) in nodes.iter().enumerate() {
        node.needs.iter().filter(|need| **need < index).for_each(|need| last_use[*need] = index);
    }
    // A node keeps its lane down to the last node that needs it.
    let mut lanes: [Option<usize>; MOST_LANES] = [None; MOST_LANES];
    let (mut rows, mut width) = (Vec::new(), 1);
    for (index, node) in nodes.iter().enumerate() {
        let needed = lanes.map(|lane| lane.is_some_and(|owner| node.needs.contains(&owner)));
        lanes = lanes.map(|lane| lane.filter(|owner| last_use[*owner] > index));
        let free = || (0..MOST_LANES).filter(|lane| lanes[*lane].is_none());
        let Some(own) = free().find(|lane| needed[*lane]).or(free().next()) else {
            return vec![Default::default(); nodes.len()];
        };
        let joined = || (0..MOST_LANES).filter(|lane| needed[*lane] || *lane == own);
        let (left, right) = (joined().min().unwrap_or(own), joined().max().unwrap_or(own));
        let cells = (0..MOST_LANES).flat_map(|lane| {
            let side = usize::from(lane > left) + usize::from(lane == right);
            let cell = match (needed[lane], lanes[lane].is_some()) {
                (true, true) => ['├', '┼', '┤'][side],
                (true, false) => ['└', '┴', '┘'][side],
                (false, true) => '│',
                (false, false) if (left..right).contains(&lane) => '─',
                (false, false) => ' ',
            };
            [cell, if (left..right).contains(&lane) { '─' } else { ' ' }]
        });
        rows.push((Vec::from_iter(cells), 2 * own));
        lanes[own] = Some(index);
        width = width.max(2 * own + 1);
    }
    let split = |(cells, own): (Vec<char>, usize)| {
        (String::from_iter(&cells[..own]), String::from_iter(&cells[own + 1..width]))
    };
    rows.into_iter().map(split).collect()
}
