//! Puts a run's question to the person at the terminal.

use std::io::{self, IsTerminal};

use super::output;
use crate::model::{Decision, plan::Inquiry};

/// Blocks. Without a terminal, or given an empty line, there is no answer.
pub fn answer(inquiry: &Inquiry) -> Decision {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Decision::No;
    }
    output::note(&format!("\n{}", inquiry.question));
    for (number, option) in (1..).zip(&inquiry.options) {
        output::note(&format!("  {number}. {option}"));
    }
    loop {
        output::note(match (inquiry.is_closed, inquiry.options.is_empty()) {
            (true, _) => "Type a number; Enter alone leaves it for later:",
            (false, false) => "Type a number, or your own answer; Enter alone leaves it for later:",
            (false, true) => "Type your answer; Enter alone leaves it for later:",
        });
        let typed = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        let place = typed.trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (typed.trim(), place.and_then(|place| inquiry.options.get(place))) {
            ("", _) => return Decision::No,
            (_, Some(option)) => return Decision::Text(option.clone()),
            (own, None) if !inquiry.is_closed => return Decision::Text(own.to_owned()),
            _ => {}
        }
    }
}
