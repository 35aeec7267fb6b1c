//! What the daemon counts and times. `docs/metrics.md` lists it.
//!
//! Every label's value is one of the program's own codes, so no caller can add a series.

use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::{DoorState, Engine, EngineError, SiteStanding, Status, Watch};
use crate::camera::{Shot, SourceKind};
use crate::pipeline::{Observation, Timing};
use crate::store::Event;

/// Upper bounds in seconds, closest together around one frame's 33 ms.
const BUCKETS: [f64; 14] = [
    0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.033, 0.05, 0.075, 0.1, 0.2, 0.5, 1.0, 2.0,
];

const DOOR_STATES: [DoorState; 7] = [
    DoorState::Blind,
    DoorState::Paused,
    DoorState::Idle,
    DoorState::NeedsCard,
    DoorState::Looking(None),
    DoorState::Granted,
    DoorState::Denied,
];

type Label = [(&'static str, &'static str); 1];
type Labels = Vec<(&'static str, String)>;

pub(super) struct Meters {
    stages: Family<Label, Histogram>,
    frame_to_decision: Histogram,
    examined: Counter,
    dropped: Counter,
    /// When the last frame to be taken up was captured, and its number.
    last_frame: Mutex<Option<(Instant, u64)>>,
    events: Family<Label, Counter>,
    decisions: Family<Labels, Counter>,
}

impl Default for Meters {
    fn default() -> Self {
        let meters = Self {
            stages: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            frame_to_decision: Histogram::new(BUCKETS),
            examined: Counter::default(),
            dropped: Counter::default(),
            last_frame: Mutex::default(),
            events: Family::default(),
            decisions: Family::default(),
        };
        // `increase` misses the first event of a series that did not start at 0.
        for &kind in Event::KINDS {
            meters.events.get_or_create(&[("kind", kind)]).inc_by(0);
        }
        meters
    }
}

impl Meters {
    /// Notes a frame that was taken up by someone who wanted every one captured later than `after`.
    pub(super) fn took(&self, shot: &Shot, after: Instant) {
        let mut last = self.last_frame.lock();
        self.dropped.inc_by(missed(*last, after, shot.sequence));
        *last = (*last).max(Some((shot.captured, shot.sequence)));
    }

    pub(super) fn observed(&self, timing: &Timing) {
        self.examined.inc_by(timing.captured.is_some().into());
        self.stage("find", timing.find);
        for (name, took) in [("check", timing.check), ("describe", timing.describe)] {
            if let Some(took) = took {
                self.stage(name, took);
            }
        }
    }

    /// Times a search that has just ended, and its frame if that was the camera's.
    pub(super) fn searched(&self, began: Instant, seen: &Observation) {
        self.stage("search", began.elapsed());
        // A refused frame is answered for only at the deadline, which says nothing of speed.
        if let (Some(captured), None) = (seen.timing.captured, seen.refusal) {
            (self.frame_to_decision).observe(captured.elapsed().as_secs_f64());
        }
    }

    fn stage(&self, name: &'static str, took: Duration) {
        (self.stages.get_or_create(&[("stage", name)])).observe(took.as_secs_f64());
    }

    pub(super) fn happened(&self, event: &Event) {
        self.events.get_or_create(&[("kind", event.kind())]).inc();
        if let Some(decision) = event.decision() {
            let labels = vec![
                ("kind", event.kind().to_owned()),
                ("outcome", decision.outcome.clone()),
                ("reason", decision.reason.clone()),
            ];
            self.decisions.get_or_create(&labels).inc();
        }
    }

    #[rustfmt::skip]
    fn register(&self, registry: &mut Registry) {
        registry.register("frames_examined", "Camera frames put through the pipeline", self.examined.clone());
        registry.register("frames_dropped", "Camera frames that were wanted, and replaced before they could be examined", self.dropped.clone());
        registry.register("stage_seconds", "Time spent on one frame or upload", self.stages.clone());
        registry.register("frame_to_decision_seconds", "Time from a usable frame's capture to the decision on it", self.frame_to_decision.clone());
        registry.register("events", "Events since start-up", self.events.clone());
        registry.register("decisions", "Answers about a face, and visits at the door", self.decisions.clone());
    }
}

/// Frames since the `last` were wanted only by someone who has been waiting since then.
fn missed(last: Option<(Instant, u64)>, after: Instant, sequence: u64) -> u64 {
    last.filter(|&(captured, _)| after <= captured)
        .map_or(0, |(_, last)| sequence.saturating_sub(last + 1))
}

impl Engine {
    /// Every metric, in the OpenMetrics text format.
    pub async fn metrics(&self) -> Result<impl fmt::Display + use<>, EngineError> {
        let mut registry = Registry::with_prefix("depthgate");
        self.register_status(&mut registry, &self.status().await?);
        self.0.meters.register(&mut registry);
        if let Some(watch) = self.watch() {
            register_door(&mut registry, &watch);
        }
        if let Some(site) = self.site_standing() {
            register_site(&mut registry, &site);
        }
        Ok(fmt::from_fn(move |text| encode(text, &registry)))
    }

    #[rustfmt::skip]
    fn register_status(&self, registry: &mut Registry, status: &Status) {
        let about = [
            ("version", env!("CARGO_PKG_VERSION")),
            ("profile", status.profile.name()),
            ("camera", status.camera.source.as_str()),
        ];
        let age = self.camera().last_captured().map_or(status.uptime, |at| at.elapsed());
        let ready = i64::from(self.readiness().is_ok());
        // A gauge, as readers of Prometheus's older format refuse the type `info`.
        let build = Family::<_, Gauge>::default();
        build.get_or_create(&about).set(1);
        registry.register("build_info", "What is running", build);
        registry.register("uptime_seconds", "Time since start-up", ConstGauge::new(status.uptime.as_secs_f64()));
        registry.register("ready", "1 while /ready and gRPC health say so", ConstGauge::new(ready));
        registry.register("people", "People on record", ConstGauge::new(status.people as i64));
        registry.register("frames_captured", "Frames that the camera has delivered", ConstCounter::new(status.camera.frames));
        if status.camera.source != SourceKind::None {
            registry.register("frame_age_seconds", "Time since the newest frame, or since start-up if there has been none", ConstGauge::new(age.as_secs_f64()));
        }
    }
}

#[rustfmt::skip]
fn register_site(registry: &mut Registry, site: &SiteStanding) {
    registry.register("site_up", "1 while the site's database answers", ConstGauge::new(i64::from(site.fault.is_none())));
    registry.register("site_contact_age_seconds", "Time since the last contact with the site", ConstGauge::new(site.since_contact.as_secs_f64()));
    registry.register("site_changes_behind", "Changes known of, and not yet applied", ConstGauge::new((site.head - site.applied).max(0)));
    registry.register("site_unsent_suspensions", "Suspensions that hold only at this daemon", ConstGauge::new(site.unsent_suspensions as i64));
}

fn register_door(registry: &mut Registry, watch: &Watch) {
    let registry =
        registry.sub_registry_with_label(("door".into(), watch.config().name.clone().into()));
    let (states, now) = (
        Family::<Label, Gauge>::default(),
        watch.state().borrow().code(),
    );
    for code in DOOR_STATES.map(DoorState::code) {
        states
            .get_or_create(&[("state", code)])
            .set((code == now).into());
    }
    registry.register("door_state", "1 for the state that the door is in", states);

    let up = Family::<Labels, Gauge>::default();
    let [delivered, dropped] = [(); 2].map(|()| Family::<Labels, Counter>::default());
    for output in watch.outputs() {
        let labels = vec![("output", output.name)];
        up.get_or_create(&labels).set(output.up.into());
        delivered.get_or_create(&labels).inc_by(output.delivered);
        dropped.get_or_create(&labels).inc_by(output.dropped);
    }
    registry.register("output_up", "1 while the output's link works", up);
    registry.register("output_delivered", "Rulings passed on", delivered);
    registry.register("output_dropped", "Rulings given up on", dropped);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_that_nobody_wanted_are_not_drops() {
        let then = Instant::now();
        let later = then + Duration::from_secs(60);
        assert_eq!(missed(None, then, 40), 0);
        assert_eq!(missed(Some((then, 40)), then, 41), 0);
        assert_eq!(missed(Some((then, 40)), then, 44), 3);
        assert_eq!(missed(Some((then, 40)), later, 1840), 0);
    }
}
