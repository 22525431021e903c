//! Agent definitions, their tools and the loop that runs them.
