//! The README's picture: the real binary on a pseudo-terminal, playing `scene.yaml` against a
//! stand-in forge and a scripted model. `REVDECK_UPDATE=1 cargo test picture` takes it anew.

mod svg;

use std::{collections::BTreeMap, fs, time::Duration};

use revdeck::model::CheckState;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{
    forge::{Account, At, TestForge},
    generated,
    model_server::{Answer, ModelServer},
    pty::Pty,
};

const BRANCH: &str = "retries";

#[derive(Deserialize)]
struct Scene {
    columns: u16,
    rows: u16,
    title: String,
    base: BTreeMap<String, String>,
    head: BTreeMap<String, String>,
    thread: Thread,
    findings: Vec<Value>,
    steps: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Thread {
    path: String,
    line: u32,
    question: String,
    answer: String,
}

#[test]
fn the_cockpit_shows_the_scene_of_the_readme() {
    let text =
        fs::read_to_string(generated::project_file("tests/it/tui/picture/scene.yaml")).unwrap();
    let scene: Scene = serde_yaml::from_str(&text).unwrap();
    let forge = TestForge::github();
    let number = open_pull(&forge, &scene);
    let mut repo = forge.clone_as(Account::Reviewer);
    // Suggestions and fixes are offered only where the branch is checked out.
    repo.git(&["checkout", "-q", BRANCH]);
    repo.write_user_file("config.yaml", "ui: {watch: false}");
    let model = script(&scene.findings);
    model.connect(&mut repo);

    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    let mut pty = Pty::spawn(command.arg(number.to_string()), scene.columns, scene.rows);
    for (keys, text) in &scene.steps {
        pty.send(keys).awaits(text);
    }
    for finding in &scene.findings {
        pty.awaits(finding["title"].as_str().unwrap());
    }
    // Pictures hold times such as "just now", so the stored one is not compared with this one.
    if generated::is_updating() {
        while pty.read(Duration::from_secs(2)) {}
        generated::assert_file("docs/cockpit.svg", &svg::draw(pty.parser.screen()));
    }
}

fn open_pull(forge: &TestForge, scene: &Scene) -> u64 {
    let [_, head] = [("main", &scene.base), (BRANCH, &scene.head)].map(|(branch, files)| {
        let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        forge.push(branch, &Vec::from_iter(files))
    });
    let number = forge.open_pull(BRANCH, &scene.title);
    forge.set_check(&head, "test", CheckState::Passed);
    let Thread { path, line, question, answer } = &scene.thread;
    let thread = forge.say(Account::Reviewer, number, At::Line(path, *line), question);
    forge.reply(Account::Author, number, thread, answer);
    number
}

/// A reviewer that reports `findings`, and a verifier that confirms them.
fn script(findings: &[Value]) -> ModelServer {
    let (mut reviewer, mut verifier) = (Answer::new(), Answer::new());
    for (finding, number) in findings.iter().zip(1..) {
        reviewer = reviewer.call("report_finding", finding.clone());
        let verdict = json!({ "number": number, "verdict": "confirmed", "reason": "So it is." });
        verifier = verifier.call("verdict", verdict);
    }
    ModelServer::scripted([reviewer.usage(4200, 600).finish(), verifier.usage(3100, 200).finish()])
}
