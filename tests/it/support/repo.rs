//! A temporary git repository with a home of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use revdeck::config::Env;
use tempfile::TempDir;

pub struct TestRepo {
    /// Holds `repo` and `home`.
    sandbox: TempDir,
    pub root: PathBuf,
    vars: Vec<(String, String)>,
}

impl TestRepo {
    /// An empty repository on branch `main`.
    pub fn new() -> Self {
        let sandbox = TempDir::new().unwrap();
        let top = sandbox.path().canonicalize().unwrap();
        let (root, home) = (top.join("repo"), top.join("home"));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let mut repo = Self { sandbox, root, vars: Vec::new() };
        repo.set_var("PATH", &std::env::var("PATH").unwrap());
        repo.set_var("HOME", home.to_str().unwrap());
        repo.set_var("REVDECK_CONFIG_DIR", home.join("config").to_str().unwrap());
        repo.set_var("REVDECK_DATA_DIR", home.join("data").to_str().unwrap());
        repo.set_var("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            repo.set_var(&format!("GIT_{role}_NAME"), "Test");
            repo.set_var(&format!("GIT_{role}_EMAIL"), "test@example.com");
            repo.set_var(&format!("GIT_{role}_DATE"), "2020-01-01T00:00:00Z");
        }
        repo.git(&["init", "-q", "-b", "main"]);
        repo
    }

    /// A repository whose first commit holds `files`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::new();
        for (path, text) in files {
            repo.write(path, text);
        }
        repo.commit("Start");
        repo
    }

    /// Sets a variable for every later command and [`Self::env`].
    pub fn set_var(&mut self, name: &str, value: &str) {
        self.vars.push((name.to_owned(), value.to_owned()));
    }

    pub fn env(&self) -> Env {
        Env::new(self.root.clone(), self.vars.clone())
    }

    /// A folder beside the repository, outside any working tree.
    pub fn outside(&self) -> &Path {
        self.sandbox.path()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes a file in the user's configuration folder.
    pub fn write_user_file(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.write(&format!("{}/home/config/{path}", self.outside().display()), contents);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub fn git(&self, args: &[&str]) -> String {
        stdout_of_success(self.command("git").args(args).output().unwrap())
    }

    /// The real binary: the one that was just built, unless `REVDECK_BINARY` names another.
    pub fn binary() -> String {
        std::env::var("REVDECK_BINARY").unwrap_or(env!("CARGO_BIN_EXE_revdeck").to_owned())
    }

    /// Runs the real binary.
    pub fn revdeck(&self, args: &[&str]) -> Output {
        self.command(&Self::binary()).args(args).output().unwrap()
    }

    /// Runs the real binary, which must succeed, and returns what it printed.
    pub fn revdeck_ok(&self, args: &[&str]) -> String {
        stdout_of_success(self.revdeck(args))
    }

    /// A command in the repository that sees only this sandbox's variables.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(self.vars.clone());
        command
    }
}

#[track_caller]
fn stdout_of_success(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
