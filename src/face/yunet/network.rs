//! YuNet's layers. Its file gives their weights; how they connect is written here.

use ndarray::{Axis, concatenate};

use crate::inference::{Activations, Convolution, Depthwise, Filters, NetworkError, read_filters};

/// The input and output channels of each unit before the heads.
#[rustfmt::skip]
const UNITS: [(usize, usize); 14] = [
    (16, 16), (16, 16), (16, 32), (32, 32), (32, 64), (64, 64), (64, 64),
    (64, 64), (64, 64), (64, 64), (64, 64), (64, 64), (64, 64), (64, 64),
];
/// The channels of each head: class, box, object and points. The file has each for every grid.
const HEADS: [usize; 4] = [1, 4, 1, 10];
const GRIDS: usize = 3;

/// Mixes the channels, then filters each on its own.
struct Unit(Convolution, Depthwise);

impl Unit {
    fn new(mix: &Filters, filter: &Filters, rectified: bool) -> Self {
        Self(
            Convolution::new(mix, 1, 0, false),
            Depthwise::new(filter, rectified),
        )
    }

    fn apply(&self, image: &Activations) -> Activations {
        self.1.apply(&self.0.apply(image))
    }
}

pub(super) struct Network {
    stem: Convolution,
    units: Vec<Unit>,
    /// For each grid, its four heads side by side.
    heads: [Unit; GRIDS],
}

impl Network {
    pub fn new(onnx: &[u8]) -> Result<Self, NetworkError> {
        let filters = read_filters(onnx)?;
        let heads = HEADS.into_iter().flat_map(|to| [(64, to); GRIDS]);
        let units = UNITS.into_iter().chain(heads);
        let shapes = units.flat_map(|(from, to)| [(to, from, 1, 1), (to, 1, 3, 3)]);
        let expected = [(16, 3, 3, 3)].into_iter().chain(shapes);
        if !expected.eq(filters.iter().map(|layer| layer.weights.dim())) {
            return Err(NetworkError::Unsuitable("it is not YuNet".into()));
        }
        let (units, heads) = filters[1..].as_chunks::<2>().0.split_at(UNITS.len());
        let joined = |grid: usize, half: usize| {
            let parts = || heads[grid..].iter().step_by(GRIDS).map(|unit| &unit[half]);
            let weights: Vec<_> = parts().map(|part| part.weights.view()).collect();
            Filters {
                weights: concatenate(Axis(0), &weights).expect("the shapes are checked"),
                biases: parts().flat_map(|part| part.biases.clone()).collect(),
            }
        };
        Ok(Self {
            stem: Convolution::new(&filters[0], 2, 1, true),
            units: (units
                .iter()
                .map(|[mix, filter]| Unit::new(mix, filter, true)))
            .collect(),
            heads: std::array::from_fn(|grid| Unit::new(&joined(grid, 0), &joined(grid, 1), false)),
        })
    }

    /// The heads' channels on grids of 8, 16 and 32 pixels, for a BGR image whose sides are
    /// multiples of 32. Class and object are logits.
    pub fn run(&self, image: &Activations) -> [Activations; GRIDS] {
        let mut units = self.units.iter();
        let mut next = |count: usize, image: Activations| {
            (units.by_ref().take(count)).fold(image, |image, unit| unit.apply(&image))
        };
        let half = next(1, self.stem.apply(image));
        let quarter = next(4, half.max_pooled(2));
        let mut fine = next(2, quarter.max_pooled(2));
        let mut middle = next(2, fine.max_pooled(2));
        // What the coarser grids have seen is handed back to the finer.
        let coarse = next(3, middle.max_pooled(2));
        middle.add(&coarse, 2);
        let middle = next(1, middle);
        fine.add(&middle, 2);
        let grids = [next(1, fine), middle, coarse];
        std::array::from_fn(|grid| self.heads[grid].apply(&grids[grid]))
    }
}
