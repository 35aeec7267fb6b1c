//! ADM's keypoints against the labels that come with `infrared`.

use depthgate::face::{Detector, Finder, Keypoints, Pose, Sighting};
use depthgate::frame::read_capture;
use nalgebra::{Point2, Vector2};

use crate::support::folds::folds;
use crate::support::real_data;

#[test]
fn eyes_and_nose_tip_are_within_three_pixels_of_the_labels() {
    let (Some(folds), Some(folder)) = (folds(), real_data("infrared")) else {
        return;
    };
    let finders = folds
        .each_ref()
        .map(|fold| Finder::new(fold.mean.clone(), Detector::ViolaJones).unwrap());
    let (mut captures, mut all_three, mut each) = (0, 0, [0; 3]);
    for line in std::fs::read_to_string(folder.join("landmarks.csv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let (name, numbers) = line.split_once(',').unwrap();
        let numbers: Vec<f32> = numbers.split(',').map(|v| v.parse().unwrap()).collect();
        let mean = |labels: std::ops::Range<usize>| {
            let count = labels.len() as f32;
            Point2::from(
                labels
                    .map(|i| Vector2::new(numbers[2 * i], numbers[2 * i + 1]))
                    .sum::<Vector2<f32>>()
                    / count,
            )
        };
        let labels = [mean(0..4), mean(4..8), mean(8..9)];
        // Near-frontal by the labels alone: the nose lies over the middle third between the eyes.
        let across = labels[1] - labels[0];
        if ((labels[2] - labels[0]).dot(&across) / across.norm_squared() - 0.5).abs() > 1.0 / 6.0 {
            continue;
        }
        captures += 1;
        let frame = read_capture(&folder.join(format!("{name}.png"))).unwrap();
        let person: usize = name[1..4].parse().unwrap();
        let Sighting::One(face) = finders[person % 2].find(&frame).unwrap() else {
            continue;
        };
        let found = Keypoints::new(&face.frontal.completed());
        let pixel = |point| {
            frame.intrinsics().project(
                Pose {
                    scale: 1.0,
                    ..face.fit.pose
                }
                .place(point),
            )
        };
        let found = [found.eyes[0], found.eyes[1], found.nose_tip].map(pixel);
        let near: [bool; 3] = std::array::from_fn(|i| (found[i] - labels[i]).norm() <= 3.0);
        all_three += usize::from(near == [true; 3]);
        each = std::array::from_fn(|i| each[i] + usize::from(near[i]));
    }
    println!("of {captures} captures: all three {all_three}; eyes and nose tip {each:?}");
    assert!(captures > 150 && all_three * 10 >= captures * 9);
}
