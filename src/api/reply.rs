//! From the engine's results to the wire's messages.

use std::sync::Arc;

use prost::Message;

use super::proto;
use crate::engine::checkup::Finding;
use crate::engine::{
    Answer, Enrolment, ExportFile, Gallery, Medium, Outcome, Page, Progress, Reason, Receipt,
    Source, Status,
};
use crate::face::{Liveness, RefusalKind};
use crate::pipeline::{Profile, SiteCalibration};
use crate::store::Person;

/// A page ends once it passes this, to stay under the 4 MiB that clients accept by default.
const PAGE_BYTES: usize = 2 << 20;

/// The most of an exported file in one message.
const PART_BYTES: usize = 1 << 20;

fn outcome(outcome: Outcome) -> i32 {
    use proto::Outcome as Wire;
    i32::from(match outcome {
        Outcome::Match => Wire::Match,
        Outcome::Unknown => Wire::Unknown,
        Outcome::Ambiguous => Wire::Ambiguous,
        Outcome::Refused(RefusalKind::NoFace) => Wire::NoFace,
        Outcome::Refused(RefusalKind::SeveralFaces) => Wire::SeveralFaces,
        Outcome::Refused(RefusalKind::PoorQuality) => Wire::PoorQuality,
        Outcome::Refused(RefusalKind::Spoof) => Wire::Spoof,
        Outcome::CameraDown => Wire::CameraDown,
        Outcome::Enrolled => Wire::Enrolled,
        Outcome::Conflict => Wire::Conflict,
    })
}

fn source(source: Source) -> i32 {
    i32::from(match source {
        Source::Upload => proto::Source::Upload,
        Source::Kinect => proto::Source::Kinect,
        Source::Replay => proto::Source::Replay,
        Source::Simulated => proto::Source::Simulated,
        Source::None => proto::Source::None,
    })
}

fn liveness(liveness: Liveness) -> i32 {
    i32::from(match liveness {
        Liveness::Passed => proto::Liveness::Passed,
        Liveness::Failed => proto::Liveness::Failed,
        Liveness::NotAssessed => proto::Liveness::NotAssessed,
    })
}

/// A time as it is sent.
pub fn time(time: jiff::Timestamp) -> Option<prost_types::Timestamp> {
    let wire = prost_types::Timestamp {
        seconds: time.as_second(),
        nanos: time.subsec_nanosecond(),
    };
    Some(wire.normalized())
}

