//! sled and its anchor: commits that cannot be undone without it showing.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::anchor::{self, Anchor};
use super::files::{self, ANCHOR, SLED, at};
use super::records::SIGNED_KINDS;
use super::tree::{Batch, Tree};
use super::{Secret, StoreError, migrations};

/// Sorts before every other key, and is of no kind that the digest covers.
const ANCHOR_KEY: &[u8] = b"!anchor";

/// Left free by all changes but those that bar someone, so that these still work on a full disk.
const RESERVE_BYTES: u64 = 4 << 20;

/// sled writes a snapshot only as it opens, and then reads all that was logged since the last one.
/// Opening it again after this many bytes of rows bounds what a start-up has to read.
const CHECKPOINT_BYTES: u64 = 64 << 20;

enum Health {
    Sound,
    /// A commit found the disk full. It may have reached sled, and these rows take it back.
    Full(Batch),
    /// After a failed sync the kernel may drop the pages and report the next sync as a success.
    Failed,
}

pub(super) struct Disk {
    /// None only from when sled is closed, for a checkpoint or a full disk, until it opens again.
    tree: Option<Tree>,
    folder: PathBuf,
    anchor_file: File,
    anchor: Anchor,
    root: Secret,
    signer: Secret,
    health: Health,
    /// Bytes of rows written since sled was opened.
    logged: u64,
}

impl Disk {
    /// Opens the sled and anchor in `folder`, and checks that they agree.
    pub(super) fn open(folder: &Path, root: &Secret) -> Result<Self, StoreError> {
        let (anchor_file, bytes) = files::open(&folder.join(ANCHOR))?;
        migrations::check_file("anchor", b"DGANCH", &bytes)?;
        let anchor = anchor::parse(&bytes, root).ok_or_else(|| damaged("the anchor is unreadable"));
        let mut disk = Self {
            tree: None,
            folder: folder.to_owned(),
            anchor_file,
            anchor: anchor?,
            root: root.clone(),
            signer: root.derive("rows"),
            health: Health::Sound,
            logged: 0,
        };
        disk.open_tree()?;
        Ok(disk)
    }

    fn open_tree(&mut self) -> Result<(), StoreError> {
        let tree = Tree::open(&self.folder.join(SLED))?;
        at(&self.folder, files::sync)?;
        let inner = match tree.get(ANCHOR_KEY)? {
            Some(bytes) => anchor::parse(&bytes, &self.root)
                .ok_or_else(|| damaged("the database belongs to another key file"))?,
            None => Anchor::default(),
        };
        if inner.commits < self.anchor.commits {
            return Err(StoreError::RolledBack {
                found: inner.commits,
                expected: self.anchor.commits,
            });
        }
        let mut counted = Anchor::default();
        for kind in SIGNED_KINDS {
            tree.scan(&[kind], |key, row| counted.toggle(&self.signer, key, row))?;
        }
        let forked = inner.commits == self.anchor.commits && inner != self.anchor;
        if forked || counted.digest != inner.digest {
            return Err(damaged("its records are not those that were last written"));
        }
        // sled is ahead after a kill between the two writes of a commit.
        if inner != self.anchor {
            self.write_anchor(inner)?;
        }
        (self.tree, self.logged) = (Some(tree), 0);
        Ok(())
    }

    pub(super) fn tree(&self) -> Result<&Tree, StoreError> {
        (self.tree.as_ref()).ok_or_else(|| StoreError::Full(self.folder.clone()))
    }

    pub(super) fn anchor(&self) -> Anchor {
        self.anchor
    }

    /// Whether a change would be taken now.
    pub(super) fn check_writable(&self) -> Result<(), StoreError> {
        match self.health {
            Health::Failed => Err(StoreError::ReadOnly),
            Health::Sound | Health::Full(_) => self.check_free(0),
        }
    }

    /// Refuses a batch that would eat into the reserve. sled takes a failed write badly, so it is
    /// better not to start one.
    pub(super) fn check_room(&self, batch: &Batch) -> Result<(), StoreError> {
        // sled writes a row again whenever its page splits.
        self.check_free(4 * bytes_of(batch))
    }

