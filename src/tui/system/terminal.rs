//! Takes over the terminal, and gives it back however the cockpit ends.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use crossterm::{
    cursor::{Hide, Show},
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture},
    execute, queue,
    style::{Attribute, Print, SetAttribute},
    terminal::{
        DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
        disable_raw_mode, enable_raw_mode,
    },
};
use ratatui::{buffer::Buffer, layout::Rect};

use super::painter::Painter;

/// Mouse capture also reports every movement, which would wake us for nothing.
const DRAGS_ONLY: &str = "\x1b[?1003l\x1b[?1002h";

/// A global, because the panic hook needs it.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    painter: Painter,
    mouse: bool,
}

pub fn size() -> Rect {
    let (width, height) = crossterm::terminal::size().unwrap_or((80, 24));
    Rect::new(0, 0, width, height)
}

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let (report, owner) = (std::panic::take_hook(), thread::current().id());
        std::panic::set_hook(Box::new(move |panic| {
            tracing::error!("{panic}");
            // Other threads recover from a panic, and must not write over the screen.
            if thread::current().id() == owner {
                give_back();
                report(panic);
            }
        }));
        #[cfg(unix)]
        read_keys_from_the_screen();
        let terminal = Self { painter: Painter::default(), mouse };
        terminal.enter()?;
        Ok(terminal)
    }

    /// Whether the cockpit has the terminal, and not a program that it started.
    pub fn is_taken() -> bool {
        TAKEN.load(Ordering::Relaxed)
    }

    pub fn draw(&mut self, size: Rect, render: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(self.painter.paint(size, render))?;
        out.flush()
    }

    /// Makes the next frame draw every cell.
    pub fn forget(&mut self) {
        self.painter = Painter::default();
    }

    /// Runs `errand` with the terminal as the shell had it.
    pub fn lend<T>(&mut self, errand: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = errand();
        self.forget();
        self.enter().map(|()| result)
    }

    /// Stops the process, as Ctrl-Z does outside raw mode, until the shell resumes it.
    pub fn suspend(&mut self) -> io::Result<()> {
        // SAFETY: a system call that takes no pointers. 0 is our own process group, so that the
        // rest of a pipeline stops too.
        #[cfg(unix)]
        self.lend(|| unsafe { libc::kill(0, libc::SIGTSTP) })?;
        Ok(())
    }

    fn enter(&self) -> io::Result<()> {
        enable_raw_mode()?;
        TAKEN.store(true, Ordering::Relaxed);
        let mut out = io::stdout().lock();
        // With wrapping off, a character wider than we thought cannot scroll the screen.
        queue!(out, EnterAlternateScreen, Hide, DisableLineWrap, EnableBracketedPaste)?;
        if self.mouse {
            queue!(out, EnableMouseCapture, Print(DRAGS_ONLY))?;
        }
        out.flush()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// After a pipe, crossterm would read `/dev/tty`, which macOS cannot wait on.
#[cfg(unix)]
fn read_keys_from_the_screen() {
    // SAFETY: system calls that take no pointers, and leave both descriptors open.
    unsafe {
        let is_readable = libc::fcntl(1, libc::F_GETFL) & libc::O_ACCMODE == libc::O_RDWR;
        if libc::isatty(0) == 0 && is_readable {
            libc::dup2(1, 0);
        }
    }
}

/// Failures are ignored: the terminal may be gone, and there is nobody left to tell.
fn give_back() {
    if TAKEN.swap(false, Ordering::Relaxed) {
        let reset = SetAttribute(Attribute::Reset);
        _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            EnableLineWrap,
            reset,
            Show,
            LeaveAlternateScreen
        );
        _ = disable_raw_mode();
    }
}
