//! Reads the reports of other tools as findings.
