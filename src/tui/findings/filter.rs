//! Which threads are listed and shown under their code.

use crate::model::{Place, Placed, Severity, State};

const ORIGINS: [(&str, &str); 5] = [
    ("agent", "reviewers"),
    ("check", "built-in checks"),
    ("import", "imported reports"),
    ("forge", "the forge"),
    ("user", "you"),
];

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Filter {
    pub states: States,
    /// The least severity; comments, which have none, do not reach it.
    severity: Option<Severity>,
    origin: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum States {
    /// All but dropped findings, and closed threads on files that have left the diff.
    #[default]
    Current,
    Open,
    Only(State),
    All,
}

/// One part of a filter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Criterion {
    States(States),
    Severity(Option<Severity>),
    Origin(Option<&'static str>),
}

impl Filter {
    pub fn admits(self, Placed { thread, place }: &Placed) -> bool {
        let by_state = match self.states {
            States::Current => {
                thread.state.is_open()
                    || (thread.state != State::Dropped && *place != Place::Elsewhere)
            }
            States::Open => thread.state.is_open(),
            States::Only(state) => thread.state == state,
            States::All => true,
        };
        by_state
            && thread.severity >= self.severity
            && self.origin.is_none_or(|kind| kind == thread.origin.kind())
    }

    pub fn with(self, criterion: Criterion) -> Self {
        match criterion {
            Criterion::States(states) => Self { states, ..self },
            Criterion::Severity(severity) => Self { severity, ..self },
            Criterion::Origin(origin) => Self { origin, ..self },
        }
    }

    /// The parts that differ from the default, for the pane's title.
    pub fn describe(self) -> Vec<String> {
        let parts = [
            Criterion::States(self.states),
            Criterion::Severity(self.severity),
            Criterion::Origin(self.origin),
        ];
        parts
            .into_iter()
            .filter(|part| Self::default().with(*part) != Self::default())
            .map(Criterion::label)
            .collect()
    }
}

impl Criterion {
    pub fn states() -> Vec<Self> {
        let broad = [States::Current, States::Open, States::All];
        broad.into_iter().chain(State::ALL.map(States::Only)).map(Self::States).collect()
    }

    pub fn severities() -> Vec<Self> {
        [None].into_iter().chain(Severity::ALL.map(Some)).map(Self::Severity).collect()
    }

    pub fn origins() -> Vec<Self> {
        [None].into_iter().chain(ORIGINS.map(|(kind, _)| Some(kind))).map(Self::Origin).collect()
    }

    pub fn label(self) -> String {
        match self {
            Self::States(States::Current) => "current".to_owned(),
            Self::States(States::Open) => "open".to_owned(),
            Self::States(States::All) => "all states".to_owned(),
            Self::States(States::Only(state)) => state.name().to_owned(),
            Self::Severity(None) => "any severity".to_owned(),
            Self::Severity(Some(Severity::Critical)) => "critical".to_owned(),
            Self::Severity(Some(severity)) => format!("{} and up", severity.name().to_lowercase()),
            Self::Origin(origin) => {
                let source = ORIGINS.iter().find(|(kind, _)| Some(*kind) == origin);
                format!("from {}", source.map_or("anyone", |(_, source)| source))
            }
        }
    }
}
