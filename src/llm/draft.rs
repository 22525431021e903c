//! An answer while it streams in, in terms that every protocol shares.

use serde_json::{Map, Value};

use super::{Stop, StreamEvent, ToolCall};
use crate::model::Usage;

#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub calls: Vec<Call>,
    /// Bytes of reasoning, for an estimate when the server counts nothing.
    pub reasoning_bytes: usize,
    /// Its cost is that on the server's bill, if it sends one.
    pub usage: Usage,
    /// Set once the answer is whole, though its usage may still follow.
    pub stop: Option<Stop>,
    /// Nothing more will come.
    pub ended: bool,
    /// Not yet passed on.
    pub events: Vec<StreamEvent>,
    /// Keeps made-up ids apart from those of other turns.
    turn: usize,
}

#[derive(Default)]
pub struct Call {
    pub id: String,
    pub name: String,
    written: String,
    nesting: Nesting,
    parsed: Option<Value>,
}

/// Where JSON stands after the text so far, so that it is not parsed anew for each fragment.
#[derive(Default)]
struct Nesting {
    open_braces: isize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Draft {
    pub fn new(turn: usize) -> Self {
        Self { turn, ..Self::default() }
    }

    pub fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.push_str(text);
            self.events.push(StreamEvent::Text(text.to_owned()));
        }
    }

    /// Returns the call's position in `calls`.
    pub fn begin_call(&mut self, id: &str, name: &str) -> usize {
        let position = self.calls.len();
        let (mut id, mut number) = (id.to_owned(), position);
        while id.is_empty() || self.calls.iter().any(|call| call.id == id) {
            (id, number) = (format!("call_{}_{number}", self.turn), number + 1);
        }
        self.calls.push(Call { id, name: name.to_owned(), ..Call::default() });
        position
    }

    /// Announces the call if this fragment completes it. An object can end only once, so nothing
    /// that follows changes what was announced.
    pub fn add_arguments(&mut self, position: usize, fragment: &str) {
        let Some(call) = self.calls.get_mut(position).filter(|call| !call.is_whole()) else {
            return;
        };
        call.written.push_str(fragment);
        fragment.bytes().for_each(|byte| call.nesting.pass(byte));
        if call.nesting.open_braces == 0
            && call.written.trim_end().ends_with('}')
            && !call.name.is_empty()
        {
            call.parsed = serde_json::from_str::<Map<_, _>>(&call.written).ok().map(Value::from);
            if call.is_whole() {
                self.events.push(StreamEvent::ToolCall(call.finished()));
            }
        }
    }

    /// Replaces the fragments so far with the server's final word.
    pub fn set_arguments(&mut self, position: usize, whole: &str) {
        if let Some(call) = self.calls.get_mut(position).filter(|_| !whole.is_empty()) {
            (call.written, call.nesting) = Default::default();
            self.add_arguments(position, whole);
        }
    }

    /// Completes the calls that have no arguments, unless the answer was cut before it got to them.
    pub fn close(&mut self) {
        for position in 0..self.calls.len() {
            if self.stop == Some(Stop::Finished) && self.calls[position].written.trim().is_empty() {
                self.add_arguments(position, "{}");
            }
        }
    }

    pub fn output_bytes(&self) -> usize {
        let arguments: usize = self.calls.iter().map(|call| call.written.len()).sum();
        self.text.len() + self.reasoning_bytes + arguments
    }
}

impl Call {
    pub fn is_whole(&self) -> bool {
        self.parsed.is_some()
    }

    pub fn finished(&self) -> ToolCall {
        let arguments = self.parsed.clone().ok_or_else(|| {
            let fault = match serde_json::from_str::<Map<_, _>>(&self.written) {
                Err(error) if error.is_eof() => "they end too soon".to_owned(),
                Err(error) if error.is_syntax() => error.to_string(),
                _ => "they must be an object, for a named tool".to_owned(),
            };
            format!("The arguments are not valid JSON: {fault}. Make the call again.")
        });
        ToolCall { id: self.id.clone(), name: self.name.clone(), arguments }
    }
}

impl Nesting {
    fn pass(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string ^= true,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' => self.open_braces += 1,
            b'}' => self.open_braces -= 1,
            _ => {}
        }
    }
}
