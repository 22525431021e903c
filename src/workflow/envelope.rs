//! A run as the JSON for scripts: the workflow envelope of DRS, with additions.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::NodeResult;
use crate::{
    model::{NodeRun, RunOrder, Work, WorkflowRun, secrets::Masker},
    report::json::{Counters, pretty},
};

pub fn envelope(
    run: &WorkflowRun,
    order: &RunOrder,
    results: &[(Arc<NodeRun>, NodeResult)],
    masker: &Masker,
) -> String {
    let (mut nodes, mut artifacts, mut output) = (Map::new(), Map::new(), &Value::Null);
    let mut results = results.iter().peekable();
    for node in &run.nodes {
        let mut record = json!({ "id": node.id });
        if let Some((_, result)) = results.next_if(|(it, _)| it.id == node.id) {
            record.clone_from(&result.record);
            for name in [&node.id].into_iter().chain(&result.artifact) {
                artifacts.insert(name.clone(), result.record["output"].clone());
            }
            output = if result.is_output { &result.record["output"] } else { output };
        }
        record["status"] = node.state.name().into();
        record["error"] = node.state.fell_short().then_some(node.activity.as_str()).into();
        record["reused"] = node.is_reused.into();
        record["startedAt"] = json!(node.started);
        record["durationMs"] = json!(node.elapsed(Timestamp::now()).map(|it| it.as_millis()));
        record["usage"] = json!(Counters::from(node.usage));
        nodes.insert(node.id.clone(), record);
    }
    let inputs = match &order.work {
        Work::Workflow { inputs, .. } => json!(inputs),
        _ => json!({}),
    };
    let mut envelope = json!({
        "timestamp": format!("{:.3}", run.ended.unwrap_or(run.started)),
        "workflow": run.name,
        "runId": run.id,
        "status": run.state,
        "error": run.error,
        "usage": Counters::from(run.usage()),
        "inputs": inputs,
        "nodes": nodes,
        "artifacts": artifacts,
        "output": output,
    });
    mask(&mut envelope, masker);
    pretty(&envelope)
}

fn mask(value: &mut Value, masker: &Masker) {
    match value {
        Value::String(text) => *text = masker.mask(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, masker)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, masker)),
        _ => {}
    }
}
