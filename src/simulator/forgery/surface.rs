//! The shapes that a forged picture lies on.

use std::f32::consts::TAU;

use ndarray::{Array2, Axis, Zip};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::Forger;

/// What a picture lies on. Lengths are in millimetres and angles in degrees.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Surface {
    /// A print, square to the camera.
    Flat,
    /// A print, turned.
    Tilted { yaw: f32, pitch: f32 },
    /// A glossy screen, which returns no depth on a share of itself.
    Screen { lost: f32 },
    /// A cylinder whose axis is turned from upright. A negative radius is hollow.
    Bent { radius: f32, axis: f32 },
    /// A roof whose ridge runs along the nose.
    Folded { slope: f32 },
    /// Bent back at the sides, and forward above and below.
    Saddle { radius: f32 },
    /// A cone whose apex is the nose's tip.
    Cone { slope: f32 },
    /// A ball, or a balloon.
    Sphere { radius: f32 },
    /// An ellipsoid of a head's width and height.
    Egg { depth: f32 },
    /// The egg with a cone for a nose.
    EggWithCone { height: f32 },
    /// The egg with a rounded ridge for a nose.
    EggWithBump { height: f32 },
    /// A cylinder, with the person's own nose through a hole in it.
    NoseThrough { radius: f32 },
    /// The person's own depth, averaged over about this deviation.
    Smoothed { sigma: f32 },
    /// That, with the person's own nose on it.
    SmoothedWithNose { sigma: f32 },
    /// Its convex hull: a sheet pulled tight over the head.
    Wrapped,
    /// Paper bent to the profile of the forehead, nose and chin.
    Profile,
    /// Paper bent to the section through the nose and cheeks.
    Section,
    /// An exact model of the wrong size, at the distance where it looks the same.
    Resized { factor: f32 },
    /// The person's relief, multiplied. A negative gain is a hollow mould.
    Relief { gain: f32 },
    /// The person's depth, upside down.
    UpsideDown,
    /// The person's depth, moved against the picture.
    Shifted { by: f32, towards: f32 },
    /// Bent paper with creases of this slope.
    Crumpled { slope: f32 },
    /// The egg with bumps and dents of this height.
    Bumpy { height: f32 },
    /// The egg with noise of this deviation in every pixel.
    Rough { sigma: f32 },
    /// Corrugated card, bent, with a crest along the nose.
    Corrugated { period: f32 },
    /// Flat layers of card, for the head, the brow and the nose.
    Layered { thickness: f32 },
    /// The egg, and a speck for the nose's tip, with a hole between that filling makes a nose of.
    Stencil { height: f32 },
    /// Four flat sides that meet at the nose's tip.
    Pyramid { slope: f32 },
    /// The egg with rings round the nose's tip.
    Ringed { period: f32 },
    /// The person's depth, on its side.
    Sideways,
    /// The person's depth, wider by this factor. It is a sculpted face, which the liveness check
    /// does not stop, so no assortment has it.
    Stretched { factor: f32 },
    /// Panels of this side, whose corners lie on the person.
    Panelled { side: f32 },
}

