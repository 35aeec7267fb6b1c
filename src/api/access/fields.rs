//! The last word on each request's fields: what this caller may ask for, and of whom.

use std::time::Instant;

use tonic::{Request, Status};

use super::{Caller, invitations};
use crate::api::proto::*;
use crate::api::request;
use crate::engine::{self, Authority, EngineError};
use crate::store::{GalleryName, Role};

/// A request that names people or galleries.
pub(in crate::api) trait Fields {
    /// Refuses what the caller may not ask, and fills in the gallery that they left out.
    fn vet(&mut self, caller: &Caller) -> impl Future<Output = Result<(), Status>> + Send;
}

macro_rules! fields {
    ($($($request:ty),+ => |$call:ident, $caller:ident| $body:block)*) => {$($(
        impl Fields for $request {
            #[allow(unused_braces)]
            async fn vet(&mut self, $caller: &Caller) -> Result<(), Status> {
                let $call = self;
                $body
            }
        }
    )+)*};
}

fields! {
    IdentifyRequest, GetGalleryRequest => |call, caller| { caller.choose(&mut call.gallery) }
    VerifyRequest => |call, caller| {
        caller.choose(&mut call.gallery)?;
        let question = request::verification(call)?;
        caller.guess(async {
            caller.may_see(&call.person).await?;
            caller.engine.claimed(question).await?;
            Ok(())
        }).await
    }
    ListPeopleRequest => |call, caller| {
        request::optional(&call.gallery)?.map_or(Ok(()), |gallery| caller.may_use(&gallery))
    }
    GetPersonRequest => |call, caller| { caller.may_see(&call.person).await.map(drop) }
    SuspendPersonRequest, ResumePersonRequest, ExportPersonRequest, DeletePersonRequest,
        AddSamplesRequest => |call, caller| { caller.may_change(&call.person).await }
    UpdatePersonRequest => |call, caller| {
        for gallery in call.add_galleries.iter().chain(&call.remove_galleries) {
            caller.may_use(&request::required(gallery)?)?;
        }
        // Compared as a whole, so that a field added later is an admin's until it is listed here.
        let galleries_only = UpdatePersonRequest {
            person: call.person.clone(),
            add_galleries: call.add_galleries.clone(),
            remove_galleries: call.remove_galleries.clone(),
            ..UpdatePersonRequest::default()
        };
        if *call == galleries_only {
            return caller.may_see(&call.person).await.map(drop);
        }
        let with_name = UpdatePersonRequest { name: call.name.clone(), ..galleries_only };
        if *call != with_name && !caller.is_admin() {
            return Err(caller.forbid("only an admin may change a person's card or expiry"));
        }
        caller.may_change(&call.person).await
    }
}

impl Caller {
    /// The request, if they may make it.
    pub(in crate::api) async fn vet<T: Fields>(
        &self,
        mut call: Request<T>,
    ) -> Result<Request<T>, Status> {
        call.get_mut().vet(self).await?;
        Ok(call)
    }

    /// The enrolment, if they may make it. What depends on the person's record is left to the
    /// engine, which checks `authority` under the lock of the commit.
    pub(in crate::api) fn enrollee(
        &self,
        mut who: engine::Enrollee,
    ) -> Result<engine::Enrollee, Status> {
        who.authority = Authority {
            admin: self.is_admin(),
            galleries: self.galleries().cloned(),
        };
        who.terms.by_admin = self.is_admin();
        if who.overrides != engine::Overrides::default() && !who.authority.admin {
            return Err(self.forbid("only an admin may override the checks of an enrolment"));
        }
        for gallery in &who.galleries {
            self.may_use(gallery)?;
        }
        if self.is(Role::Kiosk) {
            if who.terms.card.is_some() {
                return Err(self.forbid("a kiosk may not give a card number; use an invitation"));
            }
            // Were the id the kiosk's choice alone, a refusal would tell it who is enrolled.
            let ending = hex::encode(rand::random::<[u8; 5]>());
            who.alias = request::required(&format!("{}-{ending}", who.alias.as_str()))?;
        }
        Ok(who)
    }

    /// Sets up an enrolment that they could make, for a kiosk to run.
    pub(in crate::api) fn invite(&self, who: engine::Enrollee) -> Result<Invitation, Status> {
        let who = self.enrollee(who)?;
        let open = &self.gate.invitations;
        Ok(Invitation {
            code: open.add(who, self.revoked.clone(), Instant::now())?,
            valid_seconds: invitations::LIFETIME.as_secs() as u32,
        })
    }

    /// Who a live enrolment is for: whom the invitation names, or else the request.
    pub(in crate::api) fn live_enrollee(
        &self,
        call: &EnrollLiveRequest,
    ) -> Result<engine::Enrollee, Status> {
        if call.invitation.is_empty() {
            if call.agreement.is_some() {
                let why = "an agreement goes with an invitation; give the consent in the enrollee";
                return Err(Status::invalid_argument(why));
            }
            return self.enrollee(request::enrollee(call.enrollee.clone())?);
        }
        if call.enrollee.is_some() {
            let why = "give an enrollee or an invitation, not both";
            return Err(Status::invalid_argument(why));
        }
        let agreed = match &call.agreement {
            Some(given) => Some((
                request::required(&given.consent)?,
                request::optional(&given.notice)?,
            )),
            None => None,
        };
        let mut who = (self.gate.invitations.take(&call.invitation, Instant::now()))
            .ok_or_else(|| self.forbid("the invitation is unknown, used or out of date"))?;
        if let Some((consent, notice)) = agreed {
            (who.consent, who.notice) = (Some(consent), notice);
        }
        Ok(who)
    }

    /// The refusal is the same whether or not the gallery exists.
    fn may_use(&self, gallery: &GalleryName) -> Result<(), Status> {
        if self.reaches(gallery.as_str()) {
            return Ok(());
        }
        let name = gallery.as_str();
        Err(self.forbid(format!("this token may not use the gallery \"{name}\"")))
    }

    fn choose(&self, gallery: &mut String) -> Result<(), Status> {
        let chosen = match request::optional(gallery)? {
            Some(named) => named,
            None => engine::usual_gallery(self.galleries())?,
        };
        self.may_use(&chosen)?;
        chosen.as_str().clone_into(gallery);
        Ok(())
    }

    /// Someone in none of their galleries does not exist for them. Returns whether the person is in
    /// their galleries alone.
    pub(super) async fn may_see(&self, person: &str) -> Result<bool, Status> {
        let Some(own) = self.galleries() else {
            return Ok(true);
        };
        let person = self.engine.person(request::required(person)?).await?;
        if person.galleries.is_disjoint(own) {
            return Err(EngineError::NoSuchPerson(person.alias.clone()).into());
        }
        Ok(person.galleries.is_subset(own))
    }

    /// A change to a person has its effect in every gallery that they are in.
    async fn may_change(&self, person: &str) -> Result<(), Status> {
        match self.may_see(person).await? {
            true => Ok(()),
            false => Err(self.forbid("this person is also in a gallery beyond this token's")),
        }
    }

    /// The engine's refusal or failure, as a status. One for lack of authority is recorded.
    pub(super) fn failure(&self, error: EngineError) -> Status {
        match error {
            EngineError::Forbidden(_) | EngineError::AdminOnly(_) => self.forbid(error.to_string()),
            error => error.into(),
        }
    }
}
