//! An input is a line that someone typed or pasted: a target, an address, a place or a key.

use std::sync::LazyLock;

use revdeck::{
    command::{self, comments::Location},
    config::Config,
    forge::{locate, repository},
    model::{ForgeKind, Hosted, PullName, Shard, Target, visible_line},
    tui::Key,
};

pub const SEEDS: &[&str] = &[
    "=main...topic -- src/",
    "=HEAD~2^! --staged a..b x.PATCH HEAD@{last week}",
    "=--pr #12 --owner acme --repo shop --base-branch main",
    ":review --pr '!7' --effort high",
    ":plan new it's time",
    "https://mara:secret@www.GitHub.com:443/acme/shop.git/pull/12/files#r1",
    "<http://lab.corp.test:8443/gitlab/acme/tools/shop/-/merge_requests/7.diff>",
    "gitea.corp.test/root/acme/sh%6Fp/pulls/3",
    "git@github.com:acme/shop.git",
    "ssh://git@lab.corp.test:2222/acme/tools/shop.git",
    "src/lib.rs:42-44",
    "ctrl-Alt+shift-f5",
    "2/3",
];

static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let settings = "gitlab: { url: 'http://lab.corp.test:8443/gitlab' }";
    super::config(".revdeck/config.yaml", settings).unwrap()
});

pub fn check(input: &[u8]) {
    let [line] = super::fields(input);
    // Building a command line is slow, so the first character asks for it.
    if let Some(verb) = line.strip_prefix(':') {
        command::verb(verb);
    } else if let Some(words) = line.strip_prefix('=') {
        a_target_can_be_stored(words);
    } else {
        an_address_has_one_name(&line);
        short_forms_are_read_back(&line);
    }
}

fn a_target_can_be_stored(words: &str) {
    let words = Vec::from_iter(words.split(' ').map(str::to_owned));
    if let Ok(target) = command::target(&words, &CONFIG.env) {
        let stored = serde_json::to_string(&target).unwrap();
        assert_eq!(serde_json::from_str::<Target>(&stored).unwrap(), target);
    }
}

fn an_address_has_one_name(address: &str) {
    let remotes = [address.to_owned()];
    let find = |page: &str| locate(&CONFIG, &remotes, &PullName::Url(page.to_owned()));
    let _ = find("https://github.com/acme/shop/pull/1");
    // Any other remote may be an alias, which takes a run of `ssh` to look up.
    let remote = address.starts_with("https://").then(|| repository(&CONFIG, &remotes));
    for found in remote.into_iter().chain([find(address).map(|(hosted, _)| hosted)]) {
        let hosted = match found {
            Ok(hosted) => hosted,
            Err(error) => {
                assert_eq!(visible_line(&error.to_string()), error.to_string());
                continue;
            }
        };
        let Hosted { kind, server, path } = &hosted;
        let url = reqwest::Url::parse(&hosted.to_string()).unwrap();
        assert!(url.username().is_empty() && url.password().is_none(), "{hosted}");
        assert!(url.query().is_none() && url.fragment().is_none(), "{hosted}");
        assert!(!path.split('/').any(|part| matches!(part, "" | "." | "..")), "{hosted}");
        let page = match kind {
            ForgeKind::GitHub => "pull",
            ForgeKind::GitLab => "-/merge_requests",
            ForgeKind::Gitea => "pulls",
        };
        let again = locate(&CONFIG, &[], &PullName::Url(format!("{hosted}/{page}/5")));
        let host = |server| reqwest::Url::parse(server).unwrap().origin();
        if let Ok((again, _)) = &again {
            assert_eq!(host(&again.server), host(server), "a token goes to the same host");
        }
    }
}

fn short_forms_are_read_back(text: &str) {
    if let Ok(Location { path, lines: Some(lines) }) = text.parse() {
        assert!(0 < lines.start && lines.start <= lines.end);
        let again: Location = format!("{path}:{lines}").parse().unwrap();
        assert_eq!((again.path, again.lines), (path, Some(lines)));
    }
    if let Ok(key) = text.parse::<Key>() {
        assert_eq!(key.to_string().parse(), Ok(key));
    }
    let _ = text.parse::<Shard>();
}
