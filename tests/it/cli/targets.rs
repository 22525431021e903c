//! TARGET, and verbs typed in the cockpit.

use revdeck::{
    command,
    model::{Effort, ForgeKind, PullName, Request, Scope, Target},
};

use super::{error, parsed, piped};
use crate::{engine::changed_repo, support::TestRepo};

fn typed(repo: &TestRepo, text: &str) -> Result<Target, String> {
    command::target(&shell_words::split(text).unwrap(), &repo.env())
}

#[test]
fn every_form_of_target_means_what_it_does_in_git() {
    let repo = changed_repo();
    repo.write("main", "a program with the name of the branch");
    repo.write("mail", "From nobody");
    let s = str::to_owned;
    let branch = |base, head| Scope::Branch { base: s(base), head: s(head) };
    let named = |kind| Scope::Pull(PullName::In { kind, path: s("a/b"), number: 7 });
    let forms = [
        ("", Scope::Auto),
        ("--staged", Scope::Staged),
        ("--target --unstaged", Scope::Unstaged),
        ("main", Scope::Since(s("main"))),
        ("1234567", Scope::Since(s("1234567"))),
        ("'HEAD@{last week}'", Scope::Since(s("HEAD@{last week}"))),
        ("a b", branch("a", "b")),
        ("--target 'a b'", branch("a", "b")),
        ("a...", branch("a", "HEAD")),
        ("..b", Scope::Between { old: s("HEAD"), new: s("b") }),
        ("HEAD~2^!", Scope::Commit(s("HEAD~2"))),
        ("123", Scope::Pull(PullName::Number(123))),
        ("'#7'", Scope::Pull(PullName::Number(7))),
        ("--mr '!1234567'", Scope::Pull(PullName::Number(1_234_567))),
        ("--pr", Scope::Pull(PullName::Current)),
        ("--pr fix/7", Scope::Pull(PullName::Branch(s("fix/7")))),
        ("http://h/a/b/pull/7", Scope::Pull(PullName::Url(s("http://h/a/b/pull/7")))),
        ("--owner a --repo b --pr 7", named(ForgeKind::GitHub)),
        ("--project a/b --mr 7", named(ForgeKind::GitLab)),
        ("mail", Scope::PatchFile("mail".into())),
        ("../FIX.PATCH", Scope::PatchFile("../FIX.PATCH".into())),
    ];
    for (text, scope) in forms {
        assert_eq!(typed(&repo, text), Ok(scope.into()), "{text}");
    }
    assert_eq!(typed(&repo, "main -- src '*.md'").unwrap().paths, ["src", "*.md"]);
    for text in [
        "--staged main",
        "--staged --unstaged",
        "a..b c",
        "a b c",
        "-",
        "''",
        "main --pr 7",
        "--repo b --pr 7",
        "--project a/b --mr x",
        "--base-branch b",
    ] {
        assert!(typed(&repo, text).is_err(), "{text}");
    }
}

#[test]
fn a_verb_wins_over_a_branch_and_target_reaches_the_branch() {
    let repo = changed_repo();
    repo.git(&["branch", "undo"]);
    repo.commit("Evict");
    assert!(error(&repo, &["undo"]).contains("no edit"));
    assert!(repo.revdeck_ok(&["show-changes", "--target", "undo"]).contains("+    if entry"));
}

#[test]
fn a_patch_is_read_from_standard_input() {
    let repo = changed_repo();
    let patch = repo.git(&["diff"]);
    for source in ["-", "/dev/stdin"] {
        let changes = parsed(&piped(&repo, &["show-changes", "--json", source], &patch));
        assert_eq!(changes["files"][0]["additions"], 3);
    }
}

#[test]
fn bad_input_gets_one_line_that_says_what_to_do() {
    let repo = changed_repo();
    for (args, advice) in [
        (&["review", "nope"][..], "unknown revision `nope`"),
        (&["review", "gone.patch"], "gone.patch"),
        (&["review", "\x1b[2J"], "␛[2J"),
        (&["review", "-o", "no/such/folder/report.json"], "cannot write no/such/folder"),
        (&[], "needs a terminal"),
    ] {
        let message = error(&repo, args);
        assert!(message.contains(advice) && message.lines().count() == 1, "{message}");
    }
    std::fs::remove_dir_all(repo.root.join(".git")).unwrap();
    assert!(error(&repo, &["review"]).contains("not in a git repository"));
}

#[test]
fn the_palette_parses_verbs_as_the_command_line_does() {
    let requests =
        command::verb(" review --full --ultrathink --agent a/b,c/d --staged").unwrap().unwrap();
    let [Request::Open(target), Request::Review(options)] = &requests[..] else {
        panic!("{requests:?}")
    };
    assert_eq!(
        (&target.scope, options.full, options.effort),
        (&Scope::Staged, true, Some(Effort::High))
    );
    assert_eq!(options.agents, ["a/b", "c/d"]);
    assert!(matches!(command::verb("undo").unwrap().unwrap()[..], [Request::Undo]));
    for search in ["", "reviewer", "comments", "init"] {
        assert!(command::verb(search).is_none(), "{search}");
    }
    for wrong in ["review --fulll", "review --format json", "review 'open", "comments import"] {
        assert_eq!(command::verb(wrong).unwrap().unwrap_err().lines().count(), 1, "{wrong}");
    }
    let names = Vec::from_iter(command::verbs().into_iter().map(|(name, _)| name));
    for verb in ["review", "review publish", "fix", "undo", "plan go", "mode", "runs rerun"] {
        assert!(names.iter().any(|name| name == verb), "{verb} is not among {names:?}");
    }
    assert!(names.iter().all(|name| command::verb(name).is_some()), "{names:?}");
}

#[test]
fn the_definitions_are_consistent() {
    <command::Cli as clap::CommandFactory>::command().debug_assert();
}
