//! An event as one reader may see it, with the aliases that its ids have now.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::engine::Ruled;
use crate::engine::roster::Roster;
use crate::store::events::{Record, Stance};
use crate::store::{Alias, Event, GalleryName, PersonId};

/// What a reader may see.
#[derive(Debug, Clone, Default)]
pub struct Audience {
    /// If set, only events in these galleries, or about people who are in one now.
    pub galleries: Option<BTreeSet<GalleryName>>,
    /// Whether they may see who was closest, and the scores.
    pub scores: bool,
}

/// A person in an event.
#[derive(Debug, Clone, Serialize)]
pub struct Mention {
    /// Their opaque id.
    pub id: String,
    /// Their alias, unless they have been erased or are outside the reader's galleries.
    pub alias: Option<Alias>,
}

/// [`Closest`](crate::store::events::Closest), with an alias.
#[derive(Debug, Clone, Serialize)]
#[expect(missing_docs, reason = "the fields are those of `Closest`")]
pub struct ScoresView {
    pub person: Mention,
    pub score: f32,
    pub rise: f32,
    pub adm: f32,
    pub embedding: Option<f32>,
    pub threshold: Option<f32>,
}

/// Any event in one flat shape. A field that its kind lacks is empty.
#[derive(Debug, Clone, Serialize)]
#[expect(
    missing_docs,
    reason = "the fields are those of `Record` and `Decision`"
)]
pub struct EventView {
    /// Whose event it is, where it was read from a site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daemon: Option<String>,
    pub seq: u64,
    pub time: Timestamp,
    pub kind: &'static str,
    pub actor: String,
    pub person: Option<Mention>,
    pub gallery: Option<GalleryName>,
    pub outcome: Option<String>,
    pub reason: Option<String>,
    pub source: Option<String>,
    pub liveness: Option<String>,
    pub claimed: Option<Mention>,
    pub closest: Option<ScoresView>,
    pub stance: Option<Stance>,
    /// Whatever else its kind records.
    pub details: BTreeMap<&'static str, String>,
}

impl Audience {
    /// The alias of someone who is still enrolled, and within reach.
    pub(super) fn alias<'a>(&self, roster: &'a Roster, id: PersonId) -> Option<&'a Alias> {
        let person = roster.find(id)?;
        let reached = self
            .galleries
            .as_ref()
            .is_none_or(|own| !own.is_disjoint(&person.galleries));
        reached.then_some(&person.alias)
    }

    pub(super) fn may_see(&self, roster: &Roster, event: &Event) -> bool {
        match (&self.galleries, event.gallery()) {
            (None, _) => true,
            (Some(own), Some(gallery)) => own.contains(gallery),
            (Some(_), None) => event
                .person()
                .is_some_and(|id| self.alias(roster, id).is_some()),
        }
    }

    pub(super) fn view(&self, roster: &Roster, record: &Record) -> EventView {
        let mention = |id: PersonId| Mention {
            id: id.to_string(),
            alias: self.alias(roster, id).cloned(),
        };
        let (event, decision) = (&record.event, record.event.decision());
        let closest = decision.and_then(|d| d.closest).filter(|_| self.scores);
        EventView {
            daemon: None,
            seq: record.seq,
            time: record.time,
            kind: event.kind(),
            actor: record.actor.to_string(),
            person: event.person().map(mention),
            gallery: event.gallery().cloned(),
            outcome: decision.map(|d| d.outcome.clone()),
            reason: match event {
                Event::EnrolmentRefused { reason, .. } | Event::Undelivered { reason, .. } => {
                    Some(reason.clone())
                }
                Event::Alert => Some(Ruled::Alert.reason().to_owned()),
                _ => decision.map(|d| d.reason.clone()),
            },
            source: decision.map(|d| d.source.clone()),
            liveness: decision.map(|d| d.liveness.clone()),
            claimed: decision.and_then(|d| d.claimed).map(mention),
            closest: closest.map(|closest| ScoresView {
                person: mention(closest.person),
                score: closest.score,
                rise: closest.rise,
                adm: closest.adm,
                embedding: closest.embedding,
                threshold: closest.threshold,
            }),
            stance: decision.and_then(|d| d.stance),
            details: self
                .details(event)
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        }
    }

    fn details(&self, event: &Event) -> Vec<(&'static str, String)> {
        match event {
            Event::Started { unclean } => vec![("unclean", unclean.to_string())],
            Event::Omitted { count } => vec![("count", count.to_string())],
            Event::Decided(decision) if decision.photo => vec![("photo", true.to_string())],
            Event::Enrolled {
                samples,
                overridden,
                ..
            } => {
                vec![
                    ("samples", samples.to_string()),
                    ("overridden", overridden.join(",")),
                ]
            }
            Event::EnrolmentRefused {
                duplicate_of: Some(id),
                ..
            } if self.scores => {
                vec![("duplicate_of", id.to_string())]
            }
            Event::Updated { fields, .. } => vec![("fields", fields.join(","))],
            Event::RetentionHeld { people } | Event::Calibrated { people } => {
                vec![("people", people.to_string())]
            }
            Event::GalleryDeleted { moved, .. } => vec![("moved", moved.to_string())],
            Event::TokenCreated { token, role } => {
                vec![("token", hex::encode(token)), ("role", role.clone())]
            }
            Event::TokenRevoked { token } => vec![("token", hex::encode(token))],
            Event::Undelivered { output, .. }
            | Event::OutputUp { output }
            | Event::OutputDown { output } => vec![("output", output.clone())],
            Event::Forbidden { rpc } => vec![("rpc", rpc.clone())],
            Event::Restored { without_ledger } => {
                vec![("without_ledger", without_ledger.to_string())]
            }
            _ => Vec::new(),
        }
    }
}
