//! Reading repositories and patches, staging and watching, checked against git itself.

mod against_git;
mod content;
mod layouts;
mod patches;
mod paths;
mod renames;
mod snapshots;
mod staging;
mod targets;
mod watching;

use revdeck::{
    git::Repo,
    model::{Diff, FileChange, FileDiff, Scope},
};

use crate::support::TestRepo;

const OLD: &str = "red\ngreen\nblue\n";
const NEW: &str = "red\nyellow\nblue\n";

fn discover(repo: &TestRepo) -> Repo {
    Repo::discover(&repo.env()).unwrap()
}

fn open(repo: &TestRepo, scope: Scope) -> Diff {
    discover(repo).open(&scope.into()).unwrap()
}

fn uncommitted(repo: &TestRepo) -> Vec<String> {
    summary(&open(repo, Scope::Uncommitted))
}

/// A line for each file: `M a.txt +1 -1`, or its placeholder in place of the counts.
fn summary(diff: &Diff) -> Vec<String> {
    let line = |file: &FileChange| {
        let size = match diff.load(file) {
            FileDiff::Text(text) => format!("+{} -{}", text.additions(), text.deletions()),
            other => other.placeholder().unwrap(),
        };
        let from = file.old_path.as_ref().map(|from| format!("{from} => ")).unwrap_or_default();
        format!("{} {from}{} {size}", file.status.letter(), file.path)
    };
    diff.files.iter().map(line).collect()
}

/// Distinct lines: `name 1`, `name 2` and so on.
fn numbered(name: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{name} {number}\n")).collect()
}

/// Runs a shell script in the repository, which must succeed.
fn sh(repo: &TestRepo, script: &str) {
    let output = repo.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Two branches that changed `a.txt` differently, halfway through their merge.
fn conflicted() -> TestRepo {
    let repo = TestRepo::with(&[("a.txt", OLD)]);
    sh(
        &repo,
        "git checkout -qb side; sed -i.bak s/green/lime/ a.txt; git commit -qam Lime; git checkout -q main",
    );
    sh(
        &repo,
        "sed -i.bak s/green/olive/ a.txt; rm a.txt.bak; git commit -qam Olive; ! git merge -q side",
    );
    repo
}
