//! Finding the pull request of a CI job.

use revdeck::model::PullName;

use super::*;
use crate::support::forge::on_each_forge;

on_each_forge! {
    async fn a_job_finds_its_pull_request_and_never_the_synthetic_merge(forge: TestForge) {
        let (_, pull) = opened(&forge).await;
        let mut job = forge.outside(Account::Bot);
        forge.start_job(&mut job, pull.number);
        let found = forge::pipeline(&job.env()).unwrap().unwrap();
        assert_eq!((&found.repository, found.number, found.head), (&forge.hosted(), pull.number, Some(pull.head.commit)));
        let config = load(&job);
        assert_eq!(forge::locate(&config, &[], &PullName::Current), Ok((forge.hosted(), Some(pull.number))));
        forge::connect(&config, &found.repository).await.unwrap().comment(pull.number, "hi").await.unwrap();
        assert_eq!(forge.comments(pull.number)[0].author, forge.login(Account::Bot));
    }
}

#[test]
fn variables_alone_name_a_pull_request() {
    let found = |vars: &[(&str, &str)]| {
        let found = forge::pipeline(&repo_with_vars(vars).env())?;
        Ok::<_, forge::ForgeError>(
            found.map(|it| format!("{} {} {:?}", it.repository, it.number, it.head)),
        )
    };
    let named = |vars: &[(&str, &str)]| found(vars).unwrap().unwrap();
    assert_eq!(
        named(&[("PR_NUMBER", " #7\n"), ("GH_REPO", "a/b")]),
        "https://github.com/a/b 7 None"
    );
    assert_eq!(
        named(&[("PR_NUMBER", "7"), ("GH_REPO", "corp.test/a/b")]),
        "https://corp.test/a/b 7 None"
    );
    let lab = [
        ("CI_API_V4_URL", "https://corp.test/gitlab/api/v4"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_PROJECT_PATH", "fork/b"),
        ("CI_MERGE_REQUEST_PROJECT_PATH", "a/b"),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", ""),
        ("CI_COMMIT_SHA", "abc"),
    ];
    assert_eq!(named(&lab), "https://corp.test/gitlab/a/b 7 Some(\"abc\")");
    assert!(
        named(&[&lab[..], &[("CI_MERGE_REQUEST_EVENT_TYPE", "merge_train")]].concat())
            .ends_with("None")
    );

    assert_eq!(found(&[("GITHUB_ACTIONS", "true"), ("GITHUB_REPOSITORY", "a/b")]), Ok(None));
    assert_fails!(found(&[("PR_NUMBER", "seven")]), Refused, "PR_NUMBER is `seven`");
    assert_fails!(found(&[("PR_NUMBER", "7")]), NotFound, "GH_REPO");
    assert_fails!(
        found(&[("GITHUB_EVENT_PATH", "lost.json")]),
        Refused,
        "lost.json",
        "GITHUB_EVENT_PATH"
    );
}

#[test]
fn a_comment_names_a_pull_request_only_if_it_is_on_one() {
    let repo = repo_with_vars(&[("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_REPOSITORY", "a/b")]);
    for (issue, number) in
        [(r#"{"number": 4, "pull_request": {}}"#, Some(4)), (r#"{"number": 4}"#, None)]
    {
        repo.write("event.json", format!("\u{feff}{{\"issue\": {issue}}}\r\n"));
        assert_eq!(forge::pipeline(&repo.env()).unwrap().map(|it| it.number), number);
    }
}
