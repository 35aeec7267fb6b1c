//! Races and kills: the copies end up equal, and no acknowledged change is lost.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use rustix::process::Signal;

use super::{Site, aliases, enrol_as, settled};
use crate::support::daemon::{Daemon, Process, Run, wait_for};

/// Starts every command, and then waits for them.
fn at_once<const N: usize>(commands: [(&Daemon, &[&str]); N]) -> [Run; N] {
    let started = commands.map(|(daemon, args)| Process::start(&mut daemon.command(args)));
    started.map(Process::finish)
}

impl Site {
    /// Starts a command, and holds its transaction at the point of commit until [`Self::release`].
    fn hold(&self, daemon: &Daemon, args: &[&str]) -> Process {
        // Sequences, because every transaction sees them change at once.
        self.database.sql(
            "create sequence arrivals; create sequence released;
             create function hold() returns trigger language plpgsql security definer as $$ begin
                 if nextval('public.arrivals') = 1 then
                     while not (select is_called from public.released) loop
                         perform pg_sleep(0.02);
                     end loop;
                 end if;
                 return null;
             end $$;
             create constraint trigger hold after insert or update on depthgate.records
                 initially deferred for each row execute function hold()",
        );
        let command = Process::start(&mut daemon.command(args));
        self.await_sql("select is_called from arrivals");
        command
    }

    fn release(&self) {
        self.database.sql("select nextval('released')");
    }

    fn await_sql(&self, truth: &str) {
        wait_for(truth, || (self.database.sql(truth) == "t").then_some(()));
    }
}

#[test]
fn changes_from_two_daemons_at_once_are_both_kept_or_one_is_refused() {
    let Some(site) = Site::new() else { return };
    let (left, right) = (site.join(), site.join());
    site.enrol(&left, &["ada", "bob"]);
    settled(&[&left, &right]);
    let winners = |runs: &[Run]| runs.iter().filter(|run| run.code == Some(0)).count();

    for round in 1..=4 {
        let [name, card, contested] = [100, 200, 300].map(|base| (base + round).to_string());
        let runs = at_once([
            (&left, &["people", "update", "ada", "--name", &name]),
            (&right, &["people", "update", "ada", "--card", &card]),
        ]);
        assert_eq!(winners(&runs), 2, "{runs:#?}");
        let people = settled(&[&left, &right]);
        let ada = people.iter().find(|it| it["person"] == "ada").unwrap();
        assert_eq!([&ada["name"], &ada["card"]], [&name, &card]);

        let runs = at_once([
            (&left, &["people", "update", "ada", "--card", &contested]),
            (&right, &["people", "update", "bob", "--card", &contested]),
        ]);
        assert_eq!(winners(&runs), 1, "{runs:#?}");
        let mut holders = settled(&[&left, &right]);
        holders.retain(|person| person["card"] == contested);
        let winner = if runs[0].code == Some(0) {
            "ada"
        } else {
            "bob"
        };
        assert_eq!(aliases(&holders), [winner]);
    }

    let [cy, di] = ["cy", "di"].map(|who| site.face(who).display().to_string());
    let enroll = |face| ["enroll", "new", "--consent=x", "--override=duplicate", face];
    let runs = at_once([(&left, &enroll(&cy)), (&right, &enroll(&di))]);
    assert_eq!(winners(&runs), 1, "{runs:#?}");
    let people = settled(&[&left, &right]);
    assert_eq!(aliases(&people), ["ada", "bob", "new"]);
    assert!(people.iter().all(|person| person["samples"] == 1));
    let winner = if runs[0].code == Some(0) { "cy" } else { "di" };
    for daemon in [&left, &right] {
        assert_eq!(site.answer(daemon, winner)["person"], "new");
    }
}

