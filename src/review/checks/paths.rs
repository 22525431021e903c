//! What a path says about the purpose of a file.

use crate::model::RepoPath;

/// Whether the file holds prose.
pub fn is_document(path: &RepoPath) -> bool {
    has_extension(path, &["md", "mdx", "markdown", "rst", "txt", "adoc", "tex"])
}

/// Whether the file belongs to tests or examples, where broken and made-up data is the point.
pub fn is_specimen(path: &RepoPath) -> bool {
    const WORDS: &[&str] = &[
        "test",
        "tests",
        "testing",
        "testdata",
        "spec",
        "specs",
        "fixture",
        "fixtures",
        "example",
        "examples",
        "sample",
        "samples",
        "mock",
        "mocks",
        "snapshots",
        "invalid",
    ];
    let path = path.to_text().to_lowercase();
    path.split(['/', '.', '_', '-']).any(|word| WORDS.contains(&word))
}

pub fn has_extension(path: &RepoPath, extensions: &[&str]) -> bool {
    let name = path.name();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|ours| extensions.iter().any(|one| one.eq_ignore_ascii_case(ours)))
}