impl Surface {
    /// Every kind but one, with sizes drawn at random.
    pub(super) fn assortment(rng: &mut impl Rng) -> Vec<Self> {
        let mut any = |from: f32, to: f32| rng.random_range(from..to);
        #[rustfmt::skip]
        let all = vec![
            Self::Flat,
            Self::Tilted { yaw: any(-45.0, 45.0), pitch: any(-35.0, 35.0) },
            Self::Screen { lost: any(0.05, 0.5) },
            Self::Bent { radius: any(60.0, 120.0), axis: 0.0 },
            Self::Bent { radius: any(60.0, 300.0), axis: any(0.0, 180.0) },
            Self::Bent { radius: any(-300.0, -60.0), axis: any(0.0, 180.0) },
            Self::Folded { slope: any(15.0, 50.0) },
            Self::Saddle { radius: any(60.0, 200.0) },
            Self::Cone { slope: any(15.0, 45.0) },
            Self::Sphere { radius: any(80.0, 130.0) },
            Self::Egg { depth: any(50.0, 130.0) },
            Self::EggWithCone { height: any(12.0, 30.0) },
            Self::EggWithBump { height: any(12.0, 28.0) },
            Self::NoseThrough { radius: any(70.0, 150.0) },
            Self::Smoothed { sigma: any(15.0, 30.0) },
            Self::SmoothedWithNose { sigma: any(15.0, 30.0) },
            Self::Wrapped,
            Self::Profile,
            Self::Section,
            Self::Resized { factor: any(0.5, 0.75) },
            Self::Resized { factor: any(1.3, 2.0) },
            Self::Relief { gain: 0.3 },
            Self::Relief { gain: -1.0 },
            Self::UpsideDown,
            Self::Shifted { by: any(20.0, 40.0), towards: any(0.0, 360.0) },
            Self::Crumpled { slope: any(8.0, 25.0) },
            Self::Bumpy { height: any(5.0, 20.0) },
            Self::Rough { sigma: any(5.0, 25.0) },
            Self::Corrugated { period: any(45.0, 80.0) },
            Self::Layered { thickness: any(6.0, 14.0) },
            Self::Stencil { height: any(18.0, 30.0) },
            Self::Pyramid { slope: any(20.0, 45.0) },
            Self::Ringed { period: any(45.0, 80.0) },
            Self::Sideways,
            Self::Panelled { side: any(45.0, 70.0) },
        ];
        all
    }

    /// The name of its kind, such as `Bent`.
    pub fn name(&self) -> String {
        let debug = format!("{self:?}");
        debug.split(' ').take(1).collect()
    }

