//! The environment variables that revdeck reads.

/// Whether a variable holds a model key or a forge token, which no child process may see.
pub fn is_secret_variable(name: &str) -> bool {
    name.ends_with("_API_KEY") || ["GITHUB_TOKEN", "GH_TOKEN", "GITLAB_TOKEN"].contains(&name)
}
