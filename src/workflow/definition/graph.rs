//! Puts the nodes in order, and ties each reference to the node that it means.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::{
    Action, Kind, MAX_NODES, Node, Problems, Reference, Root, Step, file::NodeEntry, unknown,
};

const NODE_FIELDS: [&str; 10] = [
    "id",
    "type",
    "agent",
    "agents",
    "action",
    "response",
    "responses",
    "output",
    "writes",
    "status",
];

/// A node of the file, in its turn.
pub(super) struct Placed {
    /// Its position in the file.
    pub entry: usize,
    /// Positions in the order.
    pub needs: Vec<usize>,
    /// The length of the longest chain of needs that ends here.
    pub depth: usize,
}

/// One bit for each position.
type Set = [u64; MAX_NODES.div_ceil(64)];

/// By depth, then as in the file. None if there is a cycle.
pub(super) fn order(
    entries: &[(String, NodeEntry)],
    problems: &mut Problems,
) -> Option<Vec<Placed>> {
    let ids = || entries.iter().map(|(id, _)| id.as_str());
    let positions: HashMap<&str, usize> = ids().zip(0..).collect();
    let (mut needs, mut dependants) = (Vec::new(), vec![Vec::new(); entries.len()]);
    for (index, (id, entry)) in entries.iter().enumerate() {
        let find = |need: &String| {
            let found = positions.get(need.as_str()).ok_or_else(|| unknown("node", need, ids()));
            problems.take(&["nodes", id, "needs"], found.copied())
        };
        let mut own = Vec::from_iter(entry.needs.iter().filter_map(find));
        own.sort_unstable();
        own.dedup();
        own.iter().for_each(|need| dependants[*need].push(index));
        needs.push(own);
    }
    let mut unmet = Vec::from_iter(needs.iter().map(Vec::len));
    let mut ready = VecDeque::from_iter((0..entries.len()).filter(|index| unmet[*index] == 0));
    let mut depths = vec![0; entries.len()];
    while let Some(index) = ready.pop_front() {
        for &dependant in &dependants[index] {
            depths[dependant] = depths[dependant].max(depths[index] + 1);
            unmet[dependant] -= 1;
            ready.extend((unmet[dependant] == 0).then_some(dependant));
        }
    }
    if let Some(stuck) = unmet.iter().position(|count| *count > 0) {
        let next = |index: &usize| needs[*index].iter().copied().find(|need| unmet[*need] > 0);
        // That many steps are sure to end on the cycle itself.
        let start = std::iter::successors(Some(stuck), next).nth(entries.len())?;
        let around = std::iter::successors(next(&start), next).take_while(|index| *index != start);
        let cycle =
            [start].into_iter().chain(around).chain([start]).map(|at| entries[at].0.as_str());
        let message = format!("these wait for each other: {}", Vec::from_iter(cycle).join(" → "));
        problems.add(&["nodes", &entries[start].0, "needs"], message);
        return None;
    }
    let mut sorted = Vec::from_iter(0..entries.len());
    sorted.sort_by_key(|index| depths[*index]);
    let mut ranks = vec![0; entries.len()];
    sorted.iter().enumerate().for_each(|(rank, index)| ranks[*index] = rank);
    let place = |entry: usize| Placed {
        entry,
        needs: needs[entry].iter().map(|need| ranks[*need]).collect(),
        depth: depths[entry],
    };
    Some(sorted.into_iter().map(place).collect())
}

