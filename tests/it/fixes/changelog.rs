//! Whatever the model does to a changelog, only new entries of one section reach the file.

use revdeck::workflow::writers::{ChangelogOrder, WriteError, Written, changelog, land};

use super::bench::{Bench, edit, turns, wait, write};
use crate::support::{TestRepo, model_server::Answer};

const LOG: &str = "# Changelog\n\n## [Unreleased]\n\n### Fixed\n\n* Totals count every item.\n\n\
                   ## [1.0.0] - 2020-01-01\n\n* First release.\n\n[1.0.0]: https://example.com\n";
const FIRST: &str = "* Totals count every item.\n";

fn changed(name: &str, log: &str) -> TestRepo {
    let repo = TestRepo::with(&[(name, log), ("a", "a\n")]);
    repo.write("a", "b\n");
    repo
}

fn update(bench: &Bench, version: Option<&str>) -> Result<Written, WriteError> {
    let order = ChangelogOrder { path: None, version: version.map(str::to_owned) };
    let written = wait(changelog(&bench.context(), &bench.diff(), order))?;
    if let Some(patch) = written.patch.clone() {
        wait(land(&bench.context(), patch))?;
    }
    Ok(written)
}

/// What becomes of `log` when the model writes `proposed` over it.
fn merged(log: &str, proposed: &str, version: Option<&str>) -> Result<String, WriteError> {
    let bench = Bench::new(changed("History.rst", log), turns([write("History.rst", proposed)]));
    update(&bench, version).map(|_| bench.desk.repo.read("History.rst"))
}

#[test]
fn only_new_entries_of_the_section_are_kept() {
    let unruly = LOG
        .replace("# Changelog", "# My log")
        .replace(FIRST, "- Totals now count every item.\n- Carts expire\n  after a day.\n")
        .replace("* First release.", "* First.\n* Misplaced.");
    let expected = LOG.replace(FIRST, &format!("{FIRST}* Carts expire\n  after a day.\n"));
    assert_eq!(merged(LOG, &unruly, None).unwrap(), expected);

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(merged(&windows(LOG), &unruly, None).unwrap(), windows(&expected));
}

#[test]
fn a_repeated_entry_adds_nothing_and_a_misplaced_one_is_an_error() {
    let repeated = LOG.replace("### Fixed", "### Added\n\n- totals count every item\n\n### Fixed");
    assert_eq!(merged(LOG, &repeated, None).unwrap(), LOG);
    let misplaced = LOG.replace("* First release.", "* First release.\n* New.");
    assert!(matches!(merged(LOG, &misplaced, None), Err(WriteError::Incomplete(_))));
}

#[test]
fn a_new_subheading_stays_with_its_entries() {
    let proposed = LOG.replace("### Fixed", "### Added\n\n* Carts expire.\n\n### Fixed");
    assert_eq!(merged(LOG, &proposed, None).unwrap(), proposed);
}

#[test]
fn a_missing_section_is_added_in_any_style() {
    let cases = [
        (LOG, "## [1.0.0] -", "## [1.1.0] - 2021-01-01\n\n* New.\n\n", Some("v1.1.0")),
        (LOG, "## [1.0.0] -", "## Spring\n\n* New.\n\n", Some("spring")),
        ("News\n====\n\n1.0 (2020)\n---\n\n- Old\n", "1.0 (", "Unreleased\n---\n\n- New\n\n", None),
        ("v1.0\n  Old\n", "v1.0", "v1.1\n  New\n\n", Some("1.1")),
        ("# cart 1.0.0\n\nOld.\n", "# cart", "# cart 1.1.0-rc.1\n\nNew.\n\n", Some("v1.1.0-rc.1")),
        ("- Old\n", "- Old", "- New\n", None),
    ];
    for (log, next, section, version) in cases {
        let expected = log.replace(next, &format!("{section}{next}"));
        assert_eq!(merged(log, &expected, version).unwrap(), expected);
    }
    let first = "# Changelog\n\n## Unreleased\n\n- New\n";
    assert_eq!(merged("# Changelog", first, None).unwrap(), first);
}

#[test]
fn a_second_run_asks_no_model_until_the_change_grows() {
    let log = "# Changelog\n\n## Unreleased\n\n- New.\n";
    let script =
        [turns([write("CHANGELOG.md", log)]), turns([edit("CHANGELOG.md", ".", ".\n- More.")])];
    let bench = Bench::new(changed("README", ""), script.concat());
    assert_eq!(update(&bench, None).unwrap().response, log.trim());
    assert!(update(&bench, None).unwrap().patch.is_none());
    assert_eq!(bench.desk.server.requests().len(), 2);

    bench.desk.repo.write("a", "c\n");
    update(&bench, None).unwrap();
    assert_eq!(bench.desk.repo.read("CHANGELOG.md"), format!("{log}- More.\n"));
}

#[test]
fn the_agent_is_held_to_its_section_in_any_workflow() {
    let calls = [
        edit("CHANGELOG.md", FIRST, &format!("{FIRST}* New.\n")),
        edit("CHANGELOG.md", "First release", "Rewritten"),
        write("a", "sneaked in\n"),
    ];
    let bench = Bench::new(changed("CHANGELOG.md", LOG), turns(calls));
    let patch = bench.ask("task/changelog-updater").unwrap().patch.unwrap();
    let [only] = &patch.edits[..] else { panic!() };
    assert_eq!(only.after, Some(LOG.replace(FIRST, &format!("{FIRST}* New.\n")).into_bytes()));
}

#[test]
fn a_model_that_writes_nothing_is_not_taken_to_have_added_something() {
    let bench = Bench::new(changed("CHANGELOG.md", LOG), [Answer::new().text("Done.")]);
    assert!(
        update(&bench, None).unwrap().response.starts_with("Nothing was added to CHANGELOG.md.")
    );
}
