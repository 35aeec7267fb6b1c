//! `events`: read, follow, export and verify the audit trail.

mod row;
mod sheet;

use std::error::Error;
use std::num::NonZero;
use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use jiff::{Timestamp, ZonedDateTime, civil};
use serde_json::json;
use tonic::Code;

use super::args::{Global, not_blank};
use super::client::{CallError, Client, connect, reply};
use super::output::{Output, count, note};
use super::{Exit, signals};
use crate::api::proto::stream_events_response::Item;
use crate::api::proto::{StreamEventsRequest, StreamSiteEventsRequest, VerifyEventsRequest};
use crate::api::wire_time;
use row::Row;
use sheet::Sheet;

/// The pause between tries to reach a daemon that has gone.
const RECONNECT: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct EventsArgs {
    #[command(flatten)]
    selection: Selection,
    /// Check that no retained event was changed, removed or moved
    #[arg(long, conflicts_with_all = ["since", "last", "follow", "person", "kind", "from", "before", "csv"])]
    verify: bool,
}

/// Which events to print, and how.
#[derive(Args)]
pub struct Selection {
    /// Only events after this number, which is itself left out: give the last one that you saw
    #[arg(long, value_name = "SEQ")]
    since: Option<u64>,
    /// Only the newest N of those that the other options find
    #[arg(long, value_name = "N")]
    last: Option<NonZero<u32>>,
    /// Wait for new events
    #[arg(long, short)]
    follow: bool,
    /// Only where this person, or opaque id, is known, claimed or closest
    #[arg(long, value_parser = not_blank)]
    person: Option<String>,
    /// Only these kinds, such as refused,denied
    #[arg(long, value_delimiter = ',', value_parser = not_blank)]
    kind: Vec<String>,
    /// Only from this time on: 08:50, 2027-01-31 or "2027-01-31 08:50", local unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Timestamp>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    before: Option<Timestamp>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long)]
    csv: bool,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    time_seen_from(text.trim(), &ZonedDateTime::now())
        .ok_or("expected a time such as 08:50, 2027-01-31 or \"2027-01-31 08:50\"")
}

fn time_seen_from(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let today = || {
        let clock = civil::Time::strptime("%H:%M:%S", text)
            .or_else(|_| civil::Time::strptime("%H:%M", text));
        Some(now.date().to_datetime(clock.ok()?))
    };
    text.parse().ok().or_else(|| {
        now.time_zone()
            .to_timestamp(text.parse().ok().or_else(today)?)
            .ok()
    })
}

pub async fn run(global: &Global, args: EventsArgs) -> anyhow::Result<Exit> {
    if args.verify {
        return verify(connect(global).await?, global.output()).await;
    }
    print(global, args.selection, Source::Own).await
}

/// `site events`.
pub async fn of_site(
    global: &Global,
    args: Selection,
    daemon: Option<String>,
) -> anyhow::Result<Exit> {
    print(global, args, Source::Site { daemon }).await
}

/// Whose events to print.
#[derive(Clone, PartialEq)]
enum Source {
    Own,
    Site { daemon: Option<String> },
}

async fn print(global: &Global, args: Selection, source: Source) -> anyhow::Result<Exit> {
    ensure!(!(args.csv && global.json), "choose one of --csv and --json");
    ensure!(
        args.from
            .zip(args.before)
            .is_none_or(|(from, before)| from < before),
        "--from must be earlier than --before"
    );
    let client = connect(global).await?;
    let mut subscriber = Subscriber {
        client,
        request: StreamEventsRequest {
            since: args.since,
            last: args.last.map_or(0, NonZero::get),
            follow: args.follow,
            person: args.person.unwrap_or_default(),
            kinds: args
                .kind
                .iter()
                .map(|kind| kind.trim().to_lowercase())
                .collect(),
            gallery: global.gallery.clone().unwrap_or_default(),
            from_time: args.from.and_then(wire_time),
            before_time: args.before.and_then(wire_time),
        },
        out: global.output(),
        sheet: args.csv.then(|| Sheet::new(source != Source::Own)),
        source,
        lost: false,
    };
    if args.follow {
        let interrupted = signals::termination()?;
        tokio::select! {
            ended = subscriber.follow() => ended?,
            () = interrupted => {}
        }
    } else {
        subscriber.read().await?;
    }
    Ok(Exit::Success)
}

