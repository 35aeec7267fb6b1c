//! From a frame to the one face in it.

use std::collections::VecDeque;
use std::sync::Arc;

use nalgebra::{Point2, Point3};

use super::detector::Spotter;
use super::heads::{Thing, candidates};
use super::landmarks::MIDDLE;
use super::patch::region_about;
use super::quality::{FARTHEST_MM, is_dark};
use super::register::{Effort, Start, doubt, finish, search};
use super::search::could_be_face;
use super::sweep::{by_size, is_too_near, middle_of};
use super::{
    Detection, Detector, FaceCrop, FaceError, Fit, Frontal, MeanFace, Patch, Placing, Refusal, Zone,
};
use crate::frame::Frame;

/// Someone further away than this is not at the camera.
const BYSTANDER_MM: f32 = FARTHEST_MM + 400.0;
/// Beyond this depth is too coarse to tell a face by.
pub(super) const COARSE_MM: f32 = FARTHEST_MM + 100.0;
/// Faces whose middles are closer together than this are one face.
const APART_MM: f32 = 100.0;
/// Below these [doubts](doubt) a fit is surely a face, is one unless a sure one is in view, and
/// is one if colour agrees.
const SURE: f32 = -0.1;
const LIKELY: f32 = 0.2;
const POSSIBLE: f32 = 0.5;

/// A face, registered in 3D.
pub struct Face {
    /// Its part of the frame.
    pub crop: FaceCrop,
    /// Its pose, and how well the mean face fits.
    pub fit: Fit,
    /// The face turned frontal.
    pub frontal: Frontal,
    /// YuNet's five points in the crop's pixels, if it ran and saw the face.
    pub landmarks: Option<[Point2<f32>; 5]>,
}

/// What a frame shows.
pub enum Sighting {
    /// No face that could be registered, and why.
    Nothing(Refusal),
    /// One face.
    One(Face),
    /// The nearest of several.
    Several(Face),
}

/// Finds faces.
pub struct Finder {
    pub(super) spotter: Spotter,
    /// Whether a face counts only when Viola-Jones sees it.
    needs_box: bool,
    mean: Arc<MeanFace>,
}

/// A head with a rough fit, which may or may not be a face.
struct Lead {
    crop: FaceCrop,
    patch: Patch,
    fit: Fit,
    doubt: f32,
    /// What the colour detector saw, if it was asked.
    spotted: Option<Detection>,
}

impl Lead {
    fn is_sure(&self) -> bool {
        self.doubt
            < if self.spotted.is_some() {
                POSSIBLE
            } else {
                SURE
            }
    }

    /// Colour says where a face is when the fit cannot, as on a print.
    fn middle(&self) -> Point3<f32> {
        self.spotted
            .filter(|_| self.doubt > LIKELY)
            .and_then(|found| middle_of(&self.crop.frame, found))
            .unwrap_or_else(|| self.fit.pose.place(MIDDLE))
    }
}

impl Finder {
    /// A finder that registers faces to `mean`.
    pub fn new(mean: Arc<MeanFace>, detector: Detector) -> Result<Self, FaceError> {
        Ok(Self {
            spotter: Spotter::new(&detector)?,
            needs_box: matches!(detector, Detector::ViolaJones),
            mean,
        })
    }

    /// The mean face that it registers to.
    pub fn mean(&self) -> &MeanFace {
        &self.mean
    }

    /// Looks where depth shows heads; failing that at everything near, so that a print reaches the
    /// liveness check and a refusal has a reason.
    pub fn find(&self, frame: &Frame) -> Result<Sighting, FaceError> {
        self.find_within(frame, None)
    }

    /// As [`Self::find`], but with a zone there is nothing unless a face is in it or its fringe.
    pub fn find_within(&self, frame: &Frame, zone: Option<&Zone>) -> Result<Sighting, FaceError> {
        let bystander_mm = zone.map_or(BYSTANDER_MM, Zone::bystander_mm);
        let wanted = |point| zone.is_none_or(|zone| zone.place(frame, point) != Placing::Outside);
        let mut things = candidates(frame);
        things.retain(|thing| zone.is_none() || thing.centre.z < bystander_mm);
        let mut leads = self.follow_heads(frame, &things, bystander_mm)?;
        if !leads
            .iter()
            .any(|lead| lead.is_sure() && self.accepts(lead))
        {
            let mut unmeasured = None;
            let unboxed = leads.iter().find(|lead| lead.is_sure()).map(Lead::middle);
            for found in self.sweep(frame, &things, unboxed, bystander_mm)? {
                match middle_of(frame, found) {
                    Some(middle) => leads.extend(self.lead(frame, middle, Some(found), false)?),
                    None => unmeasured = unmeasured.or(Some(found)),
                }
            }
            // A face that is too near to measure outranks whatever is behind it.
            match unmeasured.map(|found| by_size(frame, found)) {
                Some(guess) if !leads.iter().any(|lead| lead.spotted.is_some()) => {
                    return Ok(Sighting::Nothing(match is_too_near(guess) {
                        true => Refusal::TooNear,
                        false if wanted(guess) => Refusal::NoDepth,
                        false => Refusal::NoFace,
                    }));
                }
                _ if !leads.iter().any(|lead| self.accepts(lead)) => {
                    things.retain(|thing| wanted(thing.centre));
                    let nobody = zone.is_some() && !things.iter().any(|thing| thing.rounded);
                    return Ok(Sighting::Nothing(match nobody {
                        true => Refusal::NoFace,
                        false => without_face(frame, &things),
                    }));
                }
                _ => {}
            }
        }
        Ok(self.choose(leads, bystander_mm, wanted))
    }

