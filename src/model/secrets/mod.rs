//! Finds secret-shaped values and masks them reversibly.
