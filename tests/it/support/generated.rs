//! Files of the repository that are made from the code. `REVDECK_UPDATE=1` writes them anew.

use std::{
    fs,
    path::{Path, PathBuf},
};

const START: &str = "<!-- generated -->\n";
const END: &str = "<!-- /generated -->\n";

/// A path from the top of this repository.
pub fn project_file(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn is_updating() -> bool {
    std::env::var_os("REVDECK_UPDATE").is_some()
}

#[track_caller]
pub fn assert_file(path: impl AsRef<Path>, text: &str) {
    let path = project_file(path);
    let is_current = fs::read_to_string(&path).is_ok_and(|stored| stored == text);
    if !is_current && is_updating() {
        return fs::write(path, text).unwrap();
    }
    assert!(is_current, "{} is out of date; run the tests with REVDECK_UPDATE=1", path.display());
}

/// The same for the part of a page that is between the two markers.
#[track_caller]
pub fn assert_part(page: &str, text: &str) {
    let stored = fs::read_to_string(project_file(page)).unwrap();
    let (before, after) = (stored.split_once(START).unwrap().0, stored.split_once(END).unwrap().1);
    assert_file(page, &format!("{before}{START}{text}\n{END}{after}"));
}
