//! The last word on each reply's fields: what this caller may be told.

use tonic::{Response, Status};

use super::Caller;
use crate::api::proto::*;
use crate::engine::Reason;
use crate::store::Role;

impl Caller {
    /// Scores let a caller list people and climb towards a match.
    pub(in crate::api) fn answer(&self, mut answer: Answer) -> Response<Answer> {
        if !self.sees_scores() {
            answer.candidates.clear();
            // These would say that the face is an enrolled person's, and in a verification whose.
            if [Reason::Suspended.code(), Reason::Expired.code()].contains(&&*answer.reason) {
                answer.reason = Reason::BelowThreshold.code().to_owned();
                answer.message = Reason::BelowThreshold.message().into_owned();
            }
        }
        Response::new(answer)
    }

    pub(in crate::api) fn person(&self, mut person: Person) -> Person {
        person.galleries.retain(|gallery| self.reaches(gallery));
        person
    }

    pub(in crate::api) fn people(&self, mut page: ListPeopleResponse) -> ListPeopleResponse {
        page.people = page.people.into_iter().map(|p| self.person(p)).collect();
        page
    }

    pub(in crate::api) async fn enrolment(&self, mut reply: EnrollResponse) -> EnrollResponse {
        reply.person = reply.person.map(|person| match self.person(person) {
            // A retry can be answered after its person has left the caller's galleries.
            person if self.is(Role::Kiosk) || person.galleries.is_empty() => Person {
                person: person.person,
                ..Person::default()
            },
            person => person,
        });
        if let Some(other) = &reply.duplicate_of
            && (self.is(Role::Kiosk) || self.may_see(other).await.is_err())
        {
            reply.duplicate_of = None;
        }
        reply
    }

    pub(in crate::api) fn who_am_i(&self) -> WhoAmIResponse {
        let galleries = self.galleries().into_iter().flatten();
        WhoAmIResponse {
            role: crate::api::proto::Role::from(self.rights.role).into(),
            galleries: galleries.map(|name| name.as_str().to_owned()).collect(),
            may_preview: self.always_sees_camera(),
            scores: self.sees_scores(),
        }
    }

    /// Counts only their galleries, and for a kiosk or a screen nothing.
    pub(in crate::api) async fn status(
        &self,
        mut status: StatusResponse,
    ) -> Result<StatusResponse, Status> {
        status.listen = self.gate.url.clone().unwrap_or_default();
        status.door = self.door();
        let site = self
            .engine
            .site_standing()
            .filter(|_| !self.is_unattended());
        status.site = site.map(|site| crate::api::site::standing(site, self.is_admin()));
        if self.is_unattended() {
            (status.people, status.galleries) = (0, 0);
        } else if let Some(own) = self.galleries() {
            let (people, galleries) = self.engine.count_within(own.clone()).await?;
            (status.people, status.galleries) = (people as u32, galleries as u32);
        }
        Ok(status)
    }
}
