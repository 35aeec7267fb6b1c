//! `site`, and the site's lines in `status`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Subcommand;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::args::{Global, not_blank};
use super::client::{connect, reply};
use super::config::ConfigFile;
use super::events::{self, Selection};
use super::key::MasterKeyArg;
use super::output::{self, count};
use super::{Exit, call};
use crate::api::proto::{ForgetDaemonRequest, ListDaemonsRequest, SiteDaemon, SiteStatus};
use crate::store::{self, Store};

#[derive(Subcommand)]
pub enum SiteCommand {
    /// Make the key that all of a site's daemons share; needs no daemon
    Keygen {
        /// A new file for it
        file: PathBuf,
    },
    /// List the site's daemons, and how far behind each is
    Status,
    /// Show, follow or export the events of every daemon
    Events {
        /// Only this daemon's, by its name or id; --since needs it
        #[arg(long, value_name = "NAME", value_parser = not_blank)]
        daemon: Option<String>,
        #[command(flatten)]
        selection: Selection,
    },
    /// Take a retired daemon off the list; its events stay
    Forget {
        /// Its name or id
        #[arg(value_parser = not_blank)]
        name: String,
    },
    /// Make this store stand alone, with the people that it has; stop the daemon first
    Leave {
        #[command(flatten)]
        master_key: MasterKeyArg,
        #[command(flatten)]
        config: ConfigFile,
    },
}

pub fn run(global: &Global, command: SiteCommand) -> anyhow::Result<Exit> {
    match command {
        SiteCommand::Keygen { file } => keygen(global, file),
        SiteCommand::Status => call(status(global)),
        SiteCommand::Events { daemon, selection } => {
            call(events::of_site(global, selection, daemon))
        }
        SiteCommand::Forget { name } => call(forget(global, name)),
        SiteCommand::Leave { master_key, config } => leave(global, master_key, config),
    }
}

fn keygen(global: &Global, file: PathBuf) -> anyhow::Result<Exit> {
    store::make_site_key(&file)?;
    let file = file.display().to_string();
    let lines = [
        &format!("Wrote a new site key to {file}."),
        "Copy it to each daemon's machine, and pass it with --site-key.",
        "Keep a copy somewhere safe: the database and its backups cannot be read without it.",
    ];
    global.output().result(&json!({ "file": file }), lines)?;
    Ok(Exit::Success)
}

async fn status(global: &Global) -> anyhow::Result<Exit> {
    let (out, mut client) = (global.output(), connect(global).await?);
    let daemons = reply(client.list_daemons(ListDaemonsRequest {}).await)?.daemons;
    daemons.iter().try_for_each(|d| out.object(&view(d)))?;
    #[rustfmt::skip]
    let titles = ["NAME", "PROFILE", "BEHIND", "LAST SEEN", "DOOR", "REFUSES", "VERSION", "ID"];
    let rows = daemons.into_iter().map(|daemon| {
        [
            daemon.name,
            daemon.profile,
            daemon.behind.to_string(),
            ago(daemon.seconds_since_seen),
            daemon.door.unwrap_or("-".to_owned()),
            daemon.refusal.unwrap_or("-".to_owned()),
            daemon.version,
            daemon.id,
        ]
    });
    let rows = [titles.map(String::from)].into_iter().chain(rows);
    out.lines(output::table(rows))?;
    Ok(Exit::Success)
}

async fn forget(global: &Global, daemon: String) -> anyhow::Result<Exit> {
    let (out, mut client) = (global.output(), connect(global).await?);
    for daemon in reply(client.forget_daemon(ForgetDaemonRequest { daemon }).await)?.daemons {
        let (name, id) = (&daemon.name, &daemon.id);
        let line = format!("{name} ({id}) is off the list, until it reports again.");
        out.result(&view(&daemon), [line])?;
    }
    Ok(Exit::Success)
}

fn leave(global: &Global, master_key: MasterKeyArg, config: ConfigFile) -> anyhow::Result<Exit> {
    let config = config.load(global)?;
    let (data_dir, master_key) = (config.data_dir(global)?, master_key.path(&config));
    // Opening would make one.
    ensure!(
        Store::exists(&data_dir),
        store::StoreError::NoStore(data_dir)
    );
    let left = Store::open_with(&data_dir, master_key.as_deref())?.leave_site()?;
    let lines: &[&str] = match left {
        true => &[
            "The store stands alone, with the people that it had.",
            "The site's suspensions and erasures no longer reach it.",
            "Start the daemon without --site or [site], or it will join again.",
        ],
        false => &["The store belongs to no site; nothing was changed."],
    };
    global.output().result(&json!({ "left": left }), lines)?;
    Ok(Exit::Success)
}

fn view(daemon: &SiteDaemon) -> Value {
    json!({
        "name": daemon.name,
        "id": daemon.id,
        "version": daemon.version,
        "profile": daemon.profile,
        "door": daemon.door,
        "refusal": daemon.refusal,
        "behind": daemon.behind,
        "seconds_since_seen": daemon.seconds_since_seen,
    })
}

fn ago(seconds: u64) -> String {
    let time = SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX));
    format!("{time:#} ago")
}

/// The `site` of `status --json`.
pub fn standing_view(site: &SiteStatus) -> Value {
    json!({
        "in_contact": site.in_contact,
        "fault": site.fault,
        "behind": site.behind,
        "seconds_since_contact": site.seconds_since_contact,
        "refusal": site.refusal,
        "unsent_suspensions": site.unsent_suspensions,
    })
}

/// The same for people.
pub fn standing_lines(site: &SiteStatus) -> impl Iterator<Item = String> {
    let state = match (site.in_contact, site.behind) {
        (true, 0) => "in step".to_owned(),
        (true, behind) => format!("{} behind", count(behind, "change", "changes")),
        (false, _) => format!("last in contact {}", ago(site.seconds_since_contact)),
    };
    let refusal = (site.refusal.as_ref()).map(|why| format!("every face is refused: {why}"));
    let unsent = (site.unsent_suspensions > 0).then(|| {
        let unsent = count(site.unsent_suspensions, "suspension", "suspensions");
        format!("{unsent} not yet sent to the other daemons")
    });
    [Some(state), site.fault.clone(), refusal, unsent]
        .into_iter()
        .flatten()
}
