//! The RPCs. Each reads its request, calls the engine and writes its reply.

use std::collections::BTreeSet;
use std::time::Duration;

use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status};

use super::access::Caller;
use super::proto::depthgate_server::Depthgate;
use super::proto::*;
use super::{enrol, reply, request, site, tokens};
use crate::engine::{self, Engine, Question};

const DEFAULT_TOP: u32 = 5;
const DEFAULT_PAGE: u32 = 100;

type Reply<T> = Result<Response<T>, Status>;

/// One call's handlers: an engine that acts as the caller, and the caller. A request that names
/// people or galleries passes `vet` first, and a reply that does passes the caller last.
pub(super) struct Service(pub(super) Engine, pub(super) Caller);

impl Service {
    fn person(&self, person: &crate::store::Person) -> Reply<Person> {
        Ok(Response::new(self.1.person(reply::person(person))))
    }

    fn audience(&self) -> engine::Audience {
        engine::Audience {
            galleries: self.1.galleries().cloned(),
            scores: self.1.sees_scores(),
        }
    }

    async fn recognise(
        &self,
        question: Question,
        capture: Option<Capture>,
        timeout: Option<Duration>,
    ) -> Reply<Answer> {
        let answer = match capture.map(|capture| request::upload(capture, None)) {
            Some(upload) => {
                let missed = |answer: &engine::Answer| {
                    answer.person.is_none() && !answer.candidates.is_empty()
                };
                (self.1.attempt(self.0.recognise(question, upload), missed)).await?
            }
            // Not counted, or a stranger at the door could lock its token out.
            None => self.0.recognise_live(question, timeout).await?,
        };
        Ok(self.1.answer(reply::answer(answer)))
    }
}

#[tonic::async_trait]
impl Depthgate for Service {
    async fn enroll(&self, call: Request<EnrollRequest>) -> Reply<EnrollResponse> {
        let call = call.into_inner();
        let who = request::enrollee(call.enrollee)?;
        enrol::uploads(&self.1, who, call.captures).await
    }

    type EnrollLiveStream = enrol::Stream;

    async fn enroll_live(&self, call: Request<EnrollLiveRequest>) -> Reply<Self::EnrollLiveStream> {
        Ok(Response::new(enrol::live(self.1.clone(), call)?))
    }

    async fn invite(&self, call: Request<InviteRequest>) -> Reply<Invitation> {
        let who = request::enrollee(call.into_inner().enrollee)?;
        Ok(Response::new(self.1.invite(who)?))
    }

    async fn identify(&self, call: Request<IdentifyRequest>) -> Reply<Answer> {
        let call = self.1.vet(call).await?;
        let timeout = request::timeout(call.metadata());
        let call = call.into_inner();
        let question = Question {
            gallery: request::gallery(&call.gallery)?,
            claim: None,
            top: request::count(call.top, DEFAULT_TOP),
        };
        self.recognise(question, call.capture, timeout).await
    }

    async fn verify(&self, call: Request<VerifyRequest>) -> Reply<Answer> {
        let call = self.1.vet(call).await?;
        let timeout = request::timeout(call.metadata());
        let call = call.into_inner();
        let question = request::verification(&call)?;
        self.recognise(question, call.capture, timeout).await
    }

    async fn list_people(&self, call: Request<ListPeopleRequest>) -> Reply<ListPeopleResponse> {
        let call = self.1.vet(call).await?;
        let call = call.into_inner();
        let gallery = request::optional(&call.gallery)?;
        let after = request::page_start(&call.page_token)?;
        let size = request::count(call.page_size, DEFAULT_PAGE);
        let page = self
            .0
            .people(
                gallery,
                self.1.galleries().cloned(),
                engine::PeopleSearch::new(&call.search)?,
                after,
                size,
            )
            .await?;
        Ok(Response::new(self.1.people(reply::people(page))))
    }

    async fn get_person(&self, call: Request<GetPersonRequest>) -> Reply<Person> {
        let call = self.1.vet(call).await?;
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.person(alias).await?;
        self.person(&person)
    }

