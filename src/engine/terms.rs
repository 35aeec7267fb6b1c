//! A person's card number and expiry. Every call that sets either does so here.

use jiff::Timestamp;

use super::EngineError;
use super::roster::Roster;
use crate::store::{CardNumber, Person};

/// Changes to what a person's face is good for.
#[derive(Debug, Clone, Default)]
pub struct Terms {
    /// If present, their card number or the lack of one.
    pub card: Option<Option<CardNumber>>,
    /// If present, their expiry or the lack of one.
    pub expires: Option<Option<Timestamp>>,
    /// Whether the caller may change those of someone already enrolled.
    pub by_admin: bool,
}

/// The call that brings the terms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    FirstEnrolment,
    LaterEnrolment,
    Update,
}

impl Terms {
    pub(super) fn apply(
        self,
        person: &mut Person,
        occasion: Occasion,
        roster: &Roster,
    ) -> Result<(), EngineError> {
        let may_change = self.by_admin || occasion == Occasion::FirstEnrolment;
        if let Some(card) = self.card {
            let is_theirs =
                card.as_ref().map(CardNumber::key) == person.card.as_ref().map(CardNumber::key);
            if !is_theirs && !may_change {
                return Err(EngineError::AdminOnly("card number"));
            }
            if !is_theirs
                && card
                    .as_ref()
                    .and_then(|card| roster.card_holder(card))
                    .is_some()
            {
                return Err(EngineError::CardTaken);
            }
            if may_change {
                person.card = card;
            }
        }
        let Some(expires) = self.expires else {
            return Ok(());
        };
        if expires != person.expires && !may_change {
            return Err(EngineError::AdminOnly("expiry"));
        }
        let end = |expires: Option<Timestamp>| expires.unwrap_or(Timestamp::MAX);
        if occasion == Occasion::LaterEnrolment && end(expires) > end(person.expires) {
            let why = "enrolling again does not extend an expiry; use `people update --expires` (UpdatePerson)";
            return Err(EngineError::NotAllowed(why.to_owned()));
        }
        person.expires = expires;
        person.expired &= !(occasion == Occasion::Update && may_change);
        Ok(())
    }
}
