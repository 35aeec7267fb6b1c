//! The use cases: enrol, identify, verify and manage people. Nothing here knows of transports.
//!
//! Vision runs on rayon and takes no lock. Whatever locks or touches the disk runs on tokio's
//! blocking threads. A writer holds the store throughout its change, and the roster only for the
//! moment after the commit, so a search never waits for the disk.

mod acceptance;
mod answer;
mod backup;
mod calibration;
pub mod checkup;
mod dates;
mod enrol;
mod enrollee;
mod erasure;
mod error;
mod events;
mod expiry;
mod export;
mod galleries;
mod housekeeping;
mod kin;
mod list;
mod live;
mod memory;
mod meters;
mod people;
mod readiness;
mod recognise;
mod retention;
mod retries;
mod roster;
mod scope;
mod search;
mod site;
mod templates;
mod terms;
#[cfg(test)]
mod tests;
mod tokens;
mod trainer;
mod watch;
mod work;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tokio_util::sync::CancellationToken;

pub use acceptance::{MAX_SAMPLES, Medium, Overrides};
pub use answer::{Answer, Outcome, Reason, Source};
pub use dates::Expiry;
pub use enrol::{CaptureReport, Enrolment};
pub use enrollee::Enrollee;
pub use erasure::Receipt;
pub use error::EngineError;
pub use events::{
    Audience, EventPage, EventQuery, EventReader, EventView, Mention, ScoresView, SiteEventReader,
};
pub use export::{EXPORT_RECORD, ExportFile};
pub use galleries::Gallery;
pub use list::{Fault, Imported, MAX_LIST_BYTES, PeopleList};
pub use live::{Hint, Plan, Posture, Progress};
pub use memory::tune_heaps;
pub use people::{Page, PersonUpdate};
pub use readiness::Unready;
pub use recognise::{Question, Upload};
pub use retention::Retention;
pub use scope::{Authority, usual_gallery};
pub use search::PeopleSearch;
pub use site::SiteStanding;
pub use terms::Terms;
pub use tokens::{Grant, token_id};
pub use watch::{
    Claim, DoorConfig, DoorMode, DoorState, Outlet, OutputStatus, Pass, Reporter, Ruled, Ruling,
    Watch,
};

use crate::camera::{Camera, CameraStatus};
use crate::matching::Matcher;
use crate::pipeline::{Pipeline, Profile, Thresholds};
use crate::store::events::Trail;
use crate::store::{Actor, Event, SiteConfig, Store};
use live::Feed;
use roster::Roster;
use tokens::Tokens;
use trainer::Trainer;

/// The engine's settings.
#[derive(Debug, Clone)]
pub struct EngineConfig {
    /// The share of strangers' attempts that may end in a match.
    pub false_match_rate: f64,
    /// The master key's file, if it is not in the data directory.
    pub master_key: Option<PathBuf>,
    /// The file of the site's thresholds, if it is not in the data directory.
    pub calibration: Option<PathBuf>,
    /// How long a live identification or verification with no deadline may take.
    pub live_timeout: Duration,
    /// How long a live enrolment with no deadline may take.
    pub enrol_timeout: Duration,
    /// The most bytes of events to keep.
    pub event_bytes: u64,
    /// When people who stay away are erased, if ever.
    pub retention: Option<Retention>,
    /// The site to share people with, if it names one.
    pub site: SiteConfig,
}

impl Default for EngineConfig {
    fn default() -> Self {
        Self {
            false_match_rate: crate::matching::DEFAULT_FALSE_MATCH_RATE,
            master_key: None,
            calibration: None,
            live_timeout: Duration::from_secs(5),
            enrol_timeout: Duration::from_secs(30),
            event_bytes: 64 << 20,
            retention: None,
            site: SiteConfig::default(),
        }
    }
}

/// What the daemon is doing.
#[derive(Debug, Clone)]
pub struct Status {
    /// The recognition profile.
    pub profile: Profile,
    /// Whose thresholds are in force.
    pub thresholds: Thresholds,
    /// How many people are enrolled.
    pub people: usize,
    /// How many galleries there are.
    pub galleries: usize,
    /// The camera.
    pub camera: CameraStatus,
    /// Time since the engine opened.
    pub uptime: Duration,
}

