//! Ends a program's process group if revdeck dies with no chance to do so itself.

use std::{
    io::{self, PipeWriter, Write},
    os::fd::AsRawFd,
    process::Stdio,
};

use tokio::process::{Child, Command};

/// Reads the group's number, and then waits for the pipe to close. `TERM` comes first so that a
/// program can remove its lock files.
const WATCH: &str = "read group || exit; read never; [ $1 = false ] || sleep 2
    kill -s TERM -- -$group && sleep 1 && kill -s KILL -- -$group";

/// A shell at the far end of a pipe that only this process holds. Dropping it calls the watch off.
pub struct Guard {
    // Dropped in this order, so the shell is dead before the pipe closes.
    _shell: Child,
    lifeline: PipeWriter,
}

impl Guard {
    /// Makes `command` lead a session of its own, and watches over that if there is a shell.
    /// One that `may_finish` gets two seconds before any signal.
    pub fn over(command: &mut Command, may_finish: bool) -> Option<Self> {
        let guard = Self::start(may_finish).ok();
        let lifeline = guard.as_ref().map(|guard| guard.lifeline.as_raw_fd());
        // SAFETY: between `fork` and `exec` this makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                let group = libc::setsid();
                if group == -1 {
                    return Err(io::Error::last_os_error());
                }
                // The child says who it is, so there is no moment at which it runs unwatched.
                let mut line = io::Cursor::new([0_u8; 16]);
                writeln!(line, "{group}")?;
                if let Some(pipe) = lifeline {
                    libc::write(pipe, line.get_ref().as_ptr().cast(), line.position() as usize);
                }
                Ok(())
            });
        }
        guard
    }

    fn start(may_finish: bool) -> io::Result<Self> {
        let (far_end, lifeline) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCH, "sh", &may_finish.to_string()]);
        shell.env_clear().current_dir("/").process_group(0).kill_on_drop(true);
        let shell = shell.stdin(far_end).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { _shell: shell, lifeline })
    }
}
