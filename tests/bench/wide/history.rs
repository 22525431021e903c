//! What days of reviewing leave behind.

use jiff::{SignedDuration, Timestamp};
use revdeck::{
    model::{
        Anchor, FileEdit, Lines, MarkKey, Origin, Patch, Receipt, RepoPath, RunRecord, Severity,
        Side, State, Thread,
    },
    store::{Fingerprint, Loose, ProjectKey, ReviewKey, Store},
};

use crate::{generated, support::TestRepo};

const REVIEWS_A_DAY: usize = 10;
const FINDINGS_A_REVIEW: usize = 20;
/// Earlier reviews were of this many files, which include those that are changed now.
const FILES: usize = 500;

/// Each review was of uncommitted work, on a branch of its own that is still there.
pub fn fill(repo: &TestRepo, days: usize) {
    let project = ProjectKey::Repository { common_dir: repo.root.join(".git"), remote: None };
    let store = Store::open(&repo.env().data_dir().unwrap(), &project).unwrap();
    let mut branches = String::new();
    for n in 0..days * REVIEWS_A_DAY {
        let age = SignedDuration::from_hours((days - n / REVIEWS_A_DAY) as i64 * 24);
        review(repo, &store, n, Timestamp::now() - age);
        branches += &format!("create refs/heads/topic-{n} HEAD\n");
    }
    generated::feed_git(repo, &["update-ref", "--stdin"], &branches);
    for week in 0..days / 5 {
        repo.revdeck_ok(&["plan", "init", &format!("week-{week}"), "--branch", "topic-0"]);
        repo.revdeck(&["workflow", "run", "local-review"]);
    }
}

fn review(repo: &TestRepo, store: &Store, n: usize, time: Timestamp) {
    let review = ReviewKey {
        name: ReviewKey::of_branch(&format!("topic-{n}")),
        worktree: repo.root.clone(),
        loose: Some(Loose { base: Some(format!("{n:040x}")) }),
    };
    let (path, numbers) = (RepoPath::new(generated::path(n % FILES)), n * FINDINGS_A_REVIEW..);
    let code = Vec::from_iter(numbers.take(FINDINGS_A_REVIEW).map(|n| generated::remark(n, 5)));
    let text = code.join("\n").as_str().into();
    let findings = Vec::from_iter(code.iter().zip(1..).map(|(words, line)| {
        let anchor = Anchor::lines(path.clone(), Side::New, Lines::single(line), &text).unwrap();
        Thread {
            origin: Origin::Agent { agent: "reviewer".into(), model: "vendor/model".into() },
            state: State::ALL[line as usize % 7],
            severity: Some(Severity::Medium),
            title: words.clone(),
            ..Thread::comment(anchor, &words.repeat(8), time)
        }
    }));
    let ids = store.add_findings(&review, &findings, Timestamp::now()).unwrap();
    let marks = Vec::from_iter(code.iter().map(|line| MarkKey::of(&[line.as_bytes()])));
    store.mark(&review, &marks, true).unwrap();
    for line in &code[..5] {
        store.cache(blake3::hash(line.as_bytes()).as_bytes(), &line.repeat(20)).unwrap();
    }
    let receipt = Receipt { findings: ids.clone(), ..Receipt::default() };
    store.save_receipt(&review, &Fingerprint { paths: 0, contents: Vec::new() }, &receipt).unwrap();
    store.record_run(&RunRecord::ending("", time)).unwrap();
    if n.is_multiple_of(REVIEWS_A_DAY) {
        let [before, after] = [false, true].map(|is_new| Some(generated::text(n, is_new).into()));
        let edits = vec![FileEdit { path, before, after, mode: None }];
        let patch = Patch { title: "a suggestion".into(), edits, fixes: ids[..1].to_vec() };
        store.confirm_patch(&store.record_patch(&repo.root, patch, true).unwrap()).unwrap();
    }
}
