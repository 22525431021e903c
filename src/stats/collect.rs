//! Decides which pull requests of a project to read, and saves each as soon as it is read.

use std::{collections::HashSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;

use super::{Result, StatsError, reading::Reader};
use crate::{
    config::Config,
    forge::{self, Forge, ForgeError, Listing},
    model::Hosted,
    store::Scorebook,
};

/// How far back a project is read the first time.
const FIRST_DAYS: i64 = 90;
/// A reaction does not change a pull request's update time. So each round also reads this many of
/// the latest that have findings, and this many of the older ones in turn.
const RECENT: u32 = 50;
const OLDER: u32 = 25;
/// A forge that fails this often in a round is left alone until the next.
const MOST_FAILURES: usize = 3;

/// One project on its forge.
pub struct Collector {
    /// As its clones call it: `host/owner/name`.
    pub project: String,
    forge: Arc<dyn Forge>,
}

/// How much to read besides what is due.
#[derive(Debug, Clone, Copy, Default)]
pub struct Depth {
    /// Also the pull requests that changed after this time.
    pub since: Option<Timestamp>,
    /// Also every one that is known to have findings.
    pub full: bool,
}

#[derive(Debug, Default)]
pub struct Collected {
    pub pulls: usize,
    /// New or changed.
    pub findings: usize,
    pub runs: usize,
    /// The accounts whose reviews were left out, since they are not among `botAccounts`.
    pub strangers: Vec<String>,
    /// Why some pull requests are left for the next round.
    pub shortfall: Option<ForgeError>,
}

impl Collector {
    /// For the projects at these addresses, else the configured ones, else that of the remotes.
    /// Sends nothing.
    pub async fn all(config: &Config, typed: &[String], remotes: &[String]) -> Result<Vec<Self>> {
        let addresses = if typed.is_empty() { &config.settings.stats.projects } else { typed };
        let repositories = match addresses {
            [] => vec![forge::repository(config, remotes).map_err(|_| {
                let why = "no project to collect from; give its address, list it under \
                           stats.projects, or run this in a clone whose forge is known";
                StatsError::Refused(why.to_owned())
            })?],
            _ => addresses.iter().map(|it| repository(config, it)).collect::<Result<_>>()?,
        };
        let mut collectors: Vec<Self> = Vec::new();
        for hosted in repositories {
            let page = Url::parse(&hosted.to_string()).ok();
            let name =
                |page: Url| format!("{}{}", page.host_str().unwrap_or_default(), page.path());
            let project = page.map_or(hosted.path.clone(), name).to_lowercase();
            if collectors.iter().all(|known| known.project != project) {
                collectors.push(Self { project, forge: forge::connect(config, &hosted).await? });
            }
        }
        Ok(collectors)
    }

    pub fn server(&self) -> &str {
        &self.forge.repository().server
    }

    /// One request at a time, as forges ask of those who make many.
    pub async fn collect(
        &self,
        config: &Config,
        book: &mut Scorebook,
        depth: Depth,
    ) -> Result<Collected> {
        let project = self.project.as_str();
        let mut reader = Reader::new(config, &*self.forge, project);
        let listed = book.listed(project, &reader.settings().await?)?;
        let first = Timestamp::now() - SignedDuration::from_hours(24 * FIRST_DAYS);
        let since = listed.into_iter().chain(depth.since).min().unwrap_or(first);
        let changed = self.forge.pulls(&Listing::ChangedSince(since)).await?;
        // On the forge's own clock.
        let latest = changed.iter().map(|pull| pull.updated).max();

        let (mut due, mut numbers) = (Vec::new(), HashSet::new());
        for pull in changed {
            if !book.has_read(project, &pull)? && numbers.insert(pull.number) {
                due.push(pull);
            }
        }
        let mut unread = due.len();
        // A round that is cut short leaves the next to start as far back as this one.
        if listed.is_none_or(|listed| since < listed) {
            book.mark_listed(project, since)?;
        }
        let rated = book.rated_pulls(project, if depth.full { u32::MAX } else { RECENT }, OLDER)?;
        due.extend(rated.into_iter().filter(|pull| !numbers.contains(&pull.number)));

        let (mut collected, mut failures) = (Collected::default(), 0);
        for pull in due {
            match reader.read(&pull).await {
                Ok(reading) => {
                    let (findings, runs) = book.save(project, &reading)?;
                    collected.pulls += 1;
                    collected.findings += findings;
                    collected.runs += runs;
                }
                Err(ForgeError::NotFound(_)) if self.is_gone(pull.number).await => {
                    book.abandon(project, pull.number)?
                }
                Err(error) => {
                    failures += 1;
                    let is_limited = matches!(error, ForgeError::RateLimited(_));
                    collected.shortfall = Some(error);
                    if is_limited || failures == MOST_FAILURES {
                        break;
                    }
                    continue;
                }
            }
            unread -= usize::from(numbers.contains(&pull.number));
        }
        if let Some(latest) = latest.filter(|_| unread == 0) {
            book.mark_listed(project, latest)?;
        }
        Ok(Collected { strangers: reader.strangers.into_iter().collect(), ..collected })
    }

    /// It may be only a comment that was deleted while it was being read.
    async fn is_gone(&self, number: u64) -> bool {
        matches!(self.forge.pull(number).await, Err(ForgeError::NotFound(_)))
    }
}

/// The address is never quoted, since it may hold a token.
fn repository(config: &Config, typed: &str) -> Result<Hosted> {
    let typed = typed.trim();
    let start = typed.split('/').next().unwrap_or_default();
    let address = match start {
        _ if start.ends_with(':') || start.contains('@') => typed.to_owned(),
        _ => format!("https://{typed}"),
    };
    let names_it = |it: &Hosted| address.to_lowercase().contains(&it.path.to_lowercase());
    let found = forge::repository(config, std::slice::from_ref(&address)).ok().filter(names_it);
    found.ok_or_else(|| {
        StatsError::Refused(
            "a project is given by its address, such as https://github.com/acme/shop; for a \
             server of your own, also set GITHUB_API_URL, GITLAB_URL or GITEA_URL"
                .to_owned(),
        )
    })
}
