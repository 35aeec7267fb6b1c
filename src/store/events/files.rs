//! The trail's folder: appending to it, keeping it within its size, and checking it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::format::{Chain, Flaw, Head, MAX_FRAME, Segment, Tag};
use super::queue::Entry;
use super::{Record, TrailError};
use crate::store::Secret;
use crate::store::files::sync;

const HEAD: &str = "head";
const LANES: [&str; 2] = ["acts", "traffic"];

/// A lane is dropped in pieces of this fraction of its size.
const SEGMENTS_A_LANE: u64 = 16;

/// How much of a segment is read at a time.
const CHUNK: u64 = 2 * MAX_FRAME as u64;

/// What a check of the whole trail found, when it found no flaw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verified {
    /// How many events are retained.
    pub events: u64,
    /// The newest one's number.
    pub newest: u64,
}

/// A place between two records of a segment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub segment: u64,
    offset: u64,
    tip: Tag,
}

impl Place {
    pub(super) fn start(segment: &Segment) -> Self {
        Self {
            segment: segment.first,
            offset: 0,
            tip: segment.before,
        }
    }
}

pub(super) struct Files {
    folder: PathBuf,
    chain: Chain,
    /// The most bytes in each lane.
    budgets: [u64; 2],
}

impl Files {
    pub(super) fn new(folder: PathBuf, key: Secret, max_bytes: u64) -> Self {
        let acts = max_bytes / 4;
        Self {
            folder,
            chain: Chain(key),
            budgets: [acts, max_bytes - acts],
        }
    }

    fn path(&self, lane: usize, first: u64) -> PathBuf {
        self.folder.join(format!("{}-{first:020}.log", LANES[lane]))
    }

