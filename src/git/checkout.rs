//! Reads files of the working tree as git would store them: after filters and line-end conversion.

use std::{fs, io::Read, sync::atomic::AtomicBool};

use bstr::{BString, ByteVec};
use gix::{
    ObjectId,
    filter::plumbing::{Pipeline, pipeline::CrlfRoundTripCheck},
    index::State,
    objs::Kind,
    worktree::{Stack, stack::state::attributes::Source},
};

use super::{
    Repo,
    attributes::{Attributes, Conversion, Traits},
    error::{Context, GitError, Result},
    parallel::Pool,
};
use crate::{
    config::is_secret_variable,
    model::{MAX_TEXT_BYTES, Mode, RepoPath},
    worktree,
};

pub struct Checkout {
    pub repo: Repo,
    pub index: State,
    /// Copied for each thread.
    stack: Stack,
    attributes: Pool<Attributes>,
    pipelines: Pool<Pipeline>,
    /// What `core.autocrlf` may do to any file.
    everywhere: Conversion,
}

impl Checkout {
    /// Without `attributes_on_disk`, no folder is searched for a `.gitattributes`.
    pub fn new(repo: &Repo, index: State, attributes_on_disk: bool) -> Result<Self> {
        let local = repo.gix();
        let source =
            if attributes_on_disk { Source::WorktreeThenIdMapping } else { Source::IdMapping };
        let stack = local.attributes_only(&index, source).doing("read the attributes")?.detach();
        let config = local.config_snapshot();
        let autocrlf = config.string("core.autocrlf").is_some()
            && config.boolean("core.autocrlf") != Some(false);
        Ok(Self {
            repo: repo.clone(),
            index,
            stack,
            attributes: Pool::default(),
            pipelines: Pool::default(),
            everywhere: if autocrlf { Conversion::LineEnds } else { Conversion::None },
        })
    }

    pub fn with_attributes<T>(&self, job: impl FnOnce(&mut Attributes) -> T) -> T {
        let make = || Ok::<_, std::convert::Infallible>(Attributes::new(self.stack.clone()));
        let Ok(result) = self.attributes.with(make, |attributes| Ok(job(attributes)));
        result
    }

    pub fn traits(&self, path: &RepoPath) -> Traits {
        let traits = self.with_attributes(|attributes| attributes.of(&self.repo, path));
        Traits { conversion: traits.conversion.max(self.everywhere), ..traits }
    }

    /// The blob that adding `path` would make, or the size of a file that is too large for that.
    pub fn read(
        &self,
        path: &RepoPath,
        mode: Mode,
        conversion: Conversion,
    ) -> Result<Result<Vec<u8>, u64>> {
        let action = format_args!("read {path}");
        if mode == Mode::Symlink
            && let Ok(target) = fs::read_link(self.repo.root().join(path.to_path()))
        {
            return Ok(Ok(Vec::from_path_lossy(&target).into_owned()));
        }
        let (file, size) = self.open(path)?;
        if size > MAX_TEXT_BYTES {
            return Ok(Err(size));
        }
        let bytes = worktree::read_all(file, size).doing(action)?;
        match conversion {
            Conversion::None => Ok(Ok(bytes)),
            Conversion::LineEnds if memchr::memchr(b'\r', &bytes).is_none() => Ok(Ok(bytes)),
            _ => self.convert(path, &bytes[..]).map(Ok),
        }
    }

    /// The id of a file too large to [`Self::read`].
    pub fn hash_large(&self, path: &RepoPath, conversion: Conversion) -> Result<ObjectId> {
        let (mut file, size) = self.open(path)?;
        if conversion != Conversion::None {
            return self.hash(&self.convert(path, file)?);
        }
        let (mut progress, stop) = (gix::progress::Discard, AtomicBool::new(false));
        let hash = self.index.object_hash();
        gix::objs::compute_stream_hash(hash, Kind::Blob, &mut file, size, &mut progress, &stop)
            .doing(format_args!("read {path}"))
    }

    pub fn hash(&self, blob: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.index.object_hash(), Kind::Blob, blob).doing("hash a file")
    }

    fn open(&self, path: &RepoPath) -> Result<(fs::File, u64)> {
        let opened = worktree::open(self.repo.root(), path);
        let opened = opened.map_err(|refusal| GitError::Refused(refusal.to_string()))?;
        opened.ok_or_else(|| GitError::Stale(path.clone()))
    }

    fn convert(&self, path: &RepoPath, source: impl Read) -> Result<Vec<u8>> {
        let action = format_args!("convert {path} as its attributes ask");
        // Git leaves line ends alone when the version in the index has carriage returns.
        let mut indexed = |buffer: &mut Vec<u8>| {
            let entry = self.index.entry_by_path(path.as_bytes().into());
            Ok(entry.and_then(|entry| self.repo.object(entry.id).ok()).map(|blob| *buffer = blob))
        };
        let mut attributes = |_: &bstr::BStr, wanted: &mut _| {
            self.with_attributes(|attributes| attributes.fill(&self.repo, path, wanted));
        };
        self.pipelines.with(
            || self.pipeline(),
            |pipeline| {
                let mut blob = Vec::new();
                let converted =
                    pipeline.convert_to_git(source, &path.to_path(), &mut attributes, &mut indexed);
                converted.doing(action)?.read_to_end(&mut blob).doing(action)?;
                Ok(blob)
            },
        )
    }

    fn pipeline(&self) -> Result<Pipeline> {
        let (local, action) = (self.repo.gix(), "read git's filter settings");
        let mut options = gix::filter::Pipeline::options(&local).doing(action)?;
        // That check guards adding a file, and we only look.
        options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        for driver in &mut options.drivers {
            for command in [&mut driver.clean, &mut driver.process] {
                *command = command
                    .take()
                    .filter(|line| !line.is_empty())
                    .map(|line| self.without_secrets(&line));
            }
        }
        let mut context = local.command_context().doing(action)?;
        // A filter's chatter would land in the middle of the screen.
        context.stderr = Some(false);
        Ok(Pipeline::new(context, local.object_hash(), options))
    }

    /// gix starts filters with our whole environment, so their shell drops the credentials first.
    fn without_secrets(&self, command: &[u8]) -> BString {
        let names = self.repo.shared().env.vars().map(|(name, _)| name);
        let is_word = |name: &&str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        let secrets = names.filter(|name| is_secret_variable(name)).filter(is_word);
        let unset: String = secrets.map(|name| format!("unset {name}; ")).collect();
        [unset.as_bytes(), command].concat().into()
    }
}
