//! `people`: list, show, update, import, suspend, resume, export and erase.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::ensure;
use clap::{ArgGroup, Subcommand};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::args::Global;
use super::client::{Client, connect, reply, word};
use super::output::{self, Output, count};
use super::{Exit, export};
use crate::api::proto::{
    DeletePersonRequest, GetGalleryRequest, GetPersonRequest, ListPeopleRequest, Person,
    ResumePersonRequest, State, StatusRequest, SuspendPersonRequest, UpdatePersonRequest,
};
use crate::api::wire_time;
use crate::engine::Expiry;

#[derive(Subcommand)]
pub enum PeopleCommand {
    /// List everyone, or the members of --gallery
    List {
        /// Only people whose id, name or card number hold these words, whatever the case and accents
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
    },
    /// Show one person
    Show {
        /// Who
        person: String,
    },
    /// Change a person's name, galleries, card number or expiry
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
        /// Their new card number; "" takes it away
        #[arg(long, group = "change", value_name = "NUMBER")]
        card: Option<String>,
        /// The last day on which they are matched, such as 2031-04-30, a time, or "never"
        #[arg(long, group = "change", value_name = "DATE", value_parser = Expiry::parse)]
        expires: Option<Expiry>,
    },
    /// Add or update people from a spreadsheet's CSV file: all of them, or none
    Import {
        /// With a header, and the columns id and any of name, card number and expiry
        file: PathBuf,
        /// Check the list and say what would change, but store nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Refuse a person until they are resumed
    Suspend {
        /// Who
        person: String,
    },
    /// Lift a suspension
    Resume {
        /// Who
        person: String,
    },
    /// Write out everything that is held on a person, pictures included
    Export {
        /// Who
        person: String,
        /// A new .json file, or a folder [default: JSON on standard output]
        #[arg(long, short, value_name = "FILE|DIR")]
        output: Option<PathBuf>,
    },
    /// Erase a person and their samples from every gallery, and print a receipt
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
    let mut client = connect(global).await?;
    match command {
        PeopleCommand::List { search } => list(client, out, global.gallery.clone(), search).await,
        PeopleCommand::Show { person } => show(out, &find(&mut client, global, person).await?),
        PeopleCommand::Update {
            person,
            name,
            join,
            leave,
            card,
            expires,
        } => {
            let request = UpdatePersonRequest {
                person: find(&mut client, global, person).await?.person,
                name,
                add_galleries: join,
                remove_galleries: leave,
                card,
                expires: expires.and_then(|expiry| wire_time(expiry.0?)),
                clear_expires: expires == Some(Expiry(None)),
            };
            show(out, &reply(client.update_person(request).await)?)
        }
        PeopleCommand::Import { file, dry_run } => {
            super::list::run(client, global, &file, dry_run).await
        }
        PeopleCommand::Suspend { person } => {
            let person = find(&mut client, global, person).await?.person;
            let request = SuspendPersonRequest { person };
            let exit = show_state(out, &reply(client.suspend_person(request).await)?)?;
            let site = reply(client.status(StatusRequest {}).await)?.site;
            if site.is_some_and(|site| site.unsent_suspensions > 0) {
                output::note(
                    "warning: the site's database cannot be reached, so this suspension holds only at this daemon for now. It will be sent when the database is back; until then, suspend them at each other door too.",
                );
            }
            Ok(exit)
        }
        PeopleCommand::Resume { person } => {
            let person = find(&mut client, global, person).await?.person;
            let request = ResumePersonRequest { person };
            show_state(out, &reply(client.resume_person(request).await)?)
        }
        PeopleCommand::Export { person, output } => {
            let person = find(&mut client, global, person).await?.person;
            export::run(client, out, person, output).await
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

async fn list(
    mut client: Client,
    out: Output,
    gallery: Option<String>,
    search: Option<String>,
) -> anyhow::Result<Exit> {
    let mut request = ListPeopleRequest {
        gallery: gallery.unwrap_or_default(),
        search: search.unwrap_or_default(),
        page_size: 1000,
        page_token: String::new(),
    };
    let mut rows =
        vec![["PERSON", "NAME", "STATE", "CARD", "SAMPLES", "GALLERIES"].map(String::from)];
    loop {
        let page = reply(client.list_people(request.clone()).await)?;
        for person in page.people {
            out.object(&PersonView::from(&person))?;
            let (samples, galleries) = (person.samples.to_string(), person.galleries.join(", "));
            let state = word(person.state().as_str_name());
            rows.push([
                person.person,
                person.name,
                state,
                person.card,
                samples,
                galleries,
            ]);
        }
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    if rows.len() == 1 && !request.search.is_empty() {
        out.text("The search found nobody.")?;
    } else if rows.len() == 1 {
        out.text("Nobody is enrolled. Use `depthgate enroll` or `depthgate import`.")?;
    } else {
        out.lines(output::table(rows))?;
    }
    Ok(Exit::Success)
}

fn show_state(out: Output, person: &Person) -> anyhow::Result<Exit> {
    let view = PersonView::from(person);
    let line = format!("{}: {}{}", view.person, view.state, remedy(person));
    out.result(&view, [line])?;
    Ok(Exit::Success)
}

/// What would let a barred person in again, to follow their state.
pub fn remedy(person: &Person) -> &'static str {
    match person.state() {
        State::Suspended => ", and refused until `depthgate people resume`",
        State::Expired => ", and refused until `depthgate people update --expires`",
        State::Active | State::Unspecified => "",
    }
}

fn show(out: Output, person: &Person) -> anyhow::Result<Exit> {
    let view = PersonView::from(person);
    let or_never = |time: &Option<String>| time.as_deref().unwrap_or("never").to_owned();
    let fields = [
        ("Person", view.person.to_owned()),
        ("Name", view.name.to_owned()),
        ("State", view.state.clone()),
        ("Expires", or_never(&view.expires)),
        ("Card", view.card.to_owned()),
        ("Galleries", view.galleries.join(", ")),
        ("Samples", view.samples.to_string()),
        ("Enrolled", view.created.clone()),
        ("Changed", view.updated.clone()),
        ("Last seen", or_never(&view.last_seen)),
        ("Id", view.id.to_owned()),
    ];
    let consents = view.consents.iter();
    let consents = consents.flat_map(|c| {
        let notice = (!c.notice.is_empty()).then(|| ("  Notice", c.notice.to_owned()));
        let consent = format!("{} ({}, recorded by {})", c.text, c.time, c.by);
        [("Consent", consent)].into_iter().chain(notice)
    });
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
    let receipt = reply(client.delete_person(request).await)?;
    let (samples, id, event, time) = (
        receipt.samples,
        receipt.id,
        receipt.event,
        rfc3339(receipt.time),
    );
    let receipt = json!({ "id": id, "time": time, "event": event });
    out.result(
        &json!({ "person": person, "erased": true, "samples": samples, "receipt": receipt }),
        [
            format!(
                "{person}: erased, with {}",
                count(samples, "sample", "samples")
            ),
            format!("Receipt: {id} was erased at {time}, event {event}"),
        ],
    )?;
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct PersonView<'a> {
    person: &'a str,
    name: &'a str,
    state: String,
    suspended: bool,
    expires: Option<String>,
    card: &'a str,
    last_seen: Option<String>,
    id: &'a str,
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
    by: &'a str,
    notice: &'a str,
}

impl<'a> From<&'a Person> for PersonView<'a> {
    fn from(person: &'a Person) -> Self {
        let consents = person.consents.iter().map(|consent| ConsentView {
            text: &consent.text,
            time: rfc3339(consent.time),
            by: &consent.by,
            notice: &consent.notice,
        });
        Self {
            person: &person.person,
            name: &person.name,
            state: word(person.state().as_str_name()),
            suspended: person.state() == State::Suspended,
            expires: person.expires.map(|time| rfc3339(Some(time))),
            card: &person.card,
            last_seen: person.last_seen.map(|time| rfc3339(Some(time))),
            id: &person.id,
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
