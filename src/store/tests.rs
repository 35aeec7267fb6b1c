use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use jiff::Timestamp;
use tempfile::{TempDir, tempdir};

use super::*;

fn enrol(store: &mut Store, alias: &str, crop: &[u8]) -> Person {
    let mut person = Person::new(alias.parse().unwrap(), Timestamp::now());
    person.galleries.insert("staff".parse().unwrap());
    person.samples.push(SampleInfo::new(crop));
    let mut change = Change::default();
    change.put_person(&person);
    change.put_crop(person.id, person.samples[0].id, crop.to_vec());
    change.put_templates(person.id, person.samples[0].id, "old", crop.to_vec());
    store.commit(change).unwrap();
    person
}

fn keys(store: &Store) -> Vec<Vec<u8>> {
    let (tree, mut keys) = (store.disk.tree().unwrap(), Vec::new());
    tree.scan(&[], |key, _| keys.push(key.to_vec())).unwrap();
    keys
}

/// The files of a store that is still open, as a kill would leave them.
fn copy(dir: &TempDir) -> TempDir {
    let copy = tempdir().unwrap();
    let mut cp = Command::new("cp");
    cp.arg("-r").arg(dir.path().join(".")).arg(copy.path());
    assert!(cp.status().unwrap().success());
    copy
}

#[test]
fn a_commit_is_in_the_files_before_the_store_closes() {
    let dir = tempdir().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    let crop: Vec<u8> = (0..3_000_000u32).map(|i| (i % 251) as u8).collect();
    let ada = enrol(&mut store, "ada", &crop);
    let blobs = fs::read_dir(dir.path().join("store/blobs")).unwrap();
    assert_eq!(blobs.count(), 0, "chunks keep every page in the main file");

    let copy = copy(&dir);
    let store = Store::open(copy.path()).unwrap();
    assert!(store.crop(ada.id, ada.samples[0].id).unwrap() == crop);
    assert_eq!(store.people().unwrap(), [ada]);
    let galleries = [GalleryName::default(), "staff".parse().unwrap()];
    assert_eq!(store.galleries().unwrap(), galleries);
}

#[test]
fn changes_on_both_sides_of_a_checkpoint_survive_a_kill() {
    let dir = tempdir().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    let ada = enrol(&mut store, "ada", &[1; 100_000]);
    store.disk.checkpoint();
    let bob = enrol(&mut store, "bob", &[2; 100_000]);

    let copy = copy(&dir);
    let store = Store::open(copy.path()).unwrap();
    for (person, byte) in [(ada, 1), (bob, 2)] {
        assert!(store.crop(person.id, person.samples[0].id).unwrap() == [byte; 100_000]);
    }
}

#[test]
fn templates_answer_only_to_their_fingerprint_and_can_shrink() {
    let dir = tempdir().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    let ada = enrol(&mut store, "ada", &[7; 100_000]);
    let sample = ada.samples[0].id;
    assert_eq!(store.templates(ada.id, sample, "new").unwrap(), None);
    let before = keys(&store).len();

    let mut change = Change::default();
    change.put_templates(ada.id, sample, "new", vec![1]);
    store.commit(change).unwrap();
    assert_eq!(
        store.templates(ada.id, sample, "new").unwrap(),
        Some(vec![1])
    );
    assert_eq!(store.templates(ada.id, sample, "old").unwrap(), None);
    assert_eq!(keys(&store).len(), before - 24);
}

#[test]
fn deleting_a_person_removes_all_their_keys_and_no_others() {
    let dir = tempdir().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    enrol(&mut store, "lovelace", &[1; 50_000]);
    let before = keys(&store);
    assert!(
        !before
            .iter()
            .any(|k| k.windows(8).any(|w| w == b"lovelace"))
    );

    let bob = enrol(&mut store, "bob", &[2; 50_000]);
    store.erase(bob.id).unwrap();
    assert_eq!(keys(&store), before);
}

#[test]
fn a_file_of_a_newer_format_is_refused_as_such_and_left_alone() {
    let dir = tempdir().unwrap();
    enrol(&mut Store::open(dir.path()).unwrap(), "ada", &[1]);
    for (name, digit) in [("keys", 7), ("anchor", 7), ("ledger", 17)] {
        let path = dir.path().join(name);
        let sound = fs::read(&path).unwrap();
        let mut newer = sound.clone();
        newer[digit] += 1;
        fs::write(&path, &newer).unwrap();
        let error = Store::open(dir.path()).err();
        assert!(
            matches!(error, Some(StoreError::NewerFormat { found: 2, .. })),
            "{name}"
        );
        assert_eq!(fs::read(&path).unwrap(), newer);
        fs::write(&path, sound).unwrap();
    }
    assert_eq!(Store::open(dir.path()).unwrap().people().unwrap().len(), 1);
}

#[test]
fn files_are_private_and_a_second_opener_is_refused() {
    let dir = tempdir().unwrap();
    let data = dir.path().join("made/here");
    let _store = Store::open(&data).unwrap();
    for name in [
        "master.key",
        "keys",
        "ledger",
        "anchor",
        "store",
        "store/db",
        "store/conf",
        "store/blobs",
    ] {
        let mode = fs::metadata(data.join(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
    assert!(matches!(Store::open(&data), Err(StoreError::InUse(_))));
}
