//! Whatever has happened to a repository, we list the change that git lists.

use std::{fs, path::PathBuf};

use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::{
    git::{open_patch, unified},
    model::{Diff, Scope, Status},
};

use super::{numbered, open, sh, summary};
use crate::support::{TestRepo, seeded};

/// Names that sort differently as files and as folders, and that take each other's place.
const PATHS: [&str; 8] = ["a", "a/b", "a/b/c", "a.x", "a-x/b", "a0", "d/e f", "d/é"];

/// One line of shell.
fn step() -> impl Strategy<Value = String> {
    (0..12, select(&PATHS[..]), select(&PATHS[..]), 1..30).prop_map(|(kind, path, other, lines)| {
        let clear = format!("room '{path}'");
        match kind {
            0..=2 => format!("{clear}; seq -f '{path} %g' {lines} >'{path}'"),
            3 => format!("rm -rf '{path}'"),
            4 => format!("test -L '{path}' || chmod +x '{path}'"),
            5 => format!("{clear}; ln -s nowhere{lines} '{path}'"),
            6 => format!("test -f '{other}' && mv '{other}' ../moving && {{ {clear}; mv ../moving '{path}'; }}"),
            7 | 8 => format!("git add -A -- '{path}'"),
            9 => "git add -A".to_owned(),
            10 => "git commit -qm Step".to_owned(),
            _ => format!("touch -c -t 200101010000 '{path}'"),
        }
    })
}

/// Makes room for a file, removing whatever is in its way.
const ROOM: &str = r#"room() { p=$1; while [ "$p" != . ]; do test -d "$p" || rm -f "$p"; p=$(dirname "$p"); done; rm -rf "$1"; mkdir -p "$(dirname "$1")"; }"#;

/// What git lists, in the form of [`summary`].
fn gits_summary(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    let fields = |format| {
        let output = repo.git(&[&["diff", "--no-ext-diff", "-z", format], args].concat());
        output.split_terminator('\0').map(str::to_owned).collect::<Vec<_>>().into_iter()
    };
    let (mut names, mut counts, mut lines) =
        (fields("--name-status"), fields("--numstat"), Vec::new());
    while let (Some(status), Some(count)) = (names.next(), counts.next()) {
        let mut path = names.next().unwrap();
        if status.starts_with('R') {
            path = format!("{path} => {}", names.next().unwrap());
            counts.nth(1);
        }
        let count: Vec<&str> = count.split('\t').collect();
        lines.push(format!("{} {path} +{} -{}", &status[..1], count[0], count[1]));
    }
    sorted(lines)
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

fn patch_of(diff: &Diff) -> Vec<u8> {
    diff.files.iter().flat_map(|file| unified(file, &diff.load(file))).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_history_gives_gits_change(steps in vec(step(), 4..24)) {
        let repo = TestRepo::with(&["a/b", "a.x", "d/e f"].map(|path| (path, "")));
        ["a/b", "a.x", "d/e f"].iter().for_each(|path| repo.write(path, numbered(path, 15)));
        repo.commit("Fill");
        sh(&repo, &format!("git tag start; set +e; {ROOM}; {}; true", steps.join("; ")));
        let ours = |scope| sorted(summary(&open(&repo, scope)));
        let range = Scope::Between { old: "start".into(), new: "HEAD".into() };
        let (staged, unstaged, committed) = (ours(Scope::Staged), ours(Scope::Unstaged), ours(range));
        let whole = open(&repo, Scope::Since("start".into()));
        let (patch, listed) = (patch_of(&whole), summary(&whole));
        prop_assert_eq!(staged, gits_summary(&repo, &["--cached"]));
        prop_assert_eq!(committed, gits_summary(&repo, &["start", "HEAD"]));
        let (untracked, tracked): (Vec<_>, Vec<_>) = unstaged.into_iter().partition(|line| line.starts_with('?'));
        prop_assert_eq!(tracked, gits_summary(&repo, &[]));
        prop_assert_eq!(untracked.len(), repo.git(&["ls-files", "--others"]).lines().count());

        // Our patch takes the start to the working tree, and reads back as the same change.
        fs::write(repo.outside().join("patch"), &patch).unwrap();
        sh(&repo, "git add -A; tree=$(git write-tree); git read-tree start; git apply --cached --allow-empty ../patch; test $tree = $(git write-tree)");
        let reread = open_patch(&Scope::PatchText(patch.into()).into(), &repo.env()).unwrap();
        if whole.files.iter().all(|file| file.status != Status::TypeChanged) {
            prop_assert_eq!(summary(&reread), listed.iter().map(|line| line.replace('?', "A")).collect::<Vec<_>>());
        }
    }
}

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn the_awkward_repositories_show_gits_change() {
    let script =
        PathBuf::from(std::env::var("REVDECK_SHARED").unwrap()).join("cases/awkward_repos.sh");
    let mut repo = TestRepo::new();
    let cases = repo.outside().join("cases");
    assert!(repo.command("bash").arg(script).arg(&cases).status().unwrap().success());
    let folders = fs::read_dir(&cases).unwrap().map(|case| case.unwrap().path());
    let folders: Vec<_> = folders.filter(|case| case.join(".git").exists()).collect();
    assert!(folders.len() > 30);
    for case in folders {
        repo.root = case;
        let diff = open(&repo, Scope::Uncommitted);
        let line = |file| {
            let counts = diff
                .load(file)
                .text()
                .map(|text| format!("+{} -{}", text.additions(), text.deletions()));
            format!("{} {}", file.path, counts.unwrap_or("+- --".into()))
        };
        let ours = sorted(diff.files.iter().map(line).collect());
        let dirty_submodule = repo.git(&["status", "--short"]).contains(" m ");
        repo.git(&["add", "-A"]);
        let theirs = gits_summary(&repo, &["--cached"]).into_iter();
        let theirs = theirs.map(|line| line[2..].rsplit(" => ").next().unwrap().to_owned());
        let theirs = sorted(theirs.chain(dirty_submodule.then(|| "sub +- --".into())).collect());
        assert_eq!(ours, theirs, "{}", repo.root.display());
    }
}
