//! Read runs, ratings and replies from the forges.

use std::{collections::HashMap, process::ExitCode};

use super::{EXIT_ERROR, EXIT_INCOMPLETE, Failure, output, stats::warn};
use crate::{
    command::collect::Args,
    config::{Config, DATABASE_URL, Env},
    engine::load_config,
    forge::ForgeError,
    git::Repo,
    net,
    report::counted,
    stats::{self, Collected, Collector, Depth, Mirror, StatsError},
};

struct Round<'a> {
    env: &'a Env,
    config: &'a Config,
    collectors: &'a [Collector],
    mirror: Option<&'a Mirror>,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let config = load_config(&env)?;
    config.warnings.iter().cloned().for_each(warn);
    let database = args.database.as_deref().or(env.var(DATABASE_URL));
    let mirror = database.map(|url| Mirror::new(url, &env)).transpose()?;
    let remotes = Repo::discover(&env).map(|repo| repo.remote_urls()).unwrap_or_default();
    net::runtime()?.block_on(async {
        let collectors = &Collector::all(&config, &args.projects, &remotes).await?;
        let round = Round { env: &env, config: &config, collectors, mirror: mirror.as_ref() };
        let mut depth = Depth { since: args.since, full: args.full };
        loop {
            let code = round.run(depth).await.unwrap_or_else(|failure| {
                output::note(&format!("error: {failure}"));
                EXIT_ERROR
            });
            let Some(pause) = args.every else { return Ok(ExitCode::from(code)) };
            if code == 0 {
                depth.since = None;
            }
            tokio::time::sleep(pause).await;
        }
    })
}

impl Round<'_> {
    /// One project's trouble keeps neither the others from being read nor the mirror from being
    /// updated. Returns the exit code.
    async fn run(&self, depth: Depth) -> Result<u8, Failure> {
        let mut book = stats::scorebook(self.env, warn)?;
        let (mut limits, mut codes) = (HashMap::<&str, ForgeError>::new(), Vec::new());
        for collector in self.collectors {
            let (project, server) = (&collector.project, collector.server());
            let result = match limits.get(server) {
                Some(limit) => Err(limit.clone().into()),
                None => collector.collect(self.config, &mut book, depth).await,
            };
            let shortfall = match result {
                Ok(collected) => self.report(project, collected)?,
                Err(StatsError::Forge(limit @ ForgeError::RateLimited(_))) => Some(limit),
                Err(error) => {
                    output::note(&format!("error: {project}: {error}"));
                    codes.push(EXIT_ERROR);
                    continue;
                }
            };
            if let Some(error) = shortfall {
                warn(format!("{project}: {error}; the next collect goes on from here"));
                codes.push(EXIT_INCOMPLETE);
                if matches!(error, ForgeError::RateLimited(_)) {
                    limits.insert(server, error);
                }
            }
        }
        if let Some(mirror) = self.mirror {
            let projects = Vec::from_iter(self.collectors.iter().map(|it| it.project.as_str()));
            let sent = counted(mirror.update(&book, &projects).await?, "record");
            output::write(self.env, None, format!("Sent {sent} to the database\n"))?;
        }
        Ok(codes.into_iter().min().unwrap_or(0))
    }

    fn report(&self, project: &str, collected: Collected) -> Result<Option<ForgeError>, Failure> {
        for account in &collected.strangers {
            warn(format!(
                "{project}: the reviews of {account} are left out; if that is your bot, add it to \
                 botAccounts"
            ));
        }
        let line = format!(
            "{project}: read {}; {}, {}\n",
            counted(collected.pulls, "pull request"),
            counted(collected.runs, "new run"),
            counted(collected.findings, "new or changed finding"),
        );
        output::write(self.env, None, line)?;
        Ok(collected.shortfall)
    }
}
