//! What `lstat` says about a file, and whether the index can vouch for its content.

use std::fs::Metadata;

use gix::index::entry::{
    Stat,
    stat::{Options, Time},
};

/// Differs after any edit that the file system can tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    stat: Stat,
    /// `stat` keeps only the low 32 bits.
    pub size: u64,
    pub executable: bool,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let time = |secs: i64, nsecs: i64| Time { secs: secs as u32, nsecs: nsecs as u32 };
        let stat = Stat {
            mtime: time(metadata.mtime(), metadata.mtime_nsec()),
            ctime: time(metadata.ctime(), metadata.ctime_nsec()),
            dev: metadata.dev() as u32,
            ino: metadata.ino() as u32,
            uid: metadata.uid(),
            gid: metadata.gid(),
            size: metadata.len() as u32,
        };
        Self { stat, size: metadata.len(), executable: metadata.mode() & 0o100 != 0 }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let time = |time: std::io::Result<std::time::SystemTime>| {
            time.ok().and_then(|time| Time::try_from(time).ok()).unwrap_or_default()
        };
        let (mtime, ctime) = (time(metadata.modified()), time(metadata.created()));
        let stat = Stat { mtime, ctime, size: metadata.len() as u32, ..Stat::default() };
        Self { stat, size: metadata.len(), executable: false }
    }

    /// Whether the file surely still has the content that `entry` records.
    pub fn vouches_for(
        &self,
        entry: &gix::index::Entry,
        index: &gix::index::State,
        options: Options,
    ) -> bool {
        let options = Options { use_nsec: entry.stat.mtime.nsecs != 0, ..options };
        // A file as new as the index may have been edited within the same tick of the clock. Git
        // records that doubt, when it writes the index again, as a size of zero.
        let doubted = entry.stat.is_racy(index.timestamp(), options)
            || (entry.stat.size == 0 && !entry.id.is_empty_blob());
        !doubted && entry.stat.matches(&self.stat, options)
    }
}
