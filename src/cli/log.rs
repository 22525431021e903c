//! The log: a file for each day in the data folder, opened when there is a first line for it.

use std::{
    io::{self, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use super::{client::masker, output};
use crate::{
    command::shared::LogArgs,
    config::{Env, create_private_dir},
    model::{secrets::Masker, visible},
};

const DAYS_KEPT: usize = 7;
const MAX_BYTES_PER_PROCESS: usize = 4 << 20;

struct Log {
    env: Env,
    /// Holds none when the folder cannot be written, which is no reason to stop.
    file: OnceLock<Option<(RollingFileAppender, Masker)>>,
    written: AtomicUsize,
    /// With `--debug`, for the copy on standard error.
    echo: Option<Masker>,
}

/// Logs revdeck's own events at the level of `REVDECK_LOG`. Libraries are left out: theirs quote
/// request headers.
pub fn start(env: &Env, args: LogArgs) {
    output::set_format(args.log_format);
    let level = env.var("REVDECK_LOG").and_then(|level| level.parse().ok());
    let level = if args.debug { level.max(Some(LevelFilter::DEBUG)) } else { level };
    let ours = Targets::new().with_target("revdeck", level.unwrap_or(LevelFilter::INFO));
    let log = Log {
        env: env.clone(),
        echo: args.debug.then(|| masker(env)),
        file: OnceLock::new(),
        written: AtomicUsize::new(0),
    };
    let lines = fmt::layer().with_writer(Arc::new(log)).log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(ours).with(lines).try_init();
}

impl Log {
    fn open(&self) -> Option<(RollingFileAppender, Masker)> {
        let dir = self.env.data_dir()?.join("logs");
        create_private_dir(&dir).ok()?;
        let daily =
            RollingFileAppender::builder().rotation(Rotation::DAILY).max_log_files(DAYS_KEPT);
        let file = daily.filename_prefix("revdeck").filename_suffix("log").build(dir).ok()?;
        Some((file, masker(&self.env)))
    }
}

impl Write for &Log {
    /// Each call is one whole event, so no secret is split between two.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        if let Some(masker) = &self.echo {
            output::note_as("debug", masker.mask(&String::from_utf8_lossy(event)).trim_end());
        }
        if self.written.fetch_add(event.len(), Ordering::Relaxed) < MAX_BYTES_PER_PROCESS
            && let Some((file, masker)) = self.file.get_or_init(|| self.open())
        {
            let text = String::from_utf8_lossy(event);
            fmt::MakeWriter::make_writer(file)
                .write_all(visible(&masker.mask(&text)).as_bytes())?;
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
