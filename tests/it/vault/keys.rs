//! The master key, its rotation, and people's keys.

use std::os::unix::fs::PermissionsExt;

use depthgate::store::{RestoreOptions, parsers, restore, rotate_master_key};

use super::*;

fn store_with_ada() -> (TempDir, Store, Person) {
    let dir = TempDir::new().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    let ada = enrol(&mut store, "ada lovelace").unwrap();
    (dir, store, ada)
}

#[test]
fn nothing_is_stored_in_the_clear_and_erasure_overwrites_the_key() {
    let (dir, mut store, ada) = store_with_ada();
    commit(&mut store, |c| c.put_token([1; 8], "lovelace's".into())).unwrap();
    assert!(!anywhere(dir.path(), b"lovelace"));
    for file in files(dir.path()) {
        let mode = fs::metadata(&file).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{file:?}");
    }
    let sealed_key = fs::read(dir.path().join("keys")).unwrap()[144..216].to_vec();
    assert!(anywhere(dir.path(), &sealed_key));

    store.erase(ada.id).unwrap();
    assert!(!anywhere(dir.path(), &sealed_key));
    assert!(store.has_erased(ada.id));
    assert!(store.crop(ada.id, ada.samples[0].id).is_err());
    assert!(commit(&mut store, |change| change.put_person(&ada)).is_err());
}

#[test]
fn a_missing_or_wrong_master_key_is_refused_and_never_replaced() {
    let (dir, ..) = store_with_ada();
    let path = dir.path().join("master.key");
    let right = fs::read_to_string(&path).unwrap();
    fs::remove_file(&path).unwrap();
    assert!(refusal(dir.path()).contains("is missing") && !path.exists());
    for (text, words) in [("ab".repeat(32), "holds key"), ("ab".repeat(16), "64 hex")] {
        fs::write(&path, &text).unwrap();
        assert!(refusal(dir.path()).contains(words));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    let typed = format!("\u{feff} {}\r\n", right.trim().to_uppercase());
    for bytes in [typed.into_bytes(), hex::decode(right.trim()).unwrap()] {
        fs::write(&path, bytes).unwrap();
        read_samples(&Store::open(dir.path()).unwrap()).unwrap();
    }
    let key = parsers::master_key(right.as_bytes());
    assert_eq!(format!("{key:?}"), "Some(Secret)");
}

#[test]
fn rotation_keeps_people_derived_keys_and_old_backups() {
    let (dir, mut store, _) = store_with_ada();
    let (derived, backup) = (store.derive_key("a"), back_up(&mut store));
    assert_ne!(derived.expose(), store.derive_key("b").expose());
    let rotate = || rotate_master_key(dir.path(), None, None);
    assert!(matches!(rotate(), Err(StoreError::InUse(_))));
    drop(store);

    let rotation = rotate().unwrap();
    assert!(Store::open_with(dir.path(), Some(&rotation.old.1)).is_err());
    let check = || {
        let store = Store::open(dir.path()).unwrap();
        assert_eq!(store.derive_key("a").expose(), derived.expose());
        assert_eq!(roll(&store).unwrap().len(), 1);
        read_samples(&store).unwrap();
    };
    check();
    let restore = || restore(&backup[..], dir.path(), &RestoreOptions::default());
    assert_eq!(restore().unwrap().key.0, rotation.new.0);
    check();
    fs::remove_file(rotation.old.1).unwrap();
    let error = restore().unwrap_err().to_string();
    assert!(error.contains(&rotation.old.0.to_string()), "{error}");
}

#[test]
fn a_rotation_cut_short_at_any_step_opens() {
    let (before, ..) = store_with_ada();
    let after = copy(before.path());
    rotate_master_key(after.path(), None, None).unwrap();
    for keys in ["store.building/keys", "store.ready/keys", "keys"] {
        let dir = copy(before.path());
        for (from, to) in [("master.key", "master.key.next"), ("keys", keys)] {
            let to = dir.path().join(to);
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(after.path().join(from), to).unwrap();
        }
        assert_eq!(roll(&Store::open(dir.path()).unwrap()).unwrap().len(), 1);
        let copies = files(dir.path())
            .into_iter()
            .filter(|f| f.ends_with("keys"));
        assert_eq!(copies.count(), 1);
        rotate_master_key(dir.path(), None, None).unwrap();
        read_samples(&Store::open(dir.path()).unwrap()).unwrap();
    }
}
