//! Reads the reports of other tools as findings.

use std::path::Path;

use crate::model::Finding;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("this is not a DRS review, a SARIF 2.1.0 log or a GitLab Code Quality report")]
    UnknownFormat,
}

/// `root` is the top of the working tree, which absolute paths in the report are relative to.
pub fn parse(_bytes: &[u8], _root: Option<&Path>) -> Result<Vec<Finding>, ImportError> {
    Err(ImportError::UnknownFormat)
}

/// The tool name of findings from a DRS review, which a model worded.
pub(super) const DRS: &str = "DRS";