    /// Registers the face of a crop. The same crop always gives the same face.
    pub fn examine(&self, crop: FaceCrop) -> Result<Option<Face>, FaceError> {
        Ok(self.study(crop, false)?.map(|lead| self.complete(lead)))
    }

    fn accepts(&self, lead: &Lead) -> bool {
        lead.spotted.is_some() || !self.needs_box
    }

    /// The nearest of the faces that are most believable.
    fn choose(
        &self,
        mut leads: Vec<Lead>,
        bystander_mm: f32,
        wanted: impl Fn(Point3<f32>) -> bool,
    ) -> Sighting {
        let usable = |lead: &Lead| self.accepts(lead);
        if leads.iter().any(|lead| lead.is_sure() && usable(lead)) {
            leads.retain(Lead::is_sure);
        } else if leads.iter().any(|lead| lead.spotted.is_some()) {
            leads.retain(|lead| lead.spotted.is_some());
        } else {
            leads.sort_by(|a, b| a.doubt.total_cmp(&b.doubt));
            leads.truncate(1);
        }
        let middles: Vec<_> = leads.iter().map(Lead::middle).collect();
        let anyone = middles.iter().copied().any(wanted);
        let nearest = leads.into_iter().filter(|lead| anyone && usable(lead));
        let Some(lead) = nearest.min_by(|a, b| a.middle().z.total_cmp(&b.middle().z)) else {
            return Sighting::Nothing(Refusal::NoFace);
        };
        let face = self.complete(lead);
        let another = |other: &Point3<f32>| {
            (other - face.crop.centre).norm() > APART_MM && other.z < bystander_mm
        };
        if middles.iter().any(another) {
            Sighting::Several(face)
        } else {
            Sighting::One(face)
        }
    }

    /// The leads on the things that are rounded. Those that are nothing like a face even roughly
    /// are followed only if no other shows one.
    fn follow_heads(
        &self,
        frame: &Frame,
        things: &[Thing],
        bystander_mm: f32,
    ) -> Result<Vec<Lead>, FaceError> {
        let rounded = things.iter().filter(|thing| thing.rounded);
        let mut heads: VecDeque<_> = rounded.map(|thing| (thing.centre, false)).collect();
        let mut leads: Vec<Lead> = Vec::new();
        while let Some((head, unlikely)) = heads.pop_front() {
            let sure = || leads.iter().filter(|lead| lead.is_sure());
            let found = sure().count();
            if found > 1 || (found > 0 && unlikely) {
                break;
            }
            let taken = sure().any(|lead| (lead.middle() - head).norm() < APART_MM);
            if taken || (found > 0 && head.z > bystander_mm) {
                continue;
            }
            // From afar a sketch tells little, and colour is asked first instead.
            let worth_asking = !unlikely && head.z <= COARSE_MM && (found > 0 || !heads.is_empty());
            if worth_asking && !could_be_face(&Patch::sketch(frame, head)?, &self.mean) {
                heads.push_back((head, true));
            } else {
                leads.extend(self.follow(frame, head, found > 0)?);
            }
        }
        Ok(leads)
    }

    /// What is on a head, if it could be a face.
    fn follow(
        &self,
        frame: &Frame,
        head: Point3<f32>,
        second: bool,
    ) -> Result<Option<Lead>, FaceError> {
        if head.z > COARSE_MM && self.sweep_head(frame, head)?.is_empty() {
            return Ok(None);
        }
        let lead = self.lead(frame, head, None, second)?;
        // Hair or a hood can put the middle of a head so far from the face that the crop cuts it.
        match lead.as_ref().map(Lead::middle) {
            Some(middle) if (middle - head).xy().norm() > 70.0 => {
                Ok(self.lead(frame, middle, None, second)?.or(lead))
            }
            _ => Ok(lead),
        }
    }

