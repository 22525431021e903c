//! Fills in the files of `assets/ci`.

use super::source::Source;
use crate::config::{BUILT_IN, assets};

/// The workflow for GitHub Actions.
pub fn github(source: &Source, shards: u16) -> String {
    let mut keys = Vec::new();
    for name in BUILT_IN.iter().flat_map(|provider| provider.key_variables) {
        let line = format!("{name}: ${{{{ secrets.{name} }}}}");
        if !keys.contains(&line) {
            keys.push(line);
        }
    }
    let (review, post) = match shards {
        ..=1 => (part("github/review.yml"), ""),
        _ => (part("github/shards.yml"), part("github/post.yml")),
    };
    let numbers = Vec::from_iter((1..=shards).map(|number| number.to_string())).join(", ");
    let blanks = [
        ("@REVIEW@", review),
        ("@INSTALL@", part("github/install.yml")),
        ("@MODEL@", part("github/model.yml")),
        ("@KEYS@", &keys.join("\n")),
        ("@NUMBERS@", &numbers),
    ];
    fill(&[part("github/workflow.yml"), post].concat(), &blanks, source)
}

/// The jobs for GitLab CI.
pub fn gitlab(source: &Source, shards: u16, stage: &str) -> String {
    let review = part(if shards > 1 { "gitlab/shards.yml" } else { "gitlab/review.yml" });
    let (count, stage) = (shards.to_string(), serde_json::Value::from(stage).to_string());
    let blanks = [("@REVIEW@", review), ("@COUNT@", &count), ("\"@STAGE@\"", &stage)];
    fill(part("gitlab/template.yml"), &blanks, source)
}

/// A `.gitlab-ci.yml` that has only those jobs.
pub fn gitlab_pipeline() -> &'static str {
    part("gitlab/pipeline.yml")
}

pub fn dockerfile(source: &Source) -> String {
    fill(part("Dockerfile"), &[], source)
}

fn part(name: &str) -> &'static str {
    assets::get(&format!("assets/ci/{name}")).unwrap_or_default()
}

/// A value may hold the blanks that follow its own. Its lines are indented as the blank is.
fn fill(template: &str, blanks: &[(&str, &str)], source: &Source) -> String {
    let rust = env!("CARGO_PKG_RUST_VERSION");
    let last = [("@RUST@", rust), ("@COMMIT@", &*source.commit), ("@SOURCE@", &*source.url)];
    blanks.iter().chain(&last).fold(template.to_owned(), |text, (blank, value)| {
        let filled = text.lines().map(|line| {
            let margin = &line[..line.len() - line.trim_start().len()];
            let value = Vec::from_iter(value.lines()).join(&format!("\n{margin}"));
            line.replace(blank, &value) + "\n"
        });
        filled.collect()
    })
}
