//! The rows of the table.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::world::{PLAN, World};
use crate::{
    cost::{Cost, Running, milliseconds},
    generated,
    guest::Guest,
    support::{TestRepo, pty::Pty},
};

/// A job is repeated until it has had this long, or five turns.
const ENOUGH: Duration = Duration::from_millis(250);
/// The cockpit has finished when it has been silent and asleep for this long, twice.
const REST: Duration = Duration::from_millis(25);

/// Words in capitals are filled in; `PR` is nothing without a pull request. Commands that are
/// joined by a semicolon take turns.
const COMMANDS: [&str; 37] = [
    "--version",
    "completions bash",
    "man",
    "init --schema",
    "doctor --offline",
    "trust --show",
    "list-agents",
    "mode",
    "workflow list",
    "workflow show local-review",
    "workflow validate",
    "runs",
    "plan list",
    "plan show bench",
    "plan annotate bench --message TEXT",
    "stats",
    "digest",
    "eval",
    "open PR",
    "show-changes PR",
    "show-changes --json PR",
    "comments list PR",
    "comments list --json PR",
    "comments export PR",
    "comments import REPORT PR",
    "comments add LINE TEXT PR",
    "comments reply --draft ID TEXT PR",
    "comments dismiss ID PR; comments reopen ID PR",
    "comments apply ID PR; undo",
    "review --checks-only PR",
    "review --full PR; review --format sarif PR",
    "ask TEXT PR",
    "describe PR",
    "changelog --dry-run PR",
    "fix --dry-run ID PR",
    "run-agent AGENT --prompt TEXT",
    "workflow run local-review",
];
const FORGE_COMMANDS: [&str; 3] = ["review publish --dry-run", "review --post PR", "collect"];

/// These change what the next finds, so each runs once, in this order.
const LIFE: [&str; 11] = [
    "plan init spare",
    "plan new life TEXT",
    "plan update life TEXT",
    "plan finalize life",
    "plan go life --no-commit",
    "undo",
    "review new --local",
    "review edit --local",
    "review auto --local",
    "review address --local",
    "review complete --local",
];
const FORGE_LIFE: [&str; 6] = [
    "post-comments PR --input REPORT",
    "review edit",
    "review auto",
    "review publish",
    "review address",
    "review merge",
];
const THREAD_LIFE: [&str; 3] =
    ["comments accept FINDING PR", "comments resolve OWN PR", "comments delete OWN PR"];
const RUN_LIFE: [&str; 4] =
    ["runs cancel RUN", "runs rerun RUN", "runs wait RERUN", "runs show RERUN"];
const PLAN_TOOLS: [&str; 3] = ["mcp: create_plan", "mcp: write_plan", "mcp: set_task"];

/// The keys that are timed, and those that lead back to the diff.
const VIEWS: [(&str, &str, &str); 22] = [
    ("half a page", "\x04", ""),
    ("last line", "G", "g"),
    ("next file", "}", "g"),
    ("next thread", ")", ""),
    ("accept", "a", "gdo"),
    ("split view", "zs", "zs"),
    ("find file", "tfile7", "\x1b"),
    ("palette", ":theme", "\x1b"),
    ("help", "?", "q"),
    ("search", "/step_0_\r", "\x1b"),
    ("comment", "g]cA remark\x13", ""),
    ("mark file", "M", "gM"),
    ("dropped threads", "D", "D"),
    ("coverage", "w", "\x1b"),
    ("runs", "W", "W"),
    ("plans", "B", "B"),
    ("stats", "%", "%"),
    ("reload", "\x0c", ""),
    ("review", "r", ""),
    ("ask", "bAWhy?\r", "\x1b"),
    ("pull request", "#", "\x1b"),
    ("publish preview", "P", "\x1b"),
];

type Rows = Vec<(String, Cost)>;

struct Bench<'a> {
    world: &'a World,
    is_wanted: &'a dyn Fn(&str) -> bool,
    /// What the words in capitals that name a record stand for.
    ids: HashMap<&'static str, String>,
    rows: Rows,
}

