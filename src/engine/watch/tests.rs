//! The porter, on scripted frames.

use std::time::Duration;

use proptest::prelude::*;

use super::porter::{Act, Porter, Sight};
use super::{DoorConfig, DoorMode, DoorState};
use crate::engine::live::script::{Frame, kinship, play};
use crate::engine::{Answer, Reason, Source};
use crate::face::{Liveness, Refusal};
use crate::store::PersonId;

struct Run {
    /// Each ruling's frame and words: the letter of who was let in, or a reason.
    said: Vec<(u32, String)>,
    tries: usize,
    state: DoorState,
    /// Whether a frame 33 ms after the last, and one 133 ms after it, could be passed over.
    spares: [bool; 2],
}

/// Plays a script of `live::script`, in which `a` and `b` are enrolled. Besides its signs, `~` is a
/// face on the fringe, `*` a shape in the dark, and `1` a frame of `a` that follows a's card.
fn run(mode: DoorMode, script: &str) -> Run {
    let config = DoorConfig {
        mode,
        ..DoorConfig::default()
    };
    let mut porter = Porter::<Frame>::new(&config, Source::Kinect);
    let people = ['a', 'b'].map(|who| {
        (
            who,
            PersonId::from_hex(&who.to_string().repeat(32)).unwrap(),
        )
    });
    let (mut said, mut tries, mut state) = (Vec::new(), 0, DoorState::Idle);
    let mut spares = [false; 2];
    let signs = script.chars().zip(play(&script.replace(['~', '1'], "a")));
    for (sign, mut seen) in signs {
        let (at, number, who) = (seen.at, seen.frame.0, seen.frame.1);
        if "1!".contains(sign) {
            porter.claim(at - Duration::from_millis(1), Ok(people[0].1));
        }
        if sign == '*' {
            (seen.place, seen.refusal) = (None, Some(Refusal::TooDark));
        }
        seen.turn_degrees *= 2.0;
        let refusal = seen.refusal;
        let sight = match sign {
            '.' | '!' => Sight::Empty,
            '~' => Sight::Fringe(seen),
            _ => Sight::Inside(seen),
        };
        if let Some(frames) = porter.see(at, sight, kinship) {
            assert!(frames.support.iter().all(|earlier| earlier.1 == who));
            tries += 1;
            let claimed = |id: &PersonId| porter.claimed().is_none_or(|claimed| claimed == *id);
            let known = people.iter().find(|person| person.0 == who);
            let known = known.map(|person| person.1).filter(claimed);
            let reason = known.map_or(Reason::BelowThreshold, |_| Reason::Match);
            let mut answer = Answer::blind(refusal.map_or(reason, Reason::Refused), Source::Kinect);
            answer.grounds.person = known;
            if refusal.is_some() {
                answer.liveness = Liveness::Failed;
            }
            porter.answered(at, answer);
        }
        for act in porter.acts() {
            said.push(match act {
                Act::Alert => (number, "alert".to_owned()),
                Act::Rule(answer) if answer.reason == Reason::Match => (number, who.to_string()),
                Act::Rule(answer) => (number, answer.reason.code().to_owned()),
            });
        }
        state = porter.state(at);
        spares = [33, 133].map(|ms| porter.can_spare(at + Duration::from_millis(ms)));
    }
    Run {
        said,
        tries,
        state,
        spares,
    }
}

fn words(mode: DoorMode, script: &str) -> String {
    let said = run(mode, &format!("{script}.......")).said;
    let words: Vec<_> = said.into_iter().map(|(_, words)| words).collect();
    words.join(" ")
}

#[track_caller]
fn check(script: &str, expected: &str) {
    assert_eq!(words(DoorMode::Face, script), expected, "{script}");
}

#[test]
fn a_visit_has_one_ruling_through_blinks_turns_and_swaying() {
    check("~~aaaa..aaAAAAAAAAAaa~~~~~~~~~aa2222aaaa", "a");
    check("aaa......aaa", "a a");
    check("ccc..ccccccccccccccccccc", "below_threshold");
    check(">>>>>", "too_far");
    assert_eq!(run(DoorMode::Face, "..aaa").said[0].0, 2);
}

