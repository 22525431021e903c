//! Times the cockpit from outside, on a 160×50 pseudo-terminal, beside its peers.
//!
//! `cargo bench -- [REPOSITORY]...` uses each repository's uncommitted change; with none it makes
//! changes of 10, 1,000 and 10,000 files. tuicr and gitui take part if they are on the PATH.
//! Timing a headless review needs GNU `time`.

#[cfg(unix)]
mod finding;
#[cfg(unix)]
#[path = "../it/talk/guest.rs"]
pub mod guest;
#[cfg(unix)]
mod pull;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod screen;
#[cfg(unix)]
mod stats;
// Public, since the benchmark uses only part of it.
#[expect(clippy::new_without_default)]
#[path = "../it/support/mod.rs"]
pub mod support;
#[cfg(unix)]
mod workflow;

#[cfg(unix)]
fn main() {
    use std::path::PathBuf;

    let given: Vec<PathBuf> = std::env::args_os()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .map(PathBuf::from)
        .collect();
    for path in &given {
        measure(&path.display().to_string(), path);
    }
    for files in [10, 1000, 10_000].into_iter().filter(|_| given.is_empty()) {
        measure(&format!("{files} generated files"), &generated(files).root);
    }
    pull::opening();
    workflow::scheduling();
    stats::answering();
    println!(
        "\nA finding is drawn {:.1} ms after its last byte is sent.",
        median((0..9).map(|_| finding::latency()))
    );
    for files in [10, 1000] {
        let latency = median(finding::from_outside(&generated(files)).into_iter());
        println!("One reported over MCP is drawn after {latency:.1} ms, in {files} files.");
    }
}

#[cfg(not(unix))]
fn main() {
    println!("The benchmark needs a Unix pseudo-terminal.");
}

#[cfg(unix)]
fn measure(name: &str, repository: &std::path::Path) {
    screen::compare(name, repository);
    review::report(repository);
}

#[cfg(unix)]
fn generated(files: usize) -> support::TestRepo {
    let repo = support::TestRepo::new();
    for is_new in [false, true] {
        for file in 0..files {
            let function = |n: usize| {
                let limit =
                    if is_new && n.is_multiple_of(3) { "settings.limit()" } else { "LIMIT" };
                format!(
                    "/// Step {n}.\npub fn step_{file}_{n}(total: u64) -> u64 {{\n    let bounded_total = total.min({limit});\n    bounded_total + {n}\n}}\n\n"
                )
            };
            repo.write(
                &format!("src/part{}/file{file}.rs", file / 50),
                (0..30).map(function).collect::<String>(),
            );
        }
        if !is_new {
            repo.git(&["config", "gc.auto", "0"]);
            repo.commit("Start");
            repo.git(&["gc", "-q"]);
        }
    }
    repo
}

#[cfg(unix)]
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
