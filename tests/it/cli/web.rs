//! The pages' server, over plain HTTP. `tests/web/` has the tests in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use base64::prelude::*;
use serde_json::{Value, json};
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use super::Files;
use crate::support::daemon::{Daemon, Run, depthgate, wait_for};

struct Site {
    daemon: Daemon,
    url: String,
}

impl Site {
    fn start(flags: &[&str]) -> Self {
        let daemon = Daemon::start_with(|serve| {
            let usual = ["--listen", "127.0.0.1:0", "--log-level", "trace"];
            serve.args(usual).args(flags)
        });
        let url = daemon.status()["listen"].as_str().unwrap().to_owned();
        Self { daemon, url }
    }

    fn token(&self, role: &str) -> String {
        let made = self.daemon.run(&["tokens", "create", role, "--role", role]);
        made.exits(0).stdout.trim().to_owned()
    }

    fn send(&self, path: &str, headers: &[(&str, &str)], body: Option<&str>) -> Response<Body> {
        let config = Agent::config_builder().http_status_as_error(false);
        let agent = config.proxy(None).build().new_agent();
        let mut request = Request::builder().uri(format!("{}{path}", self.url));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        match body {
            Some(body) => agent.run(request.method("POST").body(body).unwrap()),
            None => agent.run(request.body(()).unwrap()),
        }
        .unwrap()
    }

    fn stream(&self, token: &str, rpc: &str, body: &str) -> impl Iterator<Item = Value> + use<> {
        let headers = [("authorization", &*format!("Bearer {token}"))];
        let reply = self.send(&format!("/api/{rpc}"), &headers, Some(body));
        let lines = BufReader::new(reply.into_body().into_reader()).lines();
        lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap())
    }

    fn call(&self, token: &str, rpc: &str, body: &str) -> Value {
        self.stream(token, rpc, body).next().unwrap()
    }
}

#[test]
fn pages_have_a_policy_and_refuse_foreign_hosts_and_origins() {
    let files = Files::new();
    let config = files.path("config.toml");
    std::fs::write(&config, "hosts = ['door.example']").unwrap();
    let site = Site::start(&["--camera", "none", "--config", config.to_str().unwrap()]);
    let bearer = format!("Bearer {}", site.token("admin"));
    let pages = ["/", "/kiosk", "/kiosk/words.json", "/assets/shared/api.js"];
    let pages = pages.map(|path| (path, None));
    for (path, body) in pages.into_iter().chain([("/api/Status", Some("{}"))]) {
        for (header, status) in [
            (("origin", &*site.url), 200),
            (("host", "localhost:1"), 200),
            (("host", "door.example"), 200),
            (("host", "other.example"), 403),
            (("origin", "http://other.example"), 403),
            (("origin", "http://127.0.0.1:1"), 403),
            (("origin", "null"), 403),
        ] {
            let reply = site.send(path, &[header, ("authorization", &bearer)], body);
            assert_eq!(reply.status(), status, "{path} with {header:?}");
            let policy = reply.headers()["content-security-policy"].to_str().unwrap();
            assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
            assert_eq!(reply.headers()["cache-control"], "no-store");
        }
    }
    assert_eq!(site.send("/kiosk", &[], None).status(), 200);
    assert_eq!(site.send("/api/Status", &[], Some("{}")).status(), 401);
    for missing in ["/robots.txt", "/assets/%2e%2e/Cargo.toml"] {
        assert_eq!(site.send(missing, &[], None).status(), 404);
    }
}

