//! Runs a program under a time limit, passing on its output line by line.

use std::{collections::VecDeque, fmt, io, process::Stdio, time::Duration};

use bstr::ByteSlice;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::Command,
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::system::Group;

/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;
/// How long to wait for pipes that a daemon, which has left the group, may hold open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
/// How long a program that is stopped has to remove its lock files.
const TIME_TO_END: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pipe {
    Out,
    Err,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal,
    TimedOut,
    Cancelled,
}

/// The last lines of an output, which is where programs say what went wrong.
#[derive(Default)]
pub struct Tail {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: usize,
}

/// The program has no input and no terminal. Whatever it started is killed with it when it ends,
/// passes `limit` or is cancelled, when this future is dropped, and if revdeck is killed.
pub async fn stream(
    command: std::process::Command,
    limit: Duration,
    cancel: &CancellationToken,
    mut on_line: impl FnMut(Pipe, &str) + Send,
) -> io::Result<Exit> {
    if cancel.is_cancelled() {
        return Ok(Exit::Cancelled);
    }
    // Git makes a lock file before it is ready to remove it, so even a `TERM` can leave one behind
    // that refuses every later commit or push. Unless it is waiting, it is done in a moment.
    let may_finish = command.get_program() == "git";
    let mut command = Command::from(command);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    let guard = super::guard::Guard::over(&mut command, may_finish);
    #[cfg(windows)]
    super::system::detach(command.as_std_mut());
    let mut child = command.spawn()?;
    let group = Group::of(&child);
    let (sender, mut lines) = mpsc::channel(64);
    let out = forward(child.stdout.take(), Pipe::Out, sender.clone());
    let err = forward(child.stderr.take(), Pipe::Err, sender);
    let deliver = async {
        while let Some((pipe, line)) = lines.recv().await {
            on_line(pipe, &line);
        }
    };
    let mut output = std::pin::pin!(async { tokio::join!(out, err, deliver) });
    let mut deadline = std::pin::pin!(sleep(limit));
    let mut is_drained = false;
    let exit = loop {
        tokio::select! {
            biased;
            () = cancel.cancelled() => break Exit::Cancelled,
            status = child.wait() => break status?.code().map_or(Exit::Signal, Exit::Code),
            () = &mut deadline => break Exit::TimedOut,
            _ = &mut output, if !is_drained => is_drained = true,
        }
    };
    if matches!(exit, Exit::Cancelled | Exit::TimedOut) {
        if may_finish {
            timeout(TIME_TO_END, child.wait()).await.ok();
        }
        group.ask_to_end();
        timeout(TIME_TO_END, child.wait()).await.ok();
    }
    drop(group);
    #[cfg(unix)]
    drop(guard);
    child.kill().await.ok();
    if !is_drained {
        timeout(LAST_OUTPUT, output).await.ok();
    }
    Ok(exit)
}

async fn forward(
    source: Option<impl AsyncRead + Unpin>,
    pipe: Pipe,
    lines: mpsc::Sender<(Pipe, String)>,
) {
    let Some(mut source) = source.map(BufReader::new) else { return };
    let mut line = Vec::new();
    while let Ok(1..) = (&mut source).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
        let text =
            ByteSlice::lines(&line[..]).next().unwrap_or_default().to_str_lossy().into_owned();
        lines.send((pipe, text)).await.ok();
        line.clear();
    }
}

impl Tail {
    /// About four thousand tokens.
    const MAX_BYTES: usize = 16_000;

    pub fn push(&mut self, line: &str) {
        let line = &line[..line.floor_char_boundary(Self::MAX_BYTES / 4)];
        self.bytes += line.len() + 1;
        self.lines.push_back(line.to_owned());
        while self.bytes > Self::MAX_BYTES
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len() + 1;
            self.dropped += 1;
        }
    }
}

impl fmt::Display for Tail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dropped > 0 {
            writeln!(f, "[{} earlier lines are left out.]", self.dropped)?;
        }
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with {code}"),
            Self::Signal => f.write_str("was killed by a signal"),
            Self::TimedOut => f.write_str("was stopped at its time limit"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}