async fn verify(mut client: Client, out: Output) -> anyhow::Result<Exit> {
    let found = reply(client.verify_events(VerifyEventsRequest {}).await)?;
    let intact = found.damage.is_none();
    match found.damage {
        Some(damage) => out.result(&json!({ "intact": false, "message": damage }), [&damage])?,
        None => out.result(
            &json!({ "intact": true, "events": found.events, "newest": found.newest }),
            [format!(
                "intact: {}, up to number {}",
                count(found.events, "event", "events"),
                found.newest
            )],
        )?,
    }
    Ok(Exit::success_if(intact))
}

struct Subscriber {
    client: Client,
    /// Its `since` moves on with each event.
    request: StreamEventsRequest,
    source: Source,
    out: Output,
    sheet: Option<Sheet>,
    /// Whether the daemon has gone and not yet come back.
    lost: bool,
}

impl Subscriber {
    async fn follow(&mut self) -> anyhow::Result<()> {
        loop {
            match self.read().await {
                // No one number says where to resume a site's events.
                ended if self.source != Source::Own => return ended,
                Err(error) if !is_outage(&error) => return Err(error),
                _ if self.lost => {}
                _ => note("the daemon has gone; waiting for it to come back"),
            }
            self.lost = true;
            tokio::time::sleep(RECONNECT).await;
        }
    }

    fn resume_after(&mut self, seq: u64) {
        (self.request.since, self.request.last) = (Some(seq), 0);
    }

    async fn read(&mut self) -> anyhow::Result<()> {
        let mut stream = reply(match self.source.clone() {
            Source::Own => self.client.stream_events(self.request.clone()).await,
            Source::Site { daemon } => {
                let events = Some(self.request.clone());
                let request = StreamSiteEventsRequest { events, daemon };
                self.client.stream_site_events(request).await
            }
        })?;
        if std::mem::take(&mut self.lost) {
            note(format_args!(
                "the daemon is back; resuming after event {}",
                self.request.since()
            ));
        }
        self.sheet.as_mut().map(Sheet::begin).transpose()?;
        while let Some(message) = stream.message().await.map_err(CallError)? {
            match message.item {
                Some(Item::Event(event)) => {
                    self.resume_after(event.seq);
                    let row = Row::from(event);
                    match &mut self.sheet {
                        Some(sheet) => sheet.write(&row)?,
                        None => self.out.result(&row, [&row])?,
                    }
                }
                Some(Item::DroppedThrough(seq)) => note(format_args!(
                    "warning: some events with numbers up to {seq} are no longer kept"
                )),
                Some(Item::Unreadable(events)) => note(format_args!(
                    "warning: {} could not be read: altered in the database, or from a newer version",
                    count(events, "event", "events")
                )),
                Some(Item::CaughtUp(seq)) => self.resume_after(seq),
                None => {}
            }
        }
        Ok(())
    }
}

/// Whether the daemon is stopping or cannot be reached, as opposed to having refused.
fn is_outage(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|CallError(status)| {
        status.source().is_some() || status.code() == Code::Unavailable
    })
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn a_time_is_local_unless_it_says_otherwise() {
        let noon: Timestamp = "2027-01-31T12:00Z".parse().unwrap();
        let now = noon.to_zoned_datetime(TimeZone::fixed(offset(2)));
        for (typed, meant) in [
            ("8:52", "2027-01-31T06:52Z"),
            ("08:52:30", "2027-01-31T06:52:30Z"),
            ("2027-01-05", "2027-01-04T22:00Z"),
            ("2027-01-05 08:52", "2027-01-05T06:52Z"),
            ("2027-01-05T08:52:00Z", "2027-01-05T08:52Z"),
        ] {
            assert_eq!(
                time_seen_from(typed, &now),
                Some(meant.parse().unwrap()),
                "{typed}"
            );
        }
        for typed in ["", "12", "25:00", "01/05/2027", "yesterday"] {
            assert_eq!(time_seen_from(typed, &now), None, "{typed}");
        }
    }
}
