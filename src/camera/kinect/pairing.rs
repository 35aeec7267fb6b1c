//! Colour and depth arrive separately; this pairs them by the device's clock.

use std::collections::VecDeque;

/// Half a frame in ticks of the 60 MHz clock. The slower stream, depth, takes 2,002,155 a frame.
/// A stream has only one image this close to any moment, so the first one found is the nearest.
const HALF_FRAME: u32 = 1_001_078;
/// Images that a stream may hold while the other lags.
const WAITING: usize = 3;

type Queue<T> = VecDeque<(u32, T)>;

/// Images waiting for their other half.
pub struct Pairer<T> {
    colour: Queue<T>,
    depth: Queue<T>,
}

impl<T> Default for Pairer<T> {
    fn default() -> Self {
        Self {
            colour: Queue::new(),
            depth: Queue::new(),
        }
    }
}

impl<T> Pairer<T> {
    /// Takes a colour image, and returns (colour, depth) if it completes a pair.
    pub fn colour(&mut self, ticks: u32, image: T) -> Option<(T, T)> {
        offer(&mut self.colour, &mut self.depth, ticks, image)
    }

    /// Takes a depth image, and returns (colour, depth) if it completes a pair.
    pub fn depth(&mut self, ticks: u32, image: T) -> Option<(T, T)> {
        offer(&mut self.depth, &mut self.colour, ticks, image)
            .map(|(depth, colour)| (colour, depth))
    }
}

fn offer<T>(own: &mut Queue<T>, other: &mut Queue<T>, ticks: u32, image: T) -> Option<(T, T)> {
    // The clock wraps every 71.6 s, so times are compared by their signed difference.
    let ahead = |then: u32| then.wrapping_sub(ticks).cast_signed();
    // What is too old for this image is too old for all later ones, and must not wait for the wrap.
    other.retain(|(then, _)| ahead(*then) >= -HALF_FRAME.cast_signed());
    if let Some((_, partner)) =
        other.pop_front_if(|(then, _)| ahead(*then).unsigned_abs() <= HALF_FRAME)
    {
        own.clear();
        return Some((image, partner));
    }
    if own.len() == WAITING {
        own.pop_front();
    }
    own.push_back((ticks, image));
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FRAME: u32 = 2_002_155;

    #[test]
    fn an_image_whose_partner_was_lost_is_dropped() {
        let mut pairer = Pairer::default();
        assert_eq!(pairer.colour(0, "c0"), None);
        assert_eq!(pairer.depth(FRAME + 9, "d1"), None);
        assert_eq!(pairer.colour(FRAME, "c1"), Some(("c1", "d1")));
        assert_eq!(pairer.depth(9, "d0, late"), None);
    }

    #[test]
    fn a_lone_image_does_not_pair_when_the_clock_comes_round() {
        let mut pairer = Pairer::default();
        pairer.colour(0, 0);
        assert!((1..5000u32).all(|n| pairer.depth(n.wrapping_mul(FRAME), n).is_none()));
        assert_eq!(pairer.depth.len(), WAITING);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn every_surviving_pair_is_found_across_the_wrap(
            before_wrap in 0..40 * FRAME,
            skew in -1_000_000..1_000_000i32,
            lag in 0..3usize,
            arrives in prop::collection::vec(any::<(bool, bool)>(), 40),
        ) {
            let time = |n: usize| (n as u32 * FRAME).wrapping_sub(before_wrap);
            let (mut pairer, mut pairs) = (Pairer::default(), Vec::new());
            for n in 0..arrives.len() + lag {
                if arrives.get(n).is_some_and(|a| a.0) {
                    pairs.extend(pairer.colour(time(n), n));
                }
                if let Some(n) = n.checked_sub(lag).filter(|&n| arrives[n].1) {
                    pairs.extend(pairer.depth(time(n).wrapping_add_signed(skew), n));
                }
            }
            let both = (0..arrives.len()).filter(|&n| arrives[n] == (true, true));
            prop_assert_eq!(pairs, both.map(|n| (n, n)).collect::<Vec<_>>());
        }
    }
}
