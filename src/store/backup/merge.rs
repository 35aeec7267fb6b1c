//! Adding to a backup's own ledger what has been written down since.

use std::fs;
use std::path::Path;

use super::RestoreError;
use crate::store::files::{self, ANCHOR, LEDGER, at};
use crate::store::ledger::{self, Act, Entry};
use crate::store::{Secret, StoreError, anchor};

/// The ledger for a restored store.
pub(super) struct Merged {
    pub(super) entries: Vec<Entry>,
    /// Why there may have been more, if so.
    pub(super) doubt: Option<RestoreError>,
}

/// Applies the data directory's ledger and the `given` one, each as far as it can be read. One of
/// them must be whole and go on from the backup's, or else there is doubt.
pub(super) fn merge(
    backed_up: &[Entry],
    data_dir: &Path,
    given: Option<&Path>,
    root: &Secret,
) -> Result<Merged, StoreError> {
    let anchor = read(&data_dir.join(ANCHOR))?.and_then(|bytes| anchor::parse(&bytes, root));
    let at_least = anchor.map_or(0, |anchor| anchor.ledger);
    let own = data_dir.join(LEDGER);
    let mut files = vec![(own.as_path(), read(&own)?)];
    if let Some(path) = given {
        files.push((path, Some(at(path, |path| fs::read(path))?)));
    }

    let (mut entries, mut doubt, mut sure) = (backed_up.to_vec(), None, false);
    for (path, bytes) in files {
        let found = ledger::parse(bytes.as_deref().unwrap_or_default(), root);
        extend(&mut entries, &found.list);
        let why = if bytes.is_none() {
            "is missing"
        } else if !found.whole {
            "is damaged, or is another store's or a newer depthgate's"
        } else if !found.list.starts_with(backed_up) {
            "does not go on from this backup"
        } else if (found.list.len() as u64) < at_least {
            "is not the newest"
        } else {
            sure = true;
            continue;
        };
        let path = path.to_owned();
        doubt = Some(RestoreError::NeedsLedger { path, why });
    }
    let doubt = doubt.filter(|_| !sure);
    Ok(Merged { entries, doubt })
}

/// Where two ledgers have parted, neither's order says anything of the other's: only bars cross.
fn extend(entries: &mut Vec<Entry>, other: &[Entry]) {
    let pairs = entries.iter().zip(other);
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let parted = shared < entries.len();
    let crosses = |entry: &&Entry| !(parted && matches!(entry.act, Act::Resumed(_)));
    entries.extend(other[shared..].iter().filter(crosses));
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    (files::exists(path)?.then(|| at(path, |path| fs::read(path)))).transpose()
}
