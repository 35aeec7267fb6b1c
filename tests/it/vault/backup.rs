//! Backups and restores of the store itself.

use depthgate::store::{RestoreError, RestoreOptions, parsers, restore};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn contents(dir: &Path) -> Vec<(Vec<u8>, PathBuf)> {
    let read = |file: PathBuf| (fs::read(&file).unwrap(), file);
    files(dir).into_iter().map(read).collect()
}

#[test]
fn a_backup_holds_every_change_made_while_it_ran() {
    let (dir, new) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut store = Store::open(dir.path()).unwrap();
    let aliases = (0..400).map(|i| format!("p{i}"));
    let mut people: Vec<_> = aliases.map(|a| enrol(&mut store, &a).unwrap()).collect();
    let mut backup = Backup::begin(&store).unwrap();
    let mut file = backup.piece(&mut store).unwrap().unwrap();
    assert!(file.len() < 1_100_000);
    for (number, pair) in people[..40].chunks_mut(2).enumerate() {
        store.erase(pair[0].id).unwrap();
        pair[1].name = Some("changed".parse().unwrap());
        suspend(&mut store, &mut pair[1], true).unwrap();
        enrol(&mut store, &format!("late{number}")).unwrap();
    }
    file.extend(std::iter::from_fn(|| backup.piece(&mut store).unwrap()).flatten());
    assert!(!holds(&file, b"crop of"));

    let options = RestoreOptions {
        backup_key: Some(dir.path().join("master.key")),
        without_ledger: true,
        ..RestoreOptions::default()
    };
    let restored = restore(&file[..], new.path(), &options).unwrap();
    assert_eq!((restored.people, restored.suspended), (400, 20));
    let copy = Store::open(new.path()).unwrap();
    assert!(copy.people().unwrap() == store.people().unwrap());
    read_samples(&copy).unwrap();
}

#[test]
fn a_new_machine_needs_the_key_and_a_current_ledger_or_the_flag() {
    let (dir, new) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut store = Store::open(dir.path()).unwrap();
    let [ada, mut bob, mut cy] = ["ada", "bob", "cy"].map(|a| enrol(&mut store, a).unwrap());
    commit(&mut store, |change| change.put_token([1; 8], vec![7])).unwrap();
    let older = copy(dir.path());
    suspend(&mut store, &mut cy, true).unwrap();
    let backup = back_up(&mut store);
    store.erase(ada.id).unwrap();
    suspend(&mut store, &mut cy, false).unwrap();
    commit(&mut store, |change| change.revoke_token([1; 8])).unwrap();
    suspend(&mut store, &mut bob, true).unwrap();

    let mut options = RestoreOptions::default();
    let run = |options: &_| restore(&backup[..], new.path(), options);
    let fails = |options: &_, words: &str| {
        let error = run(options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(files(new.path()), [new.path().join("depthgate.lock")]);
    };
    fails(&options, "--backup-key");
    options.backup_key = Some(dir.path().join("master.key"));
    fails(&options, "is missing");
    let given = older.path().join("ledger");
    options.ledger = Some(given.clone());
    fails(&options, "does not go on");
    let whole = fs::read(dir.path().join("ledger")).unwrap();
    fs::write(&given, &whole[..whole.len() - 64]).unwrap();
    fails(&options, "is damaged");

    // What is left of the ledger still counts.
    options.without_ledger = true;
    let (people, tokens) = run(&options).unwrap().may_be_back.unwrap();
    assert_eq!((people, tokens), (vec![bob.alias, cy.alias], vec![]));

    fs::write(&given, whole).unwrap();
    options.without_ledger = false;
    assert!(run(&options).unwrap().may_be_back.is_none());
    let restored = Store::open(new.path()).unwrap();
    assert_eq!(roll(&restored).unwrap(), roll(&store).unwrap());
    assert!(restored.tokens().unwrap().is_empty());
}

#[test]
fn a_bad_backup_or_one_that_lacks_people_changes_nothing() {
    let dir = TempDir::new().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    enrol(&mut store, "ada").unwrap();
    let backup = back_up(&mut store);
    enrol(&mut store, "bob").unwrap();
    drop(store);
    let (before, mut options) = (contents(dir.path()), RestoreOptions::default());
    let error = restore(&backup[..], dir.path(), &options).unwrap_err();
    assert!(matches!(error, RestoreError::WouldDiscard(1)));

    options.discard_newer = true;
    let key = parsers::master_key(&fs::read(dir.path().join("master.key")).unwrap()).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for place in 0..backup.len() {
        let mut flipped = backup.clone();
        flipped[place] ^= rng.random_range(1..=255);
        for bad in [&flipped[..], &backup[..place]] {
            assert!(parsers::backup(bad, &key).is_err(), "{place}");
            if (backup.len() - 1 - place).is_multiple_of(2000) {
                assert!(restore(bad, dir.path(), &options).is_err());
            }
        }
    }
    assert!(contents(dir.path()) == before);
    let restored = restore(&backup[..], dir.path(), &options).unwrap();
    assert_eq!((restored.people, restored.discarded), (1, 1));
}
