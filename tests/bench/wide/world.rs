//! The inputs. Each is large in one way, and small in the others.

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};

use super::history;
use crate::{
    generated,
    support::{
        TestRepo,
        forge::{Account, At, TestForge},
        model_server::{Answer, ModelServer, Request},
    },
};

const FEW: usize = 10;
pub const PLAN: &str = "# Note the limit\n\n- **Branch:** main\n\n## Intent\n\nIt is not known.\n\n\
    ## Implementation\n\n### Phase: Write it down\n\n- [ ] **Add the entry**\n  \
    - File scopes: `CHANGELOG.md`\n  - Acceptance criteria: it names the limit\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Small,
    /// Its size is in changed files.
    Files,
    /// Files in the repository, of which one has a changed line.
    Tree,
    /// Findings on 100 files.
    Threads,
    /// Days of earlier reviews.
    Year,
    /// Threads on a pull request, which has three files for every ten.
    Pull,
}

pub struct World {
    pub repo: TestRepo,
    /// A file with this world's findings, which are not imported yet.
    pub report: String,
    pub forge: Option<TestForge>,
    _model: ModelServer,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Small, Self::Files, Self::Tree, Self::Threads, Self::Year, Self::Pull];

    pub fn name(self) -> &'static str {
        ["small", "files", "tree", "threads", "year", "pull"][self as usize]
    }

    pub fn size(self) -> usize {
        [FEW, 10_000, 100_000, 10_000, 250, 10_000][self as usize]
    }
}

impl World {
    pub fn new(kind: Kind, size: usize) -> Self {
        let (files, changed, findings) = match kind {
            Kind::Small | Kind::Year => (FEW, FEW, FEW),
            Kind::Files => (size, size, FEW),
            Kind::Tree => (size, 1, 1),
            Kind::Threads => (100, 100, size),
            Kind::Pull => (size * 3 / 10, size * 3 / 10, FEW),
        };
        let forge = (kind == Kind::Pull).then(|| pull_request(files, size));
        let mut repo = match &forge {
            Some(forge) => {
                let repo = forge.clone_as(Account::Author);
                repo.git(&["checkout", "-q", "work"]);
                repo
            }
            None => kept(&format!("{}-{size}", kind.name()), |repo| {
                generated::change(repo, files, changed);
                history::fill(repo, if kind == Kind::Year { size } else { 0 });
            }),
        };
        let report = repo.outside().join("report.json");
        fs::write(&report, generated::report(findings, changed).to_string()).unwrap();
        let model = ModelServer::with(answer);
        model.connect(&mut repo);
        Self { repo, report: report.display().to_string(), forge, _model: model }
    }
}

/// A repository that is made once, with a fresh copy of the records that `make` left.
fn kept(name: &str, make: impl FnOnce(&TestRepo)) -> TestRepo {
    let inputs = env::var("REVDECK_BENCH_DIR").unwrap_or(env!("CARGO_TARGET_TMPDIR").to_owned());
    let folder = PathBuf::from(inputs).join(name);
    let [data, seed] = ["data", "seed"].map(|name| folder.join(name).display().to_string());
    let mut repo = TestRepo::new();
    repo.root = folder.join("repo");
    repo.set_var("REVDECK_DATA_DIR", &data);
    if !fs::exists(&seed).unwrap() {
        _ = fs::remove_dir_all(&folder);
        [&repo.root, &folder.join("data")].iter().for_each(|it| fs::create_dir_all(it).unwrap());
        repo.git(&["init", "-q", "-b", "main"]);
        make(&repo);
        _ = fs::remove_file(folder.join("data/statistics.db"));
        fs::rename(&data, &seed).unwrap();
    }
    _ = fs::remove_dir_all(&data);
    assert!(repo.command("cp").args(["-Rp", &seed, &data]).status().unwrap().success());
    repo
}

fn pull_request(files: usize, threads: usize) -> TestForge {
    let forge = TestForge::github();
    for (branch, is_new) in [("main", false), ("work", true)] {
        let file = |file| (generated::path(file), generated::text(file, is_new));
        let files = Vec::from_iter((0..files).map(file));
        forge.push(branch, &Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text))));
    }
    let number = forge.open_pull("work", "Take the limit from the settings");
    for n in 0..threads {
        let (file, line) = generated::place(n, files);
        // With the words of the report, these threads would absorb its findings.
        let (path, body) = (generated::path(file), generated::remark(FEW + n, 30));
        forge.say(Account::Reviewer, number, At::Line(&path, line), &body);
    }
    forge
}

/// Finds nothing, and does the least that each other agent must.
fn answer(request: &Request) -> Answer {
    let (tools, is_first) = (request.tools(), request.tool_results().is_empty());
    let answer = Answer::new();
    let answer = if tools.contains(&"describe") {
        answer.call("describe", json!({ "type": "feature", "title": "A", "summary": ["B"] }))
    } else if tools.contains(&"submit_plan") {
        answer.call("submit_plan", json!({ "markdown": PLAN }))
    } else if tools.contains(&"sort_thread") {
        for_each_thread(request, "sort_thread", json!({ "kind": "question", "reason": "It asks." }))
    } else if tools.contains(&"draft_reply") {
        for_each_thread(request, "draft_reply", json!({ "reply": "It is needed." }))
    } else if tools.contains(&"write") && is_first {
        return answer.call("write", json!({ "path": "CHANGELOG.md", "content": "- A limit.\n" }));
    } else {
        answer
    };
    if tools.contains(&"finish") { answer.finish() } else { answer.text("Done.") }
}

fn for_each_thread(request: &Request, tool: &str, mut arguments: Value) -> Answer {
    (1..=request.entry_count()).fold(Answer::new(), |answer, number| {
        arguments["number"] = number.into();
        answer.call(tool, arguments.clone())
    })
}
