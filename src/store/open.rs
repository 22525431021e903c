//! Finds a project's database, creates or upgrades it, and keeps records when its remote changes.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, UNIX_EPOCH},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior, ffi::SQLITE_IOERR_SHMSIZE};
use rusqlite_migration::{M, Migrations};

use super::{
    Result, Store, StoreError,
    files::{self, open_private, unwritable},
};
use crate::config::create_private_dir;

pub(super) const DATABASE: &str = "revdeck.db";
pub(super) const PROJECTS: &str = "projects";
const SCHEMAS: &[M] = &[
    M::up(include_str!("schema-1.sql")),
    M::up(include_str!("schema-2.sql")),
    M::up(include_str!("schema-3.sql")),
    M::up(include_str!("schema-4.sql")),
    M::up(include_str!("schema-5.sql")),
];
const PATIENCE: Duration = Duration::from_secs(10);

/// Adds the attached database's records, for the tables of each schema in turn. Where both have
/// one, the later change wins.
const ABSORB: &[&str] = &[
    "
    INSERT OR REPLACE INTO threads SELECT * FROM former.threads AS theirs
        WHERE updated > coalesce((SELECT updated FROM main.threads WHERE id = theirs.id), -1);
    INSERT OR REPLACE INTO drafts SELECT * FROM former.drafts AS theirs WHERE updated >
        coalesce((SELECT updated FROM main.drafts WHERE subject = theirs.subject), -1);
    INSERT OR IGNORE INTO marks SELECT * FROM former.marks;
    INSERT OR IGNORE INTO patches SELECT * FROM former.patches;
    INSERT OR IGNORE INTO edits SELECT * FROM former.edits;
    INSERT OR IGNORE INTO receipts SELECT * FROM former.receipts;
    INSERT OR IGNORE INTO cache SELECT * FROM former.cache;",
    "
    INSERT OR REPLACE INTO pulls SELECT * FROM former.pulls AS theirs WHERE updated >
        coalesce((SELECT updated FROM main.pulls WHERE review = theirs.review), -1);
    INSERT OR IGNORE INTO pull_branches SELECT * FROM former.pull_branches;
    INSERT OR IGNORE INTO notes SELECT * FROM former.notes;",
    "
    INSERT OR IGNORE INTO exchanges SELECT * FROM former.exchanges;
    INSERT OR IGNORE INTO offers SELECT * FROM former.offers;
    INSERT OR IGNORE INTO modes SELECT * FROM former.modes;",
    "INSERT OR IGNORE INTO run_records SELECT * FROM former.run_records;",
];

/// What decides which database is used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProjectKey {
    /// `remote` is normalised, as `host/owner/name`.
    Repository { common_dir: PathBuf, remote: Option<String> },
    /// Patches read outside any repository.
    Patches,
}

/// A note of the project that one clone last used.
struct Trail {
    file: PathBuf,
    /// When the clone was made. It tells a new remote from a new clone in the same folder.
    born: String,
}

impl Store {
    /// Whether [`Self::open`] could find any records. Creates nothing.
    pub fn exists(data_dir: &Path, project: &ProjectKey) -> bool {
        project.dir(data_dir).join(DATABASE).exists()
            || Trail::of(data_dir, project).is_some_and(|trail| trail.file.exists())
    }

    pub fn open(data_dir: &Path, project: &ProjectKey) -> Result<Self> {
        let dir = project.dir(data_dir);
        let store = Self::open_dir(&dir)?;
        store.name_project(project);
        if let Some(trail) = Trail::of(data_dir, project) {
            let (name, former) = (project.name(), trail.read());
            if former.as_ref() != Some(&name) {
                let former = former.map(|former| dir.with_file_name(former));
                if let Some(former) = former.filter(|dir| dir.join(DATABASE).exists()) {
                    store.absorb(&Self::open_dir(&former)?)?;
                }
                trail.write(&name).map_err(unwritable(&trail.file))?;
            }
        }
        Ok(store)
    }

    /// A store that lasts as long as the process.
    pub fn in_memory() -> Result<Self> {
        let mut db = Connection::open_in_memory()?;
        migrate(&mut db, Path::new("memory"), SCHEMAS)?;
        Ok(Self { db: Arc::new(Mutex::new(db)), dir: None, copied_from: None })
    }

    /// A project's records, copied into memory without a write to the disk. A coding agent in a
    /// sandbox can read its comments and plans this way.
    pub fn copy(data_dir: &Path, project: &ProjectKey) -> Result<Self> {
        let dir = project.dir(data_dir);
        let (file, store) =
            (dir.join(DATABASE), Self { copied_from: Some(dir), ..Self::in_memory()? });
        // To read a database that no process has open, SQLite would create its side files.
        let is_in_use = file.with_extension("db-wal").metadata().is_ok_and(|log| log.len() > 0);
        store.absorb_file(&file, if is_in_use { "mode=ro" } else { "mode=ro&immutable=1" })?;
        Ok(store)
    }

    /// The same records through a connection of its own, which reads while this one waits to write.
    pub fn reconnect(&self) -> Result<Self> {
        self.dir.as_ref().map_or_else(|| Ok(self.clone()), |dir| Self::open_dir(dir))
    }

