//! `depthgate models`, against a server on the loopback, and what the models do to start-up.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use depthgate::pipeline::{ModelFile, Models};

use super::Files;
use crate::support::daemon::{Run, depthgate};
use crate::support::{mean_colour_network, models};

const YUNET: &str = ModelFile::YUNET.name;
const DLIB: &str = ModelFile::DLIB.name;
const RESNET: &str = ModelFile::RESNET.name;

/// Serves whatever `body` gives for a file's name, or 404, and returns its address. A name under
/// `moved/` is redirected, as a hub does with its large files.
fn serve(body: impl Fn(&str) -> Option<Box<dyn Read>> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let name = request[0]
                .split(' ')
                .nth(1)
                .unwrap()
                .trim_start_matches('/');
            if let Some(name) = name.strip_prefix("moved/") {
                let headers =
                    format!("Location: /{name}\r\nContent-Length: 0\r\nConnection: close");
                write!(stream, "HTTP/1.1 302 Found\r\n{headers}\r\n\r\n").unwrap();
                continue;
            }
            // The client may hang up first.
            let _ = match body(name) {
                Some(mut body) => (stream
                    .write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"))
                .and_then(|()| io::copy(&mut body, &mut stream).map(drop)),
                None => stream.write_all(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n"),
            };
        }
    });
    address
}

fn packed(file: impl Read + 'static) -> Box<dyn Read> {
    Box::new(bzip2::read::BzEncoder::new(
        file,
        bzip2::Compression::fast(),
    ))
}

/// The binary with no environment, and so no proxy, on the data directory `data`.
fn command(files: &Files, line: &str) -> Command {
    let mut command = depthgate();
    command.env_clear().current_dir(files.path(""));
    command
        .env("DEPTHGATE_DATA_DIR", "data")
        .args(line.split(' '));
    command
}

fn run(files: &Files, line: &str) -> Run {
    Run::of(&mut command(files, line))
}

fn fetch(files: &Files, from: &str) -> Run {
    run(
        files,
        &format!("models fetch --daemon-only --json --from {from}"),
    )
}

fn states(run: &Run) -> Vec<String> {
    let state = |line: &serde_json::Value| line["state"].as_str().unwrap_or("error").to_owned();
    run.objects().iter().map(state).collect()
}

#[test]
fn fetch_gets_what_is_missing_or_damaged_and_one_failure_does_not_stop_it() {
    let Some(folder) = models() else { return };
    let files = Files::new();
    assert_eq!(
        states(&run(&files, "models list --json").exits(0)),
        ["missing"; 3]
    );
    let [yunet, dlib] = [YUNET, DLIB].map(|name| folder.join(name));

    let only_dlib =
        serve(move |name| (name == DLIB).then(|| Box::new(fs::File::open(&dlib).unwrap()) as _));
    let half = fetch(&files, &only_dlib).fails_with("404");
    assert_eq!(states(&half), ["error", "fetched"]);
    let data = fs::metadata(files.path("data")).unwrap();
    assert_eq!(data.permissions().mode() & 0o007, 0);

    let only_yunet = serve(move |name| {
        (name == format!("{YUNET}.bz2")).then(|| packed(fs::File::open(&yunet).unwrap()))
    });
    assert_eq!(
        states(&fetch(&files, &only_yunet).exits(0)),
        ["fetched", "installed"]
    );

    files.write(&format!("data/models/{YUNET}"), "cut short");
    run(&files, "models list").fails_with("it has 9 of the published 232589 bytes");
    assert_eq!(
        states(&fetch(&files, &only_yunet).exits(0)),
        ["replaced", "installed"]
    );
    assert_eq!(fs::read_dir(files.path("data/models")).unwrap().count(), 2);
    let models = Models::open(&files.path("data/models")).unwrap().unwrap();
    assert_eq!(models.embedder().dimensions(), 128);
}

#[test]
fn resnet_is_fetched_though_the_others_fail_and_is_known_under_either_name() {
    let Some(folder) = models() else { return };
    let (published, _) = ModelFile::RESNET.find(&folder).unwrap().unwrap();
    let mirror = serve(move |name| {
        (name == "model.safetensors").then(|| Box::new(fs::File::open(&published).unwrap()) as _)
    });
    let files = Files::new();
    let fetch_all = || run(&files, &format!("models fetch --json --from {mirror}moved")).exits(2);
    let another_model = files.write("data/models/model.safetensors", "another model");
    assert_eq!(states(&fetch_all()), ["error", "error", "fetched"]);
    assert_eq!(fs::read(&another_model).unwrap(), b"another model");

    fs::rename(files.path(&format!("data/models/{RESNET}")), another_model).unwrap();
    let again = fetch_all();
    assert_eq!(states(&again), ["error", "error", "installed"]);
    assert_eq!(again.objects()[2]["path"], "data/models/model.safetensors");
}

