//! Lets one process at a time publish on a pull request.

use std::{
    fs::{File, TryLockError},
    io,
    time::Duration,
};

use crate::{
    config::{Env, create_private_dir},
    model::MarkKey,
};

/// The lock lasts until the file is dropped, or its process dies.
pub async fn wait(env: &Env, pull_url: &str) -> Result<File, String> {
    let folder = env.data_dir().ok_or("there is no data directory; set REVDECK_DATA_DIR")?;
    let folder = folder.join("locks");
    let path = folder.join(format!("{:016x}", MarkKey::of(&[pull_url.as_bytes()]).0));
    let failure = |error: io::Error| format!("cannot lock {}: {error}", path.display());
    create_private_dir(&folder).map_err(failure)?;
    let file = File::create(&path).map_err(failure)?;
    // A blocking wait could not be cancelled.
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(25)).await,
            Err(TryLockError::Error(error)) => return Err(failure(error)),
        }
    }
}
