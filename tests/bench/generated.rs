//! Repositories and findings of any size.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use crate::support::TestRepo;

const FUNCTIONS: usize = 30;
const LINES: usize = FUNCTIONS * 6;

pub fn path(file: usize) -> String {
    format!("src/part{}/file{file}.rs", file / 50)
}

/// The new version changes a line in every third function, starting with line 3.
pub fn text(file: usize, is_new: bool) -> String {
    (0..FUNCTIONS).map(|n| function(file, n, is_new && n.is_multiple_of(3))).collect()
}

/// Commits `files` files and changes the first few. If that is only one, all are one function long.
pub fn change(repo: &TestRepo, files: usize, changed: usize) {
    let text =
        |file, is_new| if changed == 1 { function(file, 0, is_new) } else { text(file, is_new) };
    let mut script =
        "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\n".to_owned();
    script += "data 5\nStart\n";
    for file in 0..files {
        let text = text(file, false);
        script += &format!("M 100644 inline {}\ndata {}\n{text}\n", path(file), text.len());
    }
    feed_git(repo, &["fast-import", "--quiet"], &script);
    repo.git(&["reset", "-q", "--hard"]);
    (0..changed).for_each(|file| repo.write(&path(file), text(file, true)));
}

pub fn feed_git(repo: &TestRepo, args: &[&str], input: &str) {
    let file = repo.outside().join("input");
    fs::write(&file, input).unwrap();
    let input = Stdio::from(fs::File::open(file).unwrap());
    assert!(repo.command("git").args(args).stdin(input).status().unwrap().success());
}

/// The file and the line of the `n`th thread, of those that are spread over `files` files.
pub fn place(n: usize, files: usize) -> (usize, u32) {
    // Five lines of each changed function, which its hunk shows.
    let nth = n / files;
    (n % files, ((nth * 18 + 2 + nth / 10 % 5) % LINES) as u32)
}

/// Words that no other `n` has, so that findings are not taken for one another.
pub fn remark(n: usize, words: usize) -> String {
    let word = |at: usize| {
        let hash = blake3::hash(format!("{n} {at}").as_bytes());
        String::from_iter(hash.as_bytes()[..7].iter().map(|byte| char::from(b'a' + byte % 26)))
    };
    Vec::from_iter((0..words).map(word)).join(" ")
}

/// A report that `comments import` reads.
pub fn report(findings: usize, files: usize) -> Value {
    let issue = |n| {
        let (file, line) = place(n, files);
        json!({
            "file": path(file), "line": line, "severity": (["low", "medium", "high"][n % 3]),
            "title": remark(n, 5), "problem": remark(n, 30), "solution": remark(n, 12),
        })
    };
    json!({ "issues": Vec::from_iter((0..findings).map(issue)) })
}

fn function(file: usize, n: usize, is_changed: bool) -> String {
    let limit = if is_changed { "settings.limit()" } else { "LIMIT" };
    format!(
        "/// Step {n}.\npub fn step_{file}_{n}(total: u64) -> u64 {{\n    let bounded_total = total.min({limit});\n    bounded_total + {n}\n}}\n\n"
    )
}
