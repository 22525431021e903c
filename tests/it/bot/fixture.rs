//! A pull request, a model that reports the lines which are marked as faulty, and CI jobs.

use std::{
    cell::Cell,
    process::{Command, Output},
    sync::{Arc, Mutex},
};

use revdeck::{
    forge,
    publish::bot::{self, RunRecord},
    pull::marker,
};
use serde_json::{Value, json};

pub use crate::review::fixture::assert_has;
use crate::{
    review::fixture::{files_of, is_verifier, reporting},
    support::{
        TestRepo,
        forge::{Account, Seen, TestForge},
        model_server::{Answer, ModelServer, Request},
    },
};

pub const BRANCH: &str = "topic";
pub const POST: &[&str] = &["review", "--post"];
/// With this line in `guard.py`, the verifier refutes whatever it is asked about a second time.
pub const GUARD: &str = "def refund(order): require_positive(order)";

pub struct Pipeline {
    pub forge: TestForge,
    pub model: ModelServer,
    pub number: u64,
    pub mood: Arc<Mutex<Mood>>,
    /// How many of the model's requests have been looked at.
    seen: Cell<usize>,
}

#[derive(Default)]
pub struct Mood {
    /// The provider fails for requests that hold this text.
    pub down_for: Option<&'static str>,
    /// Says the same in other words.
    pub rewords: bool,
    /// Reviewers wait for the test's release.
    pub holds: bool,
}

impl Pipeline {
    /// `main` has `base`, and a pull request writes `files`.
    pub fn with_base(forge: TestForge, base: &[(&str, &str)], files: &[(&str, &str)]) -> Self {
        if !base.is_empty() {
            forge.push("main", base);
        }
        forge.push(BRANCH, files);
        let number = forge.open_pull(BRANCH, "Add refunds");
        let mood = Arc::<Mutex<Mood>>::default();
        let shared = mood.clone();
        let model = ModelServer::with(move |request| answer(request, &shared.lock().unwrap()));
        Self { forge, model, number, mood, seen: Cell::new(0) }
    }

    pub fn new(forge: TestForge, files: &[(&str, &str)]) -> Self {
        Self::with_base(forge, &[], files)
    }

    /// A job with no checkout.
    pub fn job(&self) -> TestRepo {
        self.job_in(self.forge.outside(Account::Bot))
    }

    pub fn job_in(&self, mut job: TestRepo) -> TestRepo {
        self.forge.start_job(&mut job, self.number);
        self.model.connect(&mut job);
        job.write_user_file("config.yaml", "retry: {provider: {maxRetries: 0}}");
        job
    }

    /// Runs a new job, which must exit with `code`.
    #[track_caller]
    pub fn run(&self, args: &[&str], code: i32) -> Output {
        exits(self.job().revdeck(args), code)
    }

    /// `review --post` must succeed. Returns what it asked the model.
    #[track_caller]
    pub fn review(&self) -> Vec<String> {
        self.run(POST, 0);
        self.asked()
    }

    pub fn push(&self, files: &[(&str, &str)]) -> String {
        self.forge.push(BRANCH, files)
    }

    /// The model's requests since the last call, sorted: `review a.py b.py`, `verify a.py`.
    pub fn asked(&self) -> Vec<String> {
        let requests = self.model.requests();
        let new = &requests[self.seen.replace(requests.len())..];
        let mut asked = Vec::from_iter(new.iter().map(|request| match request.tools() {
            tools if tools.contains(&"describe") => "describe".to_owned(),
            _ if is_verifier(request) => format!("verify {}", files_of(request).join(" ")),
            _ => format!("review {}", files_of(request).join(" ")),
        }));
        asked.sort();
        asked
    }

    /// The first line of every comment, sorted, after its place if it has one.
    pub fn comments(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.forge.comments(self.number).iter().map(|seen| {
            let text = marker::strip(&seen.body).replace(['*', '#'], "");
            let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            let first = match lines.next().unwrap_or_default() {
                fixed if fixed.starts_with("✅ Fixed") => {
                    format!("fixed {}", lines.next().unwrap())
                }
                first => first.to_owned(),
            };
            let words = first.replace(['🔴', '🟠', '🟡', '⚪', '✅', '❌', '⚠', '\u{fe0f}'], "");
            let words = Vec::from_iter(words.split_whitespace()).join(" ");
            seen.path.as_ref().map_or(words.clone(), |path| format!("{path} {words}"))
        }));
        lines.sort();
        lines
    }

    /// The one comment that holds `text`, apart from the summary.
    #[track_caller]
    pub fn comment(&self, text: &str) -> Seen {
        let mut all = self.forge.comments(self.number);
        all.retain(|seen| seen.body.contains(text) && !is_summary(seen));
        assert_eq!(all.len(), 1, "{text}: {all:#?}");
        all.remove(0)
    }

    #[track_caller]
    pub fn summary(&self) -> Seen {
        let mut all = self.forge.comments(self.number);
        all.retain(is_summary);
        assert_eq!(all.len(), 1, "{all:#?}");
        all.remove(0)
    }

    pub fn labels(&self) -> Vec<String> {
        self.forge.pull(self.number).labels
    }

    /// As a collector reads them.
    pub fn runs(&self) -> Vec<RunRecord> {
        let reader = self.forge.outside(Account::Bot);
        let config = revdeck::engine::load_config(&reader.env()).unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let client = forge::connect(&config, &self.forge.hosted()).await.unwrap();
            bot::runs(&client.conversation(self.number).await.unwrap(), self.forge.kind, &[])
        })
    }
}

