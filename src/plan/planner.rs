//! Has the planner write or revise a plan, and takes its questions to the user.

use std::{fs, process::Stdio};

use serde::Deserialize;
use serde_json::json;

use super::{
    Folder, PlanError, Plans, Result,
    document::{Document, Header},
    edits::return_to_draft,
    folder::{News, replace},
    job::ask,
    snapshot::Snapshot,
};
use crate::{
    agent::{Arguments, Task},
    config::Env,
    llm::Tool,
    model::{
        Revision,
        plan::{Annotation, Inquiry, PlanStatus, StepStatus, Weight},
        secrets::Masker,
    },
    process,
    report::counted,
    review::fenced,
    workflow::{
        Seat,
        writers::{Hired, Host, WriteError},
    },
};

const PLANNER: &str = "mode/planner";
const CONTRACT: &str = include_str!("prompts/planner.md");
/// Holds the planner's text when it cannot be merged with a person's edits.
const SET_ASIDE: &str = "PLAN.planner.md";
/// Conversations in one run. Each but the last may end in questions.
const ROUNDS: u32 = 4;
const MAX_QUESTIONS: usize = 5;

/// Checks what the planner hands in while it can still put it right.
struct Inbox<'a> {
    base: &'a Snapshot,
    masker: &'a Masker,
    may_ask: bool,
    received: Option<Submission>,
    complaint: Option<String>,
}

enum Submission {
    Plan { text: String, applied: Vec<String> },
    Questions(Vec<Inquiry>),
}

#[derive(Deserialize)]
struct Call {
    markdown: Option<String>,
    questions: Option<Vec<Inquiry>>,
    applied_annotations: Option<Vec<String>>,
}

/// Works in the pending annotations, then `instructions`. Returns the planner's summary. With
/// `needs_approval`, a plan whose words change becomes a draft.
pub async fn revise(
    seat: &Seat,
    plans: &Plans,
    folder: &Folder,
    instructions: &str,
    needs_approval: bool,
) -> Result<String, WriteError> {
    let (cx, earlier) = (seat.context(), folder.read()?.state);
    let mut briefing = earlier.briefing;
    if instructions.trim().is_empty() {
        consult(seat, folder, &mut briefing, earlier.questions).await?;
    } else {
        let asked = earlier.questions.iter().map(|it| format!("You asked: {}", spelled(it)));
        briefing.extend(asked.chain([format!("Instructions: {}", instructions.trim())]));
    }
    for round in 1..=ROUNDS {
        let base = folder.read()?;
        if base.document.text.is_empty() {
            base.check(Weight::Error)?;
        }
        let annotations = plans.annotations(&base)?;
        let planner = Hired::reader(&cx, PLANNER, Revision::Worktree, true)?;
        let (masker, may_ask) = (&planner.workspace.masker, round < ROUNDS);
        let mut inbox = Inbox { base: &base, masker, may_ask, received: None, complaint: None };
        seat.doing("planning");
        let answer = planner.ask(&request(&base, &annotations, &briefing), Some(&mut inbox)).await;
        // A plan that was handed in is paid for, even if the conversation then went wrong.
        let summary = match (answer, &inbox.received) {
            (Ok(written), _) => written.response,
            (Err(WriteError::Incomplete(_)), Some(_)) => String::new(),
            (Err(stop), _) => return Err(stop),
        };
        match inbox.received {
            Some(Submission::Plan { text, applied }) => {
                let plan = save(folder, &base, &text, needs_approval, &cx.config.env)?;
                let mut worked_in = annotations;
                worked_in.retain(|annotation| applied.contains(&annotation.id));
                let message = match plans.acknowledge(&plan, &worked_in)? {
                    0 => summary,
                    count => format!("{summary} Worked in {}.", counted(count, "annotation")),
                };
                let message = message.trim();
                folder.log(News { kind: "updated", actor: PLANNER, message, ..News::default() })?;
                return Ok(message.to_owned());
            }
            Some(Submission::Questions(questions)) => {
                briefing.push(format!("Your notes from before you asked: {summary}"));
                consult(seat, folder, &mut briefing, questions).await?;
            }
            None => {
                let why = inbox.complaint.unwrap_or(summary);
                return Err(WriteError::Incomplete(format!(
                    "the planner gave no valid plan: {why}"
                )));
            }
        }
    }
    Err(WriteError::Incomplete("the planner gave no plan".to_owned()))
}

