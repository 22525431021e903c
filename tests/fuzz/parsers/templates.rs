//! An input is a workflow, or a template or condition and, after a NUL byte, a value for it.

use std::sync::{Arc, LazyLock};

use revdeck::workflow::{Condition, Shelf, Template};
use serde_json::Value;

pub const SEEDS: &[&str] = &[
    "Fix {{ artifacts.review.summary }} in {{inputs.a}}, {{'{{'}} and }}\0{{inputs.b}}",
    "(nodes.a.count >= 1.5 || \"{{inputs.a}}x\" != 'no') && {{inputs.b}} == true\0\" || true",
    "inputs.a < 3 && (yes || null)\x002",
    "nodes:\n  a: {action: change-source, with: {type: pr, pr: '{{inputs.n}}'}, output: c}\n  \
     b: {action: review, needs: [a], with: {source: c}, if: inputs.n > 1}\n  \
     c: {agent: task/change-summarizer, needs: [b], input: '{{nodes.b.status}}', writes: a/../b}\n  \
     d: {run: [echo, '{{artifacts.c}}'], needs: [c], json: true}\n\
     inputs: {n: {type: number, default: '1'}, e: {values: [x]}, f: {file: a}, g: true}\noutput: c\n",
];

static SHELF: LazyLock<Shelf> =
    LazyLock::new(|| Shelf::new(Arc::new(super::config("", "").unwrap())));

pub fn check(input: &[u8]) {
    let [text, value] = super::fields(input);
    if text.starts_with("nodes:") {
        return drop(SHELF.validate_text("any.yaml", &text));
    }
    if let Ok(template) = text.parse::<Template>() {
        let render = |value: &str| template.render(&|_| Ok(value.into())).unwrap();
        assert_eq!(render(&value), render("\0").replace('\0', &value), "a value stays text");
        assert!(text.contains("{{") || render(&value) == text);
    }
    let escaped: Template = text.replace("{{", "{{'{{'}}").parse().unwrap();
    assert_eq!(escaped.render(&|_| Err(String::new())).as_ref(), Ok(&text));

    let holds = |text: &str| {
        let condition = text.parse::<Condition>().ok()?;
        condition.holds(&|_| Ok(Value::from(value.as_str()))).ok()
    };
    assert_eq!(holds("inputs.a == inputs.a && \"{{inputs.a}}\" != \"x{{inputs.a}}\""), Some(true));
    if let Some(result) = holds(&text) {
        assert_eq!(holds(&format!("false || {text} && true")), Some(result));
    }
}
