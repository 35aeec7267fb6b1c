//! `identify` and `verify`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::args::{Global, seconds};
use super::client::{Client, InOrder, connect, is_about_one_input, reply, room_for, within, word};
use super::output::{self, Output};
use super::{Exit, uploads};
use crate::api::proto::{Answer, Capture, IdentifyRequest, Outcome, VerifyRequest};

/// Where the faces come from.
#[derive(Args)]
pub struct Probes {
    /// Colour files, each beside its NAME.depth.png, or folders of them [default: the live camera]
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// The files are colour-only photos, whose liveness is not assessed; needs the full profile
    #[arg(long, requires = "captures")]
    photo: bool,
    /// How long each answer may take [default: 5 on the live camera, else no limit]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Args)]
pub struct IdentifyArgs {
    /// How many of the closest people to list
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=1000))]
    top: u32,
    #[command(flatten)]
    probes: Probes,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// Who the face is claimed to be
    person: String,
    #[command(flatten)]
    probes: Probes,
}

/// What is asked about each face.
#[derive(Clone)]
pub enum Question {
    /// Who is it? With the `top` closest people.
    Identify { top: u32 },
    /// Is it this person?
    Verify { person: String },
}

impl Question {
    /// Asks about an upload or, with none, about the live camera.
    pub async fn ask(
        self,
        mut client: Client,
        gallery: String,
        capture: Option<Capture>,
        timeout: Option<Duration>,
    ) -> anyhow::Result<Answer> {
        let _room = room_for(capture.as_ref().unwrap_or(&Capture::default())).await?;
        Ok(reply(match self {
            Self::Identify { top } => {
                let request = IdentifyRequest {
                    capture,
                    gallery,
                    top,
                };
                client.identify(within(timeout, request)).await
            }
            Self::Verify { person } => {
                let request = VerifyRequest {
                    person,
                    capture,
                    gallery,
                };
                client.verify(within(timeout, request)).await
            }
        })?)
    }
}

pub async fn identify(global: &Global, args: IdentifyArgs) -> anyhow::Result<Exit> {
    run(global, Question::Identify { top: args.top }, args.probes).await
}

pub async fn verify(global: &Global, args: VerifyArgs) -> anyhow::Result<Exit> {
    let person = args.person;
    run(global, Question::Verify { person }, args.probes).await
}

async fn run(global: &Global, question: Question, probes: Probes) -> anyhow::Result<Exit> {
    let (out, timeout, photo) = (global.output(), probes.timeout, probes.photo);
    let gallery = global.gallery.clone().unwrap_or_default();
    let paths = uploads::expand(probes.captures)?;
    let client = connect(global).await?;
    if paths.is_empty() {
        return print(
            out,
            None,
            &question.ask(client, gallery, None, timeout).await?,
        );
    }

    let bar = output::progress_bar("Captures", paths.len());
    let mut answers = InOrder::new(paths.into_iter().map(|path| {
        let (question, client, gallery) = (question.clone(), client.clone(), gallery.clone());
        async move {
            let answer = match uploads::read(vec![path.clone()], photo).await {
                Ok(mut read) => question.ask(client, gallery, read.pop(), timeout).await,
                Err(error) => Err(error),
            };
            (path, answer)
        }
    }));
    let mut exit = Exit::Success;
    while let Some((path, answer)) = answers.next().await {
        exit = exit.max(bar.suspend(|| match answer {
            Ok(answer) => print(out, Some(&path), &answer),
            Err(error) if is_about_one_input(&error) => {
                out.failure("capture", &path.to_string_lossy(), &error)
            }
            Err(error) => Err(error),
        })?);
        bar.inc(1);
    }
    Ok(exit)
}

#[derive(Serialize)]
struct AnswerView<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    capture: Option<String>,
    outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    person: Option<&'a str>,
    reason: &'a str,
    message: &'a str,
    source: String,
    liveness: String,
    photo: bool,
    candidates: Vec<CandidateView<'a>>,
}

#[derive(Serialize)]
struct CandidateView<'a> {
    person: &'a str,
    score: f32,
    rise: f32,
    adm: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    embedding: Option<f32>,
}

/// Prints an answer with its ranking.
pub fn print(out: Output, capture: Option<&Path>, answer: &Answer) -> anyhow::Result<Exit> {
    let candidates = answer.candidates.iter().map(|c| CandidateView {
        person: &c.person,
        score: c.score,
        rise: c.rise,
        adm: c.adm,
        embedding: c.embedding,
    });
    let view = AnswerView {
        capture: capture.map(|path| path.display().to_string()),
        outcome: word(answer.outcome().as_str_name()),
        person: answer.person.as_deref(),
        reason: &answer.reason,
        message: &answer.message,
        source: word(answer.source().as_str_name()),
        liveness: word(answer.liveness().as_str_name()),
        photo: answer.photo,
        candidates: candidates.collect(),
    };
    let subject = (view.capture.clone()).unwrap_or_else(|| format!("camera ({})", view.source));
    let subject = if view.photo {
        format!("{subject} ({})", uploads::PHOTO_NOTE)
    } else {
        subject
    };
    let headline = match view.person {
        Some(person) => format!("{subject}: match: {person}"),
        None => format!("{subject}: {}: {}", view.outcome, view.message),
    };
    let ranking = output::table(view.candidates.iter().zip(1..).map(|(c, rank)| {
        [
            format!("  {rank}."),
            c.person.to_owned(),
            format!("score {:6.3}", c.score),
            format!("RISE {:6.3}", c.rise),
            format!("ADM {:6.3}", c.adm),
            (c.embedding.map(|score| format!("embedding {score:6.3}"))).unwrap_or_default(),
        ]
    }));
    out.result(&view, [headline].into_iter().chain(ranking))?;
    Ok(Exit::success_if(answer.outcome() == Outcome::Match))
}
