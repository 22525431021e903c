//! What people do and see on Gitea.

use std::{collections::HashMap, sync::atomic::Ordering};

use revdeck::model::{CheckState, PullState, Verdict};
use serde_json::{Value, json};

use super::{
    super::{
        Account, At, Quirk, Seen, SeenPull, Site,
        remote::{FORK, reference},
    },
    Hosting, list,
    server::{SERVER, login, wait_until},
};

const AUTHOR: Account = Account::Author;

impl Site for Hosting {
    fn token(&self, account: Account) -> String {
        SERVER.token(account).to_owned()
    }

    fn pushed(&self, branch: &str) {
        let (who, name) = (owner(branch), branch.trim_start_matches(FORK));
        if who == Account::Outsider && !self.has_fork.swap(true, Ordering::Relaxed) {
            self.call(who, "POST", "/forks", json!({}));
        }
        self.mirror.git(&[
            "push",
            "-q",
            &self.git_url(who),
            &format!("+{}:refs/heads/{name}", reference(branch)),
        ]);
        let tip = self.mirror.find(&reference(branch)).unwrap();
        wait_until("left its empty state", || self.get("")["empty"] == false);
        let pulls = self.get_all(AUTHOR, "/pulls").into_iter();
        for pull in pulls.filter(|pull| {
            pull["head"]["label"] == name && pull["head"]["repo"]["fork"] == (who != AUTHOR)
        }) {
            let head = format!("/git/refs/pull/{}/head", pull["number"]);
            wait_until("took in a push", || self.get(&head).to_string().contains(&tip));
            let merge_base = self.mirror.ask(&["merge-base", &tip, &self.tip("main")]).unwrap();
            wait_until("found the merge base", || {
                self.get(&format!("/pulls/{}", pull["number"]))["merge_base"] == merge_base
            });
        }
    }

    fn catch_up(&self) {
        if self.is_stale.swap(false, Ordering::Relaxed) {
            self.mirror.git(&["fetch", "-q", &self.git_url(AUTHOR), "+refs/heads/*:refs/heads/*"]);
        }
    }

    fn tip(&self, branch: &str) -> String {
        self.catch_up();
        self.mirror.find(&reference(branch)).expect("the branch exists")
    }

    fn enable(&self, quirk: Quirk) {
        if quirk == Quirk::Private {
            self.call(AUTHOR, "PATCH", "", json!({ "private": true }));
        }
    }

    fn open_pull(&self, branch: &str, title: &str) -> u64 {
        let wish = json!({ "head": branch, "base": "main", "title": title });
        self.call(owner(branch), "POST", "/pulls", wish)["number"].as_u64().unwrap()
    }

    fn edit_pull(&self, number: u64, title: &str, description: &str) {
        self.call(
            AUTHOR,
            "PATCH",
            &format!("/pulls/{number}"),
            json!({ "title": title, "body": description }),
        );
    }

    fn close(&self, number: u64) {
        self.call(AUTHOR, "PATCH", &format!("/pulls/{number}"), json!({ "state": "closed" }));
    }

    fn request_review(&self, number: u64, from: Account) {
        self.call(
            AUTHOR,
            "POST",
            &format!("/pulls/{number}/requested_reviewers"),
            json!({ "reviewers": [login(from)] }),
        );
    }

    fn label(&self, number: u64, name: &str) {
        self.call(
            AUTHOR,
            "POST",
            &format!("/issues/{number}/labels"),
            json!({ "labels": [self.label_id(name)] }),
        );
    }

    fn unlabel(&self, number: u64, name: &str) {
        self.call(
            AUTHOR,
            "DELETE",
            &format!("/issues/{number}/labels/{}", self.label_id(name)),
            Value::Null,
        );
    }

    fn set_check(&self, commit: &str, name: &str, state: CheckState) {
        let state = match state {
            CheckState::Skipped => "skipped",
            CheckState::Passed => "success",
            CheckState::Running => "pending",
            CheckState::Failed => "failure",
        };
        let status =
            json!({ "context": name, "state": state, "target_url": format!("{}/ci", self.url) });
        self.call(AUTHOR, "POST", &format!("/statuses/{commit}"), status);
    }