/// Fills in each node's producers.
///
/// DRS runs one depth after another, so its files may use a result from a lesser depth that they
/// do not list in `needs`. Such a node becomes a need.
pub(super) fn link(nodes: &mut [Node], placed: &[Placed], problems: &mut Problems) {
    let (mut by_id, mut by_artifact) = (BTreeMap::new(), BTreeMap::<String, Vec<usize>>::new());
    for (index, node) in nodes.iter().enumerate() {
        by_id.insert(node.id.clone(), vec![index]);
        for name in node.artifact.iter().chain([&node.id]) {
            by_artifact.entry(name.clone()).or_default().push(index);
        }
    }
    let mut ancestors: Vec<Set> = Vec::new();
    for index in 0..nodes.len() {
        let (node, mut above) = (&nodes[index], Set::default());
        let (mut needs, mut producers) = (Vec::new(), Vec::new());
        let mut add = |above: &mut Set, need: usize| {
            needs.push(need);
            above[need / 64] |= 1 << (need % 64);
            above.iter_mut().zip(ancestors[need]).for_each(|(bits, more)| *bits |= more);
        };
        placed[index].needs.iter().for_each(|need| add(&mut above, *need));
        for (keys, reference, kind) in uses(node) {
            let (names, noun) = match reference.root {
                Root::Inputs => continue,
                Root::Artifacts => (&by_artifact, "artifact"),
                Root::Nodes => (&by_id, "node"),
            };
            let name = &reference.name;
            let is_above = |at: &usize| above[at / 64] & (1 << (at % 64)) != 0;
            let found = names
                .get(name)
                .ok_or_else(|| unknown(noun, name, names.keys().map(String::as_str)));
            let found = found.and_then(|all| {
                let latest = || all.iter().copied().rev();
                let earlier = || latest().find(|at| placed[*at].depth < placed[index].depth);
                let at = latest().find(is_above).or_else(earlier).ok_or_else(|| {
                    format!(
                        "`{name}` is not ready when this node starts; add `{}` to its needs",
                        nodes[all[0]].id
                    )
                })?;
                fits(&reference, kind, &nodes[at]).map(|()| (at, is_above(&at)))
            });
            let keys = [&["nodes", node.id.as_str()], &keys[..]].concat();
            if let Some((at, is_needed)) = problems.take(&keys, found) {
                producers.extend((reference.root == Root::Artifacts).then(|| (name.clone(), at)));
                if !is_needed {
                    add(&mut above, at);
                }
            }
        }
        ancestors.push(above);
        (nodes[index].needs, nodes[index].producers) = (needs, producers);
    }
}

/// The references in templates, and the artifacts that options name.
fn uses(node: &Node) -> Vec<(Vec<&'static str>, Reference, Kind)> {
    let named =
        node.options.iter().filter(|(_, kind, _)| matches!(kind, Kind::Change | Kind::Review));
    let named = named.filter_map(|(key, kind, value)| {
        let name = Some(value.as_literal()?.trim()).filter(|name| !name.is_empty())?.to_owned();
        Some((
            vec!["with", *key],
            Reference { root: Root::Artifacts, name, fields: Vec::new() },
            *kind,
        ))
    });
    let written = node.references().into_iter().map(|(keys, it)| (keys, it.clone(), Kind::Text));
    written.chain(named).collect()
}

/// Whether `producer` gives what is asked of it, as far as can be told before it runs.
fn fits(reference: &Reference, kind: Kind, producer: &Node) -> Result<(), String> {
    let wanted = match kind {
        Kind::Change => Some(Action::ChangeSource),
        Kind::Review => Some(Action::Review),
        _ => None,
    };
    let is_broken = matches!(&producer.step, Step::Run(words) if words.is_empty());
    if let Some(wanted) = wanted.filter(|it| producer.action() != Some(*it) && !is_broken) {
        return Err(format!("`{}` does not come from a `{}` node", reference.name, wanted.name()));
    }
    let field = match (reference.root, &reference.fields[..]) {
        (Root::Nodes, [first, ..]) if !NODE_FIELDS.contains(&first.as_str()) => {
            return Err(unknown("field", first, NODE_FIELDS));
        }
        (Root::Nodes, [first, field, ..]) if first == "output" => field,
        (Root::Artifacts, [field, ..]) => field,
        _ => return Ok(()),
    };
    match producer.action().map_or(&[][..], |action| action.signature().fields) {
        fields if is_broken || fields.contains(&field.as_str()) => Ok(()),
        [] => Err(format!("`{}` is text, and has no field `{field}`", reference.name)),
        fields => Err(unknown("field", field, fields.iter().copied())),
    }
}
