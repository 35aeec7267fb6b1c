//! Decides what the camera shows, and when it drops out.

use std::sync::Arc;
use std::time::Duration;

use depthgate::api::proto::enroll_live_response::Event;
use depthgate::api::proto::{EnrollLiveRequest, EnrollResponse, Enrollee};
use depthgate::frame::Frame;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep};
use tonic::Status;

use crate::Soak;
use crate::cast::{Cast, Part, Who};
use crate::clients::{self, Line};
use crate::record::Scene;
use crate::stand_in::{Fault, StandIn};

const SERIAL: &str = "SOAK";
/// Long enough for a visit's three tries.
const VISIT: Duration = Duration::from_millis(1800);
/// Long enough for the door to end a visit.
const BETWEEN_VISITS: Duration = Duration::from_millis(1000);
const LONGEST_RECOVERY: Duration = Duration::from_secs(20);

/// A name, a fault or else a pulled plug, and its seconds. By default the daemon takes 2 s without
/// a frame for a stall, and opens the camera again after 4 s.
const DROPOUTS: [(&str, Option<Fault>, f32); 4] = [
    ("unplugged", None, 3.0),
    ("silent", Some(Fault::Silence), 6.0),
    ("stuck in the driver", Some(Fault::Hang), 5.0),
    ("briefly silent", Some(Fault::Silence), 1.5),
];

/// Attaches the camera, in an empty room.
pub fn plug_in(camera: &StandIn, cast: &Cast) -> anyhow::Result<()> {
    camera.show(SERIAL, &cast.empty_room()?);
    camera.attach(&[SERIAL]);
    Ok(())
}

pub struct Director {
    soak: Arc<Soak>,
    camera: Arc<StandIn>,
    line: Line,
    rng: ChaCha8Rng,
}

impl Director {
    pub fn new(soak: Arc<Soak>, camera: Arc<StandIn>, line: Line) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(0);
        Self {
            soak,
            camera,
            line,
            rng,
        }
    }

    /// Plays one reel after another, each with other people and another kind of dropout.
    pub async fn run(mut self) -> anyhow::Result<()> {
        use Part::{Resident, Stranger, Transient, WalkIn};
        let soak = self.soak.clone();
        let room = soak.cast.empty_room()?;
        let mut dropouts = DROPOUTS.into_iter().cycle();
        for step in (0..12).cycle().take_while(|_| soak.goes_on()) {
            match step {
                0 | 8 => self.visit(Resident).await?,
                1 | 4 | 6 | 9 => self.visit(Transient).await?,
                2 => self.visit(Stranger).await?,
                3 => self.forgery().await?,
                5 => {
                    self.visit(Resident).await?;
                    self.visit(Stranger).await?;
                }
                7 => self.enrol_or_erase_the_walk_in().await?,
                10 => self.visit(WalkIn).await?,
                _ => self.drop_out(dropouts.next().expect("a cycle")).await?,
            }
            self.show(Scene::Empty, &room);
            sleep(BETWEEN_VISITS).await;
        }
        Ok(())
    }

    fn show(&self, scene: Scene, frames: &[Frame]) {
        self.change_to(scene, || self.camera.show(SERIAL, frames));
    }

    /// The two scenes overlap in the record for as long as the change takes.
    fn change_to(&self, scene: Scene, change: impl FnOnce()) {
        let began = jiff::Timestamp::now();
        block_in_place(change);
        self.soak.record.lock().shown(scene, began);
    }

    fn someone(&mut self, part: Part) -> anyhow::Result<(Who, Vec<Frame>)> {
        let who = self.soak.cast.any(part, &mut self.rng);
        Ok((
            who,
            block_in_place(|| self.soak.cast.visit(who, &mut self.rng))?,
        ))
    }

    async fn visit(&mut self, part: Part) -> anyhow::Result<()> {
        let (who, frames) = self.someone(part)?;
        self.show(Scene::Visit(who), &frames);
        sleep(VISIT).await;
        Ok(())
    }

    async fn forgery(&mut self) -> anyhow::Result<()> {
        let victim = self.soak.cast.any(Part::Resident, &mut self.rng);
        let frames = block_in_place(|| self.soak.cast.print(victim, &mut self.rng))?;
        self.show(Scene::Forgery, &frames);
        sleep(VISIT).await;
        Ok(())
    }

    async fn enrol_or_erase_the_walk_in(&mut self) -> anyhow::Result<()> {
        let (who, frames) = self.someone(Part::WalkIn)?;
        if self.soak.record.lock().standing(who).is_some() {
            clients::erase(&self.soak, &mut self.line, who).await;
            return Ok(());
        }
        self.show(Scene::Passing(who), &frames);
        let enrollee = clients::newcomer(&self.soak, who);
        let result = self.enrol_live(enrollee).await;
        clients::enrolled(&self.soak, who, "EnrollLive", result);
        Ok(())
    }

    async fn enrol_live(&mut self, enrollee: Enrollee) -> Result<EnrollResponse, Status> {
        let mut request = tonic::Request::new(EnrollLiveRequest {
            enrollee: Some(enrollee),
            samples: 2,
            ..Default::default()
        });
        request.set_timeout(Duration::from_secs(5));
        let mut stream = self.line.enroll_live(request).await?.into_inner();
        while let Some(message) = stream.message().await? {
            if let Some(Event::Result(result)) = message.event {
                return Ok(result);
            }
        }
        Err(Status::unknown("the stream ended with no result"))
    }

    /// The camera goes just as someone entitled steps up, and comes back to a stranger, who must
    /// gain nothing from any frame that was left over.
    async fn drop_out(
        &mut self,
        (name, fault, seconds): (&'static str, Option<Fault>, f32),
    ) -> anyhow::Result<()> {
        let (stranger, frames) = self.someone(Part::Stranger)?;
        let (resident, glimpse) = self.someone(Part::Resident)?;
        self.show(Scene::Passing(resident), &glimpse);
        sleep(Duration::from_millis(self.rng.random_range(0..100))).await;
        self.change_to(Scene::Dropout, || match fault {
            Some(_) => self.camera.fault(fault),
            None => self.camera.attach(&[]),
        });
        sleep(Duration::from_secs_f32(seconds)).await;
        let before = self.frames().await?;
        self.change_to(Scene::Visit(stranger), || {
            self.camera.show(SERIAL, &frames);
            self.camera.fault(None);
            self.camera.attach(&[SERIAL]);
        });
        let (back, mut took) = (Instant::now(), None);
        while took.is_none() && back.elapsed() < LONGEST_RECOVERY {
            sleep(Duration::from_millis(50)).await;
            took = (self.frames().await? > before).then(|| back.elapsed());
        }
        self.soak.record.lock().dropouts.push((name, took));
        sleep(VISIT).await;
        Ok(())
    }

    async fn frames(&mut self) -> Result<u64, Status> {
        let camera = clients::status(&mut self.line).await?.camera;
        Ok(camera.unwrap_or_default().frames)
    }
}
