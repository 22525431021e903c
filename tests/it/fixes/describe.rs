//! A description is the model's words on git's facts.

use revdeck::workflow::writers::{WriteError, describe};
use serde_json::json;

use super::bench::{Bench, wait};
use crate::{
    review::fixture::{assert_has, done, lines},
    support::{TestRepo, model_server::Answer},
};

fn changed() -> TestRepo {
    let repo = TestRepo::with(&[("AGENTS.md", "House rule.\n")]);
    repo.write("cart.py", "password = \"k9Xv2mQpL7wz\"\n");
    repo
}

#[test]
fn a_description_has_the_drs_shape_and_only_real_files() {
    let description = json!({
        "type": "Feature", "title": "Add\na cart\u{1b}", "labels": null,
        "summary": ["Takes `Vec<T>` <!-- x -->", " "],
        "walkthrough": [
            { "file": "./cart.py", "changeType": "deleted", "title": "The cart", "changes": ["One"] },
            { "file": "invented.py", "title": "None" },
        ],
    });
    let malformed = Answer::new().call("describe", json!({ "summary": "text" })).finish();
    let script = [malformed, Answer::new().call("describe", description).finish()];
    let bench = Bench::new(changed(), script);
    let description = wait(describe(&bench.context(), &bench.diff())).unwrap();
    let shape = json!(description);
    assert_eq!((&shape["type"], &shape["labels"]), (&json!("feature"), &json!([])));
    assert_eq!(shape["walkthrough"][0]["changeType"], "added");
    assert_eq!(
        description.markdown(),
        "# Add a cart␛\n\n- Takes `Vec<T>` &lt;!-- x -->\n\n## Walkthrough\n\n\
         - `cart.py` (added): The cart\n  - One\n"
    );
}

#[test]
fn the_request_is_masked_and_bounded_and_names_what_it_leaves_out() {
    let bench = Bench::new(changed(), [done()]);
    bench.desk.configure("describe: {includeProjectContext: false}");
    bench.desk.repo.write("huge.py", lines("huge", 100_000));
    bench.desk.repo.write("id.pem", "hidden words\n");
    let ending = wait(describe(&bench.context(), &bench.diff()));
    assert!(matches!(ending, Err(WriteError::Incomplete(_))));
    let request = bench.desk.server.requests()[0].text();
    assert!(request.len() < 200_000);
    for wanted in ["REDACTED_SECRET_", "huge.py (new file), part 1 of", "id.pem (untracked, a key"]
    {
        assert_has(&request, wanted);
    }
    assert!(["k9Xv2mQpL7wz", "hidden words", "House rule"].iter().all(|it| !request.contains(it)));
}
