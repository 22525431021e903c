//! An agent's second thoughts about a finding.

use crate::{
    agent::{Arguments, Parameter, declare},
    llm::Tool,
    model::{Origin, Severity, State, Thread, secrets::Masker, talk::Deed},
};

pub(super) const REVISE: &str = "revise_finding";
pub(super) const WITHDRAW: &str = "withdraw_finding";

#[derive(Debug, Clone)]
pub enum Amendment {
    /// What is none stays as it is.
    Revise {
        severity: Option<Severity>,
        title: Option<String>,
        problem: Option<String>,
        solution: Option<String>,
        suggestion: Option<Option<String>>,
    },
    Withdraw(String),
}

impl Amendment {
    /// Changes `thread`, unless it is no longer the agent's to change. A finding that the user had
    /// accepted waits for a verdict again, so that no words are published that they have not seen.
    pub fn apply(&self, thread: &mut Thread) -> Option<Deed> {
        if !Self::is_possible(thread) {
            return None;
        }
        Some(match self.clone() {
            Self::Withdraw(reason) => {
                (thread.state, thread.reason) =
                    (State::Dropped, Some(format!("withdrawn: {reason}")));
                Deed::Withdrew { reason }
            }
            Self::Revise { severity, title, problem, solution, suggestion } => {
                let rating = thread.severity.map(|it| format!("{it}: ")).unwrap_or_default();
                let before = rating + &thread.editable_text();
                // By these a later review knows the finding, and does not raise it again.
                thread.original.get_or_insert_with(|| (thread.title.clone(), thread.body.clone()));
                (thread.state, thread.severity) = (State::Proposed, severity.or(thread.severity));
                let words = [&mut thread.title, &mut thread.body, &mut thread.solution];
                for (old, new) in words.into_iter().zip([title, problem, solution]) {
                    new.into_iter().for_each(|new| *old = new);
                }
                thread.suggestion = suggestion.unwrap_or(thread.suggestion.take());
                Deed::Revised { before }
            }
        })
    }

    /// Only a model's finding can be amended, and only while it is open and on no forge.
    pub(super) fn is_possible(thread: &Thread) -> bool {
        matches!(thread.origin, Origin::Agent { .. })
            && matches!(thread.state, State::Proposed | State::Accepted)
            && thread.posted.is_none()
    }

    pub(super) fn tools() -> [Tool; 2] {
        let revision = vec![
            Parameter::choice("severity", &Severity::ALL.map(Severity::name)).optional(),
            Parameter::text("title", "What goes wrong, in under 80 characters.").optional(),
            Parameter::text("problem", "The trigger and the consequence, in Markdown.").optional(),
            Parameter::text("solution", "The smallest fix, in words.").optional(),
            Parameter::text("suggestion", "Bare code to replace the marked lines.").optional(),
            Parameter::flag(
                "remove_suggestion",
                "The suggested code is wrong, and has no successor.",
            ),
        ];
        let reason = Parameter::text("reason", "What in the code shows it, in one sentence.");
        [
            declare(
                REVISE,
                "Correct the finding. Give only what changes. It may be published, so write for \
                 someone who has not read this conversation, and repeat nothing that the user said.",
                revision,
            ),
            declare(WITHDRAW, "Take the finding back, because it is wrong.", vec![reason]),
        ]
    }

    /// Prose stays masked, and code gets its secrets back.
    pub(super) fn parse(tool: &str, arguments: Arguments, masker: &Masker) -> Result<Self, String> {
        let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        if tool == WITHDRAW {
            return Ok(Self::Withdraw(one_line(&masker.mask(arguments.text("reason")?))));
        }
        let prose = |name| {
            let text = arguments.optional_text(name)?;
            Ok::<_, String>(text.map(|text| masker.mask(text.trim()).into_owned()))
        };
        let code = arguments.optional_text("suggestion")?;
        let code = code.map(|code| masker.unmask(code.trim_end()).into_owned());
        let suggestion = (code.is_some() || arguments.flag("remove_suggestion")).then_some(code);
        let severity = arguments.optional_text("severity")?.map(str::parse).transpose()?;
        let title = prose("title")?.map(|title| one_line(&title));
        match (severity, title, prose("problem")?, prose("solution")?, suggestion) {
            (None, None, None, None, None) => Err("Give at least one thing to change.".to_owned()),
            (severity, title, problem, solution, suggestion) => {
                Ok(Self::Revise { severity, title, problem, solution, suggestion })
            }
        }
    }

    /// This amendment, and then `later`.
    pub(super) fn and(self, mut later: Self) -> Self {
        if let (
            Self::Revise { severity, title, problem, solution, suggestion },
            Self::Revise {
                severity: rating,
                title: name,
                problem: what,
                solution: how,
                suggestion: code,
            },
        ) = (self, &mut later)
        {
            (*rating, *code) = (rating.or(severity), code.take().or(suggestion));
            for (new, old) in [name, what, how].into_iter().zip([title, problem, solution]) {
                *new = new.take().or(old);
            }
        }
        later
    }
}
