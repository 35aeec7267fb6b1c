//! The user's own embedding network, as the `[embedding]` table of the config describes it.

use std::path::PathBuf;
use std::{fs, io};

use serde::Deserialize;

use super::ModelError;
use crate::features::{ChannelOrder, Embedder, Preprocessing};

/// The largest ArcFace networks in common use are a quarter of this.
const MOST_BYTES: u64 = 1 << 30;

/// An ONNX file, and how it wants its pixels.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Table")]
pub struct OwnEmbedding {
    /// The ONNX file.
    pub file: PathBuf,
    /// How it wants its pixels.
    pub preprocessing: Preprocessing,
}

impl OwnEmbedding {
    /// Loads the network and tries it once.
    pub fn load(&self) -> Result<Embedder, ModelError> {
        let read = || match fs::metadata(&self.file)? {
            file if !file.is_file() => Err(io::Error::other("it is not a file")),
            file if file.len() > MOST_BYTES => Err(io::Error::other("it is larger than 1 GiB")),
            _ => fs::read(&self.file),
        };
        let onnx = read().map_err(|error| ModelError::Unreadable(self.file.clone(), error))?;
        Embedder::onnx(&onnx, self.preprocessing)
            .map_err(|error| ModelError::Unusable(self.file.clone(), error))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    file: PathBuf,
    preset: Option<Preset>,
    channels: Option<ChannelOrder>,
    mean: Option<PerChannel>,
    scale: Option<PerChannel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Preset {
    SFace,
    ArcFace,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or a list of three")]
enum PerChannel {
    All(f32),
    Each([f32; 3]),
}

impl PerChannel {
    fn each(self) -> [f32; 3] {
        match self {
            Self::All(value) => [value; 3],
            Self::Each(values) => values,
        }
    }
}

impl TryFrom<Table> for OwnEmbedding {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let preset = table.preset.map(|preset| match preset {
            Preset::SFace => Preprocessing::SFACE,
            Preset::ArcFace => Preprocessing::ARCFACE,
        });
        // There is no default: a network given the wrong pixels still answers, only badly.
        let (Some(channels), Some(mean), Some(scale)) = (
            table.channels.or(preset.map(|preset| preset.channels)),
            (table.mean.map(PerChannel::each)).or(preset.map(|preset| preset.mean)),
            (table.scale.map(PerChannel::each)).or(preset.map(|preset| preset.scale)),
        ) else {
            return Err(
                "[embedding] needs a preset (\"sface\" or \"arcface\"), or all of channels, mean and scale",
            );
        };
        if !mean.iter().all(|mean| (0.0..=255.0).contains(mean)) {
            return Err("embedding.mean must be from 0 to 255");
        }
        if !scale.iter().all(|&scale| scale > 0.0 && scale <= 1.0) {
            return Err("embedding.scale multiplies, so it must be above 0 and at most 1");
        }
        Ok(Self {
            file: table.file,
            preprocessing: Preprocessing {
                channels,
                mean,
                scale,
            },
        })
    }
}
