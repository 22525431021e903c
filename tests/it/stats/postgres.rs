//! A PostgreSQL server of one test's own, on loopback.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

pub const PASSWORD: &str = "pa/ss?w0rd";
const NOBODY: u32 = 65534;

/// Only loopback and a password. With TLS, a certificate for 127.0.0.1 from an issuer of its own.
const SCRIPT: &str = r#"
exec 2>&1
set -e
umask 077
echo "$PGPASSWORD" >password
initdb -D data -U revdeck --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync >/dev/null
if [ "$TLS" = on ]; then
  new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
  $new -subj /CN=issuer -keyout issuer.key -out issuer.crt
  $new -subj /CN=stranger -keyout stranger.key -out stranger.crt
  $new -subj /CN=server -CA issuer.crt -CAkey issuer.key -keyout data/server.key -out data/server.crt \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
  echo "hostssl all all 127.0.0.1/32 scram-sha-256" >data/pg_hba.conf
fi
postgres -D data -h 127.0.0.1 -p "$PORT" -k "" -c ssl="$TLS" -c fsync=off -c timezone=UTC &
exec >/dev/null 2>&1
read -r _ || kill -INT $!
wait
"#;

pub struct Postgres {
    folder: TempDir,
    port: u16,
    /// Stops the server when its input closes, so also when the tests are killed.
    keeper: Child,
}

impl Postgres {
    pub fn start(has_tls: bool) -> Self {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut keeper = Command::new("sh");
        keeper
            .args(["-c", SCRIPT])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        keeper.env("PGPASSWORD", PASSWORD).env("PORT", port.to_string());
        keeper.env("TLS", if has_tls { "on" } else { "off" });
        // PostgreSQL refuses to run as root.
        if fs::metadata(&folder).unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
            keeper.uid(NOBODY).gid(NOBODY);
        }
        let mut keeper = keeper.spawn().unwrap();
        let (mut lines, mut log) =
            (BufReader::new(keeper.stdout.take().unwrap()).lines(), String::new());
        while !log.contains("ready to accept connections") {
            log +=
                &lines.next().unwrap_or_else(|| panic!("PostgreSQL did not start: {log}")).unwrap();
        }
        std::thread::spawn(move || lines.count());
        Self { folder, port, keeper }
    }

    pub fn url(&self) -> String {
        format!("postgres://revdeck:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn psql(&self) -> Command {
        let mut psql = Command::new("psql");
        psql.args([
            "-XqAt",
            "-v",
            "ON_ERROR_STOP=1",
            "-h",
            "127.0.0.1",
            "-U",
            "revdeck",
            "-d",
            "postgres",
        ]);
        psql.args(["-p", &self.port.to_string()]).env("PGPASSWORD", PASSWORD);
        psql
    }

    #[track_caller]
    pub fn run(&self, sql: &str) -> String {
        let output = self.psql().args(["-c", sql]).output().unwrap();
        assert!(output.status.success(), "{sql}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// An array of objects, whose keys are in the order of the columns.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Value {
        let json = self.run(&format!("SELECT coalesce(json_agg(it), '[]') FROM ({query}) AS it"));
        serde_json::from_str(&json).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.keeper.stdin.take());
        let _ = self.keeper.wait();
    }
}
