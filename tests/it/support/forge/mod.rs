//! Three forges behind one API: stand-ins for GitHub and GitLab, and a real Gitea.
//!
//! Each holds one repository, whose `main` starts with a README. [`Site`] has what people do and
//! see in a browser, and `front.rs` what can go wrong on the way there.

mod call;
mod front;
mod gitea;
mod github;
mod gitlab;
mod graphql;
mod pipeline;
mod remote;
mod site;
mod types;
mod world;

use std::{fs, net::TcpListener, ops::Deref, sync::Arc};

use front::Front;
use remote::{Remote, reference};
use revdeck::model::{ForgeKind, Hosted};
use site::Server;
pub use site::Site;
pub use types::*;
use world::StandIn;

use super::TestRepo;

/// Makes a test for each forge out of `fn name(forge: TestForge) { .. }`, which may be `async`.
#[macro_export]
macro_rules! on_each_forge {
    ($(#[$note:meta])* fn $name:ident($forge:ident: TestForge) $body:block) => {
        $(#[$note])*
        fn $name($forge: $crate::support::forge::TestForge) $body
        $crate::support::forge::on_each_forge!(@tests $name, |forge| super::$name(forge));
    };
    ($(#[$note:meta])* async fn $name:ident($forge:ident: TestForge) $body:block) => {
        $(#[$note])*
        async fn $name($forge: $crate::support::forge::TestForge) $body
        $crate::support::forge::on_each_forge!(@tests $name, |forge| {
            tokio::runtime::Runtime::new().unwrap().block_on(super::$name(forge))
        });
    };
    (@tests $name:ident, |$forge:ident| $run:expr) => {
        mod $name {
            use $crate::support::forge::TestForge;

            #[test]
            fn github() {
                let $forge = TestForge::github();
                $run
            }

            #[test]
            fn gitlab() {
                let $forge = TestForge::gitlab();
                $run
            }

            #[test]
            #[ignore = "needs gitea"]
            fn gitea() {
                let $forge = TestForge::gitea();
                $run
            }
        }
    };
}
pub use on_each_forge;

pub struct TestForge {
    pub kind: ForgeKind,
    /// Where a browser finds the server, without a final slash.
    pub url: String,
    /// The repository, such as `acme/shop`.
    pub path: String,
    remote: Arc<Remote>,
    site: Arc<dyn Site>,
    front: Arc<Front>,
}

impl TestForge {
    /// An Enterprise Server, with its API under `/api/v3` and `/api/graphql`.
    pub fn github() -> Self {
        Self::new(ForgeKind::GitHub)
    }

    /// Its project is in a subgroup.
    pub fn gitlab() -> Self {
        Self::new(ForgeKind::GitLab)
    }

    /// A new repository on the one server that all tests share.
    pub fn gitea() -> Self {
        Self::new(ForgeKind::Gitea)
    }

    pub fn new(kind: ForgeKind) -> Self {
        Self::under(kind, "")
    }

    /// A stand-in whose pages and API all start with `root`, such as `/gitlab`.
    pub fn under(kind: ForgeKind, root: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}{root}", listener.local_addr().unwrap());
        let remote = Arc::new(Remote::new());
        let (path, site, server): (_, Arc<dyn Site>, Arc<dyn Server>) = if kind == ForgeKind::Gitea
        {
            let hosting = Arc::new(gitea::Hosting::new(&url, remote.clone()));
            (hosting.path.clone(), hosting.clone(), hosting)
        } else {
            let path = if kind == ForgeKind::GitLab { "acme/tools/shop" } else { "acme/shop" };
            let stand_in = Arc::new(StandIn::new(kind, &url, root, path, remote.clone()));
            (path.to_owned(), stand_in.clone(), stand_in)
        };
        site.pushed("main");
        Self { kind, url, path, remote, site, front: Front::start(kind, listener, server) }
    }

    pub fn hosted(&self) -> Hosted {
        Hosted { kind: self.kind, server: self.url.clone(), path: self.path.clone() }
    }

    pub fn git_url(&self) -> String {
        format!("{}/{}.git", self.url, self.path)
    }

    pub fn pull_url(&self, number: u64) -> String {
        let page = match self.kind {
            ForgeKind::GitHub => "pull",
            ForgeKind::GitLab => "-/merge_requests",
            ForgeKind::Gitea => "pulls",
        };
        format!("{}/{}/{page}/{number}", self.url, self.path)
    }

    /// As [`Seen::author`] has it.
    pub fn login(&self, account: Account) -> &'static str {
        account.login(self.kind)
    }

    /// The variables that hold the server's address and the account's token, in that order.
    pub fn config_vars(&self, account: Account) -> [(&'static str, String); 2] {
        let (url, token) = (self.url.clone(), self.token(account));
        match self.kind {
            ForgeKind::GitHub => [("GITHUB_API_URL", url + "/api/v3"), ("GITHUB_TOKEN", token)],
            ForgeKind::GitLab => [("GITLAB_URL", url), ("GITLAB_TOKEN", token)],
            ForgeKind::Gitea => [("GITEA_URL", url), ("GITEA_TOKEN", token)],
        }
    }

    /// A clone on `main` with every branch fetched, an empty home, the variables of
    /// [`Self::config_vars`], and credentials for git. Making it sends no request.
    pub fn clone_as(&self, account: Account) -> TestRepo {
        self.catch_up();
        let repo = self.sandbox(account);
        let (login, token) = (self.login(account), self.token(account));
        let helper = format!("!printf '%s\\n' 'username={login}' 'password={token}' #");
        repo.git(&["config", &format!("credential.{}.helper", self.url), &helper]);
        repo.git(&["remote", "add", "origin", &self.git_url()]);
        repo.git(&["fetch", "-q", &self.remote.folder(), "refs/heads/*:refs/remotes/origin/*"]);
        repo.git(&["checkout", "-q", "--track", "-B", "main", "origin/main"]);
        repo
    }

    /// As [`Self::clone_as`], in an empty folder that is no repository.
    pub fn outside(&self, account: Account) -> TestRepo {
        let repo = self.sandbox(account);
        fs::remove_dir_all(repo.root.join(".git")).unwrap();
        repo
    }

    /// Adds a commit that writes `files`, and returns its id. A new branch starts at `main`.
    /// A name such as `outsider:fix` is that of a branch in the fork of [`Account::Outsider`].
    pub fn push(&self, branch: &str, files: &[(&str, &str)]) -> String {
        self.commit(branch, &self.start_of(branch), files)
    }

    /// Replaces the branch with one commit on top of today's `main`.
    pub fn force_push(&self, branch: &str, files: &[(&str, &str)]) -> String {
        self.commit(branch, &self.tip("main"), files)
    }

    /// Rebases the branch on `main`.
    pub fn rebase(&self, branch: &str) -> String {
        self.work_on(branch, |repo| drop(repo.git(&["rebase", "-q", "origin/main"])))
    }

    /// For renames, deletions, binaries and any other work: `work` gets a checkout of the branch,
    /// and what it leaves there is committed and pushed by force.
    pub fn work_on(&self, branch: &str, work: impl FnOnce(&TestRepo)) -> String {
        let (repo, start, folder) = (TestRepo::new(), self.start_of(branch), self.remote.folder());
        repo.git(&["fetch", "-q", &folder, "refs/heads/*:refs/remotes/origin/*", &start]);
        repo.git(&["checkout", "-q", "--detach", &start]);
        work(&repo);
        if !repo.git(&["status", "--porcelain"]).is_empty() {
            repo.commit(&format!("Work on {branch}"));
        }
        repo.git(&["push", "-q", &folder, &format!("+HEAD:{}", reference(branch))]);
        self.pushed(branch);
        repo.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    /// The text of a file at the tip of a branch.
    pub fn read(&self, branch: &str, path: &str) -> String {
        self.remote.git(&["show", &format!("{}:{path}", self.tip(branch))])
    }

    fn start_of(&self, branch: &str) -> String {
        self.catch_up();
        let is_known = self.remote.find(&reference(branch)).is_some();
        self.tip(if is_known { branch } else { "main" })
    }

    fn commit(&self, branch: &str, parent: &str, files: &[(&str, &str)]) -> String {
        let id = self.remote.commit(branch, Some(parent), files);
        self.pushed(branch);
        id
    }

    fn sandbox(&self, account: Account) -> TestRepo {
        let mut repo = TestRepo::new();
        repo.set_var("GIT_TERMINAL_PROMPT", "0");
        for (name, value) in self.config_vars(account) {
            repo.set_var(name, &value);
        }
        repo
    }
}

impl Deref for TestForge {
    type Target = dyn Site;

    fn deref(&self) -> &Self::Target {
        &*self.site
    }
}

impl Drop for TestForge {
    fn drop(&mut self) {
        self.front.stop();
    }
}
