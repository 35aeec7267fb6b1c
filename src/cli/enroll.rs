//! `enroll`, from files or from the live camera.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use serde::Serialize;

use super::args::{Global, not_blank, seconds};
use super::client::{CallError, Client, connect, reply, within, word};
use super::output::{self, Output, count};
use super::{Exit, uploads};
use crate::api::proto::enroll_live_response::Event;
use crate::api::proto::{EnrollLiveRequest, EnrollRequest, EnrollResponse, Enrollee, Outcome};

#[derive(Args)]
pub struct EnrollArgs {
    /// Your identifier for them, such as a staff number
    person: String,
    /// How they agreed to be enrolled, such as "signed form 12"
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    consent: String,
    /// Their name for display
    #[arg(long)]
    name: Option<String>,
    /// Colour files, each beside its NAME.depth.png, or folders of them [default: the live camera]
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// How many samples to take from the live camera [default: 5]
    #[arg(long, value_name = "N", conflicts_with = "captures", value_parser = clap::value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// How long it may take [default: 30 on the live camera, else no limit]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub async fn run(global: &Global, args: EnrollArgs) -> anyhow::Result<Exit> {
    let enrollee = Enrollee {
        person: args.person.clone(),
        name: args.name.unwrap_or_default(),
        consent: args.consent,
        galleries: global.gallery.iter().cloned().collect(),
    };
    let paths = uploads::expand(args.captures)?;
    let client = connect(&global.data_dir()?).await?;
    let response = if paths.is_empty() {
        live(client, enrollee, args.samples, args.timeout).await?
    } else {
        upload(client, enrollee, paths, args.timeout).await?
    };
    print(global.output(), &args.person, &response)
}

/// Enrols from files, in one call, so that a bad one stores nothing.
pub async fn upload(
    mut client: Client,
    enrollee: Enrollee,
    paths: Vec<PathBuf>,
    timeout: Option<Duration>,
) -> anyhow::Result<EnrollResponse> {
    let request = EnrollRequest {
        enrollee: Some(enrollee),
        captures: uploads::read(paths).await?,
    };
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
            None => {}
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
    created: bool,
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
        created: response.created,
        samples_added: response.samples_added,
        samples: stored.map(|stored| stored.samples),
        captures: captures.collect(),
    };
    let (person, added) = (view.person, count(view.samples_added, "sample", "samples"));
    let headline = match view.samples {
        Some(_) if view.created => format!("{person}: enrolled with {added}"),
        Some(all) => format!("{person}: already enrolled; {added} added, {all} in all"),
        None => format!("{person}: not enrolled: {}: {}", view.outcome, view.message),
    };
    let left_out = view.captures.iter().filter(|capture| !capture.used);
    let left_out = left_out.map(|c| format!("  left out {}: {}", c.capture, c.message));
    out.result(&view, [headline].into_iter().chain(left_out))?;
    Ok(Exit::success_if(response.outcome() == Outcome::Enrolled))
}
