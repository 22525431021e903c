//! Asks an agent what each thread wants, and later what to answer.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Result;
use crate::{
    agent::{Arguments, Parameter, Task, declare},
    llm::Tool,
    model::{Origin, Patch, Revision, Thread, ThreadId, secrets::is_key_file},
    review::fenced,
    workflow::writers::{Context, Hired, WriteError, change, diff_of},
};

pub const AGENT: &str = "task/review-addresser";
/// Threads to a conversation, so that its turns suffice for them.
const BATCH: usize = 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fix,
    Question,
    Disagree,
    Done,
    Note,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sorted {
    pub thread: ThreadId,
    pub kind: Kind,
    pub reason: String,
    /// The file to change, for a thread that is on none.
    pub path: Option<String>,
    /// Set once a fix has been tried.
    pub is_fixed: Option<bool>,
}

/// Takes one call for each thread of a batch.
struct Form<T, F> {
    tool: Tool,
    answers: Vec<Option<T>>,
    read: F,
}

impl Kind {
    const ALL: [Self; 5] = [Self::Fix, Self::Question, Self::Disagree, Self::Done, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fix => "fix",
            Self::Question => "question",
            Self::Disagree => "disagree",
            Self::Done => "done",
            Self::Note => "note",
        }
    }
}

/// Fails unless every thread is sorted.
pub async fn sort(cx: &Context, threads: &[Thread]) -> Result<Vec<Sorted>> {
    let mut sorted = Vec::new();
    if threads.is_empty() {
        return Ok(sorted);
    }
    let agent = Hired::reader(cx, AGENT, Revision::Worktree, true)?;
    for batch in threads.chunks(BATCH) {
        let entries = batch.iter().zip(1..).map(|(it, number)| entry(&agent, it, number, None));
        let request = format!(
            "Sort these threads:\n\n{}\n\nCall `sort_thread` once for each, then `finish`.",
            fenced("threads", &entries.collect::<String>())
        );
        let parameters = vec![
            Parameter::text("reason", "What you found in the code, in a sentence or two."),
            Parameter::choice("kind", &Kind::ALL.map(Kind::name)),
            Parameter::text("path", "For a fix of a thread that has no path: the file.").optional(),
        ];
        let read = |index: usize, _: &str, arguments: &Arguments| {
            let name = arguments.text("kind")?.trim().to_lowercase();
            let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name);
            let kind = kind.ok_or("`kind` is fix, question, disagree, done or note.")?;
            let path = arguments.text("path").ok().map(|path| path.trim().to_owned());
            let path = path.filter(|path| !path.is_empty());
            if kind == Kind::Fix && batch[index].anchor.is_whole() && path.is_none() {
                return Err("This thread is on no file, so give the `path` to change.".to_owned());
            }
            let reason = arguments.text("reason")?.trim().to_owned();
            Ok(Sorted { thread: batch[index].id, kind, reason, path, is_fixed: None })
        };
        let tool = tool("sort_thread", "Say what one thread wants.", parameters);
        let form = Form { tool, answers: vec![None; batch.len()], read };
        sorted.extend(form.fill(&agent, &request).await?);
    }
    Ok(sorted)
}

