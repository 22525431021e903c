//! Reads a key or token from where its setting points.

use std::{process::Stdio, time::Duration};

use secrecy::SecretString;
use tokio::io::AsyncReadExt;

use crate::{
    config::{Credential, Env, Secret},
    process,
};

/// Long enough to unlock a password manager.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// The value of a credential, or why there is none. A command runs in the user's home, so that
/// the repository cannot supply the script that it names.
pub async fn read_credential(
    credential: &Credential,
    env: &Env,
) -> Result<Option<SecretString>, String> {
    let script = match credential.secret(env) {
        Secret::Withheld => return Ok(None),
        Secret::Literal(value) => return Ok(Some(value.into())),
        Secret::Variable(name) => {
            return env
                .var(name)
                .map(|value| Some(value.into()))
                .ok_or(format!("{name} is not set"));
        }
        Secret::Command(script) => script,
    };
    let mut command = tokio::process::Command::from(process::shell(script, env));
    command.current_dir(env.home_dir().unwrap_or_else(|| "/".into()));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut printed = Vec::new();
    let run = async {
        let mut child = command.spawn()?;
        if let Some(output) = child.stdout.take() {
            output.take(MAX_OUTPUT_BYTES).read_to_end(&mut printed).await?;
        }
        child.wait().await
    };
    // Neither the command nor what it printed is quoted: both can hold the key.
    let status = (tokio::time::timeout(COMMAND_TIMEOUT, run).await)
        .map_err(|_| format!("its command did not end within {} s", COMMAND_TIMEOUT.as_secs()))?
        .map_err(|error| format!("its command did not start: {error}"))?;
    if !status.success() {
        return Err(format!("its command failed ({status}); run it yourself to see why"));
    }
    // Password managers print notes after the first line.
    let printed = String::from_utf8_lossy(&printed);
    let value = printed.trim().lines().next().ok_or("its command printed nothing")?;
    Ok(Some(value.trim().into()))
}
