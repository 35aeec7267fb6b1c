//! YuNet, the chip and the embeddings.

use depthgate::face::{Similarity, YuNet, chip};
use depthgate::features::{ChannelOrder, Embedder, Preprocessing};
use depthgate::frame::{Colour, read_capture};
use depthgate::inference::Network;
use depthgate::pipeline::ModelFile;
use nalgebra::{Point2, Similarity2, Vector2};
use ndarray::{Axis, concatenate, s};
use proptest::prelude::*;
use rayon::prelude::*;

use crate::support::onnx::Graph;
use crate::support::{mean_colour_network, models, real_data, seeded};

fn model(file: ModelFile) -> Option<Vec<u8>> {
    Some(file.read(&models()?).unwrap().unwrap())
}

fn five_points() -> [Point2<f32>; 5] {
    [[8., 10.], [24., 10.], [16., 17.], [10., 24.], [22., 24.]].map(Point2::from)
}

#[test]
fn the_embedding_agrees_with_dlib_on_several_threads_at_once() {
    #[derive(serde::Deserialize)]
    struct Case {
        pattern: [usize; 3],
        embedding: Vec<f32>,
    }
    let Some(file) = model(ModelFile::DLIB) else {
        return;
    };
    let embedder = Embedder::dlib(&file).unwrap();
    assert_eq!((embedder.side(), embedder.dimensions()), (150, 128));
    let cases: Vec<_> = include_str!("../reference/dlib_embeddings.jsonl")
        .lines()
        .collect();
    assert_eq!(cases.len(), 4);
    cases.par_iter().for_each(|line| {
        let case: Case = serde_json::from_str(line).unwrap();
        let [across, down, curve] = case.pattern;
        let chip = Colour::from_shape_fn((150, 150), |(y, x)| {
            std::array::from_fn(|c| {
                (((c + 1) * across * x + (3 - c) * down * y + curve * (x * x + y * y)) / 64) as u8
            })
        });
        for (ours, dlibs) in embedder.embed(&chip).unwrap().iter().zip(&case.embedding) {
            assert!(
                (ours - dlibs).abs() < 1e-5,
                "{:?}: {ours}, {dlibs}",
                case.pattern
            );
        }
    });
}

#[test]
fn a_cut_or_altered_dlib_file_is_refused() {
    let Some(file) = model(ModelFile::DLIB) else {
        return;
    };
    let refused = |file: &[u8]| {
        let error = Embedder::dlib(file).err().unwrap().to_string();
        assert!(error.contains("not dlib's face network"), "{error}");
    };
    for length in (0..400).chain([20_000, 1 << 20, file.len() - 1]) {
        refused(&file[..length]);
    }
    refused(&[&file[..], &[0]].concat());
    // The bytes up to the first weight hold every kind of number, name and size.
    for (at, byte) in (0..352).flat_map(|at| [0, 7, 0x81, 0xff].map(|byte| (at, byte))) {
        let mut start = file[..20_000].to_vec();
        start[at] = byte;
        refused(&start);
    }
}

#[test]
fn an_own_network_gets_the_pixels_that_it_asks_for() {
    let (onnx, chip) = (
        mean_colour_network(112),
        Colour::from_elem((112, 112), [255, 51, 0]),
    );
    let custom = Preprocessing {
        channels: ChannelOrder::Bgr,
        mean: [1.0, 2.0, 3.0],
        scale: [1.0, 0.5, 0.25],
    };
    let mut ids = std::collections::HashSet::new();
    for (preprocessing, expected) in [
        (Preprocessing::SFACE, [255.0, 51.0, 0.0]),
        (Preprocessing::ARCFACE, [1.0, -0.6, -1.0]),
        (custom, [-1.0, 24.5, 63.0]),
    ] {
        let embedder = Embedder::onnx(&onnx, preprocessing).unwrap();
        assert_eq!((embedder.side(), embedder.dimensions()), (112, 3));
        for (found, expected) in embedder.embed(&chip).unwrap().iter().zip(expected) {
            assert!((found - expected).abs() < 1e-3, "{found}, {expected}");
        }
        assert_eq!(
            embedder.id(),
            Embedder::onnx(&onnx, preprocessing).unwrap().id()
        );
        assert!(ids.insert(embedder.id().to_owned()));
        assert!(embedder.embed(&Colour::default((150, 150))).is_err());
    }
}