    fn say(&self, who: Account, number: u64, at: At, body: &str) -> u64 {
        if let At::Pull = at {
            return id(&self.call(
                who,
                "POST",
                &format!("/issues/{number}/comments"),
                json!({ "body": body }),
            ));
        }
        let review = self.send_review(who, number, "COMMENT", "", place(at, body));
        id(&self.get(&format!("/pulls/{number}/reviews/{review}/comments"))[0])
    }

    /// A thread is the comments on one line.
    fn reply(&self, who: Account, number: u64, comment: u64, body: &str) -> u64 {
        let first = self.comments(number).into_iter().find(|seen| seen.id == comment).unwrap();
        let at = match (first.path.as_deref(), first.line) {
            (Some(path), Some(line)) if first.is_old_side => At::Old(path, line),
            (Some(path), Some(line)) => At::Line(path, line),
            _ => At::Pull,
        };
        self.say(who, number, at, body)
    }

    fn edit_comment(&self, _: u64, comment: u64, body: &str) {
        let text = percent_encoding::utf8_percent_encode(body, percent_encoding::NON_ALPHANUMERIC);
        SERVER.submit_form(
            AUTHOR,
            &format!("/{}/comments/{comment}", self.path),
            &format!("content={text}"),
        );
    }

    fn delete_comment(&self, _: u64, comment: u64) {
        SERVER.submit_form(AUTHOR, &format!("/{}/comments/{comment}/delete", self.path), "");
    }

    fn resolve(&self, who: Account, _: u64, comment: u64, is_resolved: bool) {
        let action = if is_resolved { "Resolve" } else { "UnResolve" };
        let form = format!("origin=timeline&action={action}&comment_id={comment}");
        SERVER.submit_form(who, &format!("/{}/issues/resolve_conversation", self.path), &form);
    }

    fn react(&self, who: Account, _: u64, comment: u64, emoji: &str) {
        self.call(
            who,
            "POST",
            &format!("/issues/comments/{comment}/reactions"),
            json!({ "content": emoji }),
        );
    }

    fn review(&self, who: Account, number: u64, verdict: Verdict, body: &str) {
        self.send_review(who, number, event(verdict), body, Vec::new());
    }

    fn start_pending_review(&self, who: Account, number: u64, at: At, body: &str) {
        // The API takes no pending review without a body.
        self.send_review(
            who,
            number,
            "PENDING",
            if let At::Pull = at { body } else { "-" },
            place(at, body),
        );
    }

    fn pull(&self, number: u64) -> SeenPull {
        let pull = self.get(&format!("/pulls/{number}"));
        let mut labels =
            Vec::from_iter(list(pull["labels"].clone()).iter().map(|label| text(&label["name"])));
        labels.sort();
        SeenPull {
            title: text(&pull["title"]),
            description: text(&pull["body"]),
            state: match pull["state"].as_str() {
                _ if pull["merged"] == true => PullState::Merged,
                Some("open") => PullState::Open,
                _ => PullState::Closed,
            },
            is_draft: pull["draft"] == true,
            head: text(&pull["head"]["sha"]),
            base_branch: text(&pull["base"]["ref"]),
            labels,
        }
    }

