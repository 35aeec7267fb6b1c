use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::{TempDir, tempdir};

use super::files::Files;
use super::format::Chain;
use super::queue::{BACKLOG, NOTES, Queue};
use super::*;
use crate::store::Secret;

fn key() -> Secret {
    Secret::from_bytes(&[7; 32]).unwrap()
}

const SMALL: u64 = 32 << 10;

fn open(dir: &Path) -> Result<Trail, TrailError> {
    Trail::open(dir, key(), SMALL, true)
}

fn traffic() -> Event {
    Event::EnrolmentRefused {
        person: None,
        reason: "flat".to_owned(),
        duplicate_of: None,
    }
}

/// An act, then so much traffic, so many times.
fn fill(trail: &Trail, rounds: usize, each: usize) {
    for _ in 0..rounds {
        trail.record(Actor::Local(0), Event::BackedUp).unwrap();
        for _ in 0..each {
            trail.record(Actor::Token([1; 8]), traffic()).unwrap();
        }
    }
    trail.flush().unwrap();
}

fn filled(rounds: usize, each: usize) -> TempDir {
    let dir = tempdir().unwrap();
    fill(&open(dir.path()).unwrap(), rounds, each);
    dir
}

/// The numbers up to the end, and the highest that was reported dropped.
fn rest(trail: &Trail, cursor: &mut Cursor) -> (Vec<u64>, Option<u64>) {
    let (mut numbers, mut dropped) = (Vec::new(), None);
    loop {
        let batch = trail.read(cursor).unwrap();
        numbers.extend(batch.records.iter().map(|record| record.seq));
        dropped = dropped.max(batch.dropped);
        if batch.caught_up.is_some() {
            return (numbers, dropped);
        }
    }
}

fn since(trail: &Trail, since: Option<u64>) -> (Vec<u64>, Option<u64>) {
    rest(trail, &mut trail.cursor(since).unwrap())
}

