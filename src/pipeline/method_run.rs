//! From the names in a recipe to the functions that compute them.

use super::{Feature, Image, PipelineError, Texture};
use crate::face::RiseInput;
use crate::features::{self, Bsif, Hog, Pca, Plane, ResNet, fusion};

/// Dalal and Triggs's layout.
const HOG: Hog = Hog {
    cell: 8,
    block: 2,
    bins: 9,
};
const PCA_AXES: usize = 100;

impl Image {
    /// This image of a face.
    pub fn of(self, face: &RiseInput, resnet: Option<&ResNet>) -> Result<Plane, PipelineError> {
        let (grey, depth) = features::planes(face);
        Ok(match self {
            Self::Depth => depth,
            Self::Grey => grey,
            Self::Average => fusion::average(&grey, &depth),
            Self::Gradient => fusion::gradient(&grey, &depth),
            Self::Dwt => fusion::dwt(&grey, &depth),
            Self::CnnFusion => {
                fusion::cnn_fusion(resnet.ok_or(PipelineError::NeedsResNet)?, &grey, &depth)?
            }
        })
    }
}

/// A face, with the image that a feature describes if it takes one.
pub type Pictured<'a> = (&'a RiseInput, Option<&'a Plane>);

/// A feature that is ready to describe faces.
pub struct Extractor<'a>(Box<Extract<'a>>);

type Extract<'a> = dyn Fn(Pictured) -> Result<Vec<f32>, PipelineError> + Send + Sync + 'a;

impl Feature {
    /// Whether it depends on the faces that it is prepared on.
    pub fn learns(self) -> bool {
        matches!(
            self,
            Self::RangePca | Self::Of(_, Texture::Pca | Texture::Bsif)
        )
    }

    /// Learns what it must from `training`, which are of its image.
    pub fn prepare<'a>(
        self,
        training: &[&Plane],
        resnet: Option<&'a ResNet>,
        seed: u64,
    ) -> Result<Extractor<'a>, PipelineError> {
        let pca = |vector: fn(&Plane) -> Vec<f32>| {
            let rows: Vec<_> = training.iter().map(|plane| vector(plane)).collect();
            let pca = Pca::fit(
                &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                PCA_AXES,
            );
            Extractor::of_image(move |plane| Ok(pca.project(&vector(plane))))
        };
        Ok(match self {
            Self::Rise(case) => Extractor(Box::new(move |(face, _)| {
                let (colour, depth) = (&face.colour, &face.filled);
                Ok(match case {
                    Some(case) => features::rise_case(colour, depth, case),
                    None => features::rise(colour, depth),
                })
            })),
            Self::Adm => unreachable!("ADM is measured on the face, not on a view of it"),
            Self::RangePca => pca(features::range_vector),
            Self::Of(_, texture) => match texture {
                Texture::Pca => pca(|plane| plane.iter().copied().collect()),
                Texture::Hog => Extractor::of_image(|plane| Ok(features::hog(plane.view(), HOG))),
                Texture::Lbp => Extractor::of_image(features::lbp),
                Texture::Lpq => Extractor::of_image(features::lpq),
                Texture::Gist => Extractor::of_image(features::gist),
                Texture::LogGabor => Extractor::of_image(features::log_gabor),
                Texture::Sift => Extractor::of_image(features::sift),
                Texture::Phog => Extractor::of_image(features::phog),
                Texture::Fplbp => Extractor::of_image(features::fplbp),
                Texture::Bsif => {
                    let filters = Bsif::learn(training, seed)?;
                    Extractor::of_image(move |plane| filters.describe(plane))
                }
                Texture::Conv5 => {
                    let resnet = resnet.ok_or(PipelineError::NeedsResNet)?;
                    Extractor::of_image(|plane| resnet.conv5(plane))
                }
            },
        })
    }
}

impl<'a> Extractor<'a> {
    fn of_image(
        describe: impl Fn(&Plane) -> Result<Vec<f32>, features::MethodError> + Send + Sync + 'a,
    ) -> Self {
        Self(Box::new(move |(_, plane)| {
            Ok(describe(
                plane.expect("a feature is given the image that it names"),
            )?)
        }))
    }

    /// The descriptor of a face.
    pub fn describe(&self, face: Pictured) -> Result<Vec<f32>, PipelineError> {
        self.0(face)
    }
}
