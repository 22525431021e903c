//! The `review`, `describe` and `contextCompression` sections of the settings.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::model::{Severity, Verbosity};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Review {
    /// The reviewers of every file, each an id or a map. `review/unified-reviewer` unless set.
    pub agents: Vec<Reviewer>,
    /// The name or path of a profile, which routes files to reviewers in place of `agents`.
    pub profile: Option<String>,
    /// Files that are not reviewed.
    pub ignore_patterns: Vec<String>,
    /// If given, only these files are reviewed.
    pub include_patterns: Vec<String>,
    /// Have the verifier check each finding.
    pub verify: bool,
    /// Hold back the reviewers' findings that are less severe than this.
    pub min_severity: SeverityLevel,
    /// Hold back all but this many of the reviewers' findings, by rank.
    pub max_findings: usize,
    /// Settings for `review/unified-reviewer` alone.
    pub unified: Unified,
    /// How much `review --post` posts. `--verbosity` replaces it, and a label can raise it.
    #[schemars(with = "String", extend("enum" = Verbosity::ALL.map(Verbosity::name)))]
    pub verbosity: Verbosity,
    /// A description of the change, posted beside the review.
    pub describe: Describing,
    /// Links in posted findings that open them in Cursor.
    pub cursor_fix_links: CursorLinks,
    /// Post a comment when a review does not finish.
    pub post_error_comment: bool,
    /// Give a reviewed pull request the `ai-reviewed` and effort labels.
    pub labels: bool,
    /// The emoji that rate a posted finding on GitLab, from worst to best. `[]` for none.
    pub rating_reactions: Vec<String>,
    /// Let `post-comments` post from a clone of another project.
    pub skip_repo_check: bool,
    /// Let `post-comments` post from a checkout of another commit.
    pub skip_branch_check: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Describing {
    /// Have `review --post` describe the change too, as `--describe` does.
    pub enabled: bool,
    /// `false` turns the description off even if `enabled` is set.
    pub post_description: Option<bool>,
    /// Also keep the description in the pull request's own text, below what its author wrote.
    pub in_body: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CursorLinks {
    /// Add to each posted finding a link that opens it in Cursor.
    pub enabled: bool,
    /// The workspace that the link opens. The repository's name unless set.
    pub workspace: Option<String>,
}

/// An agent's id, or its id with settings for this review.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an agent's id, or `name` with `model` or `skills`")]
pub enum Reviewer {
    Id(String),
    Detailed {
        /// The agent's id.
        name: String,
        /// Its model in a review.
        #[serde(default)]
        model: Option<String>,
        /// More skills for it.
        #[serde(default)]
        skills: Vec<String>,
    },
}

/// A severity as a file gives it, in any letter case.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SeverityLevel(pub Severity);

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unified {
    /// The model of `review/unified-reviewer`.
    pub model: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Describe {
    /// The model for the `describe` agents.
    pub model: Option<String>,
    /// Give the project's context to the describer.
    pub include_project_context: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ContextCompression {
    /// `false` gives a unit half of the context window that the prompt leaves free.
    pub enabled: bool,
    /// The share of the model's context window for one unit: 0.15 is 15%.
    #[schemars(range(min = 0, max = 1))]
    pub threshold_percent: f64,
    /// Tokens for one unit when the context window is not known, or the share is 0.
    #[schemars(range(min = 1))]
    pub max_tokens: u64,
    /// Tokens kept free when files share a unit.
    pub soft_buffer_tokens: u64,
    /// Tokens kept free when one file fills a unit.
    pub hard_buffer_tokens: u64,
    /// Bytes to a token.
    #[schemars(range(min = 1))]
    pub token_estimate_divisor: f64,
}

impl Review {
    /// As GitLab names them, from worst to best.
    pub fn rating_reactions(&self) -> Vec<String> {
        let name = |typed: &String| typed.trim().trim_matches(':').to_lowercase();
        self.rating_reactions.iter().map(name).collect()
    }
}

impl Reviewer {
    pub fn name(&self) -> &str {
        let (Self::Id(name) | Self::Detailed { name, .. }) = self;
        name.trim()
    }
}

impl Default for Review {
    fn default() -> Self {
        Self {
            agents: Vec::new(),
            profile: None,
            ignore_patterns: Vec::new(),
            include_patterns: Vec::new(),
            verify: true,
            min_severity: SeverityLevel(Severity::Low),
            max_findings: 50,
            unified: Unified::default(),
            verbosity: Verbosity::default(),
            describe: Describing::default(),
            cursor_fix_links: CursorLinks::default(),
            post_error_comment: true,
            labels: true,
            rating_reactions: ["one", "two", "three", "four", "five"].map(str::to_owned).into(),
            skip_repo_check: false,
            skip_branch_check: false,
        }
    }
}

impl Default for Describe {
    fn default() -> Self {
        Self { model: None, include_project_context: true }
    }
}

impl Default for ContextCompression {
    fn default() -> Self {
        Self {
            enabled: true,
            threshold_percent: 0.15,
            max_tokens: 32_000,
            soft_buffer_tokens: 1500,
            hard_buffer_tokens: 1000,
            token_estimate_divisor: 4.0,
        }
    }
}

impl TryFrom<String> for SeverityLevel {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl JsonSchema for SeverityLevel {
    fn schema_name() -> Cow<'static, str> {
        "Severity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names = Severity::ALL.map(|level| [level.name().to_lowercase(), level.to_string()]);
        json_schema!({ "type": "string", "enum": names.concat() })
    }
}
