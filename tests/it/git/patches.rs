//! Patch files and standard input.

use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::{
    config::Env,
    git::{GitError, open_patch, unified},
    model::{Diff, Scope, Target, Whitespace},
};

use super::{NEW, OLD, conflicted, numbered, open, sh, summary};
use crate::support::{TestRepo, seeded};

const SIMPLE: &str =
    "--- a/x.sql\n+++ b/x.sql\n@@ -40,3 +40,3 @@ heading\n keep\n--- gone\n+++ come\n\n";

fn parse(patch: impl AsRef<[u8]>) -> Result<Diff, GitError> {
    open_patch(&Scope::PatchText(patch.as_ref().into()).into(), &Env::new("/".into(), []))
}

fn listed(patch: impl AsRef<[u8]>) -> Vec<String> {
    summary(&parse(patch).unwrap())
}

#[test]
fn hunks_are_read_by_their_counts_at_their_line_numbers() {
    let saved_as = [
        format!(
            "diff --git a/x.sql b/x.sql \nindex 1..2 100644 \n{}",
            SIMPLE.replace("sql", "sql ")
        ),
        SIMPLE.into(),
        format!("\u{feff}{}", SIMPLE.replace('\n', "\r\n")),
        format!("Hello,\n\n{SIMPLE}-- \nMe\n"),
    ];
    for patch in saved_as {
        let diff = parse(&patch).unwrap();
        assert_eq!(summary(&diff), ["M x.sql +1 -1"]);
        let loaded = diff.load(&diff.files[0]);
        assert_eq!(
            loaded.text().unwrap().unified(3),
            b"@@ -40,3 +40,3 @@\n keep\n--- gone\n+++ come\n \n"
        );
    }
}

#[test]
fn gits_patches_read_as_their_change_under_any_prefix() {
    let moved = numbered("moved", 9);
    let files = [
        ("b/x b/y", OLD),
        ("ü\t\"", OLD),
        ("from here", &moved),
        ("gone", NEW),
        ("tool", "t\n"),
        ("dos", "a\r\n"),
    ];
    let repo = TestRepo::with(&files);
    sh(
        &repo,
        "git mv 'from here' 'to there'; rm gone; chmod +x tool; : >'blank one'; ln -s x link; printf 'b\\r\\nc' >dos",
    );
    ["b/x b/y", "ü\t\""].iter().for_each(|path| repo.write(path, NEW));
    repo.git(&["add", "-A"]);
    let staged = open(&repo, Scope::Staged);
    let patches = |diff: &Diff| {
        diff.files.iter().map(|file| unified(file, &diff.load(file))).collect::<Vec<_>>()
    };
    for setting in
        ["diff.context=3", "diff.noprefix=true", "diff.mnemonicPrefix=true", "core.quotePath=false"]
    {
        let diff = parse(repo.git(&["-c", setting, "diff", "--cached"])).unwrap();
        assert_eq!(summary(&diff), summary(&staged), "{setting}");
        assert_eq!(patches(&diff), patches(&staged), "{setting}");
    }
    repo.write("logo and more", "\0");
    repo.git(&["add", "-A"]);
    for option in ["--binary", "--patch"] {
        assert_eq!(
            listed(repo.git(&["diff", "--cached", option, "--", "logo*"])),
            ["A logo and more binary file"]
        );
    }
}

#[test]
fn a_mailbox_reads_as_its_net_change() {
    let repo = TestRepo::with(&[("a", &numbered("line", 40))]);
    sh(
        &repo,
        "git tag start; sed -i.bak 's/line 5$/five/; s/line 30/thirty/' a; mv a.bak brief; git add -A",
    );
    repo.commit(&format!("Quote a diff\n\n{}", SIMPLE.replace("x.sql", "quoted")));
    sh(
        &repo,
        "git mv a b; git commit -qm Move; sed -i.bak 's/five/5/; s/thirty/line 30/; /line 20/d' b; rm b.bak brief",
    );
    repo.commit("Edit again");
    let mailbox = repo.git(&["format-patch", "--stdout", "start"]);
    assert_eq!(listed(&mailbox), ["R a => b +1 -2"]);
    assert_eq!(listed(mailbox.replace('\n', "\r\n")), ["R a => b +1 -2"]);
}

