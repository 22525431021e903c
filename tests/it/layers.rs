//! The rules of the layout, checked against the source.

use std::{collections::HashMap, fs, path::Path};

use regex::Regex;

/// Each library that has one home, and that home.
const HOMES: [(&str, &str); 5] = [
    ("gix", "git"),
    ("octocrab", "forge"),
    ("rusqlite", "store"),
    ("ratatui", "tui"),
    ("rmcp", "mcp"),
];

/// The module, path and text of every file below `src/MODULE/`.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut waiting, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = waiting.pop() {
        let name = path.strip_prefix(&root).unwrap();
        if path.is_dir() {
            waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if name.iter().count() > 1 && name.extension().is_some_and(|it| it == "rs") {
            let module = name.iter().next().unwrap().to_string_lossy().into_owned();
            files.push((module, name.display().to_string(), fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

/// The first name of each path after `crate::`, with groups in braces opened.
fn imports(text: &str) -> Vec<&str> {
    let token = Regex::new(r"\w+|[{},]").unwrap();
    let mut names = Vec::new();
    for after in text.split("crate::").skip(1) {
        let (mut depth, mut starts_path) = (0, true);
        for token in token.find_iter(after).map(|found| found.as_str()) {
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                name if starts_path => names.push(name),
                _ => {}
            }
            starts_path = depth == 1 && matches!(token, "{" | ",");
            if depth == 0 {
                break;
            }
        }
    }
    names
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    assert_eq!(imports("use crate::{a::{b, c}, d,\n};\ncrate::e::f(g, h)"), ["a", "d", "e"]);
    let listed = include_str!("../../src/lib.rs").replace('\r', "");
    let rows = listed.split("\n\n").enumerate().flat_map(|(row, text)| {
        let names = text.lines().filter_map(|it| it.strip_prefix("pub mod ")?.strip_suffix(';'));
        names.map(move |name| (name, row))
    });
    let rows = HashMap::<_, _>::from_iter(rows);
    for (module, path, text) in sources() {
        for used in imports(&text) {
            assert!(used == module || rows[used] > rows[&*module], "{path} imports {used}");
        }
    }
}

#[test]
fn a_library_with_a_home_is_used_nowhere_else() {
    for (module, path, text) in sources() {
        for (library, home) in HOMES {
            let is_used = text.contains(&format!(" {library}::"));
            assert!(!is_used || module == home, "{path} uses {library}, which belongs to {home}");
        }
    }
}
