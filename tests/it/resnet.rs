//! ResNet-18, and the two methods that run it.

use std::collections::HashMap;
use std::sync::OnceLock;

use depthgate::features::fusion::cnn_fusion;
use depthgate::features::{Plane, ResNet};
use depthgate::pipeline::open_resnet;
use ndarray::{Array2, Axis, s};

use crate::support::{models, skip};

fn network() -> Option<&'static ResNet> {
    static LOADED: OnceLock<Option<ResNet>> = OnceLock::new();
    let folder = models()?;
    let loaded = LOADED.get_or_init(|| open_resnet(&folder).unwrap());
    loaded.as_ref().or_else(|| skip("ResNet-18 is not fetched"))
}

/// As in `tests/reference/fusions.py`.
fn pattern(dim: (usize, usize), curve: usize) -> Plane {
    Plane::from_shape_fn(dim, |(y, x)| {
        ((5 * x + 3 * y + curve * (x * x + 2 * y * y) / 16) % 256) as f32
    })
}

#[test]
fn conv5_is_numpys() {
    let Some(network) = network() else { return };
    let cases: HashMap<String, Vec<f32>> =
        serde_json::from_str(include_str!("../reference/fusions.json")).unwrap();
    let features = network.conv5(&pattern((128, 128), 1)).unwrap();
    let features = Array2::from_shape_vec((16, 512), features).unwrap();
    for (name, axis) in [("conv5 by place", 1), ("conv5 by channel", 0)] {
        let sums = features.sum_axis(Axis(axis));
        assert_eq!(sums.len(), cases[name].len());
        for (found, expected) in sums.iter().zip(&cases[name]) {
            assert!((found - expected).abs() < 0.002, "{found} for {expected}");
        }
    }
}

#[test]
fn cnn_fusion_takes_each_half_from_the_image_that_has_its_detail() {
    let Some(network) = network() else { return };
    let scene = pattern((88, 72), 7);
    let (mut left, mut right) = (scene.clone(), scene.clone());
    left.slice_mut(s![.., 36..]).fill(128.0);
    right.slice_mut(s![.., ..36]).fill(128.0);
    for (grey, depth) in [(&left, &right), (&right, &left)] {
        let fused = cnn_fusion(network, grey, depth).unwrap();
        for ((y, x), error) in (fused - &scene).indexed_iter() {
            assert!(
                x.abs_diff(36) < 12 || error.abs() < 0.5,
                "{error} at {y}, {x}"
            );
        }
    }
}

#[test]
fn flat_and_tiny_images_give_numbers_and_empty_ones_an_error() {
    let Some(network) = network() else { return };
    for dim in [(1, 1), (100, 100)] {
        let black = Plane::zeros(dim);
        assert_eq!(cnn_fusion(network, &black, &black).unwrap(), black);
        assert_eq!(network.conv5(&black).unwrap().len(), 8192);
    }
    assert!(network.conv5(&Plane::zeros((0, 5))).is_err());
}

#[test]
fn a_folder_without_it_has_none_and_another_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(open_resnet(folder.path()).unwrap().is_none());
    let error = ResNet::new(b"\x02\0\0\0\0\0\0\0{}").err().unwrap();
    assert!(error.to_string().contains("not ResNet-18"), "{error}");
}
