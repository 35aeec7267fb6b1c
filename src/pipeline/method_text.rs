//! A recipe's string: `DETECTOR/VIEW/FILTER/IMAGE/DESCRIPTOR/sets/CLASSIFIER/FUSION/WEIGHTS`.
//!
//! A part that does not apply is left out. `+` joins what differs between fused strands.

use std::fmt;
use std::str::FromStr;

use super::{AnyRecipe, Detection, Feature, Image, Look, Method, Profile, Recipe, Texture};
use crate::face::HoleFill;
use crate::features::{CHANNELS, RiseCase};
use crate::matching::{Fusion, Ranker};

/// Why a string is not a recipe.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecipeError {
    /// A part is missing or unknown.
    #[error("expected {what} ({names}), but found {found}")]
    Expected {
        /// The part.
        what: &'static str,
        /// What it may be.
        names: String,
        /// What stood there.
        found: String,
    },
    /// The parts do not go together.
    #[error("{0}")]
    Mismatch(&'static str),
}

impl Look {
    /// The name of what finds the face.
    pub fn detector(detection: Option<Detection>) -> &'static str {
        detection.map_or("cropped", Detection::name)
    }
}

/// The names joined, or just one if they are all the same.
fn joined(names: impl Iterator<Item = &'static str>) -> Option<String> {
    let names: Vec<_> = names.collect();
    let first = *names.first()?;
    let same = names.iter().all(|name| *name == first);
    Some(if same {
        first.to_owned()
    } else {
        names.join("+")
    })
}

impl fmt::Display for AnyRecipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match self {
            Self::Shipped(recipe) => return f.write_str(&recipe.name()),
            Self::Study(method) => method,
        };
        let Method { look, strands, .. } = method;
        let images = method.features().filter_map(|feature| match feature {
            Feature::Of(image, _) => Some(image.name()),
            _ => None,
        });
        let images = joined(images);
        let every = |name: fn(&super::Strand) -> &'static str| {
            let names: Vec<_> = strands.iter().map(|(strand, _)| name(strand)).collect();
            names.join("+")
        };
        let rankers = (strands.iter())
            .filter(|(strand, _)| strand.feature != Feature::Adm)
            .map(|(strand, _)| strand.ranker.name());
        let rankers = match joined(rankers) {
            Some(one) if !one.contains('+') => one,
            _ => every(|strand| strand.ranker.name()),
        };
        let weights: Vec<_> = strands
            .iter()
            .map(|(_, weight)| weight.to_string())
            .collect();
        let parts = [
            Some(Look::detector(look.detection).to_owned()),
            Some(if look.frontal { "frontal" } else { "crop" }.to_owned()),
            look.fill.map(|fill| fill.name().to_owned()),
            images,
            joined(method.features().map(Feature::name)),
            method.sets.then(|| "sets".to_owned()),
            Some(rankers),
            (strands.len() > 1).then(|| format!("{}/{}", method.fusion.name(), weights.join("+"))),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join("/"))
    }
}

/// The parts of a string that are still to be read.
struct Parts<'a>(std::iter::Peekable<std::str::Split<'a, char>>);

impl Parts<'_> {
    /// Takes the next part if it is one of `choices`, or several of them joined.
    fn several<T: Copy>(
        &mut self,
        what: &'static str,
        choices: &[T],
        name: impl Fn(T) -> &'static str,
    ) -> Result<Vec<T>, RecipeError> {
        let find = |word: &str| choices.iter().copied().find(|choice| name(*choice) == word);
        let expected = |word: &str| RecipeError::Expected {
            what,
            names: choices
                .iter()
                .map(|choice| name(*choice))
                .collect::<Vec<_>>()
                .join(", "),
            found: if word.is_empty() {
                "nothing".to_owned()
            } else {
                format!("{word:?}")
            },
        };
        let part = self.0.peek().copied().unwrap_or_default();
        let found = match find(part) {
            Some(whole) => vec![whole],
            None => (part.split('+'))
                .map(|word| find(word).ok_or_else(|| expected(word)))
                .collect::<Result<_, _>>()?,
        };
        self.0.next();
        Ok(found)
    }

    fn one<T: Copy>(
        &mut self,
        what: &'static str,
        choices: &[T],
        name: impl Fn(T) -> &'static str,
    ) -> Result<T, RecipeError> {
        match self.several(what, choices, name)?[..] {
            [only] => Ok(only),
            _ => Err(RecipeError::Mismatch(
                "only images, descriptors, classifiers and weights can be joined by +",
            )),
        }
    }

    fn look(&mut self) -> Result<Look, RecipeError> {
        use Detection::{Depth, ViolaJones, YuNet};
        let detectors = [Some(ViolaJones), Some(Depth), Some(YuNet), None];
        let detection = self.one("a detector", &detectors, Look::detector)?;
        let frontal = self.one("a view", &["crop", "frontal"], |view| view)? == "frontal";
        let fill = match self.one("a hole filter", &HoleFill::ALL, HoleFill::name) {
            Err(RecipeError::Expected { .. }) if frontal => None,
            fill => Some(fill?),
        };
        Ok(Look {
            detection,
            frontal,
            fill,
        })
    }

    fn features(&mut self) -> Result<Vec<Feature>, RecipeError> {
        let images = self.several("an image", Image::ALL, Image::name);
        let choices: Vec<_> = [Feature::Rise(None), Feature::Adm, Feature::RangePca]
            .into_iter()
            .chain(RiseCase::ALL.iter().map(|&case| Feature::Rise(Some(case))))
            .chain(
                Texture::ALL
                    .iter()
                    .map(|&texture| Feature::Of(Image::Grey, texture)),
            )
            .collect();
        let what = if images.is_ok() {
            "a descriptor"
        } else {
            "an image or a descriptor"
        };
        let mut features = self.several(what, &choices, Feature::name)?;
        let images = images.unwrap_or_default();
        if let [only] = features[..] {
            features.resize(images.len().max(1), only);
        }
        let mut slots: Vec<_> = (features.iter_mut())
            .filter_map(|feature| match feature {
                Feature::Of(image, _) => Some(image),
                _ => None,
            })
            .collect();
        let problem = match (images.len(), slots.len()) {
            (0, 1..) => "this descriptor needs an image before it, as in grey/hog or dwt/lbp",
            (1.., 0) => "rise, its cases, adm and 3d-pca take no image",
            (given, needed) if given > 1 && given != needed => {
                "name one image, or one for each descriptor that takes an image"
            }
            _ => {
                for (slot, image) in slots.iter_mut().zip(images.iter().cycle()) {
                    **slot = *image;
                }
                return Ok(features);
            }
        };
        Err(RecipeError::Mismatch(problem))
    }

    fn weights(&mut self) -> Option<Vec<u8>> {
        let words = self.0.next()?.split('+');
        let weights: Vec<u8> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        (weights
            .iter()
            .map(|&weight| usize::from(weight))
            .sum::<usize>()
            == 100)
            .then_some(weights)
    }
}