    fn segment_files(&self) -> Result<Vec<PathBuf>, TrailError> {
        let list = || {
            fs::read_dir(&self.folder)?
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<Vec<_>>>()
        };
        let mut paths = list().map_err(TrailError::io(&self.folder))?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".log") && LANES.iter().any(|lane| name.starts_with(lane))
        });
        Ok(paths)
    }

    /// Makes the folder if it is missing, and checks all that is in it. `None` if that is nothing.
    pub(super) fn recover(&self) -> Result<Option<Head>, TrailError> {
        let make = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&self.folder)?;
            sync(&self.folder.join(".."))
        };
        make().map_err(TrailError::io(&self.folder))?;
        if !self.folder.join(HEAD).exists() && self.segment_files()?.is_empty() {
            return Ok(None);
        }
        let head = self.read_head()?;
        self.verify(&head)?;
        // No head ever covered these bytes, so nobody has seen them or their numbers.
        for (lane, extent) in head.lanes.iter().enumerate() {
            let Some(segment) = extent.segments.last() else {
                continue;
            };
            let path = self.path(lane, segment.first);
            let extra = fs::metadata(&path).map_err(TrailError::io(&path))?.len() - segment.bytes;
            if extra > 0 {
                tracing::warn!(bytes = extra, "cut an unfinished write off the audit trail");
                write(&path, segment.bytes, &[])?;
            }
        }
        self.sweep(&head)?;
        Ok(Some(head))
    }

    pub(super) fn read_head(&self) -> Result<Head, TrailError> {
        let (path, mut bytes) = (self.folder.join(HEAD), Vec::new());
        open(&path)?
            .take(MAX_FRAME as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(TrailError::io(&path))?;
        self.chain
            .open_head(&bytes)
            .map_err(|flaw| TrailError::damaged(&path, 0, flaw))
    }

    /// Checks that the head on the disk is not older than `head`. It may be newer, as the writer
    /// stores a head before it publishes it.
    pub(super) fn verify_head(&self, head: &Head) -> Result<(), TrailError> {
        if self.read_head()?.newest < head.newest {
            return Err(TrailError::damaged(
                &self.folder.join(HEAD),
                0,
                Flaw::Altered,
            ));
        }
        Ok(())
    }

    pub(super) fn write_head(&self, head: &Head) -> Result<(), TrailError> {
        let (draft, path) = (self.folder.join("head.new"), self.folder.join(HEAD));
        write(&draft, 0, &self.chain.seal_head(head)?)?;
        fs::rename(&draft, &path).map_err(TrailError::io(&path))?;
        self.sync_folder()
    }

    fn sync_folder(&self) -> Result<(), TrailError> {
        sync(&self.folder).map_err(TrailError::io(&self.folder))
    }

    /// Stores entries after `head`, and returns the head that covers them. After a failure it may
    /// be called again with the same: it rewrites every byte, as a failed sync can drop them.
    pub(super) fn append(&self, head: &Head, entries: &[Entry]) -> Result<Head, TrailError> {
        let mut head = head.clone();
        let mut writes = BTreeMap::new();
        for entry in entries {
            let lane = &mut head.lanes[entry.lane];
            let full = self.budgets[entry.lane] / SEGMENTS_A_LANE;
            let mut segment = lane
                .segments
                .pop_if(|last| last.bytes < full)
                .unwrap_or(Segment {
                    first: entry.seq,
                    last: entry.seq,
                    bytes: 0,
                    before: lane.tip,
                });
            let (offset, bytes) = writes
                .entry((entry.lane, segment.first))
                .or_insert((segment.bytes, Vec::new()));
            self.chain.seal(&mut lane.tip, &entry.body, bytes);
            (segment.last, segment.bytes) = (entry.seq, *offset + bytes.len() as u64);
            lane.segments.push(segment);
            (head.newest, head.stopped) = (entry.seq, entry.stops.unwrap_or(head.stopped));
        }
        for (lane, budget) in head.lanes.iter_mut().zip(self.budgets) {
            while lane.segments.len() > 1
                && lane.segments.iter().map(|s| s.bytes).sum::<u64>() > budget
            {
                lane.dropped = lane.segments.remove(0).last;
            }
        }
        for ((lane, first), (offset, bytes)) in &writes {
            write(&self.path(*lane, *first), *offset, bytes)?;
        }
        // A new file's name must be on the disk before a head that lists it.
        if writes.values().any(|(offset, _)| *offset == 0) {
            self.sync_folder()?;
        }
        self.write_head(&head)?;
        Ok(head)
    }

    /// Deletes the segments that `head` does not list.
    pub(super) fn sweep(&self, head: &Head) -> Result<(), TrailError> {
        let lanes = head.lanes.iter().enumerate();
        let listed: HashSet<_> = lanes
            .flat_map(|(lane, extent)| {
                extent
                    .segments
                    .iter()
                    .map(move |s| self.path(lane, s.first))
            })
            .collect();
        let mut unlisted = self.segment_files()?;
        unlisted.retain(|path| !listed.contains(path));
        (unlisted.iter()).try_for_each(|path| fs::remove_file(path).map_err(TrailError::io(path)))
    }

    /// Reads at least one record from `place`, which must be before the segment's end.
    pub(super) fn read(
        &self,
        lane: usize,
        segment: &Segment,
        place: &mut Place,
    ) -> Result<VecDeque<Record>, TrailError> {
        let path = self.path(lane, segment.first);
        let file = open(&path)?;
        let length = file.metadata().map_err(TrailError::io(&path))?.len();
        let left = length.min(segment.bytes).saturating_sub(place.offset);
        let mut chunk = vec![0; left.min(CHUNK) as usize];
        file.read_exact_at(&mut chunk, place.offset)
            .map_err(TrailError::io(&path))?;
        let (mut rest, mut records) = (&chunk[..], VecDeque::new());
        let flaw = loop {
            match self.chain.open(&mut place.tip, &mut rest) {
                Ok(record) => records.push_back(record),
                Err(flaw) => break flaw,
            }
        };
        // A chunk usually ends inside a frame. A real flaw is met again, first, by the next read.
        if records.is_empty() {
            return Err(TrailError::damaged(&path, place.offset, flaw));
        }
        place.offset += (chunk.len() - rest.len()) as u64;
        Ok(records)
    }

    /// Checks every record that `head` covers.
    pub(super) fn verify(&self, head: &Head) -> Result<Verified, TrailError> {
        let mut events = 0;
        for (lane, extent) in head.lanes.iter().enumerate() {
            let tips = extent
                .segments
                .iter()
                .skip(1)
                .map(|next| next.before)
                .chain([extent.tip]);
            for (segment, tip) in extent.segments.iter().zip(tips) {
                let mut place = Place::start(segment);
                while place.offset < segment.bytes {
                    events += self.read(lane, segment, &mut place)?.len() as u64;
                }
                let path = self.path(lane, segment.first);
                // Only the newest segment can have a write under way.
                let grown = tip != extent.tip
                    && fs::metadata(&path).map_err(TrailError::io(&path))?.len() > segment.bytes;
                if place.tip != tip || grown {
                    return Err(TrailError::damaged(&path, place.offset, Flaw::Altered));
                }
            }
        }
        Ok(Verified {
            events,
            newest: head.newest,
        })
    }
}

fn open(path: &Path) -> Result<File, TrailError> {
    File::open(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => TrailError::damaged(path, 0, Flaw::Missing),
        _ => TrailError::io(path)(cause),
    })
}

/// Makes a file end with `bytes` at `offset`, and syncs it.
fn write(path: &Path, offset: u64, bytes: &[u8]) -> Result<(), TrailError> {
    let act = || {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)?;
        file.write_all_at(bytes, offset)?;
        file.set_len(offset + bytes.len() as u64)?;
        file.sync_data()
    };
    act().map_err(TrailError::io(path))
}
