//! A repository with a plan, and a stand-in model that does its tasks.

use std::{
    fs,
    io::{BufRead, BufReader, Lines},
    path::PathBuf,
    process::{Child, ChildStderr, Command, Output, Stdio},
};

use serde_json::{Value, json};

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer, Request},
};

pub const PHASES: &str = "\
### Phase: Store the deadline

**Objective:** Every entry knows when it expires.
**Dependencies:** none
**Commit:** feat(cache): store a deadline

- [ ] **Write entry**
  - Steps: add the field
  - Dependencies: none
  - File scopes: `entry.txt`
  - Acceptance criteria: the field is there
- [ ] **Write clock**
  - Steps: add a clock
  - Dependencies: none
  - File scopes: `clock.txt`
  - Acceptance criteria: it ticks

### Phase: Evict stale entries

**Objective:** A stale entry is never served.
**Dependencies:** Store the deadline

- [ ] **Write evict**
  - Dependencies: Write entry
  - File scopes: `evict.txt`
  - Acceptance criteria: stale entries are gone

### Phase: Document it

**Commit:** docs: describe expiry

- [ ] **Write manual**
  - File scopes: `manual.txt`
  - Acceptance criteria: it names the setting
";

/// Fails while any file says `broken`.
pub const GATE: &str = "gates: { test: '! grep -l broken *.txt' }\n";
pub const QUICK_CI: &str = "plan: { ciPollSeconds: 0.02, ciSettleSeconds: 0 }\n";

pub struct Bench {
    pub repo: TestRepo,
    pub model: ModelServer,
}

/// A command whose progress is read as it comes.
pub struct Going {
    pub child: Child,
    lines: Lines<BufReader<ChildStderr>>,
    said: String,
}

pub fn plan_text(phases: &str) -> String {
    format!(
        "# Let entries expire\n\n- **Branch:** main\n\n## Intent\n\nStale entries are served.\n\n\
         ## Implementation\n\n{phases}\n## References\n"
    )
}

/// The title of the task that a worker is asked for, or `repair`.
pub fn task_of(request: &Request) -> String {
    let text = request.text();
    let title = text.split_once("Your task is \"").and_then(|(_, rest)| rest.split_once('"'));
    title.map_or("repair".to_owned(), |(title, _)| title.to_owned())
}

pub fn is_planner(request: &Request) -> bool {
    request.tools().contains(&"submit_plan")
}

pub fn is_first_turn(request: &Request) -> bool {
    request.tool_results().is_empty()
}

pub fn write(path: &str, content: &str) -> Answer {
    Answer::new().call("write", json!({ "path": path, "content": content }))
}

pub fn submit(markdown: &str) -> Answer {
    Answer::new().call("submit_plan", json!({ "markdown": markdown })).finish()
}

/// `Write x` writes `x.txt`, and a repair mends `evict.txt`.
pub fn worker(request: &Request) -> Answer {
    match task_of(request).strip_prefix("Write ") {
        _ if !is_first_turn(request) => Answer::new().text("Wrote it."),
        Some(name) => write(&format!("{name}.txt"), &format!("{name}\n")),
        None => Answer::new().call(
            "edit",
            json!({ "path": "evict.txt", "old_string": "broken", "new_string": "mended" }),
        ),
    }
}

/// As [`worker`], but the second phase fails the gate until it is repaired.
pub fn careless_worker(request: &Request) -> Answer {
    match task_of(request) == "Write evict" && is_first_turn(request) {
        true => write("evict.txt", "broken\n"),
        false => worker(request),
    }
}

/// As [`worker`], but waits to be released before it does `task`.
pub fn worker_held_at(task: &'static str) -> impl FnMut(&Request) -> Answer + Send {
    move |request| match task_of(request) == task && !is_first_turn(request) {
        true => Answer::new().hold().text("Wrote it."),
        false => worker(request),
    }
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

impl Bench {
    /// With no plan.
    pub fn new(respond: impl FnMut(&Request) -> Answer + Send + 'static) -> Self {
        Self::on(TestRepo::with(&[("README.md", "A cache\n")]), respond)
    }

    pub fn on(
        mut repo: TestRepo,
        respond: impl FnMut(&Request) -> Answer + Send + 'static,
    ) -> Self {
        let model = ModelServer::with(respond);
        model.connect(&mut repo);
        repo.write_user_file("config.yaml", format!("{GATE}{QUICK_CI}"));
        Self { repo, model }
    }

    /// Adds the draft `expiry`.
    pub fn drafted(self, phases: &str) -> Self {
        self.plan(&["init", "expiry"]);
        let branch = self.repo.git(&["branch", "--show-current"]);
        fs::write(self.path(), plan_text(phases).replace("main\n", &branch)).unwrap();
        self
    }

    pub fn ready(self, phases: &str) -> Self {
        let bench = self.drafted(phases);
        bench.plan(&["finalize", "expiry"]);
        bench
    }

    /// Runs a verb, which must succeed.
    #[track_caller]
    pub fn plan(&self, args: &[&str]) -> String {
        self.repo.revdeck_ok(&[&["plan"], args].concat())
    }

    /// Runs a verb, which must exit with `code`, and returns its standard error.
    #[track_caller]
    pub fn fails(&self, code: i32, args: &[&str]) -> String {
        let output = self.repo.revdeck(&[&["plan"], args].concat());
        assert_eq!(output.status.code(), Some(code), "{}", stderr(&output));
        stderr(&output)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(env!("CARGO_BIN_EXE_revdeck"));
        command.arg("plan").args(args);
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Going {
        let mut command = self.command(args);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        Going { child, lines, said: String::new() }
    }

    pub fn path(&self) -> PathBuf {
        self.plan(&["show", "expiry", "--path"]).trim().into()
    }

    pub fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    /// As a person would in an editor.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let text = self.text();
        assert!(text.contains(old), "{old:?} is missing from:\n{text}");
        fs::write(self.path(), text.replacen(old, new, 1)).unwrap();
    }

    pub fn info(&self) -> Value {
        let output = self.repo.revdeck(&["plan", "show", "expiry", "--json"]);
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)))
    }

    /// The title of each conversation with a worker, sorted.
    pub fn tasks_asked(&self) -> Vec<String> {
        let mut requests = self.model.requests();
        requests.retain(|request| is_first_turn(request) && !is_planner(request));
        let mut tasks = Vec::from_iter(requests.iter().map(task_of));
        tasks.sort();
        tasks
    }

    /// The subject and the files of each commit after the first, oldest first.
    pub fn commits(&self) -> Vec<String> {
        let log = self.repo.git(&["log", "--reverse", "--name-only", "--format=%x01%s:"]);
        let brief = |entry: &str| Vec::from_iter(entry.split_whitespace()).join(" ");
        log.split('\u{1}').skip(2).map(brief).collect()
    }
}

impl Going {
    /// Returns what follows `text` on the next line that has it.
    #[track_caller]
    pub fn awaits(&mut self, text: &str) -> String {
        for line in self.lines.by_ref().map_while(Result::ok) {
            self.said += &format!("{line}\n");
            if let Some((_, rest)) = line.split_once(text) {
                return rest.to_owned();
            }
        }
        panic!("it ended without saying {text:?}:\n{}", self.said);
    }

    /// For a line that another step's lines may come before or after.
    #[track_caller]
    pub fn has_said(&mut self, text: &str, times: usize) {
        while self.said.matches(text).count() < times {
            self.awaits(text);
        }
    }

    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        self.said.extend(self.lines.map_while(Result::ok).map(|line| line + "\n"));
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.said);
        self.said
    }

    pub fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
