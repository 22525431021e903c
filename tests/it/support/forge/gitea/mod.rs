//! A repository on the real Gitea.

mod browser;
mod server;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering},
};

use bstr::ByteSlice;
use serde_json::{Value, json};
use server::{OWNER, SERVER, login};

use super::{Account, remote::Remote, site::Server};
use crate::support::http::{Request, Response};

pub struct Hosting {
    pub path: String,
    /// The address of the front, which answers must name in place of the server's own.
    url: String,
    /// Where the tests make their commits, to push them from there.
    mirror: Arc<Remote>,
    /// A client may have moved a branch since the mirror was last brought up to date.
    is_stale: AtomicBool,
    has_fork: AtomicBool,
}

impl Hosting {
    pub fn new(url: &str, mirror: Arc<Remote>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let name = format!("shop{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let wish = json!({ "name": name, "default_branch": "main" });
        SERVER.call(Account::Author, "POST", &format!("/orgs/{OWNER}/repos"), wish);
        let (path, url) = (format!("{OWNER}/{name}"), url.to_owned());
        Self { path, url, mirror, is_stale: false.into(), has_fork: false.into() }
    }

    /// `path` goes on from that of the repository.
    #[track_caller]
    fn call(&self, who: Account, method: &str, path: &str, body: Value) -> Value {
        SERVER.call(who, method, &format!("/repos/{}{path}", self.path), body)
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.call(Account::Author, "GET", path, Value::Null)
    }

    /// For the lists that are paged.
    fn get_all(&self, who: Account, path: &str) -> Vec<Value> {
        let pages = (1..).map(|page| {
            list(self.call(who, "GET", &format!("{path}?limit=50&page={page}"), Value::Null))
        });
        pages.take_while(|page| !page.is_empty()).flatten().collect()
    }

    /// The outsider has a fork, and the others work in the repository itself.
    fn git_url(&self, who: Account) -> String {
        let owner = if who == Account::Outsider { login(who) } else { OWNER };
        let path = self.path.replacen(OWNER, owner, 1);
        format!("http://{}:{}@{}/{path}.git", login(who), SERVER.token(who), SERVER.address)
    }
}

impl Server for Hosting {
    fn answer(&self, request: &Request) -> Response {
        let mut request = request.clone();
        request.headers.remove("accept-encoding");
        let mut response = request.send(&SERVER.address).unwrap_or_else(|_| Response::empty(502));
        if ["git-receive-pack", "/merge"].iter().any(|end| request.path().ends_with(end)) {
            self.is_stale.store(true, Ordering::Relaxed);
        }
        let own = format!("http://{}", SERVER.address);
        response.headers.values_mut().for_each(|value| *value = value.replace(&own, &self.url));
        if request.path().starts_with("/api/") {
            response.body = response.body.replace(&own, &self.url);
        }
        response
    }
}

fn list(items: Value) -> Vec<Value> {
    serde_json::from_value(items).unwrap_or_default()
}
