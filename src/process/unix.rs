//! Sessions and process groups.

use std::{os::unix::process::CommandExt, process::Command};

/// A child that leads a session, and all that it starts. They are killed on drop.
pub struct Group(Option<u32>);

/// Makes `command` outlive the terminal.
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` is safe to call between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            Ok(())
        });
    }
}

impl Group {
    pub fn of(child: &tokio::process::Child) -> Self {
        Self(child.id())
    }

    pub fn ask_to_end(&self) {
        self.signal(libc::SIGTERM);
    }

    fn signal(&self, signal: libc::c_int) {
        if let Some(leader) = self.0 {
            // SAFETY: a plain system call, on the group that `setsid` gave our own child.
            unsafe { libc::killpg(leader as libc::pid_t, signal) };
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
    }
}
