//! The `review`, `describe` and `contextCompression` sections of the settings.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::model::{Severity, Verbosity};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Review {
    /// The reviewers to run.
    pub agents: Vec<Reviewer>,
    /// A built-in profile, or the path of one, that routes files to reviewers.
    pub profile: Option<String>,
    /// Files to leave out.
    pub ignore_patterns: Option<Vec<String>>,
    /// If given, only these files are reviewed.
    pub include_patterns: Vec<String>,
    /// Check each finding in a second conversation. On unless set to false.
    pub verify: Option<bool>,
    /// Hold back the reviewers' findings that are less severe than this.
    pub min_severity: Option<SeverityLevel>,
    /// Hold back all but this many of the reviewers' findings, by rank. 50 unless set.
    pub max_findings: Option<usize>,
    /// Settings for `review/unified-reviewer` alone.
    pub unified: Unified,
    /// How much `review --post` posts. A label on the pull request can raise it.
    #[schemars(with = "Option<String>", extend("enum" = ["quiet", "v", "vv", "vvv", null]))]
    pub verbosity: Option<Verbosity>,
    /// A description of the change, posted beside the review.
    pub describe: Describing,
    /// Links in posted findings that open them in Cursor.
    pub cursor_fix_links: CursorLinks,
    /// Post a comment when a review does not finish. On unless set to false.
    pub post_error_comment: Option<bool>,
    /// Give a reviewed pull request the `ai-reviewed` and effort labels. On unless set to false.
    pub labels: Option<bool>,
    /// The emoji that rate a posted finding on GitLab, from worst to best. `one` to `five` unless set.
    pub rating_reactions: Option<Vec<String>>,
    /// Let `post-comments` post from a clone of another project.
    pub skip_repo_check: Option<bool>,
    /// Let `post-comments` post from a checkout of another commit.
    pub skip_branch_check: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Describing {
    /// Have `review --post` describe the change too.
    pub enabled: bool,
    /// Set to false, it turns the description off again.
    pub post_description: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CursorLinks {
    /// Add a link to each finding.
    pub enabled: bool,
    /// The workspace that it opens. The repository's name unless set.
    pub workspace: Option<String>,
}

/// An agent's id, or its id with settings for this review.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an agent's id, or `name` with `model` or `skills`")]
pub enum Reviewer {
    Id(String),
    Detailed {
        name: String,
        #[serde(default)]
        model: Option<String>,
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
    /// `provider/model`.
    pub model: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Describe {
    /// The model for the `describe` agents.
    pub model: Option<String>,
    /// Give the project's context to the describer. On unless set to false.
    pub include_project_context: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ContextCompression {
    /// Size units by the budget below.
    pub enabled: bool,
    /// The share of the model's context window for one unit: 0.15 is 15%.
    #[schemars(range(min = 0, max = 1))]
    pub threshold_percent: f64,
    /// The budget when the context window is not known.
    #[schemars(range(min = 1))]
    pub max_tokens: u64,
    /// Tokens kept free when files share a unit.
    pub soft_buffer_tokens: u64,
    /// Tokens kept free when one file fills a unit.
    pub hard_buffer_tokens: u64,
    /// Characters to a token.
    #[schemars(range(min = 1))]
    pub token_estimate_divisor: f64,
}

impl Review {
    /// As GitLab names them, from worst to best.
    pub fn rating_reactions(&self) -> Vec<String> {
        let usual = || ["one", "two", "three", "four", "five"].map(str::to_owned).into();
        let name = |typed: &String| typed.trim().trim_matches(':').to_lowercase();
        self.rating_reactions.as_ref().map_or_else(usual, |typed| typed.iter().map(name).collect())
    }
}

impl Reviewer {
    pub fn name(&self) -> &str {
        let (Self::Id(name) | Self::Detailed { name, .. }) = self;
        name.trim()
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
