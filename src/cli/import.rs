//! `import`: a folder of people, each enrolled on their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::args::{Global, not_blank};
use super::client::{InOrder, connect, is_about_one_input};
use super::enroll::OverrideArgs;
use super::output::{self, count};
use super::{Exit, enroll, uploads};
use crate::api::proto::Enrollee;
use crate::frame::{PersonFolder, list_captures, list_people};

#[derive(Args)]
pub struct ImportArgs {
    /// A folder laid out as DIR/PERSON/captures
    #[arg(value_parser = PathBufValueParser::new().try_map(not_a_list))]
    dir: PathBuf,
    /// How these people agreed to be enrolled, such as "signed forms, March"
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    consent: String,
    /// The privacy notice that they were shown: its title, version or address
    #[arg(long, value_name = "TEXT")]
    notice: Option<String>,
    /// The files are colour-only photos, as DIR/PERSON/photo.jpg or DIR/PERSON.jpg; liveness is not assessed
    #[arg(long)]
    photo: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
}

/// Checked while parsing, so that it is said before `--consent` is missed.
fn not_a_list(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_file() {
        return Err("this is a file. For a list of people, use `depthgate people import FILE`");
    }
    Ok(path)
}

/// The people in `dir`, in name order. A loose photo is of the person whom its name gives.
fn people_in(dir: &Path, photos: bool) -> anyhow::Result<Vec<PersonFolder>> {
    let folders = list_people(dir)?;
    if !photos {
        return Ok(folders);
    }
    let mut people: BTreeMap<_, _> = folders.into_iter().map(|p| (p.name, p.captures)).collect();
    for photo in list_captures(dir)? {
        let name = photo
            .file_stem()
            .and_then(|stem| stem.to_str())
            .with_context(|| {
                format!(
                    "{}: the encoding of the file's name is not UTF-8; rename it",
                    photo.display()
                )
            })?;
        people.entry(name.to_owned()).or_default().push(photo);
    }
    let person = |(name, captures)| PersonFolder { name, captures };
    Ok(people.into_iter().map(person).collect())
}

pub async fn run(global: &Global, args: ImportArgs) -> anyhow::Result<Exit> {
    let out = global.output();
    let people = people_in(&args.dir, args.photo)?;
    let everyone = people.len();
    ensure!(
        everyone > 0,
        "{} has no folders in it. Lay it out as DIR/PERSON/captures, or as DIR/PERSON.jpg with \
         --photo, or use `depthgate enroll` for one person",
        args.dir.display()
    );
    let client = connect(global).await?;

    let bar = output::progress_bar("People", everyone);
    let mut results = InOrder::new(people.into_iter().map(|PersonFolder { name, captures }| {
        let (client, photos) = (client.clone(), args.photo);
        let enrollee = Enrollee {
            person: name.clone(),
            name: String::new(),
            consent: args.consent.clone(),
            notice: args.notice.clone().unwrap_or_default(),
            galleries: global.gallery.iter().cloned().collect(),
            overrides: args.overrides.message(),
            request_id: enroll::new_request_id(),
            ..Enrollee::default()
        };
        async move {
            if captures.is_empty() {
                return (name, Err(anyhow!(uploads::NO_CAPTURES)));
            }
            (
                name,
                enroll::upload(client, enrollee, captures, photos, None).await,
            )
        }
    }));
    let (mut exit, mut left_out) = (Exit::Success, Vec::new());
    while let Some((person, result)) = results.next().await {
        let ended = bar.suspend(|| match result {
            Ok(response) => enroll::print(out, &person, &response),
            Err(error) if is_about_one_input(&error) => out.failure("person", &person, &error),
            Err(error) => Err(error.context(format!("the import stopped at \"{person}\""))),
        })?;
        if ended != Exit::Success {
            left_out.push(person);
        }
        exit = exit.max(ended);
        bar.inc(1);
    }
    drop(bar);

    let (enrolled, of) = (
        everyone - left_out.len(),
        count(everyone, "person", "people"),
    );
    out.text(format_args!("Enrolled {enrolled} of {of}."))?;
    if !left_out.is_empty() {
        out.text(format_args!("Not enrolled: {}", left_out.join(", ")))?;
    }
    Ok(exit)
}