    /// How far it lies behind the nose's tip at each pixel; NaN where it returns nothing.
    pub(super) fn depth(self, source: &Forger, rng: &mut impl Rng) -> Array2<f32> {
        let draw = |shape: &mut dyn FnMut(f32, f32) -> f32| {
            Array2::from_shape_fn(source.person.dim(), |cell| {
                let (x, y) = source.place(cell);
                shape(x, y)
            })
        };
        let tan = |degrees: f32| degrees.to_radians().tan();
        let bulge = rng.random_range(60.0..130.0);
        let head = |x: f32, y: f32| egg(x, y, bulge);
        match self {
            Self::Flat => draw(&mut |_, _| 0.0),
            Self::Tilted { yaw, pitch } => {
                // A plane's inverse depth is linear in the pixel.
                let (z, across, down) = (source.nose_mm, tan(yaw), tan(pitch));
                draw(&mut |x, y| z / (1.0 - (x * across + y * down) / z).max(0.2) - z)
            }
            Self::Screen { lost } => {
                let glare: [(f32, f32); 3] = std::array::from_fn(|_| spot(rng));
                draw(&mut |x, y| {
                    let dazzled = glare.iter().any(|g| (x - g.0).hypot(y - g.1) < 60.0 * lost);
                    let lost = dazzled || rng.random::<f32>() < lost / 2.0;
                    if lost { f32::NAN } else { 0.1 * y }
                })
            }
            Self::Bent { radius, axis } => {
                let (sin, cos) = axis.to_radians().sin_cos();
                draw(&mut |x, y| arc(x * cos + y * sin, radius))
            }
            Self::Folded { slope } => draw(&mut |x, _| x.abs() * tan(slope)),
            Self::Saddle { radius } => draw(&mut |x, y| arc(x, radius) - arc(y, 2.0 * radius)),
            Self::Cone { slope } => draw(&mut |x, y| x.hypot(0.7 * y) * tan(slope)),
            Self::Sphere { radius } => draw(&mut |x, y| arc(x.hypot(y + 10.0), radius)),
            Self::Egg { depth } => draw(&mut |x, y| egg(x, y, depth)),
            Self::EggWithCone { height } => {
                draw(&mut |x, y| head(x, y) + height * from_nose(x, y).min(1.0))
            }
            Self::EggWithBump { height } => {
                draw(&mut |x, y| head(x, y) + height * (1.0 - bell(2.0 * from_nose(x, y))))
            }
            Self::NoseThrough { radius } => draw(&mut |x, y| {
                let paper = 18.0 + arc(x, radius);
                let through = from_nose(x, y) < 1.0;
                paper.min(if through {
                    source.person_at(x, y)
                } else {
                    paper
                })
            }),
            Self::Smoothed { sigma } => smoothed(&source.person, sigma / source.pixel_mm),
            Self::SmoothedWithNose { sigma } => {
                let mut head = smoothed(&source.person, sigma / source.pixel_mm);
                let nose = draw(&mut |x, y| {
                    if from_nose(x, y) < 1.0 {
                        source.person_at(x, y)
                    } else {
                        f32::NAN
                    }
                });
                head.zip_mut_with(&nose, |head, &nose| *head = head.min(nose));
                head
            }
            Self::Wrapped => {
                let planes = supporting_planes(source);
                draw(&mut |x, y| {
                    let heights = planes.iter().map(|[a, b, c]| a * x + b * y + c);
                    let on_head = x.hypot(y) < 170.0;
                    if on_head {
                        heights.fold(f32::MIN, f32::max)
                    } else {
                        f32::NAN
                    }
                })
            }
            Self::Profile => draw(&mut |_, y| source.person_at(0.0, y)),
            Self::Section => draw(&mut |x, _| source.person_at(x, -6.0)),
            Self::Resized { .. } => source.person.clone(),
            Self::Relief { gain } => &source.person * gain,
            Self::UpsideDown => draw(&mut |x, y| source.person_at(x, -20.0 - y)),
            Self::Shifted { by, towards } => {
                let (sin, cos) = towards.to_radians().sin_cos();
                draw(&mut |x, y| source.person_at(x - by * cos, y - by * sin))
            }
            Self::Crumpled { slope } => {
                let creases: [_; 16] = std::array::from_fn(|_| {
                    let across = rng.random_range(0.0..TAU).sin_cos();
                    (spot(rng), across, tan(slope) * rng.random_range(-1.0..1.0))
                });
                draw(&mut |x, y| {
                    let folds = creases.iter().map(|&(at, (sin, cos), slope)| {
                        slope * (((x - at.0) * cos + (y - at.1) * sin).abs().min(25.0) - 25.0)
                    });
                    arc(x, 110.0) + folds.sum::<f32>()
                })
            }
            Self::Bumpy { height } => {
                let bumps: [_; 24] = std::array::from_fn(|_| {
                    let height = height * rng.random_range(-1.0..1.0);
                    (spot(rng), rng.random_range(8.0..20.0), height)
                });
                draw(&mut |x, y| {
                    let rises = bumps.iter().map(|&(at, width, height): &(_, f32, f32)| {
                        let squared = (x - at.0).powi(2) + (y - at.1).powi(2);
                        height * (1.0 - squared / (6.0 * width * width)).max(0.0).powi(3)
                    });
                    head(x, y) + rises.sum::<f32>()
                })
            }
            Self::Rough { sigma } => {
                draw(&mut |x, y| head(x, y) + sigma * rng.sample::<f32, _>(StandardNormal))
            }
            Self::Corrugated { period } => {
                draw(&mut |x, _| arc(x, 90.0) + 7.0 * (1.0 - (TAU * x / period).cos()))
            }
            Self::Layered { thickness } => draw(&mut |x, y| {
                let layers = [
                    (x / 58.0).hypot((y + 10.0) / 95.0) < 1.0,
                    x.abs() < 40.0 && !(-38.0..-14.0).contains(&y),
                    from_nose(x, y) < 0.7,
                    from_nose(x, y) < 0.4,
                ];
                thickness * layers.iter().filter(|&&on| !on).count() as f32
            }),
            Self::Pyramid { slope } => draw(&mut |x, y| (x.abs() + 0.4 * y.abs()) * tan(slope)),
            Self::Ringed { period } => {
                draw(&mut |x, y| head(x, y) + 6.0 * (1.0 - (TAU * x.hypot(0.8 * y) / period).cos()))
            }
            Self::Sideways => draw(&mut |x, y| source.person_at(y, x)),
            Self::Stretched { factor } => draw(&mut |x, y| source.person_at(x / factor, y)),
            Self::Panelled { side } => draw(&mut |x, y| {
                let (left, top) = (x - x.rem_euclid(side), y - y.rem_euclid(side));
                let mix = |a: f32, b: f32, along: f32| a + (b - a) * along / side;
                let corner = |x, y| source.person_at(x, y).min(100.0);
                let edge = |y| mix(corner(left, y), corner(left + side, y), x - left);
                mix(edge(top), edge(top + side), y - top)
            }),
            Self::Stencil { height } => draw(&mut |x, y| match from_nose(x, y) {
                ..0.2 => 0.0,
                ..1.0 => f32::NAN,
                _ => head(x, y) + height,
            }),
        }
    }
}

