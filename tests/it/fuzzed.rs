//! The properties that `tests/fuzz/run` checks, on its seeds and on the inputs that once broke them.

#[path = "../fuzz/parsers/mod.rs"]
mod parsers;

fn holds_for(name: &str, inputs: &[&str]) {
    let target = parsers::ALL.into_iter().find(|target| target.name == name).unwrap();
    inputs.iter().for_each(|input| (target.check)(input.as_bytes()));
}

#[test]
fn every_property_holds_for_its_seeds() {
    parsers::ALL.iter().for_each(|target| holds_for(target.name, target.seeds));
}

#[test]
fn a_fence_is_closed_by_its_own_sign_alone() {
    holds_for("markers", &["```~~", "~~~`a`"]);
}

#[test]
fn html_cannot_hide_in_the_label_of_a_link() {
    holds_for("markers", &["[a][<img src=x>]", "[a][`] `<img src=x>`"]);
}

#[test]
fn quieting_a_mention_does_not_turn_a_link_into_html() {
    holds_for("markers", &["a <!--!@sam> b -->", "<!!@->\r<!--d-comme!@2>\r<td-->\ntdse"]);
}

#[test]
fn a_plans_header_goes_below_the_underline_of_its_title() {
    holds_for("plans", &["T\n  ===\n#d\n", "T\n<!-- a -->===\n"]);
}

#[test]
fn showing_a_plans_state_leaves_its_comments_alone() {
    let plan = "# T\n<!-- a: b --> Status: old\n## Phases\n### Phase: a\n<!-- [?] --> - [ ] b";
    holds_for("plans", &[plan, &format!("{plan}\n"), &format!("{plan}\n\n")]);
}

#[test]
fn a_bracket_or_its_escape_is_not_the_mark_of_a_checkbox() {
    for checkbox in [r"\[ \]", "[ ]]"] {
        let text = format!("# T\n## Phases\n### Phase: a\n- {checkbox} b");
        let plan = revdeck::plan::Document::new(text);
        assert!(!plan.is_broken() && plan.phases[0].tasks.len() == 1, "{checkbox}");
    }
}

#[test]
fn a_made_up_call_id_is_not_one_that_the_server_gave() {
    let call = |id| format!("type=output_item.added|item.type=function_call|item.call_id={id}\n");
    holds_for("streams", &[&(call("call_0_1") + &call(""))]);
}
