//! `review complete`.

use revdeck::model::{PullState, Verdict};

use super::{buggy_pull, file_of, refusal};
use crate::{
    review::fixture::assert_has,
    support::{
        TestRepo,
        forge::{Account, on_each_forge},
    },
};

on_each_forge! {
    fn a_review_ends_with_a_verdict_or_by_closing(forge: TestForge) {
        let (number, repo) = (buggy_pull(&forge), forge.clone_as(Account::Reviewer));
        for ending in ["--reject", "--approve", "--abandon"] {
            repo.revdeck_ok(&["review", "complete", "1", ending]);
        }
        let verdicts = Vec::from_iter(forge.verdicts(number).into_iter().map(|it| it.1));
        assert_eq!(verdicts, [Verdict::RequestChanges, Verdict::Approve]);
        assert_eq!(forge.pull(number).state, PullState::Closed);
    }
}

#[test]
fn a_local_review_moves_into_a_dated_file_outside_the_repository() {
    let repo = TestRepo::with(&[("a.txt", "a\n")]);
    repo.write("a.txt", "a\nnew line\n");
    let complete = ["review", "complete", "--local", "--json"];
    assert_has(refusal(&repo, &complete), "nothing to archive");
    let id = repo.revdeck_ok(&["comments", "add", "a.txt:2", "Is this needed?"]);
    repo.revdeck_ok(&["comments", "reply", id.trim(), "It is."]);
    let status = repo.git(&["status", "--porcelain"]);

    let (path, text) = file_of(&repo.revdeck_ok(&complete));
    let name = path.file_name().unwrap().to_str().unwrap();
    let date = name.strip_suffix("-uncommitted.md").unwrap();
    assert!(
        date.len() == 6 && date.parse::<u32>().is_ok() && !path.starts_with(&repo.root),
        "{path:?}"
    );
    for part in ["# Review of ", "`a.txt:2`", "new line", "> Is this needed?", "> It is."] {
        assert_has(&text, part);
    }
    assert_eq!(repo.revdeck_ok(&["comments", "list", "--json"]).trim(), "[]");
    assert_eq!(repo.git(&["status", "--porcelain"]), status);

    repo.revdeck_ok(&["comments", "add", "a.txt:2", "A second round"]);
    let (second, later) = file_of(&repo.revdeck_ok(&complete));
    assert!(second != path && !later.contains("Is this needed?"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
}
