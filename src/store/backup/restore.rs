//! Making a stopped data directory's store that of a backup, less whoever has been barred since.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::RestoreError;
use super::format::{Header, Item, Reader, Row};
use super::merge::{self, Merged};
use crate::store::disk::Disk;
use crate::store::events::{Event, OfflineTrail};
use crate::store::files::{self, KEYS, LEDGER};
use crate::store::ledger::{self, Barred, Entry};
use crate::store::site::mark_unsent;
use crate::store::tree::Batch;
use crate::store::{
    Alias, KeyId, PersonId, Secret, TokenId, keyring, master, migrations, records, staging,
};

/// Rows are committed this many at a time, which is at most 16 MiB.
const BATCH_ROWS: usize = 4096;

/// Where a restore finds things, and what it may give up.
#[derive(Debug, Default)]
pub struct RestoreOptions {
    /// The restored store's master key, if not in the data directory. A missing file is made, as a
    /// copy of the backup's key.
    pub master_key: Option<PathBuf>,
    /// The master key that the backup was made under, if that is another.
    pub backup_key: Option<PathBuf>,
    /// A ledger to apply, besides the data directory's.
    pub ledger: Option<PathBuf>,
    /// Go ahead even if neither ledger is whole and current.
    pub without_ledger: bool,
    /// Go ahead even if the present store has people that the backup lacks.
    pub discard_newer: bool,
}

/// What a restore did.
#[derive(Debug)]
pub struct Restored {
    /// The moment whose state the backup held.
    pub taken: Timestamp,
    /// How many people the store now has.
    pub people: usize,
    /// How many of the backup's people were left out, having been erased since.
    pub erased: usize,
    /// How many of the store's people are suspended.
    pub suspended: usize,
    /// How many people of the replaced store are gone.
    pub discarded: usize,
    /// When the last entry that was applied was made.
    pub ledger_until: Option<Timestamp>,
    /// With no current ledger, everyone who is let in again and every token that works again.
    pub may_be_back: Option<(Vec<Alias>, Vec<TokenId>)>,
    /// The master key that the store is now under, and its file.
    pub key: (KeyId, PathBuf),
}

/// A backup that has been read to its end, with its rows in a new sled.
struct Unpacked {
    disk: Disk,
    keys: HashMap<PersonId, Secret>,
    ledger: Vec<Entry>,
    taken: Timestamp,
}

/// Replaces the store in `data_dir`, if there is one, with the backup's. The present store is not
/// touched until the whole backup has been verified and its replacement is complete on the disk.
pub fn restore(
    mut backup: impl Read,
    data_dir: &Path,
    options: &RestoreOptions,
) -> Result<Restored, RestoreError> {
    let header = Header::read(&mut backup)?;
    let _lock = files::lock(data_dir)?;
    staging::settle(data_dir)?;
    let master_path = master::path(data_dir, options.master_key.as_deref());
    let key = backup_key(header.key_id(), &master_path, options)?;
    let reader = Reader::new(backup, &header, &key);
    match build(reader, data_dir, (key, master_path), options) {
        Ok(restored) => Ok(staging::install(data_dir).map(|()| restored)?),
        Err(error) => staging::settle(data_dir).map_or_else(|e| Err(e.into()), |()| Err(error)),
    }
}

fn backup_key(
    wanted: KeyId,
    master_path: &Path,
    options: &RestoreOptions,
) -> Result<Secret, RestoreError> {
    let tried = options.backup_key.as_deref().unwrap_or(master_path);
    for path in [tried, &master::retired(master_path, wanted)] {
        if let Some(key) = master::read(path)?.filter(|key| KeyId::of(key) == wanted) {
            return Ok(key);
        }
    }
    let tried = tried.to_owned();
    Err(RestoreError::NeedsKey { wanted, tried })
}