/// Adds the answers to `briefing`. Each step is stored, so a question that nobody answers becomes
/// the plan's blocker, and no answer is lost with the process.
async fn consult(
    seat: &Seat,
    folder: &Folder,
    briefing: &mut Vec<String>,
    mut questions: Vec<Inquiry>,
) -> Result<(), WriteError> {
    while let Some(inquiry) = questions.first().cloned() {
        let listed = Vec::from_iter(questions.iter().map(spelled)).join(" ");
        let blocker =
            format!("the planner asks: {listed} Answer with `plan update {} ANSWER`", folder.id);
        folder.change(|plan| {
            let state = &mut plan.state;
            (state.status, state.blocker) = (PlanStatus::Blocked, Some(blocker.clone()));
            (state.briefing, state.questions) = (briefing.clone(), questions.clone());
            Ok(())
        })?;
        let message = &format!("Asked: {}", inquiry.question);
        folder.log(News { kind: "question", actor: PLANNER, message, ..News::default() })?;
        seat.doing("waiting for an answer");
        let answer = ask(seat, inquiry.clone()).await.ok_or(WriteError::Incomplete(blocker))?;
        let message = &format!("Answered: {answer}");
        folder.log(News { kind: "answer", actor: "user", message, ..News::default() })?;
        briefing.push(format!("You asked: {}\nThe user answered: {answer}", inquiry.question));
        questions.remove(0);
        folder.change(|plan| {
            return_to_draft(plan);
            (plan.state.briefing, plan.state.questions) = (briefing.clone(), questions.clone());
            Ok(())
        })?;
    }
    Ok(())
}

fn spelled(inquiry: &Inquiry) -> String {
    match inquiry.options.join(" / ") {
        none if none.is_empty() => inquiry.question.clone(),
        options => format!("{} ({options})", inquiry.question),
    }
}

fn request(plan: &Snapshot, annotations: &[Annotation], briefing: &[String]) -> String {
    let mut parts =
        vec![format!("PLAN.md as it is now:\n\n{}", fenced("plan", &plan.document.text))];
    let done = plan.document.phases.iter().filter(|phase| plan.phase_status(phase).is_done());
    parts.extend(done.map(|phase| format!("The phase \"{}\" is completed.", phase.title)));
    let problems = plan.document.problems.iter().filter(|it| it.weight == Weight::Error);
    parts.extend(problems.map(|problem| format!("Put this right: {problem}")));
    if !annotations.is_empty() {
        parts.push(
            "The user has annotated it. Work these in first, and list the ids of those that you \
             have dealt with in `applied_annotations`."
                .to_owned(),
        );
    }
    for Annotation { id, line, stale, quote, text } in annotations {
        let place = match line {
            Some(line) => format!("on line {line}, which reads {quote:?}"),
            None if *stale => format!("on text that has since changed, which read {quote:?}"),
            None => "on the whole plan".to_owned(),
        };
        parts.push(format!("Annotation {id}, {place}:\n{text}"));
    }
    parts.extend(briefing.iter().cloned());
    if annotations.is_empty() && briefing.is_empty() {
        parts.push("Write the plan for the goal that its title and intent give.".to_owned());
    }
    parts.push(CONTRACT.to_owned());
    parts.join("\n\n")
}

/// Stores the planner's `text`, together with whatever a person has done to `base` meanwhile.
fn save(
    folder: &Folder,
    base: &Snapshot,
    text: &str,
    needs_approval: bool,
    env: &Env,
) -> Result<Snapshot> {
    let saved = folder.change(|plan| {
        let revision = plan.state.revision;
        *plan = match plan.document.text == base.document.text {
            true => plan.revised(text)?,
            false => {
                plan.revised(&merged([&plan.document.text, &base.document.text, text], env)?)?
            }
        };
        let was_asking = !plan.state.questions.is_empty();
        if needs_approval && (plan.state.revision != revision || was_asking) {
            return_to_draft(plan);
        }
        plan.state.briefing.clear();
        Ok(plan.clone())
    });
    saved.or_else(|why| {
        let file = folder.dir().join(SET_ASIDE);
        replace(&file, text.as_bytes(), || true)?;
        Err(PlanError(format!("{why}; yours is kept, and the planner's is in {}", file.display())))
    })
}

