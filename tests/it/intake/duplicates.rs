//! Repeats, other wordings, and the memory of what was decided.

use jiff::Timestamp;
use revdeck::{
    model::{Finding, Origin, Severity, State, Thread},
    review::intake::Admission,
};

use super::{File, NEW, OLD, PATH, STORE, TEST, agent, finding, intake, new};

fn first() -> Finding {
    finding(PATH, 3, TEST)
}

fn saying(title: &str, problem: &str, finding: Finding) -> Finding {
    Finding {
        title: title.to_owned(),
        problem: problem.to_owned(),
        origin: agent("review/second"),
        ..finding
    }
}

fn reworded() -> Finding {
    let problem = "The comparison is backwards: it deletes entries that are still fresh and keeps expired ones.";
    saying("Reversed expiry check", problem, first())
}

fn known(state: State) -> Thread {
    Thread { state, ..new(intake(&[STORE], &[]).admit(first())) }
}

/// What becomes of `finding` beside `thread`.
fn outcome(file: File, thread: &Thread, finding: Finding) -> &'static str {
    match intake(&[file], std::slice::from_ref(thread)).admit(finding) {
        Admission::Repeat(id) if id == thread.id => "repeat",
        Admission::Merged { into, .. } if into == thread.id => "merged",
        Admission::New(thread) if thread.state == State::Proposed => "proposed",
        other => panic!("{other:?}"),
    }
}

#[test]
fn another_wording_is_kept_under_the_first_and_not_added_twice() {
    let mut run = intake(&[STORE], &[]);
    let survivor = new(run.admit(first()));
    let Admission::Merged { duplicate, into, raise_to } = run.admit(reworded()) else { panic!() };
    assert_eq!((duplicate.state, duplicate.merged_into), (State::Dropped, Some(survivor.id)));
    assert_eq!((into, raise_to), (survivor.id, None));
    assert_eq!(duplicate.reason, Some(format!("duplicate of {into}")));

    let mut rerun = intake(&[STORE], &[survivor, duplicate]);
    for finding in [reworded(), first()] {
        assert_eq!(run.admit(finding.clone()), Admission::Repeat(into));
        assert_eq!(rerun.admit(finding), Admission::Repeat(into));
    }
}

#[test]
fn a_graver_duplicate_raises_the_survivor_once() {
    let mut run = intake(&[STORE], &[known(State::Proposed)]);
    let raised = [Severity::Critical, Severity::High].map(|severity| {
        match run.admit(Finding { severity, origin: agent(severity.name()), ..reworded() }) {
            Admission::Merged { raise_to, .. } => raise_to,
            other => panic!("{other:?}"),
        }
    });
    assert_eq!(raised, [Some(Severity::Critical), None]);
}

#[test]
fn each_state_answers_a_repeat_and_a_rewording_in_its_own_way() {
    let table = [
        (State::Proposed, ["repeat", "merged"]),
        (State::Accepted, ["repeat", "merged"]),
        (State::Published, ["repeat", "merged"]),
        (State::Dismissed, ["repeat", "merged"]),
        (State::Resolved, ["repeat", "merged"]),
        (State::Dropped, ["repeat", "proposed"]),
        (State::Fixed, ["proposed", "proposed"]),
    ];
    for (state, expected) in table {
        assert_eq!(
            [first(), reworded()].map(|f| outcome(STORE, &known(state), f)),
            expected,
            "{state:?}"
        );
    }
}

#[test]
fn a_finding_is_known_after_its_lines_move_or_its_text_is_edited() {
    let mut thread = known(State::Accepted);
    thread.rewrite("My own title\n\nQuite different words.");
    let moved = (PATH, OLD, &*("// moved\n".repeat(50) + NEW));
    assert_eq!(outcome(moved, &thread, first()), "repeat");
    assert_eq!(outcome(moved, &thread, reworded()), "merged");
}

#[test]
fn a_retried_turn_that_keeps_the_title_is_a_repeat() {
    let problem = "Fresh entries get removed because the expiry test is inverted.".to_owned();
    assert_eq!(outcome(STORE, &known(State::Proposed), Finding { problem, ..first() }), "repeat");
}