fn build(
    mut reader: Reader<impl Read>,
    data_dir: &Path,
    (backup_key, master_path): (Secret, PathBuf),
    options: &RestoreOptions,
) -> Result<Restored, RestoreError> {
    let Item::Begin(root) = reader.item()? else {
        return Err(RestoreError::Altered);
    };
    let folder = staging::begin(data_dir, &root)?;
    let mut new = unpack(reader, Disk::open(&folder, &root)?)?;
    migrations::run(&mut new.disk, migrations::STEPS)?;

    let given = options.ledger.as_deref();
    let Merged { entries, doubt } = merge::merge(&new.ledger, data_dir, given, &root)?;
    let in_doubt = doubt.is_some();
    if let Some(doubt) = doubt.filter(|_| !options.without_ledger) {
        return Err(doubt);
    }
    let barred = Barred::by(&entries);
    let backed_up = new.keys.len();
    // Their rows cannot be read without it, and go when the store is next opened.
    new.keys.retain(|id, _| !barred.erased.contains(id));
    let present = merge::read(&data_dir.join(KEYS))?.unwrap_or_default();
    let lacking = |id: &PersonId| !new.keys.contains_key(id) && !barred.erased.contains(id);
    let discarded = keyring::owners(&present).filter(lacking).count();
    if discarded > 0 && !options.discard_newer {
        return Err(RestoreError::WouldDiscard(discarded));
    }

    let (tree, mut admitted) = (new.disk.tree()?, Vec::new());
    for (id, key) in &new.keys {
        let alias = records::person(tree, key, *id)?.alias;
        admitted.extend((!barred.suspended.contains(id)).then_some(alias));
    }
    admitted.sort();
    let mut tokens = records::tokens(tree)?;
    tokens.retain(|id| !barred.revoked.contains(id));
    // One that was made in an outage may never have reached the site, whose record would lift it.
    let suspended_since = Barred::by(&entries[new.ledger.len()..]).suspended;
    let unsent = mark_unsent(tree, &root, suspended_since)?;

    let master = match master::read(&master_path)? {
        Some(key) => key,
        None => master::write(&master_path, &backup_key).map(|()| backup_key)?,
    };
    let keys = keyring::encode(&master, &root, &new.keys);
    files::create(&folder.join(KEYS), &keys)?;
    files::create(&folder.join(LEDGER), &ledger::encode(&root, &entries))?;
    new.disk.commit(unsent, entries.len() as u64)?;
    set_aside_strange_ledger(data_dir, &root)?;
    // Before the store is put in place, so that no kill leaves a restore without its event.
    OfflineTrail::open_or_set_aside(data_dir, &root)
        .and_then(|trail| {
            trail.record(Event::Restored {
                without_ledger: in_doubt,
            })
        })
        .map_err(crate::store::StoreError::from)?;
    Ok(Restored {
        taken: new.taken,
        people: new.keys.len(),
        erased: backed_up - new.keys.len(),
        suspended: new.keys.len() - admitted.len(),
        discarded,
        ledger_until: entries.last().map(|entry| entry.time()),
        may_be_back: in_doubt.then_some((admitted, tokens)),
        key: (KeyId::of(&master), master_path),
    })
}

fn unpack(mut reader: Reader<impl Read>, mut disk: Disk) -> Result<Unpacked, RestoreError> {
    let (mut keys, mut ledger, mut batch) = (HashMap::new(), Vec::new(), Batch::new());
    let commit = |batch: Batch, disk: &mut Disk| {
        disk.check_room(&batch)?;
        disk.commit(batch, 0)
    };
    loop {
        match reader.item()? {
            Item::Begin(_) => return Err(RestoreError::Altered),
            Item::Person(person, key) => {
                if keys.insert(person, key).is_some() {
                    for prefix in records::prefixes(person) {
                        records::remove(disk.tree()?, &mut batch, &prefix)?;
                    }
                }
            }
            Item::Rows(rows) => {
                batch.extend(rows.into_iter().map(|Row(key, row)| (key, Some(row))))
            }
            Item::Ledger(entries) => ledger.extend(entries),
            Item::End(taken) => {
                commit(batch, &mut disk)?;
                return Ok(Unpacked {
                    disk,
                    keys,
                    ledger,
                    taken,
                });
            }
        }
        if batch.len() >= BATCH_ROWS {
            commit(std::mem::take(&mut batch), &mut disk)?;
        }
    }
}

/// A ledger that could not be read here may be another store's only one. It holds only random ids.
fn set_aside_strange_ledger(data_dir: &Path, root: &Secret) -> Result<(), RestoreError> {
    let path = data_dir.join(LEDGER);
    if let Some(bytes) = merge::read(&path)?.filter(|bytes| !ledger::parse(bytes, root).whole) {
        let suffix = format!("replaced-{}", Timestamp::now().as_millisecond());
        files::create(&path.with_added_extension(suffix), &bytes)?;
    }
    Ok(())
}
