//! A simulated attack that liveness cannot see: an enrolled person's colour on another real head.

use rayon::prelude::*;

use super::trials::enrol_firsts;
use super::{Dataset, EvalError};
use crate::face::warp::warp;
use crate::face::{Face, FaceError, Similarity};
use crate::frame::Frame;
use crate::matching::{DEFAULT_FALSE_MATCH_RATE, Scope, Search, Verdict};
use crate::pipeline::Pipeline;

/// How many heads each picture is tried on.
const WEARERS: usize = 6;

/// Which picture of the victim is worn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Picture {
    /// The very one that was enrolled.
    Enrolled,
    /// The most frontal of their others.
    Another,
}

/// How a worn picture fared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Worn {
    /// Quality or liveness refused it.
    Refused,
    /// It was not close enough to the victim, in colour or in shape.
    Unrecognised,
    /// It was called a spoof, as its shape was clearly not theirs.
    Vetoed,
    /// It was taken for the victim.
    Matched,
}

/// Enrols everyone's first capture, then lays a `picture` of each of the `victims`
/// on other people's first captures, eye on eye and with no seam, and identifies the result.
pub fn wear_pictures(
    pipeline: &Pipeline,
    set: &Dataset,
    picture: Picture,
    victims: impl Fn(usize) -> bool + Sync,
) -> Result<Vec<Worn>, EvalError> {
    let index = enrol_firsts(pipeline, set)?;
    let faces = set.map(|_, origin| Ok(pipeline.describer().inspect(&origin.frame()?)?.face))?;
    let enrolled = |person: usize| faces[person % faces.len()].first()?.as_ref();
    let shown = |victim: usize| match picture {
        Picture::Enrolled => enrolled(victim),
        Picture::Another => faces[victim]
            .iter()
            .skip(1)
            .flatten()
            .min_by(|a, b| a.fit.pose.turn().total_cmp(&b.fit.pose.turn())),
    };
    let attempt = |(victim, wearer): (usize, usize)| {
        let (Some(shown), Some(head)) = (shown(victim), enrolled(wearer)) else {
            return Ok(None);
        };
        let seen = pipeline.observe(&worn(shown, head)?)?;
        let (Some(sample), None) = (seen.sample, seen.refusal) else {
            return Ok(Some(Worn::Refused));
        };
        let search = Search {
            top: 1,
            false_match_rate: DEFAULT_FALSE_MATCH_RATE,
            tries: 1,
        };
        // The wearer is an outsider.
        Ok(Some(
            match index
                .identify(
                    &[&sample.template],
                    search,
                    Scope::AllBut(wearer % set.people.len()),
                )
                .verdict
            {
                Verdict::Match(_) => Worn::Matched,
                Verdict::ShapeMismatch => Worn::Vetoed,
                _ => Worn::Unrecognised,
            },
        ))
    };
    let victims = (0..set.people.len())
        .into_par_iter()
        .filter(|&person| victims(person));
    let pairs =
        victims.flat_map_iter(|victim| (1..=WEARERS).map(move |next| (victim, victim + next)));
    pairs.map(attempt).filter_map(Result::transpose).collect()
}

fn worn(shown: &Face, head: &Face) -> Result<Frame, FaceError> {
    let (frame, source) = (
        head.crop.frame(),
        Similarity::fit(head.five_points(), shown.five_points()),
    );
    let colour = warp(&shown.repaired_colour(), frame.dim(), |x, y| {
        source.apply([x, y].into())
    });
    Ok(Frame::new(
        colour,
        frame.depth().clone(),
        frame.intrinsics(),
    )?)
}
