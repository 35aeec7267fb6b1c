//! What passes between a network's layers, and the layers that have no weights.

/// An image of floats, by row, column and channel.
///
/// It is stored inside a border of zeros, one pixel wide, so that a filter needs no case for edges.
#[derive(Clone)]
pub struct Activations {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) channels: usize,
    pub(super) values: Vec<f32>,
}

impl Activations {
    /// An image of zeros.
    pub fn zeros((rows, columns): (usize, usize), channels: usize) -> Self {
        Self {
            rows,
            columns,
            channels,
            values: vec![0.0; (rows + 2) * (columns + 2) * channels],
        }
    }

    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// The distance in `values` from one row to the next.
    pub(super) fn pitch(&self) -> usize {
        (self.columns + 2) * self.channels
    }

    /// Where a pixel starts in `values`.
    pub(super) fn offset(&self, y: usize, x: usize) -> usize {
        (y + 1) * self.pitch() + (x + 1) * self.channels
    }

    /// One row's pixels, end to end.
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let start = self.offset(y, 0);
        &mut self.values[start..][..self.columns * self.channels]
    }

    /// One pixel's channels.
    #[inline]
    pub fn pixel(&self, y: usize, x: usize) -> &[f32] {
        &self.values[self.offset(y, x)..][..self.channels]
    }

    #[inline]
    fn pixel_mut(&mut self, y: usize, x: usize) -> &mut [f32] {
        let start = self.offset(y, x);
        &mut self.values[start..][..self.channels]
    }

    /// The image inside `width` more pixels of zeros on every side.
    pub fn padded(&self, width: usize) -> Self {
        let dim = (self.rows + 2 * width, self.columns + 2 * width);
        let (mut padded, len) = (
            Self::zeros(dim, self.channels),
            self.columns * self.channels,
        );
        for y in 0..self.rows {
            padded.row_mut(y + width)[width * self.channels..][..len]
                .copy_from_slice(&self.values[self.offset(y, 0)..][..len]);
        }
        padded
    }

    /// The greatest value in each window, of an image with none negative. Windows are 2 apart.
    pub fn max_pooled(&self, window: usize) -> Self {
        self.pooled(window, at_least)
    }

    /// The mean of each 2x2 block.
    pub fn halved(&self) -> Self {
        // Each is halved once down the rows and once across them.
        self.pooled(2, |sum, value| sum + 0.5 * value)
    }

    fn pooled(&self, window: usize, fold: impl Fn(f32, f32) -> f32) -> Self {
        let places = |len: usize| (len - window) / 2 + 1;
        let mut pooled = Self::zeros((places(self.rows), places(self.columns)), self.channels);
        let mut band = vec![0.0; self.columns * self.channels];
        let fold = |totals: &mut [f32], values: &[f32]| {
            for (total, &value) in totals.iter_mut().zip(values) {
                *total = fold(*total, value);
            }
        };
        for y in 0..pooled.rows {
            band.fill(0.0);
            for down in 0..window {
                fold(&mut band, &self.values[self.offset(2 * y + down, 0)..]);
            }
            for x in 0..pooled.columns {
                for across in 0..window {
                    fold(
                        pooled.pixel_mut(y, x),
                        &band[(2 * x + across) * self.channels..],
                    );
                }
            }
        }
        pooled
    }

    /// Adds `other`, enlarged `zoom` times by repeating its pixels, to the top left corner and the
    /// first channels.
    pub fn add(&mut self, other: &Self, zoom: usize) {
        for y in 0..other.rows * zoom {
            for x in 0..other.columns * zoom {
                let terms = other.pixel(y / zoom, x / zoom);
                for (sum, term) in self.pixel_mut(y, x).iter_mut().zip(terms) {
                    *sum += term;
                }
            }
        }
    }

    /// With every negative value made 0.
    pub fn rectified(mut self) -> Self {
        for value in &mut self.values {
            *value = at_least(*value, 0.0);
        }
        self
    }
}

/// As `f32::max`, but in one instruction, as it need not mind NaN.
#[inline(always)]
pub(super) fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}
