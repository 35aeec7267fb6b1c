//! Running networks: the layers of the published ones, and any other ONNX file on `rten`.

mod activations;
mod convolution;
mod onnx;

use std::sync::Arc;
use std::thread;

use rten::{Dimension, Model, ModelOptions, RunOptions, ThreadPool, ValueView};

pub use activations::Activations;
pub use convolution::{Convolution, Depthwise, Filters};
pub use onnx::read_filters;

/// Why a network could not be loaded or run.
#[derive(Debug, thiserror::Error)]
pub enum NetworkError {
    /// The file is not ONNX, or uses what `rten` lacks.
    #[error("it is not a usable ONNX model: {0}")]
    Unreadable(String),
    /// The network is sound, but not the kind that was asked for.
    #[error("{0}")]
    Unsuitable(String),
    /// Running it failed.
    #[error("the network failed: {0}")]
    Failed(String),
}

/// A network with one input, usable from any number of threads.
pub struct Network(Model);

impl Network {
    /// Loads an ONNX file that holds its own weights.
    pub fn load(onnx: Vec<u8>) -> Result<Self, NetworkError> {
        let model = ModelOptions::with_all_ops()
            .prepack_weights(true)
            .load(onnx)
            .map_err(|error| NetworkError::Unreadable(error.to_string()))?;
        match model.input_ids().len() {
            1 => Ok(Self(model)),
            inputs => Err(NetworkError::Unsuitable(format!(
                "it takes {inputs} inputs, not one image"
            ))),
        }
    }

    /// The input's shape, if the file declares it, with `None` for a size left open.
    pub fn input_shape(&self) -> Option<Vec<Option<usize>>> {
        let size = |dimension| match dimension {
            Dimension::Fixed(size) => Some(size),
            Dimension::Symbolic(_) => None,
        };
        Some(self.0.input_shape(0)?.into_iter().map(size).collect())
    }

    /// Every output's shape and numbers, worked out on one core.
    pub fn run(&self, shape: [usize; 4], input: &[f32]) -> Result<Vec<Output>, NetworkError> {
        thread_local! {
            static ONE_THREAD: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
        }
        let options = RunOptions::default().with_thread_pool(Some(ONE_THREAD.with(Arc::clone)));
        let input = ValueView::from_shape(shape, input).map_err(failed)?;
        let inputs = vec![(self.0.input_ids()[0], input.into())];
        // rten runs only inside a rayon pool of its own. A rayon worker that waits for another
        // pool takes up other jobs meanwhile, and this one would have to wait for those; so a
        // plain thread does the waiting, while the caller sleeps.
        let run = || self.0.run(inputs, self.0.output_ids(), Some(options));
        thread::scope(|scope| scope.spawn(run).join())
            .map_err(|_| failed("the inference library panicked"))?
            .map_err(failed)?
            .into_iter()
            .map(Output::new)
            .collect()
    }
}

/// One of a network's results.
pub struct Output {
    /// Its size along each axis.
    pub shape: Vec<usize>,
    /// Its numbers, the last axis changing fastest.
    pub values: Vec<f32>,
}

impl Output {
    fn new(value: rten::Value) -> Result<Self, NetworkError> {
        use rten_tensor::prelude::*;
        let tensor = rten_tensor::Tensor::<f32>::try_from(value).map_err(failed)?;
        Ok(Self {
            shape: tensor.shape().to_vec(),
            values: tensor.into_data(),
        })
    }
}

fn failed(error: impl ToString) -> NetworkError {
    NetworkError::Failed(error.to_string())
}