#[test]
fn an_unsuitable_network_is_refused_with_the_reason() {
    let network = |operator: &str, inputs: usize, outputs: usize| {
        let mut graph = Graph::default();
        let inputs: Vec<_> = (0..inputs)
            .map(|_| graph.input(&[1, 3, 112, 112]))
            .collect();
        let outputs: Vec<_> = (0..outputs)
            .map(|_| graph.apply(operator, &inputs))
            .collect();
        graph.finish(&outputs)
    };
    let whole = mean_colour_network(112);
    for (onnx, words) in [
        (mean_colour_network(160), "its input is 1x3x160x160"),
        (network("Add", 2, 1), "takes 2 inputs"),
        (network("Relu", 1, 2), "has 2 outputs"),
        (network("Relu", 1, 1), "shape [1, 3, 112, 112]"),
        (network("Unheard", 1, 1), "Unheard"),
        (whole[..whole.len() / 2].to_vec(), "not a usable ONNX model"),
        (b"<html>Sign in</html>".to_vec(), "not a usable ONNX model"),
        (Vec::new(), "not a usable ONNX model"),
    ] {
        let error = Embedder::onnx(&onnx, Preprocessing::SFACE)
            .err()
            .unwrap()
            .to_string();
        assert!(error.contains(words), "no {words:?} in {error}");
    }
    assert!(YuNet::new(&whole).is_err());
}

#[test]
fn yunet_finds_each_face_once_in_the_same_place_at_any_scale() {
    let (Some(file), Some(kiosk)) = (model(ModelFile::YUNET), real_data("kiosk")) else {
        return;
    };
    let yunet = YuNet::new(&file).unwrap();
    let frame = read_capture(&kiosk.join("k000/00.png")).unwrap();
    let image = frame.colour();
    let [face] = yunet.detect(image, 1.0, 0.6).unwrap()[..] else {
        panic!("not one face")
    };
    let [left_eye, right_eye, nose, left_lip, right_lip] = face.landmarks.unwrap();
    assert!(left_eye.x < nose.x && nose.x < right_eye.x && left_lip.x < right_lip.x);
    assert!(left_eye.y < nose.y && nose.y < left_lip.y);

    let pair = concatenate![Axis(1), image.view(), image.view()];
    let pair = pair.as_standard_layout().into_owned();
    for scale in [0.55, 1.0, 1.3] {
        let mut found = yunet.detect(&pair, scale, 0.6).unwrap();
        assert_eq!(found.len(), 2);
        assert!(found[0].confidence >= found[1].confidence);
        found.sort_by(|a, b| a.centre.x.total_cmp(&b.centre.x));
        for (copy, shift) in found.iter().zip([0.0, image.ncols() as f32]) {
            for (a, b) in copy.landmarks.unwrap().iter().zip(face.landmarks.unwrap()) {
                assert!((a - b - Vector2::x() * shift).norm() < 0.1 * face.size);
            }
        }
    }
    for empty in [(0, 0), (1, 1), (33, 70)] {
        assert_eq!(yunet.detect(&Colour::default(empty), 1.0, 0.6).unwrap(), []);
    }
}

