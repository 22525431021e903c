//! The real binary is cut off or killed after each write in turn, and run again.

use std::process::{Command, Stdio};

use revdeck::model::Verdict;
use serde_json::Value;

use super::bench::{FILE, new_list, old_list, only};
use crate::support::{
    TestRepo,
    forge::{Account, At, Quirk, TestForge, on_each_forge},
};

const WORDS: [&str; 6] =
    ["On a range", "On a line", "On the file", "Far away", "An answer", "Summary"];

/// A reviewer with one of everything to publish, on a pull request of its own.
pub struct Round<'a> {
    forge: &'a TestForge,
    repo: &'a TestRepo,
    number: u64,
    url: String,
}

impl<'a> Round<'a> {
    pub fn new(forge: &'a TestForge, repo: &'a TestRepo, branch: &str) -> Self {
        forge.push(branch, &[(FILE, &new_list())]);
        let number = forge.open_pull(branch, "Rework the list");
        forge.say(Account::Author, number, At::Line(FILE, 9), "A question");
        let round = Self { forge, repo, number, url: forge.pull_url(number) };
        let asked = round.threads()[0]["id"].as_str().unwrap().to_owned();
        repo.revdeck_ok(&[
            "comments", "reply", &asked, WORDS[4], "--draft", "--target", &round.url,
        ]);
        for (place, words) in [":10-12", ":14", "", ":30"].into_iter().zip(WORDS) {
            repo.revdeck_ok(&[
                "comments",
                "add",
                &format!("{FILE}{place}"),
                words,
                "--target",
                &round.url,
            ]);
        }
        forge.forget_requests();
        round
    }

    pub fn threads(&self) -> Vec<Value> {
        let json = self.repo.revdeck_ok(&["comments", "list", "--json", "--target", &self.url]);
        serde_json::from_str(&json).unwrap()
    }

    pub fn args(&self) -> [&str; 6] {
        ["review", "publish", &self.url, "--approve", "-m", WORDS[5]]
    }

    fn publish(&self) -> Command {
        let mut command = self.repo.command(env!("CARGO_BIN_EXE_revdeck"));
        command.args(self.args());
        command
    }

    pub fn finish(&self) {
        self.forge.heal();
        let ending = self.publish().output().unwrap();
        assert!(ending.status.success(), "{}", String::from_utf8_lossy(&ending.stderr));
        self.check();
    }

    fn check(&self) {
        let Self { forge, number, .. } = *self;
        for words in WORDS {
            only(forge, number, words);
        }
        only(forge, number, "with revdeck");
        assert_eq!(forge.verdicts(number), [("reviewer".to_owned(), Verdict::Approve)]);
        assert_eq!(forge.pending(Account::Reviewer, number), [""; 0]);
        let threads = self.threads();
        for words in &WORDS[..4] {
            let states = threads.iter().filter(|it| it["body"] == *words).map(|it| &it["state"]);
            assert_eq!(Vec::from_iter(states), ["published"], "{words} in {threads:#?}");
        }
    }
}

pub fn reviewer(forge: &TestForge) -> TestRepo {
    forge.push("main", &[(FILE, &old_list())]);
    forge.clone_as(Account::Reviewer)
}

/// `interrupt` returns false once there are fewer writes than it was to wait for.
fn after_each_write(forge: &TestForge, interrupt: impl Fn(&Round, usize) -> bool) {
    let repo = reviewer(forge);
    for nth in 1.. {
        let round = Round::new(forge, &repo, &format!("topic-{nth}"));
        let was_interrupted = interrupt(&round, nth);
        round.finish();
        if !was_interrupted {
            return assert!(nth > 2, "a review and a reply take two writes");
        }
    }
}

on_each_forge! {
    fn a_cut_connection_repeats_nothing(forge: TestForge) {
        after_each_write(&forge, |round, nth| {
            forge.cut_after_write(nth);
            round.publish().output().unwrap();
            forge.writes().len() >= nth
        });
    }
}

on_each_forge! {
    fn a_killed_process_repeats_nothing(forge: TestForge) {
        after_each_write(&forge, |round, nth| forge.kill_after_write(nth, &mut round.publish()));
    }
}

on_each_forge! {
    fn two_processes_at_once_publish_once(forge: TestForge) {
        let repo = reviewer(&forge);
        let round = Round::new(&forge, &repo, "topic");
        let start = || round.publish().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The first has read the forge and written nothing, when the second gets to publishing.
        forge.hold(|exchange| exchange.is_write());
        let first = start();
        forge.wait_for_holds(1);
        let mut second = start();
        let mut lines = std::io::BufRead::lines(std::io::BufReader::new(second.stderr.take().unwrap()));
        assert!(lines.any(|line| line.unwrap().contains("running")));
        forge.release();
        let told = [first, second].map(|child| child.wait_with_output().unwrap().stdout);
        let told = told.map(|told| String::from_utf8(told).unwrap());
        assert!(told[0].starts_with("Approved") && told[1].starts_with("Nothing new"), "{told:?}");
        round.check();
    }
}

#[test]
fn a_server_error_after_the_write_has_taken_effect_repeats_nothing() {
    let forge = TestForge::github();
    after_each_write(&forge, |round, nth| {
        forge.fail_after_write(nth, 502);
        round.publish().output().unwrap();
        forge.writes().len() >= nth
    });
}

#[test]
fn gitlab_publishing_half_of_its_drafts_repeats_nothing() {
    let forge = TestForge::gitlab();
    let repo = reviewer(&forge);
    let round = Round::new(&forge, &repo, "topic");
    forge.enable(Quirk::PublishBreaksOnce);
    round.publish().output().unwrap();
    round.finish();
}

#[test]
fn a_dead_network_or_a_weak_token_gets_one_message_and_loses_no_draft() {
    let forge = TestForge::github();
    let repo = reviewer(&forge);
    let round = Round::new(&forge, &repo, "topic");
    let complaint = |command: &mut Command| {
        let ending = command.output().unwrap();
        let text = String::from_utf8(ending.stderr).unwrap();
        assert_eq!((ending.status.code(), text.matches("error:").count()), (Some(2), 1), "{text}");
        text
    };
    let weak = complaint(round.publish().env("GITHUB_TOKEN", forge.token(Account::ReadOnly)));
    assert!(weak.contains("token"), "{weak}");
    forge.go_offline();
    complaint(&mut round.publish());
    round.finish();
}
