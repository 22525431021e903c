//! A program on a pseudo-terminal, with its screen.

use std::{
    io::{Read, Write},
    process::Command,
    sync::mpsc::{Receiver, channel},
    thread,
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// Only ends a wait that would otherwise hang.
const GIVE_UP: Duration = Duration::from_secs(60);

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    pub parser: vt100::Parser,
    /// Everything that the program has written and that has been read.
    pub output: Vec<u8>,
    /// When the last bytes that were read arrived.
    pub last_arrival: Instant,
    keyboard: Box<dyn Write + Send>,
    chunks: Receiver<(Instant, Vec<u8>)>,
}

impl Pty {
    /// The program sees only the variables that are set on `command`.
    pub fn spawn(command: &Command, cols: u16, rows: u16) -> Self {
        let pair =
            native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        builder.env("COLORTERM", "truecolor");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        let (mut reader, (sender, chunks)) = (pair.master.try_clone_reader().unwrap(), channel());
        thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                _ = sender.send((Instant::now(), buffer[..length].to_vec()));
            }
        });
        Self {
            keyboard: pair.master.take_writer().unwrap(),
            parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
            output: Vec::new(),
            last_arrival: Instant::now(),
            child: pair.slave.spawn_command(builder).unwrap(),
            master: pair.master,
            chunks,
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.try_send(keys).unwrap();
        self
    }

    /// For a program that may be dead.
    pub fn try_send(&mut self, keys: &str) -> std::io::Result<()> {
        self.keyboard.write_all(keys.as_bytes())
    }

    /// Reads the next bytes. Returns false if none come within `limit`, or ever will.
    pub fn read(&mut self, limit: Duration) -> bool {
        let Ok((arrival, bytes)) = self.chunks.recv_timeout(limit) else { return false };
        self.last_arrival = arrival;
        self.parser.process(&bytes);
        self.output.extend(bytes);
        true
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        while !condition(self) {
            assert!(self.read(GIVE_UP), "never saw {what}:\n{}", self.parser.screen().contents());
        }
        self
    }

    #[track_caller]
    pub fn awaits(&mut self, text: &str) -> &mut Self {
        self.until(text, |pty| pty.parser.screen().contents().contains(text))
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
