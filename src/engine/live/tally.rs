//! Picks the one refusal that best explains many frames.

use crate::face::{Refusal, RefusalKind};

/// Counts refusals, and keeps the latest evidence for each.
pub(in crate::engine) struct Tally<T>(Vec<(Refusal, usize, T)>);

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Tally<T> {
    pub(in crate::engine) fn add(&mut self, refusal: Refusal, evidence: T) {
        let earlier = self.0.iter().position(|entry| entry.0 == refusal);
        let count = earlier.map_or(0, |at| self.0.remove(at).1);
        self.0.push((refusal, count + 1, evidence));
    }

    /// The commonest refusal, and the latest of equals. An empty view explains least, so it counts
    /// only if there was nothing else.
    pub(in crate::engine) fn most_telling(self) -> Option<(Refusal, T)> {
        self.0
            .into_iter()
            .max_by_key(|(refusal, count, _)| (refusal.kind() != RefusalKind::NoFace, *count))
            .map(|(refusal, _, evidence)| (refusal, evidence))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Refusal::{NoFace, TooDark, TooFar};

    fn telling(refusals: &[Refusal]) -> Option<(Refusal, usize)> {
        let mut tally = Tally::default();
        for (frame, refusal) in refusals.iter().enumerate() {
            tally.add(*refusal, frame);
        }
        tally.most_telling()
    }

    #[test]
    fn the_commonest_refusal_of_a_face_wins_with_its_latest_frame() {
        assert_eq!(telling(&[]), None);
        assert_eq!(telling(&[NoFace, NoFace]), Some((NoFace, 1)));
        assert_eq!(telling(&[NoFace, TooFar, NoFace]), Some((TooFar, 1)));
        assert_eq!(telling(&[TooDark, TooDark, TooFar]), Some((TooDark, 1)));
        assert_eq!(telling(&[TooDark, TooFar]), Some((TooFar, 1)));
    }
}
