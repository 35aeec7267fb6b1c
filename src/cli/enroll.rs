//! `enroll`, from files or from the live camera.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::args::{Global, not_blank, seconds};
use super::client::{
    CallError, Client, connect, may_have_been_carried_out, reply, room_for, within, word,
};
use super::output::{self, Output, count};
use super::{Exit, people, uploads};
use crate::api::proto::enroll_live_response::Event;
use crate::api::proto::{
    EnrollLiveRequest, EnrollRequest, EnrollResponse, Enrollee, Outcome, Overrides,
};
use crate::api::wire_time;
use crate::engine::Expiry;

#[derive(Args)]
pub struct EnrollArgs {
    /// Your identifier for them, such as a staff number
    person: String,
    /// How they agreed to be enrolled, such as "signed form 12"
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    consent: String,
    /// The privacy notice that they were shown: its title, version or address
    #[arg(long, value_name = "TEXT")]
    notice: Option<String>,
    /// Their name for display
    #[arg(long)]
    name: Option<String>,
    /// Their card number
    #[arg(long, value_name = "NUMBER", value_parser = not_blank)]
    card: Option<String>,
    /// The last day on which they are matched, such as 2031-04-30, or a time
    #[arg(long, value_name = "DATE", value_parser = Expiry::parse)]
    expires: Option<Expiry>,
    /// Give a retry the same one, and it cannot enrol twice [default: a random one]
    #[arg(long, value_name = "ID", value_parser = not_blank)]
    request_id: Option<String>,
    /// Colour files, each beside its NAME.depth.png, or folders of them [default: the live camera]
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// The files are colour-only photos, whose liveness is not assessed; needs the full profile
    #[arg(long, requires = "captures")]
    photo: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    /// How many samples to take from the live camera [default: 5]
    #[arg(long, value_name = "N", conflicts_with = "captures", value_parser = clap::value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// How long it may take [default: 30 on the live camera, else no limit]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Args)]
pub struct OverrideArgs {
    /// Enrol even if this check fails, which the daemon logs; may be repeated
    #[arg(long = "override", value_name = "CHECK", value_delimiter = ',')]
    checks: Vec<Check>,
}

/// Named after the reasons that they refuse with.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Check {
    /// The face is already enrolled as another person
    Duplicate,
    /// Added samples do not match the person's earlier ones
    #[value(alias = "not-this-person")]
    NotThisPerson,
}

impl OverrideArgs {
    pub fn message(&self) -> Option<Overrides> {
        Some(Overrides {
            duplicate: self.checks.contains(&Check::Duplicate),
            not_this_person: self.checks.contains(&Check::NotThisPerson),
        })
    }
}

pub async fn run(global: &Global, args: EnrollArgs) -> anyhow::Result<Exit> {
    let request_id = args.request_id.unwrap_or_else(new_request_id);
    let enrollee = Enrollee {
        person: args.person.clone(),
        name: args.name.unwrap_or_default(),
        consent: args.consent,
        notice: args.notice.unwrap_or_default(),
        galleries: global.gallery.iter().cloned().collect(),
        overrides: args.overrides.message(),
        card: args.card.unwrap_or_default(),
        expires: args.expires.and_then(|expiry| wire_time(expiry.0?)),
        request_id: request_id.clone(),
    };
    let paths = uploads::expand(args.captures)?;
    let client = connect(global).await?;
    let response = if paths.is_empty() {
        live(client, enrollee, args.samples, args.timeout).await
    } else {
        upload(client, enrollee, paths, args.photo, args.timeout).await
    };
    if response.as_ref().is_err_and(may_have_been_carried_out) {
        output::note(format_args!(
            "It may have been stored. To retry safely, add --request-id {request_id}"
        ));
    }
    print(global.output(), &args.person, &response?)
}

/// An id for one enrolment.
pub fn new_request_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

/// Enrols from files, in one call, so that a bad one stores nothing.
pub async fn upload(
    mut client: Client,
    enrollee: Enrollee,
    paths: Vec<PathBuf>,
    photos: bool,
    timeout: Option<Duration>,
) -> anyhow::Result<EnrollResponse> {
    let request = EnrollRequest {
        enrollee: Some(enrollee),
        captures: uploads::read(paths, photos).await?,
    };
    let _room = room_for(&request).await?;
    Ok(reply(client.enroll(within(timeout, request)).await)?)
}

