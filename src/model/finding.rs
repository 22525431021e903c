//! A claim about code as its source states it, before it is anchored and becomes a thread.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Origin, RepoPath, Side};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub origin: Origin,
    pub path: RepoPath,
    pub side: Side,
    /// The last line, from 1. Only a hint when there is a quote; with neither, the whole file.
    pub line: Option<u32>,
    pub start_line: Option<u32>,
    pub quote: Option<String>,
    pub severity: Severity,
    pub category: Category,
    pub title: String,
    pub problem: String,
    pub solution: String,
    /// Code to put in place of the quoted lines.
    pub suggestion: Option<String>,
}

/// Ordered from least to most severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Category {
    Security,
    Quality,
    Style,
    Performance,
    Documentation,
}

impl Severity {
    /// Most severe first.
    pub const ALL: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "LOW",
            Self::Medium => "MEDIUM",
            Self::High => "HIGH",
            Self::Critical => "CRITICAL",
        }
    }
}

impl Category {
    pub const ALL: [Self; 5] =
        [Self::Security, Self::Quality, Self::Style, Self::Performance, Self::Documentation];

    pub fn name(self) -> &'static str {
        match self {
            Self::Security => "SECURITY",
            Self::Quality => "QUALITY",
            Self::Style => "STYLE",
            Self::Performance => "PERFORMANCE",
            Self::Documentation => "DOCUMENTATION",
        }
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Agents that were written for diffpi use its names.
        let others = [("blocking", Self::High), ("consider", Self::Medium), ("note", Self::Low)];
        match others.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
            Some((_, severity)) => Ok(severity),
            None => parse_name("severity", text, &Self::ALL, Self::name),
        }
    }
}

impl FromStr for Category {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_name("category", text, &Self::ALL, Self::name)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Picks the one of `all` that `text` names, in any letter case.
pub(super) fn parse_name<T: Copy>(
    kind: &str,
    text: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, String> {
    all.iter().copied().find(|item| name(*item).eq_ignore_ascii_case(text.trim())).ok_or_else(
        || {
            let names: Vec<_> = all.iter().copied().map(name).collect();
            format!("unknown {kind} {text:?}; use one of {}", names.join(", "))
        },
    )
}
