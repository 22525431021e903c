//! A client of `revdeck mcp` that speaks JSON-RPC by hand.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::TestRepo;

pub struct Guest {
    pub server: Child,
    answers: BufReader<ChildStdout>,
    sent: u32,
}

impl Guest {
    pub fn start(repo: &TestRepo, args: &[&str]) -> Self {
        let mut command = repo.command(&TestRepo::binary());
        command.arg("mcp").args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut guest = Self { server, answers, sent: 0 };
        let client = json!({ "name": "Test Agent\u{1b}", "version": "1" });
        guest.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        guest.write(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        guest
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.write(
            json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }),
        );
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Calls a tool, which must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.attempt(tool, arguments).unwrap()
    }

    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let response = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = response["result"]["content"][0]["text"].as_str();
        let text = text.unwrap_or_else(|| panic!("{response}")).to_owned();
        if response["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // Waiting closes its input, at which it must end by itself.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}