#[test]
fn passers_by_and_stray_frames_have_none() {
    for script in ["~~~~~~~~", "AAAAAAAA", ">>", "2"] {
        check(script, "");
    }
}

#[test]
fn a_lingering_stranger_has_three_tries_and_changing_faces_few_more() {
    let lingering = run(DoorMode::Face, &"cccc..CC22".repeat(60));
    assert_eq!((lingering.tries, lingering.said.len()), (3, 1));
    assert_eq!(lingering.state, DoorState::Denied);
    assert!(run(DoorMode::Face, &"cccczzzz".repeat(60)).tries <= 12);
}

#[test]
fn frames_are_passed_over_only_briefly_and_while_nothing_is_in_question() {
    let spares = |script| run(DoorMode::Face, script).spares;
    assert_eq!(spares("aaa"), [true, false]);
    for script in ["..", "cc", ">>>", "aaaz", "aaa..", "aaa!"] {
        assert_eq!(spares(script), [false; 2], "{script}");
    }
}

#[test]
fn the_next_in_a_queue_has_a_visit_of_their_own() {
    check("aaaazzzzzz", "a below_threshold");
    check("zzaaaa", "below_threshold a");
    check("aaa222bbbb", "a b");
    check("22222222", "several_faces");
}

#[test]
fn a_forgery_is_not_rescued_by_one_good_frame() {
    check("##a##a##a##a##a", "flat");
    check("############aaaaaa", "flat");
    assert_eq!(run(DoorMode::Face, "#aaaaa").said, [(3, "a".to_owned())]);
}

#[test]
fn repeated_forgeries_raise_one_alert_and_only_delay_the_next_person() {
    let forgeries = "###.......".repeat(20);
    let said = run(DoorMode::Face, &format!("{forgeries}{}", "a".repeat(30))).said;
    assert_eq!(said.iter().filter(|(_, words)| words == "alert").count(), 1);
    assert_eq!(said[3].1, "alert");
    assert_eq!(said.last(), Some(&(220, "a".to_owned())));
}

#[test]
fn a_shape_in_the_dark_is_denied_once_and_keeps_nobody_out() {
    check(&format!("{}aaa", "*".repeat(900)), "too_dark a");
}

#[test]
fn a_grant_is_shown_only_while_it_lasts() {
    assert_eq!(run(DoorMode::Face, "aaaa").state, DoorState::Granted);
    assert_eq!(run(DoorMode::Face, &"a".repeat(40)).state, DoorState::Idle);
    assert_eq!(
        run(DoorMode::Face, "a.......c").state,
        DoorState::Looking(None)
    );
    assert_eq!(run(DoorMode::Face, "#").state, DoorState::Looking(None));
}

#[test]
fn a_card_door_needs_both_in_either_order() {
    let long = ".".repeat(100);
    for (script, expected) in [
        ("aaaaaaaa", "no_claim"),
        ("aaaa1aaa", "a"),
        ("!..........aaaa", "a"),
        ("!bbbbbbbbbbbbbbbbbb", "below_threshold"),
        ("!bb.......aaaa", "below_threshold no_claim"),
        (&format!("!{long}aaaa"), "no_face no_claim"),
        ("a1a1a1a1a", "a a a too_many_tries"),
    ] {
        assert_eq!(words(DoorMode::CardAndFace, script), expected, "{script}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]
    #[test]
    fn only_a_facing_enrolled_frame_grants_and_nobody_twice_in_a_stay(
        stays in prop::collection::vec("[aaAbczz.2>#~*]{1,60}", 1..4),
    ) {
        let script = stays.join(".......");
        let mut last: Option<(usize, String)> = None;
        for (number, words) in run(DoorMode::Face, &script).said {
            let number = number as usize;
            if words.len() == 1 {
                prop_assert_eq!(&script[number..=number], &words);
                prop_assert!("ab".contains(&words));
                if let Some((before, _)) = last.filter(|(_, who)| *who == words) {
                    prop_assert!(script[before..number].contains("......"));
                }
                last = Some((number, words));
            }
        }
    }
}
