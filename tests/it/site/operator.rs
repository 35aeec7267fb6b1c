//! What the operator sees of a site.

use super::*;
use crate::support::doctor::Report;

fn named(site: &Site, name: &str) -> Daemon {
    let config = site.write(name, &format!("[site]\nname = \"{name}\""));
    Daemon::start_with(|serve| site.flags(serve).arg("--config").arg(config))
}

fn rows(daemon: &Daemon, line: &str) -> Vec<Value> {
    let args: Vec<_> = line.split(' ').chain(["--json"]).collect();
    daemon.run(&args).exits(0).objects()
}

#[test]
fn any_daemon_shows_every_daemon_and_its_events_once() {
    let Some(mut site) = Site::new() else { return };
    let (desk, gate) = (named(&site, "desk"), named(&site, "gate"));
    site.enrol(&desk, &["ada"]);
    site.await_match(&gate, "ada");
    wait_for("both to report that they are in step", || {
        let daemons = rows(&gate, "site status");
        let in_step = daemons.iter().filter(|daemon| daemon["behind"] == 0);
        (in_step.map(|daemon| &daemon["name"]).eq(["desk", "gate"])).then_some(())
    });
    assert_eq!(gate.status()["site"]["in_contact"], true);
    (desk.run(&["site", "forget", "gate"])).fails_with("stop it first");
    (desk.run(&["site", "events", "--since=1"])).fails_with("needs one daemon");

    site.database.stop();
    desk.run(&["site", "status"])
        .fails_with("cannot be reached");
    let suspended = gate.run(&["people", "suspend", "ada"]).exits(0);
    assert!(suspended.stderr.contains("only at this daemon"));
    assert_eq!(gate.status()["site"]["unsent_suspensions"], 1);
    site.database.resume();

    wait_for("the site to have just the gate's own trail", || {
        let mut central = rows(&desk, "site events --daemon gate");
        for event in &mut central {
            let daemon = event.as_object_mut().unwrap().remove("daemon");
            assert_eq!(daemon.unwrap(), "gate");
        }
        (central == rows(&gate, "events")).then_some(())
    });
    let acts = "site events --kind enrolled,suspended";
    let both = wait_for("the desk's events", || {
        Some(rows(&gate, acts)).filter(|events| events.len() == 2)
    });
    assert!(both.iter().map(|act| &act["daemon"]).eq(["desk", "gate"]));
    assert!(both.iter().all(|act| act["person"] == "ada"));
    assert_eq!(rows(&gate, &format!("{acts} --last 1")), both[1..]);

    desk.run(&["people", "erase", "ada", "--yes"]).exits(0);
    let erased = rows(&desk, acts);
    assert_eq!(erased[0]["person_id"], both[0]["person_id"]);
    assert!(erased.iter().all(|act| act.get("person").is_none()));
}

#[test]
fn doctor_makes_no_site_and_knows_a_wrong_key() {
    let Some(site) = Site::new() else { return };
    let check = |data: &Path, key: &str| {
        let url = site.database.url();
        let config = format!(
            "data_dir = {data:?}\ncamera.source = 'none'\n[site]\nurl = '{url}'\nkey_file = '{key}'"
        );
        Report::of(&site.write("doctor.toml", &config))
    };
    check(&site.path("new"), "site.key").says("site", "ok", "will make the site");
    assert!(!site.database.dump().contains("depthgate.site"));
    let daemon = site.join();
    check(&daemon.data_dir(), "site.key").says("site", "ok", "");
    check(&site.path("new"), "site.key").says("site", "ok", "key is its own");
    make_site_key(&site.path("other.key")).unwrap();
    check(&site.path("new"), "other.key").says("site", "fault", "key is wrong");
}
