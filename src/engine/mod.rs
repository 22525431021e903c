//! Serves Requests and reports Events; owns tasks and cancellation.