/// Merges the person's text, the common one and the planner's, without the state that they show.
fn merged(texts: [&str; 3], env: &Env) -> Result<String> {
    let merge = || {
        let folder = tempfile::tempdir()?;
        let names = ["yours", "base", "planner"];
        for (name, text) in names.iter().zip(texts) {
            let values = [Header::Id, Header::Status, Header::Revision].map(|it| (it, "0"));
            let document = Document::new(text.trim_end().to_owned() + "\n");
            fs::write(
                folder.path().join(name),
                document.showing(&values, |_, _| StepStatus::Pending),
            )?;
        }
        let mut git = process::command("git", env);
        git.current_dir(folder.path()).args(["merge-file", "--stdout"]).args(names);
        git.stdin(Stdio::null()).output()
    };
    match merge().map_err(|error| PlanError(format!("cannot merge your edits: {error}")))? {
        output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        _ => Err(PlanError::of("you and the planner changed the same lines of the plan")),
    }
}

impl Inbox<'_> {
    fn take(&mut self, arguments: Arguments) -> Result<String, String> {
        let call =
            Call::deserialize(arguments.0).map_err(|error| format!("Malformed: {error}."))?;
        let mut questions = call.questions.unwrap_or_default();
        questions.retain(|inquiry| !inquiry.question.trim().is_empty());
        let Some(markdown) = call.markdown.filter(|text| !text.trim().is_empty()) else {
            return match questions.len() {
                0 => Err("Give `markdown` or `questions`.".to_owned()),
                _ if !self.may_ask => {
                    Err("Ask no more. Decide, and note it in the plan.".to_owned())
                }
                1..=MAX_QUESTIONS => {
                    self.received = Some(Submission::Questions(questions));
                    Ok("They will be asked. Call `finish` with your notes.".to_owned())
                }
                _ => Err(format!("Ask at most {MAX_QUESTIONS} questions.")),
            };
        };
        if !questions.is_empty() {
            return Err("Give `markdown` or `questions`, not both.".to_owned());
        }
        let refusal = |problems| format!("Submit it again, with these put right:\n{problems}");
        let plan = self.base.revised(&self.masker.unmask(&markdown)).map_err(refusal)?;
        let applied = call.applied_annotations.unwrap_or_default();
        // A draft may have gaps, so this one stands unless a better one follows.
        self.received = Some(Submission::Plan { text: plan.document.text.clone(), applied });
        plan.check(Weight::Gap).map(|()| "Saved. Call `finish`.".to_owned()).map_err(refusal)
    }
}

impl Task for Inbox<'_> {
    fn tool(&self) -> Tool {
        let texts = |about: &str| json!({ "type": "array", "items": { "type": "string" }, "description": about });
        let question = json!({
            "type": "object",
            "properties": {
                "question": { "type": "string" },
                "options": texts("Two to four short answers, the recommended one first."),
            },
            "required": ["question", "options"],
        });
        let properties = json!({
            "markdown": { "type": "string", "description": "The whole new text of PLAN.md." },
            "applied_annotations": texts("The ids of the annotations that this text deals with."),
            "questions": { "type": "array", "items": question, "description": "In place of a plan." },
        });
        Tool {
            name: "submit_plan".to_owned(),
            description: "Hand in the plan, or the questions that must be answered first."
                .to_owned(),
            parameters: json!({ "type": "object", "properties": properties, "required": [] }),
        }
    }

    fn receive(&mut self, _: &str, arguments: Arguments) -> Result<String, String> {
        self.take(arguments).inspect_err(|complaint| self.complaint = Some(complaint.clone()))
    }
}