    async fn add_samples(&self, call: Request<AddSamplesRequest>) -> Reply<EnrollResponse> {
        let call = self.1.vet(call).await?;
        let call = call.into_inner();
        let who = engine::Enrollee {
            alias: request::required(&call.person)?,
            name: None,
            consent: None,
            galleries: BTreeSet::new(),
            overrides: request::overrides(call.overrides),
            notice: None,
            terms: Default::default(),
            request: request::optional(&call.request_id)?,
            authority: Default::default(),
        };
        enrol::uploads(&self.1, who, call.captures).await
    }

    async fn update_person(&self, call: Request<UpdatePersonRequest>) -> Reply<Person> {
        let call = self.1.vet(call).await?;
        let call = call.into_inner();
        let alias = request::required(&call.person)?;
        let mut update = request::update(&call)?;
        update.terms.by_admin = self.1.is_admin();
        let person = self.0.update_person(alias, update).await?;
        self.person(&person)
    }

    async fn import_people(
        &self,
        call: Request<ImportPeopleRequest>,
    ) -> Reply<ImportPeopleResponse> {
        let call = call.into_inner();
        let gallery = request::optional(&call.gallery)?;
        let imported = self.0.import_people(call.csv, gallery, call.dry_run);
        Ok(Response::new(super::list::report(imported.await?)))
    }

    async fn suspend_person(&self, call: Request<SuspendPersonRequest>) -> Reply<Person> {
        let call = self.1.vet(call).await?;
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.set_suspended(alias, true).await?;
        self.person(&person)
    }

    async fn resume_person(&self, call: Request<ResumePersonRequest>) -> Reply<Person> {
        let call = self.1.vet(call).await?;
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.set_suspended(alias, false).await?;
        self.person(&person)
    }

    type ExportPersonStream = BoxStream<ExportPersonResponse>;

    async fn export_person(
        &self,
        call: Request<ExportPersonRequest>,
    ) -> Reply<Self::ExportPersonStream> {
        let call = self.1.vet(call).await?;
        let alias = request::required(&call.get_ref().person)?;
        let files = self.0.export_person(alias).await?;
        let parts = files.into_iter().flat_map(reply::exported).map(Ok);
        Ok(Response::new(Box::pin(tokio_stream::iter(parts))))
    }

    async fn delete_person(
        &self,
        call: Request<DeletePersonRequest>,
    ) -> Reply<DeletePersonResponse> {
        let call = self.1.vet(call).await?;
        let alias = request::required(&call.get_ref().person)?;
        let receipt = self.0.erase_person(alias).await?;
        Ok(Response::new(reply::deleted_person(receipt)))
    }

    type StreamEventsStream = super::events::Stream;

    async fn stream_events(
        &self,
        call: Request<StreamEventsRequest>,
    ) -> Reply<Self::StreamEventsStream> {
        let stream = super::events::stream(self.0.clone(), self.audience(), call.into_inner());
        Ok(Response::new(stream.await?))
    }

    type StreamSiteEventsStream = super::events::Stream;

    async fn stream_site_events(
        &self,
        call: Request<StreamSiteEventsRequest>,
    ) -> Reply<Self::StreamSiteEventsStream> {
        let stream = super::events::stream_site(self.0.clone(), self.audience(), call.into_inner());
        Ok(Response::new(stream.await?))
    }

    async fn list_daemons(&self, _call: Request<ListDaemonsRequest>) -> Reply<SiteDaemons> {
        Ok(Response::new(site::daemons(self.0.site_daemons().await?)))
    }

    async fn forget_daemon(&self, call: Request<ForgetDaemonRequest>) -> Reply<SiteDaemons> {
        let forgotten = self.0.forget_daemon(call.into_inner().daemon).await?;
        Ok(Response::new(site::daemons(forgotten)))
    }

    async fn verify_events(
        &self,
        _call: Request<VerifyEventsRequest>,
    ) -> Reply<VerifyEventsResponse> {
        Ok(Response::new(super::events::verify(&self.0).await?))
    }

