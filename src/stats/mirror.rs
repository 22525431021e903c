//! Copies the scorebook's records into a team's PostgreSQL.

use std::{error::Error, net::IpAddr, time::Duration};

use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use tokio_postgres::{
    Client, Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Result, StatsError, tls};
use crate::{
    config::Env,
    store::{Batch, Scorebook, TABLES},
};

/// For connecting, and for each batch.
const PATIENCE: Duration = Duration::from_secs(60);
/// Collectors take turns. The number is the letters of `revdeck`.
const LOCK: &str = "SELECT pg_advisory_xact_lock(32199698087764843);";
const POSITIONS: &str = "CREATE TABLE IF NOT EXISTS revdeck_positions (
    book TEXT, project TEXT, reached BIGINT NOT NULL, PRIMARY KEY (book, project));";

/// A database that has not been reached yet. It has no `Debug`, since it holds the password.
pub struct Mirror {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Mirror {
    /// `url` is in libpq's form. No error quotes it.
    pub fn new(url: &str, env: &Env) -> Result<Self> {
        let url = url.trim();
        let is_url = ["postgres://", "postgresql://"].iter().any(|start| url.starts_with(start));
        // With a second `@`, part of the password would be taken for the host.
        if !is_url || url.matches('@').count() > 1 {
            return Err(refusal("write an @ in a name or password as %40"));
        }
        let host = url.find('@').unwrap_or(0);
        let (address, options) =
            url.split_at(url[host..].find('?').map_or(url.len(), |at| host + at));
        let mut options = Vec::from_iter(options.split(['?', '&']).filter(|it| !it.is_empty()));
        // The client knows only some of libpq's modes, and nothing of its roots.
        let mut take = |name: &str, variable: &str| {
            let given = options.extract_if(.., |it| it.starts_with(name)).last();
            let given = given.map(|it| percent_decode_str(&it[name.len()..]).decode_utf8_lossy());
            given.as_deref().or(env.var(variable)).map(str::to_owned)
        };
        let (mode, roots) = (take("sslmode=", "PGSSLMODE"), take("sslrootcert=", "PGSSLROOTCERT"));
        let parsed = format!("{address}?{}", options.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|_| refusal("check its port and its options"))?;
        if let Some(password) = env.var("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let is_near = config.get_hosts().iter().all(is_on_this_machine)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        let (mode, verifies) = match mode.map(|mode| mode.to_lowercase()).as_deref() {
            Some("disable") => (SslMode::Disable, false),
            Some("allow" | "prefer") => (SslMode::Prefer, false),
            None if is_near && roots.is_none() => (SslMode::Prefer, false),
            Some("require") => (SslMode::Require, roots.is_some()),
            Some("verify-ca" | "verify-full") | None => (SslMode::Require, true),
            Some(_) => return Err(refusal("sslmode is disable, prefer, require or verify-full")),
        };
        config.ssl_mode(mode).application_name("revdeck");
        let roots = roots.filter(|it| verifies && it != "system").map(|it| env.cwd.join(it));
        let tls = tls::connector(verifies, roots.as_deref()).map_err(StatsError::Refused)?;
        Ok(Self { config, tls })
    }

    /// Sends what has changed in these projects, and returns how many findings and runs that is.
    /// Each batch is committed with the position that it reaches, so none is lost or sent twice.
    pub async fn update(&self, book: &Scorebook, projects: &[&str]) -> Result<usize> {
        let (mut client, connection) = self.ask(self.config.connect(self.tls.clone())).await?;
        // It ends with the client, which also reports its errors.
        tokio::spawn(connection);
        let prepare = format!("BEGIN; {LOCK} {TABLES} {POSITIONS} COMMIT");
        self.ask(client.batch_execute(&prepare)).await?;
        let (id, mut sent) = (book.id()?, 0);
        for project in projects {
            let query = "SELECT reached FROM revdeck_positions WHERE book = $1 AND project = $2";
            let reached = self.ask(client.query_opt(query, &[&id, project])).await?;
            let mut position = reached.and_then(|row| row.try_get(0).ok()).unwrap_or(0);
            while let Some(batch) = book.changed_after(project, position)? {
                self.ask(send(&mut client, &id, project, &batch)).await?;
                (position, sent) = (batch.position, sent + batch.ids.len());
            }
        }
        Ok(sent)
    }

    async fn ask<T>(
        &self,
        asking: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let mut why = match timeout(PATIENCE, asking).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => match (error.as_db_error(), error.source()) {
                (Some(said), _) => said.message().to_owned(),
                (None, Some(cause)) => format!("{error}: {cause}"),
                (None, None) => error.to_string(),
            },
            Err(_) => "it does not answer".to_owned(),
        };
        if let Some(password) = self.config.get_password().filter(|it| !it.is_empty()) {
            why = why.replace(&*String::from_utf8_lossy(password), "[redacted]");
        }
        let advice = match why.contains("TLS") {
            true => "name its certificate with sslrootcert=FILE, or choose an sslmode",
            false => "the next collect sends what it lacks",
        };
        Err(StatsError::Refused(format!("cannot update the database: {why}; {advice}")))
    }
}

async fn send(
    client: &mut Client,
    book: &str,
    project: &str,
    batch: &Batch,
) -> Result<(), tokio_postgres::Error> {
    let tx = client.transaction().await?;
    tx.batch_execute(LOCK).await?;
    for (table, rows) in &batch.tables {
        tx.execute(&format!("DELETE FROM {table} WHERE id = ANY($1)"), &[&batch.ids]).await?;
        let records = format!("json_populate_recordset(NULL::{table}, $1::text::json)");
        tx.execute(&format!("INSERT INTO {table} SELECT * FROM {records}"), &[rows]).await?;
    }
    let reach = "INSERT INTO revdeck_positions VALUES ($1, $2, $3)
        ON CONFLICT (book, project) DO UPDATE SET reached = $3";
    tx.execute(reach, &[&book, &project, &batch.position]).await?;
    tx.commit().await
}

fn is_on_this_machine(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn refusal(advice: &str) -> StatsError {
    let form = "postgres://USER:PASSWORD@HOST:PORT/NAME";
    StatsError::Refused(format!("the database's address must have the form {form}; {advice}"))
}