#[test]
fn a_dismissal_follows_its_code() {
    let dismissed = Thread { reason: Some("on purpose".to_owned()), ..known(State::Dismissed) };
    let (indented, edited) = (NEW.replace("    ", "\t"), NEW.replace("> now", "> now + GRACE"));
    let fates = [
        ((PATH, OLD, &*indented), PATH),
        ((PATH, OLD, &*edited), PATH),
        (("src/store.rs => src/cache.rs", OLD, NEW), "src/cache.rs"),
        (("src/never_committed.rs", "", NEW), "src/never_committed.rs"),
    ];
    for (file, path) in fates {
        let there = |said| Finding {
            path: path.into(),
            quote: file.2.lines().nth(2).map(Into::into),
            ..said
        };
        assert_eq!(outcome(file, &dismissed, there(first())), "repeat", "{file:?}");
        assert_eq!(outcome(file, &dismissed, there(reworded())), "merged", "{file:?}");
    }
    let Admission::Merged { duplicate, .. } = intake(&[STORE], &[dismissed]).admit(reworded())
    else {
        panic!()
    };
    assert!(duplicate.reason.unwrap().ends_with("which was dismissed: on purpose"));
}

#[test]
fn a_dismissal_holds_when_the_finding_is_pinned_to_the_next_line() {
    let below = Finding {
        line: Some(4),
        quote: Some("self.entries.remove(key);".to_owned()),
        ..reworded()
    };
    assert_eq!(outcome(STORE, &known(State::Dismissed), below), "merged");
}

#[test]
fn a_dismissed_nit_does_not_hide_a_far_graver_claim() {
    let at =
        |severity| outcome(STORE, &known(State::Dismissed), Finding { severity, ..reworded() });
    assert_eq!([at(Severity::High), at(Severity::Critical)], ["merged", "proposed"]);
}

#[test]
fn an_outdated_thread_absorbs_a_rewording_only_if_someone_stands_behind_it() {
    let edited = (PATH, OLD, &*NEW.replace("> now", "> now + GRACE"));
    let again =
        || Finding { quote: Some("if entry.expires_at > now + GRACE {".to_owned()), ..reworded() };
    assert_eq!(outcome(edited, &known(State::Proposed), again()), "proposed");
    assert_eq!(outcome(edited, &known(State::Published), again()), "merged");
}

#[test]
fn a_stale_result_does_not_copy_a_fixed_thread() {
    let fixed = (PATH, OLD, &*NEW.replace("> now", "<= now"));
    let imported =
        Finding { origin: Origin::Import { tool: "DRS".to_owned() }, quote: None, ..first() };
    for stale in [first(), imported] {
        assert_eq!(outcome(fixed, &known(State::Fixed), stale), "repeat");
    }
}

#[test]
fn the_same_mistake_at_another_site_is_another_finding() {
    let file =
        ("a.py", "", "width = int(form['width'])\nheight = int(form['height'])\nsave(width)\n");
    let at = |line, name: &str| {
        let problem = format!("int() raises on a {name} that is not a number, which gives a 500.");
        saying("Unvalidated input crashes the handler", &problem, finding("a.py", line, ""))
    };
    for state in [State::Proposed, State::Dismissed] {
        let thread = Thread { state, ..new(intake(&[file], &[]).admit(at(1, "width"))) };
        assert_eq!(outcome(file, &thread, at(2, "height")), "proposed");
        assert_eq!(outcome(file, &thread, at(2, "width")), "proposed");
    }
    let copy = ("src/copy.rs", "", NEW);
    let there = Finding { path: copy.0.into(), ..first() };
    assert_eq!(
        new(intake(&[STORE, copy], &[known(State::Dismissed)]).admit(there)).state,
        State::Proposed
    );
}

#[test]
fn two_faults_in_one_line_are_two_findings() {
    let line = "row = db.fetch_user(f\"id = {user_id}\")[0]";
    let file = ("a.py", "", line);
    let claim = |title, problem| saying(title, problem, finding("a.py", 1, line));
    let injection =
        claim("SQL injection in fetch_user", "user_id reaches db.fetch_user unescaped.");
    let thread = new(intake(&[file], &[]).admit(injection));
    let empty =
        claim("IndexError from fetch_user", "db.fetch_user gives no row for an unknown user_id.");
    assert_eq!(outcome(file, &thread, empty), "proposed");
}