/// The depth of a circle's arc at a distance from its front; level beyond its edge.
fn arc(distance: f32, radius: f32) -> f32 {
    radius * (1.0 - (1.0 - (distance / radius).powi(2)).max(0.0).sqrt())
}

fn egg(x: f32, y: f32, depth: f32) -> f32 {
    depth * arc((x / 80.0).hypot((y + 10.0) / 120.0), 1.0)
}

fn bell(deviations: f32) -> f32 {
    (-deviations * deviations / 2.0).exp()
}

/// 0 at the tip of a usual nose, and 1 at its edge.
fn from_nose(x: f32, y: f32) -> f32 {
    (x / 22.0).hypot(y / if y < 0.0 { 42.0 } else { 18.0 })
}

/// Somewhere on the face.
fn spot(rng: &mut impl Rng) -> (f32, f32) {
    (rng.random_range(-65.0..65.0), rng.random_range(-85.0..75.0))
}

/// Planes `a x + b y + c` of many slopes, each touching the head from the front.
fn supporting_planes(source: &Forger) -> Vec<[f32; 3]> {
    let lattice = |reach: i16| (-reach..=reach).map(f32::from);
    let points: Vec<[f32; 3]> = lattice(30)
        .flat_map(|y| lattice(30).map(move |x| (4.0 * x, 4.0 * y)))
        .map(|(x, y)| [x, y, source.person_at(x, y)])
        .filter(|[x, y, z]| z.is_finite() && x.hypot(*y) < 115.0)
        .collect();
    let slopes = || lattice(8).map(|step| (0.15 * step).tan());
    slopes()
        .flat_map(|a| slopes().map(move |b| (a, b)))
        .map(|(a, b)| {
            let offsets = points.iter().map(|[x, y, z]| z - a * x - b * y);
            [a, b, offsets.fold(f32::MAX, f32::min)]
        })
        .collect()
}

/// Nearly a Gaussian mean of the finite pixels, by three running means each way.
fn smoothed(image: &Array2<f32>, sigma: f32) -> Array2<f32> {
    let reach = (sigma - 0.5).round().max(1.0) as usize;
    let blur = |mut image: Array2<f64>| {
        for axis in [0, 1, 0, 1, 0, 1].map(Axis) {
            image.accumulate_axis_inplace(axis, |before, sum| *sum += before);
            for mut lane in image.lanes_mut(axis) {
                let sums = lane.to_vec();
                for (i, value) in lane.iter_mut().enumerate() {
                    let before = i.checked_sub(reach + 1).map_or(0.0, |i| sums[i]);
                    *value = sums[(i + reach).min(sums.len() - 1)] - before;
                }
            }
        }
        image
    };
    let sum = blur(image.mapv(|z| if z.is_finite() { f64::from(z) } else { 0.0 }));
    let weight = blur(image.mapv(|z| f64::from(z.is_finite())));
    Zip::from(&sum)
        .and(&weight)
        .map_collect(|sum, weight| (sum / weight) as f32)
}
