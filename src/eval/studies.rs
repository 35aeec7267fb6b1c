//! The named comparisons, which mirror the tables of the paper and the thesis.

use clap::ValueEnum;

use crate::face::HoleFill;
use crate::features::RiseCase;
use crate::matching::{Fusion, Ranker};
use crate::pipeline::{
    AnyRecipe, Detection, Feature, Image, Look, Method, Profile, Strand, Texture,
};

/// A named comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Topic {
    /// Every study
    All,
    /// How do the shipped profiles compare?
    Profiles,
    /// What do entropy, saliency and depth each add to RISE?
    Ablations,
    /// Does RISE with ADM beat the paper's baselines?
    Baselines,
    /// Which weights fuse scores best, by sum and by Borda count?
    FusionWeights,
    /// What does each further enrolled capture add, on the same probes?
    GallerySize,
    /// Does filling holes help, for each descriptor?
    Filters,
    /// Does fusing grey and depth into one image help, for each descriptor?
    ImageFusion,
    /// Does CRC beat the other classifiers, for each descriptor?
    Crc,
    /// Which classifier is best when a person's probes are matched as one set?
    ImageSets,
}

/// Recipes that are to be compared.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The study's name.
    pub name: String,
    /// What it asks.
    pub question: String,
    /// What it runs.
    pub recipes: Vec<AnyRecipe>,
    /// Whether each recipe runs once for each size of gallery.
    pub by_size: bool,
}

impl Plan {
    /// The studies of these topics, each once.
    pub fn of(topics: &[Topic]) -> Vec<Self> {
        let wanted = |topic: &&Topic| {
            **topic != Topic::All && (topics.contains(topic) || topics.contains(&Topic::All))
        };
        let plan = |topic: &Topic| {
            let value = topic.to_possible_value()?;
            Some(Self {
                name: value.get_name().to_owned(),
                question: value.get_help()?.to_string(),
                recipes: topic.recipes(),
                by_size: *topic == Topic::GallerySize,
            })
        };
        Topic::value_variants()
            .iter()
            .filter(wanted)
            .filter_map(plan)
            .collect()
    }

    /// A study of the user's own choice.
    pub fn chosen(recipes: Vec<AnyRecipe>) -> Self {
        Self {
            name: "recipes".to_owned(),
            question: "How do the chosen recipes compare?".to_owned(),
            recipes,
            by_size: false,
        }
    }
}

const RISE: Strand = Strand {
    feature: Feature::Rise(None),
    ranker: Ranker::Forest,
};
const ADM: Strand = Strand {
    feature: Feature::Adm,
    ranker: Ranker::Nearest,
};
const RANGE_PCA: Strand = Strand {
    feature: Feature::RangePca,
    ranker: Ranker::Nearest,
};
/// The thesis's descriptors; its study of filters has all but the last.
const THESIS: [Texture; 8] = [
    Texture::Pca,
    Texture::Hog,
    Texture::Lbp,
    Texture::Lpq,
    Texture::Gist,
    Texture::Bsif,
    Texture::LogGabor,
    Texture::Conv5,
];

fn crop(fill: HoleFill) -> Look {
    Look {
        detection: Some(Detection::ViolaJones),
        frontal: false,
        fill: Some(fill),
    }
}

fn frontal(fill: Option<HoleFill>) -> Look {
    Look {
        detection: Some(Detection::Depth),
        frontal: true,
        fill,
    }
}

fn nearest(image: Image, texture: Texture) -> Strand {
    Feature::Of(image, texture).by(Ranker::Nearest)
}

fn pair(look: Look, [first, second]: [Strand; 2], weight: u8, fusion: Fusion) -> Method {
    Method::fused(look, vec![(first, weight), (second, 100 - weight)], fusion)
}

impl Topic {
    fn recipes(self) -> Vec<AnyRecipe> {
        // The crop has the filter of whichever work the study is from.
        let on_both = |fill, study: fn(Look) -> Vec<Method>| {
            [study(crop(fill)), study(frontal(None))].concat()
        };
        let methods = match self {
            Self::All => Vec::new(),
            Self::Profiles => {
                return Profile::ALL
                    .map(|profile| AnyRecipe::Shipped(profile.recipe()))
                    .into();
            }
            Self::Ablations => on_both(HoleFill::Paper, ablations),
            Self::Baselines => on_both(HoleFill::Paper, baselines),
            Self::FusionWeights => [
                on_both(HoleFill::Paper, paper_weights),
                on_both(HoleFill::Wa, thesis_weights),
            ]
            .concat(),
            Self::GallerySize => on_both(HoleFill::Paper, rise_and_adm),
            Self::Filters => filters(),
            Self::ImageFusion => on_both(HoleFill::Wa, image_fusion),
            Self::Crc => on_both(HoleFill::Wa, classifiers),
            Self::ImageSets => on_both(HoleFill::Wa, image_sets),
        };
        methods.into_iter().map(AnyRecipe::Study).collect()
    }
}