/// Enrols from the camera, showing its hints on standard error.
pub async fn live(
    mut client: Client,
    enrollee: Enrollee,
    samples: Option<u32>,
    timeout: Option<Duration>,
) -> anyhow::Result<EnrollResponse> {
    let request = EnrollLiveRequest {
        enrollee: Some(enrollee),
        samples: samples.unwrap_or_default(),
        ..Default::default()
    };
    let mut events = reply(client.enroll_live(within(timeout, request)).await)?;
    let bar = output::progress_bar("Samples", 0);
    let mut last_hint = String::new();
    while let Some(message) = events.message().await.map_err(CallError)? {
        match message.event {
            Some(Event::Progress(progress)) => {
                if bar.is_hidden() && progress.hint != last_hint {
                    output::note(&progress.message);
                }
                bar.set_length(progress.wanted.into());
                bar.set_position(progress.taken.into());
                bar.set_message(output::printable(&progress.message));
                last_hint = progress.hint;
            }
            Some(Event::Result(response)) => return Ok(response),
            Some(Event::Trial(_)) | None => {}
        }
    }
    bail!("the daemon ended the enrolment without a result. Check `depthgate people show`")
}

#[derive(Serialize)]
struct EnrolmentView<'a> {
    person: &'a str,
    outcome: String,
    reason: &'a str,
    message: &'a str,
    source: String,
    liveness: String,
    photo: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    duplicate_of: Option<&'a str>,
    overridden: &'a [String],
    created: bool,
    repeated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<String>,
    samples_added: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<u32>,
    captures: Vec<CaptureView<'a>>,
}

#[derive(Serialize)]
struct CaptureView<'a> {
    capture: &'a str,
    used: bool,
    outcome: String,
    reason: &'a str,
    message: &'a str,
}

/// Prints how an enrolment ended, and each capture that was left out.
pub fn print(out: Output, person: &str, response: &EnrollResponse) -> anyhow::Result<Exit> {
    let captures = response.captures.iter().map(|report| CaptureView {
        capture: &report.label,
        used: report.used,
        outcome: word(report.outcome().as_str_name()),
        reason: &report.reason,
        message: &report.message,
    });
    let stored = response.person.as_ref();
    let view = EnrolmentView {
        person: stored.map_or(person, |stored| &stored.person),
        outcome: word(response.outcome().as_str_name()),
        reason: &response.reason,
        message: &response.message,
        source: word(response.source().as_str_name()),
        liveness: word(response.liveness().as_str_name()),
        photo: response.photo,
        duplicate_of: response.duplicate_of.as_deref(),
        overridden: &response.overridden,
        created: response.created,
        repeated: response.repeated,
        state: stored.map(|stored| word(stored.state().as_str_name())),
        samples_added: response.samples_added,
        samples: stored.map(|stored| stored.samples),
        captures: captures.collect(),
    };
    let (person, added) = (view.person, count(view.samples_added, "sample", "samples"));
    let person = if view.photo {
        &format!("{person} ({})", uploads::PHOTO_NOTE)
    } else {
        person
    };
    let headline = match view.samples {
        Some(_) if view.repeated => {
            format!("{person}: this request was carried out before, with {added}")
        }
        Some(_) if view.created => format!("{person}: enrolled with {added}"),
        Some(all) => format!("{person}: already enrolled; {added} added, {all} in all"),
        None => format!("{person}: not enrolled: {}: {}", view.outcome, view.message),
    };
    let double = view
        .duplicate_of
        .map(|other| format!("  the face matches {other}"));
    let overridden = view
        .overridden
        .iter()
        .map(|check| format!("  overridden: {check}"));
    let advice = Check::from_str(view.reason, false)
        .map(|_| format!("  if this is right, add --override {}", view.reason));
    let remedy = stored.map(people::remedy).filter(|words| !words.is_empty());
    let barred =
        (view.state.as_ref().zip(remedy)).map(|(state, remedy)| format!("  {state}{remedy}"));
    let notes = double
        .into_iter()
        .chain(overridden)
        .chain(advice)
        .chain(barred);
    // A conflict is about the captures together, and the headline has told it.
    let is_told =
        |c: &CaptureView| response.outcome() == Outcome::Conflict && c.reason == view.reason;
    let left_out = view.captures.iter().filter(|c| !c.used && !is_told(c));
    let left_out = left_out.map(|c| format!("  left out {}: {}", c.capture, c.message));
    out.result(&view, [headline].into_iter().chain(notes).chain(left_out))?;
    Ok(Exit::success_if(response.outcome() == Outcome::Enrolled))
}
