//! One tree of the forest, grown until its leaves are pure.
//!
//! A node tries the square root of the number of features, each at one random threshold, and keeps
//! the split with most information. Nothing is sorted, and with one sample a class the thresholds
//! still differ from tree to tree, so votes fall off gradually with distance.

use std::ops::Range;

use rand::{Rng, RngExt};

/// Training samples, stored by feature.
pub(super) struct Table<'a> {
    columns: Vec<f32>,
    labels: &'a [usize],
    /// n ln n for every count of rows.
    n_log_n: Vec<f32>,
    pub features: usize,
    /// The rows of each class.
    pub members: Vec<Vec<usize>>,
}

impl<'a> Table<'a> {
    /// `None` if there are no samples.
    pub fn new(samples: &[&[f32]], labels: &'a [usize]) -> Option<Self> {
        assert_eq!(samples.len(), labels.len(), "one label a sample");
        let features = samples.first()?.len();
        assert!(
            samples.iter().all(|sample| sample.len() == features),
            "the samples differ in length"
        );
        let mut members = vec![Vec::new(); labels.iter().max()? + 1];
        for (row, &label) in labels.iter().enumerate() {
            members[label].push(row);
        }
        let mut columns = Vec::with_capacity(features * samples.len());
        for feature in 0..features {
            columns.extend(samples.iter().map(|sample| sample[feature]));
        }
        Some(Self {
            columns,
            labels,
            n_log_n: (0..=samples.len())
                .map(|n| n as f32 * (n.max(1) as f32).ln())
                .collect(),
            features,
            members,
        })
    }

    fn column(&self, feature: u32) -> &[f32] {
        &self.columns[feature as usize * self.labels.len()..][..self.labels.len()]
    }
}

#[derive(Clone, PartialEq)]
enum Node {
    /// Values up to the threshold go to node `low`, and the rest to the node after it.
    Split {
        feature: u32,
        threshold: f32,
        low: u32,
    },
    /// A range of the tree's `labels`, which holds several classes only if their samples are equal.
    Leaf(Range<u32>),
}

#[derive(Clone, PartialEq)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    labels: Vec<u32>,
}

impl Tree {
    /// Grows a tree on `rows`, in which each class's rows are adjacent.
    pub fn grow(table: &Table, rows: Vec<usize>, rng: &mut impl Rng) -> Self {
        const PENDING: Node = Node::Leaf(0..0);
        let mut features: Vec<u32> = (0..table.features as u32).collect();
        let (mut nodes, mut labels) = (vec![PENDING], Vec::new());
        let mut pending = vec![(0, rows)];
        while let Some((node, rows)) = pending.pop() {
            let classes: Vec<&[usize]> = rows
                .chunk_by(|&a, &b| table.labels[a] == table.labels[b])
                .collect();
            nodes[node] = match best_split(table, &rows, &classes, &mut features, rng) {
                Some((feature, threshold)) => {
                    let column = table.column(feature);
                    let (below, above) = rows.iter().partition(|&&row| column[row] <= threshold);
                    let low = nodes.len();
                    nodes.extend([PENDING; 2]);
                    pending.extend([(low, below), (low + 1, above)]);
                    Node::Split {
                        feature,
                        threshold,
                        low: low as u32,
                    }
                }
                None => {
                    let start = labels.len() as u32;
                    labels.extend(classes.iter().map(|rows| table.labels[rows[0]] as u32));
                    Node::Leaf(start..labels.len() as u32)
                }
            };
        }
        Self { nodes, labels }
    }

    /// Adds this tree's one vote to `votes`.
    pub fn vote(&self, probe: &[f32], votes: &mut [f32]) {
        let mut node = 0;
        loop {
            match &self.nodes[node] {
                &Node::Split {
                    feature,
                    threshold,
                    low,
                } => node = low as usize + 1 - usize::from(probe[feature as usize] <= threshold),
                Node::Leaf(leaf) => {
                    for &label in &self.labels[leaf.start as usize..leaf.end as usize] {
                        votes[label as usize] += 1.0 / leaf.len() as f32;
                    }
                    return;
                }
            }
        }
    }
}

/// A feature and threshold that part `rows`; `None` if they are of one class or all equal.
fn best_split(
    table: &Table,
    rows: &[usize],
    classes: &[&[usize]],
    features: &mut [u32],
    rng: &mut impl Rng,
) -> Option<(u32, f32)> {
    if classes.len() < 2 {
        return None;
    }
    let parted = |low: usize, all: usize| table.n_log_n[low] + table.n_log_n[all - low];
    let mut tries = features.len().isqrt();
    let (mut best, mut least_entropy) = (None, f32::INFINITY);
    // Features are drawn without repeats, and one that is constant here does not use up a try.
    for drawn in 0..features.len() {
        features.swap(drawn, rng.random_range(drawn..features.len()));
        let column = table.column(features[drawn]);
        let (mut min, mut max) = (f32::INFINITY, f32::NEG_INFINITY);
        for value in rows.iter().map(|&row| column[row]) {
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
        }
        if min >= max {
            continue;
        }
        let threshold = (min + rng.random::<f32>() * (max - min))
            .min(max.next_down())
            .max(min);
        let (mut all_low, mut entropy) = (0, 0.0);
        for class in classes {
            let low = class
                .iter()
                .filter(|&&row| column[row] <= threshold)
                .count();
            all_low += low;
            entropy -= parted(low, class.len());
        }
        entropy += parted(all_low, rows.len());
        if entropy < least_entropy {
            (best, least_entropy) = (Some((features[drawn], threshold)), entropy);
        }
        tries -= 1;
        if tries == 0 {
            break;
        }
    }
    best
}