#[test]
fn plain_diffs_lose_only_the_folder_that_tells_the_sides_apart() {
    let dated = "diff -ruN v1/src/new.c v2/src/new.c\n--- v1/src/new.c\t1970-01-01 01:00:00.000000000 +0100\n+++ v2/src/new.c\t2024-05-01 10:00:00.5 +0100\n@@ -0,0 +1 @@\n+x\nBinary files v1/a.png and v2/a.png differ\n";
    assert_eq!(listed(dated), ["M a.png binary file", "A src/new.c +1 -0"]);
    assert_eq!(listed("--- src/a.c.orig\n+++ src/a.c\n@@ -1 +1 @@\n-x\n+y"), ["M src/a.c +1 -1"]);
    assert_eq!(listed("--- a/src/a.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"), ["D src/a.c +0 -1"]);
}

#[test]
fn a_combined_diff_is_read_against_our_side() {
    assert_eq!(listed(conflicted().git(&["diff"])), ["U a.txt +4 -0"]);
}

#[test]
fn a_patch_file_can_be_narrowed_and_read_without_whitespace() {
    let repo = TestRepo::new();
    repo.write(
        "fix.patch",
        format!("{SIMPLE}--- a/y.c\n+++ b/y.c\n@@ -7,2 +7,2 @@\n-a\n-b\n+  a\n+c\n"),
    );
    let target =
        Target { paths: vec!["*.c".into()], ..Scope::PatchFile("fix.patch".into()).into() };
    let diff = open_patch(&target, &repo.env()).unwrap();
    assert_eq!(summary(&diff), ["M y.c +2 -2"]);
    let loaded = diff.contents.load(&diff.files[0], Whitespace::Ignore);
    assert_eq!(loaded.text().unwrap().unified(0), b"@@ -8 +8 @@\n-b\n+c\n");
}

#[test]
fn a_damaged_patch_is_refused_with_its_cause() {
    for (patch, words) in [
        (SIMPLE.replace("+++ come\n\n", ""), "line 3: this hunk is shorter"),
        (format!("{SIMPLE}+unseen\n"), "line 8: the hunk above is longer"),
        (SIMPLE.replace("-40,3", "-x"), "line 3: a hunk header must"),
        ("@@ -1 +1 @@\n-a\n+b\n".into(), "line 1: this hunk follows no file"),
        (SIMPLE.replace("--- a", "\x1b[1m--- a").replace("@@ -", "\x1b[36m@@ -"), "--no-color"),
        (SIMPLE.replace('\n', "\r"), "CR alone"),
        ("Dear reader\n".into(), "no unified diff"),
        ("fn main() {}\n".into(), "put a path after `--`"),
    ] {
        let error = parse(&patch).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(listed("\n").is_empty());
}

#[test]
fn absurd_line_numbers_cost_nothing() {
    for start in ["4000000000", "18446744073709551615"] {
        assert_eq!(
            listed(SIMPLE.replace("40", start)),
            ["M x.sql cannot be read: its line numbers are too high"]
        );
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_jumble_is_refused_or_gives_a_consistent_diff(
        pieces in vec(select(vec![
            "diff --git a/x b/x\nindex 1..2 100644\n", "diff --git \"a/\\303\" \"b/\\\n", "diff --cc x\n", "--- a/x\n+++ b/x\n", "--- a/x\n+++ b/x\n@@ -2 +2 @@\n-a\n+b\n",
            "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+a\n", "--- a/x\n+++ b/x\n@@ -1,2 +1 @@\n a\n-b\n", "@@ -9,0 +9,2 @@\n+\n+b\n", "@@ -0,0 +0,0 @@\n", "@@@ -1 -1 +1 @@@\n",
            "rename from x\nrename to y\n", "deleted file mode 160000\n", "\\ No newline\n", " a\n", "-a\n", "+", "\n", "\r\n", "---\n", "commit 1\n", "é",
        ]), 0..9),
    ) {
        let Ok(diff) = parse(pieces.concat()) else { return Ok(()) };
        prop_assert!(diff.files.is_sorted_by(|a, b| a.path < b.path));
        for (file, whitespace) in diff.files.iter().flat_map(|file| [(file, Whitespace::Exact), (file, Whitespace::Ignore)]) {
            let loaded = diff.contents.load(file, whitespace);
            unified(file, &loaded);
            let Some(text) = loaded.text() else { continue };
            prop_assert_eq!(text.old.line_count() as usize + text.additions(), text.new.line_count() as usize + text.deletions());
            prop_assert!(text.changes.iter().all(|change| change.new.clone().all(|line| text.new.is_known(line))));
        }
    }
}
