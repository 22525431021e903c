//! Times revdeck from outside. docs/performance.md has the method and the ways to call this.

#[cfg(unix)]
mod cost;
#[cfg(unix)]
mod finding;
#[cfg(unix)]
mod generated;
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
mod wide;
#[cfg(unix)]
mod workflow;

#[cfg(unix)]
fn main() {
    use std::path::Path;

    let parts: [(&str, fn()); 4] = [
        ("forge", pull::opening),
        ("nodes", workflow::scheduling),
        ("tally", stats::answering),
        ("latency", finding::latencies),
    ];
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let (repositories, words): (Vec<_>, Vec<_>) =
        arguments.partition(|argument| argument.contains('/'));
    let is_all = repositories.is_empty() && words.is_empty();
    let (named, for_table): (Vec<_>, Vec<_>) =
        words.iter().map(String::as_str).partition(|word| parts.iter().any(|it| it.0 == *word));
    for repository in &repositories {
        screen::compare(repository, Path::new(repository));
        review::report(Path::new(repository));
    }
    if is_all || !for_table.is_empty() {
        wide::table(&for_table);
    }
    parts.iter().filter(|(name, _)| is_all || named.contains(name)).for_each(|(_, run)| run());
}

#[cfg(not(unix))]
fn main() {
    println!("The benchmark needs a Unix pseudo-terminal.");
}

#[cfg(unix)]
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
