//! Experiments on folders of people, through the pipeline that the daemon runs.

mod adm_weights;
mod calibrate;
mod corpus;
mod dataset;
mod examined;
mod findings;
mod fit;
mod folds;
mod lab;
mod manifest;
mod metrics;
mod report;
mod scoring;
mod splits;
mod stages;
mod studies;
mod tally;
mod trials;
mod worn;

pub use calibrate::calibrate;
pub use dataset::{Dataset, Origin, Subject};
pub use findings::{Failure, Findings, Histogram, Performance, Study, Variation};
pub use fit::{Material, fit_mean_face, fit_recipe};
pub use folds::{CrossValidated, Fold, split};
pub use lab::Lab;
pub use manifest::Listed;
pub use metrics::Round;
pub use report::write_report;
pub use splits::{Protocol, Scheme, Split};
pub use stages::draw_stages;
pub use studies::{Plan, Topic};
pub use tally::Tally;
pub use trials::{Outcome, Trial, evaluate, evaluate_splits};
pub use worn::{Picture, Worn, wear_pictures};

/// Why an experiment could not be run.
#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    /// A capture could not be read.
    #[error(transparent)]
    Capture(#[from] crate::frame::CaptureError),
    /// A manifest is not as documented.
    #[error("{}: {why}", path.display())]
    Manifest {
        /// The file.
        path: std::path::PathBuf,
        /// The faults, each with its row.
        why: String,
    },
    /// The report could not be saved.
    #[error("cannot write the report in {}: {cause}", folder.display())]
    Report {
        /// Where it was to go.
        folder: std::path::PathBuf,
        /// What the file system said.
        cause: std::io::Error,
    },
    /// The pipeline failed.
    #[error(transparent)]
    Pipeline(#[from] crate::pipeline::PipelineError),
    /// A face could not be examined.
    #[error(transparent)]
    Face(#[from] crate::face::FaceError),
    /// Every capture would be enrolled.
    #[error("nobody has more than {0} capture(s), so none is left to probe; lower --enroll")]
    NoProbes(usize),
    /// The set cannot be split as the protocol asks.
    #[error("{0}")]
    Protocol(String),
    /// There are too few strangers to learn from.
    #[error("only {0} people have a usable capture, and a calibration needs {least}; `depthgate inspect` says why a capture is refused", least = crate::pipeline::SiteCalibration::FEWEST_PEOPLE)]
    TooFewPeople(usize),
}
