//! The first screen, keys, memory and idle CPU of each viewer on one repository.

use std::{
    collections::HashSet,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use crate::{
    cost::{Running, milliseconds},
    median,
    support::{TestRepo, pty::Pty},
};

const RUNS: usize = 5;
const COLUMNS: [&str; 7] =
    ["first ms", "Ctrl-D ms", "worst ms", "G ms", "search ms", "peak MB", "idle %"];
/// A changed line is recognised on screen by this many characters.
const SNIPPET: usize = 24;

pub fn compare(name: &str, repository: &Path) {
    let snippets = changed_snippets(repository);
    let revdeck = TestRepo::binary();
    // Each with whether it shows one continuous diff that can be paged.
    let viewers: [(&[&str], bool); 3] =
        [(&[&revdeck], true), (&["tuicr", "-w", "--no-update-check"], true), (&["gitui"], false)];
    let is_installed =
        |program: &str| std::env::split_paths(&path()).any(|folder| folder.join(program).is_file());
    let viewers: Vec<_> = viewers.into_iter().filter(|(words, _)| is_installed(words[0])).collect();
    // The viewers take turns, so that a busy moment slows them all.
    let round = |_| {
        viewers.iter().map(|(words, pages)| measure(words, *pages, repository, &snippets)).collect()
    };
    let rounds: Vec<Vec<[f64; 7]>> = (0..RUNS).map(round).collect();
    println!("\n{name}\n{}", COLUMNS.map(|column| format!("{column:>10}")).concat());
    for (index, (words, _)) in viewers.iter().enumerate() {
        let figures = (0..7).map(|figure| {
            format!("{:>10.1}", median(rounds.iter().map(|round| round[index][figure])))
        });
        println!(
            "{}  {}",
            figures.collect::<String>().replace("NaN", "  -"),
            words[0].rsplit('/').next().unwrap()
        );
    }
}

fn measure(words: &[&str], pages: bool, repository: &Path, snippets: &HashSet<String>) -> [f64; 7] {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(repository).env("PATH", path()).env("HOME", home.path());
    let start = Instant::now();
    let mut pty = Pty::spawn(&command, 160, 50);
    let (viewer, mut answered) = (Running(pty.child.process_id().unwrap()), 0);
    while !shows_a_change(&pty, snippets) {
        // gitui shows one file, which may have no line long enough to recognise.
        let patience = Duration::from_secs(if pages { 120 } else { 1 });
        if start.elapsed() > patience || !pty.read(patience) {
            return [f64::NAN; 7];
        }
        // A real terminal answers this at once; unanswered, it would be timed as start-up.
        for _ in pty.output[answered..].to_vec().windows(3).filter(|bytes| *bytes == b"\x1b[c") {
            pty.send("\x1b[?62;22c");
        }
        answered = pty.output.len();
    }
    let first = milliseconds(pty.last_arrival - start);
    if !pages {
        return [first, f64::NAN, f64::NAN, f64::NAN, f64::NAN, viewer.peak_megabytes(), f64::NAN];
    }
    // The keys start at once, while the viewer may still be counting files.
    let presses: Vec<f64> = (0..15).map(|_| press(&mut pty, "\x04")).collect();
    let end = press(&mut pty, "G");
    let search =
        "/return\r".chars().map(|key| press(&mut pty, &key.to_string())).fold(f64::NAN, f64::max);
    let idle = (0..60)
        .map(|_| cpu_percent(&mut pty, viewer))
        .find(|percent| *percent < 50.0)
        .map(|_| cpu_percent(&mut pty, viewer));
    let worst = presses.iter().copied().fold(f64::NAN, f64::max);
    [
        first,
        median(presses.into_iter()),
        worst,
        end,
        search,
        viewer.peak_megabytes(),
        idle.unwrap_or(f64::NAN),
    ]
}

/// The time until the end of the first burst of output that changes the screen.
fn press(pty: &mut Pty, key: &str) -> f64 {
    let drained_by = Instant::now() + Duration::from_millis(60);
    while pty.read(drained_by.saturating_duration_since(Instant::now())) {}
    let (before, start) = (pty.parser.screen().contents_formatted(), Instant::now());
    pty.send(key);
    while start.elapsed() < Duration::from_secs(2) && pty.read(Duration::from_secs(1)) {
        while pty.read(Duration::from_millis(2)) {}
        if pty.parser.screen().contents_formatted() != before {
            return milliseconds(pty.last_arrival.saturating_duration_since(start));
        }
    }
    f64::NAN
}

fn changed_snippets(repository: &Path) -> HashSet<String> {
    let diff = Command::new(TestRepo::binary())
        .arg("show-changes")
        .current_dir(repository)
        .output()
        .unwrap()
        .stdout;
    let diff = String::from_utf8_lossy(&diff);
    let changed = diff.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    let starts = changed.filter_map(|line| line.strip_prefix(['+', '-'])?.trim().get(..SNIPPET));
    starts
        .filter(|start| start.bytes().collect::<HashSet<_>>().len() > 6)
        .map(str::to_owned)
        .collect()
}

fn shows_a_change(pty: &Pty, snippets: &HashSet<String>) -> bool {
    let text = pty.parser.screen().contents();
    (0..text.len())
        .filter_map(|at| text.get(at..at + SNIPPET))
        .any(|window| snippets.contains(window))
}

/// Of one core, over a second.
fn cpu_percent(pty: &mut Pty, viewer: Running) -> f64 {
    let (before, end) = (viewer.cpu_milliseconds(), Instant::now() + Duration::from_secs(1));
    while pty.read(end.saturating_duration_since(Instant::now())) {}
    (viewer.cpu_milliseconds() - before) / 10.0
}

fn path() -> std::ffi::OsString {
    std::env::var_os("PATH").unwrap_or_default()
}
