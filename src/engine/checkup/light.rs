//! Light and depth coverage, in the part of the picture that the door watches.

use ndarray::s;

use super::Finding;
use crate::face::Zone;
use crate::frame::{Frame, luma};

/// Levels of brightness, of 255. Below the first, a face is refused as too dark.
const DARK: u8 = 22;
const DIM: u8 = 50;
const BRIGHT: u8 = 200;
const GLARING: u8 = 230;
const CLIPPED: u8 = 250;
/// A head at the back of the zone fills about twice this share of its pixels.
const LEAST_SUBJECT: f32 = 0.02;

/// How many pixels have each level of brightness.
struct Levels([u32; 256]);

impl Levels {
    fn from(&self, level: u8) -> f32 {
        self.0[level.into()..].iter().sum::<u32>() as f32
    }

    fn count(&self) -> f32 {
        self.from(0)
    }

    /// The level that this share of the pixels reach.
    fn reached_by(&self, share: f32) -> u8 {
        (1..=255)
            .rfind(|&level| self.from(level) >= (share * self.count()).max(1.0))
            .unwrap_or(0)
    }
}

/// The brightness of a zone's pixels.
pub(super) struct View {
    all: Levels,
    /// Those with no depth.
    holes: Levels,
    /// Those at the zone's distances, and the rest.
    subject: Levels,
    background: Levels,
}

impl View {
    pub(super) fn new(frame: &Frame, zone: &Zone) -> Self {
        let ((rows, columns), [left, top, right, bottom]) = (frame.dim(), zone.region);
        let span = |from: f32, to: f32, len: usize| {
            (from * len as f32) as usize..(to * len as f32).ceil() as usize
        };
        let part = s![span(top, bottom, rows), span(left, right, columns)];
        let [mut all, mut holes, mut subject, mut background] = [[0; 256]; 4];
        for (&rgb, &mm) in frame
            .colour()
            .slice(part)
            .iter()
            .zip(frame.depth().0.slice(part))
        {
            let (level, near) = (
                usize::from(luma(rgb)),
                (zone.near_mm..=zone.far_mm).contains(&mm.into()),
            );
            all[level] += 1;
            holes[level] += u32::from(mm == 0);
            subject[level] += u32::from(near);
            background[level] += u32::from(!near);
        }
        let [all, holes, subject, background] = [all, holes, subject, background].map(Levels);
        Self {
            all,
            holes,
            subject,
            background,
        }
    }

    pub(super) fn coverage(&self) -> Finding {
        let share = 1.0 - self.holes.count() / self.all.count();
        let glare = self.holes.from(GLARING) / self.all.count();
        let figure = format!("{:.0}% of the zone's pixels have depth", 100.0 * share);
        let grade = if share < 0.1 {
            Finding::fault
        } else {
            Finding::warning
        };
        if glare > 0.3 {
            grade(
                "depth",
                format!(
                    "{figure}, and {:.0}% are bright but have none, as in sunlight",
                    100.0 * glare
                ),
                "Keep the sun off the people and out of the view: shade the window, or turn the Kinect away from it. It does not work outdoors by day.",
            )
        } else if share < 0.5 {
            grade(
                "depth",
                figure,
                "Clean all three lenses, and clear the first 0.5 m. Glass, mirrors, black gloss and open space give no depth; if that is all that is in view, run this again with someone at 0.8 m.",
            )
        } else {
            Finding::ok("depth", figure)
        }
    }

    /// It goes by the brightest tenth, so that dark skin or clothes are not taken for poor light.
    pub(super) fn light(&self) -> Finding {
        let someone = self.subject.count() >= LEAST_SUBJECT * self.all.count();
        let (judged, what) = match someone {
            true => (&self.subject, "what is in the zone"),
            false => (&self.all, "the view"),
        };
        let (level, behind) = (judged.reached_by(0.1), self.background.reached_by(0.5));
        let clipped = judged.from(CLIPPED) / judged.count();
        let figure = format!("the brightest tenth of {what} reaches {level} of 255");
        let grade = if level < DARK {
            Finding::fault
        } else {
            Finding::warning
        };
        if someone && behind >= BRIGHT && level < behind / 3 {
            grade(
                "light",
                format!("backlit: {figure}, against a background of {behind}"),
                "Turn the Kinect away from the window or lamp behind people, or light them from the front.",
            )
        } else if level < DIM {
            grade(
                "light",
                format!("too dark: {figure}"),
                "Put a lamp near the Kinect that lights faces from the front, and see that nothing covers the middle lens.",
            )
        } else if clipped > 0.5 {
            Finding::warning(
                "light",
                format!("blown out: {:.0}% of {what} is pure white", 100.0 * clipped),
                "Dim or diffuse the lamp, or shade the sun, that falls there.",
            )
        } else if someone {
            Finding::ok("light", figure)
        } else {
            Finding::ok(
                "light",
                format!("{figure}; with nobody in the zone, backlight cannot be judged"),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::super::Grade;
    use super::*;
    use crate::engine::DoorConfig;
    use crate::frame::{Intrinsics, RawDepth};

    /// A square before a background, each with a brightness and a depth.
    fn view(square: (u8, u16), background: (u8, u16)) -> View {
        let inside = |(y, x)| (10..30).contains(&y) && (22..42).contains(&x);
        let pixels =
            Array2::from_shape_fn((48, 64), |at| if inside(at) { square } else { background });
        let (colour, depth) = (pixels.mapv(|p| [p.0; 3]), RawDepth(pixels.mapv(|p| p.1)));
        let frame = Frame::new(colour, depth, Intrinsics::centred(52.0, 64, 48)).unwrap();
        View::new(&frame, &DoorConfig::default().zone())
    }

    #[test]
    fn light_is_judged_on_whoever_is_in_the_zone() {
        for (square, background, grade, words) in [
            ((120, 800), (3, 2500), Grade::Ok, "reaches 120"),
            ((120, 800), (255, 0), Grade::Ok, "reaches 120"),
            ((60, 800), (240, 2500), Grade::Warning, "backlit"),
            ((10, 800), (240, 2500), Grade::Fault, "backlit"),
            ((40, 800), (100, 2500), Grade::Warning, "too dark"),
            ((5, 2500), (5, 2500), Grade::Fault, "too dark"),
            ((255, 800), (100, 2500), Grade::Warning, "blown out"),
            ((99, 2500), (99, 2500), Grade::Ok, "nobody in the zone"),
        ] {
            view(square, background).light().is(grade, words);
        }
    }

    #[test]
    fn bright_holes_are_put_down_to_the_sun() {
        for (square, background, grade, words) in [
            ((99, 0), (99, 2500), Grade::Ok, "82%"),
            ((99, 800), (99, 0), Grade::Warning, "Clean"),
            ((99, 0), (99, 0), Grade::Fault, "0%"),
            ((99, 800), (250, 0), Grade::Warning, "sunlight"),
        ] {
            view(square, background).coverage().is(grade, words);
        }
    }
}
