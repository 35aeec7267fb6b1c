//! A door's settings. `docs/watching.md` describes each.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

use crate::engine::EngineError;
use crate::face::Zone;
use crate::store::GalleryName;

/// What a door asks of a visitor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoorMode {
    /// A face, which is looked for among everyone allowed here.
    #[default]
    Face,
    /// A claim to be someone, and then that person's face.
    CardAndFace,
}

impl DoorMode {
    /// The stable word that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::Face => "face",
            Self::CardAndFace => "card-and-face",
        }
    }
}

/// How a door is watched.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DoorConfig {
    /// Whether `serve` watches.
    pub watch: bool,
    /// What the outputs call this door.
    pub name: String,
    /// Whose members may come in.
    pub galleries: BTreeSet<GalleryName>,
    /// What a visitor must show.
    pub mode: DoorMode,
    /// Where the zone begins.
    pub near_metres: f32,
    /// Where it ends.
    pub far_metres: f32,
    /// Its left, top, right and bottom, as shares of the picture.
    pub region: [f32; 4],
    /// How long after its frame a grant may be acted on.
    pub grant_seconds: f64,
    /// How long a claim waits for its face.
    pub claim_seconds: f64,
    /// Whether the outputs accept a replayed or simulated camera.
    pub test_camera: bool,
}

impl Default for DoorConfig {
    fn default() -> Self {
        Self {
            watch: false,
            name: "door".to_owned(),
            galleries: [GalleryName::default()].into(),
            mode: DoorMode::default(),
            near_metres: 0.45,
            far_metres: 1.2,
            region: [0.15, 0.0, 0.85, 1.0],
            grant_seconds: 3.0,
            claim_seconds: 10.0,
            test_camera: false,
        }
    }
}

impl DoorConfig {
    /// Refuses settings that cannot work.
    pub fn check(&self) -> Result<(), EngineError> {
        let plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
        let (zone, [left, top, right, bottom]) = (self.zone(), self.region);
        let spans = |from: f32, to: f32| from >= 0.0 && to <= 1.0 && to - from >= 0.1;
        let fault = if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(plain) {
            "name must be 1 to 64 of a-z, 0-9, _ and -, as it goes into topics"
        } else if self.galleries.is_empty() {
            "galleries must name at least one gallery"
        } else if !(Zone::LIMITS_MM.contains(&zone.near_mm)
            && Zone::LIMITS_MM.contains(&zone.far_mm)
            && zone.far_mm - zone.near_mm >= 99.0)
        {
            "near_metres and far_metres must be from 0.45 to 1.55, and at least 0.1 apart"
        } else if !(spans(left, right) && spans(top, bottom)) {
            "region must be [left, top, right, bottom], as fractions of the picture at least 0.1 apart"
        } else if !(1.0..=30.0).contains(&self.grant_seconds) {
            "grant_seconds must be from 1 to 30"
        } else if !(1.0..=60.0).contains(&self.claim_seconds) {
            "claim_seconds must be from 1 to 60"
        } else {
            return Ok(());
        };
        Err(EngineError::Invalid(format!("door.{fault}")))
    }

    /// Where a visitor must stand.
    pub fn zone(&self) -> Zone {
        Zone {
            near_mm: (self.near_metres * 1000.0).round(),
            far_mm: (self.far_metres * 1000.0).round(),
            region: self.region,
        }
    }

    /// How long a grant lasts.
    pub fn grant(&self) -> Duration {
        Duration::from_secs_f64(self.grant_seconds)
    }

    pub(super) fn claim(&self) -> Duration {
        Duration::from_secs_f64(self.claim_seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bad_setting_is_named() {
        let check = |text| toml::from_str::<DoorConfig>(text).unwrap().check();
        check("near_metres = 0.45\nfar_metres = 1.55\nmode = 'card-and-face'").unwrap();
        for (text, key) in [
            ("name = 'Front door'", "name"),
            ("name = 'a/#'", "name"),
            ("galleries = []", "galleries"),
            ("far_metres = 1200", "far_metres"),
            ("near_metres = 1.3", "near_metres"),
            ("near_metres = nan", "near_metres"),
            ("region = [100, 0, 540, 480]", "region"),
            ("region = [0.8, 0, 0.2, 1]", "region"),
            ("grant_seconds = 3600", "grant_seconds"),
            ("claim_seconds = 0", "claim_seconds"),
        ] {
            assert!(check(text).unwrap_err().to_string().contains(key), "{text}");
        }
    }
}
