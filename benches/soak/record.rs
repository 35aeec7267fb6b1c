//! What was true at each moment, and what the daemon said. All times are by this machine's clock.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use tonic::Status;

use crate::cast::Who;

/// What is before the camera.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scene {
    Empty,
    Visit(Who),
    /// Someone who is there, but is owed no ruling: they are being enrolled, or the camera goes.
    Passing(Who),
    Forgery,
    Dropout,
}

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Span {
    fn open(from: Timestamp) -> Self {
        Self {
            from,
            until: Timestamp::MAX,
        }
    }

    pub fn meets(self, from: Timestamp, until: Timestamp) -> bool {
        self.from <= until && from <= self.until
    }
}

/// One enrolment of a person, up to its erasure.
pub struct Enrolment {
    pub who: Who,
    pub alias: String,
    /// Empty until it is acknowledged.
    pub id: String,
    /// From each request to let them in, to the acknowledgement of the next bar.
    pub possibly: Vec<Span>,
    /// From each acknowledgement that they are let in, to the request for the next bar.
    pub surely: Vec<Span>,
    /// When the erasure was acknowledged.
    pub erased: Option<Timestamp>,
}

/// What a [`Naming`] rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// A `granted` event.
    Event,
    /// A grant that was posted, and when it arrived.
    Webhook(Timestamp),
    /// A live call's match.
    Live,
    /// The match of a capture of this person.
    Upload(Who),
}

/// The daemon's word, at some time between `from` and `until`, that a face is someone entitled.
#[derive(Debug)]
pub struct Naming {
    pub basis: Basis,
    /// An alias or an opaque id.
    pub person: String,
    pub from: Timestamp,
    pub until: Timestamp,
}

#[derive(Default)]
pub struct Record {
    pub scenes: Vec<(Scene, Span)>,
    pub enrolments: Vec<Enrolment>,
    pub namings: Vec<Naming>,
    pub denials: Vec<(Timestamp, String)>,
    pub undelivered: usize,
    /// Each one's kind, and how soon frames came again once it was over.
    pub dropouts: Vec<(&'static str, Option<Duration>)>,
    /// How many calls of each kind ended in each way.
    pub calls: BTreeMap<&'static str, BTreeMap<String, usize>>,
    pub errors: BTreeMap<String, usize>,
}

impl Record {
    pub fn called(&mut self, call: &'static str, ending: Result<&str, &Status>) {
        let count = match ending {
            Ok(word) => self.calls.entry(call).or_default().entry(word.to_owned()),
            Err(error) => {
                (self.errors).entry(format!("{call}: {:?}, {}", error.code(), error.message()))
            }
        };
        *count.or_default() += 1;
    }

    /// Notes a change of scene that began at `from` and has just ended.
    pub fn shown(&mut self, scene: Scene, from: Timestamp) {
        close(self.scenes.last_mut().map(|(_, span)| span));
        self.scenes.push((scene, Span::open(from)));
    }

    /// The alias of someone enrolled, and whether they are suspended.
    pub fn standing(&self, who: Who) -> Option<(String, bool)> {
        let latest = self.enrolments.iter().rfind(|it| it.who == who)?;
        let suspended = latest.surely.last()?.until != Timestamp::MAX;
        (latest.erased.is_none()).then(|| (latest.alias.clone(), suspended))
    }

    /// Gives the alias to enrol them under.
    pub fn enrolling(&mut self, who: Who, name: &str) -> String {
        let alias = format!("{name}-{}", self.enrolments.len());
        self.enrolments.push(Enrolment {
            who,
            alias: alias.clone(),
            id: String::new(),
            possibly: Vec::new(),
            surely: Vec::new(),
            erased: None,
        });
        self.admitting(who);
        alias
    }

    pub fn enrolled(&mut self, who: Who, id: String) {
        self.latest(who).id = id;
        self.admitted(who);
    }

    pub fn admitting(&mut self, who: Who) {
        self.latest(who).possibly.push(Span::open(Timestamp::now()));
    }

    pub fn admitted(&mut self, who: Who) {
        self.latest(who).surely.push(Span::open(Timestamp::now()));
    }

    /// Gives the alias to suspend or erase.
    pub fn barring(&mut self, who: Who) -> String {
        let latest = self.latest(who);
        close(latest.surely.last_mut());
        latest.alias.clone()
    }

    pub fn barred(&mut self, who: Who) {
        close(self.latest(who).possibly.last_mut());
    }

    pub fn erased(&mut self, who: Who) {
        self.barred(who);
        self.latest(who).erased = Some(Timestamp::now());
    }

    fn latest(&mut self, who: Who) -> &mut Enrolment {
        let latest = self.enrolments.iter_mut().rfind(|it| it.who == who);
        latest.expect("only someone who was enrolled is changed")
    }
}

fn close(span: Option<&mut Span>) {
    if let Some(span) = span {
        span.until = span.until.min(Timestamp::now());
    }
}
