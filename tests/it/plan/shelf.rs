//! Starting, naming and finding plans.

use std::fs;

use super::bench::{Bench, PHASES, worker};

fn ids(bench: &Bench) -> Vec<String> {
    let list = bench.plan(&["list"]);
    let dateless = |line: &str| line.split(' ').next().unwrap()["YYMMDD-".len()..].to_owned();
    list.lines().map(dateless).collect()
}

#[test]
fn init_makes_a_draft_outside_the_repository_and_never_replaces_one() {
    let bench = Bench::new(worker);
    let path = bench.plan(&["init", "Expiry"]);

    let (text, info) = (fs::read_to_string(path.trim()).unwrap(), bench.info());
    let id = info["id"].as_str().unwrap();
    assert!(id.ends_with("-expiry") && id[..6].bytes().all(|it| it.is_ascii_digit()), "{id}");
    let header = format!(
        "# Expiry\n\n- **Plan ID:** {id}\n- **Branch:** main\n- **Status:** draft\n- **Revision:** 1\n"
    );
    assert!(text.starts_with(&header), "{text}");
    assert_eq!((info["phases"].as_array().unwrap().len(), &info["revision"]), (0, &1.into()));
    assert_eq!(bench.repo.git(&["status", "--porcelain", "--ignored"]), "");
    assert!(bench.fails(2, &["init", "expiry"]).contains("exists"));
    assert!(bench.fails(2, &["init", "../"]).contains("needs letters"));
    assert!(bench.fails(2, &["finalize"]).contains("has no phase"));
    assert!(bench.plan(&["help"]).contains("finalize"));
}

#[test]
fn the_id_holds_the_ticket_and_a_name_that_fits_two_plans_is_refused() {
    let bench = Bench::new(worker);
    bench.plan(&["init", "expiry", "--branch", "feature/SHOP-12-expiry"]);
    assert_eq!(bench.info()["branch"], "feature/SHOP-12-expiry");
    bench.plan(&["init", "expiry", "--ticket", "OPS-7"]);

    assert_eq!(ids(&bench), ["shop-12-expiry", "ops-7-expiry"]);
    assert!(bench.fails(2, &["show", "expiry"]).contains("several plans"));
    assert!(bench.plan(&["show", "SHOP-12-expiry"]).contains("feature/SHOP-12-expiry"));
    assert!(bench.plan(&["show"]).contains("ops-7-expiry on main"));
    assert!(bench.fails(2, &["show", "nothing"]).contains("no plan is called"));
}

#[test]
fn the_projects_template_wins_over_the_users() {
    let bench = Bench::new(worker);
    bench
        .repo
        .write_user_file("templates/plan/PLAN.md", "\u{feff}# Mine: {{title}}\r\n\r\n## Risks\r\n");
    bench.plan(&["init", "expiry"]);
    let text = bench.text();
    assert!(text.starts_with("# Mine: Expiry\n\n- **Plan ID:** "), "{text}");
    assert!(
        text.ends_with("- **Branch:** main\n- **Status:** draft\n- **Revision:** 1\n\n## Risks\n")
    );

    bench.repo.write(".revdeck/templates/plan/PLAN.md", "# Ours: {{title}}\n");
    bench.plan(&["init", "other"]);
    assert!(bench.plan(&["show", "other", "--markdown"]).starts_with("# Ours: Other"));
}

#[test]
fn plans_are_shared_by_worktrees_and_follow_a_new_remote() {
    let bench = Bench::new(worker).ready(PHASES);
    let other = bench.repo.outside().join("other");
    bench.repo.git(&["worktree", "add", "-q", "-b", "side", other.to_str().unwrap()]);
    let there = |args: &[&str]| bench.command(args).current_dir(&other).output().unwrap();

    assert!(String::from_utf8_lossy(&there(&["list"]).stdout).contains("-expiry  ready"));
    let refused = there(&["go", "expiry", "--no-commit"]);
    assert!(super::bench::stderr(&refused).contains("run `git switch main` first"));

    bench.repo.git(&["remote", "add", "origin", "http://127.0.0.1:1/acme/shop.git"]);
    assert_eq!(bench.info()["status"], "ready");
}

#[test]
fn a_hand_edit_is_a_new_revision_and_its_control_characters_are_made_visible() {
    let bench = Bench::new(worker).ready(PHASES);
    let revision = bench.info()["revision"].as_u64().unwrap();
    bench.edit("\n\n## Intent", "\n\n\n## Intent");
    assert_eq!(bench.info()["revision"], revision);

    bench.edit("Write clock", "Write \u{1b}[2Jclock");

    assert_eq!(bench.info()["revision"], revision + 1);
    assert!(!(bench.plan(&["show"]) + &bench.plan(&["show", "--markdown"])).contains('\u{1b}'));
}

#[test]
fn a_plan_can_be_annotated_from_another_folder() {
    let repo = crate::support::TestRepo::with(&[("a.py", "a = 1\n")]);
    repo.revdeck_ok(&["plan", "init", "expiry"]);
    let args = ["plan", "annotate", "--cwd", repo.root.to_str().unwrap(), "-m", "Too vague"];
    assert!(
        crate::cli::command(&repo, &args)
            .current_dir(repo.outside())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(repo.revdeck_ok(&["plan", "show", "--json"]).contains("Too vague"));
}