#[test]
fn a_slow_commit_is_not_skipped_for_a_later_one() {
    let Some(site) = Site::new() else { return };
    let (slow, quick, reader) = (site.join(), site.join(), site.join());
    site.enrol(&slow, &["ada", "bob"]);
    settled(&[&slow, &quick, &reader]);

    let first = site.hold(&slow, &["people", "suspend", "ada"]);
    let mut second = Process::start(&mut quick.command(&["people", "erase", "bob", "--yes"]));
    // Were the second to overtake, the reader would move past the first one's place.
    wait_for("the second change to queue, or to be read", || {
        let queued = site
            .database
            .sql("select bool_or(not granted) from pg_locks")
            == "t";
        (queued || (second.ended().is_some() && reader.status()["people"] == 1)).then_some(())
    });
    site.release();
    first.finish().exits(0);
    second.finish().exits(0);
    let people = settled(&[&slow, &quick, &reader]);
    assert_eq!(aliases(&people), ["ada"]);
    assert_eq!(people[0]["state"], "suspended");
}

#[test]
fn a_daemon_that_is_killed_as_its_change_commits_learns_of_it() {
    let Some(site) = Site::new() else { return };
    let (mut kiosk, door) = (site.join(), site.join());
    site.enrol(&kiosk, &["ada", "bob"]);
    let erasure = site.hold(&kiosk, &["people", "erase", "bob", "--yes"]);
    kiosk.stop(Signal::KILL);
    erasure.finish().exits(2);
    site.release();

    // The dead daemon's lock has gone with it.
    site.enrol(&door, &["cy"]);
    let kiosk = site.rejoin(kiosk);
    assert!(!site.matches(&kiosk, "bob"));
    assert_eq!(aliases(&settled(&[&kiosk, &door])), ["ada", "cy"]);
}

/// Enrols at both daemons without pause, and calls `fault` amid that. Gives those acknowledged.
fn enrol_through(daemons: [&Daemon; 2], face: &Path, fault: impl FnOnce()) -> Vec<String> {
    const EACH_SIDE: usize = 6;
    let (done, wanted) = (&AtomicUsize::new(0), &AtomicUsize::new(usize::MAX));
    let write = |daemon: &Daemon, prefix: &str| {
        let (mut acknowledged, mut number) = (Vec::new(), 0);
        wait_for("enough enrolments", || {
            number += 1;
            let alias = format!("{prefix}-{number}");
            if enrol_as(daemon, &alias, face).code == Some(0) {
                acknowledged.push(alias);
                done.fetch_add(1, Relaxed);
            }
            (done.load(Relaxed) >= wanted.load(Relaxed)).then_some(())
        });
        acknowledged
    };
    thread::scope(|scope| {
        let writers = [(daemons[0], "left"), (daemons[1], "right")]
            .map(|(daemon, prefix)| scope.spawn(move || write(daemon, prefix)));
        wait_for("the first enrolments", || {
            (done.load(Relaxed) >= EACH_SIDE).then_some(())
        });
        fault();
        wanted.store(done.load(Relaxed) + EACH_SIDE, Relaxed);
        writers.map(|writer| writer.join().unwrap()).concat()
    })
}

#[test]
fn no_acknowledged_enrolment_is_lost_with_a_killed_database_or_daemon() {
    let Some(mut site) = Site::new() else { return };
    let (left, right, face) = (site.join(), site.join(), site.face("ada"));
    let acknowledged = enrol_through([&left, &right], &face, || {
        site.database.kill();
        site.database.resume();
        // Each daemon has to find the database again by itself.
        for (daemon, gallery) in [(&left, "left"), (&right, "right")] {
            let create = || daemon.run(&["galleries", "create", gallery]).code;
            wait_for("a change", || (create() == Some(0)).then_some(()));
        }
        right.process.signal(Signal::KILL);
    });

    let people = settled(&[&left, &site.rejoin(right), &site.join()]);
    let kept = aliases(&people);
    for alias in &acknowledged {
        assert!(kept.contains(&&**alias), "{alias} is not in {kept:?}");
    }
    assert!(people.iter().all(|person| person["samples"] == 1));
}
