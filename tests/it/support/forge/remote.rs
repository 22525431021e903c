//! The bare repository of a forge.

use std::{
    io::Write,
    process::{Command, Stdio},
    thread,
};

use crate::support::{
    TestRepo,
    http::{Request, Response},
};

/// Starts the name of a branch that is in the outsider's fork.
pub const FORK: &str = "outsider:";

pub struct Remote {
    repo: TestRepo,
}

/// The ref that holds a branch. Clients never see those of the fork.
pub fn reference(branch: &str) -> String {
    match branch.strip_prefix(FORK) {
        Some(name) => format!("refs/fork/{name}"),
        None => format!("refs/heads/{branch}"),
    }
}

impl Remote {
    /// With one commit on `main`.
    pub fn new() -> Self {
        let remote = Self { repo: TestRepo::new() };
        remote.git(&["config", "core.bare", "true"]);
        remote.commit("main", None, &[("README.md", "# Shop\n")]);
        remote
    }

    pub fn folder(&self) -> String {
        self.repo.root.join(".git").to_str().unwrap().to_owned()
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.repo.git(args)
    }

    /// What git printed, trimmed, if it succeeded.
    pub fn ask(&self, args: &[&str]) -> Option<String> {
        let output = self.repo.command("git").args(args).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// The full id of a commit, named in any way.
    pub fn find(&self, name: &str) -> Option<String> {
        self.ask(&[
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
    }

    /// Moves `branch` to a new commit that writes `files` on top of `parent`.
    pub fn commit(&self, branch: &str, parent: Option<&str>, files: &[(&str, &str)]) -> String {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let mut script = format!("commit {}\nmark :1\n", reference(branch));
        script += "committer Test <test@example.com> 1577836800 +0000\n";
        script += &data(&format!("Work on {branch}"));
        script.extend(parent.map(|parent| format!("from {parent}\n")));
        for (path, text) in files {
            script += &format!("M 100644 inline {path}\n{}", data(text));
        }
        script += "\nget-mark :1\n";
        let mut import = self.repo.command("git");
        import.args(["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--force"]);
        let id = String::from_utf8(pipe(&mut import, script.as_bytes())).unwrap();
        assert!(!id.is_empty(), "git could not commit to {branch}");
        id.trim().to_owned()
    }

    /// Answers a fetch or a push. `rest` is the part of the path after the repository's name.
    pub fn serve(&self, request: &Request, rest: &str) -> Response {
        let mut backend = self.repo.command("git");
        for setting in [
            "http.receivepack=true",
            "uploadpack.allowAnySHA1InWant=true",
            "uploadpack.allowFilter=true",
            "transfer.hideRefs=refs/fork",
            "receive.hideRefs=refs/pull",
            "receive.hideRefs=refs/merge-requests",
        ] {
            backend.args(["-c", setting]);
        }
        backend.arg("http-backend").envs([
            ("GIT_PROJECT_ROOT", &*self.folder()),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", rest),
            ("REQUEST_METHOD", &request.method),
            ("QUERY_STRING", request.query_string()),
            ("CONTENT_TYPE", request.header("content-type")),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
            ("GIT_PROTOCOL", request.header("git-protocol")),
        ]);
        let output = pipe(backend.stderr(Stdio::null()), &request.body);
        let mut response = Response::read(200, &output[..]).unwrap();
        if let Some(status) = response.headers.remove("status") {
            response.status = status[..3].parse().unwrap();
        }
        response
    }
}

fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap().stdout
    })
}
