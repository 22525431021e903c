//! Runs child programs, without revdeck's credentials.
