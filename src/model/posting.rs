//! A review that posts its own findings on a pull request.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Placed, Receipt, ReviewOptions};

#[derive(Debug, Clone, PartialEq)]
pub struct PostOrder {
    pub source: PostSource,
    /// In place of the configured one. A label on the pull request can raise it.
    pub verbosity: Option<Verbosity>,
    /// In place of the setting.
    pub cursor_links: Option<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PostSource {
    /// Reviews what earlier runs have not. A shard posts nothing, and hands its work over instead.
    Review {
        options: ReviewOptions,
        describe: bool,
    },
    Reports {
        reports: Vec<SavedReport>,
        skip_repo_check: bool,
        skip_branch_check: bool,
    },
}

/// A file that a review or a workflow wrote.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedReport {
    pub name: String,
    /// Or why it cannot be read.
    pub bytes: Result<Vec<u8>, String>,
}

/// What a report needs. It is sent even if the posting then fails.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct PostResult {
    pub receipt: Receipt,
    pub threads: Vec<Placed>,
    /// A shard's: the JSON that `post-comments` needs besides the report.
    pub handover: Option<String>,
    /// Workflow commands, for a job whose token could not post.
    pub annotations: Vec<String>,
}

/// How much a review posts, from least to most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum Verbosity {
    #[default]
    Quiet,
    V,
    Vv,
    Vvv,
}

impl Verbosity {
    pub const ALL: [Self; 4] = [Self::Quiet, Self::V, Self::Vv, Self::Vvv];

    pub fn name(self) -> &'static str {
        match self {
            Self::Quiet => "quiet",
            Self::V => "v",
            Self::Vv => "vv",
            Self::Vvv => "vvv",
        }
    }

    /// The label that asks for it.
    pub fn label(self) -> String {
        format!("review::-{}", self.name())
    }

    /// Reads `review::-vv`, `review:-vv` or `-vv`.
    pub fn of_label(label: &str) -> Option<Self> {
        let label = label.trim().to_lowercase();
        let flag = label.strip_prefix("review:").map_or(&*label, |it| it.trim_start_matches(':'));
        flag.trim().strip_prefix('-')?.parse().ok()
    }
}

impl FromStr for Verbosity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().trim_start_matches('-');
        super::finding::parse_name("verbosity", name, &Self::ALL, Self::name)
    }
}

impl TryFrom<String> for Verbosity {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
