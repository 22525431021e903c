//! An input is a letter for the kind of file, and its text.

use std::{path::Path, sync::Arc};

use bstr::ByteSlice;
use revdeck::{
    agent::Library,
    model::{
        FileEdit, Patch,
        secrets::{self, Masker, PLACEHOLDER},
        visible_line,
    },
    review::import,
    workflow::writers::confine_edits,
};

pub const SEEDS: &[&str] = &[
    "a---\nDescription: Finds bugs\nmodel: a/b, c/d\ntools:\n  Read: true\ncolour: red\n---\nLook.",
    "creview: &a {verify: false, ignorePatterns: ['*.md']}\nlimits: {maxCost: 1}\nx: *a\n",
    "eexport AGENT_MODEL='a/b' # c\nGITLAB_URL=\"${HOME}\\n\"\nagent_api_key=x\n",
    "i{\"issues\":[{\"file\":\"./a\",\"line\":\"2\",\"severity\":\"HIGH\",\"title\":\"b\",\"problem\":\"c\"}]}",
    "i[{\"description\":\"a\",\"check_name\":\"b\",\"severity\":\"major\",\
     \"location\":{\"path\":\"C:\\\\a/../b\",\"lines\":{\"begin\":1,\"end\":2}}}]",
    "i{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"t\",\"rules\":[{\"id\":\"r\"}]}},\
     \"originalUriBaseIds\":{\"A\":{\"uri\":\"file:///top/\"}},\"results\":[{\"ruleIndex\":0,\
     \"message\":{\"text\":\"{0} {{\",\"arguments\":[\"a\"]},\"locations\":[{\"physicalLocation\":{\
     \"artifactLocation\":{\"uri\":\"a%20b\",\"uriBaseId\":\"A\"},\"region\":{\"startLine\":2}}}]}]}]}",
    "l# Log\r\n\r\n## [Unreleased]\r\n### Added\r\n- a\r\n\r\n1.0.0\n-----\n* b\n[a]: b\
     \0# Log\n\n## [Unreleased]\n### Added\n- a\n- c\n  d\n### Fixed\n- e\n\n## v2.0 - 2020-01-01\n- f",
    concat!(
        "spassword = \"k9Fq2xLm7Tz\"\nurl: a://b:k9Fq2xLm7Tz@c\nghp",
        "_a1B2c3D4e5F6a1B2c3D4e5F6a1B2c3D4e5F6"
    ),
    concat!(
        "s-----BEGIN PRIVATE",
        " KEY-----\\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nAuthorization: Bearer é1"
    ),
];

pub fn check(input: &[u8]) {
    let Some((kind, bytes)) = input.split_first() else { return };
    let text = bytes.to_str_lossy();
    match kind {
        b'a' => warnings_are_safe_to_print(".revdeck/agents/review/a.md", &text),
        b'c' => warnings_are_safe_to_print(".revdeck/config.yaml", &text),
        b'e' => warnings_are_safe_to_print(".env", &text),
        b'i' => drop(import::parse(bytes, Some(Path::new("/top")))),
        b'l' => a_changelog_loses_no_line(bytes),
        b's' => masking_can_be_undone(&text),
        _ => {}
    }
}

fn warnings_are_safe_to_print(path: &'static str, text: &str) {
    let Ok(config) = super::config(path, text) else { return };
    assert!(config.warnings.iter().all(|warning| visible_line(warning) == *warning));
    if path.ends_with(".md") {
        let _ = Library::new(Arc::new(config)).load(&"review/a".parse().unwrap(), &[]);
    }
}

/// `texts` are the file and, after a NUL byte, what a model proposes for it.
fn a_changelog_loses_no_line(texts: &[u8]) {
    let Some((file, proposed)) = texts.split_once_str("\0") else { return };
    let (before, after) = (Some(file.to_vec()), Some(proposed.to_vec()));
    let edits = vec![FileEdit { path: "CHANGELOG.md".into(), before, after, mode: None }];
    let patch = Patch { title: String::new(), edits, fixes: Vec::new() };
    let Ok(Some(kept)) = confine_edits("task/changelog-updater", Some(patch), |_| {}) else {
        return;
    };
    let merged = kept.edits[0].after.as_deref().unwrap();
    let words = |text: &[u8]| {
        let text = text.to_str_lossy().replace('\u{feff}', "");
        Vec::from_iter(text.split_whitespace().map(str::to_owned))
    };
    let mut now = words(merged).into_iter();
    assert!(words(file).iter().all(|word| now.any(|it| it == *word)), "{:?}", merged.as_bstr());
}

fn masking_can_be_undone(text: &str) {
    let found = secrets::find(text);
    assert!(found.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    let masker = Masker::salted([], "salt");
    let masked = masker.mask(text);
    assert_eq!(masked.lines().count(), text.lines().count());
    if !text.contains(PLACEHOLDER) {
        assert_eq!(masker.unmask(&masked), text);
        assert!(masked.matches(PLACEHOLDER).count() >= found.len());
    }
}
