//! Watches a camera for a moment, and judges its frames.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{timeout, timeout_at};

use super::light::View;
use super::{Account, Finding, Shift, measure_shift, usb};
use crate::camera::{self, Camera, CameraState, CameraStatus, Shot, SourceKind};
use crate::engine::work;
use crate::face::Zone;
use crate::frame::Frame;

/// The checks that need the camera.
pub const CAMERA_CHECKS: [&str; 5] = ["camera", "frame_rate", "depth", "alignment", "light"];

const FIRST_FRAME: Duration = Duration::from_secs(6);
/// Also the time that a Kinect's exposure gets to settle.
const WINDOW: Duration = Duration::from_secs(2);
/// One frame in this many is kept for its picture.
const KEEP_EVERY: u64 = 10;
/// Registered frames of real rooms measure up to 2.3.
const ALIGNED_PIXELS: f32 = 5.0;
/// At 0.8 m this is 18 mm, or half the width of a nose.
const USELESS_PIXELS: f32 = 12.0;

struct Watched {
    /// Some of the shots, and the last.
    shots: Vec<Arc<Shot>>,
    rate: Option<f32>,
    /// Why frames did not come, or stopped.
    fault: Option<String>,
}

async fn watch(camera: &Camera) -> Watched {
    let began = Instant::now();
    camera.release();
    let first = match timeout(FIRST_FRAME, camera.next_shot(began)).await {
        Ok(Ok(shot)) => shot,
        failed => {
            let silent = || format!("no frame came in {} s", FIRST_FRAME.as_secs());
            let why = failed
                .ok()
                .and_then(Result::err)
                .map_or_else(silent, |down| down.why);
            return Watched {
                shots: Vec::new(),
                rate: None,
                fault: Some(why),
            };
        }
    };
    let (mut shots, mut last, mut fault) = (Vec::<Arc<Shot>>::new(), first.clone(), None);
    let end = first.captured + WINDOW;
    while last.captured < end {
        match timeout_at(end.into(), camera.next_shot(last.captured)).await {
            Ok(Ok(shot)) => {
                let earlier = std::mem::replace(&mut last, shot);
                if shots
                    .last()
                    .is_none_or(|kept| earlier.sequence >= kept.sequence + KEEP_EVERY)
                {
                    shots.push(earlier);
                }
            }
            Ok(Err(down)) => {
                fault = Some(down);
                break;
            }
            Err(_) => break,
        }
    }
    // Frames that stop part of the way count against the rate, but for a replay's end.
    let ended = fault
        .take_if(|down| down.state == CameraState::Ended)
        .is_some();
    let (frames, span) = (
        last.sequence - first.sequence,
        last.captured - first.captured,
    );
    let span = if ended { span } else { span.max(WINDOW) };
    shots.push(last);
    Watched {
        shots,
        rate: (!ended || frames >= KEEP_EVERY).then(|| frames as f32 / span.as_secs_f32()),
        fault: fault.map(|down| down.why),
    }
}

/// Checks a camera, and a Kinect's USB. `account` is the daemon's, if this process has another.
pub async fn check_camera(camera: &Camera, zone: Zone, account: Option<Account>) -> Vec<Finding> {
    let Watched { shots, rate, fault } = watch(camera).await;
    let (status, streamed) = (camera.status(), !shots.is_empty());
    let judge = move || {
        let mut findings = Vec::new();
        if status.source == SourceKind::Kinect {
            let attached = camera::usb::attached(Path::new("/"));
            findings = usb::check(&attached, status.serial.as_deref(), streamed, account);
        } else {
            findings.push(Finding::skipped("usb", "the camera is not a Kinect"));
        }
        findings.push(source(&status, fault));
        if streamed {
            findings.push(frame_rate(rate, status.source));
            let frames: Vec<_> = shots.iter().map(|shot| &shot.frame).collect();
            findings.extend(check_picture(&frames, &zone));
        } else {
            let rest = CAMERA_CHECKS[1..].iter();
            findings.extend(rest.map(|check| Finding::skipped(check, "there are no frames")));
        }
        Ok(findings)
    };
    let failed = |error| {
        CAMERA_CHECKS
            .map(|check| Finding::skipped(check, &error))
            .into()
    };
    work::blocking(judge).await.unwrap_or_else(failed)
}

