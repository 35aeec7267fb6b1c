//! `door`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::Exit;
use super::args::{Global, not_blank};
use super::client::{CallError, connect, reply};
use crate::api::proto::claim_at_door_request::Claim;
use crate::api::proto::{ClaimAtDoorRequest, WatchDoorRequest};

#[derive(Subcommand)]
pub enum DoorCommand {
    /// Say who is at a card-plus-face door, which then checks their face
    Claim(Claimed),
    /// Print the door's state each time that it changes
    Watch,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Claimed {
    /// The number of the card that they presented
    #[arg(long, value_name = "NUMBER", value_parser = not_blank)]
    card: Option<String>,
    /// Their id
    #[arg(long, value_parser = not_blank)]
    person: Option<String>,
}

pub async fn run(global: &Global, command: DoorCommand) -> anyhow::Result<Exit> {
    let (out, mut client) = (global.output(), connect(global).await?);
    match command {
        DoorCommand::Claim(Claimed { card, person }) => {
            let claim = card.map(Claim::Card).or(person.map(Claim::Person));
            reply(client.claim_at_door(ClaimAtDoorRequest { claim }).await)?;
            let text = "The door has the claim. Its ruling will be in `depthgate events`.";
            out.result(&json!({"claimed": true}), [text])?;
        }
        DoorCommand::Watch => {
            let mut states = reply(client.watch_door(WatchDoorRequest {}).await)?;
            let mut last = None;
            while let Some(now) = states.message().await.map_err(CallError)? {
                if last.as_ref() != Some(&now) {
                    let hint = (!now.hint.is_empty()).then_some(&now.hint);
                    let line = format!("{} {}", now.state, now.hint);
                    out.result(
                        &json!({"state": now.state, "hint": hint}),
                        [line.trim_end()],
                    )?;
                }
                last = Some(now);
            }
        }
    }
    Ok(Exit::Success)
}
