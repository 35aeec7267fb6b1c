//! The camera's view as a stream of JPEG pictures. Viewers pull, so with none there is no work.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use jpeg_encoder::{ColorType, Encoder};
use ndarray::{Array2, ArrayView2, s};
use parking_lot::Mutex;
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};
use tonic::Status;
use tonic::codegen::BoxStream;

use super::access::Caller;
use super::proto::{PreviewResponse, PreviewState};
use crate::camera::Shot;
use crate::engine::EngineError;
use crate::frame::Frame;

const PERIOD: Duration = Duration::from_millis(50);

/// Without pictures the state is repeated this often, so that a viewer can tell a dead connection.
const HEARTBEAT: Duration = Duration::from_secs(1);

const MAX_SIDE: usize = 640;
const QUALITY: u8 = 80;

/// Depth's colours, evenly from [`NEAR_MM`] to [`FAR_MM`]. They darken steadily, so the view reads
/// without colour vision too.
const RAMP: [[f32; 3]; 5] = [
    [255.0, 246.0, 190.0],
    [250.0, 170.0, 70.0],
    [205.0, 75.0, 100.0],
    [95.0, 55.0, 150.0],
    [30.0, 40.0, 90.0],
];
const NEAR_MM: f32 = 500.0;
const FAR_MM: f32 = 2500.0;

/// The last picture of a view and when it was taken, shared by its viewers.
type Latest = tokio::sync::Mutex<Option<(Instant, Vec<u8>)>>;

/// The colour and depth views. A picture is kept only while someone watches.
#[derive(Default)]
pub(super) struct Views(Mutex<[Weak<Latest>; 2]>);

impl Views {
    fn join(&self, depth: bool) -> Arc<Latest> {
        let view = &mut self.0.lock()[usize::from(depth)];
        let latest = view.upgrade().unwrap_or_default();
        *view = Arc::downgrade(&latest);
        latest
    }
}

pub(super) fn stream(caller: Caller, depth: bool) -> BoxStream<PreviewResponse> {
    let mut pace = interval(PERIOD);
    pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let viewer = Viewer {
        caller,
        depth,
        pace,
        view: None,
        seen: Instant::now(),
        told: None,
    };
    Box::pin(futures_util::stream::try_unfold(
        viewer,
        async |mut viewer| {
            let engine = viewer.caller.engine.clone();
            let next = tokio::select! {
                biased;
                () = engine.stopped() => Err(Status::from(EngineError::Stopping)),
                next = viewer.next() => next,
            };
            next.map(|next| Some((next, viewer)))
        },
    ))
}

struct Viewer {
    caller: Caller,
    depth: bool,
    pace: Interval,
    view: Option<Arc<Latest>>,
    /// Only a shot taken after this is shown.
    seen: Instant,
    told: Option<(PreviewState, Instant)>,
}

impl Viewer {
    async fn next(&mut self) -> Result<PreviewResponse, Status> {
        loop {
            self.pace.tick().await;
            let (state, jpeg) = self.look().await?;
            if state != PreviewState::Live {
                (self.view, self.seen) = (None, Instant::now());
            }
            let known =
                (self.told).is_some_and(|(told, at)| told == state && at.elapsed() < HEARTBEAT);
            if !jpeg.is_empty() || !known {
                self.told = Some((state, Instant::now()));
                let state = state.into();
                return Ok(PreviewResponse { state, jpeg });
            }
        }
    }

    async fn look(&mut self) -> Result<(PreviewState, Vec<u8>), Status> {
        let camera = self.caller.engine.camera().clone();
        let shot = match timeout(HEARTBEAT, camera.next_shot(self.seen)).await {
            Ok(Ok(shot)) => Some(shot),
            Err(_) if camera.latest().is_some() => None,
            _ => return Ok((PreviewState::CameraDown, Vec::new())),
        };
        // Asked after the shot is taken, so that none from after a kiosk's turn gets out.
        if !self.caller.sees_camera() {
            return Ok((PreviewState::Withheld, Vec::new()));
        }
        let jpeg = match shot {
            Some(shot) => self.picture(shot).await?,
            None => Vec::new(),
        };
        Ok((PreviewState::Live, jpeg))
    }

    async fn picture(&mut self, shot: Arc<Shot>) -> Result<Vec<u8>, Status> {
        let (depth, taken) = (self.depth, shot.captured);
        self.seen = taken;
        let view = (self.view).get_or_insert_with(|| self.caller.views().join(depth));
        let mut latest = view.lock().await;
        if let Some((_, jpeg)) = latest.as_ref().filter(|(at, _)| *at == taken) {
            return Ok(jpeg.clone());
        }
        let encoded = tokio::task::spawn_blocking(move || encode(&shot.frame, depth)).await;
        let jpeg = (encoded.ok().flatten())
            .ok_or_else(|| Status::internal("the picture could not be encoded"))?;
        *latest = Some((taken, jpeg.clone()));
        Ok(jpeg)
    }
}

fn shrunk<T>(image: &Array2<T>) -> ArrayView2<'_, T> {
    let step = image.nrows().max(image.ncols()).div_ceil(MAX_SIDE);
    image.slice(s![..;step, ..;step])
}

fn encode(frame: &Frame, depth: bool) -> Option<Vec<u8>> {
    let pixels = match depth {
        true => shrunk(&frame.depth().0).mapv(shade),
        false => shrunk(frame.colour()).to_owned(),
    };
    let (height, width) = (pixels.nrows() as u16, pixels.ncols() as u16);
    let mut jpeg = Vec::new();
    let pixels = pixels.as_standard_layout();
    Encoder::new(&mut jpeg, QUALITY)
        .encode(
            pixels.as_slice()?.as_flattened(),
            width,
            height,
            ColorType::Rgb,
        )
        .ok()?;
    Some(jpeg)
}

/// Black where there is no reading.
fn shade(millimetres: u16) -> [u8; 3] {
    if millimetres == 0 {
        return [0; 3];
    }
    let along = ((f32::from(millimetres) - NEAR_MM) / (FAR_MM - NEAR_MM)).clamp(0.0, 1.0);
    let along = along * (RAMP.len() - 1) as f32;
    let below = (along as usize).min(RAMP.len() - 2);
    let (from, to, part) = (RAMP[below], RAMP[below + 1], along - below as f32);
    std::array::from_fn(|channel| (from[channel] + (to[channel] - from[channel]) * part) as u8)
}
