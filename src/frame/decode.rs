//! A capture's two images to one upright frame in 8-bit RGB and millimetres.

use image::metadata::Orientation;
use image::{ColorType, DynamicImage, RgbImage};
use ndarray::Array2;

use super::picture::Picture;
use super::{CameraFile, CaptureError, Colour, Frame, Intrinsics, Part, RawDepth, is_grey};

/// Where black would be in an 8-bit picture of depth, in which brighter is nearer.
const NOMINAL_BLACK_MM: u16 = 1000;

/// The upright 8-bit RGB pixels of a colour, grey or infrared image file.
pub fn decode_colour(bytes: &[u8]) -> Result<Colour, CaptureError> {
    Ok(shrink(
        &upright_rgb(Picture::open(Part::Colour, bytes)?)?,
        1,
    ))
}

pub(super) fn decode_frame(
    colour: &[u8],
    depth: &[u8],
    camera: &CameraFile,
) -> Result<Frame, CaptureError> {
    camera.check()?;
    let colour = Picture::open(Part::Colour, colour)?;
    let depth = Picture::open(Part::Depth, depth)?;
    if !holds_millimetres(&depth)? {
        return Err(CaptureError::EightBitDepth);
    }
    let (turn, multiple) = fit(&colour, &depth)?;
    let intrinsics = upright_intrinsics(camera, depth.size(), turn);
    let depth = millimetres(depth, turn, camera.depth_unit_mm.unwrap_or(1.0))?;
    let colour = shrink(&upright_rgb(colour)?, multiple);
    Ok(Frame::new(colour, depth, intrinsics)?)
}

pub(super) fn decode_unregistered(
    colour: &[u8],
    depth: &[u8],
    camera: &CameraFile,
) -> Result<(Colour, RawDepth), CaptureError> {
    camera.check()?;
    let colour = Picture::open(Part::Colour, colour)?;
    let depth = Picture::open(Part::Depth, depth)?;
    let turn = fit(&colour, &depth).map_or(depth.orientation, |(turn, _)| turn);
    let depth = if holds_millimetres(&depth)? {
        millimetres(depth, turn, camera.depth_unit_mm.unwrap_or(1.0))?
    } else {
        nominal_millimetres(depth, turn)?
    };
    Ok((shrink(&upright_rgb(colour)?, 1), depth))
}

pub(super) fn holds_millimetres(depth: &Picture) -> Result<bool, CaptureError> {
    match depth.pixel_type() {
        ColorType::L16 | ColorType::La16 => Ok(true),
        ColorType::L8 | ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8 => Ok(false),
        other => Err(CaptureError::DepthPixels(format!("{other:?}"))),
    }
}

/// One millimetre to a grey level. Black is a hole.
fn nominal_millimetres(depth: Picture, turn: Orientation) -> Result<RawDepth, CaptureError> {
    let mut image = depth.pixels()?;
    image.apply_orientation(turn);
    let shades = shrink(&image.into_rgb8(), 1);
    if !is_grey(&shades) {
        return Err(CaptureError::ColouredDepth);
    }
    Ok(RawDepth(shades.mapv(|[_, level, _]| match level {
        0 => 0,
        level => NOMINAL_BLACK_MM - u16::from(level),
    })))
}

/// The turn that makes the depth upright, and how many times larger the colour then is.
///
/// Depth with no tag of its own is upright already, unless only the colour's turn makes it fit.
fn fit(colour: &Picture, depth: &Picture) -> Result<(Orientation, usize), CaptureError> {
    let upright = turned(colour.size(), colour.orientation);
    let turns = match depth.orientation {
        Orientation::NoTransforms => [Orientation::NoTransforms, colour.orientation],
        own => [own; 2],
    };
    turns
        .into_iter()
        .find_map(|turn| {
            let (width, height) = turned(depth.size(), turn);
            let multiple = upright.0 / width;
            let fits =
                upright.0.is_multiple_of(width) && height.checked_mul(multiple) == Some(upright.1);
            fits.then_some((turn, multiple as usize))
        })
        .ok_or(CaptureError::SizeMismatch {
            colour: upright,
            depth: turned(depth.size(), depth.orientation),
        })
}

/// A turn as three steps in order: swap the axes, mirror left to right, mirror top to bottom.
fn steps(turn: Orientation) -> (bool, bool, bool) {
    match turn {
        Orientation::NoTransforms => (false, false, false),
        Orientation::FlipHorizontal => (false, true, false),
        Orientation::FlipVertical => (false, false, true),
        Orientation::Rotate180 => (false, true, true),
        Orientation::Rotate90FlipH => (true, false, false),
        Orientation::Rotate90 => (true, true, false),
        Orientation::Rotate270 => (true, false, true),
        Orientation::Rotate270FlipH => (true, true, true),
    }
}

