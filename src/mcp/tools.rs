//! The tools that a client is offered.

use std::sync::Arc;

use rmcp::model::{Tool as Offered, ToolAnnotations};

use crate::{
    agent::{Builtin, Parameter, declare},
    llm::Tool,
    model::plan::StepStatus,
    review,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    ListChanges,
    ReadDiff,
    LookUp(Builtin),
    ReportFinding,
    ListComments,
    Reply,
    MarkFixed,
    Plan(PlanVerb),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlanVerb {
    List,
    Read,
    Create,
    Write,
    SetTask,
    Log,
}

impl Verb {
    pub const ALL: [Self; 15] = [
        Self::ListChanges,
        Self::ReadDiff,
        Self::LookUp(Builtin::Read),
        Self::LookUp(Builtin::Grep),
        Self::LookUp(Builtin::Glob),
        Self::ReportFinding,
        Self::ListComments,
        Self::Reply,
        Self::MarkFixed,
        Self::Plan(PlanVerb::List),
        Self::Plan(PlanVerb::Read),
        Self::Plan(PlanVerb::Create),
        Self::Plan(PlanVerb::Write),
        Self::Plan(PlanVerb::SetTask),
        Self::Plan(PlanVerb::Log),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verb| verb.declaration().name == name)
    }

    pub fn offer(self) -> Offered {
        let Tool { name, description, parameters } = self.declaration();
        let only_reads = matches!(
            self,
            Self::ListChanges
                | Self::ReadDiff
                | Self::LookUp(_)
                | Self::ListComments
                | Self::Plan(PlanVerb::List | PlanVerb::Read)
        );
        let overwrites = self == Self::Plan(PlanVerb::Write);
        let schema = Arc::new(parameters.as_object().cloned().unwrap_or_default());
        Offered::new(name, description, schema)
            .annotate(ToolAnnotations::new().read_only(only_reads).destructive(overwrites))
    }

    fn declaration(self) -> Tool {
        let page = Parameter::number("page", "From 1.").optional();
        let id = Parameter::text("id", "The thread, as list_comments gives it.");
        match self {
            Self::ListChanges => declare(
                "list_changes",
                "Name the change under review and list its files. Start a review here.",
                vec![
                    Parameter::text(
                        "target",
                        "Turn to another change, for all later calls: a base branch such as main, \
                         A..B, --staged, a pull request's number, or --auto for the usual one.",
                    )
                    .optional(),
                    page,
                ],
            ),
            Self::ReadDiff => declare(
                "read_diff",
                "Read one page of the change as it is now. Each row is the line's number in the \
                 new file, a space, a sign and the code: + is added, - is removed and has no \
                 number. The last line says how to go on.",
                vec![
                    Parameter::text("path", "Only this file or folder.").optional(),
                    Parameter::text("cursor", "From the end of the page before.").optional(),
                ],
            ),
            Self::LookUp(tool) => {
                let mut tool = tool.declaration();
                tool.description += " It sees the revision under review, which may not be on disk.";
                tool
            }
            Self::ReportFinding => {
                let mut tool = review::finding_tool();
                tool.description += " The user sees it at once. The quote places it, so copy \
                    changed lines exactly, without number and sign. For removed code, set side to \
                    old. CRITICAL is a breach, lost data or an outage; HIGH must be fixed before \
                    merging; MEDIUM needs unusual conditions; LOW is safe to merge without. Give a \
                    suggestion only if it is the whole fix.";
                tool
            }
            Self::ListComments => declare(
                "list_comments",
                "List the open threads that the user wrote, accepted or replied to, with their code.",
                vec![
                    Parameter::flag("all", "Also undecided findings, and other people's threads."),
                    page,
                ],
            ),
            Self::Reply => declare(
                "reply",
                "Answer a thread. Only the user sees the reply, until they accept and publish it.",
                vec![id, Parameter::text("body", "Markdown.")],
            ),
            Self::MarkFixed => declare(
                "mark_fixed",
                "Say that you have made the change that a thread asks for.",
                vec![id, Parameter::text("note", "What you changed.").optional()],
            ),
            Self::Plan(verb) => verb.declaration(),
        }
    }
}

impl PlanVerb {
    fn declaration(self) -> Tool {
        let plan = Parameter::text("plan", "Its id or slug; by default this branch's.").optional();
        match self {
            Self::List => declare("list_plans", "List the project's plans, newest first.", vec![]),
            Self::Read => declare(
                "read_plan",
                "Read a plan: its revision, the state of its tasks, its problems, the user's \
                 annotations and its text.",
                vec![plan],
            ),
            Self::Create => declare(
                "create_plan",
                "Start a draft plan from the template, to be filled in with write_plan.",
                vec![Parameter::text("slug", "A few words in lower case, joined by hyphens.")],
            ),
            Self::Write => declare(
                "write_plan",
                "Replace the text of a plan. It fails if someone has changed it since you read it.",
                vec![
                    plan,
                    Parameter::text("markdown", "The whole of PLAN.md."),
                    Parameter::number("revision", "The one that read_plan gave."),
                    Parameter::texts("applied", "The ids of the annotations worked in.").optional(),
                ],
            ),
            Self::SetTask => declare(
                "set_task",
                "Record the state of a task that you are working on.",
                vec![
                    plan,
                    Parameter::text("task", "TASK or PHASE/TASK, by id."),
                    Parameter::choice("status", &StepStatus::ALL.map(StepStatus::name)),
                    Parameter::text("note", "What was done, or what blocks it.").optional(),
                ],
            ),
            Self::Log => declare(
                "log_progress",
                "Add a line to a plan's progress log.",
                vec![plan, Parameter::text("message", "What happened.")],
            ),
        }
    }
}
