//! Where GitLab lets a note go.

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::{Value, json};

use super::{
    super::world::{Anchor, FilePatch, Line, Row, World},
    bad_parameter, refusal, shapes,
};
use crate::support::http::Response;

const SHAS: [&str; 3] = ["base_sha", "start_sha", "head_sha"];
const TEXTS: [&str; 3] = ["position_type", "old_path", "new_path"];
const LINES: [&str; 2] = ["old_line", "new_line"];

pub fn sha1(text: &str) -> String {
    let sum = digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes());
    sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn position(anchor: &Anchor) -> Value {
    let (version, file) = (&anchor.version, anchor.version.file(&anchor.path).unwrap());
    let mut shown = json!({
        "base_sha": version.merge_base,
        "start_sha": version.start,
        "head_sha": version.head,
        "old_path": file.old_path,
        "new_path": file.path,
        "position_type": if anchor.end.is_some() { "text" } else { "file" },
    });
    let row = |line: Line| file.unfolded_row(line.is_old, line.number);
    if let Some(last) = anchor.end.map(row) {
        (shown["old_line"], shown["new_line"]) = (last.line(true).into(), last.line(false).into());
        let range =
            |first| json!({ "start": range_end(file, first), "end": range_end(file, last) });
        shown["line_range"] = anchor.start.map(row).map(range).into();
    }
    shown
}

/// What is checked even of a draft.
pub fn check_shape(position: &Value) -> Result<(), Response> {
    let fits = |name: &str, value: &Value| match name {
        "line_range" => value["start"].is_object() && value["end"].is_object(),
        _ if LINES.contains(&name) => value.is_u64(),
        _ => (SHAS.contains(&name) || TEXTS.contains(&name)) && value.is_string(),
    };
    let given = position.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let wrong =
        given.filter(|(name, value)| !fits(name, value)).map(|(name, _)| (&**name, "invalid"));
    let absent = SHAS.into_iter().chain([TEXTS[0]]).filter(|name| position[name].is_null());
    let mut faults = wrong.chain(absent.map(|name| (name, "missing")));
    faults
        .next()
        .map_or(Ok(()), |(name, fault)| Err(bad_parameter(format!("position[{name}] is {fault}"))))
}

/// None unless the commits, both paths and both lines are exactly those of a version's diff.
pub fn anchor(world: &World, number: u64, position: &Value) -> Option<Anchor> {
    let version = world.get(number).versions.iter().rfind(|version| {
        let ids = [&version.merge_base, &version.start, &version.head];
        SHAS.iter().zip(ids).all(|(name, id)| position[name] == **id)
    })?;
    let file = version
        .file(position["new_path"].as_str()?)
        .filter(|file| position["old_path"] == file.old_path)?;
    let mut anchor =
        Anchor { version: version.clone(), path: file.path.clone(), start: None, end: None };
    let [old, new] = LINES.map(|name| position[name].as_u64().map(|line| line as u32));
    if position["position_type"] == "file" {
        return (old, new).eq(&(None, None)).then_some(anchor);
    }

    let exists = |row: &Row| {
        let text = || world.remote.git(&["show", &format!("{}:{}", version.head, file.path)]);
        row.hunk > 0
            || (!"AD".contains(file.status)
                && (1..=text().lines().count()).contains(&(row.new as usize)))
    };
    let last = Some(file.unfolded_row(new.is_none(), new.or(old)?)).filter(exists)?;
    if (last.line(true), last.line(false)) != (old, new) || shapes::is_too_large(file) {
        return None;
    }
    anchor.end = Some(line(last));
    if let Some(range) = position.get("line_range").filter(|range| !range.is_null()) {
        let is_told = |row: &Row, told: &Value| {
            let right = range_end(file, *row);
            let is_optional = |name: &str| LINES.contains(&name) && told[name].is_null();
            right
                .as_object()
                .unwrap()
                .iter()
                .all(|(name, value)| told[name] == *value || is_optional(name))
        };
        let first = file.rows().into_iter().find(|row| is_told(row, &range["start"]))?;
        (is_told(&last, &range["end"]) && (first.old, first.new) <= (last.old, last.new))
            .then_some(())?;
        anchor.start = (first != last).then(|| line(first));
    }
    Some(anchor)
}

/// Null for a file, as for a bad anchor.
pub fn line_code(anchor: &Anchor) -> Option<Value> {
    let (file, end) = anchor.version.file(&anchor.path).zip(anchor.end)?;
    Some(range_end(file, file.unfolded_row(end.is_old, end.number))["line_code"].take())
}

pub fn misplaced() -> Response {
    refusal(
        400,
        r#"400 Bad request - Note {:line_code=>["can't be blank", "must be a valid line code"]}"#,
    )
}

fn line(row: Row) -> Line {
    let is_old = row.sign == '-';
    Line { is_old, number: if is_old { row.old } else { row.new } }
}

fn range_end(file: &FilePatch, row: Row) -> Value {
    json!({
        "line_code": format!("{}_{}_{}", sha1(&file.path), row.old, row.new),
        "type": if row.sign == '+' { "new" } else { "old" },
        "old_line": row.line(true),
        "new_line": row.line(false),
    })
}
