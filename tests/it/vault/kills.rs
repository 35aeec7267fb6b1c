//! SIGKILL at random moments of a process that does nothing but write to the store.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const KILLS: u64 = 200;

/// Says what it is about to do, and then that it is done, for ever.
fn write_until_killed(dir: &Path) {
    let seed = std::env::var("SEED").unwrap().parse().unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut store = Store::open(dir).unwrap();
    let mut people = store.people().unwrap();
    for number in 0.. {
        let chosen = rng.random_range(0..20);
        if chosen >= people.len() {
            let alias = format!("p{seed}-{number}");
            eprintln!("enrol {alias}");
            people.push(enrol(&mut store, &alias).unwrap());
        } else if rng.random() {
            let person = people.swap_remove(chosen);
            eprintln!("erase {}", person.alias.as_str());
            store.erase(person.id).unwrap();
        } else {
            let (person, bar) = (&mut people[chosen].clone(), !people[chosen].suspended);
            let act = if bar { "suspend" } else { "resume" };
            eprintln!("{act} {}", person.alias.as_str());
            suspend(&mut store, person, bar).unwrap();
            people[chosen].suspended = bar;
        }
        eprintln!("done");
    }
}

fn after(roll: &Roll, line: &str) -> Roll {
    let mut roll = roll.clone();
    match line.split_once(' ') {
        Some(("enrol" | "resume", alias)) => roll.insert(alias.to_owned(), false),
        Some(("suspend", alias)) => roll.insert(alias.to_owned(), true),
        Some(("erase", alias)) => roll.remove(alias),
        _ => panic!("the child said: {line}"),
    };
    roll
}

#[test]
fn no_acknowledged_write_is_lost_in_200_kills() {
    if let Some(dir) = child_dir() {
        return write_until_killed(&dir);
    }
    let (dir, mut rng) = (TempDir::new().unwrap(), ChaCha8Rng::seed_from_u64(4));
    let (mut expected, mut acknowledged, mut landed) = (Roll::new(), 0, 0);
    let mut cut = BTreeMap::<String, u32>::new();
    for kill in 0..KILLS {
        let mut child = as_child(&mut Command::new("/proc/self/exe"), dir.path())
            .env("SEED", kill.to_string())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap());
        let mut text = String::new();
        for _ in 0..rng.random_range(1..8) {
            said.read_line(&mut text).unwrap();
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..3000)));
        child.kill().unwrap();
        while said.read_line(&mut text).unwrap() > 0 {}
        assert_eq!(child.wait().unwrap().signal(), Some(9), "{text}");

        let mut pending = None;
        for line in text[..text.rfind('\n').unwrap()].lines() {
            if line == "done" {
                expected = after(&expected, pending.take().unwrap());
                acknowledged += 1;
            } else {
                pending = Some(line);
            }
        }
        let store = Store::open(dir.path()).unwrap_or_else(|e| panic!("kill {kill}: {e}"));
        let found = roll(&store).unwrap();
        if found != expected {
            expected = after(&expected, pending.expect("a change from nowhere"));
            assert_eq!(found, expected, "kill {kill}");
            landed += 1;
        }
        read_samples(&store).unwrap();
        let slots = fs::read(dir.path().join("keys")).unwrap();
        let keys = slots.chunks(128).skip(1).filter(|slot| *slot != [0; 128]);
        assert_eq!(keys.count(), found.len(), "only the enrolled have keys");
        let act = pending.map_or("between", |line| line.split(' ').next().unwrap());
        *cut.entry(act.to_owned()).or_default() += 1;
    }
    println!(
        "{KILLS} kills, during {cut:?}; {acknowledged} acknowledged writes, none lost; \
         {landed} unacknowledged ones were there whole"
    );
    assert!(
        ["enrol", "suspend", "erase"]
            .iter()
            .all(|act| cut.contains_key(*act))
    );
}
