//! The read-only tools, as a model meets them.

use revdeck::model::Scope;
use serde_json::{Value, json};

use crate::{
    review::fixture::*,
    support::model_server::{Answer, ModelServer},
};

/// The answers to `calls`, in the repository that `arrange` leaves.
fn ask<const N: usize>(arrange: impl FnOnce(&mut Desk), calls: [(&str, Value); N]) -> [String; N] {
    let answer =
        calls.into_iter().fold(Answer::new(), |answer, (tool, with)| answer.call(tool, with));
    let mut desk = Desk::with_bug(ModelServer::scripted([answer, done()]));
    arrange(&mut desk);
    assert_eq!(desk.review().incomplete, None);
    let request = &desk.requests()[1];
    std::array::from_fn(|index| request.tool_results()[index].to_owned())
}

fn read(path: &str) -> (&'static str, Value) {
    ("read", json!({ "path": path }))
}

fn grep(pattern: &str) -> (&'static str, Value) {
    ("grep", json!({ "pattern": pattern }))
}

fn glob(pattern: &str) -> (&'static str, Value) {
    ("glob", json!({ "pattern": pattern }))
}

fn and(
    (tool, arguments): (&'static str, Value),
    name: &str,
    value: impl Into<Value>,
) -> (&'static str, Value) {
    (tool, with(arguments, name, value))
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_revision_can_be_read_found_or_listed() {
    let arrange = |desk: &mut Desk| {
        let (root, outside) = (&desk.repo.root, desk.repo.outside());
        desk.repo.write("../home/notes.txt", "HIDDEN");
        desk.repo.write(".git/info/exclude", "local.txt\n");
        desk.repo.write(".git/notes.txt", "HIDDEN");
        desk.repo.write("local.txt", "HIDDEN");
        std::os::unix::fs::symlink(outside.join("home"), root.join("folder")).unwrap();
        std::os::unix::fs::symlink("local.txt", root.join("link.txt")).unwrap();
        desk.install(&[("deploy/.env", "HIDDEN"), ("server.pem", "HIDDEN")]);
    };
    let calls = [
        glob("**"),
        grep("HIDDEN"),
        and(grep("HIDDEN"), "path", ".."),
        and(grep("HIDDEN"), "path", "server.pem"),
        read("../home/notes.txt"),
        read("deploy/../../home/notes.txt"),
        read(".git/notes.txt"),
        read("local.txt"),
        read("link.txt"),
        read("folder/notes.txt"),
        read("deploy/./.env"),
        read("deploy/.env/"),
        read("server.pem"),
    ];
    let answers = ask(arrange, calls);
    assert_eq!(answers[0], "cart.py");
    assert!(answers.iter().all(|answer| !answer.contains("HIDDEN")), "{answers:#?}");
}

#[test]
fn tools_see_the_reviewed_revision_and_not_the_disk() {
    let arrange = |desk: &mut Desk| {
        desk.repo.git(&["add", "cart.py"]);
        desk.repo.write("cart.py", "later = 1\n");
        desk.repo.write("later.py", "later = 1\n");
        desk.target = Scope::Staged.into();
    };
    let [file, found, listed] = ask(arrange, [read("./cart.py"), grep("later"), glob("*.py")]);
    assert_eq!(file, format!("1\tdef total(items):\n2\t{BUGGY_LINE}\n"));
    assert_eq!((&*found, &*listed), ("No match in 1 files.", "cart.py"));
}

#[test]
fn read_pages_through_a_file_and_says_what_it_leaves_out() {
    let arrange = |desk: &mut Desk| {
        let (long, wide) = (lines("v", 9000), "é".repeat(5000));
        desk.install(&[
            ("long.py", &long),
            ("wide.js", &wide),
            ("a.bin", "\0"),
            ("dos.c", "\u{feff}a\r\n"),
        ]);
    };
    let page = and(and(read("long.py"), "offset", "700"), "limit", 1);
    let (all, past) = (and(read("long.py"), "limit", 1e12), and(read("long.py"), "offset", 9001));
    let [page, all, past, wide, binary, dos, absent] = ask(
        arrange,
        [page, all, past, read("wide.js"), read("a.bin"), read("dos.c"), read("no.c")],
    );
    assert_eq!(
        page,
        "700\tv_700 = compute(700, step)\n[Lines 700-700 of 9000. Go on with offset 701.]"
    );
    assert!(all.len() < 41_000 && all.contains("of 9000. Go on"));
    assert_eq!(past, "[The file has 9000 lines.]");
    assert!(wide.ends_with("é[… 8000 more bytes]\n"));
    assert_has(binary, "binary");
    assert_eq!(dos, "1\ta\n");
    assert_has(absent, "no.c");
}

#[test]
fn grep_and_glob_select_as_asked() {
    let arrange = |desk: &mut Desk| {
        let files = [
            ("src/a.go", "one\r\nFind(x)\r\nthree\r\n"),
            ("src/sub/b.go", "find\n"),
            ("srcs/c.go", "find\n"),
        ];
        desk.install(&files);
    };
    let cases = [
        (grep(r"^Find\(x\)$"), "src/a.go:2: Find(x)\n"),
        (and(grep("Find("), "literal", true), "src/a.go:2: Find(x)\n"),
        (
            and(grep("Find|three"), "context", 1),
            "src/a.go:1: one\nsrc/a.go:2: Find(x)\nsrc/a.go:3: three\n",
        ),
        (
            and(and(grep("FIND"), "ignore_case", true), "path", "src/"),
            "src/a.go:2: Find(x)\nsrc/sub/b.go:1: find\n",
        ),
        (and(grep("find"), "glob", "{c,d}.go"), "srcs/c.go:1: find\n"),
        (glob("*.go"), "src/a.go\nsrc/sub/b.go\nsrcs/c.go"),
        (glob("src/*.go"), "src/a.go"),
        (and(glob("sub/*"), "path", "src"), "src/sub/b.go"),
        (glob("*.rs"), "No file matches."),
    ];
    let expected = cases.clone().map(|(_, answer)| answer);
    assert_eq!(ask(arrange, cases.map(|(call, _)| call)), expected);
}

#[test]
fn searches_are_bounded_and_bad_patterns_are_explained() {
    let arrange = |desk: &mut Desk| {
        (100..400).for_each(|n| desk.repo.write(&format!("many/{n}.txt"), "needle\n"));
        desk.repo.git(&["add", "many"]);
        desk.install(&[]);
    };
    let nowhere = and(grep("needle"), "path", "few");
    let [found, listed, regex, pattern, nowhere] =
        ask(arrange, [grep("needle"), glob("many/"), grep("total("), glob("[a"), nowhere]);
    let expected: String = (100..200).map(|n| format!("many/{n}.txt:1: needle\n")).collect();
    assert!(found.starts_with(&(expected + "[There are more")), "{found}");
    assert_has(listed, "many/299.txt\n[The first 200 of 300");
    assert_has(regex, "`literal`");
    assert_has(pattern, "[a");
    assert_has(nowhere, "nothing was searched");
}

#[test]
fn results_do_not_overfill_the_context_window() {
    let arrange = |desk: &mut Desk| {
        desk.install(&[("long.py", &lines("v", 400))]);
        desk.repo.set_var("AGENT_MODEL_CONTEXT_WINDOW", "8192");
    };
    let [first, second, small] = ask(arrange, [read("long.py"), read("long.py"), read("cart.py")]);
    assert_has(first, "v_400");
    assert_has(second, "no room");
    assert_has(small, BUGGY_LINE);
}

#[test]
fn skills_load_on_demand_from_the_first_folder_that_has_them() {
    let arrange = |desk: &mut Desk| {
        desk.install(&[
            (".revdeck/skills/sql/SKILL.md", "---\ndescription: Queries\n---\nOurs."),
            (".agents/skills/sql/SKILL.md", "Shared."),
            (".pi/skills/http/SKILL.md", "See retries.md."),
            (".pi/skills/http/retries.md", "Twice."),
        ]);
    };
    let skill = |name: &str| ("skill", json!({ "name": name }));
    let beside = |file: &str| and(skill("http"), "file", file);
    let [sql, http, file, escape, unknown] = ask(
        arrange,
        [
            skill("sql"),
            skill("http"),
            beside("retries.md"),
            beside("../../../cart.py"),
            skill("css"),
        ],
    );
    assert_eq!([sql, http, file], ["Ours.", "See retries.md.", "Twice."]);
    assert_has(escape, "has no file");
    assert_has(unknown, "[http, sql]");
}
