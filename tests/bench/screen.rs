//! The first screen, keys, memory and idle CPU of each viewer on one repository.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use crate::{median, support::pty::Pty};

const RUNS: usize = 5;
const COLUMNS: [&str; 7] =
    ["first ms", "Ctrl-D ms", "worst ms", "G ms", "search ms", "peak MB", "idle %"];
/// A changed line is recognised on screen by this many characters.
const SNIPPET: usize = 24;
/// The viewers, and whether they show one continuous diff that can be paged.
const VIEWERS: [(&[&str], bool); 3] = [
    (&[env!("CARGO_BIN_EXE_revdeck")], true),
    (&["tuicr", "-w", "--no-update-check"], true),
    (&["gitui"], false),
];

pub fn compare(name: &str, repository: &Path) {
    let snippets = changed_snippets(repository);
    let is_installed =
        |program: &str| std::env::split_paths(&path()).any(|folder| folder.join(program).is_file());
    let viewers: Vec<_> = VIEWERS.into_iter().filter(|(words, _)| is_installed(words[0])).collect();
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
    let mut answered = 0;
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
        return [first, f64::NAN, f64::NAN, f64::NAN, f64::NAN, peak_megabytes(&pty), f64::NAN];
    }
    // The keys start at once, while the viewer may still be counting files.
    let presses: Vec<f64> = (0..15).map(|_| press(&mut pty, "\x04")).collect();
    let end = press(&mut pty, "G");
    let search =
        "/return\r".chars().map(|key| press(&mut pty, &key.to_string())).fold(f64::NAN, f64::max);
    let idle = (0..60)
        .map(|_| cpu_percent(&mut pty))
        .find(|percent| *percent < 50.0)
        .map(|_| cpu_percent(&mut pty));
    let worst = presses.iter().copied().fold(f64::NAN, f64::max);
    [
        first,
        median(presses.into_iter()),
        worst,
        end,
        search,
        peak_megabytes(&pty),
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
    let diff = Command::new(VIEWERS[0].0[0])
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

/// From `/proc`, so only on Linux.
fn peak_megabytes(pty: &Pty) -> f64 {
    let status = process_file(pty, "status");
    let kilobytes = status
        .split_once("VmHWM:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
    kilobytes.map_or(f64::NAN, |kilobytes| kilobytes / 1024.0)
}

/// Of one core, over a second.
fn cpu_percent(pty: &mut Pty) -> f64 {
    let ticks = |pty: &Pty| -> f64 {
        let stat = process_file(pty, "stat");
        stat.rsplit(')')
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse().unwrap_or(0.0))
            .sum()
    };
    let (before, end) = (ticks(pty), Instant::now() + Duration::from_secs(1));
    while pty.read(end.saturating_duration_since(Instant::now())) {}
    ticks(pty) - before
}

fn process_file(pty: &Pty, name: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{name}", pty.child.process_id().unwrap()))
        .unwrap_or_default()
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

fn path() -> std::ffi::OsString {
    std::env::var_os("PATH").unwrap_or_default()
}
