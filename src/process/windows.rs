//! What Windows needs for child programs to behave as they do on Unix.

use std::{
    ffi::OsStr,
    io,
    os::windows::{
        io::{AsRawHandle, HandleOrNull, OwnedHandle},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
    ptr,
};

use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
            SetInformationJobObject,
        },
        Threading::CREATE_NO_WINDOW,
    },
};

use super::on_path;
use crate::config::Env;

/// A child and all that it starts. They are killed on drop, and if revdeck dies.
pub struct Group {
    _job: Option<OwnedHandle>,
}

/// The file that a bare name means. The shells are those that come with git, since the `bash` of
/// `PATH` starts a Linux system; and the usual search passes over a script such as `npm.cmd`.
pub fn locate(program: &OsStr, env: &Env) -> Option<PathBuf> {
    match program.to_str().filter(|name| !name.contains(['/', '\\']))? {
        shell @ ("sh" | "bash") => {
            let git = on_path("git", env)?;
            git.ancestors().map(|top| top.join(format!(r"bin\{shell}.exe"))).find(|it| it.is_file())
        }
        name => on_path(name, env),
    }
}

/// Makes `command` outlive the terminal, and miss its Ctrl-C.
pub fn detach(command: &mut Command) {
    // It would hold these open, and whoever reads them would wait for it to end.
    for pipe in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: a system call that takes no pointers.
        unsafe { SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NO_WINDOW);
}

impl Group {
    pub fn of(child: &tokio::process::Child) -> Self {
        Self { _job: job_of(child) }
    }

    /// Windows has no such request for a program on another console.
    pub fn ask_to_end(&self) {}
}

fn job_of(child: &tokio::process::Child) -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the new handle is ours alone, and `limits` and the child's handle outlive the calls.
    unsafe {
        let job = HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null()));
        let job = OwnedHandle::try_from(job).ok()?;
        SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job.as_raw_handle(), child.raw_handle()?);
        Some(job)
    }
}
