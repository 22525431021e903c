//! What a node costs beyond its own work.

use std::time::Instant;

use super::{median, support::TestRepo};

const NODES: usize = 1000;

/// Times the whole command, from reading the file to storing the run. Each node renders a template
/// and finds that its file needs no change.
pub fn scheduling() {
    let repo = TestRepo::with(&[("same", "x")]);
    for (shape, width) in [("a chain", 1), ("layers of 10", 10), ("all at once", NODES)] {
        let node = |n: usize| {
            let layer = n / width * width;
            let needs =
                Vec::from_iter((layer.saturating_sub(width)..layer).map(|it| format!("n{it}")));
            let work = "action: write, input: '{{inputs.x}}', writes: same";
            format!("  n{n}: {{{work}, needs: [{}]}}\n", needs.join(", "))
        };
        let nodes: String = (0..NODES).map(node).collect();
        repo.write_user_file("workflows/w.yaml", format!("inputs: {{x: x}}\nnodes:\n{nodes}"));
        let once = |_| {
            let start = Instant::now();
            repo.revdeck_ok(&["workflow", "run", "w"]);
            start.elapsed().as_secs_f64() * 1000.0 / NODES as f64
        };
        println!("{NODES} nodes, {shape}: {:.3} ms a node.", median((0..5).map(once)));
    }
}