pub fn measure(world: &World, is_wanted: &dyn Fn(&str) -> bool) -> Rows {
    let mut bench = Bench { world, is_wanted, ids: HashMap::new(), rows: Vec::new() };
    for (name, command) in
        [("stats, first", "stats"), ("comments import, first", "comments import REPORT PR")]
    {
        let cost = bench.command(command);
        bench.rows.push((name.to_owned(), cost));
    }
    bench.create("ID", "comments add LINE SUGGESTION PR");
    bench.output("plan init bench");
    let on_forge = FORGE_COMMANDS.iter().filter(|_| world.forge.is_some());
    COMMANDS.iter().for_each(|commands| bench.commands(commands));
    bench.thread_life();
    bench.tools();
    bench.views();
    on_forge.for_each(|commands| bench.commands(commands));
    bench.run_life();
    bench.plan_tools();
    bench.in_order(if world.forge.is_some() { &FORGE_LIFE } else { &LIFE });
    bench.next_pull();
    bench.rows.retain(|(name, _)| is_wanted(name));
    bench.rows
}

impl Bench<'_> {
    fn commands(&mut self, commands: &str) {
        let commands = Vec::from_iter(commands.split("; "));
        let names = Vec::from_iter(commands.iter().map(|command| name_of(command)));
        if names.iter().any(|name| (self.is_wanted)(name)) {
            let turns = repeat(|| Vec::from_iter(commands.iter().map(|it| self.command(it))));
            for (at, name) in names.into_iter().enumerate() {
                let costs = Vec::from_iter(turns.iter().map(|turn| turn[at]));
                self.rows.push((name, Cost::median(&costs)));
            }
        }
    }

    fn wants_any(&self, commands: &[&str]) -> bool {
        commands.iter().any(|command| (self.is_wanted)(&name_of(command)))
    }

    fn in_order(&mut self, commands: &[&str]) {
        if self.wants_any(commands) {
            for command in commands {
                self.rows.push((name_of(command), self.command(command)));
            }
        }
    }

    fn thread_life(&mut self) {
        if self.wants_any(&THREAD_LIFE) {
            let threads: Vec<Value> =
                serde_json::from_str(&self.output("comments list --json PR")).unwrap();
            let finding = threads.iter().find(|it| it["state"] == "proposed").unwrap();
            self.ids.insert("FINDING", finding["id"].as_str().unwrap().to_owned());
            self.create("OWN", "comments add LINE TEXT PR");
            self.in_order(&THREAD_LIFE);
            // The cockpit needs a finding to accept too, and one input has no other.
            self.output("comments reopen FINDING PR");
        }
    }

    /// The run lasts until it is cancelled, and its rerun ends at once.
    fn run_life(&mut self) {
        if self.wants_any(&RUN_LIFE) {
            let repo = &self.world.repo;
            let pause = |seconds: u32| format!("nodes: {{pause: {{run: [sleep, '{seconds}']}}}}");
            repo.write_user_file("workflows/pause.yaml", pause(60));
            self.create("RUN", "workflow run pause --bg");
            self.ids.insert("RERUN", (self.ids["RUN"].parse::<u32>().unwrap() + 1).to_string());
            let [cancel, rest @ ..] = RUN_LIFE;
            self.rows.push((name_of(cancel), self.command(cancel)));
            repo.write_user_file("workflows/pause.yaml", pause(0));
            self.in_order(&rest);
        }
    }

    /// A branch has one pull request at most, so this needs another.
    fn next_pull(&mut self) {
        let (repo, command) = (&self.world.repo, ["review new --push"]);
        if self.world.forge.is_some() && self.wants_any(&command) {
            repo.git(&["checkout", "-q", "-b", "next"]);
            repo.write("NOTES.md", "The limit is a setting.\n");
            repo.commit("Note the limit");
            self.in_order(&command);
        }
    }

    fn plan_tools(&mut self) {
        if self.wants_any(&PLAN_TOOLS) {
            let mut guest = Guest::start(&self.world.repo, &self.words("PR"));
            let mut call = |tool: &str, arguments: Value| {
                let mut answer = String::new();
                let cost = Running(guest.server.id()).cost_of(|| {
                    answer = guest.call(tool, arguments);
                    Instant::now()
                });
                self.rows.push((format!("mcp: {tool}"), cost));
                answer
            };
            let created = call("create_plan", json!({ "slug": "guest" }));
            let revision = created.split_once("revision ").unwrap().1.split(')').next();
            call("write_plan", json!({ "plan": "guest", "markdown": PLAN, "revision": revision }));
            let task = json!({ "plan": "guest", "task": "add-the-entry", "status": "completed" });
            call("set_task", task);
        }
    }

    fn tools(&mut self) {
        let (path, id) = (generated::path(0), &self.ids["ID"]);
        let finding = json!({
            "path": path, "line": 3, "quote": "let bounded_total = total.min(settings.limit());",
            "severity": "high", "title": "The settings are not in scope",
        });
        let tools: [(&str, Value); 12] = [
            ("list_changes", json!({})),
            ("read_diff", json!({})),
            ("read", json!({ "path": path })),
            ("grep", json!({ "pattern": "step_0_0" })),
            ("glob", json!({ "pattern": "**/file0.rs" })),
            ("report_finding", finding),
            ("list_comments", json!({ "all": true })),
            ("reply", json!({ "id": id, "body": "Done." })),
            ("mark_fixed", json!({ "id": id })),
            ("list_plans", json!({})),
            ("read_plan", json!({ "plan": "bench" })),
            ("log_progress", json!({ "plan": "bench", "message": "Done." })),
        ];
        let mut guest = None;
        for (tool, arguments) in tools {
            let name = format!("mcp: {tool}");
            if (self.is_wanted)(&name) {
                let start = || Guest::start(&self.world.repo, &self.words("PR"));
                let guest = guest.get_or_insert_with(start);
                let costs = repeat(|| {
                    Running(guest.server.id()).cost_of(|| {
                        let answer = guest.attempt(tool, arguments.clone());
                        answer.err().inspect(|why| eprintln!("{tool} failed: {why}"));
                        Instant::now()
                    })
                });
                self.rows.push((name, Cost::median(&costs)));
            }
        }
    }

    fn views(&mut self) {
        let name = |view: &str| format!("cockpit: {view}");
        let mut names = ["first screen", "at rest"].into_iter().chain(VIEWS.map(|view| view.0));
        if !names.any(|view| (self.is_wanted)(&name(view))) {
            return;
        }
        let mut command = self.world.repo.command(&TestRepo::binary());
        command.args(self.words("PR"));
        let (start, mut pty) = (Instant::now(), Pty::spawn(&command, 160, 50));
        let cockpit = Running(pty.child.process_id().unwrap());
        let so_far = |end: Instant| Cost {
            milliseconds: milliseconds(end - start),
            cpu_milliseconds: cockpit.cpu_milliseconds(),
            megabytes: cockpit.peak_megabytes(),
        };
        self.rows.push((name("first screen"), so_far(pty.awaits("bounded_total").last_arrival)));
        self.rows.push((name("at rest"), so_far(rest(&mut pty, cockpit))));
        for (view, keys, back) in VIEWS.into_iter().filter(|it| (self.is_wanted)(&name(it.0))) {
            self.rows.push((name(view), cockpit.cost_of(|| rest(pty.send(keys), cockpit))));
            rest(pty.send(back), cockpit);
        }
    }

    fn command(&self, command: &str) -> Cost {
        Cost::of_command(|program| self.world.repo.command(program), &self.words(command))
    }

    fn output(&self, command: &str) -> String {
        self.world.repo.revdeck_ok(&self.words(command))
    }

    /// Runs a command that prints the id of a new record, which `word` then stands for.
    fn create(&mut self, word: &'static str, command: &str) {
        self.ids.insert(word, self.output(command).trim().to_owned());
    }

    fn words<'a>(&'a self, command: &'a str) -> Vec<&'a str> {
        let words = command.split(' ').filter_map(|word| match word {
            "PR" => self.world.forge.as_ref().map(|_| "--pr=1"),
            "REPORT" => Some(&*self.world.report),
            "LINE" => Some("src/part0/file0.rs:3"),
            "AGENT" => Some("task/fix-checker"),
            "TEXT" => Some("Is this needed?"),
            "SUGGESTION" => Some("```suggestion\n    let bounded_total = total;\n```"),
            word => Some(self.ids.get(word).map_or(word, String::as_str)),
        });
        words.collect()
    }
}

fn name_of(command: &str) -> String {
    Vec::from_iter(command.split(' ').filter(|word| !word.starts_with(char::is_uppercase)))
        .join(" ")
}

fn repeat<T>(mut job: impl FnMut() -> T) -> Vec<T> {
    let start = Instant::now();
    (0..5).take_while(|turn| *turn == 0 || start.elapsed() < ENOUGH).map(|_| job()).collect()
}

/// Waits until the cockpit has nothing left to do, and returns when it last drew or worked.
fn rest(pty: &mut Pty, cockpit: Running) -> Instant {
    // They run in this process, beside the thread that is looking.
    let stand_ins = Running(std::process::id());
    let (mut last, mut idle) = (Instant::now(), 0);
    while idle < 2 {
        if pty.read(REST) {
            (last, idle) = (pty.last_arrival, 0);
        } else if cockpit.busy_threads() + stand_ins.busy_threads() > 1 {
            (last, idle) = (Instant::now(), 0);
        } else {
            idle += 1;
        }
    }
    last
}
