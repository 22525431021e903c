//! The `read` tool.

use std::ops::Range;

use super::{Arguments, MAX_ANSWER_BYTES, clip};
use crate::agent::Workspace;

const USUAL_LINES: u32 = 400;
const MAX_LINE_BYTES: usize = 2000;

pub fn read(arguments: Arguments, workspace: &Workspace) -> Result<String, String> {
    let path = arguments.text("path")?;
    let first = arguments.number("offset")?.unwrap_or(1) as usize;
    let limit = arguments.number("limit")?.unwrap_or(USUAL_LINES) as usize;
    workspace.show(path, |text| numbered(text, first, limit))
}

fn numbered(text: &str, first: usize, limit: usize) -> (String, Range<usize>) {
    let total = text.lines().count();
    if first > total {
        return (format!("[The file has {total} lines.]"), 0..0);
    }
    let (mut answer, mut last) = (String::new(), first);
    for (line, number) in text.lines().zip(1..).skip(first - 1).take(limit) {
        let row = format!("{number}\t{}\n", clip(line, MAX_LINE_BYTES));
        if answer.len() + row.len() > MAX_ANSWER_BYTES {
            break;
        }
        answer += &row;
        last = number;
    }
    if last < total {
        answer += &format!("[Lines {first}-{last} of {total}. Go on with offset {}.]", last + 1);
    }
    (answer, first - 1..last)
}
