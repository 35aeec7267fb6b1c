//! Everything that is held on one person, as files in open formats.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Engine, EngineError, templates, work};
use crate::face::Crop;
use crate::frame::{CameraFile, EncodedCapture};
use crate::store::{Alias, Event, Person};

/// The file of an export that holds the person's record and events.
pub const EXPORT_RECORD: &str = "person.json";

/// A file's name within an export, and its bytes.
pub type ExportFile = (String, Vec<u8>);

impl Engine {
    /// A person's record and retained events, and each sample as a capture in a folder of its own,
    /// since each has its own `camera.json`.
    pub async fn export_person(&self, alias: Alias) -> Result<Vec<ExportFile>, EngineError> {
        let actor = self.actor();
        let (person, crops) = self
            .blocking(move |core| {
                let store = core.store.lock();
                let person = core.current(core.roster.read().person(&alias)?);
                let crops = person
                    .samples
                    .iter()
                    .map(|sample| store.crop(person.id, sample.id));
                let crops: Vec<_> = crops.collect::<Result<_, _>>()?;
                core.record(actor, Event::Exported { person: person.id })?;
                Ok((person, crops))
            })
            .await?;
        let events = self.exported_events(person.id).await?;
        work::blocking(move || {
            let (mut files, mut samples) = (Vec::new(), Vec::new());
            for (number, crop) in (1..).zip(crops) {
                let crop = templates::decode_crop(person.id, &crop)?;
                let parts = capture_files(&format!("sample-{number:03}"), &crop);
                let names: Vec<_> = parts.iter().map(|(name, _)| name).collect();
                samples.push(json!({ "photo": matches!(crop, Crop::Photo(_)), "files": names }));
                files.extend(parts);
            }
            let record = format!("{:#}\n", record(&person, samples, events));
            files.insert(0, (EXPORT_RECORD.to_owned(), record.into_bytes()));
            Ok(files)
        })
        .await
    }
}

fn capture_files(folder: &str, crop: &Crop) -> Vec<ExportFile> {
    let capture = match crop {
        Crop::Capture(crop) => EncodedCapture::encode(crop.frame()),
        Crop::Photo(crop) => EncodedCapture::encode_photo(&crop.colour),
    };
    let mut files = vec![(format!("{folder}/capture.png"), capture.colour)];
    if let Some(depth) = capture.depth {
        let camera = format!("{}\n", json!(capture.camera));
        files.push((format!("{folder}/capture.depth.png"), depth));
        files.push((
            format!("{folder}/{}", CameraFile::NAME),
            camera.into_bytes(),
        ));
    }
    files
}

fn record(person: &Person, samples: Vec<Value>, events: Vec<Value>) -> Value {
    let consents = person.consents.iter().map(|consent| {
        json!({ "text": consent.text, "time": consent.time, "notice": consent.notice, "by": consent.actor.to_string() })
    });
    json!({
        "format": "depthgate-person-1",
        "exported": Timestamp::now(),
        "id": person.id.to_string(),
        "person": person.alias,
        "name": person.name,
        "card": person.card.as_ref().map(|card| card.as_str()),
        "galleries": person.galleries,
        "suspended": person.suspended,
        "expired": person.expired,
        "expires": person.expires,
        "created": person.created,
        "updated": person.updated,
        "last_seen": person.last_seen,
        "consents": consents.collect::<Value>(),
        "samples": samples,
        "events": events,
    })
}
