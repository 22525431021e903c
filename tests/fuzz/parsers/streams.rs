//! An input is a model's events or, after a NUL byte, the arguments of a finding and its file.
//!
//! An event is a line of `path.to.field=value` between bars, since a changed byte would ruin JSON.

use std::{collections::HashSet, sync::LazyLock};

use revdeck::{
    agent::{Arguments, Workspace},
    config::{Api, Config},
    llm::{Draft, StreamEvent, decoder},
    model::{FileEdit, Origin, Patch, Placed, Revision, secrets::Masker},
    review::{Update, take_finding},
    workflow::writers::diff_of,
};
use serde_json::{Map, Value, json};

pub const SEEDS: &[&str] = &[
    "choices.0.delta.content=Hi|choices.0.delta.reasoning_content=So|choices.0.delta.reasoning=So\n\
     choices.0.delta.reasoning_details.0={\"type\":\"reasoning.encrypted\",\"text\":\"a\"}\n\
     choices.0.delta.tool_calls.0={\"index\":0,\"id\":\"call_0_1\",\"extra_content\":{}}\
     |choices.0.delta.tool_calls.0.function.name=read\n\
     choices.0.delta.tool_calls.0.function.arguments={\"a\":\n\
     choices.0.delta.tool_calls.0.function.arguments=1}\n\
     choices.0.finish_reason=length|usage.prompt_tokens=9|usage.total_tokens=12|usage.cost=0.5\
     |usage.prompt_tokens_details.cached_tokens=2|usage.completion_tokens=1",
    "type=message_start|message.usage.input_tokens=9\n\
     type=content_block_start|content_block.type=thinking|content_block.text=a\n\
     type=content_block_delta|delta.thinking=So|delta.signature=s|delta.text=Hi\n\
     type=content_block_start|index=1|content_block.type=tool_use|content_block.id=a\
     |content_block.name=read|content_block.input={}\n\
     type=content_block_delta|index=1|delta.partial_json={\"a\":\n\
     type=content_block_delta|index=1|delta.partial_json=1}\n\
     type=message_delta|delta.stop_reason=end_turn|usage.output_tokens=2\ntype=message_stop",
    "type=response.output_item.added|output_index=0|item.type=function_call|item.id=f\
     |item.call_id=a|item.name=read\n\
     type=function_call_arguments.delta|item_id=f|delta={\"a\":\n\
     type=output_item.done|item.type=function_call|item.call_id=a|item.arguments=\"{}\"\n\
     type=output_text.delta|delta=Hi\ntype=refusal.delta|delta=No\n\
     type=output_item.done|item.type=message|item.content.0.text=Hi\n\
     type=completed|response.output.0.id=f|response.output.0.type=reasoning\
     |response.output.0.encrypted_content=e|response.usage.input_tokens=9",
    "\0path=a.rs|line=3|start_line=2|side=new|severity=high|category=security|title=Off by one\
     |problem=`count` starts at 1|quote=\"+ let count = 1;\\n...\\n3: use(count);\"\
     |suggestion=\"```rust\\nlet count = 0;\\n```\"\n\
     path=b/a.rs|line=\"2\"|side=old|severity=low|title=Count is off by one|quote=gone();\
     \0fn main() {\n    let count = 1;\r\n\tuse(count);\n}\n",
];

static CONFIG: LazyLock<Config> = LazyLock::new(|| super::config("", "").unwrap());

pub fn check(input: &[u8]) {
    let [events, findings, file] = super::fields(input);
    if events.is_empty() {
        return findings_land_on_the_file(&findings, file);
    }
    let parsed = Vec::from_iter(events.lines().map(object));
    for api in [Api::OpenaiCompletions, Api::OpenaiResponses, Api::AnthropicMessages] {
        what_is_announced_stands(api, &parsed);
    }
    events.split(['|', '=', '\n']).for_each(fragments_make_the_whole);
}

fn what_is_announced_stands(api: Api, events: &[Value]) {
    let (mut decoder, mut draft) = (decoder(api), Draft::new(0));
    for event in events {
        if !draft.ended {
            decoder.event(event, &mut draft);
        }
    }
    draft.close();
    let calls = Vec::from_iter(draft.calls.iter().map(|call| call.finished()));
    let ids: HashSet<_> = calls.iter().map(|call| &call.id).collect();
    assert_eq!(ids.len(), calls.len(), "no two calls share an id");
    let (mut text, mut announced) = (String::new(), 0);
    for event in &draft.events {
        match event {
            StreamEvent::Text(more) => text += more,
            StreamEvent::ToolCall(call) => {
                announced += calls.iter().filter(|it| *it == call).count()
            }
            _ => {}
        }
    }
    assert_eq!(text, draft.text);
    assert_eq!(announced, calls.iter().filter(|call| call.arguments.is_ok()).count());
    assert!(decoder.output(&text, &calls).iter().all(Value::is_object));
}

fn fragments_make_the_whole(arguments: &str) {
    let Ok(whole) = serde_json::from_str::<Map<_, _>>(arguments) else { return };
    let mut draft = Draft::new(0);
    let call = draft.begin_call("a", "read");
    arguments.split_inclusive(|_| true).for_each(|piece| draft.add_arguments(call, piece));
    assert_eq!(draft.calls[call].finished().arguments, Ok(whole.into()));
}

fn findings_land_on_the_file(findings: &str, file: String) {
    let (before, after) = (Some(b"fn main() {\n    gone();\n}\n".to_vec()), Some(file.into()));
    let edits = vec![FileEdit { path: "a.rs".into(), before, after, mode: None }];
    let diff = std::sync::Arc::new(diff_of(&Patch { title: String::new(), edits, fixes: vec![] }));
    let (workspace, mut known) = (Workspace::new(Masker::new([]), None, Revision::Patch), vec![]);
    for finding in findings.lines().take(4).map(object) {
        let origin = Origin::Agent { agent: "review/any".into(), model: "any".into() };
        let arguments = Arguments(&finding);
        let taken =
            take_finding(diff.clone(), known.clone(), &CONFIG, &workspace, origin, arguments);
        for update in taken.into_iter().flat_map(|taken| taken.updates) {
            let Update::Found(thread) = update else { continue };
            let Some(file) = diff.file(&thread.anchor.path).map(|it| diff.load(it)) else {
                continue;
            };
            if let Some((span, text)) = thread.anchor.span.as_ref().zip(file.text()) {
                assert!(!thread.state.is_open() || span.is_at(text.text(span.side), span.lines));
            }
            known.push(Placed { place: thread.anchor.place(&file), thread: Clone::clone(&thread) });
        }
    }
}

fn object(line: &str) -> Value {
    let mut object = json!({});
    for (path, value) in line.split('|').filter_map(|field| field.split_once('=')) {
        let slot = path.split('.').take(16).fold(&mut object, |parent, key| match key {
            "0" | "1" => {
                if parent.as_array().is_none_or(|items| items.len() <= 1) {
                    *parent = json!([null, null]);
                }
                &mut parent[usize::from(key == "1")]
            }
            _ => {
                if !parent.is_object() {
                    *parent = json!({});
                }
                &mut parent[key]
            }
        });
        *slot = serde_json::from_str(value).unwrap_or_else(|_| value.into());
    }
    object
}
