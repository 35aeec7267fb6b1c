//! `people`: list, show, update and erase.

use std::io::{self, IsTerminal};

use anyhow::ensure;
use clap::{ArgGroup, Subcommand};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::client::{Client, connect, reply};
use super::output::{self, Output, count};
use crate::api::proto::{
    DeletePersonRequest, GetGalleryRequest, GetPersonRequest, ListPeopleRequest, Person,
    UpdatePersonRequest,
};

#[derive(Subcommand)]
pub enum PeopleCommand {
    /// List everyone, or the members of --gallery
    List,
    /// Show one person
    Show {
        /// Who
        person: String,
    },
    /// Change a person's name or galleries
    #[command(group(ArgGroup::new("change").required(true).multiple(true)))]
    Update {
        /// Who
        person: String,
        /// Their new name for display
        #[arg(long, group = "change")]
        name: Option<String>,
        /// Put them in this gallery too
        #[arg(long, group = "change", value_name = "GALLERY")]
        join: Vec<String>,
        /// Take them out of this gallery
        #[arg(long, group = "change", value_name = "GALLERY")]
        leave: Vec<String>,
    },
    /// Delete a person and their samples, from every gallery
    Erase {
        /// Who
        person: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

pub async fn run(global: &Global, command: PeopleCommand) -> anyhow::Result<Exit> {
    let out = global.output();
    let mut client = connect(&global.data_dir()?).await?;
    match command {
        PeopleCommand::List => list(client, out, global.gallery.clone().unwrap_or_default()).await,
        PeopleCommand::Show { person } => show(out, &find(&mut client, global, person).await?),
        PeopleCommand::Update {
            person,
            name,
            join,
            leave,
        } => {
            let request = UpdatePersonRequest {
                person: find(&mut client, global, person).await?.person,
                name,
                add_galleries: join,
                remove_galleries: leave,
            };
            show(out, &reply(client.update_person(request).await)?)
        }
        PeopleCommand::Erase { person, yes } => {
            let person = find(&mut client, global, person).await?;
            if yes || confirm_erasure(&person)? {
                erase(client, out, person.person).await
            } else {
                output::note("Nobody was erased.");
                Ok(Exit::Refused)
            }
        }
    }
}

/// Fetches a person, who must be in `--gallery` if that was given.
async fn find(client: &mut Client, global: &Global, person: String) -> anyhow::Result<Person> {
    let person = reply(client.get_person(GetPersonRequest { person }).await)?;
    if let Some(gallery) = global.gallery.clone() {
        // The daemon answers with the name in the form that it stores.
        let request = GetGalleryRequest { gallery };
        let gallery = reply(client.get_gallery(request).await)?.gallery;
        ensure!(
            person.galleries.contains(&gallery),
            "\"{}\" is not in the gallery \"{gallery}\"",
            person.person
        );
    }
    Ok(person)
}

async fn list(mut client: Client, out: Output, gallery: String) -> anyhow::Result<Exit> {
    let mut request = ListPeopleRequest {
        gallery,
        page_size: 1000,
        page_token: String::new(),
    };
    let mut rows = vec![["PERSON", "NAME", "SAMPLES", "GALLERIES"].map(String::from)];
    loop {
        let page = reply(client.list_people(request.clone()).await)?;
        for person in page.people {
            out.object(&PersonView::from(&person))?;
            let (samples, galleries) = (person.samples.to_string(), person.galleries.join(", "));
            rows.push([person.person, person.name, samples, galleries]);
        }
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    if rows.len() == 1 {
        out.text("Nobody is enrolled. Use `depthgate enroll` or `depthgate import`.")?;
    } else {
        out.lines(output::table(rows))?;
    }
    Ok(Exit::Success)
}

fn show(out: Output, person: &Person) -> anyhow::Result<Exit> {
    let view = PersonView::from(person);
    let fields = [
        ("Person", view.person.to_owned()),
        ("Name", view.name.to_owned()),
        ("Galleries", view.galleries.join(", ")),
        ("Samples", view.samples.to_string()),
        ("Enrolled", view.created.clone()),
        ("Changed", view.updated.clone()),
    ];
    let consents = view.consents.iter();
    let consents = consents.map(|c| ("Consent", format!("{} ({})", c.text, c.time)));
    out.result(&view, output::fields(fields.into_iter().chain(consents)))?;
    Ok(Exit::Success)
}

fn confirm_erasure(person: &Person) -> anyhow::Result<bool> {
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask for confirmation on. Pass --yes to erase"
    );
    output::note(format_args!(
        "Erase \"{}\" and their {} from every gallery? This cannot be undone. [y/N]",
        person.person,
        count(person.samples, "sample", "samples")
    ));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

async fn erase(mut client: Client, out: Output, person: String) -> anyhow::Result<Exit> {
    let request = DeletePersonRequest {
        person: person.clone(),
    };
    let samples = reply(client.delete_person(request).await)?.samples;
    out.result(
        &json!({ "person": person, "erased": true, "samples": samples }),
        [format!(
            "{person}: erased, with {}",
            count(samples, "sample", "samples")
        )],
    )?;
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct PersonView<'a> {
    person: &'a str,
    name: &'a str,
    galleries: &'a [String],
    samples: u32,
    created: String,
    updated: String,
    consents: Vec<ConsentView<'a>>,
}

#[derive(Serialize)]
struct ConsentView<'a> {
    text: &'a str,
    time: String,
}

impl<'a> From<&'a Person> for PersonView<'a> {
    fn from(person: &'a Person) -> Self {
        let consents = person.consents.iter().map(|consent| ConsentView {
            text: &consent.text,
            time: rfc3339(consent.time),
        });
        Self {
            person: &person.person,
            name: &person.name,
            galleries: &person.galleries,
            samples: person.samples,
            created: rfc3339(person.created),
            updated: rfc3339(person.updated),
            consents: consents.collect(),
        }
    }
}

/// In UTC, to the second.
fn rfc3339(time: Option<prost_types::Timestamp>) -> String {
    time.and_then(|time| Timestamp::from_second(time.seconds).ok())
        .map_or_else(String::new, |time| time.to_string())
}