fn source(status: &CameraStatus, fault: Option<String>) -> Finding {
    let use_a_kinect = "For a door, set camera.source = \"kinect\", and pass no other --camera.";
    match (status.source, fault) {
        (SourceKind::None, _) => {
            Finding::skipped("camera", "none is configured, so only uploads are served")
        }
        (SourceKind::Kinect, Some(why)) => Finding::from_error(
            "camera",
            why,
            "Mend any fault above. Then unplug the Kinect's power and USB for ten seconds, and restart the daemon if it runs.",
        ),
        (SourceKind::Kinect, None) => {
            let serial = status.serial.as_deref().unwrap_or("unknown");
            let alignment = status
                .alignment
                .map_or("no", |alignment| alignment.as_str());
            Finding::ok(
                "camera",
                format!("libfreenect streams, with {alignment} alignment; serial {serial}"),
            )
        }
        (_, Some(why)) => Finding::fault(
            "camera",
            why,
            format!("A replay plays once, from the daemon's start. {use_a_kinect}"),
        ),
        (other, None) => Finding::warning(
            "camera",
            format!("the source is {other}, not a Kinect, so these figures say nothing of one"),
            use_a_kinect,
        ),
    }
}

fn frame_rate(rate: Option<f32>, source: SourceKind) -> Finding {
    let Some(rate) = rate else {
        return Finding::skipped("frame_rate", "the replay is too short to time");
    };
    let figure = format!("{rate:.1} frames a second, of 30");
    let busy = "See with `top` whether the processor is busy.";
    let crowded = format!(
        "Give the Kinect a USB controller of its own, with no hub or extension lead. {busy}"
    );
    match (rate, source) {
        (24.0.., _) => Finding::ok("frame_rate", figure),
        (10.0.., SourceKind::Kinect) => Finding::warning("frame_rate", figure, crowded),
        (_, SourceKind::Kinect) => Finding::fault("frame_rate", figure, crowded),
        _ => Finding::warning("frame_rate", figure, busy),
    }
}

/// Judges depth coverage and light in the last of some frames, and alignment over all of them.
pub fn check_picture(frames: &[&Frame], zone: &Zone) -> Vec<Finding> {
    let Some(last) = frames.last() else {
        return Vec::new();
    };
    let view = View::new(last, zone);
    let shifts: Vec<_> = frames.iter().map(|frame| measure_shift(frame)).collect();
    vec![view.coverage(), alignment(&shifts), view.light()]
}

fn alignment(each: &[Option<Shift>]) -> Finding {
    let mut shifts: Vec<_> = each.iter().flatten().collect();
    shifts.sort_by(|a, b| a.pixels().total_cmp(&b.pixels()));
    if 2 * shifts.len() < each.len() {
        return Finding::skipped(
            "alignment",
            "cannot tell: put a person or a box, keeping still, 1 m away before a plain wall of another colour",
        );
    }
    // The lower median: colour and depth are not exposed at once, so movement only adds to it.
    let shift = shifts[(shifts.len() - 1) / 2];
    let Shift { right, down } = shift;
    let figure = format!(
        "colour lies {:.1} px from depth ({right:+} across, {down:+} down)",
        shift.pixels()
    );
    if shift.pixels() <= ALIGNED_PIXELS {
        return Finding::ok("alignment", figure);
    }
    let grade = if shift.pixels() > USELESS_PIXELS {
        Finding::fault
    } else {
        Finding::warning
    };
    grade(
        "alignment",
        figure,
        "Run this again with everyone keeping still. If it stays, a Kinect with registered alignment has been knocked out of true, and should be replaced; any other source needs depth that is registered to its colour.",
    )
}

#[cfg(test)]
mod tests {
    use super::super::Grade;
    use super::*;

    #[test]
    fn a_slow_kinect_is_a_fault_and_a_slow_replay_only_a_warning() {
        frame_rate(Some(29.5), SourceKind::Kinect).is(Grade::Ok, "29.5");
        frame_rate(Some(15.0), SourceKind::Kinect).is(Grade::Warning, "USB controller");
        frame_rate(Some(4.0), SourceKind::Kinect).is(Grade::Fault, "USB controller");
        frame_rate(Some(4.0), SourceKind::Replay).is(Grade::Warning, "processor");
        frame_rate(None, SourceKind::Replay).is(Grade::Skipped, "too short");
    }

    #[test]
    fn one_odd_frame_decides_nothing() {
        let by = |right| Some(Shift { right, down: 0 });
        alignment(&[by(1), by(20), by(0)]).is(Grade::Ok, "1.0 px");
        alignment(&[None, by(20), None]).is(Grade::Skipped, "cannot tell");
        alignment(&[by(-8), None, by(-8)]).is(Grade::Warning, "-8 across");
        alignment(&[by(20)]).is(Grade::Fault, "20.0 px");
    }
}
