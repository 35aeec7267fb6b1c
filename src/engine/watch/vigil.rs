//! The loop that feeds the camera's frames to the porter, and carries out what it decides.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::mpsc;

use super::porter::{Act, Porter, Sight};
use super::visit::Try;
use super::{Claimed, DoorState, Pass, Ruled, Ruling, Watch};
use crate::camera::{Led, Shot};
use crate::engine::events::decided;
use crate::engine::live::{Glimpse, Seen, TRIES, kinship};
use crate::engine::recognise::{Among, Evidence};
use crate::engine::{Answer, EngineError, Medium, Reason, work};
use crate::face::{Crop, Glance, Placing, Refusal};
use crate::pipeline::Observation;
use crate::store::{Actor, Event};

/// With no frame for this long, the door still minds its claims and what it shows.
const TICK: Duration = Duration::from_millis(200);
/// A zone with something in it but no face is examined this often, however still it is.
const SECOND_LOOK: Duration = Duration::from_secs(2);
/// A hand over the camera for less than this does not make the door blind.
const COVERED: Duration = Duration::from_secs(5);

type Frame = Arc<Observation>;

struct Vigil {
    watch: Watch,
    porter: Porter<Frame>,
    /// When the last frame was captured.
    after: Instant,
    /// The last frame that was examined, if no face could be placed in it.
    faceless: Option<(Glance, Seen)>,
    covered_since: Option<Instant>,
    /// How many enrolments had taken the camera at the last frame.
    sittings: u64,
    /// Who brought the claim that is waiting.
    claimant: Actor,
    /// What the door shows in place of the porter's state.
    hindrance: Option<DoorState>,
    failing: bool,
}

pub(super) async fn keep(watch: Watch, claims: mpsc::Receiver<Claimed>) {
    let mut vigil = Vigil {
        porter: Porter::new(watch.config(), watch.door.source),
        after: Instant::now(),
        faceless: None,
        covered_since: None,
        sittings: watch.engine.0.feed.sittings(),
        claimant: Actor::Daemon,
        hindrance: Some(DoorState::Blind),
        failing: false,
        watch: watch.clone(),
    };
    tokio::select! {
        () = vigil.run(claims) => {}
        () = watch.stopped() => {}
    }
}

/// However the vigil ends, even by a panic, the door says that it is blind.
impl Drop for Vigil {
    fn drop(&mut self) {
        self.show(DoorState::Blind);
    }
}

impl Vigil {
    async fn run(&mut self, mut claims: mpsc::Receiver<Claimed>) {
        let camera = self.watch.engine.camera().clone();
        loop {
            let next = tokio::time::timeout(TICK, camera.next_shot(self.after)).await;
            while let Ok(Claimed { at, actor, who }) = claims.try_recv() {
                self.claimant = actor;
                self.porter.claim(at, who);
            }
            let mut down = false;
            match next {
                Ok(Ok(shot)) => self.take(shot).await,
                Ok(Err(_)) => {
                    (down, self.hindrance) = (true, Some(DoorState::Blind));
                    self.porter.leave(Instant::now());
                }
                Err(_) => {}
            }
            self.porter.wait_until(Instant::now());
            self.act().await;
            let state = self.porter.state(Instant::now());
            self.show(self.hindrance.unwrap_or(state));
            self.watch.door.looked.send_replace(self.after);
            if down {
                let back = camera.status_when(|now| now.state.expects_frames());
                tokio::time::timeout(TICK, back).await.ok();
            }
        }
    }

    async fn take(&mut self, shot: Arc<Shot>) {
        self.watch.engine.0.meters.took(&shot, self.after);
        self.after = shot.captured;
        let result = self.look(shot).await;
        if let Err(error) = &result {
            self.hindrance = Some(DoorState::Blind);
            self.porter.leave(self.after);
            if !self.failing {
                tracing::error!(%error, "the door cannot examine its frames");
            }
        }
        self.failing = result.is_err();
    }

    async fn look(&mut self, shot: Arc<Shot>) -> Result<(), EngineError> {
        if self.gives_way() || self.porter.can_spare(shot.captured) {
            return Ok(());
        }
        let (shot, sight) = self.sight(shot).await?;
        let (at, matcher) = (shot.captured, &self.watch.engine.0.matcher);
        if let Some(frames) = self.porter.see(at, sight, kinship(matcher)) {
            let answer = self.answer(frames, shot).await?;
            if !self.gives_way() {
                self.porter.answered(at, answer);
            }
        }
        Ok(())
    }

    /// Whether an enrolment has the camera, or has had it since this was last asked.
    fn gives_way(&mut self) -> bool {
        let feed = &self.watch.engine.0.feed;
        let before = std::mem::replace(&mut self.sittings, feed.sittings());
        let taken = before != self.sittings || feed.check_free().is_err();
        if taken {
            self.porter.pause(Instant::now());
            self.hindrance = Some(DoorState::Paused);
        }
        taken
    }

