//! A Kinect v1 as a source of frames.

mod align;
#[allow(unsafe_code)]
mod freenect;
mod pairing;

use std::time::{Duration, Instant};

use ndarray::Array2;

use self::align::NominalAligner;
use self::freenect::{Context, DepthFormat, Device, Image, Library, Stream};
use self::pairing::Pairer;
use super::source::{FRAME_PERIOD, Opened, Polled, Source};
use super::{Alignment, CameraConfig, CameraError, Led};
use crate::frame::{Frame, Intrinsics, RawDepth};

const WIDTH: usize = 640;
const HEIGHT: usize = 480;
/// How long one poll waits for USB events, and so how soon a stop is noticed.
const POLL: Duration = Duration::from_millis(50);

/// Whether `name` can be loaded, and is libfreenect. No device is touched.
pub fn check_library(name: &std::path::Path) -> Result<(), CameraError> {
    Library::load(name).map(drop)
}

pub struct Kinect {
    /// `serial` is filled in by the first opening, so that no other Kinect can take its place.
    config: CameraConfig,
    connection: Option<Connection>,
}

struct Connection {
    device: Device,
    pairer: Pairer<Image>,
    /// Present when the depth is raw.
    aligner: Option<NominalAligner>,
    drives_led: bool,
}

impl Kinect {
    pub fn new(config: CameraConfig) -> Self {
        Self {
            config,
            connection: None,
        }
    }

    fn open_device(
        &self,
        library: Library,
        motor: bool,
    ) -> Result<(Device, Option<String>), CameraError> {
        let context = Context::new(library, motor)?;
        if context.device_count()? == 0 {
            return Err(CameraError::NoDevice);
        }
        let serial = match context.serials()? {
            Some(attached) => Some(choose(self.config.serial.as_deref(), attached)?),
            None => self.config.serial.clone(),
        };
        Ok((context.open(serial.as_deref())?, serial))
    }
}

fn choose(wanted: Option<&str>, attached: Vec<String>) -> Result<String, CameraError> {
    let first = attached.first().ok_or(CameraError::NoAccess)?;
    match wanted.map(str::to_owned) {
        Some(wanted) if attached.contains(&wanted) => Ok(wanted),
        Some(wanted) => Err(CameraError::SerialMissing { wanted, attached }),
        None => {
            if attached.len() > 1 {
                tracing::warn!(
                    ?attached,
                    "using the first Kinect; set camera.serial to choose"
                );
            }
            Ok(first.clone())
        }
    }
}

impl Source for Kinect {
    fn open(&mut self) -> Result<Opened, CameraError> {
        let library = Library::load(&self.config.library)?;
        let wants_motor = self.config.led || self.config.tilt_degrees.is_some();
        // Models 1473 and 1517 can fail to open with the motor, and frames matter more than a light.
        let with_motor = wants_motor
            .then(|| self.open_device(library, true).ok())
            .flatten();
        let has_motor = with_motor.is_some();
        let (mut device, serial) =
            with_motor.map_or_else(|| self.open_device(library, false), Ok)?;
        if wants_motor && !has_motor {
            tracing::warn!("the Kinect's motor cannot be opened: going on without LED and tilt");
        }
        self.config.serial.clone_from(&serial);

        let (alignment, aligner) = match device.start()? {
            DepthFormat::Registered => (Alignment::Registered, None),
            DepthFormat::Raw => (Alignment::Nominal, Some(NominalAligner::new())),
        };
        if let Some(degrees) = self.config.tilt_degrees.filter(|_| has_motor) {
            warn_if_failed(device.tilt(degrees));
        }
        self.connection = Some(Connection {
            device,
            pairer: Pairer::default(),
            aligner,
            drives_led: self.config.led && has_motor,
        });
        Ok(Opened {
            serial,
            alignment: Some(alignment),
        })
    }

    fn poll(&mut self) -> Result<Polled, CameraError> {
        let connection = self.connection.as_mut().ok_or(CameraError::NoDevice)?;
        let newest = connection
            .device
            .process_events(POLL)?
            .into_iter()
            .filter_map(|image| match image.stream {
                Stream::Colour => connection.pairer.colour(image.ticks, image),
                Stream::Depth => connection.pairer.depth(image.ticks, image),
            })
            .last();
        Ok(newest.map_or(Polled::Pending, |(colour, depth)| {
            // An image takes a frame's time to cross the USB, so it was exposed that much earlier.
            let captured: Instant = colour.arrived.min(depth.arrived) - FRAME_PERIOD;
            let frame = assemble(&colour.bytes, &depth.bytes, connection.aligner.as_ref());
            Polled::Frame(frame, captured)
        }))
    }

    fn close(&mut self) {
        self.show(Led::Off);
        self.connection = None;
    }

    fn show(&mut self, led: Led) {
        if let Some(connection) = self.connection.as_mut().filter(|c| c.drives_led) {
            warn_if_failed(connection.device.set_led(led));
        }
    }
}

fn warn_if_failed(result: Result<(), CameraError>) {
    if let Err(error) = result {
        tracing::warn!("{error}");
    }
}

fn assemble(colour: &[u8], depth: &[u8], aligner: Option<&NominalAligner>) -> Frame {
    let (values, _) = depth.as_chunks::<2>();
    let mut depth: Vec<u16> = values.iter().copied().map(u16::from_ne_bytes).collect();
    if let Some(aligner) = aligner {
        depth = aligner.align(&depth);
    }
    let whole = "the binding copies whole 640x480 images";
    let colour = Array2::from_shape_vec((HEIGHT, WIDTH), colour.as_chunks::<3>().0.to_vec());
    let depth = Array2::from_shape_vec((HEIGHT, WIDTH), depth);
    let camera = Intrinsics::centred(Intrinsics::KINECT_FOCAL, WIDTH, HEIGHT);
    Frame::new(colour.expect(whole), RawDepth(depth.expect(whole)), camera).expect(whole)
}
