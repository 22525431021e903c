//! What the stand-in model says in one turn.

use serde_json::{Value, json};

/// Built step by step: `Answer::new().call("report_finding", finding).hold().finish()`.
#[derive(Debug, Clone)]
pub struct Answer {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) steps: Vec<Step>,
    pub(super) ending: Ending,
    /// Input and output tokens.
    pub(super) usage: (u64, u64),
}

#[derive(Debug, Clone)]
pub(super) enum Step {
    Text(String),
    Call { name: String, arguments: String },
    Raw(Vec<u8>),
    Hold,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Proper,
    OutOfTokens,
    Cut,
}

impl Answer {
    /// An empty answer that reports 100 tokens in and 10 out.
    pub fn new() -> Self {
        let (headers, steps) = Default::default();
        Self { status: 200, headers, steps, ending: Ending::Proper, usage: (100, 10) }
    }

    /// An HTTP error with a provider's usual body.
    pub fn error(status: u16, message: &str) -> Self {
        Self::raw(status, json!({ "error": { "message": message } }).to_string())
    }

    /// Exactly these bytes.
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, ..Self::new() }.bytes(body).cut()
    }

    /// More of a raw answer, in a write of its own.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.step(Step::Raw(bytes.into()))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn text(self, text: &str) -> Self {
        self.step(Step::Text(text.to_owned()))
    }

    pub fn call(self, name: &str, arguments: Value) -> Self {
        self.raw_call(name, &arguments.to_string())
    }

    /// A call whose arguments need not be JSON.
    pub fn raw_call(self, name: &str, arguments: &str) -> Self {
        self.step(Step::Call { name: name.to_owned(), arguments: arguments.to_owned() })
    }

    /// Calls a reviewer's `finish` tool.
    pub fn finish(self) -> Self {
        self.call("finish", json!({ "summary": "Done." }))
    }

    /// Keeps the stream open here until the test releases it. As the first step, it also holds
    /// back the HTTP headers.
    pub fn hold(self) -> Self {
        self.step(Step::Hold)
    }

    pub fn usage(self, input: u64, output: u64) -> Self {
        Self { usage: (input, output), ..self }
    }

    /// Ends as a model does at its output limit.
    pub fn out_of_tokens(self) -> Self {
        Self { ending: Ending::OutOfTokens, ..self }
    }

    /// Hangs up after the last step, with no closing event.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}
