//! The axes along which a gallery's templates differ most, with every channel end to end.

use nalgebra::DMatrix;

use super::codes::{AXES, Code, pack};
use crate::features::{Direction, Template, VECTORS, principal_axes};

/// The axes are fitted to this many templates, and their spreads measured on as many others.
pub const FITTED_TO: usize = 1280;
/// The best step for 16 levels of a normal distribution, in standard deviations.
const STEP: f32 = 0.335;

/// For each channel, a template's place along each axis.
pub type Shadow = [[f32; AXES]; VECTORS];

pub struct Basis {
    /// For each channel, each axis's part in it: a direction and a length.
    parts: [Vec<(Direction, f32)>; VECTORS],
    /// How much each channel was stretched.
    stretch: [f32; VECTORS],
    middle: [f32; AXES],
    step: [f32; AXES],
}

impl Basis {
    /// Fits a sample of templates, whose channels' cosines count by `worth`.
    pub fn fit(sample: &[&Template], worth: [f32; VECTORS]) -> Self {
        let (fitted, measured) = sample.split_at(sample.len() / 2);
        let stretch = worth.map(|worth| worth.max(0.0).sqrt());
        let mut end = 0;
        let places: [_; VECTORS] = std::array::from_fn(|c| {
            let vector = fitted
                .iter()
                .find_map(|template| template.vectors[c].as_ref());
            let start = end;
            end += vector
                .filter(|_| stretch[c] > 0.0)
                .map_or(0, |vector| vector.to_vec().len());
            start..end
        });
        let mut columns = DMatrix::zeros(end, fitted.len());
        for (mut column, template) in columns.column_iter_mut().zip(fitted) {
            for (c, vector) in template.vectors.iter().enumerate() {
                if let Some(vector) = vector {
                    vector.add_to(&mut column.as_mut_slice()[places[c].clone()], stretch[c]);
                }
            }
        }
        let axes = principal_axes(&columns, AXES);
        let mut basis = Self {
            parts: places.map(|place| {
                let parts = axes.iter().map(|(axis, _)| axis.rows_range(place.clone()));
                let parts = parts.map(|part| (Direction::new(part.as_slice()), part.norm()));
                parts.filter(|_| !place.is_empty()).collect()
            }),
            stretch,
            middle: [0.0; AXES],
            step: [1.0; AXES],
        };
        let placed: Vec<_> = measured
            .iter()
            .map(|template| basis.place(template))
            .collect();
        for axis in 0..AXES {
            let values = ndarray::Array1::from_iter(placed.iter().map(|place| place[axis]));
            basis.middle[axis] = values.mean().unwrap_or(0.0);
            basis.step[axis] = (STEP * values.std(0.0)).max(1e-9);
        }
        basis
    }

    /// A template's channels, each along the axes.
    pub fn shadow(&self, template: &Template) -> Shadow {
        std::array::from_fn(|c| {
            let mut along = [0.0; AXES];
            if let Some(vector) = &template.vectors[c] {
                for (value, (direction, length)) in along.iter_mut().zip(&self.parts[c]) {
                    *value = length * vector.cosine(direction);
                }
            }
            along
        })
    }

    fn place(&self, template: &Template) -> [f32; AXES] {
        mix(&self.shadow(template), self.stretch)
    }

    /// The row that stands for a template.
    pub fn encode(&self, template: &Template) -> Code {
        let place = self.place(template);
        pack(&std::array::from_fn(|axis| {
            (place[axis] - self.middle[axis]) / self.step[axis]
        }))
    }

    /// The query and the constant that turn a row into the sum of its cosines with a probe, each
    /// times its `worth`.
    pub fn query(&self, probe: &Shadow, worth: [f32; VECTORS]) -> ([f32; AXES], f32) {
        let factors = std::array::from_fn(|c| worth[c] / self.stretch[c].max(1e-9));
        let mut query = mix(probe, factors);
        let mut constant = 0.0;
        for ((value, middle), step) in query.iter_mut().zip(&self.middle).zip(&self.step) {
            constant += *value * (middle + step / 2.0);
            *value *= step;
        }
        (query, constant)
    }
}

fn mix(shadow: &Shadow, factors: [f32; VECTORS]) -> [f32; AXES] {
    std::array::from_fn(|axis| (0..VECTORS).map(|c| shadow[c][axis] * factors[c]).sum())
}