#[test]
fn a_linter_never_rewords_itself_and_nothing_hides_a_check() {
    let from = |origin: &Origin, name| Finding {
        origin: origin.clone(),
        ..saying("Unused import", &format!("`{name}` is imported but unused"), finding(PATH, 3, ""))
    };
    let linter = Origin::Import { tool: "ruff".to_owned() };
    let thread = new(intake(&[STORE], &[]).admit(from(&linter, "os")));
    assert_eq!(outcome(STORE, &thread, from(&linter, "sys")), "proposed");
    assert_eq!(outcome(STORE, &thread, from(&linter, "os")), "repeat");
    assert_eq!(outcome(STORE, &thread, from(&agent("review/first"), "os.path")), "merged");
    assert_eq!(
        outcome(STORE, &thread, from(&Origin::Check { name: "syntax".to_owned() }, "os.path")),
        "proposed"
    );
}

#[test]
fn a_dismissed_secret_does_not_excuse_the_next_one_on_that_line() {
    let check =
        Finding { origin: Origin::Check { name: "secrets".to_owned() }, ..finding("a.env", 1, "") };
    let before = ("a.env", "", "PAYMENT_GATEWAY_TOKEN=one\n");
    let thread =
        Thread { state: State::Dismissed, ..new(intake(&[before], &[]).admit(check.clone())) };
    assert_eq!(outcome(("a.env", "", "PAYMENT_GATEWAY_TOKEN=two\n"), &thread, check), "proposed");
}

#[test]
fn your_own_comment_absorbs_a_finding_that_says_the_same() {
    let text = "Isn't this inverted? We remove the fresh entries and serve stale ones.";
    let comment = Thread::comment(known(State::Proposed).anchor, text, Timestamp::UNIX_EPOCH);
    assert_eq!(outcome(STORE, &comment, first()), "merged");
}

#[test]
fn a_short_comment_with_one_word_in_common_absorbs_nothing() {
    let anchor = known(State::Proposed).anchor;
    let comment = Thread::comment(anchor, "Is the name clear?", Timestamp::UNIX_EPOCH);
    let finding = saying("The name hides a builtin", "Choose another name.", first());
    assert_eq!(outcome(STORE, &comment, finding), "proposed");
}

/// A new file of 1,000 lines, each unlike the others.
fn long_file() -> String {
    (1..=1000).map(|line| format!("let value_{line} = compute({});\n", line * 7919)).collect()
}

#[test]
fn a_finding_is_known_wherever_it_stands_and_however_many_lines_it_has() {
    let text = long_file();
    let file = (PATH, "", text.as_str());
    for (start, end) in (1..40).map(|line| (line, line)).chain([(5, 90), (100, 900), (1, 1000)]) {
        let on = |start, end| Finding { start_line: Some(start), ..finding(PATH, end, "") };
        let known = new(intake(&[file], &[]).admit(on(start, end)));
        assert_eq!(outcome(file, &known, on(start, end)), "repeat");
        for (from, to) in [(start, start), (end, end), (1, 1000)] {
            let other =
                Finding { start_line: Some(from), line: Some(to), quote: None, ..reworded() };
            assert_eq!(outcome(file, &known, other), "merged", "{start}-{end} and {from}-{to}");
        }
    }
}

#[test]
fn a_report_is_known_again_whether_it_is_crowded_outside_the_diff_or_beyond_the_file() {
    let (old, text) = (long_file(), long_file() + "last();\n");
    let file = (PATH, old.as_str(), text.as_str());
    let lint = |path, line, title: String| Finding {
        origin: Origin::Import { tool: "lint".to_owned() },
        title,
        ..finding(path, line, "")
    };
    let crowd = (0..200).map(|n| lint(PATH, 1001, format!("Fault {n}")));
    let spread =
        (1..1100).flat_map(|line| [PATH, "other.rs"].map(|it| lint(it, line, "Long".into())));
    let report = Vec::from_iter(crowd.chain(spread));
    let mut run = intake(&[file], &[]);
    let threads = Vec::from_iter(report.iter().map(|finding| new(run.admit(finding.clone()))));
    let mut rerun = intake(&[file], &threads);
    for (finding, thread) in report.into_iter().zip(&threads) {
        assert_eq!(rerun.admit(finding), Admission::Repeat(thread.id));
    }
}
