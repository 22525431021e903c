//! What the agent is told: the topic, the change, and the conversation so far.

use bstr::ByteSlice;

use super::Query;
use crate::{
    model::{
        Anchor, Diff, Origin, Place, Side, Thread,
        secrets::{Masker, is_key_file},
        talk::{Exchange, Headway, Topic},
        visible, visible_line,
    },
    review::fenced,
    workflow::writers::change,
};

/// Shown on each side of the lines in question.
const CONTEXT_LINES: usize = 8;

type Dialogue = Vec<(String, String)>;

/// The earlier questions with their answers, and the new one. The first of them all opens with
/// the topic as it is now. The oldest give way when they pass `room` bytes.
pub fn messages(query: &Query, masker: &Masker, room: usize) -> Result<(Dialogue, String), String> {
    let opening = opening(query, masker, room)?;
    let answered =
        query.earlier.iter().rev().filter(|it| !it.answer.is_empty() || it.offer.is_some());
    let mut bytes = 0;
    let pairs = answered.map(|earlier| (earlier.question.clone(), recalled(earlier)));
    let mut earlier = Vec::from_iter(pairs.take_while(|(question, answer)| {
        let is_latest = bytes == 0;
        bytes += question.len() + answer.len();
        is_latest || bytes <= room
    }));
    earlier.reverse();
    let mut request = query.exchange.question.clone();
    let first = earlier.first_mut().map_or(&mut request, |(question, _)| question);
    *first = format!("{opening}\n\nThe user says:\n\n{first}");
    Ok((earlier, request))
}

fn opening(query: &Query, masker: &Masker, room: usize) -> Result<String, String> {
    let diff = &*query.diff;
    let anchor = match (&query.exchange.topic, &query.thread) {
        (Topic::Code(anchor), _) => anchor,
        (_, Some(thread)) => &thread.anchor,
        (Topic::Thread(id), None) => return Err(format!("the thread {id} no longer exists")),
    };
    if is_key_file(&anchor.path) {
        return Err(format!("{} is a key file, which no model may see", anchor.path));
    }
    let mut parts = vec![format!("The change under review is: {}.", visible_line(&diff.label))];
    let (own, others): (Vec<_>, Vec<_>) =
        diff.files.iter().partition(|file| file.path == anchor.path);
    let for_others = if own.is_empty() { room } else { room / 4 };
    parts.extend((!own.is_empty()).then(|| change(diff, own, masker, room / 2)));
    parts.extend((!others.is_empty()).then(|| change(diff, others, masker, for_others)));
    parts.push(match anchor.is_whole() {
        true => "The conversation is about the change as a whole.".to_owned(),
        false => code(diff, anchor, masker, room / 4),
    });
    parts.extend(query.thread.iter().map(thread));
    Ok(parts.join("\n\n"))
}

/// The lines are cut from the masked file, since a secret may span more lines than were selected.
fn code(diff: &Diff, anchor: &Anchor, masker: &Masker, room: usize) -> String {
    let path = visible_line(&anchor.path.to_text()).into_owned();
    let Some(span) = &anchor.span else {
        return format!("The conversation is about the file {path}.");
    };
    let loaded = diff.file(&anchor.path).map(|file| diff.load(file));
    let found = loaded.as_ref().and_then(|loaded| Some((anchor.place(loaded), loaded.text()?)));
    let Some((Place::Lines(side, lines), text)) = found else {
        return format!(
            "The conversation is about code that was at {path}:{}, and is no longer in the change.",
            span.lines
        );
    };
    let text = text.text(side);
    let whole = text.bytes().to_str_lossy();
    let masked = masker.mask(&whole);
    let numbers =
        (0..text.line_count()).filter(|index| text.is_known(*index)).map(|index| index + 1);
    let near = |number: u32| {
        number as usize + CONTEXT_LINES >= lines.start as usize
            && number as usize <= lines.end as usize + CONTEXT_LINES
    };
    let mut rows = String::new();
    for (number, line) in numbers.zip(masked.lines()).filter(|(number, _)| near(*number)) {
        let mark = if (lines.start..=lines.end).contains(&number) { '>' } else { ' ' };
        if rows.len() > room {
            rows += &format!("[Read on from line {number} if you need to.]\n");
            break;
        }
        let line = &line[..line.floor_char_boundary(room)];
        rows += &format!("{mark}{number} {}\n", visible(line));
    }
    let version = if side == Side::Old { " in the old version of the file" } else { "" };
    format!(
        "The conversation is about {path}:{lines}{version}, marked with `>`:\n\n{}",
        fenced("code", &rows)
    )
}

fn thread(thread: &Thread) -> String {
    let who = |origin: &Origin| match origin {
        Origin::User => "the user".to_owned(),
        origin => format!("{} ({})", origin.name(), origin.kind()),
    };
    let severity = thread.severity.map(|it| format!(", severity {it}")).unwrap_or_default();
    let mut text = format!(
        "From {}, {}{severity}:\n{}\n",
        who(&thread.origin),
        thread.state.name(),
        thread.editable_text()
    );
    text.extend(
        thread.reason.iter().map(|why| format!("\nWhy it was {}: {why}\n", thread.state.name())),
    );
    text.extend(
        thread.replies.iter().map(|it| format!("\nReply from {}:\n{}\n", who(&it.origin), it.body)),
    );
    format!("It concerns this thread of the review:\n\n{}", fenced("thread", &visible(&text)))
}

/// An earlier answer, with what became of it.
fn recalled(exchange: &Exchange) -> String {
    let mut remarks = Vec::from_iter(exchange.deeds.iter().map(|deed| deed.describe()));
    if exchange.progress != Headway::Answered {
        remarks.push("This answer was cut short".to_owned());
    }
    remarks.extend(exchange.offer.iter().flat_map(|offer| {
        offer.files.iter().map(|path| match offer.applied.contains(path) {
            true => format!("The user applied the edit of {path}"),
            false => format!("The edit of {path} was not applied, so the file does not have it"),
        })
    }));
    let remarks = remarks.iter().map(|remark| format!("\n[{remark}]"));
    [exchange.answer.clone()].into_iter().chain(remarks).collect()
}