/// The paper's figure 7.
fn ablations(look: Look) -> Vec<Method> {
    let cases = [None]
        .into_iter()
        .chain(RiseCase::ALL.iter().copied().map(Some));
    cases
        .map(|case| Method::single(look, Feature::Rise(case).by(Ranker::Forest)))
        .collect()
}

/// The paper's figure 11.
fn rise_and_adm(look: Look) -> Vec<Method> {
    vec![
        Method::single(look, RISE),
        Method::single(look, ADM),
        pair(look, [RISE, ADM], 70, Fusion::Sum),
    ]
}

/// The paper's tables II and III.
fn baselines(look: Look) -> Vec<Method> {
    let flat = [Texture::Sift, Texture::Hog, Texture::Phog, Texture::Fplbp];
    let others = [
        Feature::Of(Image::Grey, Texture::Pca).by(Ranker::Src),
        RANGE_PCA,
        RISE.feature.by(Ranker::Nearest),
    ];
    let strands = flat
        .map(|texture| nearest(Image::Grey, texture))
        .into_iter()
        .chain(others);
    (strands.map(|strand| Method::single(look, strand)))
        .chain(rise_and_adm(look))
        .chain([pair(look, [RISE, ADM], 70, Fusion::Borda)])
        .collect()
}

/// The paper's figures 8 to 10.
fn paper_weights(look: Look) -> Vec<Method> {
    let mut methods = Vec::new();
    for fusion in Fusion::ALL {
        methods.extend(
            [90, 80, 70, 60, 50, 30, 10].map(|weight| pair(look, [RISE, ADM], weight, fusion)),
        );
        methods.extend([[70, 15, 15], [50, 25, 25], [34, 33, 33]].map(|weights| {
            Method::fused(
                look,
                [RISE, ADM, RANGE_PCA].into_iter().zip(weights).collect(),
                fusion,
            )
        }));
    }
    methods
}

/// The thesis's equation 3.1, and its tables 4.16 and 4.17.
fn thesis_weights(look: Look) -> Vec<Method> {
    let complementary = [Image::Grey, Image::Depth].map(|image| nearest(image, Texture::Pca));
    let mut methods = Vec::from(complementary.map(|strand| Method::single(look, strand)));
    for fusion in Fusion::ALL {
        methods
            .extend([70, 60, 50, 40, 30].map(|weight| pair(look, complementary, weight, fusion)));
        for image in [Image::Depth, Image::Average] {
            let strands = [Texture::Pca, Texture::Hog].map(|texture| nearest(image, texture));
            methods.extend([70, 50, 30].map(|weight| pair(look, strands, weight, fusion)));
        }
    }
    methods
}

/// The thesis's tables 4.3 to 4.14.
fn filters() -> Vec<Method> {
    let mut methods = Vec::new();
    for (textures, is_frontal) in [(&THESIS[..7], false), (&THESIS[..3], true)] {
        for image in [Image::Depth, Image::Average] {
            for &texture in textures {
                methods.extend(HoleFill::ALL.map(|fill| {
                    let look = if is_frontal {
                        frontal(Some(fill))
                    } else {
                        crop(fill)
                    };
                    Method::single(look, nearest(image, texture))
                }));
            }
        }
    }
    methods
}

/// The images of the thesis's chapters 3 to 5.
fn image_fusion(look: Look) -> Vec<Method> {
    let of = |texture| {
        Image::ALL
            .iter()
            .map(move |&image| Method::single(look, nearest(image, texture)))
    };
    THESIS.into_iter().flat_map(of).collect()
}

/// The thesis's tables 5.1 to 5.4.
fn classifiers(look: Look) -> Vec<Method> {
    let rankers = [Ranker::Nearest, Ranker::Forest, Ranker::Crc, Ranker::Src];
    let of = |texture| {
        rankers.map(|ranker| Method::single(look, Feature::Of(Image::Dwt, texture).by(ranker)))
    };
    THESIS.into_iter().flat_map(of).collect()
}

/// The thesis's tables 5.7 to 5.24, beside the nearest neighbour's mean over the set.
fn image_sets(look: Look) -> Vec<Method> {
    let mut methods = Vec::new();
    for texture in [Texture::Hog, Texture::Lbp] {
        for image in [Image::Depth, Image::Average, Image::CnnFusion] {
            let rankers = (Ranker::ALL.iter())
                .filter(|ranker| ranker.takes_sets() || **ranker == Ranker::Nearest);
            methods.extend(rankers.map(|&ranker| Method {
                sets: true,
                ..Method::single(look, Feature::Of(image, texture).by(ranker))
            }));
        }
    }
    methods
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_recipe_is_read_back_from_its_string() {
        for recipe in Plan::of(&[Topic::All])
            .into_iter()
            .flat_map(|plan| plan.recipes)
        {
            for recipe in [recipe.clone().on_cropped(), recipe] {
                assert_eq!(recipe.to_string().parse(), Ok(recipe));
            }
        }
    }
}
