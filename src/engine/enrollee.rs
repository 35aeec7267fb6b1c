//! Who is being enrolled, and what that makes of their record.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::roster::Roster;
use super::terms::Occasion;
use super::{Authority, EngineError, Overrides, Terms, acceptance, usual_gallery};
use crate::store::{
    Actor, Alias, Consent, ConsentText, DisplayName, GalleryName, Notice, Person, RequestId,
};

/// Who is being enrolled.
#[derive(Debug, Clone)]
pub struct Enrollee {
    /// What callers know them as.
    pub alias: Alias,
    /// A name to replace any earlier one.
    pub name: Option<DisplayName>,
    /// How they agreed. Without it they must be enrolled already.
    pub consent: Option<ConsentText>,
    /// The privacy notice that they were shown.
    pub notice: Option<Notice>,
    /// Galleries to join. A new person with none goes in the default one.
    pub galleries: BTreeSet<GalleryName>,
    /// The checks that may fail without refusing the enrolment.
    pub overrides: Overrides,
    /// Their card number and expiry.
    pub terms: Terms,
    /// What this enrolment's retries will be known by.
    pub request: Option<RequestId>,
    /// What whoever asks may do to someone who is already enrolled.
    pub authority: Authority,
}

impl Enrollee {
    /// Their record as it will be, but for its new samples, and whether they are its first.
    pub(super) fn record(
        self,
        roster: &Roster,
        actor: Actor,
    ) -> Result<(Person, bool), EngineError> {
        let now = Timestamp::now();
        let (mut person, created) = match roster.person(&self.alias) {
            Ok(known) => (Person::clone(known), false),
            Err(_) if self.consent.is_some() => (Person::new(self.alias, now), true),
            Err(unknown) => return Err(unknown),
        };
        if !created {
            self.authority.covers(&person)?;
        }
        // Someone from an imported list has agreed to nothing yet.
        let first = person.samples.is_empty();
        if first && self.consent.is_none() {
            let why = "this person is listed but has not consented yet; enrol them first";
            return Err(EngineError::NotAllowed(why.to_owned()));
        }
        let occasion = if created {
            Occasion::FirstEnrolment
        } else {
            Occasion::LaterEnrolment
        };
        self.terms.apply(&mut person, occasion, roster)?;
        person.updated = now;
        person.name = self.name.or(person.name);
        person.galleries.extend(self.galleries);
        if person.galleries.is_empty() {
            (person.galleries).insert(usual_gallery(self.authority.galleries.as_ref())?);
        }
        if let Some(text) = self.consent
            && !person
                .consents
                .iter()
                .any(|known| known.text == text && known.notice == self.notice)
        {
            person.consents.push(Consent {
                text,
                time: now,
                actor,
                notice: self.notice,
            });
        }
        acceptance::check_limits(&person)?;
        Ok((person, first))
    }
}