    fn check_free(&self, bytes: u64) -> Result<(), StoreError> {
        let disk = at(&self.folder, |path| Ok(rustix::fs::statvfs(path)?))?;
        let needed = RESERVE_BYTES + bytes;
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < needed {
            return Err(StoreError::Full(self.folder.clone()));
        }
        Ok(())
    }

    /// After a full disk, opens sled afresh and takes back the commit that was reported as failed.
    pub(super) fn recover(&mut self) -> Result<(), StoreError> {
        if matches!(self.health, Health::Sound) && self.tree()?.met_full_disk() {
            self.health = Health::Full(Batch::new());
        }
        let undo = match &self.health {
            Health::Sound => return Ok(()),
            Health::Failed => return Err(StoreError::ReadOnly),
            Health::Full(undo) => undo.clone(),
        };
        self.check_room(&undo)?;
        self.tree = None;
        self.open_tree()?;
        self.write(undo, self.anchor.ledger)?;
        self.health = Health::Sound;
        tracing::info!("the disk has room again");
        Ok(())
    }

    /// Stores a batch, made when the ledger had `ledger` entries, and syncs it.
    pub(super) fn commit(&mut self, batch: Batch, ledger: u64) -> Result<(), StoreError> {
        match self.attempt(batch.clone(), ledger) {
            // sled keeps the error of a write in its background for the next caller, by when the
            // disk may have room again.
            Err(StoreError::Full(_)) => self.attempt(batch, ledger),
            result => result,
        }?;
        if self.logged >= CHECKPOINT_BYTES {
            self.checkpoint();
        }
        Ok(())
    }

    /// All is synced by now, so a failure loses nothing. The next change opens sled or says why not.
    pub(super) fn checkpoint(&mut self) {
        // The snapshot needs room, and an open sled is worth more on a disk that has little.
        if !matches!(self.health, Health::Sound) || self.check_free(CHECKPOINT_BYTES).is_err() {
            return;
        }
        self.tree = None;
        if let Err(error) = self.open_tree() {
            tracing::error!(%error, "the store did not open again after a checkpoint");
            self.health = Health::Full(Batch::new());
        }
    }

    fn attempt(&mut self, batch: Batch, ledger: u64) -> Result<(), StoreError> {
        self.recover()?;
        let tree = self.tree()?;
        let undo = batch.keys().map(|key| Ok((key.clone(), tree.get(key)?)));
        let undo = undo.collect::<Result<_, StoreError>>()?;
        self.write(batch, ledger).inspect_err(|error| {
            self.health = match error {
                StoreError::Full(_) => Health::Full(undo),
                _ => Health::Failed,
            }
        })
    }

    fn write(&mut self, mut batch: Batch, ledger: u64) -> Result<(), StoreError> {
        let tree = self.tree()?;
        let mut next = self.anchor;
        (next.commits, next.ledger) = (next.commits + 1, ledger);
        for (key, new) in &batch {
            if key.first().is_some_and(|kind| SIGNED_KINDS.contains(kind)) {
                for row in tree.get(key)?.iter().chain(new) {
                    next.toggle(&self.signer, key, row);
                }
            }
        }
        batch.insert(ANCHOR_KEY.to_vec(), Some(next.encode(&self.root)));
        let bytes = bytes_of(&batch);
        tree.write(batch)?;
        self.logged += bytes;
        self.write_anchor(next)
    }

    fn write_anchor(&mut self, anchor: Anchor) -> Result<(), StoreError> {
        at(&self.folder.join(ANCHOR), |_| {
            (self.anchor_file).write_all_at(&anchor.encode(&self.root), 0)?;
            self.anchor_file.sync_data()
        })?;
        self.anchor = anchor;
        Ok(())
    }
}

fn bytes_of(batch: &Batch) -> u64 {
    batch.values().flatten().map(|row| row.len() as u64).sum()
}

fn damaged(why: &str) -> StoreError {
    StoreError::Damaged(why.to_owned())
}