fn files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir.join("events"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn reading_resumes_after_any_number_and_across_a_restart() {
    let dir = filled(5, 19);
    let trail = open(dir.path()).unwrap();
    fill(&trail, 1, 9);
    for after in 0..=110 {
        assert_eq!(
            since(&trail, Some(after)),
            ((after + 1..=110).collect(), None)
        );
    }
    assert!(matches!(
        trail.cursor(Some(111)),
        Err(TrailError::Future { newest: 110, .. })
    ));
}

#[test]
fn a_segment_of_many_chunks_reads_whole() {
    let dir = tempdir().unwrap();
    let trail = Trail::open(dir.path(), key(), 64 << 20, true).unwrap();
    fill(&trail, 2, 1999);
    assert_eq!(since(&trail, None), ((1..=4000).collect(), None));
    assert_eq!(since(&trail, Some(3500)).0.len(), 500);
    assert_eq!(trail.verify().unwrap().events, 4000);
}

#[test]
fn a_flood_stays_in_bounds_spares_the_acts_and_is_reported_to_a_slow_reader() {
    let dir = tempdir().unwrap();
    let trail = open(dir.path()).unwrap();
    let mut slow = trail.cursor(None).unwrap();
    fill(&trail, 3, 299);
    let (numbers, dropped) = rest(&trail, &mut slow);
    let dropped = dropped.unwrap();
    let kept = (1..=900).filter(|seq| seq % 300 == 1 || *seq > dropped);
    assert_eq!(numbers, kept.collect::<Vec<_>>());
    assert_eq!(since(&trail, None), (numbers.clone(), None));
    assert_eq!(since(&trail, Some(dropped)).1, None);
    drop(trail);
    assert!(files(dir.path()).values().map(Vec::len).sum::<usize>() as u64 <= SMALL);
    assert_eq!(
        open(dir.path()).unwrap().verify().unwrap().events,
        numbers.len() as u64
    );
}

#[test]
fn any_damage_is_detected() {
    let dir = filled(8, 50);
    let running = open(dir.path()).unwrap();
    let sound: Vec<_> = files(dir.path()).into_iter().collect();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for round in 0..600 {
        let (path, original) = &sound[rng.random_range(0..sound.len())];
        let (mut bytes, at) = (original.clone(), rng.random_range(0..original.len()));
        let frame = 34 + usize::from(u16::from_le_bytes([bytes[0], bytes[1]]));
        match round % 6 {
            0 => bytes[at] ^= 1 << rng.random_range(0..8),
            1 => bytes.truncate(at),
            2 => bytes.truncate(frame),
            3 => drop(bytes.drain(..frame)),
            4 => bytes.rotate_left(frame),
            _ => bytes.clone_from(&sound[rng.random_range(0..sound.len())].1),
        }
        if bytes == *original {
            fs::remove_file(path).unwrap();
        } else {
            fs::write(path, &bytes).unwrap();
        }
        parse_untrusted(&bytes).ok();
        assert!(
            matches!(running.verify(), Err(TrailError::Damaged { .. })),
            "{round}"
        );
        assert!(
            matches!(open(dir.path()), Err(TrailError::Damaged { .. })),
            "{round}"
        );
        fs::write(path, original).unwrap();
    }
    running.verify().unwrap();
    assert!(Trail::open(dir.path(), Secret::random(), SMALL, true).is_err());
}

#[test]
fn a_newer_head_or_kind_of_event_is_not_taken_for_tampering() {
    let is_newer = |dir: &TempDir| matches!(open(dir.path()), Err(TrailError::NewerFormat(_)));
    let (dir, mut head) = (filled(1, 1), Vec::new());
    Chain(key()).seal(
        &mut { *b"depthgate audit trail, format 2." },
        &[7],
        &mut head,
    );
    fs::write(dir.path().join("events/head"), head).unwrap();
    assert!(is_newer(&dir));

    let (dir, mut queue) = (filled(1, 1), Queue::after(2));
    queue.push(Actor::Daemon, Event::BackedUp).unwrap();
    *queue.entries[0].body.last_mut().unwrap() = 127;
    let files = Files::new(dir.path().join("events"), key(), SMALL);
    (files.append(&files.read_head().unwrap(), &queue.entries)).unwrap();
    assert!(is_newer(&dir));
}

#[test]
fn a_write_cut_at_any_point_loses_nothing_that_was_seen() {
    let dir = filled(2, 4);
    let before = files(dir.path());
    fill(&open(dir.path()).unwrap(), 2, 30);
    let after = files(dir.path());
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..10 {
        for (path, bytes) in &after {
            let synced = before.get(path).map_or(0, Vec::len);
            fs::write(
                path,
                &bytes[..rng.random_range(synced.min(bytes.len())..=bytes.len())],
            )
            .unwrap();
        }
        let head = dir.path().join("events/head");
        fs::write(&head, &before[&head]).unwrap();
        let trail = open(dir.path()).unwrap();
        assert_eq!(files(dir.path()), before);
        fill(&trail, 1, 1);
        assert_eq!(since(&trail, None).0, (1..=12).collect::<Vec<_>>());
    }
}

#[test]
fn a_lost_trail_is_noted_and_its_numbers_are_not_used_again() {
    let (dir, mut newest) = (filled(1, 9), 10);
    for _ in 0..2 {
        fs::remove_dir_all(dir.path().join("events")).unwrap();
        let trail = Trail::open(dir.path(), key(), SMALL, false).unwrap();
        let batch = trail
            .read(&mut trail.cursor(Some(newest)).unwrap())
            .unwrap();
        assert_eq!(batch.records[0].event, Event::TrailRestarted);
        assert!(batch.dropped > Some(newest) && batch.records[0].seq > newest);
        newest = batch.records[0].seq;
    }
}

#[test]
fn a_failing_disk_is_an_error_bounds_the_queue_and_loses_nothing() {
    let dir = tempdir().unwrap();
    let trail = Trail::open(dir.path(), key(), 64 << 20, true).unwrap();
    let obstacle = dir.path().join("events/head.new");
    fs::create_dir(&obstacle).unwrap();
    assert!(matches!(
        trail.record(Actor::Daemon, Event::BackedUp),
        Err(TrailError::Unsynced(_))
    ));
    let queued = (0..2 * BACKLOG).filter(|_| trail.record(Actor::Daemon, traffic()).is_ok());
    assert_eq!(queued.count(), BACKLOG);
    assert_eq!(since(&trail, None).0, [0; 0]);
    fs::remove_dir(&obstacle).unwrap();
    // A retry that began before the repair may still fail.
    trail.flush().or_else(|_| trail.flush()).unwrap();
    assert_eq!(trail.verify().unwrap().events, 1 + BACKLOG as u64);
}

#[test]
fn failed_calls_past_the_rate_are_counted() {
    let (mut queue, start) = (Queue::after(0), Instant::now());
    for _ in 0..1000 {
        queue.note(Actor::Anonymous, Event::AuthenticationFailed, start);
    }
    assert_eq!(queue.newest, u64::from(NOTES));
    queue.note(
        Actor::Anonymous,
        Event::AuthenticationFailed,
        start + Duration::from_secs(60),
    );
    let events = queue.entries[NOTES as usize..]
        .iter()
        .map(|entry| postcard::from_bytes::<Record>(&entry.body).unwrap().event);
    assert_eq!(
        events.collect::<Vec<_>>(),
        [Event::Omitted { count: 970 }, Event::AuthenticationFailed]
    );
}

#[test]
fn the_parser_reads_real_files_and_survives_mangled_ones() {
    let dir = filled(2, 9);
    let files: Vec<_> = files(dir.path()).into_values().collect();
    assert_eq!(
        files
            .iter()
            .map(|file| parse_untrusted(file).unwrap().len())
            .sum::<usize>(),
        20
    );
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for mut file in files.into_iter().cycle().take(5000) {
        let at = rng.random_range(0..file.len());
        file[at] = rng.random();
        assert!(parse_untrusted(&file).map_or(true, |records| records.len() <= 18));
    }
}