impl FromStr for AnyRecipe {
    type Err = RecipeError;

    fn from_str(text: &str) -> Result<Self, RecipeError> {
        let text = text.replace(char::is_whitespace, "").to_lowercase();
        let shipped = Profile::ALL.into_iter().find_map(|profile| {
            let mut variants = Fusion::ALL.into_iter().map(|fusion| Recipe {
                fusion,
                ..profile.recipe()
            });
            variants.find(|recipe| text == recipe.name() || text == profile.name())
        });
        if let Some(recipe) = shipped {
            return Ok(Self::Shipped(recipe));
        }

        let mismatch = |problem| Err(RecipeError::Mismatch(problem));
        let mut parts = Parts(text.split('/').peekable());
        let (look, mut features) = (parts.look()?, parts.features()?);
        let sets = parts.0.next_if_eq(&"sets").is_some();
        let rankers = parts.several("a classifier", &Ranker::ALL, Ranker::name)?;
        if let [only] = features[..] {
            features.resize(rankers.len(), only);
        }
        if rankers.len() > 1 && rankers.len() != features.len() {
            return mismatch("name one classifier, or one for each descriptor");
        }
        if features.len() > CHANNELS {
            return mismatch("at most five descriptors can be fused");
        }
        let (fusion, weights) = match features.len() {
            1 => (Fusion::Sum, Some(vec![100])),
            _ => (
                parts.one("a fusion", &Fusion::ALL, Fusion::name)?,
                parts.weights(),
            ),
        };
        let Some(weights) = weights.filter(|weights| weights.len() == features.len()) else {
            return mismatch(
                "end with a whole percentage for each descriptor, adding up to 100, as in sum/70+30",
            );
        };
        if parts.0.next().is_some() {
            return mismatch("nothing may follow the weights, or a lone descriptor's classifier");
        }
        let strands = (features.iter().zip(rankers.iter().cycle()))
            .map(|(feature, ranker)| feature.by(*ranker));
        if rankers.len() == features.len() && !strands.clone().map(|s| s.ranker).eq(rankers.clone())
        {
            return mismatch("adm has a distance of its own, so its classifier is nn");
        }
        let mut method = Method::fused(look, strands.zip(weights).collect(), fusion);
        method.sets |= sets;
        let recipe = Self::Study(method);
        if look.detection.is_none() && recipe.needs_millimetres() {
            return mismatch("frontal and adm need a detector, not cropped");
        }
        Ok(recipe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_recipe_is_read_whatever_its_case_and_spacing() {
        let name = |text: &str| text.parse::<AnyRecipe>().unwrap().to_string();
        assert_eq!(
            name(" Cropped/crop/WA/grey + depth/pca+pca/nn/sum/70+30"),
            "cropped/crop/wa/grey+depth/pca/nn/sum/70+30"
        );
        assert_eq!(
            name("cropped/crop/li/dwt/hog/mmd"),
            "cropped/crop/li/dwt/hog/sets/mmd"
        );
        assert_eq!(name("paper"), Profile::Paper.recipe().name());
    }

    #[test]
    fn a_wrong_recipe_is_told_what_is_wrong() {
        for (rest, words) in [
            (
                "",
                "a hole filter (none, paper, li, ea, wa), but found nothing",
            ),
            ("wa/hog/nn", "needs an image"),
            ("wa/grey/rise/nn", "take no image"),
            ("wa/grey/hig/nn", "but found \"hig\""),
            ("wa/adm/crc", "its classifier is nn"),
            ("wa/rise+adm/nn", "a fusion"),
            ("wa/rise+adm/nn/sum/70+20", "adding up to 100"),
            ("wa/rise/nn/sum", "nothing may follow"),
        ] {
            let error = format!("viola-jones/crop/{rest}")
                .parse::<AnyRecipe>()
                .unwrap_err();
            assert!(error.to_string().contains(words), "{rest}: {error}");
        }
    }
}
