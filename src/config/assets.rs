//! The themes, keymaps, agents and other files that are built into the binary.

use include_dir::{Dir, DirEntry, include_dir};

static ROOTS: [(&str, Dir<'static>); 4] = [
    ("agents", include_dir!("$CARGO_MANIFEST_DIR/agents")),
    ("assets", include_dir!("$CARGO_MANIFEST_DIR/assets")),
    ("keymaps", include_dir!("$CARGO_MANIFEST_DIR/keymaps")),
    ("themes", include_dir!("$CARGO_MANIFEST_DIR/themes")),
];

/// The file at a path such as `themes/dark.yaml`.
pub fn get(path: &str) -> Option<&'static str> {
    let (_, root, rest) = locate(path)?;
    root.get_file(rest)?.contents_utf8()
}

/// The sorted paths of all files under `dir`, at any depth, in the form that [`get`] takes.
pub fn list(dir: &str) -> Vec<String> {
    let Some((name, root, rest)) = locate(dir.trim_end_matches('/')) else { return Vec::new() };
    let mut pending = Vec::from_iter(if rest.is_empty() { Some(root) } else { root.get_dir(rest) });
    let mut paths = Vec::new();
    while let Some(dir) = pending.pop() {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) => pending.push(dir),
                DirEntry::File(file) => paths.push(format!("{name}/{}", file.path().display())),
            }
        }
    }
    paths.sort();
    paths
}

fn locate(path: &str) -> Option<(&'static str, &'static Dir<'static>, &str)> {
    let (top, rest) = path.split_once('/').unwrap_or((path, ""));
    let (name, root) = ROOTS.iter().find(|(name, _)| *name == top)?;
    Some((name, root, rest))
}
