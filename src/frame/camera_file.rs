//! `camera.json`, which describes the camera behind a folder of captures.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{CaptureError, Intrinsics};
use crate::text::read_text;

/// The contents of `camera.json`. Pixels are those of the depth file as it is stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraFile {
    /// Horizontal focal length; 525 if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fx: Option<f32>,
    /// Vertical focal length; 525 if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fy: Option<f32>,
    /// Column of the optical axis; the centre if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cx: Option<f32>,
    /// Row of the optical axis; the centre if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cy: Option<f32>,
    /// Millimetres in one step of the depth file's values; 1 if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth_unit_mm: Option<f32>,
}

impl CameraFile {
    /// The file's name in a folder of captures.
    pub const NAME: &str = "camera.json";

    /// The camera of the captures in `folder`: all defaults if it has no `camera.json`.
    pub fn in_folder(folder: &Path) -> Result<Self, CaptureError> {
        Ok(Self::find(folder)?.unwrap_or_default())
    }

    /// The `camera.json` in `folder`, if it has one.
    pub fn find(folder: &Path) -> Result<Option<Self>, CaptureError> {
        [Self::NAME, "camera.JSON", "CAMERA.JSON", "Camera.json"]
            .into_iter()
            .map(|name| folder.join(name))
            .find(|path| path.symlink_metadata().is_ok())
            .map(|path| Self::read(&path).map_err(|error| error.at(&path)))
            .transpose()
    }

    fn read(path: &Path) -> Result<Self, CaptureError> {
        let camera: Self = serde_json::from_str(&read_text(path)?)
            .map_err(|error| CaptureError::Camera(error.to_string()))?;
        camera.check()?;
        Ok(camera)
    }

    pub(super) fn check(&self) -> Result<(), CaptureError> {
        let positive = ("positive", 0.0);
        let finite = ("finite", f32::NEG_INFINITY);
        for (key, value, (kind, floor)) in [
            ("fx", self.fx, positive),
            ("fy", self.fy, positive),
            ("cx", self.cx, finite),
            ("cy", self.cy, finite),
            ("depth_unit_mm", self.depth_unit_mm, positive),
        ] {
            if let Some(value) = value.filter(|v| !(v.is_finite() && *v > floor)) {
                return Err(CaptureError::Camera(format!(
                    "{key} must be a {kind} number, not {value}"
                )));
            }
        }
        Ok(())
    }

    /// The camera model for a depth image of this size, with the defaults filled in.
    pub fn intrinsics(&self, width: usize, height: usize) -> Intrinsics {
        let default = Intrinsics::centred(Intrinsics::KINECT_FOCAL, width, height);
        Intrinsics {
            fx: self.fx.unwrap_or(default.fx),
            fy: self.fy.unwrap_or(default.fy),
            cx: self.cx.unwrap_or(default.cx),
            cy: self.cy.unwrap_or(default.cy),
        }
    }
}

impl From<Intrinsics> for CameraFile {
    fn from(Intrinsics { fx, fy, cx, cy }: Intrinsics) -> Self {
        Self {
            fx: Some(fx),
            fy: Some(fy),
            cx: Some(cx),
            cy: Some(cy),
            depth_unit_mm: None,
        }
    }
}