    async fn list_galleries(
        &self,
        call: Request<ListGalleriesRequest>,
    ) -> Reply<ListGalleriesResponse> {
        let call = call.into_inner();
        let after = request::page_start(&call.page_token)?;
        let size = request::count(call.page_size, DEFAULT_PAGE);
        let page = match self.1.galleries() {
            Some(own) => self.0.galleries_within(own.clone(), after, size).await?,
            None => self.0.galleries(after, size).await?,
        };
        Ok(Response::new(reply::galleries(page)))
    }

    async fn get_gallery(&self, call: Request<GetGalleryRequest>) -> Reply<Gallery> {
        let call = self.1.vet(call).await?;
        let name = request::gallery(&call.get_ref().gallery)?;
        Ok(Response::new(reply::gallery(self.0.gallery(name).await?)))
    }

    async fn create_gallery(&self, call: Request<CreateGalleryRequest>) -> Reply<Gallery> {
        let name = request::required(&call.get_ref().gallery)?;
        let gallery = self.0.create_gallery(name).await?;
        Ok(Response::new(reply::gallery(gallery)))
    }

    async fn delete_gallery(
        &self,
        call: Request<DeleteGalleryRequest>,
    ) -> Reply<DeleteGalleryResponse> {
        let call = call.into_inner();
        let name = request::required(&call.gallery)?;
        let move_to = request::optional(&call.move_to)?;
        let moved = self.0.delete_gallery(name, move_to).await?;
        Ok(Response::new(reply::deleted_gallery(moved)))
    }

    async fn create_token(&self, call: Request<CreateTokenRequest>) -> Reply<CreateTokenResponse> {
        let (name, rights) = tokens::asked(call.get_ref())?;
        let (token, secret) = self.0.create_token(name, rights).await?;
        Ok(Response::new(CreateTokenResponse {
            token: Some(tokens::token(&token)),
            secret: secret.to_string(),
        }))
    }

    async fn list_tokens(&self, _call: Request<ListTokensRequest>) -> Reply<ListTokensResponse> {
        let tokens = self.0.tokens().iter().map(tokens::token).collect();
        Ok(Response::new(ListTokensResponse { tokens }))
    }

    async fn revoke_token(&self, call: Request<RevokeTokenRequest>) -> Reply<Token> {
        let token = self.0.revoke_token(tokens::id(&call.get_ref().id)?).await?;
        Ok(Response::new(tokens::token(&token)))
    }

    type BackupStream = super::backup::Stream;

    async fn backup(&self, _call: Request<BackupRequest>) -> Reply<Self::BackupStream> {
        Ok(Response::new(super::backup::stream(self.0.clone()).await?))
    }

    async fn examine(&self, _call: Request<ExamineRequest>) -> Reply<ExamineResponse> {
        Ok(Response::new(reply::findings(self.0.check_up().await?)))
    }

    async fn calibrate(&self, _call: Request<CalibrateRequest>) -> Reply<CalibrateResponse> {
        let (site, file) = self.0.calibrate().await?;
        Ok(Response::new(reply::calibrated(
            self.0.profile(),
            &site,
            &file,
        )))
    }

    async fn who_am_i(&self, _call: Request<WhoAmIRequest>) -> Reply<WhoAmIResponse> {
        Ok(Response::new(self.1.who_am_i()))
    }

    type PreviewStream = BoxStream<PreviewResponse>;

    async fn preview(&self, call: Request<PreviewRequest>) -> Reply<Self::PreviewStream> {
        let depth = call.get_ref().depth;
        Ok(Response::new(super::preview::stream(self.1.clone(), depth)))
    }

    async fn claim_at_door(&self, call: Request<ClaimAtDoorRequest>) -> Reply<ClaimAtDoorResponse> {
        super::door::claim(&self.1, call.into_inner()).await?;
        Ok(Response::new(ClaimAtDoorResponse {}))
    }

    type WatchDoorStream = BoxStream<WatchDoorResponse>;

    async fn watch_door(&self, _call: Request<WatchDoorRequest>) -> Reply<Self::WatchDoorStream> {
        Ok(Response::new(super::door::stream(&self.1)?))
    }

    async fn status(&self, _call: Request<StatusRequest>) -> Reply<StatusResponse> {
        let status = reply::status(self.0.status().await?);
        Ok(Response::new(self.1.status(status).await?))
    }
}
