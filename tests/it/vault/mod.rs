//! The store under kills, damage and a full disk, and its keys and backups.

mod backup;
mod commands;
mod damage;
mod full_disk;
mod keys;
mod kills;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use depthgate::store::{Backup, Change, Person, SampleInfo, Store, StoreError};
use tempfile::TempDir;

/// Who is enrolled, and whether each is suspended.
type Roll = BTreeMap<String, bool>;

fn roll(store: &Store) -> Result<Roll, StoreError> {
    let line = |person: Person| (person.alias.as_str().to_owned(), person.suspended);
    Ok(store.people()?.into_iter().map(line).collect())
}

/// Stands in for a crop: about 6 KB, so more than one chunk, that say whose they are.
fn crop_of(alias: &str) -> Vec<u8> {
    format!("crop of {alias};").repeat(450).into_bytes()
}

fn enrol(store: &mut Store, alias: &str) -> Result<Person, StoreError> {
    let mut person = Person::new(alias.parse().unwrap(), jiff::Timestamp::now());
    let crop = crop_of(alias);
    person.samples.push(SampleInfo::new(&crop));
    let mut change = Change::default();
    change.put_person(&person);
    change.put_templates(person.id, person.samples[0].id, "f", alias.into());
    change.put_crop(person.id, person.samples[0].id, crop);
    store.commit(change).map(|()| person)
}

fn suspend(store: &mut Store, person: &mut Person, suspended: bool) -> Result<(), StoreError> {
    person.suspended = suspended;
    commit(store, |change| change.put_person(person))
}

fn commit(store: &mut Store, edit: impl FnOnce(&mut Change)) -> Result<(), StoreError> {
    let mut change = Change::default();
    edit(&mut change);
    store.commit(change)
}

/// Reads everyone's crop and templates, which may fail but must not be wrong.
fn read_samples(store: &Store) -> Result<(), StoreError> {
    for person in store.people()? {
        let (alias, sample) = (person.alias.as_str(), person.samples[0].id);
        assert!(store.crop(person.id, sample)? == crop_of(alias));
        assert_eq!(store.templates(person.id, sample, "f")?, Some(alias.into()));
    }
    Ok(())
}

fn back_up(store: &mut Store) -> Vec<u8> {
    let mut backup = Backup::begin(store).unwrap();
    let pieces = std::iter::from_fn(|| backup.piece(store).unwrap());
    pieces.flatten().collect()
}

/// Every regular file under a folder, in order.
fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else if path.is_file() {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn copy_into(from: &Path, to: &Path) {
    for file in files(from) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file, target).unwrap();
    }
}

fn copy(folder: &Path) -> TempDir {
    let copy = TempDir::new().unwrap();
    copy_into(folder, copy.path());
    copy
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

fn anywhere(folder: &Path, part: &[u8]) -> bool {
    (files(folder).iter()).any(|file| holds(&fs::read(file).unwrap(), part))
}

#[track_caller]
fn refusal(data_dir: &Path) -> String {
    Store::open(data_dir).err().expect("it opened").to_string()
}

const CHILD_DIR: &str = "DEPTHGATE_TEST_CHILD_DIR";

/// Makes `command` run the calling test again, in which [`child_dir`] then gives `dir`.
fn as_child<'a>(command: &'a mut Command, dir: &Path) -> &'a mut Command {
    let test = std::thread::current().name().unwrap().to_owned();
    let args = ["--exact", &test, "--nocapture"];
    command.args(args).env(CHILD_DIR, dir)
}

fn child_dir() -> Option<PathBuf> {
    std::env::var_os(CHILD_DIR).map(PathBuf::from)
}
