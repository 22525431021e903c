//! A project that has run `init --ci`, with all that its jobs reach.

use std::{
    fs,
    path::{Path, PathBuf},
};

use revdeck::model::ForgeKind;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::printed;
use crate::{
    engine::{finding, reporting},
    support::{
        TestRepo,
        forge::{Account, TestForge},
        model_server::{Answer, ModelServer},
    },
};

/// Each has the bug that the model finds.
pub const FILES: [&str; 2] = ["src/cache.rs", "src/store.rs"];

pub struct Project {
    pub forge: TestForge,
    pub model: ModelServer,
    /// What `init` wrote.
    pub pipeline: Value,
    source: TestForge,
    /// Holds the cache and the artifacts.
    storage: TempDir,
}

impl Project {
    pub fn new(kind: ForgeKind, shards: &str) -> Self {
        let (forge, source) = (TestForge::new(kind), source());
        let clone = forge.clone_as(Account::Author);
        clone.revdeck_ok(&["init", "--ci", "--source", &source.git_url(), "--shards", shards]);
        let file = if kind == ForgeKind::GitHub {
            ".github/workflows/revdeck.yml"
        } else {
            ".gitlab/revdeck.yml"
        };
        let pipeline = serde_yaml::from_str(&clone.read(file)).unwrap();
        forge.push("main", &[(".revdeck/config.yaml", "review:\n  verify: false\n")]);
        source.forget_requests();
        let model = ModelServer::with(|request| {
            let shown =
                FILES.iter().filter(|path| request.text().contains(&format!("fn {}", &path[4..9])));
            let findings = shown.map(|path| {
                let mut finding = finding();
                finding["path"] = (*path).into();
                finding
            });
            let mut findings = findings.peekable();
            let first = findings.next().map_or(Answer::new(), reporting);
            findings.fold(first, |answer, it| answer.call("report_finding", it)).finish()
        });
        Self { forge, model, pipeline, source, storage: TempDir::new().unwrap() }
    }

    /// Opens a pull request that adds [`FILES`].
    pub fn propose(&self, branch: &str) -> u64 {
        let code = |path: &str| {
            format!(
                "fn {}() {{\n    let now = now();\n    if entry.expires_at > now {{\n    }}\n}}\n",
                &path[4..9]
            )
        };
        let texts = FILES.map(code);
        self.forge.push(branch, &[(FILES[0], &texts[0]), (FILES[1], &texts[1])]);
        self.forge.open_pull(branch, "$(touch pwned) ${{ secrets.AGENT_API_KEY }}")
    }

    /// The files that have a comment, sorted, and how many comments are on none.
    pub fn posted(&self, number: u64) -> (Vec<String>, usize) {
        let comments = self.forge.comments(number);
        let mut paths = Vec::from_iter(comments.iter().filter_map(|comment| comment.path.clone()));
        paths.sort();
        let general = comments.len() - paths.len();
        (paths, general)
    }

    /// Whether a job has fetched revdeck's source since the last call.
    pub fn has_built(&self) -> bool {
        let has_built = !self.source.requests().is_empty();
        self.source.forget_requests();
        has_built
    }

    pub fn model_variables(&self) -> Value {
        json!({ "AGENT_MODEL": "stand-in/model", "AGENT_PROVIDER_BASE_URL": self.model.url, "AGENT_API_KEY": "stand-in-key" })
    }

    /// An empty machine that has Rust, and no token.
    pub fn machine(&self) -> TestRepo {
        let mut machine = self.forge.outside(Account::Bot);
        machine.set_var(self.forge.config_vars(Account::Bot)[1].0, "");
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        machine.set_var("PATH", &format!("{toolchain}:{}", std::env::var("PATH").unwrap()));
        machine
    }

    pub fn stored(&self, name: &str) -> PathBuf {
        self.storage.path().join(name)
    }
}

/// Runs a script as the runners do, and returns its exit code.
pub fn run_script(machine: &TestRepo, script: &str, variables: &[(String, String)]) -> i32 {
    let output =
        machine.command("bash").args(["-ec", script]).envs(variables.to_vec()).output().unwrap();
    print!("{}", printed(&output));
    assert!(!machine.root.join("pwned").exists());
    output.status.code().unwrap()
}

/// Adds the files under `from`, if there is such a folder, to `to`.
pub fn copy_folder(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        fs::create_dir_all(to).unwrap();
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// A crate named revdeck that cargo builds in a moment. It hands over to the binary under test.
fn source() -> TestForge {
    let package = "name = \"revdeck\"\nversion = \"0.1.0\"\n";
    let main = format!(
        "use std::os::unix::process::CommandExt;
        fn main() {{
            panic!(\"{{}}\", std::process::Command::new({:?}).args(std::env::args().skip(1)).exec());
        }}",
        env!("CARGO_BIN_EXE_revdeck")
    );
    let source = TestForge::github();
    let (manifest, lock) = (
        format!("[package]\n{package}edition = \"2024\"\n"),
        format!("version = 4\n\n[[package]]\n{package}"),
    );
    source
        .push("main", &[("Cargo.toml", &manifest), ("Cargo.lock", &lock), ("src/main.rs", &main)]);
    source
}
