//! The site's key, the schema's format, the database's certificate and its password.

use std::fs;
use std::process::Command;

use depthgate::store::make_site_key;
use rustix::process::Signal;

use super::{Site, refusal};
use crate::door::peers::Files;
use crate::support::daemon::Daemon;
use crate::support::postgres::PASSWORD;

#[test]
fn a_wrong_key_and_a_newer_format_are_refused() {
    let Some(site) = Site::new() else { return };
    let mut door = site.join();
    site.enrol(&door, &["ada"]);
    door.stop(Signal::TERM);
    let stores = [door.data_dir(), site.path("new")];
    let all_fail_with = |words| {
        for store in &stores {
            refusal(store, |serve| site.flags(serve)).fails_with(words);
        }
    };

    let (key, right) = (site.path("site.key"), site.path("right.key"));
    fs::rename(&key, &right).unwrap();
    make_site_key(&key).unwrap();
    all_fail_with("site key");
    fs::rename(&right, &key).unwrap();

    (site.database).sql("update depthgate.site set format = format + 1");
    all_fail_with("newer");
    (site.database).sql("update depthgate.site set format = format - 1");
    assert!(site.matches(&site.rejoin(door), "ada"));
}

#[test]
fn tls_is_verified_and_the_password_can_be_in_a_file() {
    let Some(mut site) = Site::new() else { return };
    let address = site.database.address;
    let (good, other) = (Files::new(address), Files::new(address));
    let configure = |serve: &mut Command, query: &str, ca: Option<&Files>| {
        let ca = ca.map(|files| format!("ca = {:?}", files.path("ca.pem")));
        let table = format!(
            "[site]\nurl = 'postgresql://door@{address}/site{query}'\nkey_file = {:?}\n\
             password_file = 'password'\n{}",
            site.files.path().join("site.key"),
            ca.unwrap_or_default()
        );
        let config = good.write("door.toml", &table);
        serve.args(["--camera=none", "--config"]).arg(config);
    };
    let store = site.files.path().join("refused");
    let refused = |query, ca| {
        refusal(&store, |serve| {
            configure(serve, query, ca);
            serve
        })
    };
    good.write("password", &format!("\u{feff}{PASSWORD}\r\n"));

    // A server that offers no TLS is not spoken to in the clear.
    refused("?sslmode=prefer", Some(&good)).fails_with("TLS");

    site.database.stop();
    for (name, from) in [("server.crt", "cert.pem"), ("server.key", "key.pem")] {
        (site.database).write(name, &fs::read_to_string(good.path(from)).unwrap());
    }
    site.database.write("postgresql.auto.conf", "ssl = on");
    site.database.resume();
    refused("", None).fails_with("certificate");
    refused("?sslmode=require", Some(&other)).fails_with("certificate");

    let door = Daemon::start_with(|serve| {
        configure(serve, "", Some(&good));
        serve
    });
    site.enrol(&door, &["ada"]);
    let encrypted = "select bool_and(ssl) from pg_stat_ssl join pg_stat_activity using (pid) where usename = 'door'";
    assert_eq!(site.database.sql(encrypted), "t");
    assert!(!door.log().contains(PASSWORD));

    good.write("password", "open-barley");
    let run = refused("", Some(&good)).fails_with("password");
    assert!(!run.stderr.contains("barley"));
}
