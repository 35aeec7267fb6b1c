//! Experiments on folders of people, through the pipeline that the daemon runs.

mod dataset;
mod fit;
mod protocol;
mod stages;

pub use dataset::{Dataset, Subject};
pub use fit::{fit_mean_face, fit_recipe};
pub use protocol::{Tally, evaluate};
pub use stages::draw_stages;

/// Why an experiment could not be run.
#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    /// A capture could not be read.
    #[error(transparent)]
    Capture(#[from] crate::frame::CaptureError),
    /// The pipeline failed.
    #[error(transparent)]
    Pipeline(#[from] crate::pipeline::PipelineError),
    /// A face could not be examined.
    #[error(transparent)]
    Face(#[from] crate::face::FaceError),
    /// Every capture would be enrolled.
    #[error("nobody has more than {0} capture(s), so none is left to probe; lower --enroll")]
    NoProbes(usize),
}