/// The layers are wired by hand, so they are held to the file's own graph as `rten` runs it.
#[test]
fn yunet_agrees_with_its_file() {
    let (Some(file), Some(kiosk)) = (model(ModelFile::YUNET), real_data("kiosk")) else {
        return;
    };
    let frame = read_capture(&kiosk.join("k000/00.png")).unwrap();
    let (small, yunet) = (frame.colour(), YuNet::new(&file).unwrap());
    let network = Network::load(file).unwrap();
    // A small face falls to the finest grid, which every layer feeds, and a large to the coarsest.
    let mut strides = Vec::new();
    for zoom in [0.5, 3.0] {
        let image = Colour::from_shape_fn((640, 640), |(y, x)| {
            let at = [y, x].map(|at| (at as f32 / zoom) as usize);
            small.get(at).copied().unwrap_or_default()
        });
        let planes = [2, 1, 0].map(|c| {
            image
                .iter()
                .map(|rgb| f32::from(rgb[c]))
                .collect::<Vec<_>>()
        });
        let outputs = network.run([1, 3, 640, 640], &planes.concat()).unwrap();
        let head = |head: usize, grid: usize| &outputs[3 * head + grid].values;
        let (confidence, grid, cell) = (0..3)
            .flat_map(|grid| (0..head(0, grid).len()).map(move |cell| (grid, cell)))
            .map(|(grid, cell)| {
                (
                    (head(0, grid)[cell] * head(1, grid)[cell]).sqrt(),
                    grid,
                    cell,
                )
            })
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        let (face, stride) = (yunet.detect(&image, 1.0, 0.3).unwrap()[0], 8 << grid);
        let corner = Point2::new(cell % (640 / stride), cell / (640 / stride)).cast::<f32>();
        let at = |xy: &[f32]| (corner + Vector2::new(xy[0], xy[1])) * stride as f32;
        assert!((face.confidence - confidence).abs() < 1e-4);
        assert!((face.centre - at(&head(2, grid)[4 * cell..])).norm() < 0.01);
        assert!((face.size - head(2, grid)[4 * cell + 2].exp() * stride as f32).abs() < 0.01);
        for (index, point) in face.landmarks.unwrap().into_iter().enumerate() {
            assert!((point - at(&head(3, grid)[10 * cell + 2 * index..])).norm() < 0.01);
        }
        strides.push(stride);
    }
    assert_eq!(strides, [8, 32]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_similarity_is_recovered(angle in -3.1f32..3.1, scale in 0.2f32..8.0, x in -500f32..500.0) {
        let truth = Similarity2::new(Vector2::new(x, 40.0), angle, scale);
        let fitted = Similarity::fit(five_points(), five_points().map(|point| truth * point));
        let other = Point2::new(-20.0, 50.0);
        prop_assert!((fitted.apply(other) - truth * other).norm() < 0.01);
        prop_assert!((fitted.inverse().apply(truth * other) - other).norm() < 0.01);
    }

    #[test]
    fn a_chip_shows_what_lies_under_its_points(angle in -3.1f32..3.1, scale in 0.3f32..4.5) {
        let places = Colour::from_shape_fn((256, 256), |(y, x)| [x as u8, y as u8, 0]);
        let pose = Similarity2::new(Vector2::repeat(128.0), angle, scale);
        let from = five_points().map(|point| pose * (point - Vector2::repeat(16.0)));
        let chip = chip(&places, from, five_points(), 32);
        for (from, to) in from.iter().zip(five_points()) {
            let [x, y, _] = chip[[to.y as usize, to.x as usize]].map(f32::from);
            prop_assert!((from - Point2::new(x, y)).amax() < 1.0);
        }
    }
}

#[test]
fn a_chip_of_a_large_face_does_not_alias() {
    let stripes = Colour::from_shape_fn((400, 400), |(_, x)| [(x % 2 * 255) as u8; 3]);
    for scale in [2.0, 4.0, 5.3, 9.9] {
        let chip = chip(
            &stripes,
            five_points().map(|point| point * scale),
            five_points(),
            32,
        );
        let inside = chip.slice(s![1.., 1..]);
        assert!(
            inside.iter().all(|rgb| rgb[0].abs_diff(128) < 16),
            "{scale}"
        );
    }
}

#[test]
fn points_that_coincide_give_a_black_chip() {
    let white = Colour::from_elem((40, 40), [255; 3]);
    let chip = chip(&white, [Point2::new(4.0, 4.0); 5], five_points(), 32);
    assert_eq!(chip, Colour::default((32, 32)));
}