#[test]
fn a_damaged_resnet_is_reported_but_does_not_stop_what_does_not_need_it() {
    let files = Files::new();
    files.write(&format!("data/models/{RESNET}"), "cut short");
    files.capture("face", &super::face(1));
    run(&files, "models list").fails_with(&format!("{RESNET} is damaged"));
    run(&files, "inspect face.png").exits(0);
}

#[test]
fn fetch_keeps_nothing_but_the_published_bytes() {
    type Body = fn() -> Box<dyn Read>;
    let bodies: [(Body, &str); 4] = [
        (|| Box::new(&b"<html>Sign in</html>"[..]), "it has 20 of"),
        (|| Box::new(io::repeat(0).take(232_589)), "its SHA-256"),
        (|| Box::new(io::repeat(0)), "longer than"),
        (
            || packed(io::repeat(0).take(1 << 20)),
            ".bz2: it is longer than",
        ),
    ];
    for (body, words) in bodies {
        let files = Files::new();
        let old = files.write(&format!("data/models/{YUNET}"), "old");
        fetch(
            &files,
            &serve(move |name| name.starts_with(YUNET).then(body)),
        )
        .fails_with(words)
        .fails_with("To place it by hand");
        assert_eq!(fs::read(old).unwrap(), b"old");
        assert_eq!(fs::read_dir(files.path("data/models")).unwrap().count(), 1);
    }
}

#[test]
fn fetch_asks_the_proxy_that_the_environment_names() {
    let (asked, requests) = std::sync::mpsc::channel();
    let proxy = serve(move |target| asked.send(target.to_owned()).ok().and(None));
    let (files, mirror) = (Files::new(), serve(|_| None));
    let mut fetch = command(&files, &format!("models fetch --from {mirror}"));
    Run::of(fetch.env("http_proxy", proxy)).exits(2);
    assert_eq!(requests.try_recv().unwrap(), format!("{mirror}{YUNET}"));
}

#[test]
fn a_damaged_model_stops_every_command_that_would_load_it() {
    let files = Files::new();
    files.write(
        &format!("data/models/{DLIB}"),
        vec![0; ModelFile::DLIB.bytes],
    );
    files.capture("set/ada/0", &super::face(1));
    files.capture("set/ada/1", &super::face(1));
    for line in [
        "serve --camera none",
        "demo",
        "eval set",
        "inspect set/ada/0.png",
    ] {
        run(&files, line)
            .fails_with(&format!("{DLIB} is damaged"))
            .fails_with("depthgate models fetch");
    }
}

#[test]
fn a_missing_model_is_named_but_is_no_error() {
    let Some(folder) = models() else { return };
    let files = Files::new();
    files.capture("face", &super::face(1));
    symlink(
        folder.join(YUNET).canonicalize().unwrap(),
        files.path(YUNET),
    )
    .unwrap();
    let run = run(&files, "inspect face.png --models .").exits(0);
    assert!(
        run.stderr.contains(&format!("{DLIB} is missing")),
        "{run:#?}"
    );
}

#[test]
fn the_folder_is_the_flags_then_the_variables_then_the_files() {
    let files = Files::new();
    files.write("etc/c.toml", "models = 'file'");
    for (flags, variable, folder) in [
        (
            " --config etc/c.toml --models flag",
            Some("variable"),
            "flag",
        ),
        (" --config etc/c.toml", Some("variable"), "variable"),
        (" --config etc/c.toml", None, "etc/file"),
        ("", None, "data/models"),
    ] {
        let mut list = command(&files, &format!("models list --json{flags}"));
        let list = Run::of(list.envs(variable.map(|value| ("DEPTHGATE_MODELS", value))));
        assert_eq!(list.objects()[0]["path"], format!("{folder}/{YUNET}"));
    }
}

#[test]
fn an_own_embedding_takes_the_place_of_dlibs_or_stops_start_up() {
    let files = Files::new();
    files.write(
        "c.toml",
        "[embedding]\nfile = 'own.onnx'\npreset = 'arcface'",
    );
    let serve = || run(&files, "serve --camera none --config c.toml");
    serve().fails_with("cannot read the model own.onnx");
    files.write("own.onnx", mean_colour_network(96));
    serve().fails_with("own.onnx: its input is 1x3x96x96");
    files.write("own.onnx", mean_colour_network(112));
    serve().fails_with(&format!("{YUNET} is missing"));
    let list = run(&files, "models --json --config c.toml").exits(0);
    assert_eq!(states(&list), ["missing", "missing", "installed"]);
}
