//! `kill -9` at random points of five kinds of work. The tests of each kind pick their points.

use std::{thread, time::Duration};

use revdeck::model::{ForgeKind, Verification};
use serde_json::json;

use super::{
    assert_sound,
    killer::{Killer, Steps},
    listed,
};
use crate::{
    engine::{changed_repo, driver::Driver},
    plan::{
        bench::worker,
        committing::{COMMITS, with_bare_remote},
        resuming::{GO, assert_finished},
    },
    publish::once::{Round, reviewer},
    review::fixture::{confirming, files_of, finding, is_verifier, reporting},
    support::{
        TestRepo,
        forge::TestForge,
        model_server::{Answer, ModelServer},
        pty::Pty,
    },
    tui::deck::Deck,
};

type Kind = (&'static str, fn(&mut Killer));

const KINDS: [Kind; 5] = [
    ("typing", typing),
    ("review", review),
    ("apply", apply),
    ("publish", publish),
    ("plan", plan),
];
const FILES: [&str; 6] = ["a/1.py", "a/2.py", "b/3.py", "b/4.py", "c/5.py", "c/6.py"];
const OLD: &str = "count = start + 2\n";
const NEW: &str = "count = start + 1\n";
/// Work that is taken up again is killed again, up to this many times.
const KILLS_IN_A_ROW: usize = 4;

#[test]
fn a_few_kills_lose_and_double_nothing() {
    kill_each_kind(2);
}

#[test]
#[ignore = "needs two minutes"]
fn two_hundred_kills_lose_and_double_nothing() {
    for (kind, midway) in kill_each_kind(40) {
        println!("{kind}: 40 kills, of which {midway} left the work visibly half done");
        assert!(midway > 0, "{kind}");
    }
}

#[test]
fn the_header_stops_naming_a_killed_run_once_it_is_taken_up_again() {
    let repo = changed_repo();
    let workflow = "nodes: {a: {run: [sh, -c, 'test -e ../mended || kill -9 $PPID']}}";
    repo.write_user_file("workflows/job.yaml", workflow);
    assert_eq!(repo.revdeck(&["workflow", "run", "job"]).status.code(), None);
    repo.write("../mended", "");
    let mut deck = Deck::open(&repo);
    deck.awaits("job interrupted").press("/runs rerun 1<enter>").awaits("succeeded");
    deck.until("the run ends", |deck| !deck.screen().contains("running"));
    deck.press("<esc>").lacks("job interrupted");
}

/// `REVDECK_SEED` picks other points.
fn kill_each_kind(kills: usize) -> [(&'static str, usize); 5] {
    let seed = std::env::var("REVDECK_SEED").unwrap_or_default();
    let start = |(kind, rounds): Kind| {
        let mut killer = Killer::new(&format!("{seed}{kind}"), kills);
        thread::spawn(move || {
            while killer.left > 0 {
                rounds(&mut killer);
            }
            (kind, killer.midway)
        })
    };
    KINDS.map(start).map(|thread| thread.join().unwrap())
}

fn typing(killer: &mut Killer) {
    let texts = ["First of the few words", "Second has more to say", "Third one ends it all"];
    let repo = changed_repo();
    let mut pty = Pty::spawn(&repo.command(env!("CARGO_BIN_EXE_revdeck")), 160, 40);
    pty.awaits("Findings").send("]");
    let (process, mut shown) = (pty.child.process_id().unwrap(), 0);
    // False once the cockpit is dead.
    let mut type_in = |keys: &str, echo: &str| {
        _ = pty.try_send(keys);
        while !pty.parser.screen().contents().contains(echo) {
            if !pty.read(Duration::from_secs(60)) {
                return false;
            }
        }
        true
    };
    let work = || {
        let mut save = |(text, count): (&&str, usize)| {
            let mut ends = (1..=text.len()).filter(|end| !text[..*end].ends_with(' '));
            let mut from = 0;
            type_in("c", "Comment on")
                && ends
                    .all(|end| type_in(&text[std::mem::replace(&mut from, end)..end], &text[..end]))
                && type_in("\x13", &format!("Findings {count}"))
        };
        shown = texts.iter().zip(1..).take_while(|it| save(*it)).count();
    };
    killer.strike("typing", process, Steps::watch(&repo), || 0, work);
    _ = pty.try_send("q");
    let was_killed = killer.count(pty.child.wait().unwrap().signal().is_some());
    assert!(was_killed || shown == texts.len());

    let driver = Driver::open(repo.env());
    let saved = listed(&repo, "body");
    assert!((shown..=shown + 1).contains(&saved.len()), "{shown} were shown of {saved:?}");
    assert_eq!(saved, texts[..saved.len()]);
    let drafts = Vec::from_iter(driver.drafts.iter().map(|draft| draft.text.as_str()));
    let is_next = |draft: &&str| texts.get(saved.len()).is_some_and(|it| it.starts_with(draft));
    assert!(drafts.len() <= 1 && drafts.iter().all(is_next), "{drafts:?} beside {saved:?}");
    killer.midway += drafts.len();
}

fn new_files() -> TestRepo {
    let repo = TestRepo::with(&[("README.md", "Counts\n")]);
    FILES.iter().for_each(|path| repo.write(path, OLD));
    repo
}

fn review(killer: &mut Killer) {
    let model = ModelServer::with(|request| match is_verifier(request) {
        true => confirming(request.entry_count()),
        false => reporting(
            files_of(request)
                .iter()
                .map(|path| finding(path, 1, OLD.trim(), &format!("Skips one in {path}"))),
        )
        .finish(),
    });
    let mut repo = new_files();
    model.connect(&mut repo);
    let was_killed = killer.run("review", &repo, &["review"], || model.requests().len());

    let kept = Driver::open(repo.env()).threads;
    assert!(kept.iter().all(|it| it.thread.verification != Verification::Checking));
    let is_unchecked = kept.iter().any(|it| it.thread.verification == Verification::Unverified);
    killer.midway +=
        usize::from(was_killed && (is_unchecked || !kept.len().is_multiple_of(FILES.len())));
    repo.revdeck_ok(&["review"]);
    assert_eq!(listed(&repo, "path"), FILES);
    let ids = listed(&repo, "id");
    assert!(kept.iter().all(|it| ids.contains(&it.thread.id.to_string())));
    assert_sound(&repo);
}

/// A suggestion and then a fix of many files, and the undoing of both.
fn apply(killer: &mut Killer) {
    let model = ModelServer::with(|request| {
        let edit = |path| json!({ "path": path, "old_string": "+ 2", "new_string": "+ 1" });
        let verdict = json!({ "number": 1, "verdict": "fixed", "reason": "It counts them." });
        match request.tools() {
            tools if tools.contains(&"fix_verdict") => {
                Answer::new().call("fix_verdict", verdict).finish()
            }
            tools if tools.contains(&"report_finding") => Answer::new().finish(),
            _ if request.tool_results().is_empty() => FILES[1..]
                .iter()
                .fold(Answer::new(), |answer, path| answer.call("edit", edit(path))),
            _ => Answer::new().text("Done."),
        }
    });
    let mut repo = new_files();
    model.connect(&mut repo);
    let add = |place, body: &str| repo.revdeck_ok(&["comments", "add", place, body]);
    let suggestion = add("a/1.py:1", &format!("```suggestion\n{NEW}```"));
    add("a/2.py:1", "Count from the start everywhere.");
    let status = || repo.git(&["status", "--porcelain", "--untracked-files=all"]);
    let untouched = status();
    let written = || {
        let texts = FILES.map(|path| repo.read(path));
        assert!(texts.iter().all(|text| text == OLD || text == NEW), "{texts:?}");
        texts.iter().filter(|text| *text == NEW).count()
    };
    let fixed = || listed(&repo, "state").iter().filter(|state| *state == "fixed").count();

    // Each has the counts of new files and of fixed threads, before and after it.
    for (kind, args, before, after) in [
        ("suggestion", &["comments", "apply", suggestion.trim()][..], (0, 0), (1, 1)),
        ("fix", &["fix"], (1, 1), (6, 2)),
        ("undo of a fix", &["undo"], (6, 2), (1, 1)),
        ("undo of a suggestion", &["undo"], (1, 1), (0, 0)),
    ] {
        let was_killed = killer.run(kind, &repo, args, || model.requests().len());
        let (as_killed, had_leftovers) = (written(), status() != untouched);
        let threads = fixed();
        let settled = (written(), threads);
        let is_unjudged = kind == "fix" && settled == (after.0, before.1);
        assert!(
            settled == after || was_killed && (settled == before || is_unjudged),
            "{kind}: {settled:?}"
        );
        assert_eq!(status(), untouched, "{kind}");
        killer.midway += usize::from(had_leftovers || as_killed != settled.0 || is_unjudged);
        if settled != after {
            repo.revdeck_ok(args);
            assert_eq!((written(), fixed()), after, "{kind}");
        }
    }
    assert!(crate::cli::error(&repo, &["undo"]).contains("no edit"));
    assert_sound(&repo);
}

fn publish(killer: &mut Killer) {
    for kind in [ForgeKind::GitHub, ForgeKind::GitLab] {
        let forge = TestForge::new(kind);
        let repo = reviewer(&forge);
        for branch in ["one", "two"] {
            let round = Round::new(&forge, &repo, branch);
            for _ in 0..KILLS_IN_A_ROW {
                if !killer.run(kind.name(), &repo, &round.args(), || forge.requests().len()) {
                    break;
                }
                let has_drafts = round.threads().iter().any(|it| it["state"] == "accepted");
                killer.midway += usize::from(!forge.writes().is_empty() && has_drafts);
            }
            round.finish();
            if killer.left == 0 {
                break;
            }
        }
        assert_sound(&repo);
    }
}

fn plan(killer: &mut Killer) {
    let bench = with_bare_remote(worker);
    let (go, requests) = ([&["plan"], GO].concat(), || bench.model.requests().len());
    let is_over = || bench.info()["status"] == "completed";
    for _ in 0..KILLS_IN_A_ROW {
        if !killer.run("plan", &bench.repo, &go, requests) || is_over() {
            break;
        }
        let commits = bench.commits();
        assert_eq!(commits, COMMITS[..commits.len()]);
        killer.midway += usize::from(requests() > 0);
    }
    killer.outlast();
    if !is_over() {
        bench.plan(GO);
    }
    assert_finished(&bench);
    assert_sound(&bench.repo);
}
