//! `tokens`: create, list and revoke.

use clap::Subcommand;
use serde_json::{Value, json};

use super::Exit;
use super::args::{Global, not_blank};
use super::client::{connect, reply, word};
use super::output;
use crate::api::proto::{self, CreateTokenRequest, ListTokensRequest, RevokeTokenRequest, Token};
use crate::store::Role;

#[derive(Subcommand)]
pub enum TokensCommand {
    /// List the valid tokens, without their secrets
    List,
    /// Make a token and print it, this once
    Create {
        /// What it is for, such as "front door"
        name: String,
        /// What it may do
        #[arg(long)]
        role: Role,
        /// Bind it to these galleries, and to that of --gallery [default: all]
        #[arg(long, value_name = "NAME", num_args = 1.., value_parser = not_blank)]
        galleries: Vec<String>,
        /// Let a client or an auditor see candidates and scores
        #[arg(long)]
        scores: bool,
    },
    /// Revoke a token for good, and end its calls
    Revoke {
        /// Its id, from the list
        id: String,
    },
}

pub async fn run(global: &Global, command: TokensCommand) -> anyhow::Result<Exit> {
    let out = global.output();
    let mut client = connect(global).await?;
    match command {
        TokensCommand::List => {
            let mut rows = vec![["ID", "ROLE", "SCORES", "GALLERIES", "NAME"].map(String::from)];
            for token in reply(client.list_tokens(ListTokensRequest {}).await)?.tokens {
                out.object(&view(&token))?;
                let role = word(token.role().as_str_name());
                let scores = if token.scores { "yes" } else { "no" }.to_owned();
                let galleries = match token.galleries.is_empty() {
                    true => "(all)".to_owned(),
                    false => token.galleries.join(", "),
                };
                rows.push([token.id, role, scores, galleries, token.name]);
            }
            out.lines(output::table(rows))?;
        }
        TokensCommand::Create {
            name,
            role,
            mut galleries,
            scores,
        } => {
            galleries.extend(global.gallery.clone());
            let request = CreateTokenRequest {
                name,
                role: proto::Role::from(role).into(),
                galleries,
                scores,
            };
            let made = reply(client.create_token(request).await)?;
            let token = made.token.unwrap_or_default();
            let mut view = view(&token);
            view["token"] = made.secret.clone().into();
            // Alone on standard output, so that it can be sent straight to a file.
            out.result(&view, [made.secret])?;
            output::note(format_args!(
                "Its id is {}. Keep the token now: it cannot be shown again.",
                token.id
            ));
        }
        TokensCommand::Revoke { id } => {
            let token = reply(client.revoke_token(RevokeTokenRequest { id }).await)?;
            out.result(
                &json!({ "id": token.id, "revoked": true }),
                [format!("{} ({}): revoked", token.id, token.name)],
            )?;
        }
    }
    Ok(Exit::Success)
}

fn view(token: &Token) -> Value {
    json!({
        "id": token.id,
        "name": token.name,
        "role": word(token.role().as_str_name()),
        "galleries": token.galleries,
        "scores": token.scores,
        "created": token.created.map(|time| time.to_string()),
    })
}