fn count(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

pub(super) fn answer(answer: Answer) -> proto::Answer {
    let candidates = answer.candidates.iter().map(|c| proto::Candidate {
        person: c.key.as_str().to_owned(),
        score: c.score,
        rise: c.rise,
        adm: c.adm,
        embedding: c.embedding,
    });
    proto::Answer {
        outcome: outcome(answer.reason.outcome()),
        reason: answer.reason.code().to_owned(),
        message: answer.reason.message().into_owned(),
        source: source(answer.source),
        liveness: liveness(answer.liveness),
        person: answer.person.map(|alias| alias.as_str().to_owned()),
        candidates: candidates.collect(),
        photo: answer.medium == Medium::Photo,
    }
}

/// `labels` are those of the uploads, in order.
pub(super) fn enrolment(enrolment: Enrolment, labels: Vec<String>) -> proto::EnrollResponse {
    let captures = enrolment.captures.iter().zip(labels);
    let captures = captures.map(|(report, label)| proto::CaptureReport {
        label,
        used: report.reason.outcome() == Outcome::Enrolled,
        outcome: outcome(report.reason.outcome()),
        reason: report.reason.code().to_owned(),
        message: report.reason.message().into_owned(),
        liveness: liveness(report.liveness),
        photo: report.medium == Medium::Photo,
    });
    let mut failed = enrolment.overridden.iter().chain([&enrolment.reason]);
    let duplicate_of = failed.find_map(|reason| match reason {
        Reason::Duplicate(alias) => Some(alias.as_str().to_owned()),
        _ => None,
    });
    let overridden = enrolment.overridden.iter().map(|r| r.code().to_owned());
    proto::EnrollResponse {
        outcome: outcome(enrolment.reason.outcome()),
        reason: enrolment.reason.code().to_owned(),
        message: enrolment.reason.message().into_owned(),
        source: source(enrolment.source),
        liveness: liveness(enrolment.liveness),
        person: enrolment.person.as_deref().map(person),
        created: enrolment.created,
        samples_added: count(enrolment.samples_added),
        captures: captures.collect(),
        photo: enrolment.captures.iter().any(|c| c.medium == Medium::Photo),
        duplicate_of,
        overridden: overridden.collect(),
        repeated: enrolment.repeated,
    }
}

pub(super) fn progress(progress: Progress) -> proto::EnrollProgress {
    proto::EnrollProgress {
        taken: count(progress.taken),
        wanted: count(progress.wanted),
        hint: progress.hint.code().to_owned(),
        message: progress.hint.message().to_owned(),
    }
}

pub(super) fn person(person: &Person) -> proto::Person {
    let consents = person.consents.iter().map(|consent| proto::Consent {
        text: consent.text.as_str().to_owned(),
        time: time(consent.time),
        by: consent.actor.to_string(),
        notice: (consent.notice.as_ref())
            .map_or("", |notice| notice.as_str())
            .to_owned(),
    });
    proto::Person {
        person: person.alias.as_str().to_owned(),
        name: person
            .name
            .as_ref()
            .map_or("", |name| name.as_str())
            .to_owned(),
        galleries: person
            .galleries
            .iter()
            .map(|g| g.as_str().to_owned())
            .collect(),
        samples: count(person.samples.len()),
        created: time(person.created),
        updated: time(person.updated),
        consents: consents.collect(),
        state: i32::from(match (person.suspended, person.expired) {
            (true, _) => proto::State::Suspended,
            (false, true) => proto::State::Expired,
            (false, false) => proto::State::Active,
        }),
        expires: person.expires.and_then(time),
        card: (person.card.as_ref())
            .map_or("", |card| card.as_str())
            .to_owned(),
        last_seen: person.last_seen.and_then(time),
        id: person.id.to_string(),
    }
}

fn page_token(last: Option<&String>, more: bool) -> String {
    last.filter(|_| more).map(hex::encode).unwrap_or_default()
}

pub(super) fn people(page: Page<Arc<Person>>) -> proto::ListPeopleResponse {
    let (mut people, mut bytes) = (Vec::new(), 0);
    for item in &page.items {
        if bytes > PAGE_BYTES {
            break;
        }
        let item = person(item);
        bytes += item.encoded_len();
        people.push(item);
    }
    let more = page.more || people.len() < page.items.len();
    proto::ListPeopleResponse {
        next_page_token: page_token(people.last().map(|last| &last.person), more),
        people,
        total: count(page.total),
    }
}

pub(super) fn gallery(gallery: Gallery) -> proto::Gallery {
    proto::Gallery {
        gallery: gallery.name.as_str().to_owned(),
        people: count(gallery.people),
    }
}

pub(super) fn galleries(page: Page<Gallery>) -> proto::ListGalleriesResponse {
    let galleries: Vec<_> = page.items.into_iter().map(gallery).collect();
    proto::ListGalleriesResponse {
        next_page_token: page_token(galleries.last().map(|last| &last.gallery), page.more),
        galleries,
    }
}

pub(super) fn deleted_person(receipt: Receipt) -> proto::DeletePersonResponse {
    proto::DeletePersonResponse {
        samples: count(receipt.samples),
        id: receipt.person.to_string(),
        time: time(receipt.time),
        event: receipt.event,
    }
}

pub(super) fn exported((file, data): ExportFile) -> Vec<proto::ExportPersonResponse> {
    let part = |data: &[u8]| proto::ExportPersonResponse {
        file: file.clone(),
        data: data.to_vec(),
    };
    data.chunks(PART_BYTES).map(part).collect()
}

pub(super) fn deleted_gallery(moved: usize) -> proto::DeleteGalleryResponse {
    proto::DeleteGalleryResponse {
        moved: count(moved),
    }
}

pub(super) fn status(status: Status) -> proto::StatusResponse {
    let camera = status.camera;
    proto::StatusResponse {
        site: None,
        thresholds: status.thresholds.code().to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        profile: status.profile.name().to_owned(),
        people: count(status.people),
        galleries: count(status.galleries),
        camera: Some(proto::CameraStatus {
            source: source(camera.source.into()),
            state: camera.state.as_str().to_owned(),
            frames: camera.frames,
            detail: camera.last_error.unwrap_or_default(),
            serial: camera.serial.unwrap_or_default(),
            alignment: camera.alignment.map_or("", |a| a.as_str()).to_owned(),
        }),
        door: None,
        listen: String::new(),
        uptime_seconds: status.uptime.as_secs(),
    }
}

pub(super) fn findings(findings: Vec<Finding>) -> proto::ExamineResponse {
    let findings = findings.into_iter().map(|finding| proto::Finding {
        check: finding.check,
        status: finding.status.code().to_owned(),
        message: finding.message,
        remedy: finding.remedy.unwrap_or_default(),
    });
    proto::ExamineResponse {
        findings: findings.collect(),
    }
}

pub(super) fn calibrated(
    profile: Profile,
    site: &SiteCalibration,
    file: &std::path::Path,
) -> proto::CalibrateResponse {
    proto::CalibrateResponse {
        profile: profile.name().to_owned(),
        people: count(site.people),
        captures: count(site.captures),
        file: file.display().to_string(),
    }
}
