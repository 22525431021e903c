//! Profiles route files to reviewers.

use super::fixture::*;
use crate::support::TestRepo;

const PROFILE: &str = r#"
version: 1
exclude: ["third/*", "*.pb.go"]
file_types:
  - name: sql
    match: ["*.sql", "migrations/*"]
    reviewers: [sql_reviewer]
  - name: service
    match: ["*.go"]
    reviewers: [service_reviewer, service_business_reviewer]
sql_routing:
  scan_file_types: [service]
instructions:
  all: Be brief.
  sql_reviewer: We do not use foreign keys.
  comment_reviewer: Trust the tests.
"#;

fn desk(profile: &str, files: &[(&str, &str)]) -> Desk {
    let repo = TestRepo::with(&[(".revdeck/profiles/team.yaml", profile)]);
    files.iter().for_each(|(path, text)| repo.write(path, text));
    let mut desk = Desk::new(repo, finder([finding("a.sql", 1, "DROP TABLE users;", "Loss")]));
    desk.repo.set_var("REVIEW_PROFILE", "team");
    desk
}

/// `reviewer: file` for every unit, where each reviewer has a model named after it.
fn routes(desk: &mut Desk) -> Vec<String> {
    for name in ["sql", "unified-reviewer", "business-logic", "security", "test", "frontend"] {
        let variable = format!("DRS_AGENT_REVIEW_{}_MODEL", name.to_uppercase().replace('-', "_"));
        desk.repo.set_var(&variable, &format!("stand-in/{name}"));
    }
    desk.review();
    let mut routes: Vec<_> = (desk.review_requests().iter())
        .map(|r| format!("{}: {}", r.body["model"].as_str().unwrap(), files_of(r).join(" ")))
        .collect();
    routes.sort();
    routes
}

#[test]
fn the_first_matching_type_decides_and_each_file_and_reviewer_is_a_unit() {
    let query = "db.Exec(\"DELETE FROM users WHERE id = ?\")\n";
    let plain = ["migrations/1/up.go", "api/a.go", "api/a.pb.go", "third/x/y.go", "notes.txt"];
    let files = [&plain.map(|path| (path, "select {}\n"))[..], &[("api/db.go", query)]].concat();
    let mut desk = desk(PROFILE, &files);
    let expected = [
        "business-logic: api/a.go",
        "business-logic: api/db.go",
        "sql: api/db.go",
        "sql: migrations/1/up.go",
        "unified-reviewer: api/a.go",
        "unified-reviewer: api/db.go",
    ];
    assert_eq!(routes(&mut desk), expected);
    let receipt = desk.review();
    assert_has(status(&receipt, "api/a.pb.go").1, "*.pb.go");
    assert_has(status(&receipt, "third/x/y.go").1, "third/*");
    assert_has(status(&receipt, "notes.txt").1, "no file type");
}

#[test]
fn each_agent_gets_its_house_rules_and_the_nearest_instruction_file() {
    let mut desk = desk(PROFILE, &[("a.sql", "DROP TABLE users;\n"), ("shop/db/b.sql", "-- b\n")]);
    desk.install(&[
        (".aid/sql.md", "Top rule."),
        ("shop/.aid/sql.md", "Shop rule."),
        (".aid/service.md", "Go rule."),
    ]);
    desk.review();
    let rules =
        ["Be brief", "foreign keys.", "Trust the tests", "Top rule", "Shop rule", "Go rule"];
    let mut given: Vec<Vec<_>> = (desk.requests().iter())
        .map(|request| rules.into_iter().filter(|rule| request.text().contains(rule)).collect())
        .collect();
    given.sort();
    let expected = [
        ["Be brief", "Trust the tests", "Top rule"],
        ["Be brief", "foreign keys.", "Shop rule"],
        ["Be brief", "foreign keys.", "Top rule"],
    ];
    assert_eq!(given, expected);
}

#[test]
fn the_packaged_profile_has_a_reviewer_for_everything() {
    let files = ["db/1.sql", "src/cart.test.ts", "src/Cart.tsx", "README.md", "run.sh"];
    let mut desk = desk("", &files.map(|path| (path, "x\n")));
    desk.repo.set_var("REVIEW_PROFILE", "specialists");
    let expected = [
        "frontend: src/Cart.tsx",
        "security: run.sh",
        "sql: db/1.sql",
        "test: src/cart.test.ts",
        "unified-reviewer: README.md",
        "unified-reviewer: run.sh",
    ];
    assert_eq!(routes(&mut desk), expected);
    desk.options.agents = vec!["review/security".into()];
    assert_eq!(routes(&mut desk).len(), 1, "a flag replaces the profile");
}

#[test]
fn a_mistake_in_a_profile_stops_the_run_and_is_named() {
    for (right, wrong, message) in [
        ("version: 1", "version: 2", "version 2"),
        ("[sql_reviewer]", "[sequel_reviewer]", "unknown reviewer \"sequel_reviewer\""),
        ("[sql_reviewer]", "[]", "sql needs `match` and `reviewers`"),
        ("exclude:", "excludes:", "team.yaml:3"),
        ("*.pb.go", "[a", "[a"),
        ("[service]", "[services]", "\"services\""),
        (PROFILE, "", "team.yaml"),
    ] {
        assert_has(desk(&PROFILE.replace(right, wrong), &[("a.go", "a\n")]).refusal(), message);
    }
    let mut desk = desk(PROFILE, &[]);
    desk.repo.set_var("REVIEW_PROFILE", "absent");
    assert_has(desk.refusal(), ".revdeck/profiles/absent.yaml");
}

#[test]
fn only_the_user_can_name_a_profile_outside_the_project() {
    let mut desk = desk("", &[("a.go", "a\n")]);
    let outside = desk.repo.outside().join("team.yaml").display().to_string();
    std::fs::write(&outside, PROFILE).unwrap();
    desk.repo.set_var("REVIEW_PROFILE", &outside);
    assert_eq!(routes(&mut desk).len(), 2);
    desk.repo.set_var("REVIEW_PROFILE", "");
    desk.install(&[(".revdeck/config.yaml", &format!("review: {{profile: {outside}}}"))]);
    assert_has(desk.refusal(), "out of the project");
}

#[test]
fn every_reviewer_of_code_review_agent_has_a_counterpart() {
    let names = "service service_business rules sql test e2e typescript html scss dataview pbook";
    let names = Vec::from_iter(names.split(' ').map(|name| format!("{name}_reviewer")));
    let profile =
        format!("version: 1\nfile_types: [{{name: all, match: ['*'], reviewers: {names:?}}}]");
    let mut desk = desk(&profile, &[("a.go", "package a\n")]);
    assert_eq!(desk.review().incomplete, None);
    let asked = String::from_iter(desk.requests().iter().map(|request| request.text()));
    assert_has(&asked, "You review the data views");
    assert_has(&asked, "You review the messages");
}
