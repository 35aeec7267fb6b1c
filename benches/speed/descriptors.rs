//! Entropy maps and HOG, against scikit-image on the same arrays and settings.

use std::hint::black_box;

use depthgate::features::{RiseMaps, entropy_map, hog};
use depthgate::frame::luma;
use ndarray::{Array2, s};
use serde_json::json;

use crate::peers::Peers;
use crate::report::{mean, processor_ms, ratio};
use crate::sitters::Sitters;

/// The sides of RISE's two crops of a 100x100 face.
const SIDES: [usize; 2] = [50, 75];
/// Each call is timed over this many repeats.
const REPEATS: usize = 5;

pub fn run() -> anyhow::Result<()> {
    let (mut peers, layout) = (Peers::start()?, RiseMaps::HOG);
    let [mut entropy, mut hogs] = [(); 2].map(|()| [Vec::new(), Vec::new()]);
    for face in Sitters::read()?.probes {
        for side in SIDES {
            let (rows, columns) = face.dim();
            let (top, left) = ((rows - side) / 2, (columns - side) / 2);
            let middle = face.colour().slice(s![top..top + side, left..left + side]);
            let levels = middle.mapv(|rgb| luma(rgb) / RiseMaps::GREY_STEP);
            let map = entropy_map(levels.view());

            entropy[0].push(each_ms(|| entropy_map(levels.view())));
            let job = json!({ "levels": nested(&levels), "repeats": REPEATS });
            entropy[1].push(peers.time("entropy_map", job)?);

            hogs[0].push(each_ms(|| hog(map.view(), layout)));
            let layout = [layout.cell, layout.block, layout.bins];
            let job = json!({ "image": nested(&map), "layout": layout, "repeats": REPEATS });
            hogs[1].push(peers.time("hog_of", job)?);
        }
    }
    for (work, [ours, theirs]) in [("entropy map", entropy), ("HOG", hogs)] {
        ratio(work, mean(&ours), "scikit-image", mean(&theirs), 5.0);
    }
    Ok(())
}

fn each_ms<T>(job: impl Fn() -> T) -> f64 {
    processor_ms(|| (0..REPEATS).for_each(|_| drop(black_box(job())))).1 / REPEATS as f64
}

fn nested<T: Clone>(image: &Array2<T>) -> Vec<Vec<T>> {
    image.outer_iter().map(|row| row.to_vec()).collect()
}
