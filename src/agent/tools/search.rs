//! The `grep` and `glob` tools.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
};

use globset::GlobBuilder;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, sinks};
use tokio_util::sync::CancellationToken;

use super::{Arguments, MAX_ANSWER_BYTES, clip};
use crate::{
    agent::{Workspace, parallel::map_until},
    git::is_binary,
    model::{RepoPath, visible_line},
};

const MAX_MATCHES: usize = 100;
const MAX_PATHS: usize = 200;
const MAX_CONTEXT_LINES: u32 = 10;
const MAX_LINE_BYTES: usize = 300;

pub fn glob(arguments: Arguments, workspace: &Workspace) -> Result<String, String> {
    let paths = select(workspace, arguments, Some(arguments.text("pattern")?))?;
    let shown = paths.iter().take(MAX_PATHS);
    let mut rows: Vec<_> = shown.map(|path| visible_line(&path.to_text()).into_owned()).collect();
    match paths.len() {
        0 => rows.push("No file matches.".to_owned()),
        1..=MAX_PATHS => {}
        all => rows.push(format!("[The first {MAX_PATHS} of {all} files. Narrow the pattern.]")),
    }
    Ok(rows.join("\n"))
}

pub fn grep(
    arguments: Arguments,
    workspace: &Workspace,
    stop: &CancellationToken,
) -> Result<String, String> {
    let matcher = RegexMatcherBuilder::new()
        .case_insensitive(arguments.flag("ignore_case"))
        .fixed_strings(arguments.flag("literal"))
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(arguments.text("pattern")?)
        .map_err(|error| format!("{error}\nCorrect the pattern, or set `literal`."))?;
    let context = arguments.number("context")?.unwrap_or(0).min(MAX_CONTEXT_LINES) as usize;
    let paths = select(workspace, arguments, arguments.optional_text("glob")?)?;
    if paths.is_empty() {
        return Err("No file has that path and glob, so nothing was searched.".to_owned());
    }
    let found = &AtomicUsize::new(0);
    let enough = || found.load(Ordering::Relaxed) > MAX_MATCHES || stop.is_cancelled();
    let by_file = map_until(&paths, enough, || {
        let (mut searcher, matcher) = (Searcher::new(), matcher.clone());
        move |path: &RepoPath| {
            let bytes = workspace.bytes(path).unwrap_or_default();
            if is_binary(&bytes) || matching_lines(&mut searcher, &matcher, &bytes, 1).is_empty() {
                return Vec::new();
            }
            // Only a match in the masked text counts, or patterns could spell out a secret.
            let text = workspace.masked(&bytes);
            let lines = matching_lines(&mut searcher, &matcher, text.as_bytes(), MAX_MATCHES + 1);
            found.fetch_add(lines.len(), Ordering::Relaxed);
            excerpts(path, &text, &lines, context)
        }
    });
    let mut answer = String::new();
    for (index, excerpt) in by_file.iter().flatten().enumerate() {
        if index == MAX_MATCHES || answer.len() + excerpt.len() > MAX_ANSWER_BYTES {
            return Ok(answer + "[There are more matches. Narrow the pattern, path or glob.]");
        }
        answer += excerpt;
    }
    Ok(if answer.is_empty() { format!("No match in {} files.", paths.len()) } else { answer })
}

/// The files under the `path` argument that match `pattern`: by name if it has no `/`, else from
/// that folder or from the top.
fn select(
    workspace: &Workspace,
    arguments: Arguments,
    pattern: Option<&str>,
) -> Result<Vec<RepoPath>, String> {
    let scope = workspace.relative(arguments.optional_text("path")?.unwrap_or_default())?;
    let paths = workspace.paths(&scope)?;
    let Some(pattern) = pattern.map(|pattern| pattern.trim().trim_start_matches("./")) else {
        return Ok(paths);
    };
    let pattern = match pattern {
        folder if folder.ends_with('/') => format!("{folder}**"),
        name if !name.contains('/') => format!("**/{name}"),
        whole => whole.to_owned(),
    };
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    // Unlike a single matcher, a set reports a pattern that is too large instead of panicking.
    let glob = glob.and_then(|glob| globset::GlobSet::new([glob])).map_err(|e| e.to_string())?;
    let matches = |path: &RepoPath| {
        let path = path.to_path();
        glob.is_match(&path) || path.strip_prefix(&scope).is_ok_and(|rest| glob.is_match(rest))
    };
    Ok(paths.into_iter().filter(matches).collect())
}

/// The indexes of the first `limit` lines that match.
fn matching_lines(
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    bytes: &[u8],
    limit: usize,
) -> Vec<usize> {
    let mut lines = Vec::new();
    let sink = sinks::Bytes(|number, _: &[u8]| -> io::Result<bool> {
        lines.push(number as usize - 1);
        Ok(lines.len() < limit)
    });
    searcher.search_slice(matcher, bytes, sink).map(|()| lines).unwrap_or_default()
}

/// One entry for each match, with those neighbours that no earlier entry shows.
fn excerpts(path: &RepoPath, text: &str, matches: &[usize], context: usize) -> Vec<String> {
    let path = visible_line(&path.to_text()).into_owned();
    let needed = matches.last().map_or(0, |last| last + context + 1);
    let lines: Vec<&str> = text.lines().take(needed).collect();
    let mut shown = 0;
    let excerpt = |at: &usize| {
        let range = at.saturating_sub(context).max(shown)..(at + context + 1).min(lines.len());
        shown = range.end;
        let row = |index| format!("{path}:{}: {}\n", index + 1, clip(lines[index], MAX_LINE_BYTES));
        range.map(row).collect()
    };
    matches.iter().map(excerpt).collect()
}