/// A handle to the store, the pipeline and the camera. Clones share them.
#[derive(Clone)]
pub struct Engine(Arc<Core>, Actor);

struct Core {
    data_dir: PathBuf,
    config: EngineConfig,
    pipeline: Arc<Pipeline>,
    /// Compares captures with each other, which needs no lock.
    matcher: Matcher,
    /// Declared before `store`, so that it is closed while the data directory is still locked.
    trail: Trail,
    /// Locked before `roster` by whoever takes both.
    store: Mutex<Store>,
    roster: Arc<RwLock<Roster>>,
    site: Option<site::Site>,
    reporting: site::report::Reporting,
    enquiries: site::members::Enquiries,
    tokens: Tokens,
    trainer: Trainer,
    calendar: expiry::Calendar,
    sightings: housekeeping::Sightings,
    under_way: retries::UnderWay,
    housekeeper: housekeeping::Housekeeper,
    feed: Feed,
    meters: Arc<meters::Meters>,
    door: OnceLock<Arc<watch::Door>>,
    stopping: CancellationToken,
    opened: Instant,
}

impl Engine {
    /// Opens the store in `data_dir` and loads everyone, deriving any templates that another
    /// pipeline made. It blocks meanwhile, and needs no async runtime.
    pub fn open(
        data_dir: &Path,
        pipeline: Pipeline,
        camera: impl Into<Arc<Camera>>,
        config: EngineConfig,
    ) -> Result<Self, EngineError> {
        let new_store = !Store::exists(data_dir);
        let mut store = Store::open_with(data_dir, config.master_key.as_deref())?;
        let site = site::Site::open(&config.site, &store, data_dir)?;
        let trail = Trail::open(data_dir, store.trail_key(), config.event_bytes, new_store)?;
        let calendar = expiry::Calendar::from(store.last_write()?);
        let roster = Arc::new(RwLock::new(templates::load(&mut store, &pipeline)?));
        let (meters, unclean) = (Arc::<meters::Meters>::default(), trail.found_unclean());
        let pipeline = Arc::new(pipeline);
        let engine = Self(
            Arc::new(Core {
                data_dir: data_dir.to_owned(),
                config,
                site,
                reporting: Default::default(),
                enquiries: Default::default(),
                tokens: Tokens::load(&store)?,
                trail,
                store: Mutex::new(store),
                trainer: Trainer::start(roster.clone())?,
                calendar,
                sightings: Default::default(),
                under_way: Default::default(),
                housekeeper: Default::default(),
                roster,
                feed: Feed::new(camera.into(), pipeline.clone(), meters.clone()),
                meters,
                door: OnceLock::new(),
                matcher: pipeline.matcher(),
                pipeline,
                stopping: CancellationToken::new(),
                opened: Instant::now(),
            }),
            Actor::Daemon,
        );
        engine.0.record(Actor::Daemon, Event::Started { unclean })?;
        site::start(&engine.0)?;
        site::report::start(&engine.0)?;
        housekeeping::start(&engine.0)?;
        Ok(engine)
    }

    /// The camera, for whoever starts and stops it.
    pub fn camera(&self) -> &Arc<Camera> {
        self.0.feed.camera()
    }

    /// The recognition profile.
    pub fn profile(&self) -> Profile {
        self.0.pipeline.profile()
    }

    /// The data directory, which this engine holds locked.
    pub fn data_dir(&self) -> &Path {
        &self.0.data_dir
    }

    /// What the daemon is doing.
    pub async fn status(&self) -> Result<Status, EngineError> {
        self.blocking(|core| {
            let roster = core.roster.read();
            Ok(Status {
                profile: core.pipeline.profile(),
                thresholds: core.pipeline.thresholds(),
                people: roster.len(),
                galleries: roster.gallery_count(),
                camera: core.feed.camera().status(),
                uptime: core.opened.elapsed(),
            })
        })
        .await
    }

    /// Ends live calls, now and from now on. Other calls run to their end.
    pub fn stop(&self) {
        self.0.stopping.cancel();
    }

    /// Resolves once [`stop`](Self::stop) has been called.
    pub async fn stopped(&self) {
        self.0.stopping.cancelled().await;
    }

    async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Core) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let core = self.0.clone();
        work::blocking(move || job(&core)).await
    }
}