/// A line, and a comment that makes the model find fault with it. `weight` is a severity, and perhaps a category.
pub fn fault(code: &str, weight: &str, title: &str) -> String {
    format!("{code}\n# {weight}: {title}\n")
}

/// `count` files, each with one finding.
pub fn faulty_files(prefix: &str, weight: &str, count: usize) -> Vec<(String, String)> {
    let file = |n| {
        let code = format!("{prefix}_{n:02} = load_{prefix}_{n}()");
        (
            format!("{prefix}{n:02}.py"),
            fault(&code, weight, &format!("Leaks handle {prefix}{n:02}")),
        )
    };
    (1..=count).map(file).collect()
}

pub fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
}

pub fn command(job: &TestRepo, args: &[&str]) -> Command {
    let mut command = job.command(env!("CARGO_BIN_EXE_revdeck"));
    command.args(args);
    command
}

#[track_caller]
pub fn exits(output: Output, code: i32) -> Output {
    assert_eq!(output.status.code(), Some(code), "{}", stderr(&output));
    output
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The titles in a JSON report.
pub fn titles(report: &[u8]) -> Vec<String> {
    let report: Value = serde_json::from_slice(report).unwrap();
    let issues = report["issues"].as_array().unwrap().iter();
    issues.map(|issue| issue["title"].as_str().unwrap().to_owned()).collect()
}

fn is_summary(seen: &Seen) -> bool {
    seen.body.contains(r#"{"named":"summary"}"#)
}

fn answer(request: &Request, mood: &Mood) -> Answer {
    let text = request.text();
    if mood.down_for.is_some_and(|mark| text.contains(mark)) {
        return Answer::error(503, "the provider is down");
    } else if request.tools().contains(&"describe") {
        let description = json!({ "type": "feature", "title": "Add refunds", "summary": ["Orders can be refunded."], "walkthrough": [] });
        return Answer::new().call("describe", description).finish();
    } else if is_verifier(request) {
        return verdicts(request);
    }
    let (mut path, mut findings) = ("", Vec::new());
    for (row, next) in text.lines().zip(text.lines().skip(1)) {
        path = row
            .strip_prefix("File: ")
            .map_or(path, |title| title.split([' ', ',']).next().unwrap());
        findings.extend(finding(path, (row, next), mood));
    }
    let mut answer = reporting(findings);
    if mood.holds {
        answer = answer.hold();
    }
    answer.finish()
}

fn finding(path: &str, (row, next): (&str, &str), mood: &Mood) -> Option<Value> {
    let (line, quote) = row.split_once(" +")?;
    let (weight, title) = next.split_once(" +# ")?.1.split_once(": ")?;
    let (severity, category) = weight.split_once(' ').unwrap_or((weight, "quality"));
    let (title, problem) = match mood.rewords {
        false => (title.to_owned(), format!("{title}, every time.")),
        true => (
            format!("Beware: {}", title.to_lowercase()),
            format!("It turns out that this {title}."),
        ),
    };
    Some(json!({
        "path": path, "line": line.parse::<u32>().ok()?, "quote": quote, "severity": severity,
        "category": category, "title": title, "problem": problem, "solution": "Mend it.",
    }))
}

fn verdicts(request: &Request) -> Answer {
    let text = request.text();
    let is_second_look = text.contains(r#""changedSince":["guard.py"]"#);
    let verdict = match request.tool_results()[..] {
        [] if is_second_look => return Answer::new().call("read", json!({ "path": "guard.py" })),
        [read, ..] if read.contains(GUARD) => "refuted",
        _ => "confirmed",
    };
    let verdicts = (1..=request.entry_count()).map(|number| {
        json!({ "number": number, "verdict": verdict, "reason": "So it is.", "evidence_path": "guard.py", "evidence_quote": GUARD })
    });
    verdicts.fold(Answer::new(), |answer, verdict| answer.call("verdict", verdict)).finish()
}
