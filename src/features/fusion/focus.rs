//! Fusion by a network's measure of focus: the four steps of the thesis's section 2.3.3.

use ndarray::{Array2, Zip};
use opencv::core::{CV_32S, Mat, MatTraitConstManual};
use opencv::imgproc;

use super::filtered;
use crate::face::imaging::as_mat;
use crate::features::conv5::square;
use crate::features::separable::resized;
use crate::features::{MethodError, Plane, ResNet};

/// The side at which the network sees an image, which gives 24x24 scores.
const SIDE: usize = 96;
/// Close to a Gaussian with a deviation of 2 pixels.
const BLUR: [f32; 9] = [0.028, 0.066, 0.124, 0.18, 0.204, 0.18, 0.124, 0.066, 0.028];
/// Keeps the rounding errors of a flat image from counting as detail.
const LEAST_FOCUS: f32 = 0.01;
/// The share of the image below which a region goes to its surroundings.
const SMALL_REGION: f32 = 0.01;
/// The guided filter's reach in pixels, and its regulariser for a guide of 0 to 1.
const RADIUS: usize = 4;
const EPSILON: f32 = 0.1;

/// Takes each region from the image that has more of its detail there.
pub fn cnn_fusion(network: &ResNet, grey: &Plane, depth: &Plane) -> Result<Plane, MethodError> {
    assert_eq!(grey.dim(), depth.dim(), "grey and depth differ");
    let segments = focus_map(network, grey, depth)?.mapv(|score| score >= 0.5);
    let segments = without_small_regions(segments)?.mapv(f32::from);
    let guide = weighted(&segments, grey, depth) / 255.0;
    let decision = guided(&guide, &segments).mapv(|weight| weight.clamp(0.0, 1.0));
    Ok(weighted(&decision, grey, depth))
}

/// Grey's share of the focus at each pixel, averaged over the patches that cover it.
fn focus_map(network: &ResNet, grey: &Plane, depth: &Plane) -> Result<Array2<f32>, MethodError> {
    let (a, b) = (focus(network, grey)?, focus(network, depth)?);
    let scores = &a / (&a + b);
    Ok(resized(&box_mean(&scores, 1), grey.dim()))
}

/// How much blurring changes the network's features. It is relative to the image's mean, because
/// the units of grey and depth are unrelated.
fn focus(network: &ResNet, image: &Plane) -> Result<Array2<f32>, MethodError> {
    let sharp = square(image, SIDE)?;
    let change = network.early_difference([&sharp, &filtered(&sharp, &BLUR, &BLUR)]);
    let mean = change.sum() / change.len() as f32;
    Ok(change / (mean + LEAST_FOCUS) + LEAST_FOCUS)
}

/// Clears the small regions that are set, then sets those that are clear.
pub(super) fn without_small_regions(mut map: Array2<bool>) -> opencv::Result<Array2<bool>> {
    let least = SMALL_REGION * map.len() as f32;
    for side in [true, false] {
        let (mask, mut labels) = (map.mapv(|set| u8::from(set == side)), Mat::default());
        let count = imgproc::connected_components(&as_mat(&mask)?, &mut labels, 8, CV_32S)?;
        let (labels, mut areas) = (labels.data_typed::<i32>()?, vec![0.0; count as usize]);
        for &label in labels {
            areas[label as usize] += 1.0;
        }
        for (set, &label) in map.iter_mut().zip(labels) {
            if areas[label as usize] < least {
                *set = !side;
            }
        }
    }
    Ok(map)
}

/// He, Sun and Tang's guided filter: in each window, the linear function of `guide` nearest `input`.
pub(super) fn guided(guide: &Array2<f32>, input: &Array2<f32>) -> Array2<f32> {
    let mean = |image: &Array2<f32>| box_mean(image, RADIUS);
    let (of_guide, of_input) = (mean(guide), mean(input));
    let covariance = mean(&(guide * input)) - &of_guide * &of_input;
    let variance = mean(&(guide * guide)) - &of_guide * &of_guide;
    let slope = covariance / (variance + EPSILON);
    let offset = of_input - &slope * of_guide;
    mean(&slope) * guide + mean(&offset)
}

fn box_mean(image: &Array2<f32>, radius: usize) -> Array2<f32> {
    let side = 2 * radius + 1;
    let kernel = vec![1.0 / side as f32; side];
    filtered(image, &kernel, &kernel)
}

/// Equation 2.9.
fn weighted(decision: &Array2<f32>, grey: &Plane, depth: &Plane) -> Plane {
    Zip::from(decision)
        .and(grey)
        .and(depth)
        .map_collect(|z, grey, depth| depth + z * (grey - depth))
}
