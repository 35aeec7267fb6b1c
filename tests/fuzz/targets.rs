//! libFuzzer targets for our parsers; `FUZZ_TARGET` names the one to run. `make fuzz`
//! runs them all. Signed formats are met as an attacker without the key meets them, and what lies
//! under a seal has a target of its own.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use depthgate::engine::{Expiry, PeopleList};
use depthgate::face::Crop;
use depthgate::features::Embedder;
use depthgate::frame::{CameraFile, EncodedCapture};
use depthgate::store::{Alias, CardNumber, Secret, events, parsers};

/// The master key of the store that `run.sh` takes its seeds from.
static KEY: LazyLock<Secret> = LazyLock::new(|| Secret::from_bytes(&[0x11; 32]).expect("32 bytes"));

fn target(name: &str) -> fn(&[u8]) -> bool {
    match name {
        "capture" => capture,
        "crop" => |bytes| Crop::from_bytes(bytes).is_ok(),
        "dlib" => |bytes| Embedder::dlib(bytes).is_ok(),
        "request" => |bytes| depthgate::api::check_shape(bytes).is_ok(),
        "list" => |bytes| PeopleList::parse(bytes, &jiff::tz::TimeZone::UTC).is_ok(),
        "typed" => typed,
        "keys" => |bytes| {
            parsers::master_key(bytes).is_some()
                | parsers::key_file_id(bytes).is_some()
                | parsers::key_file(bytes, &KEY).is_some()
        },
        "ledger" => |bytes| {
            black_box(parsers::ledger(bytes, &KEY));
            parsers::anchor(bytes, &KEY).is_some()
        },
        "records" => |bytes| parsers::person(bytes).is_some() | parsers::backup_item(bytes),
        "backup" => |bytes| parsers::backup(bytes, &KEY).is_ok(),
        "events" => |bytes| events::parse_untrusted(bytes).is_ok(),
        other => panic!("there is no fuzz target {other:?}"),
    }
}

/// A colour file and a depth file, with `DEPTH` between them.
fn capture(bytes: &[u8]) -> bool {
    let Some(at) = bytes.windows(5).position(|window| window == b"DEPTH") else {
        return false;
    };
    let (colour, depth) = (bytes[..at].to_vec(), Some(bytes[at + 5..].to_vec()));
    EncodedCapture {
        colour,
        depth,
        camera: CameraFile::default(),
    }
    .decode()
    .is_ok()
}

/// Ids, card numbers and dates. Reading one a second time must not change it.
fn typed(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(alias) = text.parse::<Alias>() {
        assert!(
            alias
                .as_str()
                .parse::<Alias>()
                .is_ok_and(|again| again == alias)
        );
    }
    text.parse::<CardNumber>().map(|card| card.key()).is_ok() | Expiry::parse(&text).is_ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static TARGET: LazyLock<fn(&[u8]) -> bool> =
        LazyLock::new(|| target(&std::env::var("FUZZ_TARGET").unwrap_or_default()));
    black_box(TARGET(bytes));
});
