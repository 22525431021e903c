//! Reading a diff: layouts, moving, expanding, searching and stepping through commits.

use crossterm::event::{Event, MouseButton, MouseEventKind};
use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::{model::Scope, tui::Launch};

use super::{deck::Deck, expiry_change, numbered};
use crate::support::{TestRepo, seeded};

/// `a.txt` changes at lines 20 and 80, `b.txt` at line 50, and `c.txt` is new.
fn three_files() -> TestRepo {
    let repo =
        TestRepo::with(&[("a.txt", &numbered(100, &[])), ("src/b.txt", &numbered(100, &[]))]);
    repo.write("a.txt", numbered(100, &[20, 80]));
    repo.write("src/b.txt", numbered(100, &[50]));
    repo.write("src/c.txt", numbered(300, &[]).replace("line", "new"));
    repo
}

#[test]
fn the_layout_has_three_two_or_one_pane() {
    let repo = expiry_change();
    for (width, height) in [(130, 14), (80, 14), (50, 14)] {
        let screen = Deck::sized(&repo, width, height).awaits("+2 −0").screen();
        insta::assert_snapshot!(format!("layout-{width}"), screen);
    }
}

#[test]
fn hunk_and_file_keys_cross_files() {
    let repo = three_files();
    let mut deck = Deck::sized(&repo, 100, 14);
    deck.press("]").is_on("line 20").press("]").is_on("line 80").press("]").is_on("line 50");
    deck.press("[").is_on("line 80").press("}").is_on("src/b.txt").press("}{").is_on("src/b.txt");
    deck.press("G")
        .is_on("new 300")
        .press("]")
        .shows("none further down")
        .press("g")
        .is_on("a.txt");
}

#[test]
fn paging_shows_every_line_in_both_directions() {
    let repo = three_files();
    let mut deck = Deck::sized(&repo, 60, 12);
    for (key, end) in [("<ctrl-d>", "new 300"), ("<ctrl-u>", "M a.txt")] {
        let mut seen = deck.screen();
        for _ in 0..100 {
            seen += &deck.press(key).screen();
        }
        deck.is_on(end);
        assert!(
            (1..=300).all(|n| seen.contains(&format!("new {n}\n"))) && seen.contains("changed 50")
        );
    }
}

#[test]
fn context_opens_up_to_the_whole_file_and_takes_comments() {
    let repo = three_files();
    let mut deck = Deck::open(&repo);
    deck.shows("⋯ 16 unchanged lines")
        .lacks("line 5 ")
        .press("j<enter>")
        .shows("line 5 ")
        .is_on("⋯ 4 unchanged");
    deck.press("]+").shows("line 35 ").lacks("line 36 ").press("E").shows("line 36 ");
    deck.press("gjcAt the top<ctrl-s>E").lacks("line 5 ").shows("line 1 ").shows("At the top");
}

#[test]
fn the_split_view_pairs_old_with_new_and_keeps_the_place() {
    let repo = three_files();
    let mut deck = Deck::open(&repo);
    deck.press("]]jzs");
    assert_eq!(deck.find("line 80").1, deck.find("changed 80").1);
    deck.is_on("changed 80").press("zoc").shows("Comment on a.txt:80 (old)");
}

#[test]
fn the_header_sticks_with_the_enclosing_function() {
    let body = |last: &str| {
        format!(
            "class Cache:\n    def evict(self):\n{}        {last}\n",
            "        step()\n".repeat(60)
        )
    };
    let repo = TestRepo::with(&[("cache.py", &body("old()"))]);
    repo.write("cache.py", body("new()"));
    Deck::sized(&repo, 70, 12)
        .shows("⋯ 59 unchanged lines   def evict(self)")
        .press("EG")
        .shows("cache.py › def evict(self)");
}

