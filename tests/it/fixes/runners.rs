//! The gates that are found do run, with the real task runners.

use revdeck::workflow::gates::{self, Status};

use super::bench::{Bench, wait};
use crate::support::TestRepo;

/// Each gate's command and whether it passed, and the log.
fn approved_and_run(repo: TestRepo) -> (String, String) {
    repo.revdeck_ok(&["trust"]);
    let bench = Bench::new(repo, []);
    let outcomes = wait(gates::run(&bench.context())).unwrap();
    let lines = outcomes.iter().map(|it| format!("{}={}", it.command, it.status == Status::Pass));
    (Vec::from_iter(lines).join(", "), bench.notes().log.clone())
}

#[test]
#[ignore = "needs just"]
fn just_runs_the_recipes_that_were_found() {
    let recipes = "alias tests := unit\n\n# Only looks\nfmt-check:\n  @true\n\n\
                   [no-cd]\nlint *flags='-q': fmt-check\n  @true\n\nunit:\n  @echo boom; exit 3\n";
    let (ran, log) = approved_and_run(TestRepo::with(&[("justfile", recipes)]));
    assert_eq!(ran, "just fmt-check=true, just lint=true, just tests=false", "{log}");
    assert!(log.contains("boom"), "{log}");
}

#[test]
#[ignore = "needs mise"]
fn mise_runs_the_tasks_that_were_found() {
    use std::os::unix::fs::PermissionsExt;

    let tasks = "[env]\nWORD = 'boom'\n[tasks.\"format:check\"]\nrun = 'true'\n\
                 [tasks.unit]\nalias = 'test'\nrun = 'echo \"went $WORD\"; exit 3'\n";
    let mut repo = TestRepo::with(&[("mise.toml", tasks), ("mise-tasks/lint.sh", "#!/bin/sh\n")]);
    let script = repo.root.join("mise-tasks/lint.sh");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    repo.set_var("MISE_OFFLINE", "1");
    repo.set_var("MISE_DISABLE_UPDATE_WARNING", "1");
    let (ran, log) = approved_and_run(repo);
    assert_eq!(ran, "mise run format:check=true, mise run lint=true, mise run test=false", "{log}");
    assert!(log.contains("went boom"), "{log}");
}

#[test]
#[ignore = "needs npm"]
fn npm_runs_the_scripts_that_were_found() {
    let manifest = r#"{"scripts": {"format": "exit 9", "format:check": "true",
        "test": "echo went $CI; exit 3"}}"#;
    let mut repo = TestRepo::with(&[("package.json", manifest)]);
    repo.set_var("npm_config_update_notifier", "false");
    let (ran, log) = approved_and_run(repo);
    assert_eq!(ran, "npm run format:check=true, npm run test=false", "{log}");
    assert!(log.contains("went true"), "{log}");
}

#[test]
#[ignore = "needs rustfmt and clippy"]
fn cargo_formats_lints_and_tests() {
    let manifest = "[package]\nname = \"small\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let code = "#[test]\nfn sums() {\n    panic!(\"boom\");\n}\n";
    let mut repo = TestRepo::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    // Past rustup, which has no toolchain in the test's home.
    let tools = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    repo.set_var("PATH", &format!("{tools}:{}", std::env::var("PATH").unwrap()));
    repo.set_var("CARGO_NET_OFFLINE", "true");
    let (ran, log) = approved_and_run(repo);
    let expected = "cargo fmt --all --check=true, cargo clippy --workspace --all-targets=true, \
                    cargo test --workspace=false";
    assert_eq!(ran, expected, "{log}");
    assert!(log.contains("boom"), "{log}");
}
