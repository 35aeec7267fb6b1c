//! Forgeries of a capture: its colour kept, its depth replaced by a surface that is not the face.
//!
//! They are as hard as a simulation can make them. The picture is perfect, and lies on the surface
//! without the distortion, glare or loss of colour that a real print would have.
//!
//! ```
//! use depthgate::simulator::{Forger, Forgery, Person, Stance};
//!
//! let (person, stance) = (Person::new(7), Stance::default());
//! let frame = person.capture(stance, 0);
//! let forger = Forger::new(&frame, person.landmarks(stance).nose_tip);
//! for forgery in Forgery::assortment(0).take(3) {
//!     assert_eq!(forger.forge(&forgery).colour(), frame.colour());
//! }
//! ```

mod surface;

use nalgebra::{Point2, Point3};
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub use surface::Surface;

use super::sensor::DISPARITY_NOISE;
use crate::frame::disparity::{mm_to_raw, raw_to_mm};
use crate::frame::{Frame, RawDepth};

/// The person is what lies between these depths, relative to the tip of the nose.
const PERSON_MM: std::ops::Range<f32> = -90.0..260.0;

/// Where a forged surface ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outline {
    /// It fills the frame.
    Whole,
    /// An A4 sheet, with nobody behind it.
    Sheet,
    /// It has the person's outline, and the capture's own holes.
    CutOut,
    /// An oval over the face, with the real head and shoulders round it.
    Worn,
}

/// How depth is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Steps {
    /// As the capture's own is.
    Own,
    /// As a Kinect v1's is.
    KinectV1,
    /// To millimetres.
    None,
}

/// One way to forge a capture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Forgery {
    /// What the picture lies on.
    pub surface: Surface,
    /// Where that ends.
    pub outline: Outline,
    /// How its depth is rounded.
    pub steps: Steps,
    /// Whether the sensor's noise is added first.
    pub noisy: bool,
    /// Chooses the noise, and the surface's creases or bumps.
    pub seed: u64,
}

impl Forgery {
    /// One forgery of each kind of surface, with sizes, outline and sensor chosen by `seed`.
    pub fn assortment(seed: u64) -> impl Iterator<Item = Self> {
        use Outline::{CutOut, Sheet, Whole, Worn};
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let surfaces = Surface::assortment(&mut rng);
        surfaces.into_iter().map(move |surface| Self {
            surface,
            outline: [Whole, Sheet, CutOut, CutOut, Worn][rng.random_range(0..5)],
            steps: [Steps::Own, Steps::KinectV1, Steps::None][rng.random_range(0..3)],
            noisy: rng.random(),
            seed: rng.random(),
        })
    }
}

/// A capture, ready to be forged.
pub struct Forger<'a> {
    frame: &'a Frame,
    /// The pixel of the nose's tip.
    nose: Point2<f32>,
    /// Its depth.
    nose_mm: f32,
    /// The size of a pixel there.
    pixel_mm: f32,
    /// How far the person lies behind the nose's tip; NaN elsewhere.
    person: Array2<f32>,
    /// The capture's own depth step.
    step_mm: f32,
}

impl<'a> Forger<'a> {
    /// Surfaces are laid about `nose_tip`, in camera space, as a careful forger would lay them.
    pub fn new(frame: &'a Frame, nose_tip: Point3<f32>) -> Self {
        let depth = &frame.depth().0;
        let behind = |mm: u16| f32::from(mm) - nose_tip.z;
        let near = |&mm: &u16| behind(mm).abs() < 80.0;
        let mut levels: Vec<u16> = depth.iter().copied().filter(near).collect();
        levels.sort_unstable();
        levels.dedup();
        let mut gaps: Vec<u16> = levels.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable();
        Self {
            frame,
            nose: frame.intrinsics().project(nose_tip),
            nose_mm: nose_tip.z,
            pixel_mm: nose_tip.z / frame.intrinsics().fx,
            person: depth.mapv(|mm| {
                let on_person = mm > 0 && PERSON_MM.contains(&behind(mm));
                if on_person { behind(mm) } else { f32::NAN }
            }),
            step_mm: gaps.get(gaps.len() / 2).map_or(1.0, |&gap| f32::from(gap)),
        }
    }

    /// The frame that the camera would give of the forgery.
    pub fn forge(&self, forgery: &Forgery) -> Frame {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(forgery.seed);
        let surface = forgery.surface.depth(self, &mut rng);
        let real = &self.frame.depth().0;
        // A model of another size stands at another distance, and so does all that is round it.
        let scale = match forgery.surface {
            Surface::Resized { factor } => factor,
            _ => 1.0,
        };
        let middle = self.middle_of_face();
        let depth = Array2::from_shape_fn(real.dim(), |cell| {
            let (x, y) = self.place(cell);
            let on_person = self.person[cell].is_finite();
            let forged = match forgery.outline {
                Outline::Whole => true,
                Outline::Sheet => x.abs() < 105.0 && y.abs() < 148.0,
                Outline::CutOut => on_person,
                Outline::Worn => ((x - middle) / 90.0).hypot((y + 10.0) / 115.0) < 1.0,
            };
            if forged {
                self.measure((self.nose_mm + surface[cell]) * scale, forgery, &mut rng)
            } else if on_person && forgery.outline == Outline::Sheet {
                0
            } else {
                (f32::from(real[cell]) * scale) as u16
            }
        });
        let colour = self.frame.colour().clone();
        Frame::new(colour, RawDepth(depth), self.frame.intrinsics())
            .expect("the size and the camera are those of a frame")
    }

    /// Millimetres to the right of the nose's tip, and below it.
    fn place(&self, (row, column): (usize, usize)) -> (f32, f32) {
        (
            (column as f32 - self.nose.x) * self.pixel_mm,
            (row as f32 - self.nose.y) * self.pixel_mm,
        )
    }

    /// How far to the right of the nose's tip the visible face is centred, which a turn changes.
    fn middle_of_face(&self) -> f32 {
        let across = (-30..=30_i16).map(|step| 4.0 * f32::from(step));
        let on_face: Vec<f32> = across
            .filter(|&x| self.person_at(x, -10.0) < 90.0)
            .collect();
        on_face.iter().sum::<f32>() / on_face.len().max(1) as f32
    }

    /// The person's depth at a place; NaN off them.
    fn person_at(&self, x: f32, y: f32) -> f32 {
        let index = |mm: f32, nose: f32| (nose + mm / self.pixel_mm).round() as isize as usize;
        let cell = [index(y, self.nose.y), index(x, self.nose.x)];
        self.person.get(cell).copied().unwrap_or(f32::NAN)
    }

    /// What the sensor reports of a depth; 0 for NaN.
    fn measure(&self, mm: f32, forgery: &Forgery, rng: &mut Xoshiro256PlusPlus) -> u16 {
        let noise = if forgery.noisy {
            DISPARITY_NOISE * rng.sample::<f32, _>(StandardNormal)
        } else {
            0.0
        };
        let measured = match forgery.steps {
            Steps::Own => (mm / self.step_mm + noise).round() * self.step_mm,
            Steps::KinectV1 => raw_to_mm((mm_to_raw(mm) + noise).round()),
            Steps::None => raw_to_mm(mm_to_raw(mm) + noise),
        };
        measured.round() as u16
    }
}
