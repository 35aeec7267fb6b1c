//! `galleries`: list, create and delete.

use clap::Subcommand;
use serde_json::{Value, json};

use super::Exit;
use super::args::Global;
use super::client::{Client, connect, reply};
use super::output::{self, Output, count};
use crate::api::proto::{
    CreateGalleryRequest, DeleteGalleryRequest, Gallery, ListGalleriesRequest,
};

#[derive(Subcommand)]
pub enum GalleriesCommand {
    /// List the galleries and their sizes
    List,
    /// Make an empty gallery; enrolling with --gallery makes one too
    Create {
        /// Its name
        name: String,
    },
    /// Delete a gallery, but none of its people
    Delete {
        /// Its name
        name: String,
        /// Where to put the members who are in no other gallery
        #[arg(long, value_name = "GALLERY")]
        move_to: Option<String>,
    },
}

pub async fn run(global: &Global, command: GalleriesCommand) -> anyhow::Result<Exit> {
    let out = global.output();
    let mut client = connect(global).await?;
    match command {
        GalleriesCommand::List => list(client, out).await?,
        GalleriesCommand::Create { name } => {
            let made = reply(
                client
                    .create_gallery(CreateGalleryRequest { gallery: name })
                    .await,
            )?;
            let people = count(made.people, "person", "people");
            out.result(&view(&made), [format!("{}: {people}", made.gallery)])?;
        }
        GalleriesCommand::Delete { name, move_to } => {
            let request = DeleteGalleryRequest {
                gallery: name.clone(),
                move_to: move_to.unwrap_or_default(),
            };
            let moved = reply(client.delete_gallery(request).await)?.moved;
            out.result(
                &json!({ "gallery": name, "deleted": true, "moved": moved }),
                [format!(
                    "{name}: deleted; {} moved",
                    count(moved, "person", "people")
                )],
            )?;
        }
    }
    Ok(Exit::Success)
}

async fn list(mut client: Client, out: Output) -> anyhow::Result<()> {
    let mut request = ListGalleriesRequest::default();
    let mut rows = vec![["GALLERY", "PEOPLE"].map(String::from)];
    loop {
        let page = reply(client.list_galleries(request.clone()).await)?;
        for gallery in page.galleries {
            out.object(&view(&gallery))?;
            rows.push([gallery.gallery, gallery.people.to_string()]);
        }
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return out.lines(output::table(rows));
        }
    }
}

fn view(gallery: &Gallery) -> Value {
    json!({ "gallery": gallery.gallery, "people": gallery.people })
}
