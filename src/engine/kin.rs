//! Which of an enrolment's samples are one person's. No I/O.

use std::cmp::Reverse;

use ndarray::Array2;

use crate::matching::Kinship;

/// Faces turned less than this show enough that a failure to link them means something.
pub(super) const FRONTAL_DEGREES: f32 = 20.0;

/// Whether at least half of some comparisons, and at least one, came out as `kinship`.
pub(super) fn mostly(kinship: Kinship, comparisons: impl IntoIterator<Item = Kinship>) -> bool {
    let (mut agreeing, mut all) = (0, 0);
    for found in comparisons {
        agreeing += usize::from(found == kinship);
        all += 1;
    }
    agreeing > 0 && 2 * agreeing >= all
}

/// The samples show more than one person.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct SeveralPeople;

/// Samples, numbered from 0, in groups that are linked by [`Kinship::Same`].
pub(super) struct Groups {
    kinship: Array2<Kinship>,
    frontal: Vec<bool>,
    /// Each sample's group, which is named after its first member.
    group: Vec<usize>,
}

impl Groups {
    /// `compare` is asked about each pair once, the later sample first.
    pub(super) fn new(frontal: Vec<bool>, compare: impl Fn(usize, usize) -> Kinship) -> Self {
        let count = frontal.len();
        let mut kinship = Array2::from_elem((count, count), Kinship::Same);
        let mut group: Vec<_> = (0..count).collect();
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let found = compare(a, b);
            (kinship[[a, b]], kinship[[b, a]]) = (found, found);
            if found == Kinship::Same && group[a] != group[b] {
                let (kept, merged) = (group[a].min(group[b]), group[a].max(group[b]));
                for name in group.iter_mut().filter(|name| **name == merged) {
                    *name = kept;
                }
            }
        }
        Self {
            kinship,
            frontal,
            group,
        }
    }

    /// Says of each sample whether it is the person's. Those are the groups of the samples `known`
    /// to be theirs or, with none, the group with most frontal captures, then the largest.
    pub(super) fn person(&self, known: &[usize]) -> Result<Vec<bool>, SeveralPeople> {
        let samples = || 0..self.group.len();
        let members = |name| samples().filter(move |&i| self.group[i] == name);
        let frontal = |name| members(name).filter(|&i| self.frontal[i]).count();
        let mut chosen: Vec<_> = known.iter().map(|&i| self.group[i]).collect();
        if chosen.is_empty() {
            let merit = |&name: &usize| (frontal(name), members(name).count(), Reverse(name));
            chosen.extend(samples().max_by_key(merit));
        }
        let theirs: Vec<_> = self.group.iter().map(|g| chosen.contains(g)).collect();

        // A turned face is unsure of everyone, and would only dilute the frontal ones' say.
        let any_frontal = samples().any(|i| theirs[i] && self.frontal[i]);
        let judges = || samples().filter(|&i| theirs[i] && self.frontal[i] == any_frontal);
        // Members are judged too: among many samples, one chance link can let a stranger in.
        let is_stranger = |i| {
            let others = judges().filter(|&judge| judge != i);
            mostly(Kinship::Different, others.map(|j| self.kinship[[i, j]]))
        };
        let is_rival = |name| !chosen.contains(&name) && frontal(name) >= 2;
        if samples().any(|i| is_stranger(i) || is_rival(i)) {
            return Err(SeveralPeople);
        }
        Ok(theirs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sample is a letter, a capital if frontal. Neighbours in the alphabet are the same person,
    /// and letters more than ten apart are different people.
    fn kept(samples: &str, known: &[usize]) -> Result<String, SeveralPeople> {
        let letters = samples.to_ascii_lowercase().into_bytes();
        let frontal = samples.chars().map(char::is_uppercase).collect();
        let groups = Groups::new(frontal, |a, b| match letters[a].abs_diff(letters[b]) {
            0..=1 => Kinship::Same,
            2..=10 => Kinship::Unsure,
            _ => Kinship::Different,
        });
        let marked = samples.chars().zip(groups.person(known)?);
        Ok(marked.filter(|m| m.1).map(|m| m.0).collect())
    }

    #[test]
    fn links_may_run_through_other_samples_in_any_order() {
        for samples in ["A", "Abcd", "Adcb", "dAbc", "ACEDB"] {
            assert_eq!(kept(samples, &[]).as_deref(), Ok(samples));
        }
    }

    #[test]
    fn what_is_merely_unsure_is_left_out() {
        assert_eq!(kept("EAB", &[]).as_deref(), Ok("AB"));
        assert_eq!(kept("effA", &[]).as_deref(), Ok("A"));
        assert_eq!(kept("AE", &[]).as_deref(), Ok("A"));
    }

    #[test]
    fn a_stranger_or_a_second_frontal_group_refuses_everything() {
        for samples in ["AZ", "AAAz", "zAAA", "az", "AAEE", "AAAAEF"] {
            assert_eq!(kept(samples, &[]), Err(SeveralPeople), "{samples}");
        }
    }

    #[test]
    fn one_chance_link_does_not_let_a_stranger_in() {
        let groups = Groups::new(vec![true; 6], |a, b| match (a, b) {
            (5, 1..) => Kinship::Different,
            _ => Kinship::Same,
        });
        assert_eq!(groups.person(&[]), Err(SeveralPeople));
    }

    #[test]
    fn samples_known_to_be_the_persons_choose_the_groups() {
        assert_eq!(kept("AbeH", &[2, 3]).as_deref(), Ok("eH"));
        assert_eq!(kept("AAe", &[2]), Err(SeveralPeople));
    }
}
