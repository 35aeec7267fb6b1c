//! Tokens, certificates and a daemon on TCP, from the command line. Only loopback is ever bound.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::daemon::{Daemon, Run, depthgate};

fn run_in(folder: &Path, line: &str) -> Run {
    Run::of(depthgate().current_dir(folder).args(line.split(' ')))
}

fn url(daemon: &Daemon) -> String {
    daemon.status()["listen"].as_str().unwrap().to_owned()
}

#[test]
fn a_token_works_until_it_is_revoked_and_is_never_shown_again() {
    let serve = "--camera none --listen 127.0.0.1:0 --log-level trace".split(' ');
    let daemon = Daemon::start_with(|command| command.args(serve.clone()));
    let made = daemon
        .run(&["tokens", "create", "front door", "--role", "client"])
        .exits(0);
    let token = made.stdout.trim();
    let remote = |daemon: &Daemon, command| {
        Run::of(
            depthgate()
                .args([command, "--server", &url(daemon)])
                .env("DEPTHGATE_TOKEN", token),
        )
    };
    remote(&daemon, "status").exits(0);
    remote(&daemon, "people").fails_with("the role client may not call ListPeople");
    let listed = daemon.run(&["tokens", "list", "--json"]).exits(0);
    assert_eq!(listed.object()["name"], "front door");
    let secret = token.rsplit('_').next().unwrap();
    assert!(!listed.stdout.contains(secret) && !daemon.log().contains(secret));
    let mistaken = daemon
        .run(&["tokens", "revoke", token])
        .fails_with("16 hex digits");
    assert!(!mistaken.stderr.contains(secret));

    let daemon = daemon.restart_with(|command| command.args(serve.clone()));
    remote(&daemon, "status").exits(0);
    daemon
        .run(&["tokens", "revoke", listed.object()["id"].as_str().unwrap()])
        .exits(0);
    remote(&daemon, "status").fails_with("revoked");
    let daemon = daemon.restart_with(|command| command.args(serve.clone()));
    remote(&daemon, "status").fails_with("revoked");
    let events = daemon.run(&["events", "--json"]).exits(0);
    let kinds: Vec<_> = events
        .objects()
        .iter()
        .map(|event| event["kind"].clone())
        .collect();
    for kind in ["token_created", "token_revoked"] {
        assert!(kinds.contains(&kind.into()), "{kinds:?}");
    }
    assert!(!events.stdout.contains(secret));
}

#[test]
fn certificates_from_cert_give_tls_and_mutual_tls() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| run_in(folder.path(), line);
    for line in [
        "cert door.example 192.0.2.7",
        "cert --client desk",
        "cert --out other",
    ] {
        run(line).exits(0);
    }
    let key = folder.path().join("server.key");
    let before = fs::read(&key).unwrap();
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    run("cert").fails_with("never overwritten");
    run("cert https://door.example").fails_with("no scheme or port");
    assert_eq!(fs::read(&key).unwrap(), before);

    let tls = "--camera none --listen 127.0.0.1:0 --tls-cert server.crt --tls-key";
    run(&format!("serve --data-dir d {tls} other/server.key"))
        .fails_with("not the certificate's key");
    run(&format!("serve --data-dir d {tls} server.crt")).fails_with("no unencrypted private key");
    let line = format!("{tls} server.key");
    let daemon = Daemon::start_with(|serve| serve.current_dir(&folder).args(line.split(' ')));
    let token = daemon
        .run(&["tokens", "create", "desk", "--role", "auditor"])
        .exits(0)
        .stdout;
    // As a Windows editor saves it.
    fs::write(
        folder.path().join("token"),
        format!("\u{feff}{}\r\n", token.trim()),
    )
    .unwrap();
    let status = |url: &str, rest| run(&format!("status --token-file token --server {url} {rest}"));
    status(&url(&daemon), "--ca server.crt").exits(0);
    (daemon.run(&["status", "--token-file", "token"])).fails_with("needs --server");
    status(
        &url(&daemon).replace("127.0.0.1", "localhost"),
        "--ca server.crt",
    )
    .exits(0);
    status(&url(&daemon), "--ca other/server.crt").fails_with("certificate");
    status(&url(&daemon).replace("https", "http"), "--json").exits(2);

    let line = format!("{line} --tls-client-ca desk.crt");
    let daemon = daemon.restart_with(|serve| serve.current_dir(&folder).args(line.split(' ')));
    let url = url(&daemon);
    status(
        &url,
        "--ca server.crt --client-cert desk.crt --client-key desk.key",
    )
    .exits(0);
    status(&url, "--ca server.crt").exits(2);
    status(
        &url,
        "--ca server.crt --client-cert other/server.crt --client-key other/server.key",
    )
    .exits(2);
}

/// The address is one kept for documentation, which no machine has, and is refused before any bind.
#[test]
fn an_address_beyond_loopback_needs_tls() {
    let folder = tempfile::tempdir().unwrap();
    let serve = "serve --data-dir d --camera none";
    run_in(folder.path(), &format!("{serve} --listen 192.0.2.1:7443")).fails_with("needs TLS");
    fs::write(
        folder.path().join("c.toml"),
        "listen = '[2001:db8::1]:7443'",
    )
    .unwrap();
    run_in(folder.path(), &format!("{serve} --config c.toml")).fails_with("needs TLS");
}
