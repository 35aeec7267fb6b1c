//! Brings the embedded store's format up to date. A store's format is the number of steps applied.
//!
//! To change the format, add a file here and list it last in [`STEPS`]. Never edit a released step,
//! and let a step spell out its own keys and types, since the rest of the code moves on.

mod v1_default_gallery;

use super::StoreError;
use super::disk::Disk;
use super::tree::{Batch, Tree};

const FORMAT_KEY: &[u8] = b"#format";

/// Reads a store of the format before its own, and adds its edits to the batch.
pub(super) type Step = fn(&Tree, &mut Batch) -> Result<(), StoreError>;

pub(super) const STEPS: &[Step] = &[v1_default_gallery::plan];

/// Applies the missing steps. Each is committed with its number, so a kill loses at most one whole.
pub(super) fn run(disk: &mut Disk, steps: &[Step]) -> Result<(), StoreError> {
    let (found, supported) = (format(disk.tree()?)?, steps.len() as u32);
    if found > supported {
        return Err(StoreError::NewerFormat {
            part: "store",
            found,
            supported,
        });
    }
    for (format, step) in (1u32..).zip(steps).skip(found as usize) {
        let mut batch = Batch::default();
        step(disk.tree()?, &mut batch)?;
        batch.insert(FORMAT_KEY.to_vec(), Some(format.to_be_bytes().to_vec()));
        disk.commit(batch, disk.anchor().ledger)?;
        tracing::debug!(format, "migrated the store");
    }
    Ok(())
}

/// Refuses a file beside sled whose format, in the two bytes after `name`, is later than the first.
pub(super) fn check_file(part: &'static str, name: &[u8], file: &[u8]) -> Result<(), StoreError> {
    let digits = file.strip_prefix(name).and_then(|rest| rest.get(..2));
    match digits.and_then(|digits| str::from_utf8(digits).ok()?.trim().parse().ok()) {
        Some(found @ 2..) => Err(StoreError::NewerFormat {
            part,
            found,
            supported: 1,
        }),
        _ => Ok(()),
    }
}

fn format(tree: &Tree) -> Result<u32, StoreError> {
    match tree.get(FORMAT_KEY)? {
        None if tree.is_empty()? => Some(0),
        None => None,
        Some(bytes) => bytes.try_into().ok().map(u32::from_be_bytes),
    }
    .ok_or_else(|| StoreError::Damaged("it has no format number".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Secret, staging};

    fn empty(dir: &tempfile::TempDir) -> Disk {
        let root = Secret::random();
        Disk::open(&staging::begin(dir.path(), &root).unwrap(), &root).unwrap()
    }

    fn count(tree: &Tree, batch: &mut Batch) -> Result<(), StoreError> {
        let runs = tree.get(b"runs")?.map_or(0, |runs| runs[0]);
        batch.insert("runs".into(), Some(vec![runs + 1]));
        Ok(())
    }

    fn fail(_: &Tree, batch: &mut Batch) -> Result<(), StoreError> {
        batch.insert("runs".into(), Some(vec![99]));
        Err(StoreError::ReadOnly)
    }

    fn state(disk: &Disk) -> (u32, u8) {
        let runs = disk.tree().unwrap().get(b"runs").unwrap().unwrap()[0];
        (format(disk.tree().unwrap()).unwrap(), runs)
    }

    #[test]
    fn each_step_runs_once_and_a_failed_one_leaves_no_trace() {
        let dir = tempfile::tempdir().unwrap();
        let mut disk = empty(&dir);
        assert!(run(&mut disk, &[count, fail]).is_err());
        assert_eq!(state(&disk), (1, 1));
        for _ in 0..2 {
            run(&mut disk, &[count, count, count]).unwrap();
            assert_eq!(state(&disk), (3, 3));
        }
    }

    #[test]
    fn a_newer_format_is_refused_untouched() {
        let dir = tempfile::tempdir().unwrap();
        let mut disk = empty(&dir);
        run(&mut disk, &[count, count]).unwrap();
        let message = run(&mut disk, &[count]).unwrap_err().to_string();
        assert!(message.contains("format 2") && message.contains("up to 1"));
        assert_eq!(state(&disk), (2, 2));
    }

    #[test]
    fn records_without_a_format_are_not_taken_for_a_new_store() {
        let dir = tempfile::tempdir().unwrap();
        let mut disk = empty(&dir);
        disk.commit([("p".into(), Some(vec![1]))].into(), 0)
            .unwrap();
        assert!(matches!(run(&mut disk, STEPS), Err(StoreError::Damaged(_))));
    }
}
