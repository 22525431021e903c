//! A server that says whatever a test needs, also what no sound forge would.

use std::{
    net::{TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use revdeck::{
    forge::{self, Forge},
    model::{ForgeKind, Hosted},
};
use serde_json::{Value, json};

use crate::{
    config::{load, repo_with_vars},
    support::http::{Request, Response},
};

pub const TOKEN: &str = "token-of-the-test";

pub struct Script {
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Script {
    pub fn new(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Self { url, log: Arc::default(), is_stopped: Arc::default() };
        let (log, is_stopped, answer) =
            (script.log.clone(), script.is_stopped.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !is_stopped.load(Ordering::SeqCst))
            {
                let (log, answer) = (log.clone(), answer.clone());
                thread::spawn(move || {
                    let request = Request::read(&stream)?;
                    log.lock().unwrap().push(request.clone());
                    answer(&request).write(&stream)
                });
            }
        });
        script
    }

    /// Answers a request whose path ends in one of these with its JSON, and any other with `[]`.
    pub fn with(answers: impl Into<Vec<(&'static str, Value)>>) -> Self {
        let answers = answers.into();
        Self::new(move |request| {
            let found = answers.iter().find(|(end, _)| request.path().ends_with(end));
            Response::of(200, found.map_or(json!([]), |(_, answer)| answer.clone()))
        })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    pub fn hosted(&self, kind: ForgeKind) -> Hosted {
        Hosted { kind, server: self.url.clone(), path: "acme/shop".into() }
    }

    pub async fn client(&self, kind: ForgeKind) -> Arc<dyn Forge> {
        let (url, token) = match kind {
            ForgeKind::GitHub => ("GITHUB_API_URL", "GITHUB_TOKEN"),
            ForgeKind::GitLab => ("GITLAB_URL", "GITLAB_TOKEN"),
            ForgeKind::Gitea => ("GITEA_URL", "GITEA_TOKEN"),
        };
        let config = load(&repo_with_vars(&[(url, &self.url), (token, TOKEN)]));
        forge::connect(&config, &self.hosted(kind)).await.unwrap()
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.url.trim_start_matches("http://"));
    }
}
