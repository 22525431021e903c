//! Print or send the week's digest.

use std::process::ExitCode;

use super::{Failure, output, stats::warn};
use crate::{
    command::digest::Args,
    config::{Env, WEBHOOK_URL},
    net,
    stats::{self, digest},
};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    if !args.stray.is_empty() {
        return Err(Failure::new("digest takes only options; give an address with --webhook"));
    }
    let text = digest::write(&stats::scorebook(&env, warn)?, args.week, args.project)?;
    let Some(given) = args.webhook else {
        return output::write(&env, None, text).map(|()| ExitCode::SUCCESS);
    };
    let missing = || Failure::new(format!("give --webhook an address, or set {WEBHOOK_URL}"));
    let address = given.as_deref().or(env.var(WEBHOOK_URL)).ok_or_else(missing)?;
    net::runtime()?.block_on(digest::send(address, &text))?;
    output::note("Sent the digest");
    Ok(ExitCode::SUCCESS)
}