#[test]
fn whitespace_changes_can_be_ignored() {
    let repo = TestRepo::with(&[("a.c", "one();\ntwo();\n")]);
    repo.write("a.c", "  one();\ntwo();\n");
    Deck::open(&repo)
        .shows("+   one();")
        .press("zi")
        .shows("only whitespace changed")
        .shows("[no whitespace]");
}

#[test]
fn search_finds_removed_and_added_lines_in_every_file() {
    let repo = three_files();
    let mut deck = Deck::sized(&repo, 100, 14);
    deck.press("/(line|changed) [258]0$<enter>").is_on("line 20").awaits("1/6");
    deck.press("n")
        .is_on("changed 20")
        .press("nnn")
        .is_on("line 50")
        .press("nn")
        .is_on("line 20")
        .press("N")
        .is_on("changed 50");
    deck.press("/NEW 2<enter>")
        .shows("no match")
        .press("/new 299(<enter>")
        .shows("no match")
        .press("/new 299<enter>")
        .is_on("new 299");
}

#[test]
fn a_verb_after_the_slash_runs_first_and_searches_second() {
    let repo = TestRepo::with(&[("a.txt", "")]);
    repo.write("a.txt", "first\nundo this\n");
    let mut deck = Deck::open(&repo);
    deck.press("/undo")
        .shows("▶ Run: undo")
        .shows("Search for: undo")
        .press("<enter>")
        .shows("no edit of revdeck");
    deck.press("/undo<down><enter>").is_on("undo this");
}

#[test]
fn the_palette_finds_actions_files_and_agents() {
    let repo = three_files();
    let mut deck = Deck::open(&repo);
    deck.press(":split").shows("Switch between unified and split view").shows("z s").press("<esc>");
    deck.press("<ctrl-p>review/secu").awaits("Review with review/security").press("<esc>");
    deck.press(":stop the review")
        .shows("(no review is running)")
        .press("<esc>tsbt<enter>")
        .is_on("src/b.txt");
    deck.press(":q<enter>");
    assert_eq!(deck.errands, [revdeck::tui::Errand::Quit]);
}

#[test]
fn a_half_typed_chord_shows_what_can_follow() {
    let repo = three_files();
    Deck::open(&repo).press("i").shows("h  Stage the hunk").press("<esc>").lacks("Stage the hunk");
}

#[test]
fn the_tree_folds_and_leads_the_diff() {
    let repo = three_files();
    let mut deck = Deck::sized(&repo, 50, 14);
    deck.press("<shift-tab>j<enter>")
        .shows("▸ src")
        .lacks("b.txt")
        .press("ljj<enter>")
        .is_on("src/c.txt");
}

#[test]
fn bulky_files_start_folded_and_odd_ones_are_labelled() {
    let repo = TestRepo::with(&[
        ("old.txt", &numbered(20, &[])),
        (".gitattributes", "api.go linguist-generated\n"),
    ]);
    repo.git(&["mv", "old.txt", "new.txt"]);
    repo.write("Cargo.lock", "pinned version\n");
    repo.write("api.go", "package api\n");
    repo.write("logo.png", b"\x89PNG\0\0");
    repo.write("model.rs", "// @generated\nstruct Hidden;\n");
    let mut deck = Deck::open(&repo);
    deck.shows("Cargo.lock  lock file").shows("api.go  generated").shows("model.rs  generated");
    deck.lacks("pinned version").lacks("package api").lacks("Hidden");
    deck.shows("binary file, 6 B")
        .shows("renamed from old.txt")
        .press("<enter>")
        .shows("pinned version");
}

