//! Plans in the cockpit.
