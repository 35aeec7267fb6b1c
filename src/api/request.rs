//! From the wire's messages to the engine's checked types.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use tonic::metadata::MetadataMap;

use super::proto;
use crate::engine::{
    EngineError, Enrollee, Medium, Overrides, PersonUpdate, Question, Terms, Upload,
};
use crate::frame::{CameraFile, EncodedCapture};
use crate::store::{GalleryName, NameError};

/// The most candidates in an answer, and the most items in a page.
const MAX_ITEMS: u32 = 1000;

/// Labels are sent back, and an error travels in a header of a few kilobytes.
const LABEL_CHARS: usize = 200;

pub(super) fn required<T: FromStr<Err = NameError>>(text: &str) -> Result<T, EngineError> {
    Ok(text.parse()?)
}

/// An empty field is an absent one.
pub(super) fn optional<T: FromStr<Err = NameError>>(text: &str) -> Result<Option<T>, EngineError> {
    (!text.is_empty()).then(|| required(text)).transpose()
}

pub(super) fn gallery(name: &str) -> Result<GalleryName, EngineError> {
    Ok(optional(name)?.unwrap_or_default())
}

pub(super) fn galleries(names: &[String]) -> Result<BTreeSet<GalleryName>, EngineError> {
    if names.len() > MAX_ITEMS as usize {
        return Err(EngineError::Invalid("too many galleries are named".into()));
    }
    names.iter().map(|name| required(name)).collect()
}

/// A count in which zero means `default`, and too many means as many as allowed.
pub(super) fn count(asked: u32, default: u32) -> usize {
    (if asked == 0 {
        default
    } else {
        asked.min(MAX_ITEMS)
    }) as usize
}

/// The name after which a page starts.
pub(super) fn page_start(token: &str) -> Result<String, EngineError> {
    let name = hex::decode(token)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    name.ok_or_else(|| EngineError::Invalid("the page token is not one that was sent".into()))
}

pub(super) fn verification(call: &proto::VerifyRequest) -> Result<Question, EngineError> {
    Ok(Question {
        gallery: gallery(&call.gallery)?,
        claim: Some(required(&call.person)?),
        top: 1,
    })
}

pub(super) fn enrollee(who: Option<proto::Enrollee>) -> Result<Enrollee, EngineError> {
    let who = who.unwrap_or_default();
    Ok(Enrollee {
        alias: required(&who.person)?,
        name: optional(who.name.trim())?,
        consent: Some(required(&who.consent)?),
        galleries: galleries(&who.galleries)?,
        overrides: overrides(who.overrides),
        notice: optional(who.notice.trim())?,
        terms: Terms {
            card: optional(who.card.trim())?.map(Some),
            expires: who.expires.map(expiry).transpose()?.map(Some),
            by_admin: false,
        },
        request: optional(&who.request_id)?,
        authority: Default::default(),
    })
}

fn expiry(time: prost_types::Timestamp) -> Result<jiff::Timestamp, EngineError> {
    jiff::Timestamp::new(time.seconds, time.nanos)
        .map_err(|_| EngineError::Invalid("the expiry is not a time before the year 10000".into()))
}

pub(super) fn overrides(asked: Option<proto::Overrides>) -> Overrides {
    let asked = asked.unwrap_or_default();
    Overrides {
        duplicate: asked.duplicate,
        not_this_person: asked.not_this_person,
    }
}

pub(super) fn update(update: &proto::UpdatePersonRequest) -> Result<PersonUpdate, EngineError> {
    let name = update.name.as_deref().map(|name| optional(name.trim()));
    let card = update.card.as_deref().map(|card| optional(card.trim()));
    let expires = update.expires.map(expiry).transpose()?;
    if expires.is_some() && update.clear_expires {
        return Err(EngineError::Invalid(
            "an expiry cannot be both set and cleared".into(),
        ));
    }
    Ok(PersonUpdate {
        terms: Terms {
            card: card.transpose()?,
            expires: (expires.is_some() || update.clear_expires).then_some(expires),
            by_admin: false,
        },
        name: name.transpose()?,
        join: galleries(&update.add_galleries)?,
        leave: galleries(&update.remove_galleries)?,
    })
}

/// A capture's label, safe to print, and cut from the front since a path ends in what matters.
pub(super) fn label(capture: &proto::Capture) -> String {
    let label = &capture.label;
    let start = label
        .char_indices()
        .nth_back(LABEL_CHARS - 1)
        .map_or(0, |(at, _)| at);
    label[start..].replace(char::is_control, "\u{fffd}")
}

/// `number` is the capture's place among several, from 1.
pub(super) fn upload(capture: proto::Capture, number: Option<usize>) -> Upload {
    let label = match (number, label(&capture)) {
        (Some(number), label) if label.is_empty() => format!("capture {number}"),
        (Some(number), label) => format!("capture {number} ({label})"),
        (None, label) if label.is_empty() => "the capture".to_owned(),
        (None, label) => label,
    };
    let camera = capture.camera.unwrap_or_default();
    Upload {
        label,
        medium: if capture.photo {
            Medium::Photo
        } else {
            Medium::Depth
        },
        capture: EncodedCapture {
            colour: capture.colour,
            depth: Some(capture.depth).filter(|file| !file.is_empty()),
            camera: CameraFile {
                fx: camera.fx,
                fy: camera.fy,
                cx: camera.cx,
                cy: camera.cy,
                depth_unit_mm: camera.depth_unit_mm,
            },
        },
    }
}

/// The caller's deadline. tonic reads this header too, but keeps the result to itself.
pub(super) fn timeout(metadata: &MetadataMap) -> Option<Duration> {
    let text = metadata.get("grpc-timeout")?.to_str().ok()?;
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    Some(unit * digits.parse::<u32>().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_read_as_a_client_writes_them() {
        for millis in [0, 1, 250, 5_000, 200_000, 86_400_000_000] {
            let mut request = tonic::Request::new(());
            request.set_timeout(Duration::from_millis(millis));
            assert_eq!(
                timeout(request.metadata()),
                Some(Duration::from_millis(millis))
            );
        }
        for bad in ["", "S", "5", "-1S", "99999999999H"] {
            let mut metadata = MetadataMap::new();
            metadata.insert("grpc-timeout", bad.parse().unwrap());
            assert_eq!(timeout(&metadata), None);
        }
    }

    #[test]
    fn a_label_is_short_and_printable() {
        let capture = proto::Capture {
            label: format!("{}\u{1b}/a.png", "é".repeat(5000)),
            ..Default::default()
        };
        let label = label(&capture);
        assert_eq!(label.chars().count(), LABEL_CHARS);
        assert!(label.ends_with("é\u{fffd}/a.png"));
    }
}