fn turned<T>((x, y): (T, T), turn: Orientation) -> (T, T) {
    if steps(turn).0 { (y, x) } else { (x, y) }
}

fn upright_intrinsics(camera: &CameraFile, stored: (u32, u32), turn: Orientation) -> Intrinsics {
    let Intrinsics { fx, fy, cx, cy } = camera.intrinsics(stored.0 as usize, stored.1 as usize);
    let (width, height) = turned(stored, turn);
    let ((fx, fy), (cx, cy)) = (turned((fx, fy), turn), turned((cx, cy), turn));
    let (_, mirror_x, mirror_y) = steps(turn);
    let mirrored = |mirror, c: f32, len: u32| if mirror { (len - 1) as f32 - c } else { c };
    Intrinsics {
        fx,
        fy,
        cx: mirrored(mirror_x, cx, width),
        cy: mirrored(mirror_y, cy, height),
    }
}

fn millimetres(depth: Picture, turn: Orientation, unit_mm: f32) -> Result<RawDepth, CaptureError> {
    // A PGM's values are distances whatever its maxval, so the decoder's stretch is undone.
    let unstretch = depth
        .declared_white()
        .map_or(1.0, |white| f64::from(white) / f64::from(u16::MAX));
    let mut image = depth.pixels()?;
    image.apply_orientation(turn);
    let mut image = image.into_luma16();
    if unstretch != 1.0 || unit_mm != 1.0 {
        for value in image.iter_mut() {
            let stored = (f64::from(*value) * unstretch + 0.5) as u32;
            let mm = (f64::from(stored) * f64::from(unit_mm) + 0.5) as u32;
            *value = u16::try_from(mm).unwrap_or(0);
        }
    }
    Ok(RawDepth(grid(image.dimensions(), image.into_raw())))
}

fn upright_rgb(colour: Picture) -> Result<RgbImage, CaptureError> {
    let turn = colour.orientation;
    let image = colour.pixels()?;
    let mut image = match image.color() {
        ColorType::L16 | ColorType::La16 | ColorType::Rgb16 | ColorType::Rgba16 => narrow(image),
        _ => image,
    };
    image.apply_orientation(turn);
    Ok(image.into_rgb8())
}

/// 16-bit samples to 8. Infrared sensors fill only the low 10 or 12 bits, which would come out black.
fn narrow(image: DynamicImage) -> DynamicImage {
    let wide = image.into_rgb16();
    let brightest = wide.iter().copied().max().unwrap_or(0);
    // A dark 8-bit picture saved as 16-bit has small values too, and must stay dark.
    let was_8_bit = || wide.iter().all(|v| v % 257 == 0) || wide.iter().all(|v| v % 256 == 0);
    let shift = match brightest {
        0..256 => 0,
        256..1024 if !was_8_bit() => 2,
        1024..4096 if !was_8_bit() => 4,
        _ => 8,
    };
    let mut narrow = RgbImage::new(wide.width(), wide.height());
    for (to, from) in narrow.iter_mut().zip(wide.iter()) {
        *to = (from >> shift) as u8;
    }
    narrow.into()
}

/// The mean of each `multiple` x `multiple` block.
fn shrink(image: &RgbImage, multiple: usize) -> Colour {
    let (pixels, _) = image.as_chunks::<3>();
    if multiple == 1 {
        return grid(image.dimensions(), pixels.to_vec());
    }
    let (width, area) = (image.width() as usize, (multiple * multiple) as u64);
    let mut means = Vec::with_capacity(pixels.len() / area as usize);
    let mut sums = vec![[0u64; 3]; width / multiple];
    for band in pixels.chunks_exact(width * multiple) {
        sums.fill([area / 2; 3]);
        for row in band.chunks_exact(width) {
            for (sum, block) in sums.iter_mut().zip(row.chunks_exact(multiple)) {
                for pixel in block {
                    *sum = std::array::from_fn(|c| sum[c] + u64::from(pixel[c]));
                }
            }
        }
        means.extend(sums.iter().map(|sum| sum.map(|s| (s / area) as u8)));
    }
    grid((sums.len() as u32, image.height() / multiple as u32), means)
}

fn grid<T>((width, height): (u32, u32), pixels: Vec<T>) -> Array2<T> {
    Array2::from_shape_vec((height as usize, width as usize), pixels)
        .expect("an image has width x height pixels")
}
