//! Damaged, missing and outdated files.

use depthgate::store::{RestoreOptions, restore};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// A stopped store whose last changes barred people and a token, so that any roll-back shows.
struct History {
    dir: TempDir,
    before_bars: TempDir,
    backup: Vec<u8>,
    roll: Roll,
}

impl History {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let mut store = Store::open(dir.path()).unwrap();
        let aliases = (0..12).map(|i| format!("p{i}"));
        let mut people: Vec<_> = aliases.map(|a| enrol(&mut store, &a).unwrap()).collect();
        for token in [[1; 8], [2; 8]] {
            commit(&mut store, |change| change.put_token(token, vec![7])).unwrap();
        }
        let backup = back_up(&mut store);
        drop(store);
        let before_bars = copy(dir.path());

        // Opening again makes sled write a snapshot, which is one more file to damage.
        let mut store = Store::open(dir.path()).unwrap();
        commit(&mut store, |change| change.revoke_token([2; 8])).unwrap();
        for pair in people[..6].chunks_mut(2) {
            store.erase(pair[0].id).unwrap();
            suspend(&mut store, &mut pair[1], true).unwrap();
        }
        Self {
            roll: roll(&store).unwrap(),
            dir,
            before_bars,
            backup,
        }
    }

    /// Opens a store and reads all of it. Whatever can be read must be as it last was.
    fn check(&self, data_dir: &Path) -> Result<(), StoreError> {
        let store = Store::open(data_dir)?;
        assert_eq!(roll(&store)?, self.roll);
        assert_eq!(store.tokens()?, [([1; 8], vec![7])]);
        read_samples(&store)
    }
}

#[test]
fn a_flipped_byte_or_a_truncation_is_harmless_or_refused() {
    let (history, mut rng) = (History::new(), ChaCha8Rng::seed_from_u64(18));
    let mut all = files(history.dir.path());
    all.retain(|file| fs::metadata(file).unwrap().len() > 0);
    assert_eq!(all.len(), 7, "{all:?}");
    // The database is most of the bytes, so it gets a larger share.
    all.extend(vec![history.dir.path().join("store/db"); 4]);
    let places = std::env::var("DEPTHGATE_DAMAGE_PLACES").map_or(220, |n| n.parse().unwrap());
    let (mut counts, mut restored) = (BTreeMap::<_, [u32; 2]>::new(), 0);
    for (number, file) in all.iter().cycle().take(places).enumerate() {
        let name = file.strip_prefix(history.dir.path()).unwrap();
        let mut bytes = fs::read(file).unwrap();
        // Padding would be too easy.
        let near_data = |at: &usize| bytes[*at..].iter().take(8).any(|byte| *byte != 0);
        let used: Vec<_> = (0..bytes.len()).filter(near_data).collect();
        let place = *used.choose(&mut rng).unwrap();
        if number % 3 == 0 {
            bytes.truncate(place);
        } else {
            bytes[place] ^= rng.random_range(1..=255);
        }
        let dir = copy(history.dir.path());
        fs::write(dir.path().join(name), bytes).unwrap();

        let result = history.check(dir.path());
        counts.entry(name).or_default()[usize::from(result.is_err())] += 1;
        let Err(error) = result else { continue };
        let (error, at) = (error.to_string(), format!("{name:?} at {place}"));
        assert!(error.contains("restore"), "{at}: {error}");
        if number % 5 == 0 && name != "master.key" {
            match restore(&history.backup[..], dir.path(), &RestoreOptions::default()) {
                Ok(_) => restored += history.check(dir.path()).map(|()| 1).unwrap(),
                Err(error) => assert!(name == "ledger", "{at}: {error}"),
            }
        }
    }
    println!("{places} places, [harmless, refused]: {counts:?}; {restored} then restored");
}

#[test]
fn a_missing_or_outdated_part_lets_nobody_back() {
    let history = History::new();
    let remove = |path: &Path| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    let parts = ["store", "anchor", "ledger", "keys"];
    // All four old together are simply an old copy, which nothing in them could show.
    for (set, outdated) in (1..15).flat_map(|set| [(set, false), (set, true)]) {
        let dir = copy(history.dir.path());
        let chosen = (0..4).filter(|i| set >> i & 1 == 1).map(|i| parts[i]);
        let chosen: Vec<_> = chosen.collect();
        for part in &chosen {
            let (old, path) = (history.before_bars.path().join(part), dir.path().join(part));
            remove(&path).unwrap();
            if outdated && old.is_dir() {
                copy_into(&old, &path);
            } else if outdated {
                fs::copy(old, path).unwrap();
            }
        }
        // Twice, since a refusal must not leave something that passes.
        for _ in 0..2 {
            match history.check(dir.path()) {
                Ok(()) => assert!(outdated && !chosen.contains(&"ledger"), "{chosen:?}"),
                Err(error) => assert!(error.to_string().contains("depthgate restore"), "{error}"),
            }
        }
    }
}

#[test]
fn an_emptied_or_deleted_database_is_refused() {
    let History { dir, .. } = History::new();
    fs::write(dir.path().join("store/db"), []).unwrap();
    assert!(refusal(dir.path()).contains("depthgate restore"));
    fs::remove_dir_all(dir.path().join("store")).unwrap();
    let message = refusal(dir.path());
    assert!(
        message.contains("rolled back") && message.contains("to change 0"),
        "{message}"
    );
}