    /// Copies in the records of the store that this clone used under another remote. They stay
    /// there too, for the clones that still have it.
    pub fn absorb(&self, former: &Self) -> Result<()> {
        self.absorb_plans(former)?;
        match former.dir.as_ref().filter(|_| former.dir != self.dir) {
            Some(dir) => self.absorb_file(&dir.join(DATABASE), "mode=ro"),
            None => Ok(()),
        }
    }

    /// Copies in what a store in memory has gathered while this one could not be opened.
    pub fn absorb_memory(&self, memory: &Self) -> Result<()> {
        let Some(dir) = &self.dir else { return Ok(()) };
        // A connection can attach only a file.
        let file = tempfile::NamedTempFile::new_in(dir).map_err(unwritable(dir))?;
        let name = file.path().as_os_str().as_encoded_bytes();
        memory.db().execute("VACUUM INTO CAST(?1 AS TEXT)", [name])?;
        self.absorb_file(file.path(), "mode=ro")
    }

    fn absorb_file(&self, file: &Path, options: &str) -> Result<()> {
        let bytes = file.as_os_str().as_encoded_bytes().iter();
        let path: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
        self.db().execute("ATTACH ?1 AS former", [format!("file:{path}?{options}")])?;
        let copied = self.write(|tx| {
            let version: i64 = tx.query_row("PRAGMA former.user_version", [], |row| row.get(0))?;
            if version > SCHEMAS.len() as i64 {
                return Err(StoreError::Database("they are from a newer release".to_owned()));
            }
            Ok(ABSORB.iter().take(version as usize).try_for_each(|copy| tx.execute_batch(copy))?)
        });
        self.db().execute_batch("DETACH former")?;
        copied
    }

    pub(super) fn open_dir(dir: &Path) -> Result<Self> {
        let db = open_database(dir, DATABASE, SCHEMAS)?;
        Ok(Self { db: Arc::new(Mutex::new(db)), dir: Some(dir.to_owned()), copied_from: None })
    }
}

/// Creates or upgrades the database called `name`.
pub(super) fn open_database(dir: &Path, name: &str, schemas: &[M]) -> Result<Connection> {
    let file = dir.join(name);
    create_private_dir(dir).map_err(unwritable(dir))?;
    // SQLite does not wait its turn to switch to WAL, and two processes must not both migrate.
    let _opening = files::lock(&dir.join("opening.lock"), File::lock)?;
    // Closing a file drops every lock that this process has on it, so one that SQLite may
    // have open is left alone. SQLite gives its other files this one's mode.
    if !file.exists() {
        open_private(&file).map_err(unwritable(&file))?;
    }
    let mut db = connect(&file).map_err(|error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            StoreError::Damaged(file.clone())
        }
        _ if error.sqlite_error().is_some_and(|it| it.extended_code == SQLITE_IOERR_SHMSIZE) => {
            StoreError::Full
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::SystemIoFailure) => {
            unwritable(&file)(std::io::Error::other(error))
        }
        _ => error.into(),
    })?;
    migrate(&mut db, &file, schemas)?;
    Ok(db)
}

impl ProjectKey {
    fn dir(&self, data_dir: &Path) -> PathBuf {
        data_dir.join(PROJECTS).join(self.name())
    }

    /// The folder's name. Users have these on disk, so the recipe must not change.
    fn name(&self) -> String {
        match self {
            Self::Repository { remote: Some(remote), .. } => {
                let name = remote.rsplit('/').next().unwrap_or_default();
                let plain = name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c));
                format!("{}-{}", plain.take(40).collect::<String>(), digest(remote.as_bytes()))
            }
            Self::Repository { common_dir, remote: None } => {
                format!("local-{}", digest(common_dir.as_os_str().as_encoded_bytes()))
            }
            Self::Patches => "patches".to_owned(),
        }
    }
}

impl Trail {
    fn of(data_dir: &Path, project: &ProjectKey) -> Option<Self> {
        let ProjectKey::Repository { common_dir, .. } = project else { return None };
        let born = || common_dir.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok();
        Some(Self {
            file: data_dir.join("clones").join(digest(common_dir.as_os_str().as_encoded_bytes())),
            born: born().unwrap_or_default().as_nanos().to_string(),
        })
    }

    fn read(&self) -> Option<String> {
        let text = fs::read_to_string(&self.file).ok()?;
        let (born, project) = text.trim().split_once(' ')?;
        (born == self.born).then(|| project.to_owned())
    }

    fn write(&self, project: &str) -> std::io::Result<()> {
        let dir = self.file.parent().unwrap_or(&self.file);
        create_private_dir(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        writeln!(file, "{} {project}", self.born)?;
        file.persist(&self.file)?;
        Ok(())
    }
}

fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let mut db = Connection::open(file)?;
    db.busy_timeout(PATIENCE)?;
    // Else SQLite plans many statements again for each new value, at more cost than running them.
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.set_transaction_behavior(TransactionBehavior::Immediate);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON",
    )?;
    // Else each statement of a large write copies its pages to a temporary file.
    db.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(db)
}

fn migrate(db: &mut Connection, file: &Path, schemas: &[M]) -> Result<()> {
    use rusqlite_migration::{Error, MigrationDefinitionError::DatabaseTooFarAhead};
    Migrations::from_slice(schemas).to_latest(db).map_err(|error| match error {
        Error::MigrationDefinition(DatabaseTooFarAhead) => StoreError::Newer(file.to_owned()),
        Error::RusqliteError { err, .. } => err.into(),
        _ => StoreError::Damaged(file.to_owned()),
    })
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}