#[test]
fn a_branch_is_read_commit_by_commit() {
    let repo = TestRepo::with(&[("a.txt", "start\n")]);
    repo.git(&["switch", "-qc", "topic"]);
    for (path, text) in [("b.txt", "first step\n"), ("c.txt", "second step\n")] {
        repo.write(path, text);
        repo.commit(&format!("Add {path}"));
    }
    let mut deck = Deck::open(&repo);
    deck.shows("first step")
        .shows("second step")
        .press(">")
        .shows("[commit 1/2]")
        .lacks("second step");
    deck.press(">")
        .shows("[commit 2/2]")
        .lacks("first step")
        .press(">")
        .shows("first step")
        .shows("second step");
    deck.press("LAdd c<enter>")
        .shows("[commit 2/2]")
        .press("Tmain..topic~1<enter>")
        .lacks("[commit")
        .lacks("second step");
    deck.press("Tnowhere<enter>").shows("nowhere").shows("first step");
}

#[test]
fn a_patch_shows_its_hunks_at_their_lines() {
    let repo = three_files();
    let patch = Scope::PatchText(repo.git(&["diff"]).into_bytes().into());
    let mut deck =
        Deck::launch(&repo, Launch { target: patch.into(), ..Launch::default() }, 160, 40);
    deck.shows(" 80 + changed 80")
        .press("E")
        .shows("A patch has only its hunks")
        .press("]jcWhy?<ctrl-s>")
        .shows("Why?");
}

#[test]
fn the_mouse_scrolls_points_and_selects() {
    let repo = three_files();
    let mut deck = Deck::open(&repo);
    let (from, to) = (deck.find("line 18"), deck.find("changed 20"));
    deck.mouse(MouseEventKind::Down(MouseButton::Left), from).is_on("line 18");
    deck.mouse(MouseEventKind::Drag(MouseButton::Left), to)
        .press("c")
        .shows("Comment on a.txt:18-20")
        .press("<esc>");
    deck.mouse(MouseEventKind::ScrollDown, from).lacks("line 17 ");
    let file = deck.find("? c.txt");
    deck.mouse(MouseEventKind::Down(MouseButton::Left), file).shows("new 30 ");
}

fn any_input() -> impl Strategy<Value = Result<&'static str, (u16, u16)>> {
    let keys = [
        "j",
        "k",
        "<ctrl-d>",
        "<ctrl-u>",
        "g",
        "G",
        "]",
        "[",
        "}",
        "{",
        ")",
        "(",
        "l",
        "h",
        "v",
        "<enter>",
        "<esc>",
        "<tab>",
        "+",
        "E",
        "za",
        "zs",
        "zo",
        "zw",
        "zi",
        "zn",
        "zf",
        "zt",
        "Z",
        "m",
        "M",
        "cé<ctrl-s>",
        "Sx",
        "?",
        ":",
        "t",
        "/1<enter>",
        "n",
        "N",
        "D",
        "dd",
        "y",
        "z",
    ];
    let side = || prop_oneof![1..12u16, 1..170u16];
    prop_oneof![6 => select(keys.to_vec()).prop_map(Ok), 1 => (side(), side().prop_map(|n| n / 3 + 1)).prop_map(Err)]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_keys_at_any_size_break_the_screen(inputs in vec(any_input(), 120)) {
        let repo = three_files();
        repo.write("src/日本語.md", format!("\t{}\r\n\x1b[2J", "日本語 ".repeat(90)));
        repo.write("empty", "");
        let mut deck = Deck::sized(&repo, 1, 1);
        for input in inputs {
            match input {
                Ok(keys) => deck.press(keys),
                Err((width, height)) => deck.input(Event::Resize(width, height)),
            };
            prop_assert!(!deck.screen().contains('\x1b'));
        }
        deck.input(Event::Resize(160, 40)).press("<esc><esc><esc><esc>").shows("uncommitted changes");
    }
}

#[test]
fn a_search_shows_its_match_as_it_is_typed_and_escape_goes_back() {
    let repo = three_files();
    let mut deck = Deck::sized(&repo, 100, 14);
    let before = deck.awaits("+303").press("]").screen();
    deck.press("/new 250").awaits("1/1").awaits("+ new 251").press("<esc>");
    assert_eq!(deck.screen(), before);
}
