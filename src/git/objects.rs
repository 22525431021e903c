//! Reads blobs and trees, fetching those that a partial clone left behind.

use std::sync::atomic::Ordering::Relaxed;

use gix::{
    ObjectId,
    objs::{Exists, Find, FindHeader, Kind},
    odb::pack::cache::{DecodeEntry, lru::MemoryCappedHashmap},
};

use super::{
    Repo,
    error::{Context, GitError, Result},
    repo::run,
};

/// The delta bases that each thread keeps.
const CACHE_BYTES: usize = 1 << 20;

impl Repo {
    pub(super) fn object(&self, id: ObjectId) -> Result<Vec<u8>> {
        if id.is_empty_tree() || id.is_empty_blob() {
            return Ok(Vec::new());
        }
        self.find(id, |database| {
            let mut buffer = Vec::new();
            let Some(found) = database.try_find(&id, &mut buffer)? else { return Ok(None) };
            let (start, length) = (found.data.as_ptr().addr(), found.data.len());
            // The object is somewhere in the buffer, which also held its delta base.
            buffer.drain(..start.saturating_sub(buffer.as_ptr().addr()).min(buffer.len()));
            buffer.truncate(length);
            buffer.shrink_to_fit();
            Ok(Some(buffer))
        })
    }

    pub(super) fn object_size(&self, id: ObjectId) -> Result<u64> {
        if id.is_empty_blob() {
            return Ok(0);
        }
        self.find(id, |database| Ok(database.try_header(&id)?.map(|header| header.size)))
    }

    /// The size of an object, if it is here without fetching.
    pub(super) fn local_size(&self, id: ObjectId) -> Result<Option<u64>> {
        let header = self.with_database(|database| {
            database.try_header(&id).doing(format_args!("read object {id}"))
        })?;
        Ok(header.map(|header| header.size))
    }

    /// In a partial clone, fetches those of `ids` that are missing with one request.
    pub(super) fn prefetch(&self, ids: impl Iterator<Item = ObjectId>) -> Result<()> {
        let mut repo = self.gix();
        let Some(remote) = promisor(&repo) else { return Ok(()) };
        repo.objects.refresh_never();
        let missing = ids.filter(|id| !repo.objects.exists(id));
        let wanted: String = missing.map(|id| format!("{id}\n")).collect();
        let action = "fetch what this partial clone lacks";
        let shared = self.shared();
        if wanted.is_empty() {
            return Ok(());
        } else if shared.offline.load(Relaxed) || shared.env.var("GIT_NO_LAZY_FETCH").is_some() {
            return Err(GitError::failed(action, format_args!("{remote} is out of reach")));
        }
        let mut fetch = self.git(&["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet"]);
        fetch.args([
            "--no-tags",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--no-auto-gc",
        ]);
        fetch.args(["--filter=blob:none", "--stdin", "--", &remote]);
        let fetched = run(&mut fetch, wanted.as_bytes(), action);
        shared.offline.store(fetched.is_err(), Relaxed);
        fetched.map(drop)
    }

    pub(super) fn with_database<T>(
        &self,
        job: impl FnOnce(&gix::OdbHandle) -> Result<T>,
    ) -> Result<T> {
        let make = || {
            let mut database = self.gix().objects.clone();
            database.set_pack_cache(|| Box::new(SmallBases(MemoryCappedHashmap::new(CACHE_BYTES))));
            Ok(database)
        };
        self.shared().databases.with(make, |database| job(database))
    }

    fn find<T>(
        &self,
        id: ObjectId,
        look: impl Fn(&gix::OdbHandle) -> gix::Result<Option<T>>,
    ) -> Result<T> {
        let action = format_args!("read object {id}");
        let look = || self.with_database(|database| look(database).doing(action));
        if let Some(found) = look()? {
            return Ok(found);
        }
        self.prefetch([id].into_iter())?;
        look()?.ok_or_else(|| GitError::failed(action, "it is missing; run `git fsck`"))
    }
}

/// gix's cache copies an object before it finds it too large, and then keeps the copy.
struct SmallBases(MemoryCappedHashmap);

impl DecodeEntry for SmallBases {
    fn put(&mut self, pack: u32, offset: u64, data: &[u8], kind: Kind, compressed_size: usize) {
        if data.len() < CACHE_BYTES / 2 {
            self.0.put(pack, offset, data, kind, compressed_size);
        }
    }

    fn get(&mut self, pack: u32, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        self.0.get(pack, offset, out)
    }
}

/// The remote that has promised the objects which this clone does not hold.
fn promisor(repo: &gix::Repository) -> Option<String> {
    let config = repo.config_snapshot();
    let promises =
        |name: &String| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true);
    let named = config.string("extensions.partialClone").map(|name| name.to_string());
    named.or_else(|| repo.remote_names().iter().map(ToString::to_string).find(promises))
}
