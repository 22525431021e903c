//! Every command, MCP tool and view of the cockpit, on each kind of large input and on a tenth of it.

mod history;
mod jobs;
mod world;

use std::collections::HashMap;

use world::{Kind, World};

use crate::cost::Cost;

/// Each of `words` names a column, or is part of the names of some rows; `table` is all of them.
/// `cpu` shows CPU time in place of elapsed time, for a busy machine.
pub fn table(words: &[&str]) {
    let (columns, mut rows): (Vec<&str>, Vec<&str>) =
        words.iter().partition(|word| Kind::ALL.iter().any(|kind| kind.name() == **word));
    rows.retain(|word| !["table", "cpu"].contains(word));
    let is_wanted = |name: &str| rows.is_empty() || rows.iter().any(|word| name.contains(word));
    let mut kinds = Kind::ALL.to_vec();
    kinds.retain(|kind| columns.is_empty() || columns.contains(&kind.name()));
    let measure = |kind: Kind, size: usize| {
        eprintln!("Measuring {} at {size}", kind.name());
        jobs::measure(&World::new(kind, size), &is_wanted)
    };
    let measured = Vec::from_iter(kinds.iter().map(|&kind| {
        let tenth = if kind == Kind::Small { Vec::new() } else { measure(kind, kind.size() / 10) };
        (HashMap::<_, _>::from_iter(tenth), measure(kind, kind.size()))
    }));
    println!("\nMilliseconds, peak MB, and how CPU time grows from a tenth of the size.\n");
    let heads = kinds.iter().map(|kind| format!(" {:^17} |", kind.name()));
    println!("| {:26} |{}", "", String::from_iter(heads));
    println!("|{}", "---|".repeat(kinds.len() + 1));
    let mut printed = Vec::new();
    for (name, _) in measured.iter().flat_map(|(_, whole)| whole) {
        if !printed.contains(&name) {
            let cells = measured.iter().map(|(tenth, whole)| {
                let cost = whole.iter().find(|(it, _)| it == name).map(|(_, cost)| cost);
                let cell = cost.map(|cost| cell(cost, tenth.get(name), words.contains(&"cpu")));
                format!(" {:17} |", cell.unwrap_or_default())
            });
            println!("| {name:26} |{}", String::from_iter(cells));
            printed.push(name);
        }
    }
}

fn cell(cost: &Cost, tenth: Option<&Cost>, shows_cpu: bool) -> String {
    if cost.milliseconds.is_nan() {
        return "failed".to_owned();
    }
    let time = if shows_cpu { cost.cpu_milliseconds } else { cost.milliseconds };
    let growth = tenth.map(|it| format!(" ×{:.0}", cost.cpu_milliseconds / it.cpu_milliseconds));
    format!("{time:6.0} · {:3.0}{}", cost.megabytes, growth.unwrap_or_default())
}