/// For each thread, who answers it and with what.
pub async fn replies(
    cx: &Context,
    threads: &[(Thread, Sorted)],
    patch: Option<&Patch>,
) -> Result<Vec<(Origin, String)>> {
    let agent = Hired::reader(cx, AGENT, Revision::Worktree, true)?;
    let fix = patch.map(diff_of).map(|diff| {
        let change = change(&diff, &diff.files, &agent.workspace.masker, agent.room());
        format!("The fixes, which are in the files:\n\n{change}\n\n")
    });
    let mut replies = Vec::new();
    for batch in threads.chunks(BATCH) {
        let entries = batch.iter().zip(1..);
        let entries = entries.map(|((it, sorted), number)| entry(&agent, it, number, Some(sorted)));
        let request = format!(
            "Draft a reply to each of these threads:\n\n{}\n\n{}Call `draft_reply` once for each, \
             then `finish`.",
            fenced("threads", &entries.collect::<String>()),
            fix.as_deref().unwrap_or_default()
        );
        let read = |_, model: &str, arguments: &Arguments| match arguments.text("reply")?.trim() {
            "" => Err("`reply` is empty.".to_owned()),
            text => Ok((Origin::Agent { agent: AGENT.into(), model: model.into() }, text.into())),
        };
        let parameters = vec![Parameter::text("reply", "Markdown, in the author's voice.")];
        let tool = tool("draft_reply", "Draft the reply to one thread.", parameters);
        let form = Form { tool, answers: vec![None; batch.len()], read };
        replies.extend(form.fill(&agent, &request).await?);
    }
    Ok(replies)
}

impl<T: Send + Sync, F: Fn(usize, &str, &Arguments) -> Result<T, String> + Send + Sync> Form<T, F> {
    async fn fill(mut self, agent: &Hired<'_>, request: &str) -> Result<Vec<T>> {
        let ending = agent.ask(request, Some(&mut self)).await;
        let missing = self.answers.iter().filter(|answer| answer.is_none()).count();
        match (ending, self.answers.into_iter().collect()) {
            (Ok(_) | Err(WriteError::Incomplete(_)), Some(answers)) => Ok(answers),
            (Ok(_), None) => {
                Err(WriteError::Incomplete(format!("{AGENT} passed over {missing} of the threads")))
            }
            (Err(stop), _) => Err(stop),
        }
    }
}

impl<T: Send + Sync, F: Fn(usize, &str, &Arguments) -> Result<T, String> + Send + Sync> Task
    for Form<T, F>
{
    fn tool(&self) -> Tool {
        self.tool.clone()
    }

    fn receive(&mut self, model: &str, arguments: Arguments) -> Result<String, String> {
        let count = self.answers.len();
        let index = arguments.number("number")?.and_then(|number| (number as usize).checked_sub(1));
        let index = index.filter(|index| *index < count);
        let index = index.ok_or_else(|| format!("`number` is from 1 to {count}."))?;
        self.answers[index] = Some((self.read)(index, model, &arguments)?);
        Ok("Recorded.".to_owned())
    }
}

fn tool(name: &'static str, purpose: &'static str, mut parameters: Vec<Parameter>) -> Tool {
    parameters.insert(0, Parameter::number("number", "The thread."));
    declare(name, purpose, parameters)
}

/// One line of JSON.
fn entry(agent: &Hired, thread: &Thread, number: usize, sorted: Option<&Sorted>) -> String {
    let (anchor, workspace) = (&thread.anchor, &agent.workspace);
    // Reading the file teaches the masker any secret that the thread quotes from it.
    workspace.text(&anchor.path.to_text()).ok();
    let mask = |text: &str| workspace.masker.mask(text).into_owned();
    let span = anchor.span.as_ref().filter(|_| !is_key_file(&anchor.path));
    let replies = thread.replies.iter().filter(|reply| !reply.is_undecided);
    let replies = replies.map(|it| json!({ "from": it.origin.name(), "text": mask(&it.body) }));
    let mut entry = json!({
        "number": number,
        "path": anchor.path.to_text(),
        "lines": span.map(|span| span.lines.to_string()),
        "code_when_written": span.map(|span| mask(&span.quote())),
        "from": thread.origin.name(),
        "text": mask(&thread.editable_text()),
        "replies": Vec::from_iter(replies),
        "kind": sorted.map(|sorted| sorted.kind),
        "is_fixed": sorted.and_then(|sorted| sorted.is_fixed),
        "found": sorted.map(|sorted| mask(&sorted.reason)),
    });
    if let Some(fields) = entry.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != "" && *value != json!([]));
    }
    format!("{entry}\n")
}
