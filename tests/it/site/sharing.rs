//! Joining, and changes that reach every daemon.

use std::thread;

use super::{Site, aliases, enrol_as, settled};
use crate::support::daemon::Daemon;

#[test]
fn three_daemons_start_at_once_and_each_change_holds_at_all() {
    let Some(site) = Site::new() else { return };
    let site = &site;
    let [kiosk, door, other] = thread::scope(|scope| {
        let start = |profile| {
            let set_up =
                move || Daemon::start_with(|it| site.flags(it).args(["--profile", profile]));
            scope.spawn(set_up)
        };
        let starting = ["classic", "classic", "paper"].map(start);
        starting.map(|daemon| daemon.join().unwrap())
    });
    let all = [&kiosk, &door, &other];
    assert_eq!(other.status()["profile"], "paper");

    site.enrol(&kiosk, &["ada"]);
    site.enrol(&other, &["bob"]);
    for daemon in all {
        site.await_match(daemon, "ada");
        site.await_match(daemon, "bob");
    }

    door.run(&["people", "suspend", "ada"]).exits(0);
    for daemon in all {
        let refusal = site.await_reason(daemon, "ada", "suspended");
        assert_eq!(refusal.get("person"), None);
    }
    other.run(&["people", "resume", "ada"]).exits(0);
    for daemon in all {
        site.await_match(daemon, "ada");
    }

    door.run(&["people", "erase", "bob", "--yes"]).exits(0);
    assert_eq!(aliases(&settled(&all)), ["ada"]);
    for daemon in all {
        let answer = site.answer(daemon, "bob");
        assert_eq!(answer["outcome"], "unknown");
        assert!(!answer["candidates"].to_string().contains("bob"));
    }
    let samples = site.database.sql("select count(*) from depthgate.samples");
    assert_eq!(samples, "1");
}

#[test]
fn the_database_holds_nothing_that_was_typed() {
    let Some(site) = Site::new() else { return };
    let kiosk = site.join();
    let typed @ [alias, name, card, consent, gallery] = [
        "lovelace-1815",
        "Augusta Ada King",
        "3141592653",
        "signed at reception",
        "analytical-engines",
    ];
    let enroll = [
        ["enroll", alias],
        ["--name", name],
        ["--card", card],
        ["--consent", consent],
        ["--gallery", gallery],
    ];
    (kiosk.json(enroll.as_flattened(), [site.face("ada")])).exits(0);
    let shared = serde_json::to_string(&settled(&[&site.join(), &kiosk])).unwrap();

    let dump = site.database.dump();
    assert!(dump.len() > 20_000, "the dump holds no sample");
    for text in typed {
        assert!(shared.contains(text), "{text} was not shared");
        // A dump spells binary columns in hexadecimal.
        let seen = dump.contains(text) || dump.contains(&hex::encode(text));
        assert!(!seen, "the database holds {text}");
    }
}

#[test]
fn a_store_brings_its_people_unless_one_clashes() {
    let Some(site) = Site::new() else { return };
    let (kiosk, alone) = (site.join(), Daemon::start("none"));
    site.enrol(&kiosk, &["ada"]);
    site.enrol(&alone, &["bob", "cy"]);
    alone.run(&["people", "suspend", "cy"]).exits(0);
    let door = site.rejoin(alone);
    assert_eq!(aliases(&settled(&[&kiosk, &door])), ["ada", "bob", "cy"]);
    for daemon in [&kiosk, &door] {
        assert!(site.matches(daemon, "ada") && site.matches(daemon, "bob"));
        assert_eq!(site.answer(daemon, "cy")["reason"], "suspended");
    }

    let mut rival = Daemon::start("none");
    site.enrol(&rival, &["di"]);
    enrol_as(&rival, "ada", &site.face("bob")).exits(0);
    let own = settled(&[&rival]);
    rival.stop(rustix::process::Signal::TERM);
    super::refusal(&rival.data_dir(), |serve| site.flags(serve)).fails_with("ada");
    assert_eq!(aliases(&settled(&[&site.join()])), ["ada", "bob", "cy"]);
    let rival = rival.restart("none");
    assert_eq!(settled(&[&rival]), own);
    rival.run(&["people", "erase", "ada", "--yes"]).exits(0);
    let everyone = settled(&[&site.rejoin(rival), &kiosk, &door]);
    assert_eq!(aliases(&everyone), ["ada", "bob", "cy", "di"]);
}
