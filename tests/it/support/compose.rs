//! Full frames composed of a real head and a real room. They are simulated: no camera took them.

use depthgate::face::find_heads;
use depthgate::frame::{Colour, Frame, Intrinsics, RawDepth, read_capture};
use nalgebra::{Point2, Point3, Rotation3};
use ndarray::Array2;

use super::real_data;

/// The rooms in `scenes`. `backs` has people who face away.
pub const ROOMS: [&str; 3] = ["office", "table", "backs"];
/// The sitter is what lies within this depth of the middle of the head.
const SITTER_MM: f32 = 220.0;
/// Gaps in a sitter's depth up to this many pixels wide are holes in them, not background.
const HOLE: usize = 10;

/// One of the [`ROOMS`].
pub fn room(name: &str) -> Option<Frame> {
    Some(read_capture(&real_data("scenes")?.join(format!("{name}.png"))).unwrap())
}

/// A capture such as `kiosk/k000/00`.
pub fn capture(name: &str) -> Option<Frame> {
    let (set, file) = name.split_once('/')?;
    Some(read_capture(&real_data(set)?.join(format!("{file}.png"))).unwrap())
}

/// A plain wall that fills a frame of `(rows, columns)` with a Kinect's field of view.
pub fn wall((rows, columns): (usize, usize), z_mm: u16) -> Frame {
    let focal = Intrinsics::KINECT_FOCAL * columns as f32 / 640.0;
    Frame::new(
        Array2::from_elem((rows, columns), [150, 145, 135]),
        RawDepth(Array2::from_elem((rows, columns), z_mm)),
        Intrinsics::centred(focal, columns, rows),
    )
    .unwrap()
}

/// `room` with the sitter of `capture` in it, the middle of their head at `[x, y, z]` millimetres
/// (right, down, ahead). They show the camera the side that they showed in the capture, and
/// whatever is nearer hides them.
pub fn paste(room: &Frame, capture: &Frame, place: [f32; 3]) -> Frame {
    let (from, to) = (find_heads(capture)[0], Point3::from(place));
    let sitter = Sitter::new(capture, from.z);
    let back = Rotation3::rotation_between(&to.coords, &from.coords).unwrap_or_default();
    let camera = room.intrinsics();
    let (mut colour, mut depth) = (room.colour().clone(), room.depth().0.clone());
    for ((row, column), mm) in depth.indexed_iter_mut() {
        // Where the pixel's ray meets the sitter depends on the depth there, so it is looked up twice.
        let look = |z: f32| {
            let point = from + back * (camera.unproject(column as f32, row as f32, z) - to);
            let at = capture.intrinsics().project(point);
            let (rgb, z) = sitter.read(at)?;
            let seen = capture.intrinsics().unproject(at.x, at.y, z);
            Some((at, rgb, (to + back.inverse() * (seen - from)).z))
        };
        let Some((at, rgb, z)) = look(to.z).and_then(|(.., z)| look(z)) else {
            continue;
        };
        if *mm == 0 || z < f32::from(*mm) {
            let measured = capture.depth().0[[at.y.round() as usize, at.x.round() as usize]] > 0;
            *mm = if measured { z.round() as u16 } else { 0 };
            colour[[row, column]] = rgb;
        }
    }
    Frame::new(colour, RawDepth(depth), camera).unwrap()
}

/// A capture without its background, and with its small holes bridged.
struct Sitter {
    colour: Colour,
    /// 0 off the sitter.
    depth: Array2<f32>,
}

impl Sitter {
    fn new(capture: &Frame, z_mm: f32) -> Self {
        let (raw, mut colour) = (&capture.depth().0, capture.colour().clone());
        let mut depth = raw.mapv(f32::from);
        depth.mapv_inplace(|z| if (z - z_mm).abs() < SITTER_MM { z } else { 0.0 });
        for (row, measured) in raw.rows().into_iter().enumerate() {
            let known: Vec<_> = (0..measured.len()).filter(|&x| measured[x] > 0).collect();
            for pair in known.windows(2).filter(|pair| pair[1] - pair[0] <= HOLE) {
                let (left, right) = ([row, pair[0]], [row, pair[1]]);
                if depth[left] == 0.0 || depth[right] == 0.0 {
                    continue;
                }
                for x in pair[0] + 1..pair[1] {
                    let share = (x - pair[0]) as f32 / (pair[1] - pair[0]) as f32;
                    let mix = |a: f32, b: f32| a + (b - a) * share;
                    depth[[row, x]] = mix(depth[left], depth[right]);
                    if colour[[row, x]] == [0; 3] {
                        colour[[row, x]] = std::array::from_fn(|c| {
                            mix(colour[left][c].into(), colour[right][c].into()) as u8
                        });
                    }
                }
            }
        }
        Self { colour, depth }
    }

    /// Colour and depth between pixels, blended from those that are on the sitter.
    fn read(&self, at: Point2<f32>) -> Option<([u8; 3], f32)> {
        let (rows, columns) = self.depth.dim();
        if at.x < 0.0 || at.y < 0.0 || at.x >= (columns - 1) as f32 || at.y >= (rows - 1) as f32 {
            return None;
        }
        let (mut total, mut rgb, mut z) = (0.0, [0.0; 3], 0.0);
        for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let pixel = [at.y as usize + down, at.x as usize + across];
            if self.depth[pixel] > 0.0 {
                let weight =
                    (1.0 - (at.y - pixel[0] as f32).abs()) * (1.0 - (at.x - pixel[1] as f32).abs());
                total += weight;
                z += weight * self.depth[pixel];
                for (sum, value) in rgb.iter_mut().zip(self.colour[pixel]) {
                    *sum += weight * f32::from(value);
                }
            }
        }
        (total >= 0.5).then(|| (rgb.map(|sum| (sum / total).round() as u8), z / total))
    }
}
