//! The models that others publish, and how to tell that a file is one of them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::ModelError;

/// A published model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ModelFile {
    /// Its file's name in a folder of models.
    pub name: &'static str,
    /// The name that it is published under, if that is another, which other models share.
    pub alias: Option<&'static str>,
    /// Its length.
    pub bytes: usize,
    /// Its SHA-256, in hex.
    pub sha256: &'static str,
    /// Its publisher's addresses, tried in order. Those that end in `.bz2` are compressed.
    pub sources: &'static [&'static str],
}

impl ModelFile {
    /// The detector.
    pub const YUNET: Self = Self {
        name: "face_detection_yunet_2023mar.onnx",
        alias: None,
        bytes: 232_589,
        sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        sources: &[
            "https://huggingface.co/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
        ],
    };

    /// The embedding.
    pub const DLIB: Self = Self {
        name: "dlib_face_recognition_resnet_model_v1.dat",
        alias: None,
        bytes: 22_466_066,
        sha256: "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
        sources: &[
            "https://dlib.net/files/dlib_face_recognition_resnet_model_v1.dat.bz2",
            "https://github.com/davisking/dlib-models/raw/master/dlib_face_recognition_resnet_model_v1.dat.bz2",
        ],
    };

    /// The network of `conv5` and `cnn-fusion`, which only `eval` runs.
    pub const RESNET: Self = Self {
        name: "resnet18.a1_in1k.safetensors",
        alias: Some("model.safetensors"),
        bytes: 46_807_446,
        sha256: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        sources: &["https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors"],
    };

    /// Where it belongs in a folder of models.
    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(self.name)
    }

    /// Its checked contents, or `None` if `folder` does not have it.
    pub fn read(&self, folder: &Path) -> Result<Option<Vec<u8>>, ModelError> {
        Ok(self.find(folder)?.map(|(_, contents)| contents))
    }

    /// As [`Self::read`], with the path that it was found at.
    pub fn find(&self, folder: &Path) -> Result<Option<(PathBuf, Vec<u8>)>, ModelError> {
        match (self.read_at(self.path(folder)), self.alias) {
            (found @ Ok(Some(_)), _) | (found, None) => found,
            (lacking, Some(alias)) => match self.read_at(folder.join(alias)) {
                // Other contents under a shared name are another model, not damage.
                Ok(None) | Err(ModelError::Damaged { .. }) => lacking,
                found => found,
            },
        }
    }

    fn read_at(&self, path: PathBuf) -> Result<Option<(PathBuf, Vec<u8>)>, ModelError> {
        match File::open(&path).and_then(|file| self.take_from(file)) {
            Ok(contents) => match self.check(&contents) {
                Ok(()) => Ok(Some((path, contents))),
                Err(why) => Err(ModelError::Damaged { path, why }),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(ModelError::Unreadable(path, error)),
        }
    }

    /// Reads no more than it takes to see that a file is too long.
    pub(super) fn take_from(&self, file: impl Read) -> io::Result<Vec<u8>> {
        let mut contents = Vec::with_capacity(self.bytes + 1);
        file.take(self.bytes as u64 + 1)
            .read_to_end(&mut contents)?;
        Ok(contents)
    }

    /// Says how `contents` differ from the model's.
    pub(super) fn check(&self, contents: &[u8]) -> Result<(), String> {
        let (found, expected) = (contents.len(), self.bytes);
        if found > expected {
            Err(format!("it is longer than the published {expected} bytes"))
        } else if found < expected {
            Err(format!("it has {found} of the published {expected} bytes"))
        } else if hex::encode(Sha256::digest(contents)) != self.sha256 {
            Err("its SHA-256 is not the published one".into())
        } else {
            Ok(())
        }
    }
}
