//! Whom a search is among.

use std::collections::HashSet;
use std::hash::Hash;

/// Some or all of an index's people.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a, K> {
    /// All of them.
    Everyone,
    /// All but this one.
    AllBut(K),
    /// Those in any of these sets.
    Members(&'a [&'a HashSet<K>]),
}

impl<K: Copy + Eq + Hash> Scope<'_, K> {
    /// Whether a person is within it.
    pub fn holds(&self, key: K) -> bool {
        match self {
            Self::Everyone => true,
            Self::AllBut(other) => key != *other,
            Self::Members(sets) => sets.iter().any(|members| members.contains(&key)),
        }
    }

    /// No more of `everyone` than this are within it.
    pub(super) fn most(&self, everyone: usize) -> usize {
        match self {
            Self::Members(sets) => everyone.min(sets.iter().map(|members| members.len()).sum()),
            _ => everyone,
        }
    }
}
