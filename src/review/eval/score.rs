//! Pairs a review's findings with the faults that it should have found.

use super::Expected;
use crate::model::{Lines, Side, Thread};

/// How many lines a finding may be off by.
const TOLERANCE: u32 = 2;

pub struct Score {
    pub found: usize,
    pub missed: Vec<Expected>,
    /// Findings of nothing expected, and second findings of the same fault.
    pub extra: Vec<Thread>,
}

impl Score {
    /// Each finding counts for one fault at most, and as many faults are paired as can be.
    pub(super) fn new(expected: &[Expected], findings: Vec<Thread>) -> Self {
        let fitting =
            |fault| (0..findings.len()).filter(|index| reports(&findings[*index], fault)).collect();
        let choices: Vec<Vec<usize>> = expected.iter().map(fitting).collect();
        let mut owners = vec![None; findings.len()];
        let unpaired =
            |fault: &usize| !pair(*fault, &choices, &mut owners, &mut vec![false; findings.len()]);
        let missed: Vec<_> =
            (0..expected.len()).filter(unpaired).map(|fault| expected[fault].clone()).collect();
        let extra = findings.into_iter().zip(owners).filter(|(_, owner)| owner.is_none());
        Self {
            found: expected.len() - missed.len(),
            missed,
            extra: extra.map(|(finding, _)| finding).collect(),
        }
    }
}

/// Gives `fault` a finding, moving other faults to their next choices if it must.
fn pair(
    fault: usize,
    choices: &[Vec<usize>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    choices[fault].iter().any(|&finding| {
        let is_free = !std::mem::replace(&mut tried[finding], true)
            && owners[finding].is_none_or(|owner| pair(owner, choices, owners, tried));
        if is_free {
            owners[finding] = Some(fault);
        }
        is_free
    })
}

fn reports(finding: &Thread, fault: &Expected) -> bool {
    // Removed lines, and the file as a whole, have no number on the new side to compare.
    let span = finding.anchor.span.as_ref().filter(|span| span.side == Side::New);
    let is_near = span.zip(fault.lines).map(|(span, Lines { start, end })| {
        span.lines
            .overlaps(Lines::new(start.saturating_sub(TOLERANCE), end.saturating_add(TOLERANCE)))
    });
    let text = format!("{} {}", finding.title, finding.body).to_lowercase();
    let is_mentioned = fault.mentions.iter().any(|word| text.contains(&word.to_lowercase()));
    finding.anchor.path == fault.path
        && match is_near {
            Some(is_near) => is_near && (is_mentioned || fault.mentions.is_empty()),
            None => is_mentioned || (fault.mentions.is_empty() && fault.lines.is_none()),
        }
}