    fn comments(&self, number: u64) -> Vec<Seen> {
        // The timeline has the body of each review, a pending one too, as the comment that it is.
        let reviews = self.get_all(AUTHOR, &format!("/pulls/{number}/reviews"));
        let is_published =
            |id: &Value| reviews.iter().any(|it| it["id"] == *id && it["state"] != "PENDING");
        let is_said = |event: &Value| {
            let is_review = event["type"] == "review" && is_published(&event["review_id"]);
            (event["type"] == "comment" || is_review) && event["body"] != ""
        };
        // A page of it may be empty and yet not the last, so it is read whole.
        let general =
            list(self.get(&format!("/issues/{number}/timeline"))).into_iter().filter(is_said);
        let mut all = Vec::from_iter(general.chain(self.on_code(AUTHOR, number, false)));
        all.sort_by_key(id);
        let mut threads = HashMap::new();
        let seen = all.iter().map(|comment| {
            let [new, old] = ["position", "original_position"]
                .map(|name| comment[name].as_u64().filter(|&line| line > 0));
            let path = comment["path"].as_str().map(str::to_owned);
            let first = match &path {
                Some(path) => *threads.entry((path.clone(), new, old)).or_insert(comment),
                None => comment,
            };
            let has_reactions = comment["type"] != "review";
            let reactions = has_reactions
                .then(|| self.get(&format!("/issues/comments/{}/reactions", id(comment))));
            let reactions = list(reactions.unwrap_or_default());
            Seen {
                id: id(comment),
                thread: id(first),
                author: text(&comment["user"]["login"]),
                body: text(&comment["body"]),
                path,
                line: new.or(old).map(|line| line as u32),
                is_old_side: old.is_some(),
                is_resolved: !first["resolver"].is_null(),
                reactions: reactions
                    .iter()
                    .map(|it| (text(&it["content"]), text(&it["user"]["login"])))
                    .collect(),
                ..Seen::default()
            }
        });
        seen.collect()
    }

    fn pending(&self, who: Account, number: u64) -> Vec<String> {
        self.on_code(who, number, true).iter().map(|comment| text(&comment["body"])).collect()
    }

    fn verdicts(&self, number: u64) -> Vec<(String, Verdict)> {
        let given = self
            .get_all(AUTHOR, &format!("/pulls/{number}/reviews"))
            .into_iter()
            .filter_map(|review| {
                let verdict = [Verdict::Approve, Verdict::RequestChanges]
                    .into_iter()
                    .find(|&it| review["state"] == event(it))?;
                Some((text(&review["user"]["login"]), verdict))
            });
        given.collect()
    }

    fn quick_actions(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Hosting {
    fn send_review(
        &self,
        who: Account,
        number: u64,
        event: &str,
        body: &str,
        comments: Vec<Value>,
    ) -> u64 {
        let review = json!({ "event": event, "body": body, "comments": comments });
        id(&self.call(who, "POST", &format!("/pulls/{number}/reviews"), review))
    }

    fn on_code(&self, who: Account, number: u64, are_pending: bool) -> Vec<Value> {
        let reviews = self.get_all(who, &format!("/pulls/{number}/reviews")).into_iter();
        let reviews = reviews.filter(|review| {
            (review["state"] == "PENDING") == are_pending && review["comments_count"] != 0
        });
        let comments = |review| {
            self.call(
                who,
                "GET",
                &format!("/pulls/{number}/reviews/{}/comments", id(&review)),
                Value::Null,
            )
        };
        reviews.map(comments).flat_map(list).collect()
    }

    fn label_id(&self, name: &str) -> u64 {
        let known = self.get_all(AUTHOR, "/labels").into_iter().find(|label| label["name"] == name);
        id(&known.unwrap_or_else(|| {
            self.call(AUTHOR, "POST", "/labels", json!({ "name": name, "color": "#ededed" }))
        }))
    }
}

fn owner(branch: &str) -> Account {
    if branch.starts_with(FORK) { Account::Outsider } else { AUTHOR }
}

fn place(at: At, body: &str) -> Vec<Value> {
    let side = if let At::Old(..) = at { "old_position" } else { "new_position" };
    let comment = |(path, lines): (_, Option<_>)| json!({ "path": path, "body": body, side: lines.map_or(1, |(_, last)| last) });
    at.parts().map(comment).into_iter().collect()
}

fn event(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Comment => "COMMENT",
        Verdict::Approve => "APPROVED",
        Verdict::RequestChanges => "REQUEST_CHANGES",
    }
}

fn id(thing: &Value) -> u64 {
    thing["id"].as_u64().unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
