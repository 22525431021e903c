//! The real Gitea that the tests share. It starts on first use and ends with the test process.

use std::{
    fs,
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::LazyLock,
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;
use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::super::Account;
use crate::support::http::{Request, Response};

pub const OWNER: &str = "acme";
const PASSWORD: &str = "test-pass-123";

pub static SERVER: LazyLock<Gitea> = LazyLock::new(Gitea::start);

pub struct Gitea {
    pub address: String,
    /// In the order of [`Account::ALL`].
    tokens: Vec<String>,
    /// Stops the server and removes its folder when its input closes, however this process ends.
    _keeper: Child,
}

/// A Gitea does some of its work after it has answered.
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_done() {
            return;
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("Gitea never {what}");
}

pub fn login(who: Account) -> &'static str {
    who.login(ForgeKind::Gitea)
}

impl Gitea {
    pub fn token(&self, who: Account) -> &str {
        &self.tokens[who as usize]
    }

    /// A call of the API, which must succeed.
    #[track_caller]
    pub fn call(&self, who: Account, method: &str, path: &str, body: Value) -> Value {
        self.call_with(&format!("token {}", self.token(who)), method, path, body)
    }

    /// Signs in and sends a form, for what only the pages can do.
    pub fn submit_form(&self, who: Account, path: &str, form: &str) {
        let post = |path: &str, cookies: &str, form: String| {
            let headers =
                [("cookie", cookies), ("content-type", "application/x-www-form-urlencoded")];
            self.send("POST", path, headers, form)
        };
        let cookie = |response: &Response, name: &str| {
            let found = Regex::new(&format!("{name}=([^;]+)")).unwrap();
            found.captures_iter(&response.headers["set-cookie"]).last().unwrap()[1].to_owned()
        };
        let welcome =
            post("/user/login", "", format!("user_name={}&password={PASSWORD}", login(who)));
        let session = format!("i_like_gitea={}", cookie(&welcome, "i_like_gitea"));
        let guard = cookie(
            &self.send("GET", "/user/settings", [("cookie", &session)], String::new()),
            "_csrf",
        );
        let answer =
            post(path, &format!("{session}; _csrf={guard}"), format!("{form}&_csrf={guard}"));
        assert_eq!(answer.status, 200, "{path}: {}", String::from_utf8_lossy(&answer.body));
    }

    fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let folder = tempfile::Builder::new().prefix("gitea").tempdir().unwrap().keep();
        fs::write(folder.join("app.ini"), settings(address.port())).unwrap();
        let script = format!(
            r#"run() {{ exec gitea -w "$PWD" -c "$PWD/app.ini" "$@" >>log 2>&1; }}
            (run migrate)
            (run admin user create --admin --username admin --password {PASSWORD} \
                --email admin@example.com --must-change-password=false)
            (run web) &
            read -r _
            kill -9 $!
            wait
            rm -rf "$PWD""#
        );
        let mut keeper = Command::new("sh");
        keeper.args(["-c", &script]).current_dir(&folder).env_clear().env("HOME", &folder);
        keeper.env("PATH", std::env::var("PATH").unwrap());
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        detach(&mut keeper, &folder);
        let mut gitea = Self {
            address: address.to_string(),
            tokens: Vec::new(),
            _keeper: keeper.spawn().unwrap(),
        };
        wait_until("started", || {
            let log = fs::read_to_string(folder.join("log")).unwrap_or_default();
            assert!(!log.contains("gitea: ") && !log.contains("[F]"), "Gitea did not start: {log}");
            std::net::TcpStream::connect(address).is_ok()
        });
        gitea.add_accounts();
        gitea
    }

    fn add_accounts(&mut self) {
        let basic =
            |name: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{PASSWORD}")));
        for who in Account::ALL {
            let name = login(who);
            let email = format!("{name}@example.com");
            let user = json!({ "username": name, "email": email, "password": PASSWORD, "must_change_password": false });
            self.call_with(&basic("admin"), "POST", "/admin/users", user);
            let reading = ["read:repository", "read:issue", "read:user", "read:organization"];
            let scopes = if who == Account::ReadOnly { &reading[..] } else { &["all"] };
            let wish = json!({ "name": "tests", "scopes": scopes });
            let token =
                self.call_with(&basic(name), "POST", &format!("/users/{name}/tokens"), wish);
            self.tokens.push(token["sha1"].as_str().unwrap().to_owned());
        }
        self.call(Account::Author, "POST", "/orgs", json!({ "username": OWNER }));
        let units = json!({ "repo.code": "write", "repo.issues": "write", "repo.pulls": "write" });
        let team = json!({ "name": "team", "permission": "write", "includes_all_repositories": true, "units_map": units });
        let team = self.call(Account::Author, "POST", &format!("/orgs/{OWNER}/teams"), team);
        for who in [Account::Reviewer, Account::Bot, Account::ReadOnly] {
            self.call(
                Account::Author,
                "PUT",
                &format!("/teams/{}/members/{}", team["id"], login(who)),
                json!({}),
            );
        }
    }

    #[track_caller]
    fn call_with(&self, authorization: &str, method: &str, path: &str, body: Value) -> Value {
        let headers = [("authorization", authorization), ("content-type", "application/json")];
        let answer = self.send(method, &format!("/api/v1{path}"), headers, body.to_string());
        assert!(answer.status < 300, "{method} {path}: {}", String::from_utf8_lossy(&answer.body));
        answer.json()
    }

    fn send<const N: usize>(
        &self,
        method: &str,
        path: &str,
        headers: [(&str, &str); N],
        body: String,
    ) -> Response {
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let request =
            Request { method: method.into(), target: path.into(), headers, body: body.into() };
        request.send(&self.address).unwrap()
    }
}

/// Keeps Ctrl-C from the keeper. Gitea refuses to run as root, who hands over to `nobody`.
#[cfg(unix)]
fn detach(keeper: &mut Command, folder: &std::path::Path) {
    use std::os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    };
    const NOBODY: u32 = 65534;
    keeper.process_group(0);
    if folder.metadata().unwrap().uid() == 0 {
        for path in [folder, &folder.join("app.ini")] {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        keeper.uid(NOBODY).gid(NOBODY);
    }
}

fn settings(port: u16) -> String {
    format!(
        "[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"
    )
}