#[test]
fn json_passes_the_same_guard_and_no_token_is_logged() {
    let site = Site::start(&["--camera", "none"]);
    let [admin, client] = ["admin", "client"].map(|role| site.token(role));
    assert_eq!(
        site.call(&client, "WhoAmI", "{}"),
        json!({"role": "ROLE_CLIENT", "galleries": [], "mayPreview": false, "scores": false})
    );
    let wrong = format!("{admin}0");
    let swollen = format!(r#"{{"captures":[{}{{}}]}}"#, "{},".repeat(70_000));
    for (token, rpc, body, code) in [
        (&wrong, "Status", "not JSON", "UNAUTHENTICATED"),
        (&client, "ListPeople", "{}", "PERMISSION_DENIED"),
        (&client, "Preview", "{}", "PERMISSION_DENIED"),
        (&admin, "Unlisted", "{}", "UNIMPLEMENTED"),
        (&admin, "Status", "{} {}", "INVALID_ARGUMENT"),
        (&admin, "Status", r#"{"typo":1}"#, "INVALID_ARGUMENT"),
        (&admin, "GetPerson", r#"{"person":"ada"}"#, "NOT_FOUND"),
        (&admin, "Enroll", &swollen, "RESOURCE_EXHAUSTED"),
    ] {
        assert_eq!(site.call(token, rpc, body)["error"]["code"], code, "{rpc}");
    }

    // Both refusals come though the body never does.
    for (token, status) in [(&wrong, b"HTTP/1.1 401"), (&admin, b"HTTP/1.1 429")] {
        let mut line = TcpStream::connect(&site.url["http://".len()..]).unwrap();
        let head = "POST /api/Status HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9999999";
        write!(line, "{head}\r\nauthorization: Bearer {token}\r\n\r\n").unwrap();
        let mut start = [0; 12];
        line.read_exact(&mut start).unwrap();
        assert_eq!(&start, status);
    }

    let mut views = site.stream(&admin, "Preview", "{}");
    assert_eq!(views.next().unwrap()["state"], "PREVIEW_STATE_CAMERA_DOWN");
    let id = admin.split('_').nth(1).unwrap();
    site.daemon.run(&["tokens", "revoke", id]).exits(0);
    assert_eq!(views.last().unwrap()["error"]["code"], "UNAUTHENTICATED");

    site.send(&format!("/kiosk?token={client}"), &[], None);
    let log = site.daemon.log();
    assert!(log.contains("no valid token"), "{log}");
    for token in [&admin, &client] {
        assert!(!log.contains(token.rsplit('_').next().unwrap()), "{log}");
    }
}

#[test]
fn a_kiosk_sees_the_camera_only_during_its_own_enrolment() {
    let site = Site::start(&["--camera", "simulated"]);
    let [enroller, kiosk, other] = ["enroller", "kiosk", "kiosk"].map(|role| site.token(role));
    let picture = |view: Value| {
        let jpeg = BASE64_STANDARD.decode(view["jpeg"].as_str()?).ok()?;
        Some(image::load_from_memory(&jpeg).ok()?.into_rgb8())
    };
    let first = |token, body| {
        site.stream(token, "Preview", body)
            .find_map(picture)
            .unwrap()
    };
    for body in ["{}", r#"{"depth":true}"#] {
        assert_eq!(first(&enroller, body).dimensions(), (640, 480));
    }
    let withheld = json!({"state": "PREVIEW_STATE_WITHHELD", "jpeg": ""});
    let is_withheld = |token| {
        let mut views = site.stream(token, "Preview", "{}");
        views.find(|view| view["state"] != "PREVIEW_STATE_CAMERA_DOWN") == Some(withheld.clone())
    };
    assert!(is_withheld(&kiosk));

    let request = r#"{"enrollee":{"person":"ada","consent":"yes"},"samples":20,"guided":true}"#;
    let mut enrolment = site.stream(&kiosk, "EnrollLive", request);
    assert!(enrolment.next().unwrap()["progress"].is_object());
    assert!(!is_withheld(&kiosk));
    assert!(is_withheld(&other));

    // Hanging up is what a closed page does.
    drop(enrolment);
    wait_for("the turn to end", || is_withheld(&kiosk).then_some(()));
    assert_eq!(site.daemon.status()["people"], 0);
}

#[test]
fn the_kiosks_words_come_from_the_configured_file() {
    let files = Files::new();
    let (config, words) = (files.path("config.toml"), files.path("words.json"));
    std::fs::write(&config, "kiosk_words = 'words.json'").unwrap();
    let flags = ["--camera", "none", "--config", config.to_str().unwrap()];

    std::fs::write(&words, r#"{"no such": "word"}"#).unwrap();
    let mut serve = depthgate();
    serve.env("DEPTHGATE_DATA_DIR", files.path("data"));
    Run::of(serve.arg("serve").args(flags)).fails_with("there is no key \"no such\"");

    let mut expected: Value =
        serde_json::from_str(include_str!("../../../web/kiosk/words.json")).unwrap();
    let mut built_in = expected.as_object_mut().unwrap().iter_mut();
    let (key, word) = built_in.find(|(_, word)| word.is_string()).unwrap();
    *word = json!("Grüezi");
    std::fs::write(&words, format!("\u{feff}{}", json!({ key: word }))).unwrap();
    let site = Site::start(&flags);
    let reply = site.send("/kiosk/words.json", &[], None).into_body();
    let served: Value = serde_json::from_reader(reply.into_reader()).unwrap();
    assert_eq!(served, expected);
}
