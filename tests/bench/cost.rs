//! What a program spends. The figures of a running one are from Linux's `/proc`.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::{median, support::TestRepo};

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub cpu_milliseconds: f64,
    pub megabytes: f64,
}

/// A program that is running, by its process id.
#[derive(Clone, Copy)]
pub struct Running(pub u32);

impl Cost {
    pub const UNKNOWN: Self =
        Self { milliseconds: f64::NAN, cpu_milliseconds: f64::NAN, megabytes: f64::NAN };

    /// Runs revdeck as `prepare` sets it up. A failure is printed, and has no cost.
    pub fn of_command(prepare: impl FnOnce(&str) -> Command, args: &[&str]) -> Self {
        // A child's peak memory starts from its parent's, and this process is large by now.
        let mut command = prepare("/usr/bin/time");
        command.args(["-f", "%M", &TestRepo::binary()]).args(args).stdout(Stdio::null());
        let (start, cpu) = (Instant::now(), cpu_of_children());
        let output = command.output().expect("GNU time is installed");
        let printed = String::from_utf8_lossy(&output.stderr);
        // Exit code 1 is a verdict on the code.
        if output.status.code().is_none_or(|code| code > 1) {
            eprintln!("{args:?} failed: {}", printed.lines().rev().nth(2).unwrap_or_default());
            return Self::UNKNOWN;
        }
        Self {
            milliseconds: milliseconds(start.elapsed()),
            cpu_milliseconds: cpu_of_children() - cpu,
            megabytes: megabytes(printed.lines().last()),
        }
    }

    pub fn median(costs: &[Self]) -> Self {
        let of = |figure: fn(&Self) -> f64| median(costs.iter().map(figure));
        Self {
            milliseconds: of(|it| it.milliseconds),
            cpu_milliseconds: of(|it| it.cpu_milliseconds),
            megabytes: of(|it| it.megabytes),
        }
    }
}

impl Running {
    /// `act` returns when it was over.
    pub fn cost_of(self, act: impl FnOnce() -> Instant) -> Cost {
        let (start, cpu) = (Instant::now(), self.cpu_milliseconds());
        Cost {
            milliseconds: milliseconds(act().saturating_duration_since(start)),
            cpu_milliseconds: self.cpu_milliseconds() - cpu,
            megabytes: self.peak_megabytes(),
        }
    }

    pub fn peak_megabytes(self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap_or_default();
        megabytes(status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()))
    }

    #[cfg(target_os = "linux")]
    pub fn cpu_milliseconds(self) -> f64 {
        let (mut clock, mut time) = (0, libc::timespec::default());
        // SAFETY: each call writes only to the variable that it is given.
        unsafe {
            libc::clock_getcpuclockid(self.0.cast_signed(), &mut clock);
            libc::clock_gettime(clock, &mut time);
        }
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
    }

    #[cfg(not(target_os = "linux"))]
    pub fn cpu_milliseconds(self) -> f64 {
        f64::NAN
    }

    /// Those that are at work, or wait for a core or the disk.
    pub fn busy_threads(self) -> usize {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten();
        let states = threads.flatten().flat_map(|it| fs::read_to_string(it.path().join("stat")));
        states.filter(|state| state.contains(") R ") || state.contains(") D ")).count()
    }
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

fn megabytes(kilobytes: Option<&str>) -> f64 {
    kilobytes.and_then(|it| it.parse().ok()).unwrap_or(f64::NAN) / 1024.0
}

fn cpu_of_children() -> f64 {
    // SAFETY: zero is a valid value of each field, and the call only fills them in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|it| it.tv_sec as f64 * 1e3 + it.tv_usec as f64 / 1e3).sum()
}
