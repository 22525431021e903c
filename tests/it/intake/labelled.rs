//! Duplicate detection and dismissal memory on Martian's model-labelled review comments.
//!
//! The comments have no paths or lines, so all are put on one line: place gives no help. The
//! weights were tuned on the first, third, fifth… pull request; the rest are held out.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use revdeck::{
    model::{Finding, State, Thread},
    review::intake::Admission,
};
use serde::{Deserialize, de::DeserializeOwned};

use super::{File, agent, finding, intake, new};

const FILE: File = ("file", "", "x\n");

#[derive(Deserialize)]
struct Comment {
    id: String,
    pr: String,
    text: String,
}

#[derive(Deserialize)]
struct Pair {
    pr: String,
    a: String,
    b: String,
    same: bool,
}

struct Half {
    findings: BTreeMap<String, (String, Finding)>,
    pairs: Vec<Pair>,
}

fn rows<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let shared = std::env::var("REVDECK_SHARED").expect("REVDECK_SHARED names the shared folder");
    let text = fs::read_to_string(Path::new(&shared).join("data/duplicates").join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// 0 for the tuning half, 1 for the held-out half.
fn half(which: usize) -> Half {
    let comments: Vec<Comment> = rows("comments.jsonl");
    let all: BTreeSet<String> = comments.iter().map(|comment| comment.pr.clone()).collect();
    let prs: BTreeSet<String> = all.into_iter().skip(which).step_by(2).collect();
    let findings =
        comments.into_iter().filter(|c| prs.contains(&c.pr)).map(|Comment { id, pr, text }| {
            let said = Finding {
                origin: agent(&id),
                title: String::new(),
                problem: text,
                ..finding(FILE.0, 1, "x")
            };
            (id, (pr, said))
        });
    let pairs = rows::<Pair>("pairs.jsonl").into_iter().filter(|pair| prs.contains(&pair.pr));
    Half { findings: findings.collect(), pairs: pairs.collect() }
}

impl Half {
    /// How many pairs of the same fault, and of different ones, are merged once `a` has `state`.
    fn merged(&self, state: State) -> (f64, f64) {
        let merged = self.pairs.iter().filter(|pair| {
            let thread = Thread {
                state,
                ..new(intake(&[FILE], &[]).admit(self.findings[&pair.a].1.clone()))
            };
            !matches!(
                intake(&[FILE], &[thread]).admit(self.findings[&pair.b].1.clone()),
                Admission::New(_)
            )
        });
        let (same, different): (Vec<_>, Vec<_>) = merged.partition(|pair| pair.same);
        (same.len() as f64, different.len() as f64)
    }

    fn labelled(&self, same: bool) -> f64 {
        self.pairs.iter().filter(|pair| pair.same == same).count() as f64
    }

    fn is_same(&self, a: &str, b: &str) -> bool {
        self.pairs.iter().any(|pair| pair.same && [(a, b), (b, a)].contains(&(&pair.a, &pair.b)))
    }
}

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn pairs_are_merged_with_95_percent_precision_and_75_percent_recall() {
    for (name, half) in [("tuning", half(0)), ("held out", half(1))] {
        let (right, wrong) = half.merged(State::Proposed);
        let (precision, recall) = (right / (right + wrong), right / half.labelled(true));
        println!(
            "{name}: {} pairs, precision {precision:.3}, recall {recall:.3}",
            half.pairs.len()
        );
        assert!(precision >= 0.95 && recall >= 0.75);
    }
}

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn a_dismissal_silences_its_rewordings_and_few_other_faults() {
    let half = half(1);
    let ((silenced, lost), rewordings, others) =
        (half.merged(State::Dismissed), half.labelled(true), half.labelled(false));
    println!(
        "dismissals: {silenced} of {rewordings} rewordings silenced, {lost} of {others} other faults lost"
    );
    assert!(silenced / rewordings >= 0.75 && lost / others <= 0.03);
}

#[test]
#[ignore = "needs REVDECK_SHARED"]
fn whole_reviews_lose_their_duplicates_and_keep_their_faults() {
    let half = half(1);
    let (mut runs, mut shown) = (BTreeMap::new(), BTreeMap::new());
    let (mut right, mut wrong) = (0, 0);
    for (id, (pr, finding)) in &half.findings {
        match runs.entry(pr).or_insert_with(|| intake(&[FILE], &[])).admit(finding.clone()) {
            Admission::New(thread) => drop(shown.insert(thread.id, id)),
            Admission::Merged { into, .. } if half.is_same(id, shown[&into]) => right += 1,
            _ => wrong += 1,
        }
    }
    let ids = || half.findings.keys();
    let faults =
        ids().filter(|id| !ids().any(|other| other < *id && half.is_same(id, other))).count();
    let kept = shown
        .values()
        .filter(|id| !shown.values().any(|other| other < *id && half.is_same(id, other)))
        .count();
    println!(
        "whole reviews: {} comments on {faults} faults became {} findings on {kept} faults; {right} merges right, {wrong} wrong",
        half.findings.len(),
        shown.len()
    );
    assert!(kept * 100 >= faults * 95 && right * 4 >= (half.findings.len() - faults) * 3);
}
