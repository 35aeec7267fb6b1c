//! The pipeline on frames that no camera should give.

use depthgate::frame::{Frame, Intrinsics, RawDepth, Region};
use depthgate::simulator::{Person, Stance};
use proptest::prelude::*;

use crate::support::{pipeline, profiles, seeded};

#[test]
fn any_part_of_a_frame_through_any_lens_gets_an_answer() {
    let pipelines: Vec<_> = profiles().map(pipeline).collect();
    let whole = Person::new(2).capture(Stance::default(), 0);
    let side = || prop_oneof![1..6_usize, 6..200_usize];
    let factor = || prop_oneof![3 => Just(1.0_f32), 2 => 0.5..2.0_f32, 1 => (-4.0..4.0_f32).prop_map(|e| 10_f32.powf(e))];
    proptest!(seeded(150), |(x in 230..330_usize, y in 150..270_usize, width in side(), height in side(), fx in factor(), fy in factor(), far in factor(), off in factor())| {
        let part = whole.crop(Region { x, y, width, height });
        let lens = part.intrinsics();
        let lens = Intrinsics { fx: lens.fx * fx, fy: lens.fy * fy, cx: lens.cx * off, ..lens };
        let depth = RawDepth(part.depth().0.mapv(|mm| (f32::from(mm) * far) as u16));
        let frame = Frame::new(part.colour().clone(), depth, lens).unwrap();
        for pipeline in &pipelines {
            let seen = pipeline.observe(&frame).unwrap();
            prop_assert!(seen.refusal.is_some() || seen.sample.is_some());
            // Whatever is accepted can be enrolled, and gives the template that it gave live.
            if let (Some(sample), None) = (seen.sample, seen.refusal) {
                let stored = pipeline.enrolment_templates(&sample.crop).unwrap();
                prop_assert!(stored[0].vectors == sample.template.vectors);
                prop_assert!(stored == pipeline.sample_templates(&sample).unwrap());
            }
        }
    });
}
