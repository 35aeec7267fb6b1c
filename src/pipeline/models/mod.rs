//! The model files of the `full` profile and of `eval`: finding, checking, loading and fetching them.

mod download;
mod own;
mod published;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::face::YuNet;
use crate::features::{Embedder, ResNet};
use crate::inference::NetworkError;
pub use download::FetchError;
pub use own::OwnEmbedding;
pub use published::ModelFile;

/// Why the models in a folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// One model is there, or configured, and the other is not.
    #[error("{} is missing; `depthgate models fetch` gets it", .0.display())]
    Incomplete(PathBuf),
    /// A file is not the one that was published under its name.
    #[error("{} is damaged: {why}; `depthgate models fetch` replaces it", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// How it differs.
        why: String,
    },
    /// A file could not be read.
    #[error("cannot read the model {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// A file could not be loaded as the network that it should be.
    #[error("cannot use the model {}: {}", .0.display(), .1)]
    Unusable(PathBuf, NetworkError),
}

/// The loaded networks. Clones share them.
#[derive(Clone)]
pub struct Models {
    detector: Arc<YuNet>,
    embedder: Arc<Embedder>,
    own_embedding: bool,
}

impl Models {
    /// Loads the published models from `folder`; `None` if neither is there.
    pub fn open(folder: &Path) -> Result<Option<Self>, ModelError> {
        let files = (
            ModelFile::YUNET.read(folder)?,
            ModelFile::DLIB.read(folder)?,
        );
        match files {
            (None, None) => Ok(None),
            (_, None) => Err(ModelError::Incomplete(ModelFile::DLIB.path(folder))),
            (yunet, Some(dlib)) => Ok(Some(Self {
                detector: detector(folder, yunet)?,
                embedder: Embedder::dlib(&dlib)
                    .map_err(|error| ModelError::Unusable(ModelFile::DLIB.path(folder), error))?
                    .into(),
                own_embedding: false,
            })),
        }
    }

    /// Loads the detector from `folder`, and the user's own embedding in place of dlib's.
    pub fn with_own_embedding(folder: &Path, own: &OwnEmbedding) -> Result<Self, ModelError> {
        Ok(Self {
            embedder: own.load()?.into(),
            detector: detector(folder, ModelFile::YUNET.read(folder)?)?,
            own_embedding: true,
        })
    }

    /// The face detector.
    pub fn detector(&self) -> &Arc<YuNet> {
        &self.detector
    }

    /// The embedding network.
    pub fn embedder(&self) -> &Arc<Embedder> {
        &self.embedder
    }

    /// Whether the embedding is the user's own, for which no calibration ships.
    pub fn has_own_embedding(&self) -> bool {
        self.own_embedding
    }
}

/// Loads the network of `conv5` and `cnn-fusion` from `folder`; `None` if it is not there.
pub fn open_resnet(folder: &Path) -> Result<Option<ResNet>, ModelError> {
    let load = |(path, file): (PathBuf, Vec<u8>)| {
        ResNet::new(&file).map_err(|error| ModelError::Unusable(path, error))
    };
    ModelFile::RESNET.find(folder)?.map(load).transpose()
}

fn detector(folder: &Path, file: Option<Vec<u8>>) -> Result<Arc<YuNet>, ModelError> {
    let path = || ModelFile::YUNET.path(folder);
    let file = file.ok_or_else(|| ModelError::Incomplete(path()))?;
    let detector = YuNet::new(&file).map_err(|error| ModelError::Unusable(path(), error))?;
    Ok(detector.into())
}