    fn lead(
        &self,
        frame: &Frame,
        about: Point3<f32>,
        sighted: Option<Detection>,
        second: bool,
    ) -> Result<Option<Lead>, FaceError> {
        let Some(crop) = FaceCrop::new(frame, about, sighted)? else {
            return Ok(None);
        };
        let believable = |lead: &Lead| match lead.spotted {
            // The detectors' mistakes are mostly on the small, far things of a room.
            Some(found) if about.z > COARSE_MM => {
                let size_mm = found.size * about.z / lead.crop.frame.intrinsics().fx;
                lead.doubt < LIKELY || found.is_clear() || size_mm > 1.5 * found.usual_mm()
            }
            Some(_) => true,
            // A head with no features in colour is not a face, whatever its shape.
            None => lead.doubt < LIKELY && lead.fit.likeness > 0.15,
        };
        Ok(self.study(crop, second)?.filter(believable))
    }

    /// The fit depends on the crop alone, so a stored one gives the face that it gave live.
    /// A `second` face, beside one already found, is given up if YuNet misses it.
    fn study(&self, crop: FaceCrop, second: bool) -> Result<Option<Lead>, FaceError> {
        let frame = &crop.frame;
        let camera = frame.intrinsics();
        let spot = |at: Point3<f32>, slack_mm| {
            self.spotter
                .at(frame, camera.project(at), at.z / camera.fx, slack_mm)
        };
        let mut spotted = crop.sighted.filter(|found| self.spotter.gives(found));
        let colour_first = matches!(self.spotter, Spotter::Network(_));
        if colour_first {
            spotted = match spotted {
                // A sweep sees a face with few pixels, so its points are rough.
                Some(found) => self
                    .spotter
                    .at(frame, found.centre, found.usual_mm() / found.size, 0.0)?
                    .or(spotted),
                None => spot(crop.anchor, 0.0)?,
            };
        }
        let missed = colour_first && spotted.is_none();
        if missed && second {
            return Ok(None);
        }
        let Some(patch) = Patch::new(frame, crop.anchor)? else {
            return Ok(None);
        };
        let start = |found: Detection| {
            let in_patch =
                |at: Point2<f32>| patch.camera.project(camera.unproject(at.x, at.y, 1.0));
            match found.landmarks {
                Some(points) => Start::Points(points.map(in_patch)),
                None => Start::Frontal(in_patch(found.centre)),
            }
        };
        let effort = if missed { Effort::Quick } else { Effort::Full };
        let from = spotted.map_or(Start::Anywhere, start);
        let Some(mut fit) = search(&patch, &self.mean, from, effort) else {
            return Ok(None);
        };
        let mut doubted = doubt(&patch, &self.mean, &fit);
        if !colour_first && spotted.is_none() {
            if (SURE..POSSIBLE).contains(&doubted) {
                spotted = spot(crop.anchor, 35.0)?;
                if let Some(found) = spotted {
                    fit = search(&patch, &self.mean, start(found), effort).unwrap_or(fit);
                    doubted = doubt(&patch, &self.mean, &fit);
                }
            } else if self.needs_box && doubted < SURE {
                spotted = spot(fit.pose.place(MIDDLE), 8.0)?;
            }
        }
        Ok(Some(Lead {
            crop,
            patch,
            fit,
            doubt: doubted,
            spotted,
        }))
    }

    fn complete(&self, lead: Lead) -> Face {
        let fit = finish(&lead.patch, &self.mean, lead.fit.pose);
        Face {
            frontal: Frontal::new(&lead.patch, &self.mean, &fit.pose),
            landmarks: lead.spotted.and_then(|found| found.landmarks),
            fit,
            crop: FaceCrop {
                centre: lead.middle(),
                detection: lead.spotted.filter(|found| found.landmarks.is_none()),
                ..lead.crop
            },
        }
    }
}

/// Darkness hides a face, on the nearest head or anywhere.
fn without_face(frame: &Frame, things: &[Thing]) -> Refusal {
    let head = things
        .iter()
        .find(|thing| thing.rounded && thing.centre.z < COARSE_MM);
    let dark = match head.and_then(|head| region_about(frame, head.centre, 60.0)) {
        Some(region) => is_dark(&region.cut(frame.colour())),
        None => is_dark(frame.colour()),
    };
    if dark {
        Refusal::TooDark
    } else {
        Refusal::NoFace
    }
}

impl Face {
    /// The size of one of the crop's pixels on the face.
    pub fn pixel_mm(&self) -> f32 {
        self.crop.centre.z / self.crop.frame.intrinsics().fx
    }
}
