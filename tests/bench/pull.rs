//! Opening a pull request whose commits are local, from a forge that is far away.

use std::time::{Duration, Instant};

use super::{
    median,
    support::{
        TestRepo,
        forge::{Account, At, TestForge},
        pty::Pty,
    },
};

const DELAY: Duration = Duration::from_millis(100);
const PAGE_DOWN: &str = "\x04";

pub fn opening() {
    println!("\nA pull request, with {DELAY:?} added to each request. Milliseconds:");
    println!("{:28}{:>8}{:>9}{:>10}{:>8}", "", "diff", "threads", "reopened", "Ctrl-D");
    for (files, threads) in [(10, 10), (3000, 1000)] {
        let forge = pull_request(files, threads);
        let runs = Vec::from_iter((0..5).map(|_| {
            let repo = forge.clone_as(Account::Author);
            let ([diff, threads, paging], [reopened, ..]) = (open(&repo), open(&repo));
            [diff, threads, reopened, paging]
        }));
        let [diff, shown, reopened, paging] =
            [0, 1, 2, 3].map(|at| median(runs.iter().map(|it| it[at])));
        let size = format!("{files} files, {threads} threads");
        println!("{size:28}{diff:8.0}{shown:9.0}{reopened:10.0}{paging:8.1}");
    }
}

fn pull_request(files: usize, threads: usize) -> TestForge {
    let forge = TestForge::github();
    let paths = Vec::from_iter((0..files).map(|n| format!("src/part{}/file{n}.rs", n / 100)));
    let text =
        |last| String::from_iter((0..last).map(|line| format!("let value_{line} = {line};\n")));
    for (branch, text) in [("main", text(10)), ("work", text(30))] {
        forge.push(branch, &Vec::from_iter(paths.iter().map(|path| (&**path, &*text))));
    }
    let number = forge.open_pull("work", "Add values");
    for path in &paths[..threads] {
        forge.say(Account::Reviewer, number, At::Line(path, 12), "Is this needed?");
    }
    forge.delay(DELAY);
    forge
}

/// The times to the first changed line, to the first thread, and of half a page after that.
fn open(repo: &TestRepo) -> [f64; 3] {
    let since = |start, pty: &Pty| pty.last_arrival.duration_since(start).as_secs_f64() * 1000.0;
    let start = Instant::now();
    let mut pty = Pty::spawn(repo.command(&TestRepo::binary()).arg("1"), 160, 50);
    let diff = since(start, pty.awaits("value_10"));
    let threads = since(start, pty.awaits("Is this needed?"));
    while pty.read(DELAY * 3) {}
    let paging = median((0..9).map(|_| {
        let pressed = Instant::now();
        pty.send(PAGE_DOWN);
        while pty.read(Duration::from_millis(50)) {}
        since(pressed, &pty)
    }));
    [diff, threads, paging]
}
