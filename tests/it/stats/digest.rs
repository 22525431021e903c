//! The weekly digest, printed and sent.

use std::{net::TcpListener, thread};

use revdeck::model::stats::Fate;

use super::season::{self, SHOP, finding};
use crate::{
    cli::error,
    review::fixture::assert_has,
    support::{
        TestRepo,
        http::{Request, Response},
    },
};

const WEEK: [&str; 3] = ["digest", "--week", "2020-03-09"];

/// A webhook that answers one request, and its address.
fn webhook(status: u16) -> (String, thread::JoinHandle<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/hooks/k3y-of-the-hook", listener.local_addr().unwrap());
    let serve = move || {
        let (stream, _) = listener.accept().unwrap();
        let request = Request::read(&stream).unwrap();
        Response::text(status, request.target.clone()).write(&stream).unwrap();
        request
    };
    (address, thread::spawn(serve))
}

#[test]
fn a_week_is_set_beside_the_one_before() {
    let mut repo = TestRepo::new();
    season::record(&repo);
    assert_has(repo.revdeck_ok(&["digest"]), "No reviews.");
    let (address, hook) = webhook(200);
    repo.set_var("REVDECK_WEBHOOK_URL", &address);
    let printed = repo.revdeck_ok(&WEEK);
    insta::assert_snapshot!(printed);
    assert_eq!(repo.revdeck_ok(&[&WEEK[..], &["--webhook"]].concat()), "");
    assert_eq!(hook.join().unwrap().json(), serde_json::json!({ "text": printed }));
}

#[test]
fn a_comment_mentions_nobody_and_adds_no_markup() {
    let repo = TestRepo::new();
    let title = "` @channel <!here> &lt;@U1&gt;\n# [a](https://x.test) \x1b[2J\\";
    let mut hostile =
        finding("10T00:00:00", "@all`*x* style LOW", Fate::Posted, title, &[("<@U2>", 1, 0)]);
    hostile.comment.as_mut().unwrap().1 = "https://x.test/<!everyone>".to_owned();
    season::save(&repo, SHOP, vec![hostile], Vec::new());
    let digest = repo.revdeck_ok(&WEEK);
    assert!(
        !digest.contains(['@', '<', '>', '&', '\x1b', '\\']) && !digest.contains("://"),
        "{digest}"
    );
    assert_has(digest.clone(), "＠channel");
    for line in digest.lines() {
        let outside = String::from_iter(line.split('`').step_by(2));
        assert!(line.matches('`').count() % 2 == 0 && !outside.contains(['#', '[', '*']), "{line}");
    }
}

#[test]
fn the_address_is_in_no_error_and_no_log() {
    let mut repo = TestRepo::new();
    repo.set_var("REVDECK_LOG", "trace");
    assert_has(error(&repo, &["digest", "--webhook"]), "set REVDECK_WEBHOOK_URL");
    let (address, hook) = webhook(404);
    let mut said = error(&repo, &["digest", "--webhook", &address]);
    assert_has(said.clone(), "the webhook answered 404");
    hook.join().unwrap();
    said += &error(&repo, &["digest", &address]);
    said += &error(&repo, &["digest", "--webhook", &address.replace("http://", "")]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mute = format!("http://{}/hooks/k3y-of-the-hook", listener.local_addr().unwrap());
    thread::spawn(move || drop(listener.accept()));
    said += &error(&repo, &["digest", "--webhook", &mute]);
    for log in repo.env().data_dir().unwrap().join("logs").read_dir().into_iter().flatten() {
        said += &std::fs::read_to_string(log.unwrap().path()).unwrap();
    }
    assert!(!said.contains("k3y"), "{said}");
}
