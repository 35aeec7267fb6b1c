//! The `[camera]` section of the config file.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{CameraError, SourceKind};

/// Where frames come from: `kinect`, `replay:DIR`, `simulated` or `none`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum SourceSpec {
    /// A Kinect v1, through libfreenect.
    #[default]
    Kinect,
    /// A folder of captures, played once.
    Replay(PathBuf),
    /// Procedural people.
    Simulated,
    /// No camera: uploads only.
    None,
}

impl SourceSpec {
    /// The kind of source, without its folder.
    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Kinect => SourceKind::Kinect,
            Self::Replay(_) => SourceKind::Replay,
            Self::Simulated => SourceKind::Simulated,
            Self::None => SourceKind::None,
        }
    }
}

impl FromStr for SourceSpec {
    type Err = CameraError;

    fn from_str(text: &str) -> Result<Self, CameraError> {
        match (text, text.strip_prefix("replay:")) {
            ("kinect", _) => Ok(Self::Kinect),
            ("simulated", _) => Ok(Self::Simulated),
            ("none", _) => Ok(Self::None),
            (_, Some(folder)) if !folder.is_empty() => Ok(Self::Replay(folder.into())),
            _ => Err(CameraError::UnknownSource(text.to_owned())),
        }
    }
}

impl fmt::Display for SourceSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replay(folder) => write!(f, "replay:{}", folder.display()),
            other => f.write_str(other.kind().as_str()),
        }
    }
}

impl TryFrom<String> for SourceSpec {
    type Error = CameraError;

    fn try_from(text: String) -> Result<Self, CameraError> {
        text.parse()
    }
}

impl From<SourceSpec> for String {
    fn from(spec: SourceSpec) -> Self {
        spec.to_string()
    }
}

/// How to run the camera.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraConfig {
    /// Where frames come from.
    pub source: SourceSpec,
    /// The Kinect to use. Without it, the first one opened is kept to.
    pub serial: Option<String>,
    /// Whether to drive the Kinect's LED.
    pub led: bool,
    /// The angle above the horizon to tilt the Kinect to. Without it the motor is left alone.
    pub tilt_degrees: Option<f64>,
    /// libfreenect: a name for the dynamic loader to find, or a path.
    pub library: PathBuf,
    /// Seconds without a frame after which the camera counts as stalled. It is reopened after twice this.
    pub stall_seconds: f64,
    /// Seconds inside one driver call after which the capture thread is given up for lost.
    pub hang_seconds: f64,
}

impl Default for CameraConfig {
    fn default() -> Self {
        Self {
            source: SourceSpec::default(),
            serial: None,
            led: false,
            tilt_degrees: None,
            library: "libfreenect.so.0.5".into(),
            stall_seconds: 2.0,
            hang_seconds: 30.0,
        }
    }
}

impl CameraConfig {
    /// Refuses values that are out of range. [`Camera::start`](super::Camera::start) does this too.
    pub fn check(&self) -> Result<(), CameraError> {
        let tilt = self.tilt_degrees.unwrap_or(0.0);
        for (key, value, least, most) in [
            ("tilt_degrees", tilt, -27.0, 27.0),
            ("stall_seconds", self.stall_seconds, 0.2, 600.0),
            (
                "hang_seconds",
                self.hang_seconds,
                self.stall_seconds,
                3600.0,
            ),
        ] {
            if !(least..=most).contains(&value) {
                return Err(CameraError::Setting(format!(
                    "camera.{key} must be from {least} to {most}, not {value}"
                )));
            }
        }
        match &self.serial {
            Some(serial) if serial.is_empty() || !serial.bytes().all(|b| b.is_ascii_graphic()) => {
                Err(CameraError::Setting(format!(
                    "camera.serial must be a serial number as `depthgate status` shows it, not {serial:?}"
                )))
            }
            _ => Ok(()),
        }
    }
}

impl From<SourceSpec> for CameraConfig {
    fn from(source: SourceSpec) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }
}

impl FromStr for CameraConfig {
    type Err = CameraError;

    fn from_str(source: &str) -> Result<Self, CameraError> {
        source.parse::<SourceSpec>().map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_parse_and_print_alike() {
        for text in ["kinect", "simulated", "none", "replay:my frames:2"] {
            assert_eq!(text.parse::<SourceSpec>().unwrap().to_string(), text);
        }
        for text in ["", "replay", "replay:", "webcam"] {
            let error = text.parse::<SourceSpec>().unwrap_err().to_string();
            assert!(error.contains("replay:DIR"), "{error}");
        }
    }

    #[test]
    fn bad_settings_are_named() {
        let load = |text: &str| -> Result<(), String> {
            let config: CameraConfig = toml::from_str(text).map_err(|e| e.to_string())?;
            config.check().map_err(|e| e.to_string())
        };
        load("source = 'replay:a'\ntilt_degrees = -10\nstall_seconds = 1").unwrap();
        for line in [
            "tilt = 3",
            "tilt_degrees = 40",
            "stall_seconds = nan",
            "hang_seconds = 1",
            "serial = ''",
        ] {
            let key = line.split(' ').next().unwrap();
            assert!(load(line).unwrap_err().contains(key), "{line}");
        }
    }
}
