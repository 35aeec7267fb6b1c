//! Recipes of the papers' other methods. They rank and never decide, so only `eval` runs them.

use super::{Detection, Recipe};
use crate::face::HoleFill;
use crate::features::RiseCase;
use crate::matching::{Fusion, Ranker};

/// Any recipe that `eval` can run. It prints and parses as its string.
#[derive(Debug, Clone, PartialEq)]
pub enum AnyRecipe {
    /// A profile, as the daemon runs it.
    Shipped(Recipe),
    /// Methods put together for a comparison.
    Study(Method),
}

/// A view of the face, and the strands whose scores are fused.
#[derive(Debug, Clone, PartialEq)]
pub struct Method {
    /// What is described.
    pub look: Look,
    /// Each with its weight in percent; no more than a profile has channels.
    pub strands: Vec<(Strand, u8)>,
    /// Combines several strands.
    pub fusion: Fusion,
    /// Whether all of a person's probes are matched as one.
    pub sets: bool,
}

/// How a face is found, cut out and repaired.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    /// What finds it; `None` if each image is a face that is already cut out.
    pub detection: Option<Detection>,
    /// Whether it is turned frontal, rather than cropped.
    pub frontal: bool,
    /// The filter; `None` keeps the frontal view's own completion from its mirror image.
    pub fill: Option<HoleFill>,
}

/// One descriptor and what ranks by it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Strand {
    /// The descriptor.
    pub feature: Feature,
    /// The classifier. ADM has a distance of its own, and so always the nearest neighbour.
    pub ranker: Ranker,
}

/// What is computed of a face.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    /// RISE, whole or as one of the paper's ablations.
    Rise(Option<RiseCase>),
    /// ADM.
    Adm,
    /// The paper's 3D-PCA.
    RangePca,
    /// A descriptor of one image.
    Of(Image, Texture),
}

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $kind {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $kind {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in a recipe.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

named! {
    /// One image made of a face's brightness and depth.
    Image {
        Depth "depth",
        Grey "grey",
        Average "average",
        Gradient "gradient",
        Dwt "dwt",
        CnnFusion "cnn-fusion",
    }
}

named! {
    /// A descriptor that takes any one image.
    Texture {
        Pca "pca",
        Hog "hog",
        Lbp "lbp",
        Lpq "lpq",
        Gist "gist",
        Bsif "bsif",
        LogGabor "log-gabor",
        Conv5 "conv5",
        Sift "sift",
        Phog "phog",
        Fplbp "fplbp",
    }
}

impl Feature {
    /// The descriptor's name in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rise(case) => case.map_or("rise", RiseCase::name),
            Self::Adm => "adm",
            Self::RangePca => "3d-pca",
            Self::Of(_, texture) => texture.name(),
        }
    }

    /// The image that it describes, if it is of one.
    pub fn image(self) -> Option<Image> {
        match self {
            Self::Of(image, _) => Some(image),
            Self::RangePca => Some(Image::Depth),
            Self::Rise(_) | Self::Adm => None,
        }
    }

    /// The strand that ranks by it.
    pub fn by(self, ranker: Ranker) -> Strand {
        Strand {
            feature: self,
            ranker: if self == Self::Adm {
                Ranker::Nearest
            } else {
                ranker
            },
        }
    }
}

impl Method {
    /// One strand alone.
    pub fn single(look: Look, strand: Strand) -> Self {
        Self::fused(look, vec![(strand, 100)], Fusion::Sum)
    }

    /// Several strands, each with its weight in percent.
    pub fn fused(look: Look, strands: Vec<(Strand, u8)>, fusion: Fusion) -> Self {
        Self {
            look,
            sets: strands.iter().any(|(strand, _)| strand.ranker.takes_sets()),
            strands,
            fusion,
        }
    }

    /// What it computes of a face.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.strands.iter().map(|(strand, _)| strand.feature)
    }
}

impl AnyRecipe {
    /// What finds its faces, unless they are cut out already.
    pub fn detection(&self) -> Option<Detection> {
        match self {
            Self::Shipped(recipe) => Some(recipe.detection),
            Self::Study(method) => method.look.detection,
        }
    }

    /// Whether it fits a face in 3D, which takes depth in millimetres and the camera's geometry.
    pub fn needs_millimetres(&self) -> bool {
        match self {
            Self::Shipped(_) => true,
            Self::Study(method) => {
                method.look.frontal || method.features().any(|feature| feature == Feature::Adm)
            }
        }
    }

    /// Whether it runs ResNet-18.
    pub fn needs_resnet(&self) -> bool {
        let runs = |feature| {
            matches!(
                feature,
                Feature::Of(Image::CnnFusion, _) | Feature::Of(_, Texture::Conv5)
            )
        };
        matches!(self, Self::Study(method) if method.features().any(runs))
    }

    /// The recipe for faces that are cut out already, if it can do without finding them.
    pub fn on_cropped(mut self) -> Self {
        if !self.needs_millimetres()
            && let Self::Study(method) = &mut self
        {
            method.look.detection = None;
        }
        self
    }
}