    /// What the zone holds, by this shot or a newer one that a live call has had examined.
    async fn sight(&mut self, shot: Arc<Shot>) -> Result<(Arc<Shot>, Sight<Frame>), EngineError> {
        let (zone, at) = (self.watch.config().zone(), shot.captured);
        let glance = Glance::new(&shot.frame, &zone);
        self.covered_since = glance
            .is_covered()
            .then(|| self.covered_since.unwrap_or(at));
        let covered = self.covered_since.filter(|since| at >= *since + COVERED);
        self.hindrance = covered.map(|_| DoorState::Blind);
        if glance.is_empty() {
            return Ok((shot, Sight::Empty));
        }
        let unchanged = (self.faceless.as_ref())
            .filter(|(then, seen)| at < seen.shot.captured + SECOND_LOOK && glance.is_like(then));
        let seen = match unchanged {
            Some((_, seen)) => Seen {
                shot,
                ..seen.clone()
            },
            None => {
                let seen = self.watch.engine.0.feed.within(shot, zone).await?;
                let faceless = seen.observation.sample.is_none();
                self.faceless = faceless.then(|| (glance, seen.clone()));
                seen
            }
        };
        let shot = seen.shot.clone();
        self.after = shot.captured;
        let placing = match (&seen.observation.sample, seen.observation.refusal) {
            (Some(sample), refusal) => match &sample.crop {
                // The nearest of a crowd may be outside the zone while another is in it.
                _ if refusal == Some(Refusal::SeveralFaces) && seen.zoned => Placing::Inside,
                Crop::Capture(crop) => zone.place(&shot.frame, crop.centre()),
                Crop::Photo(_) => Placing::Outside,
            },
            (None, Some(Refusal::NoFace)) => Placing::Outside,
            (None, _) if seen.zoned => Placing::Inside,
            (None, _) => Placing::Fringe,
        };
        let sight = match placing {
            Placing::Inside => Sight::Inside(Glimpse::from(seen)),
            Placing::Fringe => Sight::Fringe(Glimpse::from(seen)),
            Placing::Outside => Sight::Empty,
        };
        Ok((shot, sight))
    }

    async fn answer(&self, frames: Try<Frame>, shot: Arc<Shot>) -> Result<Answer, EngineError> {
        let (engine, door) = (&self.watch.engine, self.watch.door.clone());
        let (source, claimed) = (door.source, self.porter.claimed());
        let evidence = Evidence {
            newest: frames.newest,
            support: frames.support,
            medium: Medium::Depth,
            source,
            tries: TRIES,
        };
        let answer = engine.blocking(move |core| {
            let roster = core.roster.read();
            let galleries = door.config.galleries.iter();
            let among = Among {
                galleries: galleries.flat_map(|name| roster.members(name)).collect(),
                claimed,
                top: 1,
            };
            Ok(core.decide(&roster, &among, &evidence))
        });
        let answer = answer.await?;
        if answer.reason != Reason::Match {
            return Ok(answer);
        }
        // Too costly for every frame, so it is asked only of one that would open the door.
        let pipeline = engine.0.pipeline.clone();
        Ok(
            match work::vision(move || Ok(pipeline.shows_someone_too_near(&shot.frame)?)).await? {
                true => Answer::blind(Reason::Refused(Refusal::SeveralFaces), source),
                false => answer,
            },
        )
    }

    async fn act(&mut self) {
        for act in self.porter.acts() {
            let kind = match act {
                Act::Alert => {
                    tracing::warn!("forgeries keep coming at the door");
                    self.watch.record(Event::Alert);
                    Ok(Ruled::Alert)
                }
                Act::Rule(answer) => self.rule(*answer).await,
            };
            match kind {
                Ok(kind) => self.announce(kind),
                Err(error) => {
                    tracing::error!(%error, "the door's ruling has no event, so is withheld");
                    self.hindrance = Some(DoorState::Blind);
                    self.porter.pause(Instant::now());
                }
            }
        }
    }

    /// Records a ruling. A grant is checked once more, under the lock that orders it with changes.
    async fn rule(&self, mut answer: Answer) -> Result<Ruled, EngineError> {
        let (door, lapses) = (
            self.watch.door.clone(),
            self.after + self.watch.config().grant(),
        );
        let actor = match answer.grounds.claimed.is_some() || answer.reason == Reason::UnknownClaim
        {
            true => self.claimant,
            false => Actor::Daemon,
        };
        let record = self.watch.engine.blocking(move |core| {
            let (roster, galleries) = (core.roster.read(), &door.config.galleries);
            let person = answer.grounds.person.and_then(|id| roster.find(id));
            let theirs = person.and_then(|person| person.galleries.intersection(galleries).next());
            let kind = match (&answer.reason, person.filter(|_| theirs.is_some())) {
                (Reason::Match, Some(person)) => match core.bar(person) {
                    Some(reason) => Ruled::Denied(reason),
                    None => Ruled::Granted(Pass {
                        id: person.id,
                        person: person.alias.clone(),
                        card: person.card.clone(),
                        expires: Timestamp::now()
                            + lapses.saturating_duration_since(Instant::now()),
                        lapses,
                    }),
                },
                (Reason::Match, None) => Ruled::Denied(Reason::NotAllowedHere),
                (reason, _) => Ruled::Denied(reason.clone()),
            };
            if let Ruled::Denied(reason) = &kind {
                answer.reason = reason.clone();
            }
            let gallery = theirs.or(galleries.first()).cloned().unwrap_or_default();
            core.record(actor, decided(&answer, gallery, true))?;
            Ok(kind)
        });
        record.await
    }

    fn announce(&self, kind: Ruled) {
        let ruling = Ruling {
            id: hex::encode(rand::random::<[u8; 16]>()),
            time: Timestamp::now(),
            made: Instant::now(),
            source: self.watch.door.source,
            kind,
        };
        self.watch.door.rulings.send(Arc::new(ruling)).ok();
    }

    fn show(&self, state: DoorState) {
        let changed = |shown: &mut DoorState| std::mem::replace(shown, state) != state;
        if self.watch.door.state.send_if_modified(changed) {
            self.watch.engine.camera().set_led(match state {
                DoorState::Blind | DoorState::Paused => Led::BlinkRedYellow,
                DoorState::Idle => Led::Yellow,
                DoorState::NeedsCard | DoorState::Looking(_) => Led::BlinkGreen,
                DoorState::Granted => Led::Green,
                DoorState::Denied => Led::Red,
            });
        }
    }
}
