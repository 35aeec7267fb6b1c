//! One picture of what the pipeline makes of a capture.

use image::{Rgb, RgbImage, imageops};
use ndarray::Array2;

use super::EvalError;
use crate::face::{Face, Jitter, Keypoints};
use crate::features::RiseMaps;
use crate::frame::Colour;
use crate::pipeline::Describer;

const TILE: u32 = 240;
const GAP: u32 = 8;
const COLUMNS: u32 = 4;
const CAPTION: u32 = 24;

/// Draws the stages of a face, each under its caption.
pub fn draw_stages(face: &Face, describer: &Describer) -> Result<RgbImage, EvalError> {
    let view = describer.view(face, Jitter::default());
    let maps = RiseMaps::new(&view.colour, &view.filled);
    let nose = face.fit.pose.origin.z - 40.0;
    let depth = |mm: &Array2<f32>| {
        mm.mapv(|mm| {
            if mm > 0.0 {
                shade(1.0 - (mm - nose) / 130.0)
            } else {
                [200, 30, 30]
            }
        })
    };
    let entropy = |bits: &Array2<f32>| bits.mapv(|bits| shade(bits / 25_f32.log2()));
    let brightest = |map: &Array2<f32>| map.fold(f32::MIN_POSITIVE, |most, &value| most.max(value));
    let relative = |map: &Array2<f32>| (map / brightest(map)).mapv(shade);
    let frontal = face.frontal.completed();
    let tiles = [
        ("crop", tile(&view.colour)),
        (
            "raw depth, holes red",
            tile(&depth(&view.raw.0.mapv(f32::from))),
        ),
        ("filled depth", tile(&depth(&view.filled.0))),
        ("saliency", tile(&relative(&maps.saliency))),
        ("grey entropy, 1/2", tile(&entropy(&maps.grey_entropy[0]))),
        ("grey entropy, 3/4", tile(&entropy(&maps.grey_entropy[1]))),
        ("depth entropy, 1/2", tile(&entropy(&maps.depth_entropy[0]))),
        ("depth entropy, 3/4", tile(&entropy(&maps.depth_entropy[1]))),
        ("keypoints", with_keypoints(face, &Keypoints::new(&frontal))),
        ("frontal grey", tile(&relative(&frontal.grey))),
        (
            "frontal depth",
            tile(&frontal.depth.mapv(|z| shade(0.65 - z / 90.0))),
        ),
        ("seen squarely", tile(&face.frontal.seen.mapv(shade))),
    ];
    let (across, down) = (TILE + GAP, TILE + CAPTION + GAP);
    let rows = (tiles.len() as u32).div_ceil(COLUMNS);
    let mut sheet = RgbImage::from_pixel(COLUMNS * across + GAP, rows * down + GAP, Rgb([255; 3]));
    for (i, (caption, tile)) in (0..).zip(tiles) {
        let (x, y) = (GAP + i % COLUMNS * across, GAP + i / COLUMNS * down);
        imageops::overlay(
            &mut sheet,
            &lettering(caption).map_err(crate::face::FaceError::from)?,
            x.into(),
            y.into(),
        );
        imageops::overlay(&mut sheet, &tile, x.into(), (y + CAPTION).into());
    }
    Ok(sheet)
}

fn shade(level: f32) -> [u8; 3] {
    [(level * 255.0) as u8; 3]
}

/// How much an image of this size is enlarged to fit a tile.
fn zoom((rows, columns): (usize, usize)) -> f32 {
    TILE as f32 / rows.max(columns) as f32
}

fn tile(pixels: &Colour) -> RgbImage {
    let zoom = zoom(pixels.dim());
    let (rows, columns) = pixels.dim();
    RgbImage::from_fn(
        (columns as f32 * zoom) as u32,
        (rows as f32 * zoom) as u32,
        |x, y| Rgb(pixels[[(y as f32 / zoom) as usize, (x as f32 / zoom) as usize]]),
    )
}

fn with_keypoints(face: &Face, keypoints: &Keypoints) -> RgbImage {
    let frame = face.crop.frame();
    let mut picture = tile(frame.colour());
    let dot = RgbImage::from_pixel(4, 4, Rgb([0, 255, 80]));
    for point in keypoints.all() {
        let pixel = frame
            .intrinsics()
            .project(face.fit.pose.unscaled().place(point));
        let corner = pixel.map(|v| ((v + 0.5) * zoom(frame.dim())) as i64 - 2);
        imageops::overlay(&mut picture, &dot, corner.x, corner.y);
    }
    picture
}

fn lettering(text: &str) -> opencv::Result<RgbImage> {
    use opencv::core::{Mat, Point, Scalar};
    use opencv::imgproc::{FONT_HERSHEY_SIMPLEX, LINE_AA, put_text};
    let mut ink = vec![255_u8; (TILE * CAPTION) as usize];
    let mut canvas = Mat::new_rows_cols_with_data_mut(CAPTION as i32, TILE as i32, &mut ink)?;
    put_text(
        &mut canvas,
        text,
        Point::new(0, 16),
        FONT_HERSHEY_SIMPLEX,
        0.55,
        Scalar::all(0.0),
        1,
        LINE_AA,
        false,
    )?;
    drop(canvas);
    Ok(RgbImage::from_fn(TILE, CAPTION, |x, y| {
        Rgb([ink[(y * TILE + x) as usize]; 3])
    }))
}
